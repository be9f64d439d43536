/* The one-line reductions across ranks, with the increments of BLAS. */
#include "exchange.h"

/* Latency is what counts here, so the plan is put together on the stack, and finishes straight into
   the caller's variable. */
static int one_line(samesum_op op, samesum_type type, int64_t n, const void *x, int64_t incx,
                    const void *y, int64_t incy, void *result, MPI_Comm comm)
{
    samesum_status status = mpi_enter(comm);
    if (status)
        return (int)status;
    struct wide_slot slot;
    struct output output;
    struct plan plan = {.ranks = mpi_ranks(comm),
                        .stores = true,
                        .traces = mpi_traces(EVERY_RANK, comm),
                        .slots = 1,
                        .share = {.signature = type, .bytes = (char *)&slot},
                        .count = 1,
                        .output = &output};
    output.op = op;
    output.slots = 1;
    output.cells = 1;
    output.result = samesum_scalar(result, type, SAMESUM_HOST);
    output.results = result;
    output.indices = NULL;

    struct state state;
    state_clear_real_sum(&state, op);
    status = samesum_internal_check_view(NULL, &output.result, "the result");
    if (!status && plan.traces)
        status = samesum_internal_trace_ready();
    if (!status)
        status = samesum_internal_sum(op, type, n, x, incx, y, incy, &state.sum[SUM_MAIN]);
    slot_of_state(&slot, &state, 0, plan.share.signature, (struct placement){0});
    return (int)exchange_plan(&plan, status, false, comm);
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
