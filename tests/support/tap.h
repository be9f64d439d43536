/* TAP output for C tests. A test is any number of expectations followed by tap_report. */
#ifndef TESTS_TAP_H
#define TESTS_TAP_H

#include <samesum.h>
#include <stdbool.h>

#define TAP_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Any thread may expect. The message is shown only for the first few failures of a test. */
TAP_PRINTF(2) bool tap_expect(bool holds, const char *format, ...);
bool tap_expect_status(int got, int wanted, const char *file, int line);
bool tap_expect_bits(double got, double wanted, const char *file, int line);

#define EXPECT(holds) tap_expect((holds), "%s:%d: %s", __FILE__, __LINE__, #holds)
#define EXPECT_STATUS(call, wanted) tap_expect_status((int)(call), (wanted), __FILE__, __LINE__)
#define EXPECT_SUCCESS(call) EXPECT_STATUS(call, SAMESUM_SUCCESS)
#define EXPECT_BITS(got, wanted) tap_expect_bits((got), (wanted), __FILE__, __LINE__)

/* Ends a test, which fails if an expectation did, or if there was none. */
TAP_PRINTF(1) void tap_report(const char *format, ...);

/* A whole test in one call, apart from the expectations in progress. */
TAP_PRINTF(2) void tap_ok(bool passed, const char *format, ...);
void tap_skip(const char *name, const char *reason);

/* The exit status for main. */
int tap_done(void);

_Noreturn void tap_skip_all(const char *reason);

/* For set-up, without which no test means anything. */
_Noreturn void tap_bail_out(const char *what, const char *file, int line);
#define REQUIRE(holds) ((holds) ? (void)0 : tap_bail_out(#holds, __FILE__, __LINE__))
#define REQUIRE_SUCCESS(call) REQUIRE((call) == SAMESUM_SUCCESS)

#endif
