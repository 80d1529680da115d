#include "input/json/reader.h"

#include <stdlib.h>

#include "base/text/json_tokens.h"
#include "base/text/text.h"
#include "input/json/columns.h"
#include "input/json/scan.h"
#include "input/text/footer.h"
#include "input/text/foreign.h"
#include "input/text/reader.h"

enum {
    SURVEYED_SIZE = 64 << 10,
    FACT_COUNT = 2,
    IN_LINE = HC_AT_ROW_START + 1
};

typedef struct {
    hc_text_reader text;
    hc_json_columns columns;
    size_t surveyed_count; /* of those; the others were asked for */
    hc_json_scanner scanner;
    hc_fact facts[FACT_COUNT];
} json_reader;

bool hc_starts_json_lines(const hc_text_top *top)
{
    if (!top->rest.size)
        return false;
    hc_json_cursor cursor = {top->rest.data, top->rest.data + top->rest.size, .within_line = true};
    while (hc_json_take(&cursor, '{')) {
        if (!hc_json_take(&cursor, '}'))
            return hc_json_peek(&cursor) == '"';
        cursor.within_line = false;
        hc_json_next_token(&cursor);
        cursor.within_line = true;
    }
    return cursor.at == cursor.end && !top->options->no_header && !top->options->name_count;
}

static hc_status scan(const hc_text_reader *reader, hc_view text, size_t start, hc_staging *staging, hc_error *error)
{
    const hc_json_scanner *scanner = &((const json_reader *)reader)->scanner;
    HC_TRY(hc_staging_begin(staging, scanner->selection->count, text, start, error));
    return hc_json_scan(scanner, staging, &(hc_json_fault){0}, error);
}

static size_t finish_row(const hc_text_reader *reader, hc_row_state *state, hc_view text)
{
    (void)reader;
    size_t size = hc_line_size(text);
    if (text.size)
        *state = size < text.size ? HC_AT_ROW_START : IN_LINE;
    return HC_MIN(size + 1, text.size);
}

static size_t guess_row_start(const hc_text_reader *reader, hc_view text)
{
    return finish_row(reader, &(hc_row_state){IN_LINE}, text);
}

static hc_status find_state(const hc_text_reader *reader, uint64_t offset, hc_row_state *state, hc_error *error)
{
    hc_source *source = reader->top.source;
    hc_buffer scratch = {0};
    hc_view before;
    hc_status status = source->view(source, offset - 1, 1, &scratch, &before, error);
    if (status == HC_OK)
        finish_row(reader, state, before);
    hc_buffer_free(&scratch);
    return status;
}

static bool follows_comma(hc_view line, const uint8_t *at)
{
    hc_view before = hc_trim_spaces((hc_view){line.data, (size_t)(at - line.data)});
    return before.size && before.data[before.size - 1] == ',';
}

/* Passing over the lines that show another layout would lose good rows. `text` starts with the line. */
static void advise_of_line(const hc_read_options *options, hc_view line, hc_view text, const uint8_t *fault,
                           size_t last_lines, hc_error *error)
{
    hc_view faulty = hc_view_from(line, (size_t)(fault - line.data));
    hc_json_cursor next = {line.data + line.size, text.data + text.size, .within_line = false};
    uint8_t next_start = hc_json_next_token(&next);
    bool goes_on = !faulty.size && (next_start == '"' || next_start == '}');
    bool follows_object = faulty.size && fault > line.data && fault[-1] == '}' && *fault == '{';
    if (goes_on || follows_object)
        hc_error_append(error, "\n  Put one object on each line: " HC_THROUGH_JQ("."));
    else if (hc_view_equals(faulty, hc_view_of(",")) && fault > line.data && fault[-1] == '}')
        hc_error_append(error, "\n  Take the commas off the lines' ends: sed 's/,$//' FILE | headcount count -");
    else if (hc_view_starts_with(faulty, hc_view_of("NaN")) || hc_view_starts_with(faulty, hc_view_of("Infinity")))
        hc_error_append(error, "\n  JSON has no such number. Export it as null, as with Python's allow_nan=False");
    else if (faulty.size && (*fault == '}' || *fault == ']') && follows_comma(line, fault))
        hc_error_append(error, "\n  JSON allows no comma before a closing bracket. Mend what writes the file");
    else if (line.data[0] == '#' && !options->comment)
        hc_error_append(error, "\n  If lines that start with # are comments, add --comment '#'");
    else if (hc_looks_like_footer(line))
        hc_advise_of_footer(options->skip_footer, last_lines, error);
    else
        hc_error_append(error, "\n  To pass over such rows: --on-bad-row skip");
}

