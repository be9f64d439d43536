/* Spells results: the shortest decimal that reads back exactly, and the hex float. */
#include "config.h"

#include "json.h"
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

static bool reads_back(struct decimal decimal, double magnitude, samesum_type type)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRIu64 "e%d", decimal.digits, decimal.exponent);
    if (type == SAMESUM_F32)
        return (double)strtof(text, NULL) == magnitude;
    const double value = strtod(text, NULL);
    if (type == SAMESUM_F64)
        return value == magnitude;
    /* Rounding twice is harmless: so short a decimal is on a 16-bit tie, or far from it. */
    uint16_t narrow;
    const samesum_view from = samesum_vector(&value, SAMESUM_F64, SAMESUM_HOST, 1, 1);
    const samesum_view to = samesum_scalar(&narrow, type, SAMESUM_HOST);
    return samesum_reduce(NULL, SAMESUM_SUM, &from, NULL, &to, NULL) == SAMESUM_SUCCESS &&
           element_value(type, &narrow, 0) == magnitude;
}

static struct decimal without_zeros(struct decimal decimal)
{
    for (; decimal.digits > 0 && decimal.digits % 10 == 0; decimal.digits /= 10)
        decimal.exponent++;
    return decimal;
}

static struct decimal shortest(double magnitude, samesum_type type)
{
    /* A normal double prints any shorter decimal that reads as it, when given DBL_DIG digits. */
    for (int places = type == SAMESUM_F64 && isnormal(magnitude) ? DBL_DIG - 1 : 0;; places++) {
        char text[32], *end;
        (void)snprintf(text, sizeof text, "%#.*e", places, magnitude);
        text[1] = text[0]; /* over the point */
        struct decimal nearest = {strtoull(text + 1, &end, 10), 0};
        nearest.exponent = (int)strtol(end + 1, NULL, 10) - places;
        if (places == DBL_DECIMAL_DIG - 1 || reads_back(nearest, magnitude, type))
            return without_zeros(nearest);
        /* A power of two is twice as far from the number above it as from the one below, so a
           decimal above it may read back where a nearer one below does not. */
        nearest.digits++;
        if (reads_back(nearest, magnitude, type))
            return without_zeros(nearest);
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

/* One part of a value. */
struct part {
    char decimal[44], hex[44];
    bool finite;
};

static struct part spell_part(const struct result *result, int i)
{
    const samesum_type type = element_part(result->type);
    const double value = element_value(type, &result->value, i);
    const char *sign = signbit(value) && !isnan(value) ? "-" : "";
    struct part part = {.finite = isfinite(value)};
    if (element_kind(type) < ELEMENT_REAL) {
        const size_t size = samesum_type_size(type);
        const uint64_t bits = element_bits(&result->value, size, ORDER_NATIVE);
        const uint64_t modulus = UINT64_C(2) << (8 * size - 1); /* 2^64 is 0, which serves */
        (void)snprintf(part.decimal, sizeof part.decimal, "%s%" PRIu64, sign,
                       value < 0 ? modulus - bits : bits);
    } else if (part.finite) {
        spell_decimal(part.decimal, sizeof part.decimal, sign, shortest(fabs(value), type));
        spell_hex(part.hex, sizeof part.hex, sign, fabs(value));
    } else {
        (void)snprintf(part.hex, sizeof part.hex, "%s%s", sign, isnan(value) ? "nan" : "inf");
        memcpy(part.decimal, part.hex, sizeof part.decimal);
    }
    return part;
}

static bool is_complex(const struct result *result)
{
    return element_kind(result->type) == ELEMENT_COMPLEX;
}

/* Also gives the parts. */
static struct spelling spell(const struct result *result, struct part parts[2])
{
    parts[0] = spell_part(result, 0);
    parts[1] = is_complex(result) ? spell_part(result, 1) : (struct part){0};
    const char *plus = is_complex(result) && parts[1].decimal[0] != '-' ? "+" : "";
    const char *unit = is_complex(result) ? "j" : "";
    struct spelling spelling;
    (void)snprintf(spelling.decimal, sizeof spelling.decimal, "%s%s%s%s", parts[0].decimal, plus,
                   parts[1].decimal, unit);
    (void)snprintf(spelling.hex, sizeof spelling.hex, "%s%s%s%s", parts[0].hex, plus, parts[1].hex,
                   unit);
    return spelling;
}

struct spelling result_spell(const struct result *result)
{
    struct part parts[2];
    return spell(result, parts);
}

void result_write_json(const struct result *result)
{
    struct part parts[2];
    const struct spelling spelling = spell(result, parts);
    json_string("type", samesum_type_name(result->type));
    if (is_complex(result)) {
        json_open("value", '[');
        for (int i = 0; i < 2; i++)
            json_literal(NULL, parts[i].finite ? parts[i].decimal : "null");
        json_close(']');
    } else {
        json_literal("value", parts[0].finite ? parts[0].decimal : "null");
    }
    json_string("decimal", spelling.decimal);
    json_string("hex", spelling.hex[0] ? spelling.hex : NULL);
}
