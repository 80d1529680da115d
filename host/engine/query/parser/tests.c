/* Tests, their values, and the AND, OR and NOT that join them. */
#include "base/text/text_cursor.h"
#include "engine/query/parser/syntax.h"

#define QUOTE_IT "\n  If it is part of the value, put the value in single quotes"

typedef enum {
    NO_OPERATOR,
    ONE_VALUE,
    LIST,
    BOUNDS,
    PATTERN,
    NO_VALUE
} operand_kind;

typedef struct {
    operand_kind takes;
    hc_predicate_kind kind;
    unsigned outcomes;
    bool negated;
} operation;

static operation take_operator(const char **at)
{
    operation found = {ONE_VALUE, HC_COMPARISON, HC_EQUAL, false};
    if (hc_take_comparison(at, &found.outcomes))
        return found;
    if ((found.negated = hc_take_symbol(at, "!~")) || hc_take_symbol(at, "~"))
        return (operation){PATTERN, HC_REGEX, HC_EQUAL, found.negated};
    bool is = hc_take_keyword(at, "IS");
    found.negated = hc_take_keyword(at, "NOT");
    if (is)
        return (operation){hc_take_keyword(at, "NULL") ? NO_VALUE : NO_OPERATOR, HC_IS_NULL, HC_EQUAL, found.negated};
    if (hc_take_keyword(at, "IN")) {
        found.takes = hc_take_symbol(at, "(") ? LIST : NO_OPERATOR;
    } else if (hc_take_keyword(at, "BETWEEN")) {
        found.takes = BOUNDS;
    } else {
        found.kind = hc_take_keyword(at, "LIKE") ? HC_LIKE : hc_take_keyword(at, "ILIKE") ? HC_ILIKE : HC_COMPARISON;
        found.takes = found.kind != HC_COMPARISON && hc_is_among(*hc_after_spaces(*at), "'\"") ? PATTERN : NO_OPERATOR;
    }
    return found;
}

bool hc_is_operator(const char *at)
{
    return take_operator(&at).takes != NO_OPERATOR;
}

static bool is_any_keyword(const char *at, const char *const *keywords)
{
    while (*keywords && !hc_take_keyword(&at, *keywords))
        keywords++;
    return *keywords != NULL;
}

/* Word processors turn quotes into curly ones, which must not pass for letters of a value. */
static bool ends_plain_words(const char *at)
{
    static const char *const curly_quotes[] = {"\u2018", "\u2019", "\u201c", "\u201d"};
    if (hc_is_digit(*at) || hc_is_letter((uint8_t)*at))
        return false;
    for (size_t i = 0; (uint8_t)*at >= 0x80 && i < HC_LENGTH(curly_quotes); i++)
        if (strncmp(at, curly_quotes[i], strlen(curly_quotes[i])) == 0)
            return true;
    return !*at || hc_is_among(*at, "'\"`()[],<>=!") || (hc_is_among(*at, "&|") && at[1] == *at);
}

static const char *find_end_of_plain_words(const char *start)
{
    static const char *const never[] = {"AND", "OR", "NULL", NULL};
    static const char *const only_first[] = {"NOT",    "IN",    "IS",     "LIKE", "ILIKE", "BETWEEN",
                                             "FILTER", "WHERE", "HAVING", "AS",   NULL};
    const char *at = start;
    for (; !ends_plain_words(at); at++) {
        bool starts_a_word = at == start || (hc_is_among(at[-1], HC_SPACES) && !hc_is_among(*at, HC_SPACES));
        if (starts_a_word && (is_any_keyword(at, never) || (at > start && is_any_keyword(at, only_first))))
            break;
    }
    return at;
}

/* Nothing is computed from the clock, and dates in a text file would quietly be ordered against these letters. */
static bool names_the_present(const char *at)
{
    static const char *const words[] = {"now", "today", "yesterday", "current_date", "current_timestamp", "sysdate"};
    for (size_t i = 0; i < HC_LENGTH(words); i++) {
        const char *end = at;
        if (hc_take_symbol(&end, words[i]) && (!*end || hc_is_among(*end, HC_SPACES "+-:)")))
            return true;
    }
    return false;
}

static hc_status add_constant(hc_predicate *predicate, hc_view text, bool quoted, hc_error *error)
{
    HC_TRY(hc_grow_array(&predicate->constants, predicate->count, sizeof(hc_constant), error));
    hc_constant *constant = &predicate->constants[predicate->count++];
    *constant = (hc_constant){.quoted = quoted};
    return hc_buffer_append(&constant->text, text.data, text.size, error);
}

