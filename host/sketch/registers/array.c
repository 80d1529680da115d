/* The kinds with a fixed-size state. Each begins as a small set of hashes, which is exact, and becomes its array
 * with the first hash past the limit. So the form depends on the content alone. */
#include <math.h>

#include "base/cursor.h"
#include "base/memory/states.h"
#include "id/foreign/foreign.h"
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/sets/hash_set.h"

static const hc_array_state *array_of(const hc_shape *shape)
{
    return hc_kind_entry_of(shape->kind)->array;
}

/* Bitmaps are read in whole 64-bit words. */
size_t hc_array_size(const hc_shape *shape)
{
    return HC_MAX(((size_t)array_of(shape)->bits_in_memory << shape->precision) / 8, sizeof(uint64_t));
}

static void array_free(const hc_shape *shape, hc_sketch *sketch)
{
    if (sketch->form == HC_FORM_ARRAY)
        hc_state_free(shape->budget, sketch->state, hc_array_size(shape));
    else
        hc_hash_set_free(shape->budget, sketch);
}

static unsigned id_types_in(const uint64_t *hashes, size_t count)
{
    unsigned types = 0;
    for (size_t i = 0; i < count; i++)
        types |= hashes[i] & HC_BIGQUERY_TEXT_BIT ? HC_IDS_TEXT : HC_IDS_INTEGER;
    return types;
}

hc_status hc_sketch_add_id_types(const hc_shape *shape, const hc_sketch *sketch, unsigned *types, hc_error *error)
{
    if (shape->profile != HC_HASH_BIGQUERY)
        return HC_OK;
    *types |= sketch->id_types;
    hc_hash_block block;
    for (block.position = 0; sketch->form == HC_FORM_HASHES && hc_hash_set_next(sketch, &block);)
        *types |= id_types_in(block.hashes, block.count);
    if (*types != (HC_IDS_INTEGER | HC_IDS_TEXT))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "some IDs are integers and some are text, which BigQuery hashes differently and does not unite\n"
                   "  Give them one type: with --text-as int64 here, or with CAST there");
}

/* An array's `count` is the hashes since its floor was found. Finding it reads every register, so that waits until
 * enough hashes have come to pay for it. */
static void add_to_array(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count)
{
    const hc_array_state *array = array_of(shape);
    size_t first = 0;
    for (size_t i = 0; shape->profile == HC_HASH_POSTGRES && i < count; i++)
        if (hashes[i] == HC_POSTGRES_RANKLESS_HASH) {
            array->add(sketch->state, shape->precision, hashes + first, i - first);
            first = i + 1;
        }
    array->add(sketch->state, shape->precision, hashes + first, count - first);
    /* Its floor stays 0, so that no filter drops a hash whose type is still to be noted. */
    if (shape->profile == HC_HASH_BIGQUERY) {
        sketch->id_types |= id_types_in(hashes, count);
        return;
    }
    if (!array->floor)
        return;
    sketch->count += count;
    if (sketch->count >= (size_t)1 << shape->precision) {
        sketch->floor = array->floor(sketch->state, shape->precision);
        sketch->count = 0;
    }
}

static void add_set_to_array(const hc_shape *shape, hc_sketch *sketch, const hc_hash_set *set)
{
    hc_hash_block block;
    for (block.position = 0; hc_hash_set_next(set, &block);)
        add_to_array(shape, sketch, block.hashes, block.count);
}

hc_status hc_become_array(const hc_shape *shape, hc_sketch *sketch, hc_error *error)
{
    if (sketch->form == HC_FORM_ARRAY)
        return HC_OK;
    hc_sketch dense = {.form = HC_FORM_ARRAY};
    HC_TRY(hc_state_alloc(shape->budget, hc_array_size(shape), &dense.state, error));
    add_set_to_array(shape, &dense, sketch);
    hc_hash_set_free(shape->budget, sketch);
    *sketch = dense;
    return HC_OK;
}

static hc_status array_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                           hc_error *error)
{
    size_t taken = 0;
    if (sketch->form == HC_FORM_HASHES) {
        size_t limit = hc_small_set_limit(shape->kind, shape->precision);
        HC_TRY(hc_small_set_add(shape->budget, sketch, limit, hashes, count, &taken, error));
        if (sketch->count <= limit)
            return HC_OK;
        HC_TRY(hc_become_array(shape, sketch, error));
    }
    add_to_array(shape, sketch, hashes + taken, count - taken);
    return HC_OK;
}

