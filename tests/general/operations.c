/* The table of docs/reductions.md: every operation, input type and result type, valid or not. */
#include "../support/random.h"
#include "../support/tap.h"
#include "check.h"
#include "exact.h"
#include "recipe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_SIZE = 1024, TERMS = 5 };
enum { NAMES, VALUE, FIRST_CLASS, TAKES = FIRST_CLASS + DOUBLE_DOUBLE + 1, OF_NOTHING, COLUMNS };

/* Cuts a row of a Markdown table in place. */
static int split_cells(char *line, char *cell[COLUMNS])
{
    int count = 0;
    for (char *at = line, *previous = NULL; *at; at++)
        if (*at == '|' && (at == line || at[-1] != '\\')) {
            if (previous && count < COLUMNS) {
                at[-1] = '\0';
                cell[count++] = previous + 1 + (previous[1] == ' ');
            }
            previous = at;
        }
    return count;
}

/* A row that names several operations has a list in its last column. */
static void expect_row(samesum_op op, char *const cell[COLUMNS], const char *name)
{
    const struct rule *rule = rule_of(op);
    const char *nothing = cell[OF_NOTHING];
    for (const char *at = cell[NAMES]; nothing && (at = strchr(at, ',')) && at < name; at++)
        nothing = (nothing = strchr(nothing, ',')) ? nothing + 2 : NULL;
    bool same = nothing && strcspn(nothing, ",") == strlen(rule->of_nothing) &&
                strncmp(nothing, rule->of_nothing, strlen(rule->of_nothing)) == 0 &&
                strcmp(cell[TAKES], rule->takes) == 0;
    for (int class = REAL; class <= DOUBLE_DOUBLE; class ++)
        same &= strcmp(cell[FIRST_CLASS + class], rule->gives[class]) == 0;
    tap_expect(same, "the manual and rules.c differ on %s", rule->name);
}

static void test_manual(void)
{
    char line[LINE_SIZE], *cell[COLUMNS];
    if (!getenv("top_srcdir")) {
        tap_skip("the manual's table", "top_srcdir is not set");
        return;
    }
    snprintf(line, sizeof line, "%s/docs/reductions.md", getenv("top_srcdir"));
    FILE *manual = fopen(line, "r");
    REQUIRE(manual);
    int rows[LAST_OP + 1] = {0}, names = 0;
    while (fgets(line, sizeof line, manual)) {
        if (split_cells(line, cell) != COLUMNS || cell[NAMES][0] != '`' ||
            strstr(cell[NAMES], "SAMESUM_"))
            continue;
        for (const char *at = cell[NAMES]; at; at = strchr(at + 1, ','))
            names++;
        for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++) {
            char quoted[32];
            snprintf(quoted, sizeof quoted, "`%s`", rule_of(op)->name);
            const char *name = strstr(cell[NAMES], quoted);
            if (name) {
                rows[op]++;
                expect_row(op, cell, name);
            }
        }
    }
    fclose(manual);
    EXPECT(names == LAST_OP);
    for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++)
        tap_expect(rows[op] == 1, "%s has %d rows", rule_of(op)->name, rows[op]);
    tap_report("the manual's table is the one that is tested");
}

static void test_names(void)
{
    for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++) {
        char lower[32] = "";
        for (int i = 0; rule_of(op)->name[i]; i++)
            lower[i] = (char)tolower(rule_of(op)->name[i]);
        tap_expect(samesum_op_name(op) && strcmp(samesum_op_name(op), lower) == 0, "%s", lower);
    }
    for (samesum_type type = SAMESUM_F32; (int)type <= LAST_TYPE; type++) {
        const struct format *format = format_of(type);
        tap_expect(samesum_type_size(type) == (size_t)format->size && samesum_type_name(type) &&
                       strcmp(samesum_type_name(type), format->name) == 0,
                   "%s", format->name);
    }
    EXPECT(!samesum_op_name(0) && !samesum_op_name(LAST_OP + 1));
    EXPECT(!samesum_type_name(0) && !samesum_type_name(LAST_TYPE + 1));
    EXPECT(!samesum_type_size(0) && !samesum_type_size(LAST_TYPE + 1));
    tap_report("names and sizes, and nothing beyond the table");
}

/* Arrays whose values do not matter. */
static struct task blank_task(samesum_op op, struct types types, samesum_type result, int64_t n)
{
    struct task task = {.op = op};
    task.array[X] = array_vector(types.x, n);
    if (types.y)
        task.array[Y] = array_vector(types.y, n);
    task.array[RESULT] = array_vector(result, 1);
    return task;
}

static void check_refused(samesum_op op, struct types types, samesum_type result)
{
    struct task task = blank_task(op, types, result, 1);
    check_refusal(&task, SAMESUM_ERROR_TYPE, ONE_DEVICE_ROW);
    task_free(&task);
}

static void check_valid(samesum_op op, struct types types, samesum_type result, enum rows rows)
{
    static const enum style styles[] = {ORDINARY, SMALL_INTEGERS, NEAR_ONE, SPREAD, WHOLE_RANGE};
    bool unfinished = class_of(result) == UNFINISHED;
    struct recipe recipe = {op, .types = types, .rank = 1, .extent = {TERMS}, .index = true};
    recipe.style = styles[random_below(COUNT_OF(styles))];
    recipe.result = result == SAMESUM_PARTIAL ? any_result(op, types)
                    : unfinished              ? SAMESUM_F64
                                              : result;
    struct task task = recipe_task(&recipe);
    check_in_pieces(&task, unfinished ? result : 0, rows);
    task_free(&task);
}

