/* Large problems whose results are known: a million cells in bounded memory, and long axes. */
#include "../support/device.h"
#include "../support/tap.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { CELLS = 1000000, MEBIBYTE = 1 << 20, KIBIBYTE = 1 << 10 };

static void *allocate(size_t bytes)
{
    void *block = malloc(bytes);
    REQUIRE(block);
    return memset(block, 0xff, bytes);
}

static int64_t peak_memory(void)
{
    struct rusage usage;
    REQUIRE(getrusage(RUSAGE_SELF, &usage) == 0);
    return (int64_t)usage.ru_maxrss * KIBIBYTE;
}

struct particles {
    int64_t n;
    double *charge, *density;
    int32_t *cell;
};

/* Cell c gets 2^200 and 2^-53 and starts at 2^-200 or its negation, which two doubles cannot hold;
   then -2^200 and a number near 1. So it ends a hair to one side of a tie. */
static struct particles make_particles(void)
{
    enum { EACH = 4, STEP = 618031 };
    int64_t n = EACH * CELLS;
    struct particles particles = {n, allocate((size_t)n * sizeof(double)),
                                  allocate(CELLS * sizeof(double)),
                                  allocate((size_t)n * sizeof(int32_t))};
    for (int64_t i = 0; i < n; i++) {
        int64_t cell = (i * STEP + i / CELLS) % CELLS;
        const double charges[EACH] = {0x1p200, 0x1p-53, -0x1p200, 1 + (double)cell * 0x1p-52};
        particles.cell[i] = (int32_t)cell;
        particles.charge[i] = charges[i / CELLS];
    }
    return particles;
}

static void deposit(samesum_context *context, const struct particles *particles)
{
    for (int64_t cell = 0; cell < CELLS; cell++)
        particles->density[cell] = cell % 3 ? 0x1p-200 : -0x1p-200;
    samesum_view x = samesum_vector(particles->charge, SAMESUM_F64, SAMESUM_HOST, particles->n, 1);
    samesum_view cells =
        samesum_vector(particles->cell, SAMESUM_I32, SAMESUM_HOST, particles->n, 1);
    samesum_view density = samesum_vector(particles->density, SAMESUM_F64, SAMESUM_HOST, CELLS, 1);
    samesum_options options = {
        .size = sizeof options, .start = &density, .grouping = SAMESUM_BY_INDEX, .groups = &cells};
    EXPECT_SUCCESS(samesum_reduce(context, SAMESUM_SUM, &x, NULL, &density, &options));
    for (int64_t cell = 0; cell < CELLS; cell++)
        EXPECT_BITS(particles->density[cell], 1 + (double)(cell + (cell % 3 != 0)) * 0x1p-52);
}

/* First in the program, because the peak never falls. An accumulator a cell would be 1099 MiB. */
static void test_million_cells(samesum_context *device)
{
    struct particles particles = make_particles();
    int64_t before = peak_memory(), stated = 8 * (CELLS + particles.n), slack = 16 * MEBIBYTE;
    deposit(NULL, &particles);
    stated += 25 * CELLS + 6 * particles.n; /* the CPU's tables, which leave the peak raised */
    tap_expect(peak_memory() - before <= stated + slack, "it took %d MiB",
               (int)((peak_memory() - before) / MEBIBYTE));
    tap_report("a million cells on the CPU, in the memory that the manual states");

    if (device) {
        deposit(device, &particles);
        int64_t copies = 12 * particles.n + 2 * 8 * CELLS;
        tap_expect(!device_is_host(device) || peak_memory() - before <= stated + copies + slack,
                   "it took %d MiB", (int)((peak_memory() - before) / MEBIBYTE));
        tap_report("a million cells on the device");
    }
    free(particles.charge);
    free(particles.density);
    free(particles.cell);
}

static void check_ones(samesum_context *context, samesum_view x, uint32_t keep, float value)
{
    float sums[2] = {0};
    samesum_view result = samesum_vector(sums, SAMESUM_F32, SAMESUM_HOST, keep ? 2 : 1, 1);
    samesum_options options = {.size = sizeof options, .keep = keep};
    EXPECT_SUCCESS(samesum_reduce(context, SAMESUM_SUM, &x, NULL, &result, &options));
    EXPECT_BITS(sums[0], value);
    EXPECT_BITS(sums[keep ? 1 : 0], value);
}

static void test_long_axes(samesum_context *device)
{
    enum { ROWS = 20000000, LONG_AXIS = 16776961, RANK = 4 };
    float *ones = allocate(2 * sizeof(float) * ROWS);
    for (int64_t i = 0; i < 2 * ROWS; i++)
        ones[i] = 1;
    for (int on_device = 0; on_device <= (device != NULL); on_device++) {
        samesum_context *context = on_device ? device : NULL;
        samesum_view x = {sizeof x, ones, SAMESUM_F32, SAMESUM_HOST, 2, {ROWS, 2}, {2, 1}};
        check_ones(context, x, SAMESUM_AXIS(1), (float)ROWS);
        for (int axis = 0; axis < RANK; axis++) {
            x.rank = RANK;
            for (int i = 0; i < RANK; i++) {
                x.extent[i] = i == axis ? LONG_AXIS : 1;
                x.stride[i] = i < axis ? LONG_AXIS : 1;
            }
            check_ones(context, x, 0, LONG_AXIS);
        }
        tap_report("float sums of long columns and axes on the %s", on_device ? "device" : "CPU");
    }
    free(ones);
}

int main(void)
{
    omp_set_num_threads(2);
    samesum_context *device = device_open();
    if (!device)
        tap_skip("large problems on the device", samesum_last_error());
    test_million_cells(device);
    test_long_axes(device);
    samesum_context_destroy(device);
    return tap_done();
}
