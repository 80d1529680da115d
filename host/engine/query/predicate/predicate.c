#include "engine/query/predicate.h"

#include <stdlib.h>

enum {
    /* A constant is found by its ID, as a double and a 32-bit float, and as a time with and without the run's zone. */
    MOST_KEYS = 5,
    LONGEST_LIST_TO_WALK = 3
};

static uint64_t key_of_time(int64_t seconds, uint32_t nanoseconds)
{
    return (uint64_t)seconds * 1000000007 + nanoseconds;
}

static size_t keys_of_constant(const hc_predicate *predicate, const hc_constant *constant, uint64_t *keys)
{
    size_t count = 0;
    if (predicate->key.bucket != HC_BUCKET_NONE) {
        keys[count++] = (uint64_t)constant->whole;
        return count;
    }
    if (!(constant->text_readings & HC_READS_AS_NUMBER))
        keys[count++] = hc_key_of_text(hc_constant_id(constant));
    if (constant->readings & HC_READS_AS_NUMBER)
        keys[count++] = hc_key_of_real(constant->real);
    if (constant->readings & HC_READS_AS_NUMBER && (float)constant->real != constant->real)
        keys[count++] = hc_key_of_real((float)constant->real);
    if (constant->readings & (HC_READS_AS_TIME | HC_READS_AS_CLOCK))
        keys[count++] = key_of_time(constant->instant.seconds, constant->instant.nanoseconds);
    if (constant->readings & HC_READS_AS_TIME && constant->zoned != constant->instant.seconds)
        keys[count++] = key_of_time(constant->zoned, constant->instant.nanoseconds);
    return count;
}

/* Returns whether an earlier constant is the very same, which a long list may hold many times. */
static bool meet_earlier(hc_predicate *predicate, hc_constant *constant, uint64_t key)
{
    for (size_t probes = 0, place; (place = hc_hash_index_next(&predicate->index, key, &probes)) != HC_NO_PLACE;) {
        hc_constant *earlier = &predicate->constants[place];
        if (earlier->quoted == constant->quoted &&
            hc_view_equals(hc_buffer_view(&earlier->text), hc_buffer_view(&constant->text)))
            return true;
        if (earlier->text_readings & constant->text_readings & HC_READS_AS_NUMBER &&
            !hc_number_compare(&earlier->number, &constant->number))
            earlier->has_twin = constant->has_twin = true;
    }
    return false;
}

static hc_status add_representative(hc_predicate *predicate, uint32_t place, hc_error *error)
{
    const hc_constant *constant = &predicate->constants[place];
    const uint32_t *places = (const uint32_t *)predicate->representatives.data;
    for (size_t i = 0; i < predicate->representatives.size / sizeof *places; i++) {
        const hc_constant *known = &predicate->constants[places[i]];
        if (known->readings == constant->readings && known->text_readings == constant->text_readings &&
            known->truth == constant->truth && known->instant.has_offset == constant->instant.has_offset)
            return HC_OK;
    }
    return hc_buffer_append(&predicate->representatives, &place, sizeof place, error);
}

static hc_status index_constants(hc_predicate *predicate, hc_error *error)
{
    uint64_t keys[MOST_KEYS] = {0};
    size_t key_count = 0;
    for (size_t i = 0; i < predicate->count; i++)
        key_count += keys_of_constant(predicate, &predicate->constants[i], keys);
    HC_TRY(hc_hash_index_create(key_count, &predicate->index, error));
    for (size_t i = 0; i < predicate->count; i++) {
        key_count = keys_of_constant(predicate, &predicate->constants[i], keys);
        if (meet_earlier(predicate, &predicate->constants[i], keys[0]))
            continue;
        for (size_t k = 0; k < key_count; k++)
            hc_hash_index_add(&predicate->index, keys[k], i);
        HC_TRY(add_representative(predicate, (uint32_t)i, error));
    }
    return HC_OK;
}

