/* The grammar of JSON (RFC 8259), a token at a time. Each function takes a cursor that stands at its token, and moves
 * it past that; or returns false, with the cursor at the fault. Strings are bytes, and numbers stay digits. */
#ifndef HC_BASE_TEXT_JSON_TOKENS_H
#define HC_BASE_TEXT_JSON_TOKENS_H

#include "base/isa.h"
#include "base/text/text.h"

#ifdef HC_X86
#include <emmintrin.h>
#endif

enum {
    HC_JSON_MOST_DEPTH = 200
};

typedef struct {
    const uint8_t *at;
    const uint8_t *end;
    bool within_line; /* a line end is no white space */
    bool is_lenient;  /* as exports need: NaN, Infinity, and a comma before a closing bracket */
} hc_json_cursor;

/* 0 at the end, which starts no token. */
HC_ALWAYS_INLINE uint8_t hc_json_peek(const hc_json_cursor *cursor)
{
    return __builtin_expect(cursor->at < cursor->end, 1) ? *cursor->at : 0;
}

/* Passes white space, and returns the byte after it. */
HC_ALWAYS_INLINE uint8_t hc_json_next_token(hc_json_cursor *cursor)
{
    uint8_t byte = hc_json_peek(cursor);
    while (__builtin_expect(byte <= ' ', 0) &&
           (byte == ' ' || byte == '\t' || (!cursor->within_line && (byte == '\n' || byte == '\r')))) {
        cursor->at++;
        byte = hc_json_peek(cursor);
    }
    return byte;
}

/* Passes white space, and `mark` if that follows. */
HC_ALWAYS_INLINE bool hc_json_take(hc_json_cursor *cursor, uint8_t mark)
{
    if (hc_json_peek(cursor) != mark && hc_json_next_token(cursor) != mark)
        return false;
    cursor->at++;
    return true;
}

/* Passes the bracket that closes an object or an array, if that follows. */
HC_ALWAYS_INLINE bool hc_json_take_closer(hc_json_cursor *cursor, uint8_t closer, bool is_empty)
{
    hc_json_cursor after = *cursor;
    if (cursor->is_lenient && !is_empty)
        hc_json_take(&after, ',');
    if (!hc_json_take(&after, closer))
        return false;
    cursor->at = after.at;
    return true;
}

/* Within a string: up to a quote, a backslash, a control code, or the end. */
HC_ALWAYS_INLINE void hc_json_pass_plain_text(hc_json_cursor *cursor)
{
#ifdef HC_X86
    for (; cursor->end - cursor->at >= (ptrdiff_t)sizeof(__m128i); cursor->at += sizeof(__m128i)) {
        __m128i bytes = _mm_loadu_si128((const __m128i_u *)cursor->at);
        /* Flipping bit 1 turns a quote into a space, and leaves the control codes below it. */
        __m128i flipped = bytes ^ _mm_set1_epi8(2);
        __m128i stops = _mm_cmpeq_epi8(_mm_min_epu8(flipped, _mm_set1_epi8(' ')), flipped) |
                        _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\'));
        unsigned found = (unsigned)_mm_movemask_epi8(stops);
        if (found) {
            cursor->at += __builtin_ctz(found);
            return;
        }
    }
#endif
    for (uint8_t byte; (byte = hc_json_peek(cursor)) >= ' ' && byte != '"' && byte != '\\';)
        cursor->at++;
}

/* The size of the escape whose backslash is at the cursor, or of a surrogate pair; 0 if it is none of JSON's. */
size_t hc_json_escape_size(hc_json_cursor cursor);

/* Sets `*escaped` if the string holds an escape. */
HC_ALWAYS_INLINE bool hc_json_pass_string(hc_json_cursor *cursor, bool *escaped)
{
    for (cursor->at++;;) {
        hc_json_pass_plain_text(cursor);
        uint8_t stop = hc_json_peek(cursor);
        if (__builtin_expect(stop == '"', 1)) {
            cursor->at++;
            return true;
        }
        size_t size = stop == '\\' ? hc_json_escape_size(*cursor) : 0;
        if (!size)
            return false;
        cursor->at += size;
        *escaped = true;
    }
}

