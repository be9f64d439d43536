/* What the MPI tests share. Every rank draws the same random numbers, so each can build all the
   data, know the right answer, and take its own share. */
#ifndef TESTS_MPI_WORLD_H
#define TESTS_MPI_WORLD_H

#include "../support/oracle.h"

#include <samesum_mpi.h>

#define WORLD MPI_COMM_WORLD

extern int rank, ranks;

/* Rank 0 prints TAP on standard output, and the others on standard error. */
void world_begin(void);
void world_end(void);

bool is_last_rank(void);

/* This rank's part of a random division, in which some parts are empty. */
struct problem share_of(samesum_op op, const struct terms *terms);

#endif
