/* The types that group algorithms take, and their identities. Include <samesum/kernel.h>. */
#ifndef SAMESUM_TYPES_H
#define SAMESUM_TYPES_H

#include "samesum/detail/generic.h"
#include "samesum/detail/value.h"

/* Short vectors, such as samesum_f64x3, are structs with one member: double lane[3]. There are
   x2, x3, x4, x8 and x16 of bool, i8, i16, i32, i64, u8, u16, u32, u64, f32 and f64. An operation
   acts on each lane by itself. */

/* Whether an operation takes a scalar or vector type, as a constant. SAMESUM_SUM, _PROD, _MIN, _MAX
   and the logical _ALL and _ANY take them all; the bitwise _AND, _OR and _XOR take no floats. */
#define SAMESUM_HAS_IDENTITY(op, type)                                                             \
    ((op) == SAMESUM_SUM || (op) == SAMESUM_PROD || (op) == SAMESUM_MIN || (op) == SAMESUM_MAX ||  \
     (op) == SAMESUM_ALL || (op) == SAMESUM_ANY ||                                                 \
     (((op) == SAMESUM_AND || (op) == SAMESUM_OR || (op) == SAMESUM_XOR) &&                        \
      !SAMESUM_IS_FLOATING(SAMESUM_SCALAR_OF(type))))

/* The result of reducing no values of a type. */
#define SAMESUM_IDENTITY(op, type) SAMESUM_IDENTITY_NAMED(op, type, SAMESUM_FRESH)

#endif
