/* What a value or a line of an export looks like. The rules for headers, nulls and footers are built on these. */
#ifndef HC_INPUT_TEXT_WORDS_H
#define HC_INPUT_TEXT_WORDS_H

#include "base/view.h"

/* Each is further from a word than the one before. */
typedef enum {
    HC_LOOKS_LIKE_WORDS,
    HC_LOOKS_LIKE_TOKEN, /* it has a digit and no space, as u_17 and N10001 do */
    HC_LOOKS_LIKE_ADDRESS,
    HC_LOOKS_TYPED /* a number, a date or time, or a UUID */
} hc_look;

hc_look hc_look_of(hc_view value);
bool hc_has_digit(hc_view text);
/* u_17 and u_204, or two hashes of one length. */
bool hc_tokens_are_alike(hc_view a, hc_view b);

/* NULL, N/A and their kin, which are never data. */
bool hc_is_null_word(hc_view value);
/* NA, None and nan, which may be a country, a plan or a grandmother. */
bool hc_may_be_null_word(hc_view value);
/* Any of those, or \N. */
bool hc_is_any_null_word(hc_view value);
/* "Total", "Sum:", "DE Total". */
bool hc_is_sum_word(hc_view value);
/* Those, and "Average", "count" or "DE Max". */
bool hc_is_total_word(hc_view value);
/* "UInt64", "Nullable(String)", "varchar". */
bool hc_is_type_name(hc_view value);
/* "id", "User ID", "email". */
bool hc_is_usual_id_name(hc_view value);

/* A line that a tool prints around a table: "# a comment", "(4 rows)", "+----+", or Markdown's code fence. */
bool hc_is_remark(hc_view line);

#endif
