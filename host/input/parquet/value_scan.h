/* Each column by itself, with no regard to rows. */
#ifndef HC_PARQUET_VALUE_SCAN_H
#define HC_PARQUET_VALUE_SCAN_H

#include "input/parquet/value_pages.h"

typedef struct hc_pq_value_scan hc_pq_value_scan;

hc_status hc_pq_value_scan_create(const hc_pq_file *file, hc_pq_value_scan **scan, hc_error *error);
hc_status hc_pq_value_scan_step(hc_pq_value_scan *scan, hc_pq_step *step, hc_pq_page_reader *pages, bool *exhausted,
                                hc_error *error);
void hc_pq_value_scan_destroy(hc_pq_value_scan *scan);

#endif
