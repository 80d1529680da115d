/* From CSV text to counters. host/input/csv/grammar.c defines the format; these kernels take only the text in which
 * every quote belongs to a quoted field, so that a line end is within quotes exactly when an odd number precede it.
 *
 * One kernel finds that parity, and the other gives each row to the thread in whose span it starts. The first row that
 * breaks the rule is still found rightly, since all before it kept the rule, and it marks the text as unusual. */
#ifndef HC_KERNELS_CSV_H
#define HC_KERNELS_CSV_H

#include "kernels/jobs.h"
#include "kernels/text.h"

/* The top bit of each byte that is a quote. */
HC_FUNCTION uint64_t hc_quotes_in(uint64_t bytes)
{
    uint64_t low_bits = 0x7f7f7f7f7f7f7f7fUL;
    uint64_t differences = bytes ^ 0x2222222222222222UL;
    return ~(((differences & low_bits) + low_bits) | differences | low_bits);
}

/* The first level has a bit for each span, set if its quotes are odd; each further one has a bit for each word of the
 * level before. So the parity before a span takes one word of each level, and there is no scan to wait for. Nothing
 * comes after a last span that is not whole, so that one is left out. */
HC_KERNEL(hc_mark_quotes, hc_text_job job, HC_GLOBAL const hc_pair *text, HC_GLOBAL uint32_t *parities)
{
    for (uint32_t span = hc_grid_thread(); span < job.size / HC_TEXT_SPAN; span += hc_grid_threads()) {
        uint64_t quotes = 0;
        for (uint32_t i = 0; i < HC_TEXT_SPAN / 16; i++) {
            hc_pair loaded = text[span * (HC_TEXT_SPAN / 16) + i];
            quotes ^= hc_quotes_in(loaded.x) ^ hc_quotes_in(loaded.y);
        }
        bool is_odd = hc_count_ones((uint32_t)(quotes ^ quotes >> 32)) % 2;
        for (uint32_t level = 0, bit = span; is_odd && level < HC_PARITY_LEVELS; level++, bit /= 32)
            hc_atomic_xor(&parities[level * job.level_words + bit / 32], 1U << bit % 32);
    }
}

HC_FUNCTION bool hc_starts_in_quotes(hc_text_job job, HC_GLOBAL const uint32_t *parities, uint32_t span)
{
    uint32_t odd_ones = 0;
    for (uint32_t level = 0, bit = span; level < HC_PARITY_LEVELS; level++, bit /= 32)
        odd_ones += hc_count_ones(parities[level * job.level_words + bit / 32] & ((1U << bit % 32) - 1));
    return odd_ones % 2;
}

HC_FUNCTION bool hc_is_line_end(uint32_t byte)
{
    return byte == '\n' || byte == '\r';
}

typedef struct {
    uint32_t at; /* of the value, without its quotes or outer spaces */
    uint32_t size;
    uint32_t end; /* of the field: a separator, a line end, or the end of the text */
    bool is_quoted;
    bool has_doubled_quote;
    bool is_regular;
} hc_csv_field;

HC_FUNCTION uint32_t hc_skip_spaces(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t at)
{
    while (at < job.size && text[at] == ' ')
        at++;
    return at;
}

HC_FUNCTION bool hc_ends_field(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t at)
{
    return at == job.size || text[at] == job.delimiter || hc_is_line_end(text[at]);
}

HC_FUNCTION hc_csv_field hc_field_at(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t start)
{
    uint32_t at = hc_skip_spaces(job, text, start);
    hc_csv_field field = {at, 0, at, at < job.size && text[at] == '"', false, true};
    if (field.is_quoted) {
        for (field.at = ++at; at < job.size; at++) {
            if (text[at] != '"')
                continue;
            if (at + 1 == job.size || text[at + 1] != '"')
                break;
            field.has_doubled_quote = true;
            at++;
        }
        field.size = at - field.at;
        field.end = hc_skip_spaces(job, text, hc_least(at + 1, job.size));
    } else {
        for (; !hc_ends_field(job, text, at) && text[at] != '"'; at++)
            if (text[at] != ' ')
                field.size = at + 1 - field.at;
        field.end = at;
    }
    field.is_regular = hc_ends_field(job, text, field.end);
    return field;
}

