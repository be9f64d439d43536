/* Asks the drivers which GPUs there are, to say why a device cannot be used. */
#include "config.h"

#include "offload/inventory.h"

#include "base/error.h"
#include "offload/cuda_driver.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct inventory {
    int gpus, served; /* those that one of our images can run on */
    char unserved[16];
    char nvidia[96]; /* why that driver offers nothing */
};

static bool has_image(const char *name)
{
    char wanted[24];
    (void)snprintf(wanted, sizeof wanted, ",%s,", name);
    return strstr("," SAMESUM_IMAGES ",", wanted) != NULL;
}

static void count_gpu(struct inventory *inventory, const char *name, bool served)
{
    inventory->gpus++;
    inventory->served += served;
    if (!served)
        (void)snprintf(inventory->unserved, sizeof inventory->unserved, "%s", name);
}

/* An NVIDIA image also runs on the later minor versions of its architecture. */
static void count_nvidia_gpu(struct inventory *inventory, int capability)
{
    char name[16] = "";
    bool served = false;
    for (int image = capability / 10 * 10; image <= capability; image++) {
        (void)snprintf(name, sizeof name, "sm_%d", image);
        served |= has_image(name);
    }
    count_gpu(inventory, name, served);
}

static void ask_nvidia(struct inventory *inventory)
{
    int count, error = cuda_count_gpus(&count);
    if (error == 0 || error == CUDA_NO_DEVICE || error == CUDA_NOT_INSTALLED)
        (void)snprintf(inventory->nvidia, sizeof inventory->nvidia, "the NVIDIA driver %s",
                       error == CUDA_NOT_INSTALLED ? "(libcuda.so.1) is not installed"
                                                   : "shows no GPU; check CUDA_VISIBLE_DEVICES");
    else
        (void)snprintf(inventory->nvidia, sizeof inventory->nvidia,
                       "the NVIDIA driver fails with error %d", error);
    for (int i = 0; i < count; i++)
        count_nvidia_gpu(inventory, cuda_capability(i));
}

/* The kernel lists each processor as a node; a CPU's version is 0, and gfx90a's is 90010. */
static void ask_amd(struct inventory *inventory)
{
    static const char key[] = "gfx_target_version ";
    for (int node = 0;; node++) {
        char text[96];
        (void)snprintf(text, sizeof text, "/sys/class/kfd/kfd/topology/nodes/%d/properties", node);
        FILE *file = fopen(text, "re");
        if (!file)
            return;
        unsigned version = 0;
        while (fgets(text, sizeof text, file))
            if (strncmp(text, key, strlen(key)) == 0)
                version = (unsigned)strtoul(text + strlen(key), NULL, 10);
        (void)fclose(file);
        if (version) {
            char name[16];
            (void)snprintf(name, sizeof name, "gfx%u%x%x", version / 10000, version / 100 % 100,
                           version % 100);
            count_gpu(inventory, name, has_image(name));
        }
    }
}

static samesum_status explain(const struct inventory *inventory, int devices)
{
    if (inventory->served < inventory->gpus)
        return FAIL(SAMESUM_ERROR_DEVICE,
                    "this node has a GPU of architecture %s, but samesum was built for %s; "
                    "configure it with --with-offload=%s",
                    inventory->unserved, SAMESUM_IMAGES, inventory->unserved);
    if (devices > 0)
        return FAIL(SAMESUM_ERROR_DEVICE,
                    "the program has offload devices that samesum's images (%s) cannot run on; "
                    "build both for the same targets",
                    SAMESUM_IMAGES);
    if (inventory->gpus > 0)
        return FAIL(SAMESUM_ERROR_DEVICE,
                    "samesum has an image for this node's GPU (%s), but the OpenMP runtime offers "
                    "no device: it cannot load libcuda.so (by that very name) or "
                    "libhsa-runtime64.so, or it rejects the image",
                    SAMESUM_IMAGES);
    return FAIL(SAMESUM_ERROR_DEVICE,
                "no GPU for samesum's images (%s): %s, and no AMD GPU is listed", SAMESUM_IMAGES,
                inventory->nvidia);
}

samesum_status inventory_check(int number, int devices)
{
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    if (devices == 0 && policy && strcasecmp(policy, "disabled") == 0)
        return FAIL(SAMESUM_ERROR_DEVICE, "there is no device, since OMP_TARGET_OFFLOAD is %s",
                    policy);
    if (!has_image("host")) {
        struct inventory inventory = {0};
        ask_nvidia(&inventory);
        ask_amd(&inventory);
        if (devices == 0 || devices > inventory.served)
            return explain(&inventory, devices);
    }
    if (number >= devices)
        return FAIL(SAMESUM_ERROR_DEVICE, "there is no device %d: OpenMP offers %d", number,
                    devices);
    return SAMESUM_SUCCESS;
}
