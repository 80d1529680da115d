/* Small letters, by Unicode's simple mapping. Bytes that are not UTF-8 stay as they are. */
#ifndef HC_BASE_TEXT_LETTER_CASE_H
#define HC_BASE_TEXT_LETTER_CASE_H

#include <utf8proc.h>

#include "base/buffer.h"

/* Eight bytes at a time, into the padding. False if the text is not ASCII. */
static inline bool hc_lower_ascii(hc_view text, uint8_t *into)
{
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t seen = 0;
    for (size_t at = 0; at < text.size; at += 8) {
        uint64_t word = hc_load_le64(text.data + at) & UINT64_MAX >> 8 * (8 - HC_MIN(text.size - at, 8));
        uint64_t capitals = (word + (0x80 - 'A') * each_byte) & ~(word + (0x7f - 'Z') * each_byte) & 0x80 * each_byte;
        seen |= word;
        word |= capitals >> 2;
        memcpy(into + at, &word, sizeof word);
    }
    return !(seen & 0x80 * each_byte);
}

/* Both have padding, and `into` has room for twice the text. Returns the size. */
static inline size_t hc_lower_text(hc_view text, uint8_t *into)
{
    if (hc_lower_ascii(text, into))
        return text.size;
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        utf8proc_int32_t code;
        utf8proc_ssize_t length = utf8proc_iterate(text.data + at, (utf8proc_ssize_t)(text.size - at), &code);
        if (length > 0)
            size += (size_t)utf8proc_encode_char(utf8proc_tolower(code), into + size);
        else
            into[size++] = text.data[at];
        at += length > 0 ? (size_t)length : 1;
    }
    return size;
}

static inline hc_status hc_append_lower(hc_view text, hc_buffer *into, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(into, into->size + 2 * text.size, error));
    into->size += hc_lower_text(text, into->data + into->size);
    return HC_OK;
}

#endif
