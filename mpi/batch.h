/* A reduction or scan on this rank alone, and its division into batches of results. */
#ifndef SAMESUM_MPI_BATCH_H
#define SAMESUM_MPI_BATCH_H

#include "api/internal.h"

#include <stdbool.h>

struct call {
    samesum_context *context;
    samesum_op op;
    bool is_scan;
    const samesum_view *x, *y, *result;
    samesum_options options;
    const int64_t *list; /* in a batch, null or the positions that its offsets count along */
};

/* Copies the options, which may be null. No view is looked at. */
samesum_status call_take_options(struct call *call, const samesum_options *options);

/* Check a view and copy it. An output that this rank does not store gives only type and shape. */
samesum_status input_take(samesum_context *context, const samesum_view *view, const char *name,
                          samesum_view *copy);
samesum_status output_take(samesum_context *context, const samesum_view *view, const char *name,
                           bool is_stored, samesum_view *copy);

/* Whether the result depends on where the elements are, and not only on their values. */
bool indices_count(samesum_op op, samesum_type result_type, bool wants_index);

/* A cell is one result of a reduction, or one sequence of a scan. A partial for each would take
   too much memory, so `visit` gets calls with fewer, in row-major order, and room for as many
   partials. x and the result must have been checked. */
typedef samesum_status batch_visitor(const struct call *batch, const samesum_view *partials,
                                     void *data);
samesum_status call_in_batches(const struct call *call, batch_visitor *visit, void *data);

/* Reduces a batch into `result`, which takes the place of all its outputs. A scan gives its totals.
 */
samesum_status batch_reduce(const struct call *batch, const samesum_view *result);

/* ---- Views that have been checked ---- */

int64_t view_elements(const samesum_view *view);

/* The product of the extents of the axes in a mask of SAMESUM_AXIS bits, or at most INT64_MAX. */
int64_t view_elements_on(const samesum_view *view, uint32_t axes);

/* Axes of extent 1 do not count. */
bool views_have_one_shape(const samesum_view *a, const samesum_view *b);

/* The same extents, in row-major order in host memory. */
samesum_view view_packed(const samesum_view *shape, samesum_type type, const void *data);

/* Room for that, to be freed with free(). */
samesum_status view_allocate(const samesum_view *shape, samesum_type type, void **data);

#endif
