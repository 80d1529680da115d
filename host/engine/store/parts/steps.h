/* Takes a run's steps: drafts each part that changes, and sums up what the store will hold. */
#ifndef HC_ENGINE_STORE_PARTS_STEPS_H
#define HC_ENGINE_STORE_PARTS_STEPS_H

#include "engine/scan/stats.h"
#include "engine/store/parts/folder.h"
#include "engine/store/parts/plan.h"
#include "engine/store/sum.h"

typedef struct {
    hc_store_folder *folder;
    const hc_listing *inputs;
    const hc_step *steps;
    size_t step_count;
    hc_view flags;   /* the run's record */
    hc_sum *sum;     /* it has the run's options */
    bool sums_all;   /* otherwise the parts are not added to it, and those that stay are not read */
    hc_stats *stats; /* may be NULL */
    /* Sketches with the keys and the first columns of the store; NULL while it has no part. The caller destroys them.
     */
    hc_sketches *sample;
    bool has_counted;
} hc_store_work;

/* Changes no part. Fails if stored rows would be lost without the user's word. */
hc_status hc_take_steps(hc_store_work *work, hc_error *error);

#endif
