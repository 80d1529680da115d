#include "engine/scan/survey.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/parallel.h"

enum {
    LOCAL_SAMPLES = 8,
    REMOTE_SAMPLES = 2
};

hc_open_input *hc_look_into(const hc_listed_file *file, const hc_plan *plan)
{
    hc_open_input *input = NULL;
    hc_error ignored;
    if (file->version)
        (void)hc_open_input_create(file, false, &plan->quiet_reading, &input, &ignored);
    return input;
}

static bool is_named(const hc_listed_file *file, const char *pattern)
{
    return fnmatch(pattern, basename(file->path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* This is asked of every file, so a quick search for the start of a telling word comes first. */
static bool has_companions_name(const hc_listed_file *file)
{
    static const char starts[][4] = {"man", "rea", "che", "md5", "sha", "crc", "hcs"};
    bool has_start = false;
    uint32_t last_three = 0;
    for (const char *at = basename(file->path); *at && !file->table; at++) {
        last_three = last_three >> 8 | (uint32_t)((uint8_t)*at | ('a' - 'A')) << 16;
        for (size_t i = 0; i < HC_LENGTH(starts); i++)
            has_start |= last_three == hc_load_le32(starts[i]);
    }
    return has_start &&
           is_named(file,
                    "@(*manifest*|*readme*|*checksum*|@(md5|sha*([0-9]))sum*|*.@(md5|sha*([0-9])|crc?(32*)|hcs))");
}

static bool has_exports_ending(const hc_listed_file *file)
{
    return is_named(file, "*.@(csv|tsv|parq|parquet|jsonl|ndjson)?(.gz|.zst|.xz|.bz2)");
}

static bool has_field_for(const hc_reader *reader, hc_view column)
{
    for (size_t i = 0; i < reader->field_count; i++) {
        /* The column may be a path that goes on into the field. */
        hc_view name = reader->fields[i].name;
        bool goes_on = column.size > name.size && strchr(".[", column.data[name.size]);
        if (hc_names_are_alike(goes_on ? (hc_view){column.data, name.size} : column, name))
            return true;
    }
    return false;
}

/* Without a header, any text has a column 1. */
static bool has_own_names(const hc_reader *reader, const hc_plan *plan)
{
    return !reader->is_text || reader->add_field ||
           (!plan->reading.no_header && !plan->reading.name_count &&
            !(reader->field_count == 1 && hc_view_equals(reader->fields[0].name, hc_view_of("1"))));
}

static hc_status judge_companion(const hc_listed_file *file, const hc_plan *plan, const hc_names *wanted,
                                 bool *has_rows, hc_error *error)
{
    /* A README that describes the export names its columns, perhaps in a table. */
    bool is_never_data = is_named(file, "@(readme*|*.@(md5|sha*([0-9])|crc?(32*)|hcs))") && !has_exports_ending(file);
    hc_open_input *input = is_never_data ? NULL : hc_look_into(file, plan);
    bool is_nameless = input && !has_own_names(input->reader, plan);
    /* An export that is damaged, or whose later rows may have the columns, is left to the scan. */
    *has_rows = !file->version || ((!input || is_nameless || input->reader->add_field) && has_exports_ending(file));
    for (size_t i = 0; input && !is_nameless && i < wanted->count; i++)
        *has_rows |= has_field_for(input->reader, hc_view_of(wanted->items[i]));
    hc_open_input_destroy(input);
    if (is_nameless && *has_rows && file->found)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: it is named like a list of files, and has no header to tell whether it is one\n"
                       "  If it is, pass over it with --exclude. If it holds rows, name it as an input too",
                       hc_show_name(file->path).text);
    return HC_OK;
}

static hc_status drop_companions(hc_listing *listing, const hc_plan *plan, const hc_names *wanted, hc_error *error)
{
    for (hc_listed_file *file = listing->files; file < listing->files + listing->count; file++) {
        bool has_rows = true;
        if (has_companions_name(file))
            HC_TRY(judge_companion(file, plan, wanted, &has_rows, error));
        if (!has_rows) {
            hc_listed_file_free(file);
            *file = (hc_listed_file){0};
        }
    }
    hc_listing_drop_cleared(listing);
    return HC_OK;
}

hc_status hc_drop_companions(hc_listing *listing, const hc_plan *plan, hc_error *error)
{
    const hc_listed_file *export = NULL;
    bool has_companions = false;
    bool has_named_ones = false;
    for (size_t i = listing->count; i--;) {
        bool is_companion = has_companions_name(&listing->files[i]);
        has_companions |= is_companion;
        has_named_ones |= is_companion && !listing->files[i].found;
        export = is_companion ? export : &listing->files[i];
    }
    /* If nothing else is there, it is better to say which columns they lack. */
    if (!has_companions || (!export && (has_named_ones || !(listing->filtered || listing->tables.count))))
        return HC_OK;
    hc_open_input *input = export && hc_plan_lacks_columns(plan) ? hc_look_into(export, plan) : NULL;
    hc_names wanted = {0};
    hc_status status = hc_names_add_all(&wanted, &plan->named_columns, error);
    if (status == HC_OK && input)
        status = hc_open_input_names(input, &wanted, error);
    hc_open_input_destroy(input);
    if (status == HC_OK)
        status = drop_companions(listing, plan, &wanted, error);
    hc_names_free(&wanted);
    return status;
}

const hc_view *hc_find_doubled_key(const hc_open_input *input, const hc_plan *plan, const hc_names *known)
{
    const hc_partitions *folders = &input->partitions;
    for (size_t i = 0; i < plan->expressions.count && folders->count; i++) {
        const hc_expression *column = plan->expressions.items[i];
        size_t at;
        if (column->kind == HC_COLUMN && hc_match_name(column->value, folders->names, folders->count, &at) &&
            hc_condition_reads(&plan->filter, column) && !hc_names_match(known, folders->names[at], &(size_t){0}) &&
            has_field_for(input->reader, column->value))
            return &folders->names[at];
    }
    return NULL;
}

hc_status hc_survey_doubled_keys(const hc_listing *listing, const hc_plan *plan, hc_names *keys, hc_error *error)
{
    size_t samples = HC_MIN(listing->count, listing->remote ? REMOTE_SAMPLES : LOCAL_SAMPLES);
    hc_status status = HC_OK;
    for (size_t i = 0; i < samples && status == HC_OK; i++) {
        const hc_listed_file *file = &listing->files[i ? i * (listing->count - 1) / (samples - 1) : 0];
        hc_open_input *input = !file->table && strchr(file->path, '=') ? hc_look_into(file, plan) : NULL;
        for (const hc_view *key; input && status == HC_OK && (key = hc_find_doubled_key(input, plan, keys));)
            status = hc_names_add(keys, *key, error);
        hc_open_input_destroy(input);
    }
    return status;
}

typedef struct {
    const hc_listed_file *files;
    const hc_plan *plan;
    hc_names *columns;
    hc_names *of_thread;
} column_survey;

static hc_status read_names(void *context, size_t index, size_t thread, hc_error *error)
{
    const column_survey *self = context;
    const hc_listed_file *file = &self->files[index];
    hc_names_free(&self->of_thread[thread]);
    /* All files of a table have its columns. */
    HC_OWNED(hc_open_input)
    input = file->table && file->table == file[-1].table ? NULL : hc_look_into(file, self->plan);
    return input ? hc_open_input_names(input, &self->of_thread[thread], error) : HC_OK;
}

static hc_status add_new_names(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)index;
    const column_survey *self = context;
    const hc_names *names = &self->of_thread[thread];
    for (size_t i = 0; i < names->count; i++) {
        bool is_in_place = i < self->columns->count && strcmp(self->columns->items[i], names->items[i]) == 0;
        if (!is_in_place && !hc_names_match(self->columns, hc_view_of(names->items[i]), &(size_t){0}))
            HC_TRY(hc_names_add(self->columns, hc_view_of(names->items[i]), error));
    }
    return HC_OK;
}

hc_status hc_survey_columns(const hc_listing *listing, size_t first, const hc_plan *plan, hc_names *columns,
                            hc_error *error)
{
    if (first >= listing->count)
        return HC_OK;
    size_t threads = plan->reading.threads;
    column_survey self = {listing->files + first, plan, columns, calloc(threads, sizeof(hc_names))};
    if (!self.of_thread)
        return hc_fail_no_memory(error);
    hc_status status = hc_parallel_in_order(threads, listing->count - first, read_names, add_new_names, &self, error);
    for (size_t i = 0; i < threads; i++)
        hc_names_free(&self.of_thread[i]);
    free(self.of_thread);
    return status;
}
