/* The line of a call of samesum_reduce or samesum_scan. */
#include "api/call.h"
#include "trace/trace.h"

#include <stdio.h>

/* For runs of keys an output's last axis is only room, and what lies past the runs is undefined. */
static samesum_view written_part(const struct call *call, int role, int64_t runs)
{
    const samesum_view *x = call_view(call, ROLE_X);
    samesum_view view = *call_view(call, role);
    if (call->is_scan || call->options.grouping != SAMESUM_BY_KEYS)
        return view;
    if (runs == 0 || call->argument[role].checked.count == 0)
        return samesum_vector(view.data, view.type, view.memory, 0, 1);

    int64_t room = call->argument[role].checked.count, last = view.rank - 1;
    for (int axis = 0; axis < x->rank; axis++)
        room /= call->options.keep & SAMESUM_AXIS(axis) ? x->extent[axis] : 1;
    if (room > runs) {
        while (view.extent[last] == 1)
            last--;
        view.extent[last] = runs;
    }
    return view;
}

void trace_call(const samesum_context *context, const struct call *call, int64_t runs)
{
    char name[32];
    (void)snprintf(name, sizeof name, "%s%s", call->is_scan ? "scan " : "",
                   samesum_op_name(call->op));
    bool has_index = call_view(call, ROLE_INDEX);
    samesum_view result = written_part(call, ROLE_RESULT, runs);
    samesum_view index = has_index ? written_part(call, ROLE_INDEX, runs) : result;
    samesum_internal_trace(context, name, &result, has_index ? &index : NULL);
}
