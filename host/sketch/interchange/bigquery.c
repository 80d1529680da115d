/* BigQuery's HLL++, as google/zetasketch defines it: a protocol buffer within another.
 *
 *   outer    1 the algorithm, 2 the values seen, 3 the encoding's version, 4 the type of the values, 112 the inner one
 *   inner    2 the number of sparse entries, 3 the precision p, 4 the sparse precision s, 5 dense, 6 sparse
 *   dense    a byte for each register
 *   sparse   ascending entries, each as a varint of its difference from the one before. An entry is the top s bits of
 *            a hash. If those after the first p are zero, it is a flag, the register, and in six bits the rank that
 *            starts after bit s */
#include "kernels/hash.h"
#include "sketch/interchange/codec.h"

enum {
    OUTER_ALGORITHM = 1,
    OUTER_VALUES = 2,
    OUTER_VERSION = 3,
    OUTER_TYPE = 4,
    OUTER_STATE = 112,
    INNER_ENTRIES = 2,
    INNER_PRECISION = 3,
    INNER_SPARSE_PRECISION = 4,
    INNER_DENSE = 5,
    INNER_SPARSE = 6
};

enum {
    WIRE_VARINT = 0,
    WIRE_64_BITS = 1,
    WIRE_SIZED = 2,
    WIRE_32_BITS = 5,
    WIRE_BITS = 3
};

enum {
    HLL_PLUS_PLUS = 112,
    VERSION = 2,
    TYPE_INT64 = 8, /* zetasketch calls it UINT64 */
    TYPE_BYTES = 11,
    MOST_PRECISION = 24,
    MOST_SPARSE_PRECISION = 25,
    EXTRA_SPARSE_BITS = 5,
    RANK_BITS = 6
};

static uint64_t rank_flag(unsigned precision, unsigned sparse_precision)
{
    return UINT64_C(1) << HC_MAX(sparse_precision, precision + RANK_BITS);
}

static hc_status put_number(hc_buffer *bytes, unsigned field, uint64_t number, hc_error *error)
{
    HC_TRY(hc_buffer_append_varint(bytes, field << WIRE_BITS | WIRE_VARINT, error));
    return hc_buffer_append_varint(bytes, number, error);
}

static hc_status put_sized(hc_buffer *bytes, unsigned field, const hc_buffer *content, hc_error *error)
{
    HC_TRY(hc_buffer_append_varint(bytes, field << WIRE_BITS | WIRE_SIZED, error));
    return hc_append_sized(bytes, hc_buffer_view(content), error);
}

/* Entries with the flag sort last, so they take a second pass. Of the hashes that share their top bits the first is
 * the smallest, and so has the highest rank. */
static hc_status pack_sparse(const hc_foreign_sketch *foreign, hc_buffer *packed, uint64_t *entries, hc_error *error)
{
    const uint64_t *hashes = hc_foreign_hashes_of(foreign);
    unsigned sparse_precision = foreign->precision + EXTRA_SPARSE_BITS;
    uint64_t last = 0;
    for (int with_rank = 0; with_rank <= 1; with_rank++)
        for (size_t i = 0; i < hc_foreign_hash_count(foreign); i++) {
            uint64_t entry = hc_register_of(hashes[i], sparse_precision);
            if ((entry % (1U << EXTRA_SPARSE_BITS) == 0) != with_rank ||
                (i && entry == hc_register_of(hashes[i - 1], sparse_precision)))
                continue;
            if (with_rank)
                entry = rank_flag(foreign->precision, sparse_precision) | entry >> EXTRA_SPARSE_BITS << RANK_BITS |
                        hc_rank_of(hashes[i], sparse_precision);
            HC_TRY(hc_buffer_append_varint(packed, entry - last, error));
            last = entry;
            ++*entries;
        }
    return HC_OK;
}

