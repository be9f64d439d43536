/* The inputs of the CPU benchmark. */
#ifndef BENCH_CPU_DATA_H
#define BENCH_CPU_DATA_H

#include <samesum.h>

/* Null past the last. The first is "normal". */
const char *data_name(int kind);

/* y is normal random, unless the kind needs something else of it. */
void data_fill(int kind, samesum_type type, int64_t n, void *x, void *y);

#endif
