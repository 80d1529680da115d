#include "input/tables/delete_files.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "id/canonical.h"
#include "input/remote/storage.h"
#include "input/tables/projection.h"
#include "input/tables/snapshot.h"

/* A file whose rows are read, and a leaf for each column that is compared. */
typedef struct {
    hc_leaf_file file;
    hc_leaf *leaves;
    hc_projected *origins;
    size_t count;
    hc_identifier identifier;
    hc_buffer key;
} row_reader;

static hc_status open_rows(row_reader *rows, hc_source *source, size_t count, hc_error *error)
{
    *rows = (row_reader){.leaves = calloc(count, sizeof *rows->leaves),
                         .origins = calloc(count, sizeof *rows->origins),
                         .identifier = {.rule = HC_ID_TEXT}};
    if (!rows->leaves || !rows->origins)
        return hc_fail_no_memory(error);
    rows->count = count;
    return hc_leaf_file_open(&rows->file, source, error);
}

static void row_reader_free(row_reader *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        hc_leaf_free(&rows->leaves[i]);
    free(rows->leaves);
    free(rows->origins);
    hc_leaf_file_free(&rows->file);
    hc_identifier_free(&rows->identifier);
    hc_buffer_free(&rows->key);
}

/* A set keeps deleted positions as runs, one after the other, each for one data file:
 *
 *   | position_run | the data file's path | varints: each position less the one before it |
 *                   <---- path_size ----> <------------------- size ------------------->
 */
typedef struct {
    size_t path_size;
    size_t size;
} position_run;

static hc_status open_positions(row_reader *rows, bool with_paths, hc_error *error)
{
    size_t paths = hc_leaf_file_find(&rows->file, "file_path");
    size_t positions = hc_leaf_file_find(&rows->file, "pos");
    HC_TRY(hc_leaf_open(&rows->leaves[0], &rows->file, with_paths ? paths : SIZE_MAX, error));
    HC_TRY(hc_leaf_open(&rows->leaves[1], &rows->file, positions, error));
    if (paths == SIZE_MAX || positions == SIZE_MAX || !hc_leaf_holds(&rows->leaves[0], true) ||
        !hc_leaf_holds(&rows->leaves[1], false))
        return hc_fail(error, HC_BAD_INPUT, "%s: a file of deleted positions needs the columns file_path and pos",
                       hc_show_name(rows->file.file.source->name).text);
    return HC_OK;
}

static hc_status fail_null_position(const row_reader *rows, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "%s: a deleted position or its path is null",
                   hc_show_name(rows->file.file.source->name).text);
}

static bool is_at_path(const hc_leaf *paths, const uint8_t *path, size_t size)
{
    return paths->repeats_value ||
           (paths->value && hc_view_equals(hc_bytes_of_value(paths->about.type, paths->value), (hc_view){path, size}));
}

static hc_status load_position_run(row_reader *rows, hc_delete_set *set, hc_error *error)
{
    hc_buffer *runs = &set->content;
    hc_leaf *paths = &rows->leaves[0];
    hc_leaf *positions = &rows->leaves[1];
    if (!paths->value)
        return fail_null_position(rows, error);
    hc_view path = hc_bytes_of_value(paths->about.type, paths->value);
    position_run run = {.path_size = path.size};
    size_t start = runs->size;
    HC_TRY(hc_buffer_append(runs, &run, sizeof run, error));
    HC_TRY(hc_buffer_append(runs, path.data, path.size, error));
    uint64_t before = 0;
    do {
        if (!positions->value)
            return fail_null_position(rows, error);
        uint64_t row = (uint64_t)hc_signed_of_value(positions->about.type, positions->value);
        HC_TRY(hc_buffer_append_varint(runs, row - before, error));
        HC_TRY(hc_loan_raise(&set->loan, set->lender, runs->capacity, "its deleted positions", error));
        before = row;
        HC_TRY(hc_leaf_advance(paths, error));
        HC_TRY(hc_leaf_advance(positions, error));
    } while (is_at_path(paths, runs->data + start + sizeof run, run.path_size));
    run.size = runs->size - start - sizeof run - run.path_size;
    memcpy(runs->data + start, &run, sizeof run);
    return HC_OK;
}

