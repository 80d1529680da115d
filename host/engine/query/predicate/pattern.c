#include "engine/query/predicate/pattern.h"

#include "base/text/letter_case.h"
#include "base/text/text.h"
#include "base/text/text_cursor.h"

static bool continues_a_character(uint8_t byte)
{
    return (byte & 0xc0) == 0x80;
}

/* Ends the literal that is being collected. */
static void keep_literal(hc_pattern *pattern, hc_literal *literal)
{
    if (literal->size && pattern->literal_count < HC_MOST_LITERALS)
        pattern->literals[pattern->literal_count++] = *literal;
    *literal = (hc_literal){0};
}

static void extend_literal(hc_pattern *pattern, hc_literal *literal, uint8_t byte)
{
    bool is_usable = !pattern->ignores_case || byte < 0x80;
    if (!is_usable || (literal->size > HC_LONGEST_LITERAL - 4 && !continues_a_character(byte)) ||
        literal->size == HC_LONGEST_LITERAL)
        keep_literal(pattern, literal);
    if (is_usable)
        literal->bytes[literal->size++] = byte;
}

hc_status hc_pattern_of_like(hc_view text, bool ignores_case, hc_pattern *pattern, hc_error *error)
{
    *pattern = (hc_pattern){.ignores_case = ignores_case};
    HC_TRY(ignores_case ? hc_append_lower(text, &pattern->like, error)
                        : hc_buffer_append(&pattern->like, text.data, text.size, error));
    hc_view like = hc_buffer_view(&pattern->like);
    hc_literal literal = {.anchor = ignores_case ? HC_ANYWHERE : HC_AT_START};
    size_t percents = 0;
    for (size_t i = 0; i < like.size; i++) {
        percents += like.data[i] == '%';
        if (like.data[i] == '%' || like.data[i] == '_')
            keep_literal(pattern, &literal);
        else
            extend_literal(pattern, &literal, like.data[i]);
    }
    if (!ignores_case && literal.anchor == HC_ANYWHERE)
        literal.anchor = HC_AT_END;
    keep_literal(pattern, &literal);
    pattern->literals_decide =
        !ignores_case && percents && pattern->literal_count == 1 && pattern->literals->size + percents == like.size;
    return HC_OK;
}

/* After its opening bracket. */
static bool skip_class(hc_view *regex)
{
    hc_skip(regex, "^");
    hc_skip(regex, "]");
    while (regex->size && regex->data[0] != ']' && regex->data[0] != '[') {
        bool is_escaped = hc_skip(regex, "\\");
        if (!regex->size || (is_escaped && strchr("QEc", regex->data[0])))
            return false;
        *regex = hc_view_from(*regex, 1);
    }
    return hc_skip(regex, "]");
}

static bool is_punctuation(uint8_t byte)
{
    return byte >= ' ' && byte < 0x7f && !hc_is_letter(byte) && !hc_is_digit(byte);
}

enum {
    NO_BYTE = -1,  /* it matches no one byte */
    OPTIONAL = -2, /* what came before may be absent */
    BRANCH = -3,   /* a | outside all groups */
    UNKNOWN = -4
};

/* Takes one element of a regex, and gives the byte that it matches. Whatever is not plain is unknown. */
static int take_element(hc_view *regex, int *depth)
{
    uint8_t byte = regex->data[0];
    *regex = hc_view_from(*regex, 1);
    uint8_t next = regex->size ? regex->data[0] : 0;
    if (byte == '\\' && is_punctuation(next))
        return hc_skip(regex, (char[]){(char)next, '\0'}), next;
    if (byte == '\\')
        return hc_skip(regex, "dDwWsSbB") ? NO_BYTE : UNKNOWN;
    if (byte == '[' && regex->size > 1 && regex->data[1] == ']' && is_punctuation(next) && !strchr("^\\[", next))
        return *regex = hc_view_from(*regex, 2), next;
    if (byte == '[')
        return skip_class(regex) ? NO_BYTE : UNKNOWN;
    *depth += (byte == '(') - (byte == ')');
    if (byte == '(' && (next == '*' || (hc_skip(regex, "?") && !hc_skip(regex, ":=!"))))
        return UNKNOWN;
    if (byte == '{')
        hc_take_run(regex, HC_DIGITS ", ");
    if (byte == '|')
        return *depth ? NO_BYTE : BRANCH;
    return strchr("?*{", byte) ? OPTIONAL : strchr("()}+.^$", byte) ? NO_BYTE : byte;
}

