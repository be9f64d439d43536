/* The general reduction: checks a call, and hands it to its context's back end. */
#include "api/context.h"
#include "api/view.h"
#include "base/error.h"

static const struct operation {
    enum map map;
    bool root;
} operations[] = {
    [SAMESUM_SUM] = {MAP_VALUE, false},   [SAMESUM_ASUM] = {MAP_MAGNITUDE, false},
    [SAMESUM_DOT] = {MAP_PRODUCT, false}, [SAMESUM_SUMSQ] = {MAP_SQUARE, false},
    [SAMESUM_NRM2] = {MAP_SQUARE, true},
};

/* The views of one call. With one operand, the second repeats the first. */
struct call {
    struct checked_view operand[MAX_OPERANDS], result, start;
};

static samesum_status check_operands(struct call *call, struct kind kind, const samesum_view *x,
                                     const samesum_view *y)
{
    samesum_status status = view_check(x, "x", &call->operand[0]);
    if (status)
        return status;
    if (x->type == SAMESUM_ACCUMULATOR)
        return FAIL(SAMESUM_ERROR_TYPE, "x must hold F32 or F64; an accumulator can be the start");
    if (kind_operands(kind) == 1) {
        call->operand[1] = call->operand[0];
        return y ? FAIL(SAMESUM_ERROR_ARGUMENT, "y must be null for this operation")
                 : SAMESUM_SUCCESS;
    }
    status = view_check(y, "y", &call->operand[1]);
    return status ? status : views_check_alike(x, y);
}

static samesum_status check_single(const samesum_view *view, const char *name,
                                   struct checked_view *checked)
{
    samesum_status status = view_check(view, name, checked);
    if (!status && checked->count != 1)
        return FAIL(SAMESUM_ERROR_SHAPE, "%s must have exactly one element", name);
    return status;
}

static samesum_status check_options(struct call *call, const samesum_options *options)
{
    call->start = (struct checked_view){0};
    if (!options)
        return SAMESUM_SUCCESS;
    samesum_status status = check_struct_size(options, sizeof *options, "options");
    if (status || !options->start)
        return status;
    status = check_single(options->start, "the start", &call->start);
    if (!status && options->start->type != SAMESUM_ACCUMULATOR)
        return FAIL(SAMESUM_ERROR_TYPE, "the start must be an accumulator");
    return status;
}

/* Where the back end finds a view's data. A view without elements is wherever is convenient. */
static samesum_status locate(const struct device *device, const struct checked_view *checked,
                             const void **address, bool *on_device)
{
    const samesum_view *view = checked->view;
    *address = view ? view->data : NULL;
    *on_device = device != NULL;
    if (!view || checked->count == 0)
        return SAMESUM_SUCCESS;
    *on_device = device && view->memory != SAMESUM_HOST;
    if (!device && view->memory == SAMESUM_DEVICE)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "%s is in device memory, but the context is the CPU",
                    checked->name);
    if (!device || view->memory != SAMESUM_MAPPED)
        return SAMESUM_SUCCESS;

    const char *first = element_address(view->data, view->type, checked->lowest);
    const char *end = element_address(view->data, view->type, checked->highest + 1);
    const char *mapped = device_mapped_address(device, first);
    if (!mapped || device_mapped_address(device, end - 1) != mapped + (end - 1 - first))
        return FAIL(SAMESUM_ERROR_ARGUMENT, "%s is not wholly mapped to device %d", checked->name,
                    device_number(device));
    *address = element_address(mapped, view->type, -checked->lowest);
    return SAMESUM_SUCCESS;
}

static samesum_status locate_all(const struct device *device, const struct call *call,
                                 struct reduction *reduction)
{
    const void *start, *result;
    samesum_status status = locate(device, &call->start, &start, &reduction->start_on_device);
    if (!status)
        status = locate(device, &call->result, &result, &reduction->result_on_device);
    for (int i = 0; !status && i < MAX_OPERANDS; i++) {
        const void **data = &reduction->terms.data[i];
        status = locate(device, &call->operand[i], data, &reduction->operand_on_device[i]);
        if (!status && reduction->operand_on_device[i] == reduction->result_on_device &&
            view_overlaps(&call->operand[i], (int64_t)((uintptr_t)result - (uintptr_t)*data),
                          type_size(call->result.view->type)))
            status = FAIL(SAMESUM_ERROR_ARGUMENT, "the result overlaps %s", call->operand[i].name);
    }
    if (!status) {
        reduction->start = start;
        reduction->result = (void *)result;
    }
    return status;
}

