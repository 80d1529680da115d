/* Which bytes may be written out as they are. Independent of the locale, which a library must not set. */
#ifndef HC_BASE_UTF8_H
#define HC_BASE_UTF8_H

#include <stddef.h>
#include <stdint.h>

/* The length of the character at `text`; 0 for a control code or for bytes that are not UTF-8 (RFC 3629). */
static inline size_t hc_printable_length(const uint8_t *text, size_t size)
{
    uint8_t first = text[0];
    if (first < 0x80)
        return first >= 0x20 && first != 0x7f;
    size_t length = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc2 || first > 0xf4 || size < length)
        return 0;
    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

#endif
