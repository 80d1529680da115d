/* The text is indexed in strips that stay in the first-level cache. The index alone settles an ordinary row; any other
 * goes before the state machine. */
#include "input/csv/scan.h"

#include <stdlib.h>

#include "base/text.h"

enum {
    SHORTEST_STRIP = 16 << 10,
    LONGEST_STRIP = 256 << 10,
    FEWEST_ROWS_IN_STRIP = 16, /* a strip's unfinished row is indexed twice */
    TAIL_SIZE = sizeof(uint64_t)
};

typedef struct {
    hc_csv_scanner plan;
    hc_view text;
    hc_csv_staging *staging;
} scan;

/* Rows that the index has found in order. */
typedef struct {
    const uint8_t *strip;
    const uint32_t *marks; /* from the first row's; the one before it lies before that row */
    size_t count;
    bool has_escapes;
} row_run;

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

hc_status hc_csv_scanner_init(hc_csv_scanner *scanner, const hc_csv_layout *layout, const hc_selection *selection,
                              const hc_read_options *options, hc_error *error)
{
    size_t fields = layout->usual_fields;
    *scanner = (hc_csv_scanner){layout,
                                selection,
                                options,
                                calloc(fields + HC_CSV_BLOCK, sizeof(hc_csv_rhythm)),
                                calloc(fields, sizeof(uint32_t)),
                                0};
    if (!scanner->rhythm || !scanner->mark_of_field)
        return hc_fail_no_memory(error);
    number_marks(scanner);
    hc_csv_rhythm next = {0};
    for (size_t place = fields + (size_t)2 * HC_CSV_BLOCK; place-- > 0;) {
        next.field = place % fields;
        next.row_ends = next.row_ends << 1 | (next.field == fields - 1);
        next.wanted = next.wanted << 1 | (scanner->mark_of_field[next.field] != UINT32_MAX);
        if (place < fields + HC_CSV_BLOCK)
            scanner->rhythm[place] = next;
    }
    return HC_OK;
}

void hc_csv_scanner_free(hc_csv_scanner *scanner)
{
    free(scanner->rhythm);
    free(scanner->mark_of_field);
}

static hc_status begin(const scan *job, size_t start, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    size_t count = job->plan.selection->count;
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
    return hc_buffer_reserve(&staging->raw_fields, job->plan.layout->least_fields * sizeof(hc_view), error);
}

