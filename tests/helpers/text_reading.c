#include "helpers/text_reading.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/csv/header.h"
#include "input/csv/rows/non_rows.h"
#include "input/csv/rows/scan.h"

enum {
    MOST_THREADS = 8
};

typedef struct {
    hc_sink sink;
    hc_reader *reader;
    const reading *how;
    size_t column_count;
    outcome seen;
} worker;

typedef struct {
    hc_source base;
    hc_view unread;
} memory_pipe;

static void *must_have(void *memory)
{
    if (!memory)
        abort();
    return memory;
}

static void list(outcome *seen, hc_view text)
{
    size_t used = strlen(seen->listing);
    memcpy(seen->listing + used, text.data, HC_MIN(text.size, sizeof seen->listing - 1 - used));
}

/* FNV-1a. */
static void see_cell(outcome *seen, size_t column, const hc_view *value)
{
    uint64_t hash = 0xcbf29ce484222325U + column;
    for (size_t i = 0; value && i < value->size; i++)
        hash = (hash ^ value->data[i]) * 0x100000001b3U;
    seen->digest += hash ^ hash >> 29;
    seen->rows += column == 0;
}

static hc_status take_values(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error)
{
    (void)error;
    for (size_t i = 0; i < value_count + null_count; i++)
        see_cell(&((worker *)sink)->seen, column, i < value_count ? (const hc_view *)values->data + i : NULL);
    return HC_OK;
}

static hc_status take_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    worker *self = (worker *)sink;
    size_t count = self->column_count;
    size_t *taken = must_have(calloc(count, sizeof *taken));
    for (size_t row = 0; row < batch->rows; row++) {
        for (size_t i = 0; i < count; i++) {
            const hc_column *column = &batch->columns[i];
            bool valid = !column->valid || column->valid[row];
            const hc_view *value = valid ? (const hc_view *)column->values.data + taken[i]++ : NULL;
            if (value && self->how->refused_value && hc_view_equals(*value, hc_view_of(self->how->refused_value)))
                *failed_row = row;
            see_cell(&self->seen, i, value);
            if (row < sizeof self->seen.listing) {
                list(&self->seen, value ? *value : hc_view_of("-"));
                list(&self->seen, hc_view_of(i + 1 < count ? "|" : "/"));
            }
        }
    }
    for (size_t i = 0; i < count; i++)
        if (taken[i] != batch->columns[i].present || batch->rows > HC_BATCH_ROWS)
            abort();
    free(taken);
    return *failed_row == SIZE_MAX ? HC_OK : hc_fail(error, HC_BAD_INPUT, "refused");
}

static void *work(void *argument)
{
    worker *self = argument;
    hc_read_thread thread = {.sink = &self->sink};
    for (bool exhausted = false; !exhausted && self->seen.status == HC_OK;)
        self->seen.status = self->reader->step(self->reader, &thread, &exhausted, &self->seen.error);
    self->seen.skipped_rows = thread.tally.skipped_rows;
    thread.scratch[HC_FORMAT_TEXT].destroy(thread.scratch[HC_FORMAT_TEXT].state);
    return NULL;
}

static void add_outcome(outcome *sum, const outcome *part)
{
    if (sum->status == HC_OK || (sum->status == HC_CANCELLED && part->status != HC_OK)) {
        sum->status = part->status;
        sum->error = part->error;
    }
    sum->rows += part->rows;
    sum->skipped_rows += part->skipped_rows;
    sum->digest += part->digest;
    list(sum, hc_view_of(part->listing));
}

static void run_workers(hc_reader *reader, const reading *how, size_t column_count, outcome *sum)
{
    size_t count = HC_MIN(HC_MAX(how->options.threads, 1), MOST_THREADS);
    worker workers[MOST_THREADS];
    pthread_t handles[MOST_THREADS];
    for (size_t i = 0; i < count; i++) {
        workers[i] = (worker){{.take_values = take_values, .take_rows = take_rows}, reader, how, column_count, {0}};
        if (i && pthread_create(&handles[i], NULL, work, &workers[i]) != 0)
            abort();
    }
    work(&workers[0]);
    for (size_t i = 0; i < count; i++) {
        if (i)
            pthread_join(handles[i], NULL);
        add_outcome(sum, &workers[i].seen);
    }
}

