/* The right results of the array benchmark's jobs, from accumulators, one term at a time. */
#include "array_exact.h"

#include "cpu_data.h"
#include "cpu_harness.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

int64_t outputs_of(const struct job *job)
{
    switch (job->kind) {
    case COMPLEX_SUM:
        return 2;
    case ROW_SUMS:
        return job->n / job->width;
    case COLUMN_SUMS:
    case SCATTER:
        return job->width;
    case SCAN:
        return job->n;
    default:
        return 1;
    }
}

static void put(const struct job *job, int64_t output, const samesum_accumulator *sum)
{
    if (job->real == SAMESUM_F32)
        ((float *)job->out)[output] = samesum_accumulator_round_float(sum);
    else
        ((double *)job->out)[output] = samesum_accumulator_round_double(sum);
}

static void add_terms(const struct job *job, samesum_accumulator *sum, int64_t begin, int64_t end,
                      int64_t step)
{
    bool masked = job->kind == MASKED || job->kind == MASKED_WEIGHTED;
    bool weighted = job->kind == WEIGHTED || job->kind == MASKED_WEIGHTED;
    samesum_accumulator_clear(sum);
    for (int64_t i = begin; i < end; i += step)
        if (!masked || job->mask[i])
            samesum_accumulator_add_product(sum, data_at(job->x, job->real, i),
                                            weighted ? data_at(job->weights, job->real, i) : 1);
}

static void put_sum(const struct job *job, int64_t output, int64_t begin, int64_t end, int64_t step)
{
    samesum_accumulator sum;
    add_terms(job, &sum, begin, end, step);
    put(job, output, &sum);
}

static void whole_sum(const struct job *job)
{
    samesum_accumulator total;
    samesum_accumulator_clear(&total);
#pragma omp parallel
    {
        int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
        samesum_accumulator sum;
        add_terms(job, &sum, job->n * thread / threads, job->n * (thread + 1) / threads, 1);
#pragma omp critical
        samesum_accumulator_merge(&total, &sum);
    }
    put(job, 0, &total);
}

/* The first of equals, with -0 below +0. */
static void extreme(const struct job *job)
{
    double sign = job->kind == MIN ? -1 : 1, best = -INFINITY;
    for (int64_t i = 0; i < job->n; i++) {
        double value = sign * data_at(job->x, job->real, i);
        if (value > best || (value == best && signbit(best) && !signbit(value))) {
            best = value;
            *job->index = i;
        }
    }
    data_store(job->out, job->real, 0, sign * best);
}

static void scan(const struct job *job)
{
    samesum_accumulator sum;
    samesum_accumulator_clear(&sum);
    for (int64_t i = 0; i < job->n; i++) {
        samesum_accumulator_add(&sum, data_at(job->x, job->real, i));
        put(job, i, &sum);
    }
}

/* Sorts the terms by cell, by counting. */
static void scatter(const struct job *job)
{
    size_t bytes = (size_t)(job->width + 1) * sizeof(int64_t);
    int64_t *begin = memset(allocate_pages(bytes), 0, bytes);
    void *terms = allocate_pages((size_t)job->n * sizeof(double));
    for (int64_t i = 0; i < job->n; i++)
        begin[job->cell[i]]++;
    for (int64_t cell = 0; cell < job->width; cell++)
        begin[cell + 1] += begin[cell];
    for (int64_t i = 0; i < job->n; i++)
        data_store(terms, job->real, --begin[job->cell[i]], data_at(job->x, job->real, i));

    struct job sorted = *job;
    sorted.x = terms;
#pragma omp parallel for
    for (int64_t cell = 0; cell < job->width; cell++)
        put_sum(&sorted, cell, begin[cell], begin[cell + 1], 1);
    free(begin);
    free(terms);
}

void exact_run(const struct job *job)
{
    int64_t outputs = outputs_of(job);
    if (job->kind == MIN || job->kind == MAX || job->kind == ARGMAX) {
        extreme(job);
    } else if (job->kind == SCAN) {
        scan(job);
    } else if (job->kind == SCATTER) {
        scatter(job);
    } else if (outputs == 1) {
        whole_sum(job);
    } else {
#pragma omp parallel for
        for (int64_t i = 0; i < outputs; i++)
            if (job->kind == ROW_SUMS)
                put_sum(job, i, i * job->width, (i + 1) * job->width, 1);
            else
                put_sum(job, i, i, job->n, outputs);
    }
}
