#include "input/tables/table_reader.h"

#include "input/tables/leaf.h"

/* Gathers the entries of the leaf's current batch. It stops on the last of them, because advancing further would decode
 * the next batch over the values that have been gathered. */
static hc_status gather_batch(hc_leaf *leaf, const hc_deleted_rows *deleted, uint64_t *rows, hc_buffer *values,
                              uint64_t *nulls, hc_error *error)
{
    for (;;) {
        *rows += leaf->starts_row;
        uint64_t row = *rows - 1;
        if (row >= deleted->rows)
            return hc_fail(error, HC_BAD_INPUT, "a column does not have the file's number of rows");
        bool is_living = !(deleted->bits[row / 64] >> row % 64 & 1);
        *nulls += is_living && !leaf->value && leaf->level >= leaf->about.null_level;
        if (is_living && leaf->value)
            HC_TRY(hc_buffer_append(values, leaf->value, leaf->about.type.width, error));
        if (leaf->next_entry == leaf->entry_count)
            return HC_OK;
        HC_TRY(hc_leaf_advance(leaf, error));
    }
}

static hc_status give_batches(hc_leaf *leaf, const hc_deleted_rows *deleted, hc_sink *sink, size_t column,
                              hc_buffer *kept, hc_error *error)
{
    const char *name = leaf->file->file.source->name;
    HC_TRY(hc_buffer_reserve(kept, 0, error));
    for (uint64_t rows = 0; leaf->has_entry;) {
        uint64_t nulls = 0;
        kept->size = 0;
        HC_TRY(hc_at_path(gather_batch(leaf, deleted, &rows, kept, &nulls, error), name, error));
        hc_values values = {leaf->about.type, kept->data, kept->size / leaf->about.type.width};
        HC_TRY(hc_at_path(sink->take_values(sink, column, &values, values.count, nulls, error), name, error));
        HC_TRY(hc_leaf_advance(leaf, error));
    }
    return HC_OK;
}

hc_status hc_give_living_values(hc_source *source, size_t field, const hc_deleted_rows *deleted, hc_sink *sink,
                                size_t column, hc_error *error)
{
    HC_SCOPED(hc_leaf_file) file = {0};
    HC_SCOPED(hc_leaf) leaf = {0};
    HC_SCOPED(hc_buffer) kept = {0};
    HC_TRY(hc_leaf_file_open(&file, source, error));
    HC_TRY(hc_leaf_open(&leaf, &file, field, error));
    return give_batches(&leaf, deleted, sink, column, &kept, error);
}
