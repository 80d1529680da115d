/* The functions that read their arguments as times and numbers. */
#include "engine/query/functions/functions.h"
#include "engine/query/predicate/compare.h"
#include "id/calendar.h"
#include "id/text.h"

#define QUANTITY                  \
    {                             \
        .use = HC_USE_AS_QUANTITY \
    }
#define PART_OF_DATE                                                                    \
    {                                                                                   \
        .through = &hc_label_function, .may_be_number = true, .use = HC_USE_AS_QUANTITY \
    }

enum {
    LAST_YEAR = 9999,
    LEAST_FOUR_DIGIT_YEAR = 1000,
    NANOSECOND_SCALE = 9
};

static hc_reading reading_of(const hc_call *call, size_t argument)
{
    return hc_reading_for(call->expression->readings[argument], call->arguments[argument].values.type);
}

/* Folders have month=01, and a column that pandas has given nulls has 1.0. */
static bool read_part_of_date(const hc_call *call, size_t argument, size_t index, uint64_t most, uint64_t *part)
{
    hc_view text = hc_without_zero_fraction(hc_bytes_at(&call->arguments[argument].values, index));
    return hc_parse_count(text, part) && *part >= 1 && *part <= most;
}

static hc_status make_one_date(hc_call *call, size_t index, int32_t *days, hc_error *error)
{
    uint64_t year;
    uint64_t month;
    uint64_t day;
    if (read_part_of_date(call, 0, index, LAST_YEAR, &year) && year >= LEAST_FOUR_DIGIT_YEAR &&
        read_part_of_date(call, 1, index, 12, &month) && read_part_of_date(call, 2, index, 31, &day)) {
        *days = (int32_t)hc_days_from_date((hc_date){(int64_t)year, (int)month, (int)day});
        if (hc_date_from_days(*days).day == (int)day)
            return HC_OK;
    }
    const hc_column *parts = call->arguments;
    return hc_fail(error, HC_BAD_INPUT, "no date has the year '%s', the month '%s' and the day '%s'",
                   hc_show(hc_bytes_at(&parts[0].values, index)).text,
                   hc_show(hc_bytes_at(&parts[1].values, index)).text,
                   hc_show(hc_bytes_at(&parts[2].values, index)).text);
}

static hc_status make_date(hc_call *call, hc_error *error)
{
    HC_TRY(hc_call_start(
        call, (hc_type){.storage = HC_STORED_INT32, .meaning = HC_MEANS_DATE, .width = sizeof(int32_t)}, error));
    for (size_t i = 0; i < call->count; i++)
        HC_TRY(hc_call_note(call, i, make_one_date(call, i, (int32_t *)call->memory->values.data + i, error)));
    return HC_OK;
}

const hc_function hc_make_date_function = {
    "make_date", "year, month, day", 3, 3, {PART_OF_DATE, PART_OF_DATE, PART_OF_DATE}, .apply = make_date};

/* A date is its midnight in the run's zone, so it stays in its day. */
static hc_status read_one_time(hc_call *call, size_t index, const hc_reading *reading, int64_t *nanoseconds,
                               hc_error *error)
{
    hc_view form;
    hc_instant instant;
    HC_TRY(hc_call_form(call, 0, index, &form, error));
    HC_TRY(hc_read_time(form, reading, &instant, error));
    int64_t seconds = instant.has_clock ? instant.seconds : hc_zone_instant(reading->zone, instant.seconds);
    if (__builtin_mul_overflow(seconds, HC_NANOSECONDS_PER_SECOND, nanoseconds) ||
        __builtin_add_overflow(*nanoseconds, instant.nanoseconds, nanoseconds))
        return hc_fail_form(form, "lies outside the years 1678 to 2261, which timestamp() can give", error);
    return HC_OK;
}

static hc_status timestamp(hc_call *call, hc_error *error)
{
    const hc_values *values = &call->arguments->values;
    call->result = *values;
    hc_reading reading = reading_of(call, 0);
    if (hc_holds_instants(values->type, &reading))
        return HC_OK;
    hc_type type = {
        .storage = HC_STORED_INT64, .meaning = HC_MEANS_TIMESTAMP, .width = sizeof(int64_t), .scale = NANOSECOND_SCALE};
    HC_TRY(hc_call_start(call, type, error));
    int64_t *instants = (int64_t *)call->memory->values.data;
    size_t left = hc_read_instants(values, &reading, instants);
    for (size_t i = 0; left && i < call->count; i++)
        if (instants[i] == HC_NO_INSTANT)
            HC_TRY(hc_call_note(call, i, read_one_time(call, i, &reading, &instants[i], error)));
    return HC_OK;
}

const hc_function hc_timestamp_function = {"timestamp", "a", 1, 1, {QUANTITY}, .apply = timestamp};

static hc_status find_one_bucket(hc_call *call, size_t index, const hc_reading *reading, int64_t *number,
                                 hc_error *error)
{
    hc_view form;
    HC_TRY(hc_call_form(call, 0, index, &form, error));
    return hc_read_bucket(form, call->expression->bucket, reading, number, error);
}

