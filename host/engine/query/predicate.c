#include "engine/query/predicate.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/text/text_cursor.h"
#include "id/text.h"
#include "time/time_format.h"

#define OUTCOME(a, b) ((a) < (b) ? HC_LESS : (a) > (b) ? HC_GREATER : (a) == (b) ? HC_EQUAL : HC_UNORDERED)

/* Digits of any length, without the zeros that carry no value. */
typedef struct {
    bool negative;
    hc_view whole;
    hc_view fraction;
} decimal;

static bool parse_decimal(hc_view text, decimal *number)
{
    *number = (decimal){.negative = !hc_skip(&text, "+") && hc_skip(&text, "-")};
    number->whole = hc_take_run(&text, HC_DIGITS);
    if (hc_skip(&text, "."))
        number->fraction = hc_take_run(&text, HC_DIGITS);
    if (text.size || (!number->whole.size && !number->fraction.size))
        return false;
    hc_take_run(&number->whole, "0");
    while (number->fraction.size && number->fraction.data[number->fraction.size - 1] == '0')
        number->fraction.size--;
    number->negative &= number->whole.size || number->fraction.size;
    return true;
}

static int compare_decimals(const decimal *a, const decimal *b)
{
    if (a->negative != b->negative)
        return a->negative ? -1 : 1;
    int order = (a->whole.size > b->whole.size) - (a->whole.size < b->whole.size);
    order = order ? order : hc_view_compare(a->whole, b->whole);
    order = order ? order : hc_view_compare(a->fraction, b->fraction);
    return a->negative ? (order < 0) - (order > 0) : order;
}

static bool compare_numbers(hc_view a, hc_view b, unsigned *outcome)
{
    decimal exact_a;
    decimal exact_b;
    double real_a;
    double real_b;
    if (parse_decimal(a, &exact_a) && parse_decimal(b, &exact_b)) {
        int order = compare_decimals(&exact_a, &exact_b);
        *outcome = OUTCOME(order, 0);
    } else if (hc_parse_real(a, &real_a) && hc_parse_real(b, &real_b)) {
        *outcome = OUTCOME(real_a, real_b);
    } else {
        return false;
    }
    return true;
}

hc_status hc_subject_of_value(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *form,
                              hc_subject *subject, hc_error *error)
{
    form->size = 0;
    HC_TRY(hc_id_append_form(identifier, values, index, form, error));
    *subject = (hc_subject){.form = hc_buffer_view(form), .type = values->type};
    if (values->type.storage == HC_STORED_VIEW && values->type.meaning == HC_MEANS_ITSELF)
        subject->spelling = ((const hc_view *)values->data)[index];
    return HC_OK;
}

hc_status hc_name_condition(const char *text, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        hc_error_prepend(error, "--where '%s': ", hc_show_name(text).text);
    return status;
}

static bool is_any_of(hc_view text, const char *word, const char *letter)
{
    return hc_loosely_equals(text, hc_view_of(word)) || hc_loosely_equals(text, hc_view_of(letter));
}

static void read_as_time(hc_time_reading reading, bool holds_times, hc_constant *constant)
{
    hc_view text = hc_buffer_view(&constant->text);
    hc_epoch epoch;
    bool may_be_time = !constant->is_number || holds_times;
    constant->is_instant = hc_parse_instant(text, &constant->instant);
    if (!constant->is_instant && may_be_time && reading.format && !hc_epoch_of_format(reading.format, &epoch))
        constant->is_instant = hc_text_by_pattern(text, reading.format, &constant->instant);
    if (!constant->is_instant)
        constant->is_other_instant = hc_parse_any_instant(text, &constant->instant);
    if (constant->is_number && holds_times && constant->is_other_instant)
        constant->is_instant = true;
    constant->is_number &= !constant->is_instant;
    constant->zoned = constant->instant;
    if ((constant->is_instant || constant->is_other_instant) && !constant->instant.has_offset)
        constant->zoned.seconds = hc_zone_instant(reading.zone, constant->instant.seconds);
}

