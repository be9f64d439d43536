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

__extension__ typedef __int128 int128;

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

ALWAYS_INLINE struct record record_of(uint64_t bits, struct samesum_format format)
{
    struct samesum_parts x = parts_of(bits, format);
    if (UNLIKELY(!x.finite)) {
        uint32_t infinity = x.negative ? MARK_MINUS_INFINITY : MARK_PLUS_INFINITY;
        return (struct record){window_of_zero(x.nan ? MARK_NAN : infinity), {0}};
    }
    if (UNLIKELY(!x.significand))
        return (struct record){
            window_of_zero(x.negative ? MARK_NOT_PLUS_ZERO : MARK_NOT_MINUS_ZERO), {0}};

    unsigned top = (unsigned)(x.exponent + format.fraction_bits - ORIGIN);
    uint64_t aligned = x.significand << (63 - format.fraction_bits),
             rest = aligned << 1 << top % BITS;
    int64_t first = (int64_t)(aligned >> (63 - top % BITS)),
            second = (int64_t)(rest >> (64 - BITS));
    int64_t third = (int64_t)(rest << BITS >> (64 - BITS)), sign = 1 - 2 * (int64_t)x.negative;
    int high = (int)(top / BITS) + 1;
    return (struct record){{(int16_t)(high - 2 - (third != 0)), (int16_t)high, MARKS_NOT_ZERO},
                           {sign * first, sign * second, sign * third}};
}

/* The window's value, plus `slack` units of its last digit. */
ALWAYS_INLINE uint64_t round_record(const struct record *record, int64_t slack,
                                    struct samesum_format format)
{
    int64_t last = record->digit[2] + slack;
    int128 upper = (int128)record->digit[0] * (MASK + 1) + record->digit[1] + (last >> BITS);
    int exponent = ORIGIN + (record->window.high - WIDTH) * BITS;
    int128 value;
    if (UNLIKELY((uint128)((upper >> (126 - BITS)) + 1) > 1)) {
        /* No room for the last digit, which is then so far down that a sticky bit will do. */
        value = 2 * upper + ((last & MASK) != 0);
        exponent += BITS - 1;
    } else {
        value = upper * (MASK + 1) + (last & MASK);
    }
    if (UNLIKELY(!value))
        return record->window.marks & MARK_NOT_MINUS_ZERO ? 0 : format.sign;

    uint128 sign = (uint128)(value >> 127), magnitude = ((uint128)value ^ sign) - sign;
    int shift = magnitude >> 64 ? __builtin_clzll((uint64_t)(magnitude >> 64))
                                : 64 + __builtin_clzll((uint64_t)magnitude);
    struct samesum_leading leading = {magnitude << shift, exponent - shift};
    return samesum_leading_round(leading, format) | ((uint64_t)sign & format.sign);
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
    for (int i = 0; i < count; i++)
        records[i] = send ? record_of(load_bits(send, type, first + (size_t)i), format)
                          : (struct record){window_of_zero(MARK_FAILED), {0}};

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
