/* What the text formats share: text that gathers in memory, and printing many rows on several threads. */
#ifndef HC_ENGINE_OUTPUT_PRINTER_H
#define HC_ENGINE_OUTPUT_PRINTER_H

#include "base/replace_file.h"
#include "base/table.h"
#include "id/text.h"

/* All zeros is an empty one. Running out of memory is remembered, and reported by hc_printer_end. */
typedef struct {
    hc_buffer text;
    hc_buffer label;
    hc_buffer known_labels;
    bool failed;
} hc_printer;

/* Writes the text out, and frees the printer. */
hc_status hc_printer_end(hc_printer *printer, hc_replacement *file, hc_error *error);

/* Whether so many more bytes, and HC_PADDING after them, may be written at the end of the text. */
static inline bool hc_printer_reserve(hc_printer *printer, size_t more)
{
    hc_error ignored;
    if (hc_buffer_reserve(&printer->text, printer->text.size + more, &ignored) == HC_OK)
        return true;
    printer->failed = true;
    return false;
}

static inline void hc_print_bytes(hc_printer *printer, hc_view bytes)
{
    hc_error ignored;
    if (hc_buffer_append(&printer->text, bytes.data, bytes.size, &ignored) != HC_OK)
        printer->failed = true;
}

static inline void hc_print(hc_printer *printer, const char *text)
{
    hc_print_bytes(printer, hc_view_of(text));
}

static inline void hc_print_byte(hc_printer *printer, uint8_t byte)
{
    if (hc_printer_reserve(printer, 1))
        printer->text.data[printer->text.size++] = byte;
}

enum {
    HC_NUMBER_SPACE = 32,
    HC_MOST_COUNT_DIGITS = 20,
    HC_REAL_DIGITS = 9 /* in CSV and JSON */
};

/* Writes at most HC_NUMBER_SPACE bytes, and returns the end of the digits. */
static inline uint8_t *hc_spell_count(uint8_t *at, uint64_t count)
{
    if (count < 10) {
        *at = (uint8_t)('0' + count);
        return at + 1;
    }
    if (count < 100000000) {
        /* The first digit is the lowest byte, so a shift drops the zeros in front. */
        uint64_t digits = hc_spell_eight_digits(count);
        unsigned zeros = (unsigned)__builtin_ctzll(digits & UINT64_C(0x0f0f0f0f0f0f0f0f)) / 8;
        digits >>= 8 * zeros;
        memcpy(at, &digits, sizeof digits);
        return at + sizeof digits - zeros;
    }
    const uint8_t *digits = hc_spell_unsigned(count, at + HC_MOST_COUNT_DIGITS);
    size_t size = (size_t)(at + HC_MOST_COUNT_DIGITS - digits);
    return (uint8_t *)memmove(at, digits, size) + size;
}

static inline uint8_t *hc_spell_integer(uint8_t *at, int64_t number)
{
    if (number >= 0)
        return hc_spell_count(at, (uint64_t)number);
    *at = '-';
    return hc_spell_count(at + 1, 0 - (uint64_t)number);
}

/* The same for the reals that results have by the million, such as Jaccard indexes: as "%.9g" would, in a tenth of its
 * time. NULL if it is not among them. */
uint8_t *hc_spell_share(uint8_t *at, double share);

static inline void hc_print_count(hc_printer *printer, uint64_t count)
{
    if (hc_printer_reserve(printer, HC_NUMBER_SPACE))
        printer->text.size =
            (size_t)(hc_spell_count(printer->text.data + printer->text.size, count) - printer->text.data);
}

/* Texts are looked at in blocks, which may reach into their padding. */
typedef int8_t hc_text_block __attribute__((vector_size(16), aligned(1), may_alias));

/* Whether any of the first `size` bytes of a comparison's result is set. */
static inline bool hc_any_within(hc_text_block found, size_t size)
{
    static const hc_text_block places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    found &= places < (int8_t)HC_MIN(size, sizeof found);
    return hc_load_le64(&found) | hc_load_le64((const uint8_t *)&found + sizeof(uint64_t));
}

/* A cell that is not null and shows no text, as CSV and JSON spell it. */
void hc_print_value(hc_printer *printer, const hc_table_field *field, size_t row);
/* With so many significant digits, and a decimal point whatever the program's locale. */
void hc_print_real(hc_printer *printer, double real, int digits);
/* Control codes, and bytes that are not UTF-8, become \xNN. */
void hc_print_escaped(hc_printer *printer, hc_view text);
/* The text of a cell that is not null, in a field that shows text. It has padding, and lasts until the next call. */
hc_view hc_printer_label(hc_printer *printer, const hc_table_field *field, size_t row);

/* A key's field goes without its "group.", unless another field has that name. */
const char *hc_table_heading(const hc_table *table, size_t field);
bool hc_field_is_group(const hc_table_field *field);

typedef void hc_row_printer(hc_printer *printer, const hc_table *table, size_t row, const void *style);
typedef void hc_rows_printer(hc_printer *printer, const hc_table *table, size_t first, size_t end, const void *style);

/* One of the two functions, and what it is given. */
typedef struct {
    hc_row_printer *print_row;
    const void *style;
    hc_rows_printer *print_rows;
} hc_row_format;

hc_status hc_print_rows(const hc_table *table, hc_row_format format, hc_replacement *file, hc_error *error);

#endif