static hc_status read_constant(const hc_predicate *predicate, bool holds_times, hc_identifier *identifier,
                               hc_constant *constant, hc_error *error)
{
    hc_view text = hc_buffer_view(&constant->text);
    hc_bucket bucket = predicate->key.bucket;
    if (bucket != HC_BUCKET_NONE && !hc_parse_bucket_label(bucket, text, &constant->bucket_number))
        return hc_fail(error, HC_BAD_USAGE, "write the %s as %s", hc_bucket_name(bucket), hc_bucket_example(bucket));
    constant->is_clock = hc_parse_clock(text, &constant->clock);
    int64_t number;
    for (hc_bucket period = HC_BUCKET_WEEK; period <= HC_BUCKET_QUARTER; period++)
        if (hc_parse_bucket_label(period, text, &number))
            constant->period = period;
    unsigned outcome;
    constant->is_number = compare_numbers(text, text, &outcome);
    read_as_time(predicate->key.reading, holds_times, constant);
    bool is_time = constant->is_instant || constant->is_other_instant;
    constant->is_boolean = !constant->quoted && is_any_of(text, "true", "false");
    constant->is_word = !is_time && !constant->period && !constant->is_number && !constant->is_boolean;
    if (hc_asks_for_order(predicate) && !is_time && hc_looks_like_a_date(text))
        return hc_fail(error, HC_BAD_USAGE, "this value has no sure order\n  Write a date as 2026-01-31");
    hc_view padded[1 + HC_PADDING / sizeof(hc_view)] = {text};
    return hc_id_append_form(identifier, &(hc_values){HC_TYPE_TEXT, (const uint8_t *)padded, 1}, 0, &constant->form,
                             error);
}

static int compare_with_constant(const void *form, const void *constant)
{
    return hc_view_compare(*(const hc_view *)form, hc_buffer_view(&((const hc_constant *)constant)->form));
}

static int compare_constants(const void *first, const void *second)
{
    hc_view form = hc_buffer_view(&((const hc_constant *)first)->form);
    return compare_with_constant(&form, second);
}

hc_status hc_predicate_prepare(hc_predicate *predicate, hc_id_rule rule, bool holds_times, hc_error *error)
{
    if (predicate->kind != HC_COMPARISON)
        return HC_OK;
    hc_identifier identifier = {.rule = rule};
    hc_status status = HC_OK;
    predicate->is_sorted = predicate->count > 1 && predicate->key.bucket == HC_BUCKET_NONE;
    for (size_t i = 0; i < predicate->count && status == HC_OK; i++) {
        hc_constant *constant = &predicate->constants[i];
        status = read_constant(predicate, holds_times, &identifier, constant, error);
        predicate->is_sorted &=
            status == HC_OK && !constant->is_instant && (constant->is_word || constant->form.data[0] == HC_TAG_INTEGER);
    }
    hc_identifier_free(&identifier);
    if (predicate->is_sorted)
        qsort(predicate->constants, predicate->count, sizeof(hc_constant), compare_constants);
    return status;
}

void hc_predicate_free(hc_predicate *predicate)
{
    for (size_t i = 0; i < predicate->count; i++) {
        hc_buffer_free(&predicate->constants[i].text);
        hc_buffer_free(&predicate->constants[i].form);
    }
    free(predicate->constants);
    free(predicate->warning);
}

/* One value beside one constant. */
typedef struct {
    const hc_predicate *predicate;
    const hc_subject *subject;
    const hc_constant *constant;
    hc_buffer *scratch;
    hc_finding *finding;
} pairing;

static hc_view text_of(hc_view form)
{
    return (hc_view){form.data + 1, form.size - 1};
}

static hc_status label_of(hc_view form, hc_buffer *scratch, hc_view *label, hc_error *error)
{
    scratch->size = 0;
    if (form.data[0] != HC_TAG_TEXT)
        HC_TRY(hc_id_append_label(form, scratch, error));
    *label = form.data[0] == HC_TAG_TEXT ? text_of(form) : hc_buffer_view(scratch);
    return HC_OK;
}

