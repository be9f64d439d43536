/* Conformance on seeded random inputs: every back end, op and type against MPFR. */
#include "support/backends.h"
#include "support/distributions.h"
#include "support/random.h"
#include "support/tap.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FARTHEST_TIE = 120, MOST_SKEW = 17 };

/* Beside a power of two: vectors, tiles, blocks and threads all begin at those. */
static int64_t size_near(int power)
{
    static const int offsets[] = {-33, -17, -16, -1, -1, 0, 0, 1, 1, 15, 16, 31, 32};
    return llabs((INT64_C(1) << power) + offsets[random_below(COUNT_OF(offsets))]);
}

static void check_distribution(const struct distribution *distribution, samesum_type type,
                               int64_t n, enum coverage coverage)
{
    struct terms terms = {.type = type};
    distribution->fill(&terms, n);
    backends_check_terms(&terms, coverage);
    terms_free(&terms);
}

static void test_distribution(const struct distribution *distribution)
{
    FOR_EACH_REAL (type) {
        check_distribution(distribution, type, 2500, ALL_ROWS);
        for (int i = 0; i < 24; i++)
            check_distribution(distribution, type, random_between(1, 150), SOME_ROWS);
        for (int i = 0; i < 12; i++)
            check_distribution(distribution, type, size_near(random_between(7, 13)), SOME_ROWS);
        check_distribution(distribution, type, size_near(random_between(14, 16)), SOME_ROWS);
    }
    backends_report(distribution->name);
}

/* A part of a longer array, so that a term too many or too few changes the result. */
static void check_length(const struct terms *terms, int64_t n, enum coverage coverage)
{
    int64_t begin = random_below(MOST_SKEW);
    struct problem problem = problem_of_part(any_op(), terms, begin, begin + n);
    if (random_one_in(2))
        problem.y.data = terms->y + random_below(MOST_SKEW) * format_of(terms->type)->size;
    backends_check_problem(&problem, coverage);
}

static void test_boundaries(void)
{
    enum { LONGEST = 1 << 17 };
    FOR_EACH_REAL (type) {
        struct terms terms = {.type = type};
        fill_between(&terms, LONGEST + 2 * MOST_SKEW, -3, 3);
        for (int64_t n = 0; n <= 300; n++)
            check_length(&terms, n, n < 4 ? ALL_ROWS : SOME_ROWS);
        for (int64_t edge = 512; edge <= LONGEST; edge += edge < 8192 ? 512 : edge)
            for (int64_t n = edge - 1; n <= edge + 1; n++)
                check_length(&terms, n, SOME_ROWS);
        terms_free(&terms);
    }
    backends_report("lengths around every boundary, from misaligned starts");
}

static void check_tie(samesum_type type, samesum_op op, struct tie tie)
{
    /* High enough for floats to reach the last bit of a tie, and low enough to be squared. */
    int top =
        type == SAMESUM_F64 && tie.result_type == SAMESUM_F64 ? random_between(-300, 400) : 52;
    int64_t n = random_one_in(200) ? 70000 : random_below(random_one_in(4) ? 5000 : 200);
    struct terms terms = {.type = type};
    fill_between(&terms, 1, top, top);
    if (random_one_in(3)) {
        /* Equal terms: the errors of an inexact pass then add up, and come nearest its bound. */
        fill_between(&terms, 1, top - 60, top);
        while (terms.n < n)
            terms_push(&terms, element_get(terms.x, type, 1), element_get(terms.y, type, 1));
    } else {
        fill_between(&terms, n, top - (random_one_in(2) ? 3 : 60), top);
    }
    tie.cancellation = random_one_in(2) ? 0 : random_between(1, type == SAMESUM_F32 ? 12 : 70);
    oracle_steer(&terms, op, tie);
    if (!random_one_in(4))
        terms_shuffle(&terms);
    struct problem problem = problem_of(op, &terms);
    backends_check_problem(&problem, SOME_ROWS);
    terms_free(&terms);
}

static void test_ties(samesum_op op)
{
    FOR_EACH_REAL (type)
        FOR_EACH_REAL (result_type)
            for (int distance = 1; distance <= FARTHEST_TIE; distance++)
                for (int side = -1; side <= 1; side++)
                    if (side != 0 || distance % 4 == 0)
                        check_tie(type, op, (struct tie){result_type, side, distance, 0});
    char name[64];
    snprintf(name, sizeof name, "ties and near-ties of %s", op_name(op));
    backends_report(name);
}

/* A number with its first bit at `top`, half its last place, and perhaps a far smaller term. As
   products, they reach past both ends of the range. */
