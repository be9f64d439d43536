/* The inputs of the CPU benchmark. */
#include "cpu_data.h"

#include "../support/random.h"

#include <float.h>
#include <math.h>

enum kind { NORMAL, UNIFORM, POSITIVE, INTEGERS, HALF_ZEROS, GROWING, SPREAD, WORST, KINDS };

const char *data_name(int kind)
{
    static const char *const names[KINDS] = {"normal",     "uniform", "positive", "integers",
                                             "half-zeros", "growing", "spread",   "worst"};
    return kind < KINDS ? names[kind] : NULL;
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

static void store(void *array, samesum_type type, int64_t i, double value)
{
    if (type == SAMESUM_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

/* The whole exponent range, cancelling to a tie: the second half undoes the first. */
static void fill_worst(samesum_type type, int64_t n, void *x, void *y)
{
    int reach = (type == SAMESUM_F32 ? FLT_MAX_EXP : DBL_MAX_EXP) - 4;
    int64_t pairs = n < 2 ? 0 : n / 2 - 1;
    for (int64_t i = 0; i < pairs; i++) {
        double a, b;
        normal_pair(&a, &b);
        a = ldexp(a, random_between(-reach, reach));
        for (int half = 0; half < 2; half++) {
            store(x, type, i + half * pairs, half ? -a : a);
            store(y, type, i + half * pairs, b);
        }
    }
    double half_ulp = type == SAMESUM_F32 ? FLT_EPSILON / 2 : DBL_EPSILON / 2;
    for (int64_t i = 2 * pairs; i < n; i++) {
        store(x, type, i, i == n - 1 ? 1 : i == n - 2 ? half_ulp : 0);
        store(y, type, i, 1);
    }
}

void data_fill(int kind, samesum_type type, int64_t n, void *x, void *y)
{
    int binades = type == SAMESUM_F32 ? 100 : 1000;
    random_seed(0);
    if (kind == WORST) {
        fill_worst(type, n, x, y);
        return;
    }
    for (int64_t i = 0; i < n; i++) {
        double a, b;
        normal_pair(&a, &b);
        if (kind == UNIFORM) {
            a = uniform();
        } else if (kind == POSITIVE) {
            a = fabs(a);
            b = fabs(b);
        } else if (kind == INTEGERS) {
            a = rint(30 * a);
            b = rint(30 * b);
        } else if (kind == HALF_ZEROS) {
            a = random_one_in(2) ? 0 : a;
        } else if (kind == GROWING) {
            a = ldexp(a, (int)(100 * i / n) - 50);
        } else if (kind == SPREAD) {
            a = ldexp(a, random_between(-binades / 2, binades / 2));
        }
        store(x, type, i, a);
        store(y, type, i, b);
    }
}
