#include "engine/scan/mixed_types.h"

#include <pthread.h>
#include <stdlib.h>

#include "id/canonical.h"
#include "id/text.h"

enum {
    /* A writer spells a column one way throughout, so a few texts of each input tell enough. */
    TEXTS_OF_AN_INPUT = 4096,
    TEXTS_OF_A_BATCH = 256
};

/* Stores keep these numbers. */
typedef enum {
    TEXT,
    CAPITAL_BOOLEAN, /* True or FALSE, which is not a boolean's ID, */
    OTHER_BOOLEAN,   /* and nor is t, yes or 1 */
    ODD_FRACTION,    /* a text such as 1.50, which is not a decimal's ID */
    COMMA_TEXT,      /* its numbers may have a decimal comma */
    TEXT_ON_DEVICE,  /* the host has not seen it, so it may be any of those */
    BOOLEAN,
    DECIMAL_FRACTION,
    FLOAT_FRACTION,
    NARROW_FRACTION, /* a float of 16 or 32 bits, whose digits as a double are not those that were meant */
    DATE,
    TIME,
    CLOCK,
    MAKE_COUNT
} make;

static const char *const make_names[] = {"text",
                                         "text such as True",
                                         "text such as t, yes or 1",
                                         "text such as 1.50",
                                         "text",
                                         "text (whose spelling only --backend cpu checks)",
                                         "booleans",
                                         "decimals",
                                         "floats with fractions",
                                         "narrow floats with fractions",
                                         "dates",
                                         "times",
                                         "times of day"};

/* The first that holds is told, so a call is offered only where no clash without one comes before it. */
static const struct {
    make one;
    make other;
    const char *before; /* and after the column, in a call that makes them alike; or NULL */
    const char *after;
} clashes[] = {{TEXT, TIME, "timestamp(", ")"},
               {DATE, TIME, "timestamp(", ")"},
               {TEXT, CLOCK, NULL},
               {TEXT, NARROW_FRACTION, NULL},
               {DECIMAL_FRACTION, NARROW_FRACTION, NULL},
               {COMMA_TEXT, FLOAT_FRACTION, NULL},
               {TEXT, FLOAT_FRACTION, "number(concat(", ", ''))"},
               {DECIMAL_FRACTION, FLOAT_FRACTION, "number(concat(", ", ''))"},
               {ODD_FRACTION, DECIMAL_FRACTION, "number(", ")"},
               {CAPITAL_BOOLEAN, BOOLEAN, "lower(", ")"},
               {OTHER_BOOLEAN, BOOLEAN, NULL},
               {TEXT_ON_DEVICE, DECIMAL_FRACTION, NULL},
               {TEXT_ON_DEVICE, BOOLEAN, NULL}};

typedef struct {
    _Atomic unsigned makes;        /* a bit for each that was shown, or that does not matter */
    char *input_names[MAKE_COUNT]; /* of the first to show it */
} column_record;

struct hc_mixed_types {
    pthread_mutex_t mutex; /* guards all changes */
    size_t column_count;
    column_record *columns;
    hc_mixed_types *run; /* or NULL */
};

hc_status hc_mixed_types_create(hc_mixed_types **mixed, hc_error *error)
{
    HC_TRY_ALLOC(*mixed = calloc(1, sizeof **mixed), error);
    (*mixed)->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    return HC_OK;
}

static hc_status make_records(hc_mixed_types *mixed, const hc_plan *plan, hc_error *error)
{
    pthread_mutex_lock(&mixed->mutex);
    if (!mixed->columns && (mixed->columns = calloc(plan->column_count, sizeof *mixed->columns))) {
        mixed->column_count = plan->column_count;
        for (size_t i = 0; i < plan->key_count; i++)
            if (plan->keys[i].bucket != HC_BUCKET_NONE)
                mixed->columns[plan->first_key + i].makes = ~0U;
    }
    hc_status status = mixed->columns ? HC_OK : hc_fail_no_memory(error);
    pthread_mutex_unlock(&mixed->mutex);
    return status;
}

hc_status hc_mixed_types_start(hc_mixed_types *mixed, const hc_plan *plan, hc_mixed_types *run, hc_error *error)
{
    if (run)
        HC_TRY(make_records(run, plan, error));
    mixed->run = run && run->column_count == plan->column_count ? run : NULL;
    return make_records(mixed, plan, error);
}

uint16_t hc_makes_of_column(const hc_mixed_types *mixed, size_t column)
{
    _Static_assert(MAKE_COUNT <= 16, "a make has a bit");
    return (uint16_t)mixed->columns[column].makes;
}

