/* The one grammar of -c, --key, --by and --where, which docs/groups.md states. It never looks at a file.
 *
 * What is parsed borrows the flags' texts and points into `expressions`. It must be freed even after a failure. */
#ifndef HC_ENGINE_QUERY_PARSER_PARSER_H
#define HC_ENGINE_QUERY_PARSER_PARSER_H

#include "engine/query/plan.h"

/* docs/groups.md states these. */
enum {
    HC_MOST_CONDITION_DEPTH = 100, /* of brackets and NOT */
    HC_MOST_CALL_DEPTH = 16
};

/* All texts of --where, joined by AND. hc_condition_prepare comes next. */
hc_status hc_condition_parse(const hc_names *texts, hc_id_rule rule, hc_expressions *expressions,
                             hc_condition *condition, hc_error *error);

/* The text of -c, or with `is_tuple` of --key. */
hc_status hc_metric_parse(const char *text, bool is_tuple, hc_id_rule rule, hc_expressions *expressions,
                          hc_metric *metric, hc_error *error);
void hc_metric_free(hc_metric *metric);

/* Checks the text of one --by, and adds the text of each of its keys, without quotes that it does not need. */
hc_status hc_add_key_texts(hc_names *texts, const char *list, hc_error *error);
/* One of those texts. */
hc_status hc_key_parse(const char *text, hc_expressions *expressions, hc_key *key, hc_error *error);

/* Adds the text that means the column of this name wherever it stands: in quotes, if it would read as something else.
 */
hc_status hc_add_column_text(hc_names *texts, const char *name, hc_error *error);

#endif
