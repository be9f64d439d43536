/* One call of samesum_reduce or samesum_scan with all its arrays, and what comes of it. */
#include "task.h"

#include "../support/tap.h"
#include "exact.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PRINTED = 24, UNWRITTEN_COUNT = -7 };

bool task_has(const struct task *task, enum role role)
{
    return task->array[role].block != NULL;
}

struct types task_types(const struct task *task)
{
    const struct array *array = task->array;
    return (struct types){array[X].view.type, array[Y].view.type, array[WEIGHTS].view.type,
                          array[START].view.type};
}

static int64_t extent_of_axes(const samesum_view *x, uint32_t axes)
{
    int64_t count = 1;
    for (int64_t axis = 0; axis < x->rank; axis++)
        count *= axes >> axis & 1 ? x->extent[axis] : 1;
    return count;
}

int64_t task_sequences(const struct task *task)
{
    return extent_of_axes(&task->array[X].view, task->options.keep);
}

int64_t task_length(const struct task *task)
{
    return extent_of_axes(&task->array[X].view, ~task->options.keep);
}

samesum_view task_by_sequence(const struct task *task, enum role role)
{
    samesum_view wide = view_broadcast(&task->array[role].view, &task->array[X].view);
    return view_by_sequence(&wide, task->options.keep);
}

void task_share_result(struct task *task, enum role role)
{
    free(task->array[RESULT].block);
    task->array[RESULT] = task->array[role];
}

void print_element(const samesum_view *view, int64_t i)
{
    samesum_type type = part_of(view->type) == SAMESUM_DD ? SAMESUM_F64 : part_of(view->type);
    if (class_of(type) == UNFINISHED)
        return;
    mpfr_t value;
    mpfr_init(value);
    for (int64_t at = 0; at < format_of(view->type)->size; at += format_of(type)->size) {
        exact_load(value, type, (const char *)view_at(view, i) + at);
        mpfr_printf(class_of(type) == INTEGER ? "%c%.0Rf" : "%c%Ra", at ? ',' : ' ', value);
    }
    mpfr_clear(value);
}

void task_print(const struct task *task)
{
    static const char *const names[ROLES] = {"x",     "y",      "weights", "mask",    "groups",
                                             "start", "result", "index",   "run keys"};
    const samesum_options *options = &task->options;
    printf("#   %s %s, keep %#x, flags %u, nans %d (%g), ddof %" PRId64 ", grouping %d, "
           "first index %" PRId64 "%s\n",
           task->scan ? "scan" : "reduce", rule_of(task->op)->name, options->keep, options->flags,
           (int)options->nans, options->nan_value, options->ddof, (int)options->grouping,
           options->first_index, task->has_index_stride ? " with strides" : "");
    for (enum role role = X; role < ROLES; role++) {
        const samesum_view *view = &task->array[role].view;
        if (!task_has(task, role))
            continue;
        bool shared = role != RESULT && task->array[role].block == task->array[RESULT].block;
        printf("#   %s%s: %s [", names[role], shared ? " (in the result's block)" : "",
               format_of(view->type)->name);
        for (int64_t axis = 0; axis < view->rank; axis++)
            printf(" %" PRId64 ":%" PRId64, view->extent[axis], view->stride[axis]);
        printf(" ]");
        for (int64_t i = 0; role < RESULT && i < view_count(view) && i < MOST_PRINTED; i++)
            print_element(view, i);
        putchar('\n');
    }
}

void task_free(struct task *task)
{
    for (enum role role = X; role < ROLES; role++) {
        char *block = task->array[role].block;
        for (enum role other = role; other < ROLES; other++)
            if (task->array[other].block == block)
                task->array[other].block = NULL;
        free(block);
    }
}

struct outcome outcome_untouched(const struct task *task, samesum_status status)
{
    struct outcome outcome = {.status = status, .run_count = UNWRITTEN_COUNT};
    for (enum role role = RESULT; role < ROLES; role++)
        if (task_has(task, role)) {
            outcome.block[role] = malloc(task->array[role].bytes);
            REQUIRE(outcome.block[role]);
            memcpy(outcome.block[role], task->array[role].block, task->array[role].bytes);
        }
    return outcome;
}

samesum_view outcome_view(const struct outcome *outcome, const struct task *task, enum role role)
{
    samesum_view view = task->array[role].view;
    if (task_has(task, role))
        view.data = outcome->block[role] + ((const char *)view.data - task->array[role].block);
    return view;
}

void outcome_free(struct outcome *outcome)
{
    for (enum role role = RESULT; role < ROLES; role++)
        free(outcome->block[role]);
}
