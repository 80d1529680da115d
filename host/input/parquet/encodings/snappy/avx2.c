/* Three steps take the place of a walk from tag to tag. Shuffles list the elements that start in each 16 bytes. Then
 * 16 elements at a time are turned into moves, and these are made with no further test.
 * 64-bit numbers mostly come as a pair of elements each, and are made sooner as one word. */
#include "input/parquet/encodings/snappy/elements.h"

#ifdef HC_X86

#include <immintrin.h>

#define BYTES(byte) _mm256_set1_epi8((char)(byte))
#define SHORTS(number) _mm256_set1_epi16((short)(number))
#define IN_BOTH_HALVES(...) _mm256_setr_epi16(__VA_ARGS__, __VA_ARGS__)
#define LOAD(at) _mm256_loadu_si256((const __m256i *)(at))
#define STORE(at, vector) _mm256_storeu_si256((__m256i *)(at), vector)
#define STORE_HALVES(first, second, vector) _mm256_storeu2_m128i((__m128i *)(second), (__m128i *)(first), vector)

enum {
    HALF = BLOCK / 2,
    GROUP = 16, /* elements */
    LONG_STRETCH = 2 * STRETCH,
    /* Literals are moved from a copy of the stretch this far behind the output, so that sources fit in 32 bits. */
    SPARE_GAP = 2 * GROUP * LONGEST_COPY,
    MOST_LISTED_OUTPUT = 1 << 30,
    /* A place in a half is kept with this added. So one that lies beyond the half has its top bit set, for which a
     * shuffle gives zero. It fills the low byte of a 16-bit lane whose high byte is all ones. */
    BIAS = 0x80 - HALF,
    FIRST_PLACE = 0xff00 + BIAS
};

_Static_assert(SPARE_GAP + LONG_STRETCH + 2 * LONGEST_COPY <= HC_PQ_SNAPPY_SLACK, "the copy lies in the slack");

typedef struct {
    uint16_t tags[LONG_STRETCH / 2 + GROUP];
    uint16_t operands[LONG_STRETCH / 2 + GROUP]; /* a copy's next two bytes, or where a literal's lie in the stretch */
    size_t count;
    size_t read;
} element_list;

/* Moves the places in the chosen lanes on, unless they have left their half. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE __m256i jump(__m256i places, __m256i jumps, __m256i lanes)
{
    return _mm256_max_epu8(places, _mm256_shuffle_epi8(jumps, places) & lanes);
}

/* From where a half's first element starts, finds where the next half's does. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE __m128i cross_half(__m128i entry, __m128i exits)
{
    return _mm_sub_epi16(_mm_max_epu8(entry, _mm_shuffle_epi8(exits, entry)), _mm_set1_epi16(HALF));
}

/* The places of the up to eight elements that start in each half. The n-th is found by jumps of 1, 2 and 4 elements, as
 * the bits of n say. Every lane of `*entry` holds the first's place, and gets that of the next vector's first. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE __m256i find_starts(__m256i bytes, __m128i *entry)
{
    const wide_vector places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15,
                                0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    __m256i kinds = bytes & BYTES(3);
    __m256i if_literal = _mm256_shuffle_epi8(IN_BOTH_HALVES(63, 0, 0, 0, 0, 0, 0, 0), kinds);
    __m256i after_tag = _mm256_add_epi8(_mm256_srli_epi16(bytes, 2) & if_literal, _mm256_max_epu8(kinds, BYTES(1)));
    __m256i by_1 = _mm256_add_epi8(after_tag, (__m256i)(places + (BIAS + 1)));
    __m256i by_2 = jump(by_1, by_1, BYTES(-1));
    __m256i by_4 = jump(by_2, by_2, BYTES(-1));
    __m256i exits = jump(by_4, by_4, BYTES(-1));
    __m128i second = cross_half(*entry, _mm256_castsi256_si128(exits));
    __m256i starts = _mm256_set_m128i(second, *entry);
    *entry = cross_half(second, _mm256_extracti128_si256(exits, 1));
    starts = jump(starts, by_1, IN_BOTH_HALVES(0, -1, 0, -1, 0, -1, 0, -1));
    starts = jump(starts, by_2, IN_BOTH_HALVES(0, 0, -1, -1, 0, 0, -1, -1));
    return jump(starts, by_4, IN_BOTH_HALVES(0, 0, 0, 0, -1, -1, -1, -1));
}

/* Stops before a long literal. The last group is filled up with literals of one byte. Inlined, it runs out of
 * registers. */
