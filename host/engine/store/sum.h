/* The merge of many collections of sketches, which any number of threads add to. It refuses those whose sum would
 * mislead: other hashes, keys or columns, or some of a job's shards without the rest. */
#ifndef HC_ENGINE_STORE_SUM_H
#define HC_ENGINE_STORE_SUM_H

#include "engine/aggregate/sketches.h"

typedef struct hc_sum hc_sum;

/* Where sketches come from. */
typedef struct {
    const char *name; /* for messages; may be NULL */
    /* The folder of a store's part. Such a part may lack columns that the store gained later. */
    hc_view store;
} hc_addend;

hc_status hc_sum_create(const hc_options *options, hc_sum **sum, hc_error *error);
void hc_sum_destroy(hc_sum *sum);

/* The options with memory and threads filled in. Sketches that are made with a copy of them are added without being
 * copied. */
const hc_options *hc_sum_options(const hc_sum *sum);

/* Fails if sketches with this head could not be added. Adding does this too. */
hc_status hc_sum_check(hc_sum *sum, const hc_sketches *head, const char *name, hc_error *error);
/* Destroys `next`, even after a failure. `thread` is below the options' threads, and adds one at a time. */
hc_status hc_sum_add(hc_sum *sum, size_t thread, hc_sketches *next, hc_addend from, hc_error *error);
hc_status hc_sum_add_copy(hc_sum *sum, const hc_sketches *next, hc_error *error);
/* Once, after all threads have ended. Gives NULL if nothing was added. */
hc_status hc_sum_finish(hc_sum *sum, hc_sketches **total, hc_error *error);

#endif