static hc_status compare_labels(const pairing *pair, hc_error *error)
{
    hc_view form = pair->subject->form;
    hc_view wanted = hc_buffer_view(&pair->constant->text);
    hc_view label;
    HC_TRY(label_of(form, pair->scratch, &label, error));
    if (pair->constant->is_number)
        return compare_numbers(label, wanted, &pair->finding->outcome) ? HC_OK
                                                                       : hc_fail_form(form, "is not a number", error);
    if (form.data[0] == HC_TAG_INTEGER || form.data[0] == HC_TAG_FLOAT)
        return hc_fail_form(form, "is a number, and the test's value is not", error);
    int order = hc_view_compare(label, wanted);
    pair->finding->outcome = OUTCOME(order, 0);
    return HC_OK;
}

static unsigned compare_instants(hc_instant a, hc_instant b)
{
    return a.seconds == b.seconds ? OUTCOME(a.nanoseconds, b.nanoseconds) : OUTCOME(a.seconds, b.seconds);
}

static bool read_time(const pairing *pair, hc_instant *instant)
{
    return hc_read_instant(pair->subject->form, pair->predicate->key.reading.format, instant);
}

static unsigned compare_times(const pairing *pair, hc_instant value)
{
    return compare_instants(value, value.has_clock ? pair->constant->zoned : pair->constant->instant);
}

/* Digits stay a number beside other numbers, and text is equal by its spelling. */
static bool is_meant_as_time(const pairing *pair)
{
    const hc_constant *constant = pair->constant;
    hc_view form = pair->subject->form;
    hc_instant instant;
    if (constant->is_instant || !constant->is_other_instant)
        return constant->is_instant;
    if (form.data[0] == HC_TAG_INSTANT || pair->subject->type.meaning == HC_MEANS_DATE)
        return true;
    return hc_asks_for_order(pair->predicate) &&
           (!constant->is_number || (form.data[0] == HC_TAG_TEXT && hc_form_instant(form, &instant)));
}

static hc_status compare_identities(const pairing *pair, hc_error *error)
{
    const hc_constant *constant = pair->constant;
    bool same = hc_view_equals(pair->subject->form, hc_buffer_view(&constant->form));
    pair->finding->outcome = same ? HC_EQUAL : HC_UNORDERED;
    hc_instant instant;
    if (!same && constant->is_other_instant && read_time(pair, &instant) && compare_times(pair, instant) == HC_EQUAL)
        pair->finding->doubt = HC_DOUBT_DATE;
    if (same || constant->quoted || !constant->is_number)
        return HC_OK;
    hc_view label;
    unsigned as_numbers;
    HC_TRY(label_of(pair->subject->form, pair->scratch, &label, error));
    if (compare_numbers(label, hc_buffer_view(&constant->text), &as_numbers) && as_numbers == HC_EQUAL)
        pair->finding->doubt = HC_DOUBT_SPELLING;
    return HC_OK;
}

static hc_status compare_clocks(const pairing *pair, hc_error *error)
{
    hc_view form = pair->subject->form;
    if (!pair->constant->is_clock)
        return hc_fail_form(form, "is a time of day, so compare it with one, such as 08:15:00", error);
    hc_instant clock = {hc_id_form_integer(form), hc_load_be32(form.data + 1 + sizeof(int64_t)), true, false};
    pair->finding->outcome = compare_instants(clock, pair->constant->clock);
    return HC_OK;
}

static bool read_boolean(hc_view form, bool *value)
{
    if (form.data[0] == HC_TAG_INTEGER) {
        *value = hc_id_form_integer(form) == 1;
        return *value || hc_id_form_integer(form) == 0;
    }
    *value = is_any_of(text_of(form), "true", "t");
    return form.data[0] == HC_TAG_TEXT && (*value || is_any_of(text_of(form), "false", "f"));
}

static hc_status compare_booleans(const pairing *pair, bool value, hc_error *error)
{
    hc_view text = hc_buffer_view(&pair->constant->text);
    if (!is_any_of(text, "true", "false"))
        return hc_fail_form(pair->subject->form, "is a boolean, so compare it with true or false", error);
    bool wanted = hc_loosely_equals(text, hc_view_of("true"));
    pair->finding->outcome = OUTCOME(value, wanted);
    return HC_OK;
}

