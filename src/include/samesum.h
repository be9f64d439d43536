/* samesum: reductions whose result is the exact value, rounded once to nearest-even.
   The bits do not depend on the order of the terms, the threads, the device or the caller's
   floating-point state. No function prints, aborts or installs a handler. */
#ifndef SAMESUM_H
#define SAMESUM_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define SAMESUM_API __attribute__((visibility("default")))
#else
#define SAMESUM_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* ---- One-line reductions of host arrays ----------------------------------------------------

   Increments are as in BLAS: x is the lowest address, a negative increment walks backwards and
   zero repeats one element. n <= 0 gives +0. A null array, or one that would not fit in the
   address space, gives NaN, and samesum_last_error() says why. These always run on the CPU. */

SAMESUM_API double samesum_dsum(int64_t n, const double *x, int64_t incx);
SAMESUM_API double samesum_dasum(int64_t n, const double *x, int64_t incx);
SAMESUM_API double samesum_dnrm2(int64_t n, const double *x, int64_t incx);
SAMESUM_API double samesum_ddot(int64_t n, const double *x, int64_t incx, const double *y,
                                int64_t incy);

SAMESUM_API float samesum_ssum(int64_t n, const float *x, int64_t incx);
SAMESUM_API float samesum_sasum(int64_t n, const float *x, int64_t incx);
SAMESUM_API float samesum_snrm2(int64_t n, const float *x, int64_t incx);
SAMESUM_API float samesum_sdot(int64_t n, const float *x, int64_t incx, const float *y,
                               int64_t incy);

/* ---- Errors ---------------------------------------------------------------------------------

   A call that fails leaves its outputs as they were. NaN and infinity are results, not errors. */

#define SAMESUM_STATUS_LIST(X)                                                                     \
    X(SAMESUM_SUCCESS, 0, "success")                                                               \
    X(SAMESUM_ERROR_ARGUMENT, 1, "invalid argument")                                               \
    X(SAMESUM_ERROR_SHAPE, 2, "invalid or mismatched shape")                                       \
    X(SAMESUM_ERROR_TYPE, 3, "the operation does not take this type")                              \
    X(SAMESUM_ERROR_MEMORY, 4, "out of memory")                                                    \
    X(SAMESUM_ERROR_DEVICE, 5, "the device is unusable")                                           \
    X(SAMESUM_ERROR_ISA, 6, "the instruction set is unusable")                                     \
    X(SAMESUM_ERROR_OVERFLOW, 7, "an integer is too large to hold")                                \
    X(SAMESUM_ERROR_DAMAGED, 8, "the stored data is damaged")                                      \
    X(SAMESUM_ERROR_VERSION, 9, "the stored data needs a newer samesum")                           \
    X(SAMESUM_ERROR_FILE, 10, "a file cannot be read or written")                                  \
    X(SAMESUM_ERROR_BUSY, 11, "too many requests are in flight")                                   \
    X(SAMESUM_ERROR_MPI, 12, "an MPI call failed")

#define SAMESUM_STATUS_ENUMERATOR(name, number, message) name = (number),
typedef enum samesum_status { SAMESUM_STATUS_LIST(SAMESUM_STATUS_ENUMERATOR) } samesum_status;
#undef SAMESUM_STATUS_ENUMERATOR

/* A few fixed words for any status. */
SAMESUM_API const char *samesum_status_message(int status);

/* The cause of this thread's latest failure, in full; valid until its next one. */
SAMESUM_API const char *samesum_last_error(void);

/* ---- The accumulator ------------------------------------------------------------------------

   An unrounded sum of up to 2^63 - 1 doubles or products of two doubles. It is plain data: all
   zero bytes is the empty sum, and assignment copies it. Equal sums may differ in their words, so
   compare and store the packed form. */

#define SAMESUM_ACCUMULATOR_WORDS 144

typedef struct samesum_accumulator {
    int64_t word[SAMESUM_ACCUMULATOR_WORDS];
} samesum_accumulator;

SAMESUM_API samesum_status samesum_accumulator_clear(samesum_accumulator *sum);
SAMESUM_API samesum_status samesum_accumulator_add(samesum_accumulator *sum, double x);
SAMESUM_API samesum_status samesum_accumulator_add_product(samesum_accumulator *sum, double x,
                                                           double y);

/* Add every term of `other` to `sum`; subtract adds them negated, so inf - inf is NaN and the
   count grows in both. The two may be the same accumulator. */
SAMESUM_API samesum_status samesum_accumulator_merge(samesum_accumulator *sum,
                                                     const samesum_accumulator *other);