static hc_status bucket(hc_call *call, hc_error *error)
{
    HC_TRY(hc_call_start(call, HC_TYPE_INTEGER, error));
    hc_reading reading = reading_of(call, 0);
    int64_t *numbers = (int64_t *)call->memory->values.data;
    for (size_t first = 0; first < call->count; first += HC_BATCH_ROWS) {
        hc_values slice = hc_values_slice(&call->arguments->values, first, HC_MIN(call->count - first, HC_BATCH_ROWS));
        if (hc_find_buckets(&slice, call->expression->bucket, &reading, numbers + first))
            continue;
        for (size_t i = first; i < first + slice.count; i++)
            HC_TRY(hc_call_note(call, i, find_one_bucket(call, i, &reading, &numbers[i], error)));
    }
    return HC_OK;
}

const hc_function hc_bucket_function = {.parameters = {QUANTITY}, .apply = bucket};

static bool holds_numbers(hc_type type)
{
    return hc_type_is_integer(type) || hc_type_is_real(type) || type.meaning == HC_MEANS_DECIMAL ||
           type.meaning == HC_MEANS_UNSIGNED;
}

static hc_status append_number(hc_call *call, size_t index, const hc_reading *reading, hc_error *error)
{
    const hc_values *values = &call->arguments->values;
    hc_view form;
    hc_number number;
    if (!hc_is_bytes(values->type)) {
        HC_TRY(hc_call_form(call, 0, index, &form, error));
        return hc_fail_form(form, "is not a number", error);
    }
    HC_TRY(
        hc_check_rounding(&call->memory->identifier, values->type, values->data + index * values->type.width, error));
    HC_TRY(hc_read_number(hc_bytes_at(values, index), reading, &number, error));
    return hc_number_append(&number, &call->memory->text, error);
}

/* The result is spelled as a decimal column's value is. Unlike a double, that holds any number of digits. */
static hc_status number(hc_call *call, hc_error *error)
{
    call->result = call->arguments->values;
    if (holds_numbers(call->result.type))
        return HC_OK;
    HC_TRY(hc_call_start_texts(call, error));
    hc_reading reading = reading_of(call, 0);
    for (size_t i = 0; i < call->count; i++) {
        HC_TRY(hc_call_note(call, i, append_number(call, i, &reading, error)));
        hc_call_end_text(call, i);
    }
    hc_call_finish_texts(call);
    call->result.type.traits = HC_TRAIT_DECIMAL_POINT;
    return HC_OK;
}

const hc_function hc_number_function = {"number", "a", 1, 1, {QUANTITY}, .apply = number};

/* Such a text is no number, time, boolean or UUID in any spelling, so it equals only its own bytes. */
static inline bool is_only_text(hc_view text)
{
    uint8_t first = text.size ? text.data[0] | 0x20 : 'a';
    bool may_be_boolean =
        text.size <= strlen("false") && (first == 't' || first == 'f' || first == 'y' || first == 'n');
    return first >= 'a' && first <= 'z' && !may_be_boolean && text.size != HC_UUID_LENGTH &&
           !(text.size > 2 && memchr(text.data, ' ', text.size));
}

static inline bool as_integer(const hc_values *values, size_t index, int64_t *number)
{
    if (hc_type_is_integer(values->type))
        *number = hc_integer_at(values, index);
    return hc_type_is_integer(values->type) ||
           (hc_type_is_text(values->type) && hc_parse_plain_int64(hc_bytes_at(values, index), number));
}

hc_status hc_call_compare(hc_call *call, const hc_values *a, size_t in_a, const hc_values *b, size_t in_b, bool ordered,
                          unsigned *outcome, hc_error *error)
{
    int64_t numbers[2];
    if (hc_type_is_text(a->type) && hc_type_is_text(b->type)) {
        hc_view left = hc_bytes_at(a, in_a);
        hc_view right = hc_bytes_at(b, in_b);
        *outcome = hc_view_equals(left, right) ? HC_EQUAL : HC_UNORDERED;
        if (*outcome == HC_EQUAL || (!ordered && (is_only_text(left) || is_only_text(right))))
            return HC_OK;
    }
    if (as_integer(a, in_a, &numbers[0]) && as_integer(b, in_b, &numbers[1])) {
        *outcome = HC_OUTCOME(numbers[0], numbers[1]);
        return HC_OK;
    }
    hc_function_memory *memory = call->memory;
    const hc_reading *readings = call->expression->readings;
    hc_subject subjects[2];
    HC_TRY(hc_subject_of_value(&memory->identifier, a, in_a, &memory->forms[0], &subjects[0], error));
    HC_TRY(hc_subject_of_value(&memory->identifier, b, in_b, &memory->forms[1], &subjects[1], error));
    return hc_compare_values(&subjects[0], &readings[0], &subjects[1], &readings[1], ordered, outcome, error);
}

static hc_status compare(hc_call *call, hc_error *error)
{
    bool ordered = call->expression->function == &hc_order_function;
    HC_TRY(hc_call_start(call, (hc_type){.storage = HC_STORED_FLOAT, .width = sizeof(float)}, error));
    float *signs = (float *)call->memory->values.data;
    for (size_t i = 0; i < call->count; i++) {
        unsigned outcome = HC_UNORDERED;
        HC_TRY(hc_call_note(call, i,
                            hc_call_compare(call, &call->arguments[0].values, i, &call->arguments[1].values, i, ordered,
                                            &outcome, error)));
        signs[i] = outcome == HC_EQUAL                 ? 0.0F
                   : outcome == HC_LESS                ? -1.0F
                   : outcome == HC_GREATER || !ordered ? 1.0F
                                                       : NAN;
    }
    return HC_OK;
}

const hc_function hc_equality_function = {.apply = compare};
const hc_function hc_order_function = {.apply = compare};
