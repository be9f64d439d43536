/* A preload for tests that start more ranks than there are cores. MPICH over UCX polls without
   yielding, which makes each collective wait for the scheduler's next tick. */
#define _GNU_SOURCE

#include <dlfcn.h>
#include <sched.h>

static unsigned (*real_progress)(void *worker);

__attribute__((constructor)) static void find_real_progress(void)
{
    *(void **)&real_progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
}

__attribute__((visibility("default"))) unsigned ucp_worker_progress(void *worker);

unsigned ucp_worker_progress(void *worker)
{
    if (!real_progress) /* UCX was loaded later, by a plug-in */
        *(void **)&real_progress = dlsym(dlopen("libucp.so.0", RTLD_LAZY), "ucp_worker_progress");
    unsigned events = real_progress(worker);
    if (events == 0)
        sched_yield();
    return events;
}
