/* The wanted values of a text's valid rows, held back: staging has no other effect, so a scan that began at a wrong
 * guess is simply dropped. */
#ifndef HC_INPUT_TEXT_STAGING_H
#define HC_INPUT_TEXT_STAGING_H

#include "input/reader.h"

#define HC_NOWHERE SIZE_MAX

/* What a scan passes over that the user is told of. */
typedef enum {
    HC_PASSED_HEADER,
    HC_PASSED_REMARK,
    HC_PASSED_ZEROS,
    HC_PASSED_KINDS
} hc_passed_line;

/* It has a cell for each row, or for each element of a list. */
typedef struct {
    hc_buffer values; /* an hc_view for each cell that is not null */
    hc_buffer valid;  /* a byte for each cell */
    size_t cells;
    size_t present;
} hc_staged_column;

/* All zeros is ready for use. Offsets count from the start of the text. */
typedef struct {
    hc_view text; /* padded; the staged values point into it */
    size_t start; /* a row start */

    hc_staged_column *columns; /* in the order of the selection */
    size_t column_count;
    size_t end; /* where the scan stopped: at a bad row, an unfinished one, or the end */
    bool met_bad_row;
    uint64_t skipped_rows;
    size_t first_passed[HC_PASSED_KINDS]; /* or HC_NOWHERE */

    size_t column_capacity;
    hc_buffer rewritten; /* values with their escapes undone */
    uint8_t *spare;      /* its unused part */
    hc_buffer row_notes; /* this and the next are for the scan's own use */
    hc_buffer marks;
} hc_staging;

/* Drops what was staged before. */
hc_status hc_staging_begin(hc_staging *staging, size_t column_count, hc_view text, size_t start, hc_error *error);
hc_status hc_staged_column_reserve(hc_staged_column *column, size_t more_cells, hc_error *error);
/* In every column. */
hc_status hc_staging_reserve(hc_staging *staging, size_t more_cells, hc_error *error);
/* Takes back all but the first `cells` of every column. */
void hc_staging_cut(hc_staging *staging, size_t cells);
void hc_staging_free(hc_staging *staging);

typedef struct {
    size_t column;
    size_t cell; /* or HC_NOWHERE */
} hc_cell_place;

/* Hands all to the sink: as whole rows, if the selection is aligned; otherwise `types` may be NULL for plain text. If
 * that fails, `refused` says at which cell. */
hc_status hc_staging_deliver(const hc_staging *staging, const hc_selection *selection, const hc_type *types,
                             hc_sink *sink, hc_buffer *scratch, hc_cell_place *refused, hc_error *error);

static inline void hc_staging_note(hc_staging *staging, hc_passed_line kind, size_t offset)
{
    staging->first_passed[kind] = HC_MIN(staging->first_passed[kind], offset);
}

#endif
