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
    HC_OWNED(hc_plan) plan = NULL;
    HC_TRY(hc_plan_create(options, &plan, error));
    return hc_plan_refuse_having(plan, error);
}

static hc_status make_report(void *call, const hc_sketches *sketches, hc_error *error)
{
    return report_as_they_are(call, sketches, (hc_table_stream){0}, error);
}

/* The table is made before the store changes, so flags that it refuses leave the store as it was. */
static hc_status store_and_print(invocation *call, hc_error *error)
{
    HC_TRY(hc_store_after(flag_value(call, "store"), call->operands, call->operand_count, call->options,
                          (hc_last_step){make_report, call}, shows_result(call) ? &call->sketches : NULL,
                          wanted_stats(call), error));
    return call->result ? print_result(call, call->result, error) : HC_OK;
}

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(check_flags(call, error));
    const char *path = call->sketch_path;
    if (path)
        HC_TRY(check_can_save(call->options, error));
    call->options->saves_nothing = !path && !call->result_path_count && !flag_value(call, "plot");
    if (flag_value(call, "store"))
        return store_and_print(call, error);
    if (flag_value(call, "update"))
        return hc_update_after(path, call->operands, call->operand_count, call->options,
                               (hc_last_step){print_sketches, call}, &call->sketches, wanted_stats(call), error);
    HC_TRY(hc_count(call->operands, call->operand_count, call->options, &call->sketches, wanted_stats(call), error));
    return print_and_save(call, error);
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