/* A launch is slow, so the device gets one result type for each input, and they rotate. */
static void test_table(void)
{
    for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++)
        for (samesum_type x = SAMESUM_F32; (int)x <= LAST_TYPE; x++) {
            struct types types = {.x = x, .y = op_needs_y(op) ? x : 0};
            samesum_type on_device = letter_of(op, types) ? any_result(op, types) : 0;
            for (samesum_type result = SAMESUM_F32; (int)result <= LAST_TYPE; result++)
                if (result_is_valid(op, types, result))
                    check_valid(op, types, result, result == on_device ? ONE_DEVICE_ROW : CPU_ROWS);
                else
                    check_refused(op, types, result);
        }
    backends_report("every operation, input type and result type");
}

static void check_mixture(samesum_op op, struct types types)
{
    if (!letter_of(op, types)) {
        check_refused(op, types, SAMESUM_F64);
        return;
    }
    check_valid(op, types, any_result(op, types), random_one_in(40) ? ONE_DEVICE_ROW : CPU_ROWS);
}

static void test_mixtures(void)
{
    for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++)
        for (samesum_type x = SAMESUM_F32; (int)x <= LAST_TYPE; x++)
            for (samesum_type other = SAMESUM_F32; (int)other <= LAST_TYPE; other++) {
                struct types types = {.x = x, .y = op_needs_y(op) ? x : 0};
                if (!op_takes_type(op, x))
                    continue;
                if (op_takes(op, "y"))
                    check_mixture(op, (struct types){.x = x, .y = other});
                if (op_takes(op, "w") && (class_of(other) == REAL || class_of(other) == INTEGER))
                    check_mixture(op, (struct types){x, types.y, .weights = other});
                if (op_takes(op, "start") && op_takes_type(op, other) &&
                    (parts_in(other) == 1 || letter_of(op, types) == 'C'))
                    check_mixture(op, (struct types){x, types.y, .start = other});
            }
    backends_report("every type of y, weights and start beside every type of x");
}

/* The last column, read as the manual tells a user to. */
static void read_identity(mpfr_ptr value, samesum_op op, samesum_type x)
{
    const char *text = rule_of(op)->of_nothing;
    bool ones = strcmp(text, "All ones") == 0, integer = class_of(x) == INTEGER;
    int digits = format_of(x)->digits;
    if (ones && is_signed_integer(x)) {
        mpfr_set_si(value, -1, MPFR_RNDN);
    } else if (integer && (ones || strcmp(text, "+∞") == 0)) {
        mpfr_set_ui(value, UINT64_MAX >> (64 - digits), MPFR_RNDN);
    } else if (integer && strstr(text, "−∞")) {
        mpfr_set_si_2exp(value, is_signed_integer(x) ? -1 : 0, digits, MPFR_RNDN);
    } else if (strstr(text, "complex 0") && parts_in(x) == 2) {
        mpfr_set_zero(value, 1);
    } else if (strstr(text, "∞")) {
        mpfr_set_inf(value, *text == '+' ? 1 : -1);
    } else {
        REQUIRE(mpfr_set_str(value, text, 10, MPFR_RNDN) == 0);
    }
}

static void check_identity(samesum_op op, struct types types, samesum_type result)
{
    struct task task = blank_task(op, types, result, 0);
    struct outcome wanted = outcome_untouched(&task, SAMESUM_ERROR_TYPE);
    samesum_view view = outcome_view(&wanted, &task, RESULT);
    if (result_is_valid(op, types, result)) {
        mpfr_t value;
        mpfr_init2(value, 64);
        read_identity(value, op, types.x);
        for (int part = 0; part < parts_in(result); part++) {
            bool fits = exact_store(part_of(result), view_part(&view, 0, part), value);
            wanted.status = fits ? SAMESUM_SUCCESS : SAMESUM_ERROR_OVERFLOW;
            if (!mpfr_nan_p(value))
                mpfr_set_zero(value, 1);
        }
        mpfr_clear(value);
        check_outcome(&task, &wanted, random_one_in(60) ? ONE_DEVICE_ROW : CPU_ROWS);
    }
    void *identity = view_at(&task.array[RESULT].view, 0);
    samesum_status status = samesum_identity(op, types.x, result, identity);
    tap_expect(status == wanted.status && memcmp(task.array[RESULT].block, wanted.block[RESULT],
                                                 task.array[RESULT].bytes) == 0,
               "%s of %s as %s: %s", rule_of(op)->name, format_of(types.x)->name,
               format_of(result)->name, samesum_status_message((int)status));
    outcome_free(&wanted);
    task_free(&task);
}

static void test_identities(void)
{
    for (samesum_op op = SAMESUM_SUM; (int)op <= LAST_OP; op++)
        for (samesum_type x = SAMESUM_F32; (int)x <= LAST_TYPE; x++)
            for (samesum_type result = SAMESUM_F32; (int)result <= LAST_TYPE; result++)
                if (class_of(result) != UNFINISHED)
                    check_identity(op, (struct types){.x = x, .y = op_needs_y(op) ? x : 0}, result);
    backends_report("the reduction of nothing");
    tap_report("samesum_identity");
}

int main(void)
{
    random_seed(41);
    backends_open();
    test_manual();
    test_names();
    test_table();
    test_mixtures();
    test_identities();
    backends_close();
    return tap_done();
}
