/* A plan: everything about some reductions across ranks but the communication. Results are finished
   into host memory of its own, and stored only when all of them have succeeded. */
#ifndef SAMESUM_MPI_PLAN_H
#define SAMESUM_MPI_PLAN_H

#include "share.h"

struct output {
    samesum_op op;
    int slots; /* for each cell */
    int64_t cells;
    samesum_view result, index;
    void *results, *indices; /* `indices` is null if none is wanted */
};

struct plan {
    samesum_context *context;
    int ranks;
    bool stores, stores_on_device, traces; /* on this rank */

    /* These describe the message, even if the arguments are bad in some other way. */
    int64_t slots;
    bool in_rank_order;
    struct share share;

    int count;
    struct output *output;
};

/* Checks the arguments and does the local work, with `flags` added to every option's. The plan must
   be freed even if this fails. `root` may be EVERY_RANK. */
samesum_status plan_make(struct plan *plan, samesum_context *context, int count,
                         const samesum_mpi_reduction *reductions, uint32_t flags, int root,
                         MPI_Comm comm);
void plan_free(struct plan *plan);

/* A result, and where its slots are in the share. `output` is null past the last. */
struct cursor {
    const struct output *output;
    int64_t cell;
    size_t offset;
};

struct cursor plan_first(const struct plan *plan);

/* Copies the result's slots to `slots`, unless that is null, and moves on. */
void plan_next(const struct plan *plan, struct cursor *cursor, bool wide, void *slots);

/* Finishes a result from its merged slots. Narrow ones may leave it undecided, which is no failure.
   It reads nothing of this rank's own, so all ranks return the same. */
samesum_status plan_finish(const struct plan *plan, struct cursor cursor, bool wide,
                           const void *slots, bool *undecided);

samesum_status plan_store(const struct plan *plan);

#endif
