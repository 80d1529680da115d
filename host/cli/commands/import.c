#include "cli/command.h"

static hc_status run(invocation *call, hc_error *error)
{
    if (!flag_value(call, "from"))
        return hc_fail(error, HC_BAD_USAGE,
                       "import needs --from datasketches, --from postgres, --from redis or --from bigquery");
    HC_TRY(hc_import(call->operands, call->operand_count, flag_value(call, "from"), call->options, &call->sketches,
                     error));
    return print_and_save(call, error);
}

const command import_command = {
    .name = "import",
    .usage = "INPUT... --from SYSTEM -o FILE.hcs [FLAG]...",
    .summary = "Read sketches from DataSketches, postgresql-hll, Redis or BigQuery",
    .examples = "  redis-cli --raw GET users | headcount import - --from redis -c user_id -o users.hcs\n"
                "  headcount import daily.csv --from postgres -o daily.hcs\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .saves_sketches = true,
    .run = run,
};
