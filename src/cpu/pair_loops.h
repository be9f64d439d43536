/* The loops that keep a pair for each of many results: columns, prefixes and groups. A pair's steps
   are a long chain, which leaves a processor idle, so long stretches go through levels first. */
#ifndef CPU_PAIR_LOOPS_H
#define CPU_PAIR_LOOPS_H

#include "cpu/loops.h"
#include "cpu/sweep.h"

ALWAYS_INLINE void add_factors(struct pair *pair, struct factors factors, bool is_product, int i)
{
    if (is_product)
        pair_add_product(pair, factors.negative ? -factors.a[i] : factors.a[i], factors.b[i]);
    else
        pair_add(pair, factors.a[i]);
}

ALWAYS_INLINE struct pair pairs_get(const struct pairs *pairs, int i)
{
    return (struct pair){pairs->high[i], pairs->excess[i], pairs->lost[i]};
}

ALWAYS_INLINE void pairs_set(struct pairs *pairs, int i, struct pair pair)
{
    pairs->high[i] = pair.high;
    pairs->excess[i] = pair.excess;
    pairs->lost[i] = pair.lost;
}

ALWAYS_INLINE void pairs_add_stretch(struct pairs *pairs, struct factors factors, bool is_product,
                                     int first, int end)
{
#pragma omp simd simdlen(WIDTH)
    for (int i = first; i < end; i++) {
        struct pair pair = pairs_get(pairs, i);
        add_factors(&pair, factors, is_product, i);
        pairs_set(pairs, i, pair);
    }
}

ALWAYS_INLINE void pairs_add_as(struct pairs *pairs, struct factors factors, bool is_product, int n,
                                uintptr_t ahead)
{
    int whole = n - n % LANES;
    for (int i = 0; i < whole; i += LANES) {
        prefetch_lanes(ahead, SAMESUM_F64, i);
        pairs_add_stretch(pairs, factors, is_product, i, i + LANES);
    }
    pairs_add_stretch(pairs, factors, is_product, whole, n);
}

static void pairs_add(struct pairs *pairs, struct factors factors, int n, uintptr_t ahead)
{
    if (factors.b)
        pairs_add_as(pairs, factors, true, n, ahead);
    else
        pairs_add_as(pairs, factors, false, n, ahead);
}

ALWAYS_INLINE bool pairs_round_as(const struct pairs *pairs, bool divided, const double *counts,
                                  samesum_type type, int n, double *out)
{
    int64_t uncertain = 0;
#pragma omp simd simdlen(WIDTH) reduction(| : uncertain)
    for (int i = 0; i < n; i++) {
        struct pair pair = pairs_get(pairs, i);
        out[i] = pair_round(divided ? pair_divided(pair, counts[i]) : pair, type);
        uncertain |= is_nan(out[i]);
    }
    return !uncertain;
}

static bool pairs_round(const struct pairs *pairs, const double *counts, samesum_type type, int n,
                        double *out)
{
    if (type == SAMESUM_F32)
        return counts ? pairs_round_as(pairs, true, counts, SAMESUM_F32, n, out)
                      : pairs_round_as(pairs, false, counts, SAMESUM_F32, n, out);
    return counts ? pairs_round_as(pairs, true, counts, SAMESUM_F64, n, out)
                  : pairs_round_as(pairs, false, counts, SAMESUM_F64, n, out);
}

enum { FOLD_DEPTH = 5, FOLD_SLACK = 4, PREFIX_DEPTH = 11 };

_Static_assert(FOLDED_ROWS <= 1 << FOLD_DEPTH, "a level takes each row");
_Static_assert(STAGED + 2 <= 1 << PREFIX_DEPTH, "a level takes each element, and the seed");

/* Infinite if an element is not finite. */
static inline double largest_of(const double *x, int n)
{
    uint32_t most = 0;
#pragma omp simd reduction(max : most)
    for (int i = 0; i < n; i++)
        most = MAX(most, (uint32_t)(samesum_bits_of(x[i]) >> 31));
    return samesum_double_of(MIN((uint64_t)most << 31, SAMESUM_DOUBLE_INFINITY));
}

ALWAYS_INLINE void fold_float_lanes(const float *in, double *sums, uint32_t *greatest,
                                    uint32_t *least, int n)
{
#pragma omp simd simdlen(2 * WIDTH)
    for (int i = 0; i < n; i++) {
        struct span span = span_with((struct span){greatest[i], least[i]}, bits_of_float(in[i]));
        greatest[i] = span.greatest;
        least[i] = span.least;
        sums[i] += in[i];
    }
}

