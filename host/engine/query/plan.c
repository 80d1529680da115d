#include "engine/query/plan.h"

#include <assert.h>
#include <stdlib.h>

#include "engine/query/functions/functions.h"
#include "engine/query/parser/parser.h"

enum {
    LEAST_MEMORY_PER_MAPPED_COLUMN = 16 << 20
};

static hc_status add_metrics(hc_plan *plan, const hc_names *texts, bool are_tuples, hc_error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        HC_TRY(hc_grow_array(&plan->metrics, plan->metric_count, sizeof(hc_metric), error));
        HC_TRY(hc_metric_parse(texts->items[i], are_tuples, plan->identifier.rule, &plan->expressions,
                               &plan->metrics[plan->metric_count++], error));
    }
    return HC_OK;
}

static hc_status add_keys(hc_plan *plan, const hc_names *texts, hc_error *error)
{
    HC_TRY(hc_check_keys(texts, error));
    for (; plan->key_count < texts->count; plan->key_count++) {
        hc_key *key = &plan->keys[plan->key_count];
        HC_TRY(hc_key_parse(texts->items[plan->key_count], &plan->expressions, key, error));
        HC_TRY(hc_add_stored_key(&plan->key_names, key, error));
    }
    return hc_check_keys(&plan->key_names, error);
}

static hc_status add_selection(hc_plan *plan, const hc_condition *filter, hc_error *error)
{
    HC_TRY(hc_grow_array(&plan->selections, plan->selection_count, sizeof(void *), error));
    plan->selections[plan->selection_count++] = filter;
    return HC_OK;
}

static hc_status add_column(hc_plan *plan, const hc_expression *expression, size_t selection, hc_error *error)
{
    HC_TRY(hc_grow_array(&plan->columns, plan->column_count, sizeof *plan->columns, error));
    plan->columns[plan->column_count++] = (hc_planned_column){expression, selection};
    return HC_OK;
}

static hc_status lay_out_terms(hc_plan *plan, hc_metric *metric, hc_error *error)
{
    for (size_t i = 0; i < metric->term_count; i++) {
        hc_term *term = &metric->terms[i];
        term->selection = plan->selection_count;
        term->column = plan->column_count;
        HC_TRY(add_selection(plan, &term->filter, error));
        if (term->counted)
            HC_TRY(add_column(plan, term->counted, term->selection, error));
    }
    return HC_OK;
}

/* Numbers the columns and the selections of a batch. */
static hc_status lay_out(hc_plan *plan, hc_error *error)
{
    plan->column_count = plan->selection_count = 0;
    hc_names_free(&plan->metric_names);
    for (size_t i = 0; i < plan->metric_count; i++) {
        hc_metric *metric = &plan->metrics[i];
        metric->first_column = plan->column_count;
        HC_TRY(hc_names_add(&plan->metric_names, hc_view_of(metric->name), error));
        HC_TRY(add_selection(plan, &metric->filter, error));
        for (size_t part = 0; part < metric->part_count; part++)
            HC_TRY(add_column(plan, metric->parts[part], i, error));
    }
    plan->first_key = plan->column_count;
    for (size_t i = 0; i < plan->key_count; i++)
        HC_TRY(add_column(plan, plan->keys[i].expression, HC_ALL_ROWS, error));
    for (size_t i = 0; i < plan->metric_count; i++)
        HC_TRY(lay_out_terms(plan, &plan->metrics[i], error));
    return HC_OK;
}

static uint8_t use_beside_text(hc_view text)
{
    for (size_t at = 0; at < text.size; at++)
        if (text.data[at] >= 0x80)
            return HC_USE_AS_UTF8;
    return 0;
}

static uint8_t use_beside_literals(const hc_expression *expression)
{
    uint8_t use = expression->kind == HC_LITERAL ? use_beside_text(expression->value) : 0;
    for (size_t i = 0; i < expression->argument_count; i++)
        use |= use_beside_literals(expression->arguments[i]);
    return use;
}

/* What a call asks of all its arguments. A parameter that must be a literal is something to look for in them. */
static uint8_t use_by_call(const hc_expression *call)
{
    const hc_function *function = call->function;
    bool compares =
        function == &hc_equality_function || function == &hc_order_function || hc_parameter_at(function, 1).is_literal;
    return (function->passes_values ? call->use : call->use & HC_USE_AS_UTF8) |
           (compares ? use_beside_literals(call) : 0);
}