HC_TARGET_AVX2 __attribute__((noinline)) static void list_elements(const uint8_t *in, size_t size, uint8_t *spare,
                                                                   element_list *list)
{
    __m128i entry = _mm_set1_epi16((short)FIRST_PLACE);
    __m256i to_literal =
        _mm256_set_m128i(_mm_set1_epi16((short)(HALF + 1 - FIRST_PLACE)), _mm_set1_epi16((short)(1 - FIRST_PLACE)));
    size_t count = 0;
    size_t next = 0;
    memcpy(spare, in, LONGEST_COPY);
    for (size_t at = 0; at < size; at += BLOCK, to_literal = _mm256_add_epi16(to_literal, SHORTS(BLOCK))) {
        __builtin_prefetch(in + at + LONG_STRETCH);
        __m256i bytes = LOAD(in + at);
        STORE(spare + at + LONGEST_COPY, LOAD(in + at + LONGEST_COPY));
        __m256i starts = find_starts(bytes, &entry);
        __m256i tags = _mm256_shuffle_epi8(bytes, starts);
        __m256i offsets = _mm256_shuffle_epi8(LOAD(in + at + 1), starts) |
                          _mm256_slli_epi16(_mm256_shuffle_epi8(LOAD(in + at + 2), starts), 8);
        __m256i literals = _mm256_cmpeq_epi16(_mm256_slli_epi16(tags, 14), SHORTS(0));
        __m256i operands = (~literals & offsets) | (literals & _mm256_add_epi16(starts, to_literal));
        uint32_t within = ~(uint32_t)_mm256_movemask_epi8(starts);
        size_t middle = count + (size_t)__builtin_popcount(within & UINT16_MAX);
        STORE_HALVES(list->tags + count, list->tags + middle, tags);
        STORE_HALVES(list->operands + count, list->operands + middle, operands);
        count += (size_t)__builtin_popcount(within);
        next = at + BLOCK + (uint8_t)_mm_cvtsi128_si32(entry) - BIAS;
        if (__builtin_expect(next > at + LONGEST_SHORT_LITERAL && list->tags[count - 1] >> 2 >= LONGEST_SHORT_LITERAL,
                             0)) {
            next = list->operands[--count] - 1U;
            break;
        }
    }
    STORE(list->tags + count, SHORTS(0));
    STORE(list->operands + count, SHORTS(0));
    list->count = count;
    list->read = next;
}

typedef enum {
    FIT_HALVES,
    FIT_BLOCKS,
    LONG_OR_OVERLAPPING,
    UNFIT /* one has a long offset, or copies from before the output */
} move_class;

/* Places count from the group's first byte of output. */
typedef struct {
    _Alignas(HC_CACHE_LINE) int32_t sources[GROUP];
    uint16_t targets[GROUP + 1];
    move_class class;
} move_group;

