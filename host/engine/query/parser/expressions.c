/* Columns, calls and keys. */
#include <assert.h>
#include <stdlib.h>

#include "base/text/text_cursor.h"
#include "engine/query/parser/syntax.h"

#define BUCKETS ":hour, :day, :week, :month, :quarter or :year"

static bool starts_an_ending(const char *at)
{
    if (hc_take_keyword(&at, "FILTER"))
        return hc_take_symbol(&at, "(") || hc_take_keyword(&at, "WHERE");
    return (hc_take_keyword(&at, "HAVING") || hc_take_keyword(&at, "AS")) && *hc_after_spaces(at);
}

static bool ends_name(const char *at, hc_name_place place)
{
    bool is_space = hc_is_among(*at, HC_SPACES);
    if (is_space && hc_is_among(at[1], HC_SPACES))
        return false;
    if (place == HC_IN_BRACKETS)
        return *at == ',' || *at == ')';
    if (place != HC_IN_TEST)
        return (*at == ',' && place == HC_IN_LIST) || (is_space && starts_an_ending(at));
    if (is_space)
        return hc_is_operator(at) || hc_take_keyword(&at, "AND") || hc_take_keyword(&at, "OR");
    return *at == ')' || (hc_is_among(*at, "<>=!~") && hc_is_operator(at));
}

/* A bracket that is never closed is a letter like any other, and so are all that follow it. */
static const char *after_brackets(const char *opening)
{
    size_t depth = 0;
    for (const char *at = opening; *at; at++) {
        depth += (size_t)((*at == '(') - (*at == ')'));
        if (!depth)
            return at + 1;
    }
    return NULL;
}

static bool starts_a_key_step(const char *at)
{
    return *at == '[' && hc_is_among(at[1], "'\"");
}

static const char *find_end_of_bare_name(const char *start, hc_name_place place)
{
    const char *at = start;
    bool has_pairs = true;
    while (*at && !ends_name(at, place) && !starts_a_key_step(at) && !(*at == '"' && at > start && at[-1] == '.')) {
        const char *after = *at == '(' && has_pairs ? after_brackets(at) : NULL;
        has_pairs &= *at != '(' || after;
        at = after ? after : at + 1;
    }
    return at;
}

/* Readers get a step in one spelling: ['key'], where a quote within is doubled. */
static hc_status take_key_step(hc_parser *parser, hc_buffer *name)
{
    HC_SCOPED(hc_buffer) key = {0};
    parser->at++;
    HC_TRY(hc_take_quoted(parser, &key));
    HC_TRY(hc_buffer_append(name, "['", 2, parser->error));
    for (size_t i = 0; i < key.size; i++)
        HC_TRY(hc_buffer_print(name, parser->error, key.data[i] == '\'' ? "'%c" : "%c", key.data[i]));
    if (!hc_take_symbol(&parser->at, "]"))
        return hc_fail_expected(parser, "a closing ]");
    return hc_buffer_append(name, "']", 2, parser->error);
}

static hc_bucket bucket_named(hc_view name)
{
    for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= HC_BUCKET_YEAR; bucket++)
        if (hc_loosely_equals(name, hc_view_of(hc_bucket_name(bucket))))
            return bucket;
    return HC_BUCKET_NONE;
}

/* After quotes or a closing bracket, where a colon can start nothing else. */
static hc_status take_bucket(hc_parser *parser, hc_bucket *bucket)
{
    if (*parser->at != ':')
        return HC_OK;
    const char *start = parser->at + 1;
    const char *end = start + strcspn(start, HC_SPACES ",)<>=!~");
    *bucket = bucket_named(hc_text_between(start, end));
    if (!*bucket)
        return hc_fail_at(parser, parser->at, "a bucket is " BUCKETS);
    parser->at = end;
    return HC_OK;
}

static hc_status take_bare_name(hc_parser *parser, hc_name_place place, hc_buffer *name, hc_bucket *bucket)
{
    const char *start = parser->at;
    const char *end = parser->at = find_end_of_bare_name(start, place);
    const char *colon = memrchr(start, ':', (size_t)(end - start));
    if (bucket && colon && *end != '[' && (*bucket = bucket_named(hc_text_between(colon + 1, end))))
        end = colon;
    hc_view text = hc_text_between(start, end);
    return hc_buffer_append(name, text.data, text.size, parser->error);
}

