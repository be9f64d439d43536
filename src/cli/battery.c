/* The selftest's reductions: every operation, on every type, pattern of values and layout. */
#include "config.h"

#include "battery.h"
#include "message.h"
#include "ranks.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef HAVE_OFFLOAD
#include <omp.h>
#endif

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))

static const struct operation {
    const char *name;
    samesum_op op;
} operations[] = {{"sum", SAMESUM_SUM},
                  {"asum", SAMESUM_ASUM},
                  {"dot", SAMESUM_DOT},
                  {"sumsq", SAMESUM_SUMSQ},
                  {"nrm2", SAMESUM_NRM2}};

static const struct format {
    const char *name;
    samesum_type type;
    int bytes, fraction_bits, bias;
} formats[] = {{"f32", SAMESUM_F32, 4, 23, 127}, {"f64", SAMESUM_F64, 8, 52, 1023}};

enum pattern { ORDINARY, TIE, FULL_RANGE, TINY, LARGEST, ZEROS, INFINITE, ONE_NAN, PATTERNS };

static const char *const pattern_names[PATTERNS] = {"ordinary", "tied", "full-range", "subnormal",
                                                    "huge",     "zero", "infinite",   "NaN"};

/* `rows` rows of n elements, starting `offset` elements past an aligned address. The lengths lie
   on either side of vector, block and team sizes. Only the first `patterns` patterns are run. */
static const struct layout {
    int64_t n, stride, offset, rows;
    int patterns;
} layouts[] = {
    {0, 1, 0, 1, 1},
    {1, 1, 0, 1, PATTERNS},
    {2, -1, 1, 1, PATTERNS},
    {33, 1, 3, 1, PATTERNS},
    {100, 0, 0, 1, PATTERNS},
    {255, -2, 0, 1, PATTERNS},
    {67, 1, 1, 9, PATTERNS},
    {2048, 1, 0, 1, PATTERNS},
    {4099, 3, 2, 1, PATTERNS},
    {65538, 1, 1, 1, PATTERNS},
    {(1 << 21) + 5, 1, 0, 1, 1},
};

enum { HALO = 3 }; /* unused elements after each row */

/* The arrays that one group of reductions, one for each operation, shares. */
struct sample {
    const struct layout *layout;
    const struct format *format;
    enum pattern pattern;
};

struct outcome {
    samesum_accumulator sum;
    union {
        float f32;
        double f64;
    } rounded;
};

static struct sample sample_number(int number)
{
    const struct format *format = &formats[number % LENGTH(formats)];
    const struct layout *layout = layouts;
    for (number /= LENGTH(formats); number >= layout->patterns; layout++)
        number -= layout->patterns;
    return (struct sample){layout, format, (enum pattern)number};
}

int battery_size(void)
{
    int samples = 0;
    for (int i = 0; i < LENGTH(layouts); i++)
        samples += layouts[i].patterns * LENGTH(formats);
    return samples * LENGTH(operations);
}

void battery_describe(int reduction, char *text, size_t size)
{
    struct sample sample = sample_number(reduction / LENGTH(operations));
    (void)snprintf(text, size, "%s of %" PRId64 " %s %s values at stride %" PRId64,
                   operations[reduction % LENGTH(operations)].name,
                   sample.layout->n * sample.layout->rows, pattern_names[sample.pattern],
                   sample.format->name, sample.layout->stride);
}

/* ---- Data ----------------------------------------------------------------------------------- */

