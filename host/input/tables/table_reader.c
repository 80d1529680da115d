#include "input/tables/table_reader.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "input/remote/storage.h"
#include "input/tables/delete_files.h"
#include "input/tables/projection.h"

typedef struct {
    hc_reader base;
    hc_reader *parquet;
    hc_source *source;
    const hc_read_options *options;
    const hc_table_column *columns;
    hc_projected *origins;
    hc_deleted_rows deleted;
    hc_loan loan; /* for those */
    const hc_selection *wanted;
    hc_selection selection; /* of the file's own fields */
    bool converts;
    atomic_size_t next_column; /* where a step is a whole column */
    hc_arena arena;
} table_reader;

/* Stands before a thread's sink and its filter for one step. */
typedef struct {
    hc_sink base;
    hc_row_filter filter;
    hc_candidates candidates;
    hc_sink *next;
    hc_candidates *undecoded;
    const table_reader *reader;
    hc_buffer copies; /* of the columns or the bounds that are passed on */
    hc_buffer *rooms; /* for each selected column */
} converter;

#define CONVERTER_OF(pointer, member) ((converter *)((uint8_t *)(pointer)-offsetof(converter, member)))

static hc_status convert(converter *self, size_t column, hc_values *values, hc_error *error)
{
    hc_type wanted = self->reader->columns[self->reader->wanted->fields[column]].type;
    if (!hc_needs_converting(values->type, wanted))
        return HC_OK;
    HC_TRY(hc_buffer_reserve(&self->rooms[column], values->count * sizeof(int64_t), error));
    return hc_convert(values, wanted, self->rooms[column].data, error);
}

static hc_status convert_values(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                                uint64_t null_count, hc_error *error)
{
    converter *self = (converter *)sink;
    hc_values converted = *values;
    HC_TRY(convert(self, column, &converted, error));
    self->next->failed_value = sink->failed_value;
    hc_status status = self->next->take_values(self->next, column, &converted, value_count, null_count, error);
    sink->failed_value = self->next->failed_value;
    return status;
}

static hc_status convert_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    converter *self = (converter *)sink;
    size_t count = self->reader->selection.count;
    self->copies.size = 0;
    HC_TRY(hc_buffer_append(&self->copies, batch->columns, count * sizeof(hc_column), error));
    hc_column *columns = (hc_column *)self->copies.data;
    for (size_t i = 0; i < count; i++)
        HC_TRY(convert(self, i, &columns[i].values, error));
    return self->next->take_rows(self->next, &(hc_batch){batch->rows, columns}, failed_row, error);
}

static hc_status convert_bounds(hc_row_filter *filter, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    converter *self = CONVERTER_OF(filter, filter);
    size_t count = self->reader->selection.count;
    self->copies.size = 0;
    HC_TRY(hc_buffer_append(&self->copies, bounds, count * sizeof *bounds, error));
    hc_bounds *kept = (hc_bounds *)self->copies.data;
    for (size_t i = 0; i < count; i++) {
        hc_type wanted = self->reader->columns[self->reader->wanted->fields[i]].type;
        if (hc_needs_converting(kept[i].least.type, wanted) || hc_needs_converting(kept[i].greatest.type, wanted))
            kept[i] = (hc_bounds){0};
    }
    return self->next->filter->judge(self->next->filter, kept, verdict, error);
}

static hc_status decode_converted(hc_candidates *candidates, size_t column, hc_column *decoded, hc_error *error)
{
    converter *self = CONVERTER_OF(candidates, candidates);
    HC_TRY(self->undecoded->decode(self->undecoded, column, decoded, error));
    return convert(self, column, &decoded->values, error);
}

static hc_status convert_candidates(hc_row_filter *filter, hc_candidates *candidates, size_t *failed_row,
                                    hc_error *error)
{
    converter *self = CONVERTER_OF(filter, filter);
    self->undecoded = candidates;
    self->candidates =
        (hc_candidates){.rows = candidates->rows, .first_row = candidates->first_row, .decode = decode_converted};
    return self->next->filter->take(self->next->filter, &self->candidates, failed_row, error);
}

/* Deleted rows are left to the sink's filter, unless the selection has a list and so is not aligned. */
static hc_status take_plain_step(table_reader *reader, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    const hc_selection *selection = &reader->selection;
    if (selection->aligned || !reader->base.deleted_rows)
        return reader->parquet->step(reader->parquet, thread, exhausted, error);
    size_t column = reader->next_column++;
    *exhausted = column >= selection->count || !hc_shard_owns(reader->options, selection, 0);
    if (*exhausted)
        return HC_OK;
    thread->tally.bytes_passed += reader->source->size / selection->count;
    return hc_give_living_values(reader->source, selection->fields[column], &reader->deleted, thread->sink, column,
                                 error);
}

