#include "input/csv/reader.h"

#include "input/csv/quoting.h"
#include "input/csv/rows/scanner.h"
#include "input/text/footer.h"

enum {
    ROWS_TO_OUTVOTE = 3
};

/* Whether the row that `text` starts with would be valid under other flags. */
static bool fits_under(const hc_csv_layout *layout, uint8_t quote, uint8_t escape, hc_view text)
{
    hc_csv_dialect dialect = hc_csv_requote(&layout->dialect, quote, escape);
    hc_csv_row row = hc_csv_read_row(&dialect, text, NULL, 0);
    return !hc_csv_in_quotes(row.ended_in) && hc_csv_row_fits(layout, &row);
}

static bool writer_quotes(const hc_csv_layout *layout, const hc_text_top *top, hc_view row)
{
    hc_csv_census census = hc_csv_take_census(layout, hc_top_head(top, 0));
    census.quoted +=
        hc_csv_read_row(&layout->dialect, (hc_view){row.data, hc_line_size(row)}, NULL, 0).has_quoted_field;
    return hc_csv_writer_quotes(layout, &census);
}

static bool holds_pair(hc_view text, uint8_t first, uint8_t second)
{
    return memmem(text.data, text.size, (const uint8_t[]){first, second}, 2) != NULL;
}

/* Passing over the rows that show a dialect would lose good rows. `row` is the start of `text`. */
static bool suggest_dialect(const hc_csv_layout *layout, const hc_text_top *top, hc_view row, hc_view text,
                            hc_error *error)
{
    const hc_csv_dialect *dialect = &layout->dialect;
    bool escapes_mark = holds_pair(row, '\\', dialect->delimiter) || (row.size && row.data[row.size - 1] == '\\');
    if (!dialect->comment && row.size && row.data[0] == '#' && !top->options->keep_rows)
        hc_error_append(error, "\n  If lines that start with # are comments, add --comment '#'");
    else if (!dialect->escape && dialect->quote && holds_pair(row, '\\', dialect->quote))
        hc_error_append(error, "\n  The row holds \\%c. If that stands for a quote, add --escape '\\'", dialect->quote);
    else if (!dialect->escape && escapes_mark)
        hc_error_append(error, "\n  If a backslash makes text of a separator or a line end, add --escape '\\'");
    else if (!dialect->quote && fits_under(layout, '"', dialect->escape, text))
        hc_error_append(error, top->options->no_quote
                                   ? "\n  Its quotes seem to enclose a field. If they do, leave out --quote none"
                                   : "\n  Its quotes seem to enclose a field, while those in the first rows are plain "
                                     "text. Mend what writes the file");
    else if (dialect->quote && fits_under(layout, 0, dialect->escape, text) && !writer_quotes(layout, top, row))
        hc_error_append(error, "\n  If quotes are plain text in this file, add --quote none");
    else if (memchr(row.data, '\'', row.size) && !memchr(row.data, '"', row.size) &&
             fits_under(layout, '\'', dialect->escape, text))
        hc_error_append(error, "\n  If fields are quoted with apostrophes, add --quote \"'\"");
    else
        return false;
    return true;
}

/* Whether the first rows below the one that gives the number of fields all have `fields` instead. */
static bool rows_outvote_model(const hc_csv_layout *layout, const hc_text_top *top, size_t fields)
{
    hc_view text = hc_top_head(top, 0);
    hc_view written;
    hc_csv_row row;
    size_t votes = 0;
    if (top->options->no_header)
        hc_csv_next_row(&layout->dialect, &text, &written, &row);
    for (; votes < ROWS_TO_OUTVOTE && hc_csv_next_row(&layout->dialect, &text, &written, &row); votes++)
        if (row.fields != fields)
            return false;
    return votes > 1;
}

/* Passing over the rows that differ from an odd header or first row would lose them all. */
static bool suggest_other_model(const hc_csv_layout *layout, const hc_text_top *top, const hc_csv_row *row,
                                hc_error *error)
{
    const hc_read_options *options = top->options;
    if (row->spoiled_field || !rows_outvote_model(layout, top, row->fields))
        return false;
    hc_view first = {top->rest.data, hc_line_size(top->rest)};
    if (options->no_header && !layout->dialect.escape && holds_pair(first, '\\', layout->dialect.delimiter))
        hc_error_append(error, "\n  If a backslash makes text of a separator in the first row, add --escape '\\'");
    else if (options->no_header || options->name_count)
        hc_error_append(error, "\n  The next rows have %zu too. Give as many names to --names", row->fields);
    else
        hc_error_append(error,
                        "\n  The next rows have %zu too. If the header does not name their fields, pass over it with "
                        "--skip-rows, and give as many names to --names",
                        row->fields);
    return true;
}

/* Skipping is offered only where the first rows show that the dialect is right. */
static void suggest_skipping(const hc_csv_layout *layout, const hc_text_top *top, const char *cause, hc_error *error)
{
    hc_csv_census census = hc_csv_take_census(layout, hc_top_head(top, 0));
    if (census.good > top->options->no_header && census.bad <= 1 + census.good / 10)
        hc_error_append(error, "\n  %sTo pass over such rows: --on-bad-row skip", cause);
    else
        hc_error_append(
            error,
            "\n  %sOnly %zu of the first %zu rows are valid. If the separator is not %s, name it with --delimiter",
            cause, census.good, census.good + HC_MAX(census.bad, 1),
            hc_csv_delimiter_name(layout->dialect.delimiter).text);
}

