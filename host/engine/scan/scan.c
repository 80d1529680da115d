#include "engine/scan/scan.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/query/warnings.h"
#include "engine/scan/missing_columns.h"
#include "engine/scan/relay.h"
#include "input/tables/table_reader.h"
#include "time/time_format.h"

enum {
    PROGRESS_NANOSECONDS = 100000000,
    NANOSECONDS_PER_SECOND = 1000000000
};

typedef struct {
    hc_open_input *input;
    size_t ordinal;
    size_t users;
    _Atomic uint64_t next_bare_row;
    bool exhausted;
} shared_input;

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_scan *scan;
    pthread_t handle;
    hc_read_thread reading;
    hc_relay *relay;
    shared_input *current;
    _Atomic uint64_t bytes_passed;
    hc_error error;
} worker;

struct hc_scan {
    const hc_listing *listing;
    const hc_options *options;
    hc_warnings warnings;
    hc_read_options reading;
    const hc_scan_job *job;
    hc_names first_fields;
    hc_condition condition;
    hc_request request;
    hc_tally tally;
    worker *workers;
    atomic_bool stopping;
    atomic_bool has_warned_of_uuid;

    pthread_mutex_t mutex; /* guards the rest, and each worker's `current` */
    pthread_cond_t opened;
    pthread_cond_t ended;
    hc_open_input *first; /* opened early, for its columns' names; a pipe could not be opened again */
    size_t next_file;     /* counts `first` only once a worker has taken it */
    size_t opening;
    size_t running;
    bool warned_of_doubled_test;
    hc_missing_columns missing;
    bool has_text;
    bool saw_a_row;
    bool kept_a_row;
    hc_status status;
    size_t failed_ordinal;
    hc_error *error;
};

static hc_status create(const hc_listing *listing, const hc_options *options, hc_scan **scan, hc_error *error)
{
    *scan = malloc(sizeof **scan);
    if (!*scan)
        return hc_fail_no_memory(error);
    **scan = (hc_scan){.listing = listing,
                       .options = options,
                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                       .opened = PTHREAD_COND_INITIALIZER,
                       .ended = PTHREAD_COND_INITIALIZER};
    (*scan)->reading = hc_options_for_reading(options, hc_warnings_start(&(*scan)->warnings, options));
    return HC_OK;
}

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
    HC_TRY(hc_open_input_create(file, scan->options->may_map, &scan->reading, input, error));
    if ((*input)->reader->field_count || (*input)->reader->add_field)
        return HC_OK;
    /* An empty input is more often a failed export than an export of nothing. */
    hc_status status = HC_OK;
    if (scan->listing->count == 1 && !file->found && !scan->options->no_header)
        status = hc_fail(error, HC_BAD_INPUT, "%s: it is empty, and has not even a header",
                         hc_show_name((*input)->name).text);
    else if (!file->found && !scan->options->no_header)
        hc_warn(&scan->reading.warner, "empty file", "%s: it is empty, and has not even a header",
                hc_show_name((*input)->name).text);
    if (status != HC_OK && (*input)->reader->advice)
        hc_error_append(error, "\n  %s", (*input)->reader->advice);
    hc_open_input_destroy(*input);
    *input = NULL;
    return status;
}

hc_status hc_scan_create(const hc_listing *listing, const hc_options *options, hc_scan **scan, hc_error *error)
{
    HC_TRY(create(listing, options, scan, error));
    hc_status status = HC_OK;
    while (status == HC_OK && !(*scan)->first && (*scan)->next_file < input_count(*scan)) {
        hc_open_input *input = NULL;
        status = open_file(*scan, (*scan)->next_file, &input, error);
        (*scan)->first = input;
        (*scan)->next_file += !input;
    }
    if (status != HC_OK) {
        hc_scan_destroy(*scan);
        *scan = NULL;
    }
    return status;
}

hc_status hc_scan_create_for_reader(const char *name, hc_reader *reader, const hc_options *options, hc_scan **scan,
                                    hc_error *error)
{
    static const hc_listing nothing = {0};
    hc_open_input *input;
    HC_TRY(hc_open_input_adopt(name, reader, &input, error));
    hc_status status = create(&nothing, options, scan, error);
    if (status == HC_OK)
        (*scan)->first = input;
    else
        hc_open_input_destroy(input);
    return status;
}

