/* Times samesum on the CPU, interleaved with OpenBLAS and a plain OpenMP reduction. */
#include "cpu_data.h"
#include "cpu_harness.h"
#include "cpu_plain.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "Usage: cpu [--op sum|asum|dot|nrm2] [--type f32|f64] [--size N|2^K] [--threads N]\n"
    "           [--data normal|uniform|positive|integers|half-zeros|growing|spread|worst]\n"
    "           [--core NAME] [--seconds S]\n"
    "The first five each choose one case. --core forces OpenBLAS's kernels, as SAMESUM_ISA does\n"
    "samesum's. --seconds is the time to spend on a row (0.3).\n";

enum { IN_CACHE = 1 << 15, FROM_MEMORY = 1 << 25 };
enum { SAMPLE_ELEMENTS = 1 << 20, CALL_ELEMENTS = 128 };

/* Two thread pools share the cores. Each is told to stop spinning within a millisecond, and has
   this long to do so before the other is timed. */
static const double settle_seconds = 0.002;

static struct {
    const char *op, *type, *data, *core;
    int64_t size, threads;
    double seconds;
} chosen = {.seconds = 0.3};

/* BLAS has no plain sum, and its nrm2 is slow by design, so asum stands in for both. */
static const struct pairing {
    const char *name, *blas_name;
    samesum_op op, blas_op;
    bool on_all_data;
} pairings[] = {
    {"sum", "asum", SAMESUM_SUM, SAMESUM_ASUM, true},
    {"asum", "asum", SAMESUM_ASUM, SAMESUM_ASUM, false},
    {"dot", "dot", SAMESUM_DOT, SAMESUM_DOT, true},
    {"nrm2", "asum", SAMESUM_NRM2, SAMESUM_ASUM, false},
    {"nrm2", "nrm2", SAMESUM_NRM2, SAMESUM_NRM2, false},
};

struct job {
    const struct pairing *pairing;
    samesum_type type;
    int64_t n;
    const void *x, *y;
};

static double by_one_line(const struct job *job)
{
    bool narrow = job->type == SAMESUM_F32;
    const void *x = job->x, *y = job->y;
    switch (job->pairing->op) {
    case SAMESUM_SUM:
        return narrow ? samesum_ssum(job->n, x, 1) : samesum_dsum(job->n, x, 1);
    case SAMESUM_ASUM:
        return narrow ? samesum_sasum(job->n, x, 1) : samesum_dasum(job->n, x, 1);
    case SAMESUM_DOT:
        return narrow ? samesum_sdot(job->n, x, 1, y, 1) : samesum_ddot(job->n, x, 1, y, 1);
    default:
        return narrow ? samesum_snrm2(job->n, x, 1) : samesum_dnrm2(job->n, x, 1);
    }
}

