/* Which bytes may be written out as they are. Independent of the locale, which a library must not set. */
#ifndef HC_BASE_TEXT_UTF8_H
#define HC_BASE_TEXT_UTF8_H

#include "base/error.h"

/* The length of the character at `text`; 0 for bytes that are not UTF-8 (RFC 3629). */
static inline size_t hc_decode_utf8(const uint8_t *text, size_t size, uint32_t *code)
{
    uint8_t first = text[0];
    *code = first;
    if (first < 0x80)
        return 1;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc2 || first > 0xf4 || size < length)
        return 0;
    *code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3fU);
    }
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    return *code >= least[length] && *code <= 0x10ffff && (*code < 0xd800 || *code > 0xdfff) ? length : 0;
}

static inline bool hc_is_utf8(const uint8_t *text, size_t size)
{
    uint32_t code;
    for (size_t at = 0, length; at < size; at += length)
        if (!(length = hc_decode_utf8(text + at, size - at, &code)))
            return false;
    return true;
}

/* For a value of a text file, where its letters matter. */
static inline hc_status hc_fail_not_utf8(hc_view value, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "'%s' is not UTF-8\n  Name the file's encoding, as with --encoding cp1252 for a spreadsheet saved "
                   "on Windows in Western Europe or America",
                   hc_show(value).text);
}

/* With Unicode's line and paragraph separators, and the codes that turn the direction of all text after them. */
static inline bool hc_is_control_code(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* The length of the character at `text`; 0 for a control code or for bytes that are not UTF-8. */
static inline size_t hc_printable_length(const uint8_t *text, size_t size)
{
    uint32_t code;
    size_t length = hc_decode_utf8(text, size, &code);
    return hc_is_control_code(code) ? 0 : length;
}

#endif
