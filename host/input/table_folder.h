/* A Delta, Iceberg or Hudi table keeps replaced and deleted files in its folder, and only its log says which are live.
 * Counting all of them would be wrong, so such a folder is refused. */
#ifndef HC_INPUT_TABLE_FOLDER_H
#define HC_INPUT_TABLE_FOLDER_H

#include "base/error.h"

typedef struct {
    const char *name;
    const char *log_name;      /* a folder in the table's own */
    const char *entry_pattern; /* a glob for something in that log */
} hc_table_format;

extern const hc_table_format hc_table_formats[3];

/* Whether a folder of this name may lie inside a table: a partition, or Iceberg's data folder. */
bool hc_may_be_part_of_table(const char *name);

hc_status hc_refuse_table_folder(const char *folder, hc_error *error);
/* For a table's partition, or its data folder. */
hc_status hc_refuse_part_of_table(const char *folder, hc_error *error);
hc_status hc_fail_table_folder(const char *folder, const hc_table_format *format, hc_error *error);

/* True only if there is surely nothing of that name, not even a broken link. */
bool hc_is_absent(const char *path);

#endif
