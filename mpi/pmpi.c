/* libsamesum_pmpi: MPI_Allreduce and MPI_Reduce for programs that do not know samesum. Sums of
   floats and doubles are exact, and everything else goes to MPI, which also reports bad arguments.
 */
#include "buffers.h"

/* Whether the call is ours; if so, *code is what it returns. */
static bool intercept(const void *send, void *recv, MPI_Count count, MPI_Datatype type, MPI_Op op,
                      const int *root, MPI_Comm comm, int *code)
{
    if (op != MPI_SUM || count <= 0 || type == MPI_DATATYPE_NULL || mpi_enter(comm) ||
        (root && mpi_check_root(*root, comm)))
        return false;
    struct reals reals = datatype_reals(type);
    if (reals.count == 0)
        return false;

    struct buffers buffers = buffers_of(send, recv, (size_t)count * (size_t)reals.count, reals.type,
                                        root ? *root : EVERY_RANK, comm);
    samesum_status status = buffers_sum(&buffers);
    *code = !status                            ? MPI_SUCCESS
            : status == SAMESUM_ERROR_ARGUMENT ? MPI_ERR_BUFFER
                                               : MPI_ERR_OTHER;
    if (status && status != SAMESUM_ERROR_MPI) /* or else MPI has called it */
        MPI_Comm_call_errhandler(comm, *code);
    return true;
}

SAMESUM_API int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                              MPI_Op op, MPI_Comm comm)
{
    int code;
    return intercept(sendbuf, recvbuf, count, datatype, op, NULL, comm, &code)
               ? code
               : PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

SAMESUM_API int MPI_Reduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype,
                           MPI_Op op, int root, MPI_Comm comm)
{
    int code;
    return intercept(sendbuf, recvbuf, count, datatype, op, &root, comm, &code)
               ? code
               : PMPI_Reduce(sendbuf, recvbuf, count, datatype, op, root, comm);
}

#if MPI_VERSION >= 4
SAMESUM_API int MPI_Allreduce_c(const void *sendbuf, void *recvbuf, MPI_Count count,
                                MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    int code;
    return intercept(sendbuf, recvbuf, count, datatype, op, NULL, comm, &code)
               ? code
               : PMPI_Allreduce_c(sendbuf, recvbuf, count, datatype, op, comm);
}

SAMESUM_API int MPI_Reduce_c(const void *sendbuf, void *recvbuf, MPI_Count count,
                             MPI_Datatype datatype, MPI_Op op, int root, MPI_Comm comm)
{
    int code;
    return intercept(sendbuf, recvbuf, count, datatype, op, &root, comm, &code)
               ? code
               : PMPI_Reduce_c(sendbuf, recvbuf, count, datatype, op, root, comm);
}
#endif

/* MPICH's Fortran bindings call the functions above. Open MPI's go straight to PMPI, so they are
   replaced too, under the names that compilers with one trailing underscore use. Its mpi_f08 passes
   the same arguments as mpif.h, but may leave out the last. */
#ifdef OPEN_MPI
extern MPI_Fint mpi_fortran_in_place_ __attribute__((weak));
extern MPI_Fint mpi_fortran_bottom_ __attribute__((weak));

static void *buffer_from_fortran(void *buffer)
{
    if (buffer && buffer == &mpi_fortran_in_place_)
        return MPI_IN_PLACE;
    return buffer == &mpi_fortran_bottom_ ? MPI_BOTTOM : buffer;
}

typedef void fortran_allreduce(void *send, void *recv, const MPI_Fint *count, const MPI_Fint *type,
                               const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *error);
typedef void fortran_reduce(void *send, void *recv, const MPI_Fint *count, const MPI_Fint *type,
                            const MPI_Fint *op, const MPI_Fint *root, const MPI_Fint *comm,
                            MPI_Fint *error);

SAMESUM_API fortran_allreduce mpi_allreduce_;
SAMESUM_API fortran_reduce mpi_reduce_;

void mpi_allreduce_(void *send, void *recv, const MPI_Fint *count, const MPI_Fint *type,
                    const MPI_Fint *op, const MPI_Fint *comm, MPI_Fint *error)
{
    int code = MPI_Allreduce(buffer_from_fortran(send), buffer_from_fortran(recv), *count,
                             MPI_Type_f2c(*type), MPI_Op_f2c(*op), MPI_Comm_f2c(*comm));
    if (error)
        *error = code;
}

void mpi_reduce_(void *send, void *recv, const MPI_Fint *count, const MPI_Fint *type,
                 const MPI_Fint *op, const MPI_Fint *root, const MPI_Fint *comm, MPI_Fint *error)
{
    int code = MPI_Reduce(buffer_from_fortran(send), buffer_from_fortran(recv), *count,
                          MPI_Type_f2c(*type), MPI_Op_f2c(*op), *root, MPI_Comm_f2c(*comm));
    if (error)
        *error = code;
}

SAMESUM_API fortran_allreduce mpi_allreduce_f08_ __attribute__((alias("mpi_allreduce_")));
SAMESUM_API fortran_reduce mpi_reduce_f08_ __attribute__((alias("mpi_reduce_")));
#endif
