/* From the caller's IDs to a counter's sketch, through the identity rules and the hash that files go through. */
#include "engine/counter/intake.h"

#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "engine/aggregate/sink.h"
#include "id/canonical.h"
#include "id/foreign/foreign.h"
#include "id/staged_forms.h"

enum {
    BLOCK = 1024,          /* IDs at a time: they and their hashes stay in the first-level cache */
    TEXT_BLOCK = 256,      /* the same for texts and their copies */
    FIRST_QUEUE = 3,       /* with the cell, it fills a 64-byte block of malloc */
    QUEUE_GROWTH = 4,      /* a counter of few IDs keeps a short queue */
    LONGEST_QUEUE = BLOCK, /* among many counters, a flush pays for reading all the registers from memory */
    LONGEST_QUEUED_TEXT = 256,
    FEWEST_UNQUEUED = HC_PHILOX_STEP
};

static const hc_type signed_type = {HC_STORED_INT64, HC_MEANS_ITSELF, sizeof(int64_t), 0};
static const hc_type unsigned_type = {HC_STORED_INT64, HC_MEANS_UNSIGNED, sizeof(uint64_t), 0};

static hc_status grow_queue(hc_counter *counter, hc_error *error)
{
    size_t capacity = counter->body ? HC_MIN(QUEUE_GROWTH * (counter->queue_capacity + 1), LONGEST_QUEUE) : FIRST_QUEUE;
    hc_counter_body *body = HC_TRY_ALLOC(realloc(counter->body, sizeof *body + capacity * sizeof *body->queue), error);
    if (!counter->body)
        body->cell = (hc_cell){0};
    counter->body = body;
    counter->queue_capacity = (uint16_t)capacity;
    return HC_OK;
}

hc_status hc_counter_need_body(hc_counter *counter, hc_error *error)
{
    return counter->body ? HC_OK : grow_queue(counter, error);
}

/* At most BLOCK of what hc_id_counters gives. */
static hc_status sketch_counters(hc_counter *counter, const uint8_t *counters, size_t count, hc_error *error)
{
    HC_TRY(hc_counter_need_body(counter, error));
    hc_shape shape = hc_counter_shape(counter);
    hc_cell *cell = &counter->body->cell;
    uint64_t hashes[BLOCK];
    size_t kept = 0;
    if (shape.profile == HC_HASH_PHILOX)
        kept = hc_hash_and_filter(counter->isa, counters, count, shape.seed, hc_sketch_filter(&shape, &cell->sketch),
                                  hashes);
    for (size_t i = 0; shape.profile != HC_HASH_PHILOX && i < count; i++) {
        hashes[kept] = hc_load_le64(counters + 8 * i);
        kept += shape.profile != HC_HASH_DATASKETCHES || hashes[kept] != HC_DATASKETCHES_NO_ID;
    }
    cell->values += count;
    return hc_sketch_add(&shape, &cell->sketch, hashes, kept, error);
}

/* For `exact`: adds all but the whole numbers as forms, and leaves those as the first `count` counters. */
static hc_status sketch_forms(hc_counter *counter, hc_identifier *identifier, const hc_values *values,
                              uint64_t *counters, size_t *count, hc_error *error)
{
    HC_SCOPED(hc_staged_forms) forms = {0};
    HC_TRY(hc_counter_need_body(counter, error));
    *count = 0;
    for (size_t i = 0; i < values->count; i++) {
        bool is_whole = false;
        HC_TRY(hc_stage_unless_whole(&forms, identifier, values, i, 0, &is_whole, &counters[*count], error));
        *count += is_whole;
    }
    if (forms.count) {
        hc_shape shape = hc_counter_shape(counter);
        counter->body->cell.values += forms.count;
        HC_TRY(hc_sketch_add_forms(&shape, &counter->body->cell.sketch, hc_staged_views(&forms), forms.count, error));
    }
    return HC_OK;
}

static hc_status identify_and_sketch(hc_counter *counter, hc_identifier *identifier, const hc_values *values,
                                     hc_error *error)
{
    uint64_t space[BLOCK];
    const void *counters = space;
    size_t count = values->count;
    hc_shape shape = hc_counter_shape(counter);
    if (hc_needs_forms(&shape, values->type))
        HC_TRY(sketch_forms(counter, identifier, values, space, &count, error));
    else
        HC_TRY(hc_id_counters(identifier, values, space, &counters, error));
    return sketch_counters(counter, counters, count, error);
}

/* At most BLOCK values, which need their padding. `first` is the index in the caller's array, for a message. */
static hc_status sketch_values(hc_counter *counter, const hc_values *values, size_t first, hc_error *error)
{
    hc_identifier identifier = hc_counter_identifier(counter);
    hc_status status = identify_and_sketch(counter, &identifier, values, error);
    if (status == HC_BAD_INPUT)
        hc_error_prepend(error, "the ID at index %zu: ", first + identifier.failed_index);
    hc_identifier_free(&identifier);
    return status;
}

static hc_status sketch_integers(hc_counter *counter, hc_type type, const uint64_t *ids, size_t count, hc_error *error)
{
    bool are_counters = counter->profile == HC_HASH_PHILOX && type.meaning == HC_MEANS_ITSELF;
    for (size_t done = 0; done < count; done += BLOCK) {
        hc_values block = {type, (const uint8_t *)(ids + done), HC_MIN(count - done, BLOCK)};
        if (are_counters) {
            HC_TRY(sketch_counters(counter, block.data, block.count, error));
            continue;
        }
        uint8_t padded[BLOCK * sizeof *ids + HC_PADDING];
        block.data = memcpy(padded, block.data, block.count * sizeof *ids);
        HC_TRY(sketch_values(counter, &block, done, error));
    }
    return HC_OK;
}

