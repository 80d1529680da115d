/* Usage: describe man|bash|zsh|fish|python FILE */
#include <stdlib.h>

#include "cli/describe/describe.h"

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*write)(void);
    } writers[] = {{"man", write_manual},
                   {"bash", write_bash_completion},
                   {"zsh", write_zsh_completion},
                   {"fish", write_fish_completion},
                   {"python", write_python_keywords}};
    for (size_t i = 0; argc == 3 && i < HC_LENGTH(writers); i++)
        if (strcmp(argv[1], writers[i].name) == 0 && freopen(argv[2], "w", stdout)) {
            writers[i].write();
            return fflush(stdout) == 0 && !ferror(stdout) ? EXIT_SUCCESS : EXIT_FAILURE;
        }
    fputs("usage: describe man|bash|zsh|fish|python FILE\n", stderr);
    return EXIT_FAILURE;
}
