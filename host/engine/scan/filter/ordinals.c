#include "engine/scan/filter/ordinals.h"

#include <assert.h>

#include "id/calendar.h"
#include "id/canonical.h"
#include "time/epoch.h"

#define DOUBLE_INFINITY_BITS INT64_C(0x7ff0000000000000)
#define NANOSECONDS_PER_DAY ((int64_t)HC_SECONDS_PER_DAY * HC_NANOSECONDS_PER_SECOND)

enum {
    FLOAT_INFINITY_BITS = 0x7f800000,
    NANOSECOND_SCALE = 9,
    DATE_LENGTH = 10,
    YEAR_LENGTH = 5 /* with its hyphen */
};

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
    return overflows ? HC_NO_ORDINAL : ticks;
}

static int64_t ordinal_of_int96(const uint8_t *value)
{
    int64_t days = (int64_t)(int32_t)hc_load_le32(value + 8) - HC_JULIAN_DAY_OF_1970;
    return ordinal_of_instant(days * HC_SECONDS_PER_DAY, (int64_t)hc_load_le64(value));
}

static inline int64_t ordinal_of_big_endian(hc_view bytes)
{
    if (bytes.size <= sizeof(int64_t))
        return bytes.size ? (int64_t)hc_load_be64(bytes.data) >> (64 - 8 * bytes.size) : HC_NO_ORDINAL;
    size_t high_size = bytes.size - sizeof(int64_t);
    int64_t low = (int64_t)hc_load_be64(bytes.data + high_size);
    if (high_size > sizeof(int64_t))
        return HC_NO_ORDINAL;
    return (int64_t)hc_load_be64(bytes.data) >> (64 - 8 * high_size) == low >> 63 ? low : HC_NO_ORDINAL;
}

/* In whole steps, which compilers turn into vector code; the padding allows for it. */
#define CONVERT(width, expression)                                        \
    for (size_t step = 0, count = values->count; step < count; step += 8) \
        for (size_t i = 0; i < 8; i++) {                                  \
            const uint8_t *value = data + step * (width) + i * (width);   \
            (into + step)[i] = (expression);                              \
        }

HC_ALWAYS_INLINE void find_of_type(const hc_values *values, const uint8_t *restrict data, int64_t *restrict into)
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
    } else {
        for (size_t i = 0; i < values->count; i++)
            into[i] = ordinal_of_big_endian(hc_bytes_of_value(type, data + i * type.width));
    }
}

#ifdef HC_X86
HC_TARGET_AVX2 static void find_of_type_avx2(const hc_values *values, const uint8_t *restrict data,
                                             int64_t *restrict into)
{
    find_of_type(values, data, into);
}
#endif

static void find_of_number_texts(const hc_values *texts, const hc_reading *reading, int64_t *found)
{
    for (size_t i = 0; i < texts->count; i++) {
        double real;
        hc_view text = ((const hc_view *)texts->data)[i];
        bool is_read = hc_parse_nearest_real(text, reading->decimal_mark, texts->type.traits, &real) == HC_NUMBER_READ;
        found[i] = is_read ? flip_negative_64((int64_t)hc_load_le64(&real)) : HC_NO_ORDINAL;
    }
}

/* The first value shows a column of dates, which are few, and better remembered than parsed. */
static void find_of_instants(const hc_values *values, const hc_reading *reading, int64_t *found)
{
    hc_values first = hc_values_slice(values, 0, 1);
    if (!hc_read_instants(&first, reading, found))
        hc_read_instants(values, reading, found);
    else
        for (size_t i = 0; i < values->count; i++)
            found[i] = HC_NO_ORDINAL;
}

