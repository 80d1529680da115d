#include "input/csv/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/csv/faults.h"
#include "input/csv/first_row.h"
#include "input/csv/non_rows.h"
#include "input/csv/quoting.h"
#include "input/text/foreign.h"
#include "input/text/words.h"

enum {
    SAMPLED_ROWS = 40,
    FEW_ROWS = 4,
    SHORTEST_RANDOM_TOKEN = 10,
    LONGEST_COLUMN_NUMBER = 8
};

/* The table's first row, which may be its header, and the head of what follows. */
typedef struct {
    hc_csv_first_row found;
    hc_csv_row row;
    hc_view written;
    hc_view below;
} table_start;

#define DOUBT(header, ...) ((header)->is_ambiguous = true, hc_error_set(&(header)->advice, __VA_ARGS__))

/* Reads on until the first row is whole, with a head of rows after it. */
static hc_status read_first_row(hc_text_top *top, const hc_csv_dialect *dialect, table_start *start, hc_error *error)
{
    for (;;) {
        start->row = hc_csv_read_row(dialect, top->rest, NULL, 0);
        if (start->row.size > HC_MAX_ROW_SIZE)
            return hc_top_fail(top, hc_fail_long_row(hc_csv_in_quotes(start->row.ended_in), error), error);
        if (start->row.ended_in == HC_CSV_ROW_START || top->ended)
            break;
        HC_TRY(hc_top_look_ahead(top, HC_MIN(2 * top->rest.size, HC_MAX_ROW_SIZE + 1), error));
    }
    HC_TRY(hc_top_read_head(top, start->row.size, error));
    start->written = (hc_view){top->rest.data, start->row.size};
    start->below = hc_top_head(top, start->row.size);
    return HC_OK;
}

