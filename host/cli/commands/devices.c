#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    hc_table *devices;
    HC_TRY(hc_devices(&devices, error));
    hc_status status = print_table(call, devices, error);
    hc_table_destroy(devices);
    return status;
}

const command devices_command = {
    .name = "devices",
    .usage = "[FLAG]...",
    .summary = "List what --backend and --device can choose from",
    .examples = "  headcount devices\n",
    .run = run,
};
