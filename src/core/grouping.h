/* What an item of each grouping task does. Every grouping ends as bounds on positions: runs of keys
   are listed, and unsorted indices go through a counting sort. */
#ifndef CORE_GROUPING_H
#define CORE_GROUPING_H

#include "core/task.h"

static inline bool bound_is_within(const struct job *job, int64_t at, uint64_t least,
                                   uint64_t *bound)
{
    struct integer read = job_integer(job, ROLE_BOUND, at);
    *bound = read.bits;
    return !read.negative && read.bits >= least && read.bits <= (uint64_t)job->length;
}

static inline bool bounds_are_valid(const struct job *job, int64_t cell)
{
    int64_t at = layout_locate(&job->kept, cell, &(struct location){{0}}).at[ROLE_BOUND];
    uint64_t bound;
    return bound_is_within(job, at, 0, &bound) &&
           (job->grouping == SAMESUM_BY_LENGTHS ||
            bound_is_within(job, at + job->kept.axis[0].stride[ROLE_BOUND], bound, &bound));
}

static inline struct integer key_at(const struct job *job, int64_t position)
{
    return job_integer(job, ROLE_KEY,
                       layout_locate(&job->along, position, &(struct location){{0}}).at[ROLE_KEY]);
}

/* counts[item + 1] is the number of runs that begin in an item, and after the running sum
   counts[item] is the number of its first. */
static inline void find_runs(const struct job *job, const struct task *task, int64_t item,
                             int64_t first, int64_t end)
{
    bool listing = task->kind == TASK_LIST_RUNS;
    int64_t run = listing ? task->counts[item] : 0;
    for (int64_t position = first; position < end; position++) {
        if (job_begins_run(job, &(struct location){{0}}, position)) {
            if (listing)
                job->offsets[run] = position;
            run++;
        }
    }
    if (listing && end == task->extent)
        job->offsets[run] = end;
    if (!listing && item == 0)
        task->counts[0] = 0;
    if (!listing)
        task->counts[item + 1] = run;
}

/* A group is counted at offsets[group + 2]. The running sum then leaves its beginning at
   offsets[group + 1], and listing moves that to its end. The order within a group depends on
   timing, which only a tree could tell; that is listed by one thread. */
static inline enum fault sort_positions(const struct job *job, const struct task *task,
                                        int64_t first, int64_t end)
{
    enum samesum_sharing sharing = task->items > 1 ? SAMESUM_SHARED : SAMESUM_PRIVATE;
    for (int64_t position = first; position < end; position++) {
        struct integer key = key_at(job, position);
        if (key.negative || key.bits >= (uint64_t)job->kept.axis[0].extent)
            return FAULT_RANGE;
        if (job->decided && job->decided[key.bits])
            continue;
        if (task->kind == TASK_COUNT_GROUPS)
            samesum_word_add(&job->offsets[key.bits + 2], 1, sharing);
        else
            job->order[samesum_word_add(&job->offsets[key.bits + 1], 1, sharing) - 1] = position;
    }
    return FAULT_NONE;
}

static inline void sum_counts(const struct task *task, int64_t first, int64_t end)
{
    int64_t *counts = task->counts;
    if (task->kind == TASK_PREFIX_WITHIN) {
        for (int64_t i = first + 1; i < end; i++)
            counts[i] += counts[i - 1];
    } else if (task->kind == TASK_PREFIX_BETWEEN) {
        for (int64_t i = task->span; i < task->extent; i += task->span)
            counts[MIN(i + task->span, task->extent) - 1] += counts[i - 1];
    } else {
        for (int64_t i = first; first > 0 && i < end - 1; i++)
            counts[i] += counts[first - 1];
    }
}

static inline enum fault run_grouping(const struct job *job, const struct task *task, int64_t item)
{
    int64_t first = item * task->span, end = first + MIN(task->span, task->extent - first);
    switch (task->kind) {
    case TASK_CHECK_BOUNDS:
        for (int64_t cell = first; cell < end; cell++)
            if (!bounds_are_valid(job, cell))
                return FAULT_RANGE;
        break;
    case TASK_COUNT_RUNS:
    case TASK_LIST_RUNS:
        find_runs(job, task, item, first, end);
        break;
    case TASK_STORE_KEYS:
        for (int64_t run = first; run < end; run++)
            code_store((struct code){key_at(job, job->offsets[run]).bits, false},
                       job->run_keys.type, job->run_keys.data, run * job->run_keys_stride);
        break;
    case TASK_CLEAR_OFFSETS:
        for (int64_t i = first; i < end; i++)
            job->offsets[i] = 0;
        break;
    case TASK_COUNT_GROUPS:
    case TASK_LIST_GROUPS:
        return sort_positions(job, task, first, end);
    default:
        sum_counts(task, first, end);
    }
    return FAULT_NONE;
}

#endif
