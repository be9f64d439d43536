# Tests of the build itself.

EXTRA_DIST += tests/build/no-mpfr.sh
if !HAVE_MPFR
TESTS += tests/build/no-mpfr.sh
endif
