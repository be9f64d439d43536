/* Finds the file that an INPUT names, and its format: by its first bytes, never by its name. */
#include "config.h"

#include "input.h"
#include "message.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Paths and selectors may both hold colons, so the path is the longest part that exists. */
static bool split_name(struct input *input, const char *name)
{
    size_t length = strlen(name);
    char *path = input->path = allocate(length + 1, 1);
    if (!path)
        return false;
    memcpy(path, name, length + 1);
    while (strcmp(path, "-") != 0 && access(path, F_OK) != 0) {
        char *colon = strrchr(path, ':');
        if (!colon) {
            memcpy(path, name, length + 1);
            input->selector = NULL;
            return !strstr(name, "://") || fail("%s: no such file; URLs are not read", name);
        }
        *colon = '\0';
        input->selector = name + (colon - path) + 1;
    }
    return !input->selector || input->selector[0] || fail("%s: nothing follows the colon", name);
}

static bool refuse_container(const struct file *file)
{
    static const struct {
        const char *magic, *what;
    } containers[] = {
        {"\x1f\x8b", "compressed with gzip"},
        {"\xfd\x37zXZ", "compressed with xz"},
        {"\x28\xb5\x2f\xfd", "compressed with zstd"},
        {"PK\3\4", "a zip archive, such as .npz or .xlsx"},
    };
    for (size_t i = 0; i < sizeof containers / sizeof *containers; i++)
        if (file_starts_with(file, containers[i].magic))
            return fail("%s is %s; unpack the numbers first", file->name, containers[i].what);
    return true;
}

bool input_open(struct input *input, const char *name, const struct input_options *options)
{
    static const char *const netcdf_magic[] = {"CDF\1", "CDF\2", "CDF\5", "\x89HDF\r\n\x1a\n"};
    *input = (struct input){.name = name, .count = UNKNOWN, .rank = UNKNOWN};
    struct file *file = &input->file;
    if (!split_name(input, name) || !file_open(file, input->path))
        return false;
    if (!input->selector)
        input->name = file->name;

    for (size_t i = 0; i < sizeof netcdf_magic / sizeof *netcdf_magic; i++) {
        if (file_starts_with(file, netcdf_magic[i])) {
            input->format = FORMAT_NETCDF;
            return netcdf_open(input);
        }
    }
    if (file_starts_with(file, "\x93NUMPY")) {
        input->format = FORMAT_NPY;
        return npy_open(input);
    }
    if (options->raw.size && !input->selector) {
        input->format = FORMAT_RAW;
        return raw_open(input, options->raw, 0);
    }
    input->format = FORMAT_TEXT;
    return refuse_container(file) && text_open(input, options);
}

void input_close(struct input *input)
{
    if (input->state && input->close)
        input->close(input);
    free(input->state);
    file_close(&input->file);
    free(input->path);
}

bool input_count_elements(struct input *input, struct element element)
{
    /* Half the range leaves room to add the size of a header. */
    int64_t room = INT64_MAX / 2 / element.size;
    input->count = 1;
    for (int d = 0; d < input->rank; d++) {
        int64_t extent = input->extent[d];
        if (extent < 0 || extent > room)
            return fail("%s: its shape has too many elements", input->name);
        room /= extent ? extent : 1;
        input->count *= extent;
    }
    return true;
}

int64_t input_read(struct input *input, int64_t first, int64_t n, struct block block)
{
    memset(block.fill, 0, (size_t)n * sizeof *block.fill);
    int64_t got = input->read(input, first, n, block);
    for (int64_t i = 0; input->stores_integers && i < got; i++) {
        if (isnan(block.value[i]) && !block.fill[i]) {
            failure_record("%s: element %" PRId64 " is an integer above 2^53 in size, which "
                           "cannot be read exactly",
                           input->name, first + i);
            return -1;
        }
    }
    return got;
}
