/* The floating-point state of the caller and of the OpenMP workers changes no result, causes no
   trap, and is left as it was found. */
#define _GNU_SOURCE

#include "general/check.h"
#include "general/recipe.h"
#include "support/distributions.h"
#include "support/random.h"
#include "support/tap.h"
#include "support/trials.h"

#include <fenv.h>
#include <float.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined(__GLIBC__) && defined(__x86_64__)
#define CONTROL_WORD __mxcsr
#define FLUSH_BITS 0x8040U /* flush-to-zero and denormals-are-zero */
#elif defined(__GLIBC__) && defined(__aarch64__)
#define CONTROL_WORD __fpcr
#define FLUSH_BITS 0x1000000U
#endif

enum { THREADS = 2, TASKS = 96, LONG_TASKS = 24, THREADED_TASKS = 6 };

static struct task tasks[TASKS];
static struct outcome answers[TASKS];

static const struct state {
    const char *name;
    int rounding, flags, traps;
    bool flush;
} states[] = {
    {"no flag is raised", FE_TONEAREST, 0, 0, false},
    {"no flag is cleared", FE_TONEAREST, FE_ALL_EXCEPT, 0, false},
    {"rounding upward", FE_UPWARD, FE_DIVBYZERO, 0, false},
    {"rounding downward", FE_DOWNWARD, 0, 0, false},
    {"rounding toward zero", FE_TOWARDZERO, 0, 0, false},
    {"subnormals flushed", FE_TONEAREST, 0, 0, true},
    {"traps enabled", FE_TONEAREST, 0, FE_ALL_EXCEPT, false},
    {"all at once", FE_DOWNWARD, 0, FE_ALL_EXCEPT, true},
};

/* Returns false if this machine has no such state. */
static bool enter(const struct state *state)
{
    fesetenv(FE_DFL_ENV);
    if (fesetround(state->rounding) != 0 || feraiseexcept(state->flags) != 0)
        return false;
#ifdef CONTROL_WORD
    fenv_t environment;
    fegetenv(&environment);
    environment.CONTROL_WORD |= state->flush ? FLUSH_BITS : 0;
    fesetenv(&environment);
    return feenableexcept(state->traps) != -1;
#else
    return !state->flush && !state->traps;
#endif
}

static void expect_state(const struct state *state)
{
    EXPECT(fegetround() == state->rounding);
    EXPECT(fetestexcept(FE_ALL_EXCEPT) == state->flags);
#ifdef CONTROL_WORD
    /* On x86, the calls above do not see all of the vector unit's state. */
    fenv_t found, wanted;
    fegetenv(&found);
    enter(state);
    fegetenv(&wanted);
    EXPECT(found.CONTROL_WORD == wanted.CONTROL_WORD);
#endif
}

static void add_listed(samesum_type type, double a, double b, double c)
{
    FOR_EACH_OP (op) {
        struct terms terms = {.type = type};
        terms_push(&terms, a, 1);
        terms_push(&terms, b, 1);
        terms_push(&terms, c, 1);
        trials_add(terms, op);
    }
}

static void make_trials(void)
{
    add_listed(SAMESUM_F64, 1e300, -1e300, 2);
    add_listed(SAMESUM_F64, DBL_TRUE_MIN, DBL_TRUE_MIN, DBL_TRUE_MIN);
    add_listed(SAMESUM_F64, 1.5 * DBL_MIN, -DBL_MIN, 0);
    add_listed(SAMESUM_F32, FLT_TRUE_MIN, FLT_TRUE_MIN, FLT_TRUE_MIN);
    add_listed(SAMESUM_F64, 1, -1, 0);
    for (int i = 0; i < 6 * distribution_count; i++) {
        struct terms terms = {.type = i % 2 ? SAMESUM_F32 : SAMESUM_F64};
        distributions[i / 6].fill(&terms, i % 3 == 0 ? 140000 : i % 3 == 1 ? 2500 : 20);
        trials_add(terms, any_op());
    }
}

