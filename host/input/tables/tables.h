/* Lists the live files of Delta and Iceberg tables. docs/tables.md says what is read. */
#ifndef HC_INPUT_TABLES_TABLES_H
#define HC_INPUT_TABLES_TABLES_H

#include "input/search.h"

/* Whether an input names an Iceberg table's metadata file, a Delta table's log, or one commit of that log. */
bool hc_names_table_log(const char *input, const hc_listing_options *options);
/* `path` is a table's folder, or such an input. The listing gains the table and its snapshot. */
hc_status hc_list_table(hc_search *search, const char *path, hc_error *error);
void hc_snapshot_destroy(hc_snapshot *snapshot);

#endif
