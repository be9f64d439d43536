/* Between MPFR's numbers and the bytes of each type that is not complex. */
#include "exact.h"

#include <math.h>
#include <string.h>

__extension__ typedef unsigned __int128 bits128;

union word {
    uint8_t u8;
    uint16_t u16;
    uint32_t u32;
    uint64_t u64;
    bits128 u128;
};

static bits128 load_word(int64_t size, const void *from)
{
    union word word = {.u128 = 0};
    memcpy(&word, from, (size_t)size);
    return size == 1   ? word.u8
           : size == 2 ? word.u16
           : size == 4 ? word.u32
           : size == 8 ? word.u64
                       : word.u128;
}

static void store_word(int64_t size, void *to, bits128 bits)
{
    union word word = size == 1   ? (union word){.u8 = (uint8_t)bits}
                      : size == 2 ? (union word){.u16 = (uint16_t)bits}
                      : size == 4 ? (union word){.u32 = (uint32_t)bits}
                      : size == 8 ? (union word){.u64 = (uint64_t)bits}
                                  : (union word){.u128 = bits};
    memcpy(to, &word, (size_t)size);
}

void store_bits(samesum_type type, void *to, uint64_t bits)
{
    store_word(format_of(type)->size, to, bits);
}

static bits128 sign_bit(const struct format *format)
{
    return (bits128)1 << (8 * format->size - 1);
}

static bits128 hidden_bit(const struct format *format)
{
    return (bits128)1 << (format->digits - 1);
}

static void load_binary(mpfr_ptr value, const struct format *format, bits128 bits)
{
    bits128 magnitude = bits & (sign_bit(format) - 1), hidden = hidden_bit(format);
    bits128 infinity = sign_bit(format) - hidden;
    mpfr_set_prec(value, format->digits);
    if (magnitude > infinity) {
        mpfr_set_nan(value);
    } else if (magnitude == infinity) {
        mpfr_set_inf(value, 1);
    } else {
        long binade = magnitude < hidden ? 0 : (long)(magnitude >> (format->digits - 1)) - 1;
        bits128 significand = magnitude - (bits128)binade * hidden;
        if (significand >> 64) {
            mpfr_set_ui_2exp(value, (uint64_t)(significand >> 64), 64, MPFR_RNDN);
            mpfr_add_ui(value, value, (uint64_t)significand, MPFR_RNDN);
            mpfr_mul_2si(value, value, format->lowest + binade, MPFR_RNDN);
        } else {
            mpfr_set_ui_2exp(value, (uint64_t)significand, format->lowest + binade, MPFR_RNDN);
        }
    }
    if (bits != magnitude)
        mpfr_neg(value, value, MPFR_RNDN);
}

void exact_load(mpfr_ptr value, samesum_type type, const void *from)
{
    const struct format *format = format_of(type);
    if (type == SAMESUM_DD) {
        const double *half = from;
        mpfr_set_prec(value, DOUBLE_RANGE_BITS);
        mpfr_set_d(value, half[0], MPFR_RNDN);
        if (half[1] != 0)
            mpfr_add_d(value, value, half[1], MPFR_RNDN);
        mpfr_prec_round(value, mpfr_min_prec(value) + 1, MPFR_RNDN);
    } else if (class_of(type) == INTEGER) {
        bits128 bits = load_word(format->size, from);
        bool negative = is_signed_integer(type) && bits & sign_bit(format);
        bits = negative ? 2 * sign_bit(format) - bits : type == SAMESUM_BOOL ? bits != 0 : bits;
        mpfr_set_prec(value, 64);
        mpfr_set_ui(value, (uint64_t)bits, MPFR_RNDN);
        mpfr_setsign(value, value, negative, MPFR_RNDN);
    } else {
        load_binary(value, format, load_word(format->size, from));
    }
}

/* The exponent of the last place. */
static long quantum_of(mpfr_srcptr value, const struct format *format)
{
    long quantum = mpfr_get_exp(value) - format->digits;
    return quantum > format->lowest ? quantum : format->lowest;
}

/* `rounded` has the format's digits. */
static void round_binary(mpfr_ptr rounded, mpfr_srcptr value, const struct format *format)
{
    mpfr_exp_t least = mpfr_get_emin(), greatest = mpfr_get_emax();
    int side = mpfr_set(rounded, value, MPFR_RNDN);
    mpfr_set_emin(format->lowest + 1);
    mpfr_set_emax(format->highest + 1);
    mpfr_subnormalize(rounded, mpfr_check_range(rounded, side, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(least);
    mpfr_set_emax(greatest);
}

static void store_binary(const struct format *format, void *to, mpfr_srcptr value)
{
    bits128 hidden = hidden_bit(format), bits = 0;
    mpfr_t rounded;
    mpfr_init2(rounded, format->digits);
    round_binary(rounded, value, format);
    bool negative = !mpfr_nan_p(rounded) && mpfr_signbit(rounded);
    if (!mpfr_number_p(rounded)) {
        bits = sign_bit(format) - hidden + (mpfr_nan_p(rounded) ? hidden / 2 : 0);
    } else if (!mpfr_zero_p(rounded)) {
        long quantum = quantum_of(rounded, format);
        mpfr_abs(rounded, rounded, MPFR_RNDN);
        mpfr_mul_2si(rounded, rounded, -quantum, MPFR_RNDN);
        if (format->digits > 64) {
            mpfr_div_2ui(rounded, rounded, 64, MPFR_RNDN);
            bits = (bits128)mpfr_get_ui(rounded, MPFR_RNDZ) << 64;
            mpfr_frac(rounded, rounded, MPFR_RNDN);
            mpfr_mul_2ui(rounded, rounded, 64, MPFR_RNDN);
        }
        bits += mpfr_get_ui(rounded, MPFR_RNDZ) + (bits128)(quantum - format->lowest) * hidden;
    }
    store_word(format->size, to, bits | (negative ? sign_bit(format) : 0));
    mpfr_clear(rounded);
}

static void store_double_double(double *half, mpfr_srcptr value)
{
    store_binary(format_of(SAMESUM_F64), &half[0], value);
    half[1] = 0;
    if (isfinite(half[0]) && half[0] != 0) {
        mpfr_t rest;
        mpfr_init2(rest, mpfr_get_prec(value) + 64);
        mpfr_sub_d(rest, value, half[0], MPFR_RNDN);
        store_binary(format_of(SAMESUM_F64), &half[1], rest);
        mpfr_clear(rest);
    }
}

bool exact_store(samesum_type type, void *to, mpfr_srcptr value)
{
    const struct format *format = format_of(type);
    if (type == SAMESUM_DD) {
        store_double_double(to, value);
    } else if (class_of(type) == INTEGER) {
        if (!mpfr_integer_p(value) || mpfr_cmp_si_2exp(value, 1, format->digits) >= 0 ||
            mpfr_cmp_si_2exp(value, is_signed_integer(type) ? -1 : 0, format->digits) < 0)
            return false;
        store_bits(type, to,
                   mpfr_signbit(value) ? (uint64_t)mpfr_get_si(value, MPFR_RNDN)
                                       : mpfr_get_ui(value, MPFR_RNDN));
    } else {
        store_binary(format, to, value);
    }
    return true;
}

void exact_round(mpfr_ptr value, samesum_type type)
{
    union word word;
    exact_store(type, &word, value);
    exact_load(value, type, &word);
}