void hc_ordinals_find(const hc_ordinals *ordinals, hc_isa isa, const hc_values *values, int64_t *found)
{
    assert(values->count && values->count <= HC_ORDINALS_AT_ONCE);
    if (ordinals->kind == HC_ORDINALS_OF_NUMBER_TEXTS)
        find_of_number_texts(values, ordinals->reading, found);
    else if (ordinals->kind == HC_ORDINALS_OF_INSTANTS)
        find_of_instants(values, ordinals->reading, found);
#ifdef HC_X86
    else if (isa >= HC_ISA_AVX2)
        find_of_type_avx2(values, values->data, found);
#endif
    else
        find_of_type(values, values->data, found);
    (void)isa;
}

/* Texts between two that start with dates of one year are times of those days, or else no times at all. */
static bool find_days_of_texts(hc_view least, hc_view greatest, hc_ordinal_span *span)
{
    hc_instant first;
    hc_instant last;
    if (least.size < DATE_LENGTH || greatest.size < DATE_LENGTH ||
        memcmp(least.data, greatest.data, YEAR_LENGTH) != 0 ||
        !hc_parse_instant((hc_view){least.data, DATE_LENGTH}, &first) ||
        !hc_parse_instant((hc_view){greatest.data, DATE_LENGTH}, &last))
        return false;
    *span = (hc_ordinal_span){ordinal_of_instant(first.seconds, 0),
                              ordinal_of_instant(last.seconds + HC_SECONDS_PER_DAY, 0), true};
    return true;
}

/* Numbers of different units, or some of too fine a unit, are not in the order of their times. */
static bool are_counts_of_one_unit(const hc_ordinals *ordinals, const hc_values *least, const hc_values *greatest,
                                   const hc_ordinal_span *span)
{
    return hc_type_is_integer(least->type) && span->least > 365 * NANOSECONDS_PER_DAY &&
           (ordinals->reading->format || hc_infer_unit(hc_signed_of_value(least->type, least->data)) ==
                                             hc_infer_unit(hc_signed_of_value(greatest->type, greatest->data)));
}

bool hc_ordinals_between(const hc_ordinals *ordinals, const hc_values *least, const hc_values *greatest,
                         hc_ordinal_span *span)
{
    const hc_time_format *format = ordinals->reading->format;
    bool is_instant = ordinals->kind == HC_ORDINALS_OF_INSTANTS;
    if (ordinals->kind == HC_ORDINALS_OF_NUMBER_TEXTS || (is_instant && format && format->unit == HC_UNIT_NONE))
        return false;
    bool is_text = hc_type_is_text(least->type);
    int64_t ends[2][8];
    hc_ordinals_find(ordinals, HC_ISA_PORTABLE, least, ends[0]);
    hc_ordinals_find(ordinals, HC_ISA_PORTABLE, greatest, ends[1]);
    *span = (hc_ordinal_span){ends[0][0], ends[1][0], false};
    if (is_text && !find_days_of_texts(*(const hc_view *)least->data, *(const hc_view *)greatest->data, span))
        return false;
    if (span->least < ordinals->least || span->least > span->greatest || span->greatest > ordinals->greatest)
        return false;
    if (is_instant && !is_text && least->type.meaning != HC_MEANS_TIMESTAMP)
        return are_counts_of_one_unit(ordinals, least, greatest, span);
    /* Offsets, and changes of a zone's clocks, move a time by less than a day. */
    return !is_instant || (!__builtin_sub_overflow(span->least, NANOSECONDS_PER_DAY, &span->least) &&
                           !__builtin_add_overflow(span->greatest, NANOSECONDS_PER_DAY, &span->greatest));
}

static bool ticks_of_time(int64_t seconds, uint32_t nanoseconds, int32_t scale, __int128 *ticks)
{
    int64_t tick = hc_power_of_ten(NANOSECOND_SCALE - scale);
    *ticks = ((__int128)seconds * HC_NANOSECONDS_PER_SECOND + nanoseconds) / tick;
    return nanoseconds % tick == 0;
}

