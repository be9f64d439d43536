/* The accumulator: a fixed-point integer that holds any sum of products of doubles, and counts of
   the terms that are not numbers. It uses integers only, so no floating-point state affects it. */
#ifndef CORE_ACCUMULATOR_H
#define CORE_ACCUMULATOR_H

#include "core/builtins.h"
#include "samesum.h"

/* The value is the sum of word[i] * 2^(DIGIT_BITS * i + LOWEST_BIT) over the digits. A digit is
   signed and may exceed DIGIT_BITS, so that an addition need not carry. */
enum {
    DIGIT_BITS = 32,
    COUNT_BITS = 63,
    LOWEST_BIT = (2 * DOUBLE_LOWEST_BIT / DIGIT_BITS - 1) * DIGIT_BITS,
    TERM_TOP_BIT = 2 * DBL_MAX_EXP, /* every term is below 2^TERM_TOP_BIT */
    DIGITS = (TERM_TOP_BIT + COUNT_BITS - LOWEST_BIT) / DIGIT_BITS + 1,

    WORD_TERMS = DIGITS,
    WORD_NANS,
    WORD_PLUS_INFINITIES,
    WORD_MINUS_INFINITIES,
    /* Two marks decide the sign of a zero sum: some term is not -0, and some term is not +0. */
    WORD_NOT_MINUS_ZERO,
    WORD_NOT_PLUS_ZERO,
    WORDS
};

#define DIGIT_BASE (INT64_C(1) << DIGIT_BITS)
#define DIGIT_MASK (DIGIT_BASE - 1)

/* A digit passes this by less than DIGIT_BASE for each thread that is adding to it. */
#define DIGIT_LIMIT (INT64_C(1) << 61)

_Static_assert(LOWEST_BIT <= 2 * DOUBLE_LOWEST_BIT, "the smallest product must be whole");
_Static_assert(WORDS <= SAMESUM_ACCUMULATOR_WORDS, "the public struct must hold every word");
_Static_assert(DIGIT_LIMIT <= INT64_MAX / 3, "two digits and their excess must add safely");
_Static_assert(-1 >> 1 == -1, "carries need an arithmetic shift");

/* Whether other threads are adding to the same accumulator. */
enum sharing { PRIVATE, SHARED };

ALWAYS_INLINE int64_t word_add(int64_t *word, int64_t amount, enum sharing sharing)
{
    if (sharing == PRIVATE)
        return *word += amount;
    int64_t after;
#pragma omp atomic capture
    after = *word += amount;
    return after;
}

ALWAYS_INLINE void word_mark(int64_t *word, enum sharing sharing)
{
    if (sharing == PRIVATE) {
        *word = 1;
        return;
    }
#pragma omp atomic write
    *word = 1;
}

/* Add less than DIGIT_BASE to a digit. One that is past its limit hands on twice that, so it
   shrinks; handing on a fixed amount stays right when many threads see the excess at once. */
ALWAYS_INLINE void digit_add(int64_t *digit, int64_t amount, enum sharing sharing)
{
    for (; sharing == PRIVATE || amount != 0; digit++) {
        int64_t after = word_add(digit, amount, sharing);
        if (!UNLIKELY(after > DIGIT_LIMIT || after < -DIGIT_LIMIT))
            return;
        amount = after > 0 ? 2 : -2;
        word_add(digit, -amount * DIGIT_BASE, sharing);
    }
}

/* Add magnitude * 2^exponent, or its negative, to the value alone. */
ALWAYS_INLINE void accumulator_add_bits(samesum_accumulator *sum, bool negative, uint64_t magnitude,
                                        int exponent, enum sharing sharing)
{
    unsigned position = (unsigned)(exponent - LOWEST_BIT);
    unsigned shift = position % DIGIT_BITS;
    int64_t *digit = &sum->word[position / DIGIT_BITS];
    int64_t sign = 1 - 2 * (int64_t)negative;
    uint64_t upper = magnitude >> (DIGIT_BITS - shift);

    digit_add(digit, sign * (int64_t)(magnitude << shift & DIGIT_MASK), sharing);
    digit_add(digit + 1, sign * (int64_t)(upper & DIGIT_MASK), sharing);
    digit_add(digit + 2, sign * (int64_t)(upper >> DIGIT_BITS), sharing);
}

ALWAYS_INLINE void accumulator_add_integer(samesum_accumulator *sum, int64_t integer, int exponent,
                                           enum sharing sharing)
{
    uint64_t magnitude = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    accumulator_add_bits(sum, integer < 0, magnitude, exponent, sharing);
}

ALWAYS_INLINE void accumulator_mark_zero(samesum_accumulator *sum, bool negative,
                                         enum sharing sharing)
{
    word_mark(&sum->word[negative ? WORD_NOT_PLUS_ZERO : WORD_NOT_MINUS_ZERO], sharing);
}

