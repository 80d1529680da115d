/* The files that Spark has written but not committed: in a streaming sink those that _spark_metadata does not list,
 * and on Databricks those of a write that has only started, or that a later one has removed. */
#ifndef HC_INPUT_TABLES_SPARK_OUTPUT_H
#define HC_INPUT_TABLES_SPARK_OUTPUT_H

#include "input/search.h"

/* Drops them from the files that the search has found, which start at `first`. */
hc_status hc_drop_uncommitted_files(hc_search *search, size_t first, hc_error *error);

#endif
