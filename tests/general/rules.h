/* The tables of docs/reductions.md: the classes of types, and what each operation takes and gives.
   tests/general/operations.c holds the manual to this copy. */
#ifndef GENERAL_RULES_H
#define GENERAL_RULES_H

#include "../support/terms.h"

enum { LAST_OP = SAMESUM_XOR, LAST_TYPE = SAMESUM_CF128 };

/* The first four are the table's columns. */
enum class { REAL, COMPLEX, INTEGER, DOUBLE_DOUBLE, BINARY128, UNFINISHED };

enum class class_of(samesum_type type);

/* The type of a complex type's parts; any other is its own. */
samesum_type part_of(samesum_type type);
int parts_in(samesum_type type);
bool is_signed_integer(samesum_type type);

struct rule {
    const char *name, *gives[DOUBLE_DOUBLE + 1], *takes, *of_nothing;
};

const struct rule *rule_of(samesum_op op);

/* `what` is "y", "w", "start" or "index". */
bool op_takes(samesum_op op, const char *what);
bool op_needs_y(samesum_op op);
bool op_takes_type(samesum_op op, samesum_type type);
bool op_is_sum(samesum_op op);

/* Zero for an operand that is absent. */
struct types {
    samesum_type x, y, weights, start;
};

/* 'R', 'C' or 'I', or 0 if the operation does not take x or y. */
char letter_of(samesum_op op, struct types types);
bool result_is_valid(samesum_op op, struct types types, samesum_type result);
bool may_round_products(samesum_op op, struct types types);

#endif