static size_t find_ordinals_of_real(hc_type type, double real, int64_t found[2])
{
    float narrow = (float)real;
    bool is_narrow = type.storage == HC_STORED_FLOAT;
    found[0] =
        is_narrow ? flip_negative_32((int32_t)hc_load_le32(&narrow)) : flip_negative_64((int64_t)hc_load_le64(&real));
    found[1] = ~found[0]; /* the other sign */
    return (is_narrow ? narrow : real) == 0 ? 2 : 1;
}

size_t hc_ordinals_of_constant(const hc_ordinals *ordinals, const hc_constant *constant, int64_t found[2])
{
    hc_type type = ordinals->type;
    hc_instant instant = constant->instant;
    __int128 exact = constant->whole;
    bool exists = constant->is_integer;
    if (hc_type_is_real(type))
        return find_ordinals_of_real(type, constant->real, found);
    if (type.meaning == HC_MEANS_DATE) {
        exact = instant.seconds / HC_SECONDS_PER_DAY;
        exists = !instant.nanoseconds && instant.seconds % HC_SECONDS_PER_DAY == 0;
    } else if (type.meaning == HC_MEANS_TIMESTAMP || type.meaning == HC_MEANS_TIME) {
        int64_t seconds = type.meaning == HC_MEANS_TIME ? instant.seconds : constant->zoned;
        exists = ticks_of_time(seconds, instant.nanoseconds, type.scale, &exact);
    } else if (type.meaning == HC_MEANS_DECIMAL || constant->text_readings & HC_READS_AS_NUMBER) {
        exists = hc_number_to_scaled(&constant->number, type.scale, &exact);
    }
    exact += is_unsigned_64(type) ? INT64_MIN : 0;
    found[0] = (int64_t)exact;
    return exists && exact >= ordinals->least && exact <= ordinals->greatest;
}

hc_values hc_value_of_ordinal(const hc_ordinals *ordinals, int64_t ordinal, int64_t space[1 + HC_PADDING / 8])
{
    hc_type type = ordinals->type;
    space[0] = is_unsigned_64(type) ? ordinal ^ INT64_MIN : ordinal;
    if (hc_type_is_real(type))
        space[0] = type.storage == HC_STORED_FLOAT ? flip_negative_32((int32_t)ordinal) : flip_negative_64(ordinal);
    return (hc_values){type, (const uint8_t *)space, 1};
}

static hc_ordinals ordinals_of(hc_ordinal_kind kind, const hc_reading *reading, hc_type type)
{
    hc_ordinals all = {kind, reading, type, HC_NO_ORDINAL + 1, INT64_MAX};
    if (type.storage == HC_STORED_BOOLEAN)
        return (hc_ordinals){kind, reading, type, 0, 1};
    if (hc_type_is_real(type)) {
        int64_t infinity = type.storage == HC_STORED_FLOAT ? FLOAT_INFINITY_BITS : DOUBLE_INFINITY_BITS;
        return (hc_ordinals){kind, reading, type, -infinity - 1, infinity};
    }
    if (type.meaning == HC_MEANS_DATE)
        return (hc_ordinals){kind, reading, type, hc_days_from_date((hc_date){0, 1, 1}),
                             hc_days_from_date((hc_date){9999, 12, 31})};
    if (type.meaning == HC_MEANS_TIMESTAMP && !type.scale)
        return (hc_ordinals){kind, reading, type, 1 - HC_FURTHEST_SECOND, HC_FURTHEST_SECOND - 1};
    all.type.storage = HC_STORED_INT64;
    all.type.width = sizeof(int64_t);
    if (type.meaning == HC_MEANS_UNSIGNED && type.storage == HC_STORED_INT32)
        all.type.meaning = HC_MEANS_ITSELF;
    if (type.storage == HC_STORED_INT96)
        all.type.scale = NANOSECOND_SCALE;
    return all;
}

