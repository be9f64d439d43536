/* Loads on the device. Rows are cut into tiles, and a sub-group loads one tile at a time. */
#ifndef OFFLOAD_TILE_H
#define OFFLOAD_TILE_H

#include "core/layout.h"
#include "offload/subgroup.h"

enum {
    LOAD_BYTES = 16,
    BYTES_IN_FLIGHT = 64, /* for each thread */
    MAX_ITEMS = BYTES_IN_FLIGHT / sizeof(float)
};

/* The terms, in a form that travels in kernel arguments. */
struct source {
    const void *x, *y;
    int64_t count;
    struct axis row;
    const struct layout *layout; /* null if there is one row */
};

/* How many terms each thread takes from a tile. */
ALWAYS_INLINE int tile_items(struct kind kind)
{
    return BYTES_IN_FLIGHT / (int)type_size(kind.type) / kind_operands(kind);
}

/* A whole, contiguous, aligned tile, in the widest loads. */
ALWAYS_INLINE void tile_load_wide(struct kind kind, const void *x, const void *y, int lane,
                                  struct term *terms)
{
    const int per_load = LOAD_BYTES / (int)type_size(kind.type);
    x = __builtin_assume_aligned((const char *)x + (ptrdiff_t)lane * LOAD_BYTES, LOAD_BYTES);
    y = __builtin_assume_aligned((const char *)y + (ptrdiff_t)lane * LOAD_BYTES, LOAD_BYTES);
    UNROLLED for (int i = 0; i < tile_items(kind); i++) {
        int at = i / per_load * per_load * SUBGROUP_SIZE + i % per_load;
        terms[i] = term_load(kind, x, at, y, at);
    }
}

/* Load this thread's terms of the tile at `column` of `row`. Returns how many there are; zeros
   follow them. */
ALWAYS_INLINE int tile_load(struct kind kind, const struct source *source, int64_t row,
                            int64_t column, int lane, struct term *terms)
{
    const int items = tile_items(kind), size = items * SUBGROUP_SIZE;
    const int64_t x_stride = source->row.stride[0];
    const int64_t y_stride = source->row.stride[kind_operands(kind) - 1];
    struct offsets start = layout_row(source->layout, row);
    const void *x = element_address(source->x, kind.type, start.of[0] + column * x_stride);
    const void *y = kind_operands(kind) == 1
                        ? x
                        : element_address(source->y, kind.type, start.of[1] + column * y_stride);
    int present = (int)MIN(source->row.extent - column, size);

    if (present == size && x_stride == 1 && y_stride == 1 &&
        ((uintptr_t)x | (uintptr_t)y) % LOAD_BYTES == 0) {
        tile_load_wide(kind, x, y, lane, terms);
        return items;
    }
    int mine = (present - lane + SUBGROUP_SIZE - 1) / SUBGROUP_SIZE;
    x = element_address(x, kind.type, lane * x_stride);
    y = element_address(y, kind.type, lane * y_stride);
    UNROLLED for (int i = 0; i < items; i++) {
        terms[i] = i < mine ? term_load(kind, x, 0, y, 0) : term_zero(kind);
        x = element_address(x, kind.type, SUBGROUP_SIZE * x_stride);
        y = element_address(y, kind.type, SUBGROUP_SIZE * y_stride);
    }
    return mine;
}

#endif
