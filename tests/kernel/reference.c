/* Scalars of any type as bits: awkward ones, and their serial reductions in C and MPFR. */
#include "reference.h"

#include "../support/random.h"
#include "../support/tap.h"

#include <float.h>
#include <math.h>
#include <string.h>

const struct scalar scalars[SCALARS] = {
    {"f64", SAMESUM_F64, 8, true, true},    {"f32", SAMESUM_F32, 4, true, true},
    {"i8", SAMESUM_I8, 1, true, false},     {"u8", SAMESUM_U8, 1, false, false},
    {"i16", SAMESUM_I16, 2, true, false},   {"u16", SAMESUM_U16, 2, false, false},
    {"i32", SAMESUM_I32, 4, true, false},   {"u32", SAMESUM_U32, 4, false, false},
    {"i64", SAMESUM_I64, 8, true, false},   {"u64", SAMESUM_U64, 8, false, false},
    {"bool", SAMESUM_BOOL, 1, false, false}};

union any {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    float f32;
    double f64;
};

uint64_t scalar_get(const struct scalar *scalar, const void *values, int64_t i)
{
    union any any = {.u64 = 0};
    const int bytes = scalar->bytes;
    memcpy(&any, (const char *)values + i * bytes, (size_t)bytes);
    return bytes == 1 ? any.u8 : bytes == 2 ? any.u16 : bytes == 4 ? any.u32 : any.u64;
}

void scalar_set(const struct scalar *scalar, void *values, int64_t i, uint64_t bits)
{
    const int bytes = scalar->bytes;
    union any any = bytes == 1   ? (union any){.u8 = (uint8_t)bits}
                    : bytes == 2 ? (union any){.u16 = (uint16_t)bits}
                    : bytes == 4 ? (union any){.u32 = (uint32_t)bits}
                                 : (union any){.u64 = bits};
    memcpy((char *)values + i * bytes, &any, (size_t)bytes);
}

static uint64_t real_bits(const struct scalar *scalar, double x)
{
    return scalar->bytes == 4 ? (union any){.f32 = (float)x}.u32 : (union any){.f64 = x}.u64;
}

static double real_value(const struct scalar *scalar, uint64_t bits)
{
    return scalar->bytes == 4 ? (union any){.u32 = (uint32_t)bits}.f32
                              : (union any){.u64 = bits}.f64;
}

static uint64_t all_ones(const struct scalar *scalar)
{
    return scalar->type == SAMESUM_BOOL ? 1 : UINT64_MAX >> (64 - 8 * scalar->bytes);
}

/* Mostly values that leave a result in doubt: odd factors, nearly full masks, rare zeros. */
static void make_integers(const struct scalar *scalar, samesum_op op, int n, uint64_t *bits)
{
    const bool plain = random_one_in(3);
    for (int i = 0; i < n; i++) {
        uint64_t word = random_bits(), rare = random_one_in(n) ? word : 0;
        if (!plain && op == SAMESUM_PROD)
            word |= 1;
        else if (!plain && (op == SAMESUM_AND || op == SAMESUM_ALL))
            word = rare && op == SAMESUM_ALL ? 0 : ~rare;
        else if (!plain && (op == SAMESUM_OR || op == SAMESUM_ANY))
            word = rare << (8 * scalar->bytes - 8);
        bits[i] = word & all_ones(scalar);
    }
}

/* The prime factors of 2^150 + 1, multiplied into numbers that a float holds where they can be. */
static const double above_power[] = {
    5. * 5 * 5 * 13 * 41 * 61, 101. * 1201, 1321. * 8101, 63901, 268501, 13334701, 1182468601};

/* Factors whose product is a tie times 1 + 2^-150, which 128 bits cannot tell from the tie. The
   two small factors make an odd number that is one bit longer than a double. */
static void make_near_tie(int n, double *x)
{
    const int count = COUNT_OF(above_power);
    for (int i = 0; i < n; i++)
        x[i] = i < count ? above_power[i] : random_sign();
    for (int i = count; i < count + 2 && i < n; i++)
        x[i] = (double)(100000001 + 2 * random_below(10000000));
}

static void make_reals(const struct scalar *scalar, samesum_op op, int n, uint64_t *bits)
{
    const bool single = scalar->bytes == 4;
    const int digits = single ? FLT_MANT_DIG : DBL_MANT_DIG, top = single ? 128 : 1024;
    const double specials[] = {0, -0.0, INFINITY, -INFINITY, NAN, -NAN};
    const int centre = op == SAMESUM_PROD ? 1 : random_between(-top - digits, top);
    const int kind = random_between(0, 7);
    double x[n + 1];
    for (int i = 0; i < n; i++) {
        double unit = random_sign() * (0.25 + (double)(random_bits() >> 11) * 0x1p-54);
        if (kind == 0) /* zeros */
            x[i] = random_one_in(2 * n) ? 0 : -0.0;
        else if (kind == 1) /* anywhere, then cancelled */
            x[i] = i > 0 && random_one_in(2) ? (op == SAMESUM_PROD ? 1 / x[i - 1] : -x[i - 1])
                                             : ldexp(unit, random_between(-top - digits, top));
        else if (kind == 2) /* ties, and far bits that break them */
            x[i] = ldexp(random_sign(), centre - digits * random_between(0, i % 5));
        else if (kind == 3) /* near either end of the range */
            x[i] = i == 0 || op != SAMESUM_PROD ? ldexp(unit, n % 2 ? top : -top) : 2 * unit;
        else if (kind == 4 && random_one_in(n / 2 + 1))
            x[i] = specials[random_below(COUNT_OF(specials))];
        else
            x[i] = ldexp(unit, centre + random_between(-2, 2));
    }
    if (kind >= 6 && op == SAMESUM_PROD && !single)
        make_near_tie(n, x);
    for (int i = 0; i < n; i++)
        bits[i] = real_bits(scalar, x[i]);
}

