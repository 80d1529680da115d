#include "input/csv/rows/non_rows.h"

#include <math.h>

#include "base/text/text_cursor.h"
#include "id/number_text.h"
#include "input/text/footer.h"
#include "input/text/words.h"

enum {
    LONGEST_UNIT = 3,
    MOST_WORDS_BELOW_TOTAL = 6,
    FEWEST_TERMS_OF_LONG_SUM = 20,
    MOST_SUMMED_FIELDS = 16
};

/* Judges the columns of a file's head when they are asked for, which is seldom. */
typedef struct {
    const hc_csv_layout *layout;
    hc_view head;
    size_t field; /* the last one judged; or HC_NOWHERE */
    hc_csv_looks looks;
} head_columns;

static bool has_say(hc_csv_looks *looks, hc_view words)
{
    if (!words.size || hc_is_any_null_word(words) || (strchr("#(", words.data[0]) && hc_is_remark(words)))
        return false;
    if (hc_is_total_word(words)) {
        if (looks->values > 1 && looks->typed == looks->values)
            looks->words_to_pass = MOST_WORDS_BELOW_TOTAL;
        return false;
    }
    if (!looks->words_to_pass)
        return true;
    looks->words_to_pass--;
    return false;
}

void hc_csv_looks_add(hc_csv_looks *looks, hc_view value)
{
    hc_look look = hc_look_of(value);
    if (look == HC_LOOKS_LIKE_WORDS && !has_say(looks, value))
        return;
    looks->values++;
    looks->with_digits += look == HC_LOOKS_TYPED || hc_has_digit(value);
    looks->coded += look != HC_LOOKS_LIKE_WORDS;
    looks->typed += look == HC_LOOKS_TYPED;
}

static bool is_null(const hc_csv_layout *layout, hc_view value)
{
    return hc_is_any_null_word(value) || hc_is_null_text(layout->options, value);
}

static bool is_text(const hc_csv_layout *layout, hc_view value)
{
    bool has_letter = false;
    for (size_t i = 0; i < value.size; i++)
        has_letter |= hc_is_letter(value.data[i]) || value.data[i] >= 0x80;
    return has_letter && (hc_look_of(value) != HC_LOOKS_TYPED || hc_is_total_word(value)) && !is_null(layout, value);
}

/* The field that holds the row's only text; or HC_NOWHERE. `values` counts the fields that are not empty. */
static size_t find_only_text(const hc_csv_layout *layout, hc_view row, hc_view *text, size_t *values)
{
    size_t found = HC_NOWHERE;
    *values = 0;
    hc_view value;
    for (size_t field = 0; hc_csv_next_field(&layout->dialect, &row, &value); field++) {
        *values += value.size != 0;
        if (!is_text(layout, value))
            continue;
        if (found != HC_NOWHERE)
            return HC_NOWHERE;
        found = field;
        *text = value;
    }
    return found;
}

hc_view hc_csv_field_of(const hc_csv_dialect *dialect, hc_view row, size_t field)
{
    hc_view value = {row.data, 0};
    for (size_t i = 0; i <= field; i++)
        hc_csv_next_field(dialect, &row, &value);
    return value;
}

size_t hc_csv_find_total(const hc_csv_layout *layout, hc_view row)
{
    hc_view text;
    size_t field = find_only_text(layout, row, &text, &(size_t){0});
    return field != HC_NOWHERE && hc_is_total_word(text) ? field : HC_NOWHERE;
}

/* What may be a note is left out, or the notes of a small file would outvote its rows. */
static const hc_csv_looks *looks_of(head_columns *columns, size_t field)
{
    if (columns->field == field)
        return &columns->looks;
    const hc_csv_layout *layout = columns->layout;
    *columns = (head_columns){layout, columns->head, field, {0}};
    const hc_csv_dialect *dialect = &layout->dialect;
    hc_view text = columns->head;
    hc_view written, value;
    for (hc_csv_row row; hc_csv_next_row(dialect, &text, &written, &row);) {
        size_t values;
        bool is_lone_text = find_only_text(layout, written, &value, &values) != HC_NOWHERE && values == 1;
        if (!hc_csv_row_fits(layout, &row) || (is_lone_text && row.fields > 1) ||
            hc_csv_repeats_header(&layout->header, written))
            continue;
        for (size_t i = 0; i <= field && hc_csv_next_field(dialect, &written, &value); i++)
            if (i == field && !hc_is_null_text(layout->options, value))
                hc_csv_looks_add(&columns->looks, value);
    }
    return &columns->looks;
}

