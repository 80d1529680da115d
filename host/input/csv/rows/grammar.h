/* The state machine that defines CSV. Everything faster in this folder is tested against it. */
#ifndef HC_INPUT_CSV_ROWS_GRAMMAR_H
#define HC_INPUT_CSV_ROWS_GRAMMAR_H

#include "input/text/top.h"

enum {
    HC_CSV_MAX_COLUMNS = 100000
};

/* The delimiters that a header is searched for. */
#define HC_CSV_USUAL_DELIMITERS ",\t;|\1"

typedef enum {
    HC_CSV_ROW_START,
    HC_CSV_FIELD_START, /* nothing but spaces so far */
    HC_CSV_UNQUOTED,
    HC_CSV_UNQUOTED_ESCAPE,
    HC_CSV_QUOTED,
    HC_CSV_QUOTED_ESCAPE,
    HC_CSV_QUOTE_SEEN, /* it closes the field, unless another follows */
    HC_CSV_CLOSED,     /* in the spaces after a closing quote */
    HC_CSV_COMMENT,
    HC_CSV_STATE_COUNT
} hc_csv_state;

typedef enum {
    HC_CSV_TEXT,
    HC_CSV_COMMENT_MARK,
    HC_CSV_SPACE,
    HC_CSV_DELIMITER,
    HC_CSV_LINE_END,
    HC_CSV_QUOTE,
    HC_CSV_ESCAPE,
    HC_CSV_CLASS_COUNT
} hc_csv_class;

typedef struct {
    uint8_t delimiter; /* 0: each line is one field */
    uint8_t escape;    /* 0: none, beside the doubled quote */
    uint8_t quote;     /* 0: none */
    uint8_t comment;   /* 0: none */
    uint8_t classes[256];
} hc_csv_dialect;

/* What the state machine saw in one row. */
typedef struct {
    size_t size; /* without the line end */
    size_t fields;
    size_t filled;         /* fields up to the last one that is not empty */
    size_t spoiled_field;  /* the first, from 1, in which text follows the closing quote; or 0 */
    bool has_stray_quote;  /* in an unquoted field, where it is text */
    bool has_quoted_field; /* one that is quoted as it should be, before any spoiled one */
    bool blank;            /* nothing but spaces, or a comment */
    hc_csv_state ended_in; /* HC_CSV_ROW_START if the row has its line end */
} hc_csv_row;

/* The options give its other characters. */
hc_csv_dialect hc_csv_dialect_of(const hc_read_options *options, uint8_t delimiter);
/* With another quote and escape; 0 is none. */
hc_csv_dialect hc_csv_requote(const hc_csv_dialect *dialect, uint8_t quote, uint8_t escape);

/* Reads the row that `text` starts with. Its first `capacity` fields go to `raw_fields` as they are written. */
hc_csv_row hc_csv_read_row(const hc_csv_dialect *dialect, hc_view text, hc_view *raw_fields, size_t capacity);
/* Takes the next row that is not blank off `text`; false if there is none. The last one may be unfinished. */
bool hc_csv_next_row(const hc_csv_dialect *dialect, hc_view *text, hc_view *written, hc_csv_row *row);
/* Takes the next field off a row, as it is written. After the last one, the row has no `data`. */
hc_view hc_csv_take_raw_field(const hc_csv_dialect *dialect, hc_view *row);
/* The same without outer spaces and quotes, for a look at the field: escapes stay. False after the last one. */
bool hc_csv_next_field(const hc_csv_dialect *dialect, hc_view *row, hc_view *bare);
/* Runs until a row has ended or the text has, and returns the number of bytes used. */
size_t hc_csv_finish_row(const hc_csv_dialect *dialect, hc_csv_state *state, hc_view text);
/* The state after all of `text`. Looks only at the bytes around quotes, escapes and comments. */
hc_csv_state hc_csv_advance(const hc_csv_dialect *dialect, hc_csv_state state, hc_view text);

/* The value of a raw field of a valid row. If it has to be rewritten, that happens at `*spare`, which moves on by
 * at most the field's size. */
hc_view hc_csv_field_value(const hc_csv_dialect *dialect, hc_view raw, uint8_t **spare);

static inline bool hc_csv_in_quotes(hc_csv_state state)
{
    return state == HC_CSV_QUOTED || state == HC_CSV_QUOTED_ESCAPE;
}

#endif