/* Adds the runs of plain bytes outside all groups, up to the next branch. Returns what has ended them. */
static int take_branch(hc_view *regex, hc_pattern *pattern)
{
    hc_literal literal = {0};
    int element = NO_BYTE;
    for (int depth = 0; regex->size && element != BRANCH && element != UNKNOWN;) {
        element = take_element(regex, &depth);
        while (element == OPTIONAL && literal.size && continues_a_character(literal.bytes[--literal.size]))
            ;
        if (element >= 0 && !depth)
            extend_literal(pattern, &literal, (uint8_t)element);
        else
            keep_literal(pattern, &literal);
    }
    keep_literal(pattern, &literal);
    return element;
}

static void find_literals(hc_view regex, hc_pattern *pattern)
{
    hc_view caseless = hc_view_of("(?i)");
    pattern->ignores_case = hc_view_starts_with(regex, caseless);
    regex = hc_view_from(regex, pattern->ignores_case ? caseless.size : 0);
    for (int end = BRANCH; end == BRANCH;) {
        size_t first = pattern->literal_count;
        end = take_branch(&regex, pattern);
        pattern->needs_any_literal |= end == BRANCH;
        if (end == UNKNOWN || pattern->literal_count == first) {
            *pattern = (hc_pattern){.regex = pattern->regex};
            return;
        }
        /* Of a branch, only the longest is kept. */
        for (; pattern->needs_any_literal && pattern->literal_count > first + 1; pattern->literal_count--)
            if (pattern->literals[pattern->literal_count - 1].size > pattern->literals[first].size)
                pattern->literals[first] = pattern->literals[pattern->literal_count - 1];
    }
}

hc_status hc_pattern_of_regex(hc_view text, hc_pattern *pattern, hc_error *error)
{
    *pattern = (hc_pattern){0};
    HC_TRY(hc_regex_compile(text, &pattern->regex, error));
    find_literals(text, pattern);
    return HC_OK;
}

void hc_pattern_free(hc_pattern *pattern)
{
    hc_regex_destroy(pattern->regex);
    hc_buffer_free(&pattern->like);
}

static size_t after_character(hc_view text, size_t at)
{
    do
        at++;
    while (at < text.size && continues_a_character(text.data[at]));
    return at;
}

/* The first place from `at` on where what follows a % can start. */
static size_t next_chance(hc_view text, size_t at, uint8_t first)
{
    if (first == '%' || first == '_')
        return at;
    const uint8_t *found = memchr(text.data + at, first, text.size - at);
    return found ? (size_t)(found - text.data) : text.size;
}

/* After a mismatch only the last % need take more, so the time is at most the product of the lengths. */
static bool is_like(hc_view text, hc_view pattern)
{
    size_t at = 0;
    size_t in_pattern = 0;
    size_t retry_at = 0;
    size_t after_wildcard = 0;
    while (at < text.size) {
        int wanted = in_pattern < pattern.size ? pattern.data[in_pattern++] : -1;
        if (wanted == '%' && in_pattern == pattern.size)
            return true;
        if (wanted == '%') {
            after_wildcard = in_pattern;
            at = retry_at = next_chance(text, at, pattern.data[after_wildcard]);
        } else if (wanted == '_' || wanted == text.data[at]) {
            at = wanted == '_' ? after_character(text, at) : at + 1;
        } else if (after_wildcard) {
            at = retry_at = next_chance(text, after_character(text, retry_at), pattern.data[after_wildcard]);
            in_pattern = after_wildcard;
        } else {
            return false;
        }
    }
    while (in_pattern < pattern.size && pattern.data[in_pattern] == '%')
        in_pattern++;
    return in_pattern == pattern.size;
}

hc_status hc_pattern_match(const hc_pattern *pattern, hc_view text, hc_pattern_memory *memory, bool *matches,
                           hc_error *error)
{
    if (pattern->regex) {
        hc_view found;
        HC_TRY(hc_regex_match(pattern->regex, &memory->matcher, text, 0, &found, error));
        *matches = found.data;
        return HC_OK;
    }
    if (pattern->ignores_case) {
        memory->lowered.size = 0;
        HC_TRY(hc_append_lower(text, &memory->lowered, error));
        text = hc_buffer_view(&memory->lowered);
    }
    *matches = is_like(text, hc_buffer_view(&pattern->like));
    return HC_OK;
}

void hc_pattern_memory_free(hc_pattern_memory *memory)
{
    hc_matcher_free(&memory->matcher);
    hc_buffer_free(&memory->lowered);
}
