#include "input/csv/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/text.h"
#include "input/csv/faults.h"
#include "input/csv/title.h"
#include "input/text/foreign.h"

enum {
    ROWS_TO_TRUST_HEADER = 4,
    ROWS_TO_FIND_UNNAMED_COLUMNS = 40,
    LONGEST_COLUMN_NUMBER = 8
};

typedef struct {
    size_t filled; /* the most of any row */
    size_t usual_fields;
    bool all_fit;
} row_sample;

/* Reads on until the first row is whole, with some more after it. */
static hc_status read_first_row(hc_text_top *top, const hc_csv_dialect *dialect, hc_csv_row *row, hc_error *error)
{
    for (;;) {
        *row = hc_csv_read_row(dialect, top->rest, NULL, 0);
        if (row->size > HC_MAX_ROW_SIZE)
            return hc_top_fail(top, hc_fail_long_row(hc_csv_in_quotes(row->ended_in), error), error);
        if (row->ended_in == HC_CSV_ROW_START || top->ended)
            return hc_top_look_ahead(top, row->size + 4 * HC_TOP_LOOKAHEAD + 2, error);
        HC_TRY(hc_top_look_ahead(top, HC_MIN(2 * top->rest.size, HC_MAX_ROW_SIZE + 1), error));
    }
}

static size_t count_outside_quotes(const hc_csv_dialect *any_delimiter, hc_view row, uint8_t delimiter)
{
    size_t count = 0;
    hc_csv_state state = HC_CSV_ROW_START;
    for (const uint8_t *found; (found = memchr(row.data, delimiter, row.size));) {
        size_t size = (size_t)(found - row.data) + 1;
        state = hc_csv_advance(any_delimiter, state, (hc_view){row.data, size});
        count += state == HC_CSV_FIELD_START;
        row = hc_view_from(row, size);
    }
    return count;
}

static hc_csv_title advise_of_title(hc_text_top *top, hc_csv_header *header)
{
    hc_csv_title title = hc_csv_find_title(top->rest, top->named_delimiter, top->options);
    if (!title.size)
        return title;
    /* JSON Lines have no header to find, but their first line is plain to see. */
    const uint8_t *object = memmem(top->rest.data, top->rest.size, "\n{\"", 3);
    if (object && object + 3 < top->rest.data + top->rest.size && object[3] != '"')
        title.size = (size_t)(object + 1 - top->rest.data);
    uint64_t line = hc_top_line_at(top, title.size);
    int used =
        snprintf(header->advice, sizeof header->advice,
                 "Line %" PRIu64 " looks like a title. If the header is on line %" PRIu64 ", add --skip-rows %" PRIu64,
                 top->place.line, line, line - 1);
    if (top->rest.data[0] == '#')
        snprintf(header->advice + used, sizeof header->advice - (size_t)used, ", or --comment '#'");
    return title;
}

