/* The device's loops with sub-groups as wide as a GPU's, which the host device's are not. Each lane
   is a coroutine, and all must reach the same collective. Built once for each LANES. */
#include "../support/random.h"
#include "../support/tap.h"

#include <math.h>
#include <string.h>
#include <ucontext.h>

#ifndef LANES
#define LANES 32
#endif

enum collective { ANY, MAXIMUM, SUM, FINISHED };

static struct lane {
    ucontext_t context;
    enum collective reached;
    int64_t operand;
    char stack[1 << 16];
} lanes[LANES];
static ucontext_t scheduler;
static int running;
static int64_t answer;

static int64_t meet(enum collective collective, int64_t operand)
{
    lanes[running].reached = collective;
    lanes[running].operand = operand;
    swapcontext(&lanes[running].context, &scheduler);
    return answer;
}

/* These stand in for offload/subgroup.h. */
#define OFFLOAD_SUBGROUP_H
#define UNROLLED
#define ROLLED
#define subgroup_any(flag) (meet(ANY, flag) != 0)
#define subgroup_max(value) ((int)meet(MAXIMUM, value))
#define subgroup_sum(value) ((uint64_t)meet(SUM, (int64_t)(value)))
#define subgroup_exchange(value, distance) (value) /* only the plain mode exchanges */
enum { SUBGROUP_SIZE = LANES };

#include "offload/pipeline.h"
#include "offload/tile.h"

enum { MOST = 200000, CASES = 400 };

static struct source source;
static union {
    float f32[MOST];
    double f64[MOST];
} x, y;
static samesum_accumulator team;
static int subgroup;

static const struct step *pass_steps; /* an update and a sum, to run in place of the source */
static struct pass_block pass_block;
static int pass_parts;

static void run_lane(void)
{
    if (pass_steps) {
        update_block(&pass_steps[0], pass_parts, pass_block, running);
        sum_block(&pass_steps[1], pass_parts, pass_block, running, &team);
        meet(FINISHED, 0);
    }
    add_tiles(&source, &x, source.kind.map == MAP_PRODUCT ? &y : &x, subgroup, running, &team);
    meet(FINISHED, 0);
}

static void start_lane(struct lane *lane)
{
    REQUIRE(getcontext(&lane->context) == 0);
    lane->context.uc_stack = (stack_t){.ss_sp = lane->stack, .ss_size = sizeof lane->stack};
    makecontext(&lane->context, run_lane, 0);
}

static void run_subgroup(void)
{
    for (int i = 0; i < LANES; i++)
        start_lane(&lanes[i]);
    do {
        for (running = 0; running < LANES; running++)
            swapcontext(&scheduler, &lanes[running].context);
        answer = lanes[0].operand;
        for (int i = 1; i < LANES; i++) {
            REQUIRE(lanes[i].reached == lanes[0].reached);
            answer =
                lanes[0].reached == SUM ? answer + lanes[i].operand : MAX(answer, lanes[i].operand);
        }
    } while (lanes[0].reached != FINISHED);
}

/* Runs of zeros and of values with a random spread, anywhere in the range or past it. */
static void fill(samesum_type type, int64_t n, float *f32, double *f64)
{
    const int range = type == SAMESUM_F32 ? 150 : 1100;
    int centre = 0, spread = 3;
    bool zeros = random_one_in(8);
    for (int64_t i = 0; i < n; i++) {
        if (random_below(n) < 2) {
            centre = random_between(-range, range);
            spread = random_one_in(2) ? 3 : random_between(0, range);
            zeros = random_one_in(4);
        }
        double unit = zeros ? -0.0 : random_sign() * (double)(random_bits() >> 11) * 0x1p-53;
        double value = ldexp(unit, centre + random_between(-spread, spread));
        if (type == SAMESUM_F32)
            f32[i] = (float)value;
        else
            f64[i] = value;
    }
}