hc_status hc_take_path(hc_parser *parser, hc_name_place place, hc_buffer *name, hc_bucket *bucket)
{
    const char *start = parser->at = hc_after_spaces(parser->at);
    if (*start == '\'')
        return hc_fail_at(parser, start, "a name should come here, and not a text\n  A name goes in double quotes");
    for (bool goes_on = true; goes_on;) {
        bool is_bare = *parser->at != '"' && !starts_a_key_step(parser->at);
        HC_TRY(is_bare              ? take_bare_name(parser, place, name, bucket)
               : *parser->at == '"' ? hc_take_quoted(parser, name)
                                    : take_key_step(parser, name));
        goes_on = starts_a_key_step(parser->at) || *parser->at == (is_bare ? '"' : '.');
    }
    if (!name->size && *start != '"') {
        parser->at = start;
        return hc_fail_expected(parser, "a name");
    }
    return bucket && !*bucket ? take_bucket(parser, bucket) : HC_OK;
}

static hc_status add_leaf(hc_parser *parser, hc_expression_kind kind, hc_view text, const hc_expression **leaf)
{
    hc_expression draft = {.kind = kind, .typed_in = parser->input};
    hc_expression *added = hc_expressions_find(parser->expressions, &draft, text);
    if (!added)
        HC_TRY(hc_expressions_append(parser->expressions, draft, text, &added, parser->error));
    *leaf = added;
    return HC_OK;
}

hc_status hc_add_call(hc_parser *parser, hc_expression draft, hc_view text, const hc_expression **call)
{
    draft.kind = HC_CALL;
    draft.typed_in = parser->input;
    hc_expression *added = hc_expressions_find(parser->expressions, &draft, text);
    if (!added) {
        HC_TRY(hc_expressions_append(parser->expressions, draft, text, &added, parser->error));
        if (draft.function->prepare)
            HC_TRY(draft.function->prepare(added, parser->error));
    }
    *call = added;
    return HC_OK;
}

hc_status hc_apply_bucket(hc_parser *parser, const hc_expression *of, hc_bucket bucket, const hc_expression **result)
{
    *result = of;
    hc_expression draft = {.function = &hc_bucket_function, .arguments = &of, .argument_count = 1, .bucket = bucket};
    return bucket ? hc_add_call(parser, draft, of->value, result) : HC_OK;
}

const hc_function *hc_function_at(const char *at)
{
    size_t size = 0;
    while (hc_is_letter((uint8_t)at[size]) || at[size] == '_')
        size++;
    return at[size] == '(' ? hc_function_named((hc_view){(const uint8_t *)at, size}) : NULL;
}

static hc_status take_leaf(hc_parser *parser, hc_parameter parameter, hc_buffer *text, const hc_expression **leaf)
{
    const char *start = parser->at;
    if (*start == '\'') {
        HC_TRY(hc_take_quoted(parser, text));
        return add_leaf(parser, HC_LITERAL, hc_buffer_view(text), leaf);
    }
    HC_TRY(hc_take_path(parser, HC_IN_BRACKETS, text, NULL));
    double number;
    bool is_literal = parameter.may_be_number && *start != '"' && hc_parse_real(hc_buffer_view(text), &number);
    if (is_literal && !parameter.is_literal)
        HC_TRY(hc_expressions_note_word(parser->expressions, hc_buffer_view(text), parser->input, parser->error));
    return add_leaf(parser, is_literal ? HC_LITERAL : HC_COLUMN, hc_buffer_view(text), leaf);
}

static hc_status fail_arguments(const hc_parser *parser, const char *place, const hc_function *function)
{
    return hc_fail_at(parser, place, "write this call as %s(%s)", function->name, function->usage);
}