static void check_tie_at(samesum_type result_type, int top, samesum_op op)
{
    const struct format *format = format_of(result_type);
    int unit =
        top - format->digits + 1 < format->lowest ? format->lowest : top - format->digits + 1;
    int far = unit - 1 - random_between(1, random_one_in(2) ? FARTHEST_TIE : 1000);
    double sign = random_sign(), units = ldexp(fabs(random_value(result_type, 0, 0)), top - unit);
    const struct {
        double x;
        int exponent;
    } parts[] = {{floor(units), unit}, {1, unit - 1}, {random_between(-1, 1), far}};

    struct terms terms = {.type = SAMESUM_F64};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        int in_y = op == SAMESUM_DOT ? parts[i].exponent / 2 : 0;
        terms_push(&terms, sign * ldexp(parts[i].x, parts[i].exponent - in_y), ldexp(1, in_y));
    }
    for (int zeros = random_one_in(2) ? 0 : 200; zeros > 0; zeros--)
        terms_push(&terms, 0, 1);
    terms_shuffle(&terms);
    struct problem problem = problem_of(op, &terms);
    backends_check_problem(&problem, SOME_ROWS);
    terms_free(&terms);
}

static void test_every_binade(void)
{
    FOR_EACH_REAL (type) {
        const struct format *format = format_of(type);
        int least_normal = format->lowest + format->digits - 1;
        for (int top = format->lowest - 2; top <= format->highest + 1; top++) {
            bool edge = top <= format->lowest || top == least_normal - 1 || top == format->highest;
            for (int i = 0; i < (edge ? 100 : 1); i++)
                check_tie_at(type, top, random_one_in(2) ? SAMESUM_SUM : SAMESUM_DOT);
        }
    }
    backends_report("ties in every binade, from underflow to overflow");
}

/* Random strides for the view's extents, with every element inside `array`. */
static void lay_out(samesum_view *view, const char *array, int64_t n)
{
    int64_t step = random_one_in(3) ? random_between(2, 3) : 1, below = 0, span = 1;
    bool transposed = random_one_in(3), packed = random_one_in(3);
    for (int64_t i = 0; i < view->rank; i++) {
        int64_t axis = transposed ? i : view->rank - 1 - i, extent = view->extent[axis];
        view->stride[axis] = step;
        if (!packed && random_one_in(6))
            view->stride[axis] = random_between(0, 1); /* elements repeat */
        else if (extent > 1)
            step = step * extent + (packed ? 0 : random_between(0, 2)); /* a halo */
        int64_t reach = extent ? (extent - 1) * view->stride[axis] : 0;
        span += reach;
        if (random_one_in(3)) {
            view->stride[axis] *= -1;
            below += reach;
        }
    }
    REQUIRE(span <= n);
    view->data = array + (below + random_below(n - span + 1)) * format_of(view->type)->size;
}

static void check_view(const struct terms *terms, int rank, int64_t most)
{
    struct problem problem = problem_of(any_op(), terms);
    problem.x.rank = rank;
    for (int i = 0, first = random_between(0, SAMESUM_MAX_RANK); i < rank; i++) {
        int64_t even_share = llround(pow((double)most, 1.0 / (rank - i)));
        int64_t extent = 1 + random_below(random_one_in(2 * rank) ? most : 2 * even_share);
        extent = extent > most ? most : extent;
        most /= extent;
        problem.x.extent[(first + i) % rank] = random_one_in(40 * rank) ? 0 : extent;
    }
    problem.y = problem.x;
    lay_out(&problem.x, terms->x, terms->n);
    lay_out(&problem.y, terms->y, terms->n);
    backends_check_problem(&problem, rank == 0 ? ALL_ROWS : SOME_ROWS);
}

static void test_views(void)
{
    enum { LARGEST = 70000, PADDING = 6 };
    FOR_EACH_REAL (type) {
        struct terms terms = {.type = type};
        fill_between(&terms, (int64_t)PADDING * LARGEST, -20, 20);
        for (int rank = 0; rank <= SAMESUM_MAX_RANK; rank++)
            for (int i = 0; i < (rank >= 1 && rank <= 4 ? 80 : 10); i++)
                check_view(&terms, rank, i % 20 == 9 ? LARGEST : i % 2 ? 5000 : 100);
        terms_free(&terms);
    }
    backends_report("views of rank 0 to 15, with gaps and with negative and zero strides");
}

static void test_start_values(void)
{
    for (int i = 0; i < 100; i++) {
        struct terms terms = {.type = i % 2 ? SAMESUM_F32 : SAMESUM_F64};
        fill_any(&terms, random_below(i % 5 ? 100 : 6000));
        int64_t cut = random_one_in(4) ? terms.n * random_between(0, 1) : random_below(terms.n + 1);
        FOR_EACH_OP (op) {
            struct problem whole = problem_of(op, &terms),
                           head = problem_of_part(op, &terms, 0, cut);
            struct problem tail = problem_of_part(op, &terms, cut, terms.n);
            struct answer answer = oracle_answer(&whole), of_head = oracle_answer(&head);
            samesum_accumulator start = answer_accumulator(&of_head);
            tail.start = &start;
            backends_check(&tail, &answer, i < 4 ? ALL_ROWS : SOME_ROWS);
        }
        terms_free(&terms);
    }
    backends_report("start values and running sums");
}

int main(void)
{
    random_seed(2);
    backends_open();
    for (int i = 0; i < distribution_count; i++)
        test_distribution(&distributions[i]);
    test_boundaries();
    FOR_EACH_OP (op)
        test_ties(op);
    test_every_binade();
    test_views();
    test_start_values();
    backends_close();
    return tap_done();
}
