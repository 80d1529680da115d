/* Most bytes are mere text. One pass keeps the others, and their offsets, at a dozen instructions a block. The masks of
 * index.c are then made from what is left, so that each covers many rows. */
#include "input/csv/sieve.h"

#ifdef HC_X86
#include <immintrin.h>

#define TARGET_VBMI2 __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))

enum {
    BLOCK = HC_CSV_BLOCK,
    LANES = 16, /* offsets in a vector */
    PARTS = BLOCK / LANES,
    PREFETCH_DISTANCE = 4096
};

TARGET_VBMI2 HC_ALWAYS_INLINE __m512i count_up(void)
{
    return _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                            0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
}

TARGET_VBMI2 HC_ALWAYS_INLINE uint64_t match(__m512i bytes, uint8_t byte)
{
    return _mm512_cmpeq_epi8_mask(bytes, _mm512_set1_epi8((char)byte));
}

/* A byte is kept if it finds itself in the table at its low six bits. False if two bytes need one place. */
TARGET_VBMI2 HC_ALWAYS_INLINE bool make_table(const hc_csv_dialect *dialect, __m512i *table)
{
    const uint8_t kept[] = {'\n', '\r', '"', dialect->delimiter, dialect->escape};
    *table = _mm512_xor_si512(count_up(), _mm512_set1_epi8(1));
    uint64_t taken = 0;
    for (size_t i = 0; i < HC_LENGTH(kept); i++) {
        uint64_t place = kept[i] ? UINT64_C(1) << kept[i] % BLOCK : 0;
        if (taken & place)
            return false;
        taken |= place;
        *table = _mm512_mask_set1_epi8(*table, place, (char)kept[i]);
    }
    return true;
}

TARGET_VBMI2 HC_ALWAYS_INLINE void store_offsets(uint32_t *offsets, __m512i base, __m512i places)
{
    _mm512_storeu_si512(offsets, _mm512_add_epi32(base, _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places))));
}

/* Returns how many bytes it kept. */
TARGET_VBMI2 HC_ALWAYS_INLINE size_t sift(hc_view text, __m512i table, uint8_t *kept, uint32_t *offsets)
{
    __m512i base = _mm512_setzero_si512();
    size_t count = 0;
    for (const uint8_t *block = text.data; block < text.data + text.size; block += BLOCK) {
        __builtin_prefetch(block + PREFETCH_DISTANCE);
        __m512i bytes = _mm512_loadu_si512(block);
        __mmask64 found = _mm512_cmpeq_epi8_mask(bytes, _mm512_permutexvar_epi8(bytes, table));
        /* Zen waits for the old value of a register that is zeroed under a mask, so these merge instead. */
        __m512i places = _mm512_mask_compress_epi8(bytes, found, count_up());
        bytes = _mm512_mask_compress_epi8(bytes, found, bytes);
        size_t more = (size_t)__builtin_popcountll(found);
        _mm_storeu_si128((void *)(kept + count), _mm512_castsi512_si128(bytes));
        store_offsets(offsets + count, base, places);
        if (__builtin_expect(more > LANES, 0)) {
            _mm512_storeu_si512(kept + count, bytes);
#pragma GCC unroll 3
            for (size_t part = 1; part < PARTS; part++) {
                places = _mm512_alignr_epi32(places, places, LANES / sizeof(uint32_t));
                store_offsets(offsets + count + part * LANES, base, places);
            }
        }
        count += more;
        base = _mm512_add_epi32(base, _mm512_set1_epi32(BLOCK));
    }
    while (count && offsets[count - 1] >= text.size)
        count--;
    return count;
}

/* Loads 64 offsets, and tells which come right after the one before. `parts[0]` holds those before the first. */
TARGET_VBMI2 HC_ALWAYS_INLINE uint64_t load_offsets(const uint32_t *offsets, __m512i parts[PARTS + 1])
{
    uint64_t adjacent = 0;
#pragma GCC unroll 4
    for (size_t part = 0; part < PARTS; part++) {
        parts[part + 1] = _mm512_loadu_si512(offsets + part * LANES);
        __m512i gaps = _mm512_sub_epi32(parts[part + 1], _mm512_alignr_epi32(parts[part + 1], parts[part], LANES - 1));
        adjacent |= (uint64_t)_mm512_cmpeq_epi32_mask(gaps, _mm512_set1_epi32(1)) << part * LANES;
    }
    return adjacent;
}

