#include "engine/aggregate/codes/key_coder.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/text/utf8.h"
#include "id/calendar.h"
#include "id/canonical.h"
#include "id/staged_forms.h"

enum {
    BOOLEANS_IN_A_STEP = 16, /* a fixed number, so that compilers use vectors */
    FIRST_STAGED = 16,       /* forms that go to the table together; each time there are twice as many */
    /* Memos start few, since fresh memory is slow to touch, and grow for as long as they are crowded. */
    FIRST_MEMO_BITS = 10,
    MOST_MEMO_BITS = 15,
    PLACES_PER_MEMO = 16,
    VALUES_PER_PLACE = 8, /* that must have been looked up, to pay for it */
    MEMO_WORDS = 6        /* so a memo is a cache line, and holds a UUID */
};

/* A short value's raw bytes, and its code. Null's code marks an empty one. */
typedef struct {
    uint64_t words[MEMO_WORDS];
    uint64_t size;
    uint64_t code;
} memo;

typedef struct {
    memo *places;
    unsigned bits; /* of a place's number; 0 before the first value */
} memo_table;

struct hc_key_coder {
    hc_group_codes *shared;
    size_t index;
    hc_key key;
    hc_identifier identifier;
    hc_buffer form;
    hc_staged_forms staged;
    hc_buffer entry_codes; /* by dictionary index; empty when they are to be worked out again */
    hc_type memo_type;
    hc_bucket memo_bucket;
    memo_table memos;
    size_t memos_made; /* in that table */
    size_t values_met;
    uint64_t poor_batches; /* in a row: most of their values missed the memos, or did not try them */
    uint64_t found[HC_BATCH_ROWS];
    uint32_t boolean_indices[HC_BATCH_ROWS];
    int64_t buckets[HC_BATCH_ROWS + HC_PADDING / sizeof(int64_t)];
};

hc_status hc_key_coder_create(hc_group_codes *shared, size_t index, hc_key key, const hc_plan *plan,
                              hc_key_coder **coder, hc_error *error)
{
    HC_TRY_ALLOC(*coder = calloc(1, sizeof **coder), error);
    (*coder)->shared = shared;
    (*coder)->index = index;
    (*coder)->key = key;
    (*coder)->identifier = (hc_identifier){.rule = plan->identifier.rule, .isa = plan->reading.isa};
    return HC_OK;
}

void hc_key_coder_destroy(hc_key_coder *coder)
{
    if (!coder)
        return;
    hc_identifier_free(&coder->identifier);
    hc_buffer_free(&coder->form);
    hc_staged_forms_free(&coder->staged);
    hc_buffer_free(&coder->entry_codes);
    free(coder->memos.places);
    free(coder);
}

hc_identifier *hc_key_coder_identifier(hc_key_coder *coder)
{
    return &coder->identifier;
}

static hc_status name_column(const hc_key_coder *coder, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        hc_error_prepend(error, "column '%s': ", hc_show(coder->key.column).text);
    return status;
}

/* A text file's values can be labels only if they are UTF-8. */
static bool is_label(const hc_values *values, size_t index)
{
    if (!(values->type.traits & HC_TRAIT_FROM_TEXT_FILE) || !hc_type_is_text(values->type))
        return true;
    hc_view label = ((const hc_view *)values->data)[index];
    return hc_is_utf8(label.data, label.size);
}

/* The form lasts until the next call. */
static hc_status find_form(hc_key_coder *coder, const hc_values *values, size_t index, hc_bucket bucket,
                           hc_bucket_form *space, hc_view *form, hc_error *error)
{
    if (!is_label(values, index))
        return hc_fail_not_utf8(((const hc_view *)values->data)[index], error);
    coder->form.size = 0;
    HC_TRY(hc_id_append_form(&coder->identifier, values, index, &coder->form, error));
    *form = hc_buffer_view(&coder->form);
    if (bucket != HC_BUCKET_NONE) {
        int64_t number;
        hc_reading reading = hc_reading_for(coder->key.reading, values->type);
        HC_TRY(hc_read_bucket(*form, bucket, &reading, &number, error));
        *form = hc_part_of_bucket(bucket, number, space);
    }
    return HC_OK;
}

