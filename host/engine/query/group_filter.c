#include "engine/query/group_filter.h"

#include <stdlib.h>

#include "engine/query/functions/stored_keys.h"
#include "engine/query/parser/parser.h"

struct hc_group_filter {
    hc_expressions expressions;
    hc_condition condition;
    hc_time_tests split; /* --where; without a key of time, all its tests are among the others */
    hc_flag_text metric; /* whose FILTER it is, or zeros */
    const hc_options *options;
    hc_stored_keys stored; /* borrowed, and only for binding */
    hc_names keys;
    bool regroups; /* the stored zone is UTC, and another is asked for */
    hc_stored_time times[HC_MOST_KEYS];
    size_t *parts;                 /* for each predicate, the stored key that it tests */
    hc_stored_argument *arguments; /* of the calls that are worked out */
    size_t argument_count;
    bool computes;
    uint32_t doubted_keys; /* a bit for each tested one, if timestamps are in doubt */
};

typedef struct {
    const size_t *parts;
    hc_subject subjects[HC_MOST_KEYS];
    hc_subject *computed; /* by predicate */
} group;

static hc_key key_at(const hc_group_filter *filter, size_t index)
{
    return hc_parse_labelled_key(hc_view_of(filter->keys.items[index]));
}

/* A stored key goes by its heading, and by the text of its expression. */
static hc_view name_at(const hc_group_filter *filter, size_t index, bool by_heading)
{
    hc_key key = key_at(filter, index);
    return by_heading ? key.name : key.column;
}

/* Which stored key can give the wanted one: itself, or a finer bucket of it. A heading alone means the stored bucket.
 */
static bool find_named(const hc_group_filter *filter, hc_view name, bool by_heading, hc_key *wanted, size_t *part,
                       bool *has_name)
{
    hc_view names[HC_MOST_KEYS];
    for (size_t i = 0; i < filter->keys.count; i++)
        names[i] = name_at(filter, i, by_heading);
    size_t first;
    if (!hc_match_name(name, names, filter->keys.count, &first))
        return false;
    *has_name = true;
    hc_key stored = key_at(filter, first);
    if (by_heading && wanted->bucket == HC_BUCKET_NONE && stored.bucket != HC_BUCKET_NONE &&
        (stored.is_named || stored.bucket > HC_BUCKET_MONTH)) {
        *part = first;
        wanted->column = stored.is_named ? stored.column : wanted->column;
        wanted->bucket = stored.is_named ? stored.bucket : HC_BUCKET_NONE;
        wanted->is_named |= stored.is_named;
        return true;
    }
    for (*part = 0; *part < filter->keys.count; ++*part)
        if (hc_view_equals(names[*part], names[first]) && (!by_heading || key_at(filter, *part).is_named) &&
            hc_bucket_nests(key_at(filter, *part).bucket, wanted->bucket))
            return true;
    return false;
}

static hc_status fail_no_key(const hc_group_filter *filter, const hc_key *wanted, bool has_name, hc_error *error)
{
    hc_error_set(error, "the sketches have no key '%s%s%s'\n  Their keys:", hc_show(wanted->column).text,
                 wanted->bucket == HC_BUCKET_NONE ? "" : ":", hc_bucket_name(wanted->bucket));
    hc_error_append_names(error, &filter->keys);
    if (has_name && wanted->bucket >= HC_BUCKET_MONTH)
        hc_error_append(error, "\n  A week can lie in two months, so these need sketches by day or by hour");
    else if (has_name)
        hc_error_append(error, "\n  Ask for the stored bucket, or a coarser one");
    return HC_BAD_INPUT;
}

/* The very text that a count was given, such as `lower(cc) AS country`, finds the key that it has made. */
static hc_status find_part_for(const hc_group_filter *filter, hc_key *wanted, size_t *part, hc_error *error)
{
    bool has_name = false;
    if (!find_named(filter, wanted->column, true, wanted, part, &has_name) &&
        !find_named(filter, wanted->column, false, wanted, part, &has_name) &&
        (has_name || !wanted->is_named || wanted->bucket ||
         !find_named(filter, wanted->name, false, wanted, part, &has_name)))
        return fail_no_key(filter, wanted, has_name, error);
    if (filter->regroups && key_at(filter, *part).bucket > HC_BUCKET_HOUR)
        return hc_fail(error, HC_BAD_INPUT,
                       "the key '%s' is stored in UTC, and only hours can be regrouped into %s\n"
                       "  Count again with that --time-zone",
                       hc_show_name(filter->keys.items[*part]).text,
                       hc_show_name(hc_options_zone(filter->options)).text);
    return HC_OK;
}

