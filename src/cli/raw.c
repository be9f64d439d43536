/* Elements of one type, packed from an offset to the end of a file: raw input and .npy's data. */
#include "config.h"

#include "input.h"
#include "message.h"

#include <inttypes.h>

struct raw {
    struct element element;
    int64_t offset, width;
};

/* Once the file's size is known: a stream's is known only at its end. */
static bool check_size(const struct input *input, const struct raw *raw, int64_t size)
{
    int64_t width = raw->width, needed = raw->offset + (input->count * width);
    if (input->count == UNKNOWN)
        return size % width == 0 ||
               fail("%s: truncated, or of another type: %" PRId64 " bytes are not a whole number "
                    "of %" PRId64 "-byte elements",
                    input->name, size, width);
    if (size < needed)
        return fail("%s: truncated: it ends at byte %" PRId64 ", but its %" PRId64
                    " elements end at byte %" PRId64,
                    input->name, size, input->count, needed);
    return size == needed || fail("%s: more data follows the array, which ends at byte %" PRId64,
                                  input->name, needed);
}

/* A stream of known count must end there. */
static bool check_end(struct input *input, struct raw *raw)
{
    int64_t end = raw->offset + (input->count * raw->width);
    int64_t extra = file_read(&input->file, end, &(char){0}, 1);
    return extra >= 0 && check_size(input, raw, end + extra);
}

static int64_t raw_read(struct input *input, int64_t first, int64_t n, struct block block)
{
    struct raw *raw = input->state;
    int64_t width = raw->width, offset = raw->offset + (first * width);
    int64_t got = file_read(&input->file, offset, block.value, (size_t)(n * width));
    if (got < 0 || (got < n * width && !check_size(input, raw, offset + got)))
        return -1;
    element_make_native(raw->element, block.value, got / width);
    if (input->file.stream && first + n == input->count && !check_end(input, raw))
        return -1;
    return got / width;
}

bool raw_open(struct input *input, struct element element, int64_t offset)
{
    struct raw *raw = input->state = allocate(1, sizeof *raw);
    if (!raw)
        return false;
    *raw = (struct raw){element, offset, (int64_t)samesum_type_size(element.type)};
    input->read = raw_read;
    input->type = element.type;
    input->sequential = input->file.stream;
    if (input->file.stream)
        return input->count != 0 || check_end(input, raw);
    if (!check_size(input, raw, input->file.size))
        return false;
    input->count = (input->file.size - offset) / raw->width;
    return true;
}