static void describe_fault(const hc_json_fault *fault, hc_view line, hc_error *error)
{
    hc_json_cursor cursor = {fault->at, line.data + line.size, .within_line = true};
    hc_view key = hc_view_of("KEY");
    switch (fault->kind) {
    case HC_JSON_MALFORMED:
        hc_json_describe_fault(line, fault->at, error);
        if (cursor.at == cursor.end)
            hc_error_append(error, ": %s", hc_show(line).text);
        break;
    case HC_JSON_NO_OBJECT:
        hc_error_set(error, "the line is not a JSON object: %s", hc_show(line).text);
        break;
    case HC_JSON_DOUBLED_KEY:
        hc_error_set(error, "the row has '%s' twice: %s", hc_show(fault->path).text, hc_show(line).text);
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

/* A scan keeps no fault, so the line is scanned again. */
static hc_status fail_bad_row(const hc_text_reader *reader, hc_view text, size_t last_lines, hc_error *error)
{
    const hc_json_scanner *scanner = &((const json_reader *)reader)->scanner;
    hc_view line = {text.data, hc_line_size(text)};
    if (hc_find_zero_run(line) < line.size)
        return hc_fail_zero_run(error);
    hc_staging again = {0};
    hc_json_fault fault = {.at = line.data};
    hc_status status =
        hc_staging_begin(&again, scanner->selection->count, (hc_view){line.data, line.size + 1}, 0, error);
    if (status == HC_OK)
        status = hc_json_scan(scanner, &again, &fault, error);
    hc_staging_free(&again);
    HC_TRY(status);
    describe_fault(&fault, line, error);
    if (fault.kind < HC_JSON_OBJECT_AS_VALUE)
        advise_of_line(scanner->options, line, text, fault.at, last_lines, error);
    return HC_BAD_INPUT;
}

static const hc_text_format json_format = {.scan = scan,
                                           .guess_row_start = guess_row_start,
                                           .finish_row = finish_row,
                                           .find_state = find_state,
                                           .fail_bad_row = fail_bad_row};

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
    *scanner = (hc_json_scanner){.selection = selection, .options = json->text.top.options};
    scanner->has_met = calloc(selection->count, sizeof *scanner->has_met);
    if (!scanner->has_met)
        return hc_fail_no_memory(error);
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

/* The lines that start within SURVEYED_SIZE, so that the result does not depend on how the text arrives. */
static hc_status survey_first_lines(json_reader *json, hc_error *error)
{
    hc_text_top *top = &json->text.top;
    size_t size = SURVEYED_SIZE;
    do {
        HC_TRY(hc_top_look_ahead(top, 2 * size, error));
        size = HC_MIN(size, top->rest.size);
        size += hc_line_size(hc_view_from(top->rest, size));
    } while (size == top->rest.size && !top->ended && size < HC_MAX_ROW_SIZE);
    HC_TRY(hc_json_columns_find(&json->columns, (hc_view){top->rest.data, size}, error));
    json->surveyed_count = json->columns.count;
    show_columns(json);
    return HC_OK;
}

hc_status hc_json_reader_create(hc_text_top *top, hc_reader **reader, hc_error *error)
{
    json_reader *json = calloc(1, sizeof *json);
    if (!json)
        return hc_fail_no_memory(error);
    json->facts[0] = (hc_fact){"format", "jsonl", 0};
    json->facts[1] = (hc_fact){"compression", top->compression, 0};
    json->text.base = (hc_reader){.facts = json->facts,
                                  .fact_count = FACT_COUNT,
                                  .add_field = add_field,
                                  .has_met = has_met,
                                  .select = select_fields,
                                  .destroy = destroy};
    hc_text_reader_init(&json->text, &json_format, top);
    hc_status status = survey_first_lines(json, error);
    if (status != HC_OK) {
        destroy(&json->text.base);
        return status;
    }
    *reader = &json->text.base;
    return HC_OK;
}
