/* Other systems' sketches: the first byte chooses the system. What is accepted must export, and import again. */
#include <stdlib.h>

#include "fuzz/fuzzer.h"
#include "sketch/family.h"
#include "sketch/interchange/interchange.h"

enum {
    MOST_PRECISION = 14 /* Redis's; more only takes time */
};

static void convert(hc_hash_profile profile, hc_foreign_sketch *foreign)
{
    hc_error error;
    hc_shape shape = {
        .kind = foreign->kind, .precision = HC_MIN(foreign->precision, MOST_PRECISION), .profile = profile};
    if (shape.precision < hc_kind_facts_of(HC_KIND_HLL)->least_precision)
        return;
    hc_foreign_details details = {HC_POSTGRES_TYPE_WITH(shape.precision), 0, foreign->id_types};
    details.postgres_type.register_width = 6;
    hc_sketch sketch = {0};
    hc_buffer bytes = {0};
    if (hc_foreign_merge(&shape, &sketch, foreign, &error) != HC_OK ||
        hc_foreign_encode(&shape, &sketch, &details, foreign, &bytes, &error) != HC_OK ||
        hc_foreign_decode(profile, hc_buffer_view(&bytes), foreign, &error) != HC_OK)
        abort();
    hc_buffer_free(&bytes);
    hc_sketch_free(&shape, &sketch);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size || data[0] == HC_HASH_PHILOX || data[0] >= HC_HASH_COUNT)
        return 0;
    hc_error error;
    hc_foreign_sketch foreign = {0};
    if (hc_foreign_decode(data[0], (hc_view){data + 1, size - 1}, &foreign, &error) == HC_OK)
        convert(data[0], &foreign);
    hc_foreign_sketch_free(&foreign);
    return 0;
}