/* A call that was itself a key of the count is read from there. Any other is worked out from its arguments. */
static hc_status bind_arguments(hc_group_filter *filter, const hc_expression *expression, hc_error *error)
{
    if (expression->kind == HC_LITERAL)
        return HC_OK;
    bool is_call = expression->kind == HC_CALL;
    hc_stored_argument argument = {expression, {.column = expression->value, .bucket = expression->bucket}};
    if (!is_call || expression->function->name || expression->function == &hc_bucket_function) {
        hc_status status = find_part_for(filter, &argument.key, &argument.part, error);
        if (status == HC_OK) {
            HC_TRY(hc_grow_array(&filter->arguments, filter->argument_count, sizeof argument, error));
            filter->arguments[filter->argument_count++] = argument;
        }
        if (status == HC_OK || !expression->argument_count)
            return status;
    }
    for (size_t i = 0; i < expression->argument_count; i++)
        HC_TRY(bind_arguments(filter, expression->arguments[i], error));
    return HC_OK;
}

/* Finds the stored key, or else those from which it can be worked out. */
static hc_status bind_key(hc_group_filter *filter, hc_key *key, size_t *part, hc_error *error)
{
    const hc_expression *wanted = key->expression;
    bool may_be_stored = !wanted || wanted->kind != HC_CALL || wanted->function->name;
    hc_status status = may_be_stored ? find_part_for(filter, key, part, error) : HC_BAD_INPUT;
    if (status == HC_OK || !wanted || !wanted->argument_count)
        return status;
    *part = HC_COMPUTED;
    return bind_arguments(filter, wanted, error);
}

static hc_status bind_predicates(hc_group_filter *filter, hc_error *error)
{
    const hc_condition *condition = &filter->condition;
    HC_TRY_ALLOC(filter->parts = calloc(condition->predicate_count + 1, sizeof *filter->parts), error);
    for (size_t i = 0; i < filter->keys.count; i++)
        HC_TRY(hc_refuse_bare_word(&filter->expressions, key_at(filter, i).name, error));
    for (size_t i = 0; i < condition->predicate_count; i++) {
        HC_TRY(bind_key(filter, &condition->predicates[i]->key, &filter->parts[i], error));
        filter->computes |= filter->parts[i] == HC_COMPUTED;
    }
    return HC_OK;
}

static hc_status find_asked(hc_group_filter *filter, const char *text, hc_key *key, size_t *part, hc_error *error)
{
    size_t same = hc_names_find(&filter->keys, text);
    if (same != SIZE_MAX) {
        *key = hc_parse_key(hc_view_of(filter->keys.items[same]));
        *key = key->is_named ? key_at(filter, same) : *key;
    } else {
        HC_TRY(hc_expressions_keep(&filter->expressions, hc_view_of(text), &text, error));
        HC_TRY(hc_key_parse(text, &filter->expressions, key, error));
    }
    return bind_key(filter, key, part, error);
}

static void give_readings(hc_group_filter *filter)
{
    for (size_t i = 0; i < filter->expressions.count; i++)
        hc_give_readings(filter->expressions.items[i], &filter->condition.readings);
    for (size_t i = 0; i < filter->argument_count; i++)
        filter->arguments[i].key.reading = hc_reading_of(&filter->condition.readings, filter->arguments[i].key.column);
    filter->doubted_keys = hc_group_filter_doubts_timestamps(filter) ? hc_group_filter_tested_keys(filter) : 0;
}

hc_status hc_group_filter_find(hc_group_filter *filter, const char *text, hc_key_source *source, hc_error *error)
{
    *source = (hc_key_source){.filter = filter};
    hc_key *key = &source->key;
    HC_TRY(find_asked(filter, text, key, &source->part, error));
    if (source->part == HC_COMPUTED) {
        give_readings(filter);
        key->reading = hc_reading_of_expression(&filter->condition.readings, key->expression);
    } else {
        key->reading = hc_reading_of(&filter->condition.readings, key->column);
        source->stored = filter->times[source->part];
    }
    return HC_OK;
}

