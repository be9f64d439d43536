/* A result and its spellings, which are the same with every C library. */
#ifndef SAMESUM_CLI_RESULT_H
#define SAMESUM_CLI_RESULT_H

#include "element.h"

struct result {
    samesum_type type;
    int64_t index; /* of an extreme */
    union {
        double aligned;
        unsigned char bytes[LARGEST_ELEMENT];
    } value;
};

/* Complex values are written as 1.5-2j. */
struct spelling {
    char decimal[96];
    char hex[96]; /* empty for an integer */
};

struct spelling result_spell(const struct result *result);

/* Write the members type, value, decimal and hex of a JSON object. */
void result_write_json(const struct result *result);

#endif