static inline bool fold_floats(const float *x, int64_t step, int rows, int n, double *sums)
{
    enum { FLOATS = 2 * WIDTH };
    struct span span = SPAN_EMPTY;
    uint32_t greatest[FLOATS], least[FLOATS];
    for (int slot = 0; slot < FLOATS; slot++) {
        greatest[slot] = span.greatest;
        least[slot] = span.least;
    }
    __builtin_memset(sums, 0, (size_t)n * sizeof *sums);
    const int whole = n - n % LANES;
    for (int row = 0; row < rows; row++) {
        const float *in = x + row * step;
        for (int i = 0; i < whole; i += LANES) {
            prefetch_lanes((uintptr_t)in + (uintptr_t)step * sizeof *x, SAMESUM_F32, i);
#pragma GCC unroll 2
            for (int at = i; at < i + LANES; at += FLOATS)
                fold_float_lanes(in + at, sums + at, greatest, least, FLOATS);
        }
        for (int i = whole; i < n; i++)
            fold_float_lanes(in + i, sums + i, &span.greatest, &span.least, 1);
    }
    for (int slot = 0; slot < FLOATS; slot++)
        span = (struct span){MAX(span.greatest, greatest[slot]), MIN(span.least, least[slot])};
    return span_is_narrow(span, FOLD_DEPTH);
}

ALWAYS_INLINE void fold_lanes(const double *in, double *upper, double *lower, double *most,
                              uint64_t *left, int n)
{
#pragma omp simd simdlen(WIDTH)
    for (int i = 0; i < n; i++) {
        left[i] |= samesum_bits_of(level_add(&lower[i], level_add(&upper[i], in[i])));
        most[i] = MAX(most[i], magnitude_of(in[i]));
    }
}

/* The window is guessed from the first row. A NaN is left over. */
static inline bool fold_doubles(const double *x, int64_t step, int rows, int n, double *upper,
                                double *lower)
{
    double most[WIDTH] = {0}, largest = largest_of(x, n);
    uint64_t left[WIDTH] = {0}, any_left = 0;
    if (!(largest < power_of_two(LEVEL_MAX_TERM - FOLD_SLACK)))
        return false;
    const struct window window = {exponent_above(largest) + FOLD_SLACK, FOLD_DEPTH};
    const double upper_anchor = level_anchor(window, 0), lower_anchor = level_anchor(window, 1);
    for (int i = 0; i < n; i++) {
        upper[i] = upper_anchor;
        lower[i] = lower_anchor;
    }
    const int whole = n - n % LANES;
    for (int row = 0; row < rows; row++) {
        const double *in = x + row * step;
        for (int i = 0; i < whole; i += LANES) {
            prefetch_lanes((uintptr_t)in + (uintptr_t)step * sizeof *x, SAMESUM_F64, i);
#pragma GCC unroll 4
            for (int at = i; at < i + LANES; at += WIDTH)
                fold_lanes(in + at, upper + at, lower + at, most, left, WIDTH);
        }
        for (int i = whole; i < n; i++)
            fold_lanes(in + i, upper + i, lower + i, &largest, &any_left, 1);
    }
    for (int i = 0; i < n; i++) {
        upper[i] -= upper_anchor;
        lower[i] -= lower_anchor;
    }
    for (int slot = 0; slot < WIDTH; slot++) {
        largest = MAX(largest, most[slot]);
        any_left |= left[slot];
    }
    return largest < power_of_two(window.top) && !any_nonzero(any_left);
}

static bool fold(struct pairs *pairs, samesum_type type, const void *x, int64_t step, int rows,
                 int n)
{
    _Alignas(CACHE_LINE) double sums[SWEEP_LEVELS][STAGED];
    if (type == SAMESUM_F32 ? !fold_floats(x, step, rows, n, sums[0])
                            : !fold_doubles(x, step, rows, n, sums[0], sums[1]))
        return false;
    for (int level = 0; level < (type == SAMESUM_F32 ? 1 : SWEEP_LEVELS); level++)
        pairs_add(pairs, (struct factors){.a = sums[level]}, n, (uintptr_t)sums[level]);
    return true;
}

/* What two levels would take of x, and the magnitude of the rest. */
ALWAYS_INLINE struct pair cut_by_levels(double x, double upper_anchor, double lower_anchor)
{
    double upper = upper_anchor, lower = lower_anchor;
    double rest = level_add(&lower, level_add(&upper, x));
    return (struct pair){upper - upper_anchor, lower_anchor - lower, magnitude_of(rest)};
}

/* Whole numbers of one unit add exactly in any order, so the running sums need no two-sum, and can
   take two elements at a step. The seed counts as 2^PREFIX_DEPTH / 4 terms at most. */
