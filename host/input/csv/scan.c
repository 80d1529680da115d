/* The text is indexed in strips that stay in the first-level cache. The index alone settles an ordinary row; any other
 * goes before the state machine. */
#include "input/csv/scan.h"

#include <stdlib.h>

#include "input/csv/index.h"

enum {
    SHORTEST_STRIP = 16 << 10,
    LONGEST_STRIP = 256 << 10,
    FEWEST_ROWS_IN_STRIP = 16, /* a strip's unfinished row is indexed twice */
    GUESS_ROWS = 4,
    GUESS_BYTES = 16 << 10
};

typedef struct {
    const hc_csv_layout *layout;
    const hc_selection *selection;
    const hc_read_options *options;
    hc_view text;
    hc_csv_staging *staging;
} scan;

static hc_status begin(const scan *job, size_t start, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    size_t count = job->selection->count;
    if (count > staging->column_capacity) {
        hc_csv_column *columns = realloc(staging->columns, count * sizeof *columns);
        if (!columns)
            return hc_fail_no_memory(error);
        memset(columns + staging->column_capacity, 0, (count - staging->column_capacity) * sizeof *columns);
        staging->columns = columns;
        staging->column_capacity = count;
    }
    for (size_t i = 0; i < count; i++)
        staging->columns[i].present = 0;
    staging->rows = 0;
    staging->end = hc_csv_skip_line_ends(job->text, start);
    staging->met_bad_row = false;
    staging->skipped_rows = 0;
    staging->repeated_header = HC_CSV_NOWHERE;
    staging->skipped_lines = HC_CSV_NOWHERE;
    /* Staged values point into it, so it must not move later. */
    HC_TRY(hc_buffer_reserve(&staging->rewritten, job->text.size, error));
    staging->spare = staging->rewritten.data;
    return hc_buffer_reserve(&staging->raw_fields, job->layout->least_fields * sizeof(hc_view), error);
}

static hc_status reserve_rows(const scan *job, size_t more, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    for (size_t i = 0; i < job->selection->count; i++) {
        hc_csv_column *column = &staging->columns[i];
        HC_TRY(hc_buffer_reserve(&column->values, (column->present + more) * sizeof(hc_view), error));
        HC_TRY(hc_buffer_reserve(&column->valid, staging->rows + more, error));
    }
    return hc_buffer_reserve(&staging->row_starts, (staging->rows + more) * sizeof(uint32_t), error);
}

static bool is_null_text(const hc_read_options *options, hc_view value)
{
    for (size_t i = 0; i < options->null_text_count; i++)
        if (hc_view_equals(value, hc_view_of(options->null_texts[i])))
            return true;
    return false;
}

/* Empty for a null. */
static hc_view value_of(const scan *job, hc_view raw)
{
    if (hc_view_equals(hc_csv_trim(raw), hc_view_of("\\N")))
        return (hc_view){raw.data, 0};
    hc_view value = hc_csv_field_value(&job->layout->dialect, raw, &job->staging->spare);
    return is_null_text(job->options, value) ? (hc_view){raw.data, 0} : value;
}

/* Files that were joined end to end bring their headers along, and their byte order marks. */
static bool is_header(const hc_csv_layout *layout, hc_view row)
{
    hc_view mark = hc_view_of(HC_CSV_BYTE_ORDER_MARK);
    if (hc_view_starts_with(row, mark))
        row = hc_csv_from(row, mark.size);
    return layout->header.size && hc_view_equals(row, layout->header);
}

/* Whether a whole row counts. If not, the staging says why. */
static bool admit_row(const scan *job, size_t start, const hc_csv_row *row)
{
    hc_csv_staging *staging = job->staging;
    hc_view written = {job->text.data + start, row->size};
    if (row->blank)
        return false;
    if (is_header(job->layout, written)) {
        staging->repeated_header = HC_MIN(staging->repeated_header, start);
        return false;
    }
    if (hc_csv_row_fits(job->layout, row))
        return true;
    if (!job->options->skip_bad_rows) {
        staging->met_bad_row = true;
        staging->end = start;
        return false;
    }
    staging->skipped_rows++;
    if (hc_csv_line_size(written) < written.size)
        staging->skipped_lines = HC_MIN(staging->skipped_lines, start);
    return false;
}