/* Fills in the value's first `words` words, and returns the place of its memo. That may also lie in the place beside
 * it, so that two values which meet in one place do not keep driving each other out. */
HC_ALWAYS_INLINE size_t memo_for(memo_table memos, hc_view raw, size_t words, memo *wanted)
{
    /* A window onto ones and then zeros masks off the padding. */
    static const uint64_t window[2 * MEMO_WORDS] = {UINT64_MAX, UINT64_MAX, UINT64_MAX,
                                                    UINT64_MAX, UINT64_MAX, UINT64_MAX};
    const uint8_t *mask = (const uint8_t *)window + sizeof wanted->words - raw.size;
    static const uint64_t factors[MEMO_WORDS] = {HC_SPREAD,          0xc2b2ae3d27d4eb4f, 0x165667b19e3779f9,
                                                 0x85ebca77c2b2ae63, 0x27d4eb2f165667c5, 0xd6e8feb86659fd93};
    uint64_t mixed = 0; /* words of zeros add nothing, so the place does not depend on how many are taken */
#pragma GCC unroll 6
    for (size_t i = 0; i < words; i++) {
        wanted->words[i] = hc_load_le64(raw.data + 8 * i) & hc_load_le64(mask + 8 * i);
        mixed += wanted->words[i] * factors[i];
    }
    wanted->size = raw.size;
    return mixed >> (64 - memos.bits);
}

HC_ALWAYS_INLINE bool is_memo_of(const memo *known, const memo *wanted, size_t words)
{
    uint64_t differences = known->size ^ wanted->size;
#pragma GCC unroll 6
    for (size_t i = 0; i < words; i++)
        differences |= known->words[i] ^ wanted->words[i];
    return !differences;
}

HC_ALWAYS_INLINE uint64_t recall_words(memo_table memos, hc_view raw, size_t words)
{
    memo wanted;
    size_t place = memo_for(memos, raw, words, &wanted);
    if (__builtin_expect(is_memo_of(&memos.places[place], &wanted, words), 1))
        return memos.places[place].code;
    return is_memo_of(&memos.places[place ^ 1], &wanted, words) ? memos.places[place ^ 1].code : 0;
}

HC_ALWAYS_INLINE hc_view raw_value(const hc_values *values, size_t index)
{
    return hc_bytes_of_value(values->type, values->data + index * values->type.width);
}

/* Goes on from `at` while the values have memos, and fit into `words` words. Returns where it stopped. */
HC_ALWAYS_INLINE size_t recall_while(memo_table memos, hc_values values, size_t at, size_t words,
                                     uint64_t *restrict codes)
{
#pragma GCC unroll 2
    for (; at < values.count; at++) {
        hc_view raw = raw_value(&values, at);
        if (raw.size > words * sizeof(uint64_t) || !(codes[at] = recall_words(memos, raw, words)))
            break;
    }
    return at;
}

/* Returns the index of the first value from `at` on that has no memo, or else their number. Values are compared in as
 * many words as the longest one so far has needed: a choice for each would be a branch that cannot be predicted. */
HC_ALWAYS_INLINE size_t recall_of_type(memo_table memos, hc_values values, size_t at, size_t *longest,
                                       uint64_t *restrict codes)
{
    for (;;) {
        at = *longest <= 8    ? recall_while(memos, values, at, 1, codes)
             : *longest <= 16 ? recall_while(memos, values, at, 2, codes)
             : *longest <= 32 ? recall_while(memos, values, at, 4, codes)
                              : recall_while(memos, values, at, MEMO_WORDS, codes);
        size_t size = at < values.count ? raw_value(&values, at).size : 0;
        if (size <= *longest || size > sizeof memos.places->words)
            return at;
        *longest = size;
    }
}

