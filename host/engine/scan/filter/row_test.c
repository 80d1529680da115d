#include "engine/scan/filter/row_test.h"

#include <stdlib.h>

#include "engine/scan/filter/column_test.h"
#include "engine/scan/filter/selection.h"

/* The condition's tree, cut off where a node tests one column. */
typedef struct step {
    const hc_node *node;
    hc_column_test *test; /* or NULL, and then it has children */
    struct step *children;
    struct step *next;
    hc_verdict by_bounds; /* what the last bounds say of all their rows */
} step;

struct hc_row_test {
    const hc_condition *condition;
    hc_isa isa;
    step *root;
    bool *needs;
    size_t depth;
    uint8_t (*verdicts)[HC_BATCH_ROWS + HC_PADDING]; /* for each level of the steps */
};

static hc_status create_step(hc_row_test *test, hc_node *node, size_t level, step **made, hc_error *error)
{
    HC_TRY_ALLOC(*made = calloc(1, sizeof **made), error);
    **made = (step){.node = node, .by_bounds = HC_UNDECIDED};
    test->depth = HC_MAX(test->depth, level + 1);
    if (node->column != SIZE_MAX)
        return hc_column_test_create(node, test->condition->rule, test->isa, &(*made)->test, error);
    step **link = &(*made)->children;
    for (hc_node *child = node->children; child; child = child->next, link = &(*link)->next)
        HC_TRY(create_step(test, child, level + 1, link, error));
    return HC_OK;
}

hc_status hc_row_test_create(const hc_condition *condition, hc_isa isa, hc_row_test **test, hc_error *error)
{
    hc_row_test *made = HC_TRY_ALLOC(*test = calloc(1, sizeof *made), error);
    *made = (hc_row_test){.condition = condition, .isa = isa, .depth = 1};
    HC_TRY(create_step(made, condition->root, 0, &made->root, error));
    made->needs = calloc(condition->columns.count, sizeof *made->needs);
    made->verdicts = calloc(made->depth, sizeof *made->verdicts);
    return made->needs && made->verdicts ? HC_OK : hc_fail_no_memory(error);
}

static void destroy_steps(step *first)
{
    for (step *next; first; first = next) {
        next = first->next;
        destroy_steps(first->children);
        hc_column_test_destroy(first->test);
        free(first);
    }
}

void hc_row_test_destroy(hc_row_test *test)
{
    if (!test)
        return;
    destroy_steps(test->root);
    free(test->needs);
    free(test->verdicts);
    free(test);
}

static bool needs_all(const step *parent)
{
    return parent->node->kind == HC_NODE_ALL;
}

static hc_status judge_by_bounds(step *self, const hc_bounds *bounds, hc_error *error)
{
    if (self->test)
        return hc_column_test_judge(self->test, &bounds[self->node->column], &self->by_bounds, error);
    self->by_bounds = needs_all(self) ? HC_PASSES : HC_FAILS;
    for (step *child = self->children; child; child = child->next) {
        HC_TRY(judge_by_bounds(child, bounds, error));
        self->by_bounds = needs_all(self) ? self->by_bounds & child->by_bounds : self->by_bounds | child->by_bounds;
    }
    return HC_OK;
}

static void mark_needs(const step *self, bool *needs)
{
    if (self->by_bounds == HC_UNDECIDED && self->test)
        needs[self->node->column] = true;
    for (const step *child = self->children; child && self->by_bounds == HC_UNDECIDED; child = child->next)
        mark_needs(child, needs);
}

hc_status hc_row_test_judge(hc_row_test *test, const hc_bounds *bounds, hc_verdict *verdict, hc_error *error)
{
    HC_TRY(judge_by_bounds(test->root, bounds, error));
    memset(test->needs, 0, test->condition->columns.count * sizeof *test->needs);
    mark_needs(test->root, test->needs);
    *verdict = test->root->by_bounds;
    return HC_OK;
}

const bool *hc_row_test_needs(const hc_row_test *test)
{
    return test->needs;
}

static bool all_are(hc_verdict verdict, const uint8_t *verdicts, size_t rows)
{
    return verdicts[0] == verdict && memcmp(verdicts, verdicts + 1, rows - 1) == 0;
}

/* Leaves the verdicts at `level`, and uses the levels below it. */
static hc_status run(hc_row_test *test, const step *self, const hc_tested_rows *rows, size_t level, hc_error *error)
{
    uint8_t *verdicts = test->verdicts[level];
    if (self->by_bounds != HC_UNDECIDED) {
        memset(verdicts, (int)self->by_bounds, rows->rows);
        return HC_OK;
    }
    if (self->test) {
        const hc_column *column;
        uint64_t dictionary;
        HC_TRY(rows->fetch(rows->context, self->node->column, &column, &dictionary, error));
        HC_TRY(hc_column_test_run(self->test, column, dictionary, rows->rows, verdicts, error));
        for (size_t row = 0; column->faults && row < rows->rows; row++)
            verdicts[row] = column->faults[row] ? HC_UNDECIDED : verdicts[row];
        return HC_OK;
    }
    HC_TRY(run(test, self->children, rows, level, error));
    hc_verdict final = needs_all(self) ? HC_FAILS : HC_PASSES;
    for (const step *child = self->children->next; child && !all_are(final, verdicts, rows->rows);
         child = child->next) {
        HC_TRY(run(test, child, rows, level + 1, error));
        hc_join_verdicts(needs_all(self), verdicts, test->verdicts[level + 1], rows->rows);
    }
    return HC_OK;
}

hc_status hc_row_test_run(hc_row_test *test, const hc_tested_rows *rows, uint8_t **verdicts, hc_error *error)
{
    *verdicts = test->verdicts[0];
    return run(test, test->root, rows, 0, error);
}

hc_status hc_row_test_explain(hc_row_test *test, const hc_tested_rows *rows, size_t row, hc_error *error)
{
    const step *cause = test->root;
    while (!cause->test)
        for (cause = cause->children; cause->next; cause = cause->next) {
            HC_TRY(run(test, cause, rows, 0, error));
            if (test->verdicts[0][row] == HC_UNDECIDED)
                break;
        }
    const hc_column *column;
    uint64_t dictionary;
    HC_TRY(rows->fetch(rows->context, cause->node->column, &column, &dictionary, error));
    return hc_column_test_explain(cause->test, column, row, error);
}
