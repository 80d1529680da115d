/* Counters for a whole batch: the shortest way that its type allows. */
#include "id/blocks/numbers.h"
#include "id/blocks/text_block.h"
#include "id/canonical.h"
#include "id/foreign/foreign.h"
#include "id/text.h"

void hc_identifier_free(hc_identifier *identifier)
{
    hc_buffer_free(&identifier->scratch);
}

static hc_status count_one(hc_identifier *identifier, const hc_values *values, size_t index, uint64_t *counters,
                           hc_error *error)
{
    hc_id id;
    identifier->failed_index = index;
    HC_TRY(hc_id_of_value(identifier, values->type, values->data + index * values->type.width, &id, error));
    counters[index] = hc_id_counter(&id);
    return HC_OK;
}

static hc_status count_one_by_one(hc_identifier *identifier, const hc_values *values, size_t first, uint64_t *counters,
                                  hc_error *error)
{
    for (size_t i = first; i < values->count; i++)
        HC_TRY(count_one(identifier, values, i, counters, error));
    return HC_OK;
}

/* Dates, booleans and half floats are slow to spell, and a column has few different ones. */
static hc_status count_by_memos(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    enum {
        MEMOS = 1024
    };
    size_t firsts[MEMOS] = {0}; /* by a value's low bits: where in `values` such a one has been counted */
    size_t width = values->type.width;
    uint32_t mask = UINT32_MAX >> 8 * (sizeof mask - width);
    for (size_t i = 0; i < values->count; i++) {
        uint32_t value = hc_load_le32(values->data + i * width) & mask;
        size_t first = firsts[value % MEMOS];
        if (i && (hc_load_le32(values->data + first * width) & mask) == value) {
            counters[i] = counters[first];
        } else {
            HC_TRY(count_one(identifier, values, i, counters, error));
            firsts[value % MEMOS] = i;
        }
    }
    return HC_OK;
}

enum {
    FEWEST_FOR_A_BLOCK = 12
};

static void spell_uuids(hc_isa isa, const hc_values *uuids, uint8_t *texts)
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2) {
        hc_spell_uuids_avx2(uuids->data, uuids->count, texts);
        return;
    }
#endif
    (void)isa;
    for (size_t i = 0; i < uuids->count; i++)
        hc_spell_uuid(uuids->data + i * HC_UUID_BYTES, texts + i * HC_UUID_LENGTH);
}

static uint64_t count_block(const hc_identifier *identifier, const hc_view *texts, uint64_t *counters)
{
#ifdef HC_X86
    if (identifier->isa == HC_ISA_AVX512)
        return hc_count_text_block_avx512(texts, identifier->rule, counters);
    if (identifier->isa == HC_ISA_AVX2)
        return hc_count_text_block_avx2(texts, identifier->rule, counters);
#endif
    return hc_count_text_block_portable(texts, identifier->rule, counters);
}

/* A whole block of views of `values`, in place if it can be. The last text stands in for any that are missing. */
static const hc_view *block_of_texts(hc_isa isa, const hc_values *values, hc_view *views, uint8_t *spelled)
{
    if (values->type.storage == HC_STORED_VIEW && values->count == HC_TEXT_BLOCK)
        return (const hc_view *)(const void *)values->data;
    hc_values texts = *values;
    if (values->type.meaning == HC_MEANS_UUID) {
        spell_uuids(isa, values, spelled);
        texts = (hc_values){{.storage = HC_STORED_FIXED, .width = HC_UUID_LENGTH}, spelled, values->count};
    }
    for (size_t i = 0; i < HC_TEXT_BLOCK; i++)
        views[i] = hc_bytes_of_value(texts.type, texts.data + HC_MIN(i, texts.count - 1) * texts.type.width);
    return views;
}

static hc_status count_texts(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    size_t done = 0;
    while (values->count - done >= FEWEST_FOR_A_BLOCK) {
        hc_view views[HC_TEXT_BLOCK];
        uint8_t spelled[HC_TEXT_BLOCK * HC_UUID_LENGTH + HC_PADDING];
        uint64_t last_block[HC_TEXT_BLOCK];
        hc_values slice = hc_values_slice(values, done, HC_MIN(values->count - done, HC_TEXT_BLOCK));
        const hc_view *texts = block_of_texts(identifier->isa, &slice, views, spelled);
        uint64_t *block = slice.count == HC_TEXT_BLOCK ? counters + done : last_block;
        uint64_t left = count_block(identifier, texts, block);
        if (block == last_block)
            memcpy(counters + done, block, slice.count * sizeof *block);
        for (left &= UINT64_MAX >> (HC_TEXT_BLOCK - slice.count); left; left &= left - 1)
            HC_TRY(count_one(identifier, values, done + (size_t)__builtin_ctzll(left), counters, error));
        done += slice.count;
    }
    return count_one_by_one(identifier, values, done, counters, error);
}

