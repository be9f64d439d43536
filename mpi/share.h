/* A rank's share of some reductions: its states as wide slots, each only as long as it needs. */
#ifndef SAMESUM_MPI_SHARE_H
#define SAMESUM_MPI_SHARE_H

#include "batch.h"
#include "slot.h"

/* Start with only the signature set. */
struct share {
    uint32_t signature;
    char *bytes;
    size_t size, room;
};

/* Do a call's local work, and append `slots` slots for each cell. For a scan these are the totals
   of its sequences. x and the result must have been checked. */
samesum_status share_add_call(struct share *share, const struct call *call, int slots);

samesum_status share_add_slot(struct share *share, const struct wide_slot *slot);

/* The slot at *offset, which moves on to the next. */
static inline const struct wide_slot *share_next(const struct share *share, size_t *offset)
{
    const struct wide_slot *slot = (const void *)(share->bytes + *offset);
    *offset += slot_bytes(slot);
    return slot;
}

void share_free(struct share *share);

/* Signatures: start from zero, and mix in each thing that the ranks must agree on. */
uint32_t signature_with(uint32_t signature, int64_t value);
uint32_t signature_with_shape(uint32_t signature, const samesum_view *view, uint32_t axes);

#endif
