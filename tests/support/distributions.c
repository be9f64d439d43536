/* Random inputs, each aimed at one way in which a fast exact sum can go wrong. */
#include "distributions.h"

#include "random.h"
#include "tap.h"

#include <math.h>
#include <string.h>

double random_value(samesum_type type, int low, int high)
{
    const struct format *format = format_of(type);
    int exponent = random_between(low, high);
    exponent = exponent < format->lowest ? format->lowest : exponent;
    exponent = exponent > format->highest ? format->highest : exponent;

    /* Significands at the ends of the binade make the longest carries. */
    int64_t one = INT64_C(1) << (format->digits - 1), fraction = random_below(one);
    if (random_one_in(8))
        fraction = fraction & 2 ? one - 1 : fraction & 1;
    return random_sign() * ldexp((double)(one + fraction), exponent - (format->digits - 1));
}

static void fill_windows(struct terms *terms, int64_t n, int x_low, int y_low, int width)
{
    for (int64_t i = 0; i < n; i++) {
        double x = random_value(terms->type, x_low, x_low + width);
        terms_push(terms, x, random_value(terms->type, y_low, y_low + width));
    }
}

void fill_between(struct terms *terms, int64_t n, int low, int high)
{
    for (int64_t i = 0; i < n; i++) {
        double x = random_value(terms->type, low, high);
        terms_push(terms, x, random_value(terms->type, -1, 1));
    }
}

static int middling_exponent(const struct terms *terms)
{
    int reach = format_of(terms->type)->highest / 3;
    return random_between(-reach, reach);
}

static int any_exponent(const struct terms *terms)
{
    return random_between(format_of(terms->type)->lowest, format_of(terms->type)->highest);
}

/* Often an end, where the loops have their heads and tails. */
static int64_t any_place(int64_t n)
{
    if (random_one_in(3))
        return random_one_in(2) ? 0 : n - 1;
    return random_below(n);
}

/* Appends the negation of every term, then small terms up to n, which decide the result. */
static void cancel(struct terms *terms, int64_t n, int small)
{
    for (int64_t i = terms->n - 1; i >= 0; i--)
        terms_push(terms, -element_get(terms->x, terms->type, i),
                   element_get(terms->y, terms->type, i));
    fill_between(terms, n - terms->n, small, small + 3);
    if (!random_one_in(3))
        terms_shuffle(terms);
}

static void fill_narrow(struct terms *terms, int64_t n)
{
    int x_low = any_exponent(terms), y_low = middling_exponent(terms);
    fill_windows(terms, n, x_low, y_low, random_between(0, 12));
}

static void fill_spread(struct terms *terms, int64_t n)
{
    static const int widths[] = {30, 36, 44, 53, 64, 88, 106, 150, 250, 500, 1000, 2000};
    int width = widths[random_below(COUNT_OF(widths) - (terms->type == SAMESUM_F32 ? 3 : 0))];
    if (random_one_in(2))
        fill_windows(terms, n, -width / 2, -width / 2, width);
    else
        fill_between(terms, n, -width / 2, width / 2);
}

/* Every term pushes a lane's sum the same way, as far as a term of its binade can. */
static void fill_one_sign(struct terms *terms, int64_t n)
{
    double ones = 2 - ldexp(1, 1 - format_of(terms->type)->digits);
    double x = random_sign() * ldexp(ones, middling_exponent(terms));
    int64_t ramp = random_one_in(2) ? 0 : random_below(n / 2 + 1);
    double scale = ldexp(1, -random_between(1, 12));
    for (int64_t i = 0; i < n; i++)
        terms_push(terms, i < ramp ? x * scale : x, ones);
}

static void fill_integers(struct terms *terms, int64_t n)
{
    for (int64_t i = 0; i < n; i++) {
        int x = random_between(-9, 9);
        terms_push(terms, x, random_between(-2, 2));
    }
    /* Beside this, an odd total is a tie. */
    if (n > 0 && random_one_in(2))
        element_set(terms->x, terms->type, any_place(n), random_one_in(2) ? 0x1.8p24 : 0x1.8p53);
}

static void fill_cancelling(struct terms *terms, int64_t n)
{
    fill_spread(terms, n / 2 - (n > 4));
    cancel(terms, n, random_one_in(2) ? any_exponent(terms) : random_between(-120, 0));
}

static void fill_largest(struct terms *terms, int64_t n)
{
    int high = format_of(terms->type)->highest - (random_one_in(2) ? 0 : random_between(0, 24));
    bool cancels = random_one_in(2);
    fill_between(terms, cancels ? n / 2 : n, high - random_between(0, 60), high);
    if (cancels)
        cancel(terms, n, any_exponent(terms));
}

static void fill_smallest(struct terms *terms, int64_t n)
{
    int low = format_of(terms->type)->lowest + (random_one_in(2) ? 0 : random_between(0, 110));
    fill_between(terms, n, low, low + random_between(0, 70));
}

static void fill_tiny_products(struct terms *terms, int64_t n)
{
    int lowest = format_of(terms->type)->lowest;
    int low = random_one_in(4) ? lowest : lowest / 2 + random_between(-40, 70);
    fill_windows(terms, n, low, low, random_between(0, 30));
}

static void fill_huge_products(struct terms *terms, int64_t n)
{
    int highest = format_of(terms->type)->highest;
    int low = random_one_in(4) ? highest - 8 : highest / 2 + random_between(-30, 8);
    fill_windows(terms, n / 2, low, low, 8);
    cancel(terms, n, any_exponent(terms));
}

