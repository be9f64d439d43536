#!/bin/sh
# Configure refuses what cannot work and gives the remedy. This needs Clang 19, GCC, MPICH and
# CUDA 12 in $SAMESUM_TEST_CUDA, and takes a minute, so it is run by CI and not by `make check`.
# shellcheck source=tests/tap.sh
. "${top_srcdir:?}/tests/tap.sh"

[ -d "${SAMESUM_TEST_CUDA-}" ] || tap_skip_all "SAMESUM_TEST_CUDA does not name a CUDA 12 toolkit"
cd "$tap_scratch" || exit
# Cluster modules set this, and it must not stand in for a toolkit that was refused.
export CUDA_DIR="$SAMESUM_TEST_CUDA"

configure() {
    cd "$(mktemp -d "$tap_scratch/build.XXXXXX")" &&
        "$top_srcdir/configure" --disable-dependency-tracking CC=clang-19 NVCC=no --without-mpi \
            --without-netcdf --without-mpfr --without-openblas "$@"
}

# script FILE: makes a shell script of standard input.
script() {
    mkdir -p "$(dirname "$1")"
    { echo '#!/bin/sh'; cat; } >"$1"
    chmod +x "$1"
}

# CUDA 12, but for the one byte by which CUDA 13's images differ for the runtime.
mkdir -p abi8/bin abi8/include
ln -s "$SAMESUM_TEST_CUDA/nvvm" abi8
ln -s "$SAMESUM_TEST_CUDA/bin/ptxas" abi8/bin
script abi8/bin/nvlink <<END
"$SAMESUM_TEST_CUDA/bin/nvlink" "\$@" || exit
while [ \$# -gt 1 ] && [ "\$1" != -o ]; do shift; done
printf '\\010' | dd of="\$2" bs=1 seek=8 conv=notrunc 2>/dev/null
END
mkdir -p bare/bin
ln -s "$SAMESUM_TEST_CUDA/bin/ptxas" bare/bin

# Clang on a machine with a GPU.
script gpu/clang <<END
[ "\$1" = -print-prog-name=nvptx-arch ] && echo "$PWD/gpu/nvptx-arch" || exec clang-19 "\$@"
END
echo 'echo sm_90; echo sm_90' | script gpu/nvptx-arch

# What the launcher of another MPI does: the ranks start, and know nothing of each other.
script other-mpiexec <<'END'
"$3" && "$3"
END

tap_fails "images of an ABI that the runtime rejects" 'ABI version 8.*Use CUDA 12' \
    configure --with-offload=sm_90 --with-cuda="$PWD/abi8"
cuda13=${CUDA_HOME:-/usr/local/cuda}
if "$cuda13/bin/ptxas" --version 2>&1 | grep -q 'release 13\.'; then
    tap_fails "the real CUDA 13" 'ABI version 8.*Use CUDA 12' \
        configure --with-offload=gfx90a,sm_90 --with-cuda="$cuda13"
else
    tap_skip "the real CUDA 13" "it is not installed"
fi
tap_fails "a toolkit that Clang would pass over" 'no include folder' \
    configure --with-offload=sm_90 --with-cuda="$PWD/bare"
tap_fails "a folder that is no toolkit" 'has no bin/ptxas' \
    configure --with-offload=sm_90 --with-cuda="$PWD/gpu"
tap_fails "an unknown architecture" 'cannot link images for gfx123' configure --with-offload=gfx123
tap_fails "the host device beside a GPU" 'host alone' configure --with-offload=host,sm_90
tap_fails "offload with GCC" 'set CC=clang-19' configure --with-offload=host CC=gcc
tap_fails "a relative folder for the modulefile" 'needs an absolute path' \
    configure --with-offload=no --with-modulefilesdir=modules
tap_fails "a missing MPI" 'install mpich' configure --with-offload=no --with-mpi MPICC=absent
tap_fails "another MPI's launcher" 'not from the same MPI' \
    configure --with-offload=no --with-mpi MPIEXEC="$PWD/other-mpiexec"
tap_fails "a missing library" 'install libnetcdf-dev' \
    configure --with-offload=no --with-netcdf NETCDF_CFLAGS=-I. NETCDF_LIBS=-labsent

tap_matches "auto takes the GPU that is here" 'Offload +sm_90 ' \
    configure CC="$PWD/gpu/clang" --with-cuda="$SAMESUM_TEST_CUDA"
tap_matches "auto never puts the host in a GPU's place" 'Offload +no .*Use CUDA 12' \
    configure CC="$PWD/gpu/clang" --with-cuda="$PWD/abi8"
tap_matches "unsafe arithmetic is dropped from CC and CFLAGS" 'Compiler +gcc -g -O3$' \
    configure CC='gcc -ffast-math' CFLAGS='-g -Ofast -funsafe-math-optimizations'
tap_done
