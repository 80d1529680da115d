/* Most bytes are mere text. One pass keeps the others, and where they stand, in a few instructions a block. The masks
 * of index.c are then made from what is left, so that each covers many rows. */
#include "input/csv/rows/sieve.h"

#ifdef HC_X86
#include <immintrin.h>

#define TARGET_VBMI2 __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))

enum {
    BLOCK = HC_MASK_BYTES,
    MARKS_IN_VECTOR = 16,
    USUALLY_KEPT = 32 /* of a block; a store of all 64 would straddle cache lines every time */
};

/* A kept byte becomes a code: one of these, plus its place in its block. */
enum {
    DELIMITER = 0x00,
    LINE_END = 0x40,
    QUOTE = 0x80,
    ESCAPE = 0xc0,
    PLACE_BITS = BLOCK - 1
};

_Static_assert(HC_CSV_LONGEST_SIEVED <= 256 * BLOCK, "a block's number fits a byte");

/* A byte is kept if it finds itself in `bytes`, at its low six bits. */
typedef struct {
    __m512i bytes;
    __m512i codes;
} sieve;

/* Each array starts with a line end that stands before the text. */
typedef struct {
    uint8_t codes[1 + HC_CSV_LONGEST_SIEVED + BLOCK];
    uint8_t blocks[1 + HC_CSV_LONGEST_SIEVED + BLOCK];
    size_t end;
} kept_bytes;

/* For a loop over all blocks in order: fetches one that is some way ahead into the second-level cache. The processor's
 * own prefetcher follows each page apart and stops at its end, so several pages side by side keep more loads in flight,
 * which go on while the text before them is parsed. */
HC_ALWAYS_INLINE void fetch_ahead(const uint8_t *block)
{
    const size_t page = 4096;
    const size_t pages = 8;
    size_t number = (uintptr_t)block % (pages * page) / HC_MASK_BYTES;
    const uint8_t *next_pages = block + pages * page - number * HC_MASK_BYTES;
    __builtin_prefetch(next_pages + number % pages * page + number / pages * HC_MASK_BYTES, 0, 2);
}

TARGET_VBMI2 HC_ALWAYS_INLINE __m512i count_up(void)
{
    return _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928, 0x2726252423222120,
                            0x1f1e1d1c1b1a1918, 0x1716151413121110, 0x0f0e0d0c0b0a0908, 0x0706050403020100);
}

TARGET_VBMI2 HC_ALWAYS_INLINE __m512i each(uint8_t byte)
{
    return _mm512_set1_epi8((char)byte);
}

/* False if two bytes need the same entry. */
TARGET_VBMI2 HC_ALWAYS_INLINE bool make_sieve(const hc_csv_dialect *dialect, sieve *mesh)
{
    const uint8_t bytes[] = {'\n', '\r', dialect->quote, dialect->delimiter, dialect->escape};
    const uint8_t codes[] = {LINE_END, LINE_END, QUOTE, DELIMITER, ESCAPE};
    *mesh = (sieve){.bytes = count_up() ^ each(1)};
    uint64_t taken = 0;
#pragma GCC unroll 5
    for (size_t i = 0; i < HC_LENGTH(bytes); i++) {
        uint64_t entry = bytes[i] ? UINT64_C(1) << bytes[i] % BLOCK : 0;
        if (taken & entry)
            return false;
        taken |= entry;
        mesh->bytes = _mm512_mask_set1_epi8(mesh->bytes, entry, (char)bytes[i]);
        mesh->codes = _mm512_mask_set1_epi8(mesh->codes, entry, (char)codes[i]);
    }
    return true;
}

/* Zen waits for the old value of a register that is zeroed under a mask, so this merges instead. */
TARGET_VBMI2 HC_ALWAYS_INLINE __m512i pack(uint64_t which, __m512i bytes)
{
    return _mm512_mask_compress_epi8(bytes, which, bytes);
}

TARGET_VBMI2 HC_ALWAYS_INLINE void sift(hc_view text, sieve mesh, kept_bytes *kept)
{
    kept->codes[0] = LINE_END | PLACE_BITS;
    kept->blocks[0] = UINT8_MAX;
    size_t end = 1;
    __m256i number = _mm256_setzero_si256();
#pragma GCC unroll 2
    for (const uint8_t *block = text.data; block < text.data + text.size; block += BLOCK) {
        fetch_ahead(block);
        __m512i bytes = _mm512_loadu_si512(block);
        uint64_t found = _mm512_cmpeq_epi8_mask(bytes, _mm512_permutexvar_epi8(bytes, mesh.bytes));
        __m512i codes = pack(found, _mm512_permutexvar_epi8(bytes, mesh.codes) | count_up());
        size_t count = (size_t)_mm_popcnt_u64(found);
        _mm256_storeu_si256((void *)(kept->codes + end), _mm512_castsi512_si256(codes));
        _mm256_storeu_si256((void *)(kept->blocks + end), number);
        if (__builtin_expect(count > USUALLY_KEPT, 0)) {
            _mm512_storeu_si512(kept->codes + end, codes);
            _mm256_storeu_si256((void *)(kept->blocks + end + USUALLY_KEPT), number);
        }
        end += count;
        number = _mm256_add_epi8(number, _mm256_set1_epi8(1));
    }
    while (end > 1 && (size_t)kept->blocks[end - 1] * BLOCK + (kept->codes[end - 1] & PLACE_BITS) >= text.size)
        end--;
    kept->end = end;
}

