#include "input/json/reader.h"

#include <stdlib.h>

#include "base/text/json_tokens.h"
#include "input/json/columns.h"
#include "input/json/scan.h"
#include "input/text/footer.h"
#include "input/text/reader.h"

enum {
    FACT_COUNT = 2
};

typedef struct {
    hc_text_reader text;
    hc_json_columns columns;
    size_t surveyed_count; /* of those; the others were asked for */
    hc_json_scanner scanner;
    hc_view border; /* of two rows, as hc_json_find_border gives it */
    hc_fact facts[FACT_COUNT];
} json_reader;

static hc_json_layout layout_of(const hc_text_reader *reader)
{
    return ((const json_reader *)reader)->scanner.layout;
}

static size_t size_of_first_remarks(const hc_text_top *top)
{
    hc_view head = hc_top_head(top, 0);
    hc_view rest = head;
    for (size_t size; rest.size && hc_json_is_remark((hc_view){rest.data, size = hc_line_size(rest)});)
        rest = hc_view_from(rest, hc_skip_line_ends(rest, size));
    return head.size - rest.size;
}

hc_status hc_starts_json(hc_text_top *top, bool *is_json, hc_error *error)
{
    HC_TRY(hc_top_read_head(top, 0, error));
    hc_view head = top->rest.size ? hc_top_head(top, size_of_first_remarks(top)) : top->rest;
    /* Braces without a key may be a list's values. */
    bool is_list =
        (top->options->no_header || top->options->name_count) && head.size && !memchr(head.data, '"', head.size);
    *is_json = head.size && !is_list && hc_json_starts(head);
    return HC_OK;
}

static hc_status scan(const hc_text_reader *reader, hc_view text, size_t start, hc_staging *staging, hc_error *error)
{
    const hc_json_scanner *scanner = &((const json_reader *)reader)->scanner;
    HC_TRY(hc_staging_begin(staging, scanner->selection->count, text, start, error));
    return hc_json_scan(scanner, staging, &(hc_json_fault){0}, error);
}

static size_t finish_row(const hc_text_reader *reader, hc_row_state *state, hc_view text)
{
    return hc_json_finish_row(layout_of(reader), state, text);
}

static size_t find_line_start(const hc_text_reader *reader, hc_view text)
{
    return finish_row(reader, &(hc_row_state){HC_AT_ROW_START}, text);
}

static size_t guess_object_end(const hc_text_reader *reader, hc_view text)
{
    hc_view border = ((const json_reader *)reader)->border;
    const uint8_t *found = border.size ? memmem(text.data, text.size, border.data, border.size) : NULL;
    return found ? (size_t)(found - text.data) + 1 : text.size;
}

static hc_status find_state(const hc_text_reader *reader, uint64_t offset, hc_row_state *state, hc_error *error)
{
    hc_source *source = reader->top.source;
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view before;
    HC_TRY(source->view(source, offset - 1, 1, &scratch, &before, error));
    finish_row(reader, state, before);
    return HC_OK;
}

static hc_status check_row_may_end(const hc_text_reader *reader, hc_row_state state, hc_view row, hc_error *error)
{
    if (!hc_json_is_in_object(state))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "the JSON is cut short, or lacks a closing bracket: %s",
                   hc_show(hc_view_from(row, hc_json_skip_gap(layout_of(reader), row, 0))).text);
}

/* JSON has no footer, but an array's end shows that the file is whole. */
static hc_status find_footer(const hc_text_reader *reader, hc_view tail, bool starts_with_row, size_t *start,
                             hc_error *error)
{
    (void)starts_with_row;
    *start = tail.size;
    if (layout_of(reader) != HC_JSON_ARRAYS)
        return HC_OK;
    hc_view line = hc_take_last_line(&tail);
    while (line.size && hc_json_is_remark(line))
        line = hc_take_last_line(&tail);
    if (line.size && line.data[line.size - 1] == ']')
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "the JSON array is not closed, so the file is cut short\n  Copy or write it again");
}

