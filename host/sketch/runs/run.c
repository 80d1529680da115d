#include "sketch/runs/run.h"

#include <stdlib.h>

#include "base/key_order.h"

enum {
    WRITTEN_AT_ONCE = 128 << 10,
    /* The scratch memory for sorting one slice. A larger slice would leave the cache, and gain little. */
    ROOM_PER_SLICE = 8,
    LEAST_SLICE_BYTES = 256 << 10,
    MOST_SLICE_BYTES = 32 << 20,
    SORTING_BYTES_PER_TEXT = 40, /* a pointer, and what hc_sort_by_key takes */
    SPELLED_UUID_SIZE = sizeof(uint32_t) + sizeof(hc_uuid_form)
};

hc_id_counts hc_run_list_counts(const hc_sorted_run *runs, size_t count)
{
    hc_id_counts sum = {0};
    for (size_t i = 0; i < count; i++)
        sum = (hc_id_counts){sum.hashes + runs[i].counts.hashes, sum.texts + runs[i].counts.texts,
                             sum.text_bytes + runs[i].counts.text_bytes};
    return sum;
}

static hc_status count_up_to(const hc_shape *shape, const hc_sorted_run *run, uint64_t last, uint64_t *count,
                             hc_error *error)
{
    *count = last == UINT64_MAX ? run->counts.hashes : 0;
    for (uint64_t end = run->counts.hashes; *count < end;) {
        uint64_t middle = *count + (end - *count) / 2;
        uint64_t hash;
        HC_TRY(hc_spool_read(run->spool, run->hashes_at + hc_run_size(shape, (hc_id_counts){middle}), sizeof hash,
                             &hash, error));
        if (hash <= last)
            *count = middle + 1;
        else
            end = middle;
    }
    return HC_OK;
}

hc_status hc_run_within(const hc_shape *shape, const hc_sorted_run *run, uint64_t first, uint64_t last,
                        hc_sorted_run *part, hc_error *error)
{
    uint64_t start = 0;
    uint64_t end;
    if (first)
        HC_TRY(count_up_to(shape, run, first - 1, &start, error));
    HC_TRY(count_up_to(shape, run, last, &end, error));
    *part = *run;
    part->hashes_at += hc_run_size(shape, (hc_id_counts){start});
    part->counts = last == UINT64_MAX ? run->counts : (hc_id_counts){0};
    part->counts.hashes = end - start;
    return HC_OK;
}

hc_status hc_run_list_add(const hc_shape *shape, hc_run_list *list, const hc_sorted_run *runs, size_t count,
                          hc_error *error)
{
    if (list->count + count > list->capacity) {
        size_t capacity = list->count + list->count / 2 + count;
        hc_sorted_run *items = capacity <= UINT32_MAX ? realloc(list->items, capacity * sizeof *items) : NULL;
        if (!items)
            return hc_fail_no_memory(error);
        hc_budget_overdraw(shape->budget, (capacity - list->capacity) * sizeof *items);
        *list = (hc_run_list){items, list->count, (uint32_t)capacity};
    }
    for (size_t i = 0; i < count; i++) {
        list->items[list->count++] = runs[i];
        hc_spool_retain(runs[i].spool);
    }
    return HC_OK;
}

void hc_run_list_cut(const hc_shape *shape, hc_run_list *list, size_t count)
{
    while (list->count > count)
        hc_spool_release(list->items[--list->count].spool);
    if (count || !list->items)
        return;
    hc_budget_give_back(shape->budget, list->capacity * sizeof *list->items);
    free(list->items);
    *list = (hc_run_list){0};
}

hc_status hc_run_writer_begin(hc_run_writer *writer, const hc_shape *shape, uint64_t most_bytes, bool to_disk,
                              hc_error *error)
{
    *writer = (hc_run_writer){shape};
    return hc_spool_create(shape->budget, most_bytes, to_disk || hc_should_spill(shape, most_bytes), &writer->run.spool,
                           error);
}

static hc_status write_out(hc_run_writer *writer, hc_error *error)
{
    hc_view bytes = hc_buffer_view(&writer->bytes);
    writer->bytes.size = 0;
    return hc_spool_append(writer->run.spool, bytes, error);
}

hc_status hc_run_put_hash(hc_run_writer *writer, uint64_t hash, uint64_t rows, hc_error *error)
{
    /* Both words are written, the second perhaps only into the padding. */
    HC_TRY(hc_buffer_reserve(&writer->bytes, writer->bytes.size + sizeof hash + sizeof rows, error));
    uint8_t *at = writer->bytes.data + writer->bytes.size;
    memcpy(at, &hash, sizeof hash);
    memcpy(at + sizeof hash, &rows, sizeof rows);
    writer->bytes.size += sizeof hash + hc_rows_size(writer->shape);
    writer->run.counts.hashes++;
    return writer->bytes.size < WRITTEN_AT_ONCE ? HC_OK : write_out(writer, error);
}

