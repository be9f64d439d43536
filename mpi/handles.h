/* The MPI objects that the library makes once, and the checks that every entry point starts with.
 */
#ifndef SAMESUM_MPI_HANDLES_H
#define SAMESUM_MPI_HANDLES_H

#include "samesum_mpi.h"

struct reduction {
    MPI_Datatype type;
    MPI_Op op;
};

struct handles {
    struct reduction accumulator, parcel;
    samesum_accumulator full; /* NaN, with the greatest count: it can take no other term */
};

/* Valid once mpi_enter has succeeded. */
const struct handles *mpi_handles(void);

/* Fails, without communicating, where no collective over `comm` is possible. */
samesum_status mpi_enter(MPI_Comm comm);

/* The status for what an MPI function returned. */
samesum_status mpi_status(int code);

#endif
