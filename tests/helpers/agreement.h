/* Whether the quick ways of testing a column agree with the definition, on the awkward values of every type. */
#ifndef HC_TESTS_CONDITIONS_AGREEMENT_H
#define HC_TESTS_CONDITIONS_AGREEMENT_H

#include <math.h>

#include "engine/scan/filter/column_test.h"
#include "id/canonical.h"

/* Each list is in the order of its type. */
static const char *const sample_texts[] = {"",
                                           "$1.50",
                                           "-0",
                                           "-1.5",
                                           "0",
                                           "01",
                                           "01/02/2026",
                                           "01/31/2026 8:00",
                                           "08:00",
                                           "0A000000-0000-0000-0000-00000000000B",
                                           "0a000000-0000-0000-0000-00000000000b",
                                           "1",
                                           "1,000",
                                           "1,5",
                                           "1.0",
                                           "1.000",
                                           "1.5",
                                           "1.50",
                                           "1.5000001",
                                           "1769846400",
                                           "1e3",
                                           "2026-01-30T23:30:00-01:00",
                                           "2026-01-31",
                                           "2026-01-31 08:00:00",
                                           "2026-02-01T00:00:00+14:00",
                                           "2026-02-20",
                                           "20260131",
                                           "31.01.2026",
                                           "8:00",
                                           "9007199254740992",
                                           "9223372036854775808",
                                           "DE",
                                           "DEUTSCHLAND",
                                           "F",
                                           "TRUE",
                                           "de",
                                           "t",
                                           "us",
                                           "yes",
                                           "\xc3\xa9t\xc3\xa9"};
static const int64_t sample_integers[] = {INT64_MIN,
                                          INT32_MIN,
                                          -150,
                                          -1,
                                          0,
                                          1,
                                          2,
                                          150,
                                          1000,
                                          20484,
                                          20485,
                                          20260131,
                                          28800000,
                                          1769817600,
                                          INT32_MAX,
                                          1769817599999,
                                          1769817600000,
                                          1769846400000,
                                          9007199254740993,
                                          INT64_MAX};
static const double sample_reals[] = {-INFINITY, -1e30, -1.5,   -0.0,   0,        0.1, 1,
                                      1.5,       1000,  0x1p53, 0x1p63, INFINITY, NAN};

static const hc_type sample_types[] = {
    {HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0},
    {HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0, HC_TRAIT_SEMICOLONS},
    {HC_STORED_VIEW, HC_MEANS_ITSELF, sizeof(hc_view), 0, HC_TRAIT_DECIMAL_COMMA | HC_TRAIT_MONTH_FIRST},
    {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 3, HC_TRAIT_NO_ZONE},
    {HC_STORED_BOOLEAN, HC_MEANS_ITSELF, 1, 0},
    {HC_STORED_INT32, HC_MEANS_ITSELF, 4, 0},
    {HC_STORED_INT32, HC_MEANS_UNSIGNED, 4, 0},
    {HC_STORED_INT32, HC_MEANS_DATE, 4, 0},
    {HC_STORED_INT32, HC_MEANS_DECIMAL, 4, 2},
    {HC_STORED_INT32, HC_MEANS_TIME, 4, 3},
    {HC_STORED_INT64, HC_MEANS_ITSELF, 8, 0},
    {HC_STORED_INT64, HC_MEANS_UNSIGNED, 8, 0},
    {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 0},
    {HC_STORED_INT64, HC_MEANS_TIMESTAMP, 8, 3},
    {HC_STORED_INT96, HC_MEANS_TIMESTAMP, 12, 9},
    {HC_STORED_FIXED, HC_MEANS_DECIMAL, 5, 2},
    {HC_STORED_FIXED, HC_MEANS_DECIMAL, 16, 2},
    {HC_STORED_FLOAT, HC_MEANS_ITSELF, 4, 0},
    {HC_STORED_DOUBLE, HC_MEANS_ITSELF, 8, 0},
};

enum {
    MOST_SAMPLES = 48,
    LONGEST_SAMPLE = 40
};

typedef struct {
    hc_view values[MOST_SAMPLES + HC_PADDING / sizeof(hc_view)]; /* or any other type's */
    uint8_t texts[MOST_SAMPLES][LONGEST_SAMPLE + HC_PADDING];
} sample_memory;

static inline bool put_sample_integer(hc_type type, int64_t number, uint8_t *into)
{
    if (type.storage == HC_STORED_INT96) {
        int64_t in_day = number % 86400000 * 1000000;
        memcpy(into, &in_day, sizeof in_day);
        memcpy(into + sizeof in_day, &(int32_t){(int32_t)(number / 86400000 + 2440588)}, sizeof(int32_t));
        return number >= 0 && number < INT64_MAX;
    }
    for (size_t byte = 0; byte < type.width; byte++)
        into[type.storage == HC_STORED_FIXED ? type.width - 1 - byte : byte] =
            (uint8_t)(number >> HC_MIN(8 * byte, 63));
    if (type.storage == HC_STORED_BOOLEAN)
        return number == 0 || number == 1;
    int64_t sign = number >> HC_MIN(8 * type.width - 1, 63);
    return sign == 0 || sign == -1;
}