static hc_status take_converted_step(table_reader *reader, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    converter between = {.base = {.take_values = convert_values, .take_rows = convert_rows},
                         .next = thread->sink,
                         .reader = reader,
                         .rooms = calloc(reader->selection.count, sizeof(hc_buffer))};
    if (!between.rooms)
        return hc_fail_no_memory(error);
    if (thread->sink->filter) {
        between.filter = (hc_row_filter){.tested = thread->sink->filter->tested,
                                         .needed = thread->sink->filter->needed,
                                         .judge = convert_bounds,
                                         .take = convert_candidates};
        between.base.filter = &between.filter;
    }
    thread->sink = &between.base;
    hc_status status = take_plain_step(reader, thread, exhausted, error);
    thread->sink = between.next;
    for (size_t i = 0; i < reader->selection.count; i++)
        hc_buffer_free(&between.rooms[i]);
    free(between.rooms);
    hc_buffer_free(&between.copies);
    return status;
}

static hc_status take_step(hc_reader *base, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    table_reader *reader = (table_reader *)base;
    return reader->converts ? take_converted_step(reader, thread, exhausted, error)
                            : take_plain_step(reader, thread, exhausted, error);
}

static bool is_converted(const hc_field *stored, hc_type wanted)
{
    return (wanted.meaning == HC_MEANS_TIMESTAMP && strstr(stored->type_name, "date")) ||
           (wanted.meaning == HC_MEANS_UUID && strstr(stored->type_name, "binary(16)"));
}

static hc_status select_columns(hc_reader *base, const hc_selection *selection, hc_error *error)
{
    table_reader *reader = (table_reader *)base;
    size_t *fields = hc_arena_room(&reader->arena, selection->count * sizeof *fields);
    hc_lookup *lookups = hc_arena_room(&reader->arena, selection->count * sizeof *lookups);
    if (!fields || !lookups)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < selection->count; i++) {
        const hc_table_column *column = &reader->columns[selection->fields[i]];
        const hc_projected *origin = &reader->origins[selection->fields[i]];
        const hc_projected *keys =
            hc_is_lookup(selection, i) ? &reader->origins[selection->lookups[i].key_field] : origin;
        const char *fault = origin->fault ? origin->fault : keys->fault;
        if (fault)
            return hc_fail(error, HC_BAD_INPUT, "%s: column '%s' cannot be read: %s\n  Rewrite the table's older files",
                           hc_show_name(reader->source->name).text, hc_show(column->field.name).text, fault);
        fields[i] = origin->field;
        lookups[i] = hc_is_lookup(selection, i) ? (hc_lookup){selection->lookups[i].key, keys->field} : (hc_lookup){0};
        reader->converts |= is_converted(&reader->parquet->fields[origin->field], column->type);
    }
    reader->wanted = selection;
    reader->selection = *selection;
    reader->selection.fields = fields;
    reader->selection.lookups = selection->lookups ? lookups : NULL;
    return reader->parquet->select(reader->parquet, &reader->selection, error);
}

static hc_status project_columns(table_reader *reader, const hc_snapshot_file *file, hc_source *source, hc_error *error)
{
    const hc_table_schema *schema = &file->snapshot->schema;
    hc_field *fields = hc_arena_room(&reader->arena, schema->count * sizeof *fields);
    reader->origins = hc_arena_room(&reader->arena, schema->count * sizeof *reader->origins);
    if (!fields || !reader->origins)
        return hc_fail_no_memory(error);
    hc_projection projection;
    HC_TRY(
        hc_projection_start(&projection, file, source, reader->parquet->fields, reader->parquet->field_count, error));
    for (size_t i = 0; i < schema->count; i++) {
        hc_projected *origin = &reader->origins[i];
        HC_TRY(hc_project(&projection, &schema->columns[i], origin, error));
        fields[i] = schema->columns[i].field;
        fields[i].type = schema->columns[i].type;
        if (origin->field == SIZE_MAX && !origin->fault)
            fields[i].constant = &origin->constant;
    }
    reader->columns = schema->columns;
    reader->base.fields = fields;
    reader->base.field_count = schema->count;
    reader->base.facts = reader->parquet->facts;
    reader->base.fact_count = reader->parquet->fact_count;
    return HC_OK;
}

static bool has_deletes(const hc_snapshot_file *file)
{
    return file->vector || file->delete_set_count;
}

