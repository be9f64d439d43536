/* Adds terms of any spread at a steady cost, into an integer for each exponent. */
#include "cpu/kernel.h"

__extension__ typedef __int128 int128;

enum {
    BINS = 2 * (SAMESUM_DOUBLE_MAX_EXPONENT - SAMESUM_DOUBLE_MIN_EXPONENT) + 1,
    LOWEST_BIN = 2 * SAMESUM_DOUBLE_LOWEST_BIT,
    MAX_TERMS = 1 << (127 - 2 * DBL_MANT_DIG) /* before a bin must be emptied */
};

/* Returns where it stopped: at the end, or at a special term. Zeros are not marked. */
ALWAYS_INLINE int64_t fill_bins(int128 *bins, struct kind kind, const void *x, const void *y,
                                int64_t i, int64_t end)
{
    for (; i < end; i++) {
        struct term term = term_load(kind, x, y, i);
        struct samesum_parts a = samesum_parts_of(term.a), b = samesum_parts_of(term.b);
        if (UNLIKELY(!a.finite || !b.finite))
            break;
        int64_t sign = (int64_t)(samesum_bits_of(term.a) ^ samesum_bits_of(term.b)) >> 63;
        int64_t first = ((int64_t)a.significand ^ sign) - sign;
        if (kind.map < MAP_SQUARE)
            bins[a.exponent - LOWEST_BIN] += first;
        else
            bins[a.exponent + b.exponent - LOWEST_BIN] += (int128)first * (int64_t)b.significand;
    }
    return i;
}

static int64_t fill_bins_of(int128 *bins, struct kind kind, const void *x, const void *y, int64_t i,
                            int64_t end)
{
    switch (KIND_NUMBER(kind.map, kind.type)) {
#define SPECIALISE(map, type)                                                                      \
    case KIND_NUMBER(map, type):                                                                   \
        return fill_bins(bins, (struct kind){map, type}, x, y, i, end);
        FOR_EACH_KIND(SPECIALISE)
    default:
        __builtin_unreachable();
    }
}

static void empty_bins(samesum_accumulator *sum, int128 *bins)
{
    for (int i = 0; i < BINS; i++) {
        uint128 magnitude = (uint128)(bins[i] < 0 ? -bins[i] : bins[i]);
        for (int exponent = i + LOWEST_BIN; magnitude; exponent += 64, magnitude >>= 64)
            samesum_fixed_add_bits(sum, bins[i] < 0, (uint64_t)magnitude, exponent,
                                   SAMESUM_PRIVATE);
        bins[i] = 0;
    }
}

/* The reference takes the special terms, and any before the sign of a zero sum is settled. */
void cpu_kernel_bins(struct partial *partial, struct kind kind, const void *x, const void *y,
                     int64_t n)
{
    const int64_t *word = partial->sum.word;
    int128 bins[BINS] = {0};
    for (int64_t i = 0; i < n;) {
        for (int64_t end = i + MIN(n - i, MAX_TERMS); i < end; i++) {
            if (word[SAMESUM_WORD_NOT_MINUS_ZERO] && word[SAMESUM_WORD_NOT_PLUS_ZERO])
                i = fill_bins_of(bins, kind, x, y, i, end);
            if (i == end)
                break;
            cpu_kernel_reference(partial, kind, element_address(x, kind.type, i),
                                 element_address(y, kind.type, i), 1);
        }
        empty_bins(&partial->sum, bins);
    }
}
