/* Answers questions from sketches.
 *
 * levels/ binds a question to the stored groups and merges them, rows/ turns those into a report, and sets/ has overlap
 * and retention. */
#ifndef HC_ENGINE_REPORT_REPORT_H
#define HC_ENGINE_REPORT_REPORT_H

#include "headcount.h"

/* hc_report, for sketches that hc_sketches_load_where has read with the same options. */
hc_status hc_report_filtered(const hc_sketches *sketches, const hc_options *options, hc_table **report,
                             hc_error *error);

#endif
