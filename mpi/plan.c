/* A plan: everything about some reductions across ranks but the communication. */
#include "plan.h"

#include "core/environment.h"
#include "core/finish.h"

#include <stdlib.h>
#include <string.h>

/* Structs of a later release are longer. */
static const samesum_mpi_reduction *reduction_at(const samesum_mpi_reduction *reductions, int i)
{
    return (const void *)((const char *)reductions + (size_t)i * reductions->size);
}

static bool shape_is_legible(const samesum_view *view)
{
    bool legible =
        view && view->size >= sizeof *view && view->rank >= 0 && view->rank <= SAMESUM_MAX_RANK;
    for (int i = 0; legible && i < view->rank; i++)
        legible = view->extent[i] >= 0;
    return legible;
}

/* A rank with bad arguments must still send what the others expect. Where it cannot tell, it
   guesses one real result. */
static void survey(struct plan *plan, const samesum_mpi_reduction *reduction)
{
    int64_t slots = 1;
    if (reduction && shape_is_legible(reduction->result)) {
        const samesum_view *result = reduction->result;
        const samesum_options *options = reduction->options;
        bool indexed = indices_count(reduction->op, result->type,
                                     options && options->size >= sizeof *options && options->index);
        plan->in_rank_order |= indexed;
        if (__builtin_mul_overflow(view_elements(result),
                                   slots_per_result(reduction->op, result->type), &slots))
            slots = INT64_MAX;
        int64_t kind = (int64_t)reduction->op << 32 | result->type << 1 | indexed;
        plan->share.signature =
            signature_with_shape(signature_with(plan->share.signature, kind), result, UINT32_MAX);
    }
    plan->slots += MIN(slots, INT64_MAX - plan->slots);
}

static samesum_status take_index(const struct plan *plan, const struct call *call,
                                 struct output *output)
{
    if (operation_of(call->op).family != FAMILY_EXTREME)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "only an extreme has an index");
    samesum_status status =
        output_take(plan->context, call->options.index, "the index", plan->stores, &output->index);
    if (status)
        return status;
    if (output->index.type != SAMESUM_I64)
        return FAIL(SAMESUM_ERROR_TYPE, "the index must be of type i64");
    if (!views_have_one_shape(&output->index, &output->result))
        return FAIL(SAMESUM_ERROR_SHAPE, "the index must have the shape of the result");
    if (plan->stores)
        status = samesum_internal_check_apart(plan->context, &output->result, &output->index);
    return status ? status : view_allocate(&output->index, SAMESUM_I64, &output->indices);
}

static samesum_status prepare(struct plan *plan, const samesum_mpi_reduction *reduction,
                              uint32_t flags)
{
    struct output *output = &plan->output[plan->count++];
    output->results = output->indices = NULL;
    samesum_status status =
        samesum_internal_check_size(reduction, sizeof *reduction, "a reduction");
    if (status)
        return status;

    struct call call = {.context = plan->context,
                        .op = reduction->op,
                        .x = reduction->x,
                        .y = reduction->y,
                        .result = &output->result};
    status = call_take_options(&call, reduction->options);
    if (!status && call.options.grouping == SAMESUM_BY_KEYS)
        status = FAIL(SAMESUM_ERROR_ARGUMENT, "runs of keys need a collective of their own");
    if (!status)
        status = samesum_internal_check_view(plan->context, call.x, "x");
    if (!status)
        status = output_take(plan->context, reduction->result, "the result", plan->stores,
                             &output->result);
    if (!status && call.options.index)
        status = take_index(plan, &call, output);
    if (status)
        return status;

    if (call.op == SAMESUM_PROD)
        call.options.flags |= flags;
    plan->stores_on_device |= output->result.memory != SAMESUM_HOST ||
                              (output->indices && output->index.memory != SAMESUM_HOST);
    output->op = call.op;
    output->slots = slots_per_result(call.op, output->result.type);
    output->cells = view_elements(&output->result);
    status = share_add_call(&plan->share, &call, output->slots);
    return status ? status : view_allocate(&output->result, output->result.type, &output->results);
}

samesum_status plan_make(struct plan *plan, samesum_context *context, int count,
                         const samesum_mpi_reduction *reductions, uint32_t flags, int root,
                         MPI_Comm comm)
{
    *plan = (struct plan){.context = context,
                          .ranks = mpi_ranks(comm),
                          .stores = root == EVERY_RANK || root == mpi_rank(comm),
                          .traces = mpi_traces(root, comm),
                          .share.signature = signature_with(0, root)};
    if (count < 0)
        return FAIL(SAMESUM_ERROR_SHAPE, "the count is negative: %d", count);
    if (count == 0)
        return SAMESUM_SUCCESS;
    samesum_status status =
        reductions ? samesum_internal_check_size(reductions, sizeof *reductions, "a reduction")
                   : FAIL(SAMESUM_ERROR_ARGUMENT, "the reductions are null");
    for (int i = 0; i < count; i++)
        survey(plan, status ? NULL : reduction_at(reductions, i));

    if (!status && plan->traces)
        status = samesum_internal_trace_ready();
    if (!status && !(plan->output = malloc((size_t)count * sizeof *plan->output)))
        status = FAIL(SAMESUM_ERROR_MEMORY, "no memory for %d reductions", count);
    for (int i = 0; i < count && !status; i++) {
        status = prepare(plan, reduction_at(reductions, i), flags);
        if (status && count > 1)
            status = FAIL(status, "reduction %d: %s", i, samesum_last_error());
    }
    return status;
}