/* Which of 64 kept bytes come right after the one before. */
TARGET_VBMI2 HC_ALWAYS_INLINE uint64_t find_adjacent(const uint8_t *codes, const uint8_t *blocks)
{
    __m512i places = _mm512_loadu_si512(codes) & each(PLACE_BITS);
    __m512i next_places = _mm512_add_epi8(_mm512_loadu_si512(codes - 1), each(1)) & each(PLACE_BITS);
    __m512i next_blocks = _mm512_loadu_si512(blocks - 1);
    next_blocks = _mm512_mask_add_epi8(next_blocks, _mm512_testn_epi8_mask(places, places), next_blocks, each(1));
    return _mm512_cmpeq_epi8_mask(places, next_places) &
           _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(blocks), next_blocks);
}

TARGET_VBMI2 HC_ALWAYS_INLINE uint32_t *write_marks(uint32_t *mark, __m512i codes, __m512i blocks, uint64_t wanted)
{
    const uint64_t low_two_of_four = 0x3333333333333333;
    /* A place at the top of its byte, and the block in the next, are four times an offset. */
    __m512i places = pack(wanted, _mm512_slli_epi16(codes & each(PLACE_BITS), 2));
    blocks = pack(wanted, blocks);
    __m512i sources = (_mm512_srli_epi16(count_up(), 2) & each(MARKS_IN_VECTOR - 1)) | _mm512_set1_epi32(BLOCK << 8);
#pragma GCC unroll 4
    for (size_t done = 0; done < BLOCK; done += MARKS_IN_VECTOR) {
        __m512i joined = _mm512_maskz_permutex2var_epi8(low_two_of_four, places, sources | each((uint8_t)done), blocks);
        _mm512_storeu_si512(mark + done, _mm512_srli_epi32(joined, 2));
    }
    return mark + _mm_popcnt_u64(wanted);
}

TARGET_VBMI2 HC_ALWAYS_INLINE bool pick_marks(const kept_bytes *kept, const hc_csv_pattern *pattern,
                                              hc_csv_index *index)
{
    uint32_t *mark = index->marks;
    uint64_t inside = 0;  /* carried from one round to the next: all ones within quotes */
    uint64_t closed = 0;  /* 1 after a closing quote */
    uint64_t ended = 1;   /* 1 after a line end */
    uint64_t doubled = 0; /* quotes */
    uint64_t quoted_line_ends = 0;
    for (size_t at = 1; at < kept->end; at += BLOCK) {
        uint64_t present = _bzhi_u64(UINT64_MAX, (unsigned)HC_MIN(kept->end - at, BLOCK));
        __m512i codes = _mm512_maskz_loadu_epi8(present, kept->codes + at);
        uint64_t quotes = _mm512_movepi8_mask(codes);
        uint64_t line_ends = _mm512_test_epi8_mask(codes, each(LINE_END));
        uint64_t separators = present;
        if (quotes | inside | closed | (line_ends & (line_ends << 1 | ended))) {
            uint64_t adjacent = find_adjacent(kept->codes + at, kept->blocks + at);
            __m128i toggled = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)quotes), _mm_set1_epi8(-1), 0);
            inside ^= (uint64_t)_mm_cvtsi128_si64(toggled);
            uint64_t after_closing = (quotes & ~inside) << 1 | closed;
            uint64_t escapes = quotes & line_ends;
            if (escapes || ((quotes & inside) | after_closing) & present & ~adjacent)
                return false;
            doubled |= after_closing & quotes;
            quoted_line_ends |= line_ends & inside;
            line_ends &= ~inside;
            separators &= ~(inside | quotes | (line_ends & (line_ends << 1 | ended) & adjacent));
            closed = (quotes & ~inside) >> 63;
            inside = -(inside >> 63);
        }
        ended = line_ends >> 63;
        if (_pdep_u64(pattern->row_ends, separators) != (line_ends & separators))
            return false;
        mark = write_marks(mark, codes, _mm512_loadu_si512(kept->blocks + at), _pdep_u64(pattern->wanted, separators));
        pattern = pattern->first + _mm_popcnt_u64(separators);
    }
    *index = (hc_csv_index){index->marks, (size_t)(mark - index->marks), .has_escapes = doubled != 0,
                            .has_quoted_line_end = quoted_line_ends != 0};
    return true;
}

TARGET_VBMI2 static bool sieve_text(const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                                    hc_csv_index *index)
{
    sieve mesh;
    if (!make_sieve(dialect, &mesh))
        return false;
    kept_bytes kept;
    sift(text, mesh, &kept);
    return pick_marks(&kept, pattern, index);
}
#endif

bool hc_csv_can_sieve(hc_isa isa)
{
#ifdef HC_X86
    return isa == HC_ISA_AVX512 && __builtin_cpu_supports("avx512vbmi") && __builtin_cpu_supports("avx512vbmi2");
#else
    (void)isa;
    return false;
#endif
}

bool hc_csv_sieve_text(hc_isa isa, const hc_csv_dialect *dialect, const hc_csv_pattern *pattern, hc_view text,
                       hc_csv_index *index)
{
#ifdef HC_X86
    return hc_csv_can_sieve(isa) && text.size <= HC_CSV_LONGEST_SIEVED && sieve_text(dialect, pattern, text, index);
#else
    (void)isa, (void)dialect, (void)pattern, (void)text, (void)index;
    return false;
#endif
}
