/* query/ turns the text of the flags into a plan, without looking at a file.
 *
 * The plan of a run: which rows, grouped by what, and what is counted in each group. It is made once, and all threads
 * share it. scan/ binds it to each file's columns and types. */
#ifndef HC_ENGINE_QUERY_PLAN_H
#define HC_ENGINE_QUERY_PLAN_H

#include "engine/query/condition.h"
#include "engine/query/warnings.h"

/* docs/having.md states these. */
enum {
    HC_MOST_TERMS = 30,
    HC_FOLLOWED_PRECISION = 16
};

typedef enum {
    HC_COUNT_ROWS,     /* count(*) */
    HC_COUNT_DISTINCT, /* count(DISTINCT KEY) */
    HC_ANY_ROW         /* any(TEST), which is read as count(*) FILTER (WHERE TEST) > 0 */
} hc_term_kind;

/* A count over one ID's rows, compared with a number. */
typedef struct {
    hc_term_kind kind;
    const char *key_text;         /* as typed */
    hc_key key;                   /* of HC_COUNT_DISTINCT, */
    const hc_expression *counted; /* and the same with its bucket applied */
    hc_condition filter;          /* its root is NULL if all rows count */
    unsigned outcomes;            /* those that pass, of the count beside the number: HC_LESS, HC_EQUAL, HC_GREATER */
    double number;

    size_t column;    /* of HC_COUNT_DISTINCT: `counted` among the plan's columns */
    size_t selection; /* the filter's among the plan's */
} hc_term;

typedef struct {
    const char *flag;   /* "-c" or "--key" */
    const char *text;   /* as typed */
    const char *name;   /* after AS, or else the text; a lone column's has no quotes */
    const char *source; /* the name that it would have without FILTER, HAVING and AS */
    const hc_expression *parts[HC_MOST_KEYS];
    size_t part_count;
    bool is_tuple;
    hc_condition filter; /* its root is NULL without FILTER */
    hc_node *having;     /* or NULL. Each leaf's `number` is that of its term */
    hc_term *terms;
    size_t term_count;

    size_t first_column; /* of its parts, among the plan's columns */
} hc_metric;

#define HC_ALL_ROWS SIZE_MAX

typedef struct {
    const hc_expression *expression;
    size_t selection; /* of the rows in which it is needed, or HC_ALL_ROWS */
} hc_planned_column;

typedef struct {
    hc_expressions expressions; /* owns all that the rest points to */
    hc_condition filter;        /* --where */
    hc_key keys[HC_MOST_KEYS];
    size_t key_count;
    hc_names key_names; /* as sketches store them */
    hc_metric *metrics; /* those of -c, then those of --key */
    size_t metric_count;
    hc_names metric_names;
    bool all_columns;

    /* What a sink gets of the rows that pass the filter. The columns are the metrics' parts, the keys from `first_key`
     * on, and then those of the terms. The selections are one for each metric, and then those of the terms. */
    hc_planned_column *columns;
    size_t column_count;
    size_t first_key;
    const hc_condition **selections;
    size_t selection_count;

    /* The sketches, whose shapes have no budget yet. */
    hc_shape shape;
    hc_shape followed_shape; /* of the IDs of a metric with HAVING */
    const char *zone;        /* empty for UTC */
    bool may_be_saved;
    hc_resources resources;

    /* How the inputs are found and read. */
    hc_listing_options listing;
    hc_read_options reading;
    hc_read_options quiet_reading; /* for a look at a file's columns */
    hc_identifier identifier;      /* for each thread to copy */
    hc_names named_columns;        /* all that the flags name */
    hc_readings readings;
    bool may_map;
    bool missing_as_null;
    bool columns_exist; /* other partitions have had them, so this one may lack some */
    hc_progress_callback *on_progress;
    void *progress_context;
    hc_warnings warnings;
} hc_plan;

/* The options must outlive the plan. `*plan` is NULL after a failure. */
hc_status hc_plan_create(const hc_options *options, hc_plan **plan, hc_error *error);
void hc_plan_destroy(hc_plan *plan);
HC_DEFINE_OWNED(hc_plan)

/* Whether the flags leave it to the first input to say which columns are counted. */
static inline bool hc_plan_lacks_columns(const hc_plan *plan)
{
    return plan->all_columns || !plan->metric_count;
}

/* Completes such a plan, before any thread has it: a metric for each of the columns, ahead of the tuples. */
hc_status hc_plan_add_columns(hc_plan *plan, const hc_names *columns, hc_error *error);

/* The first metric that has a HAVING, or NULL. */
const hc_metric *hc_plan_having(const hc_plan *plan);
/* For a use other than a report. They say what to store in its place. */
hc_status hc_fail_having(const char *metric, hc_error *error);
hc_status hc_plan_refuse_having(const hc_plan *plan, hc_error *error);
bool hc_plan_has_tuples(const hc_plan *plan);
/* A name for an input's only column if it has none, as a bare array has not. */
const char *hc_plan_default_column(const hc_plan *plan);

#endif
