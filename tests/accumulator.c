/* The public accumulator: merging, its limits, roots, and the packed form. Adding and rounding are
   a row of the conformance suite. */
#include "support/distributions.h"
#include "support/oracle.h"
#include "support/random.h"
#include "support/tap.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static samesum_accumulator products_of(const struct terms *terms, int64_t begin, int64_t end,
                                       double sign)
{
    samesum_accumulator sum;
    memset(&sum, 0xff, sizeof sum);
    EXPECT_SUCCESS(samesum_accumulator_clear(&sum));
    for (int64_t i = begin; i < end; i++)
        EXPECT_SUCCESS(samesum_accumulator_add_product(&sum,
                                                       sign * element_get(terms->x, terms->type, i),
                                                       element_get(terms->y, terms->type, i)));
    return sum;
}

/* `sum` should hold each product of `terms` 2^doublings times. */
static void expect_holds(const samesum_accumulator *sum, const struct terms *terms, int doublings)
{
    struct problem problem = problem_of(SAMESUM_DOT, terms);
    EXPECT(samesum_accumulator_count(sum) == terms->n << doublings);
    for (int root = 0; root <= 1; root++) {
        struct answer answer = oracle_answer_of(&problem, doublings, root);
        FOR_EACH_RESULT (type) {
            union result result;
            round_accumulator(sum, root, type, &result);
            tap_expect(answer_matches(&answer, type, &result),
                       "%s of %d products, doubled %d times, as %s", root ? "root" : "sum",
                       (int)terms->n, doublings, format_of(type)->name);
        }
    }
}

static samesum_accumulator merge_tree(const struct terms *terms, int64_t begin, int64_t end,
                                      double sign)
{
    if (random_one_in(3) || end - begin < 2)
        return products_of(terms, begin, end, sign);
    int64_t cut = begin + random_below(end - begin + 1);
    bool subtracts = random_one_in(2);
    samesum_accumulator left = merge_tree(terms, begin, cut, sign);
    samesum_accumulator right = merge_tree(terms, cut, end, subtracts ? -sign : sign);
    EXPECT_SUCCESS(
        (subtracts ? samesum_accumulator_subtract : samesum_accumulator_merge)(&left, &right));
    return left;
}

static void test_merge(void)
{
    for (int i = 0; i < 2000; i++) {
        struct terms terms = {.type = i % 4 ? SAMESUM_F64 : SAMESUM_F32};
        fill_any(&terms, random_below(40));
        samesum_accumulator sum = merge_tree(&terms, 0, terms.n, 1);
        expect_holds(&sum, &terms, 0);

        EXPECT_SUCCESS(samesum_accumulator_subtract(&sum, &sum));
        for (int64_t j = terms.n - 1; j >= 0; j--)
            terms_push(&terms, -element_get(terms.x, terms.type, j),
                       element_get(terms.y, terms.type, j));
        expect_holds(&sum, &terms, 0);
        terms_free(&terms);
    }
    tap_report("any tree of merges and subtractions, and subtraction from itself");
}

static void check_doublings(struct terms *terms)
{
    samesum_accumulator sum = products_of(terms, 0, terms->n, 1);
    for (int doublings = 1; terms->n <= INT64_MAX >> doublings; doublings++) {
        EXPECT_SUCCESS(samesum_accumulator_merge(&sum, &sum));
        expect_holds(&sum, terms, doublings);
    }
    EXPECT_STATUS(samesum_accumulator_merge(&sum, &sum), SAMESUM_ERROR_OVERFLOW);
    terms_free(terms);
}

static void test_carries(void)
{
    struct terms terms = {.type = SAMESUM_F64};
    for (int sign = -1; sign <= 1; sign += 2) {
        terms_push(&terms, sign * DBL_MAX, DBL_MAX);
        check_doublings(&terms);
        /* Ones in every digit. */
        for (int exponent = 2 * (DBL_MAX_EXP - 1); exponent > -2040; exponent -= DBL_MANT_DIG)
            terms_push(&terms, sign * ldexp(2 - DBL_EPSILON, exponent / 2),
                       ldexp(1, exponent - exponent / 2));
        check_doublings(&terms);
    }
    for (int i = 0; i < 3 * distribution_count; i++) {
        distributions[i / 3].fill(&terms, random_between(1, 12));
        check_doublings(&terms);
    }
    tap_report("merged with itself until the count is full");
}

