/* Answers questions from sketches.
 *
 * levels/ binds a question to the stored groups and merges them, rows/ turns those into a report, and sets/ has overlap
 * and retention. */
#ifndef HC_ENGINE_REPORT_REPORT_H
#define HC_ENGINE_REPORT_REPORT_H

#include "base/table.h"
#include "engine/aggregate/sketches.h"

/* How the command asks for a report. All zeros is what hc_report does. */
typedef struct {
    bool was_filtered;      /* hc_sketches_load_where has read the sketches with the same options */
    hc_table_stream stream; /* it is used, and set in the report, only if no answer can fail */
} hc_report_way;

hc_status hc_make_report(const hc_sketches *sketches, const hc_options *options, hc_report_way way, hc_table **report,
                         hc_error *error);

/* roll_up.c: merges saved groups into fewer or coarser ones. */

/* The groups that pass the options' tests, merged by `keys`. With `picks`, only the metrics of the options are kept,
 * each under its FILTER. */
hc_status hc_roll_up(const hc_sketches *sketches, const hc_names *keys, const hc_options *options, bool picks,
                     hc_sketches **rolled, hc_error *error);

#endif
