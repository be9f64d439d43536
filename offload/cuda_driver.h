/* The few things that OpenMP cannot ask of NVIDIA's driver. It is found at run time. */
#ifndef OFFLOAD_CUDA_DRIVER_H
#define OFFLOAD_CUDA_DRIVER_H

enum { CUDA_NOT_INSTALLED = -1, CUDA_NO_DEVICE = 100 };

/* Start the driver and count its GPUs. Returns 0, one of the above, or another error of its own. */
int cuda_count_gpus(int *count);

/* A GPU's compute capability, 90 for sm_90, or 0 if the driver does not say. */
int cuda_capability(int ordinal);

/* LLVM sets the driver to sleep until a kernel ends, and waking takes several times as long as a
   short reduction. This restores CUDA's own default, which is to spin, for the GPU that this thread
   last launched on, unless OMP_WAIT_POLICY is passive. */
void cuda_wait_actively(void);

#endif
