/* Scalars of any type as bits: awkward ones, and their serial reductions in C and MPFR. */
#ifndef TESTS_KERNEL_REFERENCE_H
#define TESTS_KERNEL_REFERENCE_H

#include <mpfr.h>
#include <samesum.h>
#include <stdbool.h>
#include <stdint.h>

struct scalar {
    const char *name;
    samesum_type type;
    int bytes;
    bool is_signed, floating;
};

/* The two floating ones come first. */
enum { SCALARS = 11 };
extern const struct scalar scalars[SCALARS];

uint64_t scalar_get(const struct scalar *scalar, const void *values, int64_t i);
void scalar_set(const struct scalar *scalar, void *values, int64_t i, uint64_t bits);

/* n values of one random kind that is hard for the operation. */
void scalars_make(const struct scalar *scalar, samesum_op op, int n, uint64_t *bits);

struct serial {
    const struct scalar *scalar;
    samesum_op op;
    bool empty;
    uint64_t integer;
    mpfr_t real;
};

void serial_begin(struct serial *serial, const struct scalar *scalar, samesum_op op);
void serial_take(struct serial *serial, uint64_t bits);
uint64_t serial_result(const struct serial *serial);
void serial_end(struct serial *serial);

#endif
