/* How a command ends: saving, printing and --stats. */
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/command.h"

hc_status check_output(const invocation *call, hc_error *error)
{
    const char *path = flag_value(call, "output");
    if (!path || access(path, F_OK) == 0)
        return HC_OK;
    if (strcmp(path, "-") == 0 || strstr(path, "://"))
        return hc_fail(error, HC_BAD_USAGE, "-o takes the name of a local file");
    char *copy = strdup(path);
    if (!copy)
        return hc_fail_no_memory(error);
    hc_status status = access(dirname(copy), W_OK) == 0 ? HC_OK : hc_fail_errno(error, path, "write");
    free(copy);
    return status;
}

void begin_result(invocation *call)
{
    progress_clear(&call->progress);
}

/* The call's own options will not do: its --where has been applied, on columns that the sketches do not keep. */
static hc_status report_as_they_are(const invocation *call, const hc_sketches *sketches, hc_table **report,
                                    hc_error *error)
{
    hc_options *options;
    HC_TRY(hc_options_create(&options, error));
    const char *estimator = flag_value(call, "estimator");
    hc_status status = hc_options_set(options, "all-keys", NULL, error);
    if (status == HC_OK && estimator)
        status = hc_options_set(options, "estimator", estimator, error);
    if (status == HC_OK)
        status = hc_report(sketches, options, report, error);
    hc_options_destroy(options);
    return status;
}

hc_status print_sketches(invocation *call, const hc_sketches *sketches, bool save, hc_error *error)
{
    hc_table *report;
    HC_TRY(report_as_they_are(call, sketches, &report, error));
    const char *path = flag_value(call, "output");
    hc_status status = save && path ? hc_sketches_save(sketches, path, error) : HC_OK;
    begin_result(call);
    if (status == HC_OK)
        status = print_table(stdout, report, call->format, error);
    hc_table_destroy(report);
    return status;
}

void print_stats(const invocation *call, hc_table *stats)
{
    fflush(stdout);
    if (stats && call->format == FORMAT_JSON) {
        putc('{', stderr);
        print_json_members(stderr, stats, 0);
        fputs("}\n", stderr);
    } else if (stats) {
        print_record(stderr, stats);
    }
    hc_table_destroy(stats);
}
