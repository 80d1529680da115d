#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "cli/command.h"
#include "engine/plot/chart.h"

static hc_status draw(const hc_table *kinds, const hc_table *history, double *points, hc_chart_line *lines,
                      const char *path, hc_error *error)
{
    static const char prefix[] = "error_percent.";
    size_t rows = hc_table_rows(history);
    for (size_t row = 0; row < rows; row++)
        points[row] = (double)hc_table_count(history, row, hc_table_find(history, "values"));
    size_t line_count = 0;
    for (size_t field = 0; field < hc_table_fields(history); field++) {
        const char *name = hc_table_field_name(history, field);
        if (strncmp(name, prefix, strlen(prefix)) != 0)
            continue;
        double *errors = points + rows * (line_count + 1);
        for (size_t row = 0; row < rows; row++)
            errors[row] = hc_table_is_null(history, row, field) ? NAN : hc_table_real(history, row, field);
        lines[line_count++] = (hc_chart_line){.name = name + strlen(prefix), .x = points, .y = errors, .count = rows};
    }
    char title[128];
    snprintf(title, sizeof title, "Error of each kind in %" PRIu64 " bytes, up to %" PRIu64 " distinct IDs",
             hc_table_count(kinds, hc_table_rows(kinds) - 1, hc_table_find(kinds, "bytes")),
             hc_table_count(history, rows - 1, hc_table_find(history, "exact")));
    hc_chart picture = {.title = title,
                        .x = {.label = "rows read", .is_logarithmic = true},
                        .y.label = "error against the exact count, %",
                        .lines = lines,
                        .line_count = line_count};
    return hc_chart_save(&picture, path, error);
}

static hc_status plot(const hc_table *kinds, const hc_table *history, const char *path, hc_error *error)
{
    double *points = calloc(hc_table_rows(history) * hc_table_fields(history), sizeof *points);
    hc_chart_line *lines = calloc(hc_table_fields(history), sizeof *lines);
    hc_status status = points && lines ? draw(kinds, history, points, lines, path, error) : hc_fail_no_memory(error);
    free(points);
    free(lines);
    return status;
}

static hc_status run(invocation *call, hc_error *error)
{
    const char *path = flag_value(call, "plot");
    HC_TRY(hc_compare(call->operands, call->operand_count, call->options, &call->result, path ? &call->details : NULL,
                      wanted_stats(call), error));
    begin_result(call);
    if (path)
        HC_TRY(plot(call->result, call->details, path, error));
    return print_table(call, call->result, error);
}

const command compare_command = {
    .name = "compare",
    .usage = "INPUT... -c COLUMN [--plot FILE.svg] [FLAG]...",
    .summary = "Count with every kind of sketch at equal memory, beside the exact count",
    .examples = "  headcount compare visits.parquet -c user_id\n"
                "  headcount compare visits.parquet -c user_id -p 10 --plot errors.svg\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
