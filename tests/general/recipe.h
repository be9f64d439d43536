/* Tasks from short descriptions: random ones, and ones whose values are written out. */
#ifndef GENERAL_RECIPE_H
#define GENERAL_RECIPE_H

#include "fill.h"

/* A type of zero leaves an array out. */
struct recipe {
    samesum_op op;
    bool scan;
    struct types types;
    samesum_type mask, result;
    int64_t rank, extent[SAMESUM_MAX_RANK];
    enum layout layout;
    enum style style;
    bool broadcast; /* the mask and weights lack some axes */
    bool index;     /* if the operation takes one */
    bool placed;    /* with a first index and strides */
    bool shares;    /* the result is the start, or a scan's is x, if their types are equal */
    int64_t groups; /* with a grouping */
    samesum_options options;
};

struct task recipe_task(const struct recipe *recipe);

/* Any valid types and options for the operation, as a vector of no elements. */
struct recipe recipe_random(samesum_op op, bool scan);
samesum_op any_operation(void);
samesum_type any_result(samesum_op op, struct types types);

/* Any shape and kept axes, with up to about `most` elements. */
void recipe_shape(struct recipe *recipe, int64_t most);

/* Makes a task, checks it on the CPU's rows and one time in `device_odds` on the device, and frees
   it. */
void check_recipe(const struct recipe *recipe, int device_odds);

/* A vector of the numbers in `text`, which MPFR reads: "1 0x1p-53 -inf nan". MAX is the largest
   double, and the parts of an element follow each other. Null text gives no array. */
struct array array_parse(samesum_type type, const char *text);

#endif
