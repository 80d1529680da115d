/* Apache DataSketches HLL. Numbers are little-endian.
 *
 *   bytes 0-7   preamble words, version 1, family 7, lgK, lgArr, flags, list count or lowest rank, mode | type << 2
 *   list        coupons of 4 bytes: rank << 26 | the low 26 bits of the first hash; an updatable one has zeros too
 *   set         a count of 4 bytes, then the same
 *   dense       doubles: the HIP estimate, then the sums of 2^-rank for ranks below 32 and from 32; the number of
 *               registers at the lowest rank, and of exceptions, 4 bytes each; the registers, of 4, 6 or 8 bits; for
 *               4 bits, which count from the lowest rank, the exceptions as coupons */
#include <math.h>

#include "kernels/hash.h"
#include "sketch/bytes.h"
#include "sketch/interchange/codec.h"

enum {
    MODE_LIST,
    MODE_SET,
    MODE_DENSE
};

enum {
    TYPE_4_BITS,
    TYPE_6_BITS,
    TYPE_8_BITS
};

enum {
    FLAG_EMPTY = 4,
    FLAG_COMPACT = 8,
    FLAG_OUT_OF_ORDER = 16, /* without it, a reader would trust the HIP estimate */
    FLAG_SUMS_STALE = 32
};

enum {
    VERSION = 1,
    LEAST_LG_K = 4,
    MOST_LG_K = 21,
    LEAST_LG_K_OF_SET = 8,
    LIST_BITS = 3,
    LEAST_SET_BITS = 5,
    EXCEPTION_MARK = 15,
    MOST_RANK = 63
};

static const uint8_t PREAMBLE_WORDS[] = {[MODE_LIST] = 2, [MODE_SET] = 3, [MODE_DENSE] = 10};

typedef struct {
    uint8_t preamble_words;
    uint8_t version;
    uint8_t family;
    uint8_t lg_k;
    uint8_t array_bits;
    uint8_t flags;
    uint8_t count_or_lowest;
    uint8_t mode_and_type;
} header;

typedef struct {
    double hip_estimate;
    double sums[2];
    uint32_t at_lowest;
    uint32_t exceptions;
} dense_header;

_Static_assert(sizeof(header) == 8 && sizeof(dense_header) == 32, "these are copied to and from the bytes");

static header header_for(unsigned mode, unsigned lg_k)
{
    return (header){.preamble_words = PREAMBLE_WORDS[mode],
                    .version = VERSION,
                    .family = HC_FAMILY_HLL,
                    .lg_k = (uint8_t)lg_k,
                    .flags = FLAG_COMPACT,
                    .mode_and_type = (uint8_t)(mode | TYPE_8_BITS << 2)};
}

static dense_header summarise(const hc_buffer *ranks)
{
    uint32_t counts[UINT8_MAX + 1];
    hc_byte_histogram(ranks->data, ranks->size, hc_best_isa(), counts);
    dense_header summary = {.at_lowest = counts[0]};
    for (int rank = 0; rank <= MOST_RANK; rank++)
        summary.sums[rank / 32] += ldexp(counts[rank], -rank);
    return summary;
}

static uint64_t coupon_of(uint64_t hash, unsigned lg_k)
{
    uint64_t address = (hash << lg_k | hc_register_of(hash, lg_k)) & ((1U << HC_COUPON_ADDRESS_BITS) - 1);
    return (uint64_t)hc_rank_of(hash, lg_k) << HC_COUPON_ADDRESS_BITS | address;
}

static hc_status encode_coupons(hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error)
{
    uint64_t *coupons = hc_foreign_hashes_of(foreign);
    for (size_t i = 0; i < hc_foreign_hash_count(foreign); i++)
        coupons[i] = coupon_of(coupons[i], foreign->precision);
    hc_foreign_sort_hashes(foreign);
    size_t count = hc_foreign_hash_count(foreign);
    bool is_list = count < 1 << LIST_BITS;
    header head = header_for(is_list ? MODE_LIST : MODE_SET, foreign->precision);
    head.flags |= count ? 0 : FLAG_EMPTY;
    head.count_or_lowest = is_list ? (uint8_t)count : 0;
    head.array_bits = is_list ? LIST_BITS : LEAST_SET_BITS;
    while (!is_list && 4 * count > (size_t)3 << head.array_bits)
        head.array_bits++;
    HC_TRY(hc_buffer_append(bytes, &head, sizeof head, error));
    if (!is_list)
        HC_TRY(hc_buffer_append_le(bytes, count, 4, error));
    for (size_t i = 0; i < count; i++)
        HC_TRY(hc_buffer_append_le(bytes, coupons[i], 4, error));
    return HC_OK;
}

hc_status hc_datasketches_hll_encode(hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error)
{
    /* A set may be three quarters full, and have an eighth as many places as there are registers. */
    unsigned lg_k = foreign->precision;
    size_t most_coupons = lg_k >= LEAST_LG_K_OF_SET ? (size_t)3 << (lg_k - 5) : (1 << LIST_BITS) - 1;
    if (!foreign->ranks.size && hc_foreign_hash_count(foreign) <= most_coupons)
        return encode_coupons(foreign, bytes, error);
    HC_TRY(hc_foreign_make_dense(HC_HASH_DATASKETCHES, foreign, error));
    header head = header_for(MODE_DENSE, lg_k);
    head.flags |= FLAG_OUT_OF_ORDER;
    dense_header summary = summarise(&foreign->ranks);
    HC_TRY(hc_buffer_append(bytes, &head, sizeof head, error));
    HC_TRY(hc_buffer_append(bytes, &summary, sizeof summary, error));
    return hc_buffer_append(bytes, foreign->ranks.data, foreign->ranks.size, error);
}

