/* A Delta, Iceberg or Hudi table keeps replaced and deleted files in its folder, and only its log says which are live.
 * Counting all of them would be wrong, so such a folder is refused. */
#ifndef HC_INPUT_TABLE_FOLDER_H
#define HC_INPUT_TABLE_FOLDER_H

#include "base/error.h"

hc_status hc_refuse_table_folder(const char *folder, hc_error *error);
/* For a table's partition, or its data folder. */
hc_status hc_refuse_part_of_table(const char *folder, hc_error *error);
/* `format` is "Delta", "Iceberg" or "Hudi". */
hc_status hc_fail_table_folder(const char *folder, const char *format, hc_error *error);

/* True only if there is surely nothing of that name, not even a broken link. */
bool hc_is_absent(const char *path);

#endif
