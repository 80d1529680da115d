#include "engine/scan/scan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/scan/columns/binding.h"
#include "engine/scan/columns/missing_columns.h"
#include "engine/scan/survey.h"
#include "input/tables/table_reader.h"
#include "time/time_format.h"

struct hc_scan {
    const hc_listing *listing;
    const hc_plan *plan;
    hc_open_input *first; /* opened early, for its columns' names; a pipe could not be opened again */
    size_t first_ordinal;
    hc_names first_fields;
    hc_executor_job executors;
    hc_mixed_types *shared_types; /* of a larger run; or NULL */
    hc_tally tally;

    /* What the inputs have shown so far. */
    hc_missing_columns missing;
    hc_key_type key_types[HC_MOST_KEYS];
    bool has_text;
};

/* Without any file, each table is an input that has no rows. */
static size_t input_count(const hc_scan *scan)
{
    return scan->listing->found_no_file ? scan->listing->tables.count : scan->listing->count;
}

static hc_status open_schema(const hc_scan *scan, size_t table, hc_open_input **input, hc_error *error)
{
    hc_reader *reader;
    HC_TRY(hc_schema_reader_create(scan->listing->snapshots[table], &reader, error));
    if (reader->field_count)
        return hc_open_input_adopt(scan->listing->tables.items[table], reader, input, error);
    reader->destroy(reader);
    *input = NULL;
    return HC_OK;
}

/* Gives NULL for a file that has not even a header. */
static hc_status open_file(const hc_scan *scan, size_t ordinal, hc_open_input **input, hc_error *error)
{
    if (scan->listing->found_no_file)
        return open_schema(scan, ordinal, input, error);
    const hc_listed_file *file = &scan->listing->files[ordinal];
    HC_TRY(hc_open_input_create(file, scan->plan->may_map, &scan->plan->reading, input, error));
    if ((*input)->reader->field_count || (*input)->reader->add_field)
        return HC_OK;
    /* An empty input is more often a failed export than an export of nothing. */
    hc_status status = HC_OK;
    if (scan->listing->count == 1 && !file->found && !scan->plan->reading.no_header)
        status = hc_fail(error, HC_BAD_INPUT, "%s: it is empty, and has not even a header",
                         hc_show_name((*input)->name).text);
    else if (!file->found && !scan->plan->reading.no_header)
        hc_warn(&scan->plan->reading.warner, "empty file", "%s: it is empty, and has not even a header",
                hc_show_name((*input)->name).text);
    if (status != HC_OK && (*input)->reader->advice)
        hc_error_append(error, "\n  %s", (*input)->reader->advice);
    hc_open_input_destroy(*input);
    *input = NULL;
    return status;
}

static hc_status fail_several_columns(const hc_open_input *input, hc_error *error)
{
    hc_error_set(error, "%s: say with -c which column to count\n  Its columns:", hc_show_name(input->name).text);
    HC_TRY(hc_open_input_append_names(input, error, error));
    if (input->reader->advice)
        hc_error_append(error, "\n  %s", input->reader->advice);
    return HC_BAD_USAGE;
}

static hc_status choose_columns(const hc_scan *scan, hc_names *columns, hc_error *error)
{
    if (!scan->first && scan->plan->reading.no_header)
        return hc_names_add(columns, hc_view_of("1"), error);
    if (!scan->first)
        return hc_fail(error, HC_BAD_INPUT, "no file is left to take the columns from\n  Name them with -c");
    if (scan->plan->all_columns && scan->first->reader->field_count) {
        HC_TRY(hc_open_input_names(scan->first, columns, error));
        return hc_survey_columns(scan->listing, scan->first_ordinal + 1, scan->plan, columns, error);
    }
    if (scan->first->reader->field_count != 1)
        return fail_several_columns(scan->first, error);
    return hc_names_add(columns, scan->first->reader->fields[0].name, error);
}

