/* The trace's file. Each line is one write in append mode, so a crash loses none, and those of
   different threads and processes do not mix. */
#include "base/error.h"
#include "trace/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

atomic_bool trace_is_off;

static pthread_once_t named = PTHREAD_ONCE_INIT, opened = PTHREAD_ONCE_INIT;
static char *path;
static int file = -1;
static atomic_int failure; /* the first errno value; no line is written after one */

void trace_lose_line(int error)
{
    int none = 0;
    atomic_compare_exchange_strong(&failure, &none, error);
}

static void read_name(void)
{
    const char *name = getenv("SAMESUM_TRACE");
    if (!name || !*name)
        atomic_store(&trace_is_off, true);
    else if (!(path = strdup(name)))
        trace_lose_line(ENOMEM);
}

bool samesum_internal_trace_is_on(void)
{
    if (atomic_load_explicit(&trace_is_off, memory_order_relaxed))
        return false;
    (void)pthread_once(&named, read_name);
    return !atomic_load(&trace_is_off);
}

/* Apart from reading the name, so that only the ranks that write touch the file system. */
static void open_file(void)
{
    if (path && (file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) < 0)
        trace_lose_line(errno);
}

samesum_status samesum_internal_trace_ready(void)
{
    if (!samesum_internal_trace_is_on())
        return SAMESUM_SUCCESS;
    (void)pthread_once(&opened, open_file);
    int error = atomic_load(&failure);
    if (!error)
        return SAMESUM_SUCCESS;
    return FAIL(SAMESUM_ERROR_FILE, "cannot write SAMESUM_TRACE=%s: %s", path ? path : "",
                strerror(error));
}

void trace_append(const char *line, size_t length)
{
    while (length > 0 && !samesum_internal_trace_ready()) {
        ssize_t written = write(file, line, length);
        if (written > 0) {
            line += written;
            length -= (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            trace_lose_line(written ? errno : EIO);
        }
    }
}
