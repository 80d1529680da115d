/* The state of `hll`, `loglog` and `superloglog`: a byte for each register, with the highest rank seen, or 0.
 * Files hold six bits for each, packed from the low bit. */
#include "base/isa.h"
#include "kernels/hash.h"
#include "sketch/bytes.h"
#include "sketch/family.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

HC_ALWAYS_INLINE void add_ranks(void *state, unsigned precision, const uint64_t *hashes, size_t count)
{
    uint8_t *ranks = state;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint8_t *highest = &ranks[hc_register_of(hashes[i], precision)];
        uint8_t rank = (uint8_t)hc_rank_of(hashes[i], precision);
        *highest = HC_MAX(*highest, rank);
    }
}

HC_DEFINE_ADD(add, add_ranks)

static void merge(void *restrict state, const void *restrict other, unsigned precision)
{
    uint8_t *ranks = state;
    const uint8_t *others = other;
    for (size_t at = 0; at < (size_t)1 << precision; at += HC_BYTE_LANES)
        for (size_t lane = 0; lane < HC_BYTE_LANES; lane++)
            ranks[at + lane] = HC_MAX(ranks[at + lane], others[at + lane]);
}

static void fold(void *state, unsigned precision, const void *other, unsigned other_precision)
{
    uint8_t *ranks = state;
    const uint8_t *others = other;
    unsigned dropped = other_precision - precision;
    for (uint32_t at = 0; at < 1U << other_precision; at++) {
        if (others[at] == 0)
            continue;
        uint32_t low_bits = at & ((1U << dropped) - 1);
        uint8_t rank = (uint8_t)(low_bits ? hc_rank_in_dropped_bits(low_bits, dropped) : others[at] + dropped);
        ranks[at >> dropped] = HC_MAX(ranks[at >> dropped], rank);
    }
}

static void absorb(void *restrict state, unsigned precision, const uint32_t *restrict words)
{
    uint8_t *ranks = state;
    for (size_t at = 0; at < (size_t)1 << precision; at += HC_BYTE_LANES)
        for (size_t lane = 0; lane < HC_BYTE_LANES; lane++)
            ranks[at + lane] = HC_MAX(ranks[at + lane], (uint8_t)words[at + lane]);
}

static unsigned lowest_rank(const void *state, unsigned precision)
{
    return hc_byte_range_of(state, (size_t)1 << precision).least;
}

#ifdef HC_X86
/* These two return how many registers they have done. In each 32 bits, four registers are three bytes. */
HC_TARGET_AVX2 static size_t pack_avx2(const uint8_t *ranks, size_t count, uint8_t *bytes)
{
    const __m256i threes =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0));
    size_t at = 0;
    for (; at + 32 <= count; at += 32, bytes += 24) {
        __m256i pairs =
            _mm256_maddubs_epi16(_mm256_loadu_si256((const __m256i *)(ranks + at)), _mm256_set1_epi16(64 << 8 | 1));
        __m256i packed = _mm256_shuffle_epi8(_mm256_madd_epi16(pairs, _mm256_set1_epi32(4096 << 16 | 1)), threes);
        _mm_storeu_si128((__m128i *)bytes, _mm256_castsi256_si128(packed));
        _mm_storeu_si128((__m128i *)(bytes + 12), _mm256_extracti128_si256(packed, 1));
    }
    return at;
}

/* A load takes four bytes too many, so the last registers are left. */
HC_TARGET_AVX2 static size_t unpack_avx2(const uint8_t *bytes, size_t count, uint8_t *ranks)
{
    const __m256i fours = _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0));
    size_t at = 0;
    for (; at + 32 < count; at += 32, bytes += 24) {
        __m256i packed =
            _mm256_shuffle_epi8(_mm256_loadu2_m128i((const __m128i *)(bytes + 12), (const __m128i *)bytes), fours);
        __m256i pairs =
            (packed & _mm256_set1_epi32(0xfff)) | (_mm256_slli_epi32(packed, 4) & _mm256_set1_epi32(0xfff0000));
        _mm256_storeu_si256((__m256i *)(ranks + at), (pairs & _mm256_set1_epi16(0x3f)) |
                                                         (_mm256_slli_epi16(pairs, 2) & _mm256_set1_epi16(0x3f00)));
    }
    return at;
}
#endif

/* Eight registers at a time: close the gaps between pairs, then between fours, then between the halves. */
static void pack(const void *state, unsigned precision, uint8_t *bytes)
{
    const uint8_t *ranks = state;
    size_t at = 0;
#ifdef HC_X86
    at = hc_best_isa() >= HC_ISA_AVX2 ? pack_avx2(ranks, (size_t)1 << precision, bytes) : 0;
#endif
    for (bytes += at / 8 * 6; at < (size_t)1 << precision; at += 8, bytes += 6) {
        uint64_t word = hc_load_le64(ranks + at);
        word = (word & 0x003f003f003f003f) | (word & 0x3f003f003f003f00) >> 2;
        word = (word & 0x00000fff00000fff) | (word & 0x0fff00000fff0000) >> 4;
        word = (word & 0x0000000000ffffff) | (word & 0x00ffffff00000000) >> 8;
        memcpy(bytes, &word, sizeof word);
    }
}

static void unpack(const uint8_t *bytes, unsigned precision, void *state)
{
    uint8_t *ranks = state;
    size_t at = 0;
#ifdef HC_X86
    at = hc_best_isa() >= HC_ISA_AVX2 ? unpack_avx2(bytes, (size_t)1 << precision, ranks) : 0;
#endif
    for (bytes += at / 8 * 6; at < (size_t)1 << precision; at += 8, bytes += 6) {
        uint64_t word = hc_load_le32(bytes) | (uint64_t)hc_load_le16(bytes + 4) << 32;
        word = (word & 0x0000000000ffffff) | (word << 8 & 0x00ffffff00000000);
        word = (word & 0x00000fff00000fff) | (word << 4 & 0x0fff00000fff0000);
        word = (word & 0x003f003f003f003f) | (word << 2 & 0x3f003f003f003f00);
        memcpy(ranks + at, &word, sizeof word);
    }
}

static bool is_possible(const void *state, unsigned precision)
{
    return hc_byte_range_of(state, (size_t)1 << precision).most <= hc_highest_rank(precision);
}

const hc_array_state hc_max_ranks = {
    .reduction = HC_REDUCE_MAX_RANK,
    .bits_in_memory = 8,
    .bits_encoded = 6,
    .add = add,
    .merge = merge,
    .fold = fold,
    .absorb = absorb,
    .floor = lowest_rank,
    .pack = pack,
    .unpack = unpack,
    .is_possible = is_possible,
};
