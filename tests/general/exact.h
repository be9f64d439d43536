/* Between MPFR's numbers and the bytes of each type that is not complex. */
#ifndef GENERAL_EXACT_H
#define GENERAL_EXACT_H

#include "rules.h"

#include <stdio.h>

#include <mpfr.h>

/* From the top of a double's range to the bottom, with room to spare. */
enum { DOUBLE_RANGE_BITS = 2176 };

/* Exact: it sets the precision that the value needs. */
void exact_load(mpfr_ptr value, samesum_type type, const void *from);

/* Rounds once, to nearest-even. False, with nothing stored, if an integer does not fit. */
bool exact_store(samesum_type type, void *to, mpfr_srcptr value);

/* Rounds in place to a binary floating-point type. */
void exact_round(mpfr_ptr value, samesum_type type);

/* An integer of any size, from the low bits. */
void store_bits(samesum_type type, void *to, uint64_t bits);

#endif
