#include "engine/scan/occurrences.h"

#include <stdlib.h>

#include "engine/scan/scan.h"
#include "id/staged_forms.h"

typedef enum {
    UNSEEN,
    NUMBER,
    CODE
} meaning;

typedef struct {
    hc_sink base;
    const hc_occurrence_taker *taker;
    size_t thread;
    hc_tally *tally;
    hc_identifier identifier;
    uint64_t ids;

    /* For each of the column's values, which last as long as a dictionary does: a meaning, and the number or code. */
    hc_buffer meanings;
    hc_buffer resolved;
    bool holds_dictionary;

    hc_buffer form;
    hc_staged_forms staged;
    int64_t numbers[HC_BATCH_ROWS];
    uint64_t codes[HC_BATCH_ROWS];
} occurrence_sink;

typedef struct {
    hc_plan *plan;
    const hc_occurrence_taker *taker;
    occurrence_sink *sinks;
} occurrence_scan;

static size_t entry_at(const hc_column *column, size_t place)
{
    return column->indices ? column->indices[place] : place;
}

static hc_status forget_entries(occurrence_sink *sink, size_t count, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&sink->meanings, count, error));
    memset(sink->meanings.data, UNSEEN, count);
    return hc_buffer_reserve(&sink->resolved, count * sizeof(uint64_t), error);
}

static hc_status resolve_entries(occurrence_sink *sink, const hc_column *column, size_t first, size_t end,
                                 hc_error *error)
{
    uint8_t *meanings = sink->meanings.data;
    uint64_t *resolved = (uint64_t *)sink->resolved.data;
    hc_staged_forms *staged = &sink->staged;
    hc_staged_forms_clear(staged);
    for (size_t place = first; place < end; place++) {
        size_t entry = entry_at(column, place);
        if (meanings[entry] != UNSEEN)
            continue;
        sink->form.size = 0;
        HC_TRY(hc_id_append_form(&sink->identifier, &column->values, entry, &sink->form, error));
        hc_view form = hc_buffer_view(&sink->form);
        meanings[entry] = form.data[0] == HC_TAG_INTEGER ? NUMBER : CODE;
        if (meanings[entry] == NUMBER)
            resolved[entry] = (uint64_t)hc_id_form_integer(form);
        else
            HC_TRY(hc_stage_form(staged, form, entry, error));
    }
    hc_tally_enter(sink->tally, HC_STAGE_GROUP);
    if (staged->count)
        HC_TRY(sink->taker->encode(sink->taker->context, hc_staged_views(staged), staged->count, sink->codes, error));
    for (size_t i = 0; i < staged->count; i++)
        resolved[hc_staged_place(staged, i)] = sink->codes[i];
    return HC_OK;
}

static bool holds_plain_integers(const hc_column *column)
{
    hc_type type = column->values.type;
    return !column->indices && type.meaning == HC_MEANS_ITSELF &&
           (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64);
}

static hc_status identify(occurrence_sink *sink, const hc_column *column, size_t first, size_t end,
                          hc_occurrences *batch, hc_error *error)
{
    if (holds_plain_integers(column)) {
        hc_values slice = hc_values_slice(&column->values, first, end - first);
        const void *counters;
        HC_TRY(hc_id_counters(&sink->identifier, &slice, sink->codes, &counters, error));
        memcpy(batch->numbers, counters, slice.count * sizeof *batch->numbers);
        batch->number_count = slice.count;
        return HC_OK;
    }
    HC_TRY(resolve_entries(sink, column, first, end, error));
    const uint64_t *resolved = (const uint64_t *)sink->resolved.data;
    for (size_t place = first; place < end; place++) {
        size_t entry = entry_at(column, place);
        if (sink->meanings.data[entry] == NUMBER)
            batch->numbers[batch->number_count++] = (int64_t)resolved[entry];
        else
            batch->codes[batch->code_count++] = resolved[entry];
    }
    return HC_OK;
}

static hc_status take_occurrences(occurrence_sink *sink, const hc_column *column, hc_error *error)
{
    const hc_occurrence_taker *taker = sink->taker;
    if (!column->indices || column->new_dictionary || !sink->holds_dictionary)
        HC_TRY(forget_entries(sink, column->values.count, error));
    sink->holds_dictionary = column->indices != NULL;
    for (size_t first = 0, end; first < column->present; first = end) {
        end = first + HC_MIN(column->present - first, taker->most_at_once ? *taker->most_at_once : HC_BATCH_ROWS);
        hc_occurrences batch = {.numbers = sink->numbers, .codes = sink->codes, .thread = sink->thread};
        hc_tally_enter(sink->tally, HC_STAGE_IDENTIFY);
        HC_TRY(identify(sink, column, first, end, &batch, error));
        hc_tally_enter(sink->tally, HC_STAGE_HASH);
        HC_TRY(taker->take(taker->context, &batch, error));
    }
    return HC_OK;
}