static hc_status merge_small_set(const hc_shape *shape, hc_sketch *sketch, const hc_hash_set *other, hc_error *error)
{
    size_t limit = hc_small_set_limit(shape->kind, shape->precision);
    if (sketch->form == HC_FORM_HASHES && other->count <= limit) {
        HC_TRY(hc_hash_set_merge(shape->budget, sketch, other, error));
        return sketch->count <= limit ? HC_OK : hc_become_array(shape, sketch, error);
    }
    HC_TRY(hc_become_array(shape, sketch, error));
    add_set_to_array(shape, sketch, other);
    return HC_OK;
}

static hc_status array_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape,
                             const hc_sketch *other, hc_error *error)
{
    if (other->form == HC_FORM_HASHES)
        return merge_small_set(shape, sketch, other, error);
    HC_TRY(hc_become_array(shape, sketch, error));
    sketch->id_types |= other->id_types;
    if (other_shape->precision == shape->precision) {
        array_of(shape)->merge(sketch->state, other->state, shape->precision);
        sketch->floor = HC_MAX(sketch->floor, other->floor);
    } else {
        array_of(shape)->fold(sketch->state, shape->precision, other->state, other_shape->precision);
    }
    return HC_OK;
}

static hc_filter array_filter(const hc_shape *shape, const hc_sketch *sketch)
{
    /* A rank above the floor starts with that many zeros. A small set's floor is 0. */
    uint64_t rank_bits = UINT64_MAX >> shape->precision;
    return (hc_filter){rank_bits & ~(rank_bits >> sketch->floor), 0};
}

hc_reduction hc_sketch_reduction(const hc_shape *shape, const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_ARRAY ? array_of(shape)->reduction : HC_REDUCE_EMIT;
}

hc_reduction hc_dense_reduction(const hc_shape *shape)
{
    return array_of(shape) ? array_of(shape)->reduction : HC_REDUCE_EMIT;
}

void hc_sketch_absorb(const hc_shape *shape, hc_sketch *sketch, const uint32_t *words)
{
    const hc_array_state *array = array_of(shape);
    array->absorb(sketch->state, shape->precision, words);
    if (array->floor)
        sketch->floor = array->floor(sketch->state, shape->precision);
}

static hc_status refuse_full_bitmap(const hc_shape *shape, uint64_t values, hc_error *error)
{
    unsigned most = hc_kind_facts_of(HC_KIND_LINEAR)->most_precision;
    unsigned enough = shape->precision + 1;
    while (enough <= most && !hc_linear_can_hold(ldexp(1, (int)enough), (double)values))
        enough++;
    hc_error_set(error, "the linear bitmap of 2^%u bits is full, so it gives no estimate\n  ", shape->precision);
    if (enough > most)
        hc_error_append(error, "No bitmap is surely large enough: use --sketch hll");
    else if (values == 0)
        hc_error_append(error, "Count again with a higher -p (one bit for every ten IDs), or with --sketch hll");
    else
        hc_error_append(error, "Count again with -p %u, which is enough for %" PRIu64 " IDs, or with --sketch hll",
                        enough, values);
    return HC_BAD_INPUT;
}

static double clamp(double value, double least)
{
    return fmin(fmax(value, least), 0x1p64);
}

/* Bounds are rounded to the nearest count, which takes in half an ID too much at each end. Bounds that are only a few
 * IDs apart keep it: the estimate itself then moves in whole steps, and they would fail too often. */
static hc_estimate fit_to_whole_numbers(hc_estimate found)
{
    double excess = fmin(fmax((found.high - found.low - 5) / 8, 0), 0.5);
    return (hc_estimate){found.value, fmin(found.low + excess, found.value), found.high - excess, found.method};
}