/* Takes one row by the state machine, and leaves `end` as it was if the row is unfinished. */
static hc_status scan_row(const scan *job, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    size_t start = staging->end;
    hc_view *raw_fields = (hc_view *)staging->raw_fields.data;
    hc_csv_row row =
        hc_csv_read_row(&job->layout->dialect, hc_csv_from(job->text, start), raw_fields, job->layout->least_fields);
    if (row.ended_in != HC_CSV_ROW_START)
        return HC_OK;
    staging->end = hc_csv_skip_line_ends(job->text, start + row.size);
    if (!admit_row(job, start, &row))
        return HC_OK;

    HC_TRY(reserve_rows(job, 1, error));
    for (size_t i = 0; i < job->selection->count; i++) {
        hc_csv_column *column = &staging->columns[i];
        hc_view value = value_of(job, raw_fields[job->selection->fields[i]]);
        column->valid.data[staging->rows] = value.size != 0;
        if (value.size)
            ((hc_view *)column->values.data)[column->present++] = value;
    }
    ((uint32_t *)staging->row_starts.data)[staging->rows++] = (uint32_t)start;
    return HC_OK;
}

hc_status hc_csv_scan_plainly(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                              hc_error *error)
{
    const scan job = {scanner->layout, scanner->selection, scanner->options, text, staging};
    HC_TRY(begin(&job, start, error));
    for (size_t before = HC_CSV_NOWHERE; staging->end != before && !staging->met_bad_row;) {
        before = staging->end;
        HC_TRY(scan_row(&job, error));
    }
    return HC_OK;
}

/* Whether the index shows that a row of `count` fields has enough of them, and only separators after the last. */
static bool has_fitting_fields(const hc_csv_layout *layout, const uint32_t *ends, size_t count)
{
    size_t most = layout->most_fields;
    return count <= most ? count >= layout->least_fields : ends[count - 1] - ends[most - 1] == count - most;
}

static bool admit_row_at(const scan *job, size_t start)
{
    hc_csv_row row = hc_csv_read_row(&job->layout->dialect, hc_csv_from(job->text, start), NULL, 0);
    return admit_row(job, start, &row);
}

/* Stages the starts of the strip's rows that count, and returns their number. Afterwards `row_ends` holds the number
 * of each one's first field. */
static size_t admit_rows(const scan *job, size_t offset, hc_csv_index *index)
{
    const hc_csv_layout *layout = job->layout;
    const uint8_t *strip = job->text.data + offset;
    const uint32_t *field_ends = index->field_ends;
    uint32_t *row_ends = index->row_ends;
    uint32_t *row_starts = (uint32_t *)job->staging->row_starts.data + job->staging->rows;

    size_t header_size = layout->header.size;
    const uint64_t header_mask = header_size >= 8 ? UINT64_MAX : (UINT64_C(1) << (8 * header_size)) - 1;
    const uint64_t header_start = header_size ? hc_load_le64(layout->header.data) & header_mask : 1;
    const bool doubt_all = index->has_spoiled_field;
    const size_t usual_count = doubt_all ? 0 : layout->most_fields;

    size_t admitted = 0;
    uint32_t first = 0;
    size_t start = 0;
    for (size_t row = 0, rows = index->rows; row < rows; row++) {
        while (hc_csv_is_line_end(strip[start]))
            start++;
        uint32_t next = row_ends[row];
        uint32_t count = next - first;
        uint64_t bytes = hc_load_le64(strip + start);
        bool ordinary =
            (count == usual_count || (!doubt_all && has_fitting_fields(layout, field_ends + first, count))) &&
            (bytes & header_mask) != header_start && (uint16_t)bytes != hc_load_le16(HC_CSV_BYTE_ORDER_MARK) &&
            ((uint8_t)bytes != ' ' || count > 1);
        if (__builtin_expect(ordinary, 1) || admit_row_at(job, offset + start)) {
            row_starts[admitted] = (uint32_t)(offset + start);
            row_ends[admitted++] = first;
        } else if (job->staging->met_bad_row) {
            return admitted;
        }
        first = next;
        start = field_ends[next - 1] + 1;
    }
    job->staging->end = hc_csv_skip_line_ends(job->text, offset + start);
    return admitted;
}

