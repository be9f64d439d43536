/* A thread's sum on the device: a ladder of levels in registers, over its team's accumulator.

   A sub-group shares one window, so that it can add up its levels with shuffles and make one atomic
   addition for each. Arrays here are indexed only by constants, or they would move to local
   memory; a loop that must stay rolled takes the first entry and shifts the rest down. */
#ifndef OFFLOAD_LADDER_H
#define OFFLOAD_LADDER_H

#include "core/level.h"
#include "offload/tile.h"

enum { LADDER_LEVELS = 5, LADDER_DEPTH = 10 };

_Static_assert((int)LADDER_DEPTH <= (int)LEVEL_MAX_DEPTH, "the top anchor must be finite");
_Static_assert(SUBGROUP_SIZE < 1 << (64 - DOUBLE_FRACTION_BITS), "units must add in 64 bits");

/* All zeros is a ladder that has not opened: it has seen only zeros, and takes only zeros. */
struct ladder {
    double level[LADDER_LEVELS];
    double limit; /* 2^top */
    int room;     /* values that each level can still take */
};

ALWAYS_INLINE struct window ladder_window(const struct ladder *ladder)
{
    return (struct window){exponent_above(ladder->limit) - 1, LADDER_DEPTH};
}

ALWAYS_INLINE bool ladder_is_open(const struct ladder *ladder)
{
    return ladder->limit != 0;
}

ALWAYS_INLINE void ladder_open(struct ladder *ladder, int top)
{
    ladder->limit = power_of_two(top);
    ladder->room = 1 << LADDER_DEPTH;
    UNROLLED for (int i = 0; i < LADDER_LEVELS; i++)
        ladder->level[i] = level_anchor(ladder_window(ladder), i);
}

/* Move the sub-group's levels into the team's sum. The ladder must then be opened again. */
ALWAYS_INLINE void ladder_empty(struct ladder *ladder, samesum_accumulator *team, int lane)
{
    if (!ladder_is_open(ladder))
        return;
    struct window window = ladder_window(ladder);
    ROLLED for (int i = 0; i < LADDER_LEVELS; i++) {
        uint64_t units = level_units(ladder->level[0], level_anchor(window, i));
        UNROLLED for (int j = 1; j < LADDER_LEVELS; j++)
            ladder->level[j - 1] = ladder->level[j];
        if (!subgroup_any(units != 0))
            continue;
        units = subgroup_sum(units);
        if (lane == 0)
            accumulator_add_integer(team, (int64_t)units, level_unit(window, i), SHARED);
    }
    accumulator_mark_nonzero(team, SHARED);
}

ALWAYS_INLINE bool term_fits(struct kind kind, struct term term, double limit)
{
    bool tiny = kind_is_wide(kind) && term_is_tiny(term);
    return (magnitude_of(term_high(term)) <= limit) & !tiny;
}

/* Send the terms that no window can take down the integer path, and return the top of a window for
   the sub-group's others, or INT32_MIN if they are all zeros. */
ALWAYS_INLINE int sift_terms(struct kind kind, struct term *terms, samesum_accumulator *team)
{
    const int items = tile_items(kind);
    const double limit = power_of_two(LEVEL_MAX_TERM - 1);
    bool all_fit = true;
    UNROLLED for (int i = 0; i < items; i++)
        all_fit &= term_fits(kind, terms[i], limit);

    ROLLED for (int i = 0; UNLIKELY(!all_fit) && i < items; i++) {
        struct term term = terms[0];
        if (!term_fits(kind, term, limit)) {
            accumulator_add_product(team, term.a, term.b, SHARED);
            term = term_zero(kind);
        }
        UNROLLED for (int j = 1; j < items; j++)
            terms[j - 1] = terms[j];
        terms[items - 1] = term;
    }

    double largest = 0;
    UNROLLED for (int i = 0; i < items; i++)
        largest = MAX(largest, magnitude_of(term_high(terms[i])));
    return subgroup_max(largest == 0 ? INT32_MIN : window_top_for(largest));
}

/* Take values down from level `first` until nothing is left of them, which is not looked at above
   level `likely`. What passes the last level goes to the team's sum. */
ALWAYS_INLINE void ladder_descend(struct ladder *ladder, double *values, int count, int first,
                                  int likely, samesum_accumulator *team)
{
    UNROLLED for (int level = first; level < LADDER_LEVELS; level++) {
        uint64_t left = 0;
        UNROLLED for (int i = 0; i < count; i++) {
            values[i] = level_add(&ladder->level[level], values[i]);
            left |= bits_of(values[i]);
        }
        if (level >= likely && !UNLIKELY(any_nonzero(left)))
            return;
    }
    ROLLED for (int i = 0; i < count; i++) {
        struct parts parts = parts_of(values[0]);
        accumulator_add_bits(team, parts.negative, parts.significand, parts.exponent, SHARED);
        UNROLLED for (int j = 1; j < count; j++)
            values[j - 1] = values[j];
    }
}

/* Add a thread's part of a tile, of which the first `present` terms are real. */
ALWAYS_INLINE void ladder_add(struct ladder *ladder, struct kind kind, struct term *terms,
                              int present, samesum_accumulator *team, int lane)
{
    const int items = tile_items(kind), values = kind_is_wide(kind) ? 2 * items : items;
    bool fits = ladder->room >= values;
    UNROLLED for (int i = 0; i < items; i++)
        fits &= term_fits(kind, terms[i], ladder->limit);

    if (UNLIKELY(subgroup_any(!fits))) {
        int top = sift_terms(kind, terms, team);
        if (top == INT32_MIN) {
            uint64_t some = 0, all = DOUBLE_SIGN;
            UNROLLED for (int i = 0; i < items; i++) {
                some |= bits_of(term_high(terms[i]));
                all &= i < present ? bits_of(term_high(terms[i])) : DOUBLE_SIGN;
            }
            if (present > 0)
                accumulator_mark_zeros(team, some, all, SHARED);
            return;
        }
        if (ladder->room < values || top - WINDOW_SLACK > ladder_window(ladder).top) {
            ladder_empty(ladder, team, lane);
            ladder_open(ladder, top);
        }
    }
    ladder->room -= values;

    /* A float's bits seldom reach past the first level, and others' past the second. */
    bool brief = kind.type == SAMESUM_F32 && (kind.map == MAP_VALUE || kind.map == MAP_MAGNITUDE);
    double part[MAX_ITEMS];
    UNROLLED for (int i = 0; i < items; i++)
        part[i] = term_high(terms[i]);
    ladder_descend(ladder, part, items, 0, brief ? 0 : 1, team);
    if (kind_is_wide(kind)) {
        /* A low part is below 2^(top - 53), which is within the second level's bound. */
        UNROLLED for (int i = 0; i < items; i++)
            part[i] = term_low(terms[i]);
        ladder_descend(ladder, part, items, 1, 2, team);
    }
}

#endif
