/* Requests in the cases that LLVM's helper threads handle badly, and a count past the limit. */
#include "../support/device.h"
#include "../support/tap.h"

#include <omp.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { N = 20000, IN_FLIGHT = 8, ROUNDS = 50 };

static void sum_independently(samesum_context *context, const double *three)
{
    samesum_view x = samesum_vector(three, SAMESUM_F64, SAMESUM_DEVICE, N, 0);
    for (int round = 0; round < ROUNDS; round++) {
        double sums[IN_FLIGHT] = {0};
        samesum_request *requests[IN_FLIGHT] = {0};
        for (int i = 0; i < IN_FLIGHT; i++) {
            samesum_view result = samesum_scalar(&sums[i], SAMESUM_F64, SAMESUM_HOST);
            EXPECT_SUCCESS(
                samesum_reduce_begin(context, SAMESUM_SUM, &x, NULL, &result, NULL, &requests[i]));
        }
        for (int i = 0; i < IN_FLIGHT; i++) {
            EXPECT_SUCCESS(samesum_request_wait(&requests[i]));
            EXPECT_BITS(sums[i], 3 * (double)N);
        }
    }
    tap_report("independent requests may be in flight together");
}

/* The limit is read at start-up, so this program runs itself again. */
static void test_thread_limit(char **argv)
{
    REQUIRE(setenv("OMP_THREAD_LIMIT", "4", 1) == 0);
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execv("/proc/self/exe", argv);
        _exit(EXIT_FAILURE);
    }
    int status = -1;
    tap_ok(waitpid(child, &status, 0) == child && status == 0, "also with OMP_THREAD_LIMIT=4");
}

int main(int argc, char **argv)
{
    (void)argc;
    alarm(120); /* a hang is a failure */
    samesum_context *context = device_open_or_skip();
    double value = 3;
    samesum_view on_host = samesum_scalar(&value, SAMESUM_F64, SAMESUM_HOST);
    int device = samesum_context_device(context);
    double *three = omp_target_alloc(sizeof value, device);
    REQUIRE(three && !omp_target_memcpy(three, &value, sizeof value, 0, 0, device,
                                        omp_get_initial_device()));
    sum_independently(context, three);

    samesum_view endless = samesum_vector(three, SAMESUM_F64, SAMESUM_DEVICE, INT64_MAX, 0);
    EXPECT_STATUS(samesum_reduce(context, SAMESUM_SUM, &endless, NULL, &on_host, NULL),
                  SAMESUM_ERROR_OVERFLOW);
    EXPECT_BITS(value, 3);
    tap_report("more terms than a launch can index are refused");

    if (!getenv("OMP_THREAD_LIMIT"))
        test_thread_limit(argv);
    omp_target_free(three, device);
    samesum_context_destroy(context);
    return tap_done();
}
