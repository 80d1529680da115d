#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_forget(call->operands[0], call->options, &call->result, error));
    return print_result(call, call->result, error);
}

const command forget_command = {
    .name = "forget",
    .usage = "FOLDER --where TEST [FLAG]...",
    .summary = "Drop groups from a store",
    .examples = "  headcount forget users/ --where 'day < 2026-01-01'\n",
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