void hc_scan_destroy(hc_scan *scan)
{
    if (!scan)
        return;
    hc_open_input_destroy(scan->first);
    hc_condition_free(&scan->condition);
    hc_names_free(&scan->first_fields);
    hc_missing_columns_free(&scan->missing);
    free(scan);
}

static hc_status fail_several_columns(const hc_open_input *input, hc_error *error)
{
    hc_error_set(error, "%s: say with -c which column to count\n  Its columns:", hc_show_name(input->name).text);
    HC_TRY(hc_open_input_append_names(input, error, error));
    if (input->reader->advice)
        hc_error_append(error, "\n  %s", input->reader->advice);
    return HC_BAD_USAGE;
}

hc_status hc_scan_columns(const hc_scan *scan, hc_names *columns, hc_error *error)
{
    const hc_options *options = scan->options;
    if (options->all_columns && options->columns.count)
        return hc_fail(error, HC_BAD_USAGE, "give -c or --all-columns, not both");
    if (!options->all_columns && (options->columns.count || options->tuples.count))
        return hc_names_add_all(columns, &options->columns, error);
    if (!scan->first && options->no_header)
        return hc_names_add(columns, hc_view_of("1"), error);
    if (!scan->first)
        return hc_fail(error, HC_BAD_INPUT, "no file is left to take the columns from\n  Name them with -c");
    if (options->all_columns && scan->first->reader->field_count)
        return hc_open_input_names(scan->first, columns, error);
    if (scan->first->reader->field_count != 1)
        return fail_several_columns(scan->first, error);
    return hc_names_add(columns, scan->first->reader->fields[0].name, error);
}

hc_key hc_scan_key(const hc_scan *scan, const char *text)
{
    const hc_open_input *first = scan->first;
    hc_view name = hc_view_of(text);
    size_t ignored;
    bool is_real = first && hc_match_name(name, first->partitions.names, first->partitions.count, &ignored);
    for (size_t i = 0; first && i < first->reader->field_count; i++)
        is_real |= hc_loosely_equals(name, first->reader->fields[i].name);
    return is_real ? hc_parse_key(name) : hc_parse_asked_key(name, NULL);
}

/* With the mutex held. The cause wins over the cancellations that it set off, and an earlier file over a later. */
static void record_failure(hc_scan *scan, hc_status status, size_t ordinal, const hc_error *error)
{
    if (status == HC_OK)
        return;
    if (scan->status == HC_OK ||
        (status != HC_CANCELLED && (scan->status == HC_CANCELLED || ordinal < scan->failed_ordinal))) {
        scan->status = status;
        scan->failed_ordinal = ordinal;
        *scan->error = *error;
    }
    scan->stopping = true;
    pthread_cond_broadcast(&scan->opened);
}

static void report(worker *self, hc_status status, size_t ordinal)
{
    if (status == HC_OK)
        return;
    pthread_mutex_lock(&self->scan->mutex);
    record_failure(self->scan, status, ordinal, &self->error);
    pthread_mutex_unlock(&self->scan->mutex);
}

static hc_status prepare(worker *self, hc_open_input *input, size_t ordinal, shared_input **shared)
{
    hc_scan *scan = self->scan;
    if (!input)
        HC_TRY(open_file(scan, ordinal, &input, &self->error));
    if (!input)
        return HC_OK;
    hc_status status = hc_open_input_select(input, &scan->request, ordinal, &self->error);
    if (status == HC_OK && !(*shared = malloc(sizeof **shared)))
        status = hc_fail_no_memory(&self->error);
    if (status == HC_OK)
        **shared = (shared_input){.input = input, .ordinal = ordinal};
    else
        hc_open_input_destroy(input);
    return status;
}

static void warn_of_doubled_test(hc_scan *scan, const hc_open_input *input)
{
    const char *name = scan->listing->filtered && !scan->warned_of_doubled_test ? input->doubled_test : NULL;
    if (!name)
        return;
    scan->warned_of_doubled_test = true;
    hc_warn(&scan->reading.warner, "doubled test",
            "%s: '%s' is a column and a folder's key; --where passed over folders, trusting that the two agree",
            hc_show_name(input->name).text, hc_show_name(name).text);
}

