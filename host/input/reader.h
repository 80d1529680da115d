/* One open input, of any format: its columns, and work that any number of threads can share. */
#ifndef HC_INPUT_READER_H
#define HC_INPUT_READER_H

#include "base/isa.h"
#include "base/memory/budget.h"
#include "base/text/text.h"
#include "input/batch.h"
#include "input/lookup.h"
#include "input/source.h"
#include "input/tally.h"

/* These outlive every reader. Zeros are the defaults. */
typedef struct {
    hc_isa isa;
    size_t threads;    /* how many may share a reader, as a hint for cutting up the work */
    size_t chunk_size; /* 0: the reader's choice */
    uint64_t shard_index;
    uint64_t shard_count; /* 0: no sharding */
    hc_warner warner;
    hc_lender lender;

    const hc_names *wanted; /* the columns that the run names, by which a header is found; or NULL */
    char delimiter;
    char escape;
    char quote; /* 0: the double quote */
    bool no_quote;
    char comment;
    bool no_header;
    bool skip_bad_rows;
    bool keep_rows;
    bool keep_null_words;
    uint64_t skip_rows;
    uint64_t skip_footer;
    const char *const *names; /* of the columns */
    size_t name_count;
    const char *const *null_texts;
    size_t null_text_count;
    const char *encoding;
} hc_read_options;

/* Whether --null names it. */
static inline bool hc_is_null_text(const hc_read_options *options, hc_view value)
{
    for (size_t i = 0; i < options->null_text_count; i++)
        if (hc_view_equals(value, hc_view_of(options->null_texts[i])))
            return true;
    return false;
}

typedef struct {
    hc_view name;          /* a dotted path for a nested leaf */
    const char *type_name; /* for people: "int64", "decimal(38,0)", "list<string>", "text" */
    hc_type type;          /* all zeros where the format does not say it, as in text */
    bool is_list;
    int32_t id; /* Parquet's field ID of the last name in the path, or 0 */
    /* NULL, or the value of every row: a count of 0 is null. Such a field is never selected. */
    const hc_values *constant;
} hc_field;

/* Something that `inspect` shows: a text, or a count if `text` is NULL. */
typedef struct {
    const char *name;
    const char *text;
    uint64_t count;
} hc_fact;

/* Memory that one thread reuses from step to step and from file to file. A reader makes it on first use. */
typedef struct {
    void *state;
    void (*destroy)(void *state);
} hc_scratch;

typedef enum {
    HC_FORMAT_PARQUET,
    HC_FORMAT_TEXT,
    HC_FORMAT_ARROW,
    HC_FORMAT_COUNT
} hc_format;

typedef struct {
    hc_sink *sink;
    hc_tally tally;
    hc_scratch scratch[HC_FORMAT_COUNT];
} hc_read_thread;

/* What a run does with a field, where that bears on how it is read. These are bits. */
typedef enum {
    HC_USE_AS_QUANTITY = 1, /* a number or a time is needed, so NA is null */
    HC_USE_IN_COALESCE = 2, /* a JSON object is null */
    HC_USE_AS_UTF8 = 4,     /* it is compared with text beyond ASCII, so other bytes stop the run */
    HC_USE_ONLY_TO_HASH = 8 /* nothing looks at its values, so a device may decode them in place of the host */
} hc_field_use;

typedef struct {
    const size_t *fields; /* at least one; none twice, but for lookups */
    size_t count;
    const uint8_t *uses;      /* by place in the selection, the bits of hc_field_use; or NULL */
    const hc_lookup *lookups; /* by place, if it is aligned and some are lookups; or NULL */
    bool aligned;             /* whole rows through take_rows, else take_values; never with a list, unless: */
    bool elements_as_rows;    /* of the one field; a null or empty list is then a row with a null */
    uint64_t file_ordinal;    /* the input's place in the sorted listing, which spreads small files over shards */
} hc_selection;

static inline bool hc_is_lookup(const hc_selection *selection, size_t place)
{
    return selection->lookups && selection->lookups[place].key.data;
}

static inline bool hc_is_only_hashed(const hc_selection *selection, size_t place)
{
    return selection->uses && selection->uses[place] & HC_USE_ONLY_TO_HASH && !hc_is_lookup(selection, place);
}

typedef struct hc_reader hc_reader;

/* A reader's errors name the file and the place. */
struct hc_reader {
    const hc_field *fields; /* none: a text file with no header and no rows */
    size_t field_count;
    const hc_fact *facts; /* the first is "format" */
    size_t fact_count;
    const char *advice; /* added to the error when a wanted column is missing; or NULL */
    bool doubts_header; /* the advice is worth giving unasked */
    bool is_text;       /* set by hc_reader_create */
    /* NULL, or a bit for each row of a Parquet file, from the lowest of the first word, and then HC_PADDING bytes. The
     * rows whose bit is set are filtered out: by the reader itself if the selection is not aligned. */
    const uint64_t *deleted_rows;

    /* NULL unless each row names its own columns, as in JSON Lines: `fields` are then only those of the first rows.
     * Before `select`, it appends a field that later rows may have, which moves `fields`. */
    hc_status (*add_field)(hc_reader *reader, hc_view name, hc_error *error);
    /* With `add_field`, after the last step: whether any row had the field at that place in the selection. */
    bool (*has_met)(const hc_reader *reader, size_t place);
    /* Once, before the first step. The selection outlives the reader. */
    hc_status (*select)(hc_reader *reader, const hc_selection *selection, hc_error *error);
    /* Claims one unit of work, of milliseconds where the format allows, and does it; or sets `exhausted` when none is
     * left to claim. Threads call it at once. A step may wait for one that was claimed before it, never for one that
     * is yet to be called. When one fails, those waiting for it return HC_CANCELLED. */
    hc_status (*step)(hc_reader *reader, hc_read_thread *thread, bool *exhausted, hc_error *error);
    void (*destroy)(hc_reader *reader);
};

/* Tells the format from the first bytes. The source is borrowed. */
hc_status hc_reader_create(hc_source *source, const hc_read_options *options, hc_reader **reader, hc_error *error);

/* For a source that has views. */
hc_status hc_parquet_reader_create(hc_source *source, const hc_read_options *options, hc_reader **reader,
                                   hc_error *error);
/* Plain, gzip or zstd. `head` is the first HC_HEAD_SIZE bytes, or all if fewer; from a pipe they are already taken. */
enum {
    HC_HEAD_SIZE = 16
};
hc_status hc_text_reader_create(hc_source *source, hc_view head, const hc_read_options *options, hc_reader **reader,
                                hc_error *error);

/* NULL unless the format tells its number of rows before they are read. */
static inline const hc_fact *hc_stated_rows(const hc_reader *reader)
{
    for (size_t i = 0; i < reader->fact_count; i++)
        if (strcmp(reader->facts[i].name, "rows") == 0)
            return &reader->facts[i];
    return NULL;
}

/* Whether this run reads the file's unit: a row group, or 0 for a file that cannot be split. */
static inline bool hc_shard_owns(const hc_read_options *options, const hc_selection *selection, uint64_t unit)
{
    return !options->shard_count || (selection->file_ordinal + unit) % options->shard_count == options->shard_index;
}

#endif
