/* Small letters, by Unicode's simple mapping. Bytes that are not UTF-8 stay as they are. */
#ifndef HC_BASE_TEXT_LETTER_CASE_H
#define HC_BASE_TEXT_LETTER_CASE_H

#include <utf8proc.h>

#include "base/buffer.h"

/* Sixteen bytes, as every CPU's vectors hold them. A comparison gives 0xff where it holds. */
typedef uint8_t hc_bytes16 __attribute__((vector_size(16)));

static inline hc_bytes16 hc_load_bytes16(const uint8_t *at)
{
    hc_bytes16 bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Its two halves, ORed. */
static inline uint64_t hc_fold_bytes16(hc_bytes16 bytes)
{
    uint64_t halves[2];
    memcpy(halves, &bytes, sizeof halves);
    return halves[0] | halves[1];
}

/* Two vectors at a time, into the padding, so that most texts take one step. False if the text is not ASCII. */
static inline bool hc_lower_ascii(hc_view text, uint8_t *into)
{
    /* A window onto top bits and then zeros masks off the padding. */
    static const uint64_t tops[8] = {0x8080808080808080U, 0x8080808080808080U, 0x8080808080808080U,
                                     0x8080808080808080U};
    const size_t step = 2 * sizeof(hc_bytes16);
    hc_bytes16 seen = {0};
    for (size_t at = 0; at < text.size; at += step) {
        const uint8_t *mask = (const uint8_t *)tops + step - HC_MIN(text.size - at, step);
#pragma GCC unroll 2
        for (size_t half = 0; half < step; half += sizeof(hc_bytes16)) {
            hc_bytes16 bytes = hc_load_bytes16(text.data + at + half);
            seen |= bytes & hc_load_bytes16(mask + half);
            bytes |= (hc_bytes16)((hc_bytes16)(bytes - 'A') < 26) & 0x20;
            memcpy(into + at + half, &bytes, sizeof bytes);
        }
    }
    return !hc_fold_bytes16(seen);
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
