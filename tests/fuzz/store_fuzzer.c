/* What a store reads beside its sketches: the same bytes as a part's ledger, and as an index behind a forged checksum.
 */
#include <stdlib.h>
#include <xxhash.h>

#include "engine/store/parts/forgotten.h"
#include "engine/store/parts/index.h"
#include "engine/store/parts/part.h"
#include "engine/store/recorded_flags.h"
#include "fuzz/fuzzer.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void drop_from_one_group(hc_view marks)
{
    hc_error error;
    hc_names names = {(char *[]){"who"}, 1};
    hc_sketches_layout layout = {.shape = {HC_KIND_HLL, 14}, .columns = &names, .keys = &names, .memory = 1 << 20};
    hc_sketches *sketches;
    hc_group *group;
    require(hc_sketches_create(&layout, &sketches, &error) == HC_OK &&
            hc_sketches_group(sketches, hc_view_of("\x02\x05x"), &group, &error) == HC_OK);
    bool is_forgotten = hc_find_forgotten(marks, sketches) != NULL;
    hc_drop_forgotten(marks, sketches);
    require(sketches->group_count == !is_forgotten);
    hc_sketches_destroy(sketches);
}

static void read_as_part(hc_view bytes)
{
    hc_error error;
    hc_part part = {0};
    hc_part again = {0};
    require(hc_buffer_append(&part.bytes, bytes.data, bytes.size, &error) == HC_OK);
    if (hc_part_parse(&part, &error) == HC_OK) {
        require(hc_part_encode(&part, &again.bytes, &error) == HC_OK && hc_part_parse(&again, &error) == HC_OK);
        require(again.flags == part.flags && hc_view_equals(again.forgotten, part.forgotten));
        require(!strchr(hc_name_of_part(&part).text, '/'));
        (void)hc_compare_flags(part.ledger.flags, hc_view_of("\002by\003who\006column\002id\011data-zone\003UTC"));
        drop_from_one_group(part.forgotten);
    }
    free(part.ledger.entries);
    free(again.ledger.entries);
    hc_buffer_free(&part.bytes);
    hc_buffer_free(&again.bytes);
}

static void read_as_index(hc_view bytes)
{
    hc_error error;
    hc_index index = {0};
    require(hc_buffer_append(&index.bytes, bytes.data, bytes.size, &error) == HC_OK &&
            hc_buffer_append_le(&index.bytes, XXH64(bytes.data, bytes.size, 1), sizeof(uint64_t), &error) == HC_OK);
    hc_index_parse(&index, hc_options_or_defaults(NULL));
    require(index.head || !index.entries.size);
    hc_index_free(&index);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_as_part((hc_view){data, size});
    read_as_index((hc_view){data, size});
    return 0;
}
