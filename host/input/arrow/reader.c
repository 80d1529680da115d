/* Threads claim slices of the current batch, so one huge batch is shared as well as many small ones. */
#include "input/arrow/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/arrow/resident.h"
#include "time/epoch.h"

enum {
    MOST_EMPTY_BATCHES = 64,
    SLICE_ROWS = 32 * HC_BATCH_ROWS,
    COPIED_ROWS = 128 * HC_BATCH_ROWS /* from a device at once */
};

typedef struct {
    struct ArrowArray array;
    size_t users; /* the slices being read, and the reader while rows are left to claim */
    /* For each selected column: the batch, by its number from 1, in which its dictionary came first. A column that has
     * none, or that is looked up, has this batch's own. */
    uint64_t dictionaries[];
} shared_batch;

typedef struct {
    shared_batch *batch;
    int64_t first;
    size_t rows;
    uint64_t rows_before; /* in the whole stream */
} slice;

typedef struct {
    hc_reader base;
    struct ArrowSchema root;
    hc_arrow_schema schema;
    const hc_selection *selection;
    hc_arrow_device *device; /* or NULL */
    size_t slice_rows;

    pthread_mutex_t mutex; /* guards the rest, and every call to the producer; it spins first, as most are brief */
    struct ArrowArrayStream *stream;
    slice unclaimed;
    uint64_t batch_count;
    bool ended;
} arrow_reader;

typedef struct {
    hc_column *aligned;
    hc_resident_column *residents; /* NULL unless the batches are on a device */
    uint64_t *dictionaries;        /* those of the last slice's batch */
    size_t count;
    hc_arrow_column columns[];
} thread_memory;

hc_status hc_arrow_fail_producer(struct ArrowArrayStream *stream, int code, hc_error *error)
{
    const char *message = stream->get_last_error(stream);
    char cause[sizeof(hc_shown)];
    snprintf(cause, sizeof cause, "%s", message ? message : strerror(code));
    cause[strcspn(cause, "\n")] = '\0';
    hc_status status = code == ENOMEM ? HC_OUT_OF_MEMORY : code == EINVAL ? HC_BAD_INPUT : HC_IO_FAILED;
    return hc_fail(error, status, HC_ARROW_INPUT_NAME ": its producer failed: %s", hc_show_name(cause).text);
}

static void let_go(shared_batch *batch)
{
    if (!batch || --batch->users)
        return;
    batch->array.release(&batch->array);
    free(batch);
}

static hc_status next_batch(arrow_reader *reader, struct ArrowArray *batch, hc_error *error)
{
    if (reader->device)
        return reader->device->next_batch(reader->device, batch, error);
    int code = reader->stream->get_next(reader->stream, batch);
    return code ? hc_arrow_fail_producer(reader->stream, code, error) : HC_OK;
}

static bool shares_dictionary(const arrow_reader *reader, size_t place, const shared_batch *batch,
                              const shared_batch *other)
{
    return !reader->device && !hc_is_lookup(reader->selection, place) &&
           hc_arrow_share_dictionary(&batch->array, &other->array,
                                     &reader->schema.leaves[reader->selection->fields[place]]);
}

/* A batch that has a dictionary is held until the next one has come: only then does one address mean one content. */
static hc_status fetch_batch(arrow_reader *reader, hc_error *error)
{
    size_t columns = reader->selection->count;
    shared_batch *previous = reader->unclaimed.batch;
    bool is_held = false;
    for (size_t i = 0; previous && i < columns; i++)
        is_held |= shares_dictionary(reader, i, previous, previous);
    if (!is_held)
        let_go(previous);
    reader->unclaimed.batch = is_held ? previous : NULL;
    reader->ended = true;
    shared_batch *batch = HC_TRY_ALLOC(calloc(1, sizeof *batch + columns * sizeof *batch->dictionaries), error);
    hc_status status = next_batch(reader, &batch->array, error);
    if (status != HC_OK || !batch->array.release) {
        free(batch);
        return status;
    }
    batch->users = 1;
    reader->batch_count++;
    for (size_t i = 0; i < columns; i++)
        batch->dictionaries[i] =
            is_held && shares_dictionary(reader, i, batch, previous) ? previous->dictionaries[i] : reader->batch_count;
    let_go(reader->unclaimed.batch);
    reader->unclaimed = (slice){batch, 0, (size_t)batch->array.length, reader->unclaimed.rows_before};
    reader->ended = false;
    return HC_OK;
}

