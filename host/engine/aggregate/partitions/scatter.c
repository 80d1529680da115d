#include "engine/aggregate/partitions/scatter.h"

#include <stdlib.h>

#include "base/counting_sort.h"

enum {
    /* An odd number of cache lines, or buffers that fill at one pace would compete for the cache's sets. */
    BUFFER_SIZE = HC_MOST_IN_BLOCK * sizeof(hc_record),
    FULL_SIZE = BUFFER_SIZE - HC_SORT_STEP * sizeof(hc_record), /* there is always room for a step of rows */
    MOST_BUFFERED = BUFFER_SIZE / 4,                            /* bytes of one record */
    MOST_IN_RECORD = 4 << 10, /* a longer run is split, so that it leaves no large gap in a partition's arena */
    LEAST_RUN = 3             /* fewer counters take less room as records of their own */
};

static hc_status have_buffers(hc_scatter *scatter, hc_error *error)
{
    if (!scatter->buffers)
        scatter->buffers = aligned_alloc(HC_CACHE_LINE, (size_t)HC_PARTITIONS * BUFFER_SIZE);
    return scatter->buffers ? HC_OK : hc_fail_no_memory(error);
}

static hc_status hand_in(hc_scatter *scatter, size_t partition, hc_error *error)
{
    hc_view records = {scatter->buffers + partition * BUFFER_SIZE, scatter->sizes[partition]};
    scatter->sizes[partition] = 0;
    return hc_partition_receive(scatter->groups, partition, scatter->thread, records, error);
}

HC_ALWAYS_INLINE hc_status add_record(hc_scatter *scatter, uint8_t *buffers, size_t partition, size_t size,
                                      hc_record **record, hc_error *error)
{
    size_t start = scatter->sizes[partition];
    if (__builtin_expect(start + size > FULL_SIZE, 0)) {
        HC_TRY(hand_in(scatter, partition, error));
        start = 0;
    }
    *record = (hc_record *)(buffers + partition * BUFFER_SIZE + start);
    scatter->sizes[partition] = (uint32_t)(start + size);
    return HC_OK;
}

HC_ALWAYS_INLINE hc_record record_of_row(const uint64_t *codes, const uint8_t *values, size_t row)
{
    return (hc_record){codes[row], values ? hc_load_le64(values + row * sizeof(uint64_t)) : 1};
}

/* In steps, for the reason that base/counting_sort.h gives. */
hc_status hc_scatter_rows(hc_scatter *scatter, const uint64_t *codes, const void *values, size_t count, hc_error *error)
{
    HC_TRY(have_buffers(scatter, error));
    unsigned cell_bits = scatter->cell_bits;
    uint8_t *buffers = scatter->buffers;
    size_t row = 0;
    for (; row + HC_SORT_STEP <= count; row += HC_SORT_STEP) {
        hc_record records[HC_SORT_STEP];
        size_t partitions[HC_SORT_STEP];
        size_t starts[HC_SORT_STEP];
        HC_FOR_STEP (i) {
            records[i] = record_of_row(codes, values, row + i);
            partitions[i] = hc_partition_of(records[i].code, cell_bits);
        }
        HC_FOR_STEP (i) {
            starts[i] = scatter->sizes[partitions[i]];
            scatter->sizes[partitions[i]] = (uint32_t)(starts[i] + sizeof *records);
        }
        HC_FOR_STEP (i)
            *(hc_record *)(buffers + partitions[i] * BUFFER_SIZE + starts[i]) = records[i];
        HC_FOR_STEP (i)
            if (__builtin_expect(starts[i] + sizeof *records > FULL_SIZE, 0) && scatter->sizes[partitions[i]])
                HC_TRY(hand_in(scatter, partitions[i], error));
    }
    for (; row < count; row++) {
        hc_record *record;
        HC_TRY(add_record(scatter, buffers, hc_partition_of(codes[row], cell_bits), sizeof *record, &record, error));
        *record = record_of_row(codes, values, row);
    }
    return HC_OK;
}

static hc_status add_bytes(hc_scatter *scatter, uint64_t code, hc_record_content content, hc_view bytes,
                           hc_error *error)
{
    if (bytes.size > MOST_BUFFERED)
        return hc_partition_receive_bytes(scatter->groups, scatter->thread, code, content, bytes, error);
    HC_TRY(have_buffers(scatter, error));
    hc_record *record;
    HC_TRY(add_record(scatter, scatter->buffers, hc_partition_of(code, scatter->cell_bits), hc_record_size(bytes.size),
                      &record, error));
    *record = hc_record_of_bytes(code, content, bytes.size);
    memcpy(record + 1, bytes.data, bytes.size);
    return HC_OK;
}

static hc_status add_run(hc_scatter *scatter, uint64_t code, hc_record_content content, hc_view rest, hc_error *error)
{
    for (size_t size; (size = HC_MIN(rest.size, MOST_IN_RECORD)); rest = hc_view_from(rest, size))
        HC_TRY(add_bytes(scatter, code, content, (hc_view){rest.data, size}, error));
    return HC_OK;
}

hc_status hc_scatter_run(hc_scatter *scatter, uint64_t code, const void *counters, size_t count, hc_error *error)
{
    if (count < LEAST_RUN)
        return hc_scatter_rows(scatter, (uint64_t[LEAST_RUN]){code, code}, counters, count, error);
    bool added;
    HC_TRY(hc_partition_add_at_once(scatter->groups, scatter->thread, code, counters, count, &added, error));
    return added ? HC_OK
                 : add_run(scatter, code, HC_CONTENT_COUNTERS, (hc_view){counters, count * sizeof(uint64_t)}, error);
}

hc_status hc_scatter_uuids(hc_scatter *scatter, uint64_t code, const hc_packed_uuid *uuids, size_t count,
                           hc_error *error)
{
    return add_run(scatter, code, HC_CONTENT_UUIDS, (hc_view){(const uint8_t *)uuids, count * sizeof *uuids}, error);
}

hc_status hc_scatter_form(hc_scatter *scatter, uint64_t code, hc_view form, hc_error *error)
{
    return add_bytes(scatter, code, HC_CONTENT_FORM, form, error);
}

hc_status hc_scatter_sketch(hc_scatter *scatter, uint64_t code, hc_sketch *sketch, uint64_t values, hc_error *error)
{
    hc_cell cell = {.sketch = *sketch, .values = values};
    hc_status status = hc_partition_receive_bytes(scatter->groups, scatter->thread, code, HC_CONTENT_CELL,
                                                  (hc_view){(const uint8_t *)&cell, sizeof cell}, error);
    *sketch = cell.sketch;
    return status;
}

hc_status hc_scatter_flush(hc_scatter *scatter, hc_error *error)
{
    for (size_t partition = 0; partition < HC_PARTITIONS; partition++)
        if (scatter->sizes[partition])
            HC_TRY(hand_in(scatter, partition, error));
    hc_scatter_free(scatter);
    return HC_OK;
}

void hc_scatter_free(hc_scatter *scatter)
{
    free(scatter->buffers);
    *scatter = (hc_scatter){scatter->groups, scatter->cell_bits, scatter->thread};
}