/* Not inlined, so that its loops have the registers to themselves. */
__attribute__((noinline)) static size_t recall(memo_table memos, const hc_values *values, size_t at, size_t *longest,
                                               uint64_t *restrict codes)
{
    return values->type.storage == HC_STORED_VIEW
               ? recall_of_type(memos, (hc_values){HC_TYPE_TEXT, values->data, values->count}, at, longest, codes)
               : recall_of_type(memos, *values, at, longest, codes);
}

/* A free place is taken first. Otherwise the new memo drives out one of the two, whichever its code picks. */
static void remember(hc_key_coder *coder, hc_view raw, uint64_t code)
{
    memo made = {.code = code};
    if (raw.size > sizeof made.words)
        return;
    size_t place = memo_for(coder->memos, raw, MEMO_WORDS, &made);
    coder->memos_made++;
    const memo *first = &coder->memos.places[place];
    const memo *second = &coder->memos.places[place ^ 1];
    if (is_memo_of(first, &made, MEMO_WORDS) || !first->code)
        coder->memos.places[place] = made;
    else
        coder->memos.places[place ^ (is_memo_of(second, &made, MEMO_WORDS) || !second->code || code & 1)] = made;
}

/* It takes two batches to tell, since the first fills the memos. Each rest is four times as long as the last. */
static bool tries_memos(const hc_key_coder *coder)
{
    uint64_t pair = coder->poor_batches / 2;
    return !pair || (!(pair & (pair - 1)) && __builtin_ctzll(pair) % 2 == 0);
}

/* Leaves the code to the table, by staging the form, unless it is a whole number in range. A bad value is no error
 * yet: its row may be passed over, or no row may use it. */
static hc_status work_out(hc_key_coder *coder, const hc_values *values, size_t index, hc_bucket bucket, uint64_t *code,
                          hc_error *error)
{
    hc_bucket_form space;
    hc_view form;
    hc_status status = find_form(coder, values, index, bucket, &space, &form, error);
    if (status == HC_BAD_INPUT) {
        *code = HC_CODE_FAULT;
        return HC_OK;
    }
    HC_TRY(name_column(coder, status, error));
    if (form.data[0] != HC_TAG_INTEGER || !hc_code_of_integer(coder->shared, hc_id_form_integer(form), code))
        return hc_stage_form(&coder->staged, form, index, error);
    if (tries_memos(coder))
        remember(coder, raw_value(values, index), *code);
    return HC_OK;
}

static hc_status code_staged(hc_key_coder *coder, const hc_values *values, bool uses_memos, uint64_t *codes,
                             hc_error *error)
{
    hc_staged_forms *staged = &coder->staged;
    HC_TRY(hc_codes_of_forms(coder->shared, coder->index, hc_staged_views(staged), staged->count, coder->found, error));
    for (size_t i = 0; i < staged->count; i++) {
        codes[hc_staged_place(staged, i)] = coder->found[i];
        if (uses_memos)
            remember(coder, raw_value(values, hc_staged_place(staged, i)), coder->found[i]);
    }
    hc_staged_forms_clear(staged);
    return HC_OK;
}

/* Starts them anew for another type, or in a larger table. */
static hc_status prepare_memos(hc_key_coder *coder, const hc_values *values, hc_bucket bucket, hc_error *error)
{
    unsigned bits = HC_MAX(coder->memos.bits, FIRST_MEMO_BITS);
    coder->values_met += values->count;
    if (tries_memos(coder) && coder->memos_made * PLACES_PER_MEMO > (size_t)1 << bits)
        while (bits < MOST_MEMO_BITS && coder->values_met / VALUES_PER_PLACE >> bits >= 2)
            bits++;
    if (bits == coder->memos.bits && memcmp(&coder->memo_type, &values->type, sizeof values->type) == 0 &&
        coder->memo_bucket == bucket)
        return HC_OK;
    free(coder->memos.places);
    coder->memos = (memo_table){hc_calloc_lines((size_t)1 << bits, sizeof(memo)), bits};
    coder->memos_made = 0;
    coder->memo_type = values->type;
    coder->memo_bucket = bucket;
    return coder->memos.places ? HC_OK : hc_fail_no_memory(error);
}

