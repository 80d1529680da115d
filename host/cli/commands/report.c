#include "engine/report/report.h"
#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_sketches_load_where(call->operands, call->operand_count, call->options, &call->sketches, error));
    HC_TRY(
        hc_make_report(call->sketches, call->options, (hc_report_way){true, stream_for(call)}, &call->result, error));
    return print_result(call, call->result, error);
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
