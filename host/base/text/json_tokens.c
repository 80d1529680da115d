#include "base/text/json_tokens.h"

enum {
    CODE_ESCAPE_SIZE = 6, /* \u and four digits */
    HIGH_SURROGATES = 0xd800,
    LOW_SURROGATES = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CODE = 0x10000
};

static const uint8_t short_escapes[UINT8_MAX + 1] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t'};

/* That of the \u escape at the cursor, or UINT32_MAX if there is none. */
static uint32_t escaped_code(hc_json_cursor cursor)
{
    if (cursor.end - cursor.at < CODE_ESCAPE_SIZE || cursor.at[0] != '\\' || cursor.at[1] != 'u')
        return UINT32_MAX;
    uint32_t code = 0;
    for (size_t i = 2; i < CODE_ESCAPE_SIZE; i++) {
        uint32_t letter = (cursor.at[i] | 0x20U) - 'a';
        if (!hc_is_digit(cursor.at[i]) && letter >= 6)
            return UINT32_MAX;
        code = code << 4 | (hc_is_digit(cursor.at[i]) ? cursor.at[i] - (uint32_t)'0' : letter + 10);
    }
    return code;
}

static bool is_surrogate(uint32_t code, uint32_t first)
{
    return code >> SURROGATE_BITS == first >> SURROGATE_BITS;
}

size_t hc_json_escape_size(hc_json_cursor cursor)
{
    if (cursor.end - cursor.at >= 2 && short_escapes[cursor.at[1]])
        return 2;
    uint32_t code = escaped_code(cursor);
    if (code == UINT32_MAX)
        return 0;
    cursor.at += CODE_ESCAPE_SIZE;
    bool is_pair = is_surrogate(code, HIGH_SURROGATES) && is_surrogate(escaped_code(cursor), LOW_SURROGATES);
    return (size_t)CODE_ESCAPE_SIZE << is_pair;
}

static uint8_t *write_utf8(uint32_t code, uint8_t *into)
{
    static const uint8_t lead_bits[] = {0x00, 0xc0, 0xe0, 0xf0};
    int following = (code >= 0x80) + (code >= 0x800) + (code >= FIRST_PAIRED_CODE);
    *into++ = (uint8_t)(lead_bits[following] | code >> 6 * following);
    while (following--)
        *into++ = (uint8_t)(0x80 | (code >> 6 * following & 0x3f));
    return into;
}

hc_view hc_json_unescape(hc_view written, uint8_t *into)
{
    uint8_t *next = into;
    for (hc_json_cursor cursor = {.at = written.data, .end = written.data + written.size}; cursor.at < cursor.end;) {
        if (*cursor.at != '\\') {
            *next++ = *cursor.at++;
        } else if (cursor.at[1] != 'u') {
            *next++ = short_escapes[cursor.at[1]];
            cursor.at += 2;
        } else {
            uint32_t code = escaped_code(cursor);
            size_t size = hc_json_escape_size(cursor);
            if (size > CODE_ESCAPE_SIZE) {
                uint32_t low = escaped_code((hc_json_cursor){.at = cursor.at + CODE_ESCAPE_SIZE, .end = cursor.end});
                code = FIRST_PAIRED_CODE + ((code - HIGH_SURROGATES) << SURROGATE_BITS) + (low - LOW_SURROGATES);
            }
            cursor.at += size;
            next = write_utf8(code, next);
        }
    }
    return (hc_view){into, (size_t)(next - into)};
}

/* One loop for all levels, so that the cursor stays in registers. */
HC_ALWAYS_INLINE bool pass_value(hc_json_cursor *cursor, unsigned outer_depth)
{
    uint8_t closers[HC_JSON_MOST_DEPTH];
    hc_view key;
    bool escaped;
    for (unsigned depth = outer_depth;;) {
        uint8_t first = hc_json_next_token(cursor);
        bool opens = first == '{' || first == '[';
        if (opens) {
            if (depth >= HC_JSON_MOST_DEPTH)
                return false;
            cursor->at++;
            closers[depth++] = first == '{' ? '}' : ']';
        } else if (!hc_json_pass_scalar(cursor, &escaped)) {
            return false;
        }
        for (; depth > outer_depth; depth--, opens = false) {
            bool has_comma = !opens && hc_json_take(cursor, ',');
            if (hc_json_next_token(cursor) != closers[depth - 1]) {
                if (!opens && !has_comma)
                    return false;
                break;
            }
            if (has_comma && !cursor->is_lenient)
                return false;
            cursor->at++;
        }
        if (depth == outer_depth)
            return true;
        if (closers[depth - 1] == '}' && !hc_json_pass_key(cursor, &key, &escaped))
            return false;
    }
}

bool hc_json_pass_value(hc_json_cursor *cursor, unsigned depth)
{
    hc_json_cursor own = *cursor;
    bool valid = pass_value(&own, depth);
    cursor->at = own.at;
    return valid;
}

static size_t depth_at_end(hc_json_cursor cursor)
{
    size_t depth = 0;
    bool escaped;
    while (cursor.at < cursor.end) {
        uint8_t byte = *cursor.at;
        depth += (size_t)(byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (byte != '"')
            cursor.at++;
        else if (!hc_json_pass_string(&cursor, &escaped))
            return 0;
    }
    return depth;
}

void hc_json_describe_fault(hc_view text, const uint8_t *fault, hc_error *error)
{
    size_t offset = (size_t)(fault - text.data);
    if (offset == text.size)
        hc_error_set(error, "the JSON is cut short");
    else if ((*fault == '{' || *fault == '[') &&
             depth_at_end((hc_json_cursor){.at = text.data, .end = fault}) == HC_JSON_MOST_DEPTH)
        hc_error_set(error, "the JSON is nested deeper than the limit of %d levels", HC_JSON_MOST_DEPTH);
    else
        hc_error_set(error, "the JSON is not valid at byte %zu: %s", offset + 1,
                     hc_show((hc_view){fault, text.size - offset}).text);
}
