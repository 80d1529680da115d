/* Sorted runs, as in an external merge sort: the form in which IDs are spilled, saved and compared.
 *
 * A run holds distinct IDs in the order of the sketch file, and in its encoding:
 *
 *     hash, hash, ...                  8 bytes each, ascending
 *     size text, size text, ...        a varint and the bytes, in bytewise order
 *
 * Under hc_shape.counts_rows, 8 more bytes follow each ID: its number of rows. A run never changes, so sketches share
 * it when they are merged. */
#ifndef HC_SKETCH_RUNS_RUN_H
#define HC_SKETCH_RUNS_RUN_H

#include "base/memory/spool.h"
#include "sketch/sets/hash_set.h"
#include "sketch/sets/text_set.h"
#include "sketch/sets/uuid_set.h"

typedef struct {
    uint64_t hashes;
    uint64_t texts;
    uint64_t text_bytes; /* as they are encoded */
} hc_id_counts;

typedef struct {
    hc_spool *spool;
    uint64_t hashes_at;
    uint64_t texts_at;
    hc_id_counts counts;
    size_t owner; /* during a walk over several sketches: which one it came from */
} hc_sorted_run;

/* It holds a reference to each run's spool. All zeros is empty. */
typedef struct {
    hc_sorted_run *items;
    uint32_t count;
    uint32_t capacity;
} hc_run_list;

enum {
    HC_LEAST_SPILLED = 512 /* bytes; the note of a smaller run would take about as much as its IDs */
};

/* Whether sets of this size, which would take twice as much more to grow, should make way for others. */
static inline bool hc_should_spill(const hc_shape *shape, uint64_t size)
{
    return size >= HC_LEAST_SPILLED && size > hc_budget_spare(shape->budget) / 4;
}

static inline size_t hc_rows_size(const hc_shape *shape)
{
    return shape->counts_rows ? sizeof(uint64_t) : 0;
}

static inline uint64_t hc_run_size(const hc_shape *shape, hc_id_counts counts)
{
    return counts.hashes * (sizeof(uint64_t) + hc_rows_size(shape)) + counts.text_bytes;
}

/* Of all runs together, counting an ID as often as it comes. */
hc_id_counts hc_run_list_counts(const hc_sorted_run *runs, size_t count);
/* The part of a run whose hashes lie from `first` to `last`, for one thread of a walk. It borrows the spool. The texts
 * go with the part that ends at UINT64_MAX. */
hc_status hc_run_within(const hc_shape *shape, const hc_sorted_run *run, uint64_t first, uint64_t last,
                        hc_sorted_run *part, hc_error *error);
/* Shares the runs. */
hc_status hc_run_list_add(const hc_shape *shape, hc_run_list *list, const hc_sorted_run *runs, size_t count,
                          hc_error *error);
/* Drops the runs from `count` on, and with 0 frees the list. */
void hc_run_list_cut(const hc_shape *shape, hc_run_list *list, size_t count);

/* These add runs with the IDs of a set. They sort a slice at a time, so they need little memory.
 * The runs go to disk if that is asked for, or if memory is short. A borrowed list of hashes may have repeats. Under
 * `counts_rows` those are the rows, and a text's payload is its number of rows. */
hc_status hc_runs_of_hashes(const hc_shape *shape, const hc_hash_set *sets, size_t set_count, bool to_disk,
                            hc_run_list *list, hc_error *error);
hc_status hc_runs_of_texts(const hc_shape *shape, const hc_text_set *set, bool to_disk, hc_run_list *list,
                           hc_error *error);
hc_status hc_runs_of_uuids(const hc_shape *shape, const hc_uuid_set *set, bool to_disk, hc_run_list *list,
                           hc_error *error);
/* One run of hashes that are sorted already, without rows. */
hc_status hc_run_of_sorted(const hc_shape *shape, hc_view hashes, bool to_disk, hc_run_list *list, hc_error *error);

/* Makes a run from IDs that come in order. */
typedef struct {
    const hc_shape *shape;
    hc_sorted_run run;
    hc_buffer bytes;
} hc_run_writer;

/* Needs hc_run_writer_end even after a failure. */
hc_status hc_run_writer_begin(hc_run_writer *writer, const hc_shape *shape, uint64_t most_bytes, bool to_disk,
                              hc_error *error);
hc_status hc_run_put_hash(hc_run_writer *writer, uint64_t hash, uint64_t rows, hc_error *error);
hc_status hc_run_put_text(hc_run_writer *writer, hc_view text, uint64_t rows, hc_error *error);
/* Adds the run to the list if `status`, which it returns, is HC_OK. */
hc_status hc_run_writer_end(hc_run_writer *writer, hc_status status, hc_run_list *list, hc_error *error);

#endif
