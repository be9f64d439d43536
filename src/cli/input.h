/* One INPUT of the command line: an array of numbers, whatever the format of its file. */
#ifndef SAMESUM_CLI_INPUT_H
#define SAMESUM_CLI_INPUT_H

#include "element.h"
#include "file.h"

enum {
    MAX_INPUTS = 2,
    MAX_DIMENSIONS = 64, /* NumPy's limit */
    BLOCK = 1 << 18      /* the most elements that are read at once */
};

enum { UNKNOWN = -1 };

struct input_options {
    struct element raw;
    const char *column, *missing;
    char delimiter, decimal; /* 0 if not given */
    int64_t header_lines;    /* or UNKNOWN */
};

/* Elements in memory. A fill value keeps its place, so that inputs stay in step. */
struct block {
    double *value;
    bool *fill;
};

enum input_format { FORMAT_TEXT, FORMAT_RAW, FORMAT_NPY, FORMAT_NETCDF };

struct input {
    const char *name; /* for messages */
    char *path;
    const char *selector; /* what follows the path's colon, or null */
    struct file file;
    enum input_format format;

    /* The format's open function sets the rest. */
    enum element_kind kind; /* of the values, once unpacked */
    bool stores_integers;   /* so that a NaN stands for a value too large to widen */
    int64_t count;          /* or UNKNOWN, for text and raw streams */
    int rank;               /* or UNKNOWN, for text and raw files, which are plain sequences */
    int64_t extent[MAX_DIMENSIONS];
    bool column_major;
    void *state;

    /* Read up to n elements, from number `first` in the file's own order. Returns how many there
       were, or -1. `fill` is all false on entry. A stream must be read in order. */
    int64_t (*read)(struct input *input, int64_t first, int64_t n, struct block block);
    void (*close)(struct input *input);
};

/* The input must be closed whether or not this succeeds. */
bool input_open(struct input *input, const char *name, const struct input_options *options);
void input_close(struct input *input);

/* input->read, which also clears `fill` and refuses integers that cannot be read exactly. */
int64_t input_read(struct input *input, int64_t first, int64_t n, struct block block);

/* ---- For and from the formats --------------------------------------------------------------- */

/* Set `count` from the extents, unless its bytes would overflow. */
bool input_count_elements(struct input *input, struct element element);

bool raw_open(struct input *input, struct element element, int64_t offset);
bool npy_open(struct input *input);
bool netcdf_open(struct input *input);
bool text_open(struct input *input, const struct input_options *options);

/* The version of libnetcdf, or null in a build without it. */
const char *netcdf_library(void);

/* Text has no index, so ranks divide it by bytes. This narrows the input to this rank's lines. */
bool text_take_share(struct input *input);

/* Collective: count the values in each share, so that `count` is known and reads can seek. */
bool text_index(struct input *input);

/* The part of this rank's text that has been read, from 0 to 1; negative for a stream. */
double text_progress(const struct input *input);

#endif