void scalars_make(const struct scalar *scalar, samesum_op op, int n, uint64_t *bits)
{
    (scalar->floating ? make_reals : make_integers)(scalar, op, n, bits);
}

void serial_begin(struct serial *serial, const struct scalar *scalar, samesum_op op)
{
    *serial = (struct serial){.scalar = scalar, .op = op, .empty = true};
    const bool one = op == SAMESUM_PROD || op == SAMESUM_ALL;
    const uint64_t most = all_ones(scalar) >> scalar->is_signed;
    serial->integer = op == SAMESUM_MIN   ? most
                      : op == SAMESUM_MAX ? all_ones(scalar) - most
                      : op == SAMESUM_AND ? all_ones(scalar)
                                          : one;
    mpfr_init2(serial->real, op == SAMESUM_SUM ? 2200 : DBL_MANT_DIG);
    mpfr_set_d(serial->real,
               op == SAMESUM_MIN   ? INFINITY
               : op == SAMESUM_MAX ? -INFINITY
                                   : (double)one,
               MPFR_RNDN);
}

static bool is_less(const struct scalar *scalar, uint64_t a, uint64_t b)
{
    const int shift = 64 - 8 * scalar->bytes;
    return scalar->is_signed ? (int64_t)(a << shift) < (int64_t)(b << shift) : a < b;
}

static uint64_t integer_step(const struct scalar *scalar, samesum_op op, uint64_t a, uint64_t b)
{
    switch (op) {
    case SAMESUM_SUM:
        return scalar->type == SAMESUM_BOOL ? a || b : a + b;
    case SAMESUM_PROD:
        return a * b;
    case SAMESUM_MIN:
        return is_less(scalar, a, b) ? a : b;
    case SAMESUM_MAX:
        return is_less(scalar, a, b) ? b : a;
    case SAMESUM_ALL:
        return a && b;
    case SAMESUM_ANY:
        return a || b;
    case SAMESUM_AND:
        return a & b;
    case SAMESUM_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

/* Exact, which MPFR confirms. */
static void real_step(struct serial *serial, double value)
{
    MPFR_DECL_INIT(x, DBL_MANT_DIG);
    mpfr_ptr real = serial->real;
    mpfr_set_d(x, value, MPFR_RNDN);
    if (serial->op == SAMESUM_ALL || serial->op == SAMESUM_ANY) {
        serial->integer = integer_step(serial->scalar, serial->op, serial->integer, value != 0);
        mpfr_set_d(real, (double)serial->integer, MPFR_RNDN);
    } else if (serial->op == SAMESUM_PROD) {
        mpfr_prec_round(real, mpfr_get_prec(real) + DBL_MANT_DIG, MPFR_RNDN);
        REQUIRE(mpfr_mul(real, real, x, MPFR_RNDN) == 0);
    } else if (serial->empty || isnan(value)) {
        mpfr_set(real, x, MPFR_RNDN);
    } else if (serial->op == SAMESUM_SUM) {
        REQUIRE(mpfr_add(real, real, x, MPFR_RNDN) == 0);
    } else if (!mpfr_nan_p(real)) {
        (serial->op == SAMESUM_MIN ? mpfr_min : mpfr_max)(real, real, x, MPFR_RNDN);
    }
}

void serial_take(struct serial *serial, uint64_t bits)
{
    const struct scalar *scalar = serial->scalar;
    if (scalar->floating)
        real_step(serial, real_value(scalar, bits));
    else
        serial->integer =
            integer_step(scalar, serial->op, serial->integer, bits) & all_ones(scalar);
    serial->empty = false;
}

uint64_t serial_result(const struct serial *serial)
{
    const struct scalar *scalar = serial->scalar;
    if (!scalar->floating)
        return serial->integer;
    if (mpfr_nan_p(serial->real))
        return real_bits(scalar, NAN);
    return real_bits(scalar, scalar->bytes == 4 ? mpfr_get_flt(serial->real, MPFR_RNDN)
                                                : mpfr_get_d(serial->real, MPFR_RNDN));
}

void serial_end(struct serial *serial)
{
    mpfr_clear(serial->real);
}