void plan_free(struct plan *plan)
{
    for (int i = 0; i < plan->count; i++) {
        free(plan->output[i].results);
        free(plan->output[i].indices);
    }
    free(plan->output);
    share_free(&plan->share);
}

static void skip_finished_outputs(const struct plan *plan, struct cursor *cursor)
{
    while (cursor->output && cursor->cell == cursor->output->cells) {
        cursor->output =
            cursor->output + 1 < plan->output + plan->count ? cursor->output + 1 : NULL;
        cursor->cell = 0;
    }
}

struct cursor plan_first(const struct plan *plan)
{
    struct cursor cursor = {plan->output, 0, 0};
    skip_finished_outputs(plan, &cursor);
    return cursor;
}

void plan_next(const struct plan *plan, struct cursor *cursor, bool wide, void *slots)
{
    for (int k = 0; k < cursor->output->slots; k++) {
        const struct wide_slot *slot = share_next(&plan->share, &cursor->offset);
        if (slots && wide)
            memcpy((struct wide_slot *)slots + k, slot, slot_bytes(slot));
        else if (slots)
            slot_narrow((struct slot *)slots + k, slot);
    }
    cursor->cell++;
    skip_finished_outputs(plan, cursor);
}

/* From windows that have lost something. state_finish tries both ends of the sum that each part of
   a result comes from. A quotient is also monotonic in its divisor, unless that may be zero, when
   the ends differ in sign; and a variance in its sum of squares, but in no other. */
static bool finish_bounded(struct state *state, samesum_type type, void *result,
                           struct scratch_numbers *scratch)
{
    const struct rule *rule = &state->rule;
    if (type_is(type, CLASS_UNFINISHED) || rule->family != FAMILY_SUMS)
        return false;
    int second = rule->sums == SUMS ? SUM_SQUARES : SUM_DIVISOR;
    for (int i = 0; second == SUM_SQUARES && i < second; i++)
        if (state->sum[i].error.count)
            return false;
    if (second >= rule->sums || !state->sum[second].error.count)
        return !state_finish(state, type, result, scratch);

    struct number *sum = &state->sum[second];
    uint128 other_end[2];
    number_add_integer(sum, -sum->error.count, sum->error.exponent);
    if (state_finish(state, type, other_end, scratch))
        return false;
    number_add_integer(sum, 2 * sum->error.count, sum->error.exponent);
    return !state_finish(state, type, result, scratch) &&
           !memcmp(result, other_end, (size_t)type_size(type));
}

samesum_status plan_finish(const struct plan *plan, struct cursor cursor, bool wide,
                           const void *slots, bool *undecided)
{
    const struct output *output = cursor.output;
    struct state state;
    state.rule.op = 0;
    bool whole = true;
    for (int k = 0; k < output->slots; k++)
        whole &= state_take_slot(&state,
                                 wide ? &((const struct wide_slot *)slots)[k].head
                                      : (const struct slot *)slots + k,
                                 k, plan->ranks);

    samesum_type type = output->result.type;
    void *result = (char *)output->results + cursor.cell * type_size(type);
    enum fault fault = FAULT_NONE;
    *undecided = false;
    if (state.rule.op) {
        struct scratch_numbers scratch;
        environment saved = environment_enter();
        if (whole)
            fault = state_finish(&state, type, result, &scratch);
        else
            *undecided = !finish_bounded(&state, type, result, &scratch);
        environment_leave(saved);
    } else if (type_is(type, CLASS_UNFINISHED)) {
        memset(result, 0, (size_t)type_size(type));
    } else {
        return FAIL(SAMESUM_ERROR_ARGUMENT, "no reduction has written a partial on any rank");
    }
    if (output->indices)
        ((int64_t *)output->indices)[cursor.cell] = state.rule.op ? state_index(&state) : -1;
    return fault ? samesum_internal_fault(fault) : SAMESUM_SUCCESS;
}

samesum_status plan_store(const struct plan *plan)
{
    samesum_status status = SAMESUM_SUCCESS;
    for (int i = 0; i < plan->count && plan->stores && !status; i++) {
        const struct output *output = &plan->output[i];
        if (output->results != output->result.data)
            status = samesum_internal_store(plan->context, &output->result, output->results);
        if (!status && output->indices)
            status = samesum_internal_store(plan->context, &output->index, output->indices);
        if (!status && plan->traces)
            samesum_internal_trace(plan->context, samesum_op_name(output->op), &output->result,
                                   output->indices ? &output->index : NULL);
    }
    return status;
}
