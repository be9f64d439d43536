/* Takes contiguous elements a block at a time, and chooses the sweeps that each block needs.
   Built once for each instruction set, under the name CPU_KERNEL. */
#include "cpu/block.h"

static const struct kind plain_doubles = {MAP_VALUE, SAMESUM_F64};

enum {
    /* A block is hard if it is out of range, or costs more sweeps than the bins would. After two in
       a row, a stretch that pays for emptying the bins goes to them. */
    EASY_SWEEPS = 5,
    HARD_BLOCKS = 2,
    LEAST_BINNED = 8 * BLOCK,
    MOST_BINNED = 1 << 20
};

enum outcome { ADDED, ADDED_SLOWLY, ALL_ZEROS, OUT_OF_RANGE };

/* Add what a sweep left in `rest`, by sweeping that until nothing is left. */
static enum outcome add_rest(samesum_accumulator *sum, struct sweep sweep, double *rest, int n)
{
    struct block block = {.x = rest, .n = n, .x_ahead = (uintptr_t)rest};
    int sweeps = 0;
    for (; sweep.left_over; sweeps++) {
        int top = MIN(level_top(sweep.window, SWEEP_LEVELS), exponent_above(sweep.largest));
        sweep = sweep_block(form_of(plain_doubles), block, top, true, rest);
        add_units(sum, sweep.window, sweep.units);
    }
    return sweeps > EASY_SWEEPS ? ADDED_SLOWLY : ADDED;
}

/* Add a block of terms that are one double each. *top is a guess that costs a second sweep, from
   cache, when it is wrong; it is replaced by the guess for the next block. */
ALWAYS_INLINE enum outcome add_narrow(samesum_accumulator *sum, struct kind kind,
                                      struct block block, int *top)
{
    struct sweep sweep = sweep_block(form_of(kind), block, *top, false, NULL);
    if (!is_finite_and_in_range(&sweep))
        return OUT_OF_RANGE;
    if (sweep.largest == 0)
        return ALL_ZEROS;
    *top = window_top_for(sweep.largest);

    if (fits_window(&sweep) && !sweep.left_over) {
        add_units(sum, sweep.window, sweep.units);
        return ADDED;
    }
    double rest[BLOCK];
    sweep = sweep_block(form_of(kind), block, exponent_above(sweep.largest), true, rest);
    add_units(sum, sweep.window, sweep.units);
    return add_rest(sum, sweep, rest, block.n);
}

/* Add a block of products as two blocks of doubles. The next block arrives during their sweeps. */
ALWAYS_INLINE enum outcome add_wide(struct partial *partial, struct kind kind, struct block block)
{
    double high[BLOCK], low[BLOCK];
    if (!split_block(kind, block, high, low))
        return OUT_OF_RANGE;

    uintptr_t bytes = (uintptr_t)block.n * sizeof(double);
    struct block highs = {.x = high, .n = block.n, .x_ahead = (uintptr_t)block.x + bytes};
    struct block lows = {.x = low, .n = block.n, .x_ahead = (uintptr_t)block.y + bytes};
    enum outcome outcome = add_narrow(&partial->sum, plain_doubles, highs, &partial->top);
    if (outcome <= ADDED_SLOWLY)
        add_narrow(&partial->sum, plain_doubles, lows, &partial->low_top);
    return outcome;
}

ALWAYS_INLINE enum outcome add_exactly(struct partial *partial, struct kind kind,
                                       struct block block)
{
    enum outcome outcome = kind_is_wide(kind)
                               ? add_wide(partial, kind, block)
                               : add_narrow(&partial->sum, kind, block, &partial->top);
    if (outcome <= ADDED_SLOWLY) {
        samesum_fixed_mark_nonzero(&partial->sum, SAMESUM_PRIVATE);
        partial->started = true;
    } else if (outcome == ALL_ZEROS && !partial->started) {
        mark_zeros(&partial->sum, kind, block);
    }
    return outcome;
}

/* Returns whether the block was easy. */
ALWAYS_INLINE bool add_block(struct partial *partial, struct kind kind, struct block block)
{
    if (add_floats(partial, form_of(kind), block))
        return true;
    /* Squares are mostly for a root, which does not tie, so floats' may as well go in fused. */
    struct form form = form_of(kind);
    form.fused |= kind.map == MAP_SQUARE && HAS_FMA;
    enum outcome outcome = !partial->may_drop || !partial->started
                               ? add_exactly(partial, kind, block)
                           : add_bounded(partial, form, block) ? ADDED
                                                               : OUT_OF_RANGE;
    if (outcome == OUT_OF_RANGE)
        cpu_kernel_reference(partial, kind, block.x, block.y, block.n);
    return outcome == ADDED || outcome == ALL_ZEROS;
}

ALWAYS_INLINE void add_all(struct partial *partial, struct kind kind, const void *x, const void *y,
                           int64_t n)
{
    const bool can_sweep = HAS_FMA || !kind_is_wide(kind);
    uintptr_t x_lead = partial->ahead[0] ? partial->ahead[0] - (uintptr_t)x : PREFETCH_BYTES;
    uintptr_t y_lead = partial->ahead[1] ? partial->ahead[1] - (uintptr_t)y : PREFETCH_BYTES;
    int64_t i = 0;
    for (int hard = 0; n - i >= LANES;) {
        struct block block = {.x = element_address(x, kind.type, i),
                              .y = element_address(y, kind.type, i)};
        if ((hard >= HARD_BLOCKS || !can_sweep) && n - i >= LEAST_BINNED) {
            cpu_kernel_bins(partial, kind, block.x, block.y, MIN(n - i, MOST_BINNED));
            i += MIN(n - i, MOST_BINNED);
            hard = HARD_BLOCKS - 1;
            continue;
        }
        if (!can_sweep)
            break;
        /* A short first block finds the window cheaply. */
        block.n = i == 0 && !partial->started ? LANES : (int)MIN(BLOCK, (n - i) / LANES * LANES);
        block.x_ahead = (uintptr_t)block.x + x_lead;
        block.y_ahead = (uintptr_t)block.y + y_lead;
        hard = add_block(partial, kind, block) ? 0 : hard + 1;
        i += block.n;
    }
    cpu_kernel_reference(partial, kind, element_address(x, kind.type, i),
                         element_address(y, kind.type, i), n - i);
}

void CPU_KERNEL(struct partial *partial, struct kind kind, const void *x, const void *y, int64_t n)
{
    switch (KIND_NUMBER(kind.map, kind.type)) {
#define SPECIALISE(map, type)                                                                      \
    case KIND_NUMBER(map, type):                                                                   \
        add_all(partial, (struct kind){map, type}, x, y, n);                                       \
        break;
        FOR_EACH_KIND(SPECIALISE)
    default:
        __builtin_unreachable();
    }
}
