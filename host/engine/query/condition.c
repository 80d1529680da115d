#include "engine/query/condition.h"

#include <stdlib.h>

hc_status hc_node_create(hc_node_kind kind, hc_node **node, hc_error *error)
{
    HC_TRY_ALLOC(*node = calloc(1, sizeof **node), error);
    (*node)->kind = kind;
    return HC_OK;
}

void hc_node_destroy(hc_node *node)
{
    for (hc_node *next; node; node = next) {
        next = node->next;
        hc_node_destroy(node->children);
        hc_predicate_free(&node->predicate);
        free(node);
    }
}

static hc_status add_predicate(hc_condition *condition, hc_node *node, hc_error *error)
{
    const hc_key *key = &node->predicate.key;
    size_t count = condition->columns.count;
    for (node->column = 0; node->column < count && condition->expressions[node->column] != key->expression;)
        node->column++;
    if (node->column == count) {
        HC_TRY(hc_grow_array(&condition->expressions, count, sizeof(void *), error));
        condition->expressions[count] = key->expression;
        HC_TRY(hc_names_add(&condition->columns, key->column, error));
    }
    HC_TRY(hc_grow_array(&condition->predicates, condition->predicate_count, sizeof(void *), error));
    node->number = condition->predicate_count++;
    condition->predicates[node->number] = &node->predicate;
    return HC_OK;
}

static hc_status add_predicates(hc_condition *condition, hc_node *node, hc_error *error)
{
    if (node->kind == HC_NODE_PREDICATE)
        return add_predicate(condition, node, error);
    for (hc_node *child = node->children; child; child = child->next) {
        HC_TRY(add_predicates(condition, child, error));
        node->column = child == node->children || child->column == node->column ? child->column : SIZE_MAX;
    }
    return HC_OK;
}

static bool is_list_of(const hc_node *node, unsigned outcomes)
{
    return node->kind == HC_NODE_PREDICATE && node->predicate.kind == HC_COMPARISON &&
           node->predicate.outcomes == outcomes;
}

static bool can_join(const hc_node *a, const hc_node *b)
{
    return a->predicate.key.expression == b->predicate.key.expression &&
           a->predicate.key.bucket == b->predicate.key.bucket &&
           a->predicate.typed_in.text == b->predicate.typed_in.text && !a->text.data == !b->text.data;
}

static hc_status move_constants(hc_predicate *from, hc_predicate *to, hc_error *error)
{
    while (from->count) {
        HC_TRY(hc_grow_array(&to->constants, to->count, sizeof *to->constants, error));
        memcpy(&to->constants[to->count++], &from->constants[--from->count], sizeof *to->constants);
    }
    return HC_OK;
}

/* a = 1 OR a = 2 becomes a IN (1, 2), and a != 1 AND a != 2 becomes a NOT IN (1, 2). The parts of an AND may be taken
 * apart again by their texts, so only neighbours are joined there. */
static hc_status join_lists(hc_node *parent, hc_error *error)
{
    bool needs_all = parent->kind == HC_NODE_ALL;
    unsigned outcomes = needs_all ? HC_DIFFERENT : HC_EQUAL;
    for (hc_node *list = parent->children; list; list = list->next) {
        HC_TRY(join_lists(list, error));
        for (hc_node **link = &list->next; *link && is_list_of(list, outcomes);) {
            hc_node *other = *link;
            if (!is_list_of(other, outcomes) || !can_join(list, other)) {
                if (needs_all)
                    break;
                link = &other->next;
                continue;
            }
            HC_TRY(move_constants(&other->predicate, &list->predicate, error));
            if (needs_all && list->text.data)
                list->text.size = (size_t)(other->text.data - list->text.data) + other->text.size;
            *link = other->next;
            other->next = NULL;
            hc_node_destroy(other);
        }
    }
    return HC_OK;
}

hc_status hc_condition_index(hc_condition *condition, hc_error *error)
{
    HC_TRY(join_lists(condition->root, error));
    return add_predicates(condition, condition->root, error);
}

bool hc_condition_reads(const hc_condition *condition, const hc_expression *expression)
{
    for (size_t i = 0; i < condition->columns.count; i++)
        if (hc_expression_reads(condition->expressions[i], expression))
            return true;
    return false;
}

