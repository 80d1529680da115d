/* The table of functions behind sketch.h. The families are arrays of registers, `kmv`, `exact` and multisets. */
#ifndef HC_SKETCH_FAMILY_H
#define HC_SKETCH_FAMILY_H

#include "base/isa.h"
#include "sketch/sets/hash_set.h"

/* What hc_sketch.state points to. */
typedef enum {
    HC_FORM_HASHES = 0, /* the sketch is an hc_hash_set of all that it has seen */
    HC_FORM_ARRAY,      /* registers, or a bitmap */
    HC_FORM_SAMPLE,     /* `kmv`, once it has dropped a hash */
    HC_FORM_ALL_SETS,   /* `exact`, once it has seen more than integers, or has spilled */
    HC_FORM_PIECES,     /* `exact`: `count` sketches of the other forms, which share no ID */
    HC_FORM_MULTISET    /* under hc_shape.counts_rows */
} hc_form;

typedef struct {
    void (*free)(const hc_shape *shape, hc_sketch *sketch);
    hc_status (*add)(const hc_shape *shape, hc_sketch *sketch, const uint64_t *hashes, size_t count, hc_error *error);
    hc_status (*merge)(const hc_shape *shape, hc_sketch *sketch, const hc_shape *other_shape, const hc_sketch *other,
                       hc_error *error);
    hc_filter (*filter)(const hc_shape *shape, const hc_sketch *sketch);
    hc_status (*estimate)(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator, uint64_t values,
                          hc_estimate *estimate, hc_error *error);
    hc_status (*encode)(const hc_shape *shape, const hc_sketch *sketch, hc_buffer *bytes, hc_error *error);
    hc_status (*decode)(const hc_shape *shape, hc_view *cursor, hc_sketch *sketch, hc_error *error);
} hc_family;

extern const hc_family hc_array_family;
extern const hc_family hc_kmv_family;

/* A fixed-size state. Zero bytes are its empty value, and it is aligned to 16. */
typedef struct {
    hc_reduction reduction;
    unsigned bits_in_memory; /* for each of the 2^p registers */
    unsigned bits_encoded;
    void (*add)(void *state, unsigned precision, const uint64_t *hashes, size_t count);
    void (*merge)(void *state, const void *other, unsigned precision);
    /* Merges a state of a higher precision. */
    void (*fold)(void *state, unsigned precision, const void *other, unsigned other_precision);
    void (*absorb)(void *state, unsigned precision, const uint32_t *words);
    /* No hash of this rank or a lower one can change the state. NULL if there is never such a rank. */
    unsigned (*floor)(const void *state, unsigned precision);
    /* These two are NULL if the encoding is the state's own bytes. `pack` may write into HC_PADDING. */
    void (*pack)(const void *state, unsigned precision, uint8_t *bytes);
    void (*unpack)(const uint8_t *bytes, unsigned precision, void *state);
    /* Whether hashes could have made this state. NULL if they could make any. */
    bool (*is_possible)(const void *state, unsigned precision);
} hc_array_state;

/* Defines such an `add` from an inlined one. It is built twice, for lzcnt: on AMD's processors, the older bsr takes
 * longer than all the rest. */
#ifdef HC_X86
#define HC_DEFINE_ADD(name, inlined)                                                                              \
    HC_TARGET_AVX2 static void name##_avx2(void *state, unsigned precision, const uint64_t *hashes, size_t count) \
    {                                                                                                             \
        inlined(state, precision, hashes, count);                                                                 \
    }                                                                                                             \
    static void name(void *state, unsigned precision, const uint64_t *hashes, size_t count)                       \
    {                                                                                                             \
        if (hc_best_isa() >= HC_ISA_AVX2)                                                                         \
            name##_avx2(state, precision, hashes, count);                                                         \
        else                                                                                                      \
            inlined(state, precision, hashes, count);                                                             \
    }
#else
#define HC_DEFINE_ADD(name, inlined)                                                        \
    static void name(void *state, unsigned precision, const uint64_t *hashes, size_t count) \
    {                                                                                       \
        inlined(state, precision, hashes, count);                                           \
    }
#endif

extern const hc_array_state hc_max_ranks;
extern const hc_array_state hc_ull_registers;
extern const hc_array_state hc_rank_bitmaps;
extern const hc_array_state hc_slot_bitmap;

/* Stores an array in a size that depends on its content. */
typedef struct {
    hc_status (*compress)(const void *state, unsigned precision, hc_buffer *bytes, hc_error *error);
    /* Into an empty state. Refuses what `compress` would not write, and a state that stays empty. */
    hc_status (*expand)(hc_view *cursor, unsigned precision, void *state, hc_error *error);
} hc_array_code;

extern const hc_array_code hc_packed_code;

typedef struct {
    hc_kind_facts facts;
    const hc_array_state *array; /* this and the next: for the array family only */
    /* Leaves `method` NULL to mean the kind's name. A value of INFINITY means that the state is full. */
    hc_estimate (*estimate)(const void *state, unsigned precision, hc_estimator estimator);
    double (*relative_error)(double size, double count);
    const hc_array_code *code; /* NULL if the registers are stored at a fixed width */
} hc_kind_entry;

const hc_kind_entry *hc_kind_entry_of(hc_kind kind);

/* Its bytes in memory. */
size_t hc_array_size(const hc_shape *shape);
/* Turns a small set into its array, whatever its size. */
hc_status hc_become_array(const hc_shape *shape, hc_sketch *sketch, hc_error *error);

/* The k smallest hashes, and perhaps some more. */
const hc_hash_set *hc_kmv_hashes(const hc_sketch *sketch);

static inline hc_estimate hc_exactly(double count)
{
    return (hc_estimate){count, count, count, "exact"};
}

static inline unsigned hc_highest_rank(unsigned precision)
{
    return 65 - precision;
}

/* When a precision drops by `dropped` bits, they move to the front of the rank's bits. This is the rank of every
 * hash in a register whose dropped bits are `low_bits`, if those are not all zero. */
static inline unsigned hc_rank_in_dropped_bits(uint32_t low_bits, unsigned dropped)
{
    return dropped - (31 - (unsigned)__builtin_clz(low_bits));
}

static inline uint64_t hc_rank_bit(unsigned rank)
{
    return UINT64_C(1) << (rank - 1);
}

/* What the ranks seen by register `at` become when the precision drops. */
static inline uint64_t hc_folded_rank_bits(uint64_t rank_bits, uint32_t at, unsigned dropped)
{
    uint32_t low_bits = at & ((1U << dropped) - 1);
    if (low_bits == 0 || rank_bits == 0)
        return rank_bits << dropped;
    return hc_rank_bit(hc_rank_in_dropped_bits(low_bits, dropped));
}

#endif