static hc_status take_argument(hc_parser *parser, const hc_function *function, size_t index, unsigned depth,
                               const hc_expression **argument)
{
    const char *start = parser->at = hc_after_spaces(parser->at);
    hc_parameter parameter = hc_parameter_at(function, index);
    if (index >= function->most_arguments || !*start || hc_is_among(*start, ",)"))
        return fail_arguments(parser, start, function);
    hc_buffer text = {0};
    hc_status status = hc_function_at(start) ? hc_take_call(parser, depth + 1, argument)
                                             : take_leaf(parser, parameter, &text, argument);
    hc_buffer_free(&text);
    HC_TRY(status);
    const hc_expression *taken = *argument;
    if (parameter.is_literal && taken->kind != HC_LITERAL && function != &hc_nullif_function)
        return fail_arguments(parser, start, function);
    if (!parameter.through || taken->kind == HC_LITERAL)
        return HC_OK;
    hc_expression draft = {.function = parameter.through, .arguments = &taken, .argument_count = 1};
    return hc_add_call(parser, draft, taken->value, argument);
}

static hc_status take_arguments(hc_parser *parser, unsigned depth, hc_expression *draft)
{
    const hc_function *function = draft->function;
    assert(function);
    for (bool more = *hc_after_spaces(parser->at) != ')'; more; more = hc_take_symbol(&parser->at, ",")) {
        size_t index = draft->argument_count;
        HC_TRY(hc_grow_array(&draft->arguments, index, sizeof(void *), parser->error));
        HC_TRY(take_argument(parser, function, index, depth, &draft->arguments[index]));
        draft->argument_count++;
    }
    if (!hc_take_symbol(&parser->at, ")"))
        return hc_fail_expected(parser, "a comma or a closing bracket");
    return draft->argument_count < function->least_arguments ? fail_arguments(parser, parser->at - 1, function) : HC_OK;
}

static hc_status add_pair(hc_parser *parser, const hc_function *function, const hc_expression *first,
                          const hc_expression *second, const hc_expression **call)
{
    const hc_expression *arguments[] = {first, second};
    return hc_add_call(parser, (hc_expression){.function = function, .arguments = arguments, .argument_count = 2},
                       hc_view_of(""), call);
}

/* nullif(a, b) gives `a` where `b` is null, though a call of a null is null. So it takes the outcome of comparing the
 * two in place of `b`, and where that is null, the outcome for two constants that differ. */
static hc_status compare_for_nullif(hc_parser *parser, hc_expression *draft)
{
    const hc_expression *zero, *one, *unequal, *compared;
    HC_TRY(add_leaf(parser, HC_LITERAL, hc_view_of("0"), &zero));
    HC_TRY(add_leaf(parser, HC_LITERAL, hc_view_of("1"), &one));
    HC_TRY(add_pair(parser, &hc_equality_function, zero, one, &unequal));
    HC_TRY(add_pair(parser, &hc_equality_function, draft->arguments[0], draft->arguments[1], &compared));
    draft->function = &hc_nullif_zero_function;
    return add_pair(parser, &hc_coalesce_function, compared, unequal, &draft->arguments[1]);
}

hc_status hc_take_call(hc_parser *parser, unsigned depth, const hc_expression **call)
{
    const char *start = parser->at;
    if (depth == HC_MOST_CALL_DEPTH)
        return hc_fail_at(parser, start, "functions nest deeper than the limit of %d", HC_MOST_CALL_DEPTH);
    hc_expression draft = {.function = hc_function_at(start)};
    parser->at = strchr(start, '(') + 1;
    hc_status status = take_arguments(parser, depth, &draft);
    if (status == HC_OK && draft.function == &hc_nullif_function && draft.argument_count == 2 &&
        draft.arguments[1]->kind != HC_LITERAL)
        status = compare_for_nullif(parser, &draft);
    if (status == HC_OK &&
        (status = hc_add_call(parser, draft, hc_text_between(start, parser->at), call)) == HC_BAD_USAGE)
        status = hc_point_at(parser, start);
    free(draft.arguments);
    return status;
}

hc_status hc_take_key(hc_parser *parser, hc_name_place place, hc_key *key)
{
    *key = (hc_key){0};
    parser->at = hc_after_spaces(parser->at);
    if (hc_function_at(parser->at)) {
        HC_TRY(hc_take_call(parser, 0, &key->expression));
        HC_TRY(take_bucket(parser, &key->bucket));
    } else {
        hc_buffer name = {0};
        hc_status status = hc_take_path(parser, place, &name, &key->bucket);
        if (status == HC_OK)
            status = add_leaf(parser, HC_COLUMN, hc_buffer_view(&name), &key->expression);
        hc_buffer_free(&name);
        HC_TRY(status);
    }
    key->column = key->expression->value;
    return HC_OK;
}