static void stage_column(const scan *job, size_t offset, const hc_csv_index *index, size_t rows, size_t selected)
{
    hc_csv_column *column = &job->staging->columns[selected];
    const size_t field = job->selection->fields[selected];
    const uint8_t *strip = job->text.data + offset;
    const uint32_t *field_ends = index->field_ends + field;
    const uint32_t *first_fields = index->row_ends;
    const uint32_t *row_starts = (const uint32_t *)job->staging->row_starts.data + job->staging->rows;
    const bool doubt_all = job->options->null_text_count || index->has_escapes;
    uint8_t *valid = column->valid.data + job->staging->rows;
    hc_view *next_value = (hc_view *)column->values.data + column->present;

    for (size_t row = 0; row < rows; row++) {
        const uint32_t *end = field_ends + first_fields[row];
        size_t start = field ? end[-1] + 1 : row_starts[row] - offset;
        hc_view value = {strip + start, *end - start};
        /* An empty field shows the separator after it, twice. */
        uint8_t first = value.data[0];
        uint8_t last = value.data[value.size - (value.size != 0)];
        if (__builtin_expect(doubt_all || first == ' ' || first == '\\' || last == ' ', 0)) {
            value = value_of(job, value);
        } else {
            size_t quotes = first == '"';
            value = (hc_view){value.data + quotes, value.size - 2 * quotes};
        }
        *next_value = value;
        next_value += value.size != 0;
        valid[row] = value.size != 0;
    }
    column->present = (size_t)(next_value - (hc_view *)column->values.data);
}

static hc_status scan_strip(const scan *job, size_t size, size_t *rows_seen, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    size_t offset = staging->end;
    size_t entries = size + HC_CSV_INDEX_SLACK;
    HC_TRY(hc_buffer_reserve(&staging->index, 2 * entries * sizeof(uint32_t), error));
    uint32_t *space = (uint32_t *)staging->index.data;
    hc_csv_index index = {.field_ends = space, .row_ends = space + entries};
    hc_csv_index_text(job->options->isa, &job->layout->dialect, (hc_view){job->text.data + offset, size}, &index);
    *rows_seen = index.rows;

    HC_TRY(reserve_rows(job, index.rows, error));
    size_t rows = admit_rows(job, offset, &index);
    for (size_t i = 0; i < job->selection->count; i++)
        stage_column(job, offset, &index, rows, i);
    staging->rows += rows;
    return HC_OK;
}

hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                      hc_error *error)
{
    const scan job = {scanner->layout, scanner->selection, scanner->options, text, staging};
    HC_TRY(begin(&job, start, error));
    size_t strip_size = SHORTEST_STRIP;
    while (staging->end < text.size && !staging->met_bad_row) {
        size_t before = staging->end;
        size_t rows_seen;
        HC_TRY(scan_strip(&job, HC_MIN(strip_size, text.size - before), &rows_seen, error));
        if (strip_size >= text.size - before)
            break;
        if (rows_seen < FEWEST_ROWS_IN_STRIP && strip_size < LONGEST_STRIP) {
            strip_size *= 4;
        } else if (!rows_seen) {
            HC_TRY(scan_row(&job, error));
            if (staging->end == before)
                break;
        }
    }
    return HC_OK;
}

void hc_csv_staging_free(hc_csv_staging *staging)
{
    for (size_t i = 0; i < staging->column_capacity; i++) {
        hc_buffer_free(&staging->columns[i].values);
        hc_buffer_free(&staging->columns[i].valid);
    }
    free(staging->columns);
    hc_buffer_free(&staging->row_starts);
    hc_buffer_free(&staging->rewritten);
    hc_buffer_free(&staging->raw_fields);
    hc_buffer_free(&staging->index);
    *staging = (hc_csv_staging){0};
}

/* How odd the first few rows look, if a row starts at `at`. */
static unsigned count_oddities(const hc_csv_layout *layout, hc_view text, size_t at)
{
    text.size = HC_MIN(text.size, at + GUESS_BYTES);
    unsigned oddities = 0;
    for (unsigned i = 0; i < GUESS_ROWS; i++) {
        at = hc_csv_skip_line_ends(text, at);
        hc_csv_row row = hc_csv_read_row(&layout->dialect, hc_csv_from(text, at), NULL, 0);
        if (row.ended_in != HC_CSV_ROW_START)
            break;
        oddities += (hc_csv_row_fits(layout, &row) ? 0U : 2U) + row.has_stray_quote;
        at += row.size;
    }
    return oddities;
}

/* After a line end the text is either at a row start or within quotes. */
size_t hc_csv_guess_row_start(const hc_csv_layout *layout, hc_view text)
{
    size_t if_outside = hc_csv_line_size(text) + 1;
    if (if_outside >= text.size)
        return text.size;
    unsigned oddities = count_oddities(layout, text, if_outside);
    if (!oddities)
        return if_outside;
    hc_csv_state state = HC_CSV_QUOTED;
    size_t if_inside = if_outside + hc_csv_finish_row(&layout->dialect, &state, hc_csv_from(text, if_outside));
    return if_inside < text.size && count_oddities(layout, text, if_inside) < oddities ? if_inside : if_outside;
}
