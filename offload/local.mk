# The device back end of libsamesum. Only libkernel has target regions.

if HAVE_OFFLOAD
libsamesum_la_SOURCES += \
    offload/cuda_driver.c offload/cuda_driver.h \
    offload/device.c offload/device.h offload/inventory.c offload/inventory.h offload/reduce.c \
    offload/request.c offload/runner.c offload/shape.c offload/shape.h offload/tune.c \
    offload/solver.c offload/tuning_file.c

noinst_LTLIBRARIES += offload/libkernel.la
libsamesum_la_LIBADD += offload/libkernel.la
offload_libkernel_la_SOURCES = \
    offload/kernel.c offload/kernel.h offload/ladder.h offload/subgroup.h \
    offload/pipeline.h offload/solver_kernel.c offload/solver_kernel.h \
    offload/tasks.c offload/tasks.h offload/team.h offload/tile.h
offload_libkernel_la_CFLAGS = $(AM_CFLAGS) $(OFFLOAD_CFLAGS)

if !HAVE_OFFLOAD_HOST
offload_libkernel_la_CFLAGS += -fopenmp-assume-no-thread-state -fopenmp-assume-no-nested-parallelism
# Last on the line, after the user's flags: -g or a lower -O would spoil the GPU images.
offload/libkernel_la-%.lo: override CFLAGS += -O3 -g0
# Threads of the general kernel share no locals, so theirs can stay on the stack.
offload/libkernel_la-tasks.lo: override CFLAGS += -Os -fopenmp-cuda-mode
endif
else
libsamesum_la_SOURCES += offload/absent.c
endif
