/* samesum across MPI ranks: terms are combined unrounded and rounded once, so every rank gets the
   same bits however the terms are shared out.

   Functions return 0 or a samesum_status, and samesum_last_error() gives the cause. Those that take
   a communicator are collective over it, and it must be an intracommunicator. A failure on one
   rank gives the same status on all and leaves every output as it was. */
#ifndef SAMESUM_MPI_H
#define SAMESUM_MPI_H

#include <mpi.h>
#include <samesum.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- One-line reductions of host arrays ----------------------------------------------------

   n is this rank's share and may be 0; a negative one is an error. Increments are as in
   samesum_dsum. */

SAMESUM_API int samesum_mpi_dsum(int64_t n, const double *x, int64_t incx, double *result,
                                 MPI_Comm comm);
SAMESUM_API int samesum_mpi_dasum(int64_t n, const double *x, int64_t incx, double *result,
                                  MPI_Comm comm);
SAMESUM_API int samesum_mpi_dnrm2(int64_t n, const double *x, int64_t incx, double *result,
                                  MPI_Comm comm);
SAMESUM_API int samesum_mpi_ddot(int64_t n, const double *x, int64_t incx, const double *y,
                                 int64_t incy, double *result, MPI_Comm comm);

SAMESUM_API int samesum_mpi_ssum(int64_t n, const float *x, int64_t incx, float *result,
                                 MPI_Comm comm);
SAMESUM_API int samesum_mpi_sasum(int64_t n, const float *x, int64_t incx, float *result,
                                  MPI_Comm comm);
SAMESUM_API int samesum_mpi_snrm2(int64_t n, const float *x, int64_t incx, float *result,
                                  MPI_Comm comm);
SAMESUM_API int samesum_mpi_sdot(int64_t n, const float *x, int64_t incx, const float *y,
                                 int64_t incy, float *result, MPI_Comm comm);

/* ---- The general interface ------------------------------------------------------------------ */

/* samesum_context_create on every rank, or on none. "gpu:local" is this rank's place among the
   ranks of `comm` on its node, modulo the number of devices. Ranks may name different devices. */
SAMESUM_API int samesum_mpi_context_create(samesum_context **context, const char *device,
                                           MPI_Comm comm);

/* samesum_reduce over the terms of every rank, in one collective. All ranks give the same `op`;
   contexts, types, shapes and memory may differ. Each rank's start value counts among that rank's
   terms, so a total that all ranks hold is to be given on one of them only. */
SAMESUM_API int samesum_mpi_reduce_global(samesum_context *context, samesum_op op,
                                          const samesum_view *x, const samesum_view *y,
                                          const samesum_view *result,
                                          const samesum_options *options, MPI_Comm comm);

/* ---- Working with MPI directly -------------------------------------------------------------- */

/* MPI_Allreduce on host buffers, MPI_IN_PLACE included; as there, all ranks must give the same
   count, type and op. On 32- and 64-bit floating types MPI_SUM, complex too, is exactly rounded,
   and MPI_MIN and MPI_MAX are IEEE 754 minimum and maximum.

   All else goes to MPI unchanged. That is exact for integers, but MPI_PROD, MPI_MINLOC and
   MPI_MAXLOC on floating types, and types of other widths, may depend on the order of the ranks. */
SAMESUM_API int samesum_mpi_allreduce(const void *send, void *recv, int count, MPI_Datatype type,
                                      MPI_Op op, MPI_Comm comm);

/* The datatype of one samesum_accumulator, and the commutative op that merges them, for any MPI
   reduction. They belong to the library, which frees them in MPI_Finalize. An op cannot return a
   status, so a merge of more than 2^63 - 1 terms gives NaN with a count of INT64_MAX. */
SAMESUM_API int samesum_mpi_accumulator_type(MPI_Datatype *type);
SAMESUM_API int samesum_mpi_accumulator_op(MPI_Op *op);

#ifdef __cplusplus
}
#endif

#endif
