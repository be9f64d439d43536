/* The general reduction and scan: checks a call, and hands it to its context's back end. */
#include "api/call.h"
#include "api/context.h"
#include "api/internal.h"
#include "base/error.h"
#include "core/environment.h"
#include "core/finish.h"
#include "cpu/runner.h"
#include "cpu/solver.h"
#include "trace/trace.h"

/* Whether the job is one sum of floats or doubles, or of their products, as the tuned loops need.
   If so, it is put in their form. */
static bool as_one_sum(struct reduction *reduction, const struct job *job, const struct call *call)
{
    const struct recipe *recipe = &job->recipe;
    samesum_type start = call_type(call, ROLE_START), result = call_type(call, ROLE_RESULT);
    struct terms *terms = &reduction->terms;
    enum role second;
    if (job->cells != 1 || job->grouping || !job_is_plain_sum(job, &terms->kind, &second) ||
        (start && start != SAMESUM_ACCUMULATOR) ||
        !(type_is_float_or_double(result) || result == SAMESUM_ACCUMULATOR))
        return false;
    terms->count = job->length;
    terms->data[0] = job->operand[ROLE_X].data;
    terms->data[1] = job->operand[second].data;
    terms->layout.rank = job->along.rank;
    for (int i = 0; i < job->along.rank; i++) {
        const struct axis *axis = &job->along.axis[i];
        terms->layout.axis[i] =
            (struct axis){axis->extent, {axis->stride[ROLE_X], axis->stride[second]}};
    }
    if (terms->count <= 1)
        layout_set_contiguous(&terms->layout, terms->count);
    reduction->finish = (struct finish){result, rule_has(&recipe->rule, ROOT)};
    reduction->start = call->argument[ROLE_START].address;
    reduction->result = (void *)call->argument[ROLE_RESULT].address;
    reduction->operand_on_device[0] = call->argument[ROLE_X].on_device;
    reduction->operand_on_device[1] = call->argument[terms->count ? second : ROLE_X].on_device;
    reduction->start_on_device = call->argument[ROLE_START].on_device;
    reduction->result_on_device = call->argument[ROLE_RESULT].on_device;
    reduction->plain = false;
    return true;
}

/* A partial of one sum that is wanted on the host, as the command's is, can come from the tuned
   kernel too: by way of an accumulator, with the start added afterwards. */