/* With the mutex held, which it gives up meanwhile. */
static shared_input *open_next(worker *self)
{
    hc_scan *scan = self->scan;
    hc_open_input *input = scan->first;
    size_t ordinal = scan->next_file++;
    scan->first = NULL;
    scan->opening++;
    pthread_mutex_unlock(&scan->mutex);
    shared_input *shared = NULL;
    hc_tally_enter(&self->reading.tally, HC_STAGE_READ);
    hc_status status = prepare(self, input, ordinal, &shared);
    hc_tally_enter(&self->reading.tally, HC_STAGE_WAIT);
    pthread_mutex_lock(&scan->mutex);
    scan->opening--;
    record_failure(scan, status, ordinal, &self->error);
    if (shared)
        warn_of_doubled_test(scan, shared->input);
    pthread_cond_broadcast(&scan->opened);
    return shared;
}

static shared_input *least_helped(const hc_scan *scan)
{
    shared_input *best = NULL;
    for (size_t i = 0; i < scan->reading.threads; i++) {
        shared_input *shared = scan->workers[i].current;
        if (shared && !shared->exhausted && (!best || shared->users < best->users))
            best = shared;
    }
    return best;
}

static bool find_work(worker *self)
{
    hc_scan *scan = self->scan;
    shared_input *shared = NULL;
    pthread_mutex_lock(&scan->mutex);
    while (!shared && !scan->stopping) {
        if (scan->first || scan->next_file < input_count(scan))
            shared = open_next(self);
        else if ((shared = least_helped(scan)) || !scan->opening)
            break;
        else
            pthread_cond_wait(&scan->opened, &scan->mutex);
    }
    self->current = shared;
    if (shared)
        shared->users++;
    pthread_mutex_unlock(&scan->mutex);
    return shared != NULL;
}

static hc_status check_unchanged(hc_source *source, hc_error *error)
{
    return source && source->check_unchanged ? source->check_unchanged(source, error) : HC_OK;
}

/* With the mutex held, after an input's last row. */
static hc_status take_stock(hc_scan *scan, const hc_open_input *input, hc_error *error)
{
    scan->has_text |= input->reader->is_text;
    if (scan->listing->count > 1 && !scan->options->shard_count && hc_open_input_lacks_all(input))
        hc_warn(&scan->reading.warner, "other file",
                "%s: no row has any of the keys that are read\n  If it is no export, pass over it with --exclude",
                hc_show_name(input->name).text);
    return hc_missing_columns_add(&scan->missing, input, error);
}

static hc_status take_step(worker *self, shared_input *shared, bool *exhausted)
{
    const hc_open_input *input = shared->input;
    if (input->bare_rows && hc_shard_owns(&self->scan->reading, &input->selection, 0)) {
        uint64_t first = atomic_fetch_add(&shared->next_bare_row, HC_BATCH_ROWS);
        if (first < input->bare_rows)
            return hc_relay_bare_rows(self->relay, first, HC_MIN(input->bare_rows - first, HC_BATCH_ROWS),
                                      &self->error);
    }
    *exhausted = !input->selection.count;
    return *exhausted ? HC_OK : input->reader->step(input->reader, &self->reading, exhausted, &self->error);
}

static void work_on_current(worker *self)
{
    hc_scan *scan = self->scan;
    shared_input *shared = self->current;
    hc_open_input *input = shared->input;
    hc_status status = hc_relay_start(self->relay, input, &self->reading.sink, &self->error);
    for (bool exhausted = false; status == HC_OK && !exhausted && !scan->stopping;) {
        hc_tally_enter(&self->reading.tally, HC_STAGE_DECODE);
        status = take_step(self, shared, &exhausted);
        atomic_store_explicit(&self->bytes_passed, self->reading.tally.bytes_passed, memory_order_relaxed);
    }
    hc_tally_enter(&self->reading.tally, HC_STAGE_WAIT);
    /* If the file has changed, that is the better explanation of whatever was wrong with its bytes. */
    if (status == HC_BAD_INPUT)
        (void)check_unchanged(input->source, &self->error);

    pthread_mutex_lock(&scan->mutex);
    record_failure(scan, status, shared->ordinal, &self->error);
    shared->exhausted = true;
    self->current = NULL;
    bool last = --shared->users == 0;
    if (last && !scan->stopping)
        record_failure(scan, take_stock(scan, input, &self->error), shared->ordinal, &self->error);
    pthread_mutex_unlock(&scan->mutex);
    if (last) {
        report(self, check_unchanged(input->source, &self->error), shared->ordinal);
        hc_open_input_destroy(input);
        free(shared);
    }
}

