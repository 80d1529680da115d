/* Writes the man page and the shells' completions from the command's own tables, while it is built. */
#ifndef HC_CLI_DESCRIBE_H
#define HC_CLI_DESCRIBE_H

#include <stdio.h>

#include "cli/command.h"

void write_manual(void);
void write_bash_completion(void);
void write_zsh_completion(void);
void write_fish_completion(void);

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
