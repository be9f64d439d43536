/* The small loops over staged elements. Built once for each instruction set, as CPU_LOOPS. */
#include "cpu/loops.h"

#include "cpu/sweep.h"

ALWAYS_INLINE void widen_as(samesum_type type, const void *data, int64_t stride, int n, double *out)
{
#pragma omp simd
    for (int i = 0; i < n; i++) {
        struct value value = value_load(type, data, i * stride);
#pragma GCC unroll 4
        for (int slot = 0; slot < VALUE_SLOTS; slot++)
            if (type_has_slot(type, slot))
                out[slot * STAGED + i] = value.slot[slot];
    }
}

/* Strided loads are not worth a vector loop for each type. */
ALWAYS_INLINE void widen_strided(samesum_type type, const void *data, int64_t stride, int n,
                                 double *out)
{
#pragma GCC unroll 2
    for (int i = 0; i < n; i++)
        widen_as(type, element_address(data, type, i * stride), 0, 1, out + i);
}

static void widen(samesum_type type, const void *data, int64_t stride, int n, double *out)
{
    switch (type) {
#define WIDEN(type, name, class, part, size)                                                       \
    case type:                                                                                     \
        if (stride == 1)                                                                           \
            widen_as(type, data, 1, n, out);                                                       \
        else                                                                                       \
            widen_strided(type, data, stride, stride ? n : 1, out);                                \
        break;
        FOR_EACH_INPUT_TYPE(WIDEN)
    default:
        __builtin_unreachable();
    }
    for (int slot = 0; stride == 0 && slot < VALUE_SLOTS; slot++, out += STAGED) {
        const double repeated = type_has_slot(type, slot) ? out[0] : 0;
        for (int i = 1; type_has_slot(type, slot) && i < n; i++)
            out[i] = repeated;
    }
}

static void narrow(const double *in, int n, samesum_type type, void *data, int64_t stride)
{
    if (type == SAMESUM_F64 && stride == 1)
        __builtin_memcpy(data, in, (size_t)n * sizeof *in);
    else if (type == SAMESUM_F64)
        for (int i = 0; i < n; i++)
            ((double *)data)[i * stride] = in[i];
    else
        for (int i = 0; i < n; i++)
            ((float *)data)[i * stride] = (float)in[i];
}

/* A negative index is above any limit as bits. */
ALWAYS_INLINE bool indices_as(samesum_type type, const void *data, int64_t stride, int n,
                              int64_t limit, int64_t *out)
{
    uint64_t outside = 0;
    for (int i = 0; i < n; i++) {
        uint64_t bits = integer_load(type, data, i * stride).bits;
        outside |= bits >= (uint64_t)limit;
        out[i] = (int64_t)bits;
    }
    return !outside;
}

static bool indices(samesum_type type, const void *data, int64_t stride, int n, int64_t limit,
                    int64_t *out)
{
    if (stride == 1 && type == SAMESUM_I32)
        return indices_as(SAMESUM_I32, data, 1, n, limit, out);
    if (stride == 1 && type == SAMESUM_I64)
        return indices_as(SAMESUM_I64, data, 1, n, limit, out);
    return indices_as(type, data, stride, n, limit, out);
}

ALWAYS_INLINE void flag_as(samesum_type type, const void *data, int64_t stride, int n,
                           uint8_t *keep)
{
    for (int i = 0; i < n; i++)
        keep[i] = integer_load(type, data, i * stride).bits != 0;
}

static void flag(samesum_type type, const void *data, int64_t stride, int n, uint8_t *keep)
{
    if (stride == 1 && type_size(type) == 4) /* Fortran's logicals */
        flag_as(SAMESUM_U32, data, 1, n, keep);
    else
        flag_as(type, data, stride, n, keep);
}

static void unflag_nans(const double *in, const uint8_t *keep, int n, uint8_t *out)
{
    if (keep != out)
        for (int i = 0; i < n; i++)
            out[i] = !keep || keep[i];
#pragma omp simd
    for (int i = 0; i < n; i++)
        out[i] = is_nan(in[i]) ? 0 : out[i];
}

static int count_kept(const uint8_t *keep, int n)
{
    uint16_t count = 0;
    _Static_assert(STAGED <= UINT16_MAX, "the count must fit");
#pragma omp simd reduction(+ : count)
    for (int i = 0; i < n; i++)
        count = (uint16_t)(count + (keep[i] != 0));
    return count;
}

