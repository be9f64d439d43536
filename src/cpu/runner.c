/* Runs the tasks of a job on the CPU's threads, by the vector paths where those apply. */
#include "cpu/runner.h"

#include "base/error.h"
#include "core/environment.h"
#include "core/steps.h"

#include <omp.h>
#include <stdlib.h>

enum { CELLS_TOGETHER = 32, BATCHES_PER_THREAD = 8 };

static void add_range(const struct job *job, const struct range *range, struct worker worker)
{
    job_add_each(job, range, worker.state, worker.scratch);
}

static enum fault scan_range(const struct job *job, const struct range *range, struct worker worker,
                             bool dry)
{
    return scan_each(job, range, worker, dry);
}

static enum fault run_items(const struct job *job, const struct task *task, int64_t first,
                            int64_t end, int thread)
{
    enum fault worst = FAULT_NONE;
    environment saved = environment_enter();
    for (int64_t item = first; item < end; item++) {
        enum fault fault = task_run(job, task, item, thread);
        worst = MAX(worst, fault);
    }
    environment_leave(saved);
    return worst;
}

/* Groups differ in length, so their cells are handed out a batch at a time. */
__attribute__((noinline)) static enum fault run_in_parallel(const struct job *job,
                                                            const struct task *task, int threads)
{
    int64_t batches = (int64_t)threads * (job->grouping ? BATCHES_PER_THREAD : 1);
    int64_t batch = (task->items - 1) / batches + 1;
    int worst = FAULT_NONE;
#pragma omp parallel for num_threads(threads) schedule(dynamic) reduction(max : worst)
    for (int64_t first = 0; first < task->items; first += batch) {
        int fault =
            (int)run_items(job, task, first, MIN(first + batch, task->items), omp_get_thread_num());
        worst = MAX(worst, fault);
    }
    return (enum fault)worst;
}

static samesum_status run(struct runner *runner, const struct job *job, const struct task *task,
                          int64_t threads, enum fault *fault)
{
    (void)runner;
    bool is_brief =
        task->kind == TASK_MERGE || task->kind == TASK_FINISH || task->kind == TASK_CARRY;
    *fault = threads > 1 && !is_brief ? run_in_parallel(job, task, (int)threads)
                                      : run_items(job, task, 0, task->items, 0);
    return SAMESUM_SUCCESS;
}

static samesum_status provide(struct runner *runner, enum store store, size_t size, void **memory)
{
    void **held = &((struct cpu_runner *)runner)->store[store];
    free(*held);
    *memory = *held = malloc(size);
    return *held ? SAMESUM_SUCCESS : FAIL(SAMESUM_ERROR_MEMORY, "no memory for %zu bytes", size);
}

static samesum_status read_value(struct runner *runner, int64_t *value, const int64_t *address)
{
    (void)runner;
    *value = *address;
    return SAMESUM_SUCCESS;
}

void cpu_runner_open(struct cpu_runner *cpu, const struct isa *isa)
{
    *cpu = (struct cpu_runner){.runner = {.threads = cpu_max_threads(),
                                          .chunks_per_thread = CELLS_TOGETHER,
                                          .grain = CPU_GRAIN,
                                          .worker_bytes = INT64_MAX,
                                          .provide = provide,
                                          .run = run,
                                          .read = read_value},
                               .isa = isa};
}

void cpu_runner_close(struct cpu_runner *cpu)
{
    for (int i = 0; i < STORES; i++)
        free(cpu->store[i]);
}
