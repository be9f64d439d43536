/* One INPUT of the command line: an array of numbers, whatever the format of its file. */
#ifndef SAMESUM_CLI_INPUT_H
#define SAMESUM_CLI_INPUT_H

#include "element.h"
#include "file.h"
#include "names.h"
#include "scratch.h"
#include "shape.h"

enum { BLOCK = 1 << 18 }; /* the most elements that are read at once */

enum totals { TOTALS_REFUSE, TOTALS_SKIP, TOTALS_READ };

struct input_options {
    struct element raw;
    const char *column, *missing;
    char delimiter, decimal; /* 0 if not given */
    int64_t header_lines;    /* or UNKNOWN */
    enum totals totals;
};

/* What is made of the numbers in a text. */
enum text_form {
    TEXT_LIST,     /* a plain sequence */
    TEXT_GRID,     /* rows by columns */
    TEXT_VARIABLES /* the same, unless the column is "all"; by default, each column of numbers */
};

/* Elements in memory, in native byte order. A fill value keeps its place, and is not `present`. */
struct block {
    void *value;
    bool *present;
};

bool block_create(struct block *block, samesum_type type);
void block_destroy(struct block block);

enum input_format { FORMAT_TEXT, FORMAT_RAW, FORMAT_NPY, FORMAT_NETCDF };

struct input {
    const char *name; /* for messages */
    char *path;
    const char *selector; /* what follows the path's colon, or null */
    struct file file;
    enum input_format format;
    bool spooled;
    struct scratch spooled_values, spooled_present;

    /* The format's open function sets the rest. */
    samesum_type type;  /* of the values, once unpacked */
    bool has_gaps;      /* if not, a block's `present` means nothing */
    bool sequential;    /* it cannot, or only slowly, be read out of order */
    int64_t count;      /* or UNKNOWN, for text and raw streams */
    struct shape shape; /* a grid of text has 0 rows until its count is known */
    bool column_major;
    void *state;

    /* Read up to n elements, from number `first` in the file's own order. Returns how many there
       were, or -1. */
    int64_t (*read)(struct input *input, int64_t first, int64_t n, struct block block);
    void (*close)(struct input *input);
};

/* The input must be closed whether or not this succeeds. */
bool input_open(struct input *input, const char *name, const struct input_options *options,
                enum text_form form);
void input_close(struct input *input);

int64_t input_read(struct input *input, int64_t first, int64_t n, struct block block);

/* Copy an unread input to scratch space, so that it has a count and can be read in any order. */
bool input_spool(struct input *input);

/* If `name` is that of a NetCDF file, add the selector of each variable of numbers in it. */
bool input_variables(const char *name, struct names *variables);

/* ---- For and from the formats --------------------------------------------------------------- */

/* Set `count` from the shape, unless it is too large. */
bool input_count_elements(struct input *input);

/* Set a count that was unknown. */
void input_set_count(struct input *input, int64_t count);

bool raw_open(struct input *input, struct element element, int64_t offset);
bool npy_open(struct input *input);
bool netcdf_open(struct input *input);
bool netcdf_variables(struct file *file, struct names *variables);
bool text_open(struct input *input, const struct input_options *options, enum text_form form);

/* The version of libnetcdf, or null in a build without it. */
const char *netcdf_library(void);

/* The names of the columns that a text was opened for as TEXT_VARIABLES; none if it is a list. */
const struct names *text_variables(const struct input *input);

/* Text has no index, so ranks divide it by bytes. This narrows the input to this rank's lines. */
bool text_take_share(struct input *input);

/* Collective: count the values in each share, so that `count` is known and reads can seek. */
bool text_index(struct input *input);

/* The part of this rank's text that has been read, from 0 to 1; negative for a stream. */
double text_progress(const struct input *input);

#endif
