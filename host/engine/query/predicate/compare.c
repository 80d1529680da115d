#include "engine/query/predicate/compare.h"

#include <assert.h>
#include <stdlib.h>

#include "id/text.h"

hc_status hc_subject_of_value(hc_identifier *identifier, const hc_values *values, size_t index, hc_buffer *form,
                              hc_subject *subject, hc_error *error)
{
    form->size = 0;
    HC_TRY(hc_id_append_form(identifier, values, index, form, error));
    *subject = (hc_subject){.form = hc_buffer_view(form), .type = values->type};
    if (hc_type_is_text(values->type))
        subject->spelling = ((const hc_view *)values->data)[index];
    return HC_OK;
}

static hc_id_tag tag_of(const hc_comparison *value)
{
    return value->subject->form.data[0];
}

/* Any bytes count, also those of a UUID. */
static bool is_from_text(const hc_comparison *value)
{
    hc_type type = value->subject->type;
    bool is_bytes = type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED;
    return is_bytes && (type.meaning == HC_MEANS_ITSELF || type.meaning == HC_MEANS_UUID);
}

void hc_comparison_start(hc_comparison *comparison, const hc_subject *subject, const hc_reading *reading)
{
    assert(subject->form.size);
    *comparison = (hc_comparison){.subject = subject, .reading = hc_reading_for(*reading, subject->type)};
    if (!is_from_text(comparison))
        comparison->reading.decimal_mark = '.';
    if (tag_of(comparison) == HC_TAG_TEXT)
        comparison->label = hc_view_from(subject->form, 1);
    if (tag_of(comparison) != HC_TAG_INTEGER)
        return;
    int64_t number = hc_id_form_integer(subject->form);
    uint8_t *end = comparison->digits + sizeof comparison->digits;
    uint8_t *start = hc_spell_unsigned(number < 0 ? 0 - (uint64_t)number : (uint64_t)number, end);
    if (number < 0)
        *--start = '-';
    comparison->label = (hc_view){start, (size_t)(end - start)};
}

/* 1.000 has the ID 1, but may be a thousand. */
static hc_view number_text(const hc_comparison *value)
{
    return value->subject->spelling.data ? value->subject->spelling : value->label;
}

static hc_number_reading parse_number(const hc_comparison *value, hc_number *number)
{
    return hc_parse_number(number_text(value), value->reading.decimal_mark, value->reading.traits, number);
}

static bool is_real(const hc_comparison *value)
{
    return tag_of(value) == HC_TAG_FLOAT || hc_type_is_real(value->subject->type);
}

/* For a value that is a number. */
static double real_of(const hc_comparison *value)
{
    hc_number number = {0};
    if (tag_of(value) == HC_TAG_FLOAT)
        return hc_id_form_float(value->subject->form);
    parse_number(value, &number);
    return hc_number_to_real(&number);
}

static unsigned outcome_of_order(int order)
{
    return HC_OUTCOME(order, 0);
}

static unsigned compare_instants(hc_instant a, hc_instant b)
{
    return a.seconds == b.seconds ? HC_OUTCOME(a.nanoseconds, b.nanoseconds) : HC_OUTCOME(a.seconds, b.seconds);
}

static bool parse_clock(const hc_comparison *value, hc_instant *clock)
{
    hc_view form = value->subject->form;
    if (tag_of(value) == HC_TAG_TIME)
        *clock = (hc_instant){hc_id_form_integer(form), hc_load_be32(form.data + 1 + sizeof(int64_t))};
    return tag_of(value) == HC_TAG_TIME || (tag_of(value) == HC_TAG_TEXT && hc_parse_clock(value->label, clock));
}

/* The query is at fault, and no row. */
static hc_status fail_type(const hc_comparison *value, const char *held, const char *example, hc_error *error)
{
    return hc_fail(error, HC_BAD_USAGE, "'%s' holds %s, so compare it with one, such as %s",
                   hc_show(value->reading.column).text, held, example);
}

/* By their bytes, no day of January would be <= 2026-01. */
static hc_status fail_period(const hc_comparison *value, const hc_constant *constant, hc_error *error)
{
    const char *period = hc_bucket_name(constant->period);
    hc_shown column = hc_show(value->reading.column);
    return hc_fail(error, HC_BAD_USAGE,
                   "'%s' holds dates or times, and the test's value is a whole %s\n  Compare by bucket: %s:%s",
                   column.text, period, column.text, period);
}

