/* MPI_Allreduce with results that do not depend on the order of the ranks. */
#include "base/error.h"
#include "datatype.h"
#include "handles.h"
#include "parcel.h"

#include <float.h>
#include <string.h>

/* Long arrays go in pieces that fit on the stack, so no rank can fail for want of memory. Every
   failure shows in the first piece, before anything is stored. */
enum {
    PIECE_BYTES = 40 << 10,
    PIECE_SUMS = PIECE_BYTES / sizeof(struct parcel),
    PIECE_KEYS = PIECE_BYTES / sizeof(int64_t)
};

struct job {
    const char *send;
    char *recv;
    size_t size; /* of one value */
    MPI_Op op;
    MPI_Comm comm;
    samesum_status status; /* this rank's; after a failure the buffers are not to be touched */
};

static samesum_status sum_piece(const struct job *job, size_t first, int count)
{
    struct parcel parcels[PIECE_SUMS];
    samesum_type type = job->size == sizeof(float) ? SAMESUM_F32 : SAMESUM_F64;
    samesum_status status = job->status;
    /* Through a view, since widening a float here would obey the caller's flush-to-zero. */
    for (int i = 0; i < count && !status; i++) {
        const char *value = job->send + (first + (size_t)i) * job->size;
        samesum_view x = samesum_vector(value, type, SAMESUM_HOST, 1, 1);
        samesum_view sum = samesum_scalar(&parcels[i].sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
        status = samesum_reduce(NULL, SAMESUM_SUM, &x, NULL, &sum, NULL);
    }
    status = parcels_combine(parcels, count, SAMESUM_SUM, status, job->comm);
    for (int i = 0; i < count && !status; i++) {
        char *total = job->recv + (first + (size_t)i) * job->size;
        if (type == SAMESUM_F32)
            memcpy(total, &(float){samesum_accumulator_round_float(&parcels[i].sum)}, job->size);
        else
            memcpy(total, &(double){samesum_accumulator_round_double(&parcels[i].sum)}, job->size);
    }
    return status;
}

/* Minimum and maximum are the integer maximum of keys that order -0 below +0 and NaN above all.
   A float is keyed as if its bits were the top half of a double's. */
#define KEY_OF_NAN INT64_MAX

static int64_t infinity_bits(size_t size)
{
    int exponent_bits = size == sizeof(float) ? 32 - FLT_MANT_DIG : 64 - DBL_MANT_DIG;
    return INT64_MAX ^ INT64_MAX >> exponent_bits;
}

/* Sign and magnitude to two's complement, or back. */
static int64_t reorder(int64_t bits)
{
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

static int64_t load_key(const struct job *job, size_t i)
{
    int32_t half;
    int64_t bits;
    if (job->size == sizeof half) {
        memcpy(&half, job->send + i * sizeof half, sizeof half);
        bits = half * (INT64_C(1) << 32);
    } else {
        memcpy(&bits, job->send + i * sizeof bits, sizeof bits);
    }
    if ((bits & INT64_MAX) > infinity_bits(job->size))
        return KEY_OF_NAN;
    return job->op == MPI_MIN ? ~reorder(bits) : reorder(bits);
}

static void store_key(const struct job *job, size_t i, int64_t key)
{
    int64_t infinity = infinity_bits(job->size), canonical_nan = infinity | infinity >> 1;
    int64_t bits = key == KEY_OF_NAN ? canonical_nan : reorder(job->op == MPI_MIN ? ~key : key);
    int32_t half = (int32_t)(bits / (INT64_C(1) << 32));
    memcpy(job->recv + i * job->size, job->size == sizeof half ? (void *)&half : &bits, job->size);
}

static samesum_status extreme_piece(const struct job *job, size_t first, int count)
{
    int64_t keys[PIECE_KEYS + 1];
    for (int i = 0; i < count; i++)
        keys[i] = job->status ? 0 : load_key(job, first + (size_t)i);
    keys[count] = job->status;
    samesum_status status =
        mpi_status(MPI_Allreduce(MPI_IN_PLACE, keys, count + 1, MPI_INT64_T, MPI_MAX, job->comm));
    if (!status && (keys[count] || job->status))
        status = FAIL(SAMESUM_ERROR_ARGUMENT, "a rank has no send or receive buffer");
    for (int i = 0; i < count && !status; i++)
        store_key(job, first + (size_t)i, keys[i]);
    return status;
}

int samesum_mpi_allreduce(const void *send, void *recv, int count, MPI_Datatype type, MPI_Op op,
                          MPI_Comm comm)
{
    samesum_status status = mpi_enter(comm);
    if (status)
        return (int)status;
    if (count < 0)
        return (int)FAIL(SAMESUM_ERROR_SHAPE, "the count is negative: %d", count);
    if (type == MPI_DATATYPE_NULL || op == MPI_OP_NULL)
        return (int)FAIL(SAMESUM_ERROR_ARGUMENT, "the datatype or the op is null");

    struct reals reals = datatype_reals(type);
    bool sums = op == MPI_SUM, compares = (op == MPI_MIN || op == MPI_MAX) && !reals.paired;
    if (reals.count == 0 || !(sums || compares))
        return (int)mpi_status(MPI_Allreduce(send, recv, count, type, op, comm));

    struct job job = {send == MPI_IN_PLACE ? recv : send, recv, reals.size, op, comm, 0};
    size_t total = (size_t)count * (size_t)reals.count, piece = sums ? PIECE_SUMS : PIECE_KEYS;
    if (total > 0 && (!send || !recv || recv == MPI_IN_PLACE))
        job.status = FAIL(SAMESUM_ERROR_ARGUMENT, "there is no send or receive buffer");
    for (size_t first = 0; first < total && !status; first += piece) {
        int n = (int)(total - first < piece ? total - first : piece);
        status = sums ? sum_piece(&job, first, n) : extreme_piece(&job, first, n);
    }
    return (int)status;
}
