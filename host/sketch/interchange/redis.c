/* Redis's HyperLogLog string.
 *
 *   header      "HYLL", the encoding, three zeros, and a cached count of 8 bytes whose top bit says that it is stale
 *   dense       16,384 registers of six bits, packed from the low bit
 *   sparse      runs, each field holding its value minus one: 00xxxxxx zeros, 01xxxxxx xxxxxxxx more zeros,
 *               1vvvvvxx registers at the rank v */
#include "sketch/interchange/codec.h"

enum {
    ENCODING_DENSE,
    ENCODING_SPARSE
};

enum {
    HEADER_SIZE = 16,
    REGISTERS = 1 << HC_REDIS_PRECISION,
    DENSE_SIZE = REGISTERS / 4 * 3,
    MOST_RANK = 65 - HC_REDIS_PRECISION,
    MOST_SPARSE_SIZE = 3000, /* the server's default for hll-sparse-max-bytes */
    MOST_SPARSE_RANK = 32,
    MOST_SHORT_ZEROS = 64,
    MOST_EQUAL_RANKS = 4,
    LONG_ZEROS_MARK = 0x40,
    RANK_MARK = 0x80
};

/* Returns the size, or 0 if the dense encoding is needed. */
static size_t pack_sparse(const uint8_t *ranks, uint8_t *packed)
{
    size_t size = 0;
    for (size_t at = 0, run; at < REGISTERS; at += run) {
        unsigned rank = ranks[at];
        size_t longest = rank ? HC_MIN(MOST_EQUAL_RANKS, REGISTERS - at) : REGISTERS - at;
        for (run = 1; run < longest && ranks[at + run] == rank;)
            run++;
        if (!rank && run > MOST_SHORT_ZEROS)
            packed[size++] = (uint8_t)(LONG_ZEROS_MARK | (run - 1) >> 8);
        packed[size++] = (uint8_t)((rank ? RANK_MARK | (rank - 1) << 2 : 0) | (run - 1));
        if (rank > MOST_SPARSE_RANK || HEADER_SIZE + size > MOST_SPARSE_SIZE)
            return 0;
    }
    return size;
}

hc_status hc_redis_encode(hc_foreign_sketch *foreign, hc_buffer *bytes, hc_error *error)
{
    HC_TRY(hc_foreign_make_dense(HC_HASH_REDIS, foreign, error));
    const uint8_t *ranks = foreign->ranks.data;
    uint8_t packed[DENSE_SIZE + 1];
    size_t sparse_size = pack_sparse(ranks, packed);
    for (size_t i = 0; i < REGISTERS && !sparse_size; i += 4) {
        uint32_t four = ranks[i] | ranks[i + 1] << 6 | ranks[i + 2] << 12 | ranks[i + 3] << 18;
        memcpy(packed + i / 4 * 3, &four, sizeof four);
    }
    const uint8_t header[HEADER_SIZE] = {
        'H', 'Y', 'L', 'L', sparse_size ? ENCODING_SPARSE : ENCODING_DENSE, [15] = 0x80};
    HC_TRY(hc_buffer_append(bytes, header, sizeof header, error));
    return hc_buffer_append(bytes, packed, sparse_size ? sparse_size : DENSE_SIZE, error);
}

static hc_status take_sparse(hc_view *rest, uint8_t *ranks, hc_error *error)
{
    for (size_t at = 0; at < REGISTERS;) {
        uint64_t code;
        HC_TRY(hc_take_le(rest, 1, &code, error));
        size_t run = code & (code & RANK_MARK ? 3 : 63);
        if (code >= LONG_ZEROS_MARK && code < RANK_MARK) {
            uint64_t low;
            HC_TRY(hc_take_le(rest, 1, &low, error));
            run = run << 8 | low;
        }
        if (++run > REGISTERS - at)
            return hc_fail(error, HC_BAD_INPUT, "its runs cover more than %d registers", REGISTERS);
        memset(ranks + at, code & RANK_MARK ? (int)(code >> 2 & 31) + 1 : 0, run);
        at += run;
    }
    return HC_OK;
}

static hc_status take_dense(hc_view *rest, hc_buffer *ranks, hc_error *error)
{
    hc_view packed;
    HC_TRY(hc_take(rest, DENSE_SIZE, &packed, error));
    hc_unpack_six_bit_ranks(packed.data, ranks);
    for (size_t i = 0; i < REGISTERS; i++)
        if (ranks->data[i] > MOST_RANK)
            return hc_fail(error, HC_BAD_INPUT, "register %zu holds %u, more than any rank", i, ranks->data[i]);
    return HC_OK;
}

hc_status hc_redis_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error)
{
    if (!hc_view_starts_with(bytes, hc_view_of("HYLL")))
        return hc_fail(error, HC_BAD_INPUT, "it does not start with HYLL\n  Save it with: redis-cli --raw GET KEY");
    hc_view header;
    HC_TRY(hc_take(&bytes, HEADER_SIZE, &header, error));
    uint32_t encoding = hc_load_le32(header.data + 4);
    if (encoding > ENCODING_SPARSE)
        return hc_fail(error, HC_BAD_INPUT, "its header names no known encoding");
    HC_TRY(hc_foreign_start_ranks(foreign, HC_REDIS_PRECISION, error));
    HC_TRY(encoding == ENCODING_DENSE ? take_dense(&bytes, &foreign->ranks, error)
                                      : take_sparse(&bytes, foreign->ranks.data, error));
    /* redis-cli ends what it prints with a line feed. */
    if (bytes.size && !hc_view_equals(bytes, hc_view_of("\n")))
        return hc_fail(error, HC_BAD_INPUT, "%zu bytes follow its last register", bytes.size);
    return HC_OK;
}
