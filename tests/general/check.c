/* Runs tasks on the back ends and compares every byte of their outputs. */
#include "check.h"

#include "../support/device.h"
#include "../support/random.h"
#include "../support/tap.h"
#include "pieces.h"

#include <inttypes.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

enum { FAILURES_SHOWN = 4, SEVERAL_THREADS = 3, LEAST_THREADED = 4096 };

bool row_is_general(const struct backend *row)
{
    return row->call == CALL_BLOCKING || row->call == CALL_BEGIN;
}

/* The row says where x and the result lie. The other arrays mostly follow them. */
static samesum_memory memory_for(const struct backend *row, enum role role)
{
    if (role != X && role != RESULT && backend_is_device(row) && random_one_in(4))
        return (samesum_memory)random_between(SAMESUM_HOST, SAMESUM_DEVICE);
    return role < START ? row->input : row->output;
}

static samesum_status call(const struct task *task, const struct backend *row,
                           const samesum_view *const view[ROLES], const samesum_options *options)
{
    if (task->scan || row->call == CALL_BLOCKING)
        return (task->scan ? samesum_scan : samesum_reduce)(row->context, task->op, view[X],
                                                            view[Y], view[RESULT], options);
    samesum_request *request;
    samesum_status status = samesum_reduce_begin(row->context, task->op, view[X], view[Y],
                                                 view[RESULT], options, &request);
    for (int done = 0; !status && !done; sched_yield())
        status = samesum_request_test(&request, &done);
    return status;
}

struct outcome task_run(const struct task *task, const struct backend *row)
{
    struct outcome outcome = outcome_untouched(task, SAMESUM_SUCCESS);
    struct placed placed[ROLES] = {0};
    samesum_view views[ROLES];
    const samesum_view *view[ROLES] = {NULL};
    for (int role = ROLES - 1; role >= 0; role--) {
        const struct array *array = &task->array[role];
        if (!array->block)
            continue;
        int owner = ROLES - 1;
        while (task->array[owner].block != array->block)
            owner--;
        if (owner == role) {
            samesum_view block = samesum_vector(role >= RESULT ? outcome.block[role] : array->block,
                                                SAMESUM_U8, SAMESUM_HOST, (int64_t)array->bytes, 1);
            placed[role] = place(row->context, memory_for(row, (enum role)role), &block);
        }
        views[role] = array->view;
        views[role].memory = placed[owner].view.memory;
        views[role].data =
            (const char *)placed[owner].view.data + ((const char *)array->view.data - array->block);
        view[role] = &views[role];
    }

    samesum_options options = task->options;
    options.size = sizeof options;
    options.start = view[START];
    options.mask = view[MASK];
    options.weights = view[WEIGHTS];
    options.index = view[INDEX];
    options.index_stride = task->has_index_stride ? task->index_stride : NULL;
    options.groups = view[GROUPS];
    options.run_keys = view[RUN_KEYS];
    if (options.grouping == SAMESUM_BY_KEYS && !task->scan)
        options.run_count = &outcome.run_count;
    outcome.status = call(task, row, view, &options);

    for (enum role role = X; role < ROLES; role++) {
        if (role >= RESULT && placed[role].block)
            placed_fetch_bytes(&placed[role], outcome.block[role], task->array[role].bytes);
        placed_free(&placed[role]);
    }
    return outcome;
}

static bool same_block(const struct task *task, const struct outcome *a, const struct outcome *b,
                       enum role role)
{
    return !task_has(task, role) ||
           memcmp(a->block[role], b->block[role], task->array[role].bytes) == 0;
}

static void print_difference(const struct task *task, const struct outcome *got,
                             const struct outcome *wanted, enum role role)
{
    samesum_view a = outcome_view(got, task, role), b = outcome_view(wanted, task, role);
    int64_t i = 0, n = view_count(&a);
    while (i < n && memcmp(view_at(&a, i), view_at(&b, i), (size_t)format_of(a.type)->size) == 0)
        i++;
    printf("#   %s", role == RESULT ? "result" : role == INDEX ? "index" : "run key");
    if (i == n) {
        printf(": bytes outside the view were written\n");
        return;
    }
    printf(" %" PRId64 " is", i);
    print_element(&a, i);
    printf(", not");
    print_element(&b, i);
    putchar('\n');
}

/* So that the next message is known to be new. */
static const char *forget_error(void)
{
    static char stale[256];
    samesum_accumulator_clear(NULL);
    snprintf(stale, sizeof stale, "%s", samesum_last_error());
    return stale;
}

static void check_row(struct backend *row, const struct task *task, samesum_type unfinished,
                      const struct outcome *wanted)
{
    const char *stale = forget_error();
    struct outcome got =
        unfinished ? task_run_in_pieces(task, row, unfinished) : task_run(task, row);
    bool right = got.status == wanted->status && got.run_count == wanted->run_count &&
                 (!got.status || strcmp(samesum_last_error(), stale) != 0);
    for (enum role role = RESULT; role < ROLES; role++)
        right &= same_block(task, &got, wanted, role);
    row->checks++;
    if (!right && row->failures++ < FAILURES_SHOWN) {
        printf("# %s, %d threads%s: \"%s\", for \"%s\"\n", row->name, omp_get_max_threads(),
               unfinished ? ", in pieces" : "", got.status ? samesum_last_error() : "success",
               samesum_status_message((int)wanted->status));
        task_print(task);
        if (got.run_count != wanted->run_count)
            printf("#   %" PRId64 " runs, not %" PRId64 "\n", got.run_count, wanted->run_count);
        for (enum role role = RESULT; role < ROLES && got.status == wanted->status; role++)
            if (!same_block(task, &got, wanted, role))
                print_difference(task, &got, wanted, role);
        fflush(stdout);
    }
    outcome_free(&got);
}

static void check_rows(const struct task *task, samesum_type unfinished,
                       const struct outcome *wanted, enum rows rows)
{
    /* The rows draw numbers too. Keeping the caller's stream gives every machine the same cases. */
    uint64_t resume = random_bits(), pick = random_bits(), device_rows = 0;
    for (int i = 0; i < backend_count; i++)
        device_rows += backend_is_device(&backends[i]);
    for (int i = 0; i < backend_count; i++) {
        struct backend *row = &backends[i];
        bool picked =
            rows == ONE_DEVICE_ROW && device_rows && (pick + (uint64_t)i) % device_rows == 0;
        bool small = view_count(&task->array[X].view) < LEAST_THREADED;
        /* The row with no context repeats the best instruction set's work. */
        if (row_is_general(row) && (row->context || small) &&
            (!backend_is_device(row) || picked || rows == EVERY_ROW))
            check_row(row, task, unfinished, wanted);
    }
    random_seed(resume);
}

void check_outcome(const struct task *task, const struct outcome *wanted, enum rows rows)
{
    check_rows(task, 0, wanted, rows);
}

void check_in_pieces(const struct task *task, samesum_type unfinished, enum rows rows)
{
    struct outcome answer = task_answer(task);
    if (view_count(&task->array[X].view) >= LEAST_THREADED) {
        omp_set_num_threads(SEVERAL_THREADS);
        check_rows(task, unfinished, &answer, CPU_ROWS);
    }
    omp_set_num_threads(1);
    check_rows(task, unfinished, &answer, rows);
    outcome_free(&answer);
}

void check_task(const struct task *task, enum rows rows)
{
    check_in_pieces(task, 0, rows);
}

void check_refusal(const struct task *task, samesum_status status, enum rows rows)
{
    struct outcome wanted = outcome_untouched(task, status);
    check_outcome(task, &wanted, rows);
    outcome_free(&wanted);
}
