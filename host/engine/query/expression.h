/* What may stand wherever a column does: a column, a literal, or a call of a function. */
#ifndef HC_ENGINE_QUERY_EXPRESSION_H
#define HC_ENGINE_QUERY_EXPRESSION_H

#include "base/text/regex.h"
#include "base/text/text.h"
#include "engine/query/readings.h"
#include "time/buckets.h"

typedef enum {
    HC_COLUMN,
    HC_LITERAL,
    HC_CALL
} hc_expression_kind;

/* The text of one flag, for messages. */
typedef struct {
    const char *flag;
    const char *text;
} hc_flag_text;

typedef struct hc_expression hc_expression;

struct hc_expression {
    hc_expression_kind kind;
    const char *text; /* a column's name and a literal's value, without quotes; a call as it was typed */
    size_t number;    /* among all expressions. Arguments come before their call */
    hc_view value;    /* the same text, with padding */
    uint8_t use;      /* the bits of hc_field_use, for all places where it stands */

    hc_flag_text typed_in; /* where it first stands */

    const struct hc_function *function;
    const hc_expression **arguments;
    size_t argument_count;
    /* What a function has made of its literals beforehand. */
    hc_regex *regex;
    int64_t ordinal;
    hc_bucket bucket;
    hc_reading readings[2]; /* of its first arguments, or of a column itself */
};

/* A value without quotes, which might have been meant as a column's name. */
typedef struct {
    hc_view text;
    hc_flag_text typed_in;
} hc_bare_word;

/* All expressions of a query. Equal ones are one, so each is worked out once for a batch. All zeros is empty. */
typedef struct {
    hc_expression **items;
    size_t count;
    hc_bare_word *bare_words;
    size_t bare_word_count;
    hc_buffer blocks; /* pointers to all memory that it has lent */
} hc_expressions;

void hc_expressions_free(hc_expressions *all);
/* A string with padding that lasts as long as the expressions do. */
hc_status hc_expressions_keep(hc_expressions *all, hc_view text, const char **kept, hc_error *error);
/* Adds a copy of `draft`, with a copy of its arguments' list and with `text`, even if there is an equal one. */
hc_status hc_expressions_append(hc_expressions *all, hc_expression draft, hc_view text, hc_expression **added,
                                hc_error *error);
/* The expression that is equal to the draft, or NULL. */
hc_expression *hc_expressions_find(const hc_expressions *all, const hc_expression *draft, hc_view text);
hc_status hc_expressions_note_word(hc_expressions *all, hc_view word, hc_flag_text typed_in, hc_error *error);

/* A call without a --time-format of its own has that of its first argument with one. */
hc_reading hc_reading_of_expression(const hc_readings *readings, const hc_expression *expression);
void hc_give_readings(hc_expression *expression, const hc_readings *readings);
/* Whether the first is the second, or has it among its arguments at any depth. */
bool hc_expression_reads(const hc_expression *expression, const hc_expression *part);
/* A usage error if some bare word would find this column, by more than a change of letter case. */
hc_status hc_refuse_bare_word(const hc_expressions *all, hc_view column, hc_error *error);
/* Puts "FLAG 'TEXT': " before the message, if `status` is a failure. */
hc_status hc_name_flag(hc_flag_text typed_in, hc_status status, hc_error *error);

/* Makes room for one more item. The room doubles whenever the count reaches a power of two. */
hc_status hc_grow_array(void *items, size_t count, size_t item_size, hc_error *error);

#endif
