/* Tables as CSV. A batch of rows is spelled a field at a time, so that each loop meets one type, and then put together
 * row by row. */
#include <stdlib.h>
#include <unistd.h>

#include "base/text/text.h"
#include "engine/output/formats.h"

enum {
    CELLS_PER_BATCH = 1024
};

typedef struct {
    bool is_terminal;
    bool keeps_formulas;
} csv_style;

bool hc_looks_like_formula(hc_view text)
{
    double number;
    uint8_t first = text.size ? text.data[0] : 0;
    bool starts_one = first == '=' || first == '+' || first == '-' || first == '@' || first == '\t' || first == '\r';
    return starts_one && !hc_parse_real(text, &number);
}

static inline hc_text_block special_bytes(const uint8_t *text)
{
    hc_text_block bytes = *(const hc_text_block *)text;
    return (bytes == '"') | (bytes == ',') | (bytes == ';') | (bytes == '\t') | (bytes == '\n') | (bytes == '\r');
}

/* The text has padding. */
static inline bool has_special_byte(hc_view text)
{
    hc_text_block found = {0};
    size_t at = 0;
    for (; at + sizeof found < text.size; at += sizeof found)
        found |= special_bytes(text.data + at);
    return (at && hc_any_within(found, sizeof found)) || hc_any_within(special_bytes(text.data + at), text.size - at);
}

/* An empty text has quotes, and a null has none. */
static bool needs_quotes(hc_view text)
{
    return !text.size || text.data[0] == ' ' || text.data[text.size - 1] == ' ' ||
           hc_view_equals(text, hc_view_of("\\N")) || has_special_byte(text);
}

/* Whether print_text would surely leave it as it is in a file, if it has no special byte. */
static inline bool has_plain_ends(hc_view text)
{
    static const bool is_doubtful[256] = {
        [' '] = true, ['\\'] = true, ['='] = true, ['+'] = true, ['-'] = true, ['@'] = true};
    return text.size && !is_doubtful[text.data[0]] && text.data[text.size - 1] != ' ';
}

static void print_text(hc_printer *printer, hc_view text, const csv_style *style)
{
    void (*print)(hc_printer *, hc_view) = style->is_terminal ? hc_print_escaped : hc_print_bytes;
    bool quoted = needs_quotes(text);
    if (quoted)
        hc_print_byte(printer, '"');
    if (!style->keeps_formulas && hc_looks_like_formula(text))
        hc_print_byte(printer, '\'');
    for (const uint8_t *quote; quoted && text.size && (quote = memchr(text.data, '"', text.size));) {
        size_t size = (size_t)(quote - text.data) + 1;
        print(printer, (hc_view){text.data, size});
        hc_print_byte(printer, '"');
        text = hc_view_from(text, size);
    }
    print(printer, text);
    if (quoted)
        hc_print_byte(printer, '"');
}

/* One field's cells in a batch. A text without data is left to print_cell. */
typedef struct {
    const hc_table_field *field;
    size_t first_row;
    size_t count;
    hc_view *texts;
    uint8_t (*spaces)[HC_NUMBER_SPACE];
} field_batch;

static void spell_texts(field_batch cells)
{
    const uint8_t *start = hc_field_text(cells.field, cells.first_row).data;
    hc_view last = hc_field_text(cells.field, cells.first_row + cells.count - 1);
    bool may_be_special = has_special_byte((hc_view){start, (size_t)(last.data - start) + last.size});
    const uint8_t *bytes = cells.field->bytes.data;
    const uint64_t *offsets = (const uint64_t *)cells.field->cells.data + cells.first_row;
    for (size_t i = 0; i < cells.count; i++) {
        hc_view text = {bytes + offsets[i], offsets[i + 1] - offsets[i]};
        cells.texts[i] = has_plain_ends(text) && !(may_be_special && has_special_byte(text)) ? text : (hc_view){0};
    }
}

static hc_view text_up_to(const uint8_t *start, const uint8_t *end)
{
    return end ? (hc_view){start, (size_t)(end - start)} : (hc_view){0};
}

static void spell_integers(field_batch cells)
{
    const int64_t *numbers = (const int64_t *)cells.field->cells.data + cells.first_row;
    for (size_t i = 0; i < cells.count; i++)
        cells.texts[i] = text_up_to(cells.spaces[i], hc_spell_integer(cells.spaces[i], numbers[i]));
}

static hc_view spell_other(hc_printer *printer, const hc_table_field *field, size_t row, uint8_t *space)
{
    static const uint8_t words[2][HC_NUMBER_SPACE] = {"false", "true"};
    const uint8_t *cell = hc_field_cell(field, row);
    if (field->type == HC_CELL_BOOLEAN)
        return (hc_view){words[*cell], strlen("false") - *cell};
    if (!field->label)
        return text_up_to(space, field->type == HC_CELL_REAL ? hc_spell_share(space, hc_field_real(field, row)) : NULL);
    hc_view label = hc_printer_label(printer, field, row);
    if (label.size > HC_NUMBER_SPACE || !has_plain_ends(label) || has_special_byte(label))
        return (hc_view){0};
    return (hc_view){memcpy(space, label.data, HC_NUMBER_SPACE), label.size};
}