HC_ALWAYS_INLINE bool hc_json_pass_digits(hc_json_cursor *cursor)
{
    const uint64_t each_byte = UINT64_MAX / UINT8_MAX;
    const uint8_t *start = cursor->at;
    for (; cursor->end - cursor->at >= (ptrdiff_t)sizeof(uint64_t); cursor->at += sizeof(uint64_t)) {
        uint64_t values = hc_load_le64(cursor->at) ^ each_byte * '0';
        uint64_t above_nine = ((values + each_byte * (0x80 - 10)) | values) & each_byte * 0x80;
        if (above_nine) {
            cursor->at += __builtin_ctzll(above_nine) / 8;
            return cursor->at > start;
        }
    }
    while (hc_is_digit(hc_json_peek(cursor)))
        cursor->at++;
    return cursor->at > start;
}

HC_ALWAYS_INLINE bool hc_json_pass_number(hc_json_cursor *cursor)
{
    if (hc_json_peek(cursor) == '-')
        cursor->at++;
    if (hc_json_peek(cursor) == '0')
        cursor->at++;
    else if (!hc_json_pass_digits(cursor))
        return false;
    if (hc_json_peek(cursor) == '.') {
        cursor->at++;
        if (!hc_json_pass_digits(cursor))
            return false;
    }
    if (hc_json_peek(cursor) != 'e' && hc_json_peek(cursor) != 'E')
        return true;
    cursor->at++;
    if (hc_json_peek(cursor) == '+' || hc_json_peek(cursor) == '-')
        cursor->at++;
    return hc_json_pass_digits(cursor);
}

HC_ALWAYS_INLINE bool hc_json_pass_word(hc_json_cursor *cursor, const char *word)
{
    size_t size = strlen(word);
    if ((size_t)(cursor->end - cursor->at) < size || memcmp(cursor->at, word, size) != 0)
        return false;
    cursor->at += size;
    return true;
}

/* For a valid value: null, or NaN. */
static inline bool hc_json_is_null(const uint8_t *value)
{
    return (*value | 0x20) == 'n';
}

/* Anything but an object or an array. */
HC_ALWAYS_INLINE bool hc_json_pass_scalar(hc_json_cursor *cursor, bool *escaped)
{
    uint8_t first = hc_json_peek(cursor);
    if (__builtin_expect(first == '"', 1))
        return hc_json_pass_string(cursor, escaped);
    if (first <= '9')
        return hc_json_pass_number(cursor) ||
               (first == '-' && cursor->is_lenient && cursor->at[-1] == '-' && hc_json_pass_word(cursor, "Infinity"));
    return hc_json_pass_word(cursor, "null") || hc_json_pass_word(cursor, "true") ||
           hc_json_pass_word(cursor, "false") ||
           (cursor->is_lenient && (hc_json_pass_word(cursor, "NaN") || hc_json_pass_word(cursor, "Infinity")));
}

/* A key and its colon, with the white space around them. `key` is what stands between the quotes. */
HC_ALWAYS_INLINE bool hc_json_pass_key(hc_json_cursor *cursor, hc_view *key, bool *escaped)
{
    if (hc_json_next_token(cursor) != '"')
        return false;
    key->data = cursor->at + 1;
    if (!hc_json_pass_string(cursor, escaped))
        return false;
    key->size = (size_t)(cursor->at - 1 - key->data);
    return hc_json_take(cursor, ':');
}

/* Any value, after white space, which lies within `depth` objects and arrays. */
bool hc_json_pass_value(hc_json_cursor *cursor, unsigned depth);

/* Undoes the escapes in what stands between a valid string's quotes. That never makes it longer. Half of a surrogate
 * pair becomes the three bytes of its code, so that different strings stay different. */
hc_view hc_json_unescape(hc_view written, uint8_t *into);

/* Sets the message: what is wrong at `fault`, where one of the functions above stopped in `text`. */
void hc_json_describe_fault(hc_view text, const uint8_t *fault, hc_error *error);

#endif