static double by_context(samesum_context *context, samesum_op op, const struct job *job)
{
    samesum_accumulator sum;
    samesum_view x = samesum_vector(job->x, job->type, SAMESUM_HOST, job->n, 1);
    samesum_view y = samesum_vector(job->y, job->type, SAMESUM_HOST, job->n, 1);
    samesum_view result = samesum_scalar(&sum, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
    if (samesum_reduce(context, op, &x, op == SAMESUM_DOT ? &y : NULL, &result, NULL))
        die(samesum_last_error());
    bool root = op == SAMESUM_NRM2;
    if (job->type == SAMESUM_F32)
        return root ? samesum_accumulator_sqrt_float(&sum) : samesum_accumulator_round_float(&sum);
    return root ? samesum_accumulator_sqrt_double(&sum) : samesum_accumulator_round_double(&sum);
}

static double by_accumulator(const struct job *job)
{
    return by_context(NULL, job->pairing->op, job);
}

static double by_blas(const struct job *job)
{
    bool narrow = job->type == SAMESUM_F32;
    blasint n = (blasint)job->n;
    const void *x = job->x, *y = job->y;
    if (job->pairing->blas_op == SAMESUM_DOT)
        return narrow ? cblas_sdot(n, x, 1, y, 1) : cblas_ddot(n, x, 1, y, 1);
    if (job->pairing->blas_op == SAMESUM_NRM2)
        return narrow ? cblas_snrm2(n, x, 1) : cblas_dnrm2(n, x, 1);
    return narrow ? cblas_sasum(n, x, 1) : cblas_dasum(n, x, 1);
}

static double by_plain(const struct job *job)
{
    return plain_reduce(job->pairing->op, job->type, job->n, job->x, job->y);
}

enum { ONE_LINE, ACCUMULATOR, BLAS, PLAIN, CONTENDERS };
static double (*const contenders[CONTENDERS])(const struct job *) = {by_one_line, by_accumulator,
                                                                     by_blas, by_plain};

/* samesum must give the reference path's bits. The peers must be near, which shows that they do
   the same work, unless the data overflows them. */
static void check(const struct job *job, double exact)
{
    samesum_op op = job->pairing->op, blas_op = job->pairing->blas_op;
    if (by_one_line(job) != exact || by_accumulator(job) != exact)
        die("samesum's result differs from that of its reference path");
    double of_blas = blas_op == op ? exact : by_context(NULL, blas_op, job);
    double tolerance = job->type == SAMESUM_F32 ? 0.05 : 1e-9;
    double scale = op == SAMESUM_NRM2 ? exact : by_context(NULL, SAMESUM_ASUM, job);
    double blas = by_blas(job), plain = by_plain(job);
    if (isfinite(blas) && fabs(blas - of_blas) > tolerance * fmax(scale, fabs(of_blas)))
        die("OpenBLAS's result is far from the exact one");
    if (isfinite(plain) && fabs(plain - exact) > tolerance * fmax(scale, fabs(exact)))
        die("the plain reduction's result is far from the exact one");
}

/* Without sleeping, which would let the core slow down. */
static void settle(void)
{
    double end = seconds_on(CLOCK_MONOTONIC) + settle_seconds;
    while (seconds_on(CLOCK_MONOTONIC) < end)
        continue;
}

/* The seconds of one call. An untimed call first wakes the contender's threads. */
static double sample(int contender, const void *of_job, int threads)
{
    const struct job *job = of_job;
    int64_t calls = 1 + SAMPLE_ELEMENTS / (job->n + CALL_ELEMENTS);
    if (threads > 1)
        settle();
    if (job->n < FROM_MEMORY)
        contenders[contender](job);
    double begun = seconds_on(CLOCK_MONOTONIC);
    for (int64_t i = 0; i < calls; i++) {
        volatile double result = contenders[contender](job);
        (void)result;
    }
    return (seconds_on(CLOCK_MONOTONIC) - begun) / (double)calls;
}

/* Whether any other thread, all of them asleep beforehand, does a real share of the work. */
static bool blas_uses_threads(const struct job *job)
{
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    double all = seconds_on(CLOCK_PROCESS_CPUTIME_ID), mine = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 3; i++)
        sample(BLAS, job, 1);
    mine = seconds_on(CLOCK_THREAD_CPUTIME_ID) - mine;
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL); /* a thread is charged as it stops */
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - all > 1.25 * mine + 1e-4;
}

static void time_row(const struct job *job, const char *data, int threads)
{
    double median[CONTENDERS];
    take_turns(sample, job, threads, CONTENDERS, chosen.seconds, median);

    bool narrow = job->type == SAMESUM_F32;
    int64_t bytes = job->n * (narrow ? 4 : 8) * (job->pairing->op == SAMESUM_DOT ? 2 : 1);
    printf("%-5s %s %-10s %9" PRId64 " %7d %12.3f %6.1f  %c%-4s %-8s %9.2f %11.2f %8.2f\n",
           job->pairing->name, narrow ? "f32 " : "f64 ", data, job->n, threads,
           1e6 * median[ONE_LINE], 1e-9 * (double)bytes / median[ONE_LINE], narrow ? 's' : 'd',
           job->pairing->blas_name, threads > 1 && blas_uses_threads(job) ? "threaded" : "serial",
           median[ONE_LINE] / median[BLAS], median[ACCUMULATOR] / median[BLAS],
           median[ONE_LINE] / median[PLAIN]);
    fflush(stdout);
}

