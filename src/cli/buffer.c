/* Memory on the host and on a device. */
#include "config.h"

#include "buffer.h"
#include "message.h"

#include <stdlib.h>

#ifdef HAVE_OFFLOAD
#include <omp.h>
#endif

bool buffer_create(struct buffer *buffer, size_t size, int device)
{
    void *host = allocate(size, 1);
    *buffer = (struct buffer){host, host, size, device};
#ifdef HAVE_OFFLOAD
    if (device >= 0)
        buffer->used = omp_target_alloc(size, device);
#endif
    return host && (buffer->used || fail("device %d has no room for %zu bytes", device, size));
}

bool buffer_copy(const struct buffer *buffer, bool to_device)
{
#ifdef HAVE_OFFLOAD
    int host = omp_get_initial_device(), device = buffer->device;
    if (device >= 0 &&
        (to_device
             ? omp_target_memcpy(buffer->used, buffer->host, buffer->size, 0, 0, device, host)
             : omp_target_memcpy(buffer->host, buffer->used, buffer->size, 0, 0, host, device)))
        return fail("a copy %s device %d failed", to_device ? "to" : "from", device);
#else
    (void)buffer, (void)to_device;
#endif
    return true;
}

void buffer_destroy(struct buffer *buffer)
{
#ifdef HAVE_OFFLOAD
    if (buffer->used != buffer->host)
        omp_target_free(buffer->used, buffer->device);
#endif
    free(buffer->host);
    *buffer = (struct buffer){0};
}