static hc_status take_plain_words(hc_parser *parser, hc_predicate *predicate)
{
    const char *start = parser->at;
    const char *end = find_end_of_plain_words(start);
    hc_view words = hc_text_between(start, end);
    if (!words.size && hc_take_keyword(&end, "NULL"))
        return hc_fail_at(parser, start, "nothing equals NULL\n  Write IS NULL or IS NOT NULL; for the text, 'NULL'");
    if (!words.size && *start)
        return hc_fail_at(parser, start,
                          "a value should come here\n  A list goes after IN. A value that is a keyword, "
                          "or has brackets or signs, goes in single quotes");
    if (!words.size)
        return hc_fail_expected(parser, "a value");
    if (*end == '(' && !hc_is_among(end[-1], HC_SPACES)) {
        hc_error_set(parser->error, "there is no such function" QUOTE_IT);
        hc_error_append_functions(parser->error);
        return hc_point_at(parser, start);
    }
    if (hc_asks_for_order(predicate) && names_the_present(start))
        return hc_fail_at(parser, start, "the present time is no value\n  Write the date itself, such as 2026-01-31");
    parser->at = end;
    hc_number number;
    hc_instant instant;
    if (!hc_parse_plain_number(words, &number) && !hc_parse_instant(words, &instant))
        HC_TRY(hc_expressions_note_word(parser->expressions, words, parser->input, parser->error));
    return add_constant(predicate, words, false, parser->error);
}

static hc_status take_constant(hc_parser *parser, hc_predicate *predicate)
{
    parser->at = hc_after_spaces(parser->at);
    if (!hc_is_among(*parser->at, "'\""))
        return take_plain_words(parser, predicate);
    HC_SCOPED(hc_buffer) text = {0};
    HC_TRY(hc_take_quoted(parser, &text));
    return add_constant(predicate, hc_buffer_view(&text), true, parser->error);
}

static hc_status create_predicate(const hc_parser *parser, hc_key key, operation test, hc_node **node)
{
    HC_TRY(hc_node_create(HC_NODE_PREDICATE, node, parser->error));
    hc_predicate *predicate = &(*node)->predicate;
    predicate->typed_in = parser->input;
    predicate->key = key;
    predicate->kind = test.kind;
    predicate->outcomes = hc_negate_if(test.negated, test.outcomes);
    return HC_OK;
}

/* Predicates know only constants. So a test against a call becomes one of a further call, which says how the two
 * stand to each other as -1, 0 or 1, against zero. */
static hc_status take_computed_value(hc_parser *parser, hc_key key, operation test, hc_node **node)
{
    const hc_expression *sides[2];
    HC_TRY(hc_take_call(parser, 0, &sides[1]));
    HC_TRY(hc_apply_bucket(parser, sides[1], key.bucket, &sides[1]));
    HC_TRY(hc_apply_bucket(parser, key.expression, key.bucket, &sides[0]));
    bool is_equality = test.outcomes == HC_EQUAL || test.outcomes == HC_DIFFERENT;
    hc_expression draft = {
        .function = is_equality ? &hc_equality_function : &hc_order_function, .arguments = sides, .argument_count = 2};
    hc_key compared = {.column = key.column};
    HC_TRY(hc_add_call(parser, draft, key.column, &compared.expression));
    HC_TRY(create_predicate(parser, compared, test, node));
    return add_constant(&(*node)->predicate, hc_view_of("0"), false, parser->error);
}

static hc_status take_value(hc_parser *parser, hc_key key, operation test, hc_node **node)
{
    parser->at = hc_after_spaces(parser->at);
    if (hc_function_at(parser->at))
        return take_computed_value(parser, key, test, node);
    HC_TRY(create_predicate(parser, key, test, node));
    return take_constant(parser, &(*node)->predicate);
}

static hc_status take_bounds(hc_parser *parser, hc_key key, operation test, hc_node **node)
{
    HC_TRY(hc_node_create(test.negated ? HC_NODE_ANY : HC_NODE_ALL, node, parser->error));
    test.outcomes = HC_GREATER | HC_EQUAL;
    HC_TRY(take_value(parser, key, test, &(*node)->children));
    if (!hc_take_keyword(&parser->at, "AND"))
        return hc_fail_expected(parser, "the AND of BETWEEN");
    test.outcomes = HC_LESS | HC_EQUAL;
    return take_value(parser, key, test, &(*node)->children->next);
}

/* The list's constants share one predicate, and each call has its own. */
static hc_status take_list(hc_parser *parser, hc_key key, operation test, hc_node **node)
{
    HC_TRY(hc_node_create(test.negated ? HC_NODE_ALL : HC_NODE_ANY, node, parser->error));
    hc_node **link = &(*node)->children;
    hc_node *constants = NULL;
    do {
        bool is_call = hc_function_at(hc_after_spaces(parser->at)) != NULL;
        if (constants && !is_call) {
            HC_TRY(take_constant(parser, &constants->predicate));
            continue;
        }
        HC_TRY(take_value(parser, key, test, link));
        constants = is_call ? constants : *link;
        link = &(*link)->next;
    } while (hc_take_symbol(&parser->at, ","));
    hc_node *list = *node;
    if (!list->children->next) {
        *node = list->children;
        list->children = NULL;
        hc_node_destroy(list);
    }
    return hc_take_symbol(&parser->at, ")") ? HC_OK : hc_fail_expected(parser, "a comma or a closing bracket");
}

