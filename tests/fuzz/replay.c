/* Stands in for libFuzzer's main, so that any compiler can run a fuzz target on the files that it is given. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzzer.h"

static bool replay(FILE *file)
{
    fseek(file, 0, SEEK_END);
    size_t size = (size_t)ftell(file);
    rewind(file);
    /* Of the input's own size, so that a sanitizer sees a read past its end. */
    uint8_t *bytes = malloc(size ? size : 1);
    bool is_read = bytes && fread(bytes, 1, size, file) == size;
    if (is_read)
        LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
    fclose(file);
    return is_read;
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file || !replay(file)) {
            perror(argv[i]);
            return EXIT_FAILURE;
        }
    }
    return EXIT_SUCCESS;
}