static hc_status compare_as_times(const hc_comparison *value, const hc_constant *constant, unsigned *outcome,
                                  hc_error *error)
{
    hc_instant instant;
    hc_instant wanted = constant->instant;
    if (!wanted.has_offset)
        HC_TRY(hc_check_zone(&value->reading, error));
    HC_TRY(hc_read_time(value->subject->form, &value->reading, &instant, error));
    wanted.seconds = instant.has_clock ? constant->zoned : wanted.seconds;
    *outcome = compare_instants(instant, wanted);
    return HC_OK;
}

static bool may_be_time(const hc_comparison *value)
{
    hc_instant ignored;
    return hc_parse_time(value->subject->form, &value->reading, &ignored) != HC_NO_TIME;
}

static unsigned compare_ids(const hc_comparison *value, const hc_constant *constant)
{
    hc_view id = hc_constant_id(constant);
    bool is_same = constant->is_uuid ? value->label.size == id.size && hc_loosely_equals(value->label, id)
                                     : value->label.data && hc_view_equals(value->label, id);
    return is_same ? HC_EQUAL : HC_UNORDERED;
}

/* 1.1 and 1.10 may be versions, and 1 and 01 codes. Nobody can tell which of them a bare number means. */
static hc_status note_spelling(const hc_comparison *value, hc_constant *constant, hc_error *error)
{
    char *known = atomic_load(&constant->spelling);
    if (!known) {
        char *mine = HC_TRY_ALLOC(strndup((const char *)value->label.data, value->label.size), error);
        if (atomic_compare_exchange_strong(&constant->spelling, &known, mine))
            return HC_OK;
        free(mine);
    }
    int order = hc_view_compare(value->label, hc_view_of(known));
    if (!order)
        return HC_OK;
    hc_shown text = hc_show(hc_buffer_view(&constant->text));
    hc_shown column = hc_show(value->reading.column);
    return hc_fail(error, HC_BAD_USAGE,
                   "'%s' holds both '%s' and '%s', which are the same number, but may be different codes\n"
                   "  For one text, put it in quotes: '%s'\n  For both, test number(%s)",
                   column.text, hc_show(order < 0 ? value->label : hc_view_of(known)).text,
                   hc_show(order < 0 ? hc_view_of(known) : value->label).text, text.text, column.text);
}

static bool may_equal(const hc_comparison *value, char decimal_mark, const hc_constant *constant)
{
    hc_number number;
    return hc_parse_number_with(number_text(value), decimal_mark, &number) &&
           !hc_number_compare(&number, &constant->number);
}

static hc_status compare_as_numbers(const hc_comparison *value, hc_constant *constant, unsigned *outcome,
                                    hc_error *error)
{
    hc_number number;
    hc_number_reading found = parse_number(value, &number);
    if (found == HC_NUMBER_READ) {
        *outcome = outcome_of_order(hc_number_compare(&number, &constant->number));
        bool must_note = *outcome == HC_EQUAL && !value->is_ordered && is_from_text(value) && !constant->has_twin;
        return must_note ? note_spelling(value, constant, error) : HC_OK;
    }
    if (found == HC_NO_NUMBER && constant->text_readings & HC_READS_AS_TIME && may_be_time(value))
        return compare_as_times(value, constant, outcome, error);
    *outcome = HC_UNORDERED;
    bool matters = value->is_ordered || may_equal(value, '.', constant) || may_equal(value, ',', constant);
    return matters ? hc_read_number(number_text(value), &value->reading, &number, error) : HC_OK;
}

/* The 32-bit float nearest to 0.1 is above the double nearest to it. A stored key of unknown type was such a float if
 * it is exactly that. */
static unsigned compare_as_reals(const hc_comparison *value, const hc_constant *constant)
{
    double real = real_of(value);
    double narrow = (float)constant->real;
    bool is_narrow = value->subject->type.storage == HC_STORED_FLOAT || (is_from_text(value) && real == narrow);
    return HC_OUTCOME(real, is_narrow ? narrow : constant->real);
}

static hc_status compare_as_booleans(const hc_comparison *value, const hc_constant *constant, unsigned *outcome,
                                     hc_error *error)
{
    bool truth;
    *outcome = HC_UNORDERED;
    if (hc_parse_boolean(value->label, &truth))
        *outcome = HC_OUTCOME(truth, constant->truth);
    /* Beside yes and no there may be a maybe, and a list names all that it wants. */
    else if (value->is_ordered || (value->is_only_constant && constant->text.size >= strlen("true")))
        return hc_fail_form(value->subject->form, "is no boolean\n  To compare texts, put the test's value in quotes",
                            error);
    return HC_OK;
}