hc_status hc_run_put_text(hc_run_writer *writer, hc_view text, uint64_t rows, hc_error *error)
{
    size_t before = writer->bytes.size;
    HC_TRY(hc_buffer_append_varint(&writer->bytes, text.size, error));
    HC_TRY(hc_buffer_append(&writer->bytes, text.data, text.size, error));
    if (writer->shape->counts_rows)
        HC_TRY(hc_buffer_append_le(&writer->bytes, rows, sizeof rows, error));
    writer->run.counts.texts++;
    writer->run.counts.text_bytes += writer->bytes.size - before;
    return writer->bytes.size < WRITTEN_AT_ONCE ? HC_OK : write_out(writer, error);
}

hc_status hc_run_writer_end(hc_run_writer *writer, hc_status status, hc_run_list *list, hc_error *error)
{
    hc_sorted_run *run = &writer->run;
    if (status == HC_OK)
        status = write_out(writer, error);
    if (status == HC_OK) {
        hc_spool_seal(run->spool);
        run->texts_at = hc_run_size(writer->shape, run->counts) - run->counts.text_bytes;
        status = hc_run_list_add(writer->shape, list, run, 1, error);
    }
    hc_spool_release(run->spool);
    hc_buffer_free(&writer->bytes);
    return status;
}

hc_status hc_run_of_sorted(const hc_shape *shape, hc_view hashes, bool to_disk, hc_run_list *list, hc_error *error)
{
    hc_run_writer writer;
    hc_status status = hc_run_writer_begin(&writer, shape, hashes.size, to_disk, error);
    if (status == HC_OK)
        status = hc_spool_append(writer.run.spool, hashes, error);
    writer.run.counts.hashes = hashes.size / sizeof(uint64_t);
    return hc_run_writer_end(&writer, status, list, error);
}

typedef struct {
    hc_buffer memory;
    hc_buffer spare; /* for sorting hashes. Apart, since the pool has blocks for halves of what it has none for */
    size_t most;     /* IDs */
} slice;

/* Sorting is what frees memory, so it goes on even when there is no room. */
static hc_status slice_create(const hc_shape *shape, size_t count, size_t bytes_per_id, size_t spare_per_id,
                              slice *made, hc_error *error)
{
    uint64_t share = hc_budget_room(shape->budget) / ROOM_PER_SLICE;
    made->most = HC_MIN(count, HC_MIN(HC_MAX(share, LEAST_SLICE_BYTES), MOST_SLICE_BYTES) / bytes_per_id);
    made->memory = (hc_buffer){.pool = shape->budget ? shape->budget->pool : NULL};
    made->spare = made->memory;
    hc_status status = hc_buffer_reserve(&made->memory, made->most * (bytes_per_id - spare_per_id), error);
    if (status == HC_OK && spare_per_id &&
        (status = hc_buffer_reserve(&made->spare, made->most * spare_per_id, error)) != HC_OK)
        hc_buffer_free(&made->memory);
    hc_budget_overdraw(shape->budget, made->memory.capacity + made->spare.capacity);
    return status;
}

static void slice_destroy(const hc_shape *shape, slice *used)
{
    hc_budget_give_back(shape->budget, used->memory.capacity + used->spare.capacity);
    hc_buffer_free(&used->spare);
    hc_buffer_free(&used->memory);
}

static hc_status run_of_repeats(const hc_shape *shape, const uint64_t *sorted, size_t count, bool to_disk,
                                hc_run_list *list, hc_error *error)
{
    size_t distinct = 1;
    for (size_t i = 1; i < count; i++)
        distinct += sorted[i] != sorted[i - 1];
    hc_run_writer writer;
    hc_status status =
        hc_run_writer_begin(&writer, shape, hc_run_size(shape, (hc_id_counts){distinct}), to_disk, error);
    /* A repeat writes its pair over again, since a branch on that could not be predicted. */
    struct {
        uint64_t hash;
        uint64_t rows;
    } pairs[2048];
    size_t filled = 0;
    uint64_t rows = 0;
    for (size_t i = 0; i < count && status == HC_OK; i++) {
        bool is_last = i + 1 == count || sorted[i + 1] != sorted[i];
        pairs[filled].hash = sorted[i];
        pairs[filled].rows = ++rows;
        rows &= (uint64_t)is_last - 1;
        filled += is_last;
        if (filled == HC_LENGTH(pairs) || i + 1 == count) {
            status =
                hc_spool_append(writer.run.spool, (hc_view){(const uint8_t *)pairs, filled * sizeof *pairs}, error);
            filled = 0;
        }
    }
    writer.run.counts.hashes = distinct;
    return hc_run_writer_end(&writer, status, list, error);
}

