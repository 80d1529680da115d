/* Which rows of a batch count: those that are not deleted and pass --where, and of these each metric's own. */
#ifndef HC_ENGINE_SCAN_SELECTOR_H
#define HC_ENGINE_SCAN_SELECTOR_H

#include "engine/scan/columns/operands.h"
#include "engine/scan/filter/row_test.h"

typedef struct {
    const hc_condition *condition;
    hc_row_test *test; /* NULL if all rows pass */
    uint8_t *rows;     /* a byte for each: 1 if it is selected */
    size_t count;
} hc_row_selection;

/* One thread's. Set the first two fields, and leave the rest zero. */
typedef struct {
    hc_operands *operands;
    hc_tally *tally;

    hc_row_selection passing;     /* its `rows` mean nothing if `count` is the whole batch */
    hc_row_selection *selections; /* the plan's; each lies within `passing` */
    bool has_tests;
    bool is_unwanted;  /* the rows that were last judged fail only because no metric can count one */
    hc_bounds *bounds; /* for each column of one condition */
} hc_selector;

/* It must be freed even after a failure. */
hc_status hc_selector_init(hc_selector *selector, hc_error *error);
void hc_selector_free(hc_selector *selector);

/* Sets the flags of the selected fields that any test reads. */
void hc_selector_mark_tested(const hc_selector *selector, bool *places);
/* From bounds for the selected fields, or NULL: can any of the next rows matter? Sets the flags of the fields that the
 * tests still need for them. */
hc_status hc_selector_judge(hc_selector *selector, const hc_bounds *of_places, bool *needed, hc_verdict *verdict,
                            hc_error *error);
/* For the operands' batch, which starts at `first_row` of the file. A row in which a test or a function fails is an
 * error, or under --on-bad-row skip is left out. */
hc_status hc_selector_run(hc_selector *selector, uint64_t first_row, size_t *failed_row, hc_error *error);

/* The rows in which one of the plan's columns is needed. */
static inline const hc_row_selection *hc_rows_of_column(const hc_selector *selector, size_t column)
{
    size_t own = selector->operands->plan->columns[column].selection;
    return own != HC_ALL_ROWS && selector->selections[own].test ? &selector->selections[own] : &selector->passing;
}

#endif
