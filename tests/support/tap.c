/* TAP output for C tests. */
#include "tap.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FAILURES_SHOWN = 8, LINE_SIZE = 512, HARD_ERROR = 99 };

static atomic_long expectations, failures;
static int tests, failed_tests;

bool tap_expect(bool holds, const char *format, ...)
{
    expectations++;
    if (!holds && failures++ < FAILURES_SHOWN) {
        char line[LINE_SIZE];
        va_list arguments;
        va_start(arguments, format);
        vsnprintf(line, sizeof line, format, arguments);
        va_end(arguments);
        printf("# %s\n", line);
        fflush(stdout);
    }
    return holds;
}

bool tap_expect_status(int got, int wanted, const char *file, int line)
{
    return tap_expect(got == wanted, "%s:%d: \"%s\", not \"%s\"; last error: %s", file, line,
                      samesum_status_message(got), samesum_status_message(wanted),
                      samesum_last_error());
}

bool tap_expect_bits(double got, double wanted, const char *file, int line)
{
    uint64_t bits[2];
    memcpy(&bits[0], &got, sizeof got);
    memcpy(&bits[1], &wanted, sizeof wanted);
    return tap_expect(bits[0] == bits[1], "%s:%d: %a, not %a", file, line, got, wanted);
}

static void print_result(bool passed, const char *format, va_list arguments)
{
    failed_tests += !passed;
    printf("%s %d - ", passed ? "ok" : "not ok", ++tests);
    vprintf(format, arguments);
    putchar('\n');
    fflush(stdout);
}

void tap_report(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_result(expectations > 0 && failures == 0, format, arguments);
    va_end(arguments);
    expectations = 0;
    failures = 0;
}

void tap_ok(bool passed, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_result(passed, format, arguments);
    va_end(arguments);
}

void tap_skip(const char *name, const char *reason)
{
    tap_ok(true, "%s # SKIP %s", name, reason);
}

int tap_done(void)
{
    if (failures > 0)
        tap_report("expectations after the last test");
    printf("1..%d\n", tests);
    return failed_tests > 0;
}

void tap_skip_all(const char *reason)
{
    printf("1..0 # SKIP %s\n", reason);
    exit(EXIT_SUCCESS);
}

void tap_bail_out(const char *what, const char *file, int line)
{
    printf("not ok %d - %s:%d: %s; last error: %s\n", ++tests, file, line, what,
           samesum_last_error());
    fflush(stdout);
    _Exit(HARD_ERROR);
}
