#include <unistd.h>

#include "cli/command.h"
#include "engine/interchange/export.h"

static hc_status export_as(const invocation *call, hc_export_form form, hc_table_stream stream, hc_table **exported,
                           hc_error *error)
{
    hc_status status =
        hc_export_as(call->sketches, flag_value(call, "as"), call->options, form, stream, exported, error);
    if (status == HC_BAD_INPUT)
        hc_error_prepend(error, "cannot export: ");
    return status;
}

static void print_sketch(hc_printer *printer, const hc_table *exported, size_t row, const void *after_each)
{
    hc_print_bytes(printer, hc_field_text(&exported->fields[exported->field_count - 1], row));
    hc_print(printer, after_each);
}

static hc_status print_sketches_alone(void *after_each, const hc_table *exported, hc_error *error)
{
    return hc_print_rows(exported, (hc_row_format){print_sketch, after_each}, STANDARD_OUTPUT, error);
}

static hc_status print_exact_csv(void *unused, const hc_table *exported, hc_error *error)
{
    (void)unused;
    return hc_write_verbatim_csv(exported, STANDARD_OUTPUT, error);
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

static hc_status refuse_formulas(const hc_table *keys, hc_error *error)
{
    for (size_t field = 0; field < keys->field_count; field++) {
        HC_TRY(refuse_formula(hc_view_of(hc_table_heading(keys, field)), error));
        const hc_table_field *labels;
        HC_TRY(hc_table_labels(keys, field, &labels, error));
        for (size_t row = 0; row < labels->length; row++)
            HC_TRY(refuse_formula(hc_field_text(labels, row), error));
    }
    return HC_OK;
}

/* `keys` is the export without its sketches, which are far larger, and are printed as they are made. */
static hc_status print_export(invocation *call, const hc_table *keys, hc_error *error)
{
    bool is_one_sketch = hc_table_rows(keys) == 1 && hc_table_fields(keys) == 1;
    bool is_chosen = flag_value(call, "format") != NULL;
    bool as_bytes = !is_chosen && is_one_sketch && !isatty(STDOUT_FILENO);
    hc_table_stream stream = stream_for(call);
    if (is_chosen ? has_format(call, "plain") : is_one_sketch)
        stream = (hc_table_stream){print_sketches_alone, as_bytes ? "" : "\n"};
    else if (!is_chosen || has_format(call, "csv"))
        stream = (hc_table_stream){print_exact_csv};
    if (stream.write == print_exact_csv && !flag_value(call, "keep-formulas"))
        HC_TRY(refuse_formulas(keys, error));
    HC_TRY(export_as(call, as_bytes ? HC_EXPORT_BYTES : HC_EXPORT_HEX, stream, &call->result, error));
    return stream.write ? HC_OK : print_table(call, call->result, error);
}

static hc_status run(invocation *call, hc_error *error)
{
    if (!flag_value(call, "as"))
        return hc_fail(error, HC_BAD_USAGE,
                       "export needs --as datasketches, --as postgres, --as redis or --as bigquery");
    HC_TRY(hc_sketches_load(call->operands, call->operand_count, call->options, &call->sketches, error));
    HC_TRY(export_as(call, HC_EXPORT_NO_SKETCHES, (hc_table_stream){0}, &call->details, error));
    return print_export(call, call->details, error);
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
