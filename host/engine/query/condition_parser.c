/* Keys and values need no quotes, and may hold spaces. So there are no tokens: a key ends where an operator starts, and
 * a bare value before AND, OR or a closing bracket. A text that does not fit the grammar is read as one test. */
#include "engine/query/condition_parser.h"

#include <stdlib.h>

#include "base/text/text_cursor.h"

#define SPACES " \t\r\n"
#define SYMBOLS "<>=!"

enum {
    /* Bounds the search for a key's end. A longer name needs quotes, unless its test stands alone. */
    LONGEST_BARE_KEY = 1024
};

typedef struct {
    const char *text;
    const char *at;
    const hc_names *names;
    bool too_deep;
    hc_error *error;
} parser;

typedef enum {
    NO_OPERATOR,
    SYMBOL,
    IN,
    BETWEEN,
    IS_NULL,
    LIKE
} operator_kind;

typedef struct {
    operator_kind kind;
    unsigned outcomes; /* of a symbol */
    bool negated;
    const char *end;
} operation;

hc_status hc_node_create(hc_node_kind kind, hc_node **node, hc_error *error)
{
    *node = calloc(1, sizeof **node);
    if (!*node)
        return hc_fail_no_memory(error);
    (*node)->kind = kind;
    return HC_OK;
}

void hc_node_destroy(hc_node *node)
{
    for (hc_node *next; node; node = next) {
        next = node->next;
        hc_node_destroy(node->children);
        hc_predicate_free(&node->predicate);
        free(node);
    }
}