static void fill_opposite_ends(struct terms *terms, int64_t n)
{
    const struct format *format = format_of(terms->type);
    while (terms->n < n) {
        bool huge_x = random_one_in(2);
        int low = format->lowest, high = format->highest - 60;
        fill_windows(terms, 1, huge_x ? high : low, huge_x ? low : high, 60);
    }
}

/* Zeros that all give terms of one sign, but for perhaps one zero or one least number. */
static void fill_zeros(struct terms *terms, int64_t n)
{
    double zero = random_one_in(4) ? 0.0 : -0.0, y = random_one_in(4) ? -3 : 3;
    double least = ldexp(1, format_of(terms->type)->lowest);
    for (int64_t i = 0; i < n; i++)
        terms_push(terms, zero, y);
    if (n > 0 && !random_one_in(3)) {
        int64_t place = any_place(n);
        element_set(terms->x, terms->type, place, random_one_in(2) ? -zero : random_sign() * least);
        element_set(terms->y, terms->type, place, random_one_in(2) ? y : least);
    }
}

static void fill_slope(struct terms *terms, int64_t n)
{
    int reach = random_one_in(2) ? 40 : format_of(terms->type)->highest;
    int first = random_between(-reach, reach), last = random_between(-reach, reach);
    for (int64_t i = 0; i < n; i++) {
        int exponent = first + (int)((last - first) * i / n);
        fill_between(terms, 1, exponent, exponent + 1);
    }
}

static void fill_steps(struct terms *terms, int64_t n)
{
    while (terms->n < n) {
        int64_t end = terms->n + (INT64_C(1) << random_between(0, 12));
        int low = random_one_in(4) ? any_exponent(terms) : random_between(-50, 50);
        bool zeros = random_one_in(4);
        while (terms->n < n && terms->n < end)
            if (zeros)
                terms_push(terms, random_sign() * 0.0, 1);
            else
                fill_between(terms, 1, low, low + 4);
    }
}

static void fill_outlier(struct terms *terms, int64_t n)
{
    int exponent = random_one_in(2) ? any_exponent(terms) : random_between(-100, 100);
    fill_between(terms, n / 2, -4, 0);
    cancel(terms, n, 0);
    if (n > 0)
        element_set(terms->x, terms->type, any_place(n),
                    random_value(terms->type, exponent, exponent));
}

static void fill_specials(struct terms *terms, int64_t n)
{
    static const uint32_t narrow[] = {0x7f800000, 0xff800000, 0x7f800000, 0xff800000,
                                      0xffc00123, 0x7f800001, 0};
    static const uint64_t wide[] = {0x7ff0ULL << 48,
                                    0xfff0ULL << 48,
                                    0x7ff0ULL << 48,
                                    0xfff0ULL << 48,
                                    0xfff8ULL << 48 | 0x123,
                                    0x7ff0ULL << 48 | 1,
                                    0};
    int64_t size = format_of(terms->type)->size;
    (random_one_in(2) ? fill_integers : fill_narrow)(terms, n);
    for (int left = random_between(1, 2); left > 0 && n > 0; left--) {
        int64_t pick = random_below(COUNT_OF(wide)), place = any_place(n);
        memcpy((random_one_in(4) ? terms->y : terms->x) + place * size,
               terms->type == SAMESUM_F32 ? (const void *)&narrow[pick] : &wide[pick],
               (size_t)size);
    }
}

/* Large values of one sign fill a double to its top, and a few small odd ones reach for its last
   bit: around the widest span at which floats add exactly as doubles. */
static void fill_float_span(struct terms *terms, int64_t n)
{
    int top = random_between(-20, 20), span = random_between(18, 26);
    for (int64_t i = 0; i < n; i++)
        terms_push(terms,
                   random_one_in(100) ? ldexp(1 + 0x1p-23, top - span) : ldexp(2 - 0x1p-23, top),
                   1);
}

/* Every exponent, and zeros, and late on perhaps an infinity. */
static void fill_whole_range(struct terms *terms, int64_t n)
{
    const struct format *format = format_of(terms->type);
    for (int64_t i = 0; i < n; i++) {
        double x =
            random_one_in(50) ? 0 : random_value(terms->type, format->lowest, format->highest);
        terms_push(terms, x, random_value(terms->type, format->lowest, format->highest));
    }
    if (n > 0 && random_one_in(4))
        element_set(terms->x, terms->type, n - 1 - random_below(n) / 2, -INFINITY);
}

const struct distribution distributions[] = {
    {"a few binades", fill_narrow},
    {"30 to 2000 binades", fill_spread},
    {"full significands of one sign", fill_one_sign},
    {"small integers", fill_integers},
    {"cancellation", fill_cancelling},
    {"the top of the range", fill_largest},
    {"the bottom of the range", fill_smallest},
    {"products that underflow", fill_tiny_products},
    {"products that overflow", fill_huge_products},
    {"huge times tiny", fill_opposite_ends},
    {"signed zeros", fill_zeros},
    {"growing and shrinking magnitudes", fill_slope},
    {"magnitudes that jump", fill_steps},
    {"one outlier", fill_outlier},
    {"NaN and infinity", fill_specials},
    {"the edge of floats' span", fill_float_span},
    {"the whole range", fill_whole_range},
};
const int distribution_count = COUNT_OF(distributions);

void fill_any(struct terms *empty, int64_t n)
{
    distributions[random_below(distribution_count)].fill(empty, n);
}
