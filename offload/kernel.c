/* The reduction kernel. Threads add into their team's accumulator, and teams into one in device
   memory, with integer atomics, whose order cannot matter. The last team to take a ticket rounds
   the total, stores it and clears the scratch. */
#include "offload/kernel.h"

#include "core/environment.h"
#include "offload/tile.h"

#include <omp.h>

/* What the threads of a team share. */
struct team {
    samesum_accumulator sum;
    struct source source;
    struct samesum_digit_range range;
    bool is_last;
};

struct member {
    int thread, threads, team, teams;
};

ALWAYS_INLINE void add_share(struct team *team, const void *x, const void *y, struct member me)
{
    environment saved = environment_enter();
    const int subgroups = me.threads / SUBGROUP_SIZE, subgroup = me.thread / SUBGROUP_SIZE;
    if (subgroup < subgroups) /* threads past the last whole sub-group sit out */
        add_tiles(&team->source, x, y, me.team * subgroups + subgroup, me.thread % SUBGROUP_SIZE,
                  &team->sum);
    environment_leave(saved);
#pragma omp barrier
}

/* Add the team's sum to the total, and return whether every other team has done so. On NVIDIA the
   ordering clauses of `atomic` emit no fence, hence the flushes. The first must come before
   the barrier: on AMD, LLVM drops one that follows it. */
ALWAYS_INLINE bool hand_in(struct team *team, struct member me, struct scratch *scratch)
{
    ROLLED
    for (int i = me.thread; i < SAMESUM_WORDS; i += me.threads) {
        int64_t word = samesum_fixed_carried(&team->sum, i);
        if (word != 0)
            samesum_word_add(&scratch->total.word[i], word, SAMESUM_SHARED);
    }
#pragma omp flush
#pragma omp barrier
    if (me.thread == 0) {
        team->is_last = samesum_word_add(&scratch->tickets, 1, SAMESUM_SHARED) == me.teams;
#pragma omp flush
    }
#pragma omp barrier
    return team->is_last;
}

/* The last team's work: move the total and the start into its own sum, leaving the scratch clear.
   Returns whether the count of terms fits. */
ALWAYS_INLINE bool collect(struct team *team, struct member me, struct scratch *scratch,
                           const samesum_accumulator *start, int64_t count)
{
    ROLLED
    for (int i = me.thread; i < SAMESUM_WORDS; i += me.threads) {
        int64_t word;
#pragma omp atomic read
        word = scratch->total.word[i];
        scratch->total.word[i] = 0;
        if (start) /* wraps only where the count of terms does not fit */
            word = (int64_t)((uint64_t)word + (uint64_t)start->word[i]);
        team->sum.word[i] = word;
        if (i < SAMESUM_DIGITS && word != 0) {
#pragma omp atomic compare
            if (i < team->range.low) {
                team->range.low = i;
            }
#pragma omp atomic compare
            if (team->range.high < i + 1) {
                team->range.high = i + 1;
            }
        }
    }
    if (me.thread == 0)
        scratch->tickets = 0;
#pragma omp barrier
    return counts_fit(team->sum.word[SAMESUM_WORD_TERMS], count);
}

ALWAYS_INLINE void store(struct team *team, struct member me, int64_t count, struct finish finish,
                         void *result)
{
    if (finish.type == SAMESUM_ACCUMULATOR) {
        samesum_accumulator *sum = result;
        ROLLED
        for (int i = me.thread; i < SAMESUM_ACCUMULATOR_WORDS; i += me.threads) {
            int64_t word = i < SAMESUM_WORDS ? samesum_fixed_carried(&team->sum, i) : 0;
            sum->word[i] = i == SAMESUM_WORD_TERMS ? word + count : word;
        }
    } else if (me.thread == 0) {
        store_rounded(result, finish.type,
                      accumulator_round_in_place(&team->sum, team->range, finish));
    }
}

/* Everything travels as a scalar: OpenMP would allocate and copy for a struct. */
void kernel_reduce(const struct launch *launch)
{
    const struct terms *terms = launch->terms;
    const void *x = terms->data[0], *y = terms->data[1];
    const int64_t count = terms->count, length = terms->layout.axis[0].extent;
    const int64_t x_stride = terms->layout.axis[0].stride[0];
    const int64_t y_stride = terms->layout.axis[0].stride[1];
    const enum map map = terms->kind.map;
    const samesum_type type = terms->kind.type, result_type = launch->finish.type;
    const bool root = launch->finish.root, has_rows = terms->layout.rank > 1;
    const int64_t rows = has_rows ? count / length : 1;
    const samesum_accumulator *start = launch->start;
    void *result = launch->result;
    struct scratch *scratch = launch->scratch;
    struct mailbox *mailbox = launch->mailbox;
    const int device = launch->device, teams = launch->teams, threads = launch->threads;
    if (has_rows)
        mailbox->layout = terms->layout;

#pragma omp target teams device(device) num_teams(teams) thread_limit(threads)                     \
    is_device_ptr(x, y, start, result, scratch, mailbox)
    {
        struct team team;
#pragma omp parallel firstprivate(x, y, count, length, x_stride, y_stride, map, type, result_type, \
                                      root, has_rows, rows, start, result, scratch, mailbox)
        if (is_offloaded()) {
            struct member me = {omp_get_thread_num(), omp_get_num_threads(), omp_get_team_num(),
                                omp_get_num_teams()};
            ROLLED
            for (int i = me.thread; i < SAMESUM_WORDS; i += me.threads)
                team.sum.word[i] = 0;
            ROLLED
            for (int i = me.thread + 1; has_rows && i < SAMESUM_MAX_RANK; i += me.threads)
                team.source.layout.axis[i] = mailbox->layout.axis[i];
            if (me.thread == 0) {
                team.range = (struct samesum_digit_range){SAMESUM_DIGITS, 0};
                team.source.kind = (struct kind){map, type};
                team.source.layout.axis[0] = (struct axis){length, {x_stride, y_stride}};
                source_cut(&team.source, rows, length, me.teams * (me.threads / SUBGROUP_SIZE));
            }
#pragma omp barrier
            add_share(&team, x, y, me);
            if (hand_in(&team, me, scratch)) {
                enum outcome outcome = OUTCOME_DONE;
                if (!collect(&team, me, scratch, start, count))
                    outcome = OUTCOME_TOO_MANY_TERMS;
                else if (me.threads < SUBGROUP_SIZE)
                    outcome = OUTCOME_TOO_FEW_THREADS;
                else
                    store(&team, me, count, (struct finish){result_type, root}, result);
                if (me.thread == 0)
                    mailbox->outcome = outcome;
            }
        }
    }
}

void kernel_identify(int device, struct mailbox *mailbox)
{
#pragma omp target teams distribute parallel for device(device) num_teams(1) is_device_ptr(mailbox)
    for (int once = 0; once < 1; once++) {
        if (is_offloaded()) {
            mailbox->identity = (struct identity){TARGET_NAME, TARGET_NUMBER, SUBGROUP_SIZE};
            mailbox->outcome = OUTCOME_DONE;
        }
    }
}