/* Rows are sorted by their keys, so most repeat the one before. */
static void spell_others(hc_printer *printer, field_batch cells)
{
    size_t width = cells.field->width;
    const uint8_t *cell = hc_field_cell(cells.field, cells.first_row);
    for (size_t i = 0; i < cells.count; i++, cell += width) {
        bool repeats =
            i && width <= sizeof(uint64_t) && !((hc_load_le64(cell) ^ hc_load_le64(cell - width)) << (64 - 8 * width));
        cells.texts[i] =
            repeats ? cells.texts[i - 1] : spell_other(printer, cells.field, cells.first_row + i, cells.spaces[i]);
    }
}

/* Returns the size of the texts. */
static size_t spell_field(hc_printer *printer, field_batch cells, const csv_style *style)
{
    static const uint8_t nothing[HC_NUMBER_SPACE];
    const hc_table_field *field = cells.field;
    if (style->is_terminal || field->misfits.size)
        memset(cells.texts, 0, cells.count * sizeof *cells.texts);
    else if (hc_field_has_texts(field))
        spell_texts(cells);
    else if (field->type == HC_CELL_INTEGER)
        spell_integers(cells);
    else
        spell_others(printer, cells);
    for (size_t i = 0; field->null_count && i < cells.count; i++)
        if (hc_field_is_null(field, cells.first_row + i))
            cells.texts[i] = (hc_view){nothing, 0};
    const uint64_t *offsets = (const uint64_t *)field->cells.data + cells.first_row;
    return hc_field_has_texts(field) ? offsets[cells.count] - offsets[0] : cells.count * HC_NUMBER_SPACE;
}

/* Returns the cell's end, with `room` after it; or NULL if there is no memory. */
static uint8_t *print_cell(hc_printer *printer, const uint8_t *at, size_t room, const hc_table_field *field, size_t row,
                           const csv_style *style)
{
    printer->text.size = (size_t)(at - printer->text.data);
    if (hc_field_shows_text(field))
        print_text(printer, hc_printer_label(printer, field, row), style);
    else
        hc_print_value(printer, field, row);
    return hc_printer_reserve(printer, room) ? printer->text.data + printer->text.size : NULL;
}

/* Both halves are loaded first, for the reason that base/counting_sort.h gives. */
static inline void copy_space(uint8_t *to, const uint8_t *from)
{
    _Static_assert(HC_NUMBER_SPACE == 2 * sizeof(hc_text_block), "a space is two blocks");
    hc_text_block first = ((const hc_text_block *)from)[0];
    hc_text_block second = ((const hc_text_block *)from)[1];
    ((hc_text_block *)to)[0] = first;
    ((hc_text_block *)to)[1] = second;
}

/* `cells` has the memory for all fields, one after another. */
static void print_batch(hc_printer *printer, const hc_table *table, field_batch cells, const csv_style *style)
{
    size_t fields = table->field_count;
    size_t room = fields * cells.count;
    for (size_t i = 0; i < fields; i++)
        room += spell_field(printer,
                            (field_batch){&table->fields[i], cells.first_row, cells.count,
                                          cells.texts + i * cells.count, cells.spaces + i * cells.count},
                            style);
    if (!hc_printer_reserve(printer, room))
        return;
    uint8_t *at = printer->text.data + printer->text.size;
    for (size_t row = 0; row < cells.count; row++) {
        for (size_t i = 0; i < fields; i++) {
            hc_view text = cells.texts[i * cells.count + row];
            if (text.size > HC_NUMBER_SPACE)
                memcpy(at, text.data, text.size);
            else if (text.data)
                copy_space(at, text.data);
            else if (!(at = print_cell(printer, at, room, &table->fields[i], cells.first_row + row, style)))
                return;
            at += text.size;
            *at++ = ',';
        }
        at[-1] = '\n';
    }
    printer->text.size = (size_t)(at - printer->text.data);
}

static void print_rows(hc_printer *printer, const hc_table *table, size_t first, size_t end, const void *style)
{
    size_t most_rows = 1 + CELLS_PER_BATCH / table->field_count;
    size_t most_cells = most_rows * table->field_count;
    hc_view *texts = malloc(most_cells * (sizeof *texts + HC_NUMBER_SPACE));
    printer->failed |= !texts;
    for (; texts && first < end; first += most_rows)
        print_batch(printer, table,
                    (field_batch){NULL, first, HC_MIN(end - first, most_rows), texts, (void *)(texts + most_cells)},
                    style);
    free(texts);
}

static hc_status write_csv(const hc_table *table, bool keeps_formulas, hc_replacement *file, hc_error *error)
{
    csv_style style = {isatty(file->descriptor), keeps_formulas};
    hc_printer header = {0};
    for (size_t field = 0; field < table->field_count; field++) {
        const char *heading = hc_table_heading(table, field);
        header.label.size = 0;
        header.failed |= hc_buffer_append(&header.label, heading, strlen(heading), error) != HC_OK;
        print_text(&header, hc_buffer_view(&header.label), &style);
        hc_print_byte(&header, field + 1 < table->field_count ? ',' : '\n');
    }
    HC_TRY(hc_printer_end(&header, file, error));
    return hc_print_rows(table, (hc_row_format){.print_rows = print_rows, .style = &style}, file, error);
}

hc_status hc_write_csv(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return write_csv(table, false, file, error);
}

hc_status hc_write_verbatim_csv(const hc_table *table, hc_replacement *file, hc_error *error)
{
    return write_csv(table, true, file, error);
}
