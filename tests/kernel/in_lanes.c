/* Runs jobs through the code that a GPU takes, which the host device does not. Each thread is a
   coroutine that runs until it must wait, so a missing barrier shows. Built once for each LANES. */
#include "../support/random.h"
#include "../support/tap.h"
#include "job.h"

#include <omp.h>
#include <stdlib.h>
#include <ucontext.h>

#ifndef LANES
#define LANES 32
#endif

enum { MOST_THREADS = 1024, STACK = 1 << 20 }; /* frames are large at -O0 */

struct meeting {
    int arrived, held;
    int operand[2][LANES]; /* in turn, since a lane may reach the next before another has left */
};

static struct thread {
    ucontext_t context;
    const struct meeting *awaits;
    int held;
    bool finished;
} team[MOST_THREADS];
static struct meeting team_meeting, lane_meetings[MOST_THREADS / LANES];
static ucontext_t scheduler;
static int running, team_size;

static void attend(struct meeting *meeting, int size)
{
    struct thread *me = &team[running];
    me->awaits = meeting;
    me->held = meeting->held;
    if (++meeting->arrived < size) {
        swapcontext(&me->context, &scheduler);
    } else {
        meeting->arrived = 0;
        meeting->held++;
    }
}

/* The operands of all the lanes. */
static const int *meet_lanes(int width, int operand)
{
    const int left = team_size - running / LANES * LANES;
    REQUIRE(width == (left < LANES ? left : LANES));
    struct meeting *meeting = &lane_meetings[running / LANES];
    int *operands = meeting->operand[meeting->held % 2];
    operands[running % LANES] = operand;
    attend(meeting, width);
    return operands;
}

/* These stand in for samesum/detail/lanes.h and the OpenMP runtime. */
#define SAMESUM_DETAIL_LANES_H
#define SAMESUM_LANES LANES
#define samesum_lanes_butterfly(value, distance)                                                   \
    samesum_lanes_select(LANES, value, running % LANES ^ (distance))
#define samesum_lanes_barrier(width) meet_lanes(width, 0)
#define samesum_threads_barrier() attend(&team_meeting, team_size)
#define omp_get_thread_num() running
#define omp_get_num_threads() team_size

static int samesum_lanes_select(int width, int value, int from)
{
    REQUIRE(from >= 0 && from < width);
    return meet_lanes(width, value)[from];
}

static bool samesum_lanes_any(int width, bool flag)
{
    const int *flags = meet_lanes(width, flag);
    for (int lane = 0; lane < width; lane++)
        flag |= flags[lane] != 0;
    return flag;
}

#include "member.h"

static samesum_team_memory memory;
static struct work all_work;

static void run_thread(void)
{
    run_member(&memory, all_work, team_size);
    team[running].finished = true;
}

static void start_thread(struct thread *thread, char *stack)
{
    *thread = (struct thread){.finished = false};
    REQUIRE(getcontext(&thread->context) == 0);
    thread->context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    thread->context.uc_link = &scheduler;
    makecontext(&thread->context, run_thread, 0);
}

/* Gives each thread that can go on a turn, from a random one on. Returns whether there was any. */
static bool take_turns(void)
{
    const int first = random_between(0, team_size - 1);
    bool any = false;
    for (int i = 0; i < team_size; i++) {
        running = (first + i) % team_size;
        struct thread *thread = &team[running];
        if (!thread->finished && (!thread->awaits || thread->awaits->held != thread->held)) {
            swapcontext(&scheduler, &thread->context);
            any = true;
        }
    }
    return any;
}

#if LANES == 32
int run_in_32_lanes(struct work work, int threads)
#else
int run_in_64_lanes(struct work work, int threads)
#endif
{
    char *stacks = malloc((size_t)threads * STACK);
    REQUIRE(stacks && threads <= MOST_THREADS);
    all_work = work;
    team_size = threads;
    for (int i = 0; i < threads; i++)
        start_thread(&team[i], stacks + (size_t)i * STACK);
    while (take_turns())
        ;
    for (int i = 0; i < threads; i++)
        REQUIRE(team[i].finished); /* or else they wait for each other */
    free(stacks);
    return LANES;
}