/* Unless it is asked for more, the run takes the special data only for the main cases, on one
   thread. Returns the number of rows. */
static int run_data(samesum_context *reference, int kind, samesum_type type, int64_t n, void *x,
                    void *y)
{
    int rows = 0;
    for (size_t i = 0; i < sizeof pairings / sizeof *pairings; i++) {
        struct job job = {&pairings[i], type, n, x, y};
        if (!matches(chosen.op, job.pairing->name) ||
            (kind > 0 && !chosen.op && !job.pairing->on_all_data) ||
            (kind > 0 && !chosen.size && n != IN_CACHE && n != FROM_MEMORY))
            continue;
        if (rows == 0)
            data_fill(kind, type, n, x, y);
        double exact = by_context(reference, job.pairing->op, &job);
        int most = chosen.threads ? (int)chosen.threads : n < IN_CACHE || kind > 0 ? 1 : 2;
        for (int threads = chosen.threads ? most : 1; threads <= most; threads++, rows++) {
            omp_set_num_threads(threads);
            openblas_set_num_threads(threads);
            check(&job, exact);
            time_row(&job, data_name(kind), threads);
        }
    }
    return rows;
}

static void parse_options(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2) {
        const char *name = argv[i], *value = argv[i + 1];
        if (!value)
            die(usage);
        if (strcmp(name, "--op") == 0)
            chosen.op = value;
        else if (strcmp(name, "--type") == 0)
            chosen.type = value;
        else if (strcmp(name, "--data") == 0)
            chosen.data = value;
        else if (strcmp(name, "--core") == 0)
            chosen.core = value;
        else if (strcmp(name, "--size") == 0)
            chosen.size = parse_count(value, INT32_MAX, usage);
        else if (strcmp(name, "--threads") == 0)
            chosen.threads = parse_count(value, 1024, usage);
        else if (strcmp(name, "--seconds") != 0 || !((chosen.seconds = strtod(value, NULL)) > 0))
            die(usage);
    }
}

int main(int argc, char **argv)
{
    parse_options(argc, argv);
    restart_with_settings(argv, chosen.core);

    const int64_t sizes[] = {16, 1000, IN_CACHE, 1 << 20, FROM_MEMORY};
    size_t bytes = (size_t)(chosen.size ? chosen.size : FROM_MEMORY) * sizeof(double);
    void *x = allocate_pages(bytes), *y = allocate_pages(bytes);
    samesum_context *reference;
    if (samesum_context_create(&reference, "cpu") ||
        samesum_context_set_isa(reference, "reference"))
        die(samesum_last_error());

    printf(
        "samesum %s with %s, beside %s with its %s kernels.\n"
        "Medians of interleaved runs. Times are the one-line call's. The ratios are its time, and\n"
        "that of filling and rounding an accumulator, over OpenBLAS's, and its time over a plain "
        "loop's.\n\n",
        samesum_version(), samesum_context_target(NULL), openblas_get_config(),
        openblas_get_corename());
    printf("op    type data               n threads microseconds   GB/s  OpenBLAS        one-line "
           "accumulator vs plain\n");
    int rows = 0;
    for (int kind = 0; data_name(kind); kind++)
        for (samesum_type type = SAMESUM_F64; type >= SAMESUM_F32; type--)
            for (size_t i = 0; i < (chosen.size ? 1 : sizeof sizes / sizeof *sizes); i++)
                if (matches(chosen.data, data_name(kind)) &&
                    matches(chosen.type, type == SAMESUM_F32 ? "f32" : "f64"))
                    rows +=
                        run_data(reference, kind, type, chosen.size ? chosen.size : sizes[i], x, y);
    samesum_context_destroy(reference);
    free(x);
    free(y);
    if (rows == 0)
        die(usage);
    return EXIT_SUCCESS;
}
