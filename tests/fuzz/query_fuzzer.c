/* Any text as -c, --key, --by and --where. If it tests one column, the quick ways must agree with the definition. */
#include <stdlib.h>

#include "engine/query/functions/constants.h"
#include "engine/query/parser/parser.h"
#include "fuzz/fuzzer.h"
#include "helpers/agreement.h"

/* Every function meets the text itself as the value of each column. */
static void call_functions(const hc_plan *plan)
{
    hc_error error;
    hc_constants constants = {.expressions = &plan->expressions};
    if (hc_constants_reset(&constants, &error) != HC_OK)
        abort();
    for (size_t i = 0; i < plan->expressions.count; i++) {
        const hc_expression *expression = plan->expressions.items[i];
        if (expression->kind == HC_COLUMN) {
            constants.folded[i].is_known = true;
            constants.folded[i].value = (hc_values){HC_TYPE_TEXT, (const uint8_t *)&expression->value, 1};
        }
        if (hc_constants_fold(&constants, expression, false, &error) != HC_OK)
            abort();
    }
    hc_constants_free(&constants);
}

static void try_as(const char *flag, const char *text, bool has_zone)
{
    hc_error error;
    hc_options *options;
    hc_plan *plan = NULL;
    if (hc_options_create(&options, &error) != HC_OK ||
        (has_zone && hc_options_set(options, "time-zone", "-11:30", &error) != HC_OK))
        abort();
    if (hc_options_set(options, flag, text, &error) == HC_OK && hc_plan_create(options, &plan, &error) == HC_OK) {
        size_t decided = 0;
        if (plan->filter.columns.count == 1 && find_disagreement(&plan->filter, hc_best_isa(), &decided) != SIZE_MAX)
            abort();
        call_functions(plan);
    }
    hc_plan_destroy(plan);
    hc_options_destroy(options);
}

/* Whatever a column is called, there is a text that means it. */
static void quote_and_read_back(const char *name)
{
    hc_error error;
    hc_names texts = {0};
    hc_expressions expressions = {0};
    hc_metric metric;
    if (hc_add_column_text(&texts, name, &error) != HC_OK ||
        hc_metric_parse(texts.items[0], false, HC_ID_AUTO, &expressions, &metric, &error) != HC_OK ||
        metric.parts[0]->kind != HC_COLUMN || strcmp(metric.parts[0]->text, name) != 0 ||
        strcmp(metric.name, name) != 0)
        abort();
    hc_metric_free(&metric);
    hc_expressions_free(&expressions);
    hc_names_free(&texts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const flags[] = {"column", "key", "by", "where"};
    char *text = strndup(size ? (const char *)data : "", size);
    if (!text)
        abort();
    for (size_t i = 0; i < HC_LENGTH(flags); i++)
        try_as(flags[i], text, size % 3 == 0);
    quote_and_read_back(text);
    free(text);
    return 0;
}
