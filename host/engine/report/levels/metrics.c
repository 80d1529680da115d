/* A report's metrics: the stored ones that -c picks, each perhaps with a FILTER on stored keys, a HAVING and a new
 * name. */
#include <stdlib.h>

#include "base/memory/states.h"
#include "base/parallel.h"
#include "engine/query/parser/parser.h"
#include "engine/report/rows/having.h"

enum {
    GROUPS_PER_TASK = 1 << 12
};

static hc_status find_column(const hc_names *columns, const char *name, size_t *column, hc_error *error)
{
    size_t matches = hc_names_match(columns, hc_view_of(name), column);
    if (matches == 1)
        return HC_OK;
    hc_error_set(error, "the sketches have %s metric '%s'\n  Their metrics:", matches ? "more than one" : "no",
                 hc_show_name(name).text);
    hc_error_append_names(error, columns);
    return HC_BAD_INPUT;
}

typedef struct {
    const hc_level *root;
    hc_group_filter *filter;
    uint8_t *passes;
} group_test;

static hc_status test_groups(void *context, size_t task, size_t thread, hc_error *error)
{
    (void)thread;
    const group_test *self = context;
    HC_SCOPED(hc_buffer) scratch = {0};
    size_t end = hc_task_end(self->root->group_count, GROUPS_PER_TASK, task);
    for (size_t group = task * GROUPS_PER_TASK; group < end; group++) {
        bool passes = false;
        HC_TRY(hc_group_filter_test(self->filter, hc_level_key(self->root, group), &scratch, &passes, error));
        self->passes[group] = passes;
    }
    return HC_OK;
}

static hc_status apply_filter(hc_question *question, hc_stored_metric *metric, hc_error *error)
{
    size_t groups = question->root.group_count;
    void *passes;
    HC_TRY(hc_state_take(&question->budget, groups, &passes, error));
    metric->passes = passes;
    group_test self = {&question->root, NULL, passes};
    const hc_metric *parsed = metric->parsed;
    HC_TRY(hc_group_filter_bind_metric(question->filter, (hc_flag_text){parsed->flag, parsed->text},
                                       parsed->filter.root->text, &self.filter, error));
    hc_status status =
        hc_parallel_for(question->source.threads, hc_task_count(groups, GROUPS_PER_TASK), test_groups, &self, error);
    hc_group_filter_destroy(self.filter);
    return status;
}

/* A stored name is taken whole, even if it has a FILTER of its own. A comma can only mean a tuple. */
static hc_status pick(hc_question *question, const char *text, hc_stored_metric *metric, hc_error *error)
{
    const hc_sketches *sketches = question->sketches;
    *metric = (hc_stored_metric){.name = text, .column = hc_names_find(&sketches->columns, text)};
    if (metric->column != SIZE_MAX)
        return HC_OK;
    hc_metric *parsed = HC_TRY_ALLOC(metric->parsed = calloc(1, sizeof *parsed), error);
    hc_status status = hc_metric_parse(text, false, sketches->id_rule, &question->expressions, parsed, error);
    if (status == HC_BAD_USAGE && strchr(text, ',')) {
        hc_metric_free(parsed);
        hc_error ignored;
        if (hc_metric_parse(text, true, sketches->id_rule, &question->expressions, parsed, &ignored) == HC_OK)
            status = HC_OK;
    }
    HC_TRY(status);
    HC_TRY(find_column(&sketches->columns, parsed->source, &metric->column, error));
    metric->name = parsed->name;
    return parsed->filter.root ? apply_filter(question, metric, error) : HC_OK;
}

static void free_metric(hc_question *question, hc_stored_metric *metric)
{
    hc_having_destroy(metric->having);
    if (metric->parsed)
        hc_metric_free(metric->parsed);
    free(metric->parsed);
    hc_state_free(&question->budget, metric->passes, question->root.group_count);
}

void hc_question_free_metrics(hc_question *question)
{
    for (size_t i = 0; i < question->source.metric_count; i++)
        free_metric(question, &question->metrics[i]);
    free(question->metrics);
}

hc_status hc_question_metric_names(const hc_question *question, hc_names *names, hc_error *error)
{
    for (size_t i = 0; i < question->source.metric_count; i++)
        HC_TRY(hc_names_add(names, hc_view_of(question->metrics[i].name), error));
    return HC_OK;
}

static hc_status refuse_repeats(const hc_question *question, hc_error *error)
{
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_question_metric_names(question, &names, error));
    return hc_names_refuse_repeats(&names, "metric", error);
}

/* A program may give a report the options of its count, so the tuples of "key" are picked too. */
hc_status hc_question_pick_metrics(hc_question *question, const hc_options *options, hc_error *error)
{
    const hc_names *columns = &options->columns;
    const hc_names *tuples = &options->tuples;
    size_t count = columns->count + tuples->count;
    if (!count || options->all_columns)
        return HC_OK;
    hc_question_free_metrics(question);
    question->source.metric_count = 0;
    question->source.metrics = question->metrics = calloc(count, sizeof *question->metrics);
    if (!question->metrics)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < count; i++)
        HC_TRY(pick(question, i < columns->count ? columns->items[i] : tuples->items[i - columns->count],
                    &question->metrics[question->source.metric_count++], error));
    return refuse_repeats(question, error);
}
