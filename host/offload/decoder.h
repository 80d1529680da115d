/* A device's decoder, which a reader may offer work that is still encoded. It turns the values into counters and
 * stages them on the device, where they count only once the reader hands them to its sink.
 *
 * It never judges the input. A part that is damaged, or merely unusual, comes back as not usable, and the reader
 * decodes it itself. Every failure is the device's. One thread uses it, and what it has staged lasts until its next
 * `start_pages`. */
#ifndef HC_OFFLOAD_DECODER_H
#define HC_OFFLOAD_DECODER_H

#include "base/error.h"
#include "id/values.h"

/* The staged values of one column. */
typedef struct {
    bool is_usable;
    uint64_t values;
    uint64_t nulls;
    size_t first; /* these two say where the counters are */
    size_t count;
} hc_decoded;

typedef enum {
    HC_PLAIN_PAGE,
    HC_DICTIONARY_PAGE, /* at most one in a part, before any page of indices */
    HC_INDEX_PAGE
} hc_page_role;

enum {
    HC_MOST_DECODED_PAGE_BYTES = 64 << 20,
    HC_MOST_DECODED_BYTES = 1 << 30,   /* in all the pages of one batch, stored and expanded */
    HC_MOST_DECODED_ENTRIES = 1 << 30, /* in all the pages of one part */
};

/* A Parquet page of a column with no lists. Its levels use the hybrid encoding. */
typedef struct {
    hc_page_role role;
    uint32_t entries;
    uint32_t nulls;        /* as the header states them; 0 says nothing, since some writers always put that */
    bool has_levels_apart; /* version 2 */
    uint32_t levels_size;  /* of those, which come first */
    uint32_t snappy_size;  /* of the body; 0 if that comes decompressed, as an empty one must */
    uint32_t body_size;    /* decompressed */
} hc_encoded_page;

typedef struct hc_decoder hc_decoder;

struct hc_decoder {
    size_t batch_bytes; /* of pages, stored and expanded: enough to keep the device busy */
    size_t batch_pages; /* a batch of fewer pages leaves much of the device idle, and may grow to `most_bytes` */
    size_t most_bytes;
    bool wants_help; /* the thread should decode other pages itself while the device is busy */
    bool (*knows_type)(hc_type type);

    void (*start_pages)(hc_decoder *decoder);
    /* The pages that follow are of one column, of a known type, in which a value has this definition level. */
    hc_status (*add_part)(hc_decoder *decoder, hc_type type, uint32_t value_level, hc_error *error);
    /* The caller writes the page's bytes to `*room`, which is pinned and padded, before its next call. */
    hc_status (*add_page)(hc_decoder *decoder, const hc_encoded_page *page, uint8_t **room, hc_error *error);
    /* Starts the work on the pages. `decode_pages` does so itself if this has not, and waits for it. */
    hc_status (*submit_pages)(hc_decoder *decoder, hc_error *error);
    hc_status (*is_busy)(hc_decoder *decoder, bool *busy, hc_error *error);
    hc_status (*decode_pages)(hc_decoder *decoder, const hc_decoded **parts, hc_error *error);
};

#endif
