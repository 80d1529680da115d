#include "sketch/sets/compact_set.h"

#include "base/cursor.h"
#include "sketch/family.h"

enum {
    /* With this many slots for each hash, nearly every hash finds its first slot free, and no branch is missed. */
    SLOT_BITS_PER_HASH = 4,
    LEAST_SLOT_BITS = 11,
    MOST_BUILT_IN_PLACE = 32, /* for a longer list, the arena might start a chunk that is not needed */
    /* A list is read again whenever hashes come. When many come and few are new, a table is quicker. */
    LEAST_FOR_TABLE = 2048,
    HASHES_PER_NEW_FOR_TABLE = 4
};

static size_t most_in_list(const hc_shape *shape)
{
    size_t most = shape->kind == HC_KIND_EXACT ? SIZE_MAX
                  : shape->kind == HC_KIND_KMV ? (size_t)1 << shape->precision
                                               : hc_small_set_limit(shape->kind, shape->precision);
    return HC_MIN(most, HC_MOST_IN_COMPACT_SET);
}

static unsigned slot_bits_for(size_t hashes, unsigned most)
{
    unsigned bits = 64 - (unsigned)__builtin_clzll(HC_MAX(hashes, 2) - 1) + SLOT_BITS_PER_HASH;
    return HC_MIN(HC_MAX(bits, LEAST_SLOT_BITS), most);
}

static void forget_places(hc_set_builder *builder)
{
    memset(builder->places, 0, sizeof *builder->places << builder->most_slot_bits);
    builder->first_place = 1;
}

void hc_set_builder_init(hc_set_builder *builder, const hc_shape *shape)
{
    builder->most = most_in_list(shape);
    builder->most_slot_bits = slot_bits_for(builder->most, HC_SET_BUILDER_BITS);
    builder->first_place = 1;
}

/* Appends the hashes that the list does not hold yet, until it has more than `most`. Returns how many it looked at. */
static inline size_t append_new(hc_set_builder *builder, unsigned slot_bits, uint64_t *list, size_t *list_size,
                                const uint64_t *hashes, size_t count)
{
    size_t first = builder->first_place;
    size_t most = builder->most;
    size_t size = *list_size;
    size_t at = 0;
    /* Slots are found well before they are stored to, for the reason that base/counting_sort.h gives. */
    size_t next_slot = count ? hashes[0] * HC_SPREAD >> (64 - slot_bits) : 0;
    size_t later_slot = count > 1 ? hashes[1] * HC_SPREAD >> (64 - slot_bits) : 0;
    for (; at < count && size <= most; at++) {
        uint64_t hash = hashes[at];
        size_t slot = next_slot;
        next_slot = later_slot;
        later_slot = hashes[HC_MIN(at + 2, count - 1)] * HC_SPREAD >> (64 - slot_bits);
        while (__builtin_expect(builder->places[slot] >= first, 0) && list[builder->places[slot] - first] != hash)
            slot = (slot + 1) & (((size_t)1 << slot_bits) - 1);
        if (__builtin_expect(builder->places[slot] < first, 1)) {
            builder->places[slot] = (uint16_t)(first + size);
            list[size++] = hash;
        }
    }
    *list_size = size;
    return at;
}

static inline hc_status keep_list(const hc_shape *shape, hc_sketch *sketch, const void *list, size_t size,
                                  hc_arena *arena, hc_error *error)
{
    void *copy;
    if (!size)
        return HC_OK;
    HC_TRY(hc_arena_take(shape->budget, arena, size * sizeof(uint64_t), &copy, error));
    *sketch = hc_borrowed_set(memcpy(copy, list, size * sizeof(uint64_t)), size);
    return HC_OK;
}

static hc_status outgrow_list(const hc_shape *shape, hc_sketch *sketch, uint64_t *list, size_t size, hc_error *error)
{
    *sketch = hc_borrowed_set(list, size);
    bool is_past_small =
        hc_kind_entry_of(shape->kind)->array && size > hc_small_set_limit(shape->kind, shape->precision);
    hc_status status =
        is_past_small ? hc_become_array(shape, sketch, error) : hc_hash_set_own(shape->budget, sketch, error);
    /* It must not go on borrowing the builder's list. */
    if (status != HC_OK)
        *sketch = (hc_sketch){0};
    return status;
}

hc_status hc_sketch_add_compactly(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                                  hc_set_builder *builder, hc_arena *arena, hc_error *error)
{
    if (shape->counts_rows || !hc_is_compact(sketch))
        return hc_sketch_add(shape, sketch, hashes, count, error);
    size_t known = sketch->state ? sketch->count : 0;
    if (!count)
        return keep_list(shape, sketch, sketch->state, known, arena, error);

    if (builder->first_place + builder->most >= UINT16_MAX)
        forget_places(builder);
    unsigned slot_bits = slot_bits_for(known + count, builder->most_slot_bits);
    void *list = builder->list;
    bool is_in_place = known + count <= HC_MIN(builder->most, MOST_BUILT_IN_PLACE);
    if (is_in_place)
        HC_TRY(hc_arena_take(shape->budget, arena, (known + count) * sizeof *hashes, &list, error));
    size_t size = 0;
    append_new(builder, slot_bits, list, &size, sketch->state, known);
    size_t taken = append_new(builder, slot_bits, list, &size, hashes, count);
    builder->first_place += (uint32_t)size;
    if (is_in_place) {
        hc_arena_give_back(arena, (known + count - size) * sizeof *hashes);
        *sketch = hc_borrowed_set(list, size);
        return HC_OK;
    }
    bool mostly_repeats = count >= LEAST_FOR_TABLE && (size - known) * HASHES_PER_NEW_FOR_TABLE < count;
    if (size <= builder->most && !mostly_repeats)
        return keep_list(shape, sketch, builder->list, size, arena, error);
    HC_TRY(outgrow_list(shape, sketch, builder->list, size, error));
    return hc_sketch_add(shape, sketch, hashes + taken, count - taken, error);
}

hc_status hc_sketch_decode_compactly(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_arena *arena,
                                     hc_error *error)
{
    hc_view rest = *cursor;
    hc_view list;
    uint64_t size_plus_one;
    HC_TRY(hc_take_shortest_varint(&rest, &size_plus_one, error));
    if (shape->kind == HC_KIND_EXACT || size_plus_one - 1 > most_in_list(shape))
        return hc_sketch_decode(shape, cursor, sketch, error);
    HC_TRY(hc_take_hash_list(cursor, SIZE_MAX, &list, error));
    return arena ? keep_list(shape, sketch, list.data, list.size / sizeof(uint64_t), arena, error) : HC_OK;
}
