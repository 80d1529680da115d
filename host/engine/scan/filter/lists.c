#include "engine/scan/filter/lists.h"

#include <assert.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif
#include <stdlib.h>

#include "id/text.h"

enum {
    MOST_DENSE_SPAN = 1 << 22 /* in bits, which the second-level cache holds */
};

static inline bool is_member(const hc_ordinal_list *list, int64_t ordinal)
{
    for (size_t probes = 0, place;
         (place = hc_hash_index_next(&list->index, (uint64_t)ordinal, &probes)) != HC_NO_PLACE;)
        if (((const int64_t *)list->members.data)[place] == ordinal)
            return true;
    return false;
}

/* Numbers that lie close together get a bit each. One more, which stays clear, stands for all outside. */
static hc_status map_if_dense(hc_ordinal_list *list, const int64_t *members, size_t count, hc_error *error)
{
    int64_t first = INT64_MAX;
    int64_t last = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        first = HC_MIN(first, members[i]);
        last = HC_MAX(last, members[i]);
    }
    if (!count || (uint64_t)last - (uint64_t)first >= MOST_DENSE_SPAN)
        return HC_OK;
    list->first_member = first;
    list->dense_span = (uint64_t)(last - first) + 1;
    HC_TRY_ALLOC(list->dense = calloc(list->dense_span / 64 + 1, sizeof *list->dense), error);
    for (size_t i = 0; i < count; i++)
        list->dense[(members[i] - first) / 64] |= UINT64_C(1) << (members[i] - first) % 64;
    return HC_OK;
}

hc_status hc_ordinal_list_bind(hc_ordinal_list *list, const hc_predicate *predicate, const hc_ordinals *ordinals,
                               hc_error *error)
{
    *list = (hc_ordinal_list){predicate, ordinals->least, ordinals->greatest};
    list->decides_all = ordinals->kind == HC_ORDINALS_OF_TYPE && hc_type_is_integer(ordinals->type);
    HC_TRY(hc_buffer_reserve(&list->members, 2 * predicate->count * sizeof(int64_t), error));
    HC_TRY(hc_hash_index_create(predicate->count + 1, &list->index, error));
    int64_t *members = (int64_t *)list->members.data;
    size_t count = 0;
    for (size_t i = 0; i < predicate->count; i++) {
        int64_t equal[2];
        /* The one integer that has no ordinal can equal only a constant as low. */
        list->decides_all &= predicate->constants[i].real > (double)INT64_MIN;
        for (size_t left = hc_ordinals_of_constant(ordinals, &predicate->constants[i], equal); left--;)
            if (!is_member(list, equal[left])) {
                hc_hash_index_add(&list->index, (uint64_t)equal[left], count);
                members[count++] = equal[left];
            }
    }
    list->members.size = count * sizeof *members;
    return map_if_dense(list, members, count, error);
}

void hc_ordinal_list_free(hc_ordinal_list *list)
{
    free(list->dense);
    hc_buffer_free(&list->members);
    hc_hash_index_free(&list->index);
}

static void look_up_dense(const hc_ordinal_list *list, const int64_t *ordinals, size_t count,
                          const uint8_t *by_membership, uint8_t *restrict verdicts)
{
    const uint64_t *dense = list->dense;
    const uint64_t first = (uint64_t)list->first_member;
    const uint64_t span = list->dense_span;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t bit = HC_MIN((uint64_t)ordinals[i] - first, span);
        verdicts[i] = by_membership[dense[bit / 64] >> bit % 64 & 1];
    }
}

static void look_up_hashed(const hc_ordinal_list *list, const int64_t *ordinals, size_t count,
                           const uint8_t *by_membership, uint8_t *verdicts)
{
    const hc_hash_index index = list->index;
    uint16_t candidates[HC_ORDINALS_AT_ONCE] = {0};
    size_t found = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        candidates[found] = (uint16_t)i;
        found += hc_hash_index_may_hold(&index, (uint64_t)ordinals[i]);
    }
    memset(verdicts, by_membership[false], count);
    for (const uint16_t *at = candidates; at < candidates + found; at++)
        verdicts[*at] = by_membership[is_member(list, ordinals[*at])];
}