static hc_status find_table(hc_text_top *top, hc_csv_header *header, table_start *start, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_dialect lines = hc_csv_dialect_of(options, 0);
    lines = hc_csv_requote(&lines, 0, 0);
    HC_TRY(read_first_row(top, &lines, start, error));
    hc_csv_first_row found = start->found = hc_csv_find_first_row(
        (hc_view){top->rest.data, start->row.size + start->below.size}, top->named_delimiter, options);
    if (found.passed_over)
        hc_error_set(&header->advice, "If the header is on line %" PRIu64 ", add --skip-rows %" PRIu64,
                     hc_top_line_at(top, found.passed_over), hc_top_line_at(top, found.passed_over) - 1);
    hc_top_pass_non_rows(top, found.offset, "above the table");
    header->layout.dialect = hc_csv_dialect_of(options, found.delimiter);
    HC_TRY(read_first_row(top, &header->layout.dialect, start, error));
    if (!top->named_delimiter && hc_refuse_control_codes(start->written, (uint8_t)options->escape, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    if (!found.rival)
        return HC_OK;
    hc_error_set(error, "the separator could be %s or %s: the first row has %zu of each\n  Name it with --delimiter",
                 hc_csv_delimiter_name(found.rival).text, hc_csv_delimiter_name(found.delimiter).text,
                 start->row.fields - 1);
    return hc_top_fail(top, HC_BAD_INPUT, error);
}

/* Separators at the end of a header make no columns, unless rows have something under them. */
static void count_fields(const hc_read_options *options, const table_start *start, hc_csv_layout *layout)
{
    bool is_header = !options->name_count && !options->no_header;
    layout->most_fields = layout->usual_fields = options->name_count ? options->name_count : start->row.fields;
    layout->least_fields = is_header ? HC_MAX(start->row.filled, 1) : layout->most_fields;
    hc_view text = start->below;
    hc_view written;
    hc_csv_row row;
    size_t rows = layout->least_fields < layout->most_fields ? SAMPLED_ROWS : FEW_ROWS;
    for (size_t i = 0; i < rows && hc_csv_next_row(&layout->dialect, &text, &written, &row); i++) {
        if (!row.filled || !hc_csv_row_fits(layout, &row) || row.ended_in != HC_CSV_ROW_START)
            continue;
        layout->least_fields = HC_MAX(layout->least_fields, row.filled);
        layout->usual_fields = row.fields <= HC_CSV_MAX_COLUMNS ? row.fields : layout->usual_fields;
    }
    layout->usual_fields = HC_MAX(layout->usual_fields, layout->least_fields);
}

static hc_status find_layout(hc_text_top *top, hc_csv_layout *layout, table_start *start, hc_error *error)
{
    count_fields(top->options, start, layout);
    bool is_whole_file = top->ended && start->row.size + start->below.size == top->rest.size;
    hc_view head = {top->rest.data, start->row.size + start->below.size};
    head.size = is_whole_file ? hc_csv_find_footer(layout, start->below, head) : head.size;
    HC_TRY(hc_csv_choose_quoting(layout, top->options, head, is_whole_file, error));
    if (layout->dialect.escape || !layout->dialect.quote) {
        HC_TRY(read_first_row(top, &layout->dialect, start, error));
        count_fields(top->options, start, layout);
    }
    return HC_OK;
}

static hc_status check_first_row(const hc_text_top *top, const hc_csv_layout *layout, const table_start *start,
                                 hc_error *error)
{
    HC_TRY(hc_csv_check_row_may_end(layout, top, start->row.ended_in, start->written, error));
    if (hc_find_zero_run(start->written) < start->written.size)
        return hc_fail_zero_run(error);
    if (start->row.spoiled_field && !top->options->no_header && !top->options->name_count)
        return hc_csv_fail_bad_header(layout, top, start->written, error);
    if (start->row.fields > HC_CSV_MAX_COLUMNS)
        return hc_fail(error, HC_BAD_INPUT, "%zu columns are more than the limit of %d", start->row.fields,
                       HC_CSV_MAX_COLUMNS);
    return HC_OK;
}

/* As in a web server's log: every line has the same three or more fields between spaces, and no other separator. */
static bool may_be_separated_by_spaces(const hc_text_top *top)
{
    hc_csv_dialect spaces = hc_csv_dialect_of(top->options, ' ');
    hc_view text = hc_top_head(top, 0);
    hc_view written;
    hc_csv_row row;
    size_t fields = 0;
    for (size_t i = 0; i < SAMPLED_ROWS && hc_csv_next_row(&spaces, &text, &written, &row); i++) {
        if (i && row.ended_in != HC_CSV_ROW_START)
            break;
        if (row.fields < 3 || (i && row.fields != fields))
            return false;
        fields = row.fields;
        bool in_quotes = false;
        for (const uint8_t *at = written.data; at < written.data + written.size; at++) {
            in_quotes ^= spaces.classes[*at] == HC_CSV_QUOTE;
            if (!in_quotes && *at && strchr(HC_CSV_USUAL_DELIMITERS, *at))
                return false;
        }
    }
    return fields > 0;
}

/* The first row beside the next ones, column by column. */
typedef struct {
    size_t rows;
    bool has_word_above_data; /* as a header has */
    bool has_same_make;       /* a number above a number, or u_17 above u_204 */
    bool next_is_coded;       /* the next row has something that is no plain word */
    bool next_is_token;       /* one that is not much longer, as a hash is below the name md5 */
    size_t coded_values;      /* this and the next: in all those rows */
    size_t values_of_its_size;
} comparison;

static comparison compare_first_rows(const hc_csv_dialect *dialect, const table_start *start)
{
    comparison seen = {0};
    hc_view text = start->below;
    hc_view written;
    for (hc_csv_row row; seen.rows < SAMPLED_ROWS && hc_csv_next_row(dialect, &text, &written, &row);) {
        hc_view first = start->written;
        if (!row.filled || hc_is_remark(written) || hc_is_any_null_word(written))
            continue;
        for (hc_view name, value;
             hc_csv_next_field(dialect, &first, &name) && hc_csv_next_field(dialect, &written, &value);) {
            hc_look above = hc_look_of(name), look = hc_look_of(value);
            seen.has_same_make |= above > HC_LOOKS_LIKE_TOKEN && above == look;
            seen.coded_values += look != HC_LOOKS_LIKE_WORDS || hc_is_total_word(value);
            seen.values_of_its_size += look == HC_LOOKS_LIKE_TOKEN && value.size == name.size;
            if (seen.rows)
                continue;
            seen.has_same_make |= above != HC_LOOKS_LIKE_WORDS && hc_tokens_are_alike(name, value);
            seen.has_word_above_data |=
                name.size && above <= HC_LOOKS_LIKE_TOKEN && look > HC_LOOKS_LIKE_TOKEN && !hc_is_any_null_word(name);
            seen.next_is_coded |= look != HC_LOOKS_LIKE_WORDS;
            seen.next_is_token |= look == HC_LOOKS_LIKE_TOKEN && value.size < 2 * name.size;
        }
        seen.rows++;
    }
    return seen;
}

/* Whether the first line of a list is its header. A list needs no -c, so nothing else would tell. */
static bool judge_list(hc_csv_header *header, const table_start *start, const comparison *seen)
{
    hc_view row = start->written, first;
    hc_csv_next_field(&header->layout.dialect, &row, &first);
    hc_look look = hc_look_of(first);
    if (seen->has_same_make || hc_is_null_word(first) ||
        (look > HC_LOOKS_LIKE_TOKEN && (!seen->rows || seen->next_is_coded)))
        return false;
    /* One in many random tokens has no digit. */
    bool may_be_token = first.size >= SHORTEST_RANDOM_TOKEN && 2 * seen->values_of_its_size > seen->rows;
    bool is_above_codes = seen->next_is_coded && 10 * seen->coded_values >= 9 * seen->rows && !may_be_token;
    bool is_name = look == HC_LOOKS_LIKE_WORDS ? !seen->rows || is_above_codes || hc_is_usual_id_name(first)
                                               : look == HC_LOOKS_LIKE_TOKEN && is_above_codes && !seen->next_is_token;
    if (!is_name)
        DOUBT(header,
              "The first line, '%s', may be a header or a value\n  If it is the header, name it with -c. If it is a "
              "value, add --no-header",
              hc_show(first).text);
    return true;
}

/* `-c 2` may mean the second column, even if the first row happens to hold a 2. */
static bool wants_by_position(const hc_names *wanted, size_t fields)
{
    for (size_t i = 0; wanted && i < wanted->count; i++) {
        uint64_t number;
        if (!hc_parse_count(hc_view_of(wanted->items[i]), &number) || !number || number > fields)
            return false;
    }
    return true;
}

/* Decides whether the first row is the header, and notes any doubt of that. */
static bool judge_first_row(const hc_text_top *top, hc_csv_header *header, const table_start *start)
{
    const hc_read_options *options = top->options;
    const hc_csv_dialect *dialect = &header->layout.dialect;
    if (start->found.has_wanted_name && (options->name_count || !wants_by_position(options->wanted, start->row.fields)))
        return true;
    if (!top->named_delimiter && may_be_separated_by_spaces(top)) {
        DOUBT(header, "The lines may each be one value, or fields between spaces, as in a web server's log\n  For "
                      "fields, add --delimiter ' '. For whole lines, add --delimiter tab");
        return !options->no_header && !options->name_count;
    }
    if (options->no_header)
        return false;
    comparison seen = compare_first_rows(dialect, start);
    bool has_data = seen.has_same_make || hc_csv_row_has_data(dialect, start->written);
    if (options->name_count && seen.has_word_above_data && !has_data)
        DOUBT(header,
              "The first row looks like a header, but is not that of --names\n  If it is a header, add --skip-rows "
              "%" PRIu64 ". If it is data, add --no-header",
              top->place.line);
    if (options->name_count)
        return false;
    if (start->row.fields == 1)
        return judge_list(header, start, &seen);
    if (has_data && !seen.has_word_above_data)
        DOUBT(
            header,
            "The first row looks like data: %.100s\n  If it is the header, give its names to --names A,B,...; that "
            "also serves files without one. If no file has one, add --no-header: the columns are then named 1, 2, ...",
            hc_show(start->written).text);
    return true;
}

/* For the error that a wanted column is missing. */
static void advise_of_dialect(const hc_text_top *top, hc_csv_header *header, const table_start *start)
{
    hc_view row = start->written;
    bool has_other_mark = false;
    for (const char *mark = HC_CSV_USUAL_DELIMITERS " :~^"; *mark; mark++)
        has_other_mark |= memchr(row.data, *mark, row.size) != NULL;
    const uint8_t *object =
        start->below.size ? memmem(start->below.data, HC_MIN(start->below.size, HC_TEXT_TAIL_SIZE), "\n{\"", 3) : NULL;
    if (object && !memchr(row.data, '"', row.size) && start->row.fields == 1)
        DOUBT(header,
              "The first line may be a title above JSON\n  If so, add --skip-rows %" PRIu64
              ". If it is a header, name it with -c",
              hc_top_line_at(top, (size_t)(object + 1 - top->rest.data)) - 1);
    else if (row.size > 1 && row.data[0] == '\'' && row.data[row.size - 1] == '\'' &&
             header->layout.dialect.quote != '\'')
        DOUBT(header, "The first row starts and ends with an apostrophe\n  If fields are quoted so, add --quote \"'\"");
    else if (start->row.fields == 1 && has_other_mark && !header->is_ambiguous)
        hc_error_set(&header->advice,
                     "The first row is read as one column. If it is several, name their separator with --delimiter");
    else if (start->row.fields == 1 && has_other_mark && !strstr(header->advice.message, "--delimiter"))
        hc_error_append(&header->advice, ". If it is several columns, name their separator with --delimiter");
    else if (!header->is_in_file && !header->is_ambiguous)
        hc_error_set(&header->advice, "The first line is read as a value. To name the column, add --names NAME");
}

static hc_status name_columns(const hc_read_options *options, hc_csv_header *header, hc_view row, hc_error *error)
{
    const hc_csv_dialect *dialect = &header->layout.dialect;
    size_t count = header->field_count = header->layout.least_fields;
    header->fields = calloc(count, sizeof *header->fields);
    if (!header->fields)
        return hc_fail_no_memory(error);
    HC_TRY(hc_buffer_reserve(&header->names, row.size + count * LONGEST_COLUMN_NUMBER, error));
    uint8_t *spare = header->names.data;
    for (size_t i = 0; i < count; i++) {
        hc_view name = {spare, 0};
        if (options->name_count) {
            name = hc_view_of(options->names[i]);
        } else if (header->is_in_file) {
            name = hc_csv_field_value(dialect, hc_csv_take_raw_field(dialect, &row), &spare);
        } else {
            name.size = (size_t)snprintf((char *)spare, LONGEST_COLUMN_NUMBER, "%u", (unsigned)(i + 1));
            spare += name.size;
        }
        header->fields[i] = (hc_field){.name = name, .type_name = "text"};
    }
    return HC_OK;
}

/* A part with a header may have been joined to one without. */
static hc_status await_names_as_echo(const hc_read_options *options, hc_csv_header *header, hc_error *error)
{
    uint8_t delimiter = header->layout.dialect.delimiter;
    for (size_t i = 0; i < options->name_count; i++) {
        HC_TRY(hc_buffer_append(&header->names, &delimiter, i > 0, error));
        HC_TRY(hc_buffer_append(&header->names, options->names[i], strlen(options->names[i]), error));
    }
    hc_csv_echo_finder_init(&header->layout.echoes, hc_buffer_view(&header->names), delimiter);
    return HC_OK;
}

static void pass_header(hc_text_top *top, hc_csv_layout *layout, const table_start *start)
{
    /* A list named 7 may hold a 7. */
    if (start->row.fields > 1 || !hc_csv_row_has_data(&layout->dialect, start->written))
        hc_csv_echo_finder_init(&layout->echoes, start->written, layout->dialect.delimiter);
    hc_top_pass(top, HC_MIN(start->row.size + 1, top->rest.size));
    for (int lines = 0; lines < 2 && !top->options->keep_rows; lines++) {
        hc_view line = hc_csv_find_subheader(layout, hc_top_head(top, 0));
        if (!line.size)
            break;
        if (!lines)
            hc_csv_echo_finder_add(&layout->echoes, line);
        hc_top_pass_non_rows(top, (size_t)(line.data + line.size - top->rest.data), "below the header");
    }
}

static hc_status read_empty_file(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_layout *layout = &header->layout;
    if (options->skip_footer && top->source->size)
        hc_error_set(&header->advice, "That is after --skip-footer %" PRIu64, options->skip_footer);
    if (options->skip_rows && top->place.offset)
        hc_error_set(&header->advice, "That is after --skip-rows %" PRIu64, options->skip_rows);
    layout->dialect = hc_csv_dialect_of(options, top->named_delimiter);
    layout->least_fields = layout->most_fields = layout->usual_fields = options->name_count;
    return options->name_count ? name_columns(options, header, top->rest, error) : HC_OK;
}

hc_status hc_csv_header_read(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_read_options *options = top->options;
    if (!top->rest.size)
        return read_empty_file(top, header, error);
    if (hc_refuse_markup(top->rest, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    table_start start;
    HC_TRY(find_table(top, header, &start, error));
    HC_TRY(find_layout(top, &header->layout, &start, error));
    if (check_first_row(top, &header->layout, &start, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    header->line = top->place.line;
    hc_error title_advice = header->advice;
    header->is_in_file = judge_first_row(top, header, &start);
    if (start.found.passed_over)
        DOUBT(header, "The first line may be a title\n  %s", title_advice.message);
    else if (!start.found.has_wanted_name && !options->no_header && !options->name_count)
        advise_of_dialect(top, header, &start);
    HC_TRY(name_columns(options, header, start.written, error));
    if (header->is_in_file)
        pass_header(top, &header->layout, &start);
    return header->is_in_file || options->no_header || !options->name_count
               ? HC_OK
               : await_names_as_echo(options, header, error);
}

void hc_csv_header_free(hc_csv_header *header)
{
    free(header->fields);
    hc_buffer_free(&header->names);
}