/* The 32-bit float nearest to 0.1 is above the double nearest to it. */
static void compare_floats(const pairing *pair, double wanted)
{
    double value = hc_id_form_float(pair->subject->form);
    double rounded = (float)wanted;
    double nearest = pair->subject->type.storage == HC_STORED_FLOAT ? rounded : wanted;
    pair->finding->outcome = OUTCOME(value, nearest);
    if (pair->subject->is_stored && value == rounded && value != wanted)
        pair->finding->doubt = HC_DOUBT_FLOAT;
}

/* Their values have lost trailing zeros and exponents, so they are compared as numbers even for equality. */
static bool has_fractions(hc_type type)
{
    return type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE || type.meaning == HC_MEANS_FLOAT16 ||
           type.meaning == HC_MEANS_DECIMAL;
}

/* By their bytes, no day of January would be <= 2026-01. */
static hc_status refuse_period(const pairing *pair, hc_error *error)
{
    const char *period = hc_bucket_name(pair->constant->period);
    hc_status status = hc_fail_form(pair->subject->form, "is a date or time", error);
    hc_error_append(error, ", and the test's value is a whole %s\n  Compare by bucket: %s:%s", period,
                    hc_show(pair->predicate->key.column).text, period);
    return status;
}

static hc_status compare(const pairing *pair, hc_error *error)
{
    const hc_constant *constant = pair->constant;
    hc_view form = pair->subject->form;
    hc_type type = pair->subject->type;
    hc_id_tag tag = form.data[0];
    bool ordered = hc_asks_for_order(pair->predicate);
    hc_instant instant;
    double real;
    bool truth;
    if (tag == HC_TAG_TIME)
        return compare_clocks(pair, error);
    if ((constant->is_boolean || type.storage == HC_STORED_BOOLEAN) && read_boolean(form, &truth))
        return compare_booleans(pair, truth, error);
    if (constant->is_boolean)
        pair->finding->doubt = HC_DOUBT_BOOLEAN;
    bool as_time = is_meant_as_time(pair);
    if (constant->period != HC_BUCKET_NONE && !as_time && read_time(pair, &instant))
        return refuse_period(pair, error);
    if (as_time && read_time(pair, &instant))
        pair->finding->outcome = compare_times(pair, instant);
    else if (tag == HC_TAG_INSTANT)
        return hc_fail_form(form, "is a timestamp, so compare it with one, such as 2026-01-31T08:15:00Z", error);
    else if (type.meaning == HC_MEANS_DATE && !as_time)
        return hc_fail_form(form, "is a date, so compare it with one, such as 2026-01-31", error);
    else if (as_time && (ordered || tag != HC_TAG_TEXT || hc_looks_like_a_date(text_of(form))))
        return hc_fail_form(form, "is not an ISO 8601 date or time, and the test's value is", error);
    else if (tag == HC_TAG_FLOAT && hc_parse_real(hc_buffer_view(&constant->text), &real))
        compare_floats(pair, real);
    else if (tag == HC_TAG_INTEGER && constant->form.data[0] == HC_TAG_INTEGER)
        pair->finding->outcome = OUTCOME(hc_id_form_integer(form), hc_id_form_integer(hc_buffer_view(&constant->form)));
    else
        return ordered || has_fractions(type) ? compare_labels(pair, error) : compare_identities(pair, error);
    return HC_OK;
}

static hc_status compare_buckets(const hc_predicate *predicate, const hc_subject *subject, hc_finding *finding,
                                 hc_error *error)
{
    int64_t number;
    HC_TRY(hc_key_bucket(&predicate->key, subject->stored, subject->form, &number, error));
    for (size_t i = 0; i < predicate->count && finding->outcome != HC_EQUAL; i++)
        finding->outcome = OUTCOME(number, predicate->constants[i].bucket_number);
    return HC_OK;
}

