/* host/python/headcount/_keywords.py: the options as typed keywords. */
#include "cli/describe/describe.h"

#define SUBJECT(subject) (1U << (subject))

/* A TypedDict of the library's options that all of `commands` take. */
typedef struct keyword_class {
    const char *name;
    const struct keyword_class *base;
    const char *commands[3];
    unsigned subjects_left_out;
    const char *parameter; /* an option that its functions have as a parameter of their own, as they have `column` */
} keyword_class;

/* count() gives sketches, so the options that shape a result belong to their report(). */
static const keyword_class classes[] = {
    {"ReadOptions", NULL, {"count", "overlap", "frequency"}, SUBJECT(HC_ABOUT_RESULT), NULL},
    {"CountOptions", classes, {"count"}, SUBJECT(HC_ABOUT_RESULT) | SUBJECT(HC_ABOUT_SAVING), NULL},
    {"StoreOptions", classes + 1, {"count"}, SUBJECT(HC_ABOUT_RESULT), NULL},
    {"OverlapOptions", classes, {"overlap"}, 0, "by"},
    {"FrequencyOptions", classes, {"frequency"}, 0, NULL},
    {"ReportOptions", NULL, {"report"}, SUBJECT(HC_ABOUT_SKETCHES), "by"},
};

static bool has_keyword(const keyword_class *which, const hc_option *option)
{
    if (!which || !option->type || (which->subjects_left_out & SUBJECT(option->subject)))
        return false;
    for (size_t i = 0; i < HC_LENGTH(which->commands) && which->commands[i]; i++)
        if (!hc_command_takes(which->commands[i], option))
            return false;
    return strcmp(option->name, "column") != 0 && !(which->parameter && strcmp(option->name, which->parameter) == 0);
}

static void print_keyword(const hc_option *option)
{
    for (const char *at = option->name; *at; at++)
        putchar(*at == '-' ? '_' : *at);
}

static void print_annotation(const hc_option *option)
{
    if (option->type->in_python) {
        printf("%s%s", option->type->in_python, option->value ? " | None" : "");
        return;
    }
    words choices = choices_of(option);
    fputs("Literal[\"", stdout);
    for (const char *at = choices.text; *at; at++)
        if (*at == ' ')
            fputs("\", \"", stdout);
        else
            putchar(*at);
    fputs("\"] | None", stdout);
}

static void print_class(const keyword_class *which)
{
    printf("\n\nclass %s(%s, total=False):\n", which->name, which->base ? which->base->name : "TypedDict");
    for (const hc_option *each = hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (has_keyword(which, each) && !has_keyword(which->base, each)) {
            fputs("    ", stdout);
            print_keyword(each);
            fputs(": ", stdout);
            print_annotation(each);
            putchar('\n');
        }
}

void write_python_keywords(void)
{
    puts("\"\"\"The options as typed keywords. Do not edit: the build target `keywords` writes this from their "
         "table.\"\"\"\n\n"
         "from collections.abc import Mapping, Sequence\n"
         "from typing import Literal, TypedDict\n\n"
         "REPEATABLE = {");
    for (const hc_option *each = hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (each->type && each->type->repeats) {
            fputs("    \"", stdout);
            print_keyword(each);
            puts("\",");
        }
    puts("}");
    for (size_t i = 0; i < HC_LENGTH(classes); i++)
        print_class(&classes[i]);
}
