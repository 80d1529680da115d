/* Writes the man page, the shells' completions and Python's keywords from the tables of commands and options. */
#ifndef HC_CLI_DESCRIBE_H
#define HC_CLI_DESCRIBE_H

#include <stdio.h>

#include "cli/command.h"

void write_manual(void);
void write_bash_completion(void);
void write_zsh_completion(void);
void write_fish_completion(void);
void write_python_keywords(void);

typedef struct {
    char text[256];
} words;

/* The words of a flag's help that it accepts, unless it accepts anything. So there is no second list to keep. */
words choices_of(const hc_option *which);

/* Puts a backslash before each of the special characters. */
static inline void print_escaped(const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            putchar('\\');
        putchar(*text);
    }
}

#endif