static void test_count_overflow(void)
{
    samesum_accumulator full = accumulator_filled(-1, INT64_MAX), kept = full;
    samesum_accumulator one = accumulator_filled(1, 1), empty = {{0}};
    EXPECT_STATUS(samesum_accumulator_add(&full, 0), SAMESUM_ERROR_OVERFLOW);
    EXPECT_STATUS(samesum_accumulator_add_product(&full, 1, 1), SAMESUM_ERROR_OVERFLOW);
    EXPECT_STATUS(samesum_accumulator_merge(&full, &one), SAMESUM_ERROR_OVERFLOW);
    EXPECT_STATUS(samesum_accumulator_subtract(&full, &one), SAMESUM_ERROR_OVERFLOW);
    EXPECT_STATUS(samesum_accumulator_merge(&one, &full), SAMESUM_ERROR_OVERFLOW);
    EXPECT(memcmp(&full, &kept, sizeof full) == 0);
    EXPECT_BITS(samesum_accumulator_round_double(&one), 1);
    EXPECT_SUCCESS(samesum_accumulator_merge(&full, &empty));
    EXPECT(samesum_accumulator_count(&full) == INT64_MAX);
    EXPECT_BITS(samesum_accumulator_round_double(&full), -0x1p63);
    tap_report("2^63 - 1 terms fit, and one more is refused");
}

/* (m + h)^2 = m * m + m * 2h + h * h, where h is half of m's last place. */
static void test_root_ties(void)
{
    FOR_EACH_REAL (type) {
        const struct format *format = format_of(type);
        for (int i = 0; i < 6000; i++) {
            int top = i % 3   ? random_between(format->lowest, format->highest)
                      : i % 2 ? format->highest
                              : format->lowest + random_between(0, 60);
            union result stored;
            element_set(&stored, type, 0, fabs(random_value(type, top, top)));
            double m = element_get(&stored, type, 0);
            double unit = fmax(ldexp(1, top - format->digits + 1), ldexp(1, format->lowest));
            double far = fmax(ldexp(unit, -random_between(2, 200)), DBL_TRUE_MIN);

            struct terms terms = {.type = SAMESUM_F64};
            terms_push(&terms, m, m);
            if (!random_one_in(8)) {
                terms_push(&terms, m, unit);
                terms_push(&terms, unit / 2, unit / 2);
            }
            terms_push(&terms, random_between(-1, 1) * far, far);
            samesum_accumulator sum = products_of(&terms, 0, terms.n, 1);
            expect_holds(&sum, &terms, 0);
            terms_free(&terms);
        }
    }
    tap_report("square roots at and beside ties, over the whole range");
}

static void test_round_trip(void)
{
    for (int i = 0; i < 500; i++) {
        struct terms terms = {.type = SAMESUM_F64};
        fill_any(&terms, random_below(30));
        int64_t cut = random_below(terms.n + 1);
        samesum_accumulator sum = products_of(&terms, 0, cut, 1);
        samesum_accumulator rest = products_of(&terms, cut, terms.n, 1);

        /* At an odd address, and with room to spare. */
        unsigned char room[SAMESUM_PACKED_SIZE + 2] = {[SAMESUM_PACKED_SIZE + 1] = 7};
        EXPECT_SUCCESS(samesum_accumulator_pack(&sum, room + 1, sizeof room - 1));
        EXPECT(room[0] == 0 && room[SAMESUM_PACKED_SIZE + 1] == 7);
        memset(&sum, 0xff, sizeof sum);
        EXPECT_SUCCESS(samesum_accumulator_unpack(&sum, room + 1, sizeof room - 1));
        EXPECT_SUCCESS(samesum_accumulator_merge(&sum, &rest));
        expect_holds(&sum, &terms, 0);
        terms_free(&terms);
    }
    tap_report("a sum continues after it is packed and unpacked");
}

static void expect_refused(const unsigned char *packed, size_t size, int status)
{
    samesum_accumulator sum = {{5}}, kept = sum;
    EXPECT_STATUS(samesum_accumulator_unpack(&sum, packed, size), status);
    EXPECT(memcmp(&sum, &kept, sizeof sum) == 0);
}

