#include "input/parquet/lookup.h"

#include <stdlib.h>

#define NO_ENTRY UINT64_MAX

/* The two leaves lie in one list, so their entries go side by side: an element, or a row's empty or null list. */
struct hc_pq_lookup_cursor {
    hc_pq_row_cursor keys;
    hc_pq_row_cursor values;
    hc_view wanted;
    hc_buffer of_dictionary; /* for each of the keys' entries, 1 if it is the wanted one */

    /* The block of keys that has been decoded. */
    uint64_t block_start;
    size_t block_size;
    size_t next; /* in the block */
    uint64_t rows_begun;
    uint32_t repetitions[HC_BATCH_ROWS + HC_PQ_UNPACK_SLACK]; /* 0 where a row begins */
    uint8_t matches[HC_BATCH_ROWS + HC_PADDING];

    /* The batch. */
    uint64_t picks[HC_BATCH_ROWS]; /* each row's entry, or NO_ENTRY */
    uint8_t valid[HC_BATCH_ROWS + HC_PADDING];
    uint32_t places[HC_BATCH_ROWS]; /* for each entry of a block of values, the place of its value */
    hc_buffer picked;
    hc_buffer text;
};

static hc_status check_leaves(const hc_pq_file *file, size_t field, const hc_lookup *lookup, hc_error *error)
{
    const hc_pq_leaf *values = &file->footer.schema.leaves[field];
    const hc_pq_leaf *keys = &file->footer.schema.leaves[lookup->key_field];
    const char *fault = values->list_depth != 1 || keys->list_depth != 1 || values->null_level != keys->null_level
                            ? HC_NESTED_LOOKUP
                        : keys->fault ? keys->fault
                                      : hc_lookup_fault(keys->type);
    return fault ? hc_fail(error, HC_BAD_INPUT, "column %s cannot be read by a key: %s",
                           hc_show(file->footer.schema.fields[field].name).text, fault)
                 : HC_OK;
}

static size_t place_of(size_t field, size_t *fields, size_t *count)
{
    size_t place = 0;
    while (place < *count && fields[place] != field)
        place++;
    *count += place == *count;
    fields[place] = field;
    return place;
}

/* `fields` are the different ones that `stored` has for each row group. */
static hc_status arrange_chunks(const hc_selection *selection, size_t *fields, size_t count, const hc_buffer *stored,
                                hc_buffer *chunks, hc_error *error)
{
    const hc_pq_chunk *group = (const hc_pq_chunk *)stored->data;
    for (size_t done = 0; done < stored->size; done += count * sizeof *group, group += count)
        for (size_t i = 0; i < selection->count; i++) {
            const hc_pq_chunk *values = &group[place_of(selection->fields[i], fields, &count)];
            hc_pq_chunk chunk = *values;
            if (hc_is_lookup(selection, i))
                chunk = (hc_pq_chunk){.leaf = values->leaf,
                                      .field = values->field,
                                      .row_group = values->row_group,
                                      .first_row = values->first_row,
                                      .rows = values->rows,
                                      .entries = values->rows,
                                      .keys = &group[place_of(selection->lookups[i].key_field, fields, &count)],
                                      .values = values};
            if (chunk.keys && chunk.keys->entries != values->entries)
                return hc_fail(error, HC_BAD_INPUT, "row group %zu: a list's keys and values differ in number",
                               chunk.row_group);
            chunk.column = i;
            HC_TRY(hc_buffer_append(chunks, &chunk, sizeof chunk, error));
        }
    return HC_OK;
}

hc_status hc_pq_lookup_chunks(const hc_pq_file *file, const hc_selection *selection, hc_buffer *stored,
                              hc_buffer *chunks, hc_error *error)
{
    for (size_t i = 0; i < selection->count; i++)
        if (hc_is_lookup(selection, i))
            HC_TRY(check_leaves(file, selection->fields[i], &selection->lookups[i], error));
    size_t *fields = HC_TRY_ALLOC(calloc(2 * selection->count, sizeof *fields), error);
    hc_selection leaves = {.fields = fields, .file_ordinal = selection->file_ordinal};
    for (size_t i = 0; i < selection->count; i++) {
        place_of(selection->fields[i], fields, &leaves.count);
        if (hc_is_lookup(selection, i))
            place_of(selection->lookups[i].key_field, fields, &leaves.count);
    }
    hc_status status = hc_pq_footer_chunks(&file->footer, file->options, &leaves, stored, error);
    if (status == HC_OK)
        status = arrange_chunks(selection, fields, leaves.count, stored, chunks, error);
    free(fields);
    return status;
}

