#include "engine/aggregate/answer.h"

/* Cells of 8 bytes, a short label for each key, and half as much again while the table grows. */
enum {
    BYTES_PER_ROW = 7 * 8 * 3 / 2,
    BYTES_PER_KEY = 32 * 3 / 2
};

static uint64_t rounded(double value, uint64_t most)
{
    if (value >= (double)most)
        return most;
    /* Without the calls to round and fmax, which would be most of the work for a small set. */
    uint64_t whole = value > 0 ? (uint64_t)value : 0;
    return whole + (value - (double)whole >= 0.5);
}

hc_answer hc_answer_of_estimate(const hc_estimate *estimate, uint64_t most)
{
    hc_answer answer = {.estimate = rounded(estimate->value, most), .method = estimate->method};
    answer.low = rounded(estimate->low, answer.estimate);
    answer.high = rounded(estimate->high > estimate->value ? estimate->high : estimate->value, most);
    return answer;
}

hc_status hc_answer_of_cell(const hc_sketches *sketches, const hc_cell *cell, hc_estimator estimator, hc_answer *answer,
                            hc_error *error)
{
    uint64_t values = sketches->values_unknown ? 0 : cell->values;
    hc_estimate estimate;
    HC_TRY(hc_sketch_estimate(&sketches->shape, &cell->sketch, estimator, values, &estimate, error));
    *answer = hc_answer_of_estimate(&estimate, sketches->values_unknown ? UINT64_MAX : values);
    answer->values = values;
    answer->nulls = cell->nulls;
    return HC_OK;
}

hc_status hc_report_reserve(const hc_sketches *sketches, uint64_t groups, size_t more_per_row,
                            const hc_options *options, hc_error *error)
{
    hc_budget budget = {options->memory == HC_UNSET ? sketches->budget.limit : options->memory,
                        hc_budget_total(&sketches->budget), NULL, NULL};
    double bytes = (double)groups * (double)sketches->columns.count *
                   (double)(BYTES_PER_ROW + sketches->keys.count * BYTES_PER_KEY + more_per_row);
    return hc_budget_take(&budget, rounded(bytes, INT64_MAX), error);
}

hc_status hc_report_check(const hc_sketches *sketches, const hc_options *options, hc_error *error)
{
    for (size_t i = 0; sketches->shape.kind == HC_KIND_LINEAR && i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++) {
            const hc_cell *cell = &sketches->groups[i]->cells[column];
            HC_TRY(hc_at(hc_answer_of_cell(sketches, cell, HC_ESTIMATOR_DEFAULT, &(hc_answer){0}, error), error,
                         "column '%s': ", hc_show_name(sketches->columns.items[column]).text));
        }
    return hc_report_reserve(sketches, sketches->group_count, 0, options, error);
}