TARGET_VBMI2 HC_ALWAYS_INLINE uint32_t *store_marks(uint32_t *mark, const __m512i parts[PARTS], uint64_t wanted)
{
#pragma GCC unroll 4
    for (size_t part = 0; part < PARTS; part++) {
        __mmask16 some = (__mmask16)(wanted >> part * LANES);
        _mm512_storeu_si512(mark, _mm512_mask_compress_epi32(parts[part], some, parts[part]));
        mark += __builtin_popcount(some);
    }
    return mark;
}

/* The marks replace the offsets, which they never overtake. */
TARGET_VBMI2 HC_ALWAYS_INLINE bool pick_marks(uint8_t delimiter, const hc_csv_rhythm *rhythm, hc_view kept,
                                              hc_csv_index *index)
{
    uint32_t *mark = index->marks;
    __m512i parts[PARTS + 1];
    parts[PARTS] = _mm512_set1_epi32(-1);
    uint64_t inside = 0;
    uint64_t closing = 0;
    uint64_t line_ends = UINT64_MAX;
    uint64_t doubled = 0;
    for (size_t at = 0; at < kept.size; at += BLOCK) {
        uint64_t present = _bzhi_u64(UINT64_MAX, (unsigned)HC_MIN(kept.size - at, BLOCK));
        __m512i bytes = _mm512_maskz_loadu_epi8(present, kept.data + at);
        parts[0] = parts[PARTS];
        uint64_t adjacent = load_offsets(index->marks + at, parts);

        uint64_t quotes = match(bytes, '"');
        __m128i toggled = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)quotes), _mm_set1_epi8(-1), 0);
        inside = (uint64_t)_mm_cvtsi128_si64(toggled) ^ -(inside >> 63);
        uint64_t after_closing = (quotes & ~inside) << 1 | closing >> 63;
        closing = quotes & ~inside;
        doubled |= after_closing & quotes;
        uint64_t faults = ((quotes & inside) | after_closing) & present & ~adjacent;

        uint64_t breaks = match(bytes, '\n') | match(bytes, '\r');
        uint64_t separators = breaks | match(bytes, delimiter);
        faults |= present & ~(separators | quotes);
        uint64_t after_line_end = (breaks & ~inside) << 1 | line_ends >> 63;
        line_ends = breaks & ~inside;
        separators &= ~inside & ~(line_ends & after_line_end & adjacent);
        if (faults || _pdep_u64(rhythm->row_ends, separators) != (line_ends & separators))
            return false;
        mark = store_marks(mark, parts + 1, _pdep_u64(rhythm->wanted, separators));
        rhythm = rhythm->first + __builtin_popcountll(separators);
    }
    *index = (hc_csv_index){index->marks, (size_t)(mark - index->marks), .has_escapes = doubled != 0};
    return true;
}

TARGET_VBMI2 static bool sieve_text(const hc_csv_dialect *dialect, const hc_csv_rhythm *rhythm, hc_view text,
                                    hc_csv_index *index)
{
    __m512i table;
    if (!make_table(dialect, &table))
        return false;
    uint8_t kept[HC_CSV_LONGEST_SIEVED + BLOCK];
    size_t count = sift(text, table, kept, index->marks);
    return pick_marks(dialect->delimiter ? dialect->delimiter : '\n', rhythm, (hc_view){kept, count}, index);
}

bool hc_csv_sieve_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_rhythm *rhythm, hc_view text,
                       hc_csv_index *index)
{
    return isa == HC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vbmi") &&
           text.size <= HC_CSV_LONGEST_SIEVED && sieve_text(dialect, rhythm, text, index);
}
#else
bool hc_csv_sieve_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_rhythm *rhythm, hc_view text,
                       hc_csv_index *index)
{
    (void)isa, (void)dialect, (void)rhythm, (void)text, (void)index;
    return false;
}
#endif