static hc_status start(hc_scan *scan, hc_plan *plan, hc_error *error)
{
    while (!scan->first && scan->first_ordinal < input_count(scan)) {
        HC_TRY(open_file(scan, scan->first_ordinal, &scan->first, error));
        scan->first_ordinal += !scan->first;
    }
    for (size_t i = 0; scan->first && input_count(scan) > 1 && i < scan->first->reader->field_count; i++)
        HC_TRY(hc_names_add(&scan->first_fields, scan->first->reader->fields[i].name, error));
    if (!hc_plan_lacks_columns(plan))
        return HC_OK;
    HC_SCOPED(hc_names) columns = {0};
    HC_TRY(choose_columns(scan, &columns, error));
    return hc_plan_add_columns(plan, &columns, error);
}

/* Takes `first` over, which may be NULL. */
static hc_status create(const hc_listing *listing, hc_open_input *first, hc_plan *plan, hc_scan **scan, hc_error *error)
{
    *scan = malloc(sizeof **scan);
    if (!*scan) {
        hc_open_input_destroy(first);
        return hc_fail_no_memory(error);
    }
    **scan = (hc_scan){.listing = listing, .plan = plan, .first = first};
    hc_key_types_start(plan, (*scan)->key_types);
    hc_status status = start(*scan, plan, error);
    if (status != HC_OK) {
        hc_scan_destroy(*scan);
        *scan = NULL;
    }
    return status;
}

hc_status hc_scan_create(const hc_listing *listing, hc_plan *plan, hc_scan **scan, hc_error *error)
{
    return create(listing, NULL, plan, scan, error);
}

hc_status hc_scan_create_for_stream(struct ArrowArrayStream *stream, hc_arrow_device *device, hc_plan *plan,
                                    hc_scan **scan, hc_error *error)
{
    static const hc_listing nothing = {0};
    if (!stream->release)
        return hc_fail(error, HC_BAD_USAGE, "the Arrow stream has already been released");
    hc_reader *reader;
    HC_TRY(hc_arrow_reader_create(stream, hc_plan_default_column(plan), &reader, error));
    hc_arrow_reader_use_device(reader, device);
    hc_open_input *input;
    HC_TRY(hc_open_input_adopt(HC_ARROW_INPUT_NAME, reader, &input, error));
    return create(&nothing, input, plan, scan, error);
}

void hc_scan_destroy(hc_scan *scan)
{
    if (!scan)
        return;
    hc_open_input_destroy(scan->first);
    hc_names_free(&scan->first_fields);
    hc_mixed_types_destroy(scan->executors.mixed_types);
    hc_missing_columns_free(&scan->missing);
    free(scan);
}

static hc_status open_bound(void *context, size_t ordinal, hc_open_input **input, hc_error *error)
{
    hc_scan *scan = context;
    if (ordinal == scan->first_ordinal) {
        *input = scan->first;
        scan->first = NULL;
    } else {
        HC_TRY(open_file(scan, ordinal, input, error));
    }
    if (!*input)
        return HC_OK;
    const hc_listed_file *file =
        (*input)->source && !scan->listing->found_no_file ? &scan->listing->files[ordinal] : NULL;
    hc_status status = hc_refuse_bare_words(*input, file, scan->plan, error);
    if (status == HC_OK)
        status = hc_bind(*input, &scan->executors.request, ordinal, error);
    if (status != HC_OK)
        hc_open_input_destroy(*input);
    return status;
}

/* The files that were looked into before the scan had no such column. */
static hc_status refuse_doubled_key(const hc_scan *scan, const hc_open_input *input, hc_error *error)
{
    const hc_view *key =
        scan->listing->filtered ? hc_find_doubled_key(input, scan->plan, &scan->listing->doubled_keys) : NULL;
    if (!key)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: '%s' is a folder's key, and in only some files a column too, so the folders that --where has "
                   "ruled out may hold rows that pass\n  Give the test as -c \"COLUMN FILTER (WHERE TEST)\", which "
                   "reads every folder",
                   hc_show_name(input->name).text, hc_show(*key).text);
}

static hc_status take_stock(void *context, const hc_open_input *input, hc_error *error)
{
    hc_scan *scan = context;
    HC_TRY(refuse_doubled_key(scan, input, error));
    scan->has_text |= input->reader->is_text;
    HC_TRY(hc_key_types_add(scan->plan, input, scan->key_types, error));
    return hc_missing_columns_add(&scan->missing, input, error);
}