hc_status hc_pq_lookup_start(hc_pq_lookup_cursor **cursor, const hc_pq_file *file, const hc_pq_chunk *chunk,
                             hc_error *error)
{
    if (!*cursor && !(*cursor = calloc(1, sizeof **cursor)))
        return hc_fail_no_memory(error);
    hc_pq_lookup_cursor *self = *cursor;
    self->keys.finder = hc_pq_find_pages(chunk->keys);
    self->values.finder = hc_pq_find_pages(chunk->values);
    hc_pq_row_cursor_start(&self->keys);
    hc_pq_row_cursor_start(&self->values);
    self->wanted = file->selection->lookups[chunk->column].key;
    self->block_start = self->rows_begun = 0;
    self->block_size = self->next = 0;
    return HC_OK;
}

static hc_status match_block(hc_pq_lookup_cursor *self, const hc_column *keys, hc_error *error)
{
    uint8_t *matches = self->matches;
    if (keys->new_dictionary) {
        HC_TRY(hc_buffer_reserve(&self->of_dictionary, keys->values.count, error));
        hc_match_keys(&keys->values, self->wanted, self->of_dictionary.data);
    }
    if (!keys->indices)
        hc_match_keys(&keys->values, self->wanted, matches);
    for (size_t i = 0; keys->indices && i < keys->present; i++)
        matches[i] = self->of_dictionary.data[keys->indices[i]];
    for (size_t entry = self->block_size, left = keys->present; entry > left; entry--) {
        left -= keys->valid[entry - 1];
        matches[entry - 1] = matches[left] & keys->valid[entry - 1];
    }
    return HC_OK;
}

/* The block stays empty at the chunk's end. */
static hc_status decode_block(const hc_pq_step *step, hc_pq_lookup_cursor *self, hc_error *error)
{
    hc_pq_row_cursor *keys = &self->keys;
    const hc_pq_chunk *chunk = keys->column.chunk;
    self->block_start += self->block_size;
    self->block_size = HC_MIN(chunk->entries - self->block_start, HC_BATCH_ROWS);
    self->next = 0;
    if (!self->block_size)
        return HC_OK;
    hc_column column;
    uint32_t greatest = 0;
    HC_TRY(hc_pq_row_cursor_limit(step, keys, self->block_start, &self->block_size, error));
    HC_TRY(hc_pq_row_cursor_read(step, keys, self->block_start, self->block_size, &column, error));
    hc_status status =
        hc_pq_runs_read(&keys->column.levels.repetitions, self->block_size, self->repetitions, &greatest, error);
    if (status == HC_OK && !self->block_start && self->repetitions[0])
        status = hc_fail(error, HC_BAD_INPUT, "it starts in the middle of a list");
    HC_TRY(hc_pq_at_page(status, step->file, chunk, keys->page.offset, error));
    return match_block(self, &column, error);
}

/* Goes through the block up to the first entry of `end_row`. False if the block ends before that. */
static bool pick_in_block(hc_pq_lookup_cursor *self, uint64_t first_row, uint64_t end_row)
{
    uint64_t begun = self->rows_begun;
    size_t at = self->next;
    for (; at < self->block_size && (begun < end_row || self->repetitions[at]); at++) {
        begun += !self->repetitions[at];
        if (self->matches[at] && begun > first_row)
            self->picks[begun - 1 - first_row] = HC_MIN(self->picks[begun - 1 - first_row], self->block_start + at);
    }
    self->rows_begun = begun;
    self->next = at;
    return at < self->block_size;
}

static hc_status pick_entries(const hc_pq_step *step, hc_pq_lookup_cursor *self, uint64_t row, size_t rows,
                              hc_error *error)
{
    memset(self->picks, 0xff, rows * sizeof *self->picks);
    while (!pick_in_block(self, row, row + rows)) {
        HC_TRY(decode_block(step, self, error));
        if (!self->block_size)
            break;
    }
    if (self->rows_begun == row + rows)
        return HC_OK;
    hc_error_set(error, "its lists are fewer than the row group's rows");
    return hc_pq_at_page(HC_BAD_INPUT, step->file, self->keys.column.chunk, self->keys.page.offset, error);
}