/* One step of Steele, Lea and Flood's SplitMix64: a bijection that looks random. */
static uint64_t mix(uint64_t z)
{
    z += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

/* A random sign and fraction, with one of `exponents` biased exponents from `lowest` up. */
static uint64_t random_bits(const struct format *format, uint64_t key, int lowest, int exponents)
{
    uint64_t random = mix(key);
    uint64_t exponent = (uint64_t)lowest + (((mix(random) >> 32) * (uint64_t)exponents) >> 32);
    return (random & 1) << (8 * format->bytes - 1) | exponent << format->fraction_bits |
           random >> (64 - format->fraction_bits);
}

/* Element i of n, in x (operand 0) or y (operand 1). */
static uint64_t element_bits(const struct sample *sample, int operand, int64_t i, int64_t n)
{
    const struct format *format = sample->format;
    const int bias = format->bias, shift = format->fraction_bits;
    const uint64_t sign = UINT64_C(1) << (8 * format->bytes - 1), one = (uint64_t)bias << shift;
    const uint64_t infinity = (uint64_t)(2 * bias + 1) << shift;
    const int64_t mirror = n - 1 - i;
    const int64_t place = sample->pattern == TIE && mirror < i ? mirror : i;
    const uint64_t key = ((uint64_t)n << 32) + (2 * (uint64_t)place) + (uint64_t)operand;

    switch (sample->pattern) {
    case TIE: /* 1, half an ulp of 1, and pairs that cancel; if n is odd, a far bit decides */
        if (place == 0)
            return i == 0 || operand ? one : (uint64_t)(bias - shift - 1) << shift;
        if (i == mirror)
            return operand ? one : 1;
        return random_bits(format, key, bias - 40, 80) ^ (operand || i < mirror ? 0 : sign);
    case FULL_RANGE:
        return random_bits(format, key, 0, (2 * bias) + 1);
    case TINY:
        return random_bits(format, key, operand ? bias - 1 : 0, 2);
    case LARGEST:
        return random_bits(format, key, operand ? bias - 1 : (2 * bias) - 1, 2);
    case ZEROS: /* all -0, but for one +0 if n is even */
        return operand || (i == n / 2 && n % 2 == 0) ? 0 : sign;
    case INFINITE: /* of both signs if n is even */
        if (!operand && (i == n / 2 || i == (n - 1) / 2))
            return infinity | (i == n / 2 ? sign : 0);
        break;
    case ONE_NAN: /* negative and signalling, with a payload */
        if (!operand && mirror == 0)
            return sign | infinity | 5;
        break;
    default:
        break;
    }
    return random_bits(format, key, bias - 6, 12);
}

static int64_t pitch(const struct layout *layout)
{
    return (layout->n * llabs(layout->stride)) + HALO;
}

static int64_t position(const struct layout *layout, int64_t row, int64_t i)
{
    int64_t first = layout->stride < 0 ? (1 - layout->n) * layout->stride : 0;
    return layout->offset + (row * pitch(layout)) + first + (i * layout->stride);
}

static size_t array_bytes(const struct sample *sample)
{
    const struct layout *layout = sample->layout;
    return (size_t)((layout->offset + layout->rows * pitch(layout)) * sample->format->bytes);
}

/* Everything between the elements is NaN, so a stray read changes the result. */
static void fill(const struct sample *sample, int operand, void *array)
{
    const struct layout *layout = sample->layout;
    memset(array, 0xff, array_bytes(sample));
    for (int64_t row = 0; row < layout->rows; row++) {
        for (int64_t i = 0; i < layout->n; i++) {
            uint64_t bits =
                element_bits(sample, operand, (row * layout->n) + i, layout->rows * layout->n);
            if (sample->format->type == SAMESUM_F32)
                ((uint32_t *)array)[position(layout, row, i)] = (uint32_t)bits;
            else
                ((uint64_t *)array)[position(layout, row, i)] = bits;
        }
    }
}

/* ---- Memory --------------------------------------------------------------------------------- */

/* Host memory and, for a device of 0 or more, its twin there. Reductions are given `used`. */
struct buffer {
    void *host, *used;
    size_t size;
    int device;
};

static bool buffer_create(struct buffer *buffer, size_t size, int device)
{
    void *host = allocate(size, 1);
    *buffer = (struct buffer){host, host, size, device};
#ifdef HAVE_OFFLOAD
    if (device >= 0)
        buffer->used = omp_target_alloc(size, device);
#endif
    return host && (buffer->used || fail("device %d has no room for %zu bytes", device, size));
}

static bool buffer_copy(const struct buffer *buffer, bool to_device)
{
#ifdef HAVE_OFFLOAD
    int host = omp_get_initial_device(), device = buffer->device;
    if (device >= 0 &&
        (to_device
             ? omp_target_memcpy(buffer->used, buffer->host, buffer->size, 0, 0, device, host)
             : omp_target_memcpy(buffer->host, buffer->used, buffer->size, 0, 0, host, device)))
        return fail("a copy %s device %d failed", to_device ? "to" : "from", device);
#else
    (void)buffer, (void)to_device;
#endif
    return true;
}

static void buffer_destroy(struct buffer *buffer)
{
#ifdef HAVE_OFFLOAD
    if (buffer->used != buffer->host)
        omp_target_free(buffer->used, buffer->device);
#endif
    free(buffer->host);
}

/* ---- Running -------------------------------------------------------------------------------- */

static samesum_view share_of(const struct sample *sample, const struct buffer *array, int part,
                             int parts)
{
    const struct layout *layout = sample->layout;
    int64_t first = share_start(layout->n, part, parts);
    int64_t n = share_start(layout->n, part + 1, parts) - first;
    samesum_view view = samesum_vector(
        (char *)array->used + (position(layout, 0, first) * sample->format->bytes),
        sample->format->type, array->device < 0 ? SAMESUM_HOST : SAMESUM_DEVICE, n, layout->stride);
    if (layout->rows > 1) {
        view.rank = 2;
        view.extent[1] = layout->rows;
        view.stride[1] = pitch(layout);
    }
    return view;
}

/* A rounded result and an accumulator may take different paths, so each gets its own call. */
static bool run_sample(samesum_context *context, enum battery_mode mode,
                       const struct sample *sample, struct outcome *outcomes)
{
    const bool shared = mode == BATTERY_OVER_RANKS;
    const int device = mode == BATTERY_DEVICE_ARRAYS ? samesum_context_device(context) : -1;
    struct buffer arrays[2] = {0}, results = {0};
    samesum_view views[2];
    bool ok = buffer_create(&results, LENGTH(operations) * sizeof *outcomes, device);
    for (int operand = 0; ok && operand < 2; operand++) {
        ok = buffer_create(&arrays[operand], array_bytes(sample), device);
        if (ok) {
            fill(sample, operand, arrays[operand].host);
            views[operand] = share_of(sample, &arrays[operand], shared ? ranks_self() : 0,
                                      shared ? ranks_count() : 1);
            ok = buffer_copy(&arrays[operand], true);
        }
    }
    for (int i = 0; ok && i < LENGTH(operations); i++) {
        struct outcome *outcome = (struct outcome *)results.used + i;
        samesum_op op = operations[i].op;
        const samesum_view *x = &views[0], *y = op == SAMESUM_DOT ? &views[1] : NULL;
        samesum_view sum = samesum_scalar(&outcome->sum, SAMESUM_ACCUMULATOR, x->memory);
        samesum_view rounded = samesum_scalar(&outcome->rounded, x->type, x->memory);
        ok = succeeded(samesum_reduce(context, op, x, y, &sum, NULL)) &&
             (shared || succeeded(samesum_reduce(context, op, x, y, &rounded, NULL)));
    }
    ok = ok && buffer_copy(&results, false);
    if (ok)
        memcpy(outcomes, results.host, results.size);
    buffer_destroy(&arrays[0]);
    buffer_destroy(&arrays[1]);
    buffer_destroy(&results);
    return ok;
}

/* All the accumulators cross the network in one call, and only then are rounded. */
static bool merge_and_round(struct outcome *outcomes, int size)
{
    samesum_accumulator *sums = allocate((size_t)size, sizeof *sums);
    for (int i = 0; sums && i < size; i++)
        sums[i] = outcomes[i].sum;
    bool ok = ranks_agree(sums != NULL) && sums && ranks_merge(sums, size);
    for (int i = 0; ok && i < size; i++) {
        bool root = operations[i % LENGTH(operations)].op == SAMESUM_NRM2;
        outcomes[i].sum = sums[i];
        if (sample_number(i / LENGTH(operations)).format->type == SAMESUM_F32)
            outcomes[i].rounded.f32 = root ? samesum_accumulator_sqrt_float(&sums[i])
                                           : samesum_accumulator_round_float(&sums[i]);
        else
            outcomes[i].rounded.f64 = root ? samesum_accumulator_sqrt_double(&sums[i])
                                           : samesum_accumulator_round_double(&sums[i]);
    }
    free(sums);
    return ok;
}

static bool hash_outcome(const struct outcome *outcome, samesum_type type, uint64_t *hash)
{
    unsigned char packed[SAMESUM_PACKED_SIZE];
    if (!succeeded(samesum_accumulator_pack(&outcome->sum, packed, sizeof packed)))
        return false;
    if (type == SAMESUM_F32) {
        uint32_t bits;
        memcpy(&bits, &outcome->rounded, sizeof bits);
        *hash = bits;
    } else {
        memcpy(hash, &outcome->rounded, sizeof *hash);
    }
    for (size_t i = 0; i < sizeof packed; i++)
        *hash = mix(*hash) ^ packed[i];
    return true;
}

bool battery_run(samesum_context *context, enum battery_mode mode, uint64_t *hashes)
{
    const int size = battery_size();
    struct outcome *outcomes = allocate((size_t)size, sizeof *outcomes);
    bool ok = outcomes != NULL;
    for (int i = 0; ok && i < size; i += LENGTH(operations)) {
        struct sample sample = sample_number(i / LENGTH(operations));
        ok = run_sample(context, mode, &sample, &outcomes[i]);
    }
    if (mode == BATTERY_OVER_RANKS)
        ok = ranks_agree(ok) && ok && merge_and_round(outcomes, size);
    for (int i = 0; ok && i < size; i++)
        ok = hash_outcome(&outcomes[i], sample_number(i / LENGTH(operations)).format->type,
                          &hashes[i]);
    free(outcomes);
    return ok;
}

uint64_t battery_digest(const uint64_t *hashes)
{
    uint64_t digest = 0;
    for (int i = 0, size = battery_size(); i < size; i++)
        digest = mix(digest) ^ hashes[i];
    return digest;
}