static void expect_team(const samesum_accumulator *wanted, int number)
{
    unsigned char packed[2][SAMESUM_PACKED_SIZE];
    EXPECT_SUCCESS(samesum_accumulator_pack(&team, packed[0], sizeof packed[0]));
    EXPECT_SUCCESS(samesum_accumulator_pack(wanted, packed[1], sizeof packed[1]));
    tap_expect(memcmp(packed[0], packed[1], sizeof packed[0]) == 0, "case %d differs", number);
}

/* y = 3 x + y, and then the sum of x y, on a block that must leave the rest of y alone. */
static void check_pass(int number)
{
    enum { ROOM = 1500 };
    static double after[ROOM];
    pass_parts = 1 + number % 2;
    pass_block = (struct pass_block){.first = random_below(9), .count = random_between(1, 600)};
    fill(SAMESUM_F64, ROOM, x.f32, x.f64);
    fill(SAMESUM_F64, ROOM, y.f32, y.f64);
    samesum_accumulator wanted = {{0}};
    for (int64_t i = 0; i < ROOM; i++) {
        int64_t element = i / pass_parts - pass_block.first;
        after[i] = y.f64[i];
        if (element >= 0 && element < pass_block.count) {
            after[i] = fma(3, x.f64[i], y.f64[i]);
            samesum_accumulator_add_product(&wanted, x.f64[i], after[i]);
        }
    }
    const struct vector xs = {&x, pass_parts, SAMESUM_F64, 0},
                        ys = {&y, pass_parts, SAMESUM_F64, 0};
    const struct step steps[] = {
        {xs, ys, true, .update = {ys, {.value = {3, 0}}, {.value = {1, 0}}}},
        {xs, ys, .sum = {.map = MAP_PRODUCT}}};
    pass_steps = steps;
    team = (samesum_accumulator){{0}};
    run_subgroup();
    pass_steps = NULL;
    team.word[SAMESUM_WORD_TERMS] = pass_block.count * pass_parts;
    expect_team(&wanted, number);
    for (int i = 0; i < ROOM; i++)
        EXPECT_BITS(y.f64[i], isnan(after[i]) ? NAN : after[i]);
}

static void check_case(int number)
{
    struct kind kind = {(enum map)(number % 4), number / 4 % 2 ? SAMESUM_F32 : SAMESUM_F64};
    int64_t rows = random_one_in(2) ? 1 : random_between(2, 5), stride = random_one_in(4) ? 2 : 1;
    int64_t length = 1 + random_below(random_one_in(10) ? MOST / 2 / rows - 8 : 3000);
    int64_t pitch = length * stride + random_below(5);
    fill(kind.type, rows * pitch, x.f32, x.f64);
    fill(kind.type, rows * pitch, y.f32, y.f64);

    int subgroups = random_between(1, 3);
    source = (struct source){.kind = kind,
                             .layout = {2, {{length, {stride, stride}}, {rows, {pitch, pitch}}}}};
    source_cut(&source, rows, length, subgroups);
    team = (samesum_accumulator){{0}};
    for (subgroup = 0; subgroup < subgroups; subgroup++)
        run_subgroup();
    team.word[SAMESUM_WORD_TERMS] = rows * length;

    samesum_accumulator wanted = {{0}};
    for (int64_t i = 0; i < rows * length; i++) {
        struct term term = term_load(kind, &x, &y, i / length * pitch + i % length * stride);
        samesum_accumulator_add_product(&wanted, term.a, term.b);
    }
    expect_team(&wanted, number);
}

int main(void)
{
    random_seed(LANES);
    for (int i = 0; i < CASES; i++)
        check_case(i);
    tap_report("sub-groups of %d lanes match the reference path", LANES);
    for (int i = 0; i < CASES / 4; i++)
        check_pass(i);
    tap_report("sub-groups of %d lanes run the steps of a pass", LANES);
    return tap_done();
}
