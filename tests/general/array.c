/* Arrays of any type and layout that own their memory, and ways to look at a view. */
#include "array.h"

#include "../support/random.h"
#include "../support/tap.h"
#include "exact.h"

#include <stdlib.h>
#include <string.h>

/* Gaps multiply, so only a few axes of an array have them. */
enum { GAPPED_AXES = 3, MOST_MARGIN = 3 };

struct array array_new(samesum_type type, int64_t rank, const int64_t *extent, enum layout layout)
{
    samesum_view view = {.size = sizeof view, .type = type, .rank = rank};
    int64_t order[SAMESUM_MAX_RANK] = {0};
    for (int64_t i = 0; i < rank; i++) {
        int64_t j = layout >= SHUFFLED ? random_below(i + 1) : i;
        order[i] = order[j];
        order[j] = i;
    }
    int64_t span = 1, first = layout == PACKED ? 1 : random_between(1, MOST_MARGIN);
    for (int64_t i = rank - 1; i >= 0; i--) {
        int64_t axis = order[i], n = view.extent[axis] = extent[axis];
        bool any = layout >= SHUFFLED, gaps = !any || random_below(rank) < GAPPED_AXES;
        bool stepped = any ? random_one_in(2) : layout == STEPPED && i == rank - 1;
        if (layout == REPEATING && random_one_in(3))
            continue;
        int64_t step = stepped && gaps ? random_between(1, 3) : 1;
        bool backwards = stepped && (step == 1 || random_one_in(2));
        view.stride[axis] = (backwards ? -step : step) * span;
        first += backwards && n > 0 ? (n - 1) * step * span : 0;
        span *= (n > 0 ? n : 1) * step + ((any && gaps) || layout == HALOS ? random_below(3) : 0);
    }
    int64_t size = format_of(type)->size;
    struct array array = {view, NULL, (size_t)((span + MOST_MARGIN + 1) * size)};
    array.block = malloc(array.bytes);
    REQUIRE(array.block);
    memset(array.block, 0xff, array.bytes);
    array.view.data = array.block + first * size;
    return array;
}

struct array array_vector(samesum_type type, int64_t n)
{
    return array_new(type, 1, &n, PACKED);
}

void *view_at(const samesum_view *view, int64_t i)
{
    int64_t offset = view->rank == 1 ? i * view->stride[0] : view_offset(view, i);
    return (char *)view->data + offset * format_of(view->type)->size;
}

void *view_part(const samesum_view *view, int64_t i, int part)
{
    return (char *)view_at(view, i) + part * format_of(view->type)->size / 2;
}

void view_set(const samesum_view *view, int64_t i, int part, double value)
{
    samesum_type type = part_of(view->type);
    void *to = view_part(view, i, part);
    if (type == SAMESUM_F32 || type == SAMESUM_F64) {
        element_set(to, type, 0, value);
    } else if (class_of(type) == INTEGER) {
        store_bits(type, to, (uint64_t)(int64_t)value);
    } else {
        mpfr_t exact;
        mpfr_init_set_d(exact, value, MPFR_RNDN);
        exact_store(type, to, exact);
        mpfr_clear(exact);
    }
}

samesum_view view_broadcast(const samesum_view *view, const samesum_view *x)
{
    samesum_view wide = *view;
    wide.rank = x->rank;
    for (int64_t axis = 0; axis < x->rank; axis++) {
        int64_t own = axis - (x->rank - view->rank);
        wide.extent[axis] = x->extent[axis];
        wide.stride[axis] = own < 0 || view->extent[own] == 1 ? 0 : view->stride[own];
    }
    return wide;
}

samesum_view view_by_sequence(const samesum_view *view, uint32_t keep)
{
    samesum_view ordered = *view;
    ordered.rank = 0;
    for (int kept = 1; kept >= 0; kept--)
        for (int64_t axis = 0; axis < view->rank; axis++)
            if ((int)(keep >> axis & 1) == kept) {
                ordered.extent[ordered.rank] = view->extent[axis];
                ordered.stride[ordered.rank++] = view->stride[axis];
            }
    return ordered;
}
