/* samesum_mpi_allreduce. */
#include "../support/distributions.h"
#include "../support/tap.h"
#include "world.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* IEEE 754-2019 maximum, or minimum if sign is -1. */
static double extreme(const struct terms *terms, double sign)
{
    double best = -INFINITY;
    for (int64_t i = 0; i < terms->n; i++) {
        double x = sign * element_get(terms->x, terms->type, i);
        if (isnan(x))
            return NAN;
        if (x > best || (x == best && !signbit(x)))
            best = x;
    }
    return sign * best;
}

/* `values` numbers of `type` make up `count` elements of the datatype. */
static void check_allreduce(MPI_Datatype datatype, int count, samesum_type type, int values,
                            MPI_Op op)
{
    size_t size = (size_t)format_of(type)->size, bytes = (size_t)values * size;
    char *send = calloc(3, bytes + size), *recv = send + bytes, *wanted = recv + bytes + size;
    REQUIRE(send);
    for (int i = 0; i < values; i++) {
        struct terms column = {.type = type};
        fill_any(&column, ranks);
        memcpy(send + (size_t)i * size, column.x + (size_t)rank * size, size);
        if (op == MPI_SUM) {
            struct problem problem = problem_of(SAMESUM_SUM, &column);
            struct answer answer = oracle_answer(&problem);
            element_set(wanted, type, i, type == SAMESUM_F32 ? answer.f32 : answer.f64);
        } else {
            element_set(wanted, type, i, extreme(&column, op == MPI_MAX ? 1 : -1));
        }
        terms_free(&column);
    }
    EXPECT_SUCCESS(samesum_mpi_allreduce(send, recv, count, datatype, op, WORLD));
    EXPECT(memcmp(recv, wanted, bytes) == 0);
    EXPECT(memcmp(recv + bytes, &(uint64_t){0}, size) == 0);
    EXPECT_SUCCESS(samesum_mpi_allreduce(MPI_IN_PLACE, send, count, datatype, op, WORLD));
    EXPECT(memcmp(send, wanted, bytes) == 0);
    free(send);
}

static void test_counts(MPI_Op op, const char *name)
{
    static const int counts[] = {0, 1, 2, 33, 34, 35, 69, 5120, 5121, 11000};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        if (counts[i] != 5120)
            check_allreduce(MPI_DOUBLE, counts[i], SAMESUM_F64, counts[i], op);
        if (counts[i] <= 5120)
            check_allreduce(MPI_FLOAT, counts[i], SAMESUM_F32, counts[i], op);
    }
    tap_report("%s of floats and doubles, in place and not, in one piece and many", name);
}

static void test_types(void)
{
    MPI_Datatype copy, triple, real, complex_real;
    MPI_Type_dup(MPI_DOUBLE, &copy);
    MPI_Type_contiguous(3, copy, &triple);
    MPI_Type_commit(&triple);
    MPI_Type_create_f90_real(15, MPI_UNDEFINED, &real);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &complex_real);
    const struct {
        MPI_Datatype datatype;
        samesum_type type;
        int values;
    } types[] = {
        {MPI_C_DOUBLE_COMPLEX, SAMESUM_F64, 2},
        {MPI_C_FLOAT_COMPLEX, SAMESUM_F32, 2},
        {MPI_DOUBLE_PRECISION, SAMESUM_F64, 1},
        {MPI_REAL, SAMESUM_F32, 1},
        {MPI_REAL8, SAMESUM_F64, 1},
        {MPI_REAL4, SAMESUM_F32, 1},
        {MPI_DOUBLE_COMPLEX, SAMESUM_F64, 2},
        {MPI_COMPLEX, SAMESUM_F32, 2},
        {MPI_COMPLEX16, SAMESUM_F64, 2},
        {MPI_COMPLEX8, SAMESUM_F32, 2},
        {real, SAMESUM_F64, 1},
        {complex_real, SAMESUM_F32, 2},
        {copy, SAMESUM_F64, 1},
        {triple, SAMESUM_F64, 3},
    };
    for (int i = 0; i < COUNT_OF(types); i++)
        check_allreduce(types[i].datatype, 100, types[i].type, 100 * types[i].values, MPI_SUM);
    check_allreduce(MPI_DOUBLE_PRECISION, 100, SAMESUM_F64, 100, MPI_MIN);
    MPI_Type_free(&triple);
    MPI_Type_free(&copy);
    tap_report("complex, Fortran, duplicated and contiguous types");
}