/* The first few are sums and extremes that reach the vector loops and the threads. */
static struct recipe general_recipe(int i)
{
    static const enum style styles[] = {LEAST, ORDINARY, SPECIALS, WHOLE_RANGE, GREATEST};
    bool scan = i % 6 == 3;
    struct recipe recipe = recipe_random((samesum_op)(SAMESUM_SUM + i % LAST_OP), scan);
    recipe_shape(&recipe, 60);
    if (i < LONG_TASKS) {
        samesum_type type = i / 6 % 2 ? SAMESUM_F32 : SAMESUM_F64;
        int64_t n = i < THREADED_TASKS ? 140000 : 4000, width = i % 6 == 1 ? 4 : 200;
        recipe = (struct recipe){i % 6 == 5 ? SAMESUM_MAX : SAMESUM_SUM,
                                 scan,
                                 .result = type,
                                 .types = {.x = type, .weights = i % 6 == 0 ? type : 0},
                                 .mask = i % 6 == 0 ? SAMESUM_BOOL : 0,
                                 .index = true,
                                 .rank = 2,
                                 .extent = {n / width, width},
                                 .options.keep = i % 6 < 3 ? (uint32_t)i % 6 : 0};
    }
    if (i % 6 == 4) {
        recipe.options.grouping = SAMESUM_BY_INDEX;
        recipe.groups = 7;
    }
    recipe.style = i < THREADED_TASKS ? ORDINARY : styles[i % COUNT_OF(styles)];
    return recipe;
}

static void make_tasks(void)
{
    for (int i = 0; i < TASKS; i++) {
        struct recipe recipe = general_recipe(i);
        tasks[i] = recipe_task(&recipe);
        answers[i] = task_answer(&tasks[i]);
    }
}

static void test_state(const struct state *state)
{
    bool exists = enter(state);
    fesetenv(FE_DFL_ENV);
    if (!exists) {
        tap_skip(state->name, "this platform has no such state");
        return;
    }
    /* The workers of one region are those of the next. */
#pragma omp parallel
    enter(state);
    enter(state);
    for (int i = 0; i < trial_count; i++) {
        backends_check(&trials[i].problem, &trials[i].answer, SOME_ROWS);
        expect_state(state);
    }
    for (int i = 0; i < TASKS; i++) {
        bool on_device = i >= THREADED_TASKS && (i + (state - states)) % 7 == 0;
        check_outcome(&tasks[i], &answers[i], on_device ? ONE_DEVICE_ROW : CPU_ROWS);
        expect_state(state);
    }
#pragma omp parallel
    {
        expect_state(state);
        fesetenv(FE_DFL_ENV);
    }
    fesetenv(FE_DFL_ENV);
    backends_report(state->name);
    tap_report("%s: the state is left as it was", state->name);
}

/* Each runs in a process of its own, since OpenMP's runtime does arithmetic as it starts. */
static void test_first_calls(void)
{
    static double ones[1 << 17];
    for (int i = 0; i < COUNT_OF(ones); i++)
        ones[i] = 1;
    for (int begin = 0; begin < 2; begin++) {
        pid_t child = fork();
        REQUIRE(child >= 0);
        if (child == 0) {
            double sum = 0;
            samesum_view x = samesum_vector(ones, SAMESUM_F64, SAMESUM_HOST, COUNT_OF(ones), 1);
            samesum_view result = samesum_scalar(&sum, SAMESUM_F64, SAMESUM_HOST);
            samesum_request *request;
            feclearexcept(FE_ALL_EXCEPT);
            if (begin)
                samesum_reduce_begin(NULL, SAMESUM_SUM, &x, NULL, &result, NULL, &request);
            else
                sum = samesum_dsum(COUNT_OF(ones), ones, 1);
            _exit(fetestexcept(FE_ALL_EXCEPT) != 0 || sum != COUNT_OF(ones));
        }
        int status = -1;
        EXPECT(waitpid(child, &status, 0) == child && status == 0);
    }
    tap_report("a program's first call raises no flag");
}

int main(void)
{
    test_first_calls();
#ifdef KMP_VERSION_MAJOR
    /* Or LLVM's runtime would copy the caller's state to the workers, and hide their own. */
    kmp_set_defaults("KMP_INHERIT_FP_CONTROL=false");
#endif
    omp_set_num_threads(THREADS);
    random_seed(4);
    backends_open();
    make_trials();
    make_tasks();
    for (int i = 0; i < COUNT_OF(states); i++)
        test_state(&states[i]);
    trials_free();
    for (int i = 0; i < TASKS; i++) {
        outcome_free(&answers[i]);
        task_free(&tasks[i]);
    }
    backends_close();
    return tap_done();
}
