/* A result and its spellings, which are the same with every C library. */
#ifndef SAMESUM_CLI_RESULT_H
#define SAMESUM_CLI_RESULT_H

#include <stdbool.h>
#include <stdint.h>

struct result {
    const char *type;
    char decimal[48];
    char hex[48]; /* empty for an integer */
    bool finite;
};

struct result result_of_double(double value);
struct result result_of_float(float value);
struct result result_of_signed(int64_t value);
struct result result_of_unsigned(uint64_t value);

#endif
