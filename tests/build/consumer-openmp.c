/* A user's OpenMP program, which sums inside and outside its own parallel region. It prints how
   many threads the process then has: a second runtime would have started teams of its own. */
#include <dirent.h>
#include <samesum.h>
#include <stdio.h>

enum { N = 1 << 22 };
static double ones[N];

int main(void)
{
    int wrong = 0;
#pragma omp parallel reduction(+ : wrong)
    {
#pragma omp for
        for (int i = 0; i < N; i++)
            ones[i] = 1;
        wrong += samesum_dsum(N, ones, 1) != N;
    }
    wrong += samesum_dsum(N, ones, 1) != N;

    DIR *tasks = opendir("/proc/self/task");
    if (!tasks)
        return 1;
    int threads = 0;
    for (const struct dirent *entry; (entry = readdir(tasks));)
        threads += entry->d_name[0] != '.';
    closedir(tasks);
    printf("%d threads\n", threads);
    return wrong;
}
