# The GPU benchmark. nvcc compiles the peers, for the library's NVIDIA architectures.

EXTRA_DIST += tests/bench/gpu_peers.cu
.PHONY: bench-gpu

if HAVE_NVCC
EXTRA_PROGRAMS += tests/bench/gpu
KIT_BENCHMARKS += tests/bench/gpu
BENCHMARKS += bench-gpu
CLEANFILES += tests/bench/gpu_peers.o

tests_bench_gpu_SOURCES = tests/bench/gpu.c tests/bench/gpu_peers.h
tests_bench_gpu_CFLAGS = $(AM_CFLAGS) $(OFFLOAD_CFLAGS)
tests_bench_gpu_LDFLAGS = $(AM_LDFLAGS) $(OFFLOAD_LDFLAGS)
tests_bench_gpu_LDADD = tests/bench/gpu_peers.o libsamesum.la $(NVCC_LIBS)
tests_bench_gpu_DEPENDENCIES = tests/bench/gpu_peers.o libsamesum.la

tests/bench/gpu_peers.o: tests/bench/gpu_peers.cu tests/bench/gpu_peers.h src/include/samesum.h
	$(AM_V_GEN)$(MKDIR_P) tests/bench && \
	$(NVCC) -O2 -Xcompiler -fPIC -I$(top_srcdir)/src/include -c -o $@ \
	    $$(echo '$(SAMESUM_IMAGES)' | tr , '\n' | \
	       sed -n 's/^sm_\(.*\)/-gencode=arch=compute_\1,code=sm_\1/p') \
	    $(top_srcdir)/tests/bench/gpu_peers.cu

bench-gpu: tests/bench/gpu
	tests/bench/gpu
endif
