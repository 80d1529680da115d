/* The figures of --stats, which add up over the scans of one run. */
#ifndef HC_ENGINE_SCAN_STATS_H
#define HC_ENGINE_SCAN_STATS_H

#include "base/error.h"
#include "input/tally.h"

enum {
    HC_MOST_STATS = 32
};

typedef struct {
    const char *section; /* this and the name are string literals */
    const char *name;
    uint64_t count;
} hc_stat;

typedef struct {
    double start;
    size_t threads;
    uint64_t files;
    uint64_t ids;
    uint64_t decoded_on_device; /* of those */
    hc_tally tally;
    hc_stat others[HC_MOST_STATS];
    size_t other_count;
} hc_stats;

hc_stats hc_stats_start(size_t threads);
/* Adds to the field SECTION.NAME. */
void hc_stats_count(hc_stats *stats, const char *section, const char *name, uint64_t count);
/* Adds the figures of a scan that ran beside others. */
void hc_stats_add(hc_stats *stats, const hc_stats *more);
hc_status hc_stats_table(const hc_stats *stats, hc_table **table, hc_error *error);
/* Ends a public function whose result is a table: makes `table` if it is wanted, and destroys the result after a
 * failure. */
hc_status hc_stats_conclude(hc_status status, const hc_stats *stats, hc_table **result, hc_table **table,
                            hc_error *error);

#endif
