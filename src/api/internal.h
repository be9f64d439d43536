/* What libsamesum_mpi needs beyond the interface. These are exported for it alone, and any release
   may change them. Checks do no work and write nothing. */
#ifndef API_INTERNAL_H
#define API_INTERNAL_H

#include "core/state.h"

/* The size member of a struct that is not null, of which this release knows `known` bytes. */
SAMESUM_API samesum_status samesum_internal_check_size(const void *filled, size_t known,
                                                       const char *name);

/* That the context can read a view; and that it can write one. */
SAMESUM_API samesum_status samesum_internal_check_view(const samesum_context *context,
                                                       const samesum_view *view, const char *name);
SAMESUM_API samesum_status samesum_internal_check_output(const samesum_context *context,
                                                         const samesum_view *view,
                                                         const char *name);

/* That two checked outputs share no memory. */
SAMESUM_API samesum_status samesum_internal_check_apart(const samesum_context *context,
                                                        const samesum_view *result,
                                                        const samesum_view *index);

SAMESUM_API samesum_status samesum_internal_check_scan(const samesum_context *context,
                                                       samesum_op op, const samesum_view *x,
                                                       const samesum_view *y,
                                                       const samesum_view *result,
                                                       const samesum_options *options);

/* Copy the elements of a checked view to or from a host array, in row-major order. */
SAMESUM_API samesum_status samesum_internal_fetch(const samesum_context *context,
                                                  const samesum_view *view, void *packed);
SAMESUM_API samesum_status samesum_internal_store(const samesum_context *context,
                                                  const samesum_view *view, const void *packed);

/* samesum_reduce BY_OFFSETS, where the offsets count along a host list of positions in the
   sequence. So groups that were sorted once can be reduced a few at a time. */
SAMESUM_API samesum_status samesum_internal_reduce_listed(samesum_context *context, samesum_op op,
                                                          const samesum_view *x,
                                                          const samesum_view *y,
                                                          const samesum_view *result,
                                                          const samesum_options *options,
                                                          const int64_t *list, int64_t listed);

/* Add the terms of a one-line function to a number: SUM, ASUM, DOT or NRM2, of F32 or F64. */
SAMESUM_API samesum_status samesum_internal_sum(samesum_op op, samesum_type type, int64_t n,
                                                const void *x, int64_t incx, const void *y,
                                                int64_t incy, struct number *sum);

SAMESUM_API samesum_status samesum_internal_fault(enum fault fault);

#endif
