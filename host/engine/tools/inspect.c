/* What an input or a sketch file holds, without counting it. */
#include <inttypes.h>
#include <stdio.h>

#include "base/table.h"
#include "engine/query/warnings.h"
#include "engine/scan/open_input.h"
#include "engine/store/sketch_file.h"
#include "input/tables/snapshot.h"
#include "input/tables/table_reader.h"

static void put_column(hc_table *columns, hc_view name, const char *type)
{
    hc_table_put_text(columns, name);
    hc_table_put_text(columns, hc_view_of(type));
}

static hc_status describe_sketches(hc_source *source, const hc_options *options, hc_table *facts, hc_table *columns,
                                   hc_error *error)
{
    hc_sketches *sketches;
    HC_TRY(hc_sketch_file_read(source, options, &sketches, NULL, error));
    hc_table_add_text(facts, "format", "hcs");
    hc_table_add_count(facts, "version", hc_sketch_file_version(sketches));
    hc_table_add_text(facts, "sketch", hc_kind_facts_of(sketches->shape.kind)->name);
    hc_table_add_count(facts, "precision", sketches->shape.precision);
    hc_table_add_text(facts, "hash", hc_profile_name(sketches->shape.profile));
    hc_table_add_count(facts, "seed", sketches->shape.seed);
    hc_table_add_text(facts, "id", hc_id_rule_name(sketches->id_rule));
    hc_table_add_count(facts, "groups", sketches->group_count);
    if (*sketches->zone)
        hc_table_add_text(facts, "time_zone", sketches->zone);
    for (size_t i = 0; i < sketches->columns.count; i++)
        put_column(columns, hc_view_of(sketches->columns.items[i]), "sketch");
    for (size_t i = 0; i < sketches->keys.count; i++)
        put_column(columns, hc_view_of(sketches->keys.items[i]), "key");
    hc_sketches_destroy(sketches);
    return HC_OK;
}

static hc_status describe_data(const hc_listed_file *file, const hc_options *options, hc_table *facts,
                               hc_table *columns, hc_error *error)
{
    hc_warnings warnings;
    hc_read_options reading = hc_options_for_reading(options, hc_warnings_start(&warnings, options));
    HC_OWNED(hc_open_input) input = NULL;
    HC_TRY(hc_open_input_create(file, false, &reading, &input, error));
    const hc_reader *reader = input->reader;
    if (reader->doubts_header)
        hc_warn(&reading.warner, "header", "%s: %s", hc_show_name(input->name).text, reader->advice);
    for (const hc_fact *fact = reader->facts; fact < reader->facts + reader->fact_count; fact++)
        if (fact->text)
            hc_table_add_text(facts, fact->name, fact->text);
        else
            hc_table_add_count(facts, fact->name, fact->count);
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_open_input_names(input, &names, error));
    for (size_t i = 0; i < names.count; i++)
        put_column(columns, hc_view_of(names.items[i]),
                   i < reader->field_count ? reader->fields[i].type_name : "folder");
    return HC_OK;
}

static hc_status describe_table(const hc_listing *listing, hc_table *facts, hc_table *columns, hc_error *error)
{
    const hc_snapshot *snapshot = listing->snapshots[0];
    uint64_t files = 0;
    uint64_t bytes = 0;
    uint64_t deleted_rows = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const hc_listed_file *file = &listing->files[i];
        if (file->table != snapshot->folder)
            continue;
        uint64_t deleted;
        HC_TRY(hc_count_deleted_rows(file, &deleted, error));
        files++;
        bytes += file->size;
        deleted_rows += deleted;
    }
    hc_table_add_text(facts, "table", snapshot->folder);
    hc_table_add_text(facts, "format", snapshot->format);
    /* As a number it would be shown with commas, and rounded by many readers of JSON. */
    char id[sizeof "-9223372036854775808"];
    snprintf(id, sizeof id, "%" PRId64, snapshot->number);
    if (snapshot->number != -1)
        hc_table_add_text(facts, "snapshot", id);
    hc_table_add_count(facts, "files", files);
    hc_table_add_count(facts, "bytes", bytes);
    hc_table_add_count(facts, "deleted_rows", deleted_rows);
    for (size_t i = 0; i < snapshot->schema.count; i++)
        put_column(columns, snapshot->schema.columns[i].field.name, snapshot->schema.columns[i].field.type_name);
    return HC_OK;
}

static hc_status describe(const hc_listing *listing, const hc_options *options, hc_table *facts, hc_table *columns,
                          hc_error *error)
{
    hc_table_add_field(columns, HC_FIELD_TEXT, "name");
    hc_table_add_field(columns, HC_FIELD_TEXT, "type");
    if (listing->tables.count)
        return describe_table(listing, facts, columns, error);
    const hc_listed_file *file = &listing->files[0];
    if (file->found)
        hc_table_add_count(facts, "files", listing->count);
    hc_table_add_text(facts, "file", file->path);
    if (!file->version)
        return describe_data(file, options, facts, columns, error);
    hc_table_add_count(facts, "bytes", file->size);
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_listed_file_open(file, false, &source, error));
    bool saved;
    HC_TRY(hc_is_sketch_file(source, &saved, error));
    return saved ? describe_sketches(source, options, facts, columns, error)
                 : describe_data(file, options, facts, columns, error);
}

hc_status hc_inspect(const char *path, const hc_options *options, hc_table **facts, hc_table **columns, hc_error *error)
{
    *facts = *columns = NULL;
    hc_listing listing;
    options = hc_options_or_defaults(options);
    hc_listing_options how = hc_options_for_listing(options);
    HC_TRY(hc_listing_search(&path, 1, &how, &listing, error));
    hc_table *about = hc_table_create();
    hc_table *list = hc_table_create();
    hc_status status = describe(&listing, options, about, list, error);
    hc_listing_free(&listing);
    status = hc_table_finish(list, status, columns, error);
    status = hc_table_finish(about, status, facts, error);
    if (status != HC_OK) {
        hc_table_destroy(*columns);
        *columns = NULL;
    }
    return status;
}
