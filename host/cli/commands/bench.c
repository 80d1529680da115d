#include <math.h>
#include <stdlib.h>

#include "cli/command.h"
#include "engine/plot/chart.h"

enum {
    MOST_LINES = 3
};

/* What a sweep's plot has along its x axis, and what tells its lines apart. */
typedef struct {
    const char *sweep;
    const char *x_field;
    const char *x_label;
    const char *line_field;
    bool has_far_apart_lines;
} layout;

static const layout layouts[] = {
    {"precision", "precision", "registers", "source", true},
    {"block-size", "block_size", "threads in a block", "source", true},
    {"chunk-size", "chunk_size", "bytes in a chunk", "source", false},
    {"hash", "precision", "registers", "hash", false},
    {"atomics", "precision", "registers", "atomics", false},
    {"groups", "groups", "groups", "spread", false},
};

static const char *text_at(const hc_table *table, size_t row, const char *field)
{
    return hc_table_text(table, row, hc_table_find(table, field), NULL);
}

static double count_at(const hc_table *table, size_t row, const char *field)
{
    return (double)hc_table_count(table, row, hc_table_find(table, field));
}

/* `points` has room for the x and the y of every row in every line. */
static hc_status draw(const hc_table *figures, const layout *plan, double *points, const char *path, hc_error *error)
{
    size_t rows = hc_table_rows(figures);
    hc_chart_line lines[MOST_LINES];
    size_t line_count = 0;
    for (size_t row = 0; row < rows; row++) {
        const char *name = text_at(figures, row, plan->line_field);
        size_t line = 0;
        while (name && line < line_count && strcmp(lines[line].name, name) != 0)
            line++;
        if (!name || line == MOST_LINES)
            continue;
        double *x = points + 2 * line * rows;
        if (line == line_count)
            lines[line_count++] = (hc_chart_line){.name = name, .x = x, .y = x + rows};
        double setting = count_at(figures, row, plan->x_field);
        x[lines[line].count] = strcmp(plan->x_field, "precision") == 0 ? exp2(setting) : setting;
        x[rows + lines[line].count++] = count_at(figures, row, "ids_per_second");
    }
    hc_chart picture = {.title = text_at(figures, 0, "device"),
                        .x = {.label = plan->x_label, .is_logarithmic = true},
                        .y = {.label = "IDs a second", .is_logarithmic = plan->has_far_apart_lines},
                        .lines = lines,
                        .line_count = line_count};
    return hc_chart_save(&picture, path, error);
}

static hc_status plot(const hc_table *figures, const layout *plan, const char *path, hc_error *error)
{
    double *points = calloc(hc_table_rows(figures) * 2 * MOST_LINES, sizeof *points);
    hc_status status = points ? draw(figures, plan, points, path, error) : hc_fail_no_memory(error);
    free(points);
    return status;
}

static hc_status run(invocation *call, hc_error *error)
{
    const char *path = flag_value(call, "plot");
    const char *sweep = flag_value(call, "sweep");
    const layout *plan = layouts;
    for (size_t i = 0; sweep && i < HC_LENGTH(layouts); i++)
        if (strcmp(sweep, layouts[i].sweep) == 0)
            plan = &layouts[i];
    if (path)
        HC_TRY(hc_options_set(call->options, "sweep", plan->sweep, error));
    HC_TRY(hc_bench(call->operands, call->operand_count, call->options, &call->result, error));
    begin_result(call);
    if (path)
        HC_TRY(plot(call->result, plan, path, error));
    return print_table(call, call->result, error);
}

const command bench_command = {
    .name = "bench",
    .usage = "[INPUT... -c COLUMN] [--sweep SETTING] [--plot FILE.svg] [FLAG]...",
    .summary = "Measure a back end's throughput, beside the bandwidth of its memory and its link",
    .examples = "  headcount bench --backend cuda\n"
                "  headcount bench --backend cuda --sweep atomics --plot atomics.svg\n"
                "  headcount bench events.parquet -c device_id --format csv\n",
    .most_operands = SIZE_MAX,
    .run = run,
};
