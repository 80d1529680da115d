/* Iceberg's delete files, which name rows by their positions or by their values. One may serve many data files, so it
 * is read by the first thread that needs it, and kept. */
#ifndef HC_INPUT_TABLES_DELETE_FILES_H
#define HC_INPUT_TABLES_DELETE_FILES_H

#include <pthread.h>

#include "base/memory/budget.h"
#include "input/tables/deletion_vector.h"

typedef struct hc_delete_file {
    const char *path;
    int64_t sequence;
    const struct hc_delete_file *next;
} hc_delete_file;

/* One file of positions, or all files of a partition that compare the same columns. */
typedef struct hc_delete_set {
    const hc_delete_file *files;
    const hc_table_column *const *columns;
    size_t column_count;        /* 0 for positions */
    bool has_one_target;        /* all its positions are in one data file */
    struct hc_delete_set *next; /* in the snapshot */

    pthread_mutex_t mutex; /* guards the loading */
    bool is_loaded;
    hc_buffer content;
    hc_lender lender;
    hc_loan loan;
    size_t row_count;
} hc_delete_set;

/* Sets the bits of the rows of `file`, whose source is open, that the set deletes. */
hc_status hc_delete_set_apply(hc_delete_set *set, const hc_snapshot_file *file, hc_source *source, hc_lender lender,
                              hc_deleted_rows *deleted, hc_error *error);

#endif
