/* Lines, which end in LF, CRLF or CR, and places in them. */
#ifndef HC_INPUT_TEXT_LINES_H
#define HC_INPUT_TEXT_LINES_H

#include "base/error.h"
#include "base/isa.h"

enum {
    HC_MAX_ROW_MIB = 64,
    HC_MAX_ROW_SIZE = HC_MAX_ROW_MIB << 20,
    HC_LEAST_ZERO_RUN = 512, /* a sector; fields that are padded with zeros have shorter runs */
    HC_DOS_END_MARK = 0x1a   /* Ctrl-Z, which Windows' `copy` appends */
};

#define HC_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A place in the text, after decompression and conversion. */
typedef struct {
    uint64_t offset;
    uint64_t line; /* from 1 */
    bool after_cr;
} hc_text_place;

/* The offset of the first line end, or the text's size. */
size_t hc_line_size(hc_view text);
/* LF, CRLF and CR count once each, in quotes or not. `after_cr` tells of the byte before the text. */
uint64_t hc_count_lines(hc_isa isa, hc_view text, bool after_cr);
/* A crash leaves zeros where blocks were never written. The offset of the first long run, or the text's size. */
size_t hc_find_zero_run(hc_view text);
hc_status hc_fail_zero_run(hc_error *error);
hc_status hc_fail_long_row(bool in_quotes, hc_error *error);
/* Puts FILE:LINE before the message. */
void hc_name_place(const char *file, uint64_t line, hc_error *error);

/* The offset of the first such byte from `from` on, or the text's size. */
static inline size_t hc_find_byte(hc_view text, size_t from, uint8_t byte)
{
    const uint8_t *found = memchr(text.data + from, byte, text.size - from);
    return found ? (size_t)(found - text.data) : text.size;
}

static inline size_t hc_count_byte(hc_view text, uint8_t byte)
{
    size_t count = 0;
    for (size_t at = 0; (at = hc_find_byte(text, at, byte)) < text.size; at++)
        count++;
    return count;
}

static inline bool hc_is_line_end(uint8_t byte)
{
    return byte == '\n' || byte == '\r';
}

static inline size_t hc_skip_line_ends(hc_view text, size_t at)
{
    while (at < text.size && hc_is_line_end(text.data[at]))
        at++;
    return at;
}

#endif
