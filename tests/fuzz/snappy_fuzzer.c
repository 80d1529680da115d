/* The Snappy decoder must accept what libsnappy accepts, and make the same bytes. */
#include <snappy-c.h>
#include <stdlib.h>

#include "fuzz/fuzzer.h"
#include "input/parquet/encodings/snappy.h"

enum {
    MOST_SIZE = 1 << 18
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t expanded_size = 0;
    if (snappy_uncompressed_length((const char *)data, size, &expanded_size) != SNAPPY_OK || expanded_size > MOST_SIZE)
        return 0;
    uint8_t *padded = calloc(1, size + HC_PADDING);
    uint8_t *ours = malloc(expanded_size + HC_PQ_SNAPPY_SLACK);
    char *theirs = malloc(expanded_size + 1);
    if (!padded || !ours || !theirs)
        abort();
    memcpy(padded, data, size);
    bool sound = snappy_uncompress((const char *)data, size, theirs, &expanded_size) == SNAPPY_OK;
    for (hc_isa isa = HC_ISA_PORTABLE; isa <= hc_best_isa(); isa++)
        if (hc_pq_snappy_expand_with(isa, (hc_view){padded, size}, memset(ours, 0, expanded_size), expanded_size) !=
                sound ||
            (sound && memcmp(ours, theirs, expanded_size) != 0))
            abort();
    free(padded);
    free(ours);
    free(theirs);
    return 0;
}
