/* What the library does with accumulators, beyond what users' kernels share with it. */
#ifndef CORE_ACCUMULATOR_H
#define CORE_ACCUMULATOR_H

#include "core/builtins.h"
#include "samesum/detail/fixed.h"

ALWAYS_INLINE bool counts_fit(int64_t a, int64_t b)
{
    return a <= INT64_MAX - b;
}

/* Negating every term negates the digits, and makes two pairs of the other words change places. */
ALWAYS_INLINE int word_opposite(int i)
{
    return i == SAMESUM_WORD_PLUS_INFINITIES    ? SAMESUM_WORD_MINUS_INFINITIES
           : i == SAMESUM_WORD_MINUS_INFINITIES ? SAMESUM_WORD_PLUS_INFINITIES
           : i == SAMESUM_WORD_NOT_MINUS_ZERO   ? SAMESUM_WORD_NOT_PLUS_ZERO
           : i == SAMESUM_WORD_NOT_PLUS_ZERO    ? SAMESUM_WORD_NOT_MINUS_ZERO
                                                : i;
}

/* The accumulator of the same terms, each negated. */
static inline samesum_accumulator accumulator_negated(const samesum_accumulator *sum)
{
    samesum_accumulator negated;
    for (int i = 0; i < SAMESUM_ACCUMULATOR_WORDS; i++)
        negated.word[i] = i < SAMESUM_DIGITS ? -sum->word[i] : sum->word[word_opposite(i)];
    return negated;
}

#endif