static hc_status fail_moved_header(const hc_read_options *options, hc_view written, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "the header comes again with its columns in another order: %s\n  %s",
                   hc_show(written).text,
                   options->name_count
                       ? "Leave out --names for a file that has its own header"
                       : "If files were joined, give them as separate inputs. If this row is data, pass over the "
                         "header with --skip-rows and --no-header");
}

/* Returns a sentence for the advice. */
static const char *describe_misfit(const hc_csv_layout *layout, const hc_read_options *options, const hc_csv_row *row,
                                   hc_view written, hc_error *error)
{
    if (row->spoiled_field) {
        hc_error_set(error, "text follows the closing quote of field %zu: %s", row->spoiled_field,
                     hc_show(written).text);
        return "A quote inside quotes is written twice. ";
    }
    bool too_few = row->fields < layout->least_fields;
    const char *model = options->name_count ? "--names" : options->no_header ? "the first row" : "the header";
    hc_error_set(error, "%zu field%s, but %s has %zu: %s", row->fields, row->fields == 1 ? "" : "s", model,
                 too_few ? layout->least_fields : layout->most_fields, hc_show(written).text);
    return too_few ? "" : "A separator inside a field needs quotes. ";
}

/* Skipping the total alone would count a figure below it whose name is unknown. */
static hc_status fail_early_total(const hc_read_options *options, hc_view row, size_t last_lines, hc_error *error)
{
    hc_error_set(error, "this looks like a total, and more rows follow: %s", hc_show(row).text);
    if (last_lines)
        hc_advise_of_footer(options->skip_footer, last_lines, error);
    hc_error_append(error, "\n  To pass over only such rows: --on-bad-row skip. If they are data, add --keep-rows");
    return HC_BAD_INPUT;
}

hc_status hc_csv_fail_bad_row(const hc_csv_layout *layout, const hc_text_top *top, hc_view text, size_t last_lines,
                              hc_error *error)
{
    hc_csv_row row = hc_csv_read_row(&layout->dialect, text, NULL, 0);
    hc_view written = {text.data, row.size};
    bool swallows_rows = hc_csv_lines_look_like_rows(layout, written);
    if (hc_find_zero_run(written) < written.size)
        return hc_fail_zero_run(error);
    if (hc_csv_repeats_header(&layout->header, written))
        return fail_moved_header(top->options, written, error);
    if (hc_csv_row_fits(layout, &row) && swallows_rows)
        return hc_fail(error, HC_BAD_INPUT,
                       "a quoted field runs over lines that each look like a row: %s\n"
                       "  If they are rows, add --quote none. If they are one field, add --quote '\"'",
                       hc_show(written).text);
    if (hc_csv_row_fits(layout, &row))
        return fail_early_total(top->options, written, last_lines, error);
    const char *cause = describe_misfit(layout, top->options, &row, written, error);
    if (!layout->dialect.delimiter && layout->least_fields > 1)
        hc_error_append(error, "\n  No separator was found. Name it with --delimiter");
    else if (suggest_dialect(layout, top, written, text, error) || suggest_other_model(layout, top, &row, error))
        return HC_BAD_INPUT;
    else if (last_lines && row.fields == 1 && memchr(written.data, ' ', written.size))
        hc_advise_of_footer(top->options->skip_footer, last_lines, error);
    else if (swallows_rows)
        hc_error_append(error, "\n  %sIts lines each look like a row, so a closing quote may be missing", cause);
    else
        suggest_skipping(layout, top, cause, error);
    return HC_BAD_INPUT;
}

hc_status hc_csv_fail_bad_header(const hc_csv_layout *layout, const hc_text_top *top, hc_view written, hc_error *error)
{
    hc_csv_row row = hc_csv_read_row(&layout->dialect, written, NULL, 0);
    describe_misfit(layout, top->options, &row, written, error);
    if (!layout->dialect.delimiter)
        hc_error_append(error, "\n  If the row is several columns, name their separator with --delimiter");
    else
        suggest_dialect(layout, top, written, written, error);
    return HC_BAD_INPUT;
}

hc_status hc_csv_check_row_may_end(const hc_csv_layout *layout, const hc_text_top *top, hc_csv_state state, hc_view row,
                                   hc_error *error)
{
    if (state == HC_CSV_UNQUOTED_ESCAPE)
        return hc_fail(error, HC_BAD_INPUT, "the file ends with the escape character");
    if (!hc_csv_in_quotes(state))
        return HC_OK;
    hc_error_set(error, "a quote opens in this row and is never closed: %s", hc_show(row).text);
    hc_error_append(error, "\n  The file is cut short, or a field that starts with a quote lacks its own quotes");
    suggest_dialect(layout, top, row, row, error);
    return HC_BAD_INPUT;
}

hc_shown hc_csv_delimiter_name(uint8_t delimiter)
{
    static const char *const names[] = {
        [0] = "none", ['\t'] = "tab", [' '] = "space", [','] = "comma", [';'] = "semicolon", ['|'] = "pipe"};
    return hc_show(delimiter < HC_LENGTH(names) && names[delimiter] ? hc_view_of(names[delimiter])
                                                                    : (hc_view){&delimiter, 1});
}
