/* Stops a run in which one value would become two IDs or groups, as 1.5 would if it is a float in one file and text in
 * another. docs/identity.md lists the pairs of types.
 *
 * Each thread's values pass through a watcher on their way to its sink, which notes what makes of value each column has
 * shown. Only values count, so a file in which a column is all null has no say. The watcher also makes the checks of
 * lost_meaning.c. */
#ifndef HC_ENGINE_SCAN_MIXED_TYPES_H
#define HC_ENGINE_SCAN_MIXED_TYPES_H

#include <stdatomic.h>

#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* What the threads of a scan share; or the scans of a run. */
typedef struct hc_mixed_types hc_mixed_types;

hc_status hc_mixed_types_create(hc_mixed_types **mixed, hc_error *error);
/* Before a scan, which also reports to `run` unless that is NULL. A run's plans have their columns in one order. */
hc_status hc_mixed_types_start(hc_mixed_types *mixed, const hc_plan *plan, hc_mixed_types *run, hc_error *error);
void hc_mixed_types_destroy(hc_mixed_types *mixed);

/* A bit for each make of value that one of the plan's columns has shown. */
uint16_t hc_makes_of_column(const hc_mixed_types *mixed, size_t column);
/* For a metric's makes in separate runs. */
hc_status hc_check_makes(const char *metric, unsigned some, unsigned others, hc_error *error);

typedef struct {
    hc_sink base;
    hc_sink *next;
    const hc_plan *plan;
    hc_mixed_types *mixed; /* or NULL */
    const hc_open_input *input;
    size_t texts_left; /* whose spelling is still looked at */
} hc_type_watcher;

/* Gives the sink for one input's values, which is `next` if there is nothing to watch for. */
hc_sink *hc_watch_types(hc_type_watcher *watcher, const hc_plan *plan, hc_mixed_types *mixed,
                        const hc_open_input *input, hc_sink *next);

/* lost_meaning.c: stops a run in which a value would lose a part of its meaning as an ID or a key: its thousands, or
 * its time zone. */

/* For values of one of the plan's columns. Texts on a device are not looked at. */
hc_status hc_check_meaning(const hc_plan *plan, size_t column, const hc_values *values, hc_error *error);

/* Whether the flags call for a look at the texts of any file, and not only at those of a text file. */
bool hc_meaning_needs_texts(const hc_plan *plan);

#endif
