/* Metrics with their FILTER, HAVING and AS, and the keys of --by. */
#include <stdlib.h>

#include "engine/query/parser/syntax.h"

#define QUOTE_IT "\n  If it is part of a name, put the name in double quotes"

static hc_status take_closing_bracket(hc_parser *parser, const char *expected)
{
    return hc_take_symbol(&parser->at, ")") ? HC_OK : hc_fail_expected(parser, expected);
}

static hc_status take_filter(hc_parser *parser, hc_condition *filter)
{
    if (!hc_take_keyword(&parser->at, "FILTER"))
        return HC_OK;
    if (!hc_take_symbol(&parser->at, "(") || !hc_take_keyword(&parser->at, "WHERE"))
        return hc_fail_at(parser, hc_after_spaces(parser->at), "write this as FILTER (WHERE TEST)" QUOTE_IT);
    HC_TRY(hc_take_condition(parser, filter));
    return take_closing_bracket(parser, "AND, OR or a closing bracket");
}

static hc_status take_count(hc_parser *parser, hc_term *term)
{
    if (hc_take_keyword(&parser->at, "DISTINCT")) {
        term->kind = HC_COUNT_DISTINCT;
        const char *key = hc_after_spaces(parser->at);
        HC_TRY(hc_take_key(parser, HC_IN_BRACKETS, &term->key));
        HC_TRY(
            hc_expressions_keep(parser->expressions, hc_text_between(key, parser->at), &term->key_text, parser->error));
        HC_TRY(hc_apply_bucket(parser, term->key.expression, term->key.bucket, &term->counted));
    } else if (!hc_take_symbol(&parser->at, "*")) {
        return hc_fail_expected(parser, "* or DISTINCT");
    }
    HC_TRY(take_closing_bracket(parser, "a closing bracket"));
    HC_TRY(take_filter(parser, &term->filter));
    if (!hc_take_comparison(&parser->at, &term->outcomes))
        return hc_fail_expected(parser, "a comparison such as >= 3");
    const char *start = hc_after_spaces(parser->at);
    const char *end = start + strcspn(start, HC_SPACES ")");
    if (!hc_parse_real(hc_text_between(start, end), &term->number))
        return hc_fail_expected(parser, "a number");
    parser->at = end;
    return HC_OK;
}

static bool take_opening(hc_parser *parser, const char *function)
{
    const char *at = parser->at;
    bool found = hc_take_keyword(&at, function) && hc_take_symbol(&at, "(");
    parser->at = found ? at : parser->at;
    return found;
}

static hc_status take_term(hc_parser *parser, void *context, bool negated, hc_node **leaf)
{
    hc_metric *metric = context;
    if (metric->term_count == HC_MOST_TERMS)
        return hc_fail_at(parser, hc_after_spaces(parser->at), "HAVING takes at most %d terms", HC_MOST_TERMS);
    HC_TRY(hc_node_create(HC_NODE_PREDICATE, leaf, parser->error));
    HC_TRY(hc_grow_array(&metric->terms, metric->term_count, sizeof(hc_term), parser->error));
    (*leaf)->number = metric->term_count++;
    hc_term *term = &metric->terms[(*leaf)->number];
    *term = (hc_term){.kind = HC_COUNT_ROWS};
    if (take_opening(parser, "count")) {
        HC_TRY(take_count(parser, term));
    } else if (take_opening(parser, "any")) {
        *term = (hc_term){.kind = HC_ANY_ROW, .outcomes = HC_GREATER};
        HC_TRY(hc_take_condition(parser, &term->filter));
        HC_TRY(take_closing_bracket(parser, "AND, OR or a closing bracket"));
    } else {
        return hc_fail_at(parser, hc_after_spaces(parser->at),
                          "HAVING takes count(*), count(DISTINCT KEY) or any(TEST)" QUOTE_IT);
    }
    term->outcomes = hc_negate_if(negated, term->outcomes);
    return HC_OK;
}

/* Leaves `*name` as it is without AS. */
static hc_status take_name(hc_parser *parser, const char **name)
{
    if (!hc_take_keyword(&parser->at, "AS"))
        return HC_OK;
    const char *start = hc_after_spaces(parser->at);
    HC_SCOPED(hc_buffer) text = {0};
    HC_TRY(hc_take_path(parser, HC_IN_LIST, &text, NULL));
    return text.size ? hc_expressions_keep(parser->expressions, hc_buffer_view(&text), name, parser->error)
                     : hc_fail_at(parser, start, "a name cannot be empty");
}

