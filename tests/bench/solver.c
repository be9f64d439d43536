/* Times a fused update and a block dot product from memory, interleaved with the OpenBLAS calls
   that they replace. Usage: solver [N|2^K], the elements in the longest vector. */
#include "cpu_data.h"
#include "cpu_harness.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <omp.h>
#include <samesum_solver.h>
#include <stdio.h>
#include <stdlib.h>

enum { BLOCK = 8, FROM_MEMORY = 1 << 25 };
enum { ROUNDED, ACCUMULATORS, BLAS, CONTENDERS };

static double rounded[BLOCK][BLOCK];
static samesum_accumulator accumulators[BLOCK][BLOCK];

/* A block's vectors lie end to end in x and y. */
struct job {
    const char *name, *peer;
    void (*run)(int contender, const struct job *job);
    int64_t n;
    double *x, *y;
};

static samesum_view results(int contender, int64_t side)
{
    samesum_view view = {sizeof view, rounded,      SAMESUM_F64, SAMESUM_HOST,
                         2,           {side, side}, {BLOCK, 1}};
    if (contender == ACCUMULATORS) {
        view.data = accumulators;
        view.type = SAMESUM_ACCUMULATOR;
    }
    return view;
}

/* So small a coefficient leaves the norm as it was, to many digits. */
static void axpy_and_norm(int contender, const struct job *job)
{
    double alpha = 0x1p-40;
    if (contender == BLAS) {
        cblas_daxpy((blasint)job->n, alpha, job->x, 1, job->y, 1);
        rounded[0][0] = cblas_ddot((blasint)job->n, job->y, 1, job->y, 1);
        return;
    }
    samesum_view a = samesum_scalar(&alpha, SAMESUM_F64, SAMESUM_HOST), yy = results(contender, 1);
    samesum_view x = samesum_vector(job->x, SAMESUM_F64, SAMESUM_HOST, job->n, 1);
    samesum_view y = samesum_vector(job->y, SAMESUM_F64, SAMESUM_HOST, job->n, 1);
    if (samesum_axpy_sumsq(NULL, &a, &x, &y, &yy))
        die(samesum_last_error());
}

static void block_dot(int contender, const struct job *job)
{
    samesum_view x[BLOCK], y[BLOCK], result = results(contender, BLOCK);
    for (int i = 0; i < BLOCK; i++) {
        x[i] = samesum_vector(job->x + i * job->n, SAMESUM_F64, SAMESUM_HOST, job->n, 1);
        y[i] = samesum_vector(job->y + i * job->n, SAMESUM_F64, SAMESUM_HOST, job->n, 1);
    }
    if (contender == BLAS)
        for (int i = 0; i < BLOCK; i++)
            for (int j = 0; j < BLOCK; j++)
                rounded[i][j] = cblas_ddot((blasint)job->n, x[i].data, 1, y[j].data, 1);
    else if (samesum_block_dot(NULL, SAMESUM_DOT, BLOCK, x, BLOCK, y, &result))
        die(samesum_last_error());
}

/* The other pool's threads first have two milliseconds to stop spinning. */
static double sample(int contender, const void *job, int threads)
{
    double begun = seconds_on(CLOCK_MONOTONIC);
    while (threads > 1 && seconds_on(CLOCK_MONOTONIC) < begun + 0.002)
        continue;
    begun = seconds_on(CLOCK_MONOTONIC);
    ((const struct job *)job)->run(contender, job);
    return seconds_on(CLOCK_MONOTONIC) - begun;
}

/* All three must be near each other, which shows that they do the same work. */
static void check(const struct job *job, int side)
{
    double value[CONTENDERS], scale = (double)job->n;
    for (int contender = 0; contender < CONTENDERS; contender++) {
        job->run(contender, job);
        value[contender] = contender == ACCUMULATORS
                               ? samesum_accumulator_round_double(&accumulators[side - 1][0])
                               : rounded[side - 1][0];
        if (!(fabs(value[contender] - value[ROUNDED]) < 1e-9 * scale))
            die("the contenders' results are far apart");
    }
}

int main(int argc, char **argv)
{
    static const char usage[] = "Usage: solver [N|2^K]";
    const int64_t n = argc > 1 ? parse_count(argv[1], INT32_MAX, usage) : FROM_MEMORY;
    if (argc > 2 || n < BLOCK)
        die(usage);
    restart_with_settings(argv, NULL);
    double *x = allocate_pages((size_t)n * sizeof *x), *y = allocate_pages((size_t)n * sizeof *y);
    data_fill(0, SAMESUM_F64, n, x, y);
    const struct job jobs[] = {{"axpy and norm", "daxpy, ddot", axpy_and_norm, n, x, y},
                               {"8 by 8 block dot", "64 ddot", block_dot, n / BLOCK, x, y}};

    printf("samesum %s with %s, beside OpenBLAS with its %s kernels. Medians of interleaved runs,\n"
           "on normal random doubles. The ratios are times over OpenBLAS's.\n\n"
           "operation                n threads milliseconds  OpenBLAS    rounded accumulators\n",
           samesum_version(), samesum_context_target(NULL), openblas_get_corename());
    for (const struct job *job = jobs; job < jobs + sizeof jobs / sizeof *jobs; job++) {
        for (int threads = 1; threads <= 2; threads++) {
            double median[CONTENDERS];
            omp_set_num_threads(threads);
            openblas_set_num_threads(threads);
            check(job, job->run == block_dot ? BLOCK : 1);
            take_turns(sample, job, threads, CONTENDERS, 1.5, median);
            printf("%-16s %9" PRId64 " %7d %12.2f  %-11s %7.2f %12.2f\n", job->name, job->n,
                   threads, 1e3 * median[ROUNDED], job->peer, median[ROUNDED] / median[BLAS],
                   median[ACCUMULATORS] / median[BLAS]);
        }
    }
    free(x);
    free(y);
    return EXIT_SUCCESS;
}
