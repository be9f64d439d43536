/* One call of samesum_reduce or samesum_scan with all its arrays, and what comes of it. */
#ifndef GENERAL_TASK_H
#define GENERAL_TASK_H

#include "array.h"

enum role { X, Y, WEIGHTS, MASK, GROUPS, START, RESULT, INDEX, RUN_KEYS, ROLES };

struct task {
    samesum_op op;
    bool scan;
    struct array array[ROLES]; /* several may share a block, as a result in place does */
    samesum_options options;   /* without its pointers */
    bool has_index_stride;
    int64_t index_stride[SAMESUM_MAX_RANK];
};

/* The task's own arrays are never written: an outcome has a copy of each output's block. */
struct outcome {
    samesum_status status;
    char *block[ROLES];
    int64_t run_count;
};

bool task_has(const struct task *task, enum role role);
struct types task_types(const struct task *task);

/* How many sequences there are, and the elements in each. */
int64_t task_sequences(const struct task *task);
int64_t task_length(const struct task *task);

/* An input as wide as x, with one sequence after another. */
samesum_view task_by_sequence(const struct task *task, enum role role);

/* Makes the result the same array as x or the start. */
void task_share_result(struct task *task, enum role role);

/* As TAP comments, with the values of small arrays. */
void task_print(const struct task *task);
void print_element(const samesum_view *view, int64_t i);

void task_free(struct task *task);

/* With every output as it is before the call. */
struct outcome outcome_untouched(const struct task *task, samesum_status status);
samesum_view outcome_view(const struct outcome *outcome, const struct task *task, enum role role);
void outcome_free(struct outcome *outcome);

#endif
