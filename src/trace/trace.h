/* $SAMESUM_TRACE: a line for each result that does not depend on the decomposition. */
#ifndef TRACE_TRACE_H
#define TRACE_TRACE_H

#include "samesum.h"

#include <stdatomic.h>
#include <stdbool.h>

/* ---- For libsamesum and libsamesum_mpi; no part of the interface ---------------------------- */

SAMESUM_API bool samesum_internal_trace_is_on(void);

/* Opens the file, if there is to be one. Fails if that fails, or if a line has been lost. */
SAMESUM_API samesum_status samesum_internal_trace_ready(void);

/* Appends the line of a result that has been stored, unless tracing is off or the result is
   unrounded. `index` may be null. */
SAMESUM_API void samesum_internal_trace(const samesum_context *context, const char *operation,
                                        const samesum_view *result, const samesum_view *index);

/* ---- For libsamesum ------------------------------------------------------------------------- */

/* Set once the variable is known to be unset or empty. */
extern atomic_bool trace_is_off;

bool trace_wants_local(void);

/* Whether a reduction that this thread makes without a communicator is traced. This load is all
   that a run without a trace pays. */
static inline bool tracing(void)
{
    return !atomic_load_explicit(&trace_is_off, memory_order_relaxed) && trace_wants_local();
}

/* The line of one host variable, if this thread is tracing. */
static inline void trace_scalar(samesum_op op, void *result, samesum_type type)
{
    if (tracing()) {
        samesum_view view = samesum_scalar(result, type, SAMESUM_HOST);
        samesum_internal_trace(NULL, samesum_op_name(op), &view, NULL);
    }
}

/* The line of a call that has succeeded, with so many runs of keys. */
struct call;
void trace_call(const samesum_context *context, const struct call *call, int64_t runs);

/* ---- Between the files of this folder ------------------------------------------------------- */

enum { TRACE_LABEL_SIZE = 256 };

/* This thread's labels, joined; "-" for none. */
const char *trace_label(void);

void trace_append(const char *line, size_t length);

/* Ends the trace: a line could not be made, for the reason that an errno value gives. */
void trace_lose_line(int error);

#endif
