/* A Snappy stream is a size and then elements, each a literal or a copy of earlier output, told by a tag byte.
 * Pages of IDs have an element every five bytes or so, in no order that a branch predictor can learn. So the common
 * elements, of both kinds, take one path with no branch: a table gives the length and offset, and a whole block is
 * moved. That leaves the wait for each tag to find the next, which a vector pass shortens to one load.
 * 64-bit numbers mostly come as a pair of elements each, which is made as one word.
 * A CPU that can permute 64 bytes lists a whole stretch's elements with no such wait, and then only moves blocks. */
#include "input/parquet/encodings/snappy.h"

#include "base/cursor.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    LITERAL,
    COPY_1, /* by the bytes of offset after the tag */
    COPY_2,
    COPY_4,
    LONGEST_SHORT_LITERAL = 60,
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

#ifdef HC_X86

enum {
    WORD = 8,
    MOST_NEW_BYTES = 4, /* of a word; a copy has four bytes at least */
    MOST_OTHER_ELEMENTS = 40,
    STRETCHES_BETWEEN_TRIES = 64
};

/* For each byte, the size of the literal and the copy that would begin there and make one word together; or 0. */
HC_TARGET_AVX2 static inline void size_pairs(const uint8_t *in, size_t count, uint8_t *sizes)
{
    for (size_t i = 0; i < count; i += sizeof(wide_vector)) {
        wide_vector tags;
        wide_vector found = {0};
        memcpy(&tags, in + i, sizeof tags);
        __builtin_prefetch(in + i + (size_t)2 * STRETCH);
#pragma GCC unroll 4
        for (int fresh = 1; fresh <= MOST_NEW_BYTES; fresh++) {
            wide_vector next;
            memcpy(&next, in + i + 1 + fresh, sizeof next);
            wide_vector near = (wide_vector)((next & 0x1f) == (uint8_t)((WORD - fresh - 4) << 2 | COPY_1));
            wide_vector far = (wide_vector)(next == (uint8_t)((WORD - fresh - 1) << 2 | COPY_2));
            found |= (wide_vector)(tags == (uint8_t)((fresh - 1) << 2)) & (near | far) & ((uint8_t)(fresh + 3) - far);
        }
        memcpy(sizes + i, &found, sizeof found);
    }
}

/* One stretch, or less if it has too many other elements. Whole words are also loaded just as they were stored, so a
 * near copy need not wait for the cache. */
HC_TARGET_AVX2 static place expand_words(const stream *data, place at, bool *suits)
{
    const uint8_t *in = data->in + at.read;
    size_t count = HC_MIN(data->in_size - at.read, STRETCH);
    uint8_t sizes[STRETCH];
    size_pairs(in, count, sizes);
    uint8_t *out = data->out;
    size_t made = at.made;
    size_t i = 0;
    unsigned others = 0;
    while (i < count) {
        uint64_t bytes = hc_load_le64(in + i + 1);
        unsigned fresh_bits = (2U * in[i] + 8) % 64;
        uint64_t copy = bytes >> fresh_bits;
        size_t offset = ((uint32_t)(copy >> 8) & by_tag.offset_mask[copy & 0xff]) | by_tag.offset_top[copy & 0xff];
        if (__builtin_expect(!sizes[i] || offset < WORD || offset > made, 0)) {
            place after = expand_element(data, (place){at.read + i, made});
            if (after.made == SIZE_MAX)
                return fault;
            i = after.read - at.read;
            made = after.made;
            if (++others == MOST_OTHER_ELEMENTS)
                break;
            continue;
        }
        uint64_t old = hc_load_le64(out + made - offset);
        uint64_t word = old ^ _bzhi_u64(old ^ bytes, fresh_bits);
        memcpy(out + made, &word, sizeof word);
        made += WORD;
        i += sizes[i];
    }
    *suits = others < MOST_OTHER_ELEMENTS;
    return (place){at.read + i, made};
}

