/* The speed at which the OpenMP threads can read memory and do nothing with it. */
#include "cpu_bandwidth.h"

#include "cpu_harness.h"

#include <math.h>

/* A core's prefetchers may need several streams to reach its limit: order k reads 2^k at once. */
enum { ORDERS = 4, LANES = 16 };

struct words {
    const uint64_t *at;
    int64_t n;
};

BEST_VECTORS static uint64_t sum_streams(const uint64_t *words, int64_t n, int streams)
{
    uint64_t lane[LANES] = {0}, sum = 0;
    int64_t length = n / streams / LANES * LANES;
    for (int64_t i = 0; i < length; i += LANES)
        for (int stream = 0; stream < streams; stream++)
#pragma omp simd
            for (int j = 0; j < LANES; j++)
                lane[j] += words[stream * length + i + j];
    for (int64_t i = streams * length; i < n; i++)
        sum += words[i];
    for (int j = 0; j < LANES; j++)
        sum += lane[j];
    return sum;
}

static uint64_t sum_words(const struct words *words, int order, int threads)
{
    uint64_t sum = 0;
#pragma omp parallel for num_threads(threads) reduction(+ : sum)
    for (int part = 0; part < threads; part++) {
        int64_t begin = words->n * part / threads, end = words->n * (part + 1) / threads;
        sum += sum_streams(words->at + begin, end - begin, 1 << order);
    }
    return sum;
}

static double sample(int order, const void *words, int threads)
{
    double begun = seconds_on(CLOCK_MONOTONIC);
    volatile uint64_t sum = sum_words(words, order, threads);
    (void)sum;
    return seconds_on(CLOCK_MONOTONIC) - begun;
}

double seconds_to_read(const uint64_t *words, int64_t n, int threads, double seconds)
{
    const struct words all = {words, n};
    uint64_t sum = 0;
    for (int64_t i = 0; i < n; i++)
        sum += words[i];
    for (int order = 0; order < ORDERS; order++)
        if (sum_words(&all, order, threads) != sum)
            die("the bandwidth loop does not read each word once");

    double median[ORDERS], least = INFINITY;
    take_turns(sample, &all, threads, ORDERS, seconds, median);
    for (int order = 0; order < ORDERS; order++)
        least = fmin(least, median[order]);
    return least;
}