/* The header again, or a byte order mark, which may have one after it. */
HC_FUNCTION bool hc_may_be_header(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t start, uint32_t end)
{
    if (end - start >= 3 && hc_number_at(text + start, 3) == 0xbfbbef)
        return true;
    return hc_has_outline(job.header, text + start, end - start, job.delimiter);
}

typedef struct {
    uint32_t end;
    bool counts; /* it is whole, valid and not blank */
    bool is_unusual;
} hc_csv_checked_row;

HC_FUNCTION hc_csv_checked_row hc_check_row(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t start)
{
    hc_csv_field field = {0, 0, start - 1, false, false, true};
    uint32_t fields = 0;
    bool has_too_many = false;
    do {
        field = hc_field_at(job, text, field.end + 1);
        has_too_many |= ++fields > job.most_fields && field.size;
    } while (field.end < job.size && text[field.end] == job.delimiter);
    bool is_whole = field.end < job.size && (fields > 1 || field.size || field.is_quoted);
    bool is_valid = fields >= job.least_fields && !has_too_many && !hc_may_be_header(job, text, start, field.end);
    hc_csv_checked_row row = {field.end, false, !field.is_regular || (is_whole && !is_valid)};
    row.counts = is_whole && !row.is_unusual;
    return row;
}

/* Returns whether a wanted value is one for the host. Rows that count do not overlap, which bounds their number. */
HC_FUNCTION bool hc_take_row(hc_text_job job, HC_GLOBAL const uint8_t *text, uint32_t start,
                             HC_GLOBAL const uint32_t *part_of_field, HC_GLOBAL hc_device_part *parts,
                             HC_GLOBAL uint64_t *counters)
{
    bool is_unusual = false;
    for (uint32_t i = 0; i < job.wanted_fields; i++) {
        hc_csv_field field = hc_field_at(job, text, start);
        HC_GLOBAL const uint8_t *value = text + field.at;
        start = field.end + 1;
        if (part_of_field[i] == HC_NONE || !field.size ||
            (!field.is_quoted && field.size == 2 && value[0] == '\\' && value[1] == 'N'))
            continue;
        is_unusual |= field.has_doubled_quote || hc_may_be_rounded(value, field.size);
        HC_GLOBAL hc_device_part *part = &parts[part_of_field[i]];
        uint64_t counter = hc_text_counter(value, field.size, job.folds != 0);
        counters[part->first + hc_atomic_add(&part->count, 1U)] = counter;
    }
    return is_unusual;
}

/* The next start of a row from `at`, or `end` if there is none before it. */
HC_FUNCTION uint32_t hc_find_row(HC_GLOBAL const uint8_t *text, uint32_t at, uint32_t end, bool in_quotes)
{
    for (; at < end; at++) {
        if (!in_quotes && !hc_is_line_end(text[at]) && (at == 0 || hc_is_line_end(text[at - 1])))
            break;
        in_quotes ^= text[at] == '"';
    }
    return at;
}

HC_LARGE_KERNEL(hc_parse_rows, hc_text_job job, HC_GLOBAL const uint8_t *text, HC_GLOBAL const uint32_t *parities,
                HC_GLOBAL const uint32_t *part_of_field, HC_GLOBAL hc_device_part *parts, HC_GLOBAL uint64_t *counters)
{
    uint32_t rows = 0;
    bool is_unusual = false;
    for (uint32_t span = hc_grid_thread(); span * HC_TEXT_SPAN < job.size; span += hc_grid_threads()) {
        uint32_t end = hc_least((span + 1) * HC_TEXT_SPAN, job.size);
        uint32_t at = hc_find_row(text, span * HC_TEXT_SPAN, end, hc_starts_in_quotes(job, parities, span));
        while (at < end && !is_unusual) {
            hc_csv_checked_row row = hc_check_row(job, text, at);
            is_unusual = row.is_unusual || (row.counts && hc_take_row(job, text, at, part_of_field, parts, counters));
            rows += row.counts;
            if (row.end == job.size)
                hc_atomic_max(&parts->tail, job.size - at);
            at = hc_find_row(text, row.end, end, false);
        }
    }
    if (rows)
        hc_atomic_add(&parts->rows, rows);
    if (is_unusual)
        hc_atomic_or(&parts->unusual, 1U);
}

#endif
