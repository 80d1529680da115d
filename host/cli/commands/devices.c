#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    HC_TRY(hc_devices(&call->result, error));
    return print_table(call, call->result, error);
}

const command devices_command = {
    .name = "devices",
    .usage = "[FLAG]...",
    .summary = "List what --backend and --device can choose from",
    .examples = "  headcount devices\n",
    .run = run,
};