/* An empty batch gives an empty slice, so that a stream of them can still be cancelled. */
static hc_status claim(arrow_reader *reader, slice *claimed, hc_error *error)
{
    slice *unclaimed = &reader->unclaimed;
    if (!unclaimed->rows && !reader->ended)
        HC_TRY(fetch_batch(reader, error));
    if (reader->ended)
        return HC_OK;
    *claimed = *unclaimed;
    claimed->rows = HC_MIN(unclaimed->rows, reader->slice_rows);
    claimed->batch->users++;
    unclaimed->first += (int64_t)claimed->rows;
    unclaimed->rows -= claimed->rows;
    unclaimed->rows_before += claimed->rows;
    return HC_OK;
}

static void destroy_thread_memory(void *state)
{
    thread_memory *memory = state;
    for (size_t i = 0; i < memory->count; i++)
        hc_arrow_column_free(&memory->columns[i]);
    for (size_t i = 0; memory->residents && i < memory->count; i++)
        hc_resident_column_free(&memory->residents[i]);
    free(memory->residents);
    free(memory->aligned);
    free(memory->dictionaries);
    free(memory);
}

static hc_status create_thread_memory(const arrow_reader *reader, hc_scratch *scratch, hc_error *error)
{
    const hc_selection *selection = reader->selection;
    thread_memory *memory = HC_TRY_ALLOC(calloc(1, sizeof *memory + selection->count * sizeof(hc_arrow_column)), error);
    *scratch = (hc_scratch){memory, destroy_thread_memory};
    for (; memory->count < selection->count; memory->count++) {
        memory->columns[memory->count].leaf = &reader->schema.leaves[selection->fields[memory->count]];
        memory->columns[memory->count].number = memory->count;
        if (hc_is_lookup(selection, memory->count)) {
            hc_lookup lookup = selection->lookups[memory->count];
            memory->columns[memory->count].lookup =
                (hc_arrow_lookup){&reader->schema.leaves[lookup.key_field], lookup.key};
        }
    }
    memory->aligned = calloc(selection->count, sizeof *memory->aligned);
    memory->dictionaries = calloc(selection->count, sizeof *memory->dictionaries);
    memory->residents = reader->device ? calloc(selection->count, sizeof *memory->residents) : NULL;
    return memory->aligned && memory->dictionaries && (memory->residents || !reader->device) ? HC_OK
                                                                                             : hc_fail_no_memory(error);
}

static hc_status read_rows(const arrow_reader *reader, thread_memory *memory, slice part, hc_sink *sink,
                           hc_error *error)
{
    bool aligned = reader->selection->aligned;
    for (size_t i = 0; i < memory->count; i++) {
        hc_arrow_column *column = &memory->columns[i];
        if (memory->residents && memory->residents[i].stays)
            continue;
        HC_TRY(hc_at(aligned ? hc_arrow_column_align(column, part.first, part.rows, &memory->aligned[i], error)
                             : hc_arrow_column_send(column, part.first, part.rows, sink, error),
                     error, HC_ARROW_INPUT_NAME ": column '%s', rows %" PRIu64 " to %" PRIu64 ": ",
                     hc_show(reader->schema.fields[reader->selection->fields[i]].name).text, part.rows_before + 1,
                     part.rows_before + part.rows));
    }
    size_t failed_row = SIZE_MAX;
    hc_batch batch = {part.rows, memory->aligned};
    hc_status status = aligned ? sink->take_rows(sink, &batch, &failed_row, error) : HC_OK;
    if (status != HC_OK && failed_row != SIZE_MAX)
        hc_error_prepend(error, "row %" PRIu64 ": ", part.rows_before + failed_row + 1);
    return hc_at(status, error, HC_ARROW_INPUT_NAME ": ");
}

static hc_status name_stream(hc_status status, hc_error *error)
{
    return hc_at(status, error, HC_ARROW_INPUT_NAME ": ");
}

