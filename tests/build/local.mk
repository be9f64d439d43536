# Tests of the build itself. CI also runs two slow ones, by `make check TESTS=tests/build/NAME.sh`:
# refusals.sh and node-kit.sh.

EXTRA_DIST += tests/build/consumer.c tests/build/consumer-mpi.c tests/build/installed.sh \
    tests/build/consumer-offload.c \
    tests/build/library.sh tests/build/no-mpfr.sh tests/build/node-kit.sh tests/build/refusals.sh
AM_TESTS_ENVIRONMENT += export LLVM_LIBDIR='$(LLVM_LIBDIR)';

TESTS += tests/build/library.sh
if !HAVE_MPFR
TESTS += tests/build/no-mpfr.sh
endif

installcheck-local:
	@$(AM_TESTS_ENVIRONMENT) bindir='$(bindir)' \
	    PKG_CONFIG_PATH='$(pkgconfigdir)' $(top_srcdir)/tests/build/installed.sh
