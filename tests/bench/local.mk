# The CPU benchmark. `make bench-cpu BENCH_FLAGS='--op dot --size 2^25'` runs a part of it.

BENCHMARKS += bench-cpu
.PHONY: bench-cpu

cpu_bench_sources = tests/bench/cpu_data.c tests/bench/cpu_data.h \
    tests/bench/cpu_harness.c tests/bench/cpu_harness.h tests/support/random.c

if HAVE_OPENBLAS
EXTRA_PROGRAMS += tests/bench/cpu
tests_bench_cpu_SOURCES = tests/bench/cpu.c $(cpu_bench_sources) \
    tests/bench/cpu_plain.c tests/bench/cpu_plain.h tests/bench/cpu_plain_loop.h
tests_bench_cpu_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS) $(OPENBLAS_CFLAGS)
tests_bench_cpu_LDADD = libsamesum.la $(OPENBLAS_LIBS)

bench-cpu: tests/bench/cpu$(EXEEXT)
	tests/bench/cpu $(BENCH_FLAGS)
else
bench-cpu:
	@echo 'The CPU benchmark needs OpenBLAS: install libopenblas-dev and configure again.'
endif
