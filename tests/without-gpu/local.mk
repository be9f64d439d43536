# What can be shown of the GPU images without a GPU: their code, and how the driver is called.

EXTRA_DIST += tests/without-gpu/calls.sh tests/without-gpu/images.sh tests/without-gpu/unusable.sh

if HAVE_OFFLOAD_NVIDIA
TESTS += tests/without-gpu/calls.sh tests/without-gpu/unusable.sh
check_PROGRAMS += tests/without-gpu/calls tests/without-gpu/consumer

# -rpath makes Libtool build a shared library; it is never installed.
check_LTLIBRARIES += tests/without-gpu/libcuda.la
tests_without_gpu_libcuda_la_SOURCES = tests/without-gpu/driver.c tests/without-gpu/driver.h
tests_without_gpu_libcuda_la_LDFLAGS = -version-info 1 -rpath /nowhere

tests_without_gpu_calls_SOURCES = tests/without-gpu/calls.c tests/support/tap.c
tests_without_gpu_calls_CFLAGS = $(AM_CFLAGS) $(OPENMP_CFLAGS)
tests_without_gpu_calls_LDADD = tests/without-gpu/libcuda.la libsamesum.la $(OFFLOAD_RUNTIME_LIBS)

tests_without_gpu_consumer_SOURCES = tests/build/consumer.c
tests_without_gpu_consumer_LDADD = libsamesum.la
endif

if HAVE_OFFLOAD
if !HAVE_OFFLOAD_HOST
TESTS += tests/without-gpu/images.sh
AM_TESTS_ENVIRONMENT += export LLVM_BINDIR='$(LLVM_BINDIR)' CUDA_DIR='$(CUDA_DIR)';
endif
endif
