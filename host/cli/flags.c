/* Parses a command's flags and lists them for --help, both from the table of options. */
#include <assert.h>
#include <getopt.h>
#include <stdio.h>

#include "base/text/spelling.h"
#include "cli/command.h"

/* getopt_long returns this plus a long flag's place in the list. */
enum {
    FIRST_LONG_CODE = 256,
    HELP_COLUMN = 26
};

const hc_option *next_flag(const command *chosen, const hc_option *after)
{
    for (const hc_option *each = after ? after + 1 : hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (hc_command_takes(chosen->name, each))
            return each;
    return NULL;
}

const char *flag_value(const invocation *call, const char *name)
{
    for (size_t i = 0; i < hc_option_count; i++)
        if (strcmp(hc_option_table[i].name, name) == 0 && call->values[i])
            return call->values[i];
    return NULL;
}

void print_flags(const command *chosen)
{
    static const char *const headings[HC_SUBJECT_COUNT] = {"The question", "The result", "Sketches", "Saving",
                                                           "Files",        "Text files", "Values",   "Running"};
    for (const hc_option *each = NULL, *before = NULL; (each = next_flag(chosen, each)); before = each) {
        assert(!before || before->subject <= each->subject);
        if (!before || before->subject != each->subject)
            printf("\n%s:\n", headings[each->subject]);
        int width = each->letter ? printf("  -%c, ", each->letter) : printf("      ");
        width += printf("--%s %s", each->name, each->value ? each->value : "");
        printf("%*s%s\n", HC_MAX(HELP_COLUMN - width, 1), "", each->help);
    }
}

static void describe_for_getopt(const command *chosen, struct option *longs, char *letters)
{
    *letters++ = ':';
    for (const hc_option *each = NULL; (each = next_flag(chosen, each));) {
        *longs++ = (struct option){each->name, each->value ? required_argument : no_argument, NULL,
                                   FIRST_LONG_CODE + (int)(each - hc_option_table)};
        if (each->letter)
            *letters++ = each->letter;
        if (each->letter && each->value)
            *letters++ = ':';
    }
}

static const hc_option *flag_of(const command *chosen, int code)
{
    if (code >= FIRST_LONG_CODE)
        return &hc_option_table[code - FIRST_LONG_CODE];
    for (const hc_option *each = hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (each->letter == code && hc_command_takes(chosen->name, each))
            return each;
    return NULL;
}

static hc_status fail_unknown(const command *chosen, const char *word, hc_error *error)
{
    const char *name = word + strspn(word, "-");
    hc_spelling spelling = {.typed = {(const uint8_t *)name, strcspn(name, "=")}};
    for (const hc_option *each = NULL; (each = next_flag(chosen, each));)
        hc_spelling_offer(&spelling, each->name);
    hc_error_set(error, "%s has no flag '%s'\n  ", chosen->name, hc_show_name(word).text);
    if (spelling.closest)
        hc_error_append(error, "Did you mean --%s? ", spelling.closest);
    hc_error_append(error, "See: headcount %s --help", chosen->name);
    return HC_BAD_USAGE;
}

static hc_status use_flag(const command *chosen, int code, char **argv, invocation *call, hc_error *error)
{
    const char *word = argv[optind - (optarg && optarg == argv[optind - 1] ? 2 : 1)];
    if (code == ':')
        return hc_fail(error, HC_BAD_USAGE, "%s needs a value", hc_show_name(argv[optind - 1]).text);
    const hc_option *found = flag_of(chosen, code);
    if (!found)
        return fail_unknown(chosen, optopt && optopt < FIRST_LONG_CODE ? (char[]){'-', (char)optopt, '\0'} : word,
                            error);
    /* getopt_long takes any unique prefix, but a script that used one would break when a flag is added. */
    if (code >= FIRST_LONG_CODE && strcspn(word, "=") != strlen("--") + strlen(found->name))
        return fail_unknown(chosen, word, error);
    call->values[found - hc_option_table] = found->value ? optarg : "";
    if (strcmp(found->name, "output") == 0)
        return add_destination(chosen, optarg, call, error);
    if (!hc_find_option(found->name))
        return HC_OK;
    return hc_options_set(call->options, found->name, found->value ? optarg : NULL, error);
}

hc_status parse_flags(const command *chosen, int argc, char **argv, invocation *call, hc_error *error)
{
    struct option longs[HC_MOST_OPTIONS + 1] = {{0}};
    char letters[2 * HC_MOST_OPTIONS + 2] = "";
    describe_for_getopt(chosen, longs, letters);
    for (int code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;)
        HC_TRY(use_flag(chosen, code, argv, call, error));
    call->operands = (const char *const *)argv + optind;
    call->operand_count = (size_t)(argc - optind);
    const char *format = flag_value(call, "format");
    return hc_find_output_format(format ? format : "table", &call->format, error);
}
