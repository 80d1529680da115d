/* Chooses the command, and turns its outcome into a message and an exit status. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/machine.h"
#include "base/text/spelling.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "engine/query/options.h"

enum {
    EXIT_USAGE = 2
};

static void print_overview(FILE *out)
{
    fputs("headcount counts distinct IDs in Parquet, CSV and JSON files, and in Delta and Iceberg tables.\n\nUsage: "
          "headcount COMMAND "
          "[ARGUMENT]...\n\n",
          out);
    for (size_t i = 0; i < command_count; i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fprintf(out, "\nExamples:\n%s\nFor a command's flags: headcount COMMAND --help\n", count_command.examples);
}

static void print_help(const command *chosen)
{
    printf("Usage: headcount %s %s\n\n%s.\n\nExamples:\n%s", chosen->name, chosen->usage, chosen->summary,
           chosen->examples);
    print_flags(chosen);
}

static void write_to_standard_error(const char *text, size_t size)
{
    if (write(STDERR_FILENO, text, size) < 0)
        _exit(EXIT_FAILURE);
}

/* Only what is safe in a signal handler. Several threads may fault at once, and one of them speaks. */
static void report_lost_mapping(int number)
{
    static const char cause[] = ": the file shrank while it was read, or its disk failed\n";
    static volatile bool spoken;
    const char *name = hc_mapped_file(); // NOLINT(bugprone-signal-handler,cert-sig30-c): it reads one variable
    if (!name) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    // NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it takes no lock
    while (__atomic_test_and_set(&spoken, __ATOMIC_RELAXED))
        pause();
    write_to_standard_error("headcount: ", strlen("headcount: "));
    for (size_t left = strlen(name), length; left; name += length, left -= length) {
        size_t printable = hc_printable_length((const uint8_t *)name, left);
        length = printable ? printable : 1;
        write_to_standard_error(printable ? name : "?", length);
    }
    write_to_standard_error(cause, sizeof cause - 1);
    _exit(EXIT_FAILURE);
}

static void print_warning(void *progress, const char *message)
{
    progress_print_above(progress, "headcount: warning: ", message);
}

static hc_status run(const command *chosen, int argc, char **argv, invocation *call, hc_error *error)
{
    HC_TRY(hc_options_create(&call->options, error));
    HC_TRY(parse_flags(chosen, argc, argv, call, error));
    if (flag_value(call, "help")) {
        print_help(chosen);
        return HC_OK;
    }
    if (call->operand_count < chosen->least_operands || call->operand_count > chosen->most_operands)
        return hc_fail(error, HC_BAD_USAGE, "usage: headcount %s %s\n  See: headcount %s --help", chosen->name,
                       chosen->usage, chosen->name);
    if (!flag_value(call, "quiet")) {
        hc_options_on_warning(call->options, print_warning, &call->progress);
        if (isatty(STDERR_FILENO))
            hc_options_on_progress(call->options, progress_update, &call->progress);
    }
    signal(SIGBUS, report_lost_mapping);
    hc_options_allow_mapping(call->options);
    hc_account_watch_process(call->options->account, true);
    /* A size limit then fails the write like a full disk, and the temporary file is removed. */
    signal(SIGXFSZ, SIG_IGN);
    HC_TRY(check_output(call, error));
    void *heap_filler = hc_put_heap_on_huge_pages();
    double start = hc_now();
    hc_status status = chosen->run(call, error);
    free(heap_filler);
    HC_TRY(status);
    if (flag_value(call, "stats") && fflush(stdout) == 0)
        print_stats(call, hc_now() - start);
    return HC_OK;
}

static hc_status fail_unknown_command(const char *name, hc_error *error)
{
    hc_spelling spelling = {.typed = hc_view_of(name)};
    for (size_t i = 0; i < command_count; i++)
        hc_spelling_offer(&spelling, commands[i]->name);
    hc_spelling_offer(&spelling, "help");
    hc_spelling_offer(&spelling, "--version");
    hc_error_set(error, "there is no command '%s'\n  ", hc_show_name(name).text);
    if (spelling.closest)
        hc_error_append(error, "Did you mean %s? ", spelling.closest);
    else if (access(name, F_OK) == 0)
        hc_error_append(error, "Did you mean count %s? ", hc_show_name(name).text);
    hc_error_append(error, "See: headcount --help");
    return HC_BAD_USAGE;
}

static hc_status dispatch(int argc, char **argv, invocation *call, hc_error *error)
{
    bool wants_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0;
    const char *name = wants_help && argc > 2 ? argv[2] : argv[1];
    for (size_t i = 0; i < command_count; i++)
        if (strcmp(name, commands[i]->name) == 0) {
            if (!wants_help)
                return run(commands[i], argc - 1, argv + 1, call, error);
            print_help(commands[i]);
            return HC_OK;
        }
    if (wants_help)
        print_overview(stdout);
    else if (strcmp(name, "--version") == 0)
        printf("headcount %s\n", hc_version());
    else
        return fail_unknown_command(name, error);
    return HC_OK;
}

/* Freeing a million groups one by one takes a second, so all is left to the exit, unless leaks are looked for. */
static void release(invocation *call)
{
#ifdef HC_HAS_ASAN
    hc_table_destroy(call->result);
    hc_table_destroy(call->details);
    hc_table_destroy(call->stats);
    hc_sketches_destroy(call->sketches);
#endif
    hc_options_destroy(call->options);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    /* Streams that share one of CUDA's 8 work queues wait for each other. A library may not change this. */
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "32", 0);
    invocation call = {.progress = progress_start()};
    hc_error error;
    hc_status status = dispatch(argc, argv, &call, &error);
    release(&call);
    if (status == HC_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = hc_fail_errno(&error, "standard output", "write");
    if (status == HC_OK)
        return EXIT_SUCCESS;
    progress_print_above(&call.progress, "headcount: ", error.message);
    return status == HC_BAD_USAGE ? EXIT_USAGE : EXIT_FAILURE;
}
