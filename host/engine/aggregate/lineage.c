#include "engine/aggregate/lineage.h"

#include <stdlib.h>
#include <xxhash.h>

#include "engine/query/functions/functions.h"
#include "engine/scan/mixed_types.h"

/* Sketch files store the fingerprints, so they must not change. */
static uint64_t chain(uint64_t before, uint64_t next)
{
    return XXH64(&next, sizeof next, before);
}

static uint64_t fingerprint_of_expression(const hc_expression *expression)
{
    if (expression->kind == HC_COLUMN)
        return hc_name_hash(expression->value);
    if (expression->kind == HC_LITERAL)
        return XXH64(expression->value.data, expression->value.size, 0);
    const char *name = expression->function->name ? expression->function->name : "";
    uint64_t fingerprint = XXH64(name, strlen(name), expression->bucket);
    for (size_t i = 0; i < expression->argument_count; i++)
        fingerprint = chain(fingerprint, fingerprint_of_expression(expression->arguments[i]));
    return fingerprint;
}

/* Spaces and quotes leave no trace in the tree. Tests and the values of a list are added up, so that their order leaves
 * none either. */
static uint64_t fingerprint_of_test(const hc_node *node)
{
    uint64_t sum = 0;
    for (const hc_node *child = node->children; child; child = child->next)
        sum += fingerprint_of_test(child);
    if (node->kind != HC_NODE_PREDICATE)
        return chain(node->kind, sum);
    const hc_predicate *test = &node->predicate;
    for (size_t i = 0; i < test->count; i++)
        sum += XXH64(test->constants[i].text.data, test->constants[i].text.size, 0);
    uint64_t key = chain(fingerprint_of_expression(test->key.expression), test->key.bucket);
    return chain(chain(chain(key, test->kind), test->outcomes), sum);
}

static int by_metric(const void *name, const void *lineage)
{
    return strcmp(name, ((const hc_lineage *)lineage)->metric);
}

const hc_lineage *hc_lineage_of(const hc_lineages *all, const char *metric)
{
    return all->count ? bsearch(metric, all->items, all->count, sizeof *all->items, by_metric) : NULL;
}

static hc_status find_or_insert(hc_lineages *all, hc_view metric, hc_lineage **found, hc_error *error)
{
    HC_TRY(hc_grow_array(&all->items, all->count, sizeof *all->items, error));
    char *name = HC_TRY_ALLOC(strndup((const char *)metric.data, metric.size), error);
    if ((*found = (hc_lineage *)hc_lineage_of(all, name))) {
        free(name);
        return HC_OK;
    }
    for (*found = all->items + all->count++; *found > all->items && by_metric(name, *found - 1) < 0; --*found)
        **found = (*found)[-1];
    **found = (hc_lineage){name};
    return HC_OK;
}

hc_status hc_lineages_add(hc_lineages *all, hc_view metric, const hc_lineage *other, hc_error *error)
{
    hc_lineage *known;
    HC_TRY(find_or_insert(all, metric, &known, error));
    if (known->filter && other->filter && known->filter != other->filter)
        return hc_fail(error, HC_BAD_INPUT,
                       "the metric '%s' was counted with one FILTER in some sketches, and with another or none in "
                       "others\n  Count them again with the same one, or under two names. If their union is meant, "
                       "and they hold no other metric: --join-as NAME",
                       hc_show(metric).text);
    known->filter = known->filter ? known->filter : other->filter;
    for (size_t part = 0; part < HC_MOST_KEYS; part++) {
        if (known->makes[part] != other->makes[part])
            HC_TRY(hc_check_makes(known->metric, known->makes[part], other->makes[part], error));
        known->makes[part] |= other->makes[part];
    }
    return HC_OK;
}

hc_status hc_lineages_add_plan(hc_lineages *all, const hc_plan *plan, const hc_mixed_types *mixed, hc_error *error)
{
    for (const hc_metric *metric = plan->metrics; metric < plan->metrics + plan->metric_count; metric++) {
        hc_lineage lineage = {0};
        if (metric->filter.root ? strcmp(metric->name, metric->text) != 0 : strcmp(metric->name, metric->source) != 0)
            lineage.filter = metric->filter.root ? fingerprint_of_test(metric->filter.root) | 2 : 1;
        for (size_t part = 0; mixed && part < metric->part_count; part++)
            lineage.makes[part] = hc_makes_of_column(mixed, metric->first_column + part);
        if (lineage.filter || mixed)
            HC_TRY(hc_lineages_add(all, hc_view_of(metric->name), &lineage, error));
    }
    return HC_OK;
}

void hc_lineages_free(hc_lineages *all)
{
    for (size_t i = 0; i < all->count; i++)
        free(all->items[i].metric);
    free(all->items);
    *all = (hc_lineages){0};
}
