/* Finds the file that an INPUT names, and its format: by its first bytes, never by its name. */
#include "config.h"

#include "input.h"
#include "message.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool block_create(struct block *block, samesum_type type)
{
    block->value = allocate(BLOCK, samesum_type_size(type));
    block->present = allocate(BLOCK, sizeof *block->present);
    return block->value && block->present;
}

void block_destroy(struct block block)
{
    free(block.value);
    free(block.present);
}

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

static bool is_netcdf(const struct file *file)
{
    return file_starts_with(file, "CDF\1") || file_starts_with(file, "CDF\2") ||
           file_starts_with(file, "CDF\5") || file_starts_with(file, "\x89HDF\r\n\x1a\n");
}

bool input_open(struct input *input, const char *name, const struct input_options *options,
                enum text_form form)
{
    *input = (struct input){.name = name, .count = UNKNOWN, .shape.rank = UNKNOWN};
    struct file *file = &input->file;
    if (!split_name(input, name) || !file_open(file, input->path))
        return false;
    if (!input->selector)
        input->name = file->name;

    if (is_netcdf(file)) {
        input->format = FORMAT_NETCDF;
        return netcdf_open(input);
    }
    if (file_starts_with(file, "\x93NUMPY")) {
        input->format = FORMAT_NPY;
        return npy_open(input);
    }
    struct element raw = options->raw;
    if (raw.type && (!input->selector || element_named(&raw, input->selector))) {
        input->format = FORMAT_RAW;
        return raw_open(input, raw, 0);
    }
    input->format = FORMAT_TEXT;
    return refuse_container(file) && text_open(input, options, form);
}

void input_close(struct input *input)
{
    if (input->state && input->close)
        input->close(input);
    free(input->state);
    file_close(&input->file);
    free(input->path);
    scratch_close(&input->spooled_values);
    scratch_close(&input->spooled_present);
}

bool input_variables(const char *name, struct names *variables)
{
    /* A look at a pipe would take its bytes. */
    struct stat status;
    if (strcmp(name, "-") == 0 || stat(name, &status) != 0 || !S_ISREG(status.st_mode))
        return true;
    struct file file;
    bool ok = file_open(&file, name) && (!is_netcdf(&file) || netcdf_variables(&file, variables));
    file_close(&file);
    return ok;
}

bool input_count_elements(struct input *input)
{
    input->count = shape_count(&input->shape);
    return input->count != UNKNOWN || fail("%s: its shape has too many elements", input->name);
}

void input_set_count(struct input *input, int64_t count)
{
    input->count = count;
    if (input->shape.rank == 2)
        input->shape.extent[0] = count / input->shape.extent[1];
}

int64_t input_read(struct input *input, int64_t first, int64_t n, struct block block)
{
    if (input->count != UNKNOWN && n > input->count - first)
        n = input->count - first;
    if (n <= 0)
        return 0;
    if (!input->spooled)
        return input->read(input, first, n, block);
    const int64_t size = (int64_t)samesum_type_size(input->type);
    bool ok = scratch_read(&input->spooled_values, first * size, block.value, (size_t)(n * size)) &&
              (!input->has_gaps ||
               scratch_read(&input->spooled_present, first, block.present, (size_t)n));
    return ok ? n : -1;
}

bool input_spool(struct input *input)
{
    const int64_t size = (int64_t)samesum_type_size(input->type);
    struct block block;
    bool ok = block_create(&block, input->type);
    int64_t count = 0;
    for (int64_t got = BLOCK; ok && got == BLOCK; count += got) {
        got = input_read(input, count, BLOCK, block);
        ok = got >= 0 &&
             scratch_write(&input->spooled_values, count * size, block.value,
                           (size_t)(got * size)) &&
             (!input->has_gaps ||
              scratch_write(&input->spooled_present, count, block.present, (size_t)got));
    }
    block_destroy(block);
    if (ok && input->count == UNKNOWN)
        input_set_count(input, count);
    input->spooled = true;
    input->sequential = false;
    return ok;
}
