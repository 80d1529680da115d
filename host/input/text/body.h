/* The rows below the top of a file, as work for any number of threads. */
#ifndef HC_INPUT_TEXT_BODY_H
#define HC_INPUT_TEXT_BODY_H

#include "input/text/chunks.h"
#include "input/text/format.h"

typedef struct {
    hc_text_reader *reader; /* only to hand to the format */
    const hc_text_format *format;
    const hc_read_options *options;
    const hc_selection *selection; /* NULL if this run reads no row of the file */
    const hc_type *types;          /* by place in the selection; may be NULL unless it is aligned */
    bool has_last_row;             /* false in a shard that ends before the file does */
    hc_chunks chunks;
    atomic_bool has_told[HC_PASSED_KINDS];

    /* What one chunk hands to the next. It belongs to the chunk whose turn it is. */
    hc_row_state state;
    uint64_t line;      /* known only in a stream */
    hc_buffer open_row; /* the row that the border cuts, so far */
    hc_text_place open_row_place;
} hc_text_body;

/* Takes the lines that are no rows off the end of a file, and tells the user of them. `ending` is all rows, or the last
 * ones and then longer than HC_TEXT_TAIL_SIZE. */
hc_status hc_text_body_cut_footer(const hc_text_body *body, hc_view *ending, hc_error *error);
/* As hc_reader's step. */
hc_status hc_text_body_step(hc_text_body *body, hc_read_thread *thread, bool *exhausted, hc_error *error);

#endif