HC_TARGET_AVX2 HC_ALWAYS_INLINE __m256i running_sums(__m256i sums)
{
    sums = _mm256_add_epi16(sums, _mm256_slli_epi64(sums, 16));
    sums = _mm256_add_epi16(sums, _mm256_slli_epi64(sums, 32));
    sums =
        _mm256_add_epi16(sums, _mm256_shuffle_epi8(sums, IN_BOTH_HALVES(-1, -1, -1, -1, 0x706, 0x706, 0x706, 0x706)));
    __m256i totals = _mm256_shuffle_epi8(sums, SHORTS(0xf0e));
    return _mm256_add_epi16(sums, _mm256_permute2x128_si256(totals, totals, 0x08));
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE bool any_above(__m256i numbers, int most)
{
    return _mm256_movemask_epi8(_mm256_cmpgt_epi16(numbers, SHORTS(most)));
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE void plan_moves(__m256i tags, __m256i operands, size_t made, size_t spare,
                                                move_group *group)
{
    __m256i kinds = _mm256_slli_epi16(tags, 14);
    __m256i literals = _mm256_cmpeq_epi16(kinds, SHORTS(0));
    __m256i near = _mm256_cmpeq_epi16(kinds, SHORTS(COPY_1 << 14));
    __m256i lengths = _mm256_add_epi16(_mm256_srli_epi16(tags & ~(near & SHORTS(0xe0)), 2),
                                       _mm256_add_epi16(near & SHORTS(3), SHORTS(1)));
    __m256i offsets =
        operands ^ ((operands ^ _mm256_slli_epi16(_mm256_srli_epi16(tags, 5), 8)) & _mm256_slli_epi16(near, 8));
    __m256i overlaps = ~literals & _mm256_subs_epu16(lengths, offsets);
    __m256i widths = _mm256_add_epi16(lengths, _mm256_slli_epi16(overlaps, 6));
    group->class = any_above(widths, HALF) + any_above(widths, BLOCK);

    __m256i ends = running_sums(lengths);
    __m256i targets = _mm256_sub_epi16(ends, lengths);
    group->targets[0] = 0;
    STORE(group->targets + 1, ends);

    __m256i before_group = ~literals & _mm256_subs_epu16(offsets, targets);
    __m256i low = (~literals & _mm256_sub_epi16(targets, offsets)) | (literals & operands);
    __m256i high = ~_mm256_cmpeq_epi16(before_group, SHORTS(0));
    __m256i to_spare = _mm256_set1_epi32((int)(spare - made));
    STORE_HALVES(
        group->sources, group->sources + 8,
        _mm256_add_epi32(_mm256_unpacklo_epi16(low, high), to_spare & _mm256_unpacklo_epi16(literals, literals)));
    STORE_HALVES(
        group->sources + 4, group->sources + 12,
        _mm256_add_epi32(_mm256_unpackhi_epi16(low, high), to_spare & _mm256_unpackhi_epi16(literals, literals)));

    __m256i unfit = _mm256_subs_epu16(before_group, SHORTS(HC_MIN(made, UINT16_MAX))) |
                    _mm256_subs_epu16(kinds, SHORTS(COPY_2 << 14));
    if (!_mm256_testz_si256(unfit, unfit))
        group->class = UNFIT;
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE bool make_moves(const move_group *restrict group, uint8_t *to)
{
    const int32_t *sources = group->sources;
    const uint16_t *targets = group->targets;
    if (group->class == FIT_HALVES) {
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++)
            _mm_storeu_si128((__m128i *)(to + targets[i]), _mm_loadu_si128((const __m128i *)(to + sources[i])));
    } else if (group->class == FIT_BLOCKS) {
#pragma GCC unroll 16
        for (size_t i = 0; i < GROUP; i++)
            move_block(to + targets[i], to + sources[i]);
    } else {
        for (size_t i = 0; i < GROUP; i++)
            if (group->class == UNFIT ||
                !make_any_move(to + targets[i], targets[i] - sources[i], targets[i + 1] - targets[i]))
                return false;
    }
    return true;
}

/* A stretch with anything odd in it is done again by expand_stretch, which knows a rare element from a fault. */
HC_TARGET_AVX2 static place expand_by_groups(const stream *data, place at)
{
    size_t left = data->in_size - at.read;
    if (left < (size_t)2 * LONGEST_COPY || data->out_size > MOST_LISTED_OUTPUT)
        return expand_stretch(data, at);
    size_t size = HC_MIN(left - LONGEST_COPY, LONG_STRETCH) / BLOCK * BLOCK;
    size_t spare = data->out_size + SPARE_GAP;
    uint8_t *out = data->out;
    element_list list;
    list_elements(data->in + at.read, size, out + spare, &list);
    /* Each group is planned a turn before its moves, which then need not wait for the plan. */
    move_group groups[2];
    size_t made = at.made;
    size_t done = 0;
    plan_moves(LOAD(list.tags), LOAD(list.operands), made, spare, groups);
    for (; done < list.count; done += GROUP) {
        const move_group *group = &groups[done / GROUP % 2];
        size_t end = made + group->targets[GROUP];
        if (done + GROUP < list.count)
            plan_moves(LOAD(list.tags + done + GROUP), LOAD(list.operands + done + GROUP), end, spare,
                       &groups[1 - done / GROUP % 2]);
        if (made > data->out_size || !make_moves(group, out + made))
            return expand_stretch(data, at);
        made = end;
    }
    at = (place){at.read + list.read, made - (done - list.count)};
    if (list.read >= size || at.made > data->out_size)
        return at;
    /* Where long literals come this often, lists are too short to pay. */
    return list.count < (size_t)2 * GROUP ? expand_stretch(data, at) : expand_element(data, at);
}

enum {
    WORD = 8,
    MOST_NEW_BYTES = 4, /* of a word; a copy has four bytes at least */
    MOST_OTHER_ELEMENTS = 40,
    STRETCHES_BETWEEN_TRIES = 32
};

/* For each byte, where the next pair would start if a short literal and a copy began there. The places are doubled, so
 * that each is the offset of its own entry, which saves a cycle in each step of the walk. */
HC_TARGET_AVX2 static inline void link_pairs(const uint8_t *in, size_t count, uint16_t *links)
{
    __m256i places = _mm256_setr_epi16(0, 2, 4, 6, 8, 10, 12, 14, 32, 34, 36, 38, 40, 42, 44, 46);
    for (size_t i = 0; i < count; i += BLOCK, places = _mm256_add_epi16(places, SHORTS(2 * BLOCK))) {
        __builtin_prefetch(in + i + LONG_STRETCH);
        __m256i tags = LOAD(in + i);
        __m256i is_odd = _mm256_slli_epi16(tags, 5);
        __m256i copies = _mm256_blendv_epi8(_mm256_blendv_epi8(LOAD(in + i + 2), LOAD(in + i + 3), is_odd),
                                            _mm256_blendv_epi8(LOAD(in + i + 4), LOAD(in + i + 5), is_odd),
                                            _mm256_slli_epi16(tags, 4));
        __m256i sizes =
            _mm256_add_epi8(_mm256_add_epi8(_mm256_srli_epi16(tags, 2) & BYTES(3), BYTES(3)), copies & BYTES(3));
        sizes = _mm256_add_epi8(sizes, sizes);
        STORE_HALVES(links + i, links + i + 16, _mm256_add_epi16(_mm256_unpacklo_epi8(sizes, BYTES(0)), places));
        STORE_HALVES(links + i + 8, links + i + 24,
                     _mm256_add_epi16(_mm256_unpackhi_epi8(sizes, BYTES(0)), _mm256_add_epi16(places, SHORTS(16))));
    }
}

#define ENDS_WORD(tag) \
    ((KIND(tag) == COPY_1 || KIND(tag) == COPY_2) && LENGTH(tag) >= WORD - MOST_NEW_BYTES && LENGTH(tag) < WORD)
#define PARTNER(tag) (ENDS_WORD(tag) ? (WORD - LENGTH(tag) - 1) * 4 : UINT16_MAX)

/* By a copy's tag, the tag of the literal that makes one word with it. */
static const uint16_t partners[256] = {FOR_TAGS(PARTNER)};

/* One stretch, or less if it has too many other elements. Whole words are also loaded just as they were stored, so a
 * near copy need not wait for the cache. */
HC_TARGET_AVX2 static place expand_words(const stream *data, place at, bool *suits)
{
    const uint8_t *in = data->in + at.read;
    size_t count = HC_MIN(data->in_size - at.read, STRETCH);
    uint16_t links[STRETCH];
    link_pairs(in, count, links);
    uint8_t *out = data->out;
    size_t made = at.made;
    size_t i = 0;
    unsigned others = 0;
    for (size_t link = 0; link < 2 * count; i = link / 2) {
        size_t next = *(const uint16_t *)((const uint8_t *)links + link);
        uint64_t bytes = hc_load_le64(in + i + 1);
        unsigned fresh_bits = (2U * in[i] + 8) % 64;
        uint64_t copy = bytes >> fresh_bits;
        size_t offset = ((uint32_t)(copy >> 8) & by_tag.offset_mask[copy & 0xff]) | by_tag.offset_top[copy & 0xff];
        if (__builtin_expect(partners[copy & 0xff] != in[i] || offset < WORD || offset > made, 0)) {
            place after = expand_element(data, (place){at.read + i, made});
            if (after.made == SIZE_MAX)
                return fault;
            i = after.read - at.read;
            made = after.made;
            link = 2 * i;
            if (++others == MOST_OTHER_ELEMENTS)
                break;
            continue;
        }
        uint64_t old = hc_load_le64(out + made - offset);
        uint64_t word = old ^ _bzhi_u64(old ^ bytes, fresh_bits);
        memcpy(out + made, &word, sizeof word);
        made += WORD;
        link = next;
    }
    *suits = others < MOST_OTHER_ELEMENTS;
    return (place){at.read + i, made};
}

HC_TARGET_AVX2 place hc_pq_snappy_expand_avx2(const stream *data)
{
    place at = {0, 0};
    for (unsigned wait = 0; at.read < data->in_size && at.made <= data->out_size;) {
        bool suits = true;
        at = wait ? expand_by_groups(data, at) : expand_words(data, at, &suits);
        wait = wait ? wait - 1 : suits ? 0 : STRETCHES_BETWEEN_TRIES;
    }
    return at;
}

#endif
