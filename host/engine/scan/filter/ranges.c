#include "engine/scan/filter/ranges.h"

#include <stdlib.h>

#include "id/calendar.h"
#include "id/canonical.h"
#include "id/text.h"
#include "time/time_format.h"

#ifdef HC_X86
#include <immintrin.h>
#endif

/* Of a value that has none. It lies outside every domain, where the verdict is HC_ASK. */
#define NO_ORDINAL INT64_MIN
#define DOUBLE_INFINITY_BITS INT64_C(0x7ff0000000000000)

enum {
    FLOAT_INFINITY_BITS = 0x7f800000,
    JULIAN_DAY_OF_1970 = 2440588,
    NANOSECOND_SCALE = 9,
    TEXT_DECIMAL_SCALE = 6,
    TEXT_DECIMAL_DIGITS = 12, /* before the point, so that the scaled number fits */
    DATE_LENGTH = 10,
    YEAR_LENGTH = 5, /* with its hyphen */
    BLOCK = 64,
    VALUES_AT_ONCE = 1024,
    /* Up to this many, a vector pass for each range is quicker than a binary search for each value. */
    MOST_RANGES_IN_PASSES = 12
};

/* The ordinals between which the predicates follow the order, and the type that stands for them. */
typedef struct {
    hc_type type;
    int64_t least;
    int64_t greatest;
} domain;

typedef struct {
    domain domain;
    hc_identifier identifier;
    hc_buffer form;
    hc_buffer scratch;
    hc_ranges *ranges;
} binder;

static bool is_real(hc_type type)
{
    return type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE;
}

static bool is_text(hc_type type)
{
    return type.storage == HC_STORED_VIEW && type.meaning == HC_MEANS_ITSELF;
}

static bool is_unsigned_64(hc_type type)
{
    return type.storage == HC_STORED_INT64 && type.meaning == HC_MEANS_UNSIGNED;
}

/* These two turn the bits of a float into its ordinal, and back. */
static inline int64_t flip_negative_64(int64_t bits)
{
    return bits ^ (bits >> 63 & INT64_MAX);
}

static inline int32_t flip_negative_32(int32_t bits)
{
    return bits ^ (bits >> 31 & INT32_MAX);
}

static int64_t ordinal_of_instant(int64_t seconds, int64_t nanoseconds)
{
    int64_t ticks;
    bool overflows = __builtin_mul_overflow(seconds, HC_NANOSECONDS_PER_SECOND, &ticks) ||
                     __builtin_add_overflow(ticks, nanoseconds, &ticks);
    return overflows ? NO_ORDINAL : ticks;
}

static int64_t ordinal_of_int96(const uint8_t *value)
{
    int64_t days = (int64_t)(int32_t)hc_load_le32(value + 8) - JULIAN_DAY_OF_1970;
    return ordinal_of_instant(days * HC_SECONDS_PER_DAY, (int64_t)hc_load_le64(value));
}

static inline int64_t ordinal_of_big_endian(hc_view bytes)
{
    if (bytes.size <= sizeof(int64_t))
        return bytes.size ? (int64_t)hc_load_be64(bytes.data) >> (64 - 8 * bytes.size) : NO_ORDINAL;
    size_t high_size = bytes.size - sizeof(int64_t);
    int64_t low = (int64_t)hc_load_be64(bytes.data + high_size);
    if (high_size > sizeof(int64_t))
        return NO_ORDINAL;
    return (int64_t)hc_load_be64(bytes.data) >> (64 - 8 * high_size) == low >> 63 ? low : NO_ORDINAL;
}

