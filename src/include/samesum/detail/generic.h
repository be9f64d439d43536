/* The table of types, and the choice among them: by _Generic in C and by overloading in C++.
   No part of the interface, but for the vector types: any release may change it. */
#ifndef SAMESUM_DETAIL_GENERIC_H
#define SAMESUM_DETAIL_GENERIC_H

#include "samesum/detail/bits.h"

#include <limits.h>
#include <samesum.h>

// NOLINTBEGIN(bugprone-macro-parentheses): these arguments are types
// clang-format off
#define SAMESUM_EACH_SCALAR(X) \
    X(bool, SAMESUM_BOOL) X(char, (CHAR_MIN < 0 ? SAMESUM_I8 : SAMESUM_U8)) \
    X(signed char, SAMESUM_I8) X(unsigned char, SAMESUM_U8) \
    X(short, SAMESUM_I16) X(unsigned short, SAMESUM_U16) \
    X(int, SAMESUM_I32) X(unsigned, SAMESUM_U32) \
    X(long, SAMESUM_I64) X(unsigned long, SAMESUM_U64) \
    X(long long, SAMESUM_I64) X(unsigned long long, SAMESUM_U64) \
    X(float, SAMESUM_F32) X(double, SAMESUM_F64)

#define SAMESUM_EACH_LENGTH(X, stem, scalar, code) \
    X(stem##2, code, scalar, 2) X(stem##3, code, scalar, 3) X(stem##4, code, scalar, 4) \
    X(stem##8, code, scalar, 8) X(stem##16, code, scalar, 16)

#define SAMESUM_EACH_VECTOR(X) \
    SAMESUM_EACH_LENGTH(X, samesum_boolx, bool, SAMESUM_BOOL) \
    SAMESUM_EACH_LENGTH(X, samesum_i8x, int8_t, SAMESUM_I8) \
    SAMESUM_EACH_LENGTH(X, samesum_i16x, int16_t, SAMESUM_I16) \
    SAMESUM_EACH_LENGTH(X, samesum_i32x, int32_t, SAMESUM_I32) \
    SAMESUM_EACH_LENGTH(X, samesum_i64x, int64_t, SAMESUM_I64) \
    SAMESUM_EACH_LENGTH(X, samesum_u8x, uint8_t, SAMESUM_U8) \
    SAMESUM_EACH_LENGTH(X, samesum_u16x, uint16_t, SAMESUM_U16) \
    SAMESUM_EACH_LENGTH(X, samesum_u32x, uint32_t, SAMESUM_U32) \
    SAMESUM_EACH_LENGTH(X, samesum_u64x, uint64_t, SAMESUM_U64) \
    SAMESUM_EACH_LENGTH(X, samesum_f32x, float, SAMESUM_F32) \
    SAMESUM_EACH_LENGTH(X, samesum_f64x, double, SAMESUM_F64)
// clang-format on

SAMESUM_STATIC_ASSERT(sizeof(long) == 8 && sizeof(bool) == 1, "the table assumes these sizes");

#define SAMESUM_DEFINE_VECTOR(name, code, scalar, length)                                          \
    typedef struct name {                                                                          \
        scalar lane[length];                                                                       \
    } name;
SAMESUM_EACH_VECTOR(SAMESUM_DEFINE_VECTOR)

#define SAMESUM_VECTOR_CHOICE(name, code, scalar, length) SAMESUM_CHOICE(name, code)

/* SAMESUM_SCALAR_OF is the samesum_type of a type or of its lanes, as a constant.
   SAMESUM_VALUE_TYPE is the type of an expression, less its qualifiers. */
#ifdef __cplusplus

extern "C++" {
template <samesum_type code> struct samesum_choice {
    static constexpr samesum_type type = code;
};
#define SAMESUM_CHOICE(name, code) samesum_choice<code> samesum_choose(const name *);
SAMESUM_EACH_SCALAR(SAMESUM_CHOICE)
SAMESUM_EACH_VECTOR(SAMESUM_VECTOR_CHOICE)
template <class T> T samesum_unqualified(T);
}
#define SAMESUM_SCALAR_OF(name) (decltype(samesum_choose((name *)nullptr))::type)
#define SAMESUM_VALUE_TYPE(x) decltype(samesum_unqualified(x))

#else

#define SAMESUM_CHOICE(name, code) , name : code
#define SAMESUM_SCALAR_OF(name)                                                                    \
    ((samesum_type) _Generic(*(name *)0 SAMESUM_EACH_SCALAR(SAMESUM_CHOICE)                        \
             SAMESUM_EACH_VECTOR(SAMESUM_VECTOR_CHOICE)))
#define SAMESUM_VALUE_TYPE(x) __typeof__((void)0, (x))

#endif

#define SAMESUM_IDENTITY_NAMED(op, type, value)                                                    \
    __extension__({                                                                                \
        SAMESUM_VALUE_TYPE(*(type *)0) value;                                                      \
        SAMESUM_CHECK_TASK(op, value);                                                             \
        samesum_store_identity(SAMESUM_TASK(op, value), &value);                                   \
        value;                                                                                     \
    })

#define SAMESUM_CHECK_TASK(op, value)                                                              \
    SAMESUM_STATIC_ASSERT(SAMESUM_HAS_IDENTITY(op, __typeof__(value)),                             \
                          "samesum: group algorithms do not have this operation for this type")
#define SAMESUM_TASK(op, value)                                                                    \
    SAMESUM_TASK_OF(op, SAMESUM_SCALAR_OF(__typeof__(value)), sizeof(value))
// NOLINTEND(bugprone-macro-parentheses)

/* A name for a macro's variable that hides no other, even where such macros nest. */
#define SAMESUM_PASTE(a, b) a##b
#define SAMESUM_JOIN(a, b) SAMESUM_PASTE(a, b)
#define SAMESUM_FRESH SAMESUM_JOIN(samesum_local_, __COUNTER__)

#endif
