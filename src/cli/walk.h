/* Streams this rank's share of the inputs in blocks, whose elements are paired by logical index. */
#ifndef SAMESUM_CLI_WALK_H
#define SAMESUM_CLI_WALK_H

#include "tiling.h"

struct walk {
    int inputs;
    struct input input[MAX_INPUTS];
    struct block block[MAX_INPUTS], scratch;
    bool tiled;
    struct tiling tiling;
    int64_t begin, next, end; /* this rank's tiles, or else its elements */
    int64_t elements;         /* read so far */
    bool finished;
};

/* Collective. The walk must be closed whether or not this succeeds. */
bool walk_open(struct walk *walk, int inputs, const char *const *names,
               const struct input_options *options);
void walk_close(struct walk *walk);

/* Fill the blocks. Returns the number of elements in each, 0 at the end, or -1. */
int64_t walk_next(struct walk *walk);

/* The part of the share that has been read, from 0 to 1; negative if that is unknown. */
double walk_progress(const struct walk *walk);

#endif
