/* One column chunk, with no footer to get past. It is read by values in portable C and row by row on the vector
 * units, and the two must agree. The first bytes stand in for the footer:
 * physical type, fixed length, definition level, repetition level, codec, two of the count of entries, and one spare.
 */
#include "fuzz/fuzzer.h"
#include "helpers/parquet_digest.h"
#include "input/parquet/metadata/node.h"
#include "input/parquet/row_scan.h"
#include "input/parquet/value_scan.h"

enum {
    PREFIX_SIZE = 8
};

static hc_status scan_values(hc_pq_step *step, hc_error *error)
{
    hc_pq_value_scan *scan = NULL;
    hc_pq_page_reader memory = {0};
    hc_status status = hc_pq_value_scan_create(step->file, &scan, error);
    for (bool exhausted = false; status == HC_OK && !exhausted;)
        status = hc_pq_value_scan_step(scan, step, &memory, &exhausted, error);
    hc_pq_page_reader_free(&memory);
    hc_pq_value_scan_destroy(scan);
    return status;
}

static hc_status scan_rows(hc_pq_step *step, hc_error *error)
{
    hc_pq_row_scan *scan = NULL;
    hc_pq_row_memory memory = {0};
    hc_status status = hc_pq_row_scan_create(step->file, &scan, error);
    for (bool exhausted = false; status == HC_OK && !exhausted;)
        status = hc_pq_row_scan_step(scan, step, &memory, &exhausted, error);
    hc_pq_row_memory_free(&memory);
    hc_pq_row_scan_destroy(scan);
    return status;
}

static void read_both_ways(hc_source *source, const hc_pq_chunk *chunk, size_t chunk_size)
{
    hc_read_options options = {.chunk_size = chunk_size};
    hc_field field = {.name = hc_view_of("id")};
    hc_pq_file file = {source, &options, {.schema.fields = &field}, &(hc_selection){0}, chunk, 1, 1, 1};
    hc_tally tally = {0};
    hc_pq_codecs codecs = {0};
    hc_error error;
    digest of_values = digest_start();
    hc_status by_values = scan_values(&(hc_pq_step){&file, &of_values.sink, &tally, &codecs}, &error);
    if (!chunk->leaf->list_depth) {
        options.isa = chunk_size & 1 ? hc_best_isa() : HC_MIN(hc_best_isa(), HC_ISA_AVX2);
        digest of_rows = digest_start();
        hc_status by_rows = scan_rows(&(hc_pq_step){&file, &of_rows.sink, &tally, &codecs}, &error);
        if (by_values == HC_OK && by_rows != HC_CANCELLED && (by_rows != HC_OK || !digests_agree(&of_values, &of_rows)))
            abort();
    }
    hc_pq_codecs_free(&codecs);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hc_error error;
    hc_source *source = NULL;
    if (size <= PREFIX_SIZE || hc_memory_source_create("fuzz", (hc_view){data, size}, &source, &error) != HC_OK)
        return 0;
    hc_pq_node node = {.physical_type = data[0] % 8, .type_length = HC_MAX(data[1], 1)};
    hc_pq_leaf leaf = {.type = hc_pq_type_of_leaf(&node).type, .value_level = data[2] % 8};
    leaf.null_level = leaf.list_depth = HC_MIN(data[3] % 4U, leaf.value_level);
    hc_pq_chunk chunk = {.leaf = &leaf, .codec = data[4] % HC_PQ_CODEC_COUNT, .start = PREFIX_SIZE, .end = size};
    chunk.rows = chunk.entries = HC_MAX(hc_load_le16(data + 5), 1);
    source->least_fetch = data[7] >= 128 ? data[7] : 0;
    read_both_ways(source, &chunk, data[7]);
    hc_source_destroy(source);
    return 0;
}