/* A column on the host is a copy of just these rows, which are therefore numbered from 0. */
static hc_status read_copied_rows(const arrow_reader *reader, thread_memory *memory, slice whole, hc_decoder *decoder,
                                  hc_sink *sink, hc_error *error)
{
    for (size_t i = 0; i < memory->count; i++)
        HC_TRY(name_stream(hc_resident_column_copy(&memory->residents[i], (uint64_t)whole.first, whole.rows,
                                                   &memory->columns[i], error),
                           error));
    for (size_t done = 0; done < whole.rows; done += HC_BATCH_ROWS) {
        slice part = {whole.batch, (int64_t)done, HC_MIN(whole.rows - done, HC_BATCH_ROWS), whole.rows_before + done};
        if (reader->selection->aligned)
            HC_TRY(name_stream(hc_resident_positions(memory->residents, memory->count, decoder,
                                                     (uint64_t)whole.first + done, part.rows, memory->aligned, error),
                               error));
        HC_TRY(read_rows(reader, memory, part, sink, error));
    }
    return HC_OK;
}

static hc_status offer_rows(const arrow_reader *reader, thread_memory *memory, slice whole, hc_decoder *decoder,
                            hc_sink *sink, hc_error *error)
{
    const hc_selection *selection = reader->selection;
    bool needs_host = selection->aligned;
    for (size_t i = 0; i < memory->count; i++) {
        hc_resident_column *column = &memory->residents[i];
        column->rows = (hc_arrow_device_rows){.first = (uint64_t)whole.first,
                                              .count = whole.rows,
                                              .device = reader->device,
                                              .batch = &whole.batch->array,
                                              .leaf = memory->columns[i].leaf,
                                              .name = reader->schema.fields[selection->fields[i]].name,
                                              .rows_before = whole.rows_before - (uint64_t)whole.first};
        HC_TRY(name_stream(hc_resident_column_start(column, decoder && hc_is_only_hashed(selection, i), error), error));
        if (column->stays && !selection->aligned)
            HC_TRY(name_stream(hc_resident_column_send(column, i, decoder, sink, error), error));
        needs_host |= !column->stays;
    }
    for (size_t done = 0; needs_host && done < whole.rows; done += COPIED_ROWS) {
        slice part = {whole.batch, whole.first + (int64_t)done, HC_MIN(whole.rows - done, COPIED_ROWS),
                      whole.rows_before + done};
        HC_TRY(read_copied_rows(reader, memory, part, decoder, sink, error));
    }
    return HC_OK;
}

/* The batch may be released after this step, so the device must be done with it, after a failure too. */
static hc_status read_on_device(const arrow_reader *reader, thread_memory *memory, slice whole, hc_sink *sink,
                                hc_error *error)
{
    hc_decoder *decoder = NULL;
    if (sink->find_decoder)
        HC_TRY(sink->find_decoder(sink, 0, &decoder, error));
    hc_status offered = whole.rows ? offer_rows(reader, memory, whole, decoder, sink, error) : HC_OK;
    hc_status status = decoder ? decoder->drain(decoder, offered, error) : offered;
    return offered == HC_OK ? name_stream(status, error) : status;
}

static hc_status read_slice(const arrow_reader *reader, slice whole, hc_read_thread *thread, hc_error *error)
{
    hc_scratch *scratch = &thread->scratch[HC_FORMAT_ARROW];
    if (!scratch->state)
        HC_TRY(create_thread_memory(reader, scratch, error));
    thread_memory *memory = scratch->state;
    if (reader->device)
        return read_on_device(reader, memory, whole, thread->sink, error);
    for (size_t i = 0; i < memory->count; i++) {
        bool is_same = memory->dictionaries[i] == whole.batch->dictionaries[i];
        (is_same ? hc_arrow_column_resume : hc_arrow_column_start)(&memory->columns[i], &whole.batch->array,
                                                                   whole.rows);
        memory->dictionaries[i] = whole.batch->dictionaries[i];
    }
    for (size_t done = 0; done < whole.rows; done += HC_BATCH_ROWS) {
        slice part = {whole.batch, whole.first + (int64_t)done, HC_MIN(whole.rows - done, HC_BATCH_ROWS),
                      whole.rows_before + done};
        HC_TRY(read_rows(reader, memory, part, thread->sink, error));
    }
    return HC_OK;
}

static hc_status take_step(hc_reader *base, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    arrow_reader *reader = (arrow_reader *)base;
    slice claimed = {0};
    hc_stage before = hc_tally_enter(&thread->tally, HC_STAGE_READ);
    pthread_mutex_lock(&reader->mutex);
    hc_status status = claim(reader, &claimed, error);
    pthread_mutex_unlock(&reader->mutex);
    hc_tally_enter(&thread->tally, before);
    *exhausted = !claimed.batch;
    if (*exhausted)
        return status;
    status = read_slice(reader, claimed, thread, error);
    pthread_mutex_lock(&reader->mutex);
    let_go(claimed.batch);
    pthread_mutex_unlock(&reader->mutex);
    return status;
}

