/* Holds the CPU benchmark's times to their targets, and gives them as a table and as CSV. */
#include "cpu_report.h"

#include "cpu_harness.h"

#include <cblas.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct {
    FILE *csv;
    const char *part, *title;
    int rows, targets, misses;
} report;

const char *op_name(samesum_op op)
{
    return op == SAMESUM_SUM    ? "sum"
           : op == SAMESUM_ASUM ? "asum"
           : op == SAMESUM_DOT  ? "dot"
                                : "nrm2";
}

static const char *peer_name(const struct row *row)
{
    bool narrow = row->type == SAMESUM_F32;
    switch (row->peer) {
    case PEER_ONE_THREAD:
        return "1 thread";
    case PEER_SHORTER:
        return "2^25";
    case PEER_NRM2:
        return narrow ? "snrm2" : "dnrm2";
    default:
        if (row->op == SAMESUM_DOT)
            return narrow ? "sdot" : "ddot";
        return narrow ? "sasum" : "dasum";
    }
}

/* A build by GCC, or AVX2 forced, is allowed more from memory. */
static double least_target_from_memory(void)
{
#ifdef __clang__
    const char *isa = getenv("SAMESUM_ISA");
    if (!isa || strcmp(isa, "avx2") != 0)
        return 1.10;
#endif
    return 1.3;
}

static double target_from_memory(const struct row *row)
{
    if (row->data < DATA_SPREAD)
        return least_target_from_memory();
    if (row->type != SAMESUM_F64)
        return 0;
    if (row->data == DATA_SPREAD)
        return row->binades == 1000 ? fmax(1.25, least_target_from_memory()) : 0;
    return row->op == SAMESUM_SUM ? 6 : row->op == SAMESUM_DOT ? 12 : 0;
}

/* The most that samesum should take, over its peer, or 0 for no target. */
static double target_of(const struct row *row)
{
    /* Against itself the target is 1, and what two timings of one call may differ by. */
    if (row->peer == PEER_ONE_THREAD || row->peer == PEER_SHORTER)
        return 1.05;
    if (row->peer == PEER_BLAS && row->increment == 1 && row->n == FROM_MEMORY)
        return target_from_memory(row);
    if (row->type != SAMESUM_F64 || row->data >= DATA_SPREAD)
        return 0;
    if (row->peer == PEER_NRM2)
        return row->increment == 1 && row->n >= 1000 ? 1 : 0;
    if (row->increment != 1)
        return row->increment == 2 || row->increment == 1000 ? 1.5 : 0;
    return row->n == IN_CACHE ? 2 : row->n == 1000 ? 4 : row->n == 16 ? 8 : 0;
}

void report_begin(void)
{
    printf(
        "samesum %s with %s, beside %s with its %s kernels.\n"
        "Medians of interleaved runs. The time is the one-line call's, and the ratio is that over\n"
        "the peer's. A peer with * ran on one thread though given more. The last two columns are\n"
        "filling and rounding an accumulator over the peer, and the call over a plain loop.\n",
        samesum_version(), samesum_context_target(NULL), openblas_get_config(),
        openblas_get_corename());
    report.csv = csv_begin("part,op,type,data,binades,n,increment,threads,bytes,peer,"
                           "peer_is_serial,seconds,peer_seconds,accumulator_seconds,plain_seconds,"
                           "ratio,target,missed");
}

void report_part(const char *name, const char *title)
{
    report.part = name;
    report.title = title;
}

static void begin_row(const char *heading)
{
    if (report.title)
        printf("\n%s: %s\n%s\n", report.part, report.title, heading);
    report.title = NULL;
    report.rows++;
}

/* In these two, 0 stands for no value. */
static void print_ratio(int width, double ratio)
{
    if (ratio > 0)
        printf(" %*.2f", width, ratio);
    else
        printf(" %*s", width, "-");
}

static void write_field(double value)
{
    if (value > 0)
        fprintf(report.csv, "%.5g", value);
    fputc(',', report.csv);
}

void report_row(const struct row *row, const struct times *times)
{
    const double *time = times->of;
    int64_t bytes = row->n * (row->type == SAMESUM_F32 ? 4 : 8) * (row->op == SAMESUM_DOT ? 2 : 1);
    double ratio = time[ONE_LINE] / time[PEER], target = target_of(row);
    bool missed = misses(ratio, target);
    report.targets += target > 0;
    report.misses += missed;

    char data[32], peer[32];
    if (row->data == DATA_SPREAD)
        snprintf(data, sizeof data, "spread %d", row->binades);
    else
        snprintf(data, sizeof data, "%s", data_name(row->data));
    snprintf(peer, sizeof peer, "%s%s", peer_name(row), times->peer_is_serial ? "*" : "");
    begin_row("op   type data                n  inc threads microseconds   GB/s peer      ratio "
              "target      accumulator vs plain");
    printf("%-4s %-4s %-11s %9" PRId64 " %4" PRId64 " %7d %12.3f %6.1f %-8s %6.2f",
           op_name(row->op), data_type_name(row->type), data, row->n, row->increment, row->threads,
           1e6 * time[ONE_LINE], 1e-9 * (double)bytes / time[ONE_LINE], peer, ratio);
    print_ratio(6, target);
    printf(" %-4s", missed ? "MISS" : "");
    print_ratio(11, time[ACCUMULATOR] / time[PEER]);
    print_ratio(8, time[PLAIN] > 0 ? time[ONE_LINE] / time[PLAIN] : 0);
    printf("\n");
    fflush(stdout);

    fprintf(report.csv, "%s,%s,%s,%s,", report.part, op_name(row->op), data_type_name(row->type),
            data_name(row->data));
    write_field(row->binades);
    fprintf(report.csv, "%" PRId64 ",%" PRId64 ",%d,%" PRId64 ",%s,%d,", row->n, row->increment,
            row->threads, bytes, peer_name(row), times->peer_is_serial);
    for (int who = 0; who < CONTENDERS; who++)
        write_field(time[who]);
    write_field(ratio);
    write_field(target);
    fprintf(report.csv, "%d\n", missed);
}

void report_bandwidth(int64_t bytes, int threads, double seconds)
{
    begin_row("threads   GB/s");
    printf("%7d %6.1f\n", threads, 1e-9 * (double)bytes / seconds);
    fflush(stdout);
    fprintf(report.csv, "%s,read,,,,,,%d,%" PRId64 ",,,%.5g,,,,,,\n", report.part, threads, bytes,
            seconds);
}

void report_end(const char *csv_path)
{
    if (report.rows == 0)
        die("no row matches these options: see --help");
    printf("\n%d of %d targets met.\n", report.targets - report.misses, report.targets);
    csv_save(report.csv, csv_path);
}
