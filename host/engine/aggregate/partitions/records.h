/* What threads send to a partition: blocks of records, each for one cell. A record is a cell code and a value.
 *
 *      63                     cell_bits        2      0
 *     | group's code (group_codes.h) | column | kind |         as many bits for the column as the columns need
 *
 * The value of a record of bytes says what follows it, padded to a multiple of 8:
 *
 *      63      62                           0
 *     | content | the number of those bytes |                                                                    */
#ifndef HC_ENGINE_AGGREGATE_PARTITIONS_RECORDS_H
#define HC_ENGINE_AGGREGATE_PARTITIONS_RECORDS_H

#include "engine/aggregate/sketches.h"

typedef enum {
    HC_RECORD_COUNTER, /* the value is an ID's counter */
    HC_RECORD_NULLS,   /* it is a number of nulls */
    HC_RECORD_BYTES,
    HC_RECORD_KINDS = 4
} hc_record_kind;

typedef enum {
    HC_CONTENT_FORM,
    HC_CONTENT_COUNTERS,
    HC_CONTENT_UUIDS, /* hc_packed_uuids */
    HC_CONTENT_CELL   /* an hc_cell, whose sketch the record owns */
} hc_record_content;

enum {
    HC_MOST_IN_BLOCK = 124, /* records */
    HC_KIND_BITS = 2,
    HC_CONTENT_SHIFT = 62
};

typedef struct {
    uint64_t code;
    uint64_t value;
} hc_record;

typedef struct hc_block {
    struct hc_block *next;
    uint8_t *end; /* of its records */
    hc_record records[];
} hc_block;

static inline unsigned hc_cell_bits(size_t columns)
{
    return HC_KIND_BITS + (columns > 1 ? 64 - (unsigned)__builtin_clzll(columns - 1) : 0);
}

static inline uint64_t hc_cell_code(uint64_t group_code, size_t column)
{
    return group_code | column << HC_KIND_BITS;
}

static inline hc_record_kind hc_kind_of_code(uint64_t cell_code)
{
    return cell_code % HC_RECORD_KINDS;
}

static inline hc_record hc_record_of_bytes(uint64_t cell_code, hc_record_content content, size_t size)
{
    return (hc_record){cell_code | HC_RECORD_BYTES, (uint64_t)content << HC_CONTENT_SHIFT | size};
}

static inline bool hc_record_holds(const hc_record *record, hc_record_content content)
{
    return hc_kind_of_code(record->code) == HC_RECORD_BYTES && record->value >> HC_CONTENT_SHIFT == content;
}

static inline hc_view hc_record_bytes(const hc_record *record)
{
    return (hc_view){(const uint8_t *)(record + 1), record->value % (UINT64_C(1) << HC_CONTENT_SHIFT)};
}

static inline size_t hc_record_size(size_t bytes)
{
    return sizeof(hc_record) + bytes + -bytes % sizeof(uint64_t);
}

static inline hc_record *hc_next_record(hc_record *record)
{
    if (__builtin_expect(hc_kind_of_code(record->code) != HC_RECORD_BYTES, 1))
        return record + 1;
    return (hc_record *)((uint8_t *)record + hc_record_size(hc_record_bytes(record).size));
}

static inline bool hc_block_holds(const hc_block *block, const hc_record *record)
{
    return (const uint8_t *)record < block->end;
}

#endif