static hc_status look_up(hc_key_coder *coder, const hc_values *given, hc_bucket bucket, uint64_t *codes,
                         hc_error *error)
{
    const hc_values values = *given;
    HC_TRY(prepare_memos(coder, given, bucket, error));
    hc_staged_forms *staged = &coder->staged;
    hc_staged_forms_clear(staged);
    bool uses_memos = tries_memos(coder);
    size_t longest = 0;
    size_t missed = 0;
    size_t labels_end = 0; /* the values from the one at hand up to this one can be labels */
    for (size_t i = 0; (i = uses_memos ? recall(coder->memos, given, i, &longest, codes) : i) < values.count;) {
        size_t first = i;
        size_t end = uses_memos ? i + 1 : values.count;
        for (labels_end = HC_MAX(labels_end, i); labels_end < end && is_label(&values, labels_end);)
            labels_end++;
        if (bucket == HC_BUCKET_NONE)
            HC_TRY(hc_stage_plain_texts(staged, given, &i, labels_end, NULL, error));
        if (i == first)
            HC_TRY(work_out(coder, given, i++, bucket, &codes[first], error));
        /* In a sorted column the next values are the same, and should find memos. */
        if (uses_memos && staged->count >= FIRST_STAGED + missed) {
            missed += staged->count;
            HC_TRY(code_staged(coder, &values, true, codes, error));
        }
    }
    missed += staged->count;
    HC_TRY(code_staged(coder, &values, uses_memos, codes, error));
    bool is_poor = !uses_memos || (missed > HC_BATCH_ROWS / 8 && missed > values.count / 4 * 3);
    coder->poor_batches = is_poor ? coder->poor_batches + 1 : 0;
    return HC_OK;
}

HC_ALWAYS_INLINE bool code_integers_of(hc_group_codes shared, hc_type type, const hc_values *values, uint64_t *codes)
{
    const uint8_t *data = values->data;
    bool all_fit = true;
    for (size_t i = 0, count = values->count; i < count; i++)
        all_fit &= hc_code_of_integer(&shared, hc_signed_of_value(type, data + i * type.width), &codes[i]);
    return all_fit;
}

/* False unless all are whole numbers in range. */
static bool code_integers(const hc_key_coder *coder, const hc_values *values, uint64_t *codes)
{
    hc_type type = values->type;
    if (type.meaning != HC_MEANS_ITSELF && (type.meaning != HC_MEANS_DECIMAL || type.scale))
        return false;
    if (type.storage == HC_STORED_INT32)
        return code_integers_of(*coder->shared, (hc_type){.storage = HC_STORED_INT32, .width = type.width}, values,
                                codes);
    return type.storage == HC_STORED_INT64 &&
           code_integers_of(*coder->shared, (hc_type){.storage = HC_STORED_INT64, .width = type.width}, values, codes);
}

/* A bucket's form is an integer, but for a quarter. That becomes a second that lies within it in every zone, whose
 * bucket is then looked up. */
static hc_values stand_ins_for(hc_bucket bucket, int64_t *numbers, size_t count)
{
    for (size_t i = 0; bucket == HC_BUCKET_YEAR && i < count; i++)
        numbers[i] += 1970;
    int64_t quarter = 0;
    int64_t second = HC_SECONDS_PER_DAY;
    for (size_t i = 0; bucket == HC_BUCKET_QUARTER && i < count; i++) {
        if (numbers[i] != quarter)
            second = hc_bucket_start(bucket, quarter = numbers[i]) + HC_SECONDS_PER_DAY;
        numbers[i] = second;
    }
    return (hc_values){
        {HC_STORED_INT64, bucket == HC_BUCKET_QUARTER ? HC_MEANS_TIMESTAMP : HC_MEANS_ITSELF, sizeof *numbers},
        (const uint8_t *)numbers,
        count};
}

