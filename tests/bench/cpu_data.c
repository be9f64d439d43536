/* The inputs of the CPU benchmarks. */
#include "cpu_data.h"

#include "../support/random.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { STREAM = 1 << 16 }; /* elements from one seed */

const char *data_name(enum data kind)
{
    static const char *const names[DATA_KINDS] = {"normal",     "uniform", "positive", "integers",
                                                  "half-zeros", "growing", "spread",   "worst"};
    return names[kind];
}

enum data data_named(const char *name)
{
    enum data kind = DATA_NORMAL;
    while (kind < DATA_KINDS && strcmp(name, data_name(kind)) != 0)
        kind++;
    return kind;
}

const char *data_type_name(samesum_type type)
{
    return type == SAMESUM_F32 ? "f32" : "f64";
}

int data_usual_binades(samesum_type type)
{
    return type == SAMESUM_F32 ? 100 : 1000;
}

static double uniform(void)
{
    return (double)(int64_t)random_bits() * 0x1p-63;
}

/* Marsaglia's polar method. */
static void normal_pair(double *a, double *b)
{
    double radius;
    do {
        *a = uniform();
        *b = uniform();
        radius = *a * *a + *b * *b;
    } while (radius >= 1 || radius == 0);
    double scale = sqrt(-2 * log(radius) / radius);
    *a *= scale;
    *b *= scale;
}

static void fill(enum data kind, int binades, samesum_type type, int64_t n, void *x, void *y)
{
#pragma omp parallel for schedule(static, STREAM)
    for (int64_t i = 0; i < n; i++) {
        if (i % STREAM == 0)
            random_seed((uint64_t)(1 + i / STREAM));
        double a, b;
        normal_pair(&a, &b);
        if (kind == DATA_UNIFORM) {
            a = uniform();
        } else if (kind == DATA_POSITIVE) {
            a = fabs(a);
            b = fabs(b);
        } else if (kind == DATA_INTEGERS) {
            a = rint(30 * a);
            b = rint(30 * b);
        } else if (kind == DATA_HALF_ZEROS) {
            a = random_one_in(2) ? 0 : a;
        } else if (kind == DATA_GROWING) {
            a = ldexp(a, (int)(100 * i / n) - 50);
        } else if (kind == DATA_SPREAD) {
            a = ldexp(a, random_between(-binades / 2, binades / 2));
        }
        data_store(x, type, i, a);
        data_store(y, type, i, b);
    }
}

void data_spread(int binades, samesum_type type, int64_t n, void *x, void *y)
{
    fill(DATA_SPREAD, binades, type, n, x, y);
}

/* The whole exponent range, cancelling to a tie: the second half undoes the first. */
static void fill_worst(samesum_type type, int64_t n, void *x, void *y)
{
    int reach = (type == SAMESUM_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 4;
    int64_t pairs = n < 2 ? 0 : n / 2 - 1;
    data_spread(2 * reach, type, pairs, x, y);
    for (int64_t i = 0; i < pairs; i++) {
        data_store(x, type, pairs + i, -data_at(x, type, i));
        data_store(y, type, pairs + i, data_at(y, type, i));
    }
    double half_ulp = type == SAMESUM_F32 ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
    for (int64_t i = 2 * pairs; i < n; i++) {
        data_store(x, type, i, i == n - 1 ? 1 : i == n - 2 ? half_ulp : 0);
        data_store(y, type, i, 1);
    }
}

void data_fill(enum data kind, samesum_type type, int64_t n, void *x, void *y)
{
    if (kind == DATA_WORST)
        fill_worst(type, n, x, y);
    else
        fill(kind, data_usual_binades(type), type, n, x, y);
}
