/* What the Snappy decoders share. A stream is a size and then elements, each a literal or a copy of earlier output,
 * told by a tag byte:
 *
 *   LLLLLL00  bytes...    a literal of L + 1 bytes; if L >= 60, the next L - 59 bytes hold its length less one
 *   OOOLLL01  O           a copy of L + 4 bytes, from an offset of 11 bits
 *   LLLLLL10  O O         a copy of L + 1 bytes
 *   LLLLLL11  O O O O     the same with a longer offset, which no common writer uses
 */
#ifndef HC_PARQUET_SNAPPY_ELEMENTS_H
#define HC_PARQUET_SNAPPY_ELEMENTS_H

#include "input/parquet/encodings/snappy.h"

enum {
    LITERAL,
    COPY_1, /* by the bytes of offset after the tag */
    COPY_2,
    COPY_4,
    LONGEST_SHORT_LITERAL = 60,
    LONGEST_COPY = 64,
    BLOCK = 32,
    STRETCH = 1024 /* input bytes between checks of the ends */
};

_Static_assert(STRETCH / 2 * BLOCK + 2 * BLOCK <= HC_PQ_SNAPPY_SLACK, "a stretch may overrun the output");

typedef uint8_t byte_vector __attribute__((vector_size(16)));
typedef uint8_t wide_vector __attribute__((vector_size(BLOCK)));

#define KIND(tag) ((tag)&3)

#define LENGTH(tag) (KIND(tag) == COPY_1 ? 4 + ((tag) >> 2 & 7) : 1 + ((tag) >> 2))
#define OFFSET_MASK(tag) (KIND(tag) == LITERAL ? 0 : KIND(tag) == COPY_1 ? 0xff : 0xffff)
#define OFFSET_TOP(tag) (KIND(tag) == COPY_1 ? (tag) >> 5 << 8 : 0)
#define LEAST_OFFSET(tag) (KIND(tag) == COPY_4 || LENGTH(tag) > BLOCK ? UINT32_MAX : KIND(tag) ? LENGTH(tag) : 0)

#define FOR_4(f, tag) f(tag), f((tag) + 1), f((tag) + 2), f((tag) + 3)
#define FOR_16(f, tag) FOR_4(f, tag), FOR_4(f, (tag) + 4), FOR_4(f, (tag) + 8), FOR_4(f, (tag) + 12)
#define FOR_64(f, tag) FOR_16(f, tag), FOR_16(f, (tag) + 16), FOR_16(f, (tag) + 32), FOR_16(f, (tag) + 48)
#define FOR_TAGS(f) FOR_64(f, 0), FOR_64(f, 64), FOR_64(f, 128), FOR_64(f, 192)

/* A literal has offset 0. An element is common if its offset is at least `least_offset`. */
static const struct {
    uint64_t length[256];
    uint32_t offset_mask[256];
    uint32_t offset_top[256];
    uint32_t least_offset[256];
} by_tag = {{FOR_TAGS(LENGTH)}, {FOR_TAGS(OFFSET_MASK)}, {FOR_TAGS(OFFSET_TOP)}, {FOR_TAGS(LEAST_OFFSET)}};

typedef struct {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
} stream;

typedef struct {
    size_t read;
    size_t made; /* SIZE_MAX after a fault */
} place;

static const place fault = {SIZE_MAX, SIZE_MAX};

/* Reads the whole block before it writes any. */
HC_ALWAYS_INLINE void move_block(uint8_t *to, const uint8_t *from)
{
    typedef wide_vector unaligned_block __attribute__((aligned(1), may_alias));
    unaligned_block block = *(const unaligned_block *)from;
    *(unaligned_block *)to = block;
}

/* A copy may overlap what it makes. Each move then doubles the part that repeats, until that fills a block. */
static inline void copy_back(uint8_t *to, size_t offset, size_t length)
{
    const uint8_t *from = to - offset;
    const uint8_t *end = to + length;
    for (; to < end && to - from < BLOCK; to += to - from)
        move_block(to, from);
    for (; to < end; to += BLOCK, from += BLOCK)
        move_block(to, from);
}

