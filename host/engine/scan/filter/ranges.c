#include "engine/scan/filter/ranges.h"

#include <stdlib.h>

#ifdef HC_X86
#include <immintrin.h>
#endif

enum {
    BLOCK = 64,
    /* Up to this many, a vector pass for each range is quicker than a binary search for each value. */
    MOST_RANGES_IN_PASSES = 12
};

static inline size_t range_of(const hc_ranges *ranges, int64_t ordinal)
{
    const int64_t *starts = (const int64_t *)ranges->starts.data;
    size_t found = 0;
    for (size_t left = ranges->count; left > 1; left -= left / 2)
        found += starts[found + left / 2] <= ordinal ? left / 2 : 0;
    return found;
}

#ifdef HC_X86

/* These give the verdicts of a block of ordinals, by comparing them with each range's start. */

/* For 16 ordinals, a 16-bit lane each: all ones if it is below the start. The halves take turns with pairs of them. */
HC_TARGET_AVX2 HC_ALWAYS_INLINE __m256i are_below(const __m256i *ordinals, __m256i start)
{
    return _mm256_packs_epi32(
        _mm256_packs_epi32(_mm256_cmpgt_epi64(start, ordinals[0]), _mm256_cmpgt_epi64(start, ordinals[1])),
        _mm256_packs_epi32(_mm256_cmpgt_epi64(start, ordinals[2]), _mm256_cmpgt_epi64(start, ordinals[3])));
}

HC_TARGET_AVX2 static void pass_over_ranges_avx2(const hc_ranges *ranges, const int64_t *ordinals, uint8_t *verdicts)
{
    const int64_t *starts = (const int64_t *)ranges->starts.data;
    const uint8_t *of_ranges = ranges->verdicts.data;
    for (size_t i = 0; i < BLOCK; i += 32) {
        const __m256i *vectors = (const __m256i *)(ordinals + i);
        __m256i found = _mm256_set1_epi8((char)of_ranges[ranges->count - 1]);
        for (size_t range = 1; range < ranges->count; range++) {
            __m256i start = _mm256_set1_epi64x(starts[range]);
            found ^= _mm256_packs_epi16(are_below(vectors, start), are_below(vectors + 4, start)) &
                     _mm256_set1_epi8((char)(of_ranges[range] ^ of_ranges[range - 1]));
        }
        __m128i low = _mm256_castsi256_si128(found);
        __m128i high = _mm256_extracti128_si256(found, 1);
        _mm_storeu_si128((__m128i *)(verdicts + i), _mm_unpacklo_epi16(low, high));
        _mm_storeu_si128((__m128i *)(verdicts + i + 16), _mm_unpackhi_epi16(low, high));
    }
}

HC_TARGET_AVX512 static void pass_over_ranges_avx512(const hc_ranges *ranges, const int64_t *ordinals,
                                                     uint8_t *verdicts)
{
    const int64_t *starts = (const int64_t *)ranges->starts.data;
    __m512i block = _mm512_set1_epi8((char)ranges->verdicts.data[0]);
    for (size_t range = 1; range < ranges->count; range++) {
        __m512i start = _mm512_set1_epi64(starts[range]);
        __mmask16 reached[BLOCK / 16];
#pragma GCC unroll 4
        for (size_t i = 0; i < BLOCK / 16; i++)
            reached[i] = _mm512_kunpackb(_mm512_cmple_epi64_mask(start, _mm512_load_si512(ordinals + 16 * i + 8)),
                                         _mm512_cmple_epi64_mask(start, _mm512_load_si512(ordinals + 16 * i)));
        __mmask64 all =
            _mm512_kunpackd(_mm512_kunpackw(reached[3], reached[2]), _mm512_kunpackw(reached[1], reached[0]));
        block = _mm512_mask_set1_epi8(block, all, (char)ranges->verdicts.data[range]);
    }
    _mm512_storeu_si512(verdicts, block);
}

#endif

/* Neighbours often lie in one range, as times do. */
static void search_ranges(const hc_ranges *ranges, const int64_t *ordinals, size_t count, uint8_t *verdicts)
{
    for (size_t block = 0; block < count; block += BLOCK) {
        size_t end = HC_MIN(block + BLOCK, count);
        int64_t least = INT64_MAX;
        int64_t greatest = INT64_MIN;
        for (size_t i = block; i < end; i++) {
            least = HC_MIN(least, ordinals[i]);
            greatest = HC_MAX(greatest, ordinals[i]);
        }
        size_t range = range_of(ranges, least);
        if (range == range_of(ranges, greatest))
            memset(verdicts + block, ranges->verdicts.data[range], BLOCK);
        else
            for (size_t i = block; i < end; i++)
                verdicts[i] = ranges->verdicts.data[range_of(ranges, ordinals[i])];
    }
}

void hc_ranges_look_up(const hc_ranges *ranges, hc_isa isa, int64_t *ordinals, size_t count, uint8_t *verdicts)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE && ranges->count <= MOST_RANGES_IN_PASSES) {
        memset(ordinals + count, 0, BLOCK * sizeof *ordinals);
        for (size_t i = 0; i < count; i += BLOCK)
            (isa == HC_ISA_AVX512 ? pass_over_ranges_avx512 : pass_over_ranges_avx2)(ranges, ordinals + i,
                                                                                     verdicts + i);
        return;
    }
#endif
    (void)isa;
    search_ranges(ranges, ordinals, count, verdicts);
}

hc_verdict hc_ranges_judge(const hc_ranges *ranges, int64_t least, int64_t greatest)
{
    size_t range = range_of(ranges, least);
    return range == range_of(ranges, greatest) ? ranges->verdicts.data[range] : HC_UNDECIDED;
}