static hc_status reserve_rows(const scan *job, size_t more, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    for (size_t i = 0; i < job->plan.selection->count; i++) {
        hc_csv_column *column = &staging->columns[i];
        HC_TRY(hc_buffer_reserve(&column->values, (column->present + more) * sizeof(hc_view), error));
        HC_TRY(hc_buffer_reserve(&column->valid, staging->rows + more, error));
    }
    return HC_OK;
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
    if (hc_view_equals(hc_trim_spaces(raw), hc_view_of("\\N")))
        return (hc_view){raw.data, 0};
    hc_view value = hc_csv_field_value(&job->plan.layout->dialect, raw, &job->staging->spare);
    return is_null_text(job->plan.options, value) ? (hc_view){raw.data, 0} : value;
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
    if (is_header(job->plan.layout, written)) {
        staging->repeated_header = HC_MIN(staging->repeated_header, start);
        return false;
    }
    if (hc_csv_row_fits(job->plan.layout, row))
        return true;
    if (!job->plan.options->skip_bad_rows) {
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
    hc_csv_row row = hc_csv_read_row(&job->plan.layout->dialect, hc_csv_from(job->text, start), raw_fields,
                                     job->plan.layout->least_fields);
    if (row.ended_in != HC_CSV_ROW_START)
        return HC_OK;
    staging->end = hc_csv_skip_line_ends(job->text, start + row.size);
    if (!admit_row(job, start, &row))
        return HC_OK;

    HC_TRY(reserve_rows(job, 1, error));
    for (size_t i = 0; i < job->plan.selection->count; i++) {
        hc_csv_column *column = &staging->columns[i];
        hc_view value = value_of(job, raw_fields[job->plan.selection->fields[i]]);
        column->valid.data[staging->rows] = value.size != 0;
        if (value.size)
            ((hc_view *)column->values.data)[column->present++] = value;
    }
    staging->rows++;
    return HC_OK;
}

hc_status hc_csv_scan_plainly(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                              hc_error *error)
{
    const scan job = {*scanner, text, staging};
    HC_TRY(begin(&job, start, error));
    for (size_t before = HC_CSV_NOWHERE; staging->end != before && !staging->met_bad_row;) {
        before = staging->end;
        HC_TRY(scan_row(&job, error));
    }
    return HC_OK;
}

size_t hc_csv_find_staged_row(const hc_csv_scanner *scanner, hc_view text, size_t start, size_t row)
{
    const scan job = {*scanner, text, &(hc_csv_staging){0}};
    while ((start = hc_csv_skip_line_ends(text, start)) < text.size) {
        hc_csv_row found = hc_csv_read_row(&scanner->layout->dialect, hc_csv_from(text, start), NULL, 0);
        if (admit_row(&job, start, &found) && row-- == 0)
            break;
        start += found.size;
    }
    return start;
}

/* How many of the run's first rows surely count. A row is in doubt if it ends as the header does, may be blank, or has
 * something in the fields past the header's. */
static size_t count_sure_rows(const scan *job, const row_run *run)
{
    const hc_csv_layout *layout = job->plan.layout;
    const size_t stride = job->plan.marks_in_row;
    const uint32_t *end = run->marks + stride - 1;
    if (run->strip + *end < job->text.data + TAIL_SIZE)
        return 0;
    uint64_t mask = 0;
    uint64_t header_tail = !layout->header.size;
    for (size_t i = layout->header.size - HC_MIN(layout->header.size, TAIL_SIZE); i < layout->header.size; i++) {
        mask = mask >> 8 | UINT64_C(0xff) << 56;
        header_tail = header_tail >> 8 | (uint64_t)layout->header.data[i] << 56;
    }
    const uint64_t blank_tail = layout->usual_fields == 1 ? ' ' : UINT64_MAX;
    const size_t extra_fields = layout->usual_fields - HC_MIN(layout->usual_fields, layout->most_fields);
    size_t row = 0;
    for (; row < run->count; row++, end += stride) {
        uint64_t tail = hc_load_le64(run->strip + *end - TAIL_SIZE);
        if ((tail & mask) == header_tail || tail >> 56 == blank_tail ||
            (extra_fields && *end - end[-1] != extra_fields))
            break;
    }
    return row;
}

static hc_view unusual_value(const scan *job, hc_view raw)
{
    size_t line_ends = hc_csv_skip_line_ends(raw, 0);
    return value_of(job, hc_csv_from(raw, line_ends));
}

static void stage_column(const scan *job, const row_run *run, size_t selected)
{
    /* A field with none of these at either end is its own value. */
    static const bool is_special[256] = {[' '] = true, ['"'] = true, ['\\'] = true, ['\n'] = true, ['\r'] = true};
    hc_csv_column *column = &job->staging->columns[selected];
    const size_t stride = job->plan.marks_in_row;
    const uint8_t *strip = run->strip;
    const uint32_t *end = run->marks + job->plan.mark_of_field[job->plan.selection->fields[selected]];
    const bool doubt_all = job->plan.options->null_text_count || (run->has_escapes && job->plan.layout->dialect.escape);
    uint8_t *valid = memset(column->valid.data + job->staging->rows, 1, run->count);
    hc_view *next_value = (hc_view *)column->values.data + column->present;

    for (const uint8_t *after = valid + run->count; valid < after; valid++, end += stride) {
        uint32_t start = end[-1] + 1;
        hc_view value = {strip + start, *end - start};
        if (is_special[value.data[0]] | is_special[value.data[value.size - 1]] | doubt_all) {
            /* A row's first field follows the CR of a CRLF. */
            value = hc_csv_from(value, value.size && value.data[0] == '\n');
            if (value.data[0] == '"' && value.data[value.size - 1] == '"' && !(doubt_all | run->has_escapes))
                value = (hc_view){value.data + 1, value.size - 2};
            else if (value.size && (is_special[value.data[0]] | is_special[value.data[value.size - 1]] | doubt_all))
                value = unusual_value(job, value);
        }
        if (value.size)
            *next_value++ = value;
        else
            *valid = 0;
    }
    column->present = (size_t)(next_value - (hc_view *)column->values.data);
}

static void pass_rows(const scan *job, row_run *run, size_t rows)
{
    run->marks += rows * job->plan.marks_in_row;
    run->count -= rows;
}

static hc_status stage_rows(const scan *job, row_run run, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    HC_TRY(reserve_rows(job, run.count, error));
    while (run.count && !staging->met_bad_row) {
        row_run sure = run;
        sure.count = count_sure_rows(job, &run);
        if (!sure.count) {
            HC_TRY(scan_row(job, error));
            pass_rows(job, &run, 1);
            continue;
        }
        for (size_t i = 0; i < job->plan.selection->count; i++)
            stage_column(job, &sure, i);
        staging->rows += sure.count;
        pass_rows(job, &run, sure.count);
        staging->end = hc_csv_skip_line_ends(job->text, (size_t)(run.strip - job->text.data) + run.marks[-1]);
    }
    return HC_OK;
}

static hc_status scan_strip(const scan *job, size_t size, hc_csv_index *index, hc_error *error)
{
    hc_csv_staging *staging = job->staging;
    hc_view strip = {job->text.data + staging->end, size};
    HC_TRY(hc_buffer_reserve(&staging->marks, (1 + size + HC_CSV_INDEX_SLACK) * sizeof(uint32_t), error));
    index->marks = (uint32_t *)staging->marks.data + 1;
    index->marks[-1] = UINT32_MAX; /* one before offset 0 */
    hc_csv_index_text(job->plan.options->isa, &job->plan.layout->dialect, job->plan.rhythm, strip, index);
    size_t rows = index->mark_count / job->plan.marks_in_row;
    return stage_rows(job, (row_run){strip.data, index->marks, rows, index->has_escapes}, error);
}

hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_view text, size_t start, hc_csv_staging *staging,
                      hc_error *error)
{
    const scan job = {*scanner, text, staging};
    HC_TRY(begin(&job, start, error));
    size_t strip_size = SHORTEST_STRIP;
    while (staging->end < text.size && !staging->met_bad_row) {
        size_t left = text.size - staging->end;
        hc_csv_index index;
        HC_TRY(scan_strip(&job, HC_MIN(strip_size, left), &index, error));
        size_t rows = index.mark_count / scanner->marks_in_row;
        if (staging->met_bad_row || (!index.stopped && strip_size >= left))
            break;
        if (index.stopped || (!rows && strip_size == LONGEST_STRIP)) {
            size_t before = staging->end;
            HC_TRY(scan_row(&job, error));
            if (staging->end == before)
                break;
        } else if (rows < FEWEST_ROWS_IN_STRIP && strip_size < LONGEST_STRIP) {
            strip_size *= 4;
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
    hc_buffer_free(&staging->rewritten);
    hc_buffer_free(&staging->raw_fields);
    hc_buffer_free(&staging->marks);
    *staging = (hc_csv_staging){0};
}