static hc_status find_delimiter(hc_text_top *top, hc_csv_header *header, uint8_t *delimiter, hc_error *error)
{
    hc_csv_dialect any_delimiter = hc_csv_dialect_of(top->options, 0);
    for (const char *usual = HC_CSV_USUAL_DELIMITERS; *usual; usual++)
        if (any_delimiter.classes[(uint8_t)*usual] == HC_CSV_TEXT)
            any_delimiter.classes[(uint8_t)*usual] = HC_CSV_DELIMITER;
    hc_csv_row row;
    HC_TRY(read_first_row(top, &any_delimiter, &row, error));
    hc_view written = {top->rest.data, row.size};
    if (hc_refuse_control_codes(written, any_delimiter.escape, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);

    size_t most = 0;
    uint8_t rival = 0;
    for (const char *usual = HC_CSV_USUAL_DELIMITERS; *usual; usual++) {
        if (any_delimiter.classes[(uint8_t)*usual] != HC_CSV_DELIMITER)
            continue;
        size_t count = count_outside_quotes(&any_delimiter, written, (uint8_t)*usual);
        /* With names, the first row is data, whose fields may well hold the other separators. */
        if (count && count + 1 == top->options->name_count)
            count = SIZE_MAX;
        if (count > most) {
            most = count;
            *delimiter = (uint8_t)*usual;
            rival = 0;
        } else if (count && count == most) {
            rival = (uint8_t)*usual;
        }
    }
    if (!rival)
        return HC_OK;
    hc_error_set(error, "the separator could be %s or %s: the first row has %zu of each\n  Name it with --delimiter",
                 hc_csv_delimiter_name(*delimiter).text, hc_csv_delimiter_name(rival).text,
                 most == SIZE_MAX ? top->options->name_count - 1 : most);
    if (advise_of_title(top, header).size)
        hc_error_append(error, "\n  %s", header->advice);
    return hc_top_fail(top, HC_BAD_INPUT, error);
}

static row_sample sample_rows(const hc_text_top *top, const hc_csv_header *header, size_t at, size_t rows)
{
    const hc_csv_layout *layout = &header->layout;
    row_sample sample = {.all_fit = true, .usual_fields = layout->most_fields};
    for (size_t i = 0; i < rows && (at = hc_skip_line_ends(top->rest, at)) < top->rest.size; i++) {
        hc_csv_row row = hc_csv_read_row(&layout->dialect, hc_view_from(top->rest, at), NULL, 0);
        if (row.ended_in != HC_CSV_ROW_START && !top->ended)
            break;
        at += row.size;
        if (row.blank)
            continue;
        sample.filled = HC_MAX(sample.filled, row.filled);
        sample.all_fit &= hc_csv_row_fits(layout, &row);
        if (hc_csv_row_fits(layout, &row) && row.fields <= HC_CSV_MAX_COLUMNS)
            sample.usual_fields = row.fields;
    }
    return sample;
}

/* Separators at the end of a header make no columns, unless rows have something under them. */
static size_t count_columns(const hc_text_top *top, const hc_csv_header *header, const hc_csv_row *row)
{
    if (top->options->name_count)
        return top->options->name_count;
    if (top->options->no_header || row->filled == row->fields)
        return row->fields;
    size_t filled_below = sample_rows(top, header, row->size, ROWS_TO_FIND_UNNAMED_COLUMNS).filled;
    return HC_MAX(HC_MAX(row->filled, 1), HC_MIN(filled_below, row->fields));
}

static hc_status name_columns(hc_text_top *top, hc_csv_header *header, size_t row_size, const hc_view *raw_fields,
                              hc_error *error)
{
    header->fields = calloc(header->field_count, sizeof *header->fields);
    if (!header->fields)
        return hc_fail_no_memory(error);
    HC_TRY(hc_buffer_reserve(&header->names, row_size + header->field_count * LONGEST_COLUMN_NUMBER, error));
    uint8_t *spare = header->names.data;
    for (size_t i = 0; i < header->field_count; i++) {
        hc_view name = {spare, 0};
        if (top->options->name_count) {
            name = hc_view_of(top->options->names[i]);
        } else if (top->options->no_header) {
            name.size = (size_t)snprintf((char *)spare, LONGEST_COLUMN_NUMBER, "%u", (unsigned)(i + 1));
            spare += name.size;
        } else {
            name = hc_csv_field_value(&header->layout.dialect, raw_fields[i], &spare);
        }
        header->fields[i] = (hc_field){.name = name, .type_name = "text"};
    }
    return HC_OK;
}

/* For a first row that has come out as one field. */
static bool advise_of_delimiter(hc_csv_header *header, hc_view written)
{
    for (const char *tried = HC_CSV_USUAL_DELIMITERS " :~^"; *tried; tried++) {
        if ((uint8_t)*tried != header->layout.dialect.delimiter && memchr(written.data, *tried, written.size)) {
            snprintf(header->advice, sizeof header->advice,
                     "The first row is read as one column. If it is several, name their separator with --delimiter");
            return true;
        }
    }
    return false;
}

static bool advise_of_apostrophes(hc_csv_header *header, hc_view written)
{
    if (written.size < 2 || written.data[0] != '\'' || written.data[written.size - 1] != '\'' ||
        header->layout.dialect.quote == '\'')
        return false;
    snprintf(header->advice, sizeof header->advice, "If fields are quoted with apostrophes, add --quote \"'\"");
    return true;
}

/* A list needs no -c, so nothing else would show that its first ID was taken for a name. The same line twice is more
 * likely the header of an empty export that was joined to the front. */
static bool is_like_next_line(const hc_text_top *top, const hc_csv_header *header, const hc_csv_row *row)
{
    hc_view written = {top->rest.data, row->size};
    hc_view next = hc_view_from(top->rest, hc_skip_line_ends(top->rest, row->size));
    next.size = hc_line_size(next);
    return header->field_count == 1 && !hc_view_equals(written, next) && hc_csv_looks_alike(written, next);
}

static bool advise_of_subheader(hc_text_top *top, hc_csv_header *header, const hc_csv_row *row)
{
    size_t next = hc_skip_line_ends(top->rest, row->size);
    if (!hc_csv_looks_like_subheader(&header->layout.dialect, hc_view_from(top->rest, next)))
        return false;
    uint64_t line = hc_top_line_at(top, next);
    snprintf(header->advice, sizeof header->advice,
             "Line %" PRIu64 " looks like column types or a rule, but is read as a row. To pass over it, add "
             "--no-header --skip-rows %" PRIu64 ": the columns are then named 1, 2, ...",
             line, line);
    header->warning_topic = "subheader";
    return true;
}

static bool advise_of_names(hc_text_top *top, hc_csv_header *header)
{
    if (!hc_csv_looks_like_header(top->rest, header->layout.dialect.delimiter, top->options))
        return false;
    snprintf(header->advice, sizeof header->advice, "It looks like a header. If it is one, %s",
             top->options->no_header
                 ? "leave out --no-header; if only some files have it, give its names to --names"
                 : "give its own names to --names; or, if every file has it, pass over it with --skip-rows");
    header->warning_topic = "data like header";
    return true;
}

/* A name may start with #, as in "#id", so it takes a sentence: alone in its row, or above another such line. */
static bool advise_of_comment(const hc_text_top *top, hc_csv_header *header, const hc_csv_row *row)
{
    size_t next = hc_skip_line_ends(top->rest, row->size);
    bool has_second = next < top->rest.size && top->rest.data[next] == '#';
    if (top->rest.data[0] != '#' || !memchr(top->rest.data, ' ', row->size) || (row->fields > 1 && !has_second))
        return false;
    snprintf(header->advice, sizeof header->advice, "If lines that start with # are comments, add --comment '#'");
    header->warning_topic = "comment";
    return true;
}

/* Returns whether a later row like the first one is a header too. */
static bool doubt_header(hc_text_top *top, hc_csv_header *header, const hc_csv_row *row, const hc_view *raw_fields,
                         const row_sample *below)
{
    hc_view written = {top->rest.data, row->size};
    bool doubtful = !below->all_fit || row->filled <= 1;
    for (size_t i = 0; i < row->fields; i++)
        doubtful |= !hc_trim_spaces(raw_fields[i]).size;
    hc_csv_title title = doubtful ? advise_of_title(top, header) : (hc_csv_title){0};
    if (title.size) {
        /* A single word above a list of words is far more often its header. */
        if (title.is_evident || below->filled > row->filled || memchr(written.data, ' ', written.size))
            header->warning_topic = "title";
        return true;
    }
    if (advise_of_comment(top, header, row))
        return true;
    for (size_t i = 0; i < header->field_count && header->is_in_file && !top->options->name_count; i++) {
        if (hc_csv_looks_like_data(raw_fields[i]) || is_like_next_line(top, header, row)) {
            snprintf(header->advice, sizeof header->advice,
                     "The header looks like data (%.100s). If the file has no header, name the columns with --names "
                     "A,B,...; a file that starts with those names keeps its header. If no file has one, you may add "
                     "--no-header: the columns are then named 1, 2, ...",
                     hc_show(hc_trim_spaces(raw_fields[i])).text);
            header->warning_topic = "header like data";
            return false;
        }
    }
    bool advised = header->is_in_file ? advise_of_subheader(top, header, row) : advise_of_names(top, header);
    if (!advised && !advise_of_apostrophes(header, written) && row->fields == 1 && top->options->name_count < 2)
        advise_of_delimiter(header, written);
    return true;
}

static hc_status check_first_row(hc_text_top *top, hc_csv_header *header, const hc_csv_row *row, hc_error *error)
{
    const hc_csv_layout *layout = &header->layout;
    hc_view written = {top->rest.data, row->size};
    HC_TRY(hc_csv_check_row_may_end(layout, top, row->ended_in, written, error));
    if (hc_find_zero_run(written) < written.size)
        return hc_fail_zero_run(error);
    if (row->spoiled_field && !top->options->no_header && !top->options->name_count) {
        hc_status status = hc_csv_fail_bad_row(layout, top, top->rest, 0, error);
        if (advise_of_title(top, header).size || (row->fields == 1 && advise_of_delimiter(header, written)))
            hc_error_append(error, "\n  %s", header->advice);
        return status;
    }
    if (row->fields > HC_CSV_MAX_COLUMNS)
        return hc_fail(error, HC_BAD_INPUT, "%zu columns are more than the limit of %d", row->fields,
                       HC_CSV_MAX_COLUMNS);
    return HC_OK;
}

static bool equals_names(const hc_read_options *options, const hc_csv_dialect *dialect, const hc_csv_row *row,
                         const hc_view *raw_fields, uint8_t *spare)
{
    bool equal = row->filled == options->name_count && !row->spoiled_field;
    for (size_t i = 0; i < options->name_count && equal; i++)
        equal = hc_loosely_equals(hc_csv_field_value(dialect, raw_fields[i], &spare), hc_view_of(options->names[i]));
    return equal;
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

static hc_status take_first_row(hc_text_top *top, hc_csv_header *header, const hc_csv_row *row,
                                const hc_view *raw_fields, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_layout *layout = &header->layout;
    header->line = top->place.line;
    header->field_count = layout->least_fields = count_columns(top, header, row);
    layout->most_fields = options->name_count ? options->name_count : row->fields;
    HC_TRY(name_columns(top, header, row->size, raw_fields, error));
    header->is_in_file = !options->no_header && (!options->name_count || equals_names(options, &layout->dialect, row,
                                                                                      raw_fields, header->names.data));
    row_sample below = sample_rows(top, header, row->size, ROWS_TO_TRUST_HEADER);
    layout->usual_fields = below.usual_fields;
    bool may_echo = doubt_header(top, header, row, raw_fields, &below);
    if (!header->is_in_file)
        return options->no_header ? HC_OK : await_names_as_echo(options, header, error);
    if (may_echo)
        hc_csv_echo_finder_init(&layout->echoes, (hc_view){top->rest.data, row->size}, layout->dialect.delimiter);
    hc_top_pass(top, HC_MIN(row->size + 1, top->rest.size));
    return HC_OK;
}

static hc_status read_columns(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_csv_dialect *dialect = &header->layout.dialect;
    hc_csv_row row;
    HC_TRY(read_first_row(top, dialect, &row, error));
    if (check_first_row(top, header, &row, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    hc_view *raw_fields = calloc(row.fields, sizeof *raw_fields);
    if (!raw_fields)
        return hc_fail_no_memory(error);
    hc_csv_read_row(dialect, top->rest, raw_fields, row.fields);
    hc_status status = take_first_row(top, header, &row, raw_fields, error);
    free(raw_fields);
    return status;
}

static hc_status read_empty_file(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_layout *layout = &header->layout;
    if (options->skip_footer && top->source->size)
        snprintf(header->advice, sizeof header->advice, "That is after --skip-footer %" PRIu64, options->skip_footer);
    if (options->skip_rows && top->place.offset)
        snprintf(header->advice, sizeof header->advice, "That is after --skip-rows %" PRIu64, options->skip_rows);
    layout->dialect = hc_csv_dialect_of(options, top->named_delimiter);
    header->field_count = layout->least_fields = layout->most_fields = layout->usual_fields = options->name_count;
    return header->field_count ? name_columns(top, header, 0, NULL, error) : HC_OK;
}

hc_status hc_csv_header_read(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    if (!top->rest.size)
        return read_empty_file(top, header, error);
    if (hc_refuse_markup(top->rest, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    uint8_t delimiter = top->named_delimiter;
    if (!delimiter)
        HC_TRY(find_delimiter(top, header, &delimiter, error));
    header->layout.dialect = hc_csv_dialect_of(top->options, delimiter);
    return read_columns(top, header, error);
}

void hc_csv_header_free(hc_csv_header *header)
{
    free(header->fields);
    hc_buffer_free(&header->names);
}
