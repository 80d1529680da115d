/* A table of other systems' sketches: the last field holds them, one named "column" says what each counted, and all
 * others, and the key=value folders above the file, are the keys of their groups. */
#include "engine/interchange/importer.h"

#include "base/parallel.h"
#include "engine/query/keys.h"
#include "id/canonical.h"

enum {
    BYTES_PER_THREAD = 1 << 20,
    MOST_FIELDS = HC_MOST_KEYS + 2,
    FEWEST_HEX_DIGITS = 6 /* of a sketch: an empty one of Postgres */
};

/* Each thread reads with a copy. */
typedef struct {
    hc_sink sink;
    hc_reader *reader;
    atomic_bool *has_failed;
    size_t thread;
    hc_importer *importer;
    size_t fields[MOST_FIELDS];
    hc_selection selection;
    size_t sketch_field;
    size_t name_field; /* or SIZE_MAX */
    size_t column;     /* of every sketch, if there is no such field */
    hc_names keys;
    hc_view folder_values[HC_MOST_KEYS];
    hc_identifier identifier;
    hc_buffer form;
    hc_buffer label;
    hc_buffer key;
} table_sink;

/* Leaves the value's form in the sink, or nothing for a null. */
static hc_status find_form(table_sink *table, const hc_values *value, hc_error *error)
{
    table->form.size = 0;
    if (!value->count)
        return HC_OK;
    return hc_id_append_form(&table->identifier, value, 0, &table->form, error);
}

static hc_status append_key_part(table_sink *table, size_t key, const hc_values *value, hc_error *error)
{
    HC_TRY(find_form(table, value, error));
    hc_view form = hc_buffer_view(&table->form);
    hc_bucket bucket = hc_parse_key(hc_view_of(table->keys.items[key])).bucket;
    hc_bucket_form space;
    if (form.size && bucket != HC_BUCKET_NONE) {
        int64_t number;
        HC_TRY(hc_form_bucket(form, bucket, &number, error));
        form = hc_form_of_bucket(number, &space);
    }
    return hc_append_sized(&table->key, form, error);
}

static hc_status find_column(table_sink *table, const hc_values *value, size_t *column, hc_error *error)
{
    HC_TRY(find_form(table, value, error));
    table->label.size = 0;
    if (table->form.size)
        HC_TRY(hc_id_append_label(hc_buffer_view(&table->form), &table->label, error));
    return hc_importer_column(table->importer, hc_buffer_view(&table->label), column, error);
}

/* Each of `values` holds one value, or none for a null. */
static hc_status take_row(table_sink *table, const hc_values *values, hc_error *error)
{
    const hc_values *sketch = &values[table->sketch_field];
    if (!sketch->count)
        return HC_OK;
    if (sketch->type.storage != HC_STORED_VIEW && sketch->type.storage != HC_STORED_FIXED)
        return hc_fail(error, HC_BAD_INPUT, "the last column must hold the sketches, as bytes or in hexadecimal");
    size_t column = table->column;
    size_t key = 0;
    table->key.size = 0;
    for (size_t field = 0; field < table->sketch_field; field++)
        HC_TRY(field == table->name_field ? find_column(table, &values[field], &column, error)
                                          : append_key_part(table, key++, &values[field], error));
    for (const hc_view *folder = table->folder_values; key < table->keys.count; folder++)
        HC_TRY(append_key_part(table, key++, &(hc_values){HC_TYPE_TEXT, (const uint8_t *)folder, folder->size > 0},
                               error));
    return hc_importer_add(table->importer, table->thread, column, hc_buffer_view(&table->key),
                           hc_bytes_of_value(sketch->type, sketch->data), error);
}

static hc_status take_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    table_sink *table = (table_sink *)sink;
    size_t taken[MOST_FIELDS] = {0};
    for (size_t row = 0; row < batch->rows; row++) {
        hc_values values[MOST_FIELDS] = {0};
        for (size_t field = 0; field <= table->sketch_field; field++) {
            const hc_column *column = &batch->columns[field];
            if (column->valid && !column->valid[row])
                continue;
            size_t at = taken[field]++;
            values[field] = hc_values_slice(&column->values, column->indices ? column->indices[at] : at, 1);
        }
        hc_status status = take_row(table, values, error);
        if (status != HC_OK) {
            *failed_row = row;
            return status;
        }
    }
    return HC_OK;
}

/* A key that would clash with another field is exported as group.KEY. */
static hc_status add_key(hc_names *keys, hc_view name, hc_error *error)
{
    if (hc_view_equals(name, hc_view_of("group.column")) || hc_view_equals(name, hc_view_of("group.sketch")))
        name = (hc_view){name.data + strlen("group."), name.size - strlen("group.")};
    if (keys->count == HC_MOST_KEYS)
        return hc_fail(error, HC_BAD_INPUT, "it has more than %d keys", HC_MOST_KEYS);
    HC_TRY(hc_names_add(keys, name, error));
    if (!*keys->items[keys->count - 1] || hc_names_find(keys, keys->items[keys->count - 1]) != keys->count - 1)
        return hc_fail(error, HC_BAD_INPUT, "the name '%s' is empty, or comes twice", hc_show(name).text);
    return HC_OK;
}

