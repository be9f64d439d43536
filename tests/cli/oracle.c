/* The selftest's digest, from MPFR. battery.c is compiled to call the conformance suite's oracle in
   place of the library. Accumulators, whose words the oracle does not know, are left to the
   reference path; so are long arrays, unless the argument is --all. */
#undef samesum_reduce
#undef samesum_scan

#include "../general/answer.h"
#include "../support/tap.h"
#include "cli/battery.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int64_t longest = 1000;
static int answered;

/* Only an output's block is used, and the battery's outputs are packed. */
static struct array borrow(const samesum_view *view)
{
    if (!view)
        return (struct array){0};
    return (struct array){*view, (char *)view->data,
                          (size_t)view_count(view) * samesum_type_size(view->type)};
}

static samesum_status answer(bool scan, samesum_context *context, samesum_op op,
                             const samesum_view *x, const samesum_view *y,
                             const samesum_view *result, const samesum_options *options)
{
    if (result->type == SAMESUM_ACCUMULATOR || view_count(x) > longest)
        return (scan ? samesum_scan : samesum_reduce)(context, op, x, y, result, options);
    const struct task task = {.op = op,
                              .scan = scan,
                              .array = {[X] = borrow(x),
                                        [Y] = borrow(y),
                                        [WEIGHTS] = borrow(options->weights),
                                        [MASK] = borrow(options->mask),
                                        [GROUPS] = borrow(options->groups),
                                        [START] = borrow(options->start),
                                        [RESULT] = borrow(result),
                                        [INDEX] = borrow(options->index)},
                              .options = *options};
    struct outcome outcome = task_answer(&task);
    for (enum role role = RESULT; role <= INDEX; role++)
        if (task.array[role].block)
            memcpy(task.array[role].block, outcome.block[role], task.array[role].bytes);
    outcome_free(&outcome);
    answered++;
    return outcome.status;
}

samesum_status oracle_reduce(samesum_context *context, samesum_op op, const samesum_view *x,
                             const samesum_view *y, const samesum_view *result,
                             const samesum_options *options)
{
    return answer(false, context, op, x, y, result, options);
}

samesum_status oracle_scan(samesum_context *context, samesum_op op, const samesum_view *x,
                           const samesum_view *y, const samesum_view *result,
                           const samesum_options *options)
{
    return answer(true, context, op, x, y, result, options);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--all") == 0)
        longest = INT64_MAX;
    samesum_context *context = NULL;
    REQUIRE_SUCCESS(samesum_context_create(&context, "cpu"));
    REQUIRE_SUCCESS(samesum_context_set_isa(context, "reference"));
    uint64_t *hashes = calloc((size_t)battery_size(), sizeof *hashes);
    REQUIRE(hashes && battery_run(context, BATTERY_HOST_ARRAYS, hashes));
    const uint64_t digest = battery_digest(hashes);
    tap_ok(digest == BATTERY_DIGEST && answered > battery_size() / 2,
           "with MPFR for %d of its %d reductions, the battery gives its digest: %016" PRIx64,
           answered, battery_size(), digest);
    free(hashes);
    samesum_context_destroy(context);
    return tap_done();
}
