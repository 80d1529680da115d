#include "cli/command.h"
#include "engine/query/plan.h"
#include "engine/store/save.h"

static hc_status check_flags(const invocation *call, hc_error *error)
{
    if (flag_value(call, "store") && (call->sketch_path || flag_value(call, "update")))
        return hc_fail(
            error, HC_BAD_USAGE,
            "--store takes the place of -o and --update\n  For one file: headcount merge FOLDER -o FILE.hcs");
    if (flag_value(call, "update") && !call->sketch_path)
        return hc_fail(error, HC_BAD_USAGE, "--update needs -o FILE.hcs");
    if ((call->options->replace || call->options->keep_gone) && !flag_value(call, "store") &&
        !flag_value(call, "update"))
        return hc_fail(error, HC_BAD_USAGE, "%s needs --store FOLDER or --update",
                       call->options->replace ? "--replace" : "--keep-gone");
    return HC_OK;
}

/* Before the inputs are read, and not when the sketches are written. */
static hc_status check_can_save(const hc_options *options, hc_error *error)
{
    hc_plan *plan;
    HC_TRY(hc_plan_create(options, &plan, error));
    hc_status status = hc_plan_refuse_having(plan, error);
    hc_plan_destroy(plan);
    return status;
}

typedef struct {
    const invocation *call;
    hc_table *table;
} store_report;

static hc_status make_report(void *context, const hc_sketches *sketches, hc_error *error)
{
    store_report *report = context;
    return report_as_they_are(report->call, sketches, (hc_table_stream){0}, &report->table, error);
}

/* The table is made before the store changes, so flags that it refuses leave the store as it was. */
static hc_status store_and_print(invocation *call, hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    store_report report = {.call = call};
    hc_status status =
        hc_store_after(flag_value(call, "store"), call->operands, call->operand_count, call->options,
                       (hc_last_step){make_report, &report}, shows_result(call) ? sketches : NULL, stats, error);
    if (status == HC_OK && report.table)
        status = print_result(call, report.table, error);
    hc_table_destroy(report.table);
    return status;
}

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(check_flags(call, error));
    HC_TRY(check_output(call, error));
    const char *path = call->sketch_path;
    if (path)
        HC_TRY(check_can_save(call->options, error));
    const char *store = flag_value(call, "store");
    bool update = flag_value(call, "update") != NULL;
    hc_last_step print = {print_sketches, call};
    hc_sketches *sketches = NULL;
    call->options->saves_nothing = !path && !call->result_path_count && !flag_value(call, "plot");
    hc_table *stats = NULL;
    hc_table **wanted = flag_value(call, "stats") ? &stats : NULL;
    hc_status status =
        store ? store_and_print(call, &sketches, wanted, error)
        : update
            ? hc_update_after(path, call->operands, call->operand_count, call->options, print, &sketches, wanted, error)
            : hc_count(call->operands, call->operand_count, call->options, &sketches, wanted, error);
    if (status == HC_OK && !store && !update)
        status = print_and_save(call, sketches, error);
    leave_to_exit(sketches);
    print_stats(call, stats);
    return status;
}

const command count_command = {
    .name = "count",
    .usage = "INPUT... [-c COLUMN]... [FLAG]...",
    .summary = "Count the distinct IDs in files, folders, globs, URLs or standard input",
    .examples = "  headcount count visits.parquet -c user_id\n"
                "  headcount count 'logs/*.csv.gz' -c user_id -c page --where 'country = DE'\n"
                "  headcount count events/ -c user_id --by ts:day,country --store users/\n"
                "  cut -f1 ids.tsv | headcount count - --no-header --format plain\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .saves_sketches = true,
    .run = run,
};