/* Some writers repeat a folder's key in the file. */
static hc_status add_folder_keys(table_sink *table, const hc_reader *reader, hc_error *error)
{
    const hc_partitions *folders = &table->importer->folders;
    for (size_t i = 0, added = 0; i < folders->count; i++) {
        bool is_field = false;
        for (size_t field = 0; field < reader->field_count; field++)
            is_field |= hc_view_equals(reader->fields[field].name, folders->names[i]);
        if (is_field)
            continue;
        HC_TRY(add_key(&table->keys, folders->names[i], error));
        table->folder_values[added++] = folders->values[i];
    }
    return HC_OK;
}

static hc_status take_header(table_sink *table, const hc_reader *reader, hc_error *error)
{
    hc_importer *importer = table->importer;
    for (size_t field = 0; field < reader->field_count; field++) {
        hc_view name = reader->fields[field].name;
        if (reader->fields[field].is_list)
            return hc_fail(error, HC_BAD_INPUT, "the column '%s' is a list", hc_show(name).text);
        if (field == table->sketch_field)
            break;
        if (table->name_field == SIZE_MAX && hc_view_equals(name, hc_view_of("column")))
            table->name_field = field;
        else
            HC_TRY(add_key(&table->keys, name, error));
    }
    HC_TRY(add_folder_keys(table, reader, error));
    HC_TRY(hc_importer_set_keys(importer, &table->keys, error));
    hc_view last_name = reader->fields[table->sketch_field].name;
    if (hc_hex_digits_of(last_name).size >= FEWEST_HEX_DIGITS || hc_is_base64_sketch(last_name))
        return hc_fail(error, HC_BAD_INPUT, "its first line holds a sketch, where the names of the columns must be");
    if (table->name_field == SIZE_MAX)
        return hc_importer_default_column(importer, last_name, &table->column, error);
    if (importer->options->columns.count)
        return hc_fail(error, HC_BAD_USAGE, "-c cannot name its sketches, since its field 'column' does");
    return HC_OK;
}

static hc_status read_some_rows(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)task;
    table_sink table = *(const table_sink *)context;
    table.thread = thread;
    hc_read_thread reading = {.sink = &table.sink};
    hc_status status = HC_OK;
    for (bool exhausted = false; status == HC_OK && !exhausted && !*table.has_failed;)
        status = table.reader->step(table.reader, &reading, &exhausted, error);
    if (status != HC_OK)
        *table.has_failed = true;
    for (hc_format format = 0; format < HC_FORMAT_COUNT; format++)
        if (reading.scratch[format].state)
            reading.scratch[format].destroy(reading.scratch[format].state);
    hc_identifier_free(&table.identifier);
    hc_buffer_free(&table.form);
    hc_buffer_free(&table.label);
    hc_buffer_free(&table.key);
    /* A step is cancelled only by the failure of another, whose error stands. */
    return status == HC_CANCELLED ? HC_OK : status;
}

static hc_status read_rows(table_sink *table, const char *name, size_t threads, hc_error *error)
{
    hc_reader *reader = table->reader;
    table->sketch_field = reader->field_count - 1;
    HC_TRY(hc_at_path(take_header(table, reader, error), name, error));
    for (size_t field = 0; field < reader->field_count; field++)
        table->fields[field] = field;
    table->selection = (hc_selection){.fields = table->fields, .count = reader->field_count, .aligned = true};
    HC_TRY(reader->select(reader, &table->selection, error));
    return hc_parallel_for(threads, threads, read_some_rows, table, error);
}

hc_status hc_importer_read_table(hc_importer *importer, hc_source *source, hc_error *error)
{
    const hc_read_options options = {.isa = hc_options_isa(importer->options),
                                     .threads = HC_MIN(importer->thread_count, 1 + source->size / BYTES_PER_THREAD),
                                     .warner = importer->warner,
                                     .keep_rows = true,
                                     .keep_null_words = true};
    atomic_bool has_failed = false;
    table_sink table = {
        .sink = {.take_rows = take_rows}, .has_failed = &has_failed, .importer = importer, .name_field = SIZE_MAX};
    HC_TRY(hc_reader_create(source, &options, &table.reader, error));
    hc_status status = table.reader->field_count ? read_rows(&table, source->name, options.threads, error) : HC_OK;
    table.reader->destroy(table.reader);
    hc_names_free(&table.keys);
    return status;
}
