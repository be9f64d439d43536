/* The types in which files store numbers, and their exact widening to double. */
#ifndef SAMESUM_CLI_ELEMENT_H
#define SAMESUM_CLI_ELEMENT_H

#include <stdbool.h>
#include <stdint.h>

/* NumPy's letters. */
enum element_kind { ELEMENT_FLOAT = 'f', ELEMENT_SIGNED = 'i', ELEMENT_UNSIGNED = 'u' };

enum byte_order { ORDER_NATIVE, ORDER_LITTLE, ORDER_BIG };

struct element {
    enum element_kind kind;
    int size; /* in bytes; 0 for no type */
    enum byte_order order;
};

bool element_exists(int kind, long size);

/* Read a name such as f64, u8 or i16be. */
bool element_named(struct element *element, const char *name);

/* The bits of the element at `bytes`, as an unsigned number. */
uint64_t element_bits(struct element element, const void *bytes);

/* Every value is exact, except that a 64-bit integer that no double equals becomes NaN. */
void element_widen(struct element element, const void *bytes, int64_t n, double *values);

#endif