void hc_ordinal_list_look_up(const hc_ordinal_list *list, const int64_t *ordinals, size_t count, uint8_t *verdicts)
{
    assert(count <= HC_ORDINALS_AT_ONCE);
    const uint8_t by_membership[] = {(uint8_t)hc_verdict_of(list->predicate, HC_UNORDERED),
                                     (uint8_t)hc_verdict_of(list->predicate, HC_EQUAL)};
    (list->dense ? look_up_dense : look_up_hashed)(list, ordinals, count, by_membership, verdicts);
    const uint64_t least = (uint64_t)list->least;
    const uint64_t span = (uint64_t)list->greatest - least;
    for (size_t i = 0, tested = list->decides_all ? 0 : count; i < tested; i++)
        if ((uint64_t)ordinals[i] - least > span)
            verdicts[i] = HC_UNDECIDED;
}

hc_verdict hc_ordinal_list_judge(const hc_ordinal_list *list, int64_t least, int64_t greatest)
{
    const int64_t *members = (const int64_t *)list->members.data;
    for (size_t i = 0; i < list->members.size / sizeof *members; i++)
        if (members[i] >= least && members[i] <= greatest)
            return HC_UNDECIDED;
    return hc_verdict_of(list->predicate, HC_UNORDERED);
}

bool hc_is_list_for_texts(const hc_predicate *predicate)
{
    bool is =
        predicate->kind == HC_COMPARISON && predicate->key.bucket == HC_BUCKET_NONE && !hc_asks_for_order(predicate);
    for (size_t i = 0; i < predicate->count && is; i++)
        is = !predicate->constants[i].text_readings || predicate->constants[i].text_readings & HC_READS_AS_NUMBER;
    return is;
}

/* Both have padding. */
static inline bool are_same_texts(hc_view a, hc_view b)
{
    if (a.size != b.size || a.size >= 8)
        return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
    return !((hc_load_le64(a.data) ^ hc_load_le64(b.data)) & ((UINT64_C(1) << 8 * a.size) - 1));
}

/* A text is sure to be equal if it is the constant's own, or the one that the definition has found to be its number. */
static inline hc_verdict judge_candidate(const hc_predicate *predicate, hc_view text, uint64_t key,
                                         hc_verdict otherwise)
{
    for (size_t probes = 0, place; (place = hc_hash_index_next(&predicate->index, key, &probes)) != HC_NO_PLACE;) {
        hc_constant *constant = &predicate->constants[place];
        const char *spelling = atomic_load_explicit(&constant->spelling, memory_order_acquire);
        if (constant->text_readings ? spelling && hc_view_equals(text, hc_view_of(spelling))
                                    : are_same_texts(text, hc_buffer_view(&constant->text)))
            return hc_verdict_of(predicate, HC_EQUAL);
        otherwise = HC_UNDECIDED;
    }
    return otherwise;
}

HC_ALWAYS_INLINE void look_up_ids(const hc_predicate *predicate, const hc_view *texts, size_t count, bool has_integers,
                                  uint8_t *verdicts)
{
    const hc_hash_index index = predicate->index;
    uint16_t candidates[HC_ORDINALS_AT_ONCE] = {0};
    uint64_t keys[HC_ORDINALS_AT_ONCE] = {0};
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        candidates[found] = (uint16_t)i;
        uint64_t key = keys[found] = hc_key_of_text(has_integers ? hc_without_zero_fraction(texts[i]) : texts[i]);
        found += hc_hash_index_may_hold(&index, key);
    }
    for (size_t i = 0; i < found; i++)
        verdicts[candidates[i]] =
            (uint8_t)judge_candidate(predicate, texts[candidates[i]], keys[i], verdicts[candidates[i]]);
}

