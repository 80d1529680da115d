/* What differs between CSV and JSON, once the top of a file has been read. */
#ifndef HC_INPUT_TEXT_FORMAT_H
#define HC_INPUT_TEXT_FORMAT_H

#include "input/text/staging.h"

typedef struct hc_text_reader hc_text_reader;

/* Where in a row a text ends. The format gives the meanings, but for this one. */
typedef unsigned hc_row_state;

enum {
    HC_AT_ROW_START = 0
};

/* Threads call these at once. A failure's message still lacks its place. */
typedef struct {
    /* Stages the rows from `start` on, up to one that is bad or unfinished. */
    hc_status (*scan)(const hc_text_reader *reader, hc_view text, size_t start, hc_staging *staging, hc_error *error);
    /* The offset after the likely first row end of a text that starts in an unknown state, or the text's size. */
    size_t (*guess_row_start)(const hc_text_reader *reader, hc_view text);
    /* Runs until a row has ended or the text has, and returns the number of bytes used. */
    size_t (*finish_row)(const hc_text_reader *reader, hc_row_state *state, hc_view text);
    /* The state at an offset of a plain file that lies within its rows; proven, not guessed.
     * NULL if only reading from the start can tell, so that the file goes to one shard whole. */
    hc_status (*find_state)(const hc_text_reader *reader, uint64_t offset, hc_row_state *state, hc_error *error);
    /* For the row that `text` starts with. `last_lines` is how many lines are left with it, if they are few; or 0. */
    hc_status (*fail_bad_row)(const hc_text_reader *reader, hc_view text, size_t last_lines, hc_error *error);
    /* Fails if a row cannot end in `state`, as within quotes. May be NULL. */
    hc_status (*check_row_may_end)(const hc_text_reader *reader, hc_row_state state, hc_view row, hc_error *error);
    /* Where the last lines start that are no rows; or the size of `tail`, which is the end of the file. */
    hc_status (*find_footer)(const hc_text_reader *reader, hc_view tail, bool starts_with_row, size_t *start,
                             hc_error *error);
    /* Before any row is counted, shows the format its wanted columns in the head. Returns whether the head would now be
     * staged otherwise. May be NULL. */
    bool (*learn_from_head)(hc_text_reader *reader, const hc_staging *head);
} hc_text_format;

#endif
