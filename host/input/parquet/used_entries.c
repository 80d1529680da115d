/* Writers number a dictionary's entries as they first meet them, so the marked ones are nearly always a prefix. One
 * vector comparison then discards the indices within that prefix, and only new or invalid ones reach scalar code.
 * That is as cheap as stopping at a fully marked dictionary, and still checks every index. */
#include "input/parquet/used_entries.h"

enum {
    UNPACKED_AT_ONCE = 1024,
    MOST_GATHERED_BYTES = 128 << 10
};

static hc_status mark_indices(hc_pq_used_entries *used, const hc_pq_column *column, const uint32_t *indices,
                              size_t count, hc_error *error)
{
    uint8_t *marks = used->marks.data;
    size_t entries = column->dictionary.count;
    for (size_t i = 0; i < count; i++) {
        if (indices[i] >= entries)
            return hc_pq_fail_index(column, indices[i], error);
        marks[indices[i]] = 1;
    }
    /* The mark after the last entry stays 0. */
    if (marks[used->first_unused])
        used->first_unused = (uint32_t)((uint8_t *)rawmemchr(marks + used->first_unused, 0) - marks);
    return HC_OK;
}

static hc_status mark_run(hc_pq_used_entries *used, const hc_pq_column *column, const hc_pq_run *run, hc_error *error)
{
    if (!run->packed)
        return mark_indices(used, column, &run->repeated, 1, error);
    const hc_pq_runs *runs = &column->indices;
    uint32_t indices[UNPACKED_AT_ONCE + HC_PQ_UNPACK_SLACK];
    for (size_t done = 0; done < run->count; done += UNPACKED_AT_ONCE) {
        size_t count = hc_pq_unpack_from(runs->isa, run->packed + done / 8 * runs->width, runs->width,
                                         HC_MIN(run->count - done, UNPACKED_AT_ONCE), used->first_unused, indices);
        HC_TRY(mark_indices(used, column, indices, count, error));
    }
    return HC_OK;
}

hc_status hc_pq_used_entries_mark(hc_pq_used_entries *used, hc_pq_column *column, hc_error *error)
{
    size_t left = column->levels.values;
    if (left && !used->uses) {
        HC_TRY(hc_buffer_reserve(&used->marks, column->dictionary.count + 1, error));
        memset(used->marks.data, 0, column->dictionary.count + 1);
        used->first_unused = 0;
    }
    used->uses += left;
    for (hc_pq_run run; left; left -= run.count) {
        HC_TRY(hc_pq_runs_next(&column->indices, left, &run, error));
        HC_TRY(mark_run(used, column, &run, error));
    }
    return HC_OK;
}

/* Copies marked entries from `*next` on, up to a batch. */
static hc_status gather(hc_pq_used_entries *used, const hc_values *dictionary, size_t *next, hc_values *gathered,
                        hc_error *error)
{
    size_t width = dictionary->type.width;
    size_t most = 1 + MOST_GATHERED_BYTES / width;
    HC_TRY(hc_buffer_reserve(&used->gathered, HC_MIN(most, dictionary->count) * width, error));
    *gathered = (hc_values){dictionary->type, used->gathered.data, 0};
    for (; *next < dictionary->count && gathered->count < most; ++*next)
        if (used->marks.data[*next])
            memcpy(used->gathered.data + gathered->count++ * width, dictionary->data + *next * width, width);
    return HC_OK;
}

hc_status hc_pq_used_entries_hand_over(hc_pq_used_entries *used, const hc_pq_column *column, hc_sink *sink,
                                       hc_error *error)
{
    uint64_t uses = used->uses;
    if (!uses)
        return HC_OK;
    used->uses = 0;
    /* The marked prefix is lent in place, and other marked entries are copied. The sink adds up the number of values,
     * so each batch is said to stand for as many values as it has entries, and the last batch for all the others. */
    hc_values entries = hc_values_slice(&column->dictionary, 0, used->first_unused);
    for (size_t next = used->first_unused;;) {
        size_t left = column->dictionary.count - next;
        const uint8_t *more = memchr(used->marks.data + next, 1, left);
        uint64_t share = more ? entries.count : uses;
        if (entries.count)
            HC_TRY(sink->take_values(sink, column->chunk->column, &entries, share, 0, error));
        if (!more)
            return HC_OK;
        uses -= share;
        HC_TRY(gather(used, &column->dictionary, &next, &entries, error));
    }
}

void hc_pq_used_entries_free(hc_pq_used_entries *used)
{
    hc_buffer_free(&used->marks);
    hc_buffer_free(&used->gathered);
}