static inline hc_values samples_of(hc_type type, sample_memory *memory)
{
    uint8_t *data = (uint8_t *)memory->values;
    size_t count = 0;
    if (type.storage == HC_STORED_VIEW) {
        for (; count < HC_LENGTH(sample_texts); count++) {
            size_t size = strlen(sample_texts[count]);
            memory->values[count] = (hc_view){memcpy(memory->texts[count], sample_texts[count], size), size};
        }
    } else if (type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE) {
        for (; count < HC_LENGTH(sample_reals); count++) {
            float narrow = (float)sample_reals[count];
            memcpy(data + count * type.width, type.width == 4 ? (const void *)&narrow : &sample_reals[count],
                   type.width);
        }
    } else {
        /* Without a sign, the negative ones come last. */
        size_t first = type.meaning == HC_MEANS_UNSIGNED ? 4 : 0;
        for (size_t i = 0; i < HC_LENGTH(sample_integers); i++)
            count += put_sample_integer(type, sample_integers[(first + i) % HC_LENGTH(sample_integers)],
                                        data + count * type.width);
    }
    return (hc_values){type, data, count};
}

/* Drops the values that would stop a run. */
static inline void define_verdicts(const hc_condition *condition, hc_values *values, uint8_t *data, uint8_t *verdicts)
{
    hc_error error;
    hc_identifier identifier = {0};
    hc_buffer form = {0};
    hc_buffer scratch = {0};
    size_t kept = 0;
    for (size_t i = 0; i < values->count; i++) {
        hc_subject subject;
        hc_verdict verdict;
        if (hc_subject_of_value(&identifier, values, i, &form, &subject, &error) != HC_OK ||
            hc_node_evaluate(condition->root, (hc_evaluation){HC_TO_DECIDE, NULL, &subject, &scratch}, &verdict,
                             &error) != HC_OK)
            continue;
        memmove(data + kept * values->type.width, data + i * values->type.width, values->type.width);
        verdicts[kept++] = (uint8_t)verdict;
    }
    values->count = kept;
    hc_identifier_free(&identifier);
    hc_buffer_free(&form);
    hc_buffer_free(&scratch);
}

/* A verdict from two bounds holds for all that lies between, and for a NaN, which is the last of the floats. Bounds may
 * rule out a value that cannot be compared, but never let it pass. */
static inline bool bounds_agree(hc_column_test *test, const hc_values *values, const uint8_t *defined, size_t *decided)
{
    hc_error error;
    bool has_nan = hc_type_is_real(values->type) &&
                   isnan(hc_real_of_value(values->type, values->data + (values->count - 1) * values->type.width));
    size_t count = values->count - has_nan;
    for (size_t least = 0; least < count; least++)
        for (size_t greatest = least; greatest < count; greatest++) {
            hc_bounds bounds = {hc_values_slice(values, least, 1), hc_values_slice(values, greatest, 1),
                                .no_nulls = true, .no_nans = !has_nan};
            hc_verdict verdict;
            if (hc_column_test_judge(test, &bounds, &verdict, &error) != HC_OK)
                return false;
            *decided += verdict != HC_UNDECIDED && least < greatest;
            for (size_t i = least; i < values->count && verdict != HC_UNDECIDED; i++)
                if ((i <= greatest || i == count) && (defined[i] == HC_PASSES) != (verdict == HC_PASSES))
                    return false;
        }
    return true;
}

/* For a condition on one column. Returns the first of sample_types on which they disagree, or SIZE_MAX. Adds to
 * `*decided` how many pairs of bounds gave a verdict. */
static inline size_t find_disagreement(const hc_condition *condition, hc_isa isa, size_t *decided)
{
    hc_error error;
    hc_column_test *test;
    size_t found = hc_column_test_create(condition->root, condition->rule, isa, &test, &error) == HC_OK ? SIZE_MAX : 0;
    for (size_t type = 0; type < HC_LENGTH(sample_types) && found == SIZE_MAX; type++) {
        sample_memory memory = {0};
        hc_column column = {.values = samples_of(sample_types[type], &memory)};
        uint8_t defined[MOST_SAMPLES];
        uint8_t quick[MOST_SAMPLES + HC_PADDING] = {0};
        define_verdicts(condition, &column.values, (uint8_t *)memory.values, defined);
        size_t rows = column.present = column.values.count;
        if (rows && (hc_column_test_run(test, &column, 1, rows, quick, &error) != HC_OK ||
                     memcmp(quick, defined, rows) != 0 || !bounds_agree(test, &column.values, defined, decided)))
            found = type;
    }
    hc_column_test_destroy(test);
    return found;
}

#endif