/* Mark one or more zeros, given the OR and the AND of their bits. */
ALWAYS_INLINE void accumulator_mark_zeros(samesum_accumulator *sum, uint64_t some, uint64_t all,
                                          enum sharing sharing)
{
    accumulator_mark_zero(sum, some != 0, sharing);
    accumulator_mark_zero(sum, all != 0, sharing);
}

ALWAYS_INLINE void accumulator_mark_nonzero(samesum_accumulator *sum, enum sharing sharing)
{
    accumulator_mark_zero(sum, false, sharing);
    accumulator_mark_zero(sum, true, sharing);
}

/* A double taken apart: significand * 2^exponent, if it is finite. */
struct parts {
    uint64_t significand;
    int exponent;
    bool negative, finite, nan;
};

ALWAYS_INLINE struct parts parts_of(double x)
{
    uint64_t bits = bits_of(x) & ~DOUBLE_SIGN;
    uint64_t field = MAX(bits >> DOUBLE_FRACTION_BITS, 1) - 1;
    return (struct parts){.significand = bits - (field << DOUBLE_FRACTION_BITS),
                          .exponent = (int)field + DOUBLE_LOWEST_BIT,
                          .negative = bits != bits_of(x),
                          .finite = (bits < DOUBLE_INFINITY),
                          .nan = (bits > DOUBLE_INFINITY)};
}

/* Add the exact x * y. This is the definition that every fast path must match. Like them, it
   leaves the count of terms to its caller. */
ALWAYS_INLINE void accumulator_add_product(samesum_accumulator *sum, double x, double y,
                                           enum sharing sharing)
{
    struct parts a = parts_of(x), b = parts_of(y);
    bool negative = a.negative != b.negative;
    uint128 product = (uint128)a.significand * b.significand;

    if (UNLIKELY(!a.finite || !b.finite)) {
        int infinity = negative ? WORD_MINUS_INFINITIES : WORD_PLUS_INFINITIES;
        word_add(&sum->word[a.nan || b.nan || !product ? WORD_NANS : infinity], 1, sharing);
        accumulator_mark_nonzero(sum, sharing);
    } else if (!product) {
        accumulator_mark_zero(sum, negative, sharing);
    } else {
        for (int exponent = a.exponent + b.exponent; product; exponent += 64, product >>= 64)
            accumulator_add_bits(sum, negative, (uint64_t)product, exponent, sharing);
        accumulator_mark_nonzero(sum, sharing);
    }
}

/* What a digit hands on to be left within half of DIGIT_BASE. Rounding to nearest, not down,
   keeps a negative value from filling all the digits above it. */
ALWAYS_INLINE int64_t carry_of(int64_t digit)
{
    return (digit + DIGIT_BASE / 2) >> DIGIT_BITS;
}

/* Word i of an equal accumulator whose digits are at most DIGIT_BASE. Each depends on two words
   only, so threads or lanes can take one each. The count bounds the value, and so the top digit. */
ALWAYS_INLINE int64_t accumulator_carried(const samesum_accumulator *sum, int i)
{
    int64_t word = sum->word[i];
    if (i >= DIGITS)
        return i < WORD_NOT_MINUS_ZERO ? word : word != 0;
    if (i < DIGITS - 1)
        word -= carry_of(word) * DIGIT_BASE;
    return i > 0 ? word + carry_of(sum->word[i - 1]) : word;
}

ALWAYS_INLINE bool counts_fit(int64_t a, int64_t b)
{
    return a <= INT64_MAX - b;
}

/* The counts of terms must fit. `other` may be `sum`. */
static inline void accumulator_merge(samesum_accumulator *sum, const samesum_accumulator *other)
{
    samesum_accumulator both;
    for (int i = 0; i < WORDS; i++)
        both.word[i] = sum->word[i] + other->word[i];
    for (int i = 0; i < WORDS; i++)
        sum->word[i] = accumulator_carried(&both, i);
}

/* The accumulator of the same terms, each negated. */
static inline samesum_accumulator accumulator_negated(const samesum_accumulator *sum)
{
    samesum_accumulator negated = *sum;
    for (int i = 0; i < DIGITS; i++)
        negated.word[i] = -sum->word[i];
    negated.word[WORD_PLUS_INFINITIES] = sum->word[WORD_MINUS_INFINITIES];
    negated.word[WORD_MINUS_INFINITIES] = sum->word[WORD_PLUS_INFINITIES];
    negated.word[WORD_NOT_MINUS_ZERO] = sum->word[WORD_NOT_PLUS_ZERO];
    negated.word[WORD_NOT_PLUS_ZERO] = sum->word[WORD_NOT_MINUS_ZERO];
    return negated;
}

#endif