/* The first rows stand for a text file's head. A fault in them is reported when they are read. */
static hc_status learn_traits(arrow_reader *reader, hc_arrow_leaf *leaf, hc_error *error)
{
    const slice *first = &reader->unclaimed;
    for (int tries = MOST_EMPTY_BATCHES; tries && !first->rows && !reader->ended; tries--)
        HC_TRY(fetch_batch(reader, error));
    hc_arrow_column *column = HC_TRY_ALLOC(calloc(1, sizeof *column), error);
    column->leaf = leaf;
    size_t rows = HC_MIN(first->rows, HC_BATCH_ROWS);
    hc_column head;
    if (rows)
        hc_arrow_column_start(column, &first->batch->array, rows);
    if (rows && hc_arrow_column_align(column, 0, rows, &head, error) == HC_OK)
        leaf->type.traits |= hc_traits_of_numbers(&head.values);
    hc_arrow_column_free(column);
    free(column);
    return HC_OK;
}

static hc_status select_columns(hc_reader *base, const hc_selection *selection, hc_error *error)
{
    arrow_reader *reader = (arrow_reader *)base;
    reader->selection = selection;
    /* One thread keeps a device busy, where the host has nothing to do for each row. */
    reader->slice_rows = !reader->device ? SLICE_ROWS : selection->aligned ? COPIED_ROWS : SIZE_MAX;
    for (size_t i = 0; i < selection->count; i++) {
        const hc_field *field = &reader->schema.fields[selection->fields[i]];
        const hc_arrow_leaf *leaf = &reader->schema.leaves[selection->fields[i]];
        const char *fault = leaf->fault || !reader->device ? leaf->fault : hc_arrow_device_fault(leaf);
        if (reader->device && !fault && !(hc_is_only_hashed(selection, i) && hc_arrow_suits_a_decoder(leaf)))
            reader->slice_rows = COPIED_ROWS;
        if (!fault && hc_is_lookup(selection, i))
            fault = hc_arrow_lookup_fault(&reader->schema.leaves[selection->lookups[i].key_field], leaf);
        if (fault)
            return hc_fail(error, HC_BAD_INPUT, HC_ARROW_INPUT_NAME ": column '%s', of format '%s', cannot be read: %s",
                           hc_show(field->name).text, hc_show_name(field->type_name).text, fault);
        if (!reader->device && selection->uses && selection->uses[i] & HC_USE_AS_QUANTITY &&
            !hc_is_lookup(selection, i))
            HC_TRY(learn_traits(reader, (hc_arrow_leaf *)leaf, error));
    }
    return HC_OK;
}

static void destroy_reader(hc_reader *base)
{
    arrow_reader *reader = (arrow_reader *)base;
    let_go(reader->unclaimed.batch);
    hc_arrow_schema_free(&reader->schema);
    if (reader->root.release)
        reader->root.release(&reader->root);
    free(reader);
}

static hc_status read_schema(arrow_reader *reader, const char *fallback_name, hc_error *error)
{
    int code = reader->stream->get_schema(reader->stream, &reader->root);
    if (code)
        return hc_arrow_fail_producer(reader->stream, code, error);
    hc_status status = hc_at(hc_arrow_schema_read(&reader->root, fallback_name, &reader->schema, error), error,
                             HC_ARROW_INPUT_NAME ": ");
    reader->base.fields = reader->schema.fields;
    reader->base.field_count = reader->schema.count;
    return status;
}

void hc_arrow_reader_use_device(hc_reader *reader, hc_arrow_device *device)
{
    ((arrow_reader *)reader)->device = device;
}

hc_status hc_arrow_reader_create(struct ArrowArrayStream *stream, const char *fallback_name, hc_reader **reader,
                                 hc_error *error)
{
    static const hc_fact format = {"format", "arrow", 0};
    arrow_reader *made = HC_TRY_ALLOC(malloc(sizeof *made), error);
    *made = (arrow_reader){.base = {.facts = &format,
                                    .fact_count = 1,
                                    .select = select_columns,
                                    .step = take_step,
                                    .destroy = destroy_reader},
                           .mutex = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
                           .stream = stream};
    hc_status status = read_schema(made, fallback_name, error);
    if (status != HC_OK) {
        destroy_reader(&made->base);
        return status;
    }
    *reader = &made->base;
    return HC_OK;
}
