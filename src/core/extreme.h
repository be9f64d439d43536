/* Extremes: a total order on elements, so that the best of them is the same in any order. */
#ifndef CORE_EXTREME_H
#define CORE_EXTREME_H

#include "core/number.h"
#include "core/rule.h"

/* A higher standing beats a lower one, whatever the values. */
enum standing { STANDING_NONE, STANDING_SKIPPED_NAN, STANDING_NUMBER, STANDING_NAN };

#define START_INDEX INT64_MIN /* wins every tie */

struct extreme {
    enum standing standing;
    int64_t index;
    struct value x, y; /* y is zero but in a difference */
};

ALWAYS_INLINE bool extreme_is_nan(const struct extreme *extreme)
{
    return is_nan(extreme->x.slot[REAL] - extreme->y.slot[REAL]) ||
           is_nan(extreme->x.slot[IMAGINARY] - extreme->y.slot[IMAGINARY]);
}

ALWAYS_INLINE bool extreme_is_finite(const struct extreme *extreme)
{
    return value_is_finite(extreme->x) && value_is_finite(extreme->y);
}

/* Add a finite |x - y|^2, or its negative. Only an integer start has a minor part, and then no y.
 */
OUT_OF_LINE void add_squared_distance(struct number *number, bool negative,
                                      const struct extreme *extreme)
{
    for (int part = REAL; part <= IMAGINARY; part++) {
        double addend[] = {extreme->x.slot[part],
                           extreme->x.slot[part + MINOR] - extreme->y.slot[part]};
        for (int i = 0; i < 4; i++)
            number_add_term(
                number, &(struct product_term){{addend[i / 2], addend[i % 2]}, 2, negative, false});
    }
}

/* An estimate of |x - y|^2 has four roundings, or underflows, or is infinite. It is surely below
   another's exact value if it is below this much of that one's estimate. */
ALWAYS_INLINE double surely_below(double estimate)
{
    return MIN(estimate, DBL_MAX) * (1 - 16 * DBL_EPSILON) - DBL_MIN;
}

ALWAYS_INLINE double squared_distance(double real, double imaginary)
{
    return real * real + imaginary * imaginary;
}

ALWAYS_INLINE double extreme_estimate(const struct extreme *extreme)
{
    return squared_distance(extreme->x.slot[REAL] - extreme->y.slot[REAL],
                            extreme->x.slot[IMAGINARY] - extreme->y.slot[IMAGINARY]);
}

ALWAYS_INLINE int sign_of_difference(double a, double b)
{
    return (a > b) - (a < b);
}

OUT_OF_LINE int compare_moduli(const struct extreme *a, const struct extreme *b,
                               struct number *scratch)
{
    if (!extreme_is_finite(a) || !extreme_is_finite(b))
        return extreme_is_finite(b) - extreme_is_finite(a);
    double first = extreme_estimate(a), second = extreme_estimate(b);
    if (MIN(first, second) < surely_below(MAX(first, second)))
        return sign_of_difference(first, second);
    number_clear(scratch);
    add_squared_distance(scratch, false, a);
    add_squared_distance(scratch, true, b);
    return number_carry(scratch);
}

ALWAYS_INLINE int compare_reals(struct value a, struct value b)
{
    if (a.slot[REAL] != b.slot[REAL])
        return sign_of_difference(a.slot[REAL], b.slot[REAL]);
    if (a.slot[MINOR] != b.slot[MINOR])
        return sign_of_difference(a.slot[MINOR], b.slot[MINOR]);
    return is_negative(b.slot[REAL]) - is_negative(a.slot[REAL]);
}

/* Pieces that were given the same indices can tie in everything else. */
static inline bool has_lower_bits(const struct extreme *a, const struct extreme *b)
{
    uint64_t first = samesum_bits_of(a->x.slot[REAL]), second = samesum_bits_of(b->x.slot[REAL]);
    return first != second
               ? first < second
               : samesum_bits_of(a->x.slot[IMAGINARY]) < samesum_bits_of(b->x.slot[IMAGINARY]);
}

static inline void extreme_merge(struct extreme *best, const struct extreme *other,
                                 const struct rule *rule, struct number *scratch)
{
    int order = (int)other->standing - (int)best->standing;
    if (order == 0 && other->standing == STANDING_NUMBER) {
        order = rule_compares_moduli(rule) ? compare_moduli(other, best, scratch)
                                           : compare_reals(other->x, best->x);
        order = rule_has(rule, GREATEST) ? order : -order;
    }
    if (order == 0)
        order =
            other->index != best->index ? other->index < best->index : has_lower_bits(other, best);
    if (order > 0)
        *best = *other;
}

#endif
