/* A test double of libcuda.so.1: as much of the driver as LLVM's runtime and samesum call. It has
   one device of the architecture in $DRIVER_DOUBLE_SM, such as 90, or none if that is unset.
   It runs no kernel: a launch only marks samesum's mailbox as done. */
#define _GNU_SOURCE
#include "tests/without-gpu/driver.h"

#include "offload/kernel.h"

#include <elf.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define DRIVER __attribute__((visibility("default"))) int

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    NO_BINARY_FOR_GPU = 209,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801
};

enum { MEMORY_SIZE = 1 << 30, ALIGNMENT = 256, WARP_SIZE = 32, MAX_BLOCK_SIZE = 1024 };

static int sm;
static char handle; /* what every context, stream and event points at */
static atomic_long images, launches, copies, allocations, frees, last_teams, last_threads;
static atomic_uint context_flags;

/* Device memory is mapped twice. Its addresses are in `device`, where any access is a fault, and
   the copy functions reach the same bytes through `back_door`. Nothing is ever reused. */
static char *device, *back_door;
static atomic_size_t device_used;

/* The latest context's mailboxes, which are known by their size. */
static struct mailbox *pinned;
static size_t pinned_size;

struct driver_counts driver_counts(void)
{
    return (struct driver_counts){images, launches,   copies,       allocations,
                                  frees,  last_teams, last_threads, context_flags};
}

/* ---- The device ---- */

DRIVER cuInit(unsigned flags)
{
    const char *text = getenv("DRIVER_DOUBLE_SM");
    if (flags || !text)
        return NO_DEVICE;
    if (device)
        return SUCCESS;
    sm = (int)strtol(text, NULL, 10);
    int file = memfd_create("device", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, MEMORY_SIZE))
        abort();
    device = mmap(NULL, MEMORY_SIZE, PROT_NONE, MAP_SHARED, file, 0);
    back_door = mmap(NULL, MEMORY_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (device == MAP_FAILED || back_door == MAP_FAILED)
        abort();
    close(file);
    return SUCCESS;
}

DRIVER cuDeviceGetCount(int *count)
{
    *count = 1;
    return SUCCESS;
}

DRIVER cuDeviceGet(int *gpu, int ordinal)
{
    *gpu = ordinal;
    return ordinal == 0 ? SUCCESS : INVALID_VALUE;
}

DRIVER cuDeviceGetAttribute(int *value, int attribute, int gpu)
{
    enum { BLOCK_X = 2, GRID_X = 5, WARP = 10, SMS = 16, SM_THREADS = 39, MAJOR = 75, MINOR = 76 };
    const int values[] = {
        [BLOCK_X] = MAX_BLOCK_SIZE, [GRID_X] = INT32_MAX, [WARP] = WARP_SIZE, [SMS] = 132,
        [SM_THREADS] = 2048,        [MAJOR] = sm / 10,    [MINOR] = sm % 10};
    if (gpu != 0 || (size_t)attribute >= sizeof values / sizeof *values)
        return INVALID_VALUE;
    *value = values[attribute];
    return SUCCESS;
}

DRIVER cuGetErrorString(int error, const char **text)
{
    static _Thread_local char message[48];
    (void)snprintf(message, sizeof message, "error %d in the test double", error);
    *text = message;
    return SUCCESS;
}

DRIVER cuDevicePrimaryCtxGetState(int gpu, unsigned *flags, int *active)
{
    *flags = context_flags;
    *active = 0;
    return gpu == 0 ? SUCCESS : INVALID_VALUE;
}

DRIVER cuDevicePrimaryCtxSetFlags_v2(int gpu, unsigned flags)
{
    context_flags = flags;
    return gpu == 0 ? SUCCESS : INVALID_VALUE;
}

DRIVER cuCtxGetDevice(int *gpu)
{
    *gpu = 0;
    return SUCCESS;
}

DRIVER cuCtxGetLimit(size_t *limit)
{
    *limit = 1024;
    return SUCCESS;
}

/* ---- Memory ---- */

static int reserve(char **address, size_t size)
{
    size_t start = atomic_fetch_add(&device_used, (size / ALIGNMENT + 1) * ALIGNMENT);
    if (size > MEMORY_SIZE || start + size > MEMORY_SIZE)
        return OUT_OF_MEMORY;
    *address = device + start;
    return SUCCESS;
}

/* The bytes at a device address, or null if it is not one. */
static char *bytes_at(const char *address, size_t size)
{
    size_t offset = (uintptr_t)address - (uintptr_t)device;
    return offset < device_used && size <= device_used - offset ? back_door + offset : NULL;
}

static int copy(void *to, const void *from, size_t size)
{
    if (!to || !from)
        return INVALID_VALUE;
    copies++;
    memcpy(to, from, size);
    return SUCCESS;
}

DRIVER cuMemAlloc_v2(char **address, size_t size)
{
    allocations++;
    return reserve(address, size);
}

DRIVER cuMemFree_v2(const char *address)
{
    frees++;
    return bytes_at(address, 0) ? SUCCESS : INVALID_VALUE;
}

DRIVER cuMemAllocHost_v2(void **address, size_t size)
{
    allocations++;
    *address = malloc(size);
    if (size == (SAMESUM_MAX_REQUESTS + 1) * sizeof *pinned) {
        pinned = *address;
        pinned_size = size;
    }
    return *address ? SUCCESS : OUT_OF_MEMORY;
}

DRIVER cuMemFreeHost(void *address)
{
    frees++;
    free(address);
    return SUCCESS;
}

DRIVER cuMemcpyHtoDAsync_v2(char *to, const void *from, size_t size)
{
    return copy(bytes_at(to, size), from, size);
}

