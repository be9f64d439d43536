/* The CPU benchmark: which rows it has, and the options that choose among them. */
#include "cpu_bandwidth.h"
#include "cpu_harness.h"
#include "cpu_report.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

static const char usage[] =
    "Usage: cpu [--part bandwidth|memory|spread|worst|sizes|increments|threads|flat]\n"
    "           [--op sum|asum|dot|nrm2] [--type f32|f64]\n"
    "           [--data normal|uniform|positive|integers|half-zeros|growing|spread|worst]\n"
    "           [--size N|2^K [--increment N]] [--threads N] [--core NAME] [--seconds S]\n"
    "           [--csv FILE]\n"
    "The first four each leave out the other rows. The part flat takes 8 GiB, and runs only when\n"
    "named. --size times that size in place of the parts. --threads replaces one and two.\n"
    "--core forces OpenBLAS's kernels, as SAMESUM_ISA does samesum's. --seconds is the time to\n"
    "spend on a row from memory (0.35); a shorter one takes a quarter of it.";

enum { LONGEST = 1 << 29 };

static struct {
    const char *part, *op, *type, *data, *core, *csv;
    int64_t size, increment;
    int least_threads, most_threads;
    double seconds;
} chosen = {.least_threads = 1, .most_threads = 2, .seconds = 0.35};

static samesum_context *reference;
static void *x, *y;

/* A set of comparisons has a bit for each operation, and one for nrm2 against OpenBLAS's own. */
static const samesum_op ops[] = {SAMESUM_SUM, SAMESUM_ASUM, SAMESUM_DOT, SAMESUM_NRM2};
enum { SUM_AND_DOT = 1 << 0 | 1 << 2, EVERY_OP = (1 << COUNT(ops)) - 1, OWN_NRM2 = EVERY_OP + 1 };

static struct row row_of(samesum_type type, enum data data, int64_t n)
{
    return (struct row){.type = type,
                        .data = data,
                        .binades = data == DATA_SPREAD ? data_usual_binades(type) : 0,
                        .n = n,
                        .increment = 1,
                        .x = x,
                        .y = y};
}

static void fill(const struct row *row)
{
    if (row->data == DATA_SPREAD)
        data_spread(row->binades, row->type, row->n * row->increment, x, y);
    else
        data_fill(row->data, row->type, row->n * row->increment, x, y);
}

static void run_threads(struct row row, double exact)
{
    double seconds = chosen.seconds / (row.n * row.increment < FROM_MEMORY ? 4 : 1);
    for (row.threads = chosen.least_threads; row.threads <= chosen.most_threads; row.threads++) {
        row_check(&row, exact);
        if (row.threads > 1 || row.peer != PEER_ONE_THREAD) {
            struct times times = row_time(&row, seconds);
            report_row(&row, &times);
        }
    }
}

/* Makes the row's data, and runs on it those of the comparisons that the options leave in. */
static void run(struct row row, int comparisons)
{
    if (!matches(chosen.type, data_type_name(row.type)) ||
        !matches(chosen.data, data_name(row.data)))
        return;
    bool filled = false;
    for (size_t i = 0; i < COUNT(ops); i++) {
        row.op = ops[i];
        if (!(comparisons & 1 << i) || !matches(chosen.op, op_name(row.op)))
            continue;
        omp_set_num_threads(chosen.most_threads);
        if (!filled)
            fill(&row);
        filled = true;
        double exact = row_exact(reference, &row);
        run_threads(row, exact);
        if (row.op == SAMESUM_NRM2 && comparisons & OWN_NRM2) {
            struct row own = row;
            own.peer = PEER_NRM2;
            run_threads(own, exact);
        }
    }
}

static void run_bandwidth(void)
{
    if (!chosen.part && (chosen.op || chosen.type || chosen.data))
        return;
    omp_set_num_threads(chosen.most_threads);
    data_fill(DATA_NORMAL, SAMESUM_F64, FROM_MEMORY, x, y);
    for (int threads = chosen.least_threads; threads <= chosen.most_threads; threads++)
        report_bandwidth(FROM_MEMORY * (int64_t)sizeof(uint64_t), threads,
                         seconds_to_read(x, FROM_MEMORY, threads, 2 * chosen.seconds));
}

static void run_memory(void)
{
    for (samesum_type type = SAMESUM_F64; type >= SAMESUM_F32; type--)
        for (enum data data = DATA_NORMAL; data < DATA_SPREAD; data++) {
            struct row row = row_of(type, data, FROM_MEMORY);
            row.peer_only = data != DATA_NORMAL;
            run(row, EVERY_OP | (row.peer_only ? 0 : OWN_NRM2));
        }
}

static void run_spread(void)
{
    static const int binades[] = {10, 30, 100, 300, 1000, 2000};
    for (size_t i = 0; i < COUNT(binades); i++) {
        struct row row = row_of(SAMESUM_F64, DATA_SPREAD, FROM_MEMORY);
        row.binades = binades[i];
        run(row, binades[i] == data_usual_binades(row.type) ? EVERY_OP : SUM_AND_DOT);
    }
    run(row_of(SAMESUM_F32, DATA_SPREAD, FROM_MEMORY), SUM_AND_DOT);
}

static void run_worst(void)
{
    for (samesum_type type = SAMESUM_F64; type >= SAMESUM_F32; type--)
        run(row_of(type, DATA_WORST, FROM_MEMORY), SUM_AND_DOT);
}

