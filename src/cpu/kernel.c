/* Takes contiguous elements a block at a time, and chooses the sweeps that each block needs.
   Built once for each instruction set, under the name CPU_KERNEL. */
#include "cpu/kernel.h"
#include "cpu/sweep.h"

static const struct kind plain_doubles = {MAP_VALUE, SAMESUM_F64};

static bool is_finite_and_in_range(const struct sweep *sweep)
{
    return sweep->largest < power_of_two(LEVEL_MAX_TERM);
}

static bool fits_window(const struct sweep *sweep)
{
    return sweep->largest < power_of_two(sweep->window.top);
}

static void add_units(samesum_accumulator *sum, const struct sweep *sweep)
{
    for (int level = 0; level < SWEEP_LEVELS; level++)
        samesum_fixed_add_integer(sum, sweep->units[level], level_unit(sweep->window, level),
                                  SAMESUM_PRIVATE);
}

/* Add what a sweep left in `rest`, by sweeping that until nothing is left. */
static void add_rest(samesum_accumulator *sum, struct sweep sweep, double *rest, int n)
{
    struct block block = {.x = rest, .n = n, .x_ahead = (uintptr_t)rest};
    while (sweep.left_over) {
        int top = MIN(level_top(sweep.window, SWEEP_LEVELS), exponent_above(sweep.largest));
        sweep = sweep_block(plain_doubles, block, top, true, rest);
        add_units(sum, &sweep);
    }
}

enum outcome { ADDED, ALL_ZEROS, OUT_OF_RANGE };

/* Add a block of terms that are one double each. *top is a guess that costs a second sweep, from
   cache, when it is wrong; it is replaced by the guess for the next block. */
ALWAYS_INLINE enum outcome add_narrow(samesum_accumulator *sum, struct kind kind,
                                      struct block block, int *top)
{
    struct sweep sweep = sweep_block(kind, block, *top, false, NULL);
    if (!is_finite_and_in_range(&sweep))
        return OUT_OF_RANGE;
    if (sweep.largest == 0)
        return ALL_ZEROS;
    *top = window_top_for(sweep.largest);

    if (fits_window(&sweep) && !sweep.left_over) {
        add_units(sum, &sweep);
    } else {
        double rest[BLOCK];
        sweep = sweep_block(kind, block, exponent_above(sweep.largest), true, rest);
        add_units(sum, &sweep);
        add_rest(sum, sweep, rest, block.n);
    }
    return ADDED;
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
    if (outcome == ADDED)
        add_narrow(&partial->sum, plain_doubles, lows, &partial->low_top);
    return outcome;
}

ALWAYS_INLINE void add_exactly(struct partial *partial, struct kind kind, struct block block)
{
    enum outcome outcome = kind_is_wide(kind)
                               ? add_wide(partial, kind, block)
                               : add_narrow(&partial->sum, kind, block, &partial->top);
    if (outcome == OUT_OF_RANGE) {
        cpu_kernel_reference(partial, kind, block.x, block.y, block.n);
    } else if (outcome == ADDED) {
        samesum_fixed_mark_nonzero(&partial->sum, SAMESUM_PRIVATE);
        partial->started = true;
    } else if (!partial->started) {
        mark_zeros(&partial->sum, kind, block);
    }
}

/* Add a block in one sweep, whatever its spread, and bound what that drops; docs/design.md has the
   proof. The window only rises, since the bound is set by the largest terms anyway. */
ALWAYS_INLINE void add_bounded(struct partial *partial, struct kind kind, struct block block)
{
    struct sweep sweep;
    do {
        sweep = sweep_block(kind, block, partial->top, false, NULL);
        if (!is_finite_and_in_range(&sweep)) {
            cpu_kernel_reference(partial, kind, block.x, block.y, block.n);
            return;
        }
        partial->top = MAX(partial->top, window_top_for(sweep.largest));
    } while (!fits_window(&sweep));

    add_units(&partial->sum, &sweep);
    if (sweep.left_over) {
        partial->error.count += block.n;
        partial->error.exponent = level_unit(sweep.window, SWEEP_LEVELS - 1);
    }
}

ALWAYS_INLINE void add_all(struct partial *partial, struct kind kind, const void *x, const void *y,
                           int64_t n)
{
    int64_t vectored = kind_is_wide(kind) && !HAS_FMA ? 0 : n - n % LANES;
    uintptr_t x_lead = partial->ahead[0] ? partial->ahead[0] - (uintptr_t)x : PREFETCH_BYTES;
    uintptr_t y_lead = partial->ahead[1] ? partial->ahead[1] - (uintptr_t)y : PREFETCH_BYTES;
    for (int64_t i = 0; i < vectored;) {
        /* A short first block finds the window cheaply. */
        int length = i == 0 && !partial->started ? LANES : BLOCK;
        struct block block = {.x = element_address(x, kind.type, i),
                              .y = element_address(y, kind.type, i),
                              .n = (int)MIN(length, vectored - i)};
        block.x_ahead = (uintptr_t)block.x + x_lead;
        block.y_ahead = (uintptr_t)block.y + y_lead;
        if (partial->may_drop && partial->started)
            add_bounded(partial, kind, block);
        else
            add_exactly(partial, kind, block);
        i += block.n;
    }
    cpu_kernel_reference(partial, kind, element_address(x, kind.type, vectored),
                         element_address(y, kind.type, vectored), n - vectored);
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
