/* How a command ends: saving, printing and --stats. */
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "engine/query/options.h"
#include "engine/report/report.h"
#include "engine/store/save.h"

void begin_result(invocation *call)
{
    progress_clear(&call->progress);
}

/* The call's own options will not do: its --where has been applied, on columns that the sketches do not keep. */
hc_status report_as_they_are(invocation *call, const hc_sketches *sketches, hc_table_stream stream, hc_error *error)
{
    hc_options options = *hc_options_or_defaults(NULL);
    options.all_keys = true;
    options.estimator = call->options->estimator;
    options.top = call->options->top;
    options.subtotals = call->options->subtotals;
    options.cube = call->options->cube;
    options.wide = call->options->wide;
    return hc_make_report(sketches, &options, (hc_report_way){.stream = stream}, &call->result, error);
}

hc_status print_table(const invocation *call, const hc_table *table, hc_error *error)
{
    return hc_table_write(table, call->format->name, STDOUT_FILENO, error);
}

static hc_status print_streamed(void *context, const hc_table *table, hc_error *error)
{
    begin_result(context);
    return print_table(context, table, error);
}

hc_table_stream stream_for(invocation *call)
{
    bool is_only_printed = !call->result_path_count && !flag_value(call, "plot");
    return (hc_table_stream){is_only_printed && call->format->can_stream ? print_streamed : NULL, call};
}

hc_status print_result(invocation *call, const hc_table *table, hc_error *error)
{
    if (table->stream.write)
        return HC_OK;
    const char *plot = flag_value(call, "plot");
    begin_result(call);
    if (plot)
        HC_TRY(hc_plot(table, plot, error));
    for (size_t i = 0; i < call->result_path_count; i++)
        HC_TRY(hc_table_save(table, call->result_paths[i], error));
    return call->result_path_count ? HC_OK : print_table(call, table, error);
}

bool shows_result(const invocation *call)
{
    return !has_format(call, "none") || call->result_path_count || flag_value(call, "plot");
}

hc_status print_sketches(void *context, const hc_sketches *sketches, hc_error *error)
{
    invocation *call = context;
    const char *path = call->sketch_path;
    if (!shows_result(call))
        return HC_OK;
    /* Otherwise `| head` would cost the file without a word. */
    if (path)
        signal(SIGPIPE, SIG_IGN);
    hc_status status = report_as_they_are(call, sketches, stream_for(call), error);
    if (status == HC_OK)
        status = print_result(call, call->result, error);
    if (status != HC_OK && path)
        hc_error_append(error, "\n  So %s is left as it was", hc_show_name(path).text);
    return status;
}

hc_status print_and_save(invocation *call, hc_error *error)
{
    const char *path = call->sketch_path;
    return path ? hc_save_after(call->sketches, path, (hc_last_step){print_sketches, call}, error)
                : print_sketches(call, call->sketches, error);
}

void print_stats(const invocation *call, double seconds)
{
    bool as_json = has_format(call, "json") || has_format(call, "jsonl");
    if (!call->stats) {
        fprintf(stderr,
                as_json ? "{\"seconds\": %.9g, \"hashed\": {\"cpu\": 0, \"cuda\": 0, \"opencl\": 0}}\n"
                        : "seconds  %.4g\n",
                seconds);
        return;
    }
    hc_printer printer = {0};
    if (as_json) {
        hc_print(&printer, "{");
        hc_print_json_members(&printer, call->stats, 0);
        hc_print(&printer, "}\n");
    } else {
        hc_print_record(&printer, call->stats);
    }
    hc_error ignored;
    hc_printer_end(&printer, &(hc_replacement){.name = "standard error", .descriptor = STDERR_FILENO}, &ignored);
}