static hc_status compare_as_words(const hc_comparison *value, const hc_constant *constant, unsigned *outcome,
                                  hc_error *error)
{
    hc_instant instant;
    *outcome = compare_ids(value, constant);
    if (!value->is_ordered)
        return HC_OK;
    if (tag_of(value) == HC_TAG_INTEGER)
        return hc_fail_form(value->subject->form, "is a number, and the test's value is not", error);
    if (!constant->quoted && hc_parse_instant(value->label, &instant))
        return fail_type(value, "dates or times", "2026-01-31", error);
    *outcome = outcome_of_order(hc_view_compare(value->label, hc_buffer_view(&constant->text)));
    return HC_OK;
}

/* A text or a whole number may stand for anything, so the constant says how it is read. */
static hc_status compare_untyped(const hc_comparison *value, hc_constant *constant, unsigned *outcome, hc_error *error)
{
    unsigned readings = constant->text_readings;
    hc_instant clock;
    if (readings & HC_READS_AS_BOOLEAN)
        return compare_as_booleans(value, constant, outcome, error);
    if (readings & HC_READS_AS_NUMBER)
        return compare_as_numbers(value, constant, outcome, error);
    if (readings & HC_READS_AS_TIME &&
        (value->is_ordered || tag_of(value) != HC_TAG_TEXT || may_be_time(value) || hc_looks_like_a_date(value->label)))
        return compare_as_times(value, constant, outcome, error);
    if (readings & HC_READS_AS_PERIOD && may_be_time(value))
        return fail_period(value, constant, error);
    if (readings & HC_READS_AS_CLOCK && parse_clock(value, &clock)) {
        *outcome = compare_instants(clock, constant->instant);
        return HC_OK;
    }
    if (readings & HC_READS_AS_CLOCK && (value->is_ordered || hc_looks_like_a_date(value->label)))
        return hc_fail_form(value->subject->form, "is not a time of day, and the test's value is", error);
    if (value->is_ordered && !is_from_text(value) && tag_of(value) == HC_TAG_INTEGER)
        return fail_type(value, "numbers", "10", error);
    return compare_as_words(value, constant, outcome, error);
}

static hc_status compare_fractions(const hc_comparison *value, hc_constant *constant, unsigned *outcome,
                                   hc_error *error)
{
    if (constant->readings & HC_READS_AS_NUMBER && is_real(value)) {
        *outcome = compare_as_reals(value, constant);
        return HC_OK;
    }
    if (constant->readings & HC_READS_AS_NUMBER)
        return compare_as_numbers(value, constant, outcome, error);
    if (constant->readings & HC_READS_AS_TIME)
        return compare_as_times(value, constant, outcome, error);
    if (constant->text_readings & HC_READS_AS_BOOLEAN)
        return compare_as_booleans(value, constant, outcome, error);
    return fail_type(value, "numbers", "9.5", error);
}

hc_status hc_compare_with_constant(const hc_comparison *value, hc_constant *constant, unsigned *outcome,
                                   hc_error *error)
{
    hc_type type = value->subject->type;
    hc_instant clock;
    if (tag_of(value) == HC_TAG_TIME) {
        if (!(constant->readings & HC_READS_AS_CLOCK) || !parse_clock(value, &clock))
            return fail_type(value, "times of day", "08:15:00", error);
        *outcome = compare_instants(clock, constant->instant);
        return HC_OK;
    }
    if (type.storage == HC_STORED_BOOLEAN)
        return constant->readings & HC_READS_AS_BOOLEAN ? compare_as_booleans(value, constant, outcome, error)
                                                        : fail_type(value, "booleans", "true", error);
    if (tag_of(value) == HC_TAG_INSTANT || type.meaning == HC_MEANS_DATE) {
        if (constant->readings & HC_READS_AS_TIME)
            return compare_as_times(value, constant, outcome, error);
        if (constant->readings & HC_READS_AS_PERIOD)
            return fail_period(value, constant, error);
        return type.meaning == HC_MEANS_DATE ? fail_type(value, "dates", "2026-01-31", error)
                                             : fail_type(value, "timestamps", "2026-01-31T08:15:00Z", error);
    }
    bool has_fractions = is_real(value) || type.meaning == HC_MEANS_DECIMAL;
    return (has_fractions ? compare_fractions : compare_untyped)(value, constant, outcome, error);
}

static bool is_typed_time(const hc_comparison *value)
{
    return tag_of(value) == HC_TAG_INSTANT || value->subject->type.meaning == HC_MEANS_DATE;
}