static int64_t ordinal_of_decimal_text(hc_view text)
{
    static const int64_t units[TEXT_DECIMAL_SCALE + 1] = {1000000, 100000, 10000, 1000, 100, 10, 1};
    size_t first = text.size && text.data[0] == '-';
    size_t at = first;
    uint64_t digits = 0;
    for (; at < text.size && hc_is_digit(text.data[at]); at++)
        digits = digits * 10 + text.data[at] - '0';
    if (at == first || at - first > TEXT_DECIMAL_DIGITS)
        return NO_ORDINAL;
    size_t fraction = at += at < text.size && text.data[at] == '.';
    for (; at < text.size && hc_is_digit(text.data[at]); at++)
        digits = digits * 10 + text.data[at] - '0';
    if (at < text.size || at - fraction > TEXT_DECIMAL_SCALE)
        return NO_ORDINAL;
    return (first ? -1 : 1) * (int64_t)digits * units[at - fraction];
}

/* Dates alone are few, and better remembered than parsed. */
static int64_t ordinal_of_text(hc_ordinals ordinals, hc_view text)
{
    int64_t number;
    hc_instant instant;
    if (ordinals == HC_TEXT_AS_INTEGER)
        return hc_parse_plain_int64(text, &number) ? number : NO_ORDINAL;
    if (ordinals == HC_TEXT_AS_DECIMAL)
        return ordinal_of_decimal_text(text);
    if (text.size <= DATE_LENGTH || !hc_parse_instant(text, &instant))
        return NO_ORDINAL;
    return ordinal_of_instant(instant.seconds, instant.nanoseconds);
}

/* In whole steps, which compilers turn into vector code; the padding allows for it. */
#define CONVERT(width, expression)                              \
    for (size_t step = 0; step < values->count; step += 8)      \
        for (size_t i = 0; i < 8; i++) {                        \
            const uint8_t *value = data + (step + i) * (width); \
            into[step + i] = (expression);                      \
        }

HC_ALWAYS_INLINE void find_ordinals(hc_ordinals ordinals, const hc_values *values, const uint8_t *restrict data,
                                    int64_t *restrict into)
{
    hc_type type = values->type;
    if (type.storage == HC_STORED_INT64) {
        uint64_t flipped = is_unsigned_64(type) ? UINT64_C(1) << 63 : 0;
        CONVERT(8, (int64_t)(hc_load_le64(value) ^ flipped))
    } else if (type.storage == HC_STORED_INT32) {
        int64_t kept = type.meaning == HC_MEANS_UNSIGNED ? (int64_t)UINT32_MAX : -1;
        CONVERT(4, (int32_t)hc_load_le32(value) & kept)
    } else if (type.storage == HC_STORED_DOUBLE) {
        CONVERT(8, flip_negative_64((int64_t)hc_load_le64(value)))
    } else if (type.storage == HC_STORED_FLOAT) {
        CONVERT(4, flip_negative_32((int32_t)hc_load_le32(value)))
    } else if (type.storage == HC_STORED_BOOLEAN) {
        CONVERT(1, *value)
    } else if (type.storage == HC_STORED_INT96) {
        for (size_t i = 0; i < values->count; i++)
            into[i] = ordinal_of_int96(data + i * type.width);
    } else if (type.meaning == HC_MEANS_DECIMAL) {
        for (size_t i = 0; i < values->count; i++)
            into[i] = ordinal_of_big_endian(hc_bytes_of_value(type, data + i * type.width));
    } else {
        for (size_t i = 0; i < values->count; i++)
            into[i] = ordinal_of_text(ordinals, ((const hc_view *)data)[i]);
    }
}

static inline size_t range_of(const hc_ranges *ranges, int64_t ordinal)
{
    const int64_t *starts = (const int64_t *)ranges->starts.data;
    size_t found = 0;
    for (size_t left = ranges->count; left > 1; left -= left / 2)
        found += starts[found + left / 2] <= ordinal ? left / 2 : 0;
    return found;
}

/* Gives the verdicts of a block of ordinals, by comparing them with each range's start. */
typedef void range_passer(const hc_ranges *ranges, const int64_t *ordinals, uint8_t *verdicts);

#ifdef HC_X86

