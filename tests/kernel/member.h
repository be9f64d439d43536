/* One thread's part in a list of jobs. Reduces and scans are called below their macros, so that one
   copy of the code serves every type; tests/kernel/program.c covers the macros. */
#ifndef TESTS_KERNEL_MEMBER_H
#define TESTS_KERNEL_MEMBER_H

#include "job.h"

#include <samesum/kernel.h>

static bool is_odd(uint64_t word)
{
    return word & 1;
}

static uint64_t sum_of_items(samesum_items at, const uint64_t *in)
{
    uint64_t sum = 0;
    for (; at.count; samesum_items_next(&at))
        for (int lane = 0; lane < at.count; lane++)
            sum += in[at.first + lane];
    return sum;
}

static void exchange(samesum_group group, int thread, int n, const uint64_t *in, uint64_t *out)
{
    const uint64_t x = in[thread];
    const int from = (int)(x >> 8 & 0xffff) % (group.size + 2) - 1;
    const samesum_u32x3 three = {{1, 2, (uint32_t)x}};
    out[RANK] = (uint64_t)group.rank;
    out[SIZE] = (uint64_t)group.size;
    out[INDEX] = (uint64_t)group.index;
    out[COUNT] = (uint64_t)group.count;
    out[BROADCAST] = samesum_group_broadcast(group, x, n % group.size);
    out[SHIFT_LEFT] = samesum_group_shift_left(group, x, n);
    out[SHIFT_RIGHT] = samesum_group_shift_right(group, x, n);
    out[PERMUTE_XOR] = samesum_group_permute_xor(group, x, n);
    out[SELECT] = samesum_group_select(group, x, from);
    out[SELECT_BYTE] = samesum_group_select(group, (uint8_t)x, from);
    out[SELECT_STRUCT] = samesum_group_select(group, three, from).lane[2];
    out[ANY] = samesum_group_any(group, x & 1);
    out[ALL] = samesum_group_all(group, x & 1);
    out[NONE] = samesum_group_none(group, x & 1);
    out[ANY_OF] = samesum_group_any_of(group, x, is_odd);
    out[ALL_OF] = samesum_group_all_of(group, x, is_odd);
    out[NONE_OF] = samesum_group_none_of(group, x, is_odd);
    out[JOINT_ANY_OF] = samesum_joint_any_of(group, in, n, is_odd);
    out[JOINT_ALL_OF] = samesum_joint_all_of(group, in, n, is_odd);
    out[JOINT_NONE_OF] = samesum_joint_none_of(group, in, n, is_odd);
    out[OWN] = x;
    samesum_group_barrier(group);
    out[NEIGHBOUR] = out[OWN + (group.rank + 1 < group.size ? EXCHANGE_RESULTS : 0)];
    out[GROUP_ITEMS] = sum_of_items(samesum_group_spread(group, n, 3), in);
    out[ALL_ITEMS] = sum_of_items(samesum_spread(n, 3), in);
}

static void run_job(samesum_group team, const struct job *job, uint64_t *pool)
{
    const samesum_group group = job->subgroups ? samesum_subgroup(team) : team;
    if (job->algorithm == EXCHANGES) {
        exchange(group, team.rank, job->n, &pool[job->in],
                 &pool[job->out + (int64_t)team.rank * EXCHANGE_RESULTS]);
        return;
    }
    const int64_t size = (int64_t)job->bytes * job->lanes;
    const samesum_task task = SAMESUM_TASK_OF(job->op, job->type, (size_t)size);
    const enum samesum_form form = job->form == REDUCE      ? SAMESUM_FORM_REDUCE
                                   : job->form == INCLUSIVE ? SAMESUM_FORM_INCLUSIVE
                                                            : SAMESUM_FORM_EXCLUSIVE;
    const void *start = job->has_start ? &pool[job->start] : NULL;
    char *in = (char *)&pool[job->in], *out = (char *)&pool[job->out];
    const int64_t first = job->subgroups ? group.index * job->n * size : 0;
    if (job->algorithm == OF_MEMBERS)
        samesum_collect(group, task, form, start, out + team.rank * size);
    else
        samesum_collect_range(group, task, form, start, in + first, job->n,
                              out + (job->form == REDUCE ? team.rank * size : first));
}

/* Returns what the runners do. */
static int run_member(samesum_team_memory *memory, struct work work, int threads)
{
    const samesum_group team = samesum_team(memory);
    for (int i = 0; team.size == threads && i < work.count; i++)
        run_job(team, &work.jobs[i], work.pool);
    return team.size == threads ? SAMESUM_SUBGROUP_SIZE : 0;
}

#endif
