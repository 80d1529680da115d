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

static void print_sketches_alone(const hc_table *exported, const char *after_each)
{
    for (size_t row = 0; row < hc_table_rows(exported); row++) {
        hc_view sketch = cell_text(exported, row, hc_table_find(exported, "sketch"));
        fwrite(sketch.data, 1, sketch.size, stdout);
        fputs(after_each, stdout);
    }
}

/* A spreadsheet would run such a text, and a database would load the apostrophe that prevents that. */
static hc_status refuse_formula(hc_view text, hc_error *error)
{
    if (!looks_like_formula(text))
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
        HC_TRY(refuse_formula(hc_view_of(field_heading(exported, field)), error));
        for (size_t row = 0; row < hc_table_rows(exported); row++)
            HC_TRY(refuse_formula(cell_text(exported, row, field), error));
    }
    return print_csv(stdout, exported, true, error);
}

static hc_status print_export(invocation *call, const hc_sketches *sketches, hc_table **exported, hc_error *error)
{
    HC_TRY(export_as(call, sketches, "hex", exported, error));
    output_format format = call->format;
    if (!flag_value(call, "format")) {
        bool is_one_sketch = hc_table_rows(*exported) == 1 && hc_table_fields(*exported) == 2;
        if (is_one_sketch && !isatty(STDOUT_FILENO)) {
            hc_table_destroy(*exported);
            HC_TRY(export_as(call, sketches, "bytes", exported, error));
            print_sketches_alone(*exported, "");
            return HC_OK;
        }
        format = is_one_sketch ? FORMAT_PLAIN : FORMAT_CSV;
    }
    if (format == FORMAT_CSV)
        return print_exact_csv(call, *exported, error);
    if (format != FORMAT_PLAIN)
        return print_table(stdout, *exported, format, error);
    print_sketches_alone(*exported, "\n");
    return HC_OK;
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
