/* Whole accumulators as an MPI datatype and op. */
#ifndef SAMESUM_MPI_ACCUMULATOR_H
#define SAMESUM_MPI_ACCUMULATOR_H

#include "handles.h"

extern struct merger accumulator_merger;

#endif
