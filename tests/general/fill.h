/* Random values of any type, each style aimed at one way in which a reduction can go wrong. */
#ifndef GENERAL_FILL_H
#define GENERAL_FILL_H

#include "task.h"

enum style {
    ORDINARY,       /* a few binades */
    SMALL_INTEGERS, /* equal extremes, and with one large value, ties */
    OFFSET,         /* a large mean and a small variance */
    NEAR_ONE,       /* products that stay in range */
    SPREAD,         /* a hundred binades */
    WHOLE_RANGE,
    LEAST,
    GREATEST,
    DRIFTING,   /* magnitudes that change along the array */
    CANCELLING, /* each sequence ends with its beginning negated */
    ZEROS,      /* mostly of one sign */
    SOME_NANS,
    SPECIALS, /* a few infinities, NaNs and zeros */
    STYLES
};

/* x, y, the weights, the mask and the start. Half of the masked values are NaN. */
void fill_task(struct task *task, enum style style);

/* As the grouping needs; `groups` is the room in the result's last axis. */
void fill_groups(struct task *task, int64_t groups);

#endif
