/* One sketch of any kind. Its state depends only on the set of IDs that it has seen, never on their order. */
#ifndef HC_SKETCH_SKETCH_H
#define HC_SKETCH_SKETCH_H

#include "base/buffer.h"
#include "base/memory/budget.h"
#include "id/identity.h"

/* Sketch files store these numbers. */
typedef enum {
    HC_KIND_HLL = 0,
    HC_KIND_ULL = 1,
    HC_KIND_KMV = 2,
    HC_KIND_LINEAR = 3,
    HC_KIND_PCSA = 4,
    HC_KIND_LOGLOG = 5,
    HC_KIND_SUPERLOGLOG = 6,
    HC_KIND_EXACT = 7,
    HC_KIND_PACKED = 8,
    HC_KIND_COUNT
} hc_kind;

typedef struct {
    const char *name;
    unsigned least_precision;
    unsigned most_precision;
    unsigned default_precision;
} hc_kind_facts;

const hc_kind_facts *hc_kind_facts_of(hc_kind kind);
/* The least precision whose relative standard error is at most `wanted`; HC_BAD_USAGE if there is none. */
hc_status hc_precision_for_error(hc_kind kind, double wanted, unsigned *precision, hc_error *error);
/* In theory, for `count` IDs; 0 where the answer is exact. */
double hc_kind_relative_error(hc_kind kind, unsigned precision, double count);
/* The bytes that a sketch of very many IDs takes in a file, or for `packed` before it is compressed. 0 for `exact`,
 * which has no such limit. */
uint64_t hc_kind_full_size(hc_kind kind, unsigned precision);

/* What all the sketches of one count share, kept out of each because there may be millions. */
typedef struct {
    hc_kind kind;
    unsigned precision; /* 0 for `exact` */
    hc_hash_profile profile;
    uint32_t seed;
    hc_budget *budget; /* pays for their memory; may be NULL */
    bool counts_rows;  /* for `kmv` and `exact`: keep how often each ID has come, for walk.h. No file holds that. */
} hc_shape;

/* All zeros is an empty sketch, and it may be moved by assignment. The fields belong to sketch/. */
typedef struct {
    void *state;
    uint64_t count : 40;
    uint64_t form : 5;
    uint64_t id_types : 2;
    uint64_t has_zero : 1;
    uint64_t size_bits : 8;
    uint64_t floor : 8;
} hc_sketch;

/* Enough for a set of a few hashes. */
static inline void hc_sketch_prefetch(const hc_sketch *sketch)
{
    __builtin_prefetch(sketch->state, 1);
    __builtin_prefetch(sketch->state ? (const uint8_t *)sketch->state + 64 : NULL, 1);
}

void hc_sketch_free(const hc_shape *shape, hc_sketch *sketch);

/* `exact` takes the hashes of HC_TAG_INTEGER IDs this way, since Philox is a bijection. */
hc_status hc_sketch_add(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count,
                        hc_error *error);
/* Only for `exact`: every other ID, as bytes that are equal exactly when the IDs are. */
hc_status hc_sketch_add_forms(const hc_shape *shape, hc_sketch *sketch, const hc_view *forms, size_t count,
                              hc_error *error);
/* Only for an empty `exact`: takes over sketches that share no ID, and keeps them apart until it is changed. */
hc_status hc_sketch_take_pieces(const hc_shape *shape, hc_sketch *sketch, hc_sketch *const *pieces, size_t count,
                                hc_error *error);
/* Only for a sketch that is to be such a piece, and gets all its UUIDs in this way: aligned hc_packed_uuids. */
hc_status hc_piece_add_uuids(const hc_shape *shape, hc_sketch *piece, hc_view packed, hc_error *error);
/* Only for `exact`, and a budget that has an account: moves its IDs to disk, unless they are very few. It also does
 * so by itself, when it grows while memory is short. */
hc_status hc_sketch_spill(const hc_shape *shape, hc_sketch *sketch, hc_error *error);
/* Its bytes in memory. */
size_t hc_sketch_size(const hc_shape *shape, const hc_sketch *sketch);
/* `other` may have a higher precision, and then counts as a scan at the lower one would have. */
hc_status hc_sketch_merge(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape, const hc_sketch *other,
                          hc_error *error);