/* Where a zone's clocks are set back over a bucket's border, later times can lie in an earlier bucket. */
static bool has_clean_borders(const hc_key *key, int64_t number)
{
    return !hc_zone_falls_back_over(key->reading.zone, hc_bucket_start(key->bucket, number)) &&
           !hc_zone_falls_back_over(key->reading.zone, hc_bucket_start(key->bucket, number + 1));
}

/* Whether every value that has an ordinal is compared with the constant as one of `type` would be. */
static bool suits(const hc_ordinals *ordinals, bool is_untyped, const hc_predicate *predicate,
                  const hc_constant *constant)
{
    hc_type type = ordinals->type;
    bool is_time = type.meaning == HC_MEANS_DATE || type.meaning == HC_MEANS_TIMESTAMP;
    unsigned readings = is_untyped ? constant->text_readings : constant->readings;
    if (predicate->key.bucket != HC_BUCKET_NONE)
        return is_time && has_clean_borders(&predicate->key, constant->whole);
    if (is_time)
        return is_untyped ? readings == HC_READS_AS_TIME : readings & HC_READS_AS_TIME;
    if (type.meaning == HC_MEANS_TIME)
        return readings & HC_READS_AS_CLOCK;
    if (ordinals->kind == HC_ORDINALS_OF_NUMBER_TEXTS)
        return readings & HC_READS_AS_NUMBER && hc_asks_for_order(predicate);
    if (hc_type_is_real(type) || type.meaning == HC_MEANS_DECIMAL)
        return constant->readings & HC_READS_AS_NUMBER;
    bool is_only_an_id = !constant->text_readings && !hc_asks_for_order(predicate) && !is_unsigned_64(type);
    return constant->text_readings & HC_READS_AS_NUMBER || is_only_an_id;
}

static bool follows_order(const hc_node *node, const hc_ordinals *ordinals, bool is_untyped)
{
    const hc_predicate *predicate = &node->predicate;
    bool follows = !hc_has_pattern(predicate);
    for (const hc_node *child = node->children; child && follows; child = child->next)
        follows = follows_order(child, ordinals, is_untyped);
    for (size_t i = 0; i < predicate->count && follows; i++)
        follows = suits(ordinals, is_untyped, predicate, &predicate->constants[i]);
    return follows;
}

static bool has_ordinals_of_its_own(hc_type type, const hc_reading *reading)
{
    if (type.meaning == HC_MEANS_TIMESTAMP || type.meaning == HC_MEANS_TIME)
        return type.scale >= 0 && type.scale <= NANOSECOND_SCALE &&
               (type.meaning == HC_MEANS_TIME || hc_holds_instants(type, reading));
    return type.meaning == HC_MEANS_DECIMAL || (type.storage != HC_STORED_VIEW && type.storage != HC_STORED_FIXED);
}

bool hc_ordinals_choose(const hc_node *node, hc_type type, hc_ordinals *ordinals)
{
    const hc_node *leaf = node;
    while (leaf->children)
        leaf = leaf->children;
    const hc_reading *reading = &leaf->predicate.key.reading;
    *ordinals = ordinals_of(HC_ORDINALS_OF_TYPE, reading, type);
    if (type.storage == HC_STORED_BOOLEAN ||
        (has_ordinals_of_its_own(type, reading) && follows_order(node, ordinals, false)))
        return true;
    *ordinals = ordinals_of(HC_ORDINALS_OF_NUMBER_TEXTS, reading, (hc_type){HC_STORED_DOUBLE, .width = sizeof(double)});
    if (hc_type_is_text(type) && follows_order(node, ordinals, true))
        return true;
    *ordinals = ordinals_of(HC_ORDINALS_OF_INSTANTS, reading,
                            (hc_type){HC_STORED_INT64, HC_MEANS_TIMESTAMP, sizeof(int64_t), NANOSECOND_SCALE});
    bool is_untyped = hc_type_is_text(type) || hc_type_is_integer(type);
    return (is_untyped || type.meaning == HC_MEANS_TIMESTAMP) && follows_order(node, ordinals, is_untyped);
}
