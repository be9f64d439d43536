/* The one rounding: from an accumulator to the bits of a float or a double, or of its square
   root. Integers only, and no local array, so that one GPU thread can do it quickly. */
#ifndef CORE_ROUND_H
#define CORE_ROUND_H

#include "core/accumulator.h"

/* What becomes of the accumulator at the end of a reduction. */
struct finish {
    samesum_type type; /* SAMESUM_ACCUMULATOR is left unrounded */
    bool root;
};

/* Digits outside [low, high) are zero. */
struct digit_range {
    int low, high;
};

static inline struct digit_range accumulator_range(const samesum_accumulator *sum)
{
    struct digit_range range = {0, DIGITS};
    while (range.high > 0 && !sum->word[range.high - 1])
        range.high--;
    while (range.low < range.high && !sum->word[range.low])
        range.low++;
    return range;
}

/* Replace the digits by those of the value's magnitude, each in [0, DIGIT_BASE), and make
   range->high exact. Returns whether the value was negative. */
ALWAYS_INLINE bool accumulator_take_sign(samesum_accumulator *sum, struct digit_range *range)
{
    int end = MIN(range->high + 1, DIGITS);
    int64_t carry = 0;
    for (int i = range->low; i < end; i++)
        carry = (carry + sum->word[i]) >> DIGIT_BITS;
    bool negative = carry < 0;

    carry = 0;
    range->high = range->low;
    for (int i = range->low; i < end; i++) {
        carry += negative ? -sum->word[i] : sum->word[i];
        sum->word[i] = carry & DIGIT_MASK;
        if (carry & DIGIT_MASK)
            range->high = i + 1;
        carry >>= DIGIT_BITS;
    }
    return negative;
}

/* bits * 2^exponent with the top bit set. The lowest bit is sticky: it is also set when anything
   lies below it, which is all that a coarser rounding needs to know. */
struct leading {
    uint128 bits;
    int exponent;
};

/* The leading bits of a magnitude that is not zero. */
ALWAYS_INLINE struct leading leading_bits(const samesum_accumulator *sum, struct digit_range range)
{
    enum { WHOLE_DIGITS = 128 / DIGIT_BITS };
    int next = range.high - WHOLE_DIGITS - 1;
    int shift = leading_zeros((uint32_t)sum->word[range.high - 1]);

    uint128 bits = 0;
    for (int i = WHOLE_DIGITS; i > 0; i--)
        bits = bits << DIGIT_BITS | (next + i >= 0 ? (uint64_t)sum->word[next + i] : 0);
    uint64_t straddling = next >= 0 ? (uint64_t)sum->word[next] << shift : 0;
    int64_t below = (int64_t)(straddling & DIGIT_MASK);
    for (int i = range.low; i < next; i++)
        below |= sum->word[i];

    return (struct leading){bits << shift | straddling >> DIGIT_BITS | (below != 0),
                            (next + 1) * DIGIT_BITS + LOWEST_BIT - shift};
}

/* The schoolbook square root, a bit at a time, to one bit more than a double has. */
ALWAYS_INLINE struct leading leading_root(struct leading square)
{
    enum { ROOT_BITS = DBL_MANT_DIG + 1 };
    if (square.exponent & 1)
        square = (struct leading){square.bits >> 1 | (square.bits & 1), square.exponent + 1};

    uint64_t root = 0, rest = 0; /* rest <= 2 * root */
    for (int i = 0; i < ROOT_BITS; i++) {
        uint64_t trial = 4 * root + 1;
        rest = 4 * rest + (uint64_t)(square.bits >> 126);
        square.bits <<= 2;
        root = 2 * root + (rest >= trial);
        rest -= rest >= trial ? trial : 0;
    }
    return (struct leading){(uint128)root << (128 - ROOT_BITS) | (rest || square.bits),
                            square.exponent / 2 - 64};
}

struct format {
    int fraction_bits, max_exponent;
    uint64_t sign, infinity;
};

ALWAYS_INLINE struct format format_of(samesum_type type)
{
    bool single = type == SAMESUM_F32;
    int fraction_bits = single ? FLT_MANT_DIG - 1 : DOUBLE_FRACTION_BITS;
    uint64_t sign = single ? UINT64_C(1) << 31 : DOUBLE_SIGN;
    return (struct format){fraction_bits, single ? FLT_MAX_EXP - 1 : DOUBLE_MAX_EXPONENT, sign,
                           sign - (UINT64_C(1) << fraction_bits)};
}

/* The canonical NaN: positive, quiet, no payload. */
ALWAYS_INLINE uint64_t format_nan(struct format format)
{
    return format.infinity | UINT64_C(1) << (format.fraction_bits - 1);
}

/* Round to nearest-even. A carry out of the significand lands in the exponent field, which is
   right for the step from subnormal to normal and for the step to infinity. */
ALWAYS_INLINE uint64_t leading_round(struct leading value, struct format format)
{
    int exponent = value.exponent + 127;
    if (exponent > format.max_exponent)
        return format.infinity;
    int above_subnormal = exponent - (1 - format.max_exponent);
    int dropped = 62 - format.fraction_bits - MIN(above_subnormal, 0);
    if (dropped > 63)
        return 0;

    uint64_t bits = (uint64_t)(value.bits >> 65) | (value.bits << 63 != 0);
    uint64_t half = UINT64_C(1) << (dropped - 1);
    uint64_t rounded = (bits + half - 1 + (bits >> dropped & 1)) >> dropped;
    return ((uint64_t)MAX(above_subnormal, 0) << format.fraction_bits) + rounded;
}

/* The bits of the result. The digits of `sum` are used up. */
ALWAYS_INLINE uint64_t accumulator_round_in_place(samesum_accumulator *sum,
                                                  struct digit_range range, struct finish finish)
{
    struct format format = format_of(finish.type);
    bool plus = sum->word[WORD_PLUS_INFINITIES], minus = sum->word[WORD_MINUS_INFINITIES];
    if (sum->word[WORD_NANS] || (minus && (plus || finish.root)))
        return format_nan(format);
    if (plus || minus)
        return format.infinity | (minus ? format.sign : 0);

    bool negative = accumulator_take_sign(sum, &range);
    if (range.high == range.low)
        return sum->word[WORD_NOT_PLUS_ZERO] && !sum->word[WORD_NOT_MINUS_ZERO] ? format.sign : 0;
    if (negative && finish.root)
        return format_nan(format);
    struct leading value = leading_bits(sum, range);
    return leading_round(finish.root ? leading_root(value) : value, format) |
           (negative ? format.sign : 0);
}

static inline uint64_t accumulator_round(const samesum_accumulator *sum, struct finish finish)
{
    samesum_accumulator copy = *sum;
    return accumulator_round_in_place(&copy, accumulator_range(sum), finish);
}

ALWAYS_INLINE void store_rounded(void *result, samesum_type type, uint64_t bits)
{
    if (type == SAMESUM_F32)
        *(float *)result = float_of(bits);
    else
        *(double *)result = double_of(bits);
}

#endif
