/* A CPU that can permute 64 bytes lists a whole stretch's elements with vectors, and then only moves blocks. */
#include "input/parquet/encodings/snappy/elements.h"

#ifdef HC_X86

#include <immintrin.h>

#define TARGET_VBMI __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,bmi,bmi2,popcnt")))

enum {
    VECTOR = 64,
    LANES = VECTOR / 2, /* an element has two bytes or more, so no more than this start in a vector */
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
TARGET_VBMI place hc_pq_snappy_expand_vbmi(const stream *data)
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