static hc_status find_deleted_rows(table_reader *reader, const hc_snapshot_file *file, hc_source *source,
                                   hc_error *error)
{
    hc_deleted_rows *deleted = &reader->deleted;
    deleted->rows = hc_stated_rows(reader->parquet)->count;
    size_t words = deleted->rows / 64 + 1;
    hc_lender lender = reader->options->lender;
    HC_TRY(hc_loan_raise(&reader->loan, lender, words * sizeof(uint64_t), "marking its deleted rows", error));
    HC_TRY_ALLOC(deleted->bits = calloc(words + HC_PADDING / sizeof(uint64_t), sizeof(uint64_t)), error);
    if (file->vector)
        HC_TRY(hc_deletion_vector_apply(file->vector, file->snapshot->remote, deleted, error));
    for (size_t i = 0; i < file->delete_set_count; i++)
        HC_TRY(hc_delete_set_apply(file->delete_sets[i], file, source, lender, deleted, error));
    for (size_t i = 0; i < words && !reader->base.deleted_rows; i++)
        reader->base.deleted_rows = deleted->bits[i] ? deleted->bits : NULL;
    return HC_OK;
}

static void destroy_reader(hc_reader *base)
{
    table_reader *reader = (table_reader *)base;
    if (reader->parquet)
        reader->parquet->destroy(reader->parquet);
    hc_arena_free(NULL, &reader->arena);
    free(reader->deleted.bits);
    hc_loan_end(&reader->loan);
    free(reader);
}

hc_status hc_table_file_open(const hc_listed_file *file, bool may_map, hc_source **source, hc_error *error)
{
    hc_snapshot *snapshot = file->in_snapshot->snapshot;
    hc_status status = hc_storage_open(&snapshot->remote, file->path, may_map, source, error);
    if (status != HC_OK)
        hc_error_append(error, "\n  It is a live file of the table's snapshot %jd", (intmax_t)snapshot->number);
    return status;
}

hc_status hc_table_reader_create(const hc_snapshot_file *file, hc_source *source, const hc_read_options *options,
                                 hc_reader **reader, hc_error *error)
{
    table_reader *made = HC_TRY_ALLOC(malloc(sizeof *made), error);
    *made = (table_reader){.base = {.select = select_columns, .step = take_step, .destroy = destroy_reader},
                           .source = source,
                           .options = options};
    hc_status status = hc_parquet_reader_create(source, options, &made->parquet, error);
    if (status == HC_OK)
        status = project_columns(made, file, source, error);
    if (status == HC_OK && has_deletes(file))
        status = hc_at_path(find_deleted_rows(made, file, source, error), source->name, error);
    if (status == HC_OK)
        *reader = &made->base;
    else
        destroy_reader(&made->base);
    return status;
}

static hc_status select_nothing(hc_reader *reader, const hc_selection *selection, hc_error *error)
{
    (void)reader, (void)selection, (void)error;
    return HC_OK;
}

static hc_status take_no_step(hc_reader *reader, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    (void)reader, (void)thread, (void)error;
    *exhausted = true;
    return HC_OK;
}

hc_status hc_schema_reader_create(const hc_snapshot *snapshot, hc_reader **reader, hc_error *error)
{
    static const hc_fact facts[] = {{"format", "table", 0}, {"rows", NULL, 0}};
    const hc_table_schema *schema = &snapshot->schema;
    table_reader *made = calloc(1, sizeof *made);
    hc_field *fields = made ? hc_arena_room(&made->arena, (schema->count + 1) * sizeof *fields) : NULL;
    if (!fields) {
        free(made);
        return hc_fail_no_memory(error);
    }
    for (size_t i = 0; i < schema->count; i++) {
        fields[i] = schema->columns[i].field;
        fields[i].type = schema->columns[i].type;
    }
    made->base = (hc_reader){.fields = fields,
                             .field_count = schema->count,
                             .facts = facts,
                             .fact_count = HC_LENGTH(facts),
                             .select = select_nothing,
                             .step = take_no_step,
                             .destroy = destroy_reader};
    *reader = &made->base;
    return HC_OK;
}

hc_status hc_count_deleted_rows(const hc_listed_file *file, uint64_t *count, hc_error *error)
{
    const hc_snapshot_file *about = file->in_snapshot;
    *count = about->vector ? about->vector->cardinality : 0;
    if (!about->delete_set_count)
        return HC_OK;
    hc_source *source;
    HC_TRY(hc_table_file_open(file, false, &source, error));
    hc_read_options options = {0};
    hc_reader *reader;
    hc_status status = hc_table_reader_create(about, source, &options, &reader, error);
    if (status == HC_OK) {
        const hc_deleted_rows *deleted = &((table_reader *)reader)->deleted;
        *count = 0;
        for (uint64_t word = 0; word <= deleted->rows / 64; word++)
            *count += (uint64_t)__builtin_popcountll(deleted->bits[word]);
        destroy_reader(reader);
    }
    hc_source_destroy(source);
    return status;
}
