/* Reads every occurrence of an ID in one column. Counting distinct IDs may skip repeats; this never does. */
#ifndef HC_ENGINE_SCAN_OCCURRENCES_H
#define HC_ENGINE_SCAN_OCCURRENCES_H

#include "engine/query/plan.h"
#include "engine/scan/stats.h"

/* At most HC_BATCH_ROWS in all. The taker may overwrite them. */
typedef struct {
    int64_t *numbers; /* the IDs that are whole numbers */
    size_t number_count;
    uint64_t *codes; /* the others, as `encode` gave them */
    size_t code_count;
    size_t thread;
} hc_occurrences;

/* Its functions run on all threads at once. */
typedef struct {
    /* Gives each form a code. An entry of a dictionary is encoded only when it first occurs. */
    hc_status (*encode)(void *context, const hc_view *forms, size_t count, uint64_t *codes, hc_error *error);
    hc_status (*take)(void *context, hc_occurrences *batch, hc_error *error);
    /* In place of those two: takes a batch as it was read. It may name a row at fault. */
    hc_status (*take_column)(void *context, size_t thread, const hc_batch *batch, size_t *failed_row, hc_error *error);
    /* These two may be NULL. The first comes before any thread, and the second after each one's last batch. */
    void (*begin)(void *context, const hc_plan *plan, const hc_listing *listing);
    hc_status (*finish)(void *context, size_t thread, hc_error *error);
    void *context;
    const uint64_t *most_at_once;    /* may be NULL; read again before each batch */
    struct ArrowArrayStream *stream; /* if not NULL, it is read in place of the inputs; the caller releases it */
} hc_occurrence_taker;

/* Adds what it read to `stats`. */
hc_status hc_read_occurrences(const char *const *inputs, size_t input_count, const hc_options *options,
                              const hc_occurrence_taker *taker, hc_stats *stats, hc_error *error);

#endif
