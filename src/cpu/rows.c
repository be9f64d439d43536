/* Sums of rows and of groups, one after another, each in a pair and with no state. */
#include "cpu/paths.h"

bool cpu_goes_briefly(const struct isa *isa, const struct job *job)
{
    const int64_t *stride = job->along.axis[0].stride;
    struct kind kind;
    enum role second;
    return isa->loops && job_is_plain_sum(job, &kind, &second) && !job->order &&
           !job_has(job, ROLE_START) && type_is_float_or_double(job->operand[ROLE_RESULT].type) &&
           job->along.rank == 1 && stride[ROLE_X] == 1 && stride[second] == 1;
}

int cpu_reduce_rows(const struct isa *isa, const struct job *job, int64_t cell, int64_t end,
                    bool *undecided)
{
    const struct finish finish = {job->operand[ROLE_RESULT].type,
                                  rule_has(&job->recipe.rule, ROOT)};
    const int n = (int)MIN(end - cell, STAGED);
    struct kind kind = {0};
    enum role second = ROLE_X;
    job_is_plain_sum(job, &kind, &second);
    for (int i = 0; i < n; i++) {
        struct range range = job_range(job, cell + i);
        int64_t length = range.end - range.first;
        undecided[i] =
            length < 1 || length > MOST_BRIEF ||
            !isa->loops->reduce_briefly(
                kind,
                element_address(job_address(job, ROLE_X, &range.base), kind.type, range.first),
                element_address(job_address(job, second, &range.base), kind.type, range.first),
                (int)length, finish, job_address(job, ROLE_RESULT, &range.base));
    }
    return n;
}
