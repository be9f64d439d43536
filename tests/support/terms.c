/* Test inputs and views of them. */
#include "terms.h"

#include "random.h"
#include "tap.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

const struct format *format_of(samesum_type type)
{
    static const struct format formats[] = {
        [SAMESUM_F32] = {"f32", sizeof(float), FLT_MANT_DIG, FLT_MIN_EXP - FLT_MANT_DIG,
                         FLT_MAX_EXP - 1},
        [SAMESUM_F64] = {"f64", sizeof(double), DBL_MANT_DIG, DBL_MIN_EXP - DBL_MANT_DIG,
                         DBL_MAX_EXP - 1},
        [SAMESUM_ACCUMULATOR] = {"accumulator", sizeof(samesum_accumulator), 0, 0, 0},
        [SAMESUM_PARTIAL] = {"partial", sizeof(samesum_partial), 0, 0, 0},
        [SAMESUM_CF32] = {"cf32", 8, 0, 0, 0},
        [SAMESUM_CF64] = {"cf64", 16, 0, 0, 0},
        [SAMESUM_F16] = {"f16", 2, 11, -24, 15},
        [SAMESUM_BF16] = {"bf16", 2, 8, -133, 127},
        [SAMESUM_I8] = {"i8", 1, 7, 0, 6},
        [SAMESUM_I16] = {"i16", 2, 15, 0, 14},
        [SAMESUM_I32] = {"i32", 4, 31, 0, 30},
        [SAMESUM_I64] = {"i64", 8, 63, 0, 62},
        [SAMESUM_U8] = {"u8", 1, 8, 0, 7},
        [SAMESUM_U16] = {"u16", 2, 16, 0, 15},
        [SAMESUM_U32] = {"u32", 4, 32, 0, 31},
        [SAMESUM_U64] = {"u64", 8, 64, 0, 63},
        [SAMESUM_BOOL] = {"bool", 1, 1, 0, 0},
        [SAMESUM_DD] = {"dd", 16, 0, 0, 0},
        [SAMESUM_CDD] = {"cdd", 32, 0, 0, 0},
        [SAMESUM_F128] = {"f128", 16, 113, -16494, 16383},
        [SAMESUM_CF128] = {"cf128", 32, 0, 0, 0},
    };
    return &formats[type];
}

const char *op_name(samesum_op op)
{
    static const char *const names[] = {[SAMESUM_SUM] = "sum",
                                        [SAMESUM_ASUM] = "asum",
                                        [SAMESUM_DOT] = "dot",
                                        [SAMESUM_SUMSQ] = "sumsq",
                                        [SAMESUM_NRM2] = "nrm2"};
    return names[op];
}

samesum_op any_op(void)
{
    return (samesum_op)random_between(SAMESUM_SUM, SAMESUM_NRM2);
}

double element_get(const void *array, samesum_type type, int64_t i)
{
    return type == SAMESUM_F32 ? ((const float *)array)[i] : ((const double *)array)[i];
}

void element_set(void *array, samesum_type type, int64_t i, double value)
{
    if (type == SAMESUM_F32)
        ((float *)array)[i] = (float)value;
    else
        ((double *)array)[i] = value;
}

static char *resized(char *array, int64_t size)
{
    REQUIRE(size > 0);
    char *larger = realloc(array, (size_t)size);
    REQUIRE(larger);
    return larger;
}

void terms_push(struct terms *terms, double x, double y)
{
    if (terms->n == terms->room) {
        terms->room = 2 * terms->room + 1;
        terms->x = resized(terms->x, terms->room * format_of(terms->type)->size);
        terms->y = resized(terms->y, terms->room * format_of(terms->type)->size);
    }
    element_set(terms->x, terms->type, terms->n, x);
    element_set(terms->y, terms->type, terms->n, y);
    terms->n++;
}

/* By bytes, as a conversion would quiet a signalling NaN. */
static void swap(char *array, int64_t size, int64_t i, int64_t j)
{
    char kept[sizeof(double)];
    memcpy(kept, array + i * size, (size_t)size);
    memmove(array + i * size, array + j * size, (size_t)size);
    memcpy(array + j * size, kept, (size_t)size);
}

void terms_shuffle(struct terms *terms)
{
    for (int64_t i = terms->n - 1; i > 0; i--) {
        int64_t j = random_below(i + 1);
        swap(terms->x, format_of(terms->type)->size, i, j);
        swap(terms->y, format_of(terms->type)->size, i, j);
    }
}

void terms_free(struct terms *terms)
{
    free(terms->x);
    free(terms->y);
    *terms = (struct terms){.type = terms->type};
}

struct problem problem_of_part(samesum_op op, const struct terms *terms, int64_t begin, int64_t end)
{
    int64_t skip = begin * format_of(terms->type)->size, n = end - begin;
    return (struct problem){
        .op = op,
        .x = samesum_vector(n ? terms->x + skip : NULL, terms->type, SAMESUM_HOST, n, 1),
        .y = samesum_vector(n ? terms->y + skip : NULL, terms->type, SAMESUM_HOST, n, 1)};
}

struct problem problem_of(samesum_op op, const struct terms *terms)
{
    return problem_of_part(op, terms, 0, terms->n);
}

const samesum_view *problem_y(const struct problem *problem)
{
    return problem->op == SAMESUM_DOT ? &problem->y : NULL;
}

void round_accumulator(const samesum_accumulator *sum, bool root, samesum_type type,
                       union result *result)
{
    if (type == SAMESUM_F32)
        result->f32 =
            (root ? samesum_accumulator_sqrt_float : samesum_accumulator_round_float)(sum);
    else if (type == SAMESUM_F64)
        result->f64 =
            (root ? samesum_accumulator_sqrt_double : samesum_accumulator_round_double)(sum);
    else
        result->accumulator = *sum;
}

samesum_accumulator accumulator_filled(double value, int64_t count)
{
    samesum_accumulator sum = {{0}};
    for (int bit = 62; bit >= 0; bit--) {
        REQUIRE_SUCCESS(samesum_accumulator_merge(&sum, &sum));
        if (count >> bit & 1)
            REQUIRE_SUCCESS(samesum_accumulator_add(&sum, value));
    }
    return sum;
}

int64_t view_count(const samesum_view *view)
{
    int64_t count = 1;
    for (int64_t axis = 0; axis < view->rank; axis++)
        count *= view->extent[axis];
    return count;
}

int64_t view_offset(const samesum_view *view, int64_t i)
{
    int64_t offset = 0;
    for (int64_t axis = view->rank - 1; axis >= 0; axis--) {
        offset += i % view->extent[axis] * view->stride[axis];
        i /= view->extent[axis];
    }
    return offset;
}
