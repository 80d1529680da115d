#include "input/csv/quoting.h"

#include "input/csv/rows/scan.h"
#include "input/text/words.h"

hc_csv_census hc_csv_take_census(const hc_csv_layout *layout, hc_view text)
{
    hc_csv_census census = {0};
    hc_view written;
    for (hc_csv_row row; hc_csv_next_row(&layout->dialect, &text, &written, &row);) {
        census.ends_in_quotes = hc_csv_in_quotes(row.ended_in);
        census.quoted += row.has_quoted_field;
        if (!row.filled || (row.ended_in != HC_CSV_ROW_START && !row.spoiled_field))
            continue;
        bool fits = hc_csv_row_fits(layout, &row);
        census.good += fits;
        census.bad += !fits && !hc_is_remark(written);
    }
    return census;
}

/* TSV is seldom quoted, and a title in quotes looks like a quoted field, so there most rows must show it. */
bool hc_csv_writer_quotes(const hc_csv_layout *layout, const hc_csv_census *census)
{
    bool is_seldom_quoted = layout->dialect.delimiter == '\t' || layout->dialect.delimiter == '\1';
    return census->quoted > (is_seldom_quoted ? (census->good + census->bad) / 2 : 0);
}

static bool adopt_if_it_parses(hc_csv_layout *layout, hc_csv_dialect dialect, hc_view head, bool is_whole_file)
{
    hc_csv_dialect before = layout->dialect;
    layout->dialect = dialect;
    hc_csv_census census = hc_csv_take_census(layout, head);
    if (!census.bad && !(census.ends_in_quotes && is_whole_file))
        return true;
    layout->dialect = before;
    return false;
}

/* The vector scan, which is ten times as fast as a census, and passes nearly every head. */
static hc_status scans_to_its_end(const hc_csv_layout *layout, hc_isa isa, hc_view head, bool *scans, hc_error *error)
{
    const hc_selection first_field = {.fields = &(size_t){0}, .count = 1};
    const hc_read_options options = {.isa = isa};
    hc_csv_scanner scanner;
    hc_staging rows = {0};
    hc_status status = hc_csv_scanner_init(&scanner, layout, &first_field, &options, error);
    if (status == HC_OK && (status = hc_staging_begin(&rows, 1, head, 0, error)) == HC_OK)
        status = hc_csv_scan(&scanner, &rows, error);
    hc_view last = hc_view_from(head, rows.end);
    *scans = !rows.met_bad_row && hc_line_size(last) == last.size && !memchr(last.data, '\\', last.size) &&
             !hc_csv_read_row(&layout->dialect, last, NULL, 0).spoiled_field;
    hc_staging_free(&rows);
    hc_csv_scanner_free(&scanner);
    return status;
}

/* A backslash before a line end proves nothing: a path on Windows may end in one. */
static bool escapes_a_mark(const hc_csv_dialect *dialect, hc_view text)
{
    for (size_t at = 0; (at = hc_find_byte(text, at, '\\') + 1) < text.size;)
        if (dialect->classes[text.data[at]] == HC_CSV_QUOTE || dialect->classes[text.data[at]] == HC_CSV_DELIMITER)
            return true;
    return false;
}

hc_status hc_csv_choose_quoting(hc_csv_layout *layout, const hc_read_options *options, hc_view head, bool is_whole_file,
                                hc_error *error)
{
    const hc_csv_dialect *rfc = &layout->dialect;
    bool has_backslash = rfc->classes['\\'] == HC_CSV_TEXT && escapes_a_mark(rfc, head);
    if (options->escape || options->quote || options->no_quote || layout->usual_fields > HC_CSV_MAX_COLUMNS ||
        !(has_backslash || memchr(head.data, '"', head.size)))
        return HC_OK;
    bool scans;
    HC_TRY(scans_to_its_end(layout, options->isa, head, &scans, error));
    hc_csv_census census = scans ? (hc_csv_census){0} : hc_csv_take_census(layout, head);
    if (!census.bad && !(census.ends_in_quotes && is_whole_file))
        return HC_OK;
    if (has_backslash && adopt_if_it_parses(layout, hc_csv_requote(rfc, rfc->quote, '\\'), head, is_whole_file))
        return HC_OK;
    /* A quote that is merely open at the end may be all that shows of a cut. */
    if (census.bad && !hc_csv_writer_quotes(layout, &census))
        adopt_if_it_parses(layout, hc_csv_requote(rfc, 0, 0), head, is_whole_file);
    return HC_OK;
}