hc_status hc_counter_flush(hc_counter *counter, hc_error *error)
{
    size_t count = counter->queued;
    counter->queued = 0;
    return count ? sketch_integers(counter, signed_type, counter->body->queue, count, error) : HC_OK;
}

/* A full queue touches nearly every line of a few registers. In order, they come sooner than one miss at a time. */
static void prefetch_registers(const hc_counter *counter)
{
    const uint8_t *ranks = counter->kind == HC_KIND_HLL ? hc_sketch_ranks(&counter->body->cell.sketch) : NULL;
    size_t lines = ((size_t)1 << counter->precision) / HC_CACHE_LINE;
    for (size_t line = 0; ranks && lines <= LONGEST_QUEUE && line < lines; line++)
        __builtin_prefetch(ranks + line * HC_CACHE_LINE, 1);
}

/* For a full queue: lengthens it, or flushes it. */
static hc_status make_room(hc_counter *counter, hc_error *error)
{
    if (counter->queue_capacity < LONGEST_QUEUE)
        return grow_queue(counter, error);
    prefetch_registers(counter);
    return hc_counter_flush(counter, error);
}

/* Under our own hash, and for any kind but `exact`, an ID's counter (id/identity.h) may stand in for it here. */
HC_ALWAYS_INLINE hc_status enqueue(hc_counter *counter, uint64_t id, hc_error *error)
{
    if (__builtin_expect(counter->queued == counter->queue_capacity, 0))
        HC_TRY(make_room(counter, error));
    uint64_t *place = &counter->body->queue[counter->queued++];
    *place = id;
    __builtin_prefetch(place + 8, 1); /* the CPU cannot follow the queues of many counters */
    return HC_OK;
}

hc_status hc_counter_add_integer(hc_counter *counter, int64_t id, hc_error *error)
{
    return enqueue(counter, (uint64_t)id, error);
}

hc_status hc_counter_add_integers(hc_counter *counter, const int64_t *ids, size_t count, hc_error *error)
{
    if (count >= FEWEST_UNQUEUED)
        return sketch_integers(counter, signed_type, (const uint64_t *)ids, count, error);
    for (size_t i = 0; i < count; i++)
        HC_TRY(enqueue(counter, (uint64_t)ids[i], error));
    return HC_OK;
}

hc_status hc_counter_add_queue(hc_counter *counter, const hc_counter *other, hc_error *error)
{
    return hc_counter_add_integers(counter, (const int64_t *)other->body->queue, other->queued, error);
}

hc_status hc_counter_add_unsigned(hc_counter *counter, const uint64_t *ids, size_t count, hc_error *error)
{
    return sketch_integers(counter, unsigned_type, ids, count, error);
}

hc_status hc_counter_add_nulls(hc_counter *counter, uint64_t count, hc_error *error)
{
    hc_shape shape = hc_counter_shape(counter);
    HC_TRY(hc_counter_need_body(counter, error));
    return hc_cell_absorb(&shape, &counter->body->cell, &(hc_cell){.nulls = count}, error);
}

hc_status hc_pad_texts(hc_view *texts, size_t count, hc_buffer *copies, hc_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += texts[i].size;
    HC_TRY(hc_buffer_reserve(copies, total, error));
    uint8_t *next = copies->data;
    for (size_t i = 0; i < count; i++) {
        size_t size = texts[i].size;
        hc_copy_text(next, texts[i].data, size);
        texts[i].data = next;
        next += size;
    }
    return HC_OK;
}

hc_status hc_counter_add_texts(hc_counter *counter, const char *const *ids, const size_t *sizes, size_t count,
                               hc_error *error)
{
    HC_SCOPED(hc_buffer) copies = {0};
    for (size_t done = 0; done < count; done += TEXT_BLOCK) {
        hc_view texts[TEXT_BLOCK + HC_PADDING / sizeof(hc_view)];
        hc_values block = {HC_TYPE_TEXT, (const uint8_t *)texts, HC_MIN(count - done, TEXT_BLOCK)};
        for (size_t i = 0; i < block.count; i++)
            texts[i] = (hc_view){(const uint8_t *)ids[done + i], sizes[done + i]};
        HC_TRY(hc_pad_texts(texts, block.count, &copies, error));
        HC_TRY(sketch_values(counter, &block, done, error));
    }
    return HC_OK;
}

hc_status hc_counter_add_text(hc_counter *counter, const char *id, size_t size, hc_error *error)
{
    if (size > LONGEST_QUEUED_TEXT || counter->profile != HC_HASH_PHILOX || counter->kind == HC_KIND_EXACT)
        return hc_counter_add_texts(counter, &id, &size, 1, error);
    uint8_t padded[LONGEST_QUEUED_TEXT + HC_PADDING];
    hc_copy_text(padded, (const uint8_t *)id, size);
    hc_identifier identifier = hc_counter_identifier(counter);
    hc_id found;
    hc_status status =
        hc_id_of_value(&identifier, HC_TYPE_TEXT, (const uint8_t *)&(hc_view){padded, size}, &found, error);
    if (status == HC_OK)
        status = enqueue(counter, hc_id_counter(&found), error);
    hc_identifier_free(&identifier);
    return status;
}
