/* A table's data file as a reader: it has the table's columns, and knows its deleted rows. */
#ifndef HC_INPUT_TABLES_TABLE_READER_H
#define HC_INPUT_TABLES_TABLE_READER_H

#include "input/listed_file.h"
#include "input/reader.h"
#include "input/tables/deletion_vector.h"

hc_status hc_table_file_open(const hc_listed_file *file, bool may_map, hc_source **source, hc_error *error);
hc_status hc_table_reader_create(const hc_snapshot_file *file, hc_source *source, const hc_read_options *options,
                                 hc_reader **reader, hc_error *error);
/* The table's columns, and no rows. */
hc_status hc_schema_reader_create(const hc_snapshot *snapshot, hc_reader **reader, hc_error *error);
/* Opens the file if it has any deletes. */
hc_status hc_count_deleted_rows(const hc_listed_file *file, uint64_t *count, hc_error *error);

/* living_values.c: the values of a column's rows that are not deleted. This is the way for a list, whose values do not
 * line up with rows, so that a filter cannot drop them. */

/* Gives the file's `field` to the sink's take_values, as its `column`. */
hc_status hc_give_living_values(hc_source *source, size_t field, const hc_deleted_rows *deleted, hc_sink *sink,
                                size_t column, hc_error *error);

#endif
