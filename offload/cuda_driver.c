/* The few things that OpenMP cannot ask of NVIDIA's driver. It is found at run time. */
#include "offload/cuda_driver.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { CAPABILITY_MAJOR = 75, CAPABILITY_MINOR = 76, SCHEDULE_FLAGS = 7, SCHEDULE_SLEEP = 4 };

/* Set a function pointer. The driver is never closed: once started, it cannot be unloaded. */
static bool find(void *function, const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY);
    void *address = driver ? dlsym(driver, name) : NULL;
    memcpy(function, (const void *)&address, sizeof address);
    return address != NULL;
}

int cuda_count_gpus(int *count)
{
    int (*init)(unsigned), (*get_count)(int *);
    *count = 0;
    if (!find((void *)&init, "cuInit") || !find((void *)&get_count, "cuDeviceGetCount"))
        return CUDA_NOT_INSTALLED;
    int error = init(0);
    return error ? error : get_count(count);
}

int cuda_capability(int ordinal)
{
    int (*get)(int *, int), (*attribute)(int *, int, int), gpu, major, minor;
    if (!find((void *)&get, "cuDeviceGet") || !find((void *)&attribute, "cuDeviceGetAttribute") ||
        get(&gpu, ordinal) || attribute(&major, CAPABILITY_MAJOR, gpu) ||
        attribute(&minor, CAPABILITY_MINOR, gpu))
        return 0;
    return 10 * major + minor;
}

void cuda_wait_actively(void)
{
    const char *policy = getenv("OMP_WAIT_POLICY");
    if (policy && strcasecmp(policy, "passive") == 0)
        return;
    int (*current)(int *), (*get_state)(int, unsigned *, int *), (*set_flags)(int, unsigned);
    int gpu, active;
    unsigned flags;
    if (find((void *)&current, "cuCtxGetDevice") &&
        find((void *)&get_state, "cuDevicePrimaryCtxGetState") &&
        find((void *)&set_flags, "cuDevicePrimaryCtxSetFlags_v2") && !current(&gpu) &&
        !get_state(gpu, &flags, &active) && (flags & SCHEDULE_FLAGS) == SCHEDULE_SLEEP)
        set_flags(gpu, flags & ~(unsigned)SCHEDULE_FLAGS);
}
