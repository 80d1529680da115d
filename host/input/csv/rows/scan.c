/* The text is indexed in strips that stay in the first-level cache. The index alone is enough for an ordinary row; any
 * other goes before the state machine. */
#include "input/csv/rows/scan.h"

#include "input/csv/rows/sieve.h"
#include "input/text/words.h"

enum {
    SHORTEST_STRIP = HC_CSV_LONGEST_SIEVED,
    LONGEST_STRIP = 256 << 10,
    FEWEST_ROWS_IN_STRIP = 16 /* a strip's unfinished row is indexed twice */
};

/* Rows that the index has found in order. */
typedef struct {
    const uint8_t *strip;
    const uint32_t *marks; /* from the first row's; the one before it lies before that row */
    size_t count;
    bool has_escapes;
    bool has_quoted_line_end;
} row_run;

/* `end` is the row's last mark. */
static hc_view row_ending_at(const hc_csv_scanner *scanner, const uint8_t *strip, const uint32_t *end)
{
    hc_view up_to_end = {strip, *end};
    return hc_view_from(up_to_end, hc_skip_line_ends(up_to_end, (uint32_t)(*(end - scanner->marks_in_row) + 1)));
}

/* Not inlined, since few rows come here. */
__attribute__((noinline)) static bool repeats_header(const hc_csv_scanner *scanner, const uint8_t *strip,
                                                     const uint32_t *end)
{
    return hc_csv_repeats_header(&scanner->layout->header, row_ending_at(scanner, strip, end));
}

/* How many of the run's first rows surely count. A row is in doubt if it repeats the header, may be blank, or has
 * something in the fields past the header's. */
static size_t count_sure_rows(const hc_csv_scanner *scanner, const hc_staging *staging, const row_run *run)
{
    const hc_csv_layout *layout = scanner->layout;
    const uint8_t *strip = run->strip;
    const size_t stride = scanner->marks_in_row;
    const uint32_t *ends = run->marks + stride - 1;
    /* The bytes before a row's end, and before a field's, are read unchecked. */
    if (strip + ends[0] < staging->text.data + HC_CSV_TAIL_SIZE || strip + run->marks[0] == staging->text.data)
        return 0;
    const size_t extra_fields = layout->usual_fields - HC_MIN(layout->usual_fields, layout->most_fields);
    const bool is_list = layout->usual_fields == 1;
    size_t row = 0;
    if (!extra_fields && !is_list) {
#pragma GCC unroll 4
        for (; row < run->count; row++, ends += stride)
            if (__builtin_expect(hc_csv_may_end_header(&layout->header, strip + *ends), 0) &&
                repeats_header(scanner, strip, ends))
                break;
        return row;
    }
    for (; row < run->count; row++, ends += stride)
        if ((hc_csv_may_end_header(&layout->header, strip + *ends) && repeats_header(scanner, strip, ends)) ||
            (is_list ? *(strip + *ends - 1) == ' ' : ends[0] - ends[-1] != extra_fields))
            break;
    return row;
}

/* Whether a row that fits the header is no data all the same. Not inlined, since few rows come here. */
__attribute__((noinline)) static bool is_no_data(const hc_csv_scanner *scanner, const uint8_t *strip,
                                                 const uint32_t *end)
{
    hc_view written = row_ending_at(scanner, strip, end);
    hc_csv_row row = hc_csv_read_row(&scanner->layout->dialect, written, NULL, 0);
    return hc_csv_kind_of_row(scanner, written, &row) != HC_CSV_DATA_ROW;
}

static inline bool may_mark_no_data(hc_view value, uint8_t signs)
{
    return signs && (signs & HC_CSV_SIGN_OF_REMARK || hc_is_total_word(value));
}

/* A quick look, for a row in which a field is null. */
static inline bool may_be_empty(const hc_csv_scanner *scanner, const uint8_t *strip, const uint32_t *end)
{
    const uint8_t *classes = scanner->layout->dialect.classes;
    for (uint32_t at = *(end - scanner->marks_in_row) + 1; at < *end; at++)
        if (classes[strip[at]] <= HC_CSV_COMMENT_MARK)
            return false;
    return true;
}

/* For a field that shows a sign. Empty for a null. */
static inline hc_view special_value(const hc_csv_scanner *scanner, hc_staging *staging, size_t selected, hc_view raw,
                                    bool has_escapes)
{
    /* A row's first field comes after the whole of a CRLF, and after empty lines. */
    while (hc_is_line_end(raw.data[0]) && raw.size)
        raw = hc_view_from(raw, 1);
    if (!raw.size)
        return raw;
    uint8_t last = raw.data[raw.size - 1];
    if (scanner->layout->dialect.classes[last] == HC_CSV_QUOTE && raw.data[0] == last && !has_escapes &&
        (!(scanner->signs_of_first[raw.data[1]] & HC_CSV_SPECIAL_START) || raw.size == 2))
        return (hc_view){raw.data + 1, raw.size - 2};
    if (!(hc_csv_signs_of(scanner, raw) & scanner->signs_of_column[selected]) && !has_escapes)
        return raw;
    return hc_csv_staged_value(scanner, staging, selected, raw);
}

