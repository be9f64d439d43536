/* What the library does with accumulators, beyond what users' kernels share with it. */
#ifndef CORE_ACCUMULATOR_H
#define CORE_ACCUMULATOR_H

#include "core/builtins.h"
#include "samesum/detail/fixed.h"

ALWAYS_INLINE bool counts_fit(int64_t a, int64_t b)
{
    return a <= INT64_MAX - b;
}

/* The accumulator of the same terms, each negated. */
static inline samesum_accumulator accumulator_negated(const samesum_accumulator *sum)
{
    samesum_accumulator negated = *sum;
    for (int i = 0; i < SAMESUM_DIGITS; i++)
        negated.word[i] = -sum->word[i];
    negated.word[SAMESUM_WORD_PLUS_INFINITIES] = sum->word[SAMESUM_WORD_MINUS_INFINITIES];
    negated.word[SAMESUM_WORD_MINUS_INFINITIES] = sum->word[SAMESUM_WORD_PLUS_INFINITIES];
    negated.word[SAMESUM_WORD_NOT_MINUS_ZERO] = sum->word[SAMESUM_WORD_NOT_PLUS_ZERO];
    negated.word[SAMESUM_WORD_NOT_PLUS_ZERO] = sum->word[SAMESUM_WORD_NOT_MINUS_ZERO];
    return negated;
}

#endif
