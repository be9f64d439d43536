#!/bin/sh
# `make installcheck`: programs built by GCC with pkg-config's flags alone run as they are.
# shellcheck source=tests/tap.sh
. "${top_srcdir:?}/tests/tap.sh"

unset LD_LIBRARY_PATH
cd "$tap_scratch" || exit

static=
[ -f "$(pkg-config --variable=libdir samesum)/libsamesum.so" ] || static=yes

# build PROGRAM MODULE
build() {
    # shellcheck disable=SC2046 # a list of words
    gcc -std=c11 -pedantic -Wall -Wextra -Werror "$top_srcdir/tests/build/$1.c" -o "$1" \
        $(pkg-config ${static:+--static} --cflags --libs "$2")
}

build_with_kernels() {
    # shellcheck disable=SC2046 # lists of words
    $(pkg-config --variable=offload_cc samesum) "$top_srcdir/tests/build/consumer-offload.c" \
        -o consumer-offload $(pkg-config ${static:+--static} --cflags --libs samesum) \
        $(pkg-config --variable=offload_libs samesum)
}

tap_matches "the command runs" "$(pkg-config --modversion samesum)" "${bindir:?}/samesum" --version
tap_succeeds "a program builds" build consumer samesum
tap_prints "it sums on the CPU" 42 ./consumer cpu
if [ "$SAMESUM_IMAGES" = host ]; then
    tap_prints "it sums on the device" 42 env OMP_TARGET_OFFLOAD=MANDATORY ./consumer gpu
    tap_succeeds "a program with its own kernels builds" build_with_kernels
    tap_prints "they feed a request" 42 env OMP_TARGET_OFFLOAD=MANDATORY ./consumer-offload
else
    tap_skip "it sums on the device" "this build is not for the host device"
fi
if [ -n "$MPIEXEC" ]; then
    tap_succeeds "an MPI program builds" build consumer-mpi samesum-mpi
    # shellcheck disable=SC2086 # the launcher may have options
    tap_prints "it sums on two ranks" 42 $MPIEXEC -n 2 ./consumer-mpi
else
    tap_skip "an MPI program builds and runs" "this build has no MPI"
fi
tap_done
