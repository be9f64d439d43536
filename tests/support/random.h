/* Seeded random numbers, one stream a thread. $SAMESUM_TEST_SEED selects other streams. */
#ifndef TESTS_RANDOM_H
#define TESTS_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

void random_seed(uint64_t seed);
uint64_t random_bits(void);

/* From 0 to n - 1, and from low to high inclusive. */
int64_t random_below(int64_t n);
int random_between(int low, int high);

bool random_one_in(int n);
double random_sign(void);

#endif
