/* Problems that are solved once by the oracle, then run again under many conditions. */
#include "trials.h"

#include "tap.h"

enum { MOST_TRIALS = 128 };

struct trial trials[MOST_TRIALS];
int trial_count;

void trials_add(struct terms terms, samesum_op op)
{
    REQUIRE(trial_count < MOST_TRIALS);
    struct problem problem = problem_of(op, &terms);
    trials[trial_count++] = (struct trial){terms, problem, oracle_answer(&problem)};
}

void trials_free(void)
{
    while (trial_count > 0)
        terms_free(&trials[--trial_count].terms);
}
