# The benchmark of accumulation in a user's own loop.

BENCHMARKS += bench-kernel
EXTRA_PROGRAMS += tests/bench/kernel
tests_bench_kernel_SOURCES = tests/bench/kernel.c tests/support/random.c
tests_bench_kernel_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_bench_kernel_LDADD = libsamesum.la

.PHONY: bench-kernel
bench-kernel: tests/bench/kernel$(EXEEXT)
	tests/bench/kernel
