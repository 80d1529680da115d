/* aggregate/ turns rows into groups, and groups into sketches.
 *
 * Counting: from inputs to sketches. */
#ifndef HC_ENGINE_AGGREGATE_COUNT_H
#define HC_ENGINE_AGGREGATE_COUNT_H

#include "engine/aggregate/backends.h"
#include "engine/aggregate/sketches.h"
#include "engine/scan/scan.h"
#include "input/arrow/reader.h"

/* `stats` may be NULL, and `input_bytes` 0 if unknown. */
hc_status hc_count_scan(hc_scan *scan, uint64_t input_bytes, hc_sketches **sketches, hc_stats *stats, hc_error *error);
/* Who may read the local ones. It costs a system call for each file and folder. */
hc_privacy hc_listing_privacy(const hc_listing *listing);
/* In the next three, `mixed` is what the counts of one run share, or NULL if this is its only one.
 *
 * `device` is NULL for data in the host's memory. The caller releases the stream. */
hc_status hc_count_stream(struct ArrowArrayStream *stream, hc_arrow_device *device, const hc_options *options,
                          hc_mixed_types *mixed, hc_sketches **sketches, hc_stats *stats, hc_error *error);
/* For sketches that are to be stored, so it refuses HAVING. */
hc_status hc_count_listing(const hc_listing *listing, const hc_options *options, hc_mixed_types *mixed,
                           hc_sketches **sketches, hc_stats *stats, hc_error *error);
hc_status hc_count_inputs(const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_mixed_types *mixed, hc_sketches **sketches, hc_stats *stats, hc_error *error);

/* Ends a public function: makes the table if it is wanted, and destroys the sketches after a failure. */
hc_status hc_count_conclude(hc_status status, const hc_stats *stats, hc_sketches **sketches, hc_table **stats_table,
                            hc_error *error);

#endif