typedef struct {
    const hc_ordinals *ordinals;
    hc_ranges *ranges;
    hc_identifier identifier;
    hc_buffer form;
    hc_buffer scratch;
    hc_subject subject;
} binder;

static hc_status find_subject(binder *self, int64_t ordinal, hc_error *error)
{
    int64_t space[1 + HC_PADDING / 8] = {0};
    hc_values value = hc_value_of_ordinal(self->ordinals, ordinal, space);
    return hc_subject_of_value(&self->identifier, &value, 0, &self->form, &self->subject, error);
}

static hc_status add_start(binder *self, int64_t ordinal, hc_error *error)
{
    return hc_buffer_append(&self->ranges->starts, &ordinal, sizeof ordinal, error);
}

/* Adds the first ordinal whose outcome is one that `probe` passes, as all later ones are. */
static hc_status add_turning_point(binder *self, const hc_predicate *probe, hc_error *error)
{
    int64_t low = self->ordinals->least;
    for (int64_t high = self->ordinals->greatest; low < high;) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        unsigned outcome;
        HC_TRY(find_subject(self, middle, error));
        HC_TRY(hc_name_flag(probe->typed_in, hc_predicate_test(probe, &self->subject, &self->scratch, &outcome, error),
                            error));
        if (outcome & probe->outcomes)
            high = middle;
        else
            low = middle + 1;
    }
    return add_start(self, low, error);
}

static hc_status add_turning_points(binder *self, const hc_predicate *predicate, hc_constant *constant, hc_error *error)
{
    if (predicate->key.bucket != HC_BUCKET_NONE || hc_asks_for_order(predicate)) {
        hc_predicate probe = {predicate->typed_in, predicate->key, HC_COMPARISON, HC_EQUAL | HC_GREATER, constant, 1};
        HC_TRY(add_turning_point(self, &probe, error));
        probe.outcomes = HC_GREATER;
        return add_turning_point(self, &probe, error);
    }
    int64_t equal[2];
    for (size_t i = hc_ordinals_of_constant(self->ordinals, constant, equal); i--;) {
        HC_TRY(add_start(self, equal[i], error));
        HC_TRY(add_start(self, equal[i] + (equal[i] < INT64_MAX), error));
    }
    return HC_OK;
}

static hc_status add_starts(binder *self, const hc_node *node, hc_error *error)
{
    for (const hc_node *child = node->children; child; child = child->next)
        HC_TRY(add_starts(self, child, error));
    for (size_t i = 0; i < node->predicate.count; i++)
        HC_TRY(add_turning_points(self, &node->predicate, &node->predicate.constants[i], error));
    return HC_OK;
}

static hc_status judge_subject(void *context, hc_node *node, hc_verdict *verdict, hc_error *error)
{
    binder *self = context;
    unsigned outcome;
    hc_status status = hc_predicate_test(&node->predicate, &self->subject, &self->scratch, &outcome, error);
    bool is_unsure = status != HC_OK || (outcome == HC_EQUAL && self->ordinals->kind == HC_ORDINALS_OF_NUMBER_TEXTS);
    *verdict = is_unsure ? HC_UNDECIDED : hc_verdict_of(&node->predicate, outcome);
    return status == HC_OUT_OF_MEMORY ? status : HC_OK;
}

static hc_status find_verdict(binder *self, hc_node *node, int64_t ordinal, uint8_t *found, hc_error *error)
{
    hc_verdict verdict = HC_UNDECIDED;
    hc_node *cause;
    if (ordinal >= self->ordinals->least && ordinal <= self->ordinals->greatest) {
        HC_TRY(find_subject(self, ordinal, error));
        HC_TRY(hc_node_judge(node, judge_subject, self, &verdict, &cause, error));
    }
    *found = (uint8_t)verdict;
    return HC_OK;
}

static hc_status bind(binder *self, hc_node *node, hc_error *error)
{
    hc_ranges *ranges = self->ranges;
    int64_t greatest = self->ordinals->greatest;
    HC_TRY(add_start(self, HC_NO_ORDINAL, error));
    HC_TRY(add_start(self, self->ordinals->least, error));
    HC_TRY(add_start(self, greatest, error));
    HC_TRY(add_start(self, greatest + (greatest < INT64_MAX), error));
    if (self->ordinals->type.storage != HC_STORED_BOOLEAN)
        HC_TRY(add_starts(self, node, error));
    int64_t *starts = (int64_t *)ranges->starts.data;
    size_t count = ranges->starts.size / sizeof *starts;
    qsort(starts, count, sizeof *starts, hc_order_of_int64);
    HC_TRY(hc_buffer_reserve(&ranges->verdicts, count, error));
    uint8_t *verdicts = ranges->verdicts.data;
    for (size_t i = 0; i < count; i++) {
        HC_TRY(find_verdict(self, node, starts[i], &verdicts[ranges->count], error));
        if (!i || verdicts[ranges->count] != verdicts[ranges->count - 1])
            starts[ranges->count++] = starts[i];
    }
    return HC_OK;
}

hc_status hc_ranges_bind(hc_ranges *ranges, hc_node *node, const hc_ordinals *ordinals, hc_error *error)
{
    binder self = {.ordinals = ordinals, .ranges = ranges};
    hc_status status = bind(&self, node, error);
    hc_identifier_free(&self.identifier);
    hc_buffer_free(&self.form);
    hc_buffer_free(&self.scratch);
    return status;
}

void hc_ranges_free(hc_ranges *ranges)
{
    hc_buffer_free(&ranges->starts);
    hc_buffer_free(&ranges->verdicts);
}
