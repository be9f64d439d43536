/* The speed at which the OpenMP threads can read memory and do nothing with it. */
#ifndef BENCH_CPU_BANDWIDTH_H
#define BENCH_CPU_BANDWIDTH_H

#include <stdint.h>

/* The median seconds to read n words that have been written, in the fastest of a few orders. */
double seconds_to_read(const uint64_t *words, int64_t n, int threads, double seconds);

#endif
