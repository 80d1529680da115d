/* Writers number a dictionary's entries as they first meet them, so the used ones are nearly always a prefix. Vectors
 * check that, and only indices that break the order are marked one by one. */
#include "input/parquet/used_entries.h"

enum {
    UNPACKED_AT_ONCE = 1024,
    MOST_GATHERED_BYTES = 128 << 10
};

static void mark_indices(hc_pq_used_entries *used, hc_isa isa, const uint32_t *indices, size_t count, uint32_t greatest)
{
    uint8_t *marks = used->marks.data;
    used->first_unused = hc_pq_extend_prefix(isa, indices, count, used->first_unused);
    if (used->first_unused <= greatest)
        for (size_t i = 0; i < count; i++)
            marks[indices[i]] = 1;
    /* The mark after the last entry stays 0. */
    used->first_unused = (uint32_t)((uint8_t *)rawmemchr(marks + used->first_unused, 0) - marks);
}

/* A long run of one index comes as that index alone. */
static hc_status read_indices(hc_pq_runs *runs, size_t *left, uint32_t *indices, size_t *count, uint32_t *greatest,
                              hc_error *error)
{
    hc_pq_run run = {.count = HC_MIN(*left, UNPACKED_AT_ONCE)};
    if (runs->left >= run.count && !runs->packed) {
        HC_TRY(hc_pq_runs_next(runs, *left, &run, error));
        *greatest = indices[0] = run.repeated;
        *count = 1;
    } else {
        HC_TRY(hc_pq_runs_read(runs, *count = run.count, indices, greatest, error));
    }
    *left -= run.count;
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
    while (left) {
        uint32_t indices[UNPACKED_AT_ONCE + HC_PQ_UNPACK_SLACK];
        uint32_t greatest;
        size_t count;
        HC_TRY(read_indices(&column->indices, &left, indices, &count, &greatest, error));
        if (greatest >= column->dictionary.count)
            return hc_pq_fail_index(column, greatest, error);
        if (greatest >= used->first_unused)
            mark_indices(used, column->indices.isa, indices, count, greatest);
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