static void warn_of_flags_for_text(const hc_scan *scan)
{
    const hc_read_options *options = &scan->plan->reading;
    const char *flag = options->skip_rows ? "skip-rows" : options->skip_footer ? "skip-footer" : NULL;
    if (flag)
        hc_warn(&scan->plan->reading.warner, "flag without text",
                "--%s applies only to text files, and no input is one\n  To leave out rows: --where", flag);
}

static bool has_expression(const hc_plan *plan, hc_view text)
{
    for (size_t i = 0; i < plan->expressions.count; i++)
        if (hc_loosely_equals(plan->expressions.items[i]->value, text))
            return true;
    return false;
}

/* Under a mistyped name, 03.04.2026 would be read in the usual order, and not in the declared one. */
static hc_status check_formats(const hc_scan *scan, hc_error *error)
{
    const hc_names *formats = &scan->plan->readings.declared;
    const hc_reader *first = scan->first ? scan->first->reader : NULL;
    for (size_t i = 0; first && i < formats->count && (scan->plan->key_count || scan->plan->filter.root); i++) {
        hc_view column;
        hc_time_format_split(formats->items[i], &column);
        bool is_known = !column.size || has_expression(scan->plan, column);
        for (size_t field = 0; field < first->field_count && !is_known; field++)
            is_known = hc_loosely_equals(first->fields[field].name, column);
        if (!is_known)
            return hc_fail(error, HC_BAD_USAGE, "--time-format '%s' names no column that the run reads, and none of %s",
                           hc_show_name(formats->items[i]).text, hc_show_name(scan->first->name).text);
    }
    return HC_OK;
}

static void warn_of_findings(const hc_scan *scan)
{
    uint64_t skipped = scan->tally.skipped_rows;
    if (skipped)
        hc_warn(&scan->plan->reading.warner, "skipped rows", "%" PRIu64 " bad %s passed over", skipped,
                skipped == 1 ? "row was" : "rows were");
    if (scan->missing.has_inputs && !scan->has_text)
        warn_of_flags_for_text(scan);
    if (scan->plan->filter.root && scan->executors.saw_a_row && !scan->executors.kept_a_row &&
        !scan->plan->reading.shard_count)
        hc_warn(&scan->plan->reading.warner, "nothing passes", "no row passes --where");
}

void hc_scan_share_types(hc_scan *scan, hc_mixed_types *mixed)
{
    scan->shared_types = mixed;
}

const hc_mixed_types *hc_scan_types(const hc_scan *scan)
{
    return scan->executors.mixed_types;
}

hc_status hc_scan_run(hc_scan *scan, const hc_scan_job *job, hc_error *error)
{
    const hc_plan *plan = scan->plan;
    scan->executors.request =
        (hc_request){plan, job->aligned, job->elements_as_rows, input_count(scan) > 1 ? &scan->first_fields : NULL};
    hc_input_queue inputs = {.first = scan->first_ordinal,
                             .end = HC_MAX(input_count(scan), scan->first != NULL),
                             .bytes = hc_listing_size(scan->listing),
                             .open = open_bound,
                             .take_stock = take_stock,
                             .context = scan};
    HC_TRY(check_formats(scan, error));
    if (input_count(scan) > 1 || scan->shared_types) {
        HC_TRY(hc_mixed_types_create(&scan->executors.mixed_types, error));
        HC_TRY(hc_mixed_types_start(scan->executors.mixed_types, plan, scan->shared_types, error));
    }
    HC_TRY(hc_run_workers(&inputs, &scan->executors, &job->sinks, &scan->tally, error));
    HC_TRY(hc_missing_columns_check(&scan->missing, plan, error));
    warn_of_findings(scan);
    return HC_OK;
}

const hc_plan *hc_scan_plan(const hc_scan *scan)
{
    return scan->plan;
}

const hc_key_type *hc_scan_key_types(const hc_scan *scan)
{
    return scan->key_types;
}

hc_tally hc_scan_tally(const hc_scan *scan)
{
    return scan->tally;
}
