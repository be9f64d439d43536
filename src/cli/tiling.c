/* Chooses the sides of the tiles. */
#include "config.h"

#include "input.h"
#include "tiling.h"

_Static_assert(BLOCK / MAX_OPEN_RESULTS == MAX_OPEN_RESULTS,
               "a full tile has runs of MAX_OPEN_RESULTS elements in each of two layouts");

/* The axes along which a tile may be longer than 1. One more may be empty. */
enum { MAX_LONG_SIDES = SAMESUM_MAX_RANK - 1 };

static int64_t tiles_along(const struct tiling *tiling, int d)
{
    return tiling->shape.extent[d] ? ((tiling->shape.extent[d] - 1) / tiling->side[d]) + 1 : 1;
}

static int64_t count_tiles(const struct tiling *tiling, const struct layout *axes)
{
    int64_t tiles = 1;
    for (int k = 0; k < axes->rank; k++)
        tiles *= tiles_along(tiling, axes->axis[k]);
    return tiles;
}

/* Widen the tile along these axes, from the fastest, until it would exceed `limit` elements. */
static void widen(struct tiling *tiling, const struct layout *axes, int64_t limit)
{
    for (int k = axes->rank - 1; k >= 0; k--) {
        const int d = axes->axis[k];
        int64_t others = 1;
        int long_sides = 0;
        for (int e = 0; e < tiling->shape.rank; e++) {
            others *= e == d ? 1 : tiling->side[e];
            long_sides += e != d && tiling->side[e] > 1;
        }
        const int64_t extent = tiling->shape.extent[d];
        const int64_t most = long_sides < MAX_LONG_SIDES ? limit / others : 1;
        const int64_t side = most < extent ? most : extent;
        if (side > tiling->side[d])
            tiling->side[d] = side;
        if (tiling->side[d] < extent)
            return;
    }
}

/* Empty sequences need only one empty axis, and would else be cut into many empty steps. */
static void shorten_if_empty(struct tiling *tiling)
{
    const struct layout *reduced = &tiling->reduced;
    int empty = UNKNOWN;
    for (int k = 0; k < reduced->rank; k++)
        empty = tiling->shape.extent[reduced->axis[k]] == 0 ? k : empty;
    for (int k = 0; empty != UNKNOWN && k < reduced->rank; k++)
        tiling->shape.extent[reduced->axis[k]] = k != empty;
}

void tiling_plan(struct tiling *tiling, const struct shape *shape,
                 const struct tiling_wishes *wishes)
{
    *tiling = (struct tiling){.shape = *shape,
                              .kept = layout_row_major(shape, wishes->kept),
                              .reduced = layout_row_major(shape, ~wishes->kept)};
    for (int d = 0; d < shape->rank; d++)
        tiling->side[d] = 1;
    shorten_if_empty(tiling);
    const int64_t share = (shape_count(shape) + wishes->ranks - 1) / wishes->ranks;
    const int64_t limit = share > 0 && share < BLOCK ? share : BLOCK;

    /* First long runs in x, then as much of the sequences as fits, and last more results. */
    const struct layout row_major = layout_row_major(shape, UINT64_MAX);
    const struct layout along = layout_select(wishes->other, ~wishes->kept);
    widen(tiling, wishes->in_sequence ? &row_major : wishes->x,
          limit < MAX_OPEN_RESULTS ? limit : MAX_OPEN_RESULTS);
    widen(tiling, wishes->in_sequence ? &tiling->reduced : &along, limit);
    tiling->steps = count_tiles(tiling, &tiling->reduced);
    if (tiling->steps == 1 && !wishes->few_results)
        widen(tiling, &tiling->kept, limit);

    tiling->batches = count_tiles(tiling, &tiling->kept);
    for (int k = 0; k < tiling->kept.rank; k++)
        if (shape->extent[tiling->kept.axis[k]] == 0)
            tiling->batches = 0;
}

static void locate(const struct tiling *tiling, const struct layout *axes, int64_t number,
                   struct box *box)
{
    for (int k = axes->rank - 1; k >= 0; k--) {
        const int d = axes->axis[k];
        box->start[d] = number % tiles_along(tiling, d) * tiling->side[d];
        const int64_t left = tiling->shape.extent[d] - box->start[d];
        box->side[d] = left < tiling->side[d] ? left : tiling->side[d];
        number /= tiles_along(tiling, d);
    }
}

struct box tiling_box(const struct tiling *tiling, int64_t batch, int64_t step)
{
    struct box box = {.shape = &tiling->shape};
    for (int d = 0; d < tiling->shape.rank; d++)
        box.side[d] = 1;
    locate(tiling, &tiling->kept, batch, &box);
    locate(tiling, &tiling->reduced, step, &box);
    return box;
}

bool tiling_is_in_order(const struct tiling *tiling, const struct layout *layout)
{
    /* The axes that are cut, in the order in which the tiles count along them. */
    struct layout counted = {0};
    uint64_t cut = 0;
    for (int k = 0; k < tiling->kept.rank + tiling->reduced.rank; k++) {
        const int d = k < tiling->kept.rank ? tiling->kept.axis[k]
                                            : tiling->reduced.axis[k - tiling->kept.rank];
        if (tiles_along(tiling, d) > 1) {
            counted.axis[counted.rank++] = d;
            cut |= axis_bit(d);
        }
    }
    const struct layout stored = layout_select(layout, cut);
    const struct box first = tiling_box(tiling, 0, 0);
    return layout_equal(&stored, &counted) && box_run(&first, layout) == box_size(&first, layout);
}
