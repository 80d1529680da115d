/* Whole files: the Thrift parser, the schema and the places of the chunks. The first byte picks a column. */
#include "fuzz/fuzzer.h"
#include "helpers/parquet_digest.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hc_error error;
    hc_read_options options = {.isa = hc_best_isa()};
    digest sum = digest_start();
    if (size)
        read_column((hc_view){data, size}, data[0] >> 1, data[0] & 1, &options, &sum.sink, &error);
    return 0;
}