static hc_status apply_position_runs(hc_view runs, hc_view path, hc_deleted_rows *deleted, hc_error *error)
{
    while (runs.size) {
        position_run run;
        hc_view part;
        hc_view target;
        HC_TRY(hc_take(&runs, sizeof run, &part, error));
        memcpy(&run, part.data, sizeof run);
        HC_TRY(hc_take(&runs, run.path_size, &target, error));
        HC_TRY(hc_take(&runs, run.size, &part, error));
        bool applies = hc_view_equals(hc_path_without_host(target), path);
        for (uint64_t row = 0, step; applies && part.size; row += step) {
            HC_TRY(hc_take_varint(&part, &step, error));
            if (!hc_delete_row(deleted, row + step))
                return hc_fail_deleted_row(deleted, error);
        }
    }
    return HC_OK;
}

static bool delete_all(hc_deleted_rows deleted, hc_values rows)
{
    for (size_t i = 0; i < rows.count; i++)
        if (!hc_delete_row(&deleted, (uint64_t)hc_signed_of_value(rows.type, rows.data + i * rows.type.width)))
            return false;
    return true;
}

static hc_status apply_positions_directly(row_reader *rows, hc_deleted_rows *deleted, hc_error *error)
{
    HC_TRY(open_positions(rows, false, error));
    for (hc_leaf *positions = &rows->leaves[1]; positions->has_entry;) {
        if (!positions->value)
            return fail_null_position(rows, error);
        if (!delete_all(*deleted, hc_leaf_take_run(positions)))
            return hc_at_path(hc_fail_deleted_row(deleted, error), rows->file.file.source->name, error);
        HC_TRY(hc_leaf_advance(positions, error));
    }
    return HC_OK;
}

/* Deleted values are kept in an open hash table, as 128-bit hashes: two rows share one with a chance of 2^-128. */
typedef struct {
    XXH128_hash_t hash; /* zeros in an empty slot */
    int64_t sequence;   /* of the latest delete, which removes the row from all older files */
} deleted_value;

static bool is_empty(const deleted_value *slot)
{
    return !slot->hash.low64 && !slot->hash.high64;
}

static deleted_value *find_slot(const hc_buffer *table, XXH128_hash_t hash)
{
    deleted_value *slots = (deleted_value *)table->data;
    size_t mask = table->size / sizeof *slots - 1;
    size_t at = hash.low64 & mask;
    while (!is_empty(&slots[at]) && (slots[at].hash.low64 != hash.low64 || slots[at].hash.high64 != hash.high64))
        at = (at + 1) & mask;
    return &slots[at];
}

/* Keeps the table at most three quarters full. */
static hc_status make_room(hc_delete_set *set, hc_error *error)
{
    size_t capacity = set->content.size / sizeof(deleted_value);
    if (set->row_count < capacity / 4 * 3)
        return HC_OK;
    hc_buffer larger = {0};
    size_t size = HC_MAX(2 * capacity, 16) * sizeof(deleted_value);
    HC_TRY(hc_loan_raise(&set->loan, set->lender, size + set->content.size, "its deleted values", error));
    HC_TRY(hc_buffer_reserve(&larger, size, error));
    memset(larger.data, 0, larger.size = size);
    for (const deleted_value *slot = (const deleted_value *)set->content.data; capacity--; slot++)
        if (!is_empty(slot))
            *find_slot(&larger, slot->hash) = *slot;
    hc_buffer_free(&set->content);
    set->content = larger;
    return HC_OK;
}

static hc_status open_compared(row_reader *rows, const hc_delete_set *set, const hc_snapshot_file *file,
                               hc_error *error)
{
    const hc_pq_schema *schema = &rows->file.file.footer.schema;
    hc_source *source = rows->file.file.source;
    hc_projection projection;
    HC_TRY(hc_projection_start(&projection, file, source, schema->fields, schema->count, error));
    for (size_t i = 0; i < rows->count; i++) {
        hc_projected *origin = &rows->origins[i];
        HC_TRY(hc_project(&projection, set->columns[i], origin, error));
        if (origin->fault)
            return hc_fail(error, HC_BAD_INPUT, "%s: column '%s', which deletes compare, cannot be read: %s",
                           hc_show_name(source->name).text, hc_show(set->columns[i]->field.name).text, origin->fault);
        HC_TRY(hc_leaf_open(&rows->leaves[i], &rows->file, origin->field, error));
    }
    return HC_OK;
}

