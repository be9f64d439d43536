/* Opens the inputs on the ranks, checks that they match, and shares them out. */
#include "config.h"

#include "message.h"
#include "ranks.h"
#include "walk.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Opening -------------------------------------------------------------------------------- */

static bool block_create(struct block *block)
{
    block->value = allocate(BLOCK, sizeof *block->value);
    block->fill = allocate(BLOCK, sizeof *block->fill);
    return block->value && block->fill;
}

static void block_destroy(struct block block)
{
    free(block.value);
    free(block.fill);
}

/* An option that no input heeds would leave the user believing that it had been applied. */
static bool options_apply(const struct walk *walk, const struct input_options *options)
{
    bool raw = false, text = false, column = false;
    for (const struct input *input = walk->input; input < walk->input + walk->inputs; input++) {
        raw |= input->format == FORMAT_RAW;
        text |= input->format == FORMAT_TEXT;
        column |= input->format == FORMAT_TEXT && !input->selector;
    }
    if (options->raw.size && !raw)
        return fail("--raw applies to no input: .npy and NetCDF files state their own types");
    if (options->column && !column)
        return fail("--column applies to no input: it is for text named without a colon");
    return text ||
           !(options->delimiter || options->decimal || options->missing ||
             options->header_lines != UNKNOWN) ||
           fail("--delimiter, --decimal, --header-lines and --missing apply only to text");
}

static bool is_standard_input(const char *name)
{
    return name[0] == '-' && (name[1] == '\0' || name[1] == ':');
}

static bool open_inputs(struct walk *walk, const char *const *names,
                        const struct input_options *options)
{
    for (int i = 0; i < walk->inputs; i++) {
        for (int k = 0; k < i; k++)
            if (is_standard_input(names[i]) && is_standard_input(names[k]))
                return fail("standard input can be only one of the inputs");
        if (!input_open(&walk->input[i], names[i], options) || !block_create(&walk->block[i]))
            return false;
    }
    return options_apply(walk, options);
}

/* Rank 0 goes first, and alone reads a stream and whatever is paired with it: another rank would
   find nothing there, or steal from it. Sets `parts` to the number of ranks that read. */
static bool open_on_ranks(struct walk *walk, const char *const *names,
                          const struct input_options *options, int *parts)
{
    const bool leads = ranks_self() == 0;
    if (!ranks_agree(!leads || open_inputs(walk, names, options)))
        return false;
    struct {
        int64_t size;
        enum input_format format;
        bool stream;
    } seen[MAX_INPUTS] = {0};
    for (int i = 0; i < walk->inputs; i++) {
        seen[i].size = walk->input[i].file.size;
        seen[i].format = walk->input[i].format;
        seen[i].stream = walk->input[i].file.stream;
    }
    ranks_broadcast(0, seen, sizeof seen);
    *parts = ranks_count();
    for (int i = 0; i < walk->inputs; i++)
        *parts = seen[i].stream ? 1 : *parts;
    if (*parts == 1)
        return true;

    bool ok = leads || open_inputs(walk, names, options);
    for (int i = 0; ok && i < walk->inputs; i++)
        if (walk->input[i].file.size != seen[i].size || walk->input[i].format != seen[i].format)
            ok = fail("%s is not the same file on ranks 0 and %d", walk->input[i].file.name,
                      ranks_self());
    return ranks_agree(ok);
}

/* ---- Matching ------------------------------------------------------------------------------- */

enum { SHAPE_TEXT = 256 };

static const char *shape_text(const struct input *input, char *text)
{
    size_t used = 0;
    text[0] = '\0';
    for (int d = 0; d < input->rank && used < SHAPE_TEXT; d++)
        used += (size_t)snprintf(text + used, SHAPE_TEXT - used, "%s%" PRId64, d ? ", " : "",
                                 input->extent[d]);
    return text;
}

static bool fail_as_shorter(const struct input *shorter, int64_t count, const struct input *longer)
{
    return fail("the lengths differ: %s has %" PRId64 " values, and %s has more", shorter->name,
                count, longer->name);
}

static bool inputs_match(const struct input *a, const struct input *b)
{
    char texts[2][SHAPE_TEXT];
    if (a->rank != UNKNOWN && b->rank != UNKNOWN &&
        (a->rank != b->rank ||
         memcmp(a->extent, b->extent, (size_t)a->rank * sizeof *a->extent) != 0))
        return fail("the shapes differ: %s is (%s), and %s is (%s)", a->name,
                    shape_text(a, texts[0]), b->name, shape_text(b, texts[1]));
    if (a->count == UNKNOWN || b->count == UNKNOWN || a->count == b->count)
        return true;
    return a->count < b->count ? fail_as_shorter(a, a->count, b) : fail_as_shorter(b, b->count, a);
}

