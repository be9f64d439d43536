/* The group algorithms of SYCL 2020, over a team or a sub-group. Include <samesum/kernel.h>.

   Every member must make the same calls in the same order, as with a barrier. The macros take the
   type of their value and evaluate each argument once. */
#ifndef SAMESUM_ALGORITHMS_H
#define SAMESUM_ALGORITHMS_H

#include "samesum/detail/collective.h"
#include "samesum/types.h"

/* ---- Moving values of any type that memcpy can copy -------------------------------------------

   Each gives the x of another member, or this member's own if there is no such member. */

/* Of member `from`, which is the same in all members for a broadcast. */
#define samesum_group_select(group, x, from)                                                       \
    SAMESUM_MOVE(group, x, from, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_group_broadcast(group, x, from) samesum_group_select(group, x, from)

/* Of member rank + delta, rank - delta, and rank ^ mask. */
#define samesum_group_shift_left(group, x, delta)                                                  \
    SAMESUM_MOVE_BY(group, x, +, delta, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_group_shift_right(group, x, delta)                                                 \
    SAMESUM_MOVE_BY(group, x, -, delta, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_group_permute_xor(group, x, mask)                                                  \
    SAMESUM_MOVE_BY(group, x, ^, mask, SAMESUM_FRESH, SAMESUM_FRESH)

/* ---- Votes ---------------------------------------------------------------------------------- */

SAMESUM_INLINE bool samesum_group_any(samesum_group group, bool flag)
{
    return samesum_vote(group, flag);
}

SAMESUM_INLINE bool samesum_group_all(samesum_group group, bool flag)
{
    return !samesum_vote(group, !flag);
}

SAMESUM_INLINE bool samesum_group_none(samesum_group group, bool flag)
{
    return !samesum_vote(group, flag);
}

/* The last argument is the predicate: a function, a function-like macro or a lambda, of one value.
   It is `...` because a lambda may have commas. */
#define samesum_group_any_of(group, x, ...) samesum_group_any(group, __VA_ARGS__(x))
#define samesum_group_all_of(group, x, ...) samesum_group_all(group, __VA_ARGS__(x))
#define samesum_group_none_of(group, x, ...) samesum_group_none(group, __VA_ARGS__(x))

/* ---- Reduce and scan, of one value from each member -------------------------------------------

   `op` is a constant for which SAMESUM_HAS_IDENTITY holds. Floating-point results are exactly
   rounded, and integers wrap. A start is the same in all members, and counts once. */

#define samesum_group_reduce(group, x, op)                                                         \
    SAMESUM_COLLECT(group, x, op, SAMESUM_FORM_REDUCE, SAMESUM_FRESH)
#define samesum_group_inclusive_scan(group, x, op)                                                 \
    SAMESUM_COLLECT(group, x, op, SAMESUM_FORM_INCLUSIVE, SAMESUM_FRESH)
#define samesum_group_exclusive_scan(group, x, op)                                                 \
    SAMESUM_COLLECT(group, x, op, SAMESUM_FORM_EXCLUSIVE, SAMESUM_FRESH)

#define samesum_group_reduce_from(group, start, x, op)                                             \
    SAMESUM_COLLECT_FROM(group, start, x, op, SAMESUM_FORM_REDUCE, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_group_inclusive_scan_from(group, start, x, op)                                     \
    SAMESUM_COLLECT_FROM(group, start, x, op, SAMESUM_FORM_INCLUSIVE, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_group_exclusive_scan_from(group, start, x, op)                                     \
    SAMESUM_COLLECT_FROM(group, start, x, op, SAMESUM_FORM_EXCLUSIVE, SAMESUM_FRESH, SAMESUM_FRESH)

/* ---- The joint forms, over n values in memory -------------------------------------------------

   All members give the same arguments. They see what any of them wrote before the call, and after
   a scan all of `out`, which is `in` or does not overlap it. */

#define samesum_joint_any_of(group, in, n, ...)                                                    \
    SAMESUM_JOINT_FINDS(group, in, n, true, SAMESUM_FRESH, SAMESUM_FRESH, SAMESUM_FRESH,           \
                        __VA_ARGS__)
#define samesum_joint_all_of(group, in, n, ...)                                                    \
    (!SAMESUM_JOINT_FINDS(group, in, n, false, SAMESUM_FRESH, SAMESUM_FRESH, SAMESUM_FRESH,        \
                          __VA_ARGS__))
#define samesum_joint_none_of(group, in, n, ...) (!samesum_joint_any_of(group, in, n, __VA_ARGS__))

#define samesum_joint_reduce(group, in, n, op)                                                     \
    SAMESUM_JOINT_REDUCE(group, false, SAMESUM_JOINT_IDENTITY(op, in), in, n, op, SAMESUM_FRESH)
#define samesum_joint_inclusive_scan(group, in, n, out, op)                                        \
    SAMESUM_JOINT_SCAN(group, false, SAMESUM_JOINT_IDENTITY(op, in), in, n, out, op,               \
                       SAMESUM_FORM_INCLUSIVE, SAMESUM_FRESH, SAMESUM_FRESH)
#define samesum_joint_exclusive_scan(group, in, n, out, op)                                        \
    SAMESUM_JOINT_SCAN(group, false, SAMESUM_JOINT_IDENTITY(op, in), in, n, out, op,               \
                       SAMESUM_FORM_EXCLUSIVE, SAMESUM_FRESH, SAMESUM_FRESH)

#define samesum_joint_reduce_from(group, start, in, n, op)                                         \
    SAMESUM_JOINT_REDUCE(group, true, start, in, n, op, SAMESUM_FRESH)
#define samesum_joint_inclusive_scan_from(group, start, in, n, out, op)                            \
    SAMESUM_JOINT_SCAN(group, true, start, in, n, out, op, SAMESUM_FORM_INCLUSIVE, SAMESUM_FRESH,  \
                       SAMESUM_FRESH)
#define samesum_joint_exclusive_scan_from(group, start, in, n, out, op)                            \
    SAMESUM_JOINT_SCAN(group, true, start, in, n, out, op, SAMESUM_FORM_EXCLUSIVE, SAMESUM_FRESH,  \
                       SAMESUM_FRESH)

#endif
