/* What the host and the kernels agree on. Every struct has the same layout in all three dialects: fixed-width
 * fields, the wide ones first, and no padding. */
#ifndef HC_KERNELS_JOBS_H
#define HC_KERNELS_JOBS_H

#include "kernels/dialect.h"

/* X(name, its job, how many buffers follow the job) */
#define HC_KERNELS(X)                  \
    X(reduce_one, hc_reduce_job, 2)    \
    X(reduce_pairs, hc_reduce_job, 7)  \
    X(step_counters, hc_morris_job, 3) \
    X(expand_snappy, hc_page_job, 3)   \
    X(decode_pages, hc_page_job, 5)    \
    X(gather_entries, hc_page_job, 3)  \
    X(number_rows, hc_column_job, 7)   \
    X(read_ids, hc_column_job, 7)

/* For a group, a delimiter, or the part of a field. */
#define HC_NONE 0xffffffffU

/* The numbers of hc_reduction; but the highest ranks are a byte each. */
enum {
    HC_SINK_EMIT,
    HC_SINK_MAX_RANK,
    HC_SINK_RANK_BITS,
    HC_SINK_SLOT_BITS
};

/* For benchmarks. */
enum {
    HC_JOB_HASHED = 1,   /* the counters are finished hashes */
    HC_JOB_GENERATED = 2 /* nothing is read, and a counter is its own position; `first` is 0 */
};

typedef struct {
    uint64_t first; /* the position of the first counter in its buffer */
    uint32_t count; /* at most 2^31 */
    uint32_t flags;
    uint32_t seed;
    uint32_t precision;
    uint32_t sink;  /* for the sketches that have registers */
    uint32_t words; /* in the registers of one sketch */
    uint32_t slot;  /* of the one sketch; for pairs, the last that is in use */

    /* For pairs. */
    uint32_t copied_slots; /* so many from the start of the pool fit in local memory */
    uint32_t first_group;  /* the position of the first counter's group in its buffer */
    uint32_t columns;      /* a group has so many sketches, and the counters are for one of them */
    uint32_t column;
    uint32_t run_count;
    uint32_t emit_room;
    uint32_t seen_places; /* in each way of the table of emitted hashes: a power of two, or 0 */
} hc_reduce_job;

enum {
    HC_SEEN_WAYS = 4
};

/* Where the hashes of one sketch go. */
typedef struct {
    uint64_t mask; /* with `limit`, the hc_filter */
    uint64_t limit;
    uint32_t end;  /* for a run: its counters are those from the end of the run before */
    uint32_t slot; /* where its registers are in the pool, from 1; 0: it has none, and its hashes are emitted */
} hc_route;

typedef struct {
    uint32_t count; /* of events, each an ID's index and then the event's number */
    uint32_t copies;
    uint32_t seed;
} hc_morris_job;

/* How the values of a part are stored. */
enum {
    HC_AS_INT32,
    HC_AS_UINT32,
    HC_AS_INT64,
    HC_AS_UUID,       /* its 16 bytes */
    HC_AS_FIXED_TEXT, /* `width` bytes */
    HC_AS_TEXT        /* after a 4-byte length */
};

/* Values of one column that are staged, and then counted or dropped, together. */
typedef struct {
    uint32_t first; /* the position of its counters; even */
    uint32_t stored_as;
    uint32_t width;       /* the fewest bytes that a value takes */
    uint32_t value_level; /* the definition level of a value; any lower one is a null */
    uint32_t first_entry; /* the position of its dictionary's counters */
    uint32_t entry_count;
    uint32_t first_mark; /* the first word of the bits that say which entries are used */

    /* From the kernels. */
    uint32_t unusual; /* not 0: something in it is damaged, or is left to the host */
    uint32_t count;   /* of counters; a dictionary's entry has one, however often it is used */
    uint32_t values;
    uint32_t rows; /* only for text, and only in the first part, as are `tail` and `unusual` */
    uint32_t tail; /* the bytes of a last row that has no line end */
} hc_device_part;

enum {
    HC_PAGE_DICTIONARY = 1,
    HC_PAGE_INDICES = 2,
    HC_PAGE_LEVELS_APART = 4 /* version 2; in version 1 they start the body, after their size */
};

enum {
    HC_WIDEST_LOAD = 32
};

/* Places are in one buffer of under 2 GiB, in which every expanded body comes after all that was uploaded.
 * The kernels load whole aligned words, so a buffer of bytes goes on to a multiple of HC_WIDEST_LOAD. */