/* With fewer than two dimensions longer than 1, the layouts are the same. */
static bool layout_matters(const struct input *input)
{
    int long_dimensions = 0;
    for (int d = 0; d < input->rank; d++)
        long_dimensions += input->extent[d] > 1;
    return input->count > 0 && long_dimensions > 1;
}

static bool plan_tiles(struct walk *walk)
{
    const struct input *column_major = NULL, *stream = NULL;
    bool row_major = false, in_order = false;
    for (const struct input *input = walk->input; input < walk->input + walk->inputs; input++) {
        if (input->column_major && layout_matters(input)) {
            column_major = input;
            stream = input->file.stream ? input : stream;
        } else {
            row_major = true;
            in_order |= input->file.stream || input->format == FORMAT_TEXT;
        }
    }
    walk->tiled = column_major && row_major;
    if (!walk->tiled)
        return true;
    if (stream)
        return fail("%s is in Fortran order and the other input is not, so it must be a regular "
                    "file",
                    stream->name);
    tiling_plan(&walk->tiling, column_major, in_order);
    return block_create(&walk->scratch);
}

static bool plan(struct walk *walk, int parts)
{
    int64_t total = UNKNOWN;
    for (int i = 0; i < walk->inputs; i++) {
        for (int k = 0; k < i; k++)
            if (!inputs_match(&walk->input[k], &walk->input[i]))
                return false;
        total = total == UNKNOWN ? walk->input[i].count : total;
    }
    if (!plan_tiles(walk))
        return false;
    if (total == UNKNOWN) {
        walk->end = INT64_MAX;
        return parts == 1 || text_take_share(&walk->input[0]);
    }
    total = walk->tiled ? walk->tiling.tiles : total;
    walk->begin = walk->next = share_start(total, ranks_self(), parts);
    walk->end = share_start(total, ranks_self() + 1, parts);
    return true;
}

bool walk_open(struct walk *walk, int inputs, const char *const *names,
               const struct input_options *options)
{
    *walk = (struct walk){.inputs = inputs};
    int parts;
    if (!open_on_ranks(walk, names, options, &parts))
        return false;
    /* A lone text needs no index: any division of it will do. */
    for (int i = 0; parts > 1 && inputs > 1 && i < inputs; i++)
        if (walk->input[i].format == FORMAT_TEXT && !text_index(&walk->input[i]))
            return false;
    walk->finished = ranks_self() >= parts;
    return ranks_agree(walk->finished || plan(walk, parts));
}

void walk_close(struct walk *walk)
{
    for (int i = 0; i < walk->inputs; i++) {
        input_close(&walk->input[i]);
        block_destroy(walk->block[i]);
    }
    block_destroy(walk->scratch);
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Past the end of an input of known count, those of unknown count must have ended too. */
static bool ended_together(struct walk *walk)
{
    const struct input *counted = walk->input;
    while (counted->count == UNKNOWN)
        counted++;
    for (int i = 0; i < walk->inputs; i++) {
        struct input *input = &walk->input[i];
        if (input->count == UNKNOWN && input_read(input, counted->count, 1, walk->block[i]) != 0)
            return fail_as_shorter(counted, counted->count, input);
    }
    return true;
}

int64_t walk_next(struct walk *walk)
{
    if (walk->finished)
        return 0;
    if (walk->next == walk->end) {
        walk->finished = true;
        return ended_together(walk) ? 0 : -1;
    }
    const int64_t wanted = walk->end - walk->next < BLOCK ? walk->end - walk->next : BLOCK;
    int64_t got[MAX_INPUTS] = {0};
    int shortest = 0, longest = 0;
    for (int i = 0; i < walk->inputs; i++) {
        struct input *input = &walk->input[i];
        got[i] = walk->tiled
                     ? tiling_read(&walk->tiling, walk->next, input, walk->block[i], walk->scratch)
                     : input_read(input, walk->next, wanted, walk->block[i]);
        if (got[i] < 0)
            return -1;
        shortest = got[i] < got[shortest] ? i : shortest;
        longest = got[i] > got[longest] ? i : longest;
    }
    walk->elements += got[shortest];
    if (got[shortest] < got[longest]) {
        fail_as_shorter(&walk->input[shortest], walk->elements, &walk->input[longest]);
        return -1;
    }
    walk->next += walk->tiled ? 1 : got[0];
    walk->finished = !walk->tiled && got[0] < wanted;
    return got[0];
}

double walk_progress(const struct walk *walk)
{
    if (walk->end != INT64_MAX)
        return (double)(walk->next - walk->begin) / (double)(walk->end - walk->begin);
    return walk->input[0].format == FORMAT_TEXT ? text_progress(&walk->input[0]) : -1;
}