/* A batch may draw on several pages, so a text that is in no dictionary is copied. It gets its address later. */
static hc_status keep_value(hc_pq_lookup_cursor *self, const hc_column *block, size_t place, hc_error *error)
{
    hc_type type = block->values.type;
    const uint8_t *value = block->values.data + (block->indices ? block->indices[place] : place) * type.width;
    if (type.storage != HC_STORED_VIEW || block->indices)
        return hc_buffer_append(&self->picked, value, type.width, error);
    hc_view text = hc_bytes_of_value(type, value);
    HC_TRY(hc_buffer_append(&self->text, text.data, text.size, error));
    return hc_buffer_append(&self->picked, &(hc_view){NULL, text.size}, sizeof text, error);
}

/* Reads the values from the pick of `*row` on, as far as one block goes, and moves `*row` past their rows. */
static hc_status take_picks(const hc_pq_step *step, hc_pq_lookup_cursor *self, size_t *row, size_t end_row,
                            hc_error *error)
{
    uint64_t first = self->picks[*row];
    size_t size = HC_MIN(self->picks[end_row - 1] + 1 - first, HC_BATCH_ROWS);
    hc_column block;
    HC_TRY(hc_pq_row_cursor_limit(step, &self->values, first, &size, error));
    HC_TRY(hc_pq_row_cursor_read(step, &self->values, first, size, &block, error));
    for (uint32_t entry = 0, place = 0; block.valid && entry < size; place += block.valid[entry++])
        self->places[entry] = place;
    for (; *row < end_row && (self->picks[*row] == NO_ENTRY || self->picks[*row] < first + size); ++*row) {
        size_t entry = self->picks[*row] - first;
        self->valid[*row] = self->picks[*row] != NO_ENTRY && (!block.valid || block.valid[entry]);
        if (self->valid[*row])
            HC_TRY(keep_value(self, &block, block.valid ? self->places[entry] : entry, error));
    }
    return HC_OK;
}

hc_status hc_pq_lookup_read(const hc_pq_step *step, hc_pq_lookup_cursor *cursor, uint64_t row, size_t rows,
                            hc_column *column, hc_error *error)
{
    HC_TRY(pick_entries(step, cursor, row, rows, error));
    HC_TRY(hc_buffer_reserve(&cursor->picked, 0, error));
    HC_TRY(hc_buffer_reserve(&cursor->text, 0, error));
    cursor->picked.size = cursor->text.size = 0;
    memset(cursor->valid, 0, rows);
    size_t first = 0;
    size_t end = rows;
    while (end && cursor->picks[end - 1] == NO_ENTRY)
        end--;
    while (first < end && cursor->picks[first] == NO_ENTRY)
        first++;
    while (first < end)
        HC_TRY(take_picks(step, cursor, &first, end, error));

    hc_type type = cursor->values.column.chunk->leaf->type;
    size_t present = type.width ? cursor->picked.size / type.width : 0;
    hc_view *views = (hc_view *)cursor->picked.data;
    for (size_t i = 0, start = 0; type.storage == HC_STORED_VIEW && i < present; i++)
        if (!views[i].data) {
            views[i].data = cursor->text.data + start;
            start += views[i].size;
        }
    *column = (hc_column){.values = {type, cursor->picked.data, present},
                          .valid = present < rows ? cursor->valid : NULL,
                          .present = present};
    return HC_OK;
}

void hc_pq_lookup_finish(const hc_pq_step *step, hc_pq_lookup_cursor *cursor)
{
    hc_pq_row_cursor_finish(step, &cursor->keys);
    hc_pq_row_cursor_finish(step, &cursor->values);
}

void hc_pq_lookup_destroy(hc_pq_lookup_cursor *cursor)
{
    if (!cursor)
        return;
    hc_pq_row_cursor_free(&cursor->keys);
    hc_pq_row_cursor_free(&cursor->values);
    hc_buffer_free(&cursor->of_dictionary);
    hc_buffer_free(&cursor->picked);
    hc_buffer_free(&cursor->text);
    free(cursor);
}