static uint8_t use_by_predicate(const hc_predicate *predicate)
{
    uint8_t use = predicate->key.bucket != HC_BUCKET_NONE ? HC_USE_AS_QUANTITY : 0;
    for (size_t i = 0; i < predicate->count; i++) {
        hc_view text = hc_buffer_view(&predicate->constants[i].text);
        if (hc_asks_for_order(predicate) && text.size &&
            hc_is_digit(text.data[text.size > 1 && strchr("+-.", *text.data)]))
            use |= HC_USE_AS_QUANTITY;
        use |= use_beside_text(text);
    }
    return use;
}

static hc_status prepare_condition(hc_plan *plan, hc_condition *condition, const hc_options *options, hc_error *error)
{
    for (size_t i = 0; i < condition->predicate_count; i++) {
        const hc_predicate *predicate = condition->predicates[i];
        plan->expressions.items[predicate->key.expression->number]->use |= use_by_predicate(predicate);
    }
    return condition->root ? hc_condition_prepare(condition, options, NULL, error) : HC_OK;
}

static hc_status prepare_conditions(hc_plan *plan, const hc_options *options, hc_error *error)
{
    HC_TRY(prepare_condition(plan, &plan->filter, options, error));
    for (size_t index = 0; index < plan->metric_count; index++) {
        hc_metric *metric = &plan->metrics[index];
        HC_TRY(prepare_condition(plan, &metric->filter, options, error));
        for (size_t i = 0; i < metric->term_count; i++)
            HC_TRY(prepare_condition(plan, &metric->terms[i].filter, options, error));
    }
    return HC_OK;
}

/* Calls come after their arguments, so one pass from the end carries each use down to the columns. */
static hc_status prepare_expressions(hc_plan *plan, hc_error *error)
{
    hc_expression **all = plan->expressions.items;
    for (hc_key *key = plan->keys; key < plan->keys + plan->key_count; key++) {
        key->reading = hc_reading_of_expression(&plan->readings, key->expression);
        all[key->expression->number]->use |= key->bucket != HC_BUCKET_NONE ? HC_USE_AS_QUANTITY : 0;
    }
    for (size_t i = plan->expressions.count; i-- > 0;) {
        hc_expression *call = all[i];
        hc_give_readings(call, &plan->readings);
        uint8_t use = call->argument_count ? use_by_call(call) : 0;
        for (size_t place = 0; place < call->argument_count; place++)
            all[call->arguments[place]->number]->use |= hc_parameter_at(call->function, place).use | use;
    }
    for (size_t i = 0; i < plan->expressions.count; i++)
        if (all[i]->kind == HC_COLUMN)
            HC_TRY(hc_names_add(&plan->named_columns, all[i]->value, error));
    return HC_OK;
}

static void take_settings(hc_plan *plan, const hc_options *options)
{
    plan->all_columns = options->all_columns;
    plan->zone = hc_options_zone(options);
    plan->may_be_saved = !options->saves_nothing;
    plan->resources = hc_options_resources(options);
    plan->listing = hc_options_for_listing(options);
    plan->reading = hc_options_for_reading(options, hc_warnings_start(&plan->warnings, options));
    plan->identifier = hc_options_identifier(options);
    /* Mapped pages are resident too, some megabytes for each column and thread, and no budget knows of them. */
    plan->may_map = options->may_map &&
                    options->memory / LEAST_MEMORY_PER_MAPPED_COLUMN >=
                        plan->reading.threads * (options->columns.count + options->by.count + options->where.count + 1);
    plan->missing_as_null = options->missing_as_null;
    plan->columns_exist = options->columns_exist;
    plan->on_progress = options->on_progress;
    plan->progress_context = options->progress_context;
}

static hc_status find_followed_shape(hc_options options, hc_shape *shape, hc_error *error)
{
    options.profile = HC_HASH_PHILOX;
    if (options.kind != HC_KIND_EXACT) {
        options.kind = HC_KIND_KMV;
        if (options.precision == HC_UNSET && !(options.wanted_error > 0))
            options.precision = HC_FOLLOWED_PRECISION;
    }
    return hc_options_shape(&options, shape, error);
}

