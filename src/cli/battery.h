/* The fixed reductions that samesum selftest runs. Their data is the same on every machine. */
#ifndef SAMESUM_CLI_BATTERY_H
#define SAMESUM_CLI_BATTERY_H

#include <samesum.h>
#include <stdbool.h>

enum battery_mode {
    BATTERY_HOST_ARRAYS,
    BATTERY_DEVICE_ARRAYS, /* inputs and results stay in the device's memory */
    BATTERY_OVER_RANKS     /* collective: each rank reduces its share of every array */
};

int battery_size(void);

/* Store in hashes[i] a hash of reduction i's rounded result and of its packed accumulator. */
bool battery_run(samesum_context *context, enum battery_mode mode, uint64_t *hashes);

uint64_t battery_digest(const uint64_t *hashes);
void battery_describe(int reduction, char *text, size_t size);

#endif