hc_status hc_check_makes(const char *metric, unsigned some, unsigned others, hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(clashes); i++) {
        make one = clashes[i].one, other = clashes[i].other;
        if (((some >> one & others >> other) | (others >> one & some >> other)) & 1)
            return hc_fail(error, HC_BAD_INPUT,
                           "'%s' was counted from %s in one run, but from %s in another, so one value would count as "
                           "two\n  Export both alike, and count them again; in a store, with --replace",
                           hc_show_name(metric).text, make_names[one], make_names[other]);
    }
    return HC_OK;
}

void hc_mixed_types_destroy(hc_mixed_types *mixed)
{
    if (!mixed)
        return;
    for (size_t i = 0; i < mixed->column_count; i++)
        for (size_t shown = 0; shown < MAKE_COUNT; shown++)
            free(mixed->columns[i].input_names[shown]);
    free(mixed->columns);
    free(mixed);
}

static hc_status check_clashes(const column_record *record, const char *column, char decimal_mark, hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(clashes); i++) {
        const char *one = record->input_names[clashes[i].one];
        const char *other = record->input_names[clashes[i].other];
        if (!one || !other)
            continue;
        hc_error_set(error, "'%s' holds %s in %s, but %s in %s, so one value would count as two\n  Export both alike",
                     hc_show_name(column).text, make_names[clashes[i].one], hc_show_name(one).text,
                     make_names[clashes[i].other], hc_show_name(other).text);
        /* A float's digits have a point, which number() would take for thousands under a decimal comma. */
        if (clashes[i].before && (clashes[i].other != FLOAT_FRACTION || decimal_mark != ','))
            hc_error_append(error, ", or make them alike: %s%s%s", clashes[i].before, hc_show_name(column).text,
                            clashes[i].after);
        return HC_BAD_INPUT;
    }
    return HC_OK;
}

static bool is_new(const hc_type_watcher *self, size_t column, make shown)
{
    return !(atomic_load_explicit(&self->mixed->columns[column].makes, memory_order_relaxed) >> shown & 1);
}

static hc_status note_in(hc_mixed_types *mixed, const hc_type_watcher *self, size_t column, make shown, hc_error *error)
{
    column_record *record = &mixed->columns[column];
    pthread_mutex_lock(&mixed->mutex);
    if (!record->input_names[shown])
        record->input_names[shown] = strdup(self->input->name);
    record->makes |= 1U << shown;
    hc_status status = record->input_names[shown] ? check_clashes(record, self->plan->columns[column].expression->text,
                                                                  self->plan->readings.common.decimal_mark, error)
                                                  : hc_fail_no_memory(error);
    pthread_mutex_unlock(&mixed->mutex);
    return status;
}

static hc_status note(hc_type_watcher *self, size_t column, make shown, hc_error *error)
{
    if (!is_new(self, column, shown))
        return HC_OK;
    HC_TRY(note_in(self->mixed, self, column, shown, error));
    return self->mixed->run ? note_in(self->mixed->run, self, column, shown, error) : HC_OK;
}

static bool is_odd_boolean(hc_view text)
{
    bool truth;
    return text.size <= strlen("false") && text.size && strchr("01tTfFyYnN", text.data[0]) &&
           hc_parse_boolean(text, &truth) && !hc_view_equals(text, hc_view_of(truth ? "true" : "false"));
}

static bool is_odd_fraction(hc_view text)
{
    hc_number number;
    __int128 whole;
    if (!text.size || (text.data[text.size - 1] != '0' && text.data[0] != '.' && !memchr(text.data, ',', text.size)))
        return false;
    return hc_parse_number(text, 0, 0, &number) != HC_NO_NUMBER && !hc_number_to_scaled(&number, 0, &whole);
}

static hc_status watch_texts(hc_type_watcher *self, size_t column, const hc_values *texts, hc_error *error)
{
    if (texts->type.traits & (HC_TRAIT_DECIMAL_COMMA | HC_TRAIT_SEMICOLONS))
        HC_TRY(note(self, column, COMMA_TEXT, error));
    HC_TRY(note(self, column, TEXT, error));
    size_t count = HC_MIN(HC_MIN(texts->count, TEXTS_OF_A_BATCH), self->texts_left);
    self->texts_left -= count;
    for (size_t i = 0; i < count; i++) {
        hc_view text = ((const hc_view *)texts->data)[i];
        make spelled = text.size >= strlen("true") ? CAPITAL_BOOLEAN : OTHER_BOOLEAN;
        if (is_new(self, column, spelled) && is_odd_boolean(text))
            HC_TRY(note(self, column, spelled, error));
        if (is_new(self, column, ODD_FRACTION) && is_odd_fraction(text))
            HC_TRY(note(self, column, ODD_FRACTION, error));
    }
    return HC_OK;
}

