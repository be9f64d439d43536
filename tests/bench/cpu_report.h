/* Holds the CPU benchmark's times to their targets, and gives them as a table and as CSV. */
#ifndef BENCH_CPU_REPORT_H
#define BENCH_CPU_REPORT_H

#include "cpu_row.h"

const char *op_name(samesum_op op);

void report_begin(void);

/* The title is printed with the part's first row, if it has any. */
void report_part(const char *name, const char *title);

void report_row(const struct row *row, const struct times *times);
void report_bandwidth(int64_t bytes, int threads, double seconds);

/* Writes the CSV, unless the path is null. Dies if there was no row. */
void report_end(const char *csv_path);

#endif
