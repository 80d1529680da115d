/* Reads text from memory through the reader, or by the state machine alone, and sums up what came out. */
#ifndef HC_TESTS_CSV_READING_H
#define HC_TESTS_CSV_READING_H

#include "input/reader.h"

typedef struct {
    hc_read_options options; /* `threads` of them run */
    bool through_pipe;
    bool unaligned;
    bool names_no_column;      /* otherwise the header is looked for by the names a and id */
    uint8_t unwanted;          /* a bit for each of the first columns that is not selected */
    const char *refused_value; /* the sink fails at a row that holds it */
} reading;

typedef struct {
    hc_status status;
    hc_error error;
    uint64_t rows;
    uint64_t skipped_rows;
    uint64_t digest;   /* of every cell with its column, in any order */
    char listing[256]; /* from one thread, the first rows: "a|b/c|-/", with - for a null */
} outcome;

/* The file is named t.csv. */
outcome read_text(hc_view bytes, const reading *how);
/* Plain text in one piece, with no vector code, no guess and no seam. Of an error, only "t.csv:LINE: " is given. */
outcome read_plainly(hc_view text, const reading *how);
bool outcomes_agree(const outcome *plain, const outcome *other);
/* Adds up all shards; the first failure stands for the whole. */
outcome read_in_shards(hc_view bytes, reading how, uint64_t shard_count);

#endif
