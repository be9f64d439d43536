/* Random inputs, each aimed at one way in which a fast exact sum can go wrong. */
#ifndef TESTS_DISTRIBUTIONS_H
#define TESTS_DISTRIBUTIONS_H

#include "terms.h"

struct distribution {
    const char *name;
    void (*fill)(struct terms *empty, int64_t n);
};

extern const struct distribution distributions[];
extern const int distribution_count;

/* A value of either sign with an exponent from low to high, clamped to the type's range. */
double random_value(samesum_type type, int low, int high);

/* Appends n pairs: x with exponents from low to high, and y near 1. */
void fill_between(struct terms *terms, int64_t n, int low, int high);

/* One of the distributions, at random. */
void fill_any(struct terms *empty, int64_t n);

#endif