/* Applies the rest of the bytes, which must hold `expected` coupons among any number of empty places. */
static hc_status take_coupons(hc_view rest, uint64_t expected, hc_buffer *ranks, hc_error *error)
{
    uint64_t found = 0;
    while (rest.size) {
        uint64_t coupon;
        HC_TRY(hc_take_le(&rest, 4, &coupon, error));
        uint8_t rank = (uint8_t)(coupon >> HC_COUPON_ADDRESS_BITS);
        if (coupon && !rank)
            return hc_fail(error, HC_BAD_INPUT, "a coupon has no rank");
        uint8_t *kept = &ranks->data[coupon & (ranks->size - 1)];
        *kept = HC_MAX(*kept, rank);
        found += coupon != 0;
    }
    if (found != expected)
        return hc_fail(error, HC_BAD_INPUT, "it holds %" PRIu64 " coupons, but its header says %" PRIu64, found,
                       expected);
    return HC_OK;
}

static unsigned nibble_at(const uint8_t *packed, size_t index)
{
    return packed[index / 2] >> index % 2 * 4 & 15;
}

/* The exceptions are in `ranks` already. */
static hc_status unpack_nibbles(const uint8_t *packed, unsigned lowest, hc_buffer *ranks, hc_error *error)
{
    for (size_t i = 0; i < ranks->size; i++) {
        unsigned nibble = nibble_at(packed, i);
        if (nibble == EXCEPTION_MARK ? ranks->data[i] < lowest + EXCEPTION_MARK : ranks->data[i] != 0)
            return hc_fail(error, HC_BAD_INPUT, "register %zu does not agree with the list of exceptions", i);
        if (nibble != EXCEPTION_MARK)
            ranks->data[i] = (uint8_t)HC_MIN(lowest + nibble, UINT8_MAX);
    }
    return HC_OK;
}

static hc_status decode_dense(const header *head, hc_view rest, hc_buffer *ranks, hc_error *error)
{
    unsigned type = head->mode_and_type >> 2;
    const size_t sizes[] = {ranks->size / 2, ranks->size / 4 * 3 + 1, ranks->size};
    hc_view stated_bytes;
    hc_view packed;
    HC_TRY(hc_take(&rest, sizeof(dense_header), &stated_bytes, error));
    HC_TRY(hc_take(&rest, sizes[type], &packed, error));
    dense_header stated;
    memcpy(&stated, stated_bytes.data, sizeof stated);
    HC_TRY(take_coupons(rest, type == TYPE_4_BITS ? stated.exceptions : 0, ranks, error));
    if (type == TYPE_4_BITS)
        HC_TRY(unpack_nibbles(packed.data, head->count_or_lowest, ranks, error));
    else if (type == TYPE_6_BITS)
        hc_unpack_six_bit_ranks(packed.data, ranks);
    else
        memcpy(ranks->data, packed.data, ranks->size);
    unsigned most = hc_byte_range_of(ranks->data, ranks->size).most;
    if (most > MOST_RANK)
        return hc_fail(error, HC_BAD_INPUT, "a register holds %u, more than any rank", most);
    /* The format has no checksum, but the first sum is exact, and changes with nearly any register. */
    bool agrees = fabs(summarise(ranks).sums[0] - stated.sums[0]) < 0x1p-32;
    if (!agrees && !(head->flags & FLAG_SUMS_STALE))
        return hc_fail(error, HC_BAD_INPUT, "its registers do not add up to the sum in its header");
    return HC_OK;
}

hc_status hc_datasketches_hll_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error)
{
    hc_view head_bytes;
    HC_TRY(hc_take(&bytes, sizeof(header), &head_bytes, error));
    header head;
    memcpy(&head, head_bytes.data, sizeof head);
    unsigned mode = head.mode_and_type & 3;
    if (head.version != VERSION)
        return hc_fail(error, HC_BAD_INPUT, "its version is %u, and only %d is known", head.version, VERSION);
    if (mode > MODE_DENSE || head.mode_and_type >> 2 > TYPE_8_BITS || head.preamble_words != PREAMBLE_WORDS[mode])
        return hc_fail(error, HC_BAD_INPUT, "its header names no known form");
    if (head.lg_k < LEAST_LG_K || head.lg_k > MOST_LG_K)
        return hc_fail(error, HC_BAD_INPUT, "its lgK is %u, not from %d to %d", head.lg_k, LEAST_LG_K, MOST_LG_K);
    /* Coupons become registers at once: they are too short to be matched with hashes, so no count of them is exact. */
    HC_TRY(hc_foreign_start_ranks(foreign, head.lg_k, error));
    if (mode == MODE_DENSE)
        return decode_dense(&head, bytes, &foreign->ranks, error);
    uint64_t count = head.count_or_lowest;
    if (mode == MODE_SET)
        HC_TRY(hc_take_le(&bytes, 4, &count, error));
    if (count && head.flags & FLAG_EMPTY)
        return hc_fail(error, HC_BAD_INPUT, "it is marked as empty, but holds coupons");
    return take_coupons(bytes, count, &foreign->ranks, error);
}
