/* Boxes of an array, read from either layout. */
#include "config.h"

#include "tiling.h"

enum { SIDE = 1 << 9 };
_Static_assert(SIDE *SIDE == BLOCK, "a full tile has runs of SIDE elements in either order");

/* A tile as a file sees it: the last dimension is the one stored contiguously. */
struct box {
    int rank;
    int64_t extent[MAX_DIMENSIONS], start[MAX_DIMENSIONS], side[MAX_DIMENSIONS];
    int64_t size;
};

static int64_t tiles_along(const struct tiling *tiling, int d)
{
    return ((tiling->extent[d] - 1) / tiling->side[d]) + 1;
}

/* Widen the tile, one dimension after another from d, until it would exceed `limit` elements. */
static void widen(struct tiling *tiling, int d, int step, int64_t limit, int64_t *size)
{
    for (; d >= 0 && d < tiling->rank; d += step) {
        int64_t others = *size / tiling->side[d], most = limit / others;
        tiling->side[d] = most < tiling->extent[d] ? most : tiling->extent[d];
        *size = others * tiling->side[d];
        if (most < tiling->extent[d])
            return;
    }
}

void tiling_plan(struct tiling *tiling, const struct input *shaped, bool in_order)
{
    *tiling = (struct tiling){.rank = shaped->rank, .tiles = 1};
    for (int d = 0; d < tiling->rank; d++) {
        tiling->extent[d] = shaped->extent[d];
        tiling->side[d] = 1;
    }
    int64_t size = 1;
    widen(tiling, 0, 1, in_order ? 1 : SIDE, &size);
    widen(tiling, tiling->rank - 1, -1, BLOCK, &size);
    for (int d = 0; d < tiling->rank; d++)
        tiling->tiles *= tiles_along(tiling, d);
}

static struct box locate(const struct tiling *tiling, int64_t tile, bool column_major)
{
    struct box box = {.rank = tiling->rank, .size = 1};
    for (int d = box.rank - 1; d >= 0; d--) {
        int k = column_major ? box.rank - 1 - d : d;
        box.extent[k] = tiling->extent[d];
        box.start[k] = tile % tiles_along(tiling, d) * tiling->side[d];
        int64_t left = box.extent[k] - box.start[k];
        box.side[k] = left < tiling->side[d] ? left : tiling->side[d];
        box.size *= box.side[k];
        tile /= tiles_along(tiling, d);
    }
    return box;
}

/* Where element i of the box lies in the file. */
static int64_t stored_index(const struct box *box, int64_t i)
{
    int64_t index = 0, stride = 1;
    for (int k = box->rank - 1; k >= 0; k--) {
        index += (box->start[k] + i % box->side[k]) * stride;
        i /= box->side[k];
        stride *= box->extent[k];
    }
    return index;
}

static int64_t read_box(const struct box *box, struct input *input, struct block block)
{
    int64_t run = 1;
    for (int k = box->rank - 1; k >= 0; k--) {
        run *= box->side[k];
        if (box->side[k] < box->extent[k])
            break;
    }
    for (int64_t i = 0; i < box->size; i += run) {
        int64_t got = input_read(input, stored_index(box, i), run,
                                 (struct block){block.value + i, block.fill + i});
        if (got < run)
            return got < 0 ? -1 : i + got;
    }
    return box->size;
}

/* Reverse the order of the box's dimensions. */
static void transpose(const struct box *box, struct block from, struct block to)
{
    int64_t stride[MAX_DIMENSIONS], index[MAX_DIMENSIONS] = {0}, place = 0;
    for (int k = 0; k < box->rank; k++)
        stride[k] = k ? stride[k - 1] * box->side[k - 1] : 1;
    for (int64_t i = 0; i < box->size; i++) {
        to.value[place] = from.value[i];
        to.fill[place] = from.fill[i];
        for (int k = box->rank - 1; k >= 0; k--) {
            place += stride[k];
            if (++index[k] < box->side[k])
                break;
            place -= stride[k] * box->side[k];
            index[k] = 0;
        }
    }
}

int64_t tiling_read(const struct tiling *tiling, int64_t tile, struct input *input,
                    struct block block, struct block scratch)
{
    struct box box = locate(tiling, tile, input->column_major);
    int64_t got = read_box(&box, input, input->column_major ? scratch : block);
    if (input->column_major && got == box.size)
        transpose(&box, scratch, block);
    return got;
}