/* Passing over the lines of an indented object would lose a good row. `text` starts with the line. */
static void advise_of_line(const hc_read_options *options, hc_view line, hc_view text, const uint8_t *fault,
                           hc_error *error)
{
    hc_json_cursor next = {line.data + line.size, text.data + text.size, .within_line = false};
    uint8_t next_start = hc_json_next_token(&next);
    bool goes_on = fault == line.data + line.size;
    bool ends_in_new_row = line.size == 1 || (line.size > 1 && memcmp(line.data + line.size - 2, "}{", 2) == 0);
    if (goes_on && (next_start == '"' || next_start == '}' || ends_in_new_row))
        hc_error_append(error, "\n  The first rows have one object on each line, so all must. If files were joined, "
                               "give them as separate inputs");
    else if (line.data[0] == '#' && !options->comment)
        hc_error_append(error, "\n  If lines that start with # are comments, add --comment '#'");
    else
        hc_error_append(error, "\n  To pass over such rows: --on-bad-row skip");
}

static void describe_fault(const hc_json_fault *fault, hc_view line, hc_error *error)
{
    hc_json_cursor cursor = {fault->at, line.data + line.size, .within_line = false};
    hc_view key = hc_view_of("KEY");
    switch (fault->kind) {
    case HC_JSON_MALFORMED:
        hc_json_describe_fault(line, fault->at, error);
        if (cursor.at == cursor.end)
            hc_error_append(error, ": %s", hc_show(line).text);
        break;
    case HC_JSON_NO_OBJECT:
        hc_error_set(error, "this is not a JSON object: %s", hc_show(line).text);
        break;
    case HC_JSON_DOUBLED_KEY:
        hc_error_set(error, "the row has '%s' twice: %s", hc_show(fault->path).text, hc_show(line).text);
        break;
    case HC_JSON_MALFORMED_IN_STRING:
        hc_error_set(error, "'%s' leads into a string whose JSON is not valid: %s", hc_show(fault->path).text,
                     hc_show((hc_view){fault->at, (size_t)(cursor.end - fault->at)}).text);
        break;
    case HC_JSON_LIST_IN_WALK:
        hc_error_set(error, "'%s' leads to a list, and within a string or after ['...'] a path gives one value",
                     hc_show(fault->path).text);
        break;
    case HC_JSON_OBJECT_AS_VALUE:
        if (!hc_json_pass_key(&cursor, &key, &(bool){false}))
            key = hc_view_of("KEY");
        hc_error_set(error, "'%s' is an object, not a value\n  Name one of its keys, as in %s.%s",
                     hc_show(fault->path).text, hc_show(fault->path).text, hc_show(key).text);
        break;
    case HC_JSON_LIST_IN_ROW:
        hc_error_set(error, "'%s' is a list, and --by, --key and --where need one value in each row",
                     hc_show(fault->path).text);
        break;
    }
}

/* A scan keeps no fault, so the row is scanned again. */
static hc_status fail_bad_row(const hc_text_reader *reader, hc_view text, size_t last_lines, hc_error *error)
{
    const hc_json_scanner *scanner = &((const json_reader *)reader)->scanner;
    (void)last_lines;
    hc_view row = {text.data, finish_row(reader, &(hc_row_state){HC_AT_ROW_START}, text)};
    hc_view line = {row.data, row.size - hc_is_line_end(row.data[row.size - 1])};
    if (hc_find_zero_run(line) < line.size)
        return hc_fail_zero_run(error);
    HC_SCOPED(hc_staging) again = {0};
    hc_json_fault fault = {.at = line.data};
    HC_TRY(hc_staging_begin(&again, scanner->selection->count, row, 0, error));
    HC_TRY(hc_json_scan(scanner, &again, &fault, error));
    describe_fault(&fault, line, error);
    if (fault.kind < HC_JSON_OBJECT_AS_VALUE && scanner->layout == HC_JSON_LINES)
        advise_of_line(scanner->options, line, text, fault.at, error);
    return HC_BAD_INPUT;
}

static const hc_text_format lines_format = {scan,       find_line_start, finish_row,
                                            find_state, fail_bad_row,    .find_footer = find_footer};
