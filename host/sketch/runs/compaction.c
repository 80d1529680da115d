/* Counts and shortens the list of runs that one sketch has. */
#include <stdlib.h>

#include "sketch/runs/merge.h"

/* A sketch may have a run for so many of its bytes, within these bounds. */
enum {
    BYTES_PER_RUN = 16 << 10,
    RUNS_ALWAYS_ALLOWED = 4,
    MOST_RUNS = 128
};

static hc_status count_id(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    hc_id_counts *counts = context;
    counts->hashes += !id->text.data;
    counts->texts += id->text.data != NULL;
    counts->text_bytes += id->text.data ? hc_varint_size(id->text.size) + id->text.size : 0;
    return HC_OK;
}

hc_status hc_count_runs(const hc_shape *shape, const hc_run_list *list, hc_id_counts *counts, hc_error *error)
{
    *counts = list->count == 1 ? list->items->counts : (hc_id_counts){0};
    return list->count == 1 ? HC_OK
                            : hc_walk_runs(shape, list->items, list->count, UINT64_MAX, count_id, counts, error);
}

static hc_status put_id(void *writer, const hc_walked_id *id, hc_error *error)
{
    return id->text.data ? hc_run_put_text(writer, id->text, id->holders->rows, error)
                         : hc_run_put_hash(writer, id->hash, id->holders->rows, error);
}

hc_status hc_merge_runs(const hc_shape *shape, hc_run_list *list, size_t first, uint64_t most, bool to_disk,
                        hc_error *error)
{
    size_t count = list->count - first;
    hc_id_counts counts = hc_run_list_counts(list->items + first, count);
    counts.hashes = HC_MIN(counts.hashes, most);
    hc_run_writer writer;
    hc_status status = hc_run_writer_begin(&writer, shape, hc_run_size(shape, counts), to_disk, error);
    if (status == HC_OK)
        status = hc_walk_runs(shape, list->items + first, count, most, put_id, &writer, error);
    HC_TRY(hc_run_writer_end(&writer, status, list, error));
    hc_sorted_run merged = list->items[first + count];
    list->items[first + count] = list->items[first];
    list->items[first] = merged;
    hc_run_list_cut(shape, list, first + 1);
    return HC_OK;
}

static int compare_sizes(const void *first, const void *second, void *shape)
{
    uint64_t a = hc_run_size(shape, ((const hc_sorted_run *)first)->counts);
    uint64_t b = hc_run_size(shape, ((const hc_sorted_run *)second)->counts);
    return (a < b) - (a > b);
}

hc_status hc_limit_runs(const hc_shape *shape, hc_run_list *list, hc_error *error)
{
    uint64_t size = hc_run_size(shape, hc_run_list_counts(list->items, list->count));
    size_t most = HC_MIN(RUNS_ALWAYS_ALLOWED + size / BYTES_PER_RUN, MOST_RUNS);
    if (list->count <= most)
        return HC_OK;
    /* Runs that are far larger than the rest stay as they are, so that an ID is seldom written again. */
    qsort_r(list->items, list->count, sizeof *list->items, compare_sizes, (void *)shape);
    size_t first = most / 2;
    while (first &&
           hc_run_size(shape, list->items[first - 1].counts) <= 2 * hc_run_size(shape, list->items[most / 2].counts))
        first--;
    return hc_merge_runs(shape, list, first, UINT64_MAX, !hc_spool_memory(list->items->spool), error);
}
