/* What the host and the kernels agree on. Every struct has the same layout in CUDA, OpenCL C and host C: fixed-width
 * fields, the wide ones first, and no padding. */
#ifndef HC_KERNELS_JOBS_H
#define HC_KERNELS_JOBS_H

#include "kernels/dialect.h"

/* X(name, its job, how many buffers follow the job) */
#define HC_KERNELS(X)                     \
    X(reduce_one, hc_reduce_job, 2)       \
    X(reduce_pairs, hc_reduce_job, 9)     \
    X(reduce_segments, hc_reduce_job, 12) \
    X(step_counters, hc_morris_job, 3)    \
    X(expand_snappy, hc_page_job, 3)      \
    X(decode_pages, hc_page_job, 5)       \
    X(read_array, hc_array_job, 6)

/* In place of a target's number, a position or a place. */
#define HC_NONE 0xffffffffU

/* What a hash does to registers. The numbers are those of hc_reduction, but here the highest ranks are a byte each. */
enum {
    HC_RAISE_NOTHING,
    HC_RAISE_MAX_RANK,
    HC_RAISE_RANK_BITS,
    HC_RAISE_SLOT_BITS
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
    uint32_t reduction; /* HC_RAISE_MAX_RANK and so on */
    uint32_t words;     /* in the registers of one sketch */
    uint32_t slot;      /* of the one target; for several, the last that is in use */

    /* For several targets. */
    uint32_t copied_slots; /* so many from the start of the pool fit in local memory */
    uint32_t run_count;
    uint32_t seen_places;     /* in each way of the table of emitted hashes: a power of two, or 0 */
    uint32_t small_set_limit; /* a sketch with more distinct hashes than this is its registers */
    uint32_t unused;
} hc_reduce_job;

enum {
    HC_SEEN_WAYS = 4
};

/* Where the hashes of one target go. All zeros emits every one, which suits any sketch. */
typedef struct {
    uint64_t mask; /* with `limit`, the hc_filter */
    uint64_t limit;
    uint32_t slot;     /* where its registers are in the pool, from 1; 0: it has none */
    uint32_t is_dense; /* it has a slot and is known to be no small set, so the host needs none of its hashes */
    uint32_t end;      /* for a run: its counters are those from the end of the run before */
    uint32_t unused;
} hc_route;

/* What the kernels count for one target, from launch to launch. */
typedef struct {
    uint32_t distinct; /* among the hashes that were emitted although it has a slot */
    uint32_t nulls;
} hc_target_tally;

/* The words of a launch's results. */
enum {
    HC_RESULT_EMITTED,  /* the number of hashes */
    HC_RESULT_FINDINGS, /* those of all pages together */
    HC_RESULT_PAGES     /* from here on, the findings of each page */
};

enum {
    HC_FOUND_NULLS = 1,  /* so its rows have places */
    HC_FOUND_UNUSUAL = 2 /* it is damaged, or is left to the host, and none of its rows is counted */
};

typedef struct {
    uint32_t count; /* of events, each an ID's index and then the event's number */
    uint32_t copies;
    uint32_t seed;
} hc_morris_job;

/* How the values of a page are stored. */
enum {
    HC_AS_INT32,
    HC_AS_UINT32,
    HC_AS_INT64,
    HC_AS_UUID,       /* its 16 bytes */
    HC_AS_FIXED_TEXT, /* `width` bytes */
    HC_AS_TEXT        /* after a 4-byte length */
};

enum {
    HC_PAGE_DICTIONARY = 1,
    HC_PAGE_INDICES = 2,
    HC_PAGE_LEVELS_APART = 4 /* version 2; in version 1 they start the body, after their size */
};

enum {
    HC_WIDEST_LOAD = 32
};

/* The fields that end in `_at` are offsets in the batch's bytes, which are under 2 GiB. The kernels load whole aligned
 * words, so a buffer of bytes goes on to a multiple of HC_WIDEST_LOAD.
 *
 * A page has `entries` positions from `first`, in two arrays. With the rows "a", null, "b":
 *
 *   counters   a   b        ?     its values in order; for a page of indices, the indices
 *   places     0   HC_NONE  1     where each row's value is among those; only if there are nulls */
typedef struct {
    uint32_t flags;
    uint32_t stored_as;
    uint32_t width;       /* the fewest bytes that a value takes */
    uint32_t value_level; /* the definition level of a value; any lower one is a null */
    uint32_t dictionary;  /* the number of its page; for a page without indices, its own */
    uint32_t first;
    uint32_t entries;
    uint32_t nulls; /* 0: not stated */
    uint32_t levels_at;
    uint32_t levels_size;
    uint32_t snappy_at;
    uint32_t snappy_size; /* 0: the body was uploaded as it is */
    uint32_t body_at;
    uint32_t body_size;
} hc_device_page;

/* Some consecutive rows of a page, as one metric counts them. */
typedef struct {
    uint32_t page;
    uint32_t first_row; /* in the page */
    uint32_t rows;
    uint32_t targets_at; /* a uint32_t for each row: its target's number, or HC_NONE; or else HC_NONE, and: */
    uint32_t target;     /* of every row */
} hc_segment;

typedef struct {
    uint32_t folds; /* texts fold as under --id auto */
} hc_page_job;

enum {
    HC_SNAPPY_STRETCH = 68, /* not 64, at which the threads of a warp would all use the same banks */
    HC_SNAPPY_STRETCHES = 64,
    HC_SNAPPY_TILE = HC_SNAPPY_STRETCH * HC_SNAPPY_STRETCHES, /* compressed bytes whose tags a block reads at once */
    HC_SNAPPY_WINDOW = 1024,                                  /* bytes that it makes at once */
    HC_SNAPPY_MAPPED = 8192,                                  /* bytes whose pieces it looks up at once */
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
    uint32_t entries[HC_SNAPPY_STRETCHES]; /* the first tag in a stretch, or after it */
    uint32_t totals[HC_SNAPPY_STRETCHES];  /* the bytes that its tags make, and HC_SNAPPY_ONE_TAG for each */
    hc_snappy_map maps[HC_SNAPPY_MAPPED / 32];
    uint32_t sources[HC_SNAPPY_WINDOW];
    union {
        uint32_t exits[HC_SNAPPY_TILE]; /* the last tag of a stretch, reached from here: | size 16 | end 16 | */
        hc_snappy_piece pieces[HC_SNAPPY_TILE / 2]; /* no tag takes less than two bytes */
    } by_turns;
    uint32_t tile[HC_SNAPPY_TILE / 4 + 3]; /* and the rest of a tag that starts at its last byte */
} hc_snappy_space;

/* The local memory of hc_decode_pages. */
typedef struct {
    uint32_t values;
    uint32_t found;
    uint32_t lengths_differ;
    /* Of each found text's length, and of what follows the last. Before that, how many values each thread has. */
    uint32_t starts[HC_TEXTS_TILE / 4 + 1];
    uint32_t tile[HC_TEXTS_TILE / 4 + 2];
} hc_page_space;

/* What an array on the device holds. */
enum {
    HC_HOLDS_SIGNED,
    HC_HOLDS_UNSIGNED,
    HC_HOLDS_TEXTS
};

/* Rows of an array, which become one page. */
typedef struct {
    uint64_t first_value; /* where the first row is among the values, and in the bitmap of validity */
    uint32_t page;
    uint32_t first; /* these two are the page's */
    uint32_t entries;
    uint32_t holds;
    uint32_t width; /* of an integer, or of a text's offset */
    uint32_t folds;
} hc_array_job;

#endif