/* The stored keys that are buckets of the same column as the asked one, or that column itself. */
static hc_status split_at_time(hc_group_filter *filter, hc_view asked, const char *asker, hc_error *error)
{
    const char *text;
    hc_key_source source;
    HC_TRY(hc_expressions_keep(&filter->expressions, asked, &text, error));
    HC_TRY(find_asked(filter, text, &source.key, &source.part, error));
    hc_key times[HC_MOST_KEYS + 1] = {source.key};
    size_t count = 1;
    for (size_t i = 0; source.part != HC_COMPUTED && i < filter->keys.count; i++)
        if (hc_view_equals(key_at(filter, i).column, key_at(filter, source.part).column))
            times[count++] = key_at(filter, i);
    return hc_time_tests_split(&filter->options->where, times, count, asker, &filter->split, error);
}

static hc_status split_where(hc_group_filter *filter, hc_error *error)
{
    const hc_options *options = filter->options;
    if (options->where.count && options->cohort_key) {
        HC_TRY(split_at_time(filter, hc_view_of(options->cohort_key), "retention", error));
        if (!filter->split.texts.count)
            return HC_OK;
        return hc_fail(error, HC_BAD_USAGE, "--where '%s': name the time as --by does, which has '%s'",
                       hc_show_name(filter->split.texts.items[0]).text, hc_show_name(options->cohort_key).text);
    }
    if (!options->where.count || !options->window.count)
        return hc_names_add_all(&filter->split.others, &options->where, error);
    hc_window window;
    HC_TRY(hc_window_parse(options->window.items[0], &window, error));
    /* The step may be a name that --by gives. */
    for (size_t i = 0; i < options->by.count; i++) {
        hc_key key;
        HC_TRY(hc_key_parse(options->by.items[i], &filter->expressions, &key, error));
        if (key.is_named && hc_loosely_equals(key.name, window.step))
            return split_at_time(filter, hc_view_of(options->by.items[i]), "--window", error);
    }
    return split_at_time(filter, window.step, "--window", error);
}

static hc_status bind_keys(hc_group_filter *filter, hc_stored_keys keys, hc_error *error)
{
    const hc_options *options = filter->options;
    const char *zone = options->time_zone.count ? hc_options_zone(options) : keys.zone;
    filter->regroups = strcmp(zone, keys.zone) != 0;
    if (filter->regroups && *keys.zone)
        return hc_fail(error, HC_BAD_INPUT,
                       "the sketches are in the time zone %s, and only those in UTC can be regrouped\n"
                       "  Leave out --time-zone, or count again with it",
                       hc_show_name(keys.zone).text);
    HC_TRY(hc_names_add_all(&filter->keys, keys.names, error));
    for (size_t i = 0; i < keys.names->count; i++) {
        hc_bucket bucket = hc_parse_key(hc_view_of(keys.names->items[i])).bucket;
        filter->times[i] = (hc_stored_time){bucket, filter->regroups && bucket == HC_BUCKET_HOUR};
    }
    if (!filter->metric.text)
        HC_TRY(split_where(filter, error));
    HC_TRY(hc_time_tests_prepare(&filter->split, options, zone, error));
    HC_TRY(hc_condition_parse(&filter->split.others, keys.rule, &filter->expressions, &filter->condition, error));
    for (size_t i = 0; filter->metric.text && i < filter->condition.predicate_count; i++)
        filter->condition.predicates[i]->typed_in = filter->metric;
    HC_TRY(bind_predicates(filter, error));
    HC_TRY(hc_condition_prepare(&filter->condition, options, zone, error));
    give_readings(filter);
    return HC_OK;
}

static hc_status create(const hc_options *options, hc_flag_text metric, hc_view test, hc_stored_keys keys,
                        hc_group_filter **filter, hc_error *error)
{
    HC_TRY_ALLOC(*filter = calloc(1, sizeof **filter), error);
    (*filter)->options = options;
    (*filter)->metric = metric;
    (*filter)->stored = keys;
    hc_status status = metric.text ? hc_names_add(&(*filter)->split.others, test, error) : HC_OK;
    if (status == HC_OK)
        status = bind_keys(*filter, keys, error);
    if (status != HC_OK) {
        hc_group_filter_destroy(*filter);
        *filter = NULL;
    }
    return status;
}

