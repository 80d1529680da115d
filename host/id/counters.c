/* Counters for a whole batch: the shortest way that its type allows. */
#include "id/canonical.h"
#include "id/foreign.h"
#include "id/text.h"
#include "id/text_block.h"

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

#ifdef HC_X86
enum {
    FEWEST_FOR_A_BLOCK = 12
};

/* A whole block of views of `values`, in place if it can be. The last text stands in for any that are missing. */
static const hc_view *block_of_texts(const hc_values *values, hc_view *views, uint8_t *spelled)
{
    if (values->type.storage == HC_STORED_VIEW && values->count == HC_TEXT_BLOCK)
        return (const hc_view *)(const void *)values->data;
    hc_values texts = *values;
    if (values->type.meaning == HC_MEANS_UUID) {
        hc_spell_uuids_avx2(values->data, values->count, spelled);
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
        const hc_view *texts = block_of_texts(&slice, views, spelled);
        uint64_t *block = slice.count == HC_TEXT_BLOCK ? counters + done : last_block;
        uint64_t left = identifier->isa == HC_ISA_AVX512 ? hc_count_text_block_avx512(texts, identifier->rule, block)
                                                         : hc_count_text_block_avx2(texts, identifier->rule, block);
        if (block == last_block)
            memcpy(counters + done, block, slice.count * sizeof *block);
        for (left &= UINT64_MAX >> (HC_TEXT_BLOCK - slice.count); left; left &= left - 1)
            HC_TRY(count_one(identifier, values, done + (size_t)__builtin_ctzll(left), counters, error));
        done += slice.count;
    }
    return count_one_by_one(identifier, values, done, counters, error);
}
#endif

/* A data frame turns a column of integers into doubles as soon as it holds a null. */
static hc_status count_doubles(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    for (size_t i = 0; i < values->count; i++) {
        double number;
        memcpy(&number, values->data + i * sizeof number, sizeof number);
        if (fabs(number) < 0x1p53 && (double)(int64_t)number == number)
            counters[i] = (uint64_t)(int64_t)number;
        else
            HC_TRY(count_one(identifier, values, i, counters, error));
    }
    return HC_OK;
}

static hc_status count_unsigned(hc_identifier *identifier, const hc_values *values, uint64_t *counters, hc_error *error)
{
    for (size_t i = 0; i < values->count; i++) {
        counters[i] = hc_load_le64(values->data + 8 * i);
        if (counters[i] > INT64_MAX)
            HC_TRY(count_one(identifier, values, i, counters, error));
    }
    return HC_OK;
}

static void widen(const uint8_t *numbers, size_t count, uint64_t mask, uint64_t *counters)
{
    for (size_t i = 0; i < count; i++)
        counters[i] = (uint64_t)(int32_t)hc_load_le32(numbers + 4 * i) & mask;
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
    if (type.storage == HC_STORED_DOUBLE && type.width == 8)
        return count_doubles(identifier, values, space, error);
#ifdef HC_X86
    bool has_bytes = type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED;
    if (identifier->isa >= HC_ISA_AVX2 && has_bytes &&
        (type.meaning == HC_MEANS_ITSELF || type.meaning == HC_MEANS_UUID))
        return count_texts(identifier, values, space, error);
#endif
    return count_one_by_one(identifier, values, 0, space, error);
}
