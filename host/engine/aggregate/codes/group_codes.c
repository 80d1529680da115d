#include "engine/aggregate/codes/group_codes.h"

#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"

#define WIDE_ROW_BIT (UINT64_C(1) << 63)

enum {
    MOST_NUMBERED_BITS = 32,    /* as many forms as a table holds */
    POSITIVE_PER_NEGATIVE = 16, /* IDs and buckets are seldom negative */
    LEAST_FORMS_FOR_THREADS = 1 << 16,
    CODES_AHEAD = 8,
    SHORT_FORM = 48 /* within HC_PADDING, and as long as a UUID's */
};

hc_status hc_group_codes_init(hc_group_codes *codes, size_t key_count, unsigned cell_bits, size_t threads,
                              hc_budget *budget, hc_error *error)
{
    unsigned bits = key_count > 1 ? (63 - cell_bits) / (unsigned)key_count : 64 - cell_bits;
    uint64_t first_integer = UINT64_C(1) << HC_MIN(bits - 1, MOST_NUMBERED_BITS);
    uint64_t integers = (UINT64_C(1) << bits) - first_integer;
    *codes = (hc_group_codes){key_count,
                              bits,
                              cell_bits,
                              first_integer,
                              first_integer + integers / POSITIVE_PER_NEGATIVE,
                              budget,
                              calloc(key_count + 1, sizeof *codes->numbered)};
    if (!codes->numbered)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i <= key_count; i++)
        HC_TRY(hc_key_table_init(&codes->numbered[i].table, threads, budget, error));
    return HC_OK;
}

void hc_group_codes_free(hc_group_codes *codes)
{
    for (size_t i = 0; codes->numbered && i <= codes->key_count; i++) {
        hc_key_table_free(&codes->numbered[i].table);
        hc_state_free(codes->budget, (void *)codes->numbered[i].entries,
                      codes->numbered[i].entry_count * sizeof(uint8_t *));
    }
    free(codes->numbered);
    codes->numbered = NULL;
}

hc_status hc_codes_of_forms(hc_group_codes *codes, size_t key, const hc_view *forms, size_t count, uint64_t *found,
                            hc_error *error)
{
    HC_TRY(hc_key_table_number(&codes->numbered[key].table, forms, count, found, error));
    for (size_t i = 0; i < count; i++)
        found[i] += found[i] + 1 < codes->first_integer ? 1 : UINT64_C(1) << codes->key_bits;
    return HC_OK;
}

hc_status hc_codes_of_wide_rows(hc_group_codes *codes, const hc_view *rows, size_t count, uint64_t *found,
                                hc_error *error)
{
    HC_TRY(hc_key_table_number(&codes->numbered[codes->key_count].table, rows, count, found, error));
    for (size_t i = 0; i < count; i++)
        found[i] = WIDE_ROW_BIT | found[i] << codes->cell_bits;
    return HC_OK;
}

static hc_status list_chunk(void *context, size_t chunk, size_t thread, hc_error *error)
{
    (void)thread;
    (void)error;
    hc_numbered_forms *numbered = context;
    size_t position = 0;
    for (const uint8_t *entry; (entry = hc_next_key_entry(&numbered->table.chunks[chunk], &position));)
        numbered->entries[hc_number_of_entry(entry)] = entry;
    return HC_OK;
}

hc_status hc_group_codes_freeze(hc_group_codes *codes, hc_error *error)
{
    for (hc_numbered_forms *each = codes->numbered; each <= codes->numbered + codes->key_count; each++) {
        size_t count = each->table.numbers_end;
        void *memory;
        hc_key_table_freeze(&each->table);
        HC_TRY(hc_state_alloc(codes->budget, count * sizeof(uint8_t *), &memory, error));
        each->entries = (const uint8_t **)memory;
        each->entry_count = count;
        HC_TRY(hc_parallel_for(count < LEAST_FORMS_FOR_THREADS ? 1 : each->table.threads, each->table.chunk_count,
                               list_chunk, each, error));
    }
    return HC_OK;
}

static hc_view numbered_form(const hc_group_codes *codes, size_t table, uint64_t number)
{
    return hc_form_of_entry(codes->numbered[table].entries[number]);
}

hc_view hc_form_of_key_code(const hc_group_codes *codes, size_t key, uint64_t code, hc_bucket_form *space)
{
    if (code >> codes->key_bits)
        return numbered_form(codes, key, code - (UINT64_C(1) << codes->key_bits));
    if (code >= codes->first_integer)
        return hc_form_of_bucket((int64_t)(code - codes->code_of_zero), space);
    return code ? numbered_form(codes, key, code - 1) : (hc_view){0};
}

/* Where the address of the form's entry is, if the key's code needs a table. */
static const uint8_t *const *entry_of_key(const hc_group_codes *codes, size_t key, uint64_t group_code)
{
    uint64_t code = group_code >> hc_key_shift(codes, key) & ((UINT64_C(1) << codes->key_bits) - 1);
    return code - 1 < codes->numbered[key].entry_count ? codes->numbered[key].entries + code - 1 : NULL;
}

void hc_prefetch_keys_of_codes(const hc_group_codes *codes, const uint64_t *next, size_t count)
{
    for (size_t key = 0; key < codes->key_count && count > 2 * CODES_AHEAD; key++) {
        if (codes->numbered[key].entry_count < LEAST_FORMS_FOR_THREADS)
            continue;
        __builtin_prefetch((const void *)entry_of_key(codes, key, next[2 * CODES_AHEAD]));
        const uint8_t *const *entry = entry_of_key(codes, key, next[CODES_AHEAD]);
        if (entry && *entry) {
            __builtin_prefetch(*entry);
            __builtin_prefetch(*entry + HC_CACHE_LINE - 1);
        }
    }
}

/* As hc_append_sized, but most parts are short, and need no call. */
HC_ALWAYS_INLINE hc_status append_part(const hc_group_codes *codes, size_t index, uint64_t code, hc_buffer *key,
                                       hc_error *error)
{
    HC_TRY(hc_buffer_reserve(key, key->size + 1 + SHORT_FORM, error));
    uint8_t *part = key->data + key->size;
    /* A number's form is written in its place. */
    hc_view form = hc_form_of_key_code(codes, index, code, (hc_bucket_form *)(part + 1));
    if (form.size > SHORT_FORM)
        return hc_append_sized(key, form, error);
    if (form.size && form.data != part + 1)
        memcpy(part + 1, form.data, SHORT_FORM);
    *part = (uint8_t)form.size;
    key->size += 1 + form.size;
    return HC_OK;
}

hc_status hc_append_key_of_code(const hc_group_codes *codes, uint64_t code, hc_buffer *key, hc_error *error)
{
    const uint8_t *wide = NULL;
    if (codes->key_count > 1 && (code & WIDE_ROW_BIT))
        wide = numbered_form(codes, codes->key_count, (code ^ WIDE_ROW_BIT) >> codes->cell_bits).data;
    for (size_t i = 0; i < codes->key_count; i++) {
        uint64_t part = wide ? hc_load_le64(wide + i * sizeof part)
                             : code >> hc_key_shift(codes, i) & ((UINT64_C(1) << codes->key_bits) - 1);
        HC_TRY(append_part(codes, i, part, key, error));
    }
    return HC_OK;
}
