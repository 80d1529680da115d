/* headcount(1), in roff. */
#include "cli/describe/describe.h"

static const char introduction[] =
    ".SH NAME\n"
    "headcount \\- count distinct IDs in Parquet, CSV and JSON exports, and in Delta and Iceberg tables\n"
    ".SH SYNOPSIS\n"
    ".B headcount\n"
    ".IR COMMAND \" [\" ARGUMENT ]...\n"
    ".SH DESCRIPTION\n"
    "Counts in one pass, with memory that does not grow with the rows, on the CPU, CUDA or OpenCL.\n"
    "Small counts are exact; the others carry 95% bounds.\n"
    "The same ID counts once, whatever file type or column type it came in.\n"
    ".PP\n"
    "An\n.I INPUT\nis a file, a folder, a glob,\n.B \\-\nfor standard input, or an s3:// or https:// URL.\n"
    "Results go to standard output; progress, warnings and errors go to standard error.\n";

static const char conclusion[] =
    ".SH ENVIRONMENT\n"
    "For s3:// inputs, the credentials, the region and the endpoint come from the usual AWS variables.\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nDone.\n"
    ".TP\n.B 1\nBad input, or a failed device or write. No result is printed, and an output file stays as it was.\n"
    ".TP\n.B 2\nWrong usage.\n"
    ".SH SEE ALSO\n"
    "The full manual is in share/doc/headcount, under the prefix that headcount is installed in.\n";

/* So that what is copied from the page works in a shell. */
static void print_roff(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++)
        if (*text == '-')
            fputs("\\-", stdout);
        else if (*text == '\\' || *text == '\'' || *text == '`')
            fputs(*text == '\\' ? "\\e" : *text == '`' ? "\\(ga" : "\\(aq", stdout);
        else
            putchar(*text);
}

static void print_flag(const hc_option *which)
{
    fputs(".TP\n\\fB", stdout);
    if (which->letter)
        printf("\\-%c\\fR, \\fB", which->letter);
    fputs("\\-\\-", stdout);
    print_roff(which->name);
    if (which->value) {
        fputs(" \\fI", stdout);
        print_roff(which->value);
    }
    fputs("\\fR\n", stdout);
    print_roff(which->help);
    putchar('\n');
}

static void print_command(const command *which)
{
    printf(".SS headcount %s ", which->name);
    print_roff(which->usage);
    putchar('\n');
    print_roff(which->summary);
    fputs(".\n.PP\n.EX\n", stdout);
    print_roff(which->examples);
    fputs(".EE\n", stdout);
    for (const hc_option *each = NULL; (each = next_flag(which, each));)
        if (each->commands)
            print_flag(each);
}

void write_manual(void)
{
    printf(".TH HEADCOUNT 1 \"\" \"headcount %s\"\n.nh\n.ad l\n%s.SH COMMANDS\n", hc_version(), introduction);
    for (size_t i = 0; i < command_count; i++)
        print_command(commands[i]);
    fputs(".SH FLAGS OF EVERY COMMAND\n", stdout);
    for (const hc_option *each = NULL; (each = next_flag(&(command){.name = ""}, each));)
        print_flag(each);
    fputs(conclusion, stdout);
}
