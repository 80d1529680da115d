/* Some elements of an array, and the way from them down to the elements of a leaf that they stand for. Structs,
 * dictionaries and runs only renumber the picks, so they may be nested in any order.
 *
 * The interface does not give the sizes of buffers. Every index and offset is checked against the lengths that it
 * does give. */
#ifndef HC_ARROW_PICKS_H
#define HC_ARROW_PICKS_H

#include "base/isa.h"
#include "input/arrow/schema.h"

enum {
    HC_ARROW_NULL = -1
};

typedef struct {
    const struct ArrowArray *array;
    const hc_arrow_level *level;
    size_t count;
    int64_t first;
    bool listed;   /* the picks are those of `list`, not `count` in a row from `first` */
    int64_t *list; /* has room for `count`; a pick below a null is HC_ARROW_NULL */
    bool repeats;  /* the array is a dictionary, or the values of runs */
} hc_arrow_picks;

typedef struct {
    const uint32_t *entries; /* `space`, or the producer's own memory */
    uint32_t space[HC_BATCH_ROWS + HC_PADDING];
} hc_arrow_indices;

/* Goes down to a list or to the leaf. */
hc_status hc_arrow_descend(hc_arrow_picks *picks, hc_error *error);
/* The usual dictionary, in one pass: if the picks are rows in a row, and lead to a dictionary of at most `most_entries`
 * leaves that are not null, this drops the null rows as hc_arrow_drop_nulls does. `indices` gets the entries of the
 * others, and the picks move to the dictionary, with their list unwritten. */
hc_status hc_arrow_take_indices(hc_arrow_picks *picks, size_t most_entries, hc_arrow_indices *indices, uint8_t *valid,
                                bool *taken, hc_error *error);
/* Whether the leaf's values in two batches lie in a dictionary, and in the same memory. Neither may be released yet. */
bool hc_arrow_share_dictionary(const struct ArrowArray *batch, const struct ArrowArray *other,
                               const hc_arrow_leaf *leaf);
/* Keeps those that are not null, and sets a byte of `valid` for each of the others to 0. If there are none, `valid`
 * may stay unwritten. */
void hc_arrow_drop_nulls(hc_arrow_picks *picks, uint8_t *valid);
/* The elements of one picked list, as a range of the array's child. */
hc_status hc_arrow_list_range(const hc_arrow_picks *lists, size_t pick, int64_t *start, int64_t *end, hc_error *error);

/* The picked integers, of up to 32 bits, as 32 bits each. */
void hc_arrow_widen(const hc_arrow_picks *picks, uint32_t *numbers);
/* From 1 to 64 bits of a bitmap, in the low end. */
uint64_t hc_arrow_read_bits(const uint8_t *bitmap, int64_t slot, size_t count);
/* A byte for each of the 64. */
void hc_arrow_spread_bits(uint64_t bits, uint8_t *bytes);

/* Whether the array has the buffers and the children that the level needs. */
bool hc_arrow_fits(const struct ArrowArray *array, const hc_arrow_level *level);
hc_status hc_arrow_fail_damaged(const char *cause, hc_error *error);

static inline bool hc_arrow_may_hold_nulls(const hc_arrow_picks *picks)
{
    const struct ArrowArray *array = picks->array;
    return picks->level->layout == HC_ARROW_NULLS || (array->null_count && array->n_buffers && array->buffers[0]);
}

/* Where a pick is in the array's buffers. */
static inline int64_t hc_arrow_slot(const hc_arrow_picks *picks, size_t pick)
{
    return picks->array->offset + (picks->listed ? picks->list[pick] : picks->first + (int64_t)pick);
}

static inline uint8_t hc_arrow_bit(const void *bitmap, int64_t slot)
{
    return ((const uint8_t *)bitmap)[slot >> 3] >> (slot & 7) & 1;
}

static inline int64_t hc_arrow_integer(const void *buffer, int64_t slot, uint32_t width, bool is_unsigned)
{
    const uint8_t *at = (const uint8_t *)buffer + slot * width;
    switch (width) {
    case 1:
        return is_unsigned ? *at : (int8_t)*at;
    case 2:
        return is_unsigned ? hc_load_le16(at) : (int16_t)hc_load_le16(at);
    case 4:
        return is_unsigned ? (int64_t)hc_load_le32(at) : (int32_t)hc_load_le32(at);
    default:
        return (int64_t)hc_load_le64(at);
    }
}

#endif
