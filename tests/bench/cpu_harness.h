/* What the CPU benchmarks share: contenders that take turns, CSV, and the reading of options. */
#ifndef BENCH_CPU_HARNESS_H
#define BENCH_CPU_HARNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

/* For a peer's loops, which must not be held back by the build's baseline. */
#if defined(__x86_64__) && defined(__GLIBC__)
#define BEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define BEST_VECTORS
#endif

_Noreturn void die(const char *message);

/* Aligned to a page, or dies. */
void *allocate_pages(size_t bytes);

double seconds_on(clockid_t clock);

/* The seconds of one call by a contender. */
typedef double sampler(int contender, const void *job, int threads);

enum { MOST_CONTENDERS = 4 };

/* Samples each contender in turn for about `seconds` in all, and gives their median times. */
void take_turns(sampler *sample, const void *job, int threads, int contenders, double seconds,
                double *median);

/* Gives OpenBLAS the kernels of `core`, or if that is null its best ones, and has idle threads stop
   spinning within a millisecond. The libraries read their variables as they load, so the program
   starts itself again. */
void restart_with_settings(char **argv, const char *core);

/* Compared as printed, to two places. A target of 0 is none. */
bool misses(double ratio, double target);

/* One table at a time. Its rows gather in memory, so a run that fails leaves the file alone. With
   a null path they are dropped. */
FILE *csv_begin(const char *header);
void csv_save(FILE *csv, const char *path);

/* A null filter matches any name. */
bool matches(const char *filter, const char *name);

/* N or 2^K, from 1 to `most`; otherwise dies with `usage`. */
int64_t parse_count(const char *text, int64_t most, const char *usage);

#endif
