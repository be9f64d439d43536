/* The numbers of a text file, row by row: past its title and header, from the chosen column. */
#ifndef SAMESUM_CLI_TABLE_H
#define SAMESUM_CLI_TABLE_H

#include "dialect.h"
#include "input.h"
#include "lines.h"

struct table {
    struct lines lines;
    struct dialect dialect;
    const struct input_options *options;
    bool total_noted, missing_is_number;
    double missing_number;

    int64_t column;               /* from 0, or UNKNOWN for every field */
    int64_t min_width, max_width; /* the fields that a row may have */
    int64_t start, end;           /* the rows that start between these positions are read */
    struct fields row;            /* what is left of the current row, */
    int64_t values_left;          /* and how many of those fields are values */
};

/* `column` is a name, a number from 1, "all" or null. Close the lines even after a failure. */
bool table_open(struct table *table, struct file *file, const char *column,
                const struct input_options *options);

/* Read only the rows that start from `begin` up to `end`. */
bool table_seek(struct table *table, int64_t begin, int64_t end);

/* Returns 1 with a value or a fill value, 0 at the end, or -1. */
int table_next(struct table *table, double *value, bool *fill);

#endif
