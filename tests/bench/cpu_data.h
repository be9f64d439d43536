/* The inputs of the CPU benchmarks. They do not depend on the number of threads that make them. */
#ifndef BENCH_CPU_DATA_H
#define BENCH_CPU_DATA_H

#include <samesum.h>

enum data {
    DATA_NORMAL,
    DATA_UNIFORM,
    DATA_POSITIVE,
    DATA_INTEGERS,
    DATA_HALF_ZEROS,
    DATA_GROWING,
    DATA_SPREAD,
    DATA_WORST,
    DATA_KINDS
};

const char *data_name(enum data kind);

/* DATA_KINDS if there is none. */
enum data data_named(const char *name);

const char *data_type_name(samesum_type type);

/* The spread of DATA_SPREAD. */
int data_usual_binades(samesum_type type);

/* y is normal random, unless the kind needs something else of it. */
void data_fill(enum data kind, samesum_type type, int64_t n, void *x, void *y);

/* x is normal random, times a power of two drawn evenly from `binades` around 1. */
void data_spread(int binades, samesum_type type, int64_t n, void *x, void *y);

static inline double data_at(const void *array, samesum_type type, int64_t i)
{
    return type == SAMESUM_F32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

static inline void data_store(void *array, samesum_type type, int64_t i, double value)
{
    if (type == SAMESUM_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

#endif
