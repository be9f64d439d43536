/* A user's program, valid as C11 and C++17, that calls each macro of <samesum/kernel.h> in kernels
   of its own. Its values defeat ordinary arithmetic. It prints the line of a check that failed, or
   else "right". */
#include <samesum/kernel.h>
#include <stdio.h>

enum { N = 6, THREADS = 40 }; /* on a CPU, OMP_NUM_THREADS gives fewer */

#define BIG 0x1p100
#define CHECK(holds) (failed = (holds) ? failed : __LINE__)

/* Compares bits, which no flag and no floating-point state can blur. */
static bool same(double a, double b)
{
    uint64_t bits[2];
    __builtin_memcpy(&bits[0], &a, sizeof a);
    __builtin_memcpy(&bits[1], &b, sizeof b);
    return bits[0] == bits[1];
}

static bool is_positive(double x)
{
    return x > 0;
}

static int count(int *calls)
{
    return ++*calls;
}

static int check_identities(void)
{
    int failed = 0;
    CHECK(same(SAMESUM_IDENTITY(SAMESUM_SUM, double), 0));
    CHECK(same(SAMESUM_IDENTITY(SAMESUM_PROD, samesum_f32x3).lane[2], 1));
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, char) == CHAR_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, signed char) == SCHAR_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, unsigned char) == UCHAR_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, const short) == SHRT_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, unsigned short) == USHRT_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, int) == INT_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, unsigned) == UINT_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, long) == LONG_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, unsigned long) == ULONG_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, long long) == LLONG_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MIN, unsigned long long) == ULLONG_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_MAX, samesum_i16x16).lane[15] == INT16_MIN);
    CHECK(SAMESUM_IDENTITY(SAMESUM_AND, samesum_u8x2).lane[1] == UINT8_MAX);
    CHECK(SAMESUM_IDENTITY(SAMESUM_ALL, samesum_boolx4).lane[3]);
    CHECK(!SAMESUM_IDENTITY(SAMESUM_ANY, bool));
    CHECK(SAMESUM_IDENTITY(SAMESUM_XOR, samesum_i64x8).lane[7] == 0);
    CHECK(SAMESUM_HAS_IDENTITY(SAMESUM_OR, int) &&
          !SAMESUM_HAS_IDENTITY(SAMESUM_OR, samesum_f64x2));
    return failed;
}

/* A group of two or more. */
static inline __attribute__((always_inline)) int check_members(samesum_group group, const double *x)
{
    const int rank = group.rank, size = group.size;
    const double big = rank == 0 ? x[0] : 1;
    const samesum_i32x2 pair = {{rank, -rank}};
    int failed = 0, calls = 0;
    CHECK(samesum_group_reduce(group, count(&calls), SAMESUM_SUM) == size);
    CHECK(calls == 1);
    CHECK(samesum_group_reduce(group, pair, SAMESUM_MIN).lane[1] == 1 - size);
    CHECK(samesum_group_inclusive_scan(group, 1, SAMESUM_SUM) == rank + 1);
    CHECK(samesum_group_exclusive_scan(group, 1, SAMESUM_SUM) == rank);
    CHECK(samesum_group_exclusive_scan_from(group, 5, 1, SAMESUM_SUM) == rank + 5);
    CHECK(same(samesum_group_reduce_from(group, -BIG, big, SAMESUM_SUM), size - 1));
    CHECK(same(samesum_group_inclusive_scan_from(group, -BIG, big, SAMESUM_SUM), rank));
    CHECK(samesum_group_broadcast(group, samesum_group_shift_left(group, rank, 1), 0) == 1);
    CHECK(samesum_group_shift_right(group, pair, rank).lane[0] == 0);
    CHECK(samesum_group_permute_xor(group, rank, rank ^ 1) == 1);
    CHECK(samesum_group_select(group, rank, size - 1 - rank) == size - 1 - rank);
    CHECK(samesum_group_any_of(group, rank, is_positive));
    return failed;
}

/* In a kernel to itself, whose machine code must use shuffles and not `memory`. */
static int check_subgroups(const double *x)
{
    int failed = 0;
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(to : x[ : N]) map(failed)
    {
        samesum_team_memory memory;
#pragma omp parallel
        {
            const samesum_group subgroup = samesum_subgroup(samesum_team(&memory));
            const int line = subgroup.size > 1 ? check_members(subgroup, x) : __LINE__;
            if (line) {
#pragma omp atomic write
                failed = line;
            }
        }
    }
    return failed;
}