static bool may_be_number(const hc_comparison *value)
{
    hc_number ignored;
    return tag_of(value) == HC_TAG_FLOAT || parse_number(value, &ignored) != HC_NO_NUMBER;
}

/* Beside another word, inf is one too. */
static bool is_word(const hc_comparison *value)
{
    return is_from_text(value) && !hc_looks_like_a_date(value->label) &&
           (!may_be_number(value) || (value->label.size && (value->label.data[0] | 0x20) == 'i'));
}

/* A zero in front marks a code, such as 01234. */
static bool is_code(const hc_comparison *value)
{
    return is_from_text(value) && value->label.size > 1 && value->label.data[0] == '0' &&
           hc_is_digit(value->label.data[1]);
}

static hc_status compare_two_numbers(const hc_comparison values[2], unsigned *outcome, hc_error *error)
{
    hc_number numbers[2];
    double reals[2];
    bool is_narrow =
        values[0].subject->type.storage == HC_STORED_FLOAT || values[1].subject->type.storage == HC_STORED_FLOAT;
    for (size_t i = 0; i < 2; i++) {
        if (tag_of(&values[i]) != HC_TAG_FLOAT)
            HC_TRY(hc_read_number(number_text(&values[i]), &values[i].reading, &numbers[i], error));
        reals[i] = is_narrow ? (float)real_of(&values[i]) : real_of(&values[i]);
    }
    *outcome = is_real(&values[0]) || is_real(&values[1])
                   ? HC_OUTCOME(reals[0], reals[1])
                   : outcome_of_order(hc_number_compare(&numbers[0], &numbers[1]));
    return HC_OK;
}

/* Beside a time, a date is its midnight in the run's zone. */
static hc_status compare_two_times(const hc_comparison values[2], unsigned *outcome, hc_error *error)
{
    hc_instant instants[2];
    for (size_t i = 0; i < 2; i++)
        HC_TRY(hc_read_time(values[i].subject->form, &values[i].reading, &instants[i], error));
    for (size_t i = 0; i < 2; i++)
        if (!instants[i].has_clock && instants[!i].has_clock) {
            HC_TRY(hc_check_zone(&values[!i].reading, error));
            instants[i].seconds = hc_zone_instant(values[i].reading.zone, instants[i].seconds);
        }
    *outcome = compare_instants(instants[0], instants[1]);
    return HC_OK;
}

hc_status hc_compare_values(const hc_subject *a, const hc_reading *reading_of_a, const hc_subject *b,
                            const hc_reading *reading_of_b, bool is_ordered, unsigned *outcome, hc_error *error)
{
    *outcome = 0;
    if (!a->form.size || !b->form.size)
        return HC_OK;
    hc_comparison values[2];
    hc_comparison_start(&values[0], a, reading_of_a);
    hc_comparison_start(&values[1], b, reading_of_b);
    if (is_typed_time(&values[0]) || is_typed_time(&values[1]))
        return compare_two_times(values, outcome, error);
    bool truths[2];
    if ((a->type.storage == HC_STORED_BOOLEAN || b->type.storage == HC_STORED_BOOLEAN) &&
        hc_parse_boolean(values[0].label, &truths[0]) && hc_parse_boolean(values[1].label, &truths[1])) {
        *outcome = HC_OUTCOME(truths[0], truths[1]);
        return HC_OK;
    }
    bool are_texts = is_from_text(&values[0]) && is_from_text(&values[1]);
    size_t numbers = (size_t)may_be_number(&values[0]) + may_be_number(&values[1]);
    if (numbers == 2 && (is_ordered || !are_texts || (!is_code(&values[0]) && !is_code(&values[1]))))
        return compare_two_numbers(values, outcome, error);
    if (numbers < 2 && may_be_time(&values[0]) && may_be_time(&values[1]))
        return compare_two_times(values, outcome, error);
    hc_instant clocks[2];
    if (parse_clock(&values[0], &clocks[0]) && parse_clock(&values[1], &clocks[1]))
        *outcome = compare_instants(clocks[0], clocks[1]);
    else if (!is_ordered)
        *outcome = hc_view_equals(a->form, b->form) ? HC_EQUAL : HC_UNORDERED;
    else if (is_word(&values[0]) && is_word(&values[1]))
        *outcome = outcome_of_order(hc_view_compare(values[0].label, values[1].label));
    else
        return hc_fail_form(a->form, "and the value that it is compared with have no sure order", error);
    return HC_OK;
}