HC_TARGET_AVX2 static place expand_mostly_words(const stream *data, place at)
{
    for (unsigned wait = 0; at.read < data->in_size && at.made <= data->out_size;) {
        bool suits = true;
        at = wait ? expand_stretch(data, at) : expand_words(data, at, &suits);
        wait = wait ? wait - 1 : suits ? 0 : STRETCHES_BETWEEN_TRIES;
    }
    return at;
}

#define TARGET_VBMI __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi,bmi2,popcnt")))

enum {
    VECTOR = 64,
    LANES = VECTOR / 2, /* an element has two bytes or more, so no more than this start in a vector */
    LONGEST_COPY = 64,
    SHORT_BLOCK = 16,
    /* With one in so many moves longer than that, a branch for them costs more than moving the most for all. */
    LONG_MOVE_SHARE = 16,
    /* With one in so many elements a copy from eight bytes back, a stretch is taken for sorted numbers. */
    WORD_COPY_SHARE = 4
};

_Static_assert(LONGEST_COPY + STRETCH + 2 * VECTOR <= HC_PQ_SNAPPY_SLACK, "a stretch is kept behind the output");

/* A stretch's elements, as moves within the output. Literals come from a copy of the stretch, behind the output's end.
 */
typedef struct {
    int32_t sources[STRETCH / 2 + LANES];
    uint16_t ends[1 + STRETCH / 2 + LANES]; /* from the stretch's first byte of output; the first is 0 */
    size_t count;
    size_t read;
    size_t word_copies; /* from eight bytes back */
    size_t long_moves;  /* of more than a short block */
    bool has_overlaps;  /* or offsets of 0 */
} move_list;

/* Keeps a constant in a register, where the compiler would make it anew in every round. */
TARGET_VBMI HC_ALWAYS_INLINE __m512i held(__m512i vector)
{
    __asm__("" : "+v"(vector));
    return vector;
}

TARGET_VBMI HC_ALWAYS_INLINE __m512i bytes_of(int byte)
{
    return held(_mm512_set1_epi8((char)byte));
}

TARGET_VBMI HC_ALWAYS_INLINE __m512i words_of(int word)
{
    return held(_mm512_set1_epi16((short)word));
}

/* Where the elements that start in a vector do so, in both bytes of each 16-bit lane; the last is repeated. `*entry`
 * holds the first's place in every byte, and gets that of the next vector's first. The n-th place is found by jumps of
 * 1, 2, 4, 8 and 16 elements, as the bits of n say. */
TARGET_VBMI HC_ALWAYS_INLINE __m512i find_starts(__m512i tags, __m512i *entry)
{
    static const uint64_t lanes_with_bit[] = {0xccccccccccccccccU, 0xf0f0f0f0f0f0f0f0U, 0xff00ff00ff00ff00U,
                                              0xffff0000ffff0000U, 0xffffffff00000000U};
    const __m512i places =
        _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                         0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
    __m512i sizes = _mm512_mask_add_epi8(tags & bytes_of(3), _mm512_testn_epi8_mask(tags, bytes_of(3)),
                                         _mm512_srli_epi16(tags, 2) & bytes_of(63), bytes_of(1));
    __m512i next = _mm512_add_epi8(sizes, _mm512_add_epi8(places, bytes_of(1)));
    __m512i jump = _mm512_mask_mov_epi8(next, _mm512_cmpge_epu8_mask(next, bytes_of(VECTOR)), places);
    __m512i starts = *entry;
#pragma GCC unroll 5
    for (size_t bit = 0; bit < HC_LENGTH(lanes_with_bit); bit++) {
        starts = _mm512_mask_permutexvar_epi8(starts, lanes_with_bit[bit], starts, jump);
        jump = _mm512_permutexvar_epi8(jump, jump);
    }
    *entry = _mm512_permutexvar_epi8(*entry, _mm512_permutexvar_epi8(jump, next)) & bytes_of(VECTOR - 1);
    return starts;
}

