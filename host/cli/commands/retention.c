#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_retention(call->operands[0], call->options, &call->result, wanted_stats(call), error));
    return print_result(call, call->result, error);
}

const command retention_command = {
    .name = "retention",
    .usage = "SET --by KEY [-c COLUMN] [FLAG]...",
    .summary = "Count each period's new IDs, and how many of them come back in each later one",
    .examples = "  headcount retention events/ -c user_id --by ts:week --plot retention.svg\n"
                "  headcount retention users/ --by day:month --where 'country = DE'\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
