/* The datatypes and ops: made on first use, and freed by MPI_Finalize. */
#include "handles.h"

#include "base/error.h"
#include "parcel.h"

#include <math.h>
#include <pthread.h>
#include <stdbool.h>

static struct handles handles;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static int making_code; /* from MPI */
static bool freed;

samesum_status mpi_status(int code)
{
    if (code == MPI_SUCCESS)
        return SAMESUM_SUCCESS;
    char text[MPI_MAX_ERROR_STRING] = "";
    int length;
    MPI_Error_string(code, text, &length);
    return FAIL(SAMESUM_ERROR_MPI, "MPI failed: %s", text);
}

/* `full` absorbs whatever is merged with it later, so an overflow survives any order of merges. */
static void merge_accumulators(void *in, void *inout, int *count, MPI_Datatype *type)
{
    const samesum_accumulator *from = in;
    samesum_accumulator *to = inout;
    /* Users may also build a contiguous type from ours. */
    int size = sizeof *to;
    if (*type != handles.accumulator.type)
        MPI_Type_size(*type, &size);
    for (size_t i = 0; i < (size_t)*count * ((size_t)size / sizeof *to); i++)
        if (samesum_accumulator_merge(&to[i], &from[i]) != SAMESUM_SUCCESS)
            to[i] = handles.full;
}

static int make_reduction(struct reduction *reduction, size_t size, MPI_User_function *merge)
{
    int code = MPI_Type_contiguous((int)(size / sizeof(int64_t)), MPI_INT64_T, &reduction->type);
    if (code == MPI_SUCCESS)
        code = MPI_Type_commit(&reduction->type);
    if (code == MPI_SUCCESS)
        code = MPI_Op_create(merge, true, &reduction->op);
    return code;
}

static int free_handles(MPI_Comm comm, int key, void *value, void *extra)
{
    (void)comm, (void)value, (void)extra;
    freed = true;
    MPI_Type_free(&handles.accumulator.type);
    MPI_Op_free(&handles.accumulator.op);
    MPI_Type_free(&handles.parcel.type);
    MPI_Op_free(&handles.parcel.op);
    return MPI_Comm_free_keyval(&key);
}

static void make_handles(void)
{
    while (samesum_accumulator_count(&handles.full) < INT64_MAX) {
        samesum_accumulator_merge(&handles.full, &handles.full);
        samesum_accumulator_add(&handles.full, NAN);
    }
    int key;
    int code = make_reduction(&handles.accumulator, sizeof handles.full, merge_accumulators);
    if (code == MPI_SUCCESS)
        code = make_reduction(&handles.parcel, sizeof(struct parcel), parcels_merge);
    /* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
    if (code == MPI_SUCCESS)
        code = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, free_handles, &key, NULL);
    if (code == MPI_SUCCESS)
        code = MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    making_code = code;
}

const struct handles *mpi_handles(void)
{
    return &handles;
}

samesum_status mpi_enter(MPI_Comm comm)
{
    int started, finished, inter;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished || freed)
        return FAIL(SAMESUM_ERROR_MPI, "MPI_%s",
                    started ? "Finalize has been called" : "Init has not been called");
    if (comm == MPI_COMM_NULL)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the communicator is MPI_COMM_NULL");
    samesum_status status = mpi_status(MPI_Comm_test_inter(comm, &inter));
    if (status)
        return status;
    if (inter)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the communicator is an intercommunicator");
    pthread_once(&once, make_handles);
    return mpi_status(making_code);
}

int samesum_mpi_accumulator_type(MPI_Datatype *type)
{
    if (!type)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "`type` is null");
    samesum_status status = mpi_enter(MPI_COMM_SELF);
    if (!status)
        *type = handles.accumulator.type;
    return (int)status;
}

int samesum_mpi_accumulator_op(MPI_Op *op)
{
    if (!op)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "`op` is null");
    samesum_status status = mpi_enter(MPI_COMM_SELF);
    if (!status)
        *op = handles.accumulator.op;
    return (int)status;
}
