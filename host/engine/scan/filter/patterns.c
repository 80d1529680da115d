#include "engine/scan/filter/vector_test.h"

#include <assert.h>

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    SMALL_LETTER_BIT = 0x20,
    WIDEST_GAP = 16 /* between two texts of a run. The first one's padding covers it. */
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
    bool starts_alike = !((hc_load_le64(at) ^ hc_load_le64(literal->bytes)) & mask);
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

HC_TARGET_AVX2 HC_ALWAYS_INLINE uint64_t places_beyond_ascii(const uint8_t *at)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)at)) |
           (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_loadu_si256((const __m256i *)(at + 32))) << 32;
}

/* Candidates whose texts follow each other in memory, as those of a page do. They are searched as one text. */
typedef struct {
    const uint16_t *next; /* the first that no find has passed yet */
    const uint16_t *last;
    const uint8_t *end;
} run;

static inline run find_run(const hc_view *texts, const uint16_t *first, const uint16_t *end_of_all)
{
    run found = {first, first, texts[*first].data + texts[*first].size};
    for (; found.last + 1 < end_of_all && (uintptr_t)texts[found.last[1]].data - (uintptr_t)found.end <= WIDEST_GAP;
         found.last++)
        found.end = texts[found.last[1]].data + texts[found.last[1]].size;
    return found;
}

/* Appends the texts that have the literal to `kept`. If it ignores case, it appends some others too. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE uint16_t *search_run(const hc_view *texts, run rest, const hc_literal *literal,
                                                     const probe *wanted, bool ignores_case, uint16_t *kept)
{
    size_t reach = ignores_case ? 1 : literal->size;
    for (const uint8_t *at = texts[*rest.next].data; at + reach <= rest.end; at += BLOCK) {
        size_t left = (size_t)(rest.end - at);
        uint64_t places = left >= literal->size ? probe_places(wanted, at, ignores_case) : 0;
        places |= ignores_case ? places_beyond_ascii(at) : 0;
        for (places = _bzhi_u64(places, (uint32_t)HC_MIN(left - reach + 1, BLOCK)); places; places &= places - 1) {
            const uint8_t *found = at + __builtin_ctzll(places);
            if (!ignores_case && !stands_at(found, literal))
                continue;
            while (texts[*rest.next].data + texts[*rest.next].size < found + reach)
                rest.next++;
            if (found < texts[*rest.next].data)
                continue;
            *kept++ = *rest.next;
            if (rest.next++ == rest.last)
                return kept;
        }
    }
    return kept;
}

HC_TARGET_AVX2 HC_ALWAYS_INLINE void keep_containing_as(candidates *left, hc_literal literal, bool ignores_case)
{
    probe wanted = {{0, literal.size - HC_MIN(literal.size, 2), literal.size - 1}};
    for (size_t i = 0; i < 3; i++)
        wanted.bytes[i] =
            _mm256_set1_epi8((char)(literal.bytes[wanted.offsets[i]] | (ignores_case ? SMALL_LETTER_BIT : 0)));
    const uint16_t *end = left->places + left->count;
    uint16_t *kept = left->places;
    for (const uint16_t *first = left->places; first < end;) {
        run texts = find_run(left->texts, first, end);
        kept = search_run(left->texts, texts, &literal, &wanted, ignores_case, kept);
        first = texts.last + 1;
    }
    left->count = (size_t)(kept - left->places);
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

static void keep_with_any_literal(candidates *left, const hc_pattern *pattern, hc_isa isa)
{
    bool has_one[HC_ORDINALS_AT_ONCE] = {0};
    for (size_t i = 0; i < pattern->literal_count; i++) {
        candidates with_it = *left;
        keep_with_literal(&with_it, &pattern->literals[i], pattern->ignores_case, isa);
        for (size_t found = 0; found < with_it.count; found++)
            has_one[with_it.places[found]] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < left->count; i++)
        kept += has_one[left->places[kept] = left->places[i]];
    left->count = kept;
}

void hc_match_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, hc_pattern_memory *memory,
                    uint8_t *verdicts)
{
    assert(texts->count <= HC_ORDINALS_AT_ONCE);
    const hc_pattern *pattern = &predicate->pattern;
    candidates left;
    left.texts = (const hc_view *)texts->data;
    left.count = texts->count;
    for (size_t i = 0; i < HC_ORDINALS_AT_ONCE; i++)
        left.places[i] = (uint16_t)i;
    if (pattern->needs_any_literal)
        keep_with_any_literal(&left, pattern, isa);
    /* Texts tend to start alike, so the last literal rules out most. */
    for (size_t i = pattern->needs_any_literal ? 0 : pattern->literal_count; i--;)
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
