/* Which MPI datatypes are runs of floats or doubles. */
#ifndef SAMESUM_MPI_DATATYPE_H
#define SAMESUM_MPI_DATATYPE_H

#include "samesum_mpi.h"

#include <stdbool.h>

struct reals {
    int64_t count; /* in one element of the datatype; 0 for every other datatype */
    size_t size;   /* of each: 4 or 8 */
    bool paired;   /* as the parts of complex numbers */
};

struct reals datatype_reals(MPI_Datatype type);

#endif