static void run_sizes(void)
{
    static const int64_t sizes[] = {16, 128, 1000, 1 << 13, IN_CACHE, 1 << 17, 1 << 20, 1 << 23};
    for (size_t i = 0; i < COUNT(sizes); i++)
        run(row_of(SAMESUM_F64, DATA_NORMAL, sizes[i]), EVERY_OP | OWN_NRM2);
    for (size_t i = 0; i < COUNT(sizes); i++)
        run(row_of(SAMESUM_F32, DATA_NORMAL, sizes[i]), SUM_AND_DOT);
}

static void run_increments(void)
{
    static const int64_t increments[] = {2, 1000};
    for (size_t i = 0; i < COUNT(increments); i++) {
        struct row row = row_of(SAMESUM_F64, DATA_NORMAL, FROM_MEMORY / increments[i]);
        row.increment = increments[i];
        run(row, EVERY_OP);
    }
}

/* Threads begin at a power of two, which is where they gain least. */
static void run_thread_sizes(void)
{
    for (samesum_type type = SAMESUM_F64; type >= SAMESUM_F32; type--)
        for (int64_t n = 1 << 13; n <= 1 << 20; n *= 2) {
            struct row row = row_of(type, DATA_NORMAL, n);
            row.peer = PEER_ONE_THREAD;
            run(row, EVERY_OP);
        }
}

static void run_flat(void)
{
    for (int64_t n = FROM_MEMORY; n <= LONGEST; n *= 2) {
        struct row row = row_of(SAMESUM_F64, DATA_NORMAL, n);
        row.peer = PEER_SHORTER;
        run(row, SUM_AND_DOT);
    }
}

static void run_chosen_size(void)
{
    for (samesum_type type = SAMESUM_F64; type >= SAMESUM_F32; type--) {
        struct row row =
            row_of(type, chosen.data ? data_named(chosen.data) : DATA_NORMAL, chosen.size);
        row.increment = chosen.increment;
        run(row, EVERY_OP | OWN_NRM2);
    }
}

static const struct part {
    const char *name, *title;
    void (*run)(void);
    bool is_long; /* it needs LONGEST elements, so it runs only when named */
} parts[] = {
    {"bandwidth", "reading memory, with no arithmetic to speak of", run_bandwidth, false},
    {"memory", "each kind of data, from memory", run_memory, false},
    {"spread", "x spread over so many binades", run_spread, false},
    {"worst", "the whole exponent range, cancelling to a tie", run_worst, false},
    {"sizes", "shorter arrays, the whole call", run_sizes, false},
    {"increments", "strides through 2^25 elements", run_increments, false},
    {"threads", "more threads, already awake, against one", run_thread_sizes, false},
    {"flat", "the time for an element, against that at 2^25", run_flat, true},
};

static void parse_options(int argc, char **argv)
{
    for (int i = 1; i < argc; i += 2) {
        const char *name = argv[i], *value = argv[i + 1];
        if (!value)
            die(usage);
        if (strcmp(name, "--part") == 0)
            chosen.part = value;
        else if (strcmp(name, "--op") == 0)
            chosen.op = value;
        else if (strcmp(name, "--type") == 0)
            chosen.type = value;
        else if (strcmp(name, "--data") == 0)
            chosen.data = value;
        else if (strcmp(name, "--core") == 0)
            chosen.core = value;
        else if (strcmp(name, "--csv") == 0)
            chosen.csv = value;
        else if (strcmp(name, "--size") == 0)
            chosen.size = parse_count(value, INT32_MAX, usage);
        else if (strcmp(name, "--increment") == 0)
            chosen.increment = parse_count(value, INT32_MAX, usage);
        else if (strcmp(name, "--threads") == 0)
            chosen.least_threads = chosen.most_threads = (int)parse_count(value, 1024, usage);
        else if (strcmp(name, "--seconds") != 0 || !((chosen.seconds = strtod(value, NULL)) > 0))
            die(usage);
    }
    if (chosen.data && data_named(chosen.data) == DATA_KINDS)
        die(usage);
    if (chosen.size && chosen.part)
        die("--size takes the place of the parts: leave out --part");
    if (chosen.increment && !chosen.size)
        die("--increment needs --size");
    chosen.increment += chosen.increment == 0;
    if (chosen.size * chosen.increment > INT32_MAX)
        die("the size times the increment must be below 2^31, for OpenBLAS");
}

static void run_part(const struct part *part, int64_t elements)
{
    x = allocate_pages((size_t)elements * sizeof(double));
    y = allocate_pages((size_t)elements * sizeof(double));
    report_part(part->name, part->title);
    part->run();
    free(x);
    free(y);
}

int main(int argc, char **argv)
{
    parse_options(argc, argv);
    restart_with_settings(argv, chosen.core);
    if (samesum_context_create(&reference, "cpu") ||
        samesum_context_set_isa(reference, "reference"))
        die(samesum_last_error());

    report_begin();
    if (chosen.size)
        run_part(&(struct part){"size", "as chosen", run_chosen_size, false},
                 chosen.size * chosen.increment);
    else
        for (const struct part *part = parts; part < parts + COUNT(parts); part++)
            if (chosen.part ? matches(chosen.part, part->name) : !part->is_long)
                run_part(part, part->is_long ? LONGEST : FROM_MEMORY);
    report_end(chosen.csv);
    samesum_context_destroy(reference);
    return EXIT_SUCCESS;
}
