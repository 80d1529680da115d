#include "input/csv/rows/scan.h"

#include "input/csv/rows/non_rows.h"
#include "input/text/words.h"

hc_view hc_csv_staged_value(const hc_csv_scanner *scanner, hc_staging *staging, size_t selected, hc_view raw_field)
{
    const hc_view null = {raw_field.data, 0};
    hc_view bare = hc_trim_spaces(raw_field);
    uint8_t signs = bare.size ? hc_csv_signs_of(scanner, bare) & scanner->signs_of_column[selected] : 0;
    if (hc_view_equals(bare, hc_view_of("\\N")) || (signs & HC_CSV_SIGN_OF_NULL && hc_is_null_word(bare)) ||
        (signs & HC_CSV_SIGN_OF_NA && hc_may_be_null_word(bare)))
        return null;
    hc_view value = hc_csv_field_value(&scanner->layout->dialect, raw_field, &staging->spare);
    return hc_is_null_text(scanner->options, value) ? null : value;
}

/* Whether the field is a wanted one, in which its value shows one of the signs. The vector scan looks no further. */
static bool shows_sign(const hc_csv_scanner *scanner, size_t field, hc_view value, uint8_t signs)
{
    for (size_t i = 0; i < scanner->selection->count && value.size; i++)
        if (scanner->selection->fields[i] == field)
            return hc_csv_signs_of(scanner, value) & scanner->signs_of_column[i] & signs;
    return false;
}

hc_csv_row_kind hc_csv_kind_of_row(const hc_csv_scanner *scanner, hc_view written, const hc_csv_row *row)
{
    const hc_csv_layout *layout = scanner->layout;
    bool fits = hc_csv_row_fits(layout, row);
    if (scanner->options->keep_rows)
        return fits ? HC_CSV_DATA_ROW : HC_CSV_BAD_ROW;
    if (!row->filled && layout->least_fields > 1)
        return HC_CSV_EMPTY_ROW;
    if (!fits)
        return hc_line_size(written) == written.size && hc_is_remark(written) ? HC_CSV_REMARK : HC_CSV_BAD_ROW;
    hc_view first = hc_csv_field_of(&layout->dialect, written, 0);
    if (first.size > 2 && shows_sign(scanner, 0, first, HC_CSV_SIGN_OF_REMARK) && hc_is_remark(first))
        return HC_CSV_REMARK;
    size_t total = scanner->awaits_totals ? hc_csv_find_total(layout, written) : HC_NOWHERE;
    bool is_total = total != HC_NOWHERE && shows_sign(scanner, total, hc_csv_field_of(&layout->dialect, written, total),
                                                      HC_CSV_SIGNS_OF_TOTAL);
    return is_total ? HC_CSV_TOTAL_ROW : HC_CSV_DATA_ROW;
}

/* Whether a whole row counts. If not, the staging says why. */
static bool admit_row(const hc_csv_scanner *scanner, hc_staging *staging, size_t start, const hc_csv_row *row)
{
    const hc_csv_layout *layout = scanner->layout;
    hc_view written = {staging->text.data + start, row->size};
    bool is_zeroed = hc_find_zero_run(written) < written.size;
    if (row->blank && !is_zeroed)
        return false;
    bool repeats_header = hc_csv_repeats_header(&layout->header, written);
    if (repeats_header &&
        !hc_csv_repeat_moves_field(&layout->header, written, scanner->selection->fields, scanner->selection->count)) {
        hc_staging_note(staging, HC_PASSED_HEADER, start);
        return false;
    }
    hc_csv_row_kind kind = repeats_header || is_zeroed ? HC_CSV_BAD_ROW : hc_csv_kind_of_row(scanner, written, row);
    if (kind == HC_CSV_REMARK)
        hc_staging_note(staging, HC_PASSED_REMARK, start);
    if (kind == HC_CSV_REMARK || kind == HC_CSV_EMPTY_ROW)
        return false;
    bool swallows_rows =
        (scanner->distrusts_quotes || row->spoiled_field) && hc_csv_lines_look_like_rows(layout, written);
    if (kind == HC_CSV_DATA_ROW && !swallows_rows)
        return true;
    /* Skipping a header that moves a wanted column would count another column below it. */
    if (repeats_header || swallows_rows || !scanner->options->skip_bad_rows) {
        staging->met_bad_row = true;
        staging->end = start;
        return false;
    }
    staging->skipped_rows++;
    if (is_zeroed)
        hc_staging_note(staging, HC_PASSED_ZEROS, start);
    return false;
}

hc_status hc_csv_stage_row(const hc_csv_scanner *scanner, hc_staging *staging, hc_error *error)
{
    const hc_csv_layout *layout = scanner->layout;
    size_t start = staging->end;
    HC_TRY(hc_buffer_reserve(&staging->row_notes, layout->least_fields * sizeof(hc_view), error));
    hc_view *raw_fields = (hc_view *)staging->row_notes.data;
    hc_csv_row row =
        hc_csv_read_row(&layout->dialect, hc_view_from(staging->text, start), raw_fields, layout->least_fields);
    if (row.ended_in != HC_CSV_ROW_START)
        return HC_OK;
    staging->end = hc_skip_line_ends(staging->text, start + row.size);
    if (!admit_row(scanner, staging, start, &row))
        return HC_OK;

    HC_TRY(hc_staging_reserve(staging, 1, error));
    for (size_t i = 0; i < staging->column_count; i++) {
        hc_staged_column *column = &staging->columns[i];
        hc_view value = hc_csv_staged_value(scanner, staging, i, raw_fields[scanner->selection->fields[i]]);
        column->valid.data[column->cells++] = value.size != 0;
        if (value.size)
            ((hc_view *)column->values.data)[column->present++] = value;
    }
    return HC_OK;
}