/* A small set always fits the sparse form, which BigQuery gives up at three quarters of the dense one's size. */
static hc_status put_state(hc_foreign_sketch *foreign, hc_buffer *state, hc_error *error)
{
    bool is_dense = foreign->ranks.size > 0;
    uint64_t entries = 0;
    if (!is_dense)
        HC_TRY(pack_sparse(foreign, &foreign->ranks, &entries, error));
    if (entries)
        HC_TRY(put_number(state, INNER_ENTRIES, entries, error));
    HC_TRY(put_number(state, INNER_PRECISION, foreign->precision, error));
    HC_TRY(put_number(state, INNER_SPARSE_PRECISION, foreign->precision + EXTRA_SPARSE_BITS, error));
    return put_sized(state, is_dense ? INNER_DENSE : INNER_SPARSE, &foreign->ranks, error);
}

static hc_status put_outer(const hc_foreign_sketch *foreign, uint64_t values, const hc_buffer *state, hc_buffer *bytes,
                           hc_error *error)
{
    HC_TRY(put_number(bytes, OUTER_ALGORITHM, HLL_PLUS_PLUS, error));
    HC_TRY(put_number(bytes, OUTER_VALUES, HC_MIN(values, INT64_MAX), error));
    HC_TRY(put_number(bytes, OUTER_VERSION, VERSION, error));
    if (foreign->id_types)
        HC_TRY(put_number(bytes, OUTER_TYPE, foreign->id_types == HC_IDS_INTEGER ? TYPE_INT64 : TYPE_BYTES, error));
    return put_sized(bytes, OUTER_STATE, state, error);
}

hc_status hc_bigquery_encode(hc_foreign_sketch *foreign, uint64_t values, hc_buffer *bytes, hc_error *error)
{
    HC_SCOPED(hc_buffer) state = {0};
    HC_TRY(put_state(foreign, &state, error));
    return put_outer(foreign, values, &state, bytes, error);
}

/* The fields of either message, by their numbers. The outer one's state takes the place 0, which no field has. */
typedef struct {
    uint64_t numbers[INNER_SPARSE + 1];
    hc_view contents[INNER_SPARSE + 1];
} message;

/* As protocol buffers demand, fields come in any order, and unknown ones are passed over. */
static hc_status take_message(hc_view bytes, message *found, hc_error *error)
{
    while (bytes.size) {
        uint64_t tag;
        uint64_t number = 0;
        hc_view content = {0};
        HC_TRY(hc_take_varint(&bytes, &tag, error));
        uint64_t field = tag >> WIRE_BITS;
        unsigned wire = tag % (1U << WIRE_BITS);
        if (!field || (wire > WIRE_SIZED && wire != WIRE_32_BITS))
            return hc_fail(error, HC_BAD_INPUT, "it is no protocol buffer");
        if (wire == WIRE_VARINT || wire == WIRE_SIZED)
            HC_TRY(hc_take_varint(&bytes, &number, error));
        if (wire != WIRE_VARINT)
            HC_TRY(hc_take(&bytes, wire == WIRE_SIZED ? number : wire == WIRE_64_BITS ? 8 : 4, &content, error));
        field = field == OUTER_STATE ? 0 : field;
        if (field < HC_LENGTH(found->numbers)) {
            found->numbers[field] = wire == WIRE_VARINT ? number : 0;
            found->contents[field] = content;
        }
    }
    return HC_OK;
}

/* The least hash that has this entry, which has its register and its rank at every precision up to p. */
static bool hash_of_entry(uint64_t entry, unsigned precision, unsigned sparse_precision, uint64_t *hash)
{
    uint64_t flag = rank_flag(precision, sparse_precision);
    if (entry < flag) {
        *hash = entry << (64 - sparse_precision);
        return entry >> sparse_precision == 0 && *hash << precision != 0;
    }
    uint64_t index = (entry - flag) >> RANK_BITS;
    unsigned rank = entry % (1U << RANK_BITS);
    if (index >> precision || rank == 0 || rank > 65 - sparse_precision)
        return false;
    *hash = index << (64 - precision) | UINT64_C(1) << (64 - sparse_precision) >> rank;
    return true;
}

