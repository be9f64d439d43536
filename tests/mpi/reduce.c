/* Whole-array reductions and contexts across ranks. */
#include "../support/device.h"
#include "../support/distributions.h"
#include "../support/random.h"
#include "../support/tap.h"
#include "world.h"

#include <stdlib.h>
#include <string.h>

static int call_one_line(const struct problem *share, union result *result)
{
    static int (*const narrow[])(int64_t, const float *, int64_t, float *,
                                 MPI_Comm) = {[SAMESUM_SUM] = samesum_mpi_ssum,
                                              [SAMESUM_ASUM] = samesum_mpi_sasum,
                                              [SAMESUM_NRM2] = samesum_mpi_snrm2};
    static int (*const wide[])(int64_t, const double *, int64_t, double *,
                               MPI_Comm) = {[SAMESUM_SUM] = samesum_mpi_dsum,
                                            [SAMESUM_ASUM] = samesum_mpi_dasum,
                                            [SAMESUM_NRM2] = samesum_mpi_dnrm2};
    const void *x = share->x.data, *y = share->y.data;
    int64_t n = share->x.extent[0], step = rank % 2 ? -1 : 1;
    if (share->op == SAMESUM_DOT)
        return share->x.type == SAMESUM_F32
                   ? samesum_mpi_sdot(n, x, step, y, step, &result->f32, WORLD)
                   : samesum_mpi_ddot(n, x, step, y, step, &result->f64, WORLD);
    return share->x.type == SAMESUM_F32 ? narrow[share->op](n, x, step, &result->f32, WORLD)
                                        : wide[share->op](n, x, step, &result->f64, WORLD);
}

/* With a device, ranks differ in where their data lies. */
static void check_global(samesum_context *context, const struct terms *terms, samesum_op op)
{
    struct problem whole = problem_of(op, terms), share = share_of(op, terms);
    struct answer answer = oracle_answer(&whole);
    samesum_type type = (samesum_type)(SAMESUM_F32 + random_between(0, 2));
    int in = random_between(0, 2), out = random_between(0, 2), kinds = context ? 3 : 1;
    union result result = {0};
    struct placed x = place(context, (samesum_memory)((rank + in) % kinds), &share.x);
    struct placed y = place(context, x.view.memory, &share.y);
    struct placed output =
        place_scalar(context, (samesum_memory)((rank + out) % kinds), &result, type);
    EXPECT_SUCCESS(samesum_mpi_reduce_global(
        context, op, &x.view, problem_y(&share) ? &y.view : NULL, &output.view, NULL, WORLD));
    placed_fetch(&output, &result);
    tap_expect(answer_matches(&answer, type, &result), "%s of %d %s as %s", op_name(op),
               (int)terms->n, format_of(terms->type)->name, format_of(type)->name);
    placed_free(&x);
    placed_free(&y);
    placed_free(&output);

    if (op != SAMESUM_SUMSQ) {
        EXPECT_SUCCESS(call_one_line(&share, &result));
        EXPECT(answer_matches(&answer, terms->type, &result));
    }
}

static void check_distributions(samesum_context *context, int rounds)
{
    for (int i = 0; i < rounds * distribution_count; i++) {
        struct terms terms = {.type = i % 2 ? SAMESUM_F32 : SAMESUM_F64};
        distributions[i / rounds].fill(&terms, i ? random_below(i % 3 ? 20 : 3000) : 0);
        FOR_EACH_OP (op)
            check_global(context, &terms, op);
        terms_free(&terms);
    }
}

static void test_ties(void)
{
    for (int i = 0; i < 120; i++) {
        struct terms terms = {.type = SAMESUM_F64};
        samesum_op op = any_op();
        fill_between(&terms, 10, 0, 20);
        oracle_steer(&terms, op, (struct tie){SAMESUM_F64, i % 3 - 1, 1 + 3 * i, 0});
        terms_shuffle(&terms);
        check_global(NULL, &terms, op);
        terms_free(&terms);
    }
    tap_report("ties that a far bit on another rank breaks");
}

static void check_every_split(const double *x, int n, double wanted)
{
    int splits = 1;
    for (int i = 0; i < n; i++)
        splits *= ranks;
    for (int split = 0; split < splits; split++) {
        double mine[3], sum = 5;
        int held = 0;
        for (int i = 0, code = split; i < n; i++, code /= ranks)
            if (code % ranks == rank)
                mine[held++] = x[i];
        EXPECT_SUCCESS(samesum_mpi_dsum(held, held ? mine : NULL, 1, &sum, WORLD));
        EXPECT_BITS(sum, wanted);
    }
}