/* Whether a sorted list can say nothing about the value but that it holds its form, or does not. */
static bool goes_by_form(const hc_predicate *predicate, const hc_subject *subject)
{
    hc_type type = subject->type;
    hc_view form = subject->form;
    unsigned outcome;
    hc_instant instant;
    if (has_fractions(type))
        return form.data[0] == HC_TAG_INTEGER && predicate->constants[predicate->count - 1].is_number;
    if (type.storage == HC_STORED_BOOLEAN || type.meaning == HC_MEANS_DATE)
        return false;
    return form.data[0] == HC_TAG_INTEGER ||
           (form.data[0] == HC_TAG_TEXT && !compare_numbers(text_of(form), text_of(form), &outcome) &&
            !hc_form_instant(form, &instant));
}

/* As with OR, a constant that cannot be compared does not matter if another is equal. */
static hc_status compare_with_each(pairing pair, hc_error *error)
{
    const hc_predicate *predicate = pair.predicate;
    if (predicate->is_sorted && goes_by_form(predicate, pair.subject)) {
        bool listed = bsearch(&pair.subject->form, predicate->constants, predicate->count, sizeof(hc_constant),
                              compare_with_constant);
        pair.finding->outcome = listed ? HC_EQUAL : HC_UNORDERED;
        return HC_OK;
    }
    hc_status status = HC_OK;
    hc_doubt doubt = HC_NO_DOUBT;
    for (pair.constant = predicate->constants; pair.constant < predicate->constants + predicate->count;
         pair.constant++) {
        *pair.finding = (hc_finding){0};
        hc_status compared = compare(&pair, error);
        if (compared == HC_OK ? pair.finding->outcome == HC_EQUAL : compared != HC_BAD_INPUT)
            return compared;
        status = compared == HC_OK ? status : compared;
        doubt = doubt ? doubt : pair.finding->doubt;
    }
    pair.finding->doubt = doubt;
    return status;
}

static size_t after_character(hc_view text, size_t at)
{
    do
        at++;
    while (at < text.size && (text.data[at] & 0xc0) == 0x80);
    return at;
}

/* The first place from `at` on where what follows a % can start. */
static size_t next_chance(hc_view text, size_t at, uint8_t first)
{
    if (first == '%' || first == '_')
        return at;
    const uint8_t *found = memchr(text.data + at, first, text.size - at);
    return found ? (size_t)(found - text.data) : text.size;
}

/* After a mismatch only the last % need take more, so the time is at most the product of the lengths. */
bool hc_is_like(hc_view text, hc_view pattern)
{
    size_t at = 0;
    size_t in_pattern = 0;
    size_t retry_at = 0;
    size_t after_wildcard = 0;
    while (at < text.size) {
        int wanted = in_pattern < pattern.size ? pattern.data[in_pattern++] : -1;
        if (wanted == '%' && in_pattern == pattern.size)
            return true;
        if (wanted == '%') {
            after_wildcard = in_pattern;
            at = retry_at = next_chance(text, at, pattern.data[after_wildcard]);
        } else if (wanted == '_' || wanted == text.data[at]) {
            at = wanted == '_' ? after_character(text, at) : at + 1;
        } else if (after_wildcard) {
            at = retry_at = next_chance(text, after_character(text, retry_at), pattern.data[after_wildcard]);
            in_pattern = after_wildcard;
        } else {
            return false;
        }
    }
    while (in_pattern < pattern.size && pattern.data[in_pattern] == '%')
        in_pattern++;
    return in_pattern == pattern.size;
}

/* A stored key has lost its spelling. Leaves in `scratch` one that it may have had: 1.0, or a UUID in capitals. */
static hc_status spell_otherwise(hc_view form, hc_buffer *scratch, hc_error *error)
{
    uint8_t lower[HC_UUID_LENGTH];
    scratch->size = 0;
    HC_TRY(hc_id_append_label(form, scratch, error));
    if (form.data[0] == HC_TAG_INTEGER)
        return hc_buffer_append(scratch, ".0", 2, error);
    if (hc_fold_uuid(hc_buffer_view(scratch), lower))
        for (size_t i = 0; i < HC_UUID_LENGTH; i++)
            scratch->data[i] = lower[i] >= 'a' ? lower[i] - 'a' + 'A' : lower[i];
    return HC_OK;
}