static const hc_text_format objects_format = {
    scan, guess_object_end, finish_row, NULL, fail_bad_row, check_row_may_end, .find_footer = find_footer};

static void show_columns(json_reader *json)
{
    json->text.base.fields = hc_json_fields(&json->columns);
    json->text.base.field_count = json->columns.count;
}

static hc_status add_field(hc_reader *reader, hc_view name, hc_error *error)
{
    json_reader *json = (json_reader *)reader;
    hc_status status = hc_json_columns_add(&json->columns, name, error);
    show_columns(json);
    return status;
}

static bool has_met(const hc_reader *reader, size_t selected)
{
    return ((const json_reader *)reader)->scanner.has_met[selected];
}

static hc_status select_fields(hc_reader *reader, const hc_selection *selection, hc_error *error)
{
    json_reader *json = (json_reader *)reader;
    hc_json_scanner *scanner = &json->scanner;
    scanner->selection = selection;
    HC_TRY_ALLOC(scanner->has_met = calloc(selection->count, sizeof *scanner->has_met), error);
    for (size_t i = 0; i < selection->count; i++)
        scanner->has_met[i] = selection->fields[i] < json->surveyed_count;
    hc_status status = hc_json_paths_init(&scanner->paths, reader->fields, selection, error);
    if (status != HC_OK)
        return hc_top_fail(&json->text.top, status, error);
    return hc_text_reader_start(&json->text, selection, error);
}

static void destroy(hc_reader *reader)
{
    json_reader *json = (json_reader *)reader;
    hc_text_reader_free(&json->text);
    hc_json_paths_free(&json->scanner.paths);
    free(json->scanner.has_met);
    hc_json_columns_free(&json->columns);
    free(json);
}

/* The rows that start within the head, so that the result does not depend on how the text arrives. */
static hc_status survey_first_rows(json_reader *json, hc_error *error)
{
    hc_text_top *top = &json->text.top;
    hc_json_layout layout = json->scanner.layout;
    size_t size = 0;
    for (hc_row_state state = HC_AT_ROW_START; (size < HC_TEXT_HEAD_SIZE || state) && size < HC_MAX_ROW_SIZE;) {
        if (size == top->rest.size)
            HC_TRY(hc_top_look_ahead(top, 2 * size, error));
        if (size == top->rest.size)
            break;
        size += hc_json_finish_row(layout, &state, hc_view_from(top->rest, size));
    }
    HC_TRY(hc_json_columns_find(&json->columns, layout, (hc_view){top->rest.data, size}, error));
    json->border = layout == HC_JSON_LINES ? (hc_view){0} : hc_json_find_border(layout, top->rest);
    json->surveyed_count = json->columns.count;
    show_columns(json);
    return HC_OK;
}

hc_status hc_json_reader_create(hc_text_top *top, hc_reader **reader, hc_error *error)
{
    hc_top_pass_non_rows(top, size_of_first_remarks(top), "above the rows");
    HC_TRY(hc_top_read_head(top, 0, error));
    hc_json_layout layout = hc_json_layout_of(hc_top_head(top, 0));
    json_reader *json = HC_TRY_ALLOC(calloc(1, sizeof *json), error);
    json->scanner = (hc_json_scanner){.layout = layout, .options = top->options};
    json->facts[0] = (hc_fact){"format", layout == HC_JSON_LINES ? "jsonl" : "json", 0};
    json->facts[1] = (hc_fact){"compression", top->compression, 0};
    json->text.base = (hc_reader){.facts = json->facts,
                                  .fact_count = FACT_COUNT,
                                  .add_field = add_field,
                                  .has_met = has_met,
                                  .select = select_fields,
                                  .destroy = destroy};
    hc_text_reader_init(&json->text, layout == HC_JSON_LINES ? &lines_format : &objects_format, top);
    hc_status status = survey_first_rows(json, error);
    if (status != HC_OK) {
        destroy(&json->text.base);
        return status;
    }
    *reader = &json->text.base;
    return HC_OK;
}
