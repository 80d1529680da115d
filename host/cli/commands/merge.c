#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    if (!call->sketch_path)
        return hc_fail(error, HC_BAD_USAGE, "merge needs -o FILE.hcs\n  To see the counts without saving them: report");
    HC_TRY(hc_sketches_load(call->operands, call->operand_count, call->options, &call->sketches, error));
    return print_and_save(call, error);
}

const command merge_command = {
    .name = "merge",
    .usage = "FILE.hcs... -o FILE.hcs [FLAG]...",
    .summary = "Merge sketch files into one, as if their inputs had been counted together",
    .examples = "  headcount merge monday.hcs tuesday.hcs -o week.hcs\n"
                "  headcount merge shards/ -o all.hcs --allow-downgrade\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .saves_sketches = true,
    .run = run,
};
