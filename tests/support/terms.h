/* Test inputs: a growing pair of arrays, and the facts about types and ops that tests loop over. */
#ifndef TESTS_TERMS_H
#define TESTS_TERMS_H

#include <samesum.h>
#include <stdbool.h>

#define FOR_EACH_OP(op) for (samesum_op op = SAMESUM_SUM; (op) <= SAMESUM_NRM2; (op)++)
#define FOR_EACH_REAL(type) for (samesum_type type = SAMESUM_F32; (type) <= SAMESUM_F64; (type)++)
#define FOR_EACH_RESULT(type)                                                                      \
    for (samesum_type type = SAMESUM_F32; (type) <= SAMESUM_ACCUMULATOR; (type)++)

struct format {
    const char *name;
    int64_t size;
    int digits;
    int lowest, highest; /* the exponents of the least and the greatest power of two */
};

const struct format *format_of(samesum_type type);
const char *op_name(samesum_op op);
samesum_op any_op(void);

double element_get(const void *array, samesum_type type, int64_t i);
void element_set(void *array, samesum_type type, int64_t i, double value);

/* Start with only `type` set. Every op reads x, and a dot reads y too. */
struct terms {
    samesum_type type;
    int64_t n, room;
    char *x, *y;
};

/* Rounds to the type. */
void terms_push(struct terms *terms, double x, double y);
void terms_shuffle(struct terms *terms);

/* Leaves it empty and ready for more. */
void terms_free(struct terms *terms);

/* One reduction of host memory. */
struct problem {
    samesum_op op;
    samesum_view x, y;
    const samesum_accumulator *start;
};

/* Of all the terms, and of those from `begin` to before `end`. */
struct problem problem_of(samesum_op op, const struct terms *terms);
struct problem problem_of_part(samesum_op op, const struct terms *terms, int64_t begin,
                               int64_t end);

/* The y argument that the op takes. */
const samesum_view *problem_y(const struct problem *problem);

union result {
    float f32;
    double f64;
    samesum_accumulator accumulator;
};

void round_accumulator(const samesum_accumulator *sum, bool root, samesum_type type,
                       union result *result);

/* `count` terms, each of them `value`. */
samesum_accumulator accumulator_filled(double value, int64_t count);

int64_t view_count(const samesum_view *view);

/* Where element i, counted with the last index fastest, lies from `data`, in elements. */
int64_t view_offset(const samesum_view *view, int64_t i);

#endif
