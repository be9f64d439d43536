/* The compact form of a sum: a few digits of a fixed grid, from the highest that any rank uses.

   Digits add without carrying, and `low` is that of the ranks' own values, not of their sums. So
   the merge is exactly associative and commutative, and every rank ends with the same bits whatever
   tree MPI uses. A rank's own digits are less than their base in magnitude, so what it loses below
   the window is less than a unit of the last digit: the sum is known to within a unit for each
   rank. */
#ifndef SAMESUM_MPI_WINDOW_H
#define SAMESUM_MPI_WINDOW_H

#include "core/builtins.h"

enum window_mark {
    MARK_NOT_MINUS_ZERO = 1,
    MARK_NOT_PLUS_ZERO = 2,
    MARK_NAN = 4,
    MARK_PLUS_INFINITY = 8,
    MARK_MINUS_INFINITY = 16,
    MARK_FAILED = 32, /* some rank had nothing to send */

    MARKS_NOT_FINITE = MARK_NAN | MARK_PLUS_INFINITY | MARK_MINUS_INFINITY,
    MARKS_NOT_ZERO = MARK_NOT_MINUS_ZERO | MARK_NOT_PLUS_ZERO
};

/* Every rank's digits are zero outside [low, high), which lies in [0, INT16_MAX). Digit k of the
   window that follows is digit high - 1 - k of the grid. */
struct window {
    int16_t low, high;
    uint32_t marks;
};

ALWAYS_INLINE struct window window_of_zero(uint32_t marks)
{
    return (struct window){INT16_MAX, 0, marks};
}

ALWAYS_INLINE bool window_is_exact(struct window window, int width)
{
    return window.high - window.low <= width;
}

ALWAYS_INLINE void window_merge(struct window *restrict to, int64_t *restrict to_digit,
                                const struct window *from, const int64_t *from_digit, int width)
{
    int16_t high = MAX(to->high, from->high);
    if (to->high == from->high) {
        for (int k = 0; k < width; k++)
            to_digit[k] += from_digit[k];
    } else {
        int to_shift = high - to->high, from_shift = high - from->high;
        for (int k = width - 1; k >= 0; k--)
            to_digit[k] = (k < to_shift ? 0 : to_digit[k - to_shift]) +
                          (k < from_shift ? 0 : from_digit[k - from_shift]);
    }
    *to = (struct window){MIN(to->low, from->low), high, to->marks | from->marks};
}

#endif