static void test_known_cases(void)
{
    check_every_split((double[]){1, 0x1p-53, 0x1p-200}, 3, 0x1.0000000000001p+0);
    check_every_split((double[]){-3, -1, -2}, 3, -6);
    check_every_split((double[]){-0.0, -0.0}, 2, -0.0);
    check_every_split((double[]){-0.0, 0.0}, 2, 0.0);
    tap_report("known sums in every split over the ranks");

    const double x[] = {3, 99, 4}, y[] = {1, 10};
    double result;
    EXPECT_SUCCESS(samesum_mpi_ddot(2, x, -2, y, 1, &result, WORLD));
    EXPECT_BITS(result, 34 * ranks);
    EXPECT_SUCCESS(samesum_mpi_ddot(2, x, 2, y, -1, &result, WORLD));
    EXPECT_BITS(result, 34 * ranks);
    EXPECT_SUCCESS(samesum_mpi_dsum(5, x, 0, &result, WORLD));
    EXPECT_BITS(result, 15 * ranks);
    tap_report("increments are as in BLAS");
}

static int sum_with_start(samesum_accumulator *start, samesum_type type, void *result)
{
    const double one = 1;
    samesum_view x = samesum_vector(&one, SAMESUM_F64, SAMESUM_HOST, 1, 1);
    samesum_view start_view = samesum_scalar(start, SAMESUM_ACCUMULATOR, SAMESUM_HOST);
    samesum_view output = samesum_scalar(result, type, SAMESUM_HOST);
    samesum_options options = {.size = sizeof options, .start = &start_view};
    return samesum_mpi_reduce_global(NULL, SAMESUM_SUM, &x, NULL, &output, &options, WORLD);
}

static void test_start_values(void)
{
    samesum_accumulator sum = accumulator_filled(2, rank);
    EXPECT_SUCCESS(sum_with_start(&sum, SAMESUM_ACCUMULATOR, &sum));
    EXPECT_BITS(samesum_accumulator_round_double(&sum), ranks * ranks);

    /* Every rank is within the limit, and all together are at it, then past it. */
    double result = 5;
    sum = accumulator_filled(1, INT64_MAX / ranks - 1 + (rank ? 0 : INT64_MAX % ranks));
    EXPECT_SUCCESS(sum_with_start(&sum, SAMESUM_F64, &result));
    EXPECT_BITS(result, 0x1p63);
    if (is_last_rank())
        samesum_accumulator_add(&sum, -0x1p63);
    EXPECT_STATUS(sum_with_start(&sum, SAMESUM_F64, &result), SAMESUM_ERROR_OVERFLOW);

    /* Here a merge part of the way up the tree overflows, and those after it do not. */
    for (int first = 0; first + 1 < ranks; first++) {
        sum = accumulator_filled(0, rank == first || rank == first + 1 ? INT64_C(1) << 62 : 0);
        EXPECT_STATUS(sum_with_start(&sum, SAMESUM_F64, &result), SAMESUM_ERROR_OVERFLOW);
    }
    EXPECT_BITS(result, 0x1p63);
    tap_report("start values, up to the greatest count and past it");
}

static void test_one_bad_rank(void)
{
    const double x[] = {1, 2};
    double result = 5;
    for (int culprit = 0; culprit < ranks; culprit++) {
        bool bad = rank == culprit;
        EXPECT_STATUS(samesum_mpi_dsum(2, bad ? NULL : x, -1, &result, WORLD),
                      SAMESUM_ERROR_ARGUMENT);
        EXPECT(strtol(samesum_last_error() + strlen("rank "), NULL, 10) == culprit);
        EXPECT_STATUS(samesum_mpi_dsum(bad ? -1 : 2, x, 1, &result, WORLD), SAMESUM_ERROR_SHAPE);
        EXPECT_STATUS(samesum_mpi_dnrm2(2, x, bad ? INT64_MIN : 1, &result, WORLD),
                      SAMESUM_ERROR_SHAPE);
        EXPECT_STATUS(samesum_mpi_dsum(2, x, 1, bad ? NULL : &result, WORLD),
                      SAMESUM_ERROR_ARGUMENT);
        EXPECT_STATUS(samesum_mpi_ddot(2, x, 1, bad ? NULL : x, 1, &result, WORLD),
                      SAMESUM_ERROR_ARGUMENT);

        samesum_view in = samesum_vector(x, SAMESUM_F64, SAMESUM_HOST, 2, 1);
        samesum_view out = samesum_scalar(&result, SAMESUM_F64, SAMESUM_HOST);
        EXPECT_STATUS(samesum_mpi_reduce_global(NULL, bad ? (samesum_op)77 : SAMESUM_SUM, &in, NULL,
                                                &out, NULL, WORLD),
                      SAMESUM_ERROR_ARGUMENT);
        EXPECT_STATUS(
            samesum_mpi_reduce_global(NULL, SAMESUM_SUM, &in, NULL, bad ? NULL : &out, NULL, WORLD),
            SAMESUM_ERROR_ARGUMENT);
        out.type = bad ? (samesum_type)77 : out.type;
        EXPECT_STATUS(samesum_mpi_reduce_global(NULL, SAMESUM_SUM, &in, NULL, &out, NULL, WORLD),
                      SAMESUM_ERROR_TYPE);
    }
    /* The lowest rank's failure is the one reported. */
    EXPECT_STATUS(samesum_mpi_dsum(rank ? 2 : -1, NULL, 1, &result, WORLD), SAMESUM_ERROR_SHAPE);
    if (ranks > 1)
        EXPECT_STATUS((rank ? samesum_mpi_dsum : samesum_mpi_dnrm2)(2, x, 1, &result, WORLD),
                      SAMESUM_ERROR_ARGUMENT);
    EXPECT_STATUS(samesum_mpi_dsum(2, x, 1, &result, MPI_COMM_NULL), SAMESUM_ERROR_ARGUMENT);
    EXPECT_BITS(result, 5);

    EXPECT_SUCCESS(samesum_mpi_dsum(2, x, 1, &result, WORLD));
    EXPECT_BITS(result, 3 * ranks);
    EXPECT(strstr(samesum_last_error(), "MPI_COMM_NULL") != NULL);
    tap_report("bad arguments on one rank give one status on all, and store nothing");
}

