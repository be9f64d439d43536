/* Problems that are solved once by the oracle, then run again under many conditions. */
#ifndef TESTS_TRIALS_H
#define TESTS_TRIALS_H

#include "oracle.h"

struct trial {
    struct terms terms;
    struct problem problem;
    struct answer answer;
};

extern struct trial trials[];
extern int trial_count;

/* Takes over the terms. */
void trials_add(struct terms terms, samesum_op op);
void trials_free(void);

#endif
