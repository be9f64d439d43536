/* Reads a box of each operand in its file's own order, which the strides of a view then describe,
   and joins the user's mask and every operand's fill values into one mask. */
#include "config.h"

#include "message.h"
#include "operation.h"
#include "piece.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

bool piece_create(struct piece *piece, struct operands *operands, const struct tiling *tiling)
{
    *piece = (struct piece){.operands = operands,
                            .tiling = tiling,
                            .mask = allocate(BLOCK, sizeof *piece->mask),
                            .numbers = allocate(BLOCK, sizeof *piece->numbers)};
    bool ok = piece->mask && piece->numbers;
    for (enum role role = ROLE_X; ok && role < ROLES; role++) {
        piece->held[role] = UNKNOWN;
        if (operands_have(operands, role))
            ok = block_create(&piece->block[role], operands->input[role].type);
    }
    return ok;
}

void piece_destroy(struct piece *piece)
{
    for (enum role role = ROLE_X; role < ROLES; role++)
        block_destroy(piece->block[role]);
    free(piece->mask);
    free(piece->numbers);
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* Returns the size of the box, or less if the input ends first; or -1. */
static int64_t read_box(struct input *input, const struct box *box, const struct layout *layout,
                        struct block block)
{
    const int64_t size = box_size(box, layout), run = box_run(box, layout);
    const size_t width = samesum_type_size(input->type);
    for (int64_t i = 0; i < size; i += run) {
        const struct block part = {(char *)block.value + ((size_t)i * width), block.present + i};
        const int64_t got = input_read(input, box_place(box, layout, i), run, part);
        if (got < run)
            return got < 0 ? -1 : i + got;
    }
    return size;
}

/* Leave present only the elements of the user's mask that are not zero. */
static bool apply_mask_values(const struct piece *piece, int64_t n, bool skip_nans)
{
    const struct input *input = &piece->operands->input[ROLE_MASK];
    const struct block block = piece->block[ROLE_MASK];
    for (int64_t i = 0; i < n; i++) {
        const bool present = !input->has_gaps || block.present[i];
        const double value = present ? element_value(input->type, block.value, i) : 0;
        if (isnan(value) && !skip_nans)
            return fail("%s: element %" PRId64 " of the mask is NaN; --skip-nan takes that for 0",
                        input->name,
                        box_place(&piece->box, &piece->operands->layout[ROLE_MASK], i));
        block.present[i] = value != 0 && !isnan(value);
    }
    return true;
}

/* Endless inputs all have the same layout, and must end together. */
static bool cut_short(struct piece *piece, const int64_t *got)
{
    const struct operands *operands = piece->operands;
    const struct layout *layout = &operands->layout[ROLE_X];
    for (enum role role = ROLE_Y; role < ROLES; role++) {
        if (operands_have(operands, role) && got[role] != got[ROLE_X]) {
            const enum role shorter = got[role] < got[ROLE_X] ? role : ROLE_X;
            return operands_fail_as_shorter(operands->input[shorter].name,
                                            box_place(&piece->box, layout, 0) + got[shorter],
                                            operands->input[role + ROLE_X - shorter].name);
        }
    }
    const int64_t size = box_size(&piece->box, layout);
    piece->last = got[ROLE_X] < size;
    piece->box.side[0] = got[ROLE_X] / (size / piece->box.side[0]);
    return true;
}

bool piece_read(struct piece *piece, int64_t batch, int64_t step, bool skip_nans)
{
    struct operands *operands = piece->operands;
    piece->box = tiling_box(piece->tiling, batch, step);
    piece->mask_made = MASK_UNMADE;
    if (box_size(&piece->box, &operands->layout[ROLE_X]) == 0)
        return true;

    int64_t got[ROLES] = {0};
    for (enum role role = ROLE_X; role < ROLES; role++) {
        struct input *input = &operands->input[role];
        const struct layout *layout = &operands->layout[role];
        const int64_t place = box_place(&piece->box, layout, 0);
        if (!input->name || place == piece->held[role])
            continue;
        piece->held[role] = place;
        got[role] = read_box(input, &piece->box, layout, piece->block[role]);
        if (got[role] < 0 || (role == ROLE_MASK && !apply_mask_values(piece, got[role], skip_nans)))
            return false;
        if (!operands->endless && got[role] < box_size(&piece->box, layout))
            return operands_fail_as_shorter(
                input->name, input->count == UNKNOWN ? place + got[role] : input->count,
                operands->leader);
        piece->gaps[role] = (input->has_gaps || role == ROLE_MASK) &&
                            memchr(piece->block[role].present, false, (size_t)got[role]);
    }
    return !operands->endless || cut_short(piece, got);
}

bool piece_check_end(struct piece *piece)
{
    struct operands *operands = piece->operands;
    const int64_t total = shape_count(&operands->shape);
    for (enum role role = ROLE_X; !operands->endless && role < ROLES; role++) {
        struct input *input = &operands->input[role];
        if (operands->uncounted[role] && input_read(input, total, 1, piece->block[role]) != 0)
            return operands_fail_as_shorter(operands->leader, total, input->name);
    }
    return true;
}

/* ---- Masking -------------------------------------------------------------------------------- */

/* Clear each element of the mask, along the axes from the k-th on, whose flag is clear. Returns
   the next element of the mask. */
static bool *intersect(const struct piece *piece, int k, bool *mask, const bool *flags,
                       const int64_t *stride)
{
    const struct layout *layout = &piece->operands->layout[ROLE_X];
    const int64_t n = k < layout->rank ? piece->box.side[layout->axis[k]] : 1;
    const int64_t step = k < layout->rank ? stride[layout->axis[k]] : 0;
    if (k + 1 >= layout->rank) {
        for (int64_t i = 0; i < n; i++)
            mask[i] &= flags[i * step];
        return mask + n;
    }
    for (int64_t i = 0; i < n; i++)
        mask = intersect(piece, k + 1, mask, flags + (i * step), stride);
    return mask;
}

static void restrict_mask(struct piece *piece, enum role role, const bool *flags)
{
    int64_t stride[MAX_DIMENSIONS];
    layout_strides(&piece->operands->layout[role], piece->box.side, stride);
    if (!piece->masked)
        memset(piece->mask, true, (size_t)box_size(&piece->box, &piece->operands->layout[ROLE_X]));
    piece->masked = true;
    intersect(piece, 0, piece->mask, flags, stride);
}

/* The library skips the NaNs of the operands that it is given. A count or an extreme that goes
   with a weighted sum is not given the weights, and needs `without_nans` to skip the same. */
static void make_mask(struct piece *piece, bool without_nans)
{
    const struct operands *operands = piece->operands;
    if (piece->mask_made == (without_nans ? MASK_WITHOUT_NANS : MASK_PLAIN))
        return;
    piece->mask_made = without_nans ? MASK_WITHOUT_NANS : MASK_PLAIN;
    piece->masked = false;
    for (enum role role = ROLE_X; role < ROLES; role++) {
        if (piece->gaps[role])
            restrict_mask(piece, role, piece->block[role].present);
        if (without_nans && (role == ROLE_Y || role == ROLE_WEIGHTS) &&
            operands_have(operands, role)) {
            for (int64_t i = 0, n = box_size(&piece->box, &operands->layout[role]); i < n; i++)
                piece->numbers[i] =
                    !element_is_nan(operands->input[role].type, piece->block[role].value, i);
            restrict_mask(piece, role, piece->numbers);
        }
    }
}

/* ---- Reducing ------------------------------------------------------------------------------- */

/* A view along those of `axes` on which the box has other than one element, of an array that is
   packed in the order of `layout` with these sides. */
static samesum_view view_of(const struct box *box, uint64_t axes, const void *data,
                            samesum_type type, const struct layout *layout, const int64_t *side)
{
    int64_t stride[MAX_DIMENSIONS];
    layout_strides(layout, side, stride);
    samesum_view view = {.size = sizeof view, .data = data, .type = type};
    for (int d = 0; d < box->shape->rank; d++) {
        if (axes & axis_bit(d) && box->side[d] != 1) {
            view.extent[view.rank] = box->side[d];
            view.stride[view.rank++] = stride[d];
        }
    }
    return view;
}

static samesum_view operand_view(const struct piece *piece, enum role role)
{
    return view_of(&piece->box, UINT64_MAX, piece->block[role].value,
                   piece->operands->input[role].type, &piece->operands->layout[role],
                   piece->box.side);
}

samesum_status piece_reduce(struct piece *piece, samesum_context *context, samesum_op op,
                            const samesum_options *rules, struct destination destination)
{
    const struct operands *operands = piece->operands;
    const struct box *box = &piece->box;
    const bool has_y = operands_have(operands, ROLE_Y);
    const bool has_weights = operands_have(operands, ROLE_WEIGHTS);
    const bool takes_y = has_y && operation_has(op, NEEDS_Y | ALLOWS_Y);
    const bool takes_weights = has_weights && operation_has(op, TAKES_WEIGHTS);
    make_mask(piece, rules->nans == SAMESUM_NANS_SKIP &&
                         (takes_y != has_y || takes_weights != has_weights));

    samesum_options options = *rules;
    uint64_t kept = 0;
    for (int k = 0; k < destination.layout->rank; k++)
        kept |= axis_bit(destination.layout->axis[k]);
    for (int d = 0, axis = 0; d < box->shape->rank; d++) {
        if (box->side[d] != 1 && kept & axis_bit(d))
            options.keep |= SAMESUM_AXIS(axis);
        axis += box->side[d] != 1;
    }

    const samesum_view x = operand_view(piece, ROLE_X), y = operand_view(piece, ROLE_Y);
    const samesum_view weights = operand_view(piece, ROLE_WEIGHTS);
    const samesum_view mask =
        view_of(box, UINT64_MAX, piece->mask, SAMESUM_BOOL, &operands->layout[ROLE_X], box->side);
    const samesum_view result =
        view_of(box, kept, destination.result, destination.type, destination.layout, box->side);
    const samesum_view index =
        view_of(box, kept, destination.index, SAMESUM_I64, destination.layout, box->side);
    const samesum_view sequence =
        view_of(box, UINT64_MAX, NULL, SAMESUM_I64, &piece->tiling->reduced, box->shape->extent);

    options.mask = piece->masked ? &mask : NULL;
    options.weights = takes_weights ? &weights : NULL;
    options.start = destination.type == SAMESUM_PARTIAL ? &result : NULL;
    options.index = destination.index ? &index : NULL;
    if (operation_has(op, TAKES_INDEX)) {
        options.first_index = box_place(box, &piece->tiling->reduced, 0);
        options.index_stride = sequence.stride;
    }
    if (!operation_has(op, TAKES_DDOF))
        options.ddof = 0;
    if (!operation_has(op, ROUNDS_PRODUCTS))
        options.flags &= ~(uint32_t)SAMESUM_ROUND_PRODUCTS;
    if (op != SAMESUM_PROD)
        options.flags &= ~(uint32_t)SAMESUM_FULL_WIDTH;
    return samesum_reduce(context, op, &x, takes_y ? &y : NULL, &result, &options);
}
