/* A device's decoder. It expands and hashes IDs that the host never looks at, and counts each in its row's group.
 *
 *   reader ── pages, as stored ───────────────────────────────► decoder
 *   reader ── row positions ─► filter ─► sink ── group numbers ─► decoder
 *
 * Each row that a reader adds gets a position in the batch being filled. The reader hands those positions on in place
 * of the column's values, so filters treat them as they treat any column. A batch spans files, and is counted some time
 * after the next has been started.
 *
 * The device never judges the input. A page that is damaged, or merely unusual, is returned to its reader's code with
 * all that is needed to decode it, since its file may be closed by then. One thread uses a decoder. */
#ifndef HC_OFFLOAD_DECODER_H
#define HC_OFFLOAD_DECODER_H

#include "base/error.h"
#include "id/values.h"

/* Rising positions within one page, each a uint32_t. With no `data`, every row of the page that was added last. */
#define HC_TYPE_DEVICE_ROWS \
    ((hc_type){.storage = HC_STORED_INT32, .width = sizeof(uint32_t), .traits = UINT32_C(1) << 31})

static inline bool hc_is_on_device(const hc_values *values)
{
    return values->type.traits == HC_TYPE_DEVICE_ROWS.traits;
}

#define HC_DEVICE_TOO_FULL "the device has too little free memory\n  Free some of it, or use fewer --threads"

enum {
    HC_MOST_NUMBERED_ROWS = 8192, /* from the first position to the last, in one call */
    HC_MOST_DECODED_PAGE_BYTES = 64 << 20
};

/* Some rows of a returned page, decoded by the host. Nulls take no place in `values` or `indices`. */
typedef struct {
    size_t first; /* in the page */
    size_t count; /* at most HC_MOST_NUMBERED_ROWS */
    hc_values values;
    const uint32_t *indices; /* or NULL */
    const uint8_t *valid;    /* or NULL */
} hc_returned_rows;

typedef struct hc_returned_page hc_returned_page;

struct hc_returned_page {
    const void *note;
    hc_view bytes; /* these two as they were added, and padded; none for an array */
    hc_view dictionary;
    /* If one row is at fault, its number in the page is left in `failed_row`. */
    hc_status (*take)(hc_returned_page *page, const hc_returned_rows *rows, size_t *failed_row, hc_error *error);
};

/* What becomes of a page if the device returns it. */
typedef struct {
    hc_status (*decode)(hc_returned_page *page, hc_error *error);
    hc_view note; /* for that function; the decoder keeps an aligned copy */
} hc_fallback;

typedef enum {
    HC_PLAIN_PAGE,
    HC_DICTIONARY_PAGE,
    HC_INDEX_PAGE
} hc_page_role;

/* A Parquet page of a column with no lists. Its levels use the hybrid encoding. */
typedef struct {
    hc_page_role role;
    hc_type type;
    uint32_t value_level; /* the definition level of a value */
    uint32_t dictionary;  /* for a page of indices: the number of that page in the batch */
    uint32_t entries;
    uint32_t nulls;        /* as the header states them; 0 says nothing, since some writers always put that */
    bool has_levels_apart; /* version 2 */
    uint32_t levels_size;  /* of those, which come first */
    uint32_t snappy_size;  /* of the body; 0 if that comes decompressed, as an empty one must */
    uint32_t body_size;    /* decompressed */
    hc_fallback fallback;
} hc_encoded_page;

/* Rows that are in the device's memory already, laid out as in Arrow. They must stay until `drain` has returned. */
typedef struct {
    bool holds_texts; /* or else integers */
    bool is_unsigned;
    uint32_t width;  /* of an integer, or of a text's offset */
    uint64_t values; /* these three are addresses, or 0 */
    uint64_t validity;
    uint64_t bytes;
    uint64_t offset; /* of row 0, among the values and in the bitmap of validity */
    uint64_t first_row;
    uint64_t rows;
    /* Its note starts with two uint64_t, into which the decoder writes a returned page's `first_row` and `rows`. */
    hc_fallback fallback;
} hc_device_array;

typedef struct {
    uint32_t number;
    uint32_t first_position;
    uint8_t *room; /* for the page's bytes: pinned and padded, and to be filled before the decoder's next call */
} hc_added_page;

/* What some pages take up in a batch. */
typedef struct {
    uint64_t pages;
    uint64_t rows;
    uint64_t bytes; /* as added, and once more expanded */
} hc_batch_need;

static inline hc_batch_need hc_need_of_page(const hc_encoded_page *page)
{
    return (hc_batch_need){1, page->entries, (uint64_t)page->levels_size + page->snappy_size + page->body_size};
}

static inline hc_batch_need hc_add_needs(hc_batch_need a, hc_batch_need b)
{
    return (hc_batch_need){a.pages + b.pages, a.rows + b.rows, a.bytes + b.bytes};
}

/* Whose some rows are: a metric's, in groups that the channel has numbered. */
typedef struct {
    uint32_t metric;
    const uint32_t *groups; /* for each row; UINT32_MAX passes over it */
    uint32_t group;         /* of every row, if there are no `groups` */
} hc_row_groups;

typedef struct hc_decoder hc_decoder;

struct hc_decoder {
    uint64_t batch;   /* counts the batches, from 1; pages and positions last until it changes */
    bool is_optional; /* under `auto`: offer only work at which the host is slow */
    bool is_unwanted; /* the sink has found that it no longer repays, so offer it nothing */
    bool (*knows_type)(hc_type type);

    /* For the reader. Before it adds pages, and before each HC_MOST_NUMBERED_ROWS that it hands on, it must be told
     * that there is room, by one of the first two. */
    bool (*has_room)(const hc_decoder *decoder, hc_batch_need need);
    /* Sends the batch off, and starts another. `*has_room` is false if the need is too large for any, or if an optional
     * device has work enough. It fails as the host would have, if a page of an earlier batch is damaged. */
    hc_status (*next_batch)(hc_decoder *decoder, hc_batch_need need, bool *has_room, hc_error *error);
    hc_status (*add_page)(hc_decoder *decoder, const hc_encoded_page *page, hc_added_page *added, hc_error *error);
    /* Without `added`, the rows need no room and get no positions, and the sink can only count them all. */
    hc_status (*add_array)(hc_decoder *decoder, const hc_device_array *array, hc_added_page *added, hc_error *error);
    /* Counts all that has been added. If `status` is a failure, it drops that instead, and returns `status`. */
    hc_status (*drain)(hc_decoder *decoder, hc_status status, hc_error *error);

    /* For the sink: `rows` are of HC_TYPE_DEVICE_ROWS. */
    hc_status (*count_rows)(hc_decoder *decoder, const hc_values *rows, hc_row_groups groups, hc_error *error);
    /* The sink sets these, for the values of returned pages. The function is like hc_id_counters. */
    hc_status (*identify)(void *sink, size_t metric, const hc_values *values, uint64_t *counters, size_t *failed_index,
                          hc_error *error);
    void *sink;
};

#endif
