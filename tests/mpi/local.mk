# The tests of the MPI layer, and its benchmark. CI also runs a slow one, by
# `make check TESTS=tests/mpi/simulated.sh`.

EXTRA_DIST += tests/mpi/pmpi.sh tests/mpi/simulated.c tests/mpi/simulated.sh \
    tests/mpi/unmodified.c tests/mpi/unmodified.F90
AM_TESTS_ENVIRONMENT += export MPICC='$(MPICC)';

TESTS += tests/mpi/pmpi.sh

BENCHMARKS += bench-mpi
.PHONY: bench-mpi
BENCH_RANKS = 2

if HAVE_MPI
EXTRA_PROGRAMS += tests/bench/mpi
tests_bench_mpi_SOURCES = tests/bench/mpi.c tests/support/random.c
tests_bench_mpi_CPPFLAGS = $(MPI_TEST_CPPFLAGS)
tests_bench_mpi_LDADD = libsamesum_mpi.la libsamesum.la $(MPI_LIBS)

bench-mpi: tests/bench/mpi$(EXEEXT)
	OMP_NUM_THREADS=1 $(MPIEXEC) -n $(BENCH_RANKS) tests/bench/mpi
else
bench-mpi:
	@echo 'The MPI benchmark needs an MPI: install one and configure again.'
endif
