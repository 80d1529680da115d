/* A sink that reads every value it is given, and sums them up in a way that neither order nor repetition changes. */
#ifndef HC_TESTS_PARQUET_DIGEST_H
#define HC_TESTS_PARQUET_DIGEST_H

#include <stdlib.h>

#include "input/reader.h"

typedef struct {
    hc_sink sink;
    uint64_t effort_left; /* a few bytes can stand for billions of values, so it cancels when this runs out */
    uint64_t values;
    uint64_t nulls;
    uint64_t seen[16];
} digest;

static inline bool digest_spend(digest *sum, uint64_t effort)
{
    sum->effort_left -= HC_MIN(effort, sum->effort_left);
    return sum->effort_left > 0;
}

static inline bool digest_add(digest *sum, const hc_values *values, size_t index)
{
    hc_view value = {values->data + index * values->type.width, values->type.width};
    if (values->type.storage == HC_STORED_VIEW)
        value = ((const hc_view *)values->data)[index];
    uint64_t hash = value.size;
    for (size_t i = 0; i < value.size; i++)
        hash = (hash ^ value.data[i]) * 0x9e3779b97f4a7c15U;
    sum->seen[hash >> 60] |= UINT64_C(1) << (hash >> 54 & 63);
    (void)*(const volatile uint8_t *)(value.data + value.size + HC_PADDING - 1); /* the promised padding */
    return digest_spend(sum, 1 + value.size);
}

static inline hc_status digest_values(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                                      uint64_t null_count, hc_error *error)
{
    (void)column;
    digest *sum = (digest *)sink;
    if (value_count < values->count)
        abort();
    sum->values += value_count;
    sum->nulls += null_count;
    for (size_t i = 0; i < values->count; i++)
        if (!digest_add(sum, values, i))
            return hc_fail(error, HC_CANCELLED, "enough");
    return HC_OK;
}

/* Of the first column. */
static inline hc_status digest_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    (void)failed_row;
    digest *sum = (digest *)sink;
    const hc_column *column = batch->columns;
    size_t present = column->valid ? 0 : batch->rows;
    for (size_t i = 0; column->valid && i < batch->rows; i++)
        present += column->valid[i];
    if (!batch->rows || batch->rows > HC_BATCH_ROWS || present != column->present)
        abort();
    sum->values += present;
    sum->nulls += batch->rows - present;
    bool going = digest_spend(sum, batch->rows);
    for (size_t i = 0; i < present && going; i++)
        going = digest_add(sum, &column->values, column->indices ? column->indices[i] : i);
    return going ? HC_OK : hc_fail(error, HC_CANCELLED, "enough");
}

static inline digest digest_start(void)
{
    return (digest){.sink = {.take_values = digest_values, .take_rows = digest_rows}, .effort_left = 1 << 18};
}

static inline bool digests_agree(const digest *a, const digest *b)
{
    return a->values == b->values && a->nulls == b->nulls && memcmp(a->seen, b->seen, sizeof a->seen) == 0;
}

static inline hc_status read_field(hc_reader *reader, size_t field, bool aligned, hc_sink *sink, hc_error *error)
{
    hc_read_thread thread = {.sink = sink};
    hc_selection selection = {.fields = &field, .count = 1, .aligned = aligned && !reader->fields[field].is_list};
    hc_status status = reader->select(reader, &selection, error);
    for (bool exhausted = false; status == HC_OK && !exhausted;)
        status = reader->step(reader, &thread, &exhausted, error);
    hc_scratch *scratch = &thread.scratch[HC_FORMAT_PARQUET];
    if (scratch->state)
        scratch->destroy(scratch->state);
    return status;
}

/* Gives a sink one column of a file called "file", by rows if `aligned` and the column allows. `field` wraps around. */
static inline hc_status read_column(hc_view file, size_t field, bool aligned, const hc_read_options *options,
                                    hc_sink *sink, hc_error *error)
{
    hc_source *source = NULL;
    hc_reader *reader = NULL;
    HC_TRY(hc_memory_source_create("file", file, &source, error));
    hc_status status = hc_parquet_reader_create(source, options, &reader, error);
    if (status == HC_OK) {
        if (reader->field_count)
            status = read_field(reader, field % reader->field_count, aligned, sink, error);
        reader->destroy(reader);
    }
    hc_source_destroy(source);
    return status;
}

#endif
