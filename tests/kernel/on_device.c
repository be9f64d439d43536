/* Runs jobs in a target region: on the default device, or on the host if there is none. */
#include "member.h"

int run_on_device(struct work work, int threads)
{
    struct job *jobs = work.jobs;
    uint64_t *pool = work.pool;
    const int count = work.count;
    int width = 0;
#pragma omp target teams num_teams(1) thread_limit(threads) map(to : jobs[ : count])               \
    map(pool[ : work.words], width)
    {
        samesum_team_memory memory;
#pragma omp parallel num_threads(threads)
        {
            int found = run_member(&memory, (struct work){jobs, pool, count, 0}, threads);
            if (omp_get_thread_num() == 0)
                width = found;
        }
    }
    return width;
}
