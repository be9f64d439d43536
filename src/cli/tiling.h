/* Cuts an array into boxes of at most BLOCK elements that read well in both row-major and
   column-major order, to pair the elements of inputs whose layouts differ. */
#ifndef SAMESUM_CLI_TILING_H
#define SAMESUM_CLI_TILING_H

#include "input.h"

struct tiling {
    int rank;
    int64_t extent[MAX_DIMENSIONS], side[MAX_DIMENSIONS];
    int64_t tiles;
};

/* `shaped` has at least one element. With `in_order`, the tiles are consecutive row-major runs. */
void tiling_plan(struct tiling *tiling, const struct input *shaped, bool in_order);

/* Read a tile into `block` in row-major order. Returns its size, or less if the input ends first;
   or -1. A column-major input passes through `scratch`. */
int64_t tiling_read(const struct tiling *tiling, int64_t tile, struct input *input,
                    struct block block, struct block scratch);

#endif