hc_status hc_group_filter_bind(const hc_options *options, hc_stored_keys keys, hc_group_filter **filter,
                               hc_error *error)
{
    return create(options, (hc_flag_text){0}, (hc_view){0}, keys, filter, error);
}

hc_status hc_group_filter_bind_metric(const hc_group_filter *where, hc_flag_text metric, hc_view test,
                                      hc_group_filter **filter, hc_error *error)
{
    return create(where->options, metric, test, where->stored, filter, error);
}

const hc_time_tests *hc_group_filter_time_tests(const hc_group_filter *filter)
{
    return &filter->split;
}

bool hc_group_filter_is_empty(const hc_group_filter *filter)
{
    return !filter->condition.root;
}

void hc_group_filter_destroy(hc_group_filter *filter)
{
    if (!filter)
        return;
    hc_condition_free(&filter->condition);
    hc_time_tests_free(&filter->split);
    hc_names_free(&filter->keys);
    hc_expressions_free(&filter->expressions);
    free(filter->parts);
    free(filter->arguments);
    free(filter);
}

uint32_t hc_group_filter_tested_keys(const hc_group_filter *filter)
{
    uint32_t keys = 0;
    for (size_t i = 0; i < filter->condition.predicate_count; i++)
        keys |= filter->parts[i] == HC_COMPUTED ? 0 : UINT32_C(1) << filter->parts[i];
    for (size_t i = 0; i < filter->argument_count; i++)
        keys |= UINT32_C(1) << filter->arguments[i].part;
    return keys;
}

/* Sketches do not record whether a timestamp had a zone, and hold one that had none as if it were in UTC. */
bool hc_group_filter_doubts_timestamps(const hc_group_filter *filter)
{
    return filter->options->data_zone.count ? filter->condition.readings.data_zone != NULL : filter->regroups;
}

hc_status hc_group_filter_check_zone(const hc_group_filter *filter, size_t part, hc_view form, hc_error *error)
{
    if (!form.size || form.data[0] != HC_TAG_INSTANT || !hc_group_filter_doubts_timestamps(filter))
        return HC_OK;
    return hc_fail(error, HC_BAD_USAGE,
                   "the key '%s' holds timestamps, and the sketches do not record whether they had a zone\n"
                   "  If they had one, or were in UTC: --data-zone UTC\n"
                   "  If they were local times: count again by a bucket or by timestamp(), with --data-zone",
                   hc_show_name(filter->keys.items[part]).text);
}

static const hc_subject *find_part(const void *context, const hc_node *node)
{
    const group *tested = context;
    size_t part = tested->parts[node->number];
    return part == HC_COMPUTED ? &tested->computed[node->number] : &tested->subjects[part];
}

static hc_status read_subjects(const hc_group_filter *filter, hc_view key, hc_subject *subjects, hc_error *error)
{
    for (size_t i = 0; i < filter->keys.count; i++)
        subjects[i] = (hc_subject){.form = hc_key_take_part(&key), .type = HC_TYPE_TEXT, .stored = filter->times[i]};
    for (size_t i = 0; filter->doubted_keys && i < filter->keys.count; i++)
        if (filter->doubted_keys >> i & 1)
            HC_TRY(hc_group_filter_check_zone(filter, i, subjects[i].form, error));
    return HC_OK;
}

static hc_status set_arguments(const hc_group_filter *filter, const hc_subject *subjects, hc_constants *constants,
                               hc_error *error)
{
    constants->expressions = &filter->expressions;
    constants->identifier.rule = filter->condition.rule;
    HC_TRY(hc_constants_reset(constants, error));
    for (size_t i = 0; i < filter->argument_count; i++)
        HC_TRY(hc_constants_set_key(constants, &filter->arguments[i], &subjects[filter->arguments[i].part], error));
    return HC_OK;
}

hc_status hc_key_source_compute(const hc_key_source *source, hc_view key, hc_constants *constants, hc_view *form,
                                hc_error *error)
{
    hc_subject subjects[HC_MOST_KEYS], result;
    HC_TRY(read_subjects(source->filter, key, subjects, error));
    HC_TRY(set_arguments(source->filter, subjects, constants, error));
    HC_TRY(hc_constants_subject(constants, source->key.expression, &result, error));
    *form = result.form;
    return HC_OK;
}

