/* The most frequent IDs, in order. Equally frequent ones come in the order of their forms. */
#ifndef HC_ENGINE_FREQUENCY_RANKING_H
#define HC_ENGINE_FREQUENCY_RANKING_H

#include "base/memory/arena.h"
#include "base/table.h"
#include "engine/aggregate/answer.h"
#include "time/buckets.h"

/* Set the first three fields, and leave the rest zero. */
typedef struct {
    hc_budget *budget;
    uint64_t top; /* how many are wanted */
    size_t threads;
    double least_events; /* an ID with fewer need not be offered */

    hc_arena arena;
    hc_buffer candidates;
    hc_buffer key;
    hc_view last_key; /* of the last one kept, once `top` have been */
} hc_ranking;

/* `counters` comes back to the hc_bounds_finder. */
hc_status hc_ranking_offer(hc_ranking *ranking, double events, hc_view form, const uint8_t *counters, hc_error *error);

typedef hc_answer hc_bounds_finder(const void *context, const uint8_t *counters);
/* A row for each ID that is kept. Without a finder, the counts are exact. With a bucket, the IDs are its numbers. */
hc_status hc_ranking_put_rows(hc_ranking *ranking, hc_bucket bucket, hc_bounds_finder *find_bounds, const void *context,
                              hc_table *table, hc_error *error);
void hc_ranking_free(hc_ranking *ranking);

#endif