/* A format without a column's name is for the columns that --by has buckets of; or else for the only one that is
 * tested. */
static bool is_time_column(const hc_condition *condition, const hc_options *options, hc_view column)
{
    bool has_buckets = false;
    for (size_t i = 0; i < options->by.count; i++) {
        hc_key key = hc_parse_labelled_key(hc_view_of(options->by.items[i]));
        if (key.bucket != HC_BUCKET_NONE && hc_loosely_equals(key.column, column))
            return true;
        has_buckets |= key.bucket != HC_BUCKET_NONE;
    }
    return !has_buckets && condition->columns.count == 1;
}

hc_status hc_condition_prepare(hc_condition *condition, const hc_options *options, const char *zone, hc_error *error)
{
    HC_TRY(hc_readings_load(options, zone, &condition->readings, error));
    for (size_t i = 0; i < condition->predicate_count; i++) {
        hc_predicate *predicate = condition->predicates[i];
        hc_key *key = &predicate->key;
        key->reading = hc_reading_of_expression(&condition->readings, key->expression);
        bool holds_times = condition->holds_times || hc_has_own_format(&condition->readings, key->column) ||
                           (key->reading.format && is_time_column(condition, options, key->column));
        HC_TRY(hc_name_flag(predicate->typed_in, hc_predicate_prepare(predicate, condition->rule, holds_times, error),
                            error));
    }
    return HC_OK;
}

void hc_condition_free(hc_condition *condition)
{
    hc_node_destroy(condition->root);
    hc_readings_free(&condition->readings);
    free(condition->predicates);
    free(condition->expressions);
    hc_names_free(&condition->columns);
    *condition = (hc_condition){0};
}

hc_status hc_node_judge(hc_node *node, hc_predicate_judge *judge, void *context, hc_verdict *verdict, hc_node **cause,
                        hc_error *error)
{
    *cause = node;
    if (node->kind == HC_NODE_PREDICATE)
        return judge(context, node, verdict, error);
    hc_verdict final = node->kind == HC_NODE_ALL ? HC_FAILS : HC_PASSES;
    *verdict = node->kind == HC_NODE_ALL ? HC_PASSES : HC_FAILS;
    for (hc_node *child = node->children; child && *verdict != final; child = child->next) {
        hc_verdict of_child;
        hc_node *cause_in_child;
        HC_TRY(hc_node_judge(child, judge, context, &of_child, &cause_in_child, error));
        if (of_child == HC_UNDECIDED && *verdict != HC_UNDECIDED)
            *cause = cause_in_child;
        *verdict = node->kind == HC_NODE_ALL ? *verdict & of_child : *verdict | of_child;
    }
    return HC_OK;
}

static const hc_subject *subject_of(const hc_evaluation *evaluation, const hc_node *node)
{
    return evaluation->find ? evaluation->find(evaluation->context, node) : evaluation->context;
}

static hc_status judge_by_value(void *context, hc_node *node, hc_verdict *verdict, hc_error *error)
{
    const hc_evaluation *evaluation = context;
    const hc_subject *subject = subject_of(evaluation, node);
    unsigned outcome;
    hc_status status = hc_predicate_test(&node->predicate, subject, evaluation->scratch, &outcome, error);
    *verdict = status == HC_OK ? hc_verdict_of(&node->predicate, outcome) : HC_UNDECIDED;
    return status == HC_BAD_INPUT ? HC_OK : hc_name_flag(node->predicate.typed_in, status, error);
}

hc_status hc_node_evaluate(hc_node *node, hc_evaluation evaluation, hc_verdict *verdict, hc_error *error)
{
    hc_node *cause;
    HC_TRY(hc_node_judge(node, judge_by_value, &evaluation, verdict, &cause, error));
    if (*verdict != HC_UNDECIDED || evaluation.purpose != HC_TO_INSIST)
        return HC_OK;
    unsigned outcome;
    hc_status status =
        hc_predicate_test(&cause->predicate, subject_of(&evaluation, cause), evaluation.scratch, &outcome, error);
    return hc_name_flag(cause->predicate.typed_in, status, error);
}