TARGET_VBMI HC_ALWAYS_INLINE __m512i running_sums(__m512i words)
{
    const __m512i zero = _mm512_setzero_si512();
    words = _mm512_add_epi16(words, _mm512_slli_epi64(words, 16));
    words = _mm512_add_epi16(words, _mm512_slli_epi64(words, 32));
    __m512i totals =
        _mm512_shuffle_epi8(words, _mm512_broadcast_i32x4(_mm_set_epi64x(0x0f0e0f0e0f0e0f0e, 0x0706070607060706)));
    __m512i sums = _mm512_add_epi16(totals, _mm512_alignr_epi64(totals, zero, 7));
    sums = _mm512_add_epi16(sums, _mm512_alignr_epi64(sums, zero, 6));
    sums = _mm512_add_epi16(sums, _mm512_alignr_epi64(sums, zero, 4));
    return _mm512_add_epi16(words, _mm512_sub_epi16(sums, totals));
}

/* Stops before a long literal or a copy with an offset of four bytes. `spare` is where the stretch is copied to. */
TARGET_VBMI static void list_moves(const uint8_t *in, size_t size, uint8_t *out, size_t made, size_t spare,
                                   move_list *list)
{
    const __m512i zero = _mm512_setzero_si512();
    /* Unpacking works within each quarter of a vector, so its lanes are put in order first. */
    const __m512i unpacking_order = _mm512_set_epi64(7, 3, 6, 2, 5, 1, 4, 0);
    __m512i entry = zero;
    __m512i before = zero;
    size_t long_moves = 0;
    uint32_t overlaps = 0;
    size_t word_copies = 0;
    size_t count = 0;
    size_t at = 0;
    for (uint32_t rare = 0; at < size && !rare; at += VECTOR) {
        __m512i bytes = _mm512_loadu_si512(in + at);
        __builtin_prefetch(in + at + (size_t)2 * STRETCH);
        _mm512_storeu_si512(out + spare + at, bytes);
        __m512i starts = find_starts(bytes, &entry);
        __m512i tags = _mm512_permutexvar_epi8(starts, bytes) & words_of(0xff);
        __m512i offsets = (_mm512_permutexvar_epi8(starts, _mm512_loadu_si512(in + at + 1)) & words_of(0xff)) |
                          _mm512_slli_epi16(_mm512_permutexvar_epi8(starts, _mm512_loadu_si512(in + at + 2)), 8);

        __m512i kinds = tags & words_of(3);
        __mmask32 literals = _mm512_testn_epi16_mask(kinds, kinds);
        __mmask32 near = _mm512_cmpeq_epi16_mask(kinds, words_of(COPY_1));
        __m512i lengths = _mm512_srli_epi16(tags, 2);
        lengths =
            _mm512_mask_add_epi16(_mm512_add_epi16(lengths, words_of(1)), near, lengths & words_of(7), words_of(4));
        offsets = _mm512_mask_mov_epi16(offsets, near,
                                        (offsets & words_of(0xff)) | (_mm512_slli_epi16(tags, 3) & words_of(0x700)));

        __m512i last = _mm512_permutexvar_epi8(bytes_of(VECTOR - 1), starts);
        uint32_t repeated = _mm512_cmpeq_epi16_mask(starts, last);
        rare = _mm512_cmpeq_epi16_mask(kinds, words_of(COPY_4)) |
               _mm512_mask_cmpgt_epi16_mask(literals, lengths, words_of(LONGEST_SHORT_LITERAL));
        uint32_t listed = rare ? _blsmsk_u32(rare) >> 1 : _blsmsk_u32(repeated);
        lengths = _mm512_maskz_mov_epi16(listed, lengths);
        long_moves += (size_t)__builtin_popcount(_mm512_cmpgt_epi16_mask(lengths, words_of(SHORT_BLOCK)));
        overlaps |= _mm512_cmplt_epu16_mask(offsets, lengths) & ~literals;
        word_copies += (size_t)__builtin_popcount(_mm512_cmpeq_epi16_mask(offsets, words_of(8)) & near & listed);

        __m512i ends = _mm512_add_epi16(running_sums(lengths), before);
        before = _mm512_permutexvar_epi8(words_of(0x3f3e), ends);
        _mm512_storeu_si512(list->ends + 1 + count, ends);

        /* A source is a signed 32-bit number: one 16-bit number less another, or a place in the spare copy. */
        __m512i targets = _mm512_sub_epi16(ends, lengths);
        __m512i low = _mm512_mask_add_epi16(_mm512_sub_epi16(targets, offsets), literals, starts & words_of(0xff),
                                            words_of((int)at + 1 + (int)((spare - made) & 0xffff)));
        __m512i high = _mm512_movm_epi16(_mm512_mask_cmplt_epu16_mask(~literals, targets, offsets));
        high = _mm512_mask_mov_epi16(high, literals, words_of((int)((spare - made) >> 16)));
        low = _mm512_permutexvar_epi64(unpacking_order, low);
        high = _mm512_permutexvar_epi64(unpacking_order, high);
        _mm512_storeu_si512(list->sources + count, _mm512_unpacklo_epi16(low, high));
        _mm512_storeu_si512(list->sources + count + LANES / 2, _mm512_unpackhi_epi16(low, high));
        count += (size_t)__builtin_popcount(listed);
        if (rare) {
            entry = _mm512_permutexvar_epi8(bytes_of(2 * __builtin_ctz(rare)), starts);
            size = at;
        }
    }
    _mm512_storeu_si512(out + spare + at, _mm512_loadu_si512(in + at));
    list->ends[0] = 0;
    list->count = count;
    list->word_copies = word_copies;
    list->read = size + (uint8_t)_mm_cvtsi128_si32(_mm512_castsi512_si128(entry));
    list->long_moves = long_moves;
    list->has_overlaps = overlaps;
}