static int check_ranges(samesum_group team, const double *x, double *sums, int *counts)
{
    const int threes[] = {3, 3, 3};
    const double factors[] = {0x1p1000, 0x1p1000, 0x1p-1074, 0x1p-926};
    int failed = 0;
    CHECK(same(samesum_joint_reduce(team, x, N, SAMESUM_SUM), 0x3p-1074));
    CHECK(same(samesum_joint_reduce_from(team, 3, factors, 4, SAMESUM_PROD), 3));
    samesum_joint_inclusive_scan(team, x, N, sums, SAMESUM_SUM);
    CHECK(same(sums[2], 1));
    samesum_joint_exclusive_scan(team, threes, 3, counts, SAMESUM_SUM);
    CHECK(counts[2] == 6);
    samesum_joint_inclusive_scan_from(team, 10, counts, 3, counts, SAMESUM_SUM);
    CHECK(counts[2] == 19);
    samesum_joint_exclusive_scan_from(team, 2, threes, 3, counts, SAMESUM_PROD);
    CHECK(counts[2] == 18);
    CHECK(samesum_joint_any_of(team, x, N, is_positive));
    CHECK(!samesum_joint_all_of(team, x, N, is_positive));
    CHECK(samesum_joint_none_of(team, x + 2, 2, is_positive));
#ifdef __cplusplus
    double low = 0, high = 2; /* their comma must not split the macro's argument */
    CHECK(samesum_joint_any_of(team, x, N, [low, high](double v) { return low < v && v < high; }));
    CHECK(!samesum_joint_all_of(team, x, N, [low, high](double v) { return low < v && v < high; }));
    CHECK(samesum_joint_none_of(team, x, 1, [low, high](double v) { return low < v && v < high; }));
    CHECK(samesum_group_any_of(team, team.rank, [low, high](int v) { return v == high - low; }));
    CHECK(!samesum_group_all_of(team, team.rank, [low, high](int v) { return v == high - low; }));
    CHECK(samesum_group_none_of(team, team.rank, [low, high](int v) { return v == low - high; }));
#endif
    return failed;
}

static int check_teams(const double *x)
{
    int failed = 0;
#pragma omp target teams num_teams(1) thread_limit(THREADS) map(to : x[ : N]) map(failed)
    {
        samesum_team_memory memory;
        double sums[N];
        int counts[N];
#pragma omp parallel
        {
            const samesum_group team = samesum_team(&memory);
            const int ranges = check_ranges(team, x, sums, counts);
            const int members = team.size > 1 ? check_members(team, x) : __LINE__;
            if (ranges || members) {
#pragma omp atomic write
                failed = ranges ? ranges : members;
            }
        }
    }
    return failed;
}

static int check_accumulators(const double *x)
{
    samesum_accumulator reduced = {{0}}, shared = {{0}};
#pragma omp target teams distribute parallel for map(to : x[ : N]) reduction(samesum : reduced)
    for (int i = 0; i < N; i++)
        samesum_private_add(&reduced, x[i]);

#pragma omp target teams map(to : x[ : N]) map(shared)
#pragma omp parallel
    {
        samesum_light light = samesum_light_begin(&shared);
        for (samesum_items at = samesum_spread(N, 1); at.count; samesum_items_next(&at))
            samesum_light_add_product(&light, x[at.first], 1 + DBL_EPSILON);
        samesum_light_flush(&light);
    }
    samesum_atomic_add_product(&shared, -0x3p-1074, 1);
    samesum_accumulator_add_product(&shared, -0x3p-1074, DBL_EPSILON);
    samesum_atomic_add(&shared, 0x1p-1074);

    int failed = 0;
    CHECK(same(samesum_accumulator_round_double(&reduced), 0x3p-1074));
    CHECK(same(samesum_kernel_round_double(&shared), 0x1p-1074));
    CHECK(samesum_accumulator_count(&shared) == N + 3);
    return failed;
}

/* Each of three ways adds x, 3 x and x. `volatile` keeps the compiler from widening x. */
static bool widens(uint32_t bits, double fifteen_times)
{
    float copy;
    __builtin_memcpy(&copy, &bits, sizeof copy);
    const volatile float x = copy;
    samesum_accumulator sum = {{0}};
    samesum_private_add(&sum, x);
    samesum_private_add_product(&sum, x, 3);
    samesum_private_add_product(&sum, 1.0, x);
    samesum_atomic_add(&sum, x);
    samesum_atomic_add_product(&sum, x, 3);
    samesum_atomic_add_product(&sum, 1.0, x);
    samesum_light light = samesum_light_begin(&sum);
    samesum_light_add(&light, x);
    samesum_light_add_product(&light, x, 3);
    samesum_light_add_product(&light, 1.0, x);
    samesum_light_flush(&light);
    return same(samesum_kernel_round_double(&sum), fifteen_times);
}

/* Some flags forbid the constants that are not numbers, and -0. */
static double from_bits(uint64_t bits)
{
    const volatile uint64_t hidden = bits;
    double x;
    bits = hidden;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

static int check_floats(void)
{
    int failed = 0;
    CHECK(widens(0x00000001, 15 * 0x1p-149));
    CHECK(widens(0x807fffff, 15 * -0x7fffffp-149));
    CHECK(widens(0x00800000, 15 * 0x1p-126));
    CHECK(widens(0x7f7fffff, 15 * 0xffffffp104));
    CHECK(widens(0x80000000, from_bits(0x8000000000000000)));
    CHECK(widens(0xff800000, from_bits(0xfff0000000000000)));
    CHECK(widens(0x7f800001, from_bits(0x7ff8000000000000)));
    return failed;
}

int main(void)
{
    /* Through a volatile, so that the work is done when the program runs. */
    static const double values[N] = {BIG, 1, -BIG, -1, 0x1p-1074, 0x2p-1074};
    const double *volatile x = values;
    const int lines[] = {check_identities(), check_subgroups(x), check_teams(x),
                         check_accumulators(x), check_floats()};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++) {
        if (lines[i]) {
            printf("line %d\n", lines[i]);
            return 1;
        }
    }
    puts("right");
    return 0;
}