SAMESUM_API samesum_status samesum_accumulator_subtract(samesum_accumulator *sum,
                                                        const samesum_accumulator *other);

/* The sum, or its square root, rounded once. A null accumulator gives NaN. */
SAMESUM_API double samesum_accumulator_round_double(const samesum_accumulator *sum);
SAMESUM_API float samesum_accumulator_round_float(const samesum_accumulator *sum);
SAMESUM_API double samesum_accumulator_sqrt_double(const samesum_accumulator *sum);
SAMESUM_API float samesum_accumulator_sqrt_float(const samesum_accumulator *sum);

/* The number of terms. A null accumulator gives -1. */
SAMESUM_API int64_t samesum_accumulator_count(const samesum_accumulator *sum);

/* The packed form is versioned, checksummed and the same on every machine, and the same terms
   give the same bytes however they were split. `size` is the room in `bytes`, of which the first
   SAMESUM_PACKED_SIZE are used. */
#define SAMESUM_PACKED_SIZE 580

SAMESUM_API samesum_status samesum_accumulator_pack(const samesum_accumulator *sum, void *bytes,
                                                    size_t size);
SAMESUM_API samesum_status samesum_accumulator_unpack(samesum_accumulator *sum, const void *bytes,
                                                      size_t size);

/* ---- Views ----------------------------------------------------------------------------------

   Structs that a program fills begin with their own size, which lets later releases add members.
   Members that a program does not set must be zero. */

typedef enum samesum_type {
    SAMESUM_F32 = 1,
    SAMESUM_F64 = 2,
    SAMESUM_ACCUMULATOR = 3 /* a samesum_accumulator: for results and start values */
} samesum_type;

typedef enum samesum_memory {
    SAMESUM_HOST = 0,   /* host memory; a device context streams it through a fixed buffer */
    SAMESUM_MAPPED = 1, /* a host address that OpenMP has mapped: the device's copy is used */
    SAMESUM_DEVICE = 2  /* a device address, from omp_target_alloc, cudaMalloc or hipMalloc */
} samesum_memory;

#define SAMESUM_MAX_RANK 15

/* Element (i, j, ...) is at data + i * stride[0] + j * stride[1] + ..., counted in elements.
   Strides may be negative or zero. Rank 0 is one element. Only a result is written through. */
typedef struct samesum_view {
    size_t size; /* sizeof(samesum_view) */
    const void *data;
    samesum_type type;
    samesum_memory memory;
    int64_t rank;
    int64_t extent[SAMESUM_MAX_RANK];
    int64_t stride[SAMESUM_MAX_RANK];
} samesum_view;

/* A view of n elements, of which `data` is the first. */
static inline samesum_view samesum_vector(const void *data, samesum_type type,
                                          samesum_memory memory, int64_t n, int64_t stride)
{
    samesum_view view = {sizeof(samesum_view), data, type, memory, 1, {n}, {stride}};
    return view;
}

/* A view of one element, such as a result. */
static inline samesum_view samesum_scalar(void *data, samesum_type type, samesum_memory memory)
{
    samesum_view view = {sizeof(samesum_view), data, type, memory, 0, {0}, {0}};
    return view;
}

/* ---- Contexts -------------------------------------------------------------------------------

   A context says where reductions run and owns their scratch memory. One thread uses it at a
   time; different contexts may be used at once. */

typedef struct samesum_context samesum_context;

/* `device` is "cpu", "gpu" (the first offload device), "gpu:N" (OpenMP device N) or "gpu:local"
   (the launcher's node-local rank, modulo the number of devices). Null means $SAMESUM_DEVICE, or
   else "cpu". A device that cannot run the library's kernels is an error. */
SAMESUM_API samesum_status samesum_context_create(samesum_context **context, const char *device);

/* Waits for the context's requests, then frees it and them. Null is allowed. */
SAMESUM_API void samesum_context_destroy(samesum_context *context);

/* The OpenMP device number, for omp_target_alloc and device() clauses; -1 for the CPU. */
SAMESUM_API int samesum_context_device(const samesum_context *context);

/* The code that runs: an instruction set such as "avx2", or an image such as "sm_90" or "host". */
SAMESUM_API const char *samesum_context_target(const samesum_context *context);

/* Choose a CPU context's instruction set, in place of $SAMESUM_ISA or the best one. */
SAMESUM_API samesum_status samesum_context_set_isa(samesum_context *context, const char *isa);

/* ---- Reductions ----------------------------------------------------------------------------- */

