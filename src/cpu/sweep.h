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
    const uint8_t *keep; /* for a masked form: a zero makes the term +0 */
};

/* The constants that specialise a sweep. */
struct form {
    struct kind kind;
    bool masked;
    bool paired; /* odd elements are the imaginary parts of a complex sum */
    /* Products go in unrounded. The second level then takes a rounded value, so something is always
       left over. A wide kind has no other way. */
    bool fused;
};

ALWAYS_INLINE struct form form_of(struct kind kind)
{
    return (struct form){.kind = kind, .fused = kind_is_wide(kind)};
}

/* Its units and `left_over` mean something only if largest < 2^top. */
struct sweep {
    struct window window;
    int64_t units[SWEEP_LEVELS], odd_units[SWEEP_LEVELS]; /* the latter only in a paired form */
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

ALWAYS_INLINE void prefetch_block(struct form form, struct block block, int i)
{
    prefetch_lanes(block.x_ahead, form.kind.type, i);
    if (kind_operands(form.kind) == 2)
        prefetch_lanes(block.y_ahead, form.kind.type, i);
    if (form.masked)
        prefetch_lanes((uintptr_t)block.keep + PREFETCH_BYTES / 4, SAMESUM_BOOL, i);
}

ALWAYS_INLINE double masked(double x, uint8_t keep)
{
    return samesum_double_of(samesum_bits_of(x) & ((uint64_t)(keep == 0) - 1));
}

/* Set the units of one level from those of its lanes. */
ALWAYS_INLINE void gather_units(struct sweep *sweep, struct form form, int level,
                                const double *lanes)
{
    const double anchor = level_anchor(sweep->window, level);
    uint64_t all = 0, odd = 0;
#pragma omp simd reduction(+ : all, odd)
    for (int lane = 0; lane < LANES; lane++) {
        all += level_units(lanes[lane], anchor);
        odd += form.paired && lane % 2 ? level_units(lanes[lane], anchor) : 0;
    }
    sweep->units[level] = (int64_t)(all - odd);
    sweep->odd_units[level] = (int64_t)odd;
}

/* With `keep`, a constant that specialises the loop, `rest` receives exactly what is left of each
   term; it may be block.x. A fused form cannot have that. */
ALWAYS_INLINE struct sweep sweep_block(struct form form, struct block block, int top, bool keep,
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
        prefetch_block(form, block, i);
#pragma omp simd simdlen(WIDTH)
        for (int slot = 0; slot < WIDTH; slot++) {
            double most = 0;
#pragma GCC unroll 4
            for (int chain = 0; chain < CHAINS; chain++) {
                int lane = chain * WIDTH + slot;
                int64_t at = (int64_t)i + lane;
                struct term term = term_load(form.kind, block.x, block.y, at);
                if (form.masked) {
                    term.a = masked(term.a, block.keep[at]);
                    term.b = form.kind.map < MAP_SQUARE ? term.b : masked(term.b, block.keep[at]);
                }
                double seen = term_high(term);
                if (form.fused) {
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

    uint64_t any_left = 0;
    int64_t lost = 0; /* MAX may pass over a NaN, but a level never recovers from one */
    double most = 0;
#pragma omp simd reduction(+ : lost)
    for (int lane = 0; lane < LANES; lane++)
        lost += !is_finite(upper[lane]);
    for (int slot = 0; slot < WIDTH; slot++) {
        most = MAX(most, largest[slot]);
        any_left |= left[slot];
    }
    struct sweep sweep = {.window = window,
                          .largest = lost ? __builtin_inf() : most,
                          .left_over = form.fused || any_nonzero(any_left)};
    gather_units(&sweep, form, 0, upper);
    gather_units(&sweep, form, 1, lower);
    return sweep;
}

/* The magnitudes of some floats, as bits moved up by one. The least passes over zeros, by being
   kept less one. */
struct span {
    uint32_t greatest, least;
};

#define SPAN_EMPTY ((struct span){0, UINT32_MAX})

ALWAYS_INLINE struct span span_with(struct span span, uint32_t bits)
{
    return (struct span){MAX(span.greatest, 2 * bits), MIN(span.least, 2 * bits - 1)};
}

ALWAYS_INLINE double span_largest(struct span span)
{
    return samesum_float_of(span.greatest / 2);
}

/* Whether the floats are finite, and whole numbers of a first level's units. A double then holds
   any sum of 2^depth of them exactly. */
ALWAYS_INLINE bool span_is_narrow(struct span span, int depth)
{
    struct window window = {exponent_above(span_largest(span)), depth};
    int lowest_bit = exponent_above(samesum_float_of((span.least + 1) / 2)) - FLT_MANT_DIG;
    return is_finite(span_largest(span)) &&
           (span.greatest == 0 || lowest_bit >= level_unit(window, 0));
}

ALWAYS_INLINE uint32_t bits_of_float(float x)
{
    uint32_t bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* The values or magnitudes of floats, added as plain doubles. That needs no guess at the window,
   and a third of the work. If something is left over, the units mean nothing. */
ALWAYS_INLINE struct sweep sweep_floats(struct form form, struct block block)
{
    enum { FLOATS = 2 * WIDTH };
    double sum[LANES] = {0};
    uint32_t greatest[FLOATS], least[FLOATS];
    for (int slot = 0; slot < FLOATS; slot++) {
        greatest[slot] = SPAN_EMPTY.greatest;
        least[slot] = SPAN_EMPTY.least;
    }
    for (int i = 0; i < block.n; i += LANES) {
        prefetch_block(form, block, i);
#pragma omp simd simdlen(FLOATS)
        for (int slot = 0; slot < FLOATS; slot++) {
            struct span span = {greatest[slot], least[slot]};
#pragma GCC unroll 2
            for (int chain = 0; chain < LANES / FLOATS; chain++) {
                int lane = chain * FLOATS + slot;
                int64_t at = (int64_t)i + lane;
                uint32_t bits = bits_of_float(((const float *)block.x)[at]);
                bits &= form.masked ? (uint32_t)(block.keep[at] == 0) - 1 : UINT32_MAX;
                bits &= form.kind.map == MAP_MAGNITUDE ? UINT32_MAX / 2 : UINT32_MAX;
                span = span_with(span, bits);
                sum[lane] += samesum_float_of(bits);
            }
            greatest[slot] = span.greatest;
            least[slot] = span.least;
        }
    }

    struct span span = SPAN_EMPTY;
    for (int slot = 0; slot < FLOATS; slot++)
        span = (struct span){MAX(span.greatest, greatest[slot]), MIN(span.least, least[slot])};
    struct sweep sweep = {.largest = span_largest(span), .left_over = !span_is_narrow(span, DEPTH)};
    if (sweep.left_over || sweep.largest == 0)
        return sweep;
    sweep.window = (struct window){exponent_above(sweep.largest), DEPTH};
    for (int lane = 0; lane < LANES; lane++)
        sum[lane] += level_anchor(sweep.window, 0);
    gather_units(&sweep, form, 0, sum);
    return sweep;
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
