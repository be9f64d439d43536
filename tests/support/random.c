/* Seeded random numbers: the SplitMix64 generator. */
#include "random.h"

#include <stdlib.h>

static _Thread_local uint64_t state;

void random_seed(uint64_t seed)
{
    const char *offset = getenv("SAMESUM_TEST_SEED");
    state = seed + (offset ? strtoull(offset, NULL, 0) << 32 : 0);
}

uint64_t random_bits(void)
{
    uint64_t z = state += 0x9e3779b97f4a7c15U;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
    z = (z ^ z >> 27) * 0x94d049bb133111ebU;
    return z ^ z >> 31;
}

int64_t random_below(int64_t n)
{
    return (int64_t)(random_bits() % (uint64_t)n);
}

int random_between(int low, int high)
{
    return low + (int)random_below(high - low + 1);
}

bool random_one_in(int n)
{
    return random_below(n) == 0;
}

double random_sign(void)
{
    return random_bits() & 1 ? -1 : 1;
}
