/* The accumulator's datatype and op in users' own MPI calls, and their life cycle. */
#include "../support/distributions.h"
#include "../support/tap.h"
#include "world.h"

#include <float.h>
#include <math.h>
#include <stdatomic.h>

enum { THREADS = 3, SUMS = 20 };

/* The profiling interface shows what the library makes and frees. */
static atomic_int ops_made, ops_alive, types_alive;

SAMESUM_API int MPI_Op_create(MPI_User_function *user_fn, int commute, MPI_Op *op)
{
    ops_made++;
    ops_alive++;
    return PMPI_Op_create(user_fn, commute, op);
}

SAMESUM_API int MPI_Op_free(MPI_Op *op)
{
    ops_alive--;
    return PMPI_Op_free(op);
}

SAMESUM_API int MPI_Type_commit(MPI_Datatype *datatype)
{
    types_alive++;
    return PMPI_Type_commit(datatype);
}

SAMESUM_API int MPI_Type_free(MPI_Datatype *datatype)
{
    types_alive--;
    return PMPI_Type_free(datatype);
}

static MPI_Datatype type;
static MPI_Op op;

static void test_first_use_from_threads(void)
{
    int provided;
    MPI_Query_thread(&provided);
    MPI_Comm comms[THREADS];
    MPI_Op ops[THREADS];
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &comms[i]);
#pragma omp parallel for num_threads(THREADS) schedule(static) if (provided == MPI_THREAD_MULTIPLE)
    for (int i = 0; i < THREADS; i++) {
        double x = i, sum;
        EXPECT_SUCCESS(samesum_mpi_accumulator_op(&ops[i]));
        EXPECT_SUCCESS(samesum_mpi_dsum(1, &x, 1, &sum, comms[i]));
        EXPECT_BITS(sum, i * ranks);
    }
    int made = ops_made;
    REQUIRE_SUCCESS(samesum_mpi_accumulator_type(&type));
    REQUIRE_SUCCESS(samesum_mpi_accumulator_op(&op));
    EXPECT(made > 0 && ops_made == made);
    for (int i = 0; i < THREADS; i++) {
        EXPECT(ops[i] == op);
        MPI_Comm_free(&comms[i]);
    }
    EXPECT_STATUS(samesum_mpi_accumulator_type(NULL), SAMESUM_ERROR_ARGUMENT);
    EXPECT_STATUS(samesum_mpi_accumulator_op(NULL), SAMESUM_ERROR_ARGUMENT);
    tap_report("the handles are made once, even by several threads");
}

static void expect_totals(const samesum_accumulator *totals, const struct answer *answers)
{
    for (int i = 0; i < SUMS; i++)
        EXPECT(answer_matches(&answers[i], SAMESUM_ACCUMULATOR, &totals[i]));
}

static void make_shares(samesum_accumulator *mine, struct answer *answers)
{
    for (int i = 0; i < SUMS; i++) {
        struct terms terms = {.type = SAMESUM_F64};
        fill_any(&terms, 50);
        struct problem whole = problem_of(SAMESUM_DOT, &terms),
                       share = share_of(SAMESUM_DOT, &terms);
        samesum_view result = samesum_scalar(&mine[i], SAMESUM_ACCUMULATOR, SAMESUM_HOST);
        REQUIRE_SUCCESS(samesum_reduce(NULL, SAMESUM_DOT, &share.x, &share.y, &result, NULL));
        answers[i] = oracle_answer(&whole);
        terms_free(&terms);
    }
}

static void test_collectives(void)
{
    static samesum_accumulator mine[SUMS], totals[4][SUMS];
    static struct answer answers[SUMS];
    make_shares(mine, answers);
    MPI_Datatype all;
    MPI_Type_contiguous(SUMS, type, &all);
    MPI_Type_commit(&all);
    MPI_Allreduce(mine, totals[0], SUMS, type, op, WORLD);
    MPI_Allreduce(mine, totals[1], 1, all, op, WORLD);
    MPI_Reduce(mine, totals[2], SUMS, type, op, ranks - 1, WORLD);
    MPI_Scan(mine, totals[3], SUMS, type, op, WORLD);
    MPI_Type_free(&all);
    for (int i = 0; i < (is_last_rank() ? 4 : 2); i++)
        expect_totals(totals[i], answers);
    tap_report("MPI_Allreduce, MPI_Reduce and MPI_Scan of accumulators");
}