static hc_status build(hc_plan *plan, const hc_options *options, hc_error *error)
{
    if (options->all_columns && options->columns.count)
        return hc_fail(error, HC_BAD_USAGE, "give -c or --all-columns, not both");
    HC_TRY(hc_options_shape(options, &plan->shape, error));
    take_settings(plan, options);
    HC_TRY(add_metrics(plan, &options->columns, false, error));
    HC_TRY(add_metrics(plan, &options->tuples, true, error));
    if (hc_plan_having(plan))
        HC_TRY(find_followed_shape(*options, &plan->followed_shape, error));
    HC_TRY(add_keys(plan, &options->by, error));
    HC_TRY(hc_condition_parse(&options->where, plan->identifier.rule, &plan->expressions, &plan->filter, error));
    HC_TRY(hc_readings_load(options, NULL, &plan->readings, error));
    HC_TRY(prepare_conditions(plan, options, error));
    HC_TRY(prepare_expressions(plan, error));
    plan->reading.wanted = hc_plan_lacks_columns(plan) ? NULL : &plan->named_columns;
    plan->quiet_reading = plan->reading;
    plan->quiet_reading.warner = (hc_warner){0};
    HC_TRY(lay_out(plan, error));
    return hc_names_refuse_repeats(&plan->metric_names, "column", error);
}

hc_status hc_plan_create(const hc_options *options, hc_plan **plan, hc_error *error)
{
    *plan = calloc(1, sizeof **plan);
    hc_status status = *plan ? build(*plan, options, error) : hc_fail_no_memory(error);
    if (status != HC_OK) {
        hc_plan_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void hc_plan_destroy(hc_plan *plan)
{
    if (!plan)
        return;
    for (size_t i = 0; i < plan->metric_count; i++)
        hc_metric_free(&plan->metrics[i]);
    free(plan->metrics);
    free(plan->columns);
    free(plan->selections);
    hc_condition_free(&plan->filter);
    hc_names_free(&plan->key_names);
    hc_names_free(&plan->metric_names);
    hc_names_free(&plan->named_columns);
    hc_expressions_free(&plan->expressions);
    hc_readings_free(&plan->readings);
    free(plan);
}

hc_status hc_plan_add_columns(hc_plan *plan, const hc_names *columns, hc_error *error)
{
    assert(hc_plan_lacks_columns(plan) && columns->count);
    size_t tuples = plan->metric_count;
    hc_metric *metrics = HC_TRY_ALLOC(calloc(columns->count + tuples, sizeof *metrics), error);
    if (tuples)
        memcpy(metrics + columns->count, plan->metrics, tuples * sizeof *metrics);
    free(plan->metrics);
    plan->metrics = metrics;
    plan->metric_count += columns->count;
    plan->all_columns = false;
    for (size_t i = 0; i < columns->count; i++) {
        hc_expression *column;
        HC_TRY(hc_expressions_append(&plan->expressions, (hc_expression){.kind = HC_COLUMN},
                                     hc_view_of(columns->items[i]), &column, error));
        const char *name = column->text;
        column->typed_in = (hc_flag_text){"-c", name};
        metrics[i] =
            (hc_metric){.flag = "-c", .text = name, .name = name, .source = name, .parts = {column}, .part_count = 1};
    }
    HC_TRY(lay_out(plan, error));
    /* Without tuples a repeat is the file's doing, and its error names the file. */
    return tuples ? hc_names_refuse_repeats(&plan->metric_names, "column", error) : HC_OK;
}

bool hc_plan_has_tuples(const hc_plan *plan)
{
    return plan->metric_count && plan->metrics[plan->metric_count - 1].is_tuple;
}

const char *hc_plan_default_column(const hc_plan *plan)
{
    return plan->named_columns.count && plan->metric_count && !plan->metrics->is_tuple ? plan->named_columns.items[0]
                                                                                       : "id";
}

const hc_metric *hc_plan_having(const hc_plan *plan)
{
    for (size_t i = 0; i < plan->metric_count; i++)
        if (plan->metrics[i].having)
            return &plan->metrics[i];
    return NULL;
}

hc_status hc_fail_having(const char *metric, hc_error *error)
{
    return hc_fail(
        error, HC_BAD_USAGE,
        "'%s': HAVING needs all of an ID's rows at once, so such a metric can be counted and reported, but not saved, "
        "sharded, merged or compared\n"
        "  Store the plain metric with --sketch kmv -p 16, --by the keys that it tests, and give the HAVING to report",
        hc_show_name(metric).text);
}

hc_status hc_plan_refuse_having(const hc_plan *plan, hc_error *error)
{
    return hc_plan_having(plan) ? hc_fail_having(hc_plan_having(plan)->text, error) : HC_OK;
}
