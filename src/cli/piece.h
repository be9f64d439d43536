/* One tile of the operands, read into memory and offered to the library as views. */
#ifndef SAMESUM_CLI_PIECE_H
#define SAMESUM_CLI_PIECE_H

#include "operands.h"
#include "tiling.h"

struct piece {
    struct operands *operands;
    const struct tiling *tiling;
    struct box box;
    bool last; /* endless inputs have ended in this box */

    struct block block[ROLES];
    int64_t held[ROLES]; /* the place in each input from which its block was read */
    bool gaps[ROLES];    /* whether the block has elements that are not present */
    bool *mask, *numbers;
    enum { MASK_UNMADE, MASK_PLAIN, MASK_WITHOUT_NANS } mask_made;
    bool masked;
};

/* The piece must be destroyed whether or not this succeeds. */
bool piece_create(struct piece *piece, struct operands *operands, const struct tiling *tiling);
void piece_destroy(struct piece *piece);

/* Unless `skip_nans`, a NaN in the mask is an error. */
bool piece_read(struct piece *piece, int64_t batch, int64_t step, bool skip_nans);

/* After the last piece: whether the inputs that were never counted have ended too. */
bool piece_check_end(struct piece *piece);

/* Where a reduction of the piece goes: packed arrays, in the order of `layout`. Its axes are the
   ones that are kept. A result of partials is also the start. */
struct destination {
    const struct layout *layout;
    samesum_type type;
    void *result;
    int64_t *index; /* or null */
};

/* `rules` gives the flags, the NaN rule and ddof, as far as `op` takes them. */
samesum_status piece_reduce(struct piece *piece, samesum_context *context, samesum_op op,
                            const samesum_options *rules, struct destination destination);

#endif