/* Only a hash with (hash & mask) <= limit can change the sketch, now or later. */
typedef struct {
    uint64_t mask;
    uint64_t limit;
} hc_filter;

/* Cheap: it may lag behind the state. */
hc_filter hc_sketch_filter(const hc_shape *shape, const hc_sketch *sketch);

/* How a device may reduce hashes for a sketch. Once this is not EMIT, it stays as it is. */
typedef enum {
    HC_REDUCE_EMIT,      /* send back the hashes that pass the filter, for hc_sketch_add */
    HC_REDUCE_MAX_RANK,  /* a 32-bit word for each register: the highest rank */
    HC_REDUCE_RANK_BITS, /* two words for each register, low one first: bit rank-1 for each rank seen */
    HC_REDUCE_SLOT_BITS  /* 2^p bits, from the low bit of the first word; the top p bits of a hash choose one */
} hc_reduction;

hc_reduction hc_sketch_reduction(const hc_shape *shape, const hc_sketch *sketch);
/* What that becomes once a sketch has outgrown its small set; HC_REDUCE_EMIT for a kind that has no registers. */
hc_reduction hc_dense_reduction(const hc_shape *shape);
/* The most hashes that a sketch of a kind with registers keeps as they are. */
size_t hc_small_set_limit(hc_kind kind, unsigned precision);
/* Merges words that were reduced as hc_sketch_reduction says. */
void hc_sketch_absorb(const hc_shape *shape, hc_sketch *sketch, const uint32_t *words);

typedef enum {
    HC_ESTIMATOR_DEFAULT,
    HC_ESTIMATOR_CLASSIC
} hc_estimator;

/* With 95% bounds; not yet rounded, nor capped at the number of values. */
typedef struct {
    double value;
    double low;
    double high;
    const char *method; /* "exact", "linear-counting", or the kind's name */
} hc_estimate;

/* Fails for a full `linear` bitmap; `values` (0 if unknown) lets the message name a size that is enough. */
hc_status hc_sketch_estimate(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                             hc_estimate *estimate, hc_error *error);

/* Only sketches with BigQuery's hash know the types of their IDs. One that has both gives no estimate or encoding. */
enum {
    HC_IDS_INTEGER = 1,
    HC_IDS_TEXT = 2
};

/* Adds the sketch's types to `types`, and fails if that makes two. */
hc_status hc_sketch_add_id_types(const hc_shape *shape, const hc_sketch *sketch, unsigned *types, hc_error *error);

/* Appends the one canonical encoding of the state. */
hc_status hc_sketch_encode(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error);
/* Takes one encoding off the cursor, into an empty sketch, and refuses any that hc_sketch_encode would not write. */
hc_status hc_sketch_decode(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error);

/* The registers of a kind that keeps highest ranks, a byte for each; NULL while the sketch is a small set. */
const uint8_t *hc_sketch_ranks(const hc_sketch *sketch);
/* Merges 2^p such bytes, each at most 65 - p. Unless all are zero, the sketch is no small set afterwards. */
hc_status hc_sketch_merge_ranks(const hc_shape *shape, hc_sketch *sketch, const uint8_t *ranks, hc_error *error);
/* Appends the hashes of a small set, or the k smallest of `kmv`, as ascending 64-bit numbers. */
hc_status hc_sketch_hashes(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *hashes, hc_error *error);
/* Whether it is a `kmv` whose last hash is a threshold, above which IDs are not known. */
bool hc_sketch_is_sample(const hc_shape *shape, const hc_sketch *sketch);
/* The same with fewer than k hashes, which only an import leads to. Format 1 cannot hold it. */
bool hc_sketch_is_short_sample(const hc_shape *shape, const hc_sketch *sketch);
/* For `kmv`: nothing is known from `threshold` up. */
hc_status hc_sketch_cut_sample(const hc_shape *shape, hc_sketch *sketch, uint64_t threshold, hc_error *error);

#endif