static bool is_typed(head_columns *columns, size_t field)
{
    const hc_csv_looks *looks = looks_of(columns, field);
    return hc_csv_nearly_all(looks, looks->typed);
}

static bool is_coded(head_columns *columns, size_t field)
{
    const hc_csv_looks *looks = looks_of(columns, field);
    return hc_csv_nearly_all(looks, looks->coded);
}

/* A table of types has such names in its next row too. */
static bool are_types(head_columns *below, hc_view row)
{
    const hc_csv_dialect *dialect = &below->layout->dialect;
    size_t names = 0;
    for (hc_view value; hc_csv_next_field(dialect, &row, &value); names += value.size != 0)
        if (value.size && !hc_is_type_name(value))
            return false;
    hc_view text = below->head;
    if (hc_csv_next_row(dialect, &text, &row, &(hc_csv_row){0}))
        for (hc_view value; hc_csv_next_field(dialect, &row, &value);)
            if (hc_is_type_name(value))
                return false;
    return names == below->layout->least_fields && (names > 1 || is_coded(below, 0));
}

/* As in ",,kg,(EUR)": nothing in the first column, and short words in columns of numbers. */
static bool are_units(head_columns *below, hc_view row)
{
    size_t units = 0;
    hc_view value;
    for (size_t field = 0; hc_csv_next_field(&below->layout->dialect, &row, &value); field++) {
        if (!value.size)
            continue;
        bool is_unit = (value.size <= LONGEST_UNIT || strchr("([", value.data[0])) && !hc_has_digit(value);
        if (!field || !is_unit || is_null(below->layout, value) || !is_typed(below, field))
            return false;
        units++;
    }
    return units > 0;
}

hc_view hc_csv_find_subheader(const hc_csv_layout *layout, hc_view head)
{
    head_columns below = {layout, head, HC_NOWHERE, {0}};
    hc_view line;
    hc_csv_row row;
    if (!hc_csv_next_row(&layout->dialect, &below.head, &line, &row) || row.ended_in != HC_CSV_ROW_START)
        return (hc_view){0};
    hc_view marks = line;
    hc_take_run(&marks, "-=+|:,;\t ");
    bool is_subheader = (!marks.size && hc_is_remark(line)) || are_types(&below, line) || are_units(&below, line);
    return is_subheader ? line : (hc_view){0};
}

static double number_at(const hc_csv_layout *layout, hc_view row, size_t field)
{
    hc_view value = hc_csv_field_of(&layout->dialect, row, field);
    double number;
    uint32_t traits = layout->dialect.delimiter == ';' ? HC_TRAIT_SEMICOLONS : 0;
    if (hc_parse_nearest_real(value, 0, traits, &number) == HC_NUMBER_READ)
        return number;
    return hc_parse_nearest_real(value, traits ? ',' : '.', 0, &number) == HC_NUMBER_READ ? number : 0;
}

/* The numbers of some rows, added up by their fields. */
typedef struct {
    double sums[MOST_SUMMED_FIELDS];
    size_t terms[MOST_SUMMED_FIELDS];
} row_sums;

static void add_row(const hc_csv_layout *layout, hc_view row, row_sums *above)
{
    for (size_t field = 0; field < HC_MIN(layout->least_fields, MOST_SUMMED_FIELDS); field++) {
        double term = number_at(layout, row, field);
        above->sums[field] += term;
        above->terms[field] += term != 0;
    }
}

/* Among words, Total may be a name, so only its number can show it to be a total: that is the sum of the rows above.
 * If only the first of those are at hand, the number must reach their sum. */
static bool holds_sum(const hc_csv_layout *layout, hc_view row, size_t total, const row_sums *above, bool are_all)
{
    bool holds = false;
    for (size_t field = 0; field < MOST_SUMMED_FIELDS; field++) {
        double sum = above->sums[field];
        double number = sum != 0 ? number_at(layout, row, field) : 0;
        holds |= are_all ? above->terms[field] > 1 && fabs(number - sum) < 1e-6 * fabs(sum)
                         : above->terms[field] > FEWEST_TERMS_OF_LONG_SUM && sum > 0 && number >= sum;
    }
    return holds && hc_is_sum_word(hc_csv_field_of(&layout->dialect, row, total));
}

