/* What the library's own collectives send: an accumulator or, in its place, a failure. So errors
   need no collective of their own, and a rank that has one never leaves the others waiting. */
#ifndef SAMESUM_MPI_PARCEL_H
#define SAMESUM_MPI_PARCEL_H

#include "samesum_mpi.h"

struct parcel {
    int64_t status, rank; /* of the lowest rank that failed */
    int64_t ops;          /* a bit for each samesum_op that some rank asked for */
    int64_t overflowed;
    union {
        samesum_accumulator sum;
        char message[sizeof(samesum_accumulator)];
    };
};

/* Associative and commutative in all that parcels_combine reads, so that ranks decide alike. */
MPI_User_function parcels_merge;

/* Replaces each `sum` by that of all ranks. `status` is this rank's so far: if it is a failure,
   the sums and `op` are not read. Returns the same on every rank. */
samesum_status parcels_combine(struct parcel *parcels, int count, samesum_op op,
                               samesum_status status, MPI_Comm comm);

#endif