/* Stages fields up to the first that shows one of the signs, and returns how many. `end` is the first one's mark. */
HC_ALWAYS_INLINE size_t stage_ordinary(const hc_csv_scanner *scanner, const uint8_t *strip, const uint32_t *end,
                                       size_t count, uint8_t signs, hc_view *values)
{
    const size_t stride = scanner->marks_in_row;
    size_t row = 0;
#pragma GCC unroll 4
    for (; row < count; row++, end += stride) {
        size_t start = (uint32_t)(end[-1] + 1);
        size_t stop = *end;
        /* An empty field shows the separator after it, which is special. */
        if (scanner->signs_of_first[strip[start]] & scanner->signs_of_last[*(strip + stop - 1)] & signs)
            break;
        values[row] = (hc_view){strip + start, stop - start};
    }
    return row;
}

/* Returns how many rows it has staged: it stops at one that is no data. */
HC_ALWAYS_INLINE size_t stage_values(const hc_csv_scanner *scanner, hc_staging *staging, const row_run *run,
                                     size_t selected, bool all_special)
{
    hc_staged_column *column = &staging->columns[selected];
    const uint8_t signs = scanner->signs_of_column[selected];
    const uint8_t signs_of_no_data = signs & (HC_CSV_SIGN_OF_REMARK | HC_CSV_SIGNS_OF_TOTAL);
    const size_t stride = scanner->marks_in_row;
    const uint8_t *strip = run->strip;
    const size_t mark = scanner->mark_of_field[scanner->selection->fields[selected]];
    const uint32_t *end = run->marks + mark;
    uint8_t *valid = memset(column->valid.data + column->cells, 1, run->count);
    hc_view *next_value = (hc_view *)column->values.data + column->present;

    size_t row = all_special ? 0 : stage_ordinary(scanner, strip, end, run->count, signs, next_value);
    next_value += row;
    for (end += row * stride; row < run->count; row++, end += stride) {
        uint32_t start = end[-1] + 1;
        hc_view value = {strip + start, *end - start};
        if (__builtin_expect(all_special || scanner->signs_of_first[*value.data] &
                                                scanner->signs_of_last[*(strip + *end - 1)] & signs,
                             0)) {
            const uint32_t *row_end = end - mark + stride - 1;
            uint8_t *spare = staging->spare;
            value = special_value(scanner, staging, selected, value, run->has_escapes);
            bool is_suspect = value.size ? may_mark_no_data(value, hc_csv_signs_of(scanner, value) & signs_of_no_data)
                                         : !selected && may_be_empty(scanner, strip, row_end);
            if (__builtin_expect(is_suspect, 0) && is_no_data(scanner, strip, row_end)) {
                staging->spare = spare;
                break;
            }
            if (!value.size) {
                valid[row] = 0;
                continue;
            }
        }
        *next_value++ = value;
    }
    column->cells += row;
    column->present = (size_t)(next_value - (hc_view *)column->values.data);
    return row;
}

/* Not inlined, so that its loops have the registers to themselves. */
__attribute__((noinline)) static size_t stage_column(const hc_csv_scanner *scanner, hc_staging *staging,
                                                     const row_run *run, size_t selected)
{
    return run->has_escapes && scanner->layout->dialect.escape ? stage_values(scanner, staging, run, selected, true)
                                                               : stage_values(scanner, staging, run, selected, false);
}

/* Returns how many rows it has staged: it stops at one that is no data. If a later column is the first to show that,
 * the earlier ones have gone too far, and all start again with fewer rows. */
static size_t stage_columns(const hc_csv_scanner *scanner, hc_staging *staging, row_run run)
{
    uint8_t *spare = staging->spare;
    size_t cells = staging->columns[0].cells;
    for (size_t i = 0; i < staging->column_count; i++) {
        size_t rows = stage_column(scanner, staging, &run, i);
        bool has_gone_too_far = i && rows < run.count;
        run.count = rows;
        if (has_gone_too_far) {
            hc_staging_cut(staging, cells);
            staging->spare = spare;
            i = SIZE_MAX;
        }
    }
    return run.count;
}

