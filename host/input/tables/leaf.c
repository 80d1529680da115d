#include "input/tables/leaf.h"

#include <stdlib.h>

hc_status hc_leaf_file_open(hc_leaf_file *file, hc_source *source, hc_error *error)
{
    *file = (hc_leaf_file){.file = {.source = source, .options = &file->options}, .options = {.isa = hc_best_isa()}};
    file->codecs.isa = file->options.isa;
    return hc_pq_footer_read(source, &file->file.footer, error);
}

void hc_leaf_file_free(hc_leaf_file *file)
{
    hc_pq_footer_free(&file->file.footer);
    hc_pq_codecs_free(&file->codecs);
}

size_t hc_leaf_file_find(const hc_leaf_file *file, const char *name)
{
    const hc_pq_schema *schema = &file->file.footer.schema;
    for (size_t i = 0; i < schema->count; i++)
        if (hc_view_equals(schema->fields[i].name, hc_view_of(name)))
            return i;
    return SIZE_MAX;
}

hc_status hc_leaf_open(hc_leaf *leaf, hc_leaf_file *file, size_t field, hc_error *error)
{
    *leaf = (hc_leaf){0};
    if (field == SIZE_MAX)
        return HC_OK;
    const hc_pq_footer *footer = &file->file.footer;
    *leaf = (hc_leaf){.about = footer->schema.leaves[field], .file = file, .batch = malloc(sizeof *leaf->batch)};
    if (!leaf->batch)
        return hc_fail_no_memory(error);
    hc_selection selection = {.fields = &field, .count = 1};
    hc_status status = leaf->about.fault
                           ? hc_fail(error, HC_BAD_INPUT, "column %s cannot be read: %s",
                                     hc_show(footer->schema.fields[field].name).text, leaf->about.fault)
                           : hc_pq_footer_chunks(footer, &file->options, &selection, &leaf->chunks, error);
    HC_TRY(hc_at_path(status, file->file.source->name, error));
    return hc_leaf_advance(leaf, error);
}

static hc_status open_next_page(hc_leaf *leaf, hc_error *error)
{
    hc_pq_step step = {.file = &leaf->file->file, .tally = &leaf->file->tally, .codecs = &leaf->file->codecs};
    HC_TRY(hc_pq_next_page(step.file, &leaf->finder, &leaf->column.window, &leaf->page, error));
    leaf->is_indexed = hc_pq_page_uses_dictionary(&leaf->page);
    if (leaf->page.type == HC_PQ_DICTIONARY_PAGE || leaf->is_indexed)
        HC_TRY(hc_pq_column_load_dictionary(&step, &leaf->column, &leaf->finder.dictionary, error));
    if (leaf->page.type == HC_PQ_DICTIONARY_PAGE)
        return HC_OK;
    hc_view stored;
    HC_TRY(hc_pq_column_fetch(&step, &leaf->column, &leaf->page, &stored, error));
    HC_TRY(hc_pq_column_open_page(&step, &leaf->column, &leaf->page, stored, error));
    leaf->left_in_page = (size_t)leaf->page.entries;
    return HC_OK;
}

static hc_status read_batch(hc_leaf *leaf, hc_error *error)
{
    hc_pq_column *column = &leaf->column;
    size_t count = HC_MIN(leaf->left_in_page, HC_LEAF_BATCH);
    if (!leaf->is_indexed)
        count = HC_MIN(count, HC_MAX(column->decoder.most_at_once, 1));
    uint32_t greatest = 0;
    HC_TRY(hc_pq_runs_read(&column->levels.repetitions, count, leaf->batch->repetitions, &greatest, error));
    HC_TRY(hc_pq_runs_read(&column->levels.definitions, count, leaf->batch->definitions, &greatest, error));
    size_t present = 0;
    for (size_t i = 0; i < count; i++)
        present += leaf->batch->definitions[i] == leaf->about.value_level;
    if (present > column->levels.values)
        return hc_fail(error, HC_BAD_INPUT, "it changed while it was read");
    column->levels.values -= present;
    leaf->values = column->dictionary;
    if (present && !leaf->is_indexed)
        HC_TRY(hc_pq_decoder_read(&column->decoder, present, &leaf->values, error));
    if (present && leaf->is_indexed) {
        greatest = 0;
        HC_TRY(hc_pq_runs_read(&column->indices, present, leaf->batch->indices, &greatest, error));
        if (greatest >= column->dictionary.count)
            return hc_pq_fail_index(column, greatest, error);
    }
    leaf->left_in_page -= count;
    leaf->entry_count = count;
    return HC_OK;
}

hc_status hc_leaf_refill(hc_leaf *leaf, hc_error *error)
{
    leaf->next_entry = leaf->entry_count = leaf->next_value = 0;
    while (!leaf->left_in_page) {
        if (leaf->finder.entries_left) {
            HC_TRY(open_next_page(leaf, error));
            continue;
        }
        if (leaf->next_chunk == leaf->chunks.size / sizeof(hc_pq_chunk))
            return HC_OK;
        const hc_pq_chunk *chunk = (const hc_pq_chunk *)leaf->chunks.data + leaf->next_chunk++;
        leaf->finder = hc_pq_find_pages(chunk);
        hc_pq_column_start(&leaf->column, chunk);
        hc_pq_window_reset(&leaf->column.window, chunk->end);
    }
    return hc_pq_at_page(read_batch(leaf, error), &leaf->file->file, leaf->column.chunk, leaf->page.offset, error);
}

hc_values hc_leaf_take_run(hc_leaf *leaf)
{
    bool is_dense = !leaf->is_indexed && leaf->values.count == leaf->entry_count;
    size_t more = is_dense ? leaf->entry_count - leaf->next_entry : 0;
    leaf->next_entry += more;
    leaf->next_value += more;
    return (hc_values){leaf->values.type, leaf->value, 1 + more};
}

void hc_leaf_free(hc_leaf *leaf)
{
    hc_pq_column_free(&leaf->column);
    hc_buffer_free(&leaf->chunks);
    free(leaf->batch);
}

bool hc_leaf_holds(const hc_leaf *leaf, bool texts)
{
    hc_storage storage = leaf->about.type.storage;
    return !leaf->file ||
           (texts ? storage == HC_STORED_VIEW : storage == HC_STORED_INT32 || storage == HC_STORED_INT64);
}
