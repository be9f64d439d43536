/* Which MPI datatypes are runs of floats or doubles. */
#ifndef SAMESUM_MPI_DATATYPE_H
#define SAMESUM_MPI_DATATYPE_H

#include "samesum_mpi.h"

#include <stdbool.h>

struct reals {
    int64_t count;     /* in one element of the datatype; 0 for every other datatype */
    samesum_type type; /* of each: F32 or F64 */
    bool paired;       /* as the parts of complex numbers */
};

struct reals datatype_reals(MPI_Datatype type);

/* What follows each value in the types of MPI_MINLOC and MPI_MAXLOC. */
enum location { NO_LOCATION, INT_LOCATION, REAL_LOCATION };

/* For the pairs that begin with a float or a double; `reals` counts those alone. */
enum location datatype_location(MPI_Datatype type, struct reals *reals);

#endif
