#include "id/foreign/foreign.h"

#include <inttypes.h>
#include <math.h>

#include "id/canonical.h"
#include "id/foreign/hashes.h"
#include "id/text.h"

#define REDIS_SEED 0xadc83b19U
#define JAVA_NAN UINT64_C(0x7ff8000000000000)

enum {
    DATASKETCHES_SEED = 9001,
    DAYS_FROM_1970_TO_2000 = 10957
};

/* The bytes that a system would hash: in the value, or in `space`. */
typedef struct {
    hc_view bytes;
    uint8_t space[24 + HC_PADDING];
} hash_input;

const char *hc_system_name(hc_hash_profile profile)
{
    static const char *const names[] = {"headcount", "DataSketches", "postgresql-hll", "Redis", "BigQuery"};
    return names[profile];
}

static const char *type_name(hc_type type)
{
    static const char *const meanings[] = {
        [HC_MEANS_DECIMAL] = "decimal",     [HC_MEANS_DATE] = "date", [HC_MEANS_TIME] = "time",
        [HC_MEANS_TIMESTAMP] = "timestamp", [HC_MEANS_UUID] = "UUID", [HC_MEANS_FLOAT16] = "float16"};
    if (meanings[type.meaning])
        return meanings[type.meaning];
    return type.storage == HC_STORED_BOOLEAN ? "boolean" : type.storage == HC_STORED_INT96 ? "timestamp" : "float";
}

static bool is_real(hc_type type)
{
    return type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE;
}

static bool has_rule(hc_hash_profile profile, hc_type type)
{
    if (type.storage == HC_STORED_INT96)
        return false;
    if (type.storage == HC_STORED_BOOLEAN || type.meaning == HC_MEANS_UUID || type.meaning == HC_MEANS_DATE)
        return profile == HC_HASH_POSTGRES;
    if (is_real(type))
        return profile == HC_HASH_DATASKETCHES;
    return type.meaning == HC_MEANS_ITSELF || type.meaning == HC_MEANS_UNSIGNED;
}

static void set_bits(hash_input *input, uint64_t bits, size_t size)
{
    memcpy(input->space, &bits, sizeof bits);
    input->bytes = (hc_view){input->space, size};
}

static void set_digits(hash_input *input, bool is_negative, uint64_t magnitude)
{
    uint8_t *end = input->space + sizeof input->space - HC_PADDING;
    uint8_t *start = hc_spell_unsigned(magnitude, end);
    if (is_negative)
        *--start = '-';
    input->bytes = (hc_view){start, (size_t)(end - start)};
}

static void set_integer(hash_input *input, hc_hash_profile profile, int64_t number, size_t width)
{
    if (profile == HC_HASH_REDIS)
        set_digits(input, number < 0, number < 0 ? 0 - (uint64_t)number : (uint64_t)number);
    else
        set_bits(input, (uint64_t)number, profile == HC_HASH_POSTGRES ? width : 8);
}

/* Neither SQL nor Java has unsigned numbers: they arrive there as 64-bit ones, if they fit. */
static hc_status set_unsigned(hash_input *input, hc_hash_profile profile, uint64_t number, hc_error *error)
{
    if (profile == HC_HASH_REDIS)
        set_digits(input, false, number);
    else if (number <= INT64_MAX)
        set_bits(input, number, 8);
    else
        return hc_fail(error, HC_BAD_INPUT, "%s has no integer as large as %" PRIu64, hc_system_name(profile), number);
    return HC_OK;
}

static void set_real(hash_input *input, double number)
{
    uint64_t bits = isnan(number) ? JAVA_NAN : 0;
    if (!isnan(number) && number != 0)
        memcpy(&bits, &number, sizeof bits);
    set_bits(input, bits, 8);
}

