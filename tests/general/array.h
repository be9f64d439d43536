/* Arrays of any type and layout that own their memory, and ways to look at a view. */
#ifndef GENERAL_ARRAY_H
#define GENERAL_ARRAY_H

#include "rules.h"

/* All zero is no array. Bytes of the block that the view does not reach hold 0xff: NaNs. */
struct array {
    samesum_view view;
    char *block;
    size_t bytes;
};

enum layout {
    PACKED,    /* row-major */
    HALOS,     /* the interior of a row-major array */
    STEPPED,   /* row-major, with a last stride of 2 or 3, or a negative one */
    SHUFFLED,  /* all of those, with the axes in any order */
    REPEATING, /* that, with some strides of zero */
    LAYOUTS
};

struct array array_new(samesum_type type, int64_t rank, const int64_t *extent, enum layout layout);
struct array array_vector(samesum_type type, int64_t n);

/* Element i, counted with the last index fastest, or one part of it. */
void *view_at(const samesum_view *view, int64_t i);
void *view_part(const samesum_view *view, int64_t i, int part);

/* Rounds to the type; an integer wraps. */
void view_set(const samesum_view *view, int64_t i, int part, double value);

/* With the extents of x, by NumPy's rules. */
samesum_view view_broadcast(const samesum_view *view, const samesum_view *x);

/* With the kept axes first, so that each sequence is a range of elements. */
samesum_view view_by_sequence(const samesum_view *view, uint32_t keep);

#endif