static bool sums_up_file(const hc_csv_layout *layout, hc_view head, hc_view line, size_t total)
{
    row_sums above = {0};
    hc_view written;
    for (hc_csv_row row; hc_csv_next_row(&layout->dialect, &head, &written, &row);) {
        if (hc_view_starts_with(written, line))
            return holds_sum(layout, line, total, &above, true);
        if (hc_csv_find_total(layout, written) == HC_NOWHERE)
            add_row(layout, written, &above);
    }
    return holds_sum(layout, line, total, &above, false);
}

bool hc_csv_has_subtotal(const hc_csv_layout *layout, hc_view head, size_t field)
{
    row_sums above = {0};
    bool follows_one = false;
    hc_view written;
    for (hc_csv_row row; hc_csv_next_row(&layout->dialect, &head, &written, &row);) {
        size_t total = hc_csv_find_total(layout, written);
        if (total == HC_NOWHERE && follows_one && row.filled > 1)
            return true;
        if (total == HC_NOWHERE) {
            add_row(layout, written, &above);
        } else if (total == field && hc_is_sum_word(hc_csv_field_of(&layout->dialect, written, total))) {
            follows_one |= holds_sum(layout, written, total, &above, true);
            above = (row_sums){0};
        }
    }
    return false;
}

typedef enum {
    DATA,
    NO_ROW,
    EMPTY_ROW,
    NOTE,          /* no row if an empty one is above it */
    UNPROVEN_TOTAL /* no row if a total is above it */
} footer_line;

/* The line may be the end of a quoted field, so one with a quote out of place is data. */
static footer_line judge_line(head_columns *columns, hc_view line)
{
    const hc_csv_layout *layout = columns->layout;
    hc_csv_row row = hc_csv_read_row(&layout->dialect, line, NULL, 0);
    bool is_list = layout->least_fields == 1;
    if (row.spoiled_field || row.has_stray_quote || hc_csv_in_quotes(row.ended_in) || memchr(line.data, 0, line.size))
        return DATA;
    if (row.blank || (!row.filled && !is_list))
        return EMPTY_ROW;
    bool fits = hc_csv_row_fits(layout, &row);
    /* In a list every line fits, and a dash or a # may start a value. */
    if ((!fits || (is_list && !strchr("#-=+|:", line.data[0]))) && hc_is_remark(line))
        return NO_ROW;
    size_t total = hc_csv_find_total(layout, line);
    if (total != HC_NOWHERE)
        return is_coded(columns, total) || sums_up_file(layout, columns->head, line, total) ? NO_ROW : UNPROVEN_TOTAL;
    if (is_list)
        return DATA;
    hc_view text;
    size_t values, field = 0;
    if (fits && ((field = find_only_text(layout, line, &text, &values)) == HC_NOWHERE || values > 1))
        return DATA;
    if (!fits && !(hc_csv_next_field(&layout->dialect, &line, &text) && is_text(layout, text)))
        return DATA;
    return is_typed(columns, field) || (memchr(text.data, ' ', text.size) && is_coded(columns, field)) ? NOTE : DATA;
}

static bool holds_blank_line(hc_view gap)
{
    size_t feeds = 0, returns = 0;
    for (size_t i = 0; i < gap.size; i++) {
        feeds += gap.data[i] == '\n';
        returns += gap.data[i] == '\r';
    }
    return (feeds ? feeds : returns) > 1;
}

size_t hc_csv_find_footer(const hc_csv_layout *layout, hc_view head, hc_view tail)
{
    head_columns columns = {layout, head, HC_NOWHERE, {0}};
    size_t footer = tail.size;
    bool awaits_empty_row = false;
    bool awaits_total = false;
    for (hc_view above = tail; above.size;) {
        size_t below = above.size;
        hc_view line = hc_take_last_line(&above);
        size_t line_end = above.size + line.size;
        if (awaits_empty_row && !awaits_total && holds_blank_line((hc_view){tail.data + line_end, below - line_end})) {
            footer = below;
            awaits_empty_row = false;
        }
        footer_line kind = line.size ? judge_line(&columns, line) : DATA;
        if (kind == DATA)
            break;
        awaits_empty_row = kind == NOTE || (awaits_empty_row && kind != EMPTY_ROW);
        awaits_total = kind == UNPROVEN_TOTAL || (awaits_total && kind != NO_ROW);
        if (!awaits_empty_row && !awaits_total)
            footer = above.size;
    }
    return footer;
}
