/* The exact elementwise sum of the ranks' buffers: first as windows, then at full width for the
   elements whose rounding that leaves undecided. */
#include "accumulator.h"
#include "buffers.h"
#include "samesum/detail/round.h"
#include "window.h"

/* A single value needs fewer digits than a sum does, so these have a coarser grid of their own. */
enum {
    WIDTH = 3,
    BITS = 42,
    MOST_RANKS = 1 << 20,
    /* The grid's lowest bit. 1 is in the middle of a digit, so that common values line up. */
    ORIGIN = -28 * BITS - BITS / 2,

    PIECE_SUMS = PIECE_BYTES / sizeof(samesum_accumulator)
};

_Static_assert((WIDTH - 1) * BITS >= SAMESUM_DOUBLE_FRACTION_BITS, "a window holds any one value");
_Static_assert((int64_t)MOST_RANKS << BITS <= INT64_MAX / 2 + 1, "digits and slack add safely");
_Static_assert(ORIGIN + WIDTH * BITS <= SAMESUM_DOUBLE_MIN_EXPONENT, "no digit is below the grid");

#define MASK ((INT64_C(1) << BITS) - 1)

struct record {
    struct window window;
    int64_t digit[WIDTH];
};

enum { PIECE_RECORDS = PIECE_BYTES / sizeof(struct record) };

static void merge_records(void *in, void *inout, int *count, MPI_Datatype *type)
{
    (void)type;
    const struct record *from = in;
    for (struct record *to = inout, *end = to + *count; to < end; to++, from++)
        window_merge(&to->window, to->digit, &from->window, from->digit, WIDTH);
}

static struct merger merger = {.size = sizeof(struct record), .merge = merge_records};

ALWAYS_INLINE struct samesum_parts parts_of(uint64_t bits, struct samesum_format format)
{
    uint64_t magnitude = bits & ~format.sign;
    uint64_t field = MAX(magnitude >> format.fraction_bits, 1) - 1;
    return (struct samesum_parts){.significand = magnitude - (field << format.fraction_bits),
                                  .exponent =
                                      (int)field + 1 - format.max_exponent - format.fraction_bits,
                                  .negative = bits != magnitude,
                                  .finite = (magnitude < format.infinity),
                                  .nan = (magnitude > format.infinity)};
}

/* The digits are those of two's complement, so only the first has a sign. */
ALWAYS_INLINE struct record record_of_number(struct samesum_parts x, struct samesum_format format)
{
    uint64_t top = (unsigned)(x.exponent + format.fraction_bits - ORIGIN), place = top % BITS;
    uint64_t sign = -(uint64_t)x.negative;
    uint64_t aligned = ((x.significand ^ sign) - sign) << (62 - format.fraction_bits);
    uint64_t rest = aligned << (place + 2), last = rest << BITS >> (64 - BITS);
    int high = (int)(top / BITS) + 1;
    return (struct record){
        {(int16_t)(high - 2 - (last != 0)), (int16_t)high, MARKS_NOT_ZERO},
        {(int64_t)aligned >> (62 - place), (int64_t)(rest >> (64 - BITS)), (int64_t)last}};
}

ALWAYS_INLINE void record_set(struct record *record, uint64_t bits, struct samesum_format format)
{
    uint64_t least_normal = UINT64_C(1) << format.fraction_bits;
    if (!UNLIKELY((bits & ~format.sign) - least_normal >= format.infinity - least_normal)) {
        *record = record_of_number(parts_of(bits, format), format);
        return;
    }
    struct samesum_parts x = parts_of(bits, format);
    uint32_t infinity = x.negative ? MARK_MINUS_INFINITY : MARK_PLUS_INFINITY;
    uint32_t zero = x.negative ? MARK_NOT_PLUS_ZERO : MARK_NOT_MINUS_ZERO;
    if (x.finite && x.significand)
        *record = record_of_number(x, format);
    else
        *record = (struct record){window_of_zero(x.nan      ? MARK_NAN
                                                 : x.finite ? zero
                                                            : infinity),
                                  {0}};
}

/* Rounds magnitude * 2^exponent, which is at least 2^64 and below 2^127 before it is scaled. */
ALWAYS_INLINE uint64_t round_magnitude(uint128 magnitude, int exponent,
                                       struct samesum_format format)
{
    uint64_t upper = (uint64_t)(magnitude >> 64), lower = (uint64_t)magnitude;
    int shift = __builtin_clzll(upper);
    uint128 bits = (uint128)(upper << shift | lower >> (64 - shift)) << 64 | (lower << shift != 0);
    /* All normal numbers round as the least do, and with that exponent the shifts are constant. */
    const int least = 1 - format.max_exponent - 127;
    unsigned above = (unsigned)(exponent - shift - least);
    if (UNLIKELY(above >= 2 * (unsigned)format.max_exponent))
        return samesum_leading_round((struct samesum_leading){bits, exponent - shift}, format);
    return samesum_leading_round((struct samesum_leading){bits, least}, format) +
           ((uint64_t)above << format.fraction_bits);
}