static hc_status take_test(hc_parser *parser, void *context, bool negated, hc_node **node)
{
    (void)context;
    hc_key key;
    const char *start = hc_after_spaces(parser->at);
    if (!*start || *start == ')')
        return hc_fail_expected(parser, "a test");
    HC_TRY(hc_take_key(parser, HC_IN_TEST, &key));
    operation test = take_operator(&parser->at);
    test.negated ^= negated;
    switch (test.takes) {
    case NO_OPERATOR:
        return hc_fail_at(
            parser, start,
            "this is no test\n  Write KEY = VALUE, or with != < <= > >= ~ IN (...) BETWEEN LIKE '...', or "
            "KEY IS NULL\n  A value or a name that holds AND or OR goes in quotes, and the whole test too, "
            "for the shell");
    case LIST:
        return take_list(parser, key, test, node);
    case BOUNDS:
        return take_bounds(parser, key, test, node);
    case NO_VALUE:
        return create_predicate(parser, key, test, node);
    default:
        if (test.takes == PATTERN && !hc_is_among(*hc_after_spaces(parser->at), "'\""))
            return hc_fail_expected(parser, "a pattern in quotes");
        return take_value(parser, key, test, node);
    }
}

typedef struct {
    hc_parser *parser;
    hc_leaf_taker *take_leaf;
    void *context;
} logic;

static hc_status take_chain(const logic *self, bool of_or, bool negated, unsigned depth, hc_node **node);

static hc_status take_operand(const logic *self, bool negated, unsigned depth, hc_node **node)
{
    hc_parser *parser = self->parser;
    if (depth > HC_MOST_CONDITION_DEPTH)
        return hc_fail_at(parser, parser->at, "brackets and NOT nest deeper than the limit of %d",
                          HC_MOST_CONDITION_DEPTH);
    const char *start = parser->at;
    if (hc_take_keyword(&parser->at, "NOT")) {
        HC_TRY(take_operand(self, !negated, depth + 1, node));
    } else if (hc_take_symbol(&parser->at, "(")) {
        HC_TRY(take_chain(self, true, negated, depth + 1, node));
        if (!hc_take_symbol(&parser->at, ")"))
            return hc_fail_expected(parser, "AND, OR or a closing bracket");
    } else {
        HC_TRY(self->take_leaf(parser, self->context, negated, node));
    }
    (*node)->text = negated ? (hc_view){0} : hc_text_between(start, parser->at);
    return HC_OK;
}

/* Operands joined by AND, or such chains joined by OR. Negating it swaps the two (De Morgan). */
static hc_status take_chain(const logic *self, bool of_or, bool negated, unsigned depth, hc_node **node)
{
    const char *start = self->parser->at;
    for (hc_node **link = node;; link = &(*link)->next) {
        HC_TRY(of_or ? take_chain(self, false, negated, depth, link) : take_operand(self, negated, depth, link));
        (*node)->text = negated ? (hc_view){0} : hc_text_between(start, self->parser->at);
        if (!hc_take_keyword(&self->parser->at, of_or ? "OR" : "AND"))
            return HC_OK;
        if (link == node) {
            hc_node *chain;
            HC_TRY(hc_node_create(of_or != negated ? HC_NODE_ANY : HC_NODE_ALL, &chain, self->parser->error));
            chain->children = *node;
            *node = chain;
            link = &chain->children;
        }
    }
}

hc_status hc_take_logic(hc_parser *parser, hc_leaf_taker *take_leaf, void *context, hc_node **tree)
{
    return take_chain(&(logic){parser, take_leaf, context}, true, false, 0, tree);
}

hc_status hc_take_condition(hc_parser *parser, hc_condition *condition)
{
    condition->rule = parser->rule;
    HC_TRY(hc_take_logic(parser, take_test, NULL, &condition->root));
    return hc_condition_index(condition, parser->error);
}

hc_status hc_condition_parse(const hc_names *texts, hc_id_rule rule, hc_expressions *expressions,
                             hc_condition *condition, hc_error *error)
{
    *condition = (hc_condition){.rule = rule};
    if (!texts->count)
        return HC_OK;
    HC_TRY(hc_node_create(HC_NODE_ALL, &condition->root, error));
    hc_node **link = &condition->root->children;
    for (size_t i = 0; i < texts->count; i++, link = &(*link)->next) {
        hc_parser parser = {{"--where", texts->items[i]}, texts->items[i], rule, expressions, error};
        HC_TRY(hc_take_logic(&parser, take_test, NULL, link));
        const char *rest = hc_after_spaces(parser.at);
        if (*rest)
            return hc_fail_at(&parser, rest, "the test is complete, so only AND or OR may come here" QUOTE_IT);
    }
    return hc_condition_index(condition, error);
}
