# The benchmark of array reductions. `make bench-array BENCH_FLAGS='--case argmax'` runs one case.

BENCHMARKS += bench-array
.PHONY: bench-array

EXTRA_PROGRAMS += tests/bench/array
tests_bench_array_SOURCES = tests/bench/array.c $(cpu_bench_sources) \
    tests/bench/array_plain.c tests/bench/array_plain.h tests/bench/array_plain_loop.h
tests_bench_array_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_bench_array_LDADD = libsamesum.la

bench-array: tests/bench/array$(EXEEXT)
	tests/bench/array $(BENCH_FLAGS)
