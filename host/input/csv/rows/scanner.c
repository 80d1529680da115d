#include "input/csv/rows/scanner.h"

#include <stdlib.h>

#include "input/csv/rows/non_rows.h"
#include "input/text/words.h"

enum {
    MOST_LIKE_WORDS = 32,
    ROWS_SEARCHED_FOR_SUBTOTAL = 256 /* each costs a small file about as much as counting ten does */
};

static void number_marks(hc_csv_scanner *scanner)
{
    const hc_csv_layout *layout = scanner->layout;
    uint32_t *marks = scanner->mark_of_field;
    marks[layout->usual_fields - 1] = 1;
    if (layout->usual_fields > layout->most_fields)
        marks[layout->most_fields - 1] = 1;
    for (size_t i = 0; i < scanner->selection->count; i++) {
        size_t field = scanner->selection->fields[i];
        marks[field] = 1;
        marks[field - (field > 0)] = 1;
    }
    for (size_t field = 0; field < layout->usual_fields; field++)
        marks[field] = marks[field] ? (uint32_t)scanner->marks_in_row++ : UINT32_MAX;
}

static void make_pattern(hc_csv_scanner *scanner)
{
    size_t fields = scanner->layout->usual_fields;
    hc_csv_pattern next = {0};
    for (size_t place = fields + (size_t)2 * HC_MASK_BYTES; place-- > 0;) {
        size_t field = place % fields;
        next.row_ends = next.row_ends << 1 | (field == fields - 1);
        next.wanted = next.wanted << 1 | (scanner->mark_of_field[field] != UINT32_MAX);
        next.first = scanner->pattern + field;
        if (place < fields + HC_MASK_BYTES)
            scanner->pattern[place] = next;
    }
}

/* NULL stands for every byte. */
static void add_sign(uint8_t *table, uint8_t sign, const char *bytes)
{
    for (size_t byte = 0; !bytes && byte <= UINT8_MAX; byte++)
        table[byte] |= sign;
    for (; bytes && *bytes; bytes++)
        table[(uint8_t)*bytes] |= sign;
}

static void note_signs(hc_csv_scanner *scanner)
{
    const hc_csv_dialect *dialect = &scanner->layout->dialect;
    const struct {
        uint8_t sign;
        const char *firsts;
        const char *lasts;
    } signs[] = {{HC_CSV_SPECIAL_START, "\\", NULL},
                 {HC_CSV_SPECIAL_END, NULL, "\\"},
                 {HC_CSV_SIGN_OF_NULL, "Nn#<(", "LlNA>)"},
                 {HC_CSV_SIGN_OF_NA, "Nn", "Aaen"},
                 {HC_CSV_SIGN_OF_REMARK, "#(", NULL},
                 {HC_CSV_SIGN_OF_TOTAL, NULL, "gGlLmnNoOsStvVxXyY:."},
                 {HC_CSV_SIGN_OF_SUM, "AGIMRSTVZagmstvz", "aAeEMT"},
                 {HC_CSV_SIGN_OF_WORD, NULL, "aAeEMT"}};
    for (size_t i = 0; i < HC_LENGTH(signs); i++) {
        add_sign(scanner->signs_of_first, signs[i].sign, signs[i].firsts);
        add_sign(scanner->signs_of_last, signs[i].sign, signs[i].lasts);
    }
    for (size_t byte = 0; byte <= UINT8_MAX; byte++) {
        if (byte >= 0x80) {
            scanner->signs_of_first[byte] |= HC_CSV_SIGN_OF_SUM;
            scanner->signs_of_last[byte] |= HC_CSV_SIGN_OF_SUM | HC_CSV_SIGN_OF_WORD;
        }
        if (dialect->classes[byte] == HC_CSV_TEXT)
            continue;
        scanner->signs_of_first[byte] |= HC_CSV_SPECIAL_START;
        scanner->signs_of_last[byte] |= HC_CSV_SPECIAL_END;
    }
    for (size_t i = 0; i < scanner->options->null_text_count; i++)
        scanner->signs_of_first[(uint8_t)scanner->options->null_texts[i][0]] |= HC_CSV_SPECIAL_START;
    memset(scanner->signs_of_column, HC_CSV_SPECIAL | (scanner->options->keep_null_words ? 0 : HC_CSV_SIGN_OF_NULL),
           scanner->selection->count);
}