static hc_status array_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                                hc_estimate *estimate, hc_error *error)
{
    HC_TRY(hc_sketch_add_id_types(shape, sketch, &(unsigned){0}, error));
    if (sketch->form == HC_FORM_HASHES) {
        *estimate = hc_exactly((double)sketch->count);
        return HC_OK;
    }
    const hc_kind_entry *kind = hc_kind_entry_of(shape->kind);
    hc_estimate found = kind->estimate(sketch->state, shape->precision, estimator);
    if (shape->kind == HC_KIND_LINEAR && isinf(found.value))
        return refuse_full_bitmap(shape, values, error);
    found = fit_to_whole_numbers(found);
    /* Our own array has outgrown its small set. One from another system may hold a single ID. */
    double least = shape->profile == HC_HASH_PHILOX ? (double)hc_small_set_limit(shape->kind, shape->precision) + 1 : 1;
    *estimate = (hc_estimate){clamp(found.value, least), clamp(found.low, least), clamp(found.high, least),
                              found.method ? found.method : kind->facts.name};
    return HC_OK;
}

static hc_status array_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    HC_TRY(hc_sketch_add_id_types(shape, sketch, &(unsigned){0}, error));
    if (sketch->form == HC_FORM_HASHES)
        return hc_hash_set_encode(shape->budget, sketch, SIZE_MAX, bytes, error);
    size_t size = hc_kind_full_size(shape->kind, shape->precision);
    HC_TRY(hc_buffer_append_varint(bytes, 0, error));
    const hc_array_code *code = hc_kind_entry_of(shape->kind)->code;
    if (code)
        return code->compress(sketch->state, shape->precision, bytes, error);
    if (!array_of(shape)->pack)
        return hc_buffer_append(bytes, sketch->state, size, error);
    HC_TRY(hc_buffer_reserve(bytes, bytes->size + size, error));
    array_of(shape)->pack(sketch->state, shape->precision, bytes->data + bytes->size);
    bytes->size += size;
    return shape->profile == HC_HASH_BIGQUERY ? hc_buffer_append_le(bytes, sketch->id_types, 1, error) : HC_OK;
}

static bool is_all_zero(hc_view bytes)
{
    return bytes.data[0] == 0 && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0;
}

static hc_status take_id_type(hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    uint64_t type;
    HC_TRY(hc_take_le(cursor, 1, &type, error));
    if (type != HC_IDS_INTEGER && type != HC_IDS_TEXT)
        return hc_fail(error, HC_BAD_INPUT, "the type of a sketch's IDs is unknown");
    sketch->id_types = type;
    return HC_OK;
}

static hc_status array_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    if (cursor->size == 0 || cursor->data[0] != 0)
        return hc_hash_set_decode(shape->budget, cursor, hc_small_set_limit(shape->kind, shape->precision), sketch,
                                  error);
    const hc_array_state *array = array_of(shape);
    hc_view packed;
    HC_TRY(hc_take(cursor, 1, &packed, error));
    const hc_array_code *code = hc_kind_entry_of(shape->kind)->code;
    if (code) {
        HC_TRY(hc_become_array(shape, sketch, error));
        return code->expand(cursor, shape->precision, sketch->state, error);
    }
    HC_TRY(hc_take(cursor, hc_kind_full_size(shape->kind, shape->precision), &packed, error));
    if (is_all_zero(packed))
        return hc_fail(error, HC_BAD_INPUT, "a sketch has registers, but all are empty");
    HC_TRY(hc_become_array(shape, sketch, error));
    if (array->unpack)
        array->unpack(packed.data, shape->precision, sketch->state);
    else
        memcpy(sketch->state, packed.data, packed.size);
    if (array->is_possible && !array->is_possible(sketch->state, shape->precision))
        return hc_fail(error, HC_BAD_INPUT, "a sketch's register holds a rank that no hash can have");
    return shape->profile == HC_HASH_BIGQUERY ? take_id_type(cursor, sketch, error) : HC_OK;
}

const uint8_t *hc_sketch_ranks(const hc_sketch *sketch)
{
    return sketch->form == HC_FORM_ARRAY ? sketch->state : NULL;
}

hc_status hc_sketch_merge_ranks(const hc_shape *shape, hc_sketch *sketch, const uint8_t *ranks, hc_error *error)
{
    if (is_all_zero((hc_view){ranks, hc_array_size(shape)}))
        return HC_OK;
    HC_TRY(hc_become_array(shape, sketch, error));
    hc_max_ranks.merge(sketch->state, ranks, shape->precision);
    return HC_OK;
}

const hc_family hc_array_family = {array_free,     array_add,    array_merge, array_filter,
                                   array_estimate, array_encode, array_decode};