static hc_status take_rows(hc_sink *base, const hc_batch *rows, size_t *failed_row, hc_error *error)
{
    occurrence_sink *sink = (occurrence_sink *)base;
    const hc_occurrence_taker *taker = sink->taker;
    hc_stage stage = hc_tally_enter(sink->tally, HC_STAGE_GROUP);
    HC_TRY(taker->take_column ? taker->take_column(taker->context, sink->thread, rows, failed_row, error)
                              : take_occurrences(sink, rows->columns, error));
    sink->ids += rows->columns->present;
    hc_tally_enter(sink->tally, stage);
    return HC_OK;
}

static hc_status start_thread(void *context, size_t thread, hc_tally *tally, hc_sink **started, hc_error *error)
{
    (void)error;
    occurrence_scan *run = context;
    occurrence_sink *sink = &run->sinks[thread];
    sink->base.take_rows = take_rows;
    sink->taker = run->taker;
    sink->thread = thread;
    sink->tally = tally;
    sink->identifier = run->plan->identifier;
    *started = &sink->base;
    return HC_OK;
}

static hc_status finish_thread(void *context, size_t thread, hc_error *error)
{
    const hc_occurrence_taker *taker = ((occurrence_scan *)context)->taker;
    return taker->finish ? taker->finish(taker->context, thread, error) : HC_OK;
}

static hc_status run_scan(occurrence_scan *run, hc_scan *scan, hc_stats *stats, hc_error *error)
{
    size_t threads = run->plan->reading.threads;
    HC_TRY_ALLOC(run->sinks = calloc(threads, sizeof *run->sinks), error);
    hc_scan_job job = {.aligned = true,
                       .elements_as_rows = true,
                       .sinks = {.start = start_thread, .finish = finish_thread, .context = run, .timed = true}};
    hc_status status = hc_scan_run(scan, &job, error);
    for (occurrence_sink *sink = run->sinks; sink < run->sinks + threads; sink++) {
        stats->ids += sink->ids;
        hc_identifier_free(&sink->identifier);
        hc_buffer_free(&sink->meanings);
        hc_buffer_free(&sink->resolved);
        hc_buffer_free(&sink->form);
        hc_staged_forms_free(&sink->staged);
    }
    HC_TRY(status);
    hc_tally tally = hc_scan_tally(scan);
    hc_tally_add(&stats->tally, &tally);
    return HC_OK;
}

hc_status hc_read_occurrences(const char *const *inputs, size_t input_count, const hc_options *options,
                              const hc_occurrence_taker *taker, hc_stats *stats, hc_error *error)
{
    if (options->columns.count > 1 || options->all_columns || options->tuples.count || options->by.count ||
        hc_options_identifier(options).profile != HC_HASH_PHILOX)
        return hc_fail(error, HC_BAD_USAGE, "give -c once: this reads one column, with no --key, --by or --hash");
    occurrence_scan run = {.taker = taker};
    HC_TRY(hc_plan_create(options, &run.plan, error));
    hc_listing listing = {0};
    hc_scan *scan = NULL;
    hc_status status = HC_OK;
    if (run.plan->metric_count && (run.plan->metrics->filter.root || run.plan->metrics->having))
        status = hc_fail(error, HC_BAD_USAGE, "this reads one column, which takes no FILTER or HAVING");
    if (status == HC_OK && !taker->stream)
        status = hc_list_planned_inputs(inputs, input_count, run.plan, &listing, error);
    stats->files += listing.count;
    if (status == HC_OK)
        status = taker->stream ? hc_scan_create_for_stream(taker->stream, NULL, run.plan, &scan, error)
                               : hc_scan_create(&listing, run.plan, &scan, error);
    if (status == HC_OK && taker->begin)
        taker->begin(taker->context, run.plan, &listing);
    if (status == HC_OK)
        status = run_scan(&run, scan, stats, error);
    hc_scan_destroy(scan);
    hc_listing_free(&listing);
    hc_plan_destroy(run.plan);
    free(run.sinks);
    return status;
}