static hc_status take_sparse(const message *state, hc_foreign_sketch *foreign, hc_error *error)
{
    hc_view packed = state->contents[INNER_SPARSE];
    uint64_t sparse_precision = state->numbers[INNER_SPARSE_PRECISION];
    if (packed.size && (sparse_precision < foreign->precision || sparse_precision > MOST_SPARSE_PRECISION))
        return hc_fail(error, HC_BAD_INPUT, "its sparse precision is %" PRIu64 ", not from %u to %d", sparse_precision,
                       foreign->precision, MOST_SPARSE_PRECISION);
    for (uint64_t entry = 0; packed.size;) {
        uint64_t step;
        uint64_t hash;
        HC_TRY(hc_take_varint(&packed, &step, error));
        entry += HC_MIN(step, UINT32_MAX);
        if (!hash_of_entry(entry, foreign->precision, (unsigned)sparse_precision, &hash))
            return hc_fail(error, HC_BAD_INPUT, "no hash has its sparse entry %" PRIu64, entry);
        HC_TRY(hc_buffer_append_le(&foreign->hashes, hash, sizeof hash, error));
    }
    if (hc_foreign_hash_count(foreign) != state->numbers[INNER_ENTRIES])
        return hc_fail(error, HC_BAD_INPUT, "it has %zu sparse entries, but says %" PRIu64,
                       hc_foreign_hash_count(foreign), state->numbers[INNER_ENTRIES]);
    foreign->has_only_ranks = true;
    return HC_OK;
}

static hc_status take_dense(const message *state, hc_foreign_sketch *foreign, hc_error *error)
{
    hc_view ranks = state->contents[INNER_DENSE];
    if (state->contents[INNER_SPARSE].size)
        return hc_fail(error, HC_BAD_INPUT, "it is both sparse and dense");
    if (ranks.size != (size_t)1 << foreign->precision)
        return hc_fail(error, HC_BAD_INPUT, "it has %zu registers, not 2^%u", ranks.size, foreign->precision);
    for (size_t i = 0; i < ranks.size; i++)
        if (ranks.data[i] > 65 - foreign->precision)
            return hc_fail(error, HC_BAD_INPUT, "register %zu holds %u, more than any rank", i, ranks.data[i]);
    return hc_buffer_append(&foreign->ranks, ranks.data, ranks.size, error);
}

hc_status hc_bigquery_decode(hc_view bytes, hc_foreign_sketch *foreign, hc_error *error)
{
    message outer = {0};
    message state = {0};
    HC_TRY(take_message(bytes, &outer, error));
    if (outer.numbers[OUTER_ALGORITHM] != HLL_PLUS_PLUS || !outer.contents[0].size)
        return hc_fail(error, HC_BAD_INPUT, "it holds no HLL++ state\n  import takes what HLL_COUNT.INIT returns");
    if (outer.numbers[OUTER_VERSION] != VERSION)
        return hc_fail(error, HC_BAD_INPUT, "its encoding is not of version %d", VERSION);
    HC_TRY(take_message(outer.contents[0], &state, error));
    uint64_t precision = state.numbers[INNER_PRECISION];
    if (precision < HC_BIGQUERY_LEAST_PRECISION || precision > MOST_PRECISION)
        return hc_fail(error, HC_BAD_INPUT, "its precision is %" PRIu64 ", not from %d to %d", precision,
                       HC_BIGQUERY_LEAST_PRECISION, MOST_PRECISION);
    foreign->precision = foreign->most_precision = (unsigned)precision;
    HC_TRY(state.contents[INNER_DENSE].size ? take_dense(&state, foreign, error) : take_sparse(&state, foreign, error));

    bool is_empty = !foreign->ranks.size && !foreign->hashes.size;
    if (is_empty && outer.numbers[OUTER_VALUES])
        return hc_fail(error, HC_BAD_INPUT, "it has seen values, but holds neither registers nor sparse entries");
    uint64_t type = outer.numbers[OUTER_TYPE];
    foreign->id_types = type == TYPE_INT64 ? HC_IDS_INTEGER : type == TYPE_BYTES ? HC_IDS_TEXT : 0;
    if (!foreign->id_types && !is_empty)
        return hc_fail(error, HC_BAD_INPUT,
                       "its values have the type %" PRIu64 ", not INT64 (%d), nor STRING or BYTES (%d)\n"
                       "  Cast the IDs to one of those before HLL_COUNT.INIT",
                       type, TYPE_INT64, TYPE_BYTES);
    return HC_OK;
}
