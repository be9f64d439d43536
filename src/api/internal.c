/* Checks and copies of single views, for libsamesum_mpi. */
#include "api/internal.h"

#include "api/call.h"
#include "api/context.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

samesum_status samesum_internal_check_size(const void *filled, size_t known, const char *name)
{
    return check_struct_size(filled, known, name);
}

samesum_status samesum_internal_fault(enum fault fault)
{
    return fault_status(fault);
}

static samesum_status find(struct argument *argument, const samesum_context *context,
                           const samesum_view *view, const char *name)
{
    samesum_status status = view_check(view, name, &argument->checked);
    return status ? status : argument_locate(argument, context ? context->device : NULL);
}

samesum_status samesum_internal_check_view(const samesum_context *context, const samesum_view *view,
                                           const char *name)
{
    struct argument argument;
    return find(&argument, context, view, name);
}

samesum_status samesum_internal_check_output(const samesum_context *context,
                                             const samesum_view *view, const char *name)
{
    struct argument argument;
    samesum_status status = find(&argument, context, view, name);
    if (!status && view_folds(&argument.checked))
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the elements of %s overlap each other", name);
    return status;
}

samesum_status samesum_internal_check_apart(const samesum_context *context,
                                            const samesum_view *result, const samesum_view *index)
{
    struct argument a, b;
    samesum_status status = find(&a, context, result, "the result");
    if (!status)
        status = find(&b, context, index, "the index");
    if (!status && arguments_overlap(&a, &b))
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the result overlaps the index");
    return status;
}

/* Moves the view's elements, in runs as long as its last axes allow. They are on `device`, or on
   the host if that is null. */
static samesum_status move_runs(const samesum_view *view, char *data, const struct device *device,
                                char *packed, int64_t count, bool stores)
{
    int64_t run = 1, outer = view->rank, size = type_size(view->type);
    while (outer > 0 && (view->extent[outer - 1] == 1 || view->stride[outer - 1] == run))
        run *= view->extent[--outer];

    size_t bytes = (size_t)(run * size);
    samesum_status status = SAMESUM_SUCCESS;
    for (int64_t i = 0; i * run < count && !status; i++, packed += bytes) {
        char *place = data;
        for (int64_t axis = outer - 1, rest = i; rest > 0; rest /= view->extent[axis--])
            place += rest % view->extent[axis] * view->stride[axis] * size;
        if (!device)
            memcpy(stores ? place : packed, stores ? packed : place, bytes);
        else
            status = stores ? device_copy_in(device, place, packed, bytes)
                            : device_copy_out(device, packed, place, bytes);
    }
    return status;
}

static samesum_status move(const samesum_context *context, const samesum_view *view, char *packed,
                           bool stores)
{
    struct argument argument;
    samesum_status status = find(&argument, context, view, "a view");
    const struct checked_view *checked = &argument.checked;
    if (status || checked->count == 0)
        return status;
    char *data = (char *)argument.address;
    if (!argument.on_device)
        return move_runs(view, data, NULL, packed, checked->count, stores);

    /* A view without gaps goes in one copy, whatever the order of its axes. */
    size_t size = (size_t)type_size(view->type), bytes = (size_t)checked->count * size;
    size_t below = (size_t)-checked->lowest * size;
    bool gapless = checked->highest - checked->lowest + 1 == checked->count;
    char *mirror = gapless ? malloc(bytes) : NULL;
    if (!mirror)
        return move_runs(view, data, context->device, packed, checked->count, stores);
    if (!stores)
        status = device_copy_out(context->device, mirror, data - below, bytes);
    if (!status)
        status = move_runs(view, mirror + below, NULL, packed, checked->count, stores);
    if (!status && stores)
        status = device_copy_in(context->device, data - below, mirror, bytes);
    free(mirror);
    return status;
}

samesum_status samesum_internal_fetch(const samesum_context *context, const samesum_view *view,
                                      void *packed)
{
    return move(context, view, packed, false);
}

samesum_status samesum_internal_store(const samesum_context *context, const samesum_view *view,
                                      const void *packed)
{
    return move(context, view, (void *)packed, true);
}