/* Functions get a stored value as its label, from which only these types come back as they were. */
static hc_key_type type_of(const hc_group_filter *filter, const hc_expression *expression, const hc_key_type *stored)
{
    for (const hc_stored_argument *each = filter->arguments; each < filter->arguments + filter->argument_count; each++)
        if (each->expression == expression) {
            hc_key_kind kind = stored[each->part].kind;
            bool comes_back = kind != HC_KEY_REAL && kind != HC_KEY_TIME && kind != HC_KEY_TIMESTAMP;
            return comes_back ? stored[each->part] : (hc_key_type){0};
        }
    const hc_function *function = expression->function;
    if (function == &hc_make_date_function || function == &hc_timestamp_function)
        return function == &hc_make_date_function ? (hc_key_type){HC_KEY_DATE, 0} : (hc_key_type){HC_KEY_TIMESTAMP, 9};
    if (!function || !function->passes_values)
        return (hc_key_type){0};
    hc_key_type type = type_of(filter, expression->arguments[0], stored);
    for (size_t i = 1; function->takes_nulls && i < expression->argument_count; i++)
        type = hc_key_type_join(type, type_of(filter, expression->arguments[i], stored));
    return type;
}

hc_key_type hc_key_source_type(const hc_key_source *source, const hc_key_type *stored)
{
    return source->part == HC_COMPUTED ? type_of(source->filter, source->key.expression, stored) : stored[source->part];
}

static hc_status compute(const hc_group_filter *filter, hc_constants *constants, group *tested, hc_error *error)
{
    const hc_condition *condition = &filter->condition;
    HC_TRY_ALLOC(tested->computed = calloc(condition->predicate_count, sizeof *tested->computed), error);
    HC_TRY(set_arguments(filter, tested->subjects, constants, error));
    for (size_t i = 0; i < condition->predicate_count; i++)
        if (filter->parts[i] == HC_COMPUTED)
            HC_TRY(
                hc_constants_subject(constants, condition->predicates[i]->key.expression, &tested->computed[i], error));
    return HC_OK;
}

hc_status hc_group_filter_test(const hc_group_filter *filter, hc_view key, hc_buffer *scratch, bool *passes,
                               hc_error *error)
{
    *passes = true;
    if (!filter->condition.root)
        return HC_OK;
    group tested;
    tested.parts = filter->parts;
    tested.computed = NULL;
    HC_TRY(read_subjects(filter, key, tested.subjects, error));
    hc_constants constants = {0};
    hc_status status = filter->computes ? compute(filter, &constants, &tested, error) : HC_OK;
    hc_verdict verdict = HC_FAILS;
    if (status == HC_OK)
        status = hc_node_evaluate(filter->condition.root, (hc_evaluation){HC_TO_INSIST, find_part, &tested, scratch},
                                  &verdict, error);
    *passes = verdict == HC_PASSES;
    if (tested.computed) {
        hc_constants_free(&constants);
        free(tested.computed);
    }
    return status;
}

typedef struct {
    const hc_group_filter *filter;
    const hc_view *values;
    hc_buffer *scratch;
} possible_groups;

static hc_status judge_any_value(void *context, hc_node *node, hc_verdict *verdict, hc_error *error)
{
    const possible_groups *groups = context;
    size_t part = groups->filter->parts[node->number];
    hc_view values = part == HC_COMPUTED ? (hc_view){0} : groups->values[part];
    *verdict = values.data ? HC_FAILS : HC_PASSES;
    while (values.size && *verdict == HC_FAILS) {
        hc_subject subject = {
            .form = hc_key_take_part(&values), .type = HC_TYPE_TEXT, .stored = groups->filter->times[part]};
        HC_TRY(hc_group_filter_check_zone(groups->filter, part, subject.form, error));
        HC_TRY(hc_node_evaluate(node, (hc_evaluation){HC_TO_DECIDE, NULL, &subject, groups->scratch}, verdict, error));
    }
    return HC_OK;
}

hc_status hc_group_filter_may_pass(const hc_group_filter *filter, const hc_view *values, hc_buffer *scratch,
                                   bool *may_pass, hc_error *error)
{
    hc_verdict verdict = HC_PASSES;
    hc_node *cause;
    if (filter->condition.root)
        HC_TRY(hc_node_judge(filter->condition.root, judge_any_value, &(possible_groups){filter, values, scratch},
                             &verdict, &cause, error));
    *may_pass = verdict != HC_FAILS;
    return HC_OK;
}