/* A day may be written as any date. */
static bool read_bucket(hc_bucket bucket, hc_constant *constant)
{
    hc_view text = hc_buffer_view(&constant->text);
    hc_instant date;
    if (bucket != HC_BUCKET_DAY || !hc_parse_any_instant(text, 0, &date) || date.has_clock)
        return hc_parse_bucket_label(bucket, text, &constant->whole);
    constant->whole = hc_bucket_of(bucket, date.seconds);
    return true;
}

hc_status hc_predicate_prepare(hc_predicate *predicate, hc_id_rule rule, bool holds_times, hc_error *error)
{
    if (hc_has_pattern(predicate)) {
        hc_view text = hc_buffer_view(&predicate->constants->text);
        return predicate->kind == HC_REGEX
                   ? hc_pattern_of_regex(text, &predicate->pattern, error)
                   : hc_pattern_of_like(text, predicate->kind == HC_ILIKE, &predicate->pattern, error);
    }
    hc_bucket bucket = predicate->key.bucket;
    hc_constant_use use = {&predicate->key.reading, rule, hc_asks_for_order(predicate), holds_times};
    for (size_t i = 0; i < predicate->count; i++) {
        hc_constant *constant = &predicate->constants[i];
        if (bucket == HC_BUCKET_NONE)
            HC_TRY(hc_constant_read(constant, &use, error));
        else if (!read_bucket(bucket, constant))
            return hc_fail(error, HC_BAD_USAGE, "write the %s as %s", hc_bucket_name(bucket),
                           hc_bucket_example(bucket));
        predicate->readings |= constant->text_readings;
        predicate->has_ids |= !constant->text_readings;
        predicate->has_integer_ids |= !constant->text_readings && constant->is_integer;
    }
    return predicate->count && !use.is_ordered ? index_constants(predicate, error) : HC_OK;
}

void hc_predicate_free(hc_predicate *predicate)
{
    for (size_t i = 0; i < predicate->count; i++)
        hc_constant_free(&predicate->constants[i]);
    free(predicate->constants);
    hc_pattern_free(&predicate->pattern);
    hc_hash_index_free(&predicate->index);
    hc_buffer_free(&predicate->representatives);
}

/* One value on its way through the constants. */
typedef struct {
    const hc_predicate *predicate;
    hc_comparison value;
    unsigned outcome;
    hc_status status;
    hc_error *error;
} search;

static bool is_over(const search *self)
{
    return self->outcome == HC_EQUAL || (self->status != HC_OK && self->status != HC_BAD_INPUT);
}

/* As with OR, a constant that a row cannot be compared with does not matter if another is equal. */
static void try_constant(search *self, size_t place)
{
    if (is_over(self))
        return;
    hc_status status =
        hc_compare_with_constant(&self->value, &self->predicate->constants[place], &self->outcome, self->error);
    self->outcome = status == HC_OK ? self->outcome : 0;
    self->status = status != HC_OK || self->outcome == HC_EQUAL ? status : self->status;
}

static void try_key(search *self, uint64_t key)
{
    for (size_t probes = 0, place; (place = hc_hash_index_next(&self->predicate->index, key, &probes)) != HC_NO_PLACE;)
        try_constant(self, place);
}

static uint64_t key_of_unpadded_text(hc_view text)
{
    uint8_t padded[8] = {0};
    return hc_key_of_text(text.size < sizeof padded ? (hc_view){memcpy(padded, text.data, text.size), text.size}
                                                    : text);
}

static void try_readings(search *self)
{
    const hc_comparison *value = &self->value;
    hc_view form = value->subject->form;
    hc_view text = value->subject->spelling.data ? value->subject->spelling : value->label;
    hc_number number;
    hc_instant instant;
    if (form.data[0] == HC_TAG_FLOAT)
        try_key(self, hc_key_of_real(hc_id_form_float(form)));
    if (form.data[0] == HC_TAG_INTEGER)
        try_key(self, hc_key_of_real((double)hc_id_form_integer(form)));
    if (form.data[0] == HC_TAG_TEXT)
        try_key(self, key_of_unpadded_text(value->label));
    for (const char *mark = ".,"; *mark && !is_over(self); mark++)
        if (hc_parse_number_with(text, *mark, &number))
            try_key(self, hc_key_of_real(hc_number_to_real(&number)));
    if (form.data[0] == HC_TAG_TIME)
        try_key(self, key_of_time(hc_id_form_integer(form), hc_load_be32(form.data + 1 + sizeof(int64_t))));
    else if (!is_over(self) &&
             (hc_parse_time(form, &value->reading, &instant) == HC_TIME_READ || hc_parse_clock(value->label, &instant)))
        try_key(self, key_of_time(instant.seconds, instant.nanoseconds));
}

