/* Checks the views that a caller gives, and turns them into terms. */
#include "api/view.h"

#include "base/error.h"

#include <inttypes.h>

enum { MAX_STRUCT_SIZE = 4096 };

_Static_assert(sizeof(samesum_view) == 272 && sizeof(samesum_options) == 112,
               "programs pass structs of these sizes for good: before adding a member, copy what "
               "they pass into a zeroed struct, and check its size against these");

samesum_status check_struct_size(const void *filled, size_t known, const char *name)
{
    size_t size = *(const size_t *)filled;
    if (size < known || size > MAX_STRUCT_SIZE)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "%s: its size member is %zu, not the struct's size",
                    name, size);
    for (size_t i = known; i < size; i++)
        if (((const char *)filled)[i])
            return FAIL(SAMESUM_ERROR_ARGUMENT, "%s sets a member that needs a newer samesum",
                        name);
    return SAMESUM_SUCCESS;
}

static samesum_status check_members(const samesum_view *view, const char *name)
{
    if (!view)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "%s is null", name);
    samesum_status status = check_struct_size(view, sizeof *view, name);
    if (status)
        return status;
    if (view->type < SAMESUM_F32 || view->type > SAMESUM_ACCUMULATOR)
        return FAIL(SAMESUM_ERROR_TYPE, "%s has the unknown type %d", name, (int)view->type);
    if ((unsigned)view->memory > SAMESUM_DEVICE)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "%s is in the unknown memory %d", name,
                    (int)view->memory);
    if (view->rank < 0 || view->rank > SAMESUM_MAX_RANK)
        return FAIL(SAMESUM_ERROR_SHAPE, "%s has rank %" PRId64 ", outside 0 to %d", name,
                    view->rank, SAMESUM_MAX_RANK);
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] < 0)
            return FAIL(SAMESUM_ERROR_SHAPE, "%s has the negative extent %" PRId64 " on axis %d",
                        name, view->extent[i], i);
    return SAMESUM_SUCCESS;
}

samesum_status view_check(const samesum_view *view, const char *name, struct checked_view *checked)
{
    samesum_status status = check_members(view, name);
    if (status)
        return status;
    *checked = (struct checked_view){.view = view, .name = name};
    for (int i = 0; i < view->rank; i++)
        if (view->extent[i] == 0)
            return SAMESUM_SUCCESS;

    /* No machine addresses 2^62 bytes, and offsets within that cannot overflow. */
    const int64_t farthest = (INT64_C(1) << 62) / (view->type == SAMESUM_F32 ? 4 : 8);
    checked->count = 1;
    for (int i = 0; i < view->rank; i++) {
        int64_t reach, room = farthest - (checked->highest - checked->lowest);
        if (__builtin_mul_overflow(checked->count, view->extent[i], &checked->count))
            return FAIL(SAMESUM_ERROR_OVERFLOW, "%s has more than 2^63 - 1 elements", name);
        if (__builtin_mul_overflow(view->extent[i] - 1, view->stride[i], &reach) || reach > room ||
            reach < -room)
            return FAIL(SAMESUM_ERROR_SHAPE, "%s does not fit in the address space", name);
        *(reach < 0 ? &checked->lowest : &checked->highest) += reach;
    }
    if (!view->data)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the data of %s is null", name);
    if ((uintptr_t)view->data & (view->type == SAMESUM_F32 ? 3 : 7))
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the data of %s is not aligned for its type", name);
    return SAMESUM_SUCCESS;
}

samesum_status views_check_alike(const samesum_view *x, const samesum_view *y)
{
    if (x->type != y->type)
        return FAIL(SAMESUM_ERROR_TYPE, "x and y have different types");
    if (x->rank != y->rank)
        return FAIL(SAMESUM_ERROR_SHAPE, "x has rank %" PRId64 " and y has rank %" PRId64, x->rank,
                    y->rank);
    for (int i = 0; i < x->rank; i++)
        if (x->extent[i] != y->extent[i])
            return FAIL(SAMESUM_ERROR_SHAPE,
                        "on axis %d, x has extent %" PRId64 " and y has %" PRId64, i, x->extent[i],
                        y->extent[i]);
    return SAMESUM_SUCCESS;
}

/* Axes that repeat an element go last, so that rows are not made of them. */
static uint64_t axis_order(const struct axis *axis)
{
    return (uint64_t)axis->stride[0] - 1;
}

/* The axes that have more than one element, turned so that x ascends, by x's stride. Returns the
   offsets at which they then start. */
static struct offsets sort_axes(struct layout *layout, const samesum_view *x, const samesum_view *y)
{
    struct offsets start = {{0, 0}};
    layout->rank = 0;
    for (int i = 0; i < x->rank; i++) {
        struct axis axis = {x->extent[i], {x->stride[i], y->stride[i]}};
        if (axis.extent == 1)
            continue;
        for (int operand = 0; x->stride[i] < 0 && operand < MAX_OPERANDS; operand++) {
            start.of[operand] += (axis.extent - 1) * axis.stride[operand];
            axis.stride[operand] = -axis.stride[operand];
        }
        int64_t at = layout->rank++;
        for (; at > 0 && axis_order(&layout->axis[at - 1]) > axis_order(&axis); at--)
            layout->axis[at] = layout->axis[at - 1];
        layout->axis[at] = axis;
    }
    return start;
}

/* Exact where each stride passes the reach of the smaller ones, as in any section of an array.
   A view that folds over itself may hide an element from it. */
bool view_overlaps(const struct checked_view *checked, int64_t offset, int64_t size)
{
    int64_t element = type_size(checked->view->type);
    if (checked->count == 0 || offset >= (checked->highest + 1) * element ||
        offset <= checked->lowest * element - size)
        return false;

    struct layout layout;
    sort_axes(&layout, checked->view, checked->view);
    for (int64_t byte = MAX(offset - checked->lowest * element, 0);
         byte < offset - checked->lowest * element + size; byte += (int64_t)sizeof(float)) {
        int64_t rest = byte / element;
        for (int64_t i = layout.rank - 1; i >= 0; i--) {
            const struct axis *axis = &layout.axis[i];
            if (axis->stride[0] > 0)
                rest -= MIN(rest / axis->stride[0], axis->extent - 1) * axis->stride[0];
        }
        if (rest == 0)
            return true;
    }
    return false;
}

static bool continues(const struct axis *inner, const struct axis *outer)
{
    return outer->stride[0] == inner->stride[0] * inner->extent &&
           outer->stride[1] == inner->stride[1] * inner->extent;
}

void terms_lay_out(struct terms *terms, const samesum_view *x, const samesum_view *y)
{
    struct layout *layout = &terms->layout;
    if (terms->count <= 1) {
        layout_set_contiguous(layout, terms->count);
        return;
    }
    struct offsets start = sort_axes(layout, x, y);
    for (int operand = 0; operand < MAX_OPERANDS; operand++)
        terms->data[operand] = element_address(terms->data[operand], x->type, start.of[operand]);

    int64_t last = 0;
    for (int64_t i = 1; i < layout->rank; i++) {
        if (continues(&layout->axis[last], &layout->axis[i]))
            layout->axis[last].extent *= layout->axis[i].extent;
        else
            layout->axis[++last] = layout->axis[i];
    }
    layout->rank = last + 1;
}
