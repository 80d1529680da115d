#include "input/csv/rows/repeated_header.h"

enum {
    CASE_BIT = 0x20
};

typedef struct {
    hc_view bare;  /* from its first letter to its last */
    uint64_t hash; /* of its letters in either case; 0 if it has none */
    size_t letters;
} column_name;

/* Tabs, spaces and quotes are not. */
static bool is_name_letter(uint32_t byte, uint32_t delimiter)
{
    return byte > '"' && byte != delimiter;
}

static column_name take_name(const hc_csv_header_matcher *matcher, hc_view *row)
{
    column_name name = {0};
    size_t at = 0;
    for (bool in_quotes = false; at < row->size && (in_quotes || row->data[at] != matcher->delimiter); at++) {
        in_quotes ^= row->data[at] == '"';
        if (!is_name_letter(row->data[at], matcher->delimiter))
            continue;
        if (!name.letters++)
            name.bare.data = row->data + at;
        name.bare.size = (size_t)(row->data + at + 1 - name.bare.data);
        name.hash = (name.hash + (row->data[at] | CASE_BIT)) * HC_SPREAD;
        name.hash ^= name.hash >> 32;
    }
    *row = hc_view_from(*row, HC_MIN(at + 1, row->size));
    return name;
}

static size_t bit_of_name(uint64_t hash)
{
    return hash >> (64 - HC_CSV_TAIL_HASH_BITS);
}

static bool has_the_names(const hc_csv_header_matcher *matcher, hc_view row)
{
    uint64_t sum = 0;
    while (row.size) {
        uint64_t hash = take_name(matcher, &row).hash;
        if (hash && !(matcher->is_name[bit_of_name(hash) / 64] >> bit_of_name(hash) % 64 & 1))
            return false;
        sum += hash;
    }
    return sum == matcher->name_sum;
}

/* The last bytes of a text that had `tail`, and then `more`. */
static uint32_t extend_tail(uint32_t tail, hc_view more)
{
    for (size_t i = more.size - HC_MIN(more.size, HC_CSV_TAIL_SIZE); i < more.size; i++)
        tail = tail >> 8 | (uint32_t)more.data[i] << 24;
    return tail;
}

static void note_tail(hc_csv_header_matcher *matcher, uint32_t tail)
{
    matcher->ends_name[hc_csv_tail_hash(tail, matcher->tail_mask)] = true;
}

/* A repeat ends in any name, quoted or not, and perhaps in the separators and spaces that the header ends in. */
static void note_tails(hc_csv_header_matcher *matcher)
{
    hc_view header = matcher->header;
    size_t filled = header.size;
    while (filled && (header.data[filled - 1] == ' ' || header.data[filled - 1] == matcher->delimiter))
        filled--;
    note_tail(matcher, extend_tail(0, header));
    for (hc_view rest = header; rest.size && !matcher->is_strict;) {
        column_name name = take_name(matcher, &rest);
        uint32_t bare = extend_tail(0, name.bare);
        const uint32_t tails[] = {bare, extend_tail(bare, hc_view_of("\""))};
        for (size_t i = 0; i < HC_LENGTH(tails) && name.letters; i++) {
            note_tail(matcher, tails[i]);
            note_tail(matcher, extend_tail(tails[i], hc_view_from(header, filled)));
        }
    }
}

void hc_csv_header_matcher_init(hc_csv_header_matcher *matcher, hc_view header, uint8_t delimiter)
{
    matcher->header = header;
    matcher->delimiter = delimiter;
    size_t names = 0;
    size_t letters = 0;
    size_t shortest = HC_CSV_TAIL_SIZE;
    for (hc_view rest = header; rest.size;) {
        column_name name = take_name(matcher, &rest);
        names += name.letters > 0;
        letters += name.letters;
        matcher->name_sum += name.hash;
        matcher->is_name[bit_of_name(name.hash) / 64] |= UINT64_C(1) << bit_of_name(name.hash) % 64;
        shortest = name.letters ? HC_MIN(shortest, name.bare.size) : shortest;
    }
    matcher->is_strict = names < 2 || letters == names;
    /* No more bytes than every repeat has, so that what comes before a row has no say. */
    size_t tail_size = HC_MIN(matcher->is_strict ? header.size : shortest, HC_CSV_TAIL_SIZE);
    for (size_t i = 0; i < tail_size; i++)
        matcher->tail_mask = matcher->tail_mask >> 8 | (0xffU ^ CASE_BIT) << 24;
    note_tails(matcher);
}

void hc_csv_header_matcher_add(hc_csv_header_matcher *matcher, hc_view subheader)
{
    if (!matcher->header.size || subheader.size < HC_CSV_TAIL_SIZE)
        return;
    matcher->subheader = subheader;
    note_tail(matcher, extend_tail(0, subheader));
}

static bool is_subheader(const hc_csv_header_matcher *matcher, hc_view row)
{
    return row.size && hc_view_equals(row, matcher->subheader);
}

static hc_view without_byte_order_mark(hc_view row)
{
    hc_view mark = hc_view_of(HC_BYTE_ORDER_MARK);
    return hc_view_starts_with(row, mark) ? hc_view_from(row, mark.size) : row;
}

bool hc_csv_repeats_header(const hc_csv_header_matcher *matcher, hc_view row)
{
    row = without_byte_order_mark(row);
    /* The vector scan makes this test alone. With it here too, both agree on every row. */
    if (!matcher->ends_name[hc_csv_tail_hash(extend_tail(0, row), matcher->tail_mask)])
        return false;
    return is_subheader(matcher, row) ||
           (matcher->is_strict ? hc_view_equals(row, matcher->header) : has_the_names(matcher, row));
}

bool hc_csv_repeat_moves_field(const hc_csv_header_matcher *matcher, hc_view repeat, const size_t *fields,
                               size_t field_count)
{
    hc_view header = matcher->header;
    repeat = without_byte_order_mark(repeat);
    if (is_subheader(matcher, repeat))
        return false;
    for (size_t field = 0; header.size || repeat.size; field++) {
        if (take_name(matcher, &header).hash == take_name(matcher, &repeat).hash)
            continue;
        for (size_t i = 0; i < field_count; i++)
            if (fields[i] == field)
                return true;
    }
    return false;
}