static hc_status match_pattern(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                               hc_finding *finding, hc_error *error)
{
    hc_view pattern = hc_buffer_view(&predicate->constants->text);
    hc_view text = subject->spelling;
    if (predicate->key.bucket != HC_BUCKET_NONE) {
        int64_t number;
        scratch->size = 0;
        HC_TRY(hc_key_bucket(&predicate->key, subject->stored, subject->form, &number, error));
        HC_TRY(hc_bucket_append_label(predicate->key.bucket, number, scratch, error));
        text = hc_buffer_view(scratch);
    } else if (!text.data) {
        HC_TRY(label_of(subject->form, scratch, &text, error));
    }
    finding->outcome = hc_is_like(text, pattern) ? HC_EQUAL : HC_UNORDERED;
    if (!subject->is_stored || predicate->key.bucket != HC_BUCKET_NONE || finding->outcome == HC_EQUAL)
        return HC_OK;
    HC_TRY(spell_otherwise(subject->form, scratch, error));
    if (hc_is_like(hc_buffer_view(scratch), pattern))
        finding->doubt = HC_DOUBT_FOLDED;
    return HC_OK;
}

hc_status hc_predicate_test(const hc_predicate *predicate, const hc_subject *subject, hc_buffer *scratch,
                            hc_finding *finding, hc_error *error)
{
    *finding = (hc_finding){0};
    if (predicate->kind == HC_IS_NULL)
        finding->outcome = subject->form.size ? HC_UNORDERED : HC_EQUAL;
    if (predicate->kind == HC_IS_NULL || !subject->form.size)
        return HC_OK;
    if (predicate->kind == HC_LIKE)
        return match_pattern(predicate, subject, scratch, finding, error);
    if (predicate->key.bucket != HC_BUCKET_NONE)
        return compare_buckets(predicate, subject, finding, error);
    return compare_with_each((pairing){predicate, subject, NULL, scratch, finding}, error);
}

bool hc_predicate_wants_time(const hc_predicate *predicate)
{
    const hc_constant *constant = predicate->constants;
    return predicate->key.bucket != HC_BUCKET_NONE ||
           (constant && (constant->is_instant || (constant->is_other_instant && !constant->is_number)));
}

void hc_predicate_advise(const hc_predicate *predicate, const hc_subject *subject, hc_error *error)
{
    if (hc_predicate_wants_time(predicate) && subject->stored.bucket == HC_BUCKET_NONE)
        hc_key_advise(&predicate->key, subject->form, error);
}

hc_status hc_predicate_note(hc_predicate *predicate, const hc_subject *subject, hc_doubt doubt, hc_error *error)
{
    static const char *const complaints[] = {
        [HC_DOUBT_SPELLING] = "is the same number in another spelling, and does not count as equal: it may be a code\n"
                              "  Write the value as it stands there, or use BETWEEN for the number. A value in quotes "
                              "gets no warning",
        [HC_DOUBT_BOOLEAN] = "is no boolean, while true, t, 1, false, f and 0 are read as booleans\n"
                             "  To compare texts, put the value in quotes",
        [HC_DOUBT_FLOAT] = "is the value rounded to a 32-bit float, which a count of such a column takes for equal\n"
                           "  A stored key has no type: write the value as it stands there",
        [HC_DOUBT_DATE] = "is the same time in another spelling, and does not count as equal\n"
                          "  To compare times, write the value as 2026-01-31",
        [HC_DOUBT_FOLDED] = "does not match, but would in a spelling that the stored key may have lost\n"
                            "  Write the pattern for the keys as report prints them"};
    if (predicate->warning)
        return HC_OK;
    hc_status status = hc_name_condition(predicate->text, hc_fail_form(subject->form, complaints[doubt], error), error);
    if (status != HC_BAD_INPUT)
        return status;
    char *warning = strdup(error->message);
    if (!warning)
        return hc_fail_no_memory(error);
    char *none = NULL;
    if (!atomic_compare_exchange_strong(&predicate->warning, &none, warning))
        free(warning);
    return HC_OK;
}
