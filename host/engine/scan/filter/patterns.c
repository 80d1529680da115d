#include "engine/scan/filter/patterns.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    SMALL_LETTER_BIT = 0x20
};

/* The texts that may still match. */
typedef struct {
    const hc_view *texts;
    uint16_t places[HC_ORDINALS_AT_ONCE];
    size_t count;
} candidates;

/* The literal's first eight bytes are compared at once. `at` has the literal's size, and padding. */
static inline bool stands_at(const uint8_t *at, const hc_literal *literal)
{
    uint64_t mask = UINT64_MAX >> 8 * (8 - HC_MIN(literal->size, 8));
    bool starts_alike = (hc_load_le64(at) & mask) == hc_load_le64(literal->bytes);
    return literal->size <= 8 ? starts_alike : starts_alike && memcmp(at, literal->bytes, literal->size) == 0;
}

static void keep_anchored(candidates *left, hc_literal literal)
{
    size_t kept = 0;
    for (size_t i = 0, count = left->count; i < count; i++) {
        hc_view text = left->texts[left->places[kept] = left->places[i]];
        kept += text.size >= literal.size &&
                stands_at(text.data + (literal.anchor == HC_AT_END ? text.size - literal.size : 0), &literal);
    }
    left->count = kept;
}

static void keep_containing(candidates *left, const hc_literal *literal)
{
    size_t kept = 0;
    for (size_t i = 0; i < left->count; i++) {
        hc_view text = left->texts[left->places[kept] = left->places[i]];
        kept += memmem(text.data, text.size, literal->bytes, literal->size) != NULL;
    }
    left->count = kept;
}

#ifdef HC_X86

/* Three bytes of the literal, which are compared with 64 places of a text at once (Muła, "SIMD-friendly algorithms for
 * substring searching", 2016). */
typedef struct {
    size_t offsets[3];
    __m256i bytes[3];
} probe;

HC_TARGET_AVX2 HC_ALWAYS_INLINE uint64_t probe_places(const probe *wanted, const uint8_t *at, bool ignores_case)
{
    uint64_t places = 0;
#pragma GCC unroll 2
    for (size_t half = 0; half < BLOCK; half += 32) {
        __m256i alike = _mm256_set1_epi8(-1);
#pragma GCC unroll 3
        for (size_t i = 0; i < 3; i++) {
            __m256i bytes = _mm256_loadu_si256((const __m256i *)(at + half + wanted->offsets[i]));
            bytes = ignores_case ? _mm256_or_si256(bytes, _mm256_set1_epi8(SMALL_LETTER_BIT)) : bytes;
            alike = _mm256_and_si256(alike, _mm256_cmpeq_epi8(bytes, wanted->bytes[i]));
        }
        places |= (uint64_t)(uint32_t)_mm256_movemask_epi8(alike) << half;
    }
    return places;
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE bool is_beyond_ascii(hc_view text)
{
    uint32_t high_bits = 0;
    for (size_t at = 0; at < text.size; at += 32)
        high_bits |= _bzhi_u32((uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)(text.data + at))),
                               (uint32_t)HC_MIN(text.size - at, 32));
    return high_bits;
}

/* If it ignores case, it may also be true of a text that lacks the literal. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE bool contains(hc_view text, const hc_literal *literal, const probe *wanted,
                                              bool ignores_case)
{
    for (size_t at = 0; at + literal->size <= text.size; at += BLOCK) {
        size_t starts = text.size - literal->size + 1 - at;
        uint64_t places =
            _bzhi_u64(probe_places(wanted, text.data + at, ignores_case), (uint32_t)HC_MIN(starts, BLOCK));
        for (; places; places &= places - 1)
            if (ignores_case || stands_at(text.data + at + __builtin_ctzll(places), literal))
                return true;
    }
    return ignores_case && is_beyond_ascii(text);
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE void keep_containing_as(candidates *left, hc_literal literal, bool ignores_case)
{
    probe wanted = {{0, literal.size - HC_MIN(literal.size, 2), literal.size - 1}};
    for (size_t i = 0; i < 3; i++)
        wanted.bytes[i] =
            _mm256_set1_epi8((char)(literal.bytes[wanted.offsets[i]] | (ignores_case ? SMALL_LETTER_BIT : 0)));
    size_t kept = 0;
    for (size_t i = 0, count = left->count; i < count; i++)
        kept += contains(left->texts[left->places[kept] = left->places[i]], &literal, &wanted, ignores_case);
    left->count = kept;
}

HC_TARGET_AVX2 static void keep_containing_avx2(candidates *left, const hc_literal *literal, bool ignores_case)
{
    if (ignores_case)
        keep_containing_as(left, *literal, true);
    else
        keep_containing_as(left, *literal, false);
}

#endif

static void keep_with_literal(candidates *left, const hc_literal *literal, bool ignores_case, hc_isa isa)
{
    if (literal->anchor != HC_ANYWHERE)
        keep_anchored(left, *literal);
#ifdef HC_X86
    else if (isa >= HC_ISA_AVX2)
        keep_containing_avx2(left, literal, ignores_case);
#endif
    else if (!ignores_case)
        keep_containing(left, literal);
    (void)isa;
}

void hc_match_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, hc_pattern_memory *memory,
                    uint8_t *verdicts)
{
    const hc_pattern *pattern = &predicate->pattern;
    candidates left;
    left.texts = (const hc_view *)texts->data;
    left.count = texts->count;
    for (size_t i = 0; i < HC_ORDINALS_AT_ONCE; i++)
        left.places[i] = (uint16_t)i;
    /* Texts tend to start alike, so the last literal rules out most. */
    for (size_t i = pattern->literal_count; i--;)
        keep_with_literal(&left, &pattern->literals[i], pattern->ignores_case, isa);
    const uint8_t by_match[] = {(uint8_t)hc_verdict_of(predicate, HC_UNORDERED),
                                (uint8_t)hc_verdict_of(predicate, HC_EQUAL)};
    memset(verdicts, by_match[false], texts->count);
    hc_error ignored;
    for (size_t i = 0; i < left.count; i++) {
        bool matches = true;
        if (pattern->literals_decide ||
            hc_pattern_match(pattern, left.texts[left.places[i]], memory, &matches, &ignored) == HC_OK) {
            verdicts[left.places[i]] = by_match[matches];
        } else {
            /* Each further text might take as long to fail. */
            memset(verdicts, HC_UNDECIDED, texts->count);
            return;
        }
    }
}
