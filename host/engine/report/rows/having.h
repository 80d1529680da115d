/* HAVING: how many of a row's IDs pass a test of their own rows.
 *
 * The IDs lie in sketches that keep them: the stored groups, or the finer ones that aggregate/following.h has counted.
 * Each of those sketches is bound to the terms once. A row is then one walk over the IDs of its sketches. */
#ifndef HC_ENGINE_REPORT_ROWS_HAVING_H
#define HC_ENGINE_REPORT_ROWS_HAVING_H

#include "engine/aggregate/answer.h"
#include "engine/report/levels/question.h"

/* Sets `metric->having`, if -c or the count has given the metric one. */
hc_status hc_having_bind(hc_question *question, hc_stored_metric *metric, hc_error *error);
/* Accepts NULL. */
void hc_having_destroy(hc_having *having);

/* For the union of the level's groups from `first` to before `end`. Safe on any thread. */
hc_status hc_having_answer(const hc_stored_metric *metric, const hc_level *level, size_t first, size_t end,
                           hc_answer *answer, hc_error *error);

#endif
