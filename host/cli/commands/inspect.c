#include "cli/command.h"

static hc_status print_description(output_format format, const hc_table *facts, const hc_table *columns,
                                   hc_error *error)
{
    if (format == FORMAT_JSON) {
        putchar('{');
        print_json_members(stdout, facts, 0);
        fputs(",\n \"columns\": ", stdout);
        print_json_array(stdout, columns);
        fputs("}\n", stdout);
        return HC_OK;
    }
    if (format == FORMAT_TABLE) {
        print_record(stdout, facts);
        putchar('\n');
    }
    return print_table(stdout, columns, format, error);
}

static hc_status run(invocation *call, hc_error *error)
{
    hc_table *facts;
    hc_table *columns;
    HC_TRY(hc_inspect(call->operands[0], call->options, &facts, &columns, error));
    hc_status status = print_description(call->format, facts, columns, error);
    hc_table_destroy(facts);
    hc_table_destroy(columns);
    return status;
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