HC_TARGET_AVX2 static inline void pass_over_ranges_avx2(const hc_ranges *ranges, const int64_t *ordinals,
                                                        uint8_t *verdicts)
{
    const int64_t *starts = (const int64_t *)ranges->starts.data;
    const uint8_t *of_ranges = ranges->verdicts.data;
    for (size_t i = 0; i < BLOCK; i += 8) {
        __m256i low = _mm256_load_si256((const __m256i *)(ordinals + i));
        __m256i high = _mm256_load_si256((const __m256i *)(ordinals + i + 4));
        uint64_t eight = of_ranges[ranges->count - 1] * UINT64_C(0x0101010101010101);
        for (size_t range = 1; range < ranges->count; range++) {
            __m256i start = _mm256_set1_epi64x(starts[range]);
            int below = _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(start, low))) |
                        _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(start, high))) << 4;
            eight ^= _pdep_u64((uint64_t)below, 0x0101010101010101U) * (of_ranges[range] ^ of_ranges[range - 1]);
        }
        memcpy(verdicts + i, &eight, sizeof eight);
    }
}

HC_TARGET_AVX512 static inline void pass_over_ranges_avx512(const hc_ranges *ranges, const int64_t *ordinals,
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

HC_ALWAYS_INLINE void look_up(const hc_ranges *ranges, range_passer *pass_over_ranges, const hc_values *values,
                              uint8_t *verdicts)
{
    _Alignas(BLOCK) int64_t ordinals[VALUES_AT_ONCE + BLOCK];
    for (size_t done = 0; done < values->count; done += VALUES_AT_ONCE) {
        hc_values part = hc_values_slice(values, done, HC_MIN(values->count - done, VALUES_AT_ONCE));
        find_ordinals(ranges->ordinals, &part, part.data, ordinals);
        memset(ordinals + part.count, 0, BLOCK * sizeof *ordinals);
        if (pass_over_ranges && ranges->count <= MOST_RANGES_IN_PASSES)
            for (size_t i = 0; i < part.count; i += BLOCK)
                pass_over_ranges(ranges, ordinals + i, verdicts + done + i);
        else
            for (size_t i = 0; i < part.count; i++)
                verdicts[done + i] = ranges->verdicts.data[range_of(ranges, ordinals[i])];
    }
}

#ifdef HC_X86
HC_TARGET_AVX2 static void look_up_avx2(const hc_ranges *ranges, const hc_values *values, uint8_t *verdicts)
{
    look_up(ranges, pass_over_ranges_avx2, values, verdicts);
}

HC_TARGET_AVX512 static void look_up_avx512(const hc_ranges *ranges, const hc_values *values, uint8_t *verdicts)
{
    look_up(ranges, pass_over_ranges_avx512, values, verdicts);
}
#endif

void hc_ranges_look_up(const hc_ranges *ranges, hc_isa isa, const hc_values *values, uint8_t *verdicts)
{
#ifdef HC_X86
    if (isa != HC_ISA_PORTABLE) {
        (isa == HC_ISA_AVX512 ? look_up_avx512 : look_up_avx2)(ranges, values, verdicts);
        return;
    }
#endif
    (void)isa;
    look_up(ranges, NULL, values, verdicts);
}

static hc_verdict judge_ordinals(const hc_ranges *ranges, int64_t least, int64_t greatest)
{
    size_t range = range_of(ranges, least);
    uint8_t verdict = ranges->verdicts.data[range];
    return least > greatest || range != range_of(ranges, greatest) || verdict == HC_ASK ? HC_UNDECIDED : verdict;
}

/* Texts between two that start with dates of one year are times of those days, give or take their offsets; or else no
 * times at all, which pass only by differing. */
static hc_verdict judge_time_texts(const hc_ranges *ranges, hc_view least, hc_view greatest)
{
    hc_instant first;
    hc_instant last;
    if (least.size < DATE_LENGTH || greatest.size < DATE_LENGTH ||
        memcmp(least.data, greatest.data, YEAR_LENGTH) != 0 ||
        !hc_parse_instant((hc_view){least.data, DATE_LENGTH}, &first) ||
        !hc_parse_instant((hc_view){greatest.data, DATE_LENGTH}, &last))
        return HC_UNDECIDED;
    hc_verdict verdict = judge_ordinals(ranges, ordinal_of_instant(first.seconds - HC_SECONDS_PER_DAY, 0),
                                        ordinal_of_instant(last.seconds + (int64_t)2 * HC_SECONDS_PER_DAY, 0));
    return verdict & HC_UNDECIDED;
}

hc_verdict hc_ranges_judge(const hc_ranges *ranges, const hc_values *least, const hc_values *greatest)
{
    if (ranges->ordinals == HC_TEXT_AS_INSTANT)
        return judge_time_texts(ranges, *(const hc_view *)least->data, *(const hc_view *)greatest->data);
    if (ranges->ordinals != HC_ORDINALS_OF_TYPE)
        return HC_UNDECIDED;
    int64_t ends[2][8];
    for (size_t i = 0; i < 2; i++) {
        const hc_values *end = i ? greatest : least;
        find_ordinals(ranges->ordinals, end, end->data, ends[i]);
    }
    return judge_ordinals(ranges, ends[0][0], ends[1][0]);
}

static domain domain_of_type(hc_type type)
{
    domain all = {{HC_STORED_INT64, type.meaning, sizeof(int64_t), type.scale}, NO_ORDINAL + 1, INT64_MAX};
    if (type.storage == HC_STORED_BOOLEAN)
        return (domain){type, 0, 1};
    if (is_real(type)) {
        int64_t infinity = type.storage == HC_STORED_FLOAT ? FLOAT_INFINITY_BITS : DOUBLE_INFINITY_BITS;
        return (domain){type, -infinity - 1, infinity};
    }
    if (type.meaning == HC_MEANS_DATE)
        return (domain){type, hc_days_from_date((hc_date){0, 1, 1}), hc_days_from_date((hc_date){9999, 12, 31})};
    if (type.meaning == HC_MEANS_TIMESTAMP && !type.scale)
        return (domain){type, 1 - HC_FURTHEST_SECOND, HC_FURTHEST_SECOND - 1};
    if (type.meaning == HC_MEANS_UNSIGNED && type.storage == HC_STORED_INT32)
        all.type.meaning = HC_MEANS_ITSELF;
    if (type.storage == HC_STORED_INT96)
        all.type.scale = NANOSECOND_SCALE;
    return all;
}

static domain domain_of(hc_ordinals ordinals, hc_type type)
{
    if (ordinals == HC_TEXT_AS_INTEGER)
        type = (hc_type){HC_STORED_INT64, HC_MEANS_ITSELF, sizeof(int64_t), 0};
    else if (ordinals == HC_TEXT_AS_DECIMAL)
        type = (hc_type){HC_STORED_INT64, HC_MEANS_DECIMAL, sizeof(int64_t), TEXT_DECIMAL_SCALE};
    else if (ordinals == HC_TEXT_AS_INSTANT)
        type = (hc_type){HC_STORED_INT64, HC_MEANS_TIMESTAMP, sizeof(int64_t), NANOSECOND_SCALE};
    return domain_of_type(type);
}

static bool is_plain_integer(hc_type type)
{
    return type.meaning == HC_MEANS_ITSELF && (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64);
}

/* Where a zone's clocks are set back over a bucket's border, later times can lie in an earlier bucket. */
static bool has_clean_borders(const hc_key *key, int64_t number)
{
    return !hc_zone_falls_back_over(key->reading.zone, hc_bucket_start(key->bucket, number)) &&
           !hc_zone_falls_back_over(key->reading.zone, hc_bucket_start(key->bucket, number + 1));
}

/* Whether all values of the type can be ordered against the constant. */
static bool has_order(hc_type type, const hc_key *key, const hc_constant *constant)
{
    hc_epoch epoch;
    bool is_time = type.meaning == HC_MEANS_DATE || type.meaning == HC_MEANS_TIMESTAMP;
    bool counts_ticks = is_plain_integer(type) && hc_epoch_of_format(key->reading.format, &epoch);
    if (key->bucket != HC_BUCKET_NONE)
        return (is_time || counts_ticks) && has_clean_borders(key, constant->bucket_number);
    if (is_time)
        return constant->is_instant || constant->is_other_instant;
    if (type.meaning == HC_MEANS_TIME)
        return constant->is_clock;
    return constant->is_number || (counts_ticks && constant->is_instant);
}

/* Texts are equal by their spelling, and only ordered as numbers, or as times in another spelling. */
static bool suits_text(hc_ordinals ordinals, const hc_predicate *predicate, const hc_constant *constant)
{
    hc_epoch epoch;
    const char *format = predicate->key.reading.format;
    if (ordinals == HC_TEXT_AS_INSTANT)
        return (!format || hc_epoch_of_format(format, &epoch)) &&
               (!constant->is_other_instant || hc_asks_for_order(predicate));
    return ordinals != HC_TEXT_AS_DECIMAL || hc_asks_for_order(predicate);
}

static bool follows_order(const hc_node *node, hc_ordinals ordinals, hc_type type)
{
    const hc_predicate *predicate = &node->predicate;
    bool follows = predicate->kind != HC_LIKE;
    for (const hc_node *child = node->children; child && follows; child = child->next)
        follows = follows_order(child, ordinals, type);
    for (size_t i = 0; i < predicate->count && follows; i++)
        follows = has_order(type, &predicate->key, &predicate->constants[i]) &&
                  suits_text(ordinals, predicate, &predicate->constants[i]);
    return follows;
}

static hc_ordinals choose_ordinals(const hc_node *node, hc_type type)
{
    static const hc_ordinals for_text[] = {HC_TEXT_AS_DECIMAL, HC_TEXT_AS_INTEGER, HC_TEXT_AS_INSTANT};
    for (size_t i = 0; is_text(type) && i < HC_LENGTH(for_text); i++)
        if (follows_order(node, for_text[i], domain_of(for_text[i], type).type))
            return for_text[i];
    bool is_bytes = type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED;
    if (is_bytes && type.meaning != HC_MEANS_DECIMAL)
        return HC_NO_ORDINALS;
    return type.storage == HC_STORED_BOOLEAN || follows_order(node, HC_ORDINALS_OF_TYPE, type) ? HC_ORDINALS_OF_TYPE
                                                                                               : HC_NO_ORDINALS;
}

static hc_status subject_at(binder *self, int64_t ordinal, hc_subject *subject, hc_error *error)
{
    hc_type type = self->domain.type;
    int64_t bits[1 + HC_PADDING / sizeof(int64_t)] = {is_unsigned_64(type) ? ordinal ^ INT64_MIN : ordinal};
    if (is_real(type))
        bits[0] = type.storage == HC_STORED_FLOAT ? flip_negative_32((int32_t)ordinal) : flip_negative_64(ordinal);
    return hc_subject_of_value(&self->identifier, &(hc_values){type, (const uint8_t *)bits, 1}, 0, &self->form, subject,
                               error);
}

static hc_status add_start(binder *self, int64_t ordinal, hc_error *error)
{
    return hc_buffer_append(&self->ranges->starts, &ordinal, sizeof ordinal, error);
}

/* Adds the first ordinal whose outcome is one that `probe` passes, as all later ones are. */
static hc_status add_turning_point(binder *self, const hc_predicate *probe, hc_error *error)
{
    int64_t low = self->domain.least;
    for (int64_t high = self->domain.greatest; low < high;) {
        int64_t middle = low + (int64_t)(((uint64_t)high - (uint64_t)low) / 2);
        hc_subject subject;
        hc_finding finding;
        HC_TRY(subject_at(self, middle, &subject, error));
        HC_TRY(hc_predicate_test(probe, &subject, &self->scratch, &finding, error));
        if (finding.outcome & probe->outcomes)
            high = middle;
        else
            low = middle + 1;
    }
    return add_start(self, low, error);
}

static hc_status add_turning_points(binder *self, const hc_node *node, hc_error *error)
{
    for (const hc_node *child = node->children; child; child = child->next)
        HC_TRY(add_turning_points(self, child, error));
    for (size_t i = 0; i < node->predicate.count; i++) {
        hc_predicate probe = {.key = node->predicate.key, .constants = &node->predicate.constants[i], .count = 1};
        probe.outcomes = HC_EQUAL | HC_GREATER;
        HC_TRY(add_turning_point(self, &probe, error));
        probe.outcomes = HC_GREATER;
        HC_TRY(add_turning_point(self, &probe, error));
    }
    return HC_OK;
}

static int compare_ordinals(const void *first, const void *second)
{
    int64_t a = *(const int64_t *)first;
    int64_t b = *(const int64_t *)second;
    return (a > b) - (a < b);
}

static hc_status verdict_at(binder *self, hc_node *node, int64_t ordinal, uint8_t *found, hc_error *error)
{
    hc_verdict verdict = HC_UNDECIDED;
    if (ordinal >= self->domain.least && ordinal <= self->domain.greatest) {
        hc_subject subject;
        HC_TRY(subject_at(self, ordinal, &subject, error));
        HC_TRY(hc_node_evaluate(node, (hc_evaluation){HC_TO_FORESEE, NULL, &subject, &self->scratch}, &verdict, error));
    }
    *found = verdict == HC_UNDECIDED ? HC_ASK : (uint8_t)verdict;
    return HC_OK;
}

static hc_status bind(binder *self, hc_node *node, hc_error *error)
{
    hc_ranges *ranges = self->ranges;
    HC_TRY(add_start(self, NO_ORDINAL, error));
    HC_TRY(add_start(self, self->domain.least, error));
    HC_TRY(add_start(self, self->domain.greatest, error));
    HC_TRY(add_start(self, self->domain.greatest + (self->domain.greatest < INT64_MAX), error));
    if (self->domain.type.storage != HC_STORED_BOOLEAN)
        HC_TRY(add_turning_points(self, node, error));
    int64_t *starts = (int64_t *)ranges->starts.data;
    size_t count = ranges->starts.size / sizeof *starts;
    qsort(starts, count, sizeof *starts, compare_ordinals);
    HC_TRY(hc_buffer_reserve(&ranges->verdicts, count, error));
    uint8_t *verdicts = ranges->verdicts.data;
    for (size_t i = 0; i < count; i++) {
        HC_TRY(verdict_at(self, node, starts[i], &verdicts[ranges->count], error));
        if (!i || verdicts[ranges->count] != verdicts[ranges->count - 1])
            starts[ranges->count++] = starts[i];
    }
    return HC_OK;
}

hc_status hc_ranges_bind(hc_ranges *ranges, hc_node *node, hc_type type, hc_id_rule rule, hc_error *error)
{
    ranges->count = ranges->starts.size = 0;
    ranges->ordinals = choose_ordinals(node, type);
    if (ranges->ordinals == HC_NO_ORDINALS)
        return HC_OK;
    binder self = {.domain = domain_of(ranges->ordinals, type), .identifier = {.rule = rule}, .ranges = ranges};
    const hc_node *leaf = node;
    while (leaf->children)
        leaf = leaf->children;
    hc_epoch epoch;
    if (is_plain_integer(self.domain.type) && hc_epoch_of_format(leaf->predicate.key.reading.format, &epoch))
        self.domain = (domain){self.domain.type, epoch.least, epoch.greatest};
    hc_status status = bind(&self, node, error);
    hc_identifier_free(&self.identifier);
    hc_buffer_free(&self.form);
    hc_buffer_free(&self.scratch);
    if (status != HC_OK)
        ranges->ordinals = HC_NO_ORDINALS;
    return status == HC_BAD_INPUT ? HC_OK : status;
}

void hc_ranges_free(hc_ranges *ranges)
{
    hc_buffer_free(&ranges->starts);
    hc_buffer_free(&ranges->verdicts);
}