static hc_status take_parts(hc_parser *parser, bool is_tuple, hc_metric *metric)
{
    hc_key part;
    do {
        if (metric->part_count == HC_MOST_KEYS)
            return hc_fail_at(parser, parser->at, "a tuple has at most %d columns", HC_MOST_KEYS);
        HC_TRY(hc_take_key(parser, is_tuple ? HC_IN_LIST : HC_ALONE, &part));
        HC_TRY(hc_apply_bucket(parser, part.expression, part.bucket, &metric->parts[metric->part_count++]));
    } while (is_tuple && hc_take_symbol(&parser->at, ","));
    const char *text = metric->text;
    bool is_quoted_column = !is_tuple && metric->parts[0]->kind == HC_COLUMN && strchr(text, '"');
    return hc_expressions_keep(parser->expressions, is_quoted_column ? part.column : hc_text_between(text, parser->at),
                               &metric->source, parser->error);
}

hc_status hc_metric_parse(const char *text, bool is_tuple, hc_id_rule rule, hc_expressions *expressions,
                          hc_metric *metric, hc_error *error)
{
    hc_parser parser = {{is_tuple ? "--key" : "-c", text}, text, rule, expressions, error};
    *metric = (hc_metric){.flag = parser.input.flag, .text = text, .name = text, .is_tuple = is_tuple};
    HC_TRY(take_parts(&parser, is_tuple, metric));
    if (!*hc_after_spaces(parser.at) && strchr(text, '"'))
        metric->name = metric->source;
    HC_TRY(take_filter(&parser, &metric->filter));
    if (hc_take_keyword(&parser.at, "HAVING"))
        HC_TRY(hc_take_logic(&parser, take_term, metric, &metric->having));
    HC_TRY(take_name(&parser, &metric->name));
    const char *rest = hc_after_spaces(parser.at);
    if (*rest == ',')
        return hc_fail_at(&parser, rest, "a metric ends here\n  Repeat -c for several, or use --key for combinations");
    if (*rest)
        return hc_fail_at(&parser, rest,
                          "this does not fit EXPR [FILTER (WHERE TEST)] [HAVING PER-ID] [AS NAME]" QUOTE_IT);
    return HC_OK;
}

void hc_metric_free(hc_metric *metric)
{
    hc_condition_free(&metric->filter);
    hc_node_destroy(metric->having);
    for (size_t i = 0; i < metric->term_count; i++)
        hc_condition_free(&metric->terms[i].filter);
    free(metric->terms);
}

static hc_status take_named_key(hc_parser *parser, hc_name_place place, hc_key *key)
{
    const char *name = NULL;
    HC_TRY(hc_take_key(parser, place, key));
    HC_TRY(take_name(parser, &name));
    key->is_named = name != NULL;
    key->name = name ? hc_view_of(name) : key->column;
    const char *rest = hc_after_spaces(parser->at);
    if (*rest && (*rest != ',' || place != HC_IN_LIST))
        return hc_fail_at(parser, rest, "this does not fit EXPR[:BUCKET] [AS NAME]" QUOTE_IT);
    return HC_OK;
}

hc_status hc_key_parse(const char *text, hc_expressions *expressions, hc_key *key, hc_error *error)
{
    hc_parser parser = {{"--by", text}, text, HC_ID_AUTO, expressions, error};
    return take_named_key(&parser, HC_ALONE, key);
}

static bool reads_as_itself(const char *name)
{
    hc_expressions expressions = {0};
    hc_key key;
    hc_error ignored;
    bool is_itself = hc_key_parse(name, &expressions, &key, &ignored) == HC_OK && key.expression->kind == HC_COLUMN &&
                     hc_view_equals(key.column, hc_view_of(name));
    hc_expressions_free(&expressions);
    return is_itself;
}

hc_status hc_add_column_text(hc_names *texts, const char *name, hc_error *error)
{
    if (reads_as_itself(name))
        return hc_names_add(texts, hc_view_of(name), error);
    HC_SCOPED(hc_buffer) quoted = {0};
    HC_TRY(hc_append_quoted_name(hc_view_of(name), &quoted, error));
    return hc_names_add(texts, hc_buffer_view(&quoted), error);
}

static hc_status add_key_text(hc_parser *parser, hc_names *texts)
{
    const char *start = parser->at;
    hc_key key;
    HC_TRY(take_named_key(parser, HC_IN_LIST, &key));
    if (key.expression->kind == HC_COLUMN && !key.bucket && !key.is_named)
        return hc_add_column_text(texts, key.expression->text, parser->error);
    return hc_names_add(texts, hc_text_between(start, parser->at), parser->error);
}

hc_status hc_add_key_texts(hc_names *texts, const char *list, hc_error *error)
{
    HC_SCOPED(hc_expressions) expressions = {0};
    hc_parser parser = {{"--by", list}, list, HC_ID_AUTO, &expressions, error};
    do
        HC_TRY(add_key_text(&parser, texts));
    while (hc_take_symbol(&parser.at, ","));
    return HC_OK;
}
