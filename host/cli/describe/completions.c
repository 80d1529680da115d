/* Completions of commands, flags and their choices, for bash, zsh and fish. */
#include <stdlib.h>

#include "cli/describe/describe.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyz"

/* --as and --from name the systems that --hash does. Any other flag of the command's own takes free text. */
static bool accepts(const hc_option *which, const char *value)
{
    hc_error error;
    if (strcmp(which->name, "format") == 0)
        return hc_find_output_format(value, &(const hc_output_format *){0}, &error) == HC_OK;
    bool is_system = strcmp(which->value, "SYSTEM") == 0;
    if (!hc_find_option(which->name) && !is_system)
        return true;
    hc_options *options;
    if (hc_options_create(&options, &error) != HC_OK)
        exit(EXIT_FAILURE);
    hc_status status = hc_options_set(options, is_system ? "hash" : which->name, value, &error);
    hc_options_destroy(options);
    return status != HC_BAD_USAGE;
}

static bool has_word(const words *list, const char *word)
{
    size_t size = strlen(word);
    for (const char *at = list->text; (at = strstr(at, word)); at++)
        if ((at == list->text || at[-1] == ' ') && (!at[size] || at[size] == ' '))
            return true;
    return false;
}

words choices_of(const hc_option *which)
{
    words found = {""};
    if (!which->value || accepts(which, "anything at all"))
        return found;
    for (const char *at = which->help; *(at += strcspn(at, LETTERS));) {
        words word;
        at += snprintf(word.text, sizeof word.text, "%.*s", (int)strspn(at, LETTERS "0123456789"), at);
        size_t size = strlen(found.text);
        if (strlen(word.text) > 1 && !has_word(&found, word.text) && accepts(which, word.text))
            snprintf(found.text + size, sizeof found.text - size, "%s%.32s", size ? " " : "", word.text);
    }
    return found;
}

static bool takes_file(const hc_option *which)
{
    return which->value && strncmp(which->value, "FILE", strlen("FILE")) == 0;
}

static void print_bash_command(const command *which)
{
    printf("    %s)\n        case $flag in\n", which->name);
    for (const hc_option *each = NULL; (each = next_flag(which, each));) {
        if (!each->value)
            continue;
        printf("        --%s", each->name);
        if (each->letter)
            printf(" | -%c", each->letter);
        printf(") words='%s' files=%s ;;\n", choices_of(each).text, takes_file(each) ? "true" : "false");
    }
    fputs("        *) [[ $word != -* ]] || words='", stdout);
    for (const hc_option *each = NULL; (each = next_flag(which, each));)
        printf("--%s ", each->name);
    fputs("' ;;\n        esac ;;\n", stdout);
}

void write_bash_completion(void)
{
    fputs("# shellcheck shell=bash\n_headcount() {\n"
          "    local word=$2 flag=$3 words='' files=true\n"
          "    [[ $flag != = ]] || flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    case $COMP_CWORD,${COMP_WORDS[1]} in\n"
          "    1,* | 2,help) files=false words='--help --version",
          stdout);
    for (size_t i = 0; i < command_count; i++)
        printf(" %s", commands[i]->name);
    fputs("' ;;\n    esac\n    ((COMP_CWORD == 1)) || case ${COMP_WORDS[1]} in\n", stdout);
    for (size_t i = 0; i < command_count; i++)
        print_bash_command(commands[i]);
    fputs("    esac\n"
          "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
          "    if \"$files\"; then compopt -o default 2>/dev/null; fi\n"
          "}\ncomplete -F _headcount headcount\n",
          stdout);
}

/* A star lets the flag come again, as -c and --where may. */
static void print_zsh_flag(const hc_option *which, bool as_letter)
{
    if (as_letter)
        printf("        \"*-%c%s[", which->letter, which->value ? "+" : "");
    else
        printf("        \"*--%s%s[", which->name, which->value ? "=" : "");
    print_escaped(which->help, "\"\\`$[]");
    putchar(']');
    if (which->value) {
        words choices = choices_of(which);
        putchar(':');
        print_escaped(which->value, ":");
        if (*choices.text)
            printf(":(%s)", choices.text);
        else
            fputs(takes_file(which) ? ":_files" : ": ", stdout);
    }
    fputs("\" \\\n", stdout);
}

void write_zsh_completion(void)
{
    fputs("#compdef headcount\n\nif ((CURRENT == 2)); then\n    local -a subcommands=(\n", stdout);
    for (size_t i = 0; i < command_count; i++) {
        printf("        \"%s:", commands[i]->name);
        print_escaped(commands[i]->summary, "\"\\`$");
        fputs("\"\n", stdout);
    }
    fputs("    )\n    _describe command subcommands\n    return\nfi\n\nshift words\n((CURRENT--))\ncase $words[1] in\n",
          stdout);
    for (size_t i = 0; i < command_count; i++) {
        printf("%s)\n    _arguments -s \\\n", commands[i]->name);
        for (const hc_option *each = NULL; (each = next_flag(commands[i], each));) {
            print_zsh_flag(each, false);
            if (each->letter)
                print_zsh_flag(each, true);
        }
        fputs("        '*:file:_files'\n    ;;\n", stdout);
    }
    fputs("esac\n", stdout);
}

static void end_fish_line(const char *description)
{
    fputs(" -d '", stdout);
    print_escaped(description, "'\\");
    fputs("'\n", stdout);
}

void write_fish_completion(void)
{
    for (size_t i = 0; i < command_count; i++) {
        printf("complete -c headcount -n __fish_use_subcommand -f -a %s", commands[i]->name);
        end_fish_line(commands[i]->summary);
        for (const hc_option *each = NULL; (each = next_flag(commands[i], each));) {
            printf("complete -c headcount -n '__fish_seen_subcommand_from %s' -l %s", commands[i]->name, each->name);
            if (each->letter)
                printf(" -s %c", each->letter);
            if (takes_file(each))
                fputs(" -r", stdout);
            else if (each->value)
                printf(" -x -a '%s'", choices_of(each).text);
            end_fish_line(each->help);
        }
    }
}
