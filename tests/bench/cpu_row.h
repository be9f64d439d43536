/* Checks and times one row of the CPU benchmark. */
#ifndef BENCH_CPU_ROW_H
#define BENCH_CPU_ROW_H

#include "cpu_data.h"

#include <stdbool.h>

enum { IN_CACHE = 1 << 15, FROM_MEMORY = 1 << 25 };

/* What samesum's time is divided by. */
enum peer {
    PEER_BLAS,       /* dot, or else asum: BLAS has no plain sum, and its nrm2 is slow by design */
    PEER_NRM2,       /* OpenBLAS's own nrm2 */
    PEER_ONE_THREAD, /* the same call on one thread */
    PEER_SHORTER     /* as many elements, at the pace of a call on the first FROM_MEMORY */
};

struct row {
    samesum_op op;
    samesum_type type;
    enum data data;
    int binades; /* of DATA_SPREAD */
    int64_t n, increment;
    int threads;
    enum peer peer;
    bool peer_only; /* no accumulator or plain loop, which leaves time for more rounds */
    const void *x, *y;
};

enum { ONE_LINE, PEER, ACCUMULATOR, PLAIN, CONTENDERS };

struct times {
    double of[CONTENDERS]; /* median seconds, or 0 for one that does not take part */
    bool peer_is_serial;   /* though it was given more threads */
};

double row_exact(samesum_context *reference, const struct row *row);

/* Dies unless samesum gives `exact` and its peers come near. */
void row_check(const struct row *row, double exact);

struct times row_time(const struct row *row, double seconds);

#endif