static void test_communicators(void)
{
    const double one = 1;
    double result;
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, rank % 2, 0, &half);
    EXPECT_SUCCESS(samesum_mpi_dsum(1, &one, 1, &result, half));
    EXPECT_BITS(result, (ranks + 1 - rank % 2) >> 1);
    if (ranks > 1) {
        MPI_Intercomm_create(half, 0, WORLD, 1 - rank % 2, 0, &inter);
        EXPECT_STATUS(samesum_mpi_dsum(1, &one, 1, &result, inter), SAMESUM_ERROR_ARGUMENT);
        MPI_Comm_free(&inter);
    }
    MPI_Comm_free(&half);
    tap_report("a subset of the ranks works, and an intercommunicator is refused");
}

static void test_contexts(void)
{
    samesum_context *context = NULL;
    EXPECT_STATUS(samesum_mpi_context_create(&context, is_last_rank() ? "gpu:999" : "cpu", WORLD),
                  SAMESUM_ERROR_DEVICE);
    EXPECT_STATUS(samesum_mpi_context_create(is_last_rank() ? NULL : &context, "cpu", WORLD),
                  SAMESUM_ERROR_ARGUMENT);
    if (samesum_device_count() == 0)
        EXPECT_STATUS(samesum_mpi_context_create(&context, "gpu:local", WORLD),
                      SAMESUM_ERROR_DEVICE);
    EXPECT(context == NULL);
    EXPECT_SUCCESS(samesum_mpi_context_create(&context, "cpu", WORLD));
    EXPECT(context && samesum_context_device(context) == -1);
    samesum_context_destroy(context);
    tap_report("a context is made on every rank or on none");
}

static void test_devices(void)
{
    samesum_context *context = device_open();
    if (!context) {
        tap_skip("data on devices", samesum_last_error());
        return;
    }
    samesum_context_destroy(context);

    /* In reverse order, so that the launcher's variables would give the wrong answer. */
    MPI_Comm reversed, node;
    int place_on_node;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_split_type(reversed, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &place_on_node);
    REQUIRE_SUCCESS(samesum_mpi_context_create(&context, "gpu:local", reversed));
    EXPECT(samesum_context_device(context) == place_on_node % samesum_device_count());
    samesum_context_destroy(context);

    setenv("SAMESUM_DEVICE", "gpu:local", true);
    REQUIRE_SUCCESS(samesum_mpi_context_create(&context, rank == 1 ? "gpu" : NULL, reversed));
    unsetenv("SAMESUM_DEVICE");
    EXPECT(samesum_context_device(context) ==
           (rank == 1 ? 0 : place_on_node % samesum_device_count()));
    MPI_Comm_free(&node);
    MPI_Comm_free(&reversed);
    tap_report("gpu:local follows the communicator");

    check_distributions(context, 2);
    double x = 1, result = 5;
    samesum_view in = samesum_scalar(&x, SAMESUM_F64, SAMESUM_HOST);
    samesum_view out =
        samesum_scalar(&result, SAMESUM_F64, is_last_rank() ? SAMESUM_MAPPED : SAMESUM_HOST);
    EXPECT_STATUS(samesum_mpi_reduce_global(context, SAMESUM_SUM, &in, NULL, &out, NULL, WORLD),
                  SAMESUM_ERROR_ARGUMENT);
    EXPECT_BITS(result, 5);
    samesum_context_destroy(context);
    tap_report("data and results on devices");
}

int main(void)
{
    world_begin();
    check_distributions(NULL, 6);
    tap_report("every op, type and distribution, with empty ranks");
    test_ties();
    test_known_cases();
    test_start_values();
    test_one_bad_rank();
    test_communicators();
    test_contexts();
    test_devices();
    world_end();
    return tap_done();
}