static samesum_status prepare(const samesum_context *context, samesum_op op, const samesum_view *x,
                              const samesum_view *y, const samesum_view *result,
                              const samesum_options *options, struct reduction *reduction)
{
    if (op < SAMESUM_SUM || (size_t)op >= sizeof operations / sizeof *operations)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "unknown operation %d", (int)op);
    struct call call;
    struct kind kind = {.map = operations[op].map};
    samesum_status status = check_operands(&call, kind, x, y);
    if (!status)
        status = check_single(result, "the result", &call.result);
    if (!status)
        status = check_options(&call, options);
    if (!status)
        status = locate_all(context ? context->device : NULL, &call, reduction);
    if (status)
        return status;

    kind.type = x->type;
    reduction->terms.kind = kind;
    reduction->terms.count = call.operand[0].count;
    reduction->finish = (struct finish){result->type, operations[op].root};
    terms_lay_out(&reduction->terms, x, call.operand[1].view);
    return SAMESUM_SUCCESS;
}

static samesum_status run(const samesum_context *context, const struct reduction *reduction)
{
    if (context && context->device)
        return device_reduce(context->device, reduction);

    const struct isa *isa = context ? context->isa : NULL;
    samesum_status status = isa ? SAMESUM_SUCCESS : check_default_isa(&isa);
    if (status)
        return status;
    if (reduction->start &&
        !counts_fit(reduction->start->word[SAMESUM_WORD_TERMS], reduction->terms.count))
        return FAIL(SAMESUM_ERROR_OVERFLOW, TOO_MANY_TERMS);
    cpu_reduce(isa, &reduction->terms, reduction->start, reduction->finish, reduction->result);
    return SAMESUM_SUCCESS;
}

samesum_status samesum_reduce(samesum_context *context, samesum_op op, const samesum_view *x,
                              const samesum_view *y, const samesum_view *result,
                              const samesum_options *options)
{
    struct reduction reduction;
    samesum_status status = prepare(context, op, x, y, result, options, &reduction);
    return status ? status : run(context, &reduction);
}

/* A view that is absent or empty adds no dependence beyond the result's. */
static const char *dependence_of(const samesum_view *view, const samesum_view *result)
{
    return view && view->data ? view->data : result->data;
}

/* Not inline: Clang calls the OpenMP runtime at the very top of a function that has a directive. */
__attribute__((noinline)) static void wait_for(struct dependences on)
{
    (void)on; /* GCC does not count the clauses as a use */
#pragma omp taskwait depend(in : on.x[0], on.y[0], on.start[0]) depend(inout : on.result[0])
}

samesum_status samesum_reduce_begin(samesum_context *context, samesum_op op, const samesum_view *x,
                                    const samesum_view *y, const samesum_view *result,
                                    const samesum_options *options, samesum_request **request)
{
    if (!request)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the place for the request is null");
    struct reduction reduction;
    samesum_status status = prepare(context, op, x, y, result, options, &reduction);
    if (status)
        return status;

    struct dependences on = {dependence_of(x, result), dependence_of(y, result),
                             dependence_of(options ? options->start : NULL, result), result->data};
    if (reduction.operand_on_device[0] && reduction.operand_on_device[1] && requests_can_run())
        return device_begin(context->device, &reduction, on, request);

    (void)cpu_max_threads(); /* or the taskwait could be what starts the runtime */
    wait_for(on);
    status = run(context, &reduction);
    if (!status)
        *request = NULL;
    return status;
}

samesum_status samesum_request_wait(samesum_request **request)
{
    if (!request)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the pointer to the request is null");
    samesum_status status = *request ? request_complete(*request) : SAMESUM_SUCCESS;
    *request = NULL;
    return status;
}

samesum_status samesum_request_test(samesum_request **request, int *done)
{
    if (!request || !done)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the pointer to %s is null",
                    request ? "done" : "the request");
    *done = !*request || request_is_done(*request);
    return *done ? samesum_request_wait(request) : SAMESUM_SUCCESS;
}
