/* What the CPU benchmarks share: contenders that take turns, CSV, and the reading of options. */
#include "cpu_harness.h"

#include "base/timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_ROUNDS = 5, MOST_ROUNDS = 201, PAGE = 4096 };

void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(EXIT_FAILURE);
}

void *allocate_pages(size_t bytes)
{
    void *pages = aligned_alloc(PAGE, (bytes / PAGE + 1) * PAGE);
    if (!pages)
        die("no memory for the arrays");
    return pages;
}

double seconds_on(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void take_turns(sampler *sample, const void *job, int threads, int contenders, double seconds,
                double *median)
{
    double times[MOST_CONTENDERS][MOST_ROUNDS], end = seconds_on(CLOCK_MONOTONIC) + seconds;
    int rounds = 0;
    for (; rounds < LEAST_ROUNDS || (rounds < MOST_ROUNDS && seconds_on(CLOCK_MONOTONIC) < end);
         rounds++)
        for (int turn = 0; turn < contenders; turn++) {
            int who = (turn + rounds) % contenders;
            times[who][rounds] = sample(who, job, threads);
        }
    for (int who = 0; who < contenders; who++)
        median[who] = timing_median(times[who], rounds);
}

bool misses(double ratio, double target)
{
    return target > 0 && ratio >= target + 0.005;
}

static char *csv_text;
static size_t csv_length;

FILE *csv_begin(const char *header)
{
    FILE *csv = open_memstream(&csv_text, &csv_length);
    if (!csv)
        die("no memory for the CSV");
    fprintf(csv, "%s\n", header);
    return csv;
}

void csv_save(FILE *csv, const char *path)
{
    if (fclose(csv) != 0)
        die("no memory for the CSV");
    if (path) {
        FILE *file = fopen(path, "w");
        if (!file || fputs(csv_text, file) == EOF || fclose(file) != 0) {
            perror(path);
            exit(EXIT_FAILURE);
        }
    }
    free(csv_text);
}

bool matches(const char *filter, const char *name)
{
    return !filter || strcmp(filter, name) == 0;
}

int64_t parse_count(const char *text, int64_t most, const char *usage)
{
    char *end;
    bool power = strncmp(text, "2^", 2) == 0;
    int64_t count = strtoll(power ? text + 2 : text, &end, 10);
    if (power)
        count = count >= 0 && count < 63 ? INT64_C(1) << count : 0;
    if (*end || count < 1 || count > most)
        die(usage);
    return count;
}

/* OpenBLAS falls back to old kernels on a processor that is newer than itself. */
static const char *best_core(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vl"))
        return "SkylakeX";
    if (__builtin_cpu_supports("avx2"))
        return "Haswell";
#endif
    return NULL;
}

void restart_with_settings(char **argv, const char *core)
{
    if (getenv("SAMESUM_BENCH_RESTARTED"))
        return;
    core = core ? core : best_core();
    if (core)
        setenv("OPENBLAS_CORETYPE", core, true);
    unsetenv("OPENBLAS_L2_SIZE");
    unsetenv("OMP_WAIT_POLICY");
    setenv("OPENBLAS_THREAD_TIMEOUT", "20", true); /* 2^20 cycles */
    setenv("KMP_BLOCKTIME", "1", true);            /* milliseconds */
    setenv("GOMP_SPINCOUNT", "20000", true);
    setenv("SAMESUM_BENCH_RESTARTED", "1", true);
    execvp(argv[0], argv);
    die("cannot start the benchmark again with OpenBLAS's settings");
}