static hc_status compare_with_list(const hc_predicate *predicate, const hc_subject *subject, unsigned *outcome,
                                   hc_error *error)
{
    search self = {.predicate = predicate, .error = error};
    hc_comparison_start(&self.value, subject, &predicate->key.reading);
    self.value.is_ordered = hc_asks_for_order(predicate);
    self.value.is_only_constant = predicate->count == 1;
    if (predicate->count <= LONGEST_LIST_TO_WALK) {
        for (size_t i = 0; i < predicate->count; i++)
            try_constant(&self, i);
    } else {
        const uint32_t *places = (const uint32_t *)predicate->representatives.data;
        for (size_t i = 0; i < predicate->representatives.size / sizeof *places; i++)
            try_constant(&self, places[i]);
        if (!is_over(&self))
            try_readings(&self);
    }
    *outcome = self.outcome;
    return self.status;
}

static hc_status find_bucket(const hc_predicate *predicate, const hc_subject *subject, int64_t *number, hc_error *error)
{
    hc_key key = predicate->key;
    key.reading = hc_reading_for(key.reading, subject->type);
    return hc_key_bucket(&key, subject->stored, subject->form, number, error);
}

static hc_status compare_buckets(const hc_predicate *predicate, const hc_subject *subject, unsigned *outcome,
                                 hc_error *error)
{
    int64_t number;
    HC_TRY(find_bucket(predicate, subject, &number, error));
    *outcome = HC_OUTCOME(number, predicate->constants->whole);
    for (size_t probes = 0, place;
         predicate->count > 1 &&
         (place = hc_hash_index_next(&predicate->index, (uint64_t)number, &probes)) != HC_NO_PLACE;)
        if (predicate->constants[place].whole == number)
            *outcome = HC_EQUAL;
    return HC_OK;
}

/* A text is matched as it is written, and any other value as --by prints it. */
static hc_status match_pattern(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                               unsigned *outcome, hc_error *error)
{
    hc_bucket bucket = predicate->key.bucket;
    int64_t number;
    scratch->size = 0;
    if (bucket != HC_BUCKET_NONE) {
        HC_TRY(find_bucket(predicate, subject, &number, error));
        HC_TRY(hc_bucket_append_label(bucket, number, scratch, error));
    } else if (!subject->spelling.data) {
        HC_TRY(hc_id_append_label(subject->form, scratch, error));
    }
    hc_view text = bucket == HC_BUCKET_NONE && subject->spelling.data ? subject->spelling : hc_buffer_view(scratch);
    HC_SCOPED(hc_pattern_memory) memory = {0};
    bool matches = false;
    HC_TRY(hc_pattern_match(&predicate->pattern, text, &memory, &matches, error));
    *outcome = matches ? HC_EQUAL : HC_UNORDERED;
    return HC_OK;
}

hc_status hc_predicate_test(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                            unsigned *outcome, hc_error *error)
{
    *outcome = predicate->kind != HC_IS_NULL ? 0 : subject->form.size ? HC_UNORDERED : HC_EQUAL;
    if (predicate->kind == HC_IS_NULL || !subject->form.size)
        return HC_OK;
    if (hc_has_pattern(predicate))
        return match_pattern(predicate, subject, scratch, outcome, error);
    if (predicate->key.bucket != HC_BUCKET_NONE)
        return compare_buckets(predicate, subject, outcome, error);
    return compare_with_list(predicate, subject, outcome, error);
}