static void test_passing_on(void)
{
    int64_t big = (INT64_C(1) << 59) + rank;
    double two = 2, product;
    int pair[2] = {-rank, rank};
    EXPECT_SUCCESS(samesum_mpi_allreduce(MPI_IN_PLACE, &big, 1, MPI_INT64_T, MPI_SUM, WORLD));
    EXPECT(big == ((int64_t)ranks << 59) + ranks * (ranks - 1) / 2);
    EXPECT_SUCCESS(samesum_mpi_allreduce(MPI_IN_PLACE, pair, 1, MPI_2INT, MPI_MINLOC, WORLD));
    EXPECT(pair[1] == ranks - 1);
    EXPECT_SUCCESS(samesum_mpi_allreduce(&two, &product, 1, MPI_DOUBLE, MPI_PROD, WORLD));
    EXPECT_BITS(product, 1 << ranks);

    MPI_Comm forgiving;
    MPI_Comm_dup(WORLD, &forgiving);
    MPI_Comm_set_errhandler(forgiving, MPI_ERRORS_RETURN);
    EXPECT_STATUS(samesum_mpi_allreduce(&two, &product, 1, MPI_DOUBLE, MPI_REPLACE, forgiving),
                  SAMESUM_ERROR_MPI);
    MPI_Comm_free(&forgiving);
    tap_report("other types and ops go to MPI, and its errors come back");
}

static void test_errors(void)
{
    static double send[6000], recv[COUNT_OF(send)] = {5};
    const MPI_Op ops[] = {MPI_SUM, MPI_MAX};
    const int n = COUNT_OF(send);
    for (int i = 0; i < COUNT_OF(ops); i++) {
        EXPECT_STATUS(
            samesum_mpi_allreduce(is_last_rank() ? NULL : send, recv, n, MPI_DOUBLE, ops[i], WORLD),
            SAMESUM_ERROR_ARGUMENT);
        EXPECT_STATUS(
            samesum_mpi_allreduce(MPI_IN_PLACE, rank ? recv : NULL, n, MPI_DOUBLE, ops[i], WORLD),
            SAMESUM_ERROR_ARGUMENT);
        EXPECT_STATUS(samesum_mpi_allreduce(send, recv, -1, MPI_DOUBLE, ops[i], WORLD),
                      SAMESUM_ERROR_SHAPE);
        EXPECT_SUCCESS(samesum_mpi_allreduce(NULL, NULL, 0, MPI_DOUBLE, ops[i], WORLD));
    }
    EXPECT_STATUS(samesum_mpi_allreduce(send, recv, n, MPI_DATATYPE_NULL, MPI_SUM, WORLD),
                  SAMESUM_ERROR_ARGUMENT);
    EXPECT_STATUS(samesum_mpi_allreduce(send, recv, n, MPI_DOUBLE, MPI_OP_NULL, WORLD),
                  SAMESUM_ERROR_ARGUMENT);
    EXPECT_BITS(recv[0], 5);
    tap_report("bad arguments give one status on all ranks, and store nothing");
}

int main(void)
{
    world_begin();
    test_counts(MPI_SUM, "exact sums");
    test_counts(MPI_MAX, "maxima");
    test_counts(MPI_MIN, "minima");
    test_types();
    test_passing_on();
    test_errors();
    world_end();
    return tap_done();
}
