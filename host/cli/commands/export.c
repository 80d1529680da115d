#include <unistd.h>

#include "cli/command.h"

static hc_status export_as(invocation *call, const hc_sketches *sketches, const char *encoding, hc_table **exported,
                           hc_error *error)
{
    HC_TRY(hc_options_set(call->options, "sketch-as", encoding, error));
    hc_status status = hc_export(sketches, flag_value(call, "as"), call->options, exported, error);
    if (status == HC_BAD_INPUT)
        hc_error_prepend(error, "cannot export: ");
    return status;
}

static hc_status print_sketches_alone(const hc_table *exported, const char *after_each, hc_error *error)
{
    const hc_table_field *sketches = &exported->fields[hc_table_find(exported, "sketch")];
    for (size_t row = 0; row < sketches->length; row++) {
        HC_TRY(hc_replacement_write(STANDARD_OUTPUT, hc_field_text(sketches, row), error));
        HC_TRY(hc_replacement_write(STANDARD_OUTPUT, hc_view_of(after_each), error));
    }
    return HC_OK;
}

/* A spreadsheet would run such a text, and a database would load the apostrophe that prevents that. */
static hc_status refuse_formula(hc_view text, hc_error *error)
{
    if (!hc_looks_like_formula(text))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "cannot export as CSV: a spreadsheet would run '%s' as a formula\n"
                   "  Use --format json; or, if the CSV is only loaded into a database, --keep-formulas",
                   hc_show(text).text);
}

static hc_status print_exact_csv(const invocation *call, const hc_table *exported, hc_error *error)
{
    size_t checked_fields = flag_value(call, "keep-formulas") ? 0 : hc_table_find(exported, "sketch");
    for (size_t field = 0; field < checked_fields; field++) {
        HC_TRY(refuse_formula(hc_view_of(hc_table_heading(exported, field)), error));
        const hc_table_field *labels;
        HC_TRY(hc_table_labels(exported, field, &labels, error));
        for (size_t row = 0; row < labels->length; row++)
            HC_TRY(refuse_formula(hc_field_text(labels, row), error));
    }
    return hc_write_verbatim_csv(exported, STANDARD_OUTPUT, error);
}

static hc_status print_export(invocation *call, const hc_sketches *sketches, hc_table **exported, hc_error *error)
{
    HC_TRY(export_as(call, sketches, "hex", exported, error));
    bool is_one_sketch = hc_table_rows(*exported) == 1 && hc_table_fields(*exported) == 2;
    bool is_chosen = flag_value(call, "format") != NULL;
    if (!is_chosen && is_one_sketch && !isatty(STDOUT_FILENO)) {
        hc_table_destroy(*exported);
        HC_TRY(export_as(call, sketches, "bytes", exported, error));
        return print_sketches_alone(*exported, "", error);
    }
    if (is_chosen ? has_format(call, "plain") : is_one_sketch)
        return print_sketches_alone(*exported, "\n", error);
    return !is_chosen || has_format(call, "csv") ? print_exact_csv(call, *exported, error)
                                                 : print_table(call, *exported, error);
}

static hc_status run(invocation *call, hc_error *error)
{
    if (!flag_value(call, "as"))
        return hc_fail(error, HC_BAD_USAGE,
                       "export needs --as datasketches, --as postgres, --as redis or --as bigquery");
    hc_sketches *sketches;
    HC_TRY(hc_sketches_load(call->operands, call->operand_count, call->options, &sketches, error));
    hc_table *exported = NULL;
    hc_status status = print_export(call, sketches, &exported, error);
    hc_table_destroy(exported);
    hc_sketches_destroy(sketches);
    return status;
}

const command export_command = {
    .name = "export",
    .usage = "FILE.hcs --as SYSTEM [FLAG]...",
    .summary = "Print sketches for DataSketches, postgresql-hll, Redis or BigQuery",
    .examples = "  headcount count visits.parquet -c user_id --hash redis -o users.hcs\n"
                "  headcount export users.hcs --as redis | redis-cli -x SET users\n"
                "  headcount export daily.hcs --as postgres --postgres-type hll > daily.csv\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
