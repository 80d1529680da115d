#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(check_output(call, error));
    hc_table *frequencies;
    hc_table *stats = NULL;
    HC_TRY(hc_frequency(call->operands, call->operand_count, call->options, &frequencies,
                        flag_value(call, "stats") ? &stats : NULL, error));
    hc_status status = print_result(call, frequencies, error);
    hc_table_destroy(frequencies);
    print_stats(call, stats);
    return status;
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