/* The window's value, plus `slack` units of its last digit. */
ALWAYS_INLINE uint64_t round_record(const struct record *record, int64_t slack,
                                    struct samesum_format format)
{
    /* In 128 bits there is no room for the last SPILL, so they become a sticky bit. */
    enum { SPILL = 2 * BITS - 64 };
    int64_t last = record->digit[2] + slack, middle = record->digit[1] + (last >> BITS);
    int64_t top = record->digit[0] + (middle >> BITS);
    uint64_t below = (uint64_t)middle << (64 - BITS) | (uint64_t)(last & MASK) >> SPILL;
    uint64_t spilt = (uint64_t)last << (64 - SPILL), sign = (uint64_t)(top >> 63);
    uint128 signs = (uint128)sign << 64 | sign;
    uint128 magnitude = (((uint128)top << 64 | below | (spilt != 0)) ^ signs) - signs;
    int exponent = ORIGIN + (record->window.high - WIDTH) * BITS + SPILL;

    if (UNLIKELY(!(magnitude >> 64))) {
        /* The top digits have cancelled, which makes room. */
        magnitude = (((uint128)below << 64 | spilt) ^ signs) - signs;
        if (!magnitude)
            return record->window.marks & MARK_NOT_MINUS_ZERO ? 0 : format.sign;
        int shift = magnitude >> (127 - SPILL - 1)
                        ? 0
                        : SPILL + 1; /* the lowest 64 - SPILL bits are zero */
        magnitude = magnitude >> 1 << shift;
        exponent -= 63 + shift;
    }
    return round_magnitude(magnitude, exponent, format) | (sign & format.sign);
}

ALWAYS_INLINE bool decide(const struct record *record, int ranks, struct samesum_format format,
                          uint64_t *bits)
{
    uint32_t special = record->window.marks & MARKS_NOT_FINITE;
    if (UNLIKELY(special)) {
        *bits = special == MARK_PLUS_INFINITY    ? format.infinity
                : special == MARK_MINUS_INFINITY ? format.infinity | format.sign
                                                 : samesum_format_nan(format);
        return true;
    }
    if (window_is_exact(record->window, WIDTH)) {
        *bits = round_record(record, 0, format);
        return true;
    }
    *bits = round_record(record, -ranks, format);
    return *bits == round_record(record, ranks, format);
}

/* The elements first + chosen[i]. Not inline, so that its stack is touched only if it is needed. */
__attribute__((noinline)) static samesum_status
sum_in_full(const struct buffers *buffers, size_t first, const uint16_t *chosen, int count)
{
    struct samesum_format format = samesum_format_of(buffers->type);
    samesum_accumulator sums[PIECE_SUMS];
    samesum_status status = SAMESUM_SUCCESS;
    for (; count > 0 && !status; count -= PIECE_SUMS, chosen += PIECE_SUMS) {
        int n = MIN(count, PIECE_SUMS);
        memset(sums, 0, (size_t)n * sizeof *sums);
        for (int i = 0; i < n; i++) {
            /* It is finite, and some rank's is not zero, or the window would have decided. */
            struct samesum_parts x =
                parts_of(load_bits(buffers->send, buffers->type, first + chosen[i]), format);
            samesum_fixed_add_bits(&sums[i], x.negative, x.significand, x.exponent,
                                   SAMESUM_PRIVATE);
        }
        status = merger_allreduce(&accumulator_merger, sums, n, buffers->comm);
        for (int i = 0; i < n && buffers->recv && !status; i++)
            store_bits(buffers->recv, buffers->type, first + chosen[i],
                       samesum_fixed_round(&sums[i], samesum_fixed_range(&sums[i]), format, false));
    }
    return status;
}

ALWAYS_INLINE samesum_status sum_piece(const struct buffers *buffers, samesum_type type,
                                       size_t first, int count, int ranks)
{
    struct samesum_format format = samesum_format_of(type);
    const char *send = buffers->send;
    char *recv = buffers->recv;
    struct record records[PIECE_RECORDS];
    for (int i = 0; send && i < count; i++)
        record_set(&records[i], load_bits(send, type, first + (size_t)i), format);
    for (int i = 0; !send && i < count; i++)
        records[i] = (struct record){window_of_zero(MARK_FAILED), {0}};

    samesum_status status = merger_allreduce(&merger, records, count, buffers->comm);
    if (status)
        return status;
    if (!send || records[0].window.marks & MARK_FAILED)
        return buffers_missing();

    uint16_t undecided[PIECE_RECORDS];
    int left = 0;
    for (int i = 0; i < count; i++) {
        uint64_t bits;
        if (UNLIKELY(!decide(&records[i], ranks, format, &bits)))
            undecided[left++] = (uint16_t)i;
        else if (recv)
            store_bits(recv, type, first + (size_t)i, bits);
    }
    return left ? sum_in_full(buffers, first, undecided, left) : SAMESUM_SUCCESS;
}

samesum_status buffers_sum(const struct buffers *buffers)
{
    int ranks = mpi_ranks(buffers->comm);
    if (ranks > MOST_RANKS)
        return FAIL(SAMESUM_ERROR_OVERFLOW, "buffers are summed over at most %d ranks", MOST_RANKS);
    samesum_status status = SAMESUM_SUCCESS;
    for (size_t first = 0; first < buffers->count && !status; first += PIECE_RECORDS) {
        int n = (int)MIN(buffers->count - first, PIECE_RECORDS);
        status = buffers->type == SAMESUM_F32 ? sum_piece(buffers, SAMESUM_F32, first, n, ranks)
                                              : sum_piece(buffers, SAMESUM_F64, first, n, ranks);
    }
    return status;
}
