#include "input/csv/header.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "input/csv/first_row.h"
#include "input/csv/quoting.h"
#include "input/csv/reader.h"
#include "input/csv/rows/non_rows.h"
#include "input/text/foreign.h"

enum {
    SAMPLED_ROWS = 40,
    FEW_ROWS = 4,
    LONGEST_COLUMN_NUMBER = 8
};

/* Reads on until the first row is whole, with a head of rows after it. */
static hc_status read_first_row(hc_text_top *top, const hc_csv_dialect *dialect, hc_csv_table_start *start,
                                hc_error *error)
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

static hc_status find_table(hc_text_top *top, hc_csv_header *header, hc_csv_table_start *start, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_dialect lines = hc_csv_dialect_of(options, 0);
    lines = hc_csv_requote(&lines, 0, 0);
    HC_TRY(read_first_row(top, &lines, start, error));
    hc_csv_first_row found = start->found = hc_csv_find_first_row(
        (hc_view){top->rest.data, start->row.size + start->below.size}, top->named_delimiter, options);
    start->passed_over_line = hc_top_line_at(top, found.passed_over);
    start->dialect = &header->layout.dialect;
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
static void count_fields(const hc_read_options *options, const hc_csv_table_start *start, hc_csv_layout *layout)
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

static hc_status find_layout(hc_text_top *top, hc_csv_layout *layout, hc_csv_table_start *start, hc_error *error)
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

static hc_status check_first_row(const hc_text_top *top, const hc_csv_layout *layout, const hc_csv_table_start *start,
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

static hc_status name_columns(const hc_read_options *options, hc_csv_header *header, hc_view row, hc_error *error)
{
    const hc_csv_dialect *dialect = &header->layout.dialect;
    size_t count = header->field_count = header->layout.least_fields;
    HC_TRY_ALLOC(header->fields = calloc(count, sizeof *header->fields), error);
    HC_TRY(hc_buffer_reserve(&header->names, row.size + count * LONGEST_COLUMN_NUMBER, error));
    uint8_t *spare = header->names.data;
    for (size_t i = 0; i < count; i++) {
        hc_view name = {spare, 0};
        if (options->name_count) {
            name = hc_view_of(options->names[i]);
        } else if (header->verdict.is_header) {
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
static hc_status await_names_as_header(const hc_read_options *options, hc_csv_header *header, hc_error *error)
{
    uint8_t delimiter = header->layout.dialect.delimiter;
    for (size_t i = 0; i < options->name_count; i++) {
        HC_TRY(hc_buffer_append(&header->names, &delimiter, i > 0, error));
        HC_TRY(hc_buffer_append(&header->names, options->names[i], strlen(options->names[i]), error));
    }
    hc_csv_header_matcher_init(&header->layout.header, hc_buffer_view(&header->names), delimiter);
    return HC_OK;
}

static void pass_header(hc_text_top *top, hc_csv_layout *layout, const hc_csv_table_start *start)
{
    /* A list named 7 may hold a 7. */
    if (start->row.fields > 1 || !hc_csv_row_has_data(&layout->dialect, start->written))
        hc_csv_header_matcher_init(&layout->header, start->written, layout->dialect.delimiter);
    hc_top_pass(top, HC_MIN(start->row.size + 1, top->rest.size));
    for (int lines = 0; lines < 2 && !top->options->keep_rows; lines++) {
        hc_view line = hc_csv_find_subheader(layout, hc_top_head(top, 0));
        if (!line.size)
            break;
        if (!lines)
            hc_csv_header_matcher_add(&layout->header, line);
        hc_top_pass_non_rows(top, (size_t)(line.data + line.size - top->rest.data), "below the header");
    }
}

static hc_status read_empty_file(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_read_options *options = top->options;
    hc_csv_layout *layout = &header->layout;
    if (options->skip_footer && top->source->size)
        hc_error_set(&header->verdict.advice, "That is after --skip-footer %" PRIu64, options->skip_footer);
    if (options->skip_rows && top->place.offset)
        hc_error_set(&header->verdict.advice, "That is after --skip-rows %" PRIu64, options->skip_rows);
    layout->dialect = hc_csv_dialect_of(options, top->named_delimiter);
    layout->least_fields = layout->most_fields = layout->usual_fields = options->name_count;
    return options->name_count ? name_columns(options, header, top->rest, error) : HC_OK;
}

hc_status hc_csv_header_read(hc_text_top *top, hc_csv_header *header, hc_error *error)
{
    const hc_read_options *options = top->options;
    header->layout.options = options;
    if (!top->rest.size)
        return read_empty_file(top, header, error);
    if (hc_refuse_markup(top->rest, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    hc_csv_table_start start = {0};
    HC_TRY(find_table(top, header, &start, error));
    HC_TRY(find_layout(top, &header->layout, &start, error));
    if (check_first_row(top, &header->layout, &start, error) != HC_OK)
        return hc_top_fail(top, HC_BAD_INPUT, error);
    header->line = top->place.line;
    hc_csv_judge_first_row(top, &start, &header->verdict);
    HC_TRY(name_columns(options, header, start.written, error));
    if (header->verdict.is_header)
        pass_header(top, &header->layout, &start);
    return header->verdict.is_header || options->no_header || !options->name_count
               ? HC_OK
               : await_names_as_header(options, header, error);
}

void hc_csv_header_free(hc_csv_header *header)
{
    free(header->fields);
    hc_buffer_free(&header->names);
}