static void test_refusals(void)
{
    unsigned char packed[SAMESUM_PACKED_SIZE];
    samesum_accumulator sum = accumulator_filled(-0.1, 3);
    REQUIRE_SUCCESS(samesum_accumulator_pack(&sum, packed, sizeof packed));
    for (int at = 0; at < SAMESUM_PACKED_SIZE; at++)
        for (int bit = 0; bit < 8; bit++) {
            packed[at] ^= (unsigned char)(1 << bit);
            bool newer = packed[PACKED_FORMAT] > 1 || packed[PACKED_FORMAT + 1];
            expect_refused(packed, sizeof packed,
                           newer ? SAMESUM_ERROR_VERSION : SAMESUM_ERROR_DAMAGED);
            packed[at] ^= (unsigned char)(1 << bit);
        }
    for (size_t size = 0; size < sizeof packed; size++)
        expect_refused(packed, size, SAMESUM_ERROR_DAMAGED);
    tap_report("every flipped bit and every truncation is refused");

    static const struct {
        int at, status;
        unsigned char byte;
    } forgeries[] = {
        {PACKED_FORMAT, SAMESUM_ERROR_VERSION, 2},
        {PACKED_FORMAT, SAMESUM_ERROR_DAMAGED, 0},
        {PACKED_SIGN, SAMESUM_ERROR_DAMAGED, 2},
        {PACKED_MARKS, SAMESUM_ERROR_DAMAGED, 1},           /* only +0, yet a magnitude */
        {PACKED_MARKS, SAMESUM_ERROR_DAMAGED, 7},           /* an unknown mark */
        {PACKED_COUNTS, SAMESUM_ERROR_DAMAGED, 0},          /* no terms */
        {PACKED_COUNTS + 7, SAMESUM_ERROR_DAMAGED, 0x80},   /* 2^63 terms */
        {PACKED_COUNTS + 8, SAMESUM_ERROR_DAMAGED, 4},      /* more NaNs than terms */
        {PACKED_COUNTS + 31, SAMESUM_ERROR_DAMAGED, 0x80},  /* 2^63 infinities */
        {PACKED_CHECKSUM - 8, SAMESUM_ERROR_DAMAGED, 3},    /* too large for three terms */
        {PACKED_CHECKSUM - 1, SAMESUM_ERROR_DAMAGED, 0xff}, /* or for any number */
    };
    for (int i = 0; i < COUNT_OF(forgeries); i++) {
        unsigned char forged[SAMESUM_PACKED_SIZE];
        memcpy(forged, packed, sizeof forged);
        forged[forgeries[i].at] = forgeries[i].byte;
        packed_seal(forged);
        expect_refused(forged, sizeof forged, forgeries[i].status);
    }
    tap_report("a newer format and impossible contents are refused despite a good checksum");
}

static void check_fixture(char *text)
{
    struct terms terms = {.type = SAMESUM_F64};
    for (text += strspn(text, " "); *text != '='; text += strspn(text, " ")) {
        const char *before = text;
        double x = strtod(text, &text);
        terms_push(&terms, x, strtod(text, &text));
        REQUIRE(text != before);
    }
    unsigned char stored[SAMESUM_PACKED_SIZE] = {0}, written[SAMESUM_PACKED_SIZE];
    while ((text = strchr(text, ' '))) {
        long at = strtol(text, &text, 10);
        for (text++; *text > ' '; text += 2) {
            REQUIRE(at >= 0 && at < SAMESUM_PACKED_SIZE);
            stored[at++] = (unsigned char)strtol((char[]){text[0], text[1], 0}, NULL, 16);
        }
    }
    samesum_accumulator sum = products_of(&terms, 0, terms.n, 1);
    EXPECT_SUCCESS(samesum_accumulator_pack(&sum, written, sizeof written));
    EXPECT(memcmp(written, stored, sizeof stored) == 0);
    memset(&sum, 0xff, sizeof sum);
    if (EXPECT_SUCCESS(samesum_accumulator_unpack(&sum, stored, sizeof stored)))
        expect_holds(&sum, &terms, 0);
    terms_free(&terms);
}

static void test_fixtures(void)
{
    char line[4096];
    const char *top = getenv("top_srcdir");
    snprintf(line, sizeof line, "%s/tests/fixtures/packed-1.txt", top ? top : ".");
    FILE *file = fopen(line, "r");
    REQUIRE(file);
    while (fgets(line, sizeof line, file))
        if (line[0] != '#')
            check_fixture(line);
    fclose(file);
    tap_report("the fixtures of format 1");
}

int main(void)
{
    random_seed(5);
    test_merge();
    test_carries();
    test_count_overflow();
    test_root_ties();
    test_round_trip();
    test_refusals();
    test_fixtures();
    return tap_done();
}