static void pass_rows(const hc_csv_scanner *scanner, row_run *run, size_t rows)
{
    run->marks += rows * scanner->marks_in_row;
    run->count -= rows;
}

/* How many of the run's first rows have no quoted field that runs over whole rows. */
static size_t count_unswallowed_rows(const hc_csv_scanner *scanner, const row_run *run, size_t rows)
{
    const uint32_t *end = run->marks + scanner->marks_in_row - 1;
    for (size_t row = 0; row < rows; row++, end += scanner->marks_in_row)
        if (hc_csv_lines_look_like_rows(scanner->layout, row_ending_at(scanner, run->strip, end)))
            return row;
    return rows;
}

/* A row that is in doubt, or is no data, goes before the state machine. */
static hc_status stage_rows(const hc_csv_scanner *scanner, hc_staging *staging, row_run run, hc_error *error)
{
    HC_TRY(hc_staging_reserve(staging, run.count, error));
    for (size_t sure = 0; run.count && !staging->met_bad_row;) {
        if (!sure) {
            sure = count_sure_rows(scanner, staging, &run);
            if (run.has_quoted_line_end && scanner->distrusts_quotes)
                sure = count_unswallowed_rows(scanner, &run, sure);
        }
        row_run first = run;
        first.count = sure;
        size_t rows = sure ? stage_columns(scanner, staging, first) : 0;
        if (rows) {
            pass_rows(scanner, &run, rows);
            staging->end = hc_skip_line_ends(staging->text, (size_t)(run.strip - staging->text.data) + run.marks[-1]);
        } else {
            HC_TRY(hc_csv_stage_row(scanner, staging, error));
            pass_rows(scanner, &run, ++rows);
        }
        sure -= HC_MIN(sure, rows);
    }
    return HC_OK;
}

/* The first line that starts with the mark, in quotes or not; or the text's size. */
static size_t find_comment(hc_view text, uint8_t mark)
{
    size_t at = mark ? hc_find_byte(text, 0, mark) : text.size;
    while (at && at < text.size && !hc_is_line_end(text.data[at - 1]))
        at = hc_find_byte(text, at + 1, mark);
    return at;
}

/* The index knows neither comments nor zero runs, so it stops before them.
 * Once the sieve has declined a strip, `tidy` is false: the next ones are likely to be like it. */
static hc_status scan_strip(const hc_csv_scanner *scanner, hc_staging *staging, size_t size, bool *tidy,
                            hc_csv_index *index, hc_error *error)
{
    hc_view strip = {staging->text.data + staging->end, size};
    strip.size = find_comment(strip, scanner->layout->dialect.comment);
    HC_TRY(hc_buffer_reserve(&staging->marks, (1 + size + HC_CSV_INDEX_SLACK) * sizeof(uint32_t), error));
    index->marks = (uint32_t *)staging->marks.data + 1;
    index->marks[-1] = UINT32_MAX; /* one before offset 0 */
    *tidy =
        *tidy && hc_csv_sieve_text(scanner->options->isa, &scanner->layout->dialect, scanner->pattern, strip, index);
    if (!*tidy)
        hc_csv_index_text(scanner->options->isa, &scanner->layout->dialect, scanner->pattern, strip, index);
    size_t stop = hc_find_zero_run(strip); /* only now, when the strip is in the cache */
    while (index->mark_count && index->marks[index->mark_count - 1] >= stop)
        index->mark_count--;
    index->stopped |= stop < size;
    assert(index->mark_count <= size);
    size_t rows = index->mark_count / scanner->marks_in_row;
    return stage_rows(scanner, staging,
                      (row_run){strip.data, index->marks, rows, index->has_escapes, index->has_quoted_line_end}, error);
}

hc_status hc_csv_scan(const hc_csv_scanner *scanner, hc_staging *staging, hc_error *error)
{
    hc_view text = staging->text;
    size_t strip_size = SHORTEST_STRIP;
    bool tidy = true;
    while (staging->end < text.size && !staging->met_bad_row) {
        size_t left = text.size - staging->end;
        hc_csv_index index;
        HC_TRY(scan_strip(scanner, staging, HC_MIN(strip_size, left), &tidy, &index, error));
        size_t rows = index.mark_count / scanner->marks_in_row;
        if (staging->met_bad_row || (!index.stopped && strip_size >= left))
            break;
        if (index.stopped || (!rows && strip_size == LONGEST_STRIP)) {
            size_t before = staging->end;
            HC_TRY(hc_csv_stage_row(scanner, staging, error));
            if (staging->end == before)
                break;
        } else if (rows < FEWEST_ROWS_IN_STRIP && strip_size < LONGEST_STRIP) {
            strip_size *= 4;
        }
    }
    return HC_OK;
}
