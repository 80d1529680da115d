#include "sketch/exact/encoding.h"

#include "base/cursor.h"
#include "sketch/runs/merge.h"

enum {
    DRAINED_AT_ONCE = 1 << 20,
    HASHES_CHECKED_AT_ONCE = 1 << 16,
    TEXTS_ADDED_AT_ONCE = 256,
    TABLE_BYTES_PER_BYTE = 2 /* about */
};

hc_status hc_exact_encoded_size(const hc_shape *shape, const hc_sketch *sketch, uint64_t *size, hc_error *error)
{
    hc_id_counts counts;
    HC_TRY(hc_exact_counts(shape, sketch, &counts, error));
    *size = hc_varint_size(counts.hashes + 1) + hc_varint_size(counts.texts) + hc_run_size(shape, counts);
    return HC_OK;
}

typedef struct {
    hc_buffer *bytes;
    const hc_drain *drain;
    hc_id_counts left;
} encoder;

static hc_status append_id(void *context, const hc_walked_id *id, hc_error *error)
{
    encoder *self = context;
    if (id->text.data) {
        HC_TRY(hc_buffer_append_varint(self->bytes, id->text.size, error));
        HC_TRY(hc_buffer_append(self->bytes, id->text.data, id->text.size, error));
    } else {
        HC_TRY(hc_buffer_append_le(self->bytes, id->hash, sizeof id->hash, error));
        if (--self->left.hashes == 0)
            HC_TRY(hc_buffer_append_varint(self->bytes, self->left.texts, error));
    }
    return self->drain && self->bytes->size >= DRAINED_AT_ONCE ? self->drain->empty(self->drain->context, error)
                                                               : HC_OK;
}

hc_status hc_exact_encode_in_steps(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes,
                                   const hc_drain *drain, hc_error *error)
{
    encoder self = {bytes, drain};
    HC_TRY(hc_exact_counts(shape, sketch, &self.left, error));
    HC_TRY(hc_buffer_append_varint(bytes, self.left.hashes + 1, error));
    if (!self.left.hashes)
        HC_TRY(hc_buffer_append_varint(bytes, self.left.texts, error));
    hc_run_list runs = {0};
    hc_status status = hc_exact_runs(shape, sketch, &runs, error);
    if (status == HC_OK)
        status = hc_walk_runs(shape, runs.items, runs.count, UINT64_MAX, append_id, &self, error);
    hc_run_list_cut(shape, &runs, 0);
    return status;
}

hc_status hc_exact_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error)
{
    if (sketch->form != HC_FORM_HASHES || hc_should_spill(shape, hc_exact_memory(sketch)))
        return hc_exact_encode_in_steps(shape, sketch, bytes, NULL, error);
    HC_TRY(hc_hash_set_encode(shape->budget, sketch, SIZE_MAX, bytes, error));
    return hc_buffer_append_varint(bytes, 0, error);
}

/* An encoding that has been checked. */
typedef struct {
    hc_view hashes;
    hc_view texts;
    uint64_t text_count;
} encoded_set;

static hc_status take_hashes(hc_view *cursor, hc_mapped_spool *within, hc_view *hashes, hc_error *error)
{
    HC_TRY(hc_take_unchecked_hashes(cursor, SIZE_MAX, hashes, error));
    size_t step = HASHES_CHECKED_AT_ONCE * sizeof(uint64_t);
    for (size_t at = 0; at < hashes->size; at += step) {
        /* With the first of the next step. */
        HC_TRY(hc_check_ascending((hc_view){hashes->data + at, HC_MIN(step + sizeof(uint64_t), hashes->size - at)},
                                  error));
        if (within)
            hc_spool_pass(within, hashes->data + at);
    }
    return HC_OK;
}

static hc_status take_set(hc_view *cursor, hc_mapped_spool *within, encoded_set *set, hc_error *error)
{
    HC_TRY(take_hashes(cursor, within, &set->hashes, error));
    HC_TRY(hc_take_shortest_varint(cursor, &set->text_count, error));
    set->texts = *cursor;
    hc_view previous = {0};
    for (uint64_t i = 0; i < set->text_count; i++) {
        hc_view text;
        HC_TRY(hc_take_sized(cursor, &text, error));
        if (i > 0 && hc_view_compare(previous, text) >= 0)
            return hc_fail(error, HC_BAD_INPUT, "an exact sketch's IDs are not in ascending order");
        previous = text;
        if (within)
            hc_spool_pass(within, text.data);
    }
    set->texts.size -= cursor->size;
    return HC_OK;
}

static hc_status fill_tables(const hc_shape *shape, encoded_set set, hc_sketch *sketch, hc_error *error)
{
    HC_TRY(hc_hash_set_add_list(shape->budget, sketch, set.hashes, error));
    while (set.texts.size) {
        hc_view texts[TEXTS_ADDED_AT_ONCE];
        size_t count = 0;
        while (count < HC_LENGTH(texts) && set.texts.size)
            HC_TRY(hc_take_sized(&set.texts, &texts[count++], error));
        HC_TRY(hc_exact_add_forms(shape, sketch, texts, count, error));
    }
    return HC_OK;
}

/* `spool` holds `bytes`, within which the set lies. */
static hc_status keep_as_run(const hc_shape *shape, const encoded_set *set, hc_spool *spool, hc_view bytes,
                             hc_sketch *sketch, hc_error *error)
{
    hc_sorted_run run = {spool,
                         (uint64_t)(set->hashes.data - bytes.data),
                         (uint64_t)(set->texts.data - bytes.data),
                         {set->hashes.size / sizeof(uint64_t), set->text_count, set->texts.size}};
    return hc_exact_add_runs(shape, sketch, &run, 1, error);
}

hc_status hc_exact_decode_in_place(const hc_shape *shape, hc_view *cursor, hc_mapped_spool *within, hc_sketch *sketch,
                                   hc_error *error)
{
    encoded_set set;
    hc_view bytes = *cursor;
    HC_TRY(take_set(cursor, within, &set, error));
    bytes.size -= cursor->size;
    if (within && bytes.size >= HC_LEAST_SPILLED)
        return keep_as_run(shape, &set, within->spool, within->bytes, sketch, error);
    if (!hc_should_spill(shape, TABLE_BYTES_PER_BYTE * bytes.size))
        return fill_tables(shape, set, sketch, error);
    hc_spool *copy;
    HC_TRY(hc_spool_create(shape->budget, bytes.size, true, &copy, error));
    hc_status status = hc_spool_append(copy, bytes, error);
    if (status == HC_OK)
        status = keep_as_run(shape, &set, copy, bytes, sketch, error);
    hc_spool_release(copy);
    return status;
}

hc_status hc_exact_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error)
{
    return hc_exact_decode_in_place(shape, cursor, NULL, sketch, error);
}