/* No more than a batch. */
static hc_status code_values(hc_key_coder *coder, hc_values values, uint64_t *codes, hc_error *error)
{
    hc_bucket bucket = coder->key.bucket;
    if (bucket != HC_BUCKET_NONE && hc_find_buckets(&values, bucket, &coder->key.reading, coder->buckets)) {
        values = stand_ins_for(bucket, coder->buckets, values.count);
        bucket = bucket == HC_BUCKET_QUARTER ? bucket : HC_BUCKET_NONE;
    }
    return bucket == HC_BUCKET_NONE && code_integers(coder, &values, codes)
               ? HC_OK
               : look_up(coder, &values, bucket, codes, error);
}

static hc_status code_dictionary(hc_key_coder *coder, const hc_values *entries, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&coder->entry_codes, entries->count * sizeof(uint64_t), error));
    for (size_t done = 0; done < entries->count; done += HC_BATCH_ROWS)
        HC_TRY(code_values(coder, hc_values_slice(entries, done, HC_MIN(entries->count - done, HC_BATCH_ROWS)),
                           (uint64_t *)coder->entry_codes.data + done, error));
    coder->entry_codes.size = entries->count * sizeof(uint64_t);
    return HC_OK;
}

static bool all_are_equal(const void *items, size_t count, size_t size)
{
    return memcmp(items, (const uint8_t *)items + size, (count - 1) * size) == 0;
}

static void widen(const uint8_t *restrict booleans, size_t count, uint32_t *restrict indices)
{
    for (size_t first = 0; first < count; first += BOOLEANS_IN_A_STEP)
        for (size_t i = 0; i < BOOLEANS_IN_A_STEP; i++)
            indices[first + i] = booleans[first + i] != 0;
}

/* Booleans are indices into a dictionary of two. */
static hc_column with_dictionary(hc_key_coder *coder, hc_column column)
{
    static const uint8_t both[2 + HC_PADDING] = {false, true};
    if (column.indices || column.values.type.storage != HC_STORED_BOOLEAN)
        return column;
    widen(column.values.data, column.present, coder->boolean_indices);
    column.values = (hc_values){column.values.type, both, 2};
    column.indices = coder->boolean_indices;
    column.new_dictionary = true;
    return column;
}

hc_status hc_key_coder_code(hc_key_coder *coder, const hc_column *values, size_t rows, uint64_t *space,
                            hc_row_codes *coded, hc_error *error)
{
    hc_column column = with_dictionary(coder, *values);
    if (column.new_dictionary)
        coder->entry_codes.size = 0;
    *coded = (hc_row_codes){space, .is_constant = !column.present};
    space[0] = 0;
    if (!column.present)
        return HC_OK;
    bool is_full = column.present == rows;
    if (column.indices) {
        if (!coder->entry_codes.size)
            HC_TRY(code_dictionary(coder, &column.values, error));
        const uint64_t *entries = (const uint64_t *)coder->entry_codes.data;
        coded->is_constant = is_full && all_are_equal(column.indices, rows, sizeof *column.indices);
        if (is_full && !coded->is_constant && column.values.count <= rows / HC_ROWS_PER_LISTED) {
            *coded = (hc_row_codes){entries, .places = column.indices, column.values.count};
            return HC_OK;
        }
        hc_gather_words(coder->entry_codes.data, column.indices, coded->is_constant ? 1 : column.present, space);
    } else {
        coded->is_constant = is_full && all_are_equal(column.values.data, rows, column.values.type.width);
        HC_TRY(code_values(coder, coded->is_constant ? hc_values_slice(&column.values, 0, 1) : column.values, space,
                           error));
    }
    /* Different values, such as the times of one day, may share a code. */
    coded->is_constant = coded->is_constant || (is_full && all_are_equal(space, rows, sizeof *space));
    hc_spread_over_rows(&column, rows, 0, space);
    return HC_OK;
}

hc_status hc_key_coder_explain(hc_key_coder *coder, const hc_column *column, size_t row, hc_error *error)
{
    hc_bucket_form space;
    hc_view form;
    hc_status status =
        find_form(coder, &column->values, hc_value_of_row(column, row), coder->key.bucket, &space, &form, error);
    return name_column(coder, status, error);
}