DRIVER cuMemcpyDtoHAsync_v2(void *to, const char *from, size_t size)
{
    return copy(to, bytes_at(from, size), size);
}

/* ---- Images and kernels: a module is the image itself ---- */

static const Elf64_Sym *find_symbol(const char *image, const char *name)
{
    const Elf64_Ehdr *header = (const void *)image;
    const Elf64_Shdr *sections = (const void *)(image + header->e_shoff);
    for (int i = 0; i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB)
            continue;
        const Elf64_Sym *symbols = (const void *)(image + sections[i].sh_offset);
        const char *names = image + sections[sections[i].sh_link].sh_offset;
        for (size_t j = 0; j < sections[i].sh_size / sizeof *symbols; j++)
            if (strcmp(names + symbols[j].st_name, name) == 0)
                return &symbols[j];
    }
    return NULL;
}

DRIVER cuModuleLoadDataEx(const void **module, const Elf64_Ehdr *image)
{
    const int image_sm = (int)(image->e_flags >> (image->e_ident[EI_ABIVERSION] > 7 ? 8 : 0) & 255);
    if (image->e_machine != EM_CUDA || image_sm / 10 != sm / 10 || image_sm > sm)
        return NO_BINARY_FOR_GPU;
    images++;
    *module = image;
    return SUCCESS;
}

DRIVER cuModuleGetGlobal_v2(char **address, size_t *size, const char *module, const char *name)
{
    const Elf64_Sym *symbol = find_symbol(module, name);
    if (!symbol)
        return NOT_FOUND;
    *size = symbol->st_size;
    return reserve(address, *size);
}

DRIVER cuModuleGetFunction(const void **function, const char *module, const char *name)
{
    *function = find_symbol(module, name);
    return *function ? SUCCESS : NOT_FOUND;
}

DRIVER cuFuncGetAttribute(int *value, int attribute)
{
    *value = MAX_BLOCK_SIZE;
    return attribute == 0 ? SUCCESS : NOT_SUPPORTED;
}

/* The runtime passes the arguments as one buffer of 64-bit words, in `extra`. The mailbox is the
   one that points at the start of a pinned mailbox; others may point into it. */
DRIVER cuLaunchKernel(const void *function, unsigned teams, unsigned teams_y, unsigned teams_z,
                      unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                      const void *stream, void **parameters, void **extra)
{
    (void)shared, (void)stream;
    if (!function || parameters || !extra || teams_y * teams_z * threads_y * threads_z != 1 ||
        teams == 0 || threads == 0 || threads > MAX_BLOCK_SIZE)
        return INVALID_VALUE;
    launches++;
    last_teams = teams;
    last_threads = threads;

    const uintptr_t *arguments = extra[1];
    const size_t *size = extra[3];
    for (size_t i = 0; i < *size / sizeof *arguments; i++) {
        size_t offset = arguments[i] - (uintptr_t)pinned;
        if (offset < pinned_size && offset % sizeof *pinned == 0) {
            struct mailbox *mailbox = &pinned[offset / sizeof *pinned];
            mailbox->identity = (struct identity){"sm_", sm, WARP_SIZE};
            memset(&mailbox->result, 0, sizeof mailbox->result);
            mailbox->outcome = OUTCOME_DONE;
        }
    }
    return SUCCESS;
}

/* ---- The rest. The runtime will not start unless every function that it knows is present. ---- */

#define GIVES_HANDLE(name)                                                                         \
    DRIVER name(void **made)                                                                       \
    {                                                                                              \
        *made = &handle;                                                                           \
        return SUCCESS;                                                                            \
    }
#define RETURNS(status, name)                                                                      \
    DRIVER name(void)                                                                              \
    {                                                                                              \
        return status;                                                                             \
    }

GIVES_HANDLE(cuDevicePrimaryCtxRetain)
GIVES_HANDLE(cuEventCreate)
GIVES_HANDLE(cuStreamCreate)

RETURNS(SUCCESS, cuCtxSetCurrent)
RETURNS(SUCCESS, cuCtxSetLimit)
RETURNS(SUCCESS, cuDevicePrimaryCtxRelease_v2)
RETURNS(SUCCESS, cuEventDestroy)
RETURNS(SUCCESS, cuEventRecord)
RETURNS(SUCCESS, cuEventSynchronize)
RETURNS(SUCCESS, cuModuleUnload)
RETURNS(SUCCESS, cuStreamDestroy_v2)
RETURNS(SUCCESS, cuStreamQuery)
RETURNS(SUCCESS, cuStreamSynchronize)
RETURNS(SUCCESS, cuStreamWaitEvent)

/* So no allocation or copy can go uncounted. */
RETURNS(NOT_SUPPORTED, cuCtxEnablePeerAccess)
RETURNS(NOT_SUPPORTED, cuDeviceCanAccessPeer)
RETURNS(NOT_SUPPORTED, cuDeviceGetName)
RETURNS(NOT_SUPPORTED, cuDeviceTotalMem_v2)
RETURNS(NOT_SUPPORTED, cuDriverGetVersion)
RETURNS(NOT_SUPPORTED, cuMemAllocAsync)
RETURNS(NOT_SUPPORTED, cuMemAllocManaged)
RETURNS(NOT_SUPPORTED, cuMemFreeAsync)
RETURNS(NOT_SUPPORTED, cuMemcpyDtoDAsync_v2)
RETURNS(NOT_SUPPORTED, cuMemcpyDtoH_v2)
RETURNS(NOT_SUPPORTED, cuMemcpyHtoD_v2)
RETURNS(NOT_SUPPORTED, cuMemcpyPeerAsync)
