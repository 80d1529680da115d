/* Our sketches as the bytes of another system. */
#include "engine/interchange/export.h"

#include <stdlib.h>

#include "base/table.h"
#include "base/text/hex.h"
#include "engine/aggregate/answer.h"
#include "engine/aggregate/sketches.h"
#include "engine/output/keys.h"
#include "id/foreign/foreign.h"
#include "sketch/interchange/interchange.h"
#include "sketch/interchange/profile.h"

typedef struct {
    const hc_sketches *sketches;
    size_t first_column;
    size_t end_column;
    hc_postgres_type postgres_type;
    unsigned *id_types; /* of each column */
    hc_export_form form;
} exporter;

/* One task's memory. */
typedef struct {
    hc_foreign_sketch foreign;
    hc_buffer bytes;
} scratch;

enum {
    BYTES_PER_TASK = 1 << 18 /* so that they are still in the cache when they join the table */
};

hc_status hc_parse_system(const char *name, hc_hash_profile *profile, hc_error *error)
{
    for (*profile = HC_HASH_DATASKETCHES; *profile < HC_HASH_COUNT; ++*profile)
        if (strcmp(name, hc_profile_name(*profile)) == 0)
            return HC_OK;
    return hc_fail(error, HC_BAD_USAGE, "there is no system '%s': name datasketches, postgres, redis or bigquery",
                   hc_show_name(name).text);
}

static hc_status choose_postgres_type(exporter *job, const hc_options *options, hc_error *error)
{
    const hc_shape *shape = &job->sketches->shape;
    job->postgres_type = HC_POSTGRES_TYPE_WITH(shape->precision);
    if (!options->postgres_type.count)
        return HC_OK;
    if (shape->profile != HC_HASH_POSTGRES)
        return hc_fail(error, HC_BAD_USAGE, "--postgres-type goes only with --as postgres");
    HC_TRY(hc_parse_postgres_type(options->postgres_type.items[0], &job->postgres_type, error));
    if (job->postgres_type.precision > shape->precision)
        return hc_fail(error, HC_BAD_INPUT,
                       "that type has log2m %u, but the sketches have only -p %u\n  Count again with -p %u",
                       job->postgres_type.precision, shape->precision, job->postgres_type.precision);
    return HC_OK;
}

static hc_status choose_columns(exporter *job, const hc_options *options, hc_error *error)
{
    const hc_names *columns = &job->sketches->columns;
    job->end_column = columns->count;
    if (!options->columns.count)
        return HC_OK;
    if (options->columns.count > 1)
        return hc_fail(error, HC_BAD_USAGE, "export takes one -c, or none for all columns");
    job->first_column = hc_names_find(columns, options->columns.items[0]);
    job->end_column = job->first_column + 1;
    if (job->first_column != SIZE_MAX)
        return HC_OK;
    hc_status status = hc_fail(error, HC_BAD_INPUT, "there is no sketch of '%s', only of",
                               hc_show_name(options->columns.items[0]).text);
    hc_error_append_names(error, columns);
    return status;
}

/* Postgres reads \x and the digits as a value of its type. */
static hc_status append_hex(hc_view bytes, hc_hash_profile profile, hc_buffer *text, hc_error *error)
{
    HC_TRY(hc_buffer_append(text, "\\x", profile == HC_HASH_POSTGRES ? 2 : 0, error));
    HC_TRY(hc_buffer_reserve(text, text->size + 2 * bytes.size, error));
    hc_hex_encode(bytes, text->data + text->size);
    text->size += 2 * bytes.size;
    return HC_OK;
}

static hc_status find_id_types(exporter *job, hc_error *error)
{
    const hc_sketches *sketches = job->sketches;
    HC_TRY_ALLOC(job->id_types = calloc(sketches->columns.count, sizeof *job->id_types), error);
    for (size_t i = 0; i < sketches->group_count; i++)
        for (size_t column = job->first_column; column < job->end_column; column++)
            HC_TRY(hc_sketch_add_id_types(&sketches->shape, &sketches->groups[i]->cells[column].sketch,
                                          &job->id_types[column], error));
    return HC_OK;
}