static hc_status run_of_slice(const hc_shape *shape, const slice *room, size_t count, bool to_disk, hc_run_list *list,
                              hc_error *error)
{
    uint64_t *hashes = (uint64_t *)room->memory.data;
    hc_sort_hashes(hashes, (uint64_t *)room->spare.data, count);
    if (shape->counts_rows)
        return run_of_repeats(shape, hashes, count, to_disk, list, error);
    size_t distinct = hc_drop_repeats(hashes, count);
    return hc_run_of_sorted(shape, (hc_view){(uint8_t *)hashes, distinct * sizeof *hashes}, to_disk, list, error);
}

hc_status hc_runs_of_hashes(const hc_shape *shape, const hc_hash_set *sets, size_t set_count, bool to_disk,
                            hc_run_list *list, hc_error *error)
{
    size_t total = 0;
    for (size_t i = 0; i < set_count; i++)
        total += sets[i].count;
    if (!total)
        return HC_OK;
    slice room;
    HC_TRY(slice_create(shape, total, 2 * sizeof(uint64_t), sizeof(uint64_t), &room, error));
    uint64_t *hashes = (uint64_t *)room.memory.data;
    size_t count = 0;
    hc_status status = HC_OK;
    hc_hash_block block;
    for (const hc_hash_set *set = sets; set < sets + set_count; set++)
        for (block.position = 0; status == HC_OK && hc_hash_set_next(set, &block); count += block.count) {
            if (count + block.count > room.most) {
                status = run_of_slice(shape, &room, count, to_disk, list, error);
                count = 0;
            }
            memcpy(hashes + count, block.hashes, block.count * sizeof *hashes);
        }
    if (status == HC_OK)
        status = run_of_slice(shape, &room, count, to_disk, list, error);
    slice_destroy(shape, &room);
    return status;
}

static hc_view text_of_entry(const uint8_t *entry)
{
    return (hc_view){entry + sizeof(uint32_t), hc_load_le32(entry)};
}

/* The entries are laid out as those of an hc_text_set. */
static hc_status run_of_entries(const hc_shape *shape, const uint8_t **entries, size_t count, bool to_disk,
                                hc_run_list *list, hc_error *error)
{
    uint64_t size = count * hc_rows_size(shape);
    for (size_t i = 0; i < count; i++)
        size += hc_varint_size(text_of_entry(entries[i]).size) + text_of_entry(entries[i]).size;
    hc_sort_by_key(&(hc_key_order){sizeof(uint32_t), 1, 1, NULL, true}, (void *)entries, count);
    hc_run_writer writer;
    hc_status status = hc_run_writer_begin(&writer, shape, size, to_disk, error);
    for (size_t i = 0; i < count && status == HC_OK; i++) {
        __builtin_prefetch(entries[HC_MIN(i + 16, count - 1)]);
        hc_view text = text_of_entry(entries[i]);
        status = hc_run_put_text(&writer, text, shape->counts_rows ? hc_load_le64(text.data + text.size) : 1, error);
    }
    return hc_run_writer_end(&writer, status, list, error);
}

hc_status hc_runs_of_texts(const hc_shape *shape, const hc_text_set *set, bool to_disk, hc_run_list *list,
                           hc_error *error)
{
    if (!set->count)
        return HC_OK;
    slice room;
    HC_TRY(slice_create(shape, set->count, SORTING_BYTES_PER_TEXT, 0, &room, error));
    const uint8_t **entries = (const uint8_t **)room.memory.data;
    hc_status status = HC_OK;
    for (size_t position = 0; status == HC_OK && position < set->entries_size;) {
        size_t count = 0;
        while (count < room.most && position < set->entries_size)
            entries[count++] = hc_text_set_next(set, &position).data - sizeof(uint32_t);
        status = run_of_entries(shape, entries, count, to_disk, list, error);
    }
    slice_destroy(shape, &room);
    return status;
}

hc_status hc_runs_of_uuids(const hc_shape *shape, const hc_uuid_set *set, bool to_disk, hc_run_list *list,
                           hc_error *error)
{
    if (!set->count)
        return HC_OK;
    slice room;
    HC_TRY(slice_create(shape, set->count, SORTING_BYTES_PER_TEXT + SPELLED_UUID_SIZE, 0, &room, error));
    const uint8_t **entries = (const uint8_t **)room.memory.data;
    hc_status status = HC_OK;
    for (size_t position = 0, left = set->count; status == HC_OK && left;) {
        uint8_t *entry = (uint8_t *)(entries + room.most);
        size_t count = 0;
        for (hc_packed_uuid uuid; count < room.most && hc_uuid_set_next(set, &position, &uuid); left--) {
            memcpy(entry, &(uint32_t){sizeof(hc_uuid_form)}, sizeof(uint32_t));
            hc_form_of_packed_uuid(uuid, (hc_uuid_form *)(entry + sizeof(uint32_t)));
            entries[count++] = entry;
            entry += SPELLED_UUID_SIZE;
        }
        status = run_of_entries(shape, entries, count, to_disk, list, error);
    }
    slice_destroy(shape, &room);
    return status;
}
