/* Times a user's own loop over data in memory with each way to accumulate, against the same loop
   with reduction(+). It is built as a user would build it: with the compiler's default target.
   Usage: kernel [ELEMENTS] */
#include "../support/random.h"
#include "base/timing.h"

#include <math.h>
#include <samesum/kernel.h>
#include <stdio.h>

enum { ROUNDS = 9, WAYS = 3 };

/* The terms: a value that the loop computes, or the exact product of two elements. */
static inline double computed(double x)
{
    return 0.5 * x - 1;
}

static double plain_sum(int64_t n, const double *x, const double *y)
{
    (void)y;
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < n; i++)
        sum += computed(x[i]);
    return sum;
}

static double plain_dot(int64_t n, const double *x, const double *y)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < n; i++)
        sum += x[i] * y[i];
    return sum;
}

static double light_sum(int64_t n, const double *x, const double *y)
{
    (void)y;
    samesum_accumulator sum = {{0}};
#pragma omp parallel
    {
        samesum_light light = samesum_light_begin(&sum);
#pragma omp for nowait
        for (int64_t i = 0; i < n; i++)
            samesum_light_add(&light, computed(x[i]));
        samesum_light_flush(&light);
    }
    return samesum_accumulator_round_double(&sum);
}

static double light_dot(int64_t n, const double *x, const double *y)
{
    samesum_accumulator sum = {{0}};
#pragma omp parallel
    {
        samesum_light light = samesum_light_begin(&sum);
#pragma omp for nowait
        for (int64_t i = 0; i < n; i++)
            samesum_light_add_product(&light, x[i], y[i]);
        samesum_light_flush(&light);
    }
    return samesum_accumulator_round_double(&sum);
}

static double clause_sum(int64_t n, const double *x, const double *y)
{
    (void)y;
    samesum_accumulator sum = {{0}};
#pragma omp parallel for reduction(samesum : sum)
    for (int64_t i = 0; i < n; i++)
        samesum_private_add(&sum, computed(x[i]));
    return samesum_accumulator_round_double(&sum);
}

static double clause_dot(int64_t n, const double *x, const double *y)
{
    samesum_accumulator sum = {{0}};
#pragma omp parallel for reduction(samesum : sum)
    for (int64_t i = 0; i < n; i++)
        samesum_private_add_product(&sum, x[i], y[i]);
    return samesum_accumulator_round_double(&sum);
}

static const struct loop {
    const char *name;
    double (*way[WAYS])(int64_t, const double *, const double *);
} loops[] = {{"sum", {plain_sum, light_sum, clause_sum}},
             {"dot", {plain_dot, light_dot, clause_dot}}};

static double uniform(void)
{
    return (double)((random_bits() >> 11) + 1) * 0x1p-53;
}

/* Normal values, each scaled by a power of two from a range of `binades`. */
static void fill(int64_t n, double *values, int binades)
{
    for (int64_t i = 0; i < n; i++)
        values[i] = ldexp(sqrt(-2 * log(uniform())) * cos(6.283185307179586 * uniform()),
                          random_between(0, binades));
}

/* The ways take turns, so that a slow spell of the machine falls on all. Returns whether the two
   exact ones agree. */
static bool measure(const struct loop *loop, int binades, int threads, int64_t n, const double *x,
                    const double *y)
{
    double seconds[WAYS][ROUNDS], result[WAYS];
    omp_set_num_threads(threads);
    for (int round = 0; round < ROUNDS; round++) {
        for (int way = 0; way < WAYS; way++) {
            const double begin = timing_now();
            result[way] = loop->way[way](n, x, y);
            seconds[way][round] = timing_now() - begin;
        }
    }
    const double plain = timing_median(seconds[0], ROUNDS);
    printf("%-4s %7d %7d %17.2f %6.2f %18.2f\n", loop->name, binades, threads,
           1e9 * plain / (double)n, timing_median(seconds[1], ROUNDS) / plain,
           timing_median(seconds[2], ROUNDS) / plain);
    return result[1] == result[2];
}

int main(int argc, char **argv)
{
    char *end = NULL;
    const int64_t n = argc > 1 ? strtoll(argv[1], &end, 10) : INT64_C(1) << 25;
    if (argc > 2 || n < 1 || (end && *end)) {
        fprintf(stderr, "usage: %s [ELEMENTS]\n", argv[0]);
        return 2;
    }
    double *x = calloc((size_t)n, 2 * sizeof *x);
    if (!x) {
        fprintf(stderr, "%s: no memory for %lld elements\n", argv[0], (long long)n);
        return 1;
    }
    const int most = omp_get_max_threads(), spreads[] = {0, 100};
    bool agree = true;
    random_seed(1);
    fill(n, x + n, 0);
    printf("%lld doubles; times as multiples of reduction(+)'s\n", (long long)n);
    puts("loop binades threads reduction(+) (ns)  light reduction(samesum)");
    for (int spread = 0; spread < 2; spread++) {
        fill(n, x, spreads[spread]);
        for (int i = 0; i < 2; i++) {
            agree &= measure(&loops[i], spreads[spread], 1, n, x, x + n);
            if (most > 1)
                agree &= measure(&loops[i], spreads[spread], most, n, x, x + n);
        }
    }
    free(x);
    if (!agree)
        fprintf(stderr, "%s: the exact sums differ\n", argv[0]);
    return !agree;
}
