#include "input/text/lines.h"

#include <inttypes.h>

#include "input/text/masks.h"

enum {
    LINE_SEARCH_STEP = 1024 /* a text may have no LF at all, or no CR */
};

size_t hc_line_size(hc_view text)
{
    size_t size = 0;
    for (size_t searched = 0; size == searched && searched < text.size;) {
        searched = HC_MIN(searched + LINE_SEARCH_STEP, text.size);
        size_t feed = hc_find_byte((hc_view){text.data, searched}, size, '\n');
        size = hc_find_byte((hc_view){text.data, feed}, size, '\r');
    }
    return size;
}

HC_ALWAYS_INLINE uint64_t count_lines(hc_view text, uint64_t after_cr, hc_match_function *match)
{
    uint64_t lines = 0;
    for (size_t at = 0; at < text.size; at += HC_MASK_BYTES) {
        uint64_t returns = match(text.data + at, '\r');
        uint64_t ends = returns | (match(text.data + at, '\n') & ~(returns << 1 | after_cr));
        if (text.size - at < HC_MASK_BYTES)
            ends &= (UINT64_C(1) << (text.size - at)) - 1;
        lines += (uint64_t)__builtin_popcountll(ends);
        after_cr = returns >> 63;
    }
    return lines;
}

#ifdef HC_X86
HC_TARGET_AVX2 static uint64_t count_lines_avx2(hc_view text, bool after_cr)
{
    return count_lines(text, after_cr, hc_match_avx2);
}
#endif

uint64_t hc_count_lines(hc_isa isa, hc_view text, bool after_cr)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE)
        return count_lines_avx2(text, after_cr);
#endif
    (void)isa;
    return count_lines(text, after_cr, hc_match_portable);
}

size_t hc_find_zero_run(hc_view text)
{
    for (size_t probe = HC_LEAST_ZERO_RUN - 1; probe < text.size; probe += HC_LEAST_ZERO_RUN) {
        if (__builtin_expect(text.data[probe], 1))
            continue;
        size_t start = probe;
        while (start && !text.data[start - 1])
            start--;
        size_t end = probe;
        while (end < text.size && end - start < HC_LEAST_ZERO_RUN && !text.data[end])
            end++;
        if (end - start >= HC_LEAST_ZERO_RUN)
            return start;
    }
    return text.size;
}

hc_status hc_fail_zero_run(hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "the row holds a long run of zero bytes, as a file does that was not written whole\n"
                   "  Copy or write it again: any number of rows may be lost here");
}

hc_status hc_fail_long_row(bool in_quotes, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "the row is longer than the limit of %d MiB%s", HC_MAX_ROW_MIB,
                   in_quotes ? "\n  A quote or a bracket opens in it, and may never close. If quotes are plain text in "
                               "this file, add --quote none"
                             : "");
}

void hc_name_place(const char *file, uint64_t line, hc_error *error)
{
    hc_error_prepend(error, "%s:%" PRIu64 ": ", hc_show_name(file).text, line);
}
