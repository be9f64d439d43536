/* The one-line reductions across ranks, with the increments of BLAS. */
#include "samesum_mpi.h"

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
    samesum_mpi_reduction reduction = {.size = sizeof reduction,
                                       .op = op,
                                       .x = &x_view,
                                       .y = op == SAMESUM_DOT ? &y_view : NULL,
                                       .result = &output};
    return samesum_mpi_reduce_many(NULL, 1, &reduction, comm);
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