static bool prefix(struct pair *pair, const double *in, int n, struct pairs *steps, uintptr_t ahead,
                   uintptr_t output)
{
    double seed = MAX(magnitude_of(pair->high), magnitude_of(pair->excess));
    double largest = MAX(seed * power_of_two(2 - PREFIX_DEPTH), largest_of(in, n));
    if (!(largest < power_of_two(LEVEL_MAX_TERM)))
        return false;
    const struct window window = {exponent_above(largest), PREFIX_DEPTH};
    const double upper_anchor = level_anchor(window, 0), lower_anchor = level_anchor(window, 1);
    struct pair first = cut_by_levels(pair->high, upper_anchor, lower_anchor);
    struct pair second = cut_by_levels(-pair->excess, upper_anchor, lower_anchor);
    double lost = pair->lost + first.lost + second.lost;
#pragma omp simd simdlen(WIDTH) reduction(+ : lost)
    for (int i = 0; i < n; i++) {
        struct pair cut = cut_by_levels(in[i], upper_anchor, lower_anchor);
        steps->high[i] = cut.high;
        steps->excess[i] = cut.excess;
        lost += cut.lost;
    }

    struct pair sum = {first.high + second.high, first.excess + second.excess, lost};
    for (int i = 0; i < n; i += 2) {
        if (i % LANES == 0) {
            prefetch_lanes(ahead, SAMESUM_F64, i);
            prefetch_lanes(output, SAMESUM_F64, i);
        }
        struct pair one = pairs_get(steps, i),
                    two = i + 1 < n ? pairs_get(steps, i + 1) : (struct pair){0};
        steps->high[i] = sum.high + one.high;
        steps->excess[i] = sum.excess + one.excess;
        steps->high[i + 1] = sum.high += one.high + two.high;
        steps->excess[i + 1] = sum.excess += one.excess + two.excess;
    }
    for (int i = 0; i < n; i++)
        steps->lost[i] = lost;
    *pair = sum;
    return true;
}

/* Add in[i] to one member of its group's pair, and give the excess of each addition, which is found
   afterwards by vectors. Returns whether any is not zero. */
ALWAYS_INLINE bool scatter(double *members, const int64_t *index, const double *in, int n, bool far,
                           uintptr_t ahead, double *excess)
{
    enum { LEAD = 48, APART = sizeof(struct pair) / sizeof(double) };
    double before[STAGED];
#pragma GCC unroll 8
    for (int i = 0; i < n; i++) {
        if (i % LANES == 0)
            prefetch_lanes(ahead, SAMESUM_F64, i);
        if (far) {
            __builtin_prefetch(&members[APART * index[MIN(i + LEAD, n - 1)]], 1);
            __builtin_prefetch(&members[APART * index[MIN(i + LEAD, n - 1)] + 1], 1);
        }
        before[i] = members[APART * index[i]];
        members[APART * index[i]] = before[i] + in[i];
    }
    uint64_t any = 0;
#pragma omp simd simdlen(WIDTH) reduction(| : any)
    for (int i = 0; i < n; i++) {
        excess[i] = add_with_excess(&before[i], in[i]);
        any |= samesum_bits_of(excess[i]);
    }
    return any_nonzero(any);
}

static inline void scatter_excess(struct pair *table, const int64_t *index, double *excess, int n)
{
    if (scatter(&table->excess, index, excess, n, false, (uintptr_t)excess, excess))
        for (int i = 0; i < n; i++)
            table[index[i]].lost += magnitude_of(excess[i]);
}

/* As pair_add or pair_add_product, a member at a time. */
static void deposit(struct pair *table, const int64_t *index, struct factors factors, int n,
                    bool far, uintptr_t ahead)
{
    double excess[STAGED];
    if (factors.b) {
        double low[STAGED];
        if (!split_block((struct kind){MAP_PRODUCT, SAMESUM_F64},
                         (struct block){.x = factors.a, .y = factors.b, .n = n}, excess, low))
            for (int i = 0; i < n; i++)
                table[index[i]].lost +=
                    term_is_tiny((struct term){factors.a[i], factors.b[i]}) ? DBL_MIN : 0;
        for (int i = 0; i < n; i++)
            low[i] = -low[i];
        scatter_excess(table, index, low, n);
    }
    const double *high = factors.b ? excess : factors.a;
    if (far ? scatter(&table->high, index, high, n, true, ahead, excess)
            : scatter(&table->high, index, high, n, false, ahead, excess))
        scatter_excess(table, index, excess, n);
}

#endif