#ifdef HC_X86
/* Compares texts with one of `size` bytes, at most a word, eight at a time. Returns how many it has done. */
HC_TARGET_AVX2 static size_t compare_short_avx2(const hc_view *texts, size_t count, uint64_t word, size_t size,
                                                const uint8_t by_equality[2], uint8_t *verdicts)
{
    const __m256i mask = _mm256_set1_epi64x((int64_t)(UINT64_MAX >> 8 * (8 - size)));
    const uint64_t each_byte = UINT64_C(0x0101010101010101);
    uint64_t if_unequal = by_equality[0] * each_byte;
    uint64_t flipped = by_equality[0] ^ by_equality[1];
    size_t done = 0;
    for (; done + 8 <= count; done += 8) {
        uint32_t equal = 0;
#pragma GCC unroll 2
        for (size_t i = 0; i < 8; i += 4) {
            const hc_view *four = texts + done + i;
            __m256i words =
                _mm256_setr_epi64x((int64_t)hc_load_le64(four[0].data), (int64_t)hc_load_le64(four[1].data),
                                   (int64_t)hc_load_le64(four[2].data), (int64_t)hc_load_le64(four[3].data));
            __m256i sizes =
                _mm256_unpackhi_epi64(_mm256_loadu2_m128i((const void *)(four + 2), (const void *)four),
                                      _mm256_loadu2_m128i((const void *)(four + 3), (const void *)(four + 1)));
            __m256i differences = ((words ^ (int64_t)word) & mask) | (sizes ^ (int64_t)size);
            equal |= (uint32_t)_mm256_movemask_pd((__m256d)(differences == 0)) << i;
        }
        memcpy(verdicts + done, &(uint64_t){if_unequal ^ _pdep_u64(equal, each_byte) * flipped}, 8);
    }
    return done;
}
#endif

/* With one ID there is nothing to hash. If it is longer than a word, its middle and its end screen the texts. */
static void look_up_one_id(const hc_predicate *predicate, hc_isa isa, const hc_view *texts, size_t count,
                           uint8_t *restrict verdicts)
{
    const uint8_t by_equality[] = {verdicts[0], (uint8_t)hc_verdict_of(predicate, HC_EQUAL)};
    hc_view id = hc_buffer_view(&predicate->constants->text);
    uint64_t mask = UINT64_MAX >> 8 * (8 - HC_MIN(id.size, 8));
    size_t last = HC_MIN(HC_MAX(id.size, 8), HC_PADDING) - 8;
    uint64_t middle_word = hc_load_le64(id.data + last / 2);
    uint64_t last_word = hc_load_le64(id.data + last);
    size_t done = 0;
#ifdef HC_X86
    if (!last && isa >= HC_ISA_AVX2)
        done = compare_short_avx2(texts, count, last_word, id.size, by_equality, verdicts);
#endif
    (void)isa;
    for (size_t i = done; !last && i < count; i++)
        verdicts[i] = by_equality[!(((hc_load_le64(texts[i].data) ^ last_word) & mask) | (texts[i].size ^ id.size))];
    for (size_t i = 0; last && i < count; i++)
        if (!((hc_load_le64(texts[i].data + last / 2) ^ middle_word) |
              (hc_load_le64(texts[i].data + last) ^ last_word) | (texts[i].size ^ id.size)))
            verdicts[i] = by_equality[hc_view_equals(texts[i], id)];
}

/* Digits such as 20260131 may also equal a date. */
static void look_up_numbers(const hc_predicate *predicate, const hc_values *texts, uint8_t *verdicts)
{
    char mark = predicate->key.reading.decimal_mark;
    for (size_t i = 0; i < texts->count; i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        double real;
        hc_number_reading found = hc_parse_nearest_real(text, mark, texts->type.traits, &real);
        if (found == HC_NUMBER_READ && hc_hash_index_may_hold(&predicate->index, hc_key_of_real(real)))
            verdicts[i] = (uint8_t)judge_candidate(predicate, text, hc_key_of_real(real), verdicts[i]);
        else if (found == HC_UNSURE_MARK || (found == HC_NO_NUMBER && (mark || predicate->readings & HC_READS_AS_TIME)))
            verdicts[i] = HC_UNDECIDED;
    }
}

void hc_look_up_texts(const hc_predicate *predicate, hc_isa isa, const hc_values *texts, uint8_t *verdicts)
{
    assert(texts->count <= HC_ORDINALS_AT_ONCE);
    const hc_view *views = (const hc_view *)texts->data;
    memset(verdicts, (int)hc_verdict_of(predicate, HC_UNORDERED), texts->count);
    if (predicate->readings & HC_READS_AS_NUMBER)
        look_up_numbers(predicate, texts, verdicts);
    if (predicate->has_integer_ids)
        look_up_ids(predicate, views, texts->count, true, verdicts);
    else if (predicate->count == 1 && predicate->has_ids && predicate->constants->text.size &&
             !predicate->constants->is_uuid)
        look_up_one_id(predicate, isa, views, texts->count, verdicts);
    else if (predicate->has_ids)
        look_up_ids(predicate, views, texts->count, false, verdicts);
}