typedef enum samesum_op {
    SAMESUM_SUM = 1,
    SAMESUM_ASUM = 2,  /* the sum of |x| */
    SAMESUM_DOT = 3,   /* the sum of x * y, with exact products */
    SAMESUM_SUMSQ = 4, /* the sum of x * x */
    SAMESUM_NRM2 = 5   /* its square root; as an accumulator, the sum of squares itself */
} samesum_op;

typedef struct samesum_options {
    size_t size; /* sizeof(samesum_options) */
    /* One accumulator whose terms are included, or null. It may be the result itself, which
       keeps a running sum. With an empty x, the call just rounds it. */
    const samesum_view *start;
} samesum_options;

/* Reduce all of x into `result`, a view of one F32, F64 or ACCUMULATOR that overlaps neither x
   nor y. y has the type and extents of x for SAMESUM_DOT, and is null otherwise. A null context
   is the CPU, where MAPPED means HOST and DEVICE is an error. `options` may be null. */
SAMESUM_API samesum_status samesum_reduce(samesum_context *context, samesum_op op,
                                          const samesum_view *x, const samesum_view *y,
                                          const samesum_view *result,
                                          const samesum_options *options);

typedef struct samesum_request samesum_request;

#define SAMESUM_MAX_REQUESTS 64 /* in flight on one context */

/* The same reduction as an OpenMP task with depend(in) on the `data` addresses of x, y and start,
   and depend(inout) on that of the result. With x and y on the device it returns at once, and
   the result is ready for the tasks that depend on it. Every request must still be completed, by
   a wait or a test. The views themselves need not outlive the call.

   With a CPU context, x or y in host memory, or an OMP_THREAD_LIMIT below 8, it waits for those
   dependences, does the work and gives a null request. */
SAMESUM_API samesum_status samesum_reduce_begin(samesum_context *context, samesum_op op,
                                                const samesum_view *x, const samesum_view *y,
                                                const samesum_view *result,
                                                const samesum_options *options,
                                                samesum_request **request);

/* Completing a request returns the reduction's status and sets *request to null. A null *request
   is already complete. Test does not block, and sets *done to 0 or 1. */
SAMESUM_API samesum_status samesum_request_wait(samesum_request **request);
SAMESUM_API samesum_status samesum_request_test(samesum_request **request, int *done);

/* ---- Launch shapes --------------------------------------------------------------------------

   A shape changes the speed of a device context and never a result. */

typedef enum samesum_shape_origin {
    SAMESUM_SHAPE_UNMEASURED = 0, /* built in, and never timed on this architecture */
    SAMESUM_SHAPE_MEASURED = 1,   /* built in */
    SAMESUM_SHAPE_TUNED = 2,      /* from samesum_context_tune or its file */
    SAMESUM_SHAPE_OVERRIDE = 3    /* from samesum_context_set_shape or $SAMESUM_SHAPE */
} samesum_shape_origin;

/* A launch over n elements has n / (threads * items) teams, rounded up, and at most `teams`.
   Teams and items are 1 to 65536 and threads 1 to 1024; three zeros remove the override. */
SAMESUM_API samesum_status samesum_context_set_shape(samesum_context *context, int teams,
                                                     int threads, int items);

/* The shape in force for n elements. Any of the outputs may be null. */
SAMESUM_API samesum_status samesum_context_get_shape(const samesum_context *context, int64_t n,
                                                     int *teams, int *threads, int *items,
                                                     samesum_shape_origin *origin);

/* Time shapes on the context's device for some seconds, adopt the best, and store them in the
   tuning file beside those of other architectures. A null path means samesum_tuning_path(). */
SAMESUM_API samesum_status samesum_context_tune(samesum_context *context, const char *path);

/* The tuning file that new device contexts read if it exists: $SAMESUM_TUNING, or else
   samesum/tuning in $XDG_CONFIG_HOME or ~/.config. Null if there is no such place, or if
   $SAMESUM_TUNING is empty. Valid until this thread calls it again. */
SAMESUM_API const char *samesum_tuning_path(void);

/* ---- What this build can do ----------------------------------------------------------------- */

SAMESUM_API const char *samesum_version(void);

/* The instruction sets that this processor can run, best first and null past the last, which is
   "reference": the plain integer path that defines every result. */
SAMESUM_API const char *samesum_isa_name(int index);

/* The device images in the library, such as "sm_90,gfx90a" or "host"; "" without offload. */
SAMESUM_API const char *samesum_offload_images(void);

/* The number of offload devices. Creating a context on "gpu" says why there are none. */
SAMESUM_API int samesum_device_count(void);

#ifdef __cplusplus
}
#endif

#endif