/* Whole numbers are one ID in every type. */
static bool has_a_fraction(const hc_values *values)
{
    hc_type type = values->type;
    int64_t unit = type.scale > 0 && type.scale < HC_MOST_INT64_DIGITS ? hc_power_of_ten(type.scale) : 0;
    bool has = false;
    for (size_t i = 0; i < values->count && !has; i++) {
        const uint8_t *value = values->data + i * type.width;
        int64_t unscaled;
        if (type.meaning == HC_MEANS_DECIMAL) {
            has = !unit || !hc_unscaled_of_value(type, value, &unscaled) || unscaled % unit;
        } else {
            double real = type.meaning == HC_MEANS_FLOAT16 ? hc_real_of_float16(hc_load_le16(value))
                                                           : hc_real_of_value(type, value);
            has = fabs(real) < 0x1p53 && (double)(int64_t)real != real;
        }
    }
    return has;
}

/* A device holds only whole numbers and texts. */
static bool is_text_on_device(const hc_type_watcher *self, size_t column)
{
    const hc_open_input *input = self->input;
    const hc_origin *origin = hc_origin_of(input, self->plan->columns[column].expression);
    return hc_type_is_text(input->reader->fields[input->fields[origin->place]].type);
}

static hc_status watch(hc_type_watcher *self, size_t column, const hc_values *values, hc_error *error)
{
    hc_type type = values->type;
    HC_TRY(hc_check_meaning(self->plan, column, values, error));
    if (!self->mixed)
        return HC_OK;
    if (hc_is_on_device(values) && !is_text_on_device(self, column))
        return HC_OK;
    if (hc_is_on_device(values)) {
        HC_TRY(note(self, column, TEXT, error));
        return note(self, column, TEXT_ON_DEVICE, error);
    }
    if (hc_type_is_text(type))
        return watch_texts(self, column, values, error);
    if (hc_type_is_real(type) || (type.meaning == HC_MEANS_DECIMAL && type.scale > 0)) {
        make shown = type.meaning == HC_MEANS_DECIMAL   ? DECIMAL_FRACTION
                     : type.storage == HC_STORED_DOUBLE ? FLOAT_FRACTION
                                                        : NARROW_FRACTION;
        return is_new(self, column, shown) && has_a_fraction(values) ? note(self, column, shown, error) : HC_OK;
    }
    if (type.meaning == HC_MEANS_TIMESTAMP || type.meaning == HC_MEANS_TIME || type.meaning == HC_MEANS_DATE)
        return note(self, column,
                    type.meaning == HC_MEANS_DATE   ? DATE
                    : type.meaning == HC_MEANS_TIME ? CLOCK
                                                    : TIME,
                    error);
    return type.storage == HC_STORED_BOOLEAN ? note(self, column, BOOLEAN, error) : HC_OK;
}

static hc_status take_values(hc_sink *sink, size_t column, const hc_values *values, uint64_t value_count,
                             uint64_t null_count, hc_error *error)
{
    hc_type_watcher *self = (hc_type_watcher *)sink;
    if (value_count)
        HC_TRY(watch(self, column, values, error));
    self->next->failed_value = sink->failed_value;
    hc_status status = self->next->take_values(self->next, column, values, value_count, null_count, error);
    sink->failed_value = self->next->failed_value;
    return status;
}

static hc_status take_rows(hc_sink *sink, const hc_batch *batch, size_t *failed_row, hc_error *error)
{
    hc_type_watcher *self = (hc_type_watcher *)sink;
    for (size_t i = 0; i < self->plan->column_count; i++) {
        const hc_column *column = &batch->columns[i];
        if (column->new_dictionary ? column->values.count : column->present && !column->indices)
            HC_TRY(watch(self, i, &column->values, error));
    }
    return self->next->take_rows(self->next, batch, failed_row, error);
}

static hc_status find_decoder(hc_sink *sink, double saved_per_byte, hc_decoder **decoder, hc_error *error)
{
    const hc_type_watcher *self = (hc_type_watcher *)sink;
    *decoder = NULL;
    return hc_meaning_needs_texts(self->plan) ? HC_OK
                                              : self->next->find_decoder(self->next, saved_per_byte, decoder, error);
}

hc_sink *hc_watch_types(hc_type_watcher *watcher, const hc_plan *plan, hc_mixed_types *mixed,
                        const hc_open_input *input, hc_sink *next)
{
    if (!mixed && !hc_meaning_needs_texts(plan) && !plan->key_count && !input->reader->is_text)
        return next;
    hc_sink base = {
        .take_values = take_values, .take_rows = take_rows, .find_decoder = next->find_decoder ? find_decoder : NULL};
    *watcher = (hc_type_watcher){base, next, plan, mixed, input, TEXTS_OF_AN_INPUT};
    return &watcher->base;
}