static void *work(void *argument)
{
    worker *self = argument;
    hc_scan *scan = self->scan;
    const hc_scan_job *job = scan->job;
    size_t index = (size_t)(self - scan->workers);
    hc_tally *tally = &self->reading.tally;
    *tally = (hc_tally){.timed = job->timed, .stage_start = hc_now()};
    hc_sink *sink = NULL;
    hc_status status = job->start(job->context, index, tally, &sink, &self->error);
    if (status == HC_OK)
        status = hc_relay_create(&scan->request, &scan->reading, sink, tally, &self->relay, &self->error);
    report(self, status, SIZE_MAX);
    while (find_work(self))
        work_on_current(self);
    if (!scan->stopping)
        report(self, job->finish(job->context, index, &self->error), SIZE_MAX);
    hc_tally_enter(tally, HC_STAGE_WAIT);

    for (hc_scratch *scratch = self->reading.scratch; scratch < self->reading.scratch + HC_FORMAT_COUNT; scratch++)
        if (scratch->state)
            scratch->destroy(scratch->state);
    pthread_mutex_lock(&scan->mutex);
    scan->saw_a_row |= self->relay && hc_relay_saw_a_row(self->relay);
    scan->kept_a_row |= self->relay && hc_relay_kept_a_row(self->relay);
    if (--scan->running == 0)
        pthread_cond_signal(&scan->ended);
    pthread_mutex_unlock(&scan->mutex);
    hc_relay_destroy(self->relay);
    return NULL;
}

/* With the mutex held, which the callback runs without. */
static void watch_progress(hc_scan *scan)
{
    const hc_options *options = scan->options;
    uint64_t total = hc_listing_size(scan->listing);
    while (scan->running && options->on_progress && !scan->stopping) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += PROGRESS_NANOSECONDS;
        until.tv_sec += until.tv_nsec / NANOSECONDS_PER_SECOND;
        until.tv_nsec %= NANOSECONDS_PER_SECOND;
        if (pthread_cond_clockwait(&scan->ended, &scan->mutex, CLOCK_MONOTONIC, &until) == 0)
            continue;
        pthread_mutex_unlock(&scan->mutex);
        uint64_t done = 0;
        for (size_t i = 0; i < scan->reading.threads; i++)
            done += atomic_load_explicit(&scan->workers[i].bytes_passed, memory_order_relaxed);
        bool go_on = options->on_progress(options->progress_context, total ? HC_MIN(done, total) : done, total);
        pthread_mutex_lock(&scan->mutex);
        if (!go_on)
            record_failure(scan, HC_CANCELLED, SIZE_MAX, &(hc_error){"cancelled"});
    }
}

/* By the first input's columns. */
static hc_status parse_condition(hc_scan *scan, hc_error *error)
{
    const hc_options *options = scan->options;
    hc_names names = {0};
    hc_status status = scan->first && options->where.count ? hc_open_input_names(scan->first, &names, error) : HC_OK;
    if (status == HC_OK)
        status = hc_condition_parse(&options->where, scan->first ? &names : NULL, hc_options_identifier(options).rule,
                                    &scan->condition, error);
    hc_names_free(&names);
    return status == HC_OK ? hc_condition_prepare(&scan->condition, options, NULL, error) : status;
}

static void warn_of_flags_for_text(const hc_scan *scan)
{
    const hc_options *options = scan->options;
    const char *flag = options->skip_rows ? "skip-rows" : options->skip_footer ? "skip-footer" : NULL;
    if (flag)
        hc_warn(&scan->reading.warner, "flag without text",
                "--%s applies only to text files, and no input is one\n  To leave out rows: --where", flag);
    if (options->null_texts.count)
        hc_warn(&scan->reading.warner, "flag without text",
                "--null applies only to text files, and no input is one\n"
                "  To leave out a value: --where \"COLUMN != '%s'\"",
                hc_show_name(options->null_texts.items[0]).text);
}

static bool has_name(const hc_names *names, hc_view name)
{
    for (size_t i = 0; i < names->count; i++)
        if (hc_loosely_equals(hc_view_of(names->items[i]), name))
            return true;
    return false;
}

