/* Spells results: the shortest decimal that reads back exactly, and the hex float. */
#include "config.h"

#include "result.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* digits * 10^exponent */
struct decimal {
    uint64_t digits;
    int exponent;
};

static bool reads_back(struct decimal decimal, double magnitude, bool single)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    return (single ? (double)strtof(text, NULL) : strtod(text, NULL)) == magnitude;
}

static struct decimal shortest(double magnitude, bool single)
{
    for (int places = 0;; places++) {
        char text[32], *end;
        (void)snprintf(text, sizeof text, "%#.*e", places, magnitude);
        text[1] = text[0]; /* over the point */
        struct decimal nearest = {strtoull(text + 1, &end, 10), 0};
        nearest.exponent = (int)strtol(end + 1, NULL, 10) - places;
        if (places == DBL_DECIMAL_DIG - 1 || reads_back(nearest, magnitude, single))
            return nearest;
        /* A power of two is twice as far from the number above it as from the one below, so a
           decimal above it may read back where a nearer one below does not. */
        nearest.digits++;
        if (reads_back(nearest, magnitude, single))
            return nearest;
    }
}

/* Without an exponent from 1e-4 up to 1e16, so that a double that prints as an integer is one. */
static void spell_decimal(char *text, size_t size, const char *sign, struct decimal decimal)
{
    static const char zeros[] = "000000000000000";
    char digits[DBL_DECIMAL_DIG + 1];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, decimal.digits);
    int whole = length + decimal.exponent; /* the digits before the point */
    if (whole < -3 || whole > 16)
        (void)snprintf(text, size, "%s%c%s%se%+03d", sign, digits[0], length > 1 ? "." : "",
                       digits + 1, whole - 1);
    else if (whole <= 0)
        (void)snprintf(text, size, "%s0.%.*s%s", sign, -whole, zeros, digits);
    else if (whole < length)
        (void)snprintf(text, size, "%s%.*s.%s", sign, whole, digits, digits + whole);
    else
        (void)snprintf(text, size, "%s%s%.*s", sign, digits, whole - length, zeros);
}

/* As glibc's %a. C leaves the leading digit to each library. */
static void spell_hex(char *text, size_t size, const char *sign, double magnitude)
{
    enum { FRACTION_BITS = DBL_MANT_DIG - 1, PLACES = FRACTION_BITS / 4, BIAS = DBL_MAX_EXP - 1 };
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    char digits[PLACES + 1];
    (void)snprintf(digits, sizeof digits, "%0*" PRIx64, PLACES,
                   bits & ((UINT64_C(1) << FRACTION_BITS) - 1));
    for (int i = PLACES - 1; i >= 0 && digits[i] == '0'; i--)
        digits[i] = '\0';
    int biased = (int)(bits >> FRACTION_BITS), exponent = biased ? biased - BIAS : 1 - BIAS;
    (void)snprintf(text, size, "%s0x%d%s%sp%+d", sign, biased > 0, digits[0] ? "." : "", digits,
                   bits ? exponent : 0);
}

static struct result floating(double value, bool single)
{
    struct result result = {.type = single ? "f32" : "f64", .finite = isfinite(value)};
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    if (result.finite) {
        spell_decimal(result.decimal, sizeof result.decimal, sign, shortest(fabs(value), single));
        spell_hex(result.hex, sizeof result.hex, sign, fabs(value));
    } else {
        (void)snprintf(result.hex, sizeof result.hex, "%s%s", sign, isnan(value) ? "nan" : "inf");
        memcpy(result.decimal, result.hex, sizeof result.decimal);
    }
    return result;
}

struct result result_of_double(double value)
{
    return floating(value, false);
}

struct result result_of_float(float value)
{
    return floating((double)value, true);
}

struct result result_of_signed(int64_t value)
{
    struct result result = {.type = "i64", .finite = true};
    (void)snprintf(result.decimal, sizeof result.decimal, "%" PRId64, value);
    return result;
}

struct result result_of_unsigned(uint64_t value)
{
    struct result result = {.type = "u64", .finite = true};
    (void)snprintf(result.decimal, sizeof result.decimal, "%" PRIu64, value);
    return result;
}
