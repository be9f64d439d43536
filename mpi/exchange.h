/* The blocking collectives that carry slots. */
#ifndef SAMESUM_MPI_EXCHANGE_H
#define SAMESUM_MPI_EXCHANGE_H

#include "plan.h"

/* Wide slots go this many at a time, on the stack. */
enum { WIDE_BATCH = 32 };

/* Returns the failure of the lowest rank that has one, or else whether the signatures agree. */
samesum_status exchange_status(samesum_status status, uint32_t signature, MPI_Comm comm);

/* Finishes and stores every result of a plan whose making gave `status`, and returns the same on
   all ranks. If `cautious`, the first message is always that of exchange_status, with as many
   results as fit in it. Ranks that disagree in any way then get an error and do not hang. */
samesum_status exchange_plan(const struct plan *plan, samesum_status status, bool cautious,
                             MPI_Comm comm);

/* What is wrong with some merged wide slots, if anything. It does not communicate. */
samesum_status wide_verdict(const struct wide_slot *slots, int64_t count);

#endif
