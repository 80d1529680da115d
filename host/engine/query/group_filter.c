#include "engine/query/group_filter.h"

#include <stdlib.h>

#include "engine/query/condition.h"

struct hc_group_filter {
    hc_condition condition;
    const hc_options *options;
    hc_names keys;
    hc_names columns; /* the keys without their buckets */
    bool regroups;    /* the stored zone is UTC, and another is asked for */
    hc_stored_time times[HC_MOST_KEYS];
    size_t *parts; /* for each predicate, the stored key that it tests */
};

typedef struct {
    const size_t *parts;
    hc_subject subjects[HC_MOST_KEYS];
} group;

static hc_key key_at(const hc_names *keys, size_t index)
{
    return hc_parse_key(hc_view_of(keys->items[index]));
}

hc_status hc_find_key(const hc_names *keys, hc_key wanted, size_t *index, hc_error *error)
{
    hc_view columns[HC_MOST_KEYS];
    for (size_t i = 0; i < keys->count; i++)
        columns[i] = key_at(keys, i).column;
    size_t named;
    bool has_column = hc_match_name(wanted.column, columns, keys->count, &named) > 0;
    for (*index = 0; has_column && *index < keys->count; ++*index)
        if (hc_view_equals(columns[*index], columns[named]) &&
            hc_bucket_nests(key_at(keys, *index).bucket, wanted.bucket))
            return HC_OK;
    for (*index = 0; wanted.bucket == HC_BUCKET_YEAR && *index < keys->count; ++*index) {
        hc_key labelled = hc_parse_asked_key(hc_view_of(keys->items[*index]), NULL);
        if (labelled.bucket == HC_BUCKET_QUARTER && hc_loosely_equals(labelled.column, wanted.column))
            return HC_OK;
    }

    hc_error_set(error, "the sketches have no key '%s%s%s'\n  Their keys:", hc_show(wanted.column).text,
                 wanted.bucket == HC_BUCKET_NONE ? "" : ":", hc_bucket_name(wanted.bucket));
    hc_error_append_names(error, keys);
    if (has_column && wanted.bucket >= HC_BUCKET_MONTH)
        hc_error_append(error, "\n  A week can lie in two months, so these need sketches by day or by hour");
    else if (has_column)
        hc_error_append(error, "\n  Ask for the stored bucket, or a coarser one");
    return HC_BAD_INPUT;
}

static hc_status find_part_for(const hc_group_filter *filter, hc_key wanted, size_t *part, hc_error *error)
{
    HC_TRY(hc_find_key(&filter->keys, wanted, part, error));
    const char *stored = filter->keys.items[*part];
    if (filter->regroups && hc_parse_asked_key(hc_view_of(stored), NULL).bucket > HC_BUCKET_HOUR)
        return hc_fail(error, HC_BAD_INPUT,
                       "the key '%s' is stored in UTC, and only hours can be regrouped into %s\n"
                       "  Count again with that --time-zone",
                       hc_show_name(stored).text, hc_show_name(hc_options_zone(filter->options)).text);
    return HC_OK;
}

hc_status hc_group_filter_find(const hc_group_filter *filter, const char *text, hc_key_source *source, hc_error *error)
{
    hc_key *key = &source->key;
    *key = hc_parse_asked_key(hc_view_of(text), &filter->columns);
    key->reading = hc_reading_of(&filter->condition.readings, key->column);
    HC_TRY(find_part_for(filter, *key, &source->part, error));
    source->stored = filter->times[source->part];
    return HC_OK;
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
        hc_key key = key_at(keys.names, i);
        filter->times[i] = (hc_stored_time){key.bucket, filter->regroups && key.bucket == HC_BUCKET_HOUR};
        HC_TRY(hc_names_add(&filter->columns, key.column, error));
    }
    hc_condition *condition = &filter->condition;
    HC_TRY(hc_condition_parse(&options->where, &filter->columns, keys.rule, condition, error));
    HC_TRY(hc_condition_prepare(condition, options, zone, error));
    filter->parts = calloc(condition->predicate_count + 1, sizeof *filter->parts);
    if (!filter->parts)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < condition->predicate_count; i++)
        HC_TRY(find_part_for(filter, condition->predicates[i]->key, &filter->parts[i], error));
    return HC_OK;
}

hc_status hc_group_filter_bind(const hc_options *options, hc_stored_keys keys, hc_group_filter **filter,
                               hc_error *error)
{
    *filter = calloc(1, sizeof **filter);
    if (!*filter)
        return hc_fail_no_memory(error);
    (*filter)->options = options;
    hc_status status = bind_keys(*filter, keys, error);
    if (status != HC_OK) {
        hc_group_filter_destroy(*filter);
        *filter = NULL;
    }
    return status;
}

void hc_group_filter_destroy(hc_group_filter *filter)
{
    if (!filter)
        return;
    hc_condition_free(&filter->condition);
    hc_names_free(&filter->keys);
    hc_names_free(&filter->columns);
    free(filter->parts);
    free(filter);
}

uint32_t hc_group_filter_tested_keys(const hc_group_filter *filter)
{
    uint32_t keys = 0;
    for (size_t i = 0; i < filter->condition.predicate_count; i++)
        keys |= UINT32_C(1) << filter->parts[i];
    return keys;
}

static const hc_subject *find_part(const void *context, const hc_node *node)
{
    const group *tested = context;
    return &tested->subjects[tested->parts[node->number]];
}

hc_status hc_group_filter_test(const hc_group_filter *filter, hc_view key, hc_buffer *scratch, bool *passes,
                               hc_error *error)
{
    *passes = true;
    if (!filter->condition.root)
        return HC_OK;
    group tested;
    tested.parts = filter->parts;
    for (size_t i = 0; i < filter->keys.count; i++)
        tested.subjects[i] = (hc_subject){
            .form = hc_key_take_part(&key), .type = HC_TYPE_TEXT, .is_stored = true, .stored = filter->times[i]};
    hc_verdict verdict;
    HC_TRY(hc_node_evaluate(filter->condition.root, (hc_evaluation){HC_TO_INSIST, find_part, &tested, scratch},
                            &verdict, error));
    *passes = verdict == HC_PASSES;
    return HC_OK;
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
    hc_view values = groups->values[part];
    *verdict = values.data ? HC_FAILS : HC_PASSES;
    while (values.size && *verdict == HC_FAILS) {
        hc_subject subject = {.form = hc_key_take_part(&values),
                              .type = HC_TYPE_TEXT,
                              .is_stored = true,
                              .stored = groups->filter->times[part]};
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
