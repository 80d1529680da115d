#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_frequency(call->operands, call->operand_count, call->options, &call->result, wanted_stats(call), error));
    return print_result(call, call->result, error);
}

const command frequency_command = {
    .name = "frequency",
    .usage = "INPUT... -c COLUMN [--top N] [FLAG]...",
    .summary = "Count how often each ID occurs",
    .examples = "  headcount frequency visits.parquet -c page --top 10 --where \"country = DE\"\n"
                "  headcount frequency visits.parquet -c user_id --top 100 --counters 16\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