TARGET_VBMI HC_ALWAYS_INLINE void make_moves(const move_list *restrict list, bool few_are_long, bool many_are_long,
                                             uint8_t *to)
{
#pragma GCC unroll 8
    for (size_t i = 0, count = list->count; i < count; i++) {
        const uint8_t *from = to + list->sources[i];
        uint8_t *target = to + list->ends[i];
        if (many_are_long || __builtin_expect(few_are_long && list->ends[i + 1] - list->ends[i] > SHORT_BLOCK, 0))
            _mm512_storeu_si512(target, _mm512_loadu_si512(from));
        else
            _mm_storeu_si128((__m128i *)target, _mm_loadu_si128((const __m128i *)from));
    }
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

static bool make_overlapping_moves(const move_list *list, uint8_t *to)
{
    for (size_t i = 0; i < list->count; i++)
        if (!make_any_move(to + list->ends[i], list->ends[i] - list->sources[i], list->ends[i + 1] - list->ends[i]))
            return false;
    return true;
}

/* Sorted 64-bit numbers each copy most of the one before. To load what several stores have just written makes a CPU
 * wait, so the last eight bytes of output are kept in a register. */
TARGET_VBMI static bool make_moves_of_words(const move_list *restrict list, uint8_t *to)
{
    uint64_t last = hc_load_le64(to - sizeof last);
    for (size_t i = 0, count = list->count; i < count; i++) {
        uint8_t *target = to + list->ends[i];
        ptrdiff_t offset = list->ends[i] - list->sources[i];
        size_t length = list->ends[i + 1] - list->ends[i];
        unsigned bits = 8 * length % 64;
        if (offset == sizeof last) {
            memcpy(target, &last, sizeof last);
            if (length > sizeof last)
                _mm512_storeu_si512(target, _mm512_set1_epi64((long long)last));
            last = last >> bits | last << (-bits % 64);
        } else if (length < sizeof last && (size_t)offset >= length) {
            uint64_t moved = hc_load_le64(target - offset);
            memcpy(target, &moved, sizeof moved);
            last = last >> bits | moved << (-bits % 64);
        } else if (make_any_move(target, offset, length)) {
            last = hc_load_le64(target + length - sizeof last);
        } else {
            return false;
        }
    }
    return true;
}

TARGET_VBMI static bool make_all_moves(const move_list *list, uint8_t *out, size_t made)
{
    int32_t earliest = 0;
    for (size_t i = 0; made <= UINT16_MAX && i < list->count; i += LANES / 2) {
        __mmask16 listed = (__mmask16)_bzhi_u32(UINT16_MAX, (unsigned)HC_MIN(list->count - i, LANES / 2));
        int32_t of_these = _mm512_mask_reduce_min_epi32(listed, _mm512_loadu_si512(list->sources + i));
        earliest = HC_MIN(earliest, of_these);
    }
    if ((size_t)-earliest > made)
        return false;
    if (list->word_copies * WORD_COPY_SHARE > list->count && made >= sizeof(uint64_t))
        return make_moves_of_words(list, out + made);
    if (list->has_overlaps)
        return make_overlapping_moves(list, out + made);
    if (!list->long_moves)
        make_moves(list, false, false, out + made);
    else if (list->long_moves * LONG_MOVE_SHARE < list->count)
        make_moves(list, true, false, out + made);
    else
        make_moves(list, false, true, out + made);
    return true;
}

/* Leaves the last two vectors of the input, where an element may reach past its end. */
TARGET_VBMI static place expand_by_lists(const stream *data)
{
    place at = {0, 0};
    move_list list;
    while (at.read < data->in_size && data->in_size - at.read >= (size_t)3 * VECTOR) {
        size_t size = HC_MIN((data->in_size - at.read) / VECTOR * VECTOR - (size_t)2 * VECTOR, STRETCH);
        /* A literal's place in the copy is added to the low half of its source, and must not carry. */
        size_t spare = data->out_size + LONGEST_COPY;
        if (((spare - at.made) & 0xffff) > 0xffff - STRETCH - VECTOR)
            spare += STRETCH + VECTOR;
        list_moves(data->in + at.read, size, data->out, at.made, spare, &list);
        if (at.made + list.ends[list.count] > data->out_size || !make_all_moves(&list, data->out, at.made))
            return fault;
        at = (place){at.read + list.read, at.made + list.ends[list.count]};
        if (list.read < size)
            at = expand_element(data, at);
    }
    return at;
}

#endif

static bool take_size(hc_view *stored, size_t size)
{
    hc_error ignored;
    uint64_t stated = 0;
    return hc_take_varint(stored, &stated, &ignored) == HC_OK && stated == size;
}

bool hc_pq_snappy_expand_with(hc_isa isa, hc_view stored, uint8_t *out, size_t size)
{
    if (!take_size(&stored, size))
        return false;
    stream data = {stored.data, stored.size, out, size};
    place at = {0, 0};
#ifdef HC_X86
    if (isa == HC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi"))
        at = expand_by_lists(&data);
    else if (isa >= HC_ISA_AVX2)
        at = expand_mostly_words(&data, at);
#endif
    (void)isa;
    while (at.read < data.in_size && at.made <= data.out_size)
        at = expand_stretch(&data, at);
    return at.read == data.in_size && at.made == data.out_size;
}

hc_view hc_pq_snappy_take_literal(hc_view *elements)
{
    if (!elements->size || KIND(elements->data[0]) != LITERAL)
        return (hc_view){0};
    size_t start = 0;
    size_t length = literal_length(elements->data, &start);
    if (start + length > elements->size)
        return (hc_view){0};
    hc_view literal = {elements->data + start, length};
    *elements = (hc_view){literal.data + length, elements->size - start - length};
    return literal;
}

bool hc_pq_snappy_only_literals(hc_view stored, size_t size, hc_view *elements)
{
    if (!take_size(&stored, size))
        return false;
    *elements = stored;
    size_t made = 0;
    for (hc_view literal; (literal = hc_pq_snappy_take_literal(&stored)).size;)
        made += literal.size;
    return !stored.size && made == size;
}