static hc_selection select_wanted(size_t field_count, const reading *how)
{
    size_t *fields = must_have(calloc(field_count + 1, sizeof *fields));
    size_t count = 0;
    for (size_t i = 0; i < field_count; i++)
        if (i >= 8 || !(how->unwanted >> i & 1) || (!count && i + 1 == field_count))
            fields[count++] = i;
    return (hc_selection){.fields = fields, .count = count, .aligned = !how->unaligned};
}

static hc_status read_pipe(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error)
{
    (void)error;
    hc_view *unread = &((memory_pipe *)source)->unread;
    *size = HC_MIN(capacity, unread->size);
    memcpy(into, unread->data, *size);
    *unread = hc_view_from(*unread, *size);
    return HC_OK;
}

static hc_read_options options_of(const reading *how)
{
    static char a[] = "a", id[] = "id";
    static char *usual[] = {a, id};
    static const hc_names wanted = {usual, HC_LENGTH(usual)};
    hc_read_options options = how->options;
    options.wanted = how->names_no_column ? NULL : &wanted;
    return options;
}

outcome read_text(hc_view bytes, const reading *how)
{
    outcome sum = {0};
    hc_view head = {bytes.data, HC_MIN(bytes.size, HC_HEAD_SIZE)};
    memory_pipe pipe = {{.name = "t.csv", .read = read_pipe}, hc_view_from(bytes, head.size)};
    hc_source *file;
    if (hc_memory_source_create("t.csv", bytes, &file, &sum.error) != HC_OK)
        abort();
    hc_reader *reader;
    hc_read_options options = options_of(how);
    sum.status = hc_text_reader_create(how->through_pipe ? &pipe.base : file, head, &options, &reader, &sum.error);
    if (sum.status == HC_OK) {
        hc_selection selection = select_wanted(reader->field_count, how);
        if (selection.count && (sum.status = reader->select(reader, &selection, &sum.error)) == HC_OK)
            run_workers(reader, how, selection.count, &sum);
        reader->destroy(reader);
        free((void *)selection.fields);
    }
    hc_source_destroy(file);
    return sum;
}

outcome read_in_shards(hc_view bytes, reading how, uint64_t shard_count)
{
    outcome sum = {0};
    how.options.shard_count = shard_count;
    for (how.options.shard_index = 0; how.options.shard_index < shard_count; how.options.shard_index++) {
        outcome part = read_text(bytes, &how);
        add_outcome(&sum, &part);
    }
    return sum;
}

static void see_staging(const hc_staging *staging, outcome *seen)
{
    seen->skipped_rows += staging->skipped_rows;
    for (size_t i = 0; i < staging->column_count; i++) {
        const hc_staged_column *column = &staging->columns[i];
        for (size_t row = 0; row < column->cells; row++)
            see_cell(seen, i, row < column->present ? (const hc_view *)column->values.data + row : NULL);
    }
}

static void stage_row_by_row(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_staging *staging)
{
    hc_error error;
    hc_status status = hc_staging_begin(staging, scanner->selection->count, text, start, &error);
    for (size_t before = HC_NOWHERE; status == HC_OK && staging->end != before;) {
        before = staging->end;
        status = hc_csv_stage_row(scanner, staging, &error);
    }
    if (status != HC_OK)
        abort();
}

static hc_view head_of(hc_view body)
{
    return (hc_view){body.data, HC_MIN(body.size, HC_TEXT_HEAD_SIZE)};
}