/* Under a mistyped name, 03.04.2026 would be read in the usual order, and not in the declared one. */
static void warn_of_stray_formats(const hc_scan *scan)
{
    const hc_names *formats = &scan->options->time_formats;
    for (size_t i = 0; i < formats->count && (scan->options->by.count || scan->condition.root); i++) {
        hc_view column;
        hc_time_format_split(formats->items[i], &column);
        if (column.size && !has_name(scan->job->wanted.columns, column) && !has_name(&scan->condition.columns, column))
            hc_warn(&scan->reading.warner, "stray format",
                    "--time-format '%s' is not used, since no key of --by or --where has that column",
                    hc_show_name(formats->items[i]).text);
    }
}

static void warn_of_findings(const hc_scan *scan)
{
    uint64_t skipped = scan->tally.skipped_rows;
    if (skipped)
        hc_warn(&scan->reading.warner, "skipped rows", "%" PRIu64 " bad %s passed over", skipped,
                skipped == 1 ? "row was" : "rows were");
    if (scan->missing.has_inputs && !scan->has_text)
        warn_of_flags_for_text(scan);
    warn_of_stray_formats(scan);
    if (scan->condition.root && scan->saw_a_row && !scan->kept_a_row && !scan->options->shard_count)
        hc_warn(&scan->reading.warner, "nothing passes", "no row passes --where");
}

hc_status hc_scan_run(hc_scan *scan, const hc_scan_job *job, hc_error *error)
{
    size_t threads = scan->reading.threads;
    HC_TRY(parse_condition(scan, error));
    HC_TRY(hc_check_keys(&scan->options->by, error));
    for (size_t i = 0; scan->first && i < scan->first->reader->field_count; i++)
        HC_TRY(hc_names_add(&scan->first_fields, scan->first->reader->fields[i].name, error));
    scan->request = (hc_request){job->wanted, &scan->condition, scan->options->missing_as_null,
                                 input_count(scan) > 1 ? &scan->first_fields : NULL, &scan->has_warned_of_uuid};
    scan->job = job;
    scan->error = error;
    scan->workers = aligned_alloc(HC_CACHE_LINE, threads * sizeof(worker));
    if (!scan->workers)
        return hc_fail_no_memory(error);
    memset(scan->workers, 0, threads * sizeof(worker));

    size_t started = 0;
    pthread_mutex_lock(&scan->mutex);
    while (started < threads && !scan->stopping) {
        worker *next = &scan->workers[started];
        next->scan = scan;
        if (pthread_create(&next->handle, NULL, work, next) == 0)
            started++;
        else
            record_failure(scan, HC_OUT_OF_MEMORY, SIZE_MAX, &(hc_error){"cannot start a thread\n  Lower --threads"});
    }
    scan->running = started;
    watch_progress(scan);
    pthread_mutex_unlock(&scan->mutex);
    for (size_t i = 0; i < started; i++) {
        pthread_join(scan->workers[i].handle, NULL);
        hc_tally_add(&scan->tally, &scan->workers[i].reading.tally);
    }
    free(scan->workers);

    HC_TRY(scan->status);
    hc_status lacking = hc_missing_columns_check(&scan->missing, &scan->reading, error);
    if (lacking != HC_OK && !scan->options->columns_exist)
        return lacking;
    if (lacking != HC_OK && !scan->options->missing_as_null)
        hc_warn(&scan->reading.warner, "missing key", "in a partition, %s", error->message);
    warn_of_findings(scan);
    return HC_OK;
}

hc_tally hc_scan_tally(const hc_scan *scan)
{
    return scan->tally;
}

size_t hc_scan_threads(const hc_scan *scan)
{
    return scan->reading.threads;
}

const hc_warner *hc_scan_warner(const hc_scan *scan)
{
    return &scan->reading.warner;
}

void hc_scan_warn_of_damage(const hc_scan *scan, const char *column, unsigned damage)
{
    static const struct {
        hc_damage sign;
        const char *finding;
    } signs[] = {{HC_DAMAGE_DOUBLE, "64-bit floats from 2^53 up"},
                 {HC_DAMAGE_FLOAT, "32-bit floats from 2^24 up"},
                 {HC_DAMAGE_SPREADSHEET, "numbers in a spreadsheet's short form, like 1.23457E+11"}};
    for (size_t i = 0; i < HC_LENGTH(signs); i++)
        if (damage & signs[i].sign)
            hc_warn(&scan->reading.warner, "rounded IDs",
                    "column '%s' holds %s: different IDs may have been rounded to one, so the count may be low\n"
                    "  Export IDs as integers or as text",
                    hc_show_name(column).text, signs[i].finding);
}