/* Values are compared by their forms, which a widened type leaves the same. */
static hc_status take_row_hash(row_reader *rows, const hc_delete_set *set, XXH128_hash_t *hash, hc_error *error)
{
    rows->key.size = 0;
    for (size_t i = 0; i < rows->count; i++) {
        hc_leaf *leaf = &rows->leaves[i];
        hc_values value =
            leaf->file ? (hc_values){leaf->about.type, leaf->value, leaf->value != NULL} : rows->origins[i].constant;
        int64_t room[1 + HC_PADDING / sizeof(int64_t)];
        size_t start = rows->key.size;
        HC_TRY(hc_convert(&value, set->columns[i]->type, room, error));
        if (value.count)
            HC_TRY(hc_id_append_form(&rows->identifier, &value, 0, &rows->key, error));
        HC_TRY(hc_buffer_append_le(&rows->key, rows->key.size - start, sizeof(uint32_t), error));
        HC_TRY(hc_leaf_advance(leaf, error));
    }
    *hash = XXH3_128bits(rows->key.data, rows->key.size);
    return HC_OK;
}

static hc_status load_values(row_reader *rows, hc_delete_set *set, hc_snapshot *snapshot, int64_t sequence,
                             hc_error *error)
{
    HC_TRY(open_compared(rows, set, &(hc_snapshot_file){.snapshot = snapshot}, error));
    for (size_t i = 0; i < rows->count; i++)
        if (!rows->leaves[i].file)
            return hc_fail(error, HC_BAD_INPUT, "%s: it lacks column '%s', by which it deletes rows",
                           hc_show_name(rows->file.file.source->name).text, hc_show(set->columns[i]->field.name).text);
    while (rows->leaves->has_entry) {
        XXH128_hash_t hash;
        HC_TRY(take_row_hash(rows, set, &hash, error));
        HC_TRY(make_room(set, error));
        deleted_value *slot = find_slot(&set->content, hash);
        set->row_count += is_empty(slot);
        *slot = (deleted_value){hash, HC_MAX(slot->sequence, sequence)};
    }
    return HC_OK;
}

static hc_status apply_values(row_reader *rows, const hc_delete_set *set, const hc_snapshot_file *file,
                              hc_deleted_rows *deleted, hc_error *error)
{
    HC_TRY(open_compared(rows, set, file, error));
    for (uint64_t row = 0; row < deleted->rows && set->row_count; row++) {
        XXH128_hash_t hash;
        HC_TRY(take_row_hash(rows, set, &hash, error));
        if (find_slot(&set->content, hash)->sequence > file->sequence)
            hc_delete_row(deleted, row);
    }
    return HC_OK;
}

static hc_status load_positions(row_reader *rows, hc_delete_set *set, hc_error *error)
{
    HC_TRY(open_positions(rows, true, error));
    while (rows->leaves[1].has_entry)
        HC_TRY(load_position_run(rows, set, error));
    return HC_OK;
}

/* Adds the file's deletes to the set. If `deleted` is not NULL, they set its bits instead, and nothing is kept. */
static hc_status read_delete_file(hc_delete_set *set, const hc_delete_file *file, hc_snapshot *snapshot,
                                  hc_deleted_rows *deleted, hc_error *error)
{
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_storage_open(&snapshot->remote, file->path, false, &source, error));
    row_reader rows;
    hc_status status = open_rows(&rows, source, set->column_count ? set->column_count : 2, error);
    if (status == HC_OK && deleted)
        status = apply_positions_directly(&rows, deleted, error);
    else if (status == HC_OK)
        status = set->column_count ? load_values(&rows, set, snapshot, file->sequence, error)
                                   : load_positions(&rows, set, error);
    row_reader_free(&rows);
    return status;
}

static hc_status load(hc_delete_set *set, hc_snapshot *snapshot, hc_lender lender, hc_error *error)
{
    hc_status status = HC_OK;
    pthread_mutex_lock(&set->mutex);
    if (!set->is_loaded) {
        set->content.size = set->row_count = 0;
        set->lender = lender;
        hc_loan_end(&set->loan);
        for (const hc_delete_file *file = set->files; file && status == HC_OK; file = file->next)
            status = read_delete_file(set, file, snapshot, NULL, error);
        set->is_loaded = status == HC_OK;
    }
    pthread_mutex_unlock(&set->mutex);
    return status;
}

hc_status hc_delete_set_apply(hc_delete_set *set, const hc_snapshot_file *file, hc_source *source, hc_lender lender,
                              hc_deleted_rows *deleted, hc_error *error)
{
    if (set->has_one_target)
        return read_delete_file(set, set->files, file->snapshot, deleted, error);
    HC_TRY(load(set, file->snapshot, lender, error));
    if (!set->column_count)
        return hc_at_path(apply_position_runs(hc_buffer_view(&set->content), file->logged_path, deleted, error),
                          set->files->path, error);
    row_reader rows;
    hc_status status = open_rows(&rows, source, set->column_count, error);
    if (status == HC_OK)
        status = apply_values(&rows, set, file, deleted, error);
    row_reader_free(&rows);
    return status;
}
