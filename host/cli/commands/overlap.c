#include "cli/command.h"

/* Each measure has three fields: its estimate, low and high. */
enum {
    FIELDS_PER_MEASURE = 3,
    NAME_WIDTH = 14
};

static void print_measures(hc_printer *printer, const hc_table *shared)
{
    size_t width = strlen("estimate");
    for (size_t field = 0; field < hc_table_fields(shared); field++) {
        hc_print_cell(printer, shared, 0, field, true);
        width = HC_MAX(width, printer->text.size);
        printer->text.size = 0;
    }
    width += 2;
    static const char *const headings[FIELDS_PER_MEASURE] = {"estimate", "low", "high"};
    hc_print(printer, "\n");
    for (size_t i = 0; i < FIELDS_PER_MEASURE; i++) {
        size_t start = printer->text.size;
        hc_print(printer, headings[i]);
        hc_printer_align(printer, start, i ? width : NAME_WIDTH + width, true);
    }
    for (size_t field = 0; field < hc_table_fields(shared); field++) {
        const hc_table_field *measure = &shared->fields[field];
        if (field % FIELDS_PER_MEASURE == 0) {
            hc_print(printer, "\n");
            hc_print_bytes(printer, (hc_view){(const uint8_t *)measure->name, measure->section_size});
            hc_printer_align(printer, printer->text.size, NAME_WIDTH - measure->section_size, false);
        }
        size_t start = printer->text.size;
        hc_print_cell(printer, shared, 0, field, true);
        hc_printer_align(printer, start, width, true);
    }
    hc_print(printer, "\n");
}

static hc_status print_overlap(invocation *call, const hc_table *sets, const hc_table *shared, hc_error *error)
{
    hc_printer printer = {0};
    bool prints = !call->result_path_count;
    if (prints && has_format(call, "json")) {
        hc_print(&printer, "{\"sets\": ");
        hc_print_json_array(&printer, sets);
        hc_print(&printer, ",\n ");
        hc_print_json_members(&printer, shared, 0);
        hc_print(&printer, "}\n");
    } else if (prints && has_format(call, "plain")) {
        for (size_t field = 0; field < hc_table_fields(shared); field += FIELDS_PER_MEASURE) {
            hc_print_cell(&printer, shared, 0, field, false);
            hc_print(&printer, "\n");
        }
    } else if (prints && has_format(call, "table")) {
        HC_TRY(print_table(call, sets, error));
        print_measures(&printer, shared);
    } else {
        return print_result(call, shared, error);
    }
    return hc_printer_end(&printer, STANDARD_OUTPUT, error);
}

static hc_status run(invocation *call, hc_error *error)
{
    if (flag_value(call, "by") && call->operand_count == 1) {
        HC_TRY(hc_overlap_by(call->operands[0], call->options, &call->result, wanted_stats(call), error));
        return print_result(call, call->result, error);
    }
    if (call->operand_count == 1)
        return hc_fail(error, HC_BAD_USAGE, "usage: headcount overlap %s\n  See: headcount overlap --help",
                       overlap_command.usage);
    if (flag_value(call, "plot"))
        return hc_fail(error, HC_BAD_USAGE, "--plot draws the pairs of one set's groups: give one SET, and --by");
    HC_TRY(hc_overlap(call->operands, call->operand_count, call->options, &call->details, &call->result,
                      wanted_stats(call), error));
    begin_result(call);
    return print_overlap(call, call->details, call->result, error);
}

const command overlap_command = {
    .name = "overlap",
    .usage = "SET SET [SET...] | SET --by KEY,...  [-c COLUMN] [FLAG]...",
    .summary = "Estimate how many IDs sets share; a SET is a sketch file, an input or INPUT:COLUMN",
    .examples = "  headcount overlap visits.parquet orders.csv -c user_id\n"
                "  headcount overlap visits.parquet:user_id crm.csv:customer\n"
                "  headcount overlap january.hcs february.hcs --where 'country = DE'\n"
                "  headcount overlap clicks/ -c user_id --by campaign --plot overlap.svg\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
