/* The vector loops: one pass of a block through two levels in every lane. */
#ifndef CPU_SWEEP_H
#define CPU_SWEEP_H

#include "core/level.h"

#include <math.h>

#if defined(FP_FAST_FMA) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
enum { HAS_FMA = 1 };
#else
enum { HAS_FMA = 0 };
#endif

enum { PREFETCH_BYTES = 2048 };

/* There are four vectors of lanes, to cover the latency of an addition. Those of two doubles go in
   pairs: Clang takes a loop of two apart before it can vectorise it. */
#if defined(__AVX512F__)
enum { WIDTH = 8, CHAINS = 4 };
#elif defined(__AVX__)
enum { WIDTH = 4, CHAINS = 4 };
#else
enum { WIDTH = 4, CHAINS = 2 };
#endif

enum {
    LANES = CHAINS * WIDTH,
    DEPTH = WIDTH == 8 ? 6 : 7,
    BLOCK = LANES << DEPTH,
    SWEEP_LEVELS = 2,
    CACHE_LINE = 64
};

_Static_assert((int)DEPTH <= (int)LEVEL_MAX_DEPTH, "the top anchor must be finite");
_Static_assert(LANES < 1 << (64 - SAMESUM_DOUBLE_FRACTION_BITS),
               "the lanes' units must add in 64 bits");

/* At most BLOCK elements, a multiple of LANES. */
struct block {
    const void *x, *y;
    int n;
    /* Addresses to prefetch from while sweeping. They need not lie in any array. */
    uintptr_t x_ahead, y_ahead;
};

/* Its units and `left_over` mean something only if largest < 2^top. */
struct sweep {
    struct window window;
    int64_t units[SWEEP_LEVELS];
    double largest; /* magnitude; infinite if a term was not finite */
    bool left_over; /* the units miss at most one unit of the last level for each term */
};

ALWAYS_INLINE void prefetch_lanes(uintptr_t base, samesum_type type, int i)
{
    uintptr_t size = (uintptr_t)type_size(type);
    for (uintptr_t byte = 0; byte < LANES * size; byte += CACHE_LINE)
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not leave its array
        __builtin_prefetch((const void *)(base + (uintptr_t)i * size + byte));
}

/* With `keep`, a constant that specialises the loop, `rest` receives exactly what is left of each
   term; it may be block.x. A wide kind cannot have that: its second level takes a rounded value, so
   it is always left over. */
ALWAYS_INLINE struct sweep sweep_block(struct kind kind, struct block block, int top, bool keep,
                                       double *rest)
{
    const struct window window = {top, DEPTH};
    const double upper_anchor = level_anchor(window, 0), lower_anchor = level_anchor(window, 1);
    double upper[LANES], lower[LANES], largest[WIDTH];
    uint64_t left[WIDTH];
    for (int lane = 0; lane < LANES; lane++) {
        upper[lane] = upper_anchor;
        lower[lane] = lower_anchor;
    }
    for (int lane = 0; lane < WIDTH; lane++) {
        largest[lane] = 0;
        left[lane] = 0;
    }

    for (int i = 0; i < block.n; i += LANES) {
        prefetch_lanes(block.x_ahead, kind.type, i);
        if (kind_operands(kind) == 2)
            prefetch_lanes(block.y_ahead, kind.type, i);
#pragma omp simd simdlen(WIDTH)
        for (int slot = 0; slot < WIDTH; slot++) {
            double most = 0;
#pragma GCC unroll 4
            for (int chain = 0; chain < CHAINS; chain++) {
                int lane = chain * WIDTH + slot;
                int64_t at = (int64_t)i + lane;
                struct term term = term_load(kind, block.x, block.y, at);
                double seen = term_high(term);
                if (kind_is_wide(kind)) {
                    lower[lane] += level_add_fused(&upper[lane], term, &seen);
                } else {
                    double over = level_add(&lower[lane], level_add(&upper[lane], seen));
                    left[slot] |= samesum_bits_of(over);
                    if (keep)
                        rest[at] = over;
                }
                most = chain == 0 ? magnitude_of(seen) : MAX(most, magnitude_of(seen));
            }
            largest[slot] = MAX(largest[slot], most);
        }
    }

    uint64_t upper_units = 0, lower_units = 0, any_left = 0;
    int64_t lost = 0; /* MAX may pass over a NaN, but a level never recovers from one */
    double most = 0;
#pragma omp simd reduction(+ : upper_units, lower_units, lost)
    for (int lane = 0; lane < LANES; lane++) {
        upper_units += level_units(upper[lane], upper_anchor);
        lower_units += level_units(lower[lane], lower_anchor);
        lost += !(magnitude_of(upper[lane]) <= DBL_MAX);
    }
    for (int slot = 0; slot < WIDTH; slot++) {
        most = MAX(most, largest[slot]);
        any_left |= left[slot];
    }
    return (struct sweep){window,
                          {(int64_t)upper_units, (int64_t)lower_units},
                          lost ? samesum_double_of(SAMESUM_DOUBLE_INFINITY) : most,
                          kind_is_wide(kind) || any_nonzero(any_left)};
}

/* Write each wide term as high + low. Returns false if one is too small for that. */
ALWAYS_INLINE bool split_block(struct kind kind, struct block block, double *high, double *low)
{
    int64_t tiny = 0;
#pragma omp simd simdlen(WIDTH) reduction(| : tiny)
    for (int i = 0; i < block.n; i++) {
        struct term term = term_load(kind, block.x, block.y, i);
        high[i] = term_high(term);
        low[i] = term_low(term);
        tiny |= term_is_tiny(term);
    }
    return !tiny;
}

/* Mark the signs of a block whose terms are all zeros. */
ALWAYS_INLINE void mark_zeros(samesum_accumulator *sum, struct kind kind, struct block block)
{
    uint64_t some = 0, all = SAMESUM_DOUBLE_SIGN;
#pragma omp simd reduction(| : some) reduction(& : all)
    for (int i = 0; i < block.n; i++) {
        uint64_t bits = samesum_bits_of(term_high(term_load(kind, block.x, block.y, i)));
        some |= bits;
        all &= bits;
    }
    samesum_fixed_mark_zeros(sum, some, all, SAMESUM_PRIVATE);
}

#endif
