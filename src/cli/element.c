/* The types in which files store numbers. */
#include "config.h"

#include "element.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool element_exists(int kind, long size)
{
    bool integer = kind == ELEMENT_SIGNED || kind == ELEMENT_UNSIGNED;
    return (integer || kind == ELEMENT_FLOAT) &&
           (size == 2 || size == 4 || size == 8 || (size == 1 && integer));
}

bool element_named(struct element *element, const char *name)
{
    if (name[0] == '\0' || name[1] < '1' || name[1] > '9')
        return false;
    char *order;
    long bits = strtol(name + 1, &order, 10);
    if (bits % 8 != 0 || !element_exists(name[0], bits / 8))
        return false;
    *element = (struct element){(enum element_kind)name[0], (int)(bits / 8), ORDER_NATIVE};
    if (order[0] != '\0')
        element->order = order[0] == 'b' ? ORDER_BIG : ORDER_LITTLE;
    return order[0] == '\0' || strcmp(order, "le") == 0 || strcmp(order, "be") == 0;
}

uint64_t element_bits(struct element element, const void *bytes)
{
    const enum byte_order foreign =
        __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? ORDER_LITTLE : ORDER_BIG;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    switch (element.size) {
    case 1:
        return *(const unsigned char *)bytes;
    case 2:
        memcpy(&u16, bytes, sizeof u16);
        return element.order == foreign ? __builtin_bswap16(u16) : u16;
    case 4:
        memcpy(&u32, bytes, sizeof u32);
        return element.order == foreign ? __builtin_bswap32(u32) : u32;
    default:
        memcpy(&u64, bytes, sizeof u64);
        return element.order == foreign ? __builtin_bswap64(u64) : u64;
    }
}

static double widen_half(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 0x1f), fraction = (int)(bits & 0x3ff);
    double magnitude = exponent ? ldexp(0x400 + fraction, exponent - 25) : ldexp(fraction, -24);
    if (exponent == 0x1f)
        magnitude = fraction ? NAN : INFINITY;
    return bits >> 15 ? -magnitude : magnitude;
}

static double widen_float(int size, uint64_t bits)
{
    union {
        uint32_t bits;
        float value;
    } f32 = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } f64 = {bits};
    if (size == 2)
        return widen_half(bits);
    return size == 4 ? (double)f32.value : f64.value;
}

static double widen_integer(struct element element, uint64_t bits)
{
    uint64_t sign = element.kind == ELEMENT_SIGNED ? UINT64_C(1) << (8 * element.size - 1) : 0;
    uint64_t magnitude = bits & sign ? (2 * sign) - bits : bits;
    double value = (double)magnitude;
    if (element.size == 8 && (value == 0x1p64 || (uint64_t)value != magnitude))
        return NAN;
    return bits & sign ? -value : value;
}

void element_widen(struct element element, const void *bytes, int64_t n, double *values)
{
    const unsigned char *next = bytes;
    for (int64_t i = 0; i < n; i++, next += element.size) {
        uint64_t bits = element_bits(element, next);
        values[i] = element.kind == ELEMENT_FLOAT ? widen_float(element.size, bits)
                                                  : widen_integer(element, bits);
    }
}
