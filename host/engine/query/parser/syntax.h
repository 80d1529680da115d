/* What the parser's files share. Names and values need no quotes and may hold spaces, so the text is not cut into
 * tokens first: a name ends where something starts that may follow it in its place. */
#ifndef HC_ENGINE_QUERY_PARSER_SYNTAX_H
#define HC_ENGINE_QUERY_PARSER_SYNTAX_H

#include "engine/query/functions/functions.h"
#include "engine/query/parser/parser.h"

#define HC_SPACES " \t\r\n"

typedef struct {
    hc_flag_text input;
    const char *at;
    hc_id_rule rule;
    hc_expressions *expressions;
    hc_error *error;
} hc_parser;

/* Where a name stands, which decides what ends it. */
typedef enum {
    HC_ALONE,       /* before FILTER, HAVING or AS */
    HC_IN_LIST,     /* before those or a comma */
    HC_IN_BRACKETS, /* before a comma or the closing bracket */
    HC_IN_TEST      /* before an operator */
} hc_name_place;

/* syntax.c */

static inline bool hc_is_among(char letter, const char *letters)
{
    while (*letters && *letters != letter)
        letters++;
    return *letters;
}

static inline const char *hc_after_spaces(const char *at)
{
    while (*at <= ' ' && hc_is_among(*at, HC_SPACES))
        at++;
    return at;
}

/* Without spaces at either end. */
hc_view hc_text_between(const char *start, const char *end);
/* These pass over spaces, and move `*at` only if they find what they are asked for, in any letter case. */
bool hc_take_keyword(const char **at, const char *keyword);
bool hc_take_symbol(const char **at, const char *symbol);
/* Gives the outcomes that pass under = != < and their kin. */
bool hc_take_comparison(const char **at, unsigned *outcomes);

/* Appends what stands within the quotes that come next. A quote within them is doubled. */
hc_status hc_take_quoted(hc_parser *parser, hc_buffer *text);

/* Makes a usage error of the message that is set: names the flag, and points at the place below its first line. */
hc_status hc_point_at(const hc_parser *parser, const char *place);
#define hc_fail_at(parser, place, ...) \
    (hc_error_set((parser)->error, __VA_ARGS__), hc_point_at(parser, place), HC_BAD_USAGE)
/* For something that should have come next. */
void hc_set_expected(const hc_parser *parser, const char *what);
#define hc_fail_expected(parser, what) (hc_set_expected(parser, what), HC_BAD_USAGE)

/* expressions.c */

/* Appends a name or a path, without its quotes. With `bucket`, a suffix such as :day is no part of it. */
hc_status hc_take_path(hc_parser *parser, hc_name_place place, hc_buffer *name, hc_bucket *bucket);
/* The function whose call starts here, or NULL. */
const hc_function *hc_function_at(const char *at);
hc_status hc_take_call(hc_parser *parser, unsigned depth, const hc_expression **call);
/* EXPR[:BUCKET] */
hc_status hc_take_key(hc_parser *parser, hc_name_place place, hc_key *key);
/* Adds a call that nobody has typed, such as that of a bucket which is counted. */
hc_status hc_add_call(hc_parser *parser, hc_expression draft, hc_view text, const hc_expression **call);
/* The expression itself, or a call that gives its bucket's number. */
hc_status hc_apply_bucket(hc_parser *parser, const hc_expression *of, hc_bucket bucket, const hc_expression **result);

/* tests.c */

/* Whether an operator such as = or NOT IN ( starts here. */
bool hc_is_operator(const char *at);
/* A whole TEST, as the condition's root. */
hc_status hc_take_condition(hc_parser *parser, hc_condition *condition);

/* Takes what AND, OR and NOT join. A NOT is never a node: it is pushed down to the leaves. */
typedef hc_status hc_leaf_taker(hc_parser *parser, void *context, bool negated, hc_node **leaf);
hc_status hc_take_logic(hc_parser *parser, hc_leaf_taker *take_leaf, void *context, hc_node **tree);

static inline unsigned hc_negate_if(bool negated, unsigned outcomes)
{
    return negated ? outcomes ^ (HC_EQUAL | HC_DIFFERENT) : outcomes;
}

#endif