static hc_status put_sketch(const exporter *job, const hc_cell *cell, size_t column, scratch *space, hc_table *table,
                            hc_error *error)
{
    const hc_sketches *sketches = job->sketches;
    if (cell->nulls == HC_UNCOUNTED)
        return hc_fail(
            error, HC_BAD_INPUT,
            "'%s' was added to the store after some of its rows were gone\n  Export the other columns, with -c",
            hc_show_name(sketches->columns.items[column]).text);
    hc_table_field *field = hc_table_next_field(table);
    if (job->form == HC_EXPORT_NO_SKETCHES || !field)
        return HC_OK;
    hc_foreign_details details = {job->postgres_type, cell->values, job->id_types[column]};
    /* BigQuery's format demands the number of values, and the count is the nearest that is known. */
    if (sketches->values_unknown && sketches->shape.profile == HC_HASH_BIGQUERY) {
        hc_answer answer;
        HC_TRY(hc_answer_of_cell(sketches, cell, HC_ESTIMATOR_DEFAULT, &answer, error));
        details.values = answer.estimate;
    }
    space->bytes.size = 0;
    HC_TRY(hc_foreign_encode(&sketches->shape, &cell->sketch, &details, &space->foreign, &space->bytes, error));
    /* The digits go straight to their place, and an empty text ends the cell after them. */
    if (job->form == HC_EXPORT_HEX)
        HC_TRY(append_hex(hc_buffer_view(&space->bytes), sketches->shape.profile, &field->bytes, error));
    hc_table_put_text(table, job->form == HC_EXPORT_HEX ? (hc_view){0} : hc_buffer_view(&space->bytes));
    return HC_OK;
}

static hc_status put_some_rows(void *context, hc_table *part, size_t first, size_t end, hc_error *error)
{
    const exporter *job = context;
    const hc_sketches *sketches = job->sketches;
    size_t columns = job->end_column - job->first_column;
    scratch space = {0};
    hc_status status = HC_OK;
    for (size_t row = first; row < end && status == HC_OK; row++) {
        const hc_group *group = hc_walk_to_sets(sketches, row / columns);
        size_t column = job->first_column + row % columns;
        hc_table_put_text(part, hc_view_of(sketches->columns.items[column]));
        hc_table_repeat_keys(part, hc_group_key(sketches, group), 1);
        status = put_sketch(job, &group->cells[column], column, &space, part, error);
    }
    hc_foreign_sketch_free(&space.foreign);
    hc_buffer_free(&space.bytes);
    return status;
}

static hc_status put_rows(exporter *job, hc_table *table, hc_error *error)
{
    const hc_sketches *sketches = job->sketches;
    HC_TRY(find_id_types(job, error));
    hc_table_add_field(table, HC_FIELD_TEXT, "column");
    hc_table_add_keys(table, "group.", sketches);
    if (job->form != HC_EXPORT_NO_SKETCHES)
        hc_table_add_typed_field(table, job->form == HC_EXPORT_HEX ? HC_CELL_TEXT : HC_CELL_BYTES, "sketch");
    size_t cell_size = 1 + sketches->budget.used / HC_MAX(sketches->group_count * sketches->columns.count, 1);
    size_t row_size = job->form == HC_EXPORT_NO_SKETCHES ? HC_CACHE_LINE : 2 * cell_size;
    return hc_table_fill(table, sketches->group_count * (job->end_column - job->first_column),
                         1 + BYTES_PER_TASK / row_size, sketches->threads, put_some_rows, job, error);
}

hc_status hc_export_as(const hc_sketches *sketches, const char *system, const hc_options *options, hc_export_form form,
                       hc_table_stream stream, hc_table **exported, hc_error *error)
{
    *exported = NULL;
    HC_TRY(hc_refuse_followed(sketches, error));
    hc_hash_profile profile;
    HC_TRY(hc_parse_system(system, &profile, error));
    if (sketches->shape.profile != profile)
        return hc_fail(error, HC_BAD_INPUT,
                       "the sketches were made with the hash %s, and %s would count the same IDs a second time\n"
                       "  Count again with --hash %s",
                       hc_profile_name(sketches->shape.profile), hc_system_name(profile), system);
    if (hc_profile_check(&sketches->shape, sketches->id_rule, HC_TEXT_UNSAID, false, error) != HC_OK)
        return HC_BAD_INPUT;
    exporter job = {.sketches = sketches, .form = form};
    HC_TRY(choose_postgres_type(&job, options, error));
    HC_TRY(choose_columns(&job, options, error));
    hc_table *table = hc_table_create();
    if (table)
        table->stream = stream;
    hc_status status = put_rows(&job, table, error);
    free(job.id_types);
    return hc_table_finish(table, status, exported, error);
}

hc_status hc_export(const hc_sketches *sketches, const char *system, const hc_options *options, hc_table **exported,
                    hc_error *error)
{
    options = hc_options_or_defaults(options);
    return hc_export_as(sketches, system, options, options->sketch_as_hex ? HC_EXPORT_HEX : HC_EXPORT_BYTES,
                        (hc_table_stream){0}, exported, error);
}
