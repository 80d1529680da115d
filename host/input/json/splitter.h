/* Finds the rows of JSON: its lines, the elements of an array, or objects that are indented or follow each other
 * without a line end. It only counts brackets; the scan checks the grammar. */
#ifndef HC_INPUT_JSON_SPLITTER_H
#define HC_INPUT_JSON_SPLITTER_H

#include "input/text/format.h"

typedef enum {
    HC_JSON_LINES,
    HC_JSON_OBJECTS,
    HC_JSON_ARRAYS /* one, or several end to end */
} hc_json_layout;

/* These two go by a text's head. */
bool hc_json_starts(hc_view head);
hc_json_layout hc_json_layout_of(hc_view head);

/* Passes what may stand between two rows. */
size_t hc_json_skip_gap(hc_json_layout layout, hc_view text, size_t at);
/* As hc_text_format's. A row of JSON Lines is a line. Any other is a gap and an object; or, in place of the object, the
 * rest of a line. */
size_t hc_json_finish_row(hc_json_layout layout, hc_row_state *state, hc_view text);
bool hc_json_is_in_object(hc_row_state state);

/* What stands around the border of the head's first two rows, such as `},{"id":`; or nothing. The same bytes further on
 * are likely to be a border too. */
hc_view hc_json_find_border(hc_json_layout layout, hc_view head);

/* A comment, a code fence or a count of rows. */
bool hc_json_is_remark(hc_view line);

#endif
