#include "input/csv/layout.h"

#include "input/text/words.h"

static size_t count_byte(hc_view text, uint8_t byte)
{
    size_t count = 0;
    for (size_t at = 0; (at = hc_find_byte(text, at, byte)) < text.size; at++)
        count++;
    return count;
}

bool hc_csv_lines_look_like_rows(const hc_csv_layout *layout, hc_view row)
{
    const hc_csv_dialect *dialect = &layout->dialect;
    hc_view line = {row.data, hc_line_size(row)};
    if (line.size == row.size || !dialect->quote || !memchr(line.data, dialect->quote, line.size))
        return false;
    while (row.size) {
        line = (hc_view){row.data, hc_line_size(row)};
        size_t fields = 1 + (dialect->delimiter ? count_byte(line, dialect->delimiter) : 0);
        if (fields < layout->least_fields || fields > HC_MAX(layout->most_fields, layout->usual_fields))
            return false;
        row = hc_view_from(row, hc_skip_line_ends(row, line.size));
    }
    return true;
}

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

void hc_csv_choose_quoting(hc_csv_layout *layout, const hc_read_options *options, hc_view head, bool is_whole_file)
{
    const hc_csv_dialect *rfc = &layout->dialect;
    bool has_backslash = rfc->classes['\\'] == HC_CSV_TEXT && memchr(head.data, '\\', head.size);
    if (options->escape || options->quote || options->no_quote || !(has_backslash || memchr(head.data, '"', head.size)))
        return;
    hc_csv_census census = hc_csv_take_census(layout, head);
    if (!census.bad && !(census.ends_in_quotes && is_whole_file))
        return;
    if (has_backslash && adopt_if_it_parses(layout, hc_csv_requote(rfc, rfc->quote, '\\'), head, is_whole_file))
        return;
    /* A quote that is merely open at the end may be all that shows of a cut. */
    if (census.bad && !hc_csv_writer_quotes(layout, &census))
        adopt_if_it_parses(layout, hc_csv_requote(rfc, 0, 0), head, is_whole_file);
}
