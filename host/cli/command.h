/* What the commands share: how they are described, and what they are given. */
#ifndef HC_CLI_COMMAND_H
#define HC_CLI_COMMAND_H

#include <stdio.h>
#include <unistd.h>

#include "cli/progress.h"
#include "engine/output/formats.h"
#include "engine/query/options/table.h"

enum {
    MOST_RESULT_FILES = 16
};

typedef struct {
    hc_options *options; /* has every flag that the library knows */
    const char *const *operands;
    size_t operand_count;
    const hc_output_format *format;
    const char *sketch_path; /* from -o, or NULL */
    const char *result_paths[MOST_RESULT_FILES];
    size_t result_path_count;
    const char *values[HC_MOST_OPTIONS];
    progress_bar progress;

    /* What the command has made. Its caller prints the stats, and destroys them all. */
    hc_sketches *sketches;
    hc_table *result;
    hc_table *details; /* a second table, in the commands that have one */
    hc_table *stats;
} invocation;

typedef struct {
    const char *name;
    const char *usage; /* what follows the name */
    const char *summary;
    const char *examples; /* lines, each with its line end */
    size_t least_operands;
    size_t most_operands;
    bool saves_sketches; /* -o may name a sketch file */
    hc_status (*run)(invocation *call, hc_error *error);
} command;

extern const command count_command;
extern const command forget_command;
extern const command merge_command;
extern const command report_command;
extern const command overlap_command;
extern const command retention_command;
extern const command frequency_command;
extern const command compare_command;
extern const command export_command;
extern const command import_command;
extern const command inspect_command;
extern const command devices_command;
extern const command bench_command;

extern const command *const commands[];
extern const size_t command_count;

/* The command's flags in turn, starting after NULL and ending with NULL. */
const hc_option *next_flag(const command *chosen, const hc_option *after);
/* `argv[0]` is the command's name. */
hc_status parse_flags(const command *chosen, int argc, char **argv, invocation *call, hc_error *error);
void print_flags(const command *chosen);
/* The flag's last value: "" for a switch, NULL if it was not given. */
const char *flag_value(const invocation *call, const char *name);

/* For a library function that can give --stats. */
static inline hc_table **wanted_stats(invocation *call)
{
    return flag_value(call, "stats") ? &call->stats : NULL;
}

static inline bool has_format(const invocation *call, const char *name)
{
    return strcmp(call->format->name, name) == 0;
}

/* Takes a value of -o: a result or a sketch file, as its name says. */
hc_status add_destination(const command *chosen, const char *path, invocation *call, hc_error *error);
/* Fails now if -o or --plot names a place that could not be written after a long scan. */
hc_status check_output(invocation *call, hc_error *error);
#define STANDARD_OUTPUT (&(hc_replacement){.name = "standard output", .descriptor = STDOUT_FILENO})

/* To standard output, in the format of --format. */
hc_status print_table(const invocation *call, const hc_table *table, hc_error *error);
/* Saves a table in the results that -o names, or else prints it; and draws it for --plot. */
hc_status print_result(invocation *call, const hc_table *table, hc_error *error);
/* Prints a result while it is made, if the flags allow it. print_result then has nothing left to do. */
hc_table_stream stream_for(invocation *call);
/* False if nobody would see the table. */
bool shows_result(const invocation *call);
/* Makes the result a row for each column and group. */
hc_status report_as_they_are(invocation *call, const hc_sketches *sketches, hc_table_stream stream, hc_error *error);
/* Prints that. `context` is the invocation. */
hc_status print_sketches(void *context, const hc_sketches *sketches, hc_error *error);
/* The same for the call's sketches, and only if that succeeds is -o replaced. */
hc_status print_and_save(invocation *call, hc_error *error);
/* Clears the progress bar, so that a result can be printed. */
void begin_result(invocation *call);
/* To standard error. A command that hashes nothing has only its time. */
void print_stats(const invocation *call, double seconds);

#endif
