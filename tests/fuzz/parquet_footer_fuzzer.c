/* Whole files: the Thrift parser, the schema and the places of the chunks. The first byte picks a column. */
#include "fuzzer.h"
#include "parquet/digest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hc_error error;
    hc_source *source = NULL;
    if (!size || hc_memory_source_create("fuzz", (hc_view){data, size}, &source, &error) != HC_OK)
        return 0;
    hc_read_options options = {.isa = hc_best_isa()};
    digest sum;
    digest_column(source, data[0] >> 1, data[0] & 1, &options, &sum, &error);
    hc_source_destroy(source);
    return 0;
}