static hc_status count_numbers(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    hc_meaning meaning = values->type.meaning;
    for (size_t done = 0; done < values->count; done += HC_NUMBER_BLOCK) {
        hc_values slice = hc_values_slice(values, done, HC_MIN(values->count - done, HC_NUMBER_BLOCK));
        uint64_t left = meaning == HC_MEANS_DECIMAL  ? hc_count_decimal_block(identifier->isa, &slice, counters + done)
                        : meaning == HC_MEANS_ITSELF ? hc_count_real_block(identifier->isa, &slice, counters + done)
                                                     : hc_count_time_block(&slice, counters + done);
        for (left &= UINT64_MAX >> (HC_NUMBER_BLOCK - slice.count); left; left &= left - 1)
            HC_TRY(count_one(identifier, values, done + (size_t)__builtin_ctzll(left), counters, error));
    }
    return HC_OK;
}

/* Those beyond int64 are the text of their digits. In a column of hashes that is every other one, at random. */
static hc_status count_unsigned(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    for (size_t at = 0; at < values->count;) {
        size_t places[HC_TEXT_BLOCK] = {0};
        size_t large = 0;
        for (; at < values->count && large < HC_TEXT_BLOCK; at++) {
            counters[at] = hc_load_le64(values->data + 8 * at);
            places[large] = at;
            large += counters[at] >> 63;
        }
        uint8_t digits[HC_TEXT_BLOCK * HC_LARGE_SPELLING_SIZE + HC_PADDING];
        hc_view texts[HC_TEXT_BLOCK];
        uint64_t hashed[HC_TEXT_BLOCK];
        for (size_t i = 0; i < large; i++)
            texts[i] = hc_spell_large_unsigned(counters[places[i]], digits + i * HC_LARGE_SPELLING_SIZE);
        HC_TRY(count_texts(identifier, &(hc_values){HC_TYPE_TEXT, (const uint8_t *)texts, large}, hashed, error));
        for (size_t i = 0; i < large; i++)
            counters[places[i]] = hashed[i];
    }
    return HC_OK;
}

/* Snowflake and Oracle export every integer as a decimal(38,0). */
static hc_status count_wide_integers(hc_identifier *identifier, const hc_values *values, uint64_t *counters,
                                     hc_error *error)
{
    const uint8_t *value = values->data;
    for (size_t i = 0, count = values->count; i < count; i++, value += 16) {
        uint64_t low = hc_load_be64(value + 8);
        if (hc_load_le64(value) == 0 - (low >> 63))
            counters[i] = low;
        else
            HC_TRY(count_one(identifier, values, i, counters, error));
    }
    return HC_OK;
}

/* In groups of a fixed size, so that a compiler uses vectors. */
static void widen(const uint8_t *restrict numbers, size_t count, uint64_t mask, uint64_t *restrict counters)
{
    enum {
        GROUP = 8
    };
    size_t at = 0;
    for (; at + GROUP <= count; at += GROUP)
        for (size_t i = 0; i < GROUP; i++)
            counters[at + i] = (uint64_t)(int32_t)hc_load_le32(numbers + 4 * (at + i)) & mask;
    for (; at < count; at++)
        counters[at] = (uint64_t)(int32_t)hc_load_le32(numbers + 4 * at) & mask;
}

hc_status hc_id_counters(hc_identifier *identifier, const hc_values *values, uint64_t *space, const void **counters,
                         hc_error *error)
{
    *counters = space;
    identifier->failed_index = 0;
    if (identifier->profile != HC_HASH_PHILOX)
        return hc_foreign_hashes(identifier, values, space, error);
    hc_type type = values->type;
    bool is_signed = type.meaning == HC_MEANS_ITSELF || (type.meaning == HC_MEANS_DECIMAL && type.scale == 0);
    bool is_unsigned = type.meaning == HC_MEANS_UNSIGNED;
    if (type.storage == HC_STORED_INT64 && type.width == 8 && is_signed) {
        *counters = values->data;
        return HC_OK;
    }
    if (type.storage == HC_STORED_INT32 && type.width == 4 && (is_signed || is_unsigned)) {
        widen(values->data, values->count, is_signed ? UINT64_MAX : UINT32_MAX, space);
        return HC_OK;
    }
    if (type.storage == HC_STORED_INT64 && type.width == 8 && is_unsigned)
        return count_unsigned(identifier, values, space, error);
    if (type.storage == HC_STORED_FIXED && type.width == 16 && type.meaning == HC_MEANS_DECIMAL && type.scale == 0)
        return count_wide_integers(identifier, values, space, error);
    bool is_real = type.storage == HC_STORED_DOUBLE || type.storage == HC_STORED_FLOAT;
    bool has_ticks =
        (type.meaning == HC_MEANS_TIMESTAMP || type.meaning == HC_MEANS_TIME) && type.storage != HC_STORED_INT96;
    if (is_real || has_ticks || type.meaning == HC_MEANS_DECIMAL)
        return count_numbers(identifier, values, space, error);
    bool has_bytes = type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED;
    if (has_bytes && (type.meaning == HC_MEANS_ITSELF || type.meaning == HC_MEANS_UUID))
        return count_texts(identifier, values, space, error);
    if (type.width && type.width <= sizeof(uint32_t))
        return count_by_memos(identifier, values, space, error);
    return count_one_by_one(identifier, values, 0, space, error);
}
