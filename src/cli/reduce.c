/* The reducing commands: stream each rank's share into an accumulator, merge, and round once. */
#include "config.h"

#include "arguments.h"
#include "json.h"
#include "message.h"
#include "progress.h"
#include "result.h"
#include "walk.h"

#include <math.h>
#include <stdio.h>

struct total {
    samesum_accumulator sum;
    int64_t count;          /* of the elements, or pairs, that hold no fill value */
    enum element_kind kind; /* the widest among the inputs; known on rank 0 */
};

/* Close up the blocks over each index at which any has a fill value. Returns what is left. */
static int64_t drop_fill_values(const struct walk *walk, int64_t n)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < n; i++) {
        bool fill = false;
        for (int k = 0; k < walk->inputs; k++) {
            fill |= walk->block[k].fill[i];
            walk->block[k].value[kept] = walk->block[k].value[i];
        }
        kept += !fill;
    }
    return kept;
}

static bool add_block(samesum_context *context, samesum_op op, const struct walk *walk, int64_t n,
                      samesum_accumulator *sum)
{
    samesum_view x = samesum_vector(walk->block[0].value, SAMESUM_F64, SAMESUM_HOST, n, 1);
    samesum_view y = samesum_vector(walk->block[1].value, SAMESUM_F64, SAMESUM_HOST, n, 1);
    samesum_view running = samesum_scalar(sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
    samesum_options options = {.size = sizeof options, .start = &running};
    return succeeded(
        samesum_reduce(context, op, &x, walk->inputs > 1 ? &y : NULL, &running, &options));
}

/* An `op` of 0 only counts. */
static bool add_share(samesum_context *context, samesum_op op, struct walk *walk,
                      struct total *total)
{
    struct progress progress = progress_start();
    int64_t n;
    while ((n = walk_next(walk)) > 0) {
        int64_t kept = drop_fill_values(walk, n);
        total->count += kept;
        if (op && !add_block(context, op, walk, kept, &total->sum))
            break;
        progress_update(&progress, walk_progress(walk), walk->elements);
    }
    progress_erase(&progress);
    return n == 0;
}

/* Collective. */
static bool compute(const struct arguments *arguments, struct total *total)
{
    const struct command *command = arguments->command;
    *total = (struct total){.kind = ELEMENT_UNSIGNED};
    samesum_context *context = NULL;
    bool ok = ranks_agree(succeeded(ranks_context_create(&context, arguments->device)));
    if (ok) {
        struct walk walk;
        ok = walk_open(&walk, command->inputs, arguments->input, &arguments->reading);
        for (int i = 0; i < command->inputs; i++) {
            if (total->kind != ELEMENT_FLOAT && walk.input[i].kind != ELEMENT_UNSIGNED)
                total->kind = walk.input[i].kind;
            if (!command->op) /* an integer need not fit a double to be counted */
                walk.input[i].stores_integers = false;
        }
        ok = ok && ranks_agree(add_share(context, command->op, &walk, total));
        walk_close(&walk);
    }
    samesum_context_destroy(context);
    if (ok)
        ranks_add(&total->count, 1);
    return ok && ranks_merge(&total->sum, 1);
}

/* A whole sum below 2^106 is exactly its nearest double plus that of the remainder. */
static bool to_integer(const struct total *total, struct result *result)
{
    const bool is_signed = total->kind == ELEMENT_SIGNED;
    const double least = is_signed ? -0x1p63 : 0, limit = is_signed ? 0x1p63 : 0x1p64;
    samesum_accumulator remainder = total->sum;
    double high = samesum_accumulator_round_double(&remainder);
    if (!succeeded(samesum_accumulator_add(&remainder, -high)))
        return false;
    double low = samesum_accumulator_round_double(&remainder);
    if (high < least || (high == least && low < 0) || high > limit || (high == limit && low >= 0))
        return fail("the result, about %.6g, does not fit in a 64-bit integer; --result f64 gives "
                    "it rounded",
                    high);
    /* Modulo 2^64, since `high` alone may be just out of range. */
    uint64_t magnitude = (uint64_t)fmod(fabs(high), 0x1p64);
    uint64_t bits = (high < 0 ? 0 - magnitude : magnitude) + (uint64_t)(int64_t)low;
    *result = is_signed ? result_of_signed((int64_t)bits) : result_of_unsigned(bits);
    return true;
}

static bool finish(const struct arguments *arguments, const struct total *total,
                   struct result *result)
{
    const samesum_accumulator *sum = &total->sum;
    const bool root = arguments->command->op == SAMESUM_NRM2;
    if (!arguments->command->op)
        *result = result_of_signed(total->count);
    else if (!arguments->result && !root && total->kind != ELEMENT_FLOAT)
        return to_integer(total, result);
    else if (arguments->result == SAMESUM_F32)
        *result = result_of_float(root ? samesum_accumulator_sqrt_float(sum)
                                       : samesum_accumulator_round_float(sum));
    else
        *result = result_of_double(root ? samesum_accumulator_sqrt_double(sum)
                                        : samesum_accumulator_round_double(sum));
    return true;
}

static void print_json(const struct arguments *arguments, int64_t count,
                       const struct result *result)
{
    json_open(NULL, '{');
    json_string("operation", arguments->command->name);
    json_open("inputs", '[');
    for (int i = 0; i < arguments->command->inputs; i++)
        json_string(NULL, arguments->input[i]);
    json_close(']');
    json_integer("count", count);
    json_string("type", result->type);
    json_literal("value", result->finite ? result->decimal : "null");
    json_string("decimal", result->decimal);
    json_string("hex", result->hex[0] ? result->hex : NULL);
    json_close('}');
}

bool command_reduce(const struct arguments *arguments)
{
    struct total total;
    struct result result;
    if (!compute(arguments, &total))
        return false;
    if (ranks_self() != 0)
        return true;
    if (!finish(arguments, &total, &result))
        return false;
    if (arguments->json)
        print_json(arguments, total.count, &result);
    else
        printf("%s%s%s\n", result.decimal, result.hex[0] ? " " : "", result.hex);
    return true;
}
