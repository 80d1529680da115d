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
hc_status report_as_they_are(const invocation *call, const hc_sketches *sketches, hc_table_stream stream,
                             hc_table **report, hc_error *error)
{
    hc_options *options;
    HC_TRY(hc_options_create(&options, error));
    static const char *const about_rows[] = {"estimator", "top"};
    hc_status status = hc_options_set(options, "all-keys", NULL, error);
    for (size_t i = 0; i < HC_LENGTH(about_rows) && status == HC_OK; i++)
        if (flag_value(call, about_rows[i]))
            status = hc_options_set(options, about_rows[i], flag_value(call, about_rows[i]), error);
    options->subtotals = call->options->subtotals;
    options->cube = call->options->cube;
    options->wide = call->options->wide;
    if (status == HC_OK)
        status = hc_make_report(sketches, options, (hc_report_way){.stream = stream}, report, error);
    hc_options_destroy(options);
    return status;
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

hc_status print_answer(invocation *call, set_question *question, hc_error *error)
{
    HC_TRY(check_output(call, error));
    hc_table *answer;
    hc_table *stats = NULL;
    HC_TRY(question(call->operands[0], call->options, &answer, flag_value(call, "stats") ? &stats : NULL, error));
    hc_status status = print_result(call, answer, error);
    hc_table_destroy(answer);
    print_stats(call, stats);
    return status;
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
    hc_table *report = NULL;
    hc_status status = report_as_they_are(call, sketches, stream_for(call), &report, error);
    if (status == HC_OK)
        status = print_result(call, report, error);
    if (status != HC_OK && path)
        hc_error_append(error, "\n  So %s is left as it was", hc_show_name(path).text);
    hc_table_destroy(report);
    return status;
}

hc_status print_and_save(invocation *call, const hc_sketches *sketches, hc_error *error)
{
    const char *path = call->sketch_path;
    return path ? hc_save_after(sketches, path, (hc_last_step){print_sketches, call}, error)
                : print_sketches(call, sketches, error);
}

void leave_to_exit(hc_sketches *sketches)
{
#ifdef HC_HAS_ASAN
    /* The leak checker cannot follow pointers through the memory of a pool. */
    hc_sketches_destroy(sketches);
#else
    (void)sketches;
#endif
}

static bool prints_json(const invocation *call)
{
    return has_format(call, "json") || has_format(call, "jsonl");
}

void print_stats(invocation *call, hc_table *stats)
{
    hc_printer printer = {0};
    call->stats_printed |= stats != NULL;
    if (stats && prints_json(call)) {
        hc_print(&printer, "{");
        hc_print_json_members(&printer, stats, 0);
        hc_print(&printer, "}\n");
    } else if (stats) {
        hc_print_record(&printer, stats);
    }
    hc_error ignored;
    hc_printer_end(&printer, &(hc_replacement){.name = "standard error", .descriptor = STDERR_FILENO}, &ignored);
    hc_table_destroy(stats);
}

void print_time(const invocation *call, double seconds)
{
    fprintf(stderr,
            prints_json(call) ? "{\"seconds\": %.9g, \"hashed\": {\"cpu\": 0, \"cuda\": 0, \"opencl\": 0}}\n"
                              : "seconds  %.4g\n",
            seconds);
}
