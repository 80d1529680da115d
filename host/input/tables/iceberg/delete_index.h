/* Which of a snapshot's delete files and vectors apply to which data file, by "Scan Planning" in the specification. */
#ifndef HC_INPUT_TABLES_ICEBERG_DELETE_INDEX_H
#define HC_INPUT_TABLES_ICEBERG_DELETE_INDEX_H

#include "input/tables/delete_files.h"

typedef enum {
    HC_DELETES_IN_FILE, /* which an entry's `place` names, as hc_path_without_host gives its path */
    HC_DELETES_IN_PARTITION,
    HC_DELETES_EVERYWHERE
} hc_delete_scope;

typedef struct {
    hc_delete_scope scope;
    hc_view place;
    int64_t spec_id; /* of a partition; else 0 */
    hc_view columns; /* the hc_table_column pointers that equality deletes compare */
    hc_delete_file file;
    const hc_deletion_vector *vector; /* or NULL */
    hc_delete_set *set;               /* filled in by hc_delete_index_finish */
} hc_delete_entry;

/* Append entries whose views lie in the snapshot's arena, and finish it before the first use. */
typedef struct {
    hc_buffer entries;
    hc_buffer found;
} hc_delete_index;

hc_status hc_delete_index_finish(hc_delete_index *index, hc_snapshot *snapshot, hc_error *error);
/* Gives the file, which has its path and sequence number, its deletes. Adds them to the hash `changes`. */
hc_status hc_delete_index_attach(hc_delete_index *index, hc_snapshot *snapshot, int64_t spec_id, hc_view partition,
                                 hc_snapshot_file *file, uint64_t *changes, hc_error *error);
void hc_delete_index_free(hc_delete_index *index);

#endif