static bool as_partial_sum(struct reduction *reduction, const struct job *job,
                           const struct call *call, samesum_accumulator *sum)
{
    if (call_type(call, ROLE_RESULT) != SAMESUM_PARTIAL || call->argument[ROLE_RESULT].on_device ||
        (call_view(call, ROLE_START) && call->argument[ROLE_START].on_device))
        return false;
    struct call unstarted = *call;
    samesum_view result = samesum_scalar(sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
    unstarted.argument[ROLE_RESULT].checked.view = &result;
    unstarted.argument[ROLE_RESULT].address = sum;
    unstarted.argument[ROLE_START] = (struct argument){0};
    return as_one_sum(reduction, job, &unstarted);
}

static samesum_status store_partial_sum(const struct job *job, const samesum_accumulator *sum)
{
    const struct operand *start = &job->operand[ROLE_START];
    struct state state;
    struct scratch_numbers scratch;
    environment saved = environment_enter();
    state_clear(&state, &job->recipe.rule, job->full_width);
    enum fault fault =
        start->type ? state_start(&state, start->type, start->data, &scratch) : FAULT_NONE;
    number_add_accumulator(&state.sum[SUM_MAIN], sum);
    if (!fault)
        fault = state_finish(&state, SAMESUM_PARTIAL, job->operand[ROLE_RESULT].data, &scratch);
    environment_leave(saved);
    return fault_status(fault);
}

static samesum_status run_on_device(struct device *device, const struct call *call, struct job *job,
                                    const struct reduction *one_sum, int64_t *runs)
{
    struct reduction reduction;
    samesum_accumulator sum;
    if (one_sum)
        return device_reduce(device, one_sum);
    if (!as_partial_sum(&reduction, job, call, &sum))
        return job_stream_to_device(job, call, device, runs);
    samesum_status status = device_reduce(device, &reduction);
    return status ? status : store_partial_sum(job, &sum);
}

static samesum_status run_on_cpu(const struct isa *isa, struct job *job,
                                 const struct reduction *one_sum, int64_t *runs)
{
    samesum_status status = isa ? SAMESUM_SUCCESS : check_default_isa(&isa);
    if (status)
        return status;
    if (!one_sum) {
        struct cpu_runner cpu;
        cpu_runner_open(&cpu, isa);
        status = job_run(job, &cpu.runner, runs);
        cpu_runner_close(&cpu);
        return status;
    }
    if (one_sum->start &&
        !counts_fit(one_sum->start->word[SAMESUM_WORD_TERMS], one_sum->terms.count))
        return FAIL(SAMESUM_ERROR_OVERFLOW, TOO_MANY_TERMS);
    const struct isa plain = {.kernel = isa->solver->plain};
    cpu_reduce(one_sum->plain ? &plain : isa, &one_sum->terms, one_sum->start, one_sum->finish,
               one_sum->result);
    return SAMESUM_SUCCESS;
}

static samesum_status run(const samesum_context *context, const struct call *call, struct job *job)
{
    struct reduction reduction;
    const struct reduction *one_sum = as_one_sum(&reduction, job, call) ? &reduction : NULL;
    reduction.plain = context_is_plain(context) && !call->options.keep;
    int64_t runs = 0;
    bool is_traced = tracing();
    samesum_status status = is_traced ? samesum_internal_trace_ready() : SAMESUM_SUCCESS;
    if (status)
        return status;
    if (!context || !context->device)
        status = run_on_cpu(context ? context->isa : NULL, job, one_sum, &runs);
    else
        status = run_on_device(context->device, call, job, one_sum, &runs);
    if (!status && call->options.run_count)
        *call->options.run_count = runs;
    if (!status && is_traced)
        trace_call(context, call, runs);
    return status;
}

static samesum_status reduce_or_scan(samesum_context *context, samesum_op op, bool is_scan,
                                     const samesum_view *x, const samesum_view *y,
                                     const samesum_view *result, const samesum_options *options)
{
    struct call call;
    struct job job;
    call.op = op;
    call.is_scan = is_scan;
    samesum_status status =
        job_prepare(&job, &call, context ? context->device : NULL, x, y, result, options);
    return status ? status : run(context, &call, &job);
}

samesum_status samesum_reduce(samesum_context *context, samesum_op op, const samesum_view *x,
                              const samesum_view *y, const samesum_view *result,
                              const samesum_options *options)
{
    return reduce_or_scan(context, op, false, x, y, result, options);
}

samesum_status samesum_scan(samesum_context *context, samesum_op op, const samesum_view *x,
                            const samesum_view *y, const samesum_view *result,
                            const samesum_options *options)
{
    return reduce_or_scan(context, op, true, x, y, result, options);
}

samesum_status samesum_internal_check_scan(const samesum_context *context, samesum_op op,
                                           const samesum_view *x, const samesum_view *y,
                                           const samesum_view *result,
                                           const samesum_options *options)
{
    struct call call = {.op = op, .is_scan = true};
    struct job job;
    return job_prepare(&job, &call, context ? context->device : NULL, x, y, result, options);
}

samesum_status samesum_internal_reduce_listed(samesum_context *context, samesum_op op,
                                              const samesum_view *x, const samesum_view *y,
                                              const samesum_view *result,
                                              const samesum_options *options, const int64_t *list,
                                              int64_t listed)
{
    struct call call = {.op = op};
    struct job job;
    samesum_status status =
        job_prepare(&job, &call, context ? context->device : NULL, x, y, result, options);
    call.list = job.order = (int64_t *)list;
    call.listed = listed;
    return status ? status : run(context, &call, &job);
}

/* A view that is absent or empty adds no dependence beyond the result's. */
static const char *dependence_of(const struct call *call, int role)
{
    const samesum_view *view = call_view(call, role);
    return view && view->data ? view->data : call_view(call, ROLE_RESULT)->data;
}

/* Not inline: Clang calls the OpenMP runtime at the very top of a function that has a directive. */
__attribute__((noinline)) static void wait_for(const char *data, bool written)
{
    (void)data;    /* GCC does not count the clauses as a use */
    if (written) { // NOLINT(bugprone-branch-clone)
#pragma omp taskwait depend(inout : data[0])
    } else {
#pragma omp taskwait depend(in : data[0])
    }
}

samesum_status samesum_reduce_begin(samesum_context *context, samesum_op op, const samesum_view *x,
                                    const samesum_view *y, const samesum_view *result,
                                    const samesum_options *options, samesum_request **request)
{
    if (!request)
        return FAIL(SAMESUM_ERROR_ARGUMENT, "the place for the request is null");
    struct call call = {.op = op};
    struct job job;
    samesum_status status =
        job_prepare(&job, &call, context ? context->device : NULL, x, y, result, options);
    if (status)
        return status;

    struct reduction one_sum;
    if (context && as_one_sum(&one_sum, &job, &call) && one_sum.operand_on_device[0] &&
        one_sum.operand_on_device[1] && !context_is_plain(context) && requests_can_run() &&
        !tracing()) {
        struct dependences on = {dependence_of(&call, ROLE_X),
                                 dependence_of(&call, y ? ROLE_Y : ROLE_WEIGHT),
                                 dependence_of(&call, ROLE_START), result->data};
        return device_begin(context->device, &one_sum, on, request);
    }

    (void)cpu_max_threads(); /* or the taskwait could be what starts the runtime */
    for (int role = 0; role < VIEWS; role++)
        if (call_view(&call, role) && call_view(&call, role)->data)
            wait_for(call_view(&call, role)->data, is_output(role));
    status = run(context, &call, &job);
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
