/* Turns a result into its line of the trace. Only integer arithmetic is used, so the text depends
   on no locale, rounding mode or byte order. */
#include "api/context.h"
#include "trace/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_LISTED = 16, /* elements; a longer array is hashed */
    MAX_WORDS = 4,   /* in an element */
    NUMBER_WIDTH = sizeof " -9223372036854775808",
    LINE_SIZE = 2 * TRACE_LABEL_SIZE + /* the second is for the names and separators */
                NUMBER_WIDTH * (SAMESUM_MAX_RANK + MAX_LISTED * (MAX_WORDS + 1))
};

struct line {
    char text[LINE_SIZE];
    size_t length;
};

__attribute__((format(printf, 2, 3))) static void put(struct line *line, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line->length +=
        (size_t)vsnprintf(line->text + line->length, LINE_SIZE - line->length, format, arguments);
    va_end(arguments);
}

/* An element is a number of words: its parts, and in binary128 their halves. */
static size_t word_size(samesum_type type)
{
    size_t size = samesum_type_size(type);
    return type == SAMESUM_CF32 ? sizeof(float) : size < sizeof(double) ? size : sizeof(double);
}

static uint64_t word_at(const char *element, samesum_type type, size_t i)
{
    enum { IS_LITTLE_ENDIAN = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ };
    size_t size = word_size(type);
    if (IS_LITTLE_ENDIAN && (type == SAMESUM_F128 || type == SAMESUM_CF128))
        i ^= 1;
    uint64_t word = 0;
    memcpy((char *)&word + (IS_LITTLE_ENDIAN ? 0 : sizeof word - size), element + i * size, size);
    return word;
}

/* A bijection of the hash and of the word, so arrays that differ in one word never collide. */
static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Element i in row-major order. */
static const char *element_at(const samesum_view *view, int64_t i)
{
    int64_t offset = 0;
    for (int64_t axis = view->rank; axis-- > 0; i /= view->extent[axis])
        offset += i % view->extent[axis] * view->stride[axis];
    return (const char *)view->data + offset * (int64_t)samesum_type_size(view->type);
}

static void put_elements(struct line *line, const samesum_view *view, int64_t count, bool is_index)
{
    size_t size = word_size(view->type), words = samesum_type_size(view->type) / size;
    uint64_t hash = (uint64_t)count;
    for (int64_t i = 0; i < count; i++) {
        const char *element = element_at(view, i);
        for (size_t w = 0; w < words; w++) {
            uint64_t word = word_at(element, view->type, w);
            const char *separator = w ? "," : i ? " " : "";
            if (count > MAX_LISTED)
                hash = mix(hash, word);
            else if (is_index)
                put(line, "%s%" PRId64, separator, (int64_t)word);
            else
                put(line, "%s%0*" PRIx64, separator, 2 * (int)size, word);
        }
    }
    if (count > MAX_LISTED)
        put(line, "hash %016" PRIx64, hash);
}

/* A result on a device is read through a copy of all that it spans. Returns an errno value. */
static int put_view(struct line *line, const samesum_context *context, const samesum_view *view,
                    bool is_index)
{
    int64_t size = (int64_t)samesum_type_size(view->type), count = 1, below = 0, span = size;
    for (int64_t axis = 0; axis < view->rank; axis++)
        if (view->extent[axis] == 0)
            return 0;
    for (int64_t axis = 0; axis < view->rank; axis++) {
        int64_t reach = (view->extent[axis] - 1) * view->stride[axis] * size;
        count *= view->extent[axis];
        below -= reach < 0 ? reach : 0;
        span += reach < 0 ? -reach : reach;
    }
    if (!context || !context->device || view->memory == SAMESUM_HOST) {
        put_elements(line, view, count, is_index);
        return 0;
    }

    const void *lowest = (const char *)view->data - below;
    if (view->memory == SAMESUM_MAPPED)
        lowest = device_mapped_address(context->device, lowest);
    char *copy = malloc((size_t)span);
    int error = copy ? 0 : ENOMEM;
    if (!error && device_copy_out(context->device, copy, lowest, (size_t)span))
        error = EIO;
    if (!error) {
        samesum_view on_host = *view;
        on_host.data = copy + below;
        put_elements(line, &on_host, count, is_index);
    }
    free(copy);
    return error;
}

/* Axes of extent 1 do not count in a result. */
static void put_type(struct line *line, const samesum_view *view)
{
    int shown = 0;
    put(line, "%s", samesum_type_name(view->type));
    for (int64_t axis = 0; axis < view->rank; axis++)
        if (view->extent[axis] != 1)
            put(line, "%c%" PRId64, shown++ ? ',' : '[', view->extent[axis]);
    put(line, "%s\t", shown ? "]" : "");
}

void samesum_internal_trace(const samesum_context *context, const char *operation,
                            const samesum_view *result, const samesum_view *index)
{
    if (!samesum_internal_trace_is_on() || result->type == SAMESUM_ACCUMULATOR ||
        result->type == SAMESUM_PARTIAL)
        return;
    struct line line;
    line.length = 0;
    put(&line, "%s\t%s\t", trace_label(), operation);
    put_type(&line, result);
    int error = put_view(&line, context, result, false);
    if (!error && index) {
        put(&line, "\tat ");
        error = put_view(&line, context, index, true);
    }
    put(&line, "\n");
    if (error)
        trace_lose_line(error);
    else
        trace_append(line.text, line.length);
}