static void test_non_blocking(void)
{
    const double terms[] = {0x1p100, 1, -0x1p100};
    samesum_accumulator mine = {{0}}, total;
    for (int i = rank; i < COUNT_OF(terms); i += ranks)
        samesum_accumulator_add(&mine, terms[i]);
    samesum_accumulator in_place = mine;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Iallreduce(&mine, &total, 1, type, op, WORLD, &requests[0]);
    MPI_Iallreduce(MPI_IN_PLACE, &in_place, 1, type, op, WORLD, &requests[1]);
    MPI_Waitall(2, requests, statuses);
    EXPECT_BITS(samesum_accumulator_round_double(&total), 1);
    EXPECT_BITS(samesum_accumulator_round_double(&in_place), 1);
    tap_report("MPI_Iallreduce, in place and not");
}

static void test_digits(void)
{
    static samesum_accumulator sums[SUMS];
    static int64_t digits[SUMS][SAMESUM_MPI_DIGITS];
    static struct answer answers[SUMS];
    make_shares(sums, answers);
    EXPECT_SUCCESS(samesum_mpi_to_digits(SUMS, sums, digits[0]));
    MPI_Allreduce(MPI_IN_PLACE, digits, SUMS * SAMESUM_MPI_DIGITS, MPI_INT64_T, MPI_SUM, WORLD);
    EXPECT_SUCCESS(samesum_mpi_from_digits(SUMS, digits[0], sums));
    expect_totals(sums, answers);
    tap_report("digits add up under the built-in MPI_SUM");

    /* What 2^30 ranks would leave, if each had these terms. */
    const double values[] = {-DBL_MAX / 0x1p62, 0x1.fffffffffffffp-1, INFINITY};
    for (int i = 0; i < COUNT_OF(values); i++) {
        sums[i] = accumulator_filled(values[i], INT64_C(1) << 32);
        EXPECT_SUCCESS(samesum_mpi_to_digits(1, &sums[i], digits[i]));
        for (int j = 0; j < SAMESUM_MPI_DIGITS; j++)
            digits[i][j] *= 1 << 30;
        EXPECT_SUCCESS(samesum_mpi_from_digits(1, digits[i], &sums[i]));
        EXPECT_BITS(samesum_accumulator_round_double(&sums[i]), values[i] * 0x1p62);
        EXPECT(samesum_accumulator_count(&sums[i]) == INT64_C(1) << 62);
    }
    samesum_accumulator_clear(&sums[0]);
    sums[1] = accumulator_filled(0, INT64_MAX);
    EXPECT_SUCCESS(samesum_mpi_to_digits(1, &sums[1], digits[1]));
    for (int j = 0; j < SAMESUM_MPI_DIGITS; j++)
        digits[1][j] *= 2;
    EXPECT_STATUS(samesum_mpi_from_digits(2, digits[0], sums), SAMESUM_ERROR_OVERFLOW);
    digits[1][0] = INT64_MIN;
    EXPECT_STATUS(samesum_mpi_from_digits(2, digits[0], sums), SAMESUM_ERROR_DAMAGED);
    EXPECT(samesum_accumulator_count(&sums[0]) == 0);
    EXPECT_STATUS(samesum_mpi_to_digits(1, NULL, digits[0]), SAMESUM_ERROR_ARGUMENT);
    EXPECT_STATUS(samesum_mpi_from_digits(-1, digits[0], sums), SAMESUM_ERROR_SHAPE);
    tap_report("digits take 2^30 ranks, and refuse what is no sum");
}

static void test_overflow(void)
{
    if (ranks == 1) {
        tap_skip("too many terms", "one rank merges nothing");
        return;
    }
    samesum_accumulator sum = accumulator_filled(1, rank < 2 ? INT64_C(1) << 62 : rank % 2);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, type, op, WORLD);
    EXPECT_BITS(samesum_accumulator_round_double(&sum), NAN);
    EXPECT(samesum_accumulator_count(&sum) == INT64_MAX);
    tap_report("too many terms give NaN and a full count");
}

int main(void)
{
    double x = 1;
    int before = samesum_mpi_dsum(1, &x, 1, &x, WORLD);
    world_begin();
    test_first_use_from_threads();
    test_collectives();
    test_non_blocking();
    test_digits();
    test_overflow();
    EXPECT(ops_alive > 0 && types_alive > 0);
    world_end();
    EXPECT(ops_alive == 0 && types_alive == 0);
    tap_report("MPI_Finalize frees the handles");
    EXPECT_STATUS(before, SAMESUM_ERROR_MPI);
    EXPECT_STATUS(samesum_mpi_accumulator_op(&op), SAMESUM_ERROR_MPI);
    tap_report("a call before MPI_Init or after MPI_Finalize is an error");
    return tap_done();
}
