#include "input/csv/reader.h"

#include <stdlib.h>

#include "input/csv/header.h"
#include "input/csv/rows/non_rows.h"
#include "input/csv/rows/scan.h"
#include "input/text/reader.h"

enum {
    FACT_COUNT = 5
};

typedef struct {
    hc_text_reader text;
    hc_csv_header header;
    hc_csv_scanner scanner;
    hc_fact facts[FACT_COUNT];
    hc_shown separator;
} csv_reader;

static const hc_csv_layout *layout_of(const hc_text_reader *reader)
{
    return &((const csv_reader *)reader)->header.layout;
}

static hc_status scan(const hc_text_reader *reader, hc_view text, size_t start, hc_staging *staging, hc_error *error)
{
    const hc_csv_scanner *scanner = &((const csv_reader *)reader)->scanner;
    HC_TRY(hc_staging_begin(staging, scanner->selection->count, text, start, error));
    return hc_csv_scan(scanner, staging, error);
}

static size_t guess_row_start(const hc_text_reader *reader, hc_view text)
{
    return hc_csv_guess_row_start(layout_of(reader), text);
}

_Static_assert((hc_row_state)HC_CSV_ROW_START == HC_AT_ROW_START, "the grammar's states are the format's");

static size_t finish_row(const hc_text_reader *reader, hc_row_state *state, hc_view text)
{
    return hc_csv_finish_row(&layout_of(reader)->dialect, state, text);
}

static hc_status find_state(const hc_text_reader *reader, uint64_t offset, hc_row_state *state, hc_error *error)
{
    const hc_text_top *top = &reader->top;
    return hc_csv_find_state(top->source, &layout_of(reader)->dialect, top->place.offset, offset, state, error);
}

static hc_status fail_bad_row(const hc_text_reader *reader, hc_view text, size_t last_lines, hc_error *error)
{
    return hc_csv_fail_bad_row(layout_of(reader), &reader->top, text, last_lines, error);
}

static hc_status check_row_may_end(const hc_text_reader *reader, hc_row_state state, hc_view row, hc_error *error)
{
    return hc_csv_check_row_may_end(layout_of(reader), &reader->top, state, row, error);
}

static hc_status find_footer(const hc_text_reader *reader, hc_view tail, bool starts_with_row, size_t *start,
                             hc_error *error)
{
    (void)error;
    const hc_text_top *top = &reader->top;
    *start = top->options->keep_rows ? tail.size : starts_with_row ? 0 : hc_line_size(tail);
    *start += hc_csv_find_footer(layout_of(reader), hc_top_head(top, 0), hc_view_from(tail, *start));
    return HC_OK;
}

static bool learn_from_head(hc_text_reader *reader, const hc_staging *head)
{
    return hc_csv_scanner_learn(&((csv_reader *)reader)->scanner, head);
}

static const hc_text_format csv_format = {scan,         guess_row_start,   finish_row,  find_state,
                                          fail_bad_row, check_row_may_end, find_footer, learn_from_head};

static hc_status select_fields(hc_reader *reader, const hc_selection *selection, hc_error *error)
{
    csv_reader *csv = (csv_reader *)reader;
    const hc_text_top *top = &csv->text.top;
    const hc_csv_header *header = &csv->header;
    if (header->verdict.is_ambiguous) {
        *error = header->verdict.advice;
        error->message[0] = (char)(error->message[0] | 0x20); /* it starts with a word, and now follows the place */
        hc_name_place(top->source->name, header->line, error);
        return HC_BAD_INPUT;
    }
    if (!header->field_count)
        return HC_OK;
    csv->text.traits = header->layout.dialect.delimiter == ';' ? HC_TRAIT_SEMICOLONS : 0;
    HC_TRY(hc_csv_scanner_init(&csv->scanner, &header->layout, selection, top->options, error));
    return hc_text_reader_start(&csv->text, selection, error);
}

static void destroy(hc_reader *reader)
{
    csv_reader *csv = (csv_reader *)reader;
    hc_text_reader_free(&csv->text);
    hc_csv_scanner_free(&csv->scanner);
    hc_csv_header_free(&csv->header);
    free(csv);
}

static void describe(csv_reader *csv)
{
    const hc_csv_header *header = &csv->header;
    const hc_csv_dialect *dialect = &header->layout.dialect;
    csv->separator = hc_csv_delimiter_name(dialect->delimiter);
    csv->facts[0] = (hc_fact){"format", "csv", 0};
    csv->facts[1] = (hc_fact){"compression", csv->text.top.compression, 0};
    csv->facts[2] = (hc_fact){"separator", csv->separator.text, 0};
    csv->facts[3] = (hc_fact){"header_line", NULL, header->verdict.is_header ? header->line : 0};
    csv->facts[4] = (hc_fact){"quoting", dialect->escape ? "escapes" : dialect->quote ? "RFC 4180" : "none", 0};
    hc_reader *base = &csv->text.base;
    base->facts = csv->facts;
    base->fact_count = FACT_COUNT;
    base->fields = header->fields;
    base->field_count = header->field_count;
    base->advice = header->verdict.advice.message[0] ? header->verdict.advice.message : NULL;
    base->doubts_header = header->verdict.is_ambiguous;
}

hc_status hc_csv_reader_create(hc_text_top *top, hc_reader **reader, hc_error *error)
{
    csv_reader *csv = HC_TRY_ALLOC(calloc(1, sizeof *csv), error);
    csv->text.base = (hc_reader){.select = select_fields, .destroy = destroy};
    hc_text_reader_init(&csv->text, &csv_format, top);
    hc_status status = hc_csv_header_read(&csv->text.top, &csv->header, error);
    if (status != HC_OK) {
        destroy(&csv->text.base);
        return status;
    }
    describe(csv);
    *reader = &csv->text.base;
    return HC_OK;
}
