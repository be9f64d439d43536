/* One MPI_Allreduce that combines accumulators and agrees on a status. */
#include "parcel.h"

#include "base/error.h"
#include "handles.h"

#include <stdio.h>

void parcels_merge(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    const struct parcel *from = in;
    struct parcel *to = inout;
    for (int i = 0; i < *count; i++, from++, to++) {
        if (from->status && (!to->status || from->rank < to->rank)) {
            *to = *from;
        } else if (!to->status) {
            to->ops |= from->ops;
            to->overflowed |= from->overflowed;
            to->overflowed |= samesum_accumulator_merge(&to->sum, &from->sum) != SAMESUM_SUCCESS;
        }
    }
}

static samesum_status verdict(const struct parcel *parcel)
{
    if (parcel->status)
        return FAIL((samesum_status)parcel->status, "rank %d: %s", (int)parcel->rank,
                    parcel->message);
    if (parcel->ops & (parcel->ops - 1))
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the ranks ask for different operations");
    if (parcel->overflowed)
        return FAIL(SAMESUM_ERROR_OVERFLOW, "the ranks together have more than 2^63 - 1 terms");
    return SAMESUM_SUCCESS;
}

samesum_status parcels_combine(struct parcel *parcels, int count, samesum_op op,
                               samesum_status status, MPI_Comm comm)
{
    for (struct parcel *parcel = parcels; parcel < parcels + count; parcel++) {
        if (status) {
            int rank = 0;
            MPI_Comm_rank(comm, &rank);
            *parcel = (struct parcel){.status = status, .rank = rank};
            (void)snprintf(parcel->message, sizeof parcel->message, "%s", samesum_last_error());
        } else {
            parcel->status = parcel->rank = parcel->overflowed = 0;
            parcel->ops = INT64_C(1) << op;
        }
    }
    const struct reduction *merge = &mpi_handles()->parcel;
    status = mpi_status(MPI_Allreduce(MPI_IN_PLACE, parcels, count, merge->type, merge->op, comm));
    for (int i = 0; i < count && !status; i++)
        status = verdict(&parcels[i]);
    return status;
}
