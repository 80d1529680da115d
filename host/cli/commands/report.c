#include "engine/report/report.h"
#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(check_output(call, error));
    hc_sketches *sketches;
    HC_TRY(hc_sketches_load_where(call->operands, call->operand_count, call->options, &sketches, error));
    hc_table *report;
    hc_status status = hc_make_report(sketches, call->options, (hc_report_way){true, stream_for(call)}, &report, error);
    leave_to_exit(sketches);
    if (status == HC_OK)
        status = print_result(call, report, error);
    hc_table_destroy(report);
    return status;
}

const command report_command = {
    .name = "report",
    .usage = "FILE.hcs... [FLAG]...",
    .summary = "Answer from saved sketches: totals, roll-ups and rolling windows",
    .examples = "  headcount report users.hcs\n"
                "  headcount report users.hcs --by ts:week --where 'country = DE'\n"
                "  headcount report users.hcs --by ts:day,country --window ts:day:30\n"
                "  headcount report users.hcs --window ts:day:1 --window ts:day:7 --plot actives.svg\n"
                "  headcount report users.hcs --by country --top 10\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