static size_t footer_size(const hc_csv_layout *layout, hc_view body)
{
    hc_view tail = hc_view_from(body, body.size - HC_MIN(body.size, HC_TEXT_TAIL_SIZE));
    if (tail.size < body.size)
        tail = hc_view_from(tail, hc_line_size(tail));
    return tail.size - hc_csv_find_footer(layout, head_of(body), tail);
}

static void learn_from_head(hc_csv_scanner *scanner, hc_view body)
{
    hc_view head = head_of(body);
    uint8_t *ended = memcpy(must_have(calloc(head.size + 1 + HC_PADDING, 1)), head.data, head.size);
    ended[head.size] = '\n';
    hc_staging staging = {0};
    stage_row_by_row(scanner, (hc_view){ended, head.size + (head.size == body.size)}, 0, &staging);
    hc_csv_scanner_learn(scanner, &staging);
    hc_staging_free(&staging);
    free(ended);
}

static void scan_body(hc_view text, size_t start, const hc_csv_header *header, const reading *how, outcome *seen)
{
    hc_selection selection = select_wanted(header->field_count, how);
    hc_csv_scanner scanner;
    if (hc_csv_scanner_init(&scanner, &header->layout, &selection, &how->options, &seen->error) != HC_OK)
        abort();
    if (!how->options.keep_rows)
        text.size -= footer_size(&header->layout, hc_view_from(text, start));
    hc_view body = hc_view_from(text, start);
    learn_from_head(&scanner, body);
    bool ends_in_zero = body.size && body.data[body.size - 1] == 0;
    text.size -= body.size && body.data[body.size - 1] == '\x1a';
    uint8_t *ended = must_have(calloc(text.size + 1 + HC_PADDING, 1));
    memcpy(ended, text.data, text.size);
    ended[text.size] = ends_in_zero ? 0 : '\n';
    hc_staging staging = {0};
    stage_row_by_row(&scanner, (hc_view){ended, text.size + 1}, start, &staging);
    see_staging(&staging, seen);
    if (ends_in_zero && how->options.skip_bad_rows && !staging.met_bad_row &&
        !hc_csv_in_quotes(hc_csv_advance(&header->layout.dialect, HC_CSV_ROW_START, body))) {
        seen->skipped_rows++;
    } else if (staging.end <= text.size) {
        size_t line = 1;
        for (size_t i = 0; i < staging.end; i++)
            line += ended[i] == '\n' || (ended[i] == '\r' && ended[i + 1] != '\n');
        seen->status = hc_fail(&seen->error, HC_BAD_INPUT, "t.csv:%zu: ", line);
    }
    hc_staging_free(&staging);
    hc_csv_scanner_free(&scanner);
    free(ended);
    free((void *)selection.fields);
}

outcome read_plainly(hc_view text, const reading *how)
{
    outcome seen = {0};
    hc_source *source;
    if (hc_memory_source_create("t.csv", text, &source, &seen.error) != HC_OK)
        abort();
    hc_text_top top;
    hc_csv_header header = {0};
    hc_read_options options = options_of(how);
    seen.status = hc_text_top_open(source, (hc_view){0}, &options, &top, &seen.error);
    if (seen.status == HC_OK)
        seen.status = hc_csv_header_read(&top, &header, &seen.error);
    if (seen.status == HC_OK && header.verdict.is_ambiguous)
        seen.status = hc_fail(&seen.error, HC_BAD_INPUT, "t.csv:%ju: ", (uintmax_t)header.line);
    if (seen.status == HC_OK && header.field_count)
        scan_body((hc_view){text.data, top.end}, top.place.offset, &header, how, &seen);
    hc_csv_header_free(&header);
    hc_text_top_free(&top);
    hc_source_destroy(source);
    return seen;
}

bool outcomes_agree(const outcome *plain, const outcome *other)
{
    if (plain->status != other->status)
        return false;
    if (plain->status != HC_OK)
        return hc_view_starts_with(hc_view_of(other->error.message), hc_view_of(plain->error.message));
    return plain->rows == other->rows && plain->digest == other->digest && plain->skipped_rows == other->skipped_rows;
}
