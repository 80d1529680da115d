/* Finds the separators of a piece of text, 64 bytes at a time. */
#ifndef HC_INPUT_CSV_INDEX_H
#define HC_INPUT_CSV_INDEX_H

#include "base/isa.h"
#include "input/csv/grammar.h"

/* Entries past the last may be overwritten. */
enum {
    HC_CSV_INDEX_SLACK = 16
};

/* The caller gives each array room for one entry per byte, and the slack. */
typedef struct {
    uint32_t *field_ends; /* offsets of delimiters and line ends outside quotes, without those of empty lines */
    uint32_t *row_ends;   /* for each row, how many fields have ended by its end */
    size_t rows;
    bool has_escapes;       /* or doubled quotes: a value may need rewriting */
    bool has_spoiled_field; /* text follows some closing quote */
} hc_csv_index;

/* `text` starts at a row start. */
void hc_csv_index_text(hc_isa isa, const hc_csv_dialect *dialect, hc_view text, hc_csv_index *index);

/* LF, CRLF and CR count once each, in quotes or not. `after_cr` tells of the byte before the text. */
uint64_t hc_csv_count_lines(hc_isa isa, hc_view text, bool after_cr);

#endif
