/* Asynchronous reductions: each is an OpenMP task, a sibling of the caller's own. */
#include "core/environment.h"
#include "offload/device.h"

#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

/* LLVM waits for ever for helper threads that OMP_THREAD_LIMIT denies it. */
bool requests_can_run(void)
{
    enum { LLVM_HELPER_THREADS = 8 };
    return omp_get_thread_limit() >= LLVM_HELPER_THREADS;
}

static void serve(samesum_request *request)
{
    struct device *device = request->device;
    environment saved = environment_enter();
    request->status = device_launch(device, (int)(request - device->request), request->shape,
                                    &request->reduction);
    environment_leave(saved);
    if (request->status)
        (void)snprintf(request->message, sizeof request->message, "%s", samesum_last_error());
    atomic_store_explicit(&request->done, true, memory_order_release);
}

samesum_status device_begin(struct device *device, const struct reduction *reduction,
                            struct dependences on, samesum_request **request)
{
    int slot = 0;
    while (slot < SAMESUM_MAX_REQUESTS && device->request[slot].in_use)
        slot++;
    if (slot == SAMESUM_MAX_REQUESTS)
        return FAIL(SAMESUM_ERROR_BUSY, "the context has %d requests in flight; wait for one",
                    SAMESUM_MAX_REQUESTS);

    samesum_request *made = &device->request[slot];
    made->device = device;
    made->reduction = *reduction;
    made->shape = device_shape(device, reduction->terms.count, NULL);
    made->in_use = true;
    atomic_store_explicit(&made->done, false, memory_order_relaxed);
    *request = made;

    /* LLVM 19 crashes if a task becomes ready while a helper runs teams on the host device, so
       requests there take turns. */
    const char *turn = strcmp(device->target, "host") == 0 ? device->target : made->message;

    /* A plain task would run at once outside a parallel region. LLVM gives a target task to its
       helper threads, and if(0) keeps this one on the host. So both forms of a reduction share one
       kernel, and a host result is in place before the tasks that depend on it start. */
    // clang-format off
#pragma omp target if (0) nowait firstprivate(made) depend(in : on.x[0], on.y[0], on.start[0]) \
    depend(inout : on.result[0], made->done, turn[0])
    // clang-format on
    serve(made);
    return SAMESUM_SUCCESS;
}

static bool has_ended(samesum_request *request)
{
    return atomic_load_explicit(&request->done, memory_order_acquire);
}

/* The request may be waiting for a task that only this thread can run. */
bool request_is_done(samesum_request *request)
{
    if (!has_ended(request)) {
#pragma omp taskyield
    }
    return has_ended(request);
}

samesum_status request_complete(samesum_request *request)
{
#pragma omp taskwait depend(in : request->done)
    /* That is enough unless another task began the request. */
    while (!request_is_done(request))
        sched_yield();
    request->in_use = false;
    return request->status ? FAIL(request->status, "%s", request->message) : SAMESUM_SUCCESS;
}