static hc_status set_text(hash_input *input, const hc_identifier *identifier, hc_view text, hc_error *error)
{
    input->bytes = text;
    bool tells_apart = identifier->profile != HC_HASH_REDIS;
    if (identifier->text_as == HC_TEXT_AS_TEXT || (identifier->text_as == HC_TEXT_UNSAID && !tells_apart))
        return HC_OK;
    int64_t number;
    bool is_integer = hc_parse_plain_int64(hc_without_zero_fraction(text), &number);
    if (identifier->text_as == HC_TEXT_UNSAID) {
        if (!is_integer)
            return HC_OK;
        return hc_fail(error, HC_BAD_INPUT,
                       "%s hashes the number %" PRId64 " and the text \"%s\" differently\n"
                       "  Say which is meant: --text-as text, --text-as int32 or --text-as int64",
                       hc_system_name(identifier->profile), number, hc_show(text).text);
    }
    size_t width = identifier->text_as == HC_TEXT_AS_INT32 ? 4 : 8;
    if (!is_integer || (width == 4 && number != (int32_t)number))
        return hc_fail(error, HC_BAD_INPUT, "\"%s\" is not the plain digits of an int%zu, as --text-as says it is",
                       hc_show(text).text, 8 * width);
    set_integer(input, identifier->profile, number, width);
    return HC_OK;
}

static hc_status set_value(hash_input *input, hc_identifier *identifier, hc_type type, const uint8_t *value,
                           hc_error *error)
{
    size_t width = type.storage == HC_STORED_INT32 ? 4 : 8;
    if (type.meaning == HC_MEANS_UNSIGNED)
        return set_unsigned(input, identifier->profile, width == 4 ? hc_load_le32(value) : hc_load_le64(value), error);
    if (type.meaning == HC_MEANS_DATE) {
        set_bits(input, hc_load_le32(value) - DAYS_FROM_1970_TO_2000, 4);
    } else if (type.meaning == HC_MEANS_UUID || type.storage == HC_STORED_BOOLEAN) {
        input->bytes = (hc_view){value, type.width};
    } else if (type.storage == HC_STORED_INT32 || type.storage == HC_STORED_INT64) {
        set_integer(input, identifier->profile, hc_signed_of_value(type, value), width);
    } else if (is_real(type)) {
        HC_TRY(hc_check_rounding(identifier, type, value, error));
        set_real(input, hc_real_of_value(type, value));
    } else {
        HC_TRY(hc_check_rounding(identifier, type, value, error));
        return set_text(input, identifier, hc_bytes_of_value(type, value), error);
    }
    return HC_OK;
}

/* The register, then the second hash for the rank, then the rest of a coupon's address unless the rank needs the room.
 */
static uint64_t lay_out_for_hll(hc_hash_pair hash, unsigned precision)
{
    uint64_t laid = hash.first << (64 - precision) | hash.second >> precision;
    if (!(hash.second >> HC_COUPON_ADDRESS_BITS))
        return laid;
    uint64_t rest_of_address = (UINT64_C(1) << (HC_COUPON_ADDRESS_BITS - precision)) - 1;
    return (laid & ~rest_of_address) | (hash.first >> precision & rest_of_address);
}

static uint64_t hash_of(const hc_identifier *identifier, const hash_input *input)
{
    hc_view bytes = input->bytes;
    if (identifier->profile == HC_HASH_BIGQUERY)
        return (hc_fingerprint2011(bytes) & ~HC_BIGQUERY_TEXT_BIT) |
               (bytes.data == input->space ? 0 : HC_BIGQUERY_TEXT_BIT);
    if (identifier->profile == HC_HASH_REDIS)
        return hc_reverse_bits(hc_murmur64a(bytes, REDIS_SEED));
    if (identifier->profile == HC_HASH_POSTGRES)
        return hc_reverse_bits(hc_murmur3_x64_128(bytes, 0).first);
    if (!bytes.size)
        return HC_DATASKETCHES_NO_ID;
    hc_hash_pair hash = hc_murmur3_x64_128(bytes, DATASKETCHES_SEED);
    return identifier->register_bits ? lay_out_for_hll(hash, identifier->register_bits) : hash.first & ~UINT64_C(1);
}

hc_status hc_foreign_hashes(hc_identifier *identifier, const hc_values *values, uint64_t *hashes, hc_error *error)
{
    if (!has_rule(identifier->profile, values->type))
        return hc_fail(error, HC_BAD_INPUT,
                       "the hash of %s takes no %s values\n"
                       "  Export the column as the text or the integer that is given to that system",
                       hc_system_name(identifier->profile), type_name(values->type));
    hash_input input = {0};
    for (size_t i = 0; i < values->count; i++) {
        identifier->failed_index = i;
        HC_TRY(set_value(&input, identifier, values->type, values->data + i * values->type.width, error));
        hashes[i] = hash_of(identifier, &input);
    }
    return HC_OK;
}
