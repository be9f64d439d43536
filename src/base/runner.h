/* What a back end offers for running the tasks of a job. */
#ifndef BASE_RUNNER_H
#define BASE_RUNNER_H

#include "core/task.h"

/* A call's working memory, by purpose. A host view's copy on a device has STORE_COPIES + its role.
 */
enum store {
    STORE_WORKERS,
    STORE_COUNTS,
    STORE_OFFSETS,
    STORE_ORDER,
    STORE_TABLES,
    STORE_DECIDED,
    STORE_COPIES,
    STORES = STORE_COPIES + ROLES + 1
};

struct runner {
    int64_t threads;
    int64_t chunks_per_thread; /* above 1, a thread can work through neighbouring cells together */
    int64_t grain;             /* fewer elements do not pay for a thread */
    int64_t worker_bytes;      /* at most, for all workers together */
    bool lockstep;             /* neighbouring threads should read neighbouring elements */

    /* Memory that lasts until the end of the call, or the next request for the same store. */
    samesum_status (*provide)(struct runner *runner, enum store store, size_t size, void **memory);

    /* Run every item, on at most `threads` threads, and give the greatest fault. */
    samesum_status (*run)(struct runner *runner, const struct job *job, const struct task *task,
                          int64_t threads, enum fault *fault);

    samesum_status (*read)(struct runner *runner, int64_t *value, const int64_t *address);

    /* A short cut for unsorted groups, or null. The first may set job->decided, and says how many
       groups it has not decided. The second stores those that it has. */
    samesum_status (*deposit)(struct runner *runner, struct job *job, int64_t *undecided);
    void (*store_deposits)(struct runner *runner, const struct job *job);
};

samesum_status fault_status(enum fault fault);

#endif
