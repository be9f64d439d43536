/* A clock and a median, for the tuner and the benchmarks. */
#ifndef BASE_TIMING_H
#define BASE_TIMING_H

#include <stdlib.h>
#include <time.h>

/* Seconds. omp_get_wtime() may count only whole microseconds. */
static inline double timing_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline int timing_compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the times. */
static inline double timing_median(double *seconds, int count)
{
    qsort(seconds, (size_t)count, sizeof *seconds, timing_compare);
    return (seconds[(count - 1) / 2] + seconds[count / 2]) / 2;
}

#endif