typedef struct {
    uint32_t part;
    uint32_t flags;
    uint32_t entries;
    uint32_t nulls; /* 0: not stated */
    uint32_t levels_at;
    uint32_t levels_size;
    uint32_t snappy_at;
    uint32_t snappy_size; /* 0: the body was uploaded as it is */
    uint32_t body_at;
    uint32_t body_size;
} hc_device_page;

typedef struct {
    uint32_t folds; /* texts fold as under --id auto */
} hc_page_job;

enum {
    HC_SNAPPY_SEGMENT = 68, /* not 64, at which the threads of a warp would all use the same banks */
    HC_SNAPPY_SEGMENTS = 64,
    HC_SNAPPY_TILE = HC_SNAPPY_SEGMENT * HC_SNAPPY_SEGMENTS, /* compressed bytes whose tags a block reads at once */
    HC_SNAPPY_WINDOW = 1024,                                 /* bytes that it makes at once */
    HC_SNAPPY_MAPPED = 8192,                                 /* bytes whose pieces it looks up at once */
    HC_SNAPPY_ONE_TAG = 1 << 20,
    HC_TEXTS_TILE = 8192
};

/* What one tag makes. */
typedef struct {
    uint32_t start;
    uint32_t distance; /* back to what it repeats */
} hc_snappy_piece;

/* The pieces in 32 bytes of the output. */
typedef struct {
    uint32_t first;
    uint32_t starts; /* a bit for the first byte of each later one */
} hc_snappy_map;

/* The local memory of hc_expand_snappy. */
typedef struct {
    uint32_t used; /* by the tile's tags, with the literal of the last */
    uint32_t end;  /* of their output */
    uint32_t piece_count;
    uint32_t is_damaged;
    uint32_t entries[HC_SNAPPY_SEGMENTS]; /* the first tag in a segment, or after it */
    uint32_t totals[HC_SNAPPY_SEGMENTS];  /* the bytes that its tags make, and HC_SNAPPY_ONE_TAG for each */
    hc_snappy_map maps[HC_SNAPPY_MAPPED / 32];
    uint32_t sources[HC_SNAPPY_WINDOW];
    union {
        uint32_t exits[HC_SNAPPY_TILE];             /* from a tag here, the last: its size << 16, + where it ends */
        hc_snappy_piece pieces[HC_SNAPPY_TILE / 2]; /* no tag takes less than two bytes */
    } by_turns;
    uint32_t tile[HC_SNAPPY_TILE / 4 + 3]; /* and the rest of a tag that starts at its last byte */
} hc_snappy_space;

/* The local memory of hc_decode_pages. */
typedef struct {
    uint32_t values;
    uint32_t first;
    uint32_t found;
    uint32_t lengths_differ;
    uint32_t starts[HC_TEXTS_TILE / 4 + 1]; /* of each found text's length, and of what follows the last */
    uint32_t tile[HC_TEXTS_TILE / 4 + 2];
} hc_page_space;

/* What a column on the device holds. */
enum {
    HC_HOLDS_SIGNED,
    HC_HOLDS_UNSIGNED,
    HC_HOLDS_TEXTS
};

enum {
    HC_FOUND_ROUNDED_ID = 1,
    HC_FOUND_BAD_OFFSET = 2
};

typedef struct {
    uint64_t first_value; /* the position of the first row among the values, and in the bitmap of validity */
    uint64_t first_bit;
    uint32_t count;
    uint32_t holds;
    uint32_t width; /* of an integer, or of a text's offset */
    uint32_t folds;
    uint32_t places;        /* in the table of keys: a power of two */
    uint32_t local_tallies; /* so many of the first are kept in local memory */
} hc_column_job;

typedef struct {
    uint64_t value;  /* 0 for a null */
    uint32_t parent; /* twice the number that the keys before have given; plus 1, unless this one is null */
    uint32_t number; /* from 1; 0: the place is free */
} hc_key_entry;

/* Where the search for a key starts. */
HC_FUNCTION uint32_t hc_key_home(uint64_t value, uint32_t parent, uint32_t places)
{
    uint64_t mixed = (value ^ value >> 32 ^ (uint64_t)parent << 32) * 0x9e3779b97f4a7c15UL;
    return (uint32_t)((mixed >> 32) * places >> 32);
}

#endif