static bool is_among(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static bool is_in_word(char letter)
{
    return hc_is_digit(letter) || letter == '_' || (uint8_t)letter >= 0x80 || hc_is_letter((uint8_t)letter);
}

static const char *after_spaces(const char *at)
{
    return at + strspn(at, SPACES);
}

static hc_view between(const char *start, const char *end)
{
    while (end > start && is_among(end[-1], SPACES))
        end--;
    return (hc_view){(const uint8_t *)start, (size_t)(end - start)};
}

static bool starts_loosely(const char *at, const char *start)
{
    size_t size = strlen(start);
    return strnlen(at, size) == size && hc_loosely_equals((hc_view){(const uint8_t *)at, size}, hc_view_of(start));
}

static bool take_word(const char **at, const char *word)
{
    const char *start = after_spaces(*at);
    size_t size = strlen(word);
    if (!starts_loosely(start, word) || (start[size] && !strchr(SPACES "()'\"", start[size])))
        return false;
    *at = start + size;
    return true;
}

static bool take_letter(const char **at, char letter)
{
    const char *start = after_spaces(*at);
    if (*start == letter)
        *at = start + 1;
    return *start == letter;
}

/* Whether AND or OR comes after the space at `at`. */
static bool is_before_connective(const char *at)
{
    return is_among(*at, SPACES) && !is_among(at[1], SPACES) && (take_word(&at, "AND") || take_word(&at, "OR"));
}

static bool has_connective(const char *start, const char *end)
{
    while (start < end && !is_before_connective(start))
        start++;
    return start < end;
}

static operation read_symbol(const char *at)
{
    static const struct {
        const char *spelling;
        unsigned outcomes;
    } symbols[] = {{"<=", HC_LESS | HC_EQUAL},
                   {">=", HC_GREATER | HC_EQUAL},
                   {"!=", HC_DIFFERENT},
                   {"<>", HC_DIFFERENT},
                   {"==", HC_EQUAL},
                   {"=", HC_EQUAL},
                   {"<", HC_LESS},
                   {">", HC_GREATER}};
    for (size_t i = 0; i < HC_LENGTH(symbols); i++)
        if (starts_loosely(at, symbols[i].spelling))
            return (operation){SYMBOL, symbols[i].outcomes, false, at + strlen(symbols[i].spelling)};
    return (operation){0};
}

static operation read_operator(const char *at)
{
    at = after_spaces(at);
    if (is_among(*at, SYMBOLS))
        return read_symbol(at);
    bool is = take_word(&at, "IS");
    operation found = {.outcomes = HC_EQUAL, .negated = take_word(&at, "NOT")};
    if (is)
        found.kind = take_word(&at, "NULL") ? IS_NULL : NO_OPERATOR;
    else if (take_word(&at, "IN"))
        found.kind = take_letter(&at, '(') ? IN : NO_OPERATOR;
    else if (take_word(&at, "LIKE"))
        found.kind = is_among(*after_spaces(at), "'\"") ? LIKE : NO_OPERATOR;
    else if (take_word(&at, "BETWEEN"))
        found.kind = BETWEEN;
    found.end = at;
    return found;
}

static bool is_real(const hc_names *names, hc_view key)
{
    for (size_t i = 0; names && i < names->count; i++) {
        hc_view name = hc_view_of(names->items[i]);
        if (hc_loosely_equals(name, key) || hc_loosely_equals(name, hc_parse_asked_key(key, NULL).column))
            return true;
    }
    return false;
}

/* The first place after `start` where an operator begins, and where a real column's name ends if `real`; or NULL. */
static const char *find_key_end(const parser *self, const char *start, bool real)
{
    for (const char *end = start; *end && end - start <= LONGEST_BARE_KEY; end++) {
        bool may_end = is_among(*end, SYMBOLS) || (is_among(*end, SPACES) && !is_among(end[-1], SPACES));
        if (end > start && may_end && read_operator(end).kind && (!real || is_real(self->names, between(start, end))))
            return end;
        if (is_among(*end, SYMBOLS))
            break;
    }
    return NULL;
}

static hc_status expect(const parser *self, const char *what)
{
    const char *at = after_spaces(self->at);
    if (!*at)
        return hc_fail(self->error, HC_BAD_USAGE, "%s is missing at its end", what);
    return hc_fail(self->error, HC_BAD_USAGE, "%s should come before '%s'", what, hc_show(hc_view_of(at)).text);
}

static hc_status take_key(parser *self, hc_view *key)
{
    const char *start = self->at;
    const char *closing = *start == '"' ? strchr(start + 1, '"') : NULL;
    if (closing && closing > start + 1 && read_operator(closing + 1).kind) {
        *key = (hc_view){(const uint8_t *)start + 1, (size_t)(closing - start) - 1};
        self->at = closing + 1;
        return HC_OK;
    }
    const char *end = find_key_end(self, start, true);
    if (!end) {
        end = find_key_end(self, start, false);
        if (!end || (self->names && has_connective(start, end)))
            return *start ? hc_fail(self->error, HC_BAD_USAGE, "'%s' is no test", hc_show(hc_view_of(start)).text)
                          : expect(self, "a test");
    }
    *key = between(start, end);
    self->at = end;
    return HC_OK;
}

static hc_status add_constant(hc_predicate *predicate, hc_view text, bool quoted, hc_error *error)
{
    /* The room doubles whenever the count reaches a power of two. */
    size_t count = predicate->count;
    if (!(count & (count - 1))) {
        hc_constant *constants = reallocarray(predicate->constants, HC_MAX(2 * count, 1), sizeof *constants);
        if (!constants)
            return hc_fail_no_memory(error);
        predicate->constants = constants;
    }
    predicate->constants[predicate->count++] = (hc_constant){.quoted = quoted};
    return hc_buffer_append(&predicate->constants[count].text, text.data, text.size, error);
}

/* Only single quotes are doubled within themselves. */
static const char *find_closing_quote(const char *opening)
{
    const char *closing = strchr(opening + 1, *opening);
    while (closing && *opening == '\'' && closing[1] == '\'')
        closing = strchr(closing + 2, '\'');
    return closing;
}

static hc_status take_quoted_value(parser *self, hc_predicate *predicate)
{
    const char *opening = self->at;
    const char *closing = find_closing_quote(opening);
    if (!closing)
        return hc_fail(self->error, HC_BAD_USAGE, "a quote is not closed");
    self->at = closing + 1;
    HC_TRY(add_constant(predicate, (hc_view){0}, true, self->error));
    hc_buffer *text = &predicate->constants[predicate->count - 1].text;
    for (const char *at = opening + 1; at < closing; at += 1 + (*at == *opening))
        HC_TRY(hc_buffer_append(text, at, 1, self->error));
    return HC_OK;
}

static bool is_before_bars(const char *at)
{
    return (*at == '&' || *at == '|') && at[1] == *at;
}

static hc_status take_value(parser *self, bool in_list, hc_predicate *predicate)
{
    const char *start = self->at = after_spaces(self->at);
    if (is_among(*start, "'\""))
        return take_quoted_value(self, predicate);
    const char *end = start;
    size_t brackets = 0;
    for (; *end && !is_among(*end, "<>=") && !is_before_bars(end) && !is_before_connective(end); end++) {
        if (!brackets && (*end == ')' || (in_list && *end == ',')))
            break;
        brackets += (size_t)((*end == '(') - (*end == ')'));
    }
    if (end == start || brackets || (is_among(*start, "([") && is_among(*after_spaces(start + 1), "'\"")))
        return expect(self, "one value");
    self->at = end;
    return add_constant(predicate, between(start, end), false, self->error);
}

static hc_status create_predicate(const parser *self, hc_view key, unsigned outcomes, bool negated, hc_node **node)
{
    HC_TRY(hc_node_create(HC_NODE_PREDICATE, node, self->error));
    hc_predicate *predicate = &(*node)->predicate;
    predicate->text = self->text;
    predicate->key = hc_parse_asked_key(key, self->names);
    predicate->outcomes = negated ? outcomes ^ (HC_EQUAL | HC_DIFFERENT) : outcomes;
    return HC_OK;
}

static hc_status take_bounds(parser *self, hc_view key, bool negated, hc_node **node)
{
    HC_TRY(hc_node_create(negated ? HC_NODE_ANY : HC_NODE_ALL, node, self->error));
    hc_node **lower = &(*node)->children;
    HC_TRY(create_predicate(self, key, HC_GREATER | HC_EQUAL, negated, lower));
    HC_TRY(take_value(self, false, &(*lower)->predicate));
    if (!take_word(&self->at, "AND"))
        return expect(self, "the AND of BETWEEN");
    HC_TRY(create_predicate(self, key, HC_LESS | HC_EQUAL, negated, &(*lower)->next));
    return take_value(self, false, &(*lower)->next->predicate);
}

static hc_status take_test(parser *self, bool negated, hc_node **node)
{
    hc_view key = {0};
    HC_TRY(take_key(self, &key));
    operation found = read_operator(self->at);
    self->at = found.end;
    negated ^= found.negated;
    if (found.kind == BETWEEN)
        return take_bounds(self, key, negated, node);
    HC_TRY(create_predicate(self, key, found.outcomes, negated, node));
    hc_predicate *predicate = &(*node)->predicate;
    predicate->kind = found.kind == IS_NULL ? HC_IS_NULL : found.kind == LIKE ? HC_LIKE : HC_COMPARISON;
    if (found.kind != IN)
        return found.kind == IS_NULL ? HC_OK : take_value(self, false, predicate);
    do
        HC_TRY(take_value(self, true, predicate));
    while (take_letter(&self->at, ','));
    return take_letter(&self->at, ')') ? HC_OK : expect(self, "a comma or a closing bracket");
}

static hc_status take_chain(parser *self, bool of_or, bool negated, unsigned depth, hc_node **node);

static hc_status take_operand(parser *self, bool negated, unsigned depth, hc_node **node)
{
    self->too_deep = depth > HC_MOST_CONDITION_DEPTH;
    if (self->too_deep)
        return hc_fail(self->error, HC_BAD_USAGE, "brackets and NOT nest deeper than the limit of %d",
                       HC_MOST_CONDITION_DEPTH);
    self->at = after_spaces(self->at);
    if (self->names && find_key_end(self, self->at, true))
        return take_test(self, negated, node);
    if (take_word(&self->at, "NOT"))
        return take_operand(self, !negated, depth + 1, node);
    if (!take_letter(&self->at, '('))
        return take_test(self, negated, node);
    HC_TRY(take_chain(self, true, negated, depth + 1, node));
    return take_letter(&self->at, ')') ? HC_OK : expect(self, "a closing bracket");
}

/* Operands joined by AND, or such chains joined by OR. Negating it swaps the two (De Morgan). */
static hc_status take_chain(parser *self, bool of_or, bool negated, unsigned depth, hc_node **node)
{
    for (hc_node **link = node;; link = &(*link)->next) {
        HC_TRY(of_or ? take_chain(self, false, negated, depth, link) : take_operand(self, negated, depth, link));
        if (!take_word(&self->at, of_or ? "OR" : "AND"))
            return HC_OK;
        if (link == node) {
            hc_node *chain;
            HC_TRY(hc_node_create(of_or != negated ? HC_NODE_ANY : HC_NODE_ALL, &chain, self->error));
            chain->children = *node;
            *node = chain;
            link = &chain->children;
        }
    }
}

/* KEY OP VALUE, where VALUE is all the rest. */
typedef struct {
    hc_view key;
    unsigned outcomes;
    hc_view written; /* the value with its quotes */
    hc_view value;
    bool quoted;
} lone_test;

static bool split_lone_test(const char *text, lone_test *test)
{
    test->key = hc_take_name(&text, SYMBOLS);
    operation symbol = read_symbol(text);
    if (!symbol.kind || !hc_parse_key(test->key).column.size)
        return false;
    hc_view value = test->written = hc_trim_spaces(hc_view_of(symbol.end));
    if (!value.size || strchr("<>=", value.data[0]))
        return false;
    test->quoted = value.size >= 2 && strchr("'\"", value.data[0]) && value.data[value.size - 1] == value.data[0];
    test->value = test->quoted ? (hc_view){value.data + 1, value.size - 2} : value;
    test->outcomes = symbol.outcomes;
    return true;
}

static bool starts_like_a_test(const char *at, const hc_names *names)
{
    const char *start = at + strspn(at, SPACES "(\"");
    for (size_t i = 0; names && i < names->count; i++) {
        const char *name = names->items[i];
        if (*name && starts_loosely(start, name) && !is_in_word(start[strlen(name)]))
            return true;
    }
    return take_word(&start, "NOT");
}

static bool looks_broken(const lone_test *test, const hc_names *names)
{
    const char *value = (const char *)test->written.data;
    const char *opening = is_among(*value, "([") ? after_spaces(value + 1) : value;
    const char *closing = is_among(*opening, "'\"") ? find_closing_quote(opening) : NULL;
    const char *more = closing ? after_spaces(closing + 1) : "";
    if (opening == value ? *more && (more > closing + 1 || *more == ',') : is_among(*more, ",)]"))
        return true;
    bool is_one_quote = test->quoted && !memchr(test->value.data, *value, test->value.size);
    if (!is_one_quote && (strcasestr(value, " and ") || strcasestr(value, " or ")) && strpbrk(value, "<>="))
        return true;
    for (const char *at = value; *at && !is_one_quote; at++) {
        const char *rest = at + 2;
        if (!is_before_bars(at)) {
            rest = at;
            if (!is_before_connective(at) || !(take_word(&rest, "AND") || take_word(&rest, "OR")))
                continue;
        }
        if (starts_like_a_test(rest, names))
            return true;
    }
    return false;
}

static hc_status parse_by_grammar(parser *self, hc_node **tree)
{
    HC_TRY(take_chain(self, true, false, 0, tree));
    return *after_spaces(self->at) ? expect(self, "AND or OR") : HC_OK;
}

hc_status hc_parse_condition(const char *text, const hc_names *names, hc_node **tree, hc_error *error)
{
    parser self = {text, text, names, false, error};
    hc_status status = parse_by_grammar(&self, tree);
    if (status != HC_BAD_USAGE || self.too_deep)
        return status;
    lone_test test;
    if (!split_lone_test(text, &test) || (names && test.key.data[0] == '(' && !is_real(names, test.key))) {
        hc_error_append(error, "\n  A test is KEY OP VALUE, with OP one of = != < <= > >= IN BETWEEN LIKE, or KEY IS "
                               "NULL. Quote it for the shell: --where 'day >= 2026-01-01'");
        return status;
    }
    if (looks_broken(&test, names)) {
        hc_error_prepend(error, "this looks like several tests or values, but ");
        hc_error_append(error, "\n  Join tests with AND or OR, list values after IN, or put one value in quotes");
        return status;
    }
    hc_node_destroy(*tree);
    HC_TRY(create_predicate(&self, test.key, test.outcomes, false, tree));
    return add_constant(&(*tree)->predicate, test.value, test.quoted, error);
}

static bool starts_with_word(hc_view text, const char *word)
{
    size_t size = strlen(word);
    return text.size > size && !is_in_word((char)text.data[size]) &&
           hc_loosely_equals((hc_view){text.data, size}, hc_view_of(word));
}

static bool holds_connective(hc_view text)
{
    for (size_t i = 0; i + 1 < text.size; i++) {
        const char *at = (const char *)text.data + i;
        hc_view rest = {text.data + i + 1, text.size - i - 1};
        if (is_before_bars(at) ||
            (is_among(*at, SPACES) && (starts_with_word(rest, "AND") || starts_with_word(rest, "OR"))))
            return true;
    }
    return false;
}

bool hc_predicate_needs_names(const hc_predicate *predicate)
{
    return holds_connective(predicate->key.column) ||
           (predicate->count == 1 && holds_connective(hc_buffer_view(&predicate->constants->text)));
}
