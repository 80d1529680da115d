#include "cli/command.h"

/* Each measure has three fields: its estimate, low and high. */
enum {
    FIELDS_PER_MEASURE = 3,
    NAME_WIDTH = 14
};

static void print_measures(const hc_table *shared)
{
    size_t widest = strlen("estimate");
    for (size_t field = 0; field < hc_table_fields(shared); field++) {
        size_t width = print_cell(NULL, shared, 0, field, true);
        widest = HC_MAX(widest, width);
    }
    int width = (int)widest + 2;
    printf("\n%*s%*s%*s\n", NAME_WIDTH + width, "estimate", width, "low", width, "high");
    for (size_t field = 0; field < hc_table_fields(shared); field++) {
        const char *name = hc_table_field_name(shared, field);
        if (field % FIELDS_PER_MEASURE == 0)
            printf("%-*.*s", NAME_WIDTH, (int)strcspn(name, "."), name);
        printf("%*s", width - (int)print_cell(NULL, shared, 0, field, true), "");
        print_cell(stdout, shared, 0, field, true);
        if ((field + 1) % FIELDS_PER_MEASURE == 0)
            putchar('\n');
    }
}

static hc_status print_overlap(output_format format, const hc_table *sets, const hc_table *shared, hc_error *error)
{
    if (format == FORMAT_JSON) {
        fputs("{\"sets\": ", stdout);
        print_json_array(stdout, sets);
        fputs(",\n ", stdout);
        print_json_members(stdout, shared, 0);
        fputs("}\n", stdout);
    } else if (format == FORMAT_CSV) {
        HC_TRY(print_csv(stdout, shared, false, error));
    } else if (format == FORMAT_PLAIN) {
        for (size_t field = 0; field < hc_table_fields(shared); field += FIELDS_PER_MEASURE) {
            print_cell(stdout, shared, 0, field, false);
            putchar('\n');
        }
    } else {
        HC_TRY(print_table(stdout, sets, format, error));
        print_measures(shared);
    }
    return HC_OK;
}

static hc_status run(invocation *call, hc_error *error)
{
    if (flag_value(call, "by") && call->operand_count == 1)
        return print_answer(call, hc_overlap_by, error);
    if (call->operand_count == 1)
        return hc_fail(error, HC_BAD_USAGE, "usage: headcount overlap %s\n  See: headcount overlap --help",
                       overlap_command.usage);
    if (flag_value(call, "plot"))
        return hc_fail(error, HC_BAD_USAGE, "--plot draws the pairs of one set's groups: give one SET, and --by");
    hc_table *sets;
    hc_table *shared;
    hc_table *stats = NULL;
    HC_TRY(hc_overlap(call->operands, call->operand_count, call->options, &sets, &shared,
                      flag_value(call, "stats") ? &stats : NULL, error));
    begin_result(call);
    hc_status status = print_overlap(call->format, sets, shared, error);
    hc_table_destroy(sets);
    hc_table_destroy(shared);
    print_stats(call, stats);
    return status;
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