/* A literal's offset is negative. */
static inline bool make_any_move(uint8_t *target, ptrdiff_t offset, size_t length)
{
    if (length <= BLOCK && (size_t)offset >= length)
        move_block(target, target - offset);
    else if (offset < 0)
        memcpy(target, target - offset, length);
    else if (offset)
        copy_back(target, (size_t)offset, length);
    return offset;
}

static inline size_t low_bytes(const uint8_t *at, size_t count)
{
    return hc_load_le32(at) & ((UINT64_C(1) << 8 * count) - 1);
}

/* Of the literal whose tag is at `in[*at]`; leaves `*at` at its bytes. */
static inline size_t literal_length(const uint8_t *in, size_t *at)
{
    size_t length = by_tag.length[in[(*at)++]];
    if (length <= LONGEST_SHORT_LITERAL)
        return length;
    size_t length_bytes = length - LONGEST_SHORT_LITERAL;
    *at += length_bytes;
    return 1 + low_bytes(in + *at - length_bytes, length_bytes);
}

/* Any element, with every check. */
static inline place expand_element(const stream *data, place at)
{
    size_t tag = data->in[at.read];
    if (KIND(tag) == LITERAL) {
        size_t length = literal_length(data->in, &at.read);
        if (at.read + length > data->in_size || at.made + length > data->out_size)
            return fault;
        memcpy(data->out + at.made, data->in + at.read, length);
        return (place){at.read + length, at.made + length};
    }
    size_t length = by_tag.length[tag];
    size_t offset_bytes = KIND(tag) == COPY_4 ? 4 : KIND(tag);
    size_t offset = low_bytes(data->in + at.read + 1, offset_bytes) | by_tag.offset_top[tag];
    if (!offset || offset > at.made || at.made + length > data->out_size)
        return fault;
    copy_back(data->out + at.made, offset, length);
    return (place){at.read + 1 + offset_bytes, at.made + length};
}

/* For each byte, the size that a common element would have if it began there. */
static inline void size_elements(const uint8_t *in, size_t count, uint8_t *sizes)
{
    for (size_t i = 0; i < count; i += sizeof(byte_vector)) {
        byte_vector tags;
        memcpy(&tags, in + i, sizeof tags);
        __builtin_prefetch(in + i + (size_t)2 * STRETCH);
        byte_vector literals = (byte_vector)(KIND(tags) == LITERAL);
        byte_vector found = (literals & ((tags >> 2) + 1)) + KIND(tags) + 1;
        memcpy(sizes + i, &found, sizeof found);
    }
}

HC_ALWAYS_INLINE place expand_stretch(const stream *data, place at)
{
    const uint8_t *in = data->in + at.read;
    size_t count = HC_MIN(data->in_size - at.read, STRETCH);
    uint8_t sizes[STRETCH];
    size_elements(in, count, sizes);
    uint8_t *out = data->out;
    uint8_t *to = out + at.made;
    size_t i = 0;
    while (i < count) {
        size_t next = i + sizes[i];
        size_t tag = in[i];
        uint32_t offset = (hc_load_le32(in + i + 1) & by_tag.offset_mask[tag]) | by_tag.offset_top[tag];
        if (__builtin_expect(offset < by_tag.least_offset[tag] || (uintptr_t)to - offset < (uintptr_t)out, 0)) {
            place after = expand_element(data, (place){at.read + i, (size_t)(to - out)});
            if (after.made == SIZE_MAX)
                return fault;
            i = after.read - at.read;
            to = out + after.made;
            continue;
        }
        const uint8_t *from = in + i + 1;
        __asm__("" : "+r"(from)); /* or the compiler makes a branch of the choice */
        move_block(to, offset ? to - offset : from);
        to += by_tag.length[tag];
        i = next;
    }
    return (place){at.read + i, (size_t)(to - out)};
}

/* Each may leave the end of the stream to expand_stretch. */
place hc_pq_snappy_expand_avx2(const stream *data);
place hc_pq_snappy_expand_vbmi(const stream *data);

#endif
