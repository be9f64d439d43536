/* A thread's sum on the device: a ladder of levels in registers, over its team's accumulator.

   A sub-group shares one window, so that it can add up its levels with shuffles and make one atomic
   addition for each. Arrays here are indexed only by constants, or they would move to local
   memory; a loop that must stay rolled takes the first entry and shifts the rest down. */
#ifndef OFFLOAD_LADDER_H
#define OFFLOAD_LADDER_H

#include "core/level.h"
#include "offload/subgroup.h"

enum { LADDER_LEVELS = 5, LADDER_DEPTH = 10, MAX_BATCH = 8 };

_Static_assert((int)LADDER_DEPTH <= (int)LEVEL_MAX_DEPTH, "the top anchor must be finite");
_Static_assert(SUBGROUP_SIZE < 1 << (64 - SAMESUM_DOUBLE_FRACTION_BITS),
               "units must add in 64 bits");

/* A ladder whose limit is zero has not opened: it has seen only zeros, and takes only zeros. */
struct ladder {
    double level[LADDER_LEVELS];
    double limit; /* 2^top */
    int room;     /* values that each level can still take */
    int lane;
    samesum_accumulator *team;
};

/* Terms that are added together. Zeros follow the first `present`. */
struct batch {
    struct term *term;
    int count, present;
    bool wide;
    int likely_levels; /* that take all of a high part; they are run without looking */
};

ALWAYS_INLINE struct window ladder_window(const struct ladder *ladder)
{
    return (struct window){exponent_above(ladder->limit) - 1, LADDER_DEPTH};
}

ALWAYS_INLINE bool ladder_is_open(const struct ladder *ladder)
{
    return samesum_bits_of(ladder->limit) != 0;
}

ALWAYS_INLINE void ladder_open(struct ladder *ladder, int top)
{
    ladder->limit = power_of_two(top);
    ladder->room = 1 << LADDER_DEPTH;
    UNROLLED
    for (int i = 0; i < LADDER_LEVELS; i++)
        ladder->level[i] = level_anchor((struct window){top, LADDER_DEPTH}, i);
}

/* Move the sub-group's levels into the team's sum. The ladder must then be opened again. */
ALWAYS_INLINE void ladder_empty(struct ladder *ladder)
{
    if (!ladder_is_open(ladder))
        return;
    struct window window = ladder_window(ladder);
    ROLLED
    for (int i = 0; i < LADDER_LEVELS; i++) {
        uint64_t units = level_units(ladder->level[0], level_anchor(window, i));
        UNROLLED
        for (int j = 1; j < LADDER_LEVELS; j++)
            ladder->level[j - 1] = ladder->level[j];
        if (!subgroup_any(units != 0))
            continue;
        units = subgroup_sum(units);
        if (ladder->lane == 0)
            samesum_fixed_add_integer(ladder->team, (int64_t)units, level_unit(window, i),
                                      SAMESUM_SHARED);
    }
    samesum_fixed_mark_nonzero(ladder->team, SAMESUM_SHARED);
}

ALWAYS_INLINE int batch_values(struct batch batch)
{
    return batch.wide ? 2 * batch.count : batch.count;
}

ALWAYS_INLINE bool term_fits(struct term term, bool wide, double limit)
{
    bool tiny = wide && term_is_tiny(term);
    return magnitude_of(term_high(term)) <= limit && !tiny;
}

ALWAYS_INLINE bool batch_fits(struct batch batch, double limit)
{
    bool fits = true;
    UNROLLED
    for (int i = 0; i < batch.count; i++)
        fits &= term_fits(batch.term[i], batch.wide, limit);
    return fits;
}

/* Whether every ladder of the sub-group can take its batch as it stands. */
ALWAYS_INLINE bool ladder_takes(const struct ladder *ladder, struct batch batch)
{
    return !subgroup_any(!batch_fits(batch, ladder->limit) || ladder->room < batch_values(batch));
}

/* Make that so: send the terms that no window can hold down the integer path, and move the window
   to the rest. */
ALWAYS_INLINE void ladder_make_way(struct ladder *ladder, struct batch batch)
{
    const double limit = power_of_two(LEVEL_MAX_TERM - 1);
    if (UNLIKELY(!batch_fits(batch, limit))) {
        ROLLED
        for (int i = 0; i < batch.count; i++) {
            struct term term = batch.term[0];
            if (!term_fits(term, batch.wide, limit)) {
                samesum_fixed_add_product(ladder->team, term.a, term.b, SAMESUM_SHARED);
                term = (struct term){0, 0};
            }
            UNROLLED
            for (int j = 1; j < batch.count; j++)
                batch.term[j - 1] = batch.term[j];
            batch.term[batch.count - 1] = term;
        }
    }
    if (ladder_takes(ladder, batch))
        return;

    double largest = 0;
    UNROLLED
    for (int i = 0; i < batch.count; i++)
        largest = MAX(largest, magnitude_of(term_high(batch.term[i])));
    int top = subgroup_max(window_top_for(largest));
    ladder_empty(ladder);
    ladder_open(ladder, top);
}

/* Take values down from level `first` until nothing is left of them, which is not looked at before
   level `look`. What passes the last level goes to the team's sum. */
ALWAYS_INLINE void ladder_descend(struct ladder *ladder, double *values, int count, int first,
                                  int look)
{
    bool left = true;
    UNROLLED
    for (int level = first; level < LADDER_LEVELS; level++) {
        if (level <= look || UNLIKELY(left)) {
            uint64_t bits = 0;
            UNROLLED
            for (int i = 0; i < count; i++) {
                values[i] = level_add(&ladder->level[level], values[i]);
                bits |= samesum_bits_of(values[i]);
            }
            left = any_nonzero(bits);
        }
    }
    ROLLED
    for (int i = 0; UNLIKELY(left) && i < count; i++) {
        struct samesum_parts parts = samesum_parts_of(values[0]);
        samesum_fixed_add_bits(ladder->team, parts.negative, parts.significand, parts.exponent,
                               SAMESUM_SHARED);
        UNROLLED
        for (int j = 1; j < count; j++)
            values[j - 1] = values[j];
    }
}

ALWAYS_INLINE void mark_zeros(samesum_accumulator *team, struct batch batch)
{
    uint64_t some = 0, all = SAMESUM_DOUBLE_SIGN;
    UNROLLED
    for (int i = 0; i < batch.count; i++) {
        uint64_t sign = samesum_bits_of(term_high(batch.term[i])) & SAMESUM_DOUBLE_SIGN;
        some |= sign;
        all &= i < batch.present ? sign : SAMESUM_DOUBLE_SIGN;
    }
    if (batch.present > 0)
        samesum_fixed_mark_zeros(team, some, all, SAMESUM_SHARED);
}

/* The ladder must take the batch. */
ALWAYS_INLINE void ladder_add(struct ladder *ladder, struct batch batch)
{
    if (UNLIKELY(!ladder_is_open(ladder))) {
        mark_zeros(ladder->team, batch);
        return;
    }
    ladder->room -= batch_values(batch);

    double part[MAX_BATCH];
    UNROLLED
    for (int i = 0; i < batch.count; i++)
        part[i] = term_high(batch.term[i]);
    ladder_descend(ladder, part, batch.count, 0, batch.likely_levels - 1);
    if (batch.wide) {
        /* A low part is below 2^(top - 53), which is within the second level's bound. */
        UNROLLED
        for (int i = 0; i < batch.count; i++)
            part[i] = term_low(batch.term[i]);
        ladder_descend(ladder, part, batch.count, 1, batch.likely_levels);
    }
}

#endif
