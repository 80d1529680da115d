#include "cli/command.h"

static hc_status print_description(const invocation *call, const hc_table *facts, const hc_table *columns,
                                   hc_error *error)
{
    hc_printer printer = {0};
    if (has_format(call, "json")) {
        hc_print(&printer, "{");
        hc_print_json_members(&printer, facts, 0);
        hc_print(&printer, ",\n \"columns\": ");
        hc_print_json_array(&printer, columns);
        hc_print(&printer, "}\n");
        return hc_printer_end(&printer, STANDARD_OUTPUT, error);
    }
    if (has_format(call, "table")) {
        hc_print_record(&printer, facts);
        hc_print(&printer, "\n");
        HC_TRY(hc_printer_end(&printer, STANDARD_OUTPUT, error));
    }
    return print_table(call, columns, error);
}

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_inspect(call->operands[0], call->options, &call->details, &call->result, error));
    return print_description(call, call->details, call->result, error);
}

const command inspect_command = {
    .name = "inspect",
    .usage = "FILE [FLAG]...",
    .summary = "Show the columns of an input, a table or a sketch file, and how it would be read",
    .examples = "  headcount inspect visits.parquet\n"
                "  headcount inspect export.csv --skip-rows 2 --format json\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
