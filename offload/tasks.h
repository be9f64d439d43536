/* The general kernel, which runs any task of any job. */
#ifndef OFFLOAD_TASKS_H
#define OFFLOAD_TASKS_H

#include "core/task.h"

/* What a launch is to do, in device memory. */
struct order {
    struct job job;
    struct task task;
    int64_t threads;
    int fault; /* the greatest so far */
    int ran;   /* set by a kernel that is on the device */
};

void kernel_run(int device, struct order *order, int teams, int team_size);

#endif
