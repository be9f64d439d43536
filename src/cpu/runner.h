/* Runs the tasks of a job on the CPU's threads. */
#ifndef CPU_RUNNER_H
#define CPU_RUNNER_H

#include "base/runner.h"
#include "cpu/cpu.h"

/* For one call. */
struct cpu_runner {
    struct runner runner; /* first, so that a pointer to it is one to the whole */
    const struct isa *isa;
    void *store[STORES];
};

void cpu_runner_open(struct cpu_runner *cpu, const struct isa *isa);
void cpu_runner_close(struct cpu_runner *cpu);

#endif