hc_status hc_csv_scanner_init(hc_csv_scanner *scanner, const hc_csv_layout *layout, const hc_selection *selection,
                              const hc_read_options *options, hc_error *error)
{
    assert(layout->least_fields && layout->least_fields <= HC_MIN(layout->most_fields, layout->usual_fields));
    *scanner = (hc_csv_scanner){.layout = layout, .selection = selection, .options = options};
    scanner->pattern = calloc(layout->usual_fields + HC_MASK_BYTES, sizeof *scanner->pattern);
    scanner->mark_of_field = calloc(layout->usual_fields, sizeof *scanner->mark_of_field);
    scanner->signs_of_column = malloc(selection->count);
    if (!scanner->pattern || !scanner->mark_of_field || !scanner->signs_of_column)
        return hc_fail_no_memory(error);
    number_marks(scanner);
    make_pattern(scanner);
    note_signs(scanner);
    scanner->distrusts_quotes = layout->dialect.delimiter == '\t' && layout->least_fields > 1 && !options->quote;
    return HC_OK;
}

void hc_csv_scanner_free(hc_csv_scanner *scanner)
{
    free(scanner->pattern);
    free(scanner->signs_of_column);
    free(scanner->mark_of_field);
}

/* Each value that shows a sign gets a closer look, which would slow a column of UUIDs down. */
static uint8_t signs_of_totals(const hc_csv_scanner *scanner, const hc_staged_column *column)
{
    size_t like_words = 0;
    for (size_t row = 0; row < column->present; row++)
        like_words += !!(hc_csv_signs_of(scanner, ((const hc_view *)column->values.data)[row]) & HC_CSV_SIGN_OF_WORD);
    return like_words > MOST_LIKE_WORDS ? HC_CSV_SIGN_OF_TOTAL | HC_CSV_SIGN_OF_SUM : HC_CSV_SIGNS_OF_TOTAL;
}

static bool has_subtotal(const hc_csv_scanner *scanner, const hc_staging *head, size_t selected)
{
    const hc_staged_column *column = &head->columns[selected];
    const hc_view *values = (const hc_view *)column->values.data;
    for (size_t row = 0; row < HC_MIN(column->present, ROWS_SEARCHED_FOR_SUBTOTAL); row++)
        if (hc_csv_signs_of(scanner, values[row]) & HC_CSV_SIGNS_OF_TOTAL && hc_is_sum_word(values[row]))
            return hc_csv_has_subtotal(scanner->layout, head->text, scanner->selection->fields[selected]);
    return false;
}

bool hc_csv_scanner_learn(hc_csv_scanner *scanner, const hc_staging *head)
{
    const hc_selection *selection = scanner->selection;
    bool may_change = false;
    for (size_t i = 0; i < selection->count; i++) {
        const hc_staged_column *column = &head->columns[i];
        hc_csv_looks looks = {0};
        /* Once a tenth of all are plain words without digits, the rest can change nothing. */
        for (size_t row = 0;
             row < column->present && 10 * (looks.values - HC_MAX(looks.coded, looks.with_digits)) <= column->present;
             row++)
            hc_csv_looks_add(&looks, ((const hc_view *)column->values.data)[row]);
        bool is_quantity = (selection->uses && selection->uses[i] & HC_USE_AS_QUANTITY) ||
                           (looks.values && looks.with_digits == looks.values);
        may_change |= (is_quantity || hc_csv_nearly_all(&looks, looks.coded)) && looks.values < column->present;
        if (is_quantity && !scanner->options->keep_null_words)
            scanner->signs_of_column[i] |= HC_CSV_SIGN_OF_NA;
        if (scanner->options->keep_rows)
            continue;
        if (selection->fields[i] == 0 && hc_csv_nearly_all(&looks, looks.coded))
            scanner->signs_of_column[i] |= HC_CSV_SIGN_OF_REMARK;
        if (hc_csv_nearly_all(&looks, looks.typed) || has_subtotal(scanner, head, i)) {
            scanner->signs_of_column[i] |= signs_of_totals(scanner, column);
            scanner->awaits_totals = true;
        }
    }
    return may_change;
}

bool hc_csv_lines_look_like_rows(const hc_csv_layout *layout, hc_view row)
{
    const hc_csv_dialect *dialect = &layout->dialect;
    hc_view line = {row.data, hc_line_size(row)};
    if (line.size == row.size || !dialect->quote || !memchr(line.data, dialect->quote, line.size))
        return false;
    while (row.size) {
        line = (hc_view){row.data, hc_line_size(row)};
        size_t fields = 1 + (dialect->delimiter ? hc_count_byte(line, dialect->delimiter) : 0);
        if (fields < layout->least_fields || fields > HC_MAX(layout->most_fields, layout->usual_fields))
            return false;
        row = hc_view_from(row, hc_skip_line_ends(row, line.size));
    }
    return true;
}
