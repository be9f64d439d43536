/* The compiler vocabulary of the arithmetic, for host and device alike. Builtins stand in for
   <math.h>, whose names do not link in device code. */
#ifndef CORE_BUILTINS_H
#define CORE_BUILTINS_H

#include <float.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || __FINITE_MATH_ONLY__
#error "samesum needs IEEE arithmetic: put -fno-fast-math after the other flags"
#endif
#if FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16
#error "samesum needs doubles without excess precision: remove -mfpmath=387"
#endif

/* For functions that constant arguments specialise, and those whose arrays must be registers. */
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

__extension__ typedef unsigned __int128 uint128;

enum {
    DOUBLE_FRACTION_BITS = DBL_MANT_DIG - 1,
    DOUBLE_MIN_EXPONENT = DBL_MIN_EXP - 1, /* of a normal number's leading bit */
    DOUBLE_MAX_EXPONENT = DBL_MAX_EXP - 1,
    DOUBLE_LOWEST_BIT = DOUBLE_MIN_EXPONENT - DOUBLE_FRACTION_BITS
};

#define DOUBLE_SIGN (UINT64_C(1) << 63)
#define DOUBLE_INFINITY (UINT64_C(0x7ff) << DOUBLE_FRACTION_BITS)

union double_bits {
    double value;
    uint64_t bits;
};

union float_bits {
    float value;
    uint32_t bits;
};

ALWAYS_INLINE uint64_t bits_of(double x)
{
    return (union double_bits){.value = x}.bits;
}

ALWAYS_INLINE double double_of(uint64_t bits)
{
    return (union double_bits){.bits = bits}.value;
}

ALWAYS_INLINE float float_of(uint64_t bits)
{
    return (union float_bits){.bits = (uint32_t)bits}.value;
}

/* 2^exponent, which must be a normal number. */
ALWAYS_INLINE double power_of_two(int exponent)
{
    return double_of((uint64_t)(exponent + DOUBLE_MAX_EXPONENT) << DOUBLE_FRACTION_BITS);
}

/* The least e >= DOUBLE_MIN_EXPONENT with |x| < 2^e. */
ALWAYS_INLINE int exponent_above(double x)
{
    return (int)((bits_of(x) & ~DOUBLE_SIGN) >> DOUBLE_FRACTION_BITS) + DOUBLE_MIN_EXPONENT;
}

ALWAYS_INLINE double magnitude_of(double x)
{
    return __builtin_fabs(x);
}

ALWAYS_INLINE double fused_multiply_add(double x, double y, double z)
{
    return __builtin_fma(x, y, z);
}

/* x must not be zero. */
ALWAYS_INLINE int leading_zeros(uint32_t x)
{
    return __builtin_clz(x);
}

#endif
