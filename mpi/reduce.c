/* Whole-array reductions across ranks: reduce locally, combine unrounded, round. */
#include "base/error.h"
#include "handles.h"
#include "parcel.h"

#include <stdio.h>

/* Rounds `sum`, with n more zeros, into the result. */
static samesum_status store(samesum_context *context, samesum_op op, const samesum_accumulator *sum,
                            int64_t n, const samesum_view *result)
{
    static const double zero = 0;
    samesum_view x = samesum_vector(&zero, SAMESUM_F64, SAMESUM_HOST, n, 1);
    samesum_view start = samesum_vector(sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST, 1, 1);
    samesum_options options = {.size = sizeof options, .start = &start};
    if (result && result->memory == SAMESUM_HOST)
        context = NULL; /* no need for a launch */
    return samesum_reduce(context, op == SAMESUM_NRM2 ? op : SAMESUM_SUM, &x, NULL, result,
                          &options);
}

/* A bad result has to be known before the collective, but not written. So try to store one term
   too many: that is refused as an overflow only if the view itself is acceptable. */
static samesum_status check_result(samesum_context *context, const samesum_view *result)
{
    char earlier[ERROR_MESSAGE_SIZE];
    (void)snprintf(earlier, sizeof earlier, "%s", samesum_last_error());
    samesum_status status = store(context, SAMESUM_SUM, &mpi_handles()->full, 1, result);
    if (status != SAMESUM_ERROR_OVERFLOW)
        return status;
    return samesum_internal_fail(SAMESUM_SUCCESS, "%s", earlier);
}

int samesum_mpi_reduce_global(samesum_context *context, samesum_op op, const samesum_view *x,
                              const samesum_view *y, const samesum_view *result,
                              const samesum_options *options, MPI_Comm comm)
{
    samesum_status status = mpi_enter(comm);
    if (status)
        return (int)status;
    struct parcel parcel;
    samesum_view share = samesum_scalar(&parcel.sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
    status = check_result(context, result);
    if (!status)
        status = samesum_reduce(context, op, x, y, &share, options);
    status = parcels_combine(&parcel, 1, op, status, comm);
    return (int)(status ? status : store(context, op, &parcel.sum, 0, result));
}

/* The address may wrap round, but only for a view whose reach samesum_reduce refuses. */
static samesum_view blas_vector(const void *lowest, samesum_type type, int64_t n, int64_t increment)
{
    uintptr_t first = (uintptr_t)lowest;
    size_t size = type == SAMESUM_F32 ? sizeof(float) : sizeof(double);
    if (lowest && increment < 0 && n > 0)
        first -= (uintptr_t)(n - 1) * (uintptr_t)increment * size;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return samesum_vector((const void *)first, type, SAMESUM_HOST, n, increment);
}

static int one_line(samesum_op op, samesum_type type, int64_t n, const void *x, int64_t incx,
                    const void *y, int64_t incy, void *result, MPI_Comm comm)
{
    samesum_view x_view = blas_vector(x, type, n, incx), y_view = blas_vector(y, type, n, incy);
    samesum_view output = samesum_scalar(result, type, SAMESUM_HOST);
    return samesum_mpi_reduce_global(NULL, op, &x_view, op == SAMESUM_DOT ? &y_view : NULL, &output,
                                     NULL, comm);
}

int samesum_mpi_dsum(int64_t n, const double *x, int64_t incx, double *result, MPI_Comm comm)
{
    return one_line(SAMESUM_SUM, SAMESUM_F64, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_dasum(int64_t n, const double *x, int64_t incx, double *result, MPI_Comm comm)
{
    return one_line(SAMESUM_ASUM, SAMESUM_F64, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_dnrm2(int64_t n, const double *x, int64_t incx, double *result, MPI_Comm comm)
{
    return one_line(SAMESUM_NRM2, SAMESUM_F64, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_ddot(int64_t n, const double *x, int64_t incx, const double *y, int64_t incy,
                     double *result, MPI_Comm comm)
{
    return one_line(SAMESUM_DOT, SAMESUM_F64, n, x, incx, y, incy, result, comm);
}

int samesum_mpi_ssum(int64_t n, const float *x, int64_t incx, float *result, MPI_Comm comm)
{
    return one_line(SAMESUM_SUM, SAMESUM_F32, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_sasum(int64_t n, const float *x, int64_t incx, float *result, MPI_Comm comm)
{
    return one_line(SAMESUM_ASUM, SAMESUM_F32, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_snrm2(int64_t n, const float *x, int64_t incx, float *result, MPI_Comm comm)
{
    return one_line(SAMESUM_NRM2, SAMESUM_F32, n, x, incx, NULL, 0, result, comm);
}

int samesum_mpi_sdot(int64_t n, const float *x, int64_t incx, const float *y, int64_t incy,
                     float *result, MPI_Comm comm)
{
    return one_line(SAMESUM_DOT, SAMESUM_F32, n, x, incx, y, incy, result, comm);
}
