/* A faulty node for the selftest to find. battery.c is compiled to call this in place of
   samesum_reduce, and on each target in $FAULTY_TARGETS one dot product loses its last term. */
#undef samesum_reduce

#include <samesum.h>
#include <stdlib.h>
#include <string.h>

samesum_status faulty_reduce(samesum_context *context, samesum_op op, const samesum_view *x,
                             const samesum_view *y, const samesum_view *result,
                             const samesum_options *options)
{
    const char *targets = getenv("FAULTY_TARGETS");
    if (!targets || !strstr(targets, samesum_context_target(context)) || op != SAMESUM_DOT ||
        x->extent[1] != 4099)
        return samesum_reduce(context, op, x, y, result, options);
    samesum_view short_x = *x, short_y = *y;
    short_x.extent[1] = short_y.extent[1] = x->extent[1] - 1;
    return samesum_reduce(context, op, &short_x, &short_y, result, options);
}
