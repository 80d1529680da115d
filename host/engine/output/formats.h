/* output/ turns a result's table into files, and into Arrow.
 *
 * The formats. To add one, write its function and give it a row in formats.c; --format, -o, the C library and Python
 * all go by that table. Text from the data is escaped for the format that it is written in. */
#ifndef HC_ENGINE_OUTPUT_FORMATS_H
#define HC_ENGINE_OUTPUT_FORMATS_H

#include "engine/output/printer.h"

typedef hc_status hc_table_writer(const hc_table *table, hc_replacement *file, hc_error *error);

typedef struct {
    const char *name;
    const char *extension; /* of the files that -o writes in it, or NULL */
    bool is_binary;
    hc_table_writer *write;
    bool can_stream; /* it needs each row only once, as hc_table_stream gives them */
} hc_output_format;

hc_status hc_find_output_format(const char *name, const hc_output_format **format, hc_error *error);
/* NULL if no format has the path's extension. */
const hc_output_format *hc_output_format_of_path(const char *path);
/* Fails if the format is binary, and the descriptor a terminal. */
hc_status hc_output_format_check(const hc_output_format *format, int descriptor, hc_error *error);

/* Fails where hc_table_save would refuse to replace the file, so that a long scan need not come first. */
hc_status hc_check_result_file(const char *path, hc_error *error);

hc_table_writer hc_write_aligned;
/* The field "estimate"; or if there is none, all fields, between tabs. */
hc_table_writer hc_write_plain;
hc_table_writer hc_write_csv;
/* The same, without an apostrophe before a text that looks like a formula. */
hc_table_writer hc_write_verbatim_csv;
hc_table_writer hc_write_json;
hc_table_writer hc_write_json_lines;
hc_table_writer hc_write_parquet;

/* Pieces, for output that is made of several small tables. */

/* A cell as people read it; with thousands separators if `grouped`. */
void hc_print_cell(hc_printer *printer, const hc_table *table, size_t row, size_t field, bool grouped);
/* Pads what was printed from `start` on with spaces, in front or behind, to so many columns of a terminal. */
void hc_printer_align(hc_printer *printer, size_t start, size_t columns, bool to_right);
/* A table of one row, as a line for each field. */
void hc_print_record(hc_printer *printer, const hc_table *table);
void hc_print_json_array(hc_printer *printer, const hc_table *table);
/* The members of a row's object, without its braces. */
void hc_print_json_members(hc_printer *printer, const hc_table *table, size_t row);
/* A spreadsheet would run such a text, so CSV gives it an apostrophe in front. */
bool hc_looks_like_formula(hc_view text);

/* hc_table_to_arrow; or if not `typed`, with the fields' full names, and keys as their labels. */
hc_status hc_table_export(const hc_table *table, bool typed, struct ArrowArrayStream *stream, hc_error *error);
/* Whether a field of texts can be called text in a format that demands UTF-8. */
bool hc_field_is_utf8(const hc_table_field *field);

#endif