static void select_kept(const double *in, const uint8_t *keep, double otherwise, int n, double *out)
{
#pragma omp simd
    for (int i = 0; i < n; i++) {
        uint64_t dropped = 0 - (uint64_t)(keep[i] == 0);
        out[i] = samesum_double_of((samesum_bits_of(in[i]) & ~dropped) |
                                   (samesum_bits_of(otherwise) & dropped));
    }
}

static void magnitudes(const double *in, int n, double *out)
{
#pragma omp simd
    for (int i = 0; i < n; i++)
        out[i] = magnitude_of(in[i]);
}

static void round_products(struct factors factors, samesum_type type, int n, double *out)
{
#pragma omp simd
    for (int i = 0; i < n; i++)
        out[i] = rounded_product(factors.a[i], factors.b[i], type);
}

static bool split(struct factors factors, int n, double *high, double *low)
{
    struct block block = {.x = factors.a, .y = factors.b, .n = n};
    int64_t special = !split_block((struct kind){MAP_PRODUCT, SAMESUM_F64}, block, high, low);
#pragma omp simd reduction(| : special)
    for (int i = 0; i < n; i++)
        special |= !is_finite(high[i]);
    return !special;
}

/* A sum stands in for a test of each element: it is NaN if one is, and seldom otherwise. */
ALWAYS_INLINE double extreme_as(const double *in, bool greatest, int n)
{
    double best[LANES], sum[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        best[lane] = in[0];
        sum[lane] = 0;
    }
    int whole = n - n % LANES;
    for (int i = 0; i < whole; i += LANES) {
        prefetch_lanes((uintptr_t)in + PREFETCH_BYTES, SAMESUM_F64, i);
#pragma omp simd simdlen(WIDTH)
        for (int slot = 0; slot < WIDTH; slot++) {
#pragma GCC unroll 4
            for (int lane = slot; lane < slot + CHAINS * WIDTH; lane += WIDTH) {
                double x = in[(int64_t)i + lane];
                best[lane] = greatest ? MAX(best[lane], x) : MIN(best[lane], x);
                sum[lane] += x;
            }
        }
    }
    double result = in[0], total = 0;
    for (int lane = 0; lane < LANES; lane++) {
        result = greatest ? MAX(result, best[lane]) : MIN(result, best[lane]);
        total += sum[lane];
    }
    for (int i = is_nan(total) ? 0 : whole; i < n; i++) {
        if (is_nan(in[i]))
            return in[i];
        result = greatest ? MAX(result, in[i]) : MIN(result, in[i]);
    }
    return result;
}

static double extreme(const double *in, bool greatest, int n)
{
    return greatest ? extreme_as(in, true, n) : extreme_as(in, false, n);
}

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

static void prefix(struct pair *pair, const double *in, int n, struct pairs *steps, uintptr_t ahead)
{
    struct pair running = *pair;
    for (int i = 0; i < n; i++) {
        if (i % LANES == 0)
            prefetch_lanes(ahead, SAMESUM_F64, i);
        pair_add(&running, in[i]);
        pairs_set(steps, i, running);
    }
    *pair = running;
}

ALWAYS_INLINE void deposit_as(struct pair *table, const int64_t *index, struct factors factors,
                              bool is_product, int n)
{
    enum { LEAD = 32 };
    for (int i = 0; i < MIN(LEAD, n); i++)
        __builtin_prefetch(&table[index[i]], 1);
    for (int i = 0; i < n; i++) {
        const struct pair *soon = &table[index[MIN(i + LEAD, n - 1)]];
        __builtin_prefetch(&soon->high, 1);
        __builtin_prefetch(&soon->lost, 1);
        add_factors(&table[index[i]], factors, is_product, i);
    }
}

static void deposit(struct pair *table, const int64_t *index, struct factors factors, int n)
{
    if (factors.b)
        deposit_as(table, index, factors, true, n);
    else
        deposit_as(table, index, factors, false, n);
}

const struct loops CPU_LOOPS = {.has_fma = HAS_FMA,
                                .widen = widen,
                                .narrow = narrow,
                                .indices = indices,
                                .flag = flag,
                                .unflag_nans = unflag_nans,
                                .count_kept = count_kept,
                                .select = select_kept,
                                .magnitudes = magnitudes,
                                .round_products = round_products,
                                .split = split,
                                .extreme = extreme,
                                .pairs_add = pairs_add,
                                .pairs_round = pairs_round,
                                .prefix = prefix,
                                .deposit = deposit};
