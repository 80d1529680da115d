#include "engine/scan/filter/vector_test.h"

#include <stdlib.h>

#include "engine/scan/filter/lists.h"
#include "engine/scan/filter/ranges.h"
#include "engine/scan/filter/selection.h"

enum {
    /* A longer one would make more ranges than a vector pass for each is good for. */
    LONGEST_LIST_AS_RANGES = 4
};

typedef enum {
    NO_ROUTINE,
    JOIN_CHILDREN,
    RANGES,
    ORDINAL_LIST,
    TEXT_LIST,
    TEXT_ORDER,
    PATTERN
} routine;

struct hc_vector_test {
    const hc_node *node;
    hc_isa isa;
    routine routine;
    hc_ordinals ordinals;
    hc_ranges ranges;
    hc_ordinal_list list;
    hc_pattern_memory memory;
    hc_vector_test *children;
    hc_vector_test *next;
};

static bool has_long_list(const hc_node *node)
{
    bool has = node->predicate.count > LONGEST_LIST_AS_RANGES && node->predicate.key.bucket == HC_BUCKET_NONE;
    for (const hc_node *child = node->children; child && !has; child = child->next)
        has = has_long_list(child);
    return has;
}

static routine choose_routine(const hc_node *node, hc_type type, hc_ordinals *ordinals)
{
    const hc_predicate *predicate = &node->predicate;
    bool is_text = hc_type_is_text(type);
    if (!node->children && is_text && hc_is_list_for_texts(predicate))
        return TEXT_LIST;
    bool needs_list = has_long_list(node) && type.storage != HC_STORED_BOOLEAN;
    if (!(node->children && needs_list) && hc_ordinals_choose(node, type, ordinals))
        return needs_list ? ORDINAL_LIST : RANGES;
    if (node->children)
        return JOIN_CHILDREN;
    if (!is_text || predicate->key.bucket != HC_BUCKET_NONE)
        return NO_ROUTINE;
    return hc_has_pattern(predicate) ? PATTERN : hc_orders_by_bytes(predicate) ? TEXT_ORDER : NO_ROUTINE;
}

hc_status hc_vector_test_create(hc_node *node, hc_type type, hc_isa isa, hc_vector_test **test, hc_error *error)
{
    while (node->children && !node->children->next)
        node = node->children;
    hc_vector_test *made = HC_TRY_ALLOC(*test = calloc(1, sizeof *made), error);
    made->node = node;
    made->isa = isa;
    made->routine = choose_routine(node, type, &made->ordinals);
    if (made->routine == ORDINAL_LIST)
        return hc_ordinal_list_bind(&made->list, &node->predicate, &made->ordinals, error);
    if (made->routine == RANGES) {
        /* If some value of the type cannot be compared, the definition will say so of the rows that hold one. */
        hc_status status = hc_ranges_bind(&made->ranges, node, &made->ordinals, error);
        made->routine = status == HC_OK ? RANGES : NO_ROUTINE;
        return status == HC_OUT_OF_MEMORY ? status : HC_OK;
    }
    hc_vector_test **link = &made->children;
    for (hc_node *child = node->children; child; child = child->next, link = &(*link)->next)
        HC_TRY(hc_vector_test_create(child, type, isa, link, error));
    return HC_OK;
}

void hc_vector_test_destroy(hc_vector_test *test)
{
    for (hc_vector_test *next; test; test = next) {
        next = test->next;
        hc_vector_test_destroy(test->children);
        hc_ranges_free(&test->ranges);
        hc_ordinal_list_free(&test->list);
        hc_pattern_memory_free(&test->memory);
        free(test);
    }
}

/* Not inlined, since the caller is recursive, and this has a large frame. */
__attribute__((noinline)) static void run_on_ordinals(const hc_vector_test *test, const hc_values *values,
                                                      uint8_t *verdicts)
{
    _Alignas(64) int64_t ordinals[HC_ORDINALS_AT_ONCE + 64];
    hc_ordinals_find(&test->ordinals, test->isa, values, ordinals);
    if (test->routine == RANGES)
        hc_ranges_look_up(&test->ranges, test->isa, ordinals, values->count, verdicts);
    else
        hc_ordinal_list_look_up(&test->list, ordinals, values->count, verdicts);
}

static void run_on_slice(hc_vector_test *test, const hc_values *values, uint8_t *verdicts)
{
    const hc_predicate *predicate = &test->node->predicate;
    uint8_t more[HC_ORDINALS_AT_ONCE + HC_PADDING];
    switch (test->routine) {
    case NO_ROUTINE:
        memset(verdicts, HC_UNDECIDED, values->count);
        break;
    case JOIN_CHILDREN:
        run_on_slice(test->children, values, verdicts);
        for (hc_vector_test *child = test->children->next; child; child = child->next) {
            run_on_slice(child, values, more);
            hc_join_verdicts(test->node->kind == HC_NODE_ALL, verdicts, more, values->count);
        }
        break;
    case RANGES:
    case ORDINAL_LIST:
        run_on_ordinals(test, values, verdicts);
        break;
    case TEXT_LIST:
        hc_look_up_texts(predicate, test->isa, values, verdicts);
        break;
    case TEXT_ORDER:
        hc_order_texts(predicate, values, verdicts);
        break;
    case PATTERN:
        hc_match_texts(predicate, test->isa, values, &test->memory, verdicts);
    }
}

void hc_vector_test_run(hc_vector_test *test, const hc_values *values, uint8_t *verdicts)
{
    for (size_t done = 0; done < values->count; done += HC_ORDINALS_AT_ONCE) {
        hc_values slice = hc_values_slice(values, done, HC_MIN(values->count - done, HC_ORDINALS_AT_ONCE));
        run_on_slice(test, &slice, verdicts + done);
    }
}

hc_verdict hc_vector_test_judge(const hc_vector_test *test, const hc_values *least, const hc_values *greatest)
{
    hc_ordinal_span span;
    if (test->routine == JOIN_CHILDREN) {
        bool needs_all = test->node->kind == HC_NODE_ALL;
        hc_verdict verdict = needs_all ? HC_PASSES : HC_FAILS;
        for (const hc_vector_test *child = test->children; child; child = child->next) {
            hc_verdict of_child = hc_vector_test_judge(child, least, greatest);
            verdict = needs_all ? verdict & of_child : verdict | of_child;
        }
        return verdict;
    }
    if (test->routine == TEXT_LIST || test->routine == TEXT_ORDER || test->routine == PATTERN)
        return hc_judge_texts(&test->node->predicate, *(const hc_view *)least->data, *(const hc_view *)greatest->data);
    if (test->routine == NO_ROUTINE || !hc_ordinals_between(&test->ordinals, least, greatest, &span))
        return HC_UNDECIDED;
    hc_verdict verdict = test->routine == RANGES ? hc_ranges_judge(&test->ranges, span.least, span.greatest)
                                                 : hc_ordinal_list_judge(&test->list, span.least, span.greatest);
    return span.may_hold_others && verdict == HC_PASSES ? HC_UNDECIDED : verdict;
}
