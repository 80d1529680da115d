/* The code of `packed`, both ways. The first byte chooses the precision. What follows is taken as a code, which if
 * accepted must be written again as it was; and as bitmaps, which must read back. */
#include <stdlib.h>

#include "fuzz/fuzzer.h"
#include "sketch/family.h"

enum {
    LEAST_PRECISION = 4,
    MOST_PRECISION = 10
};

static void check_code(hc_view code, unsigned precision, uint64_t *bitmaps)
{
    hc_error error;
    hc_view cursor = code;
    if (hc_packed_code.expand(&cursor, precision, bitmaps, &error) != HC_OK)
        return;
    hc_buffer again = {0};
    if (hc_packed_code.compress(bitmaps, precision, &again, &error) != HC_OK ||
        !hc_view_equals(hc_buffer_view(&again), (hc_view){code.data, code.size - cursor.size}))
        abort();
    hc_buffer_free(&again);
}

static void check_bitmaps(uint64_t *bitmaps, unsigned precision, uint64_t *read_back)
{
    size_t size = (size_t)1 << precision;
    for (size_t at = 0; at < size; at++)
        bitmaps[at] &= UINT64_MAX >> (64 - hc_highest_rank(precision));
    bitmaps[0] |= 1;
    hc_error error;
    hc_buffer code = {0};
    if (hc_packed_code.compress(bitmaps, precision, &code, &error) != HC_OK)
        abort();
    hc_view cursor = hc_buffer_view(&code);
    if (hc_packed_code.expand(&cursor, precision, read_back, &error) != HC_OK || cursor.size ||
        memcmp(bitmaps, read_back, size * sizeof *bitmaps) != 0)
        abort();
    hc_buffer_free(&code);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size)
        return 0;
    unsigned precision = LEAST_PRECISION + data[0] % (MOST_PRECISION - LEAST_PRECISION + 1);
    hc_view rest = {data + 1, size - 1};
    size_t state_size = sizeof(uint64_t) << precision;
    uint64_t *decoded = calloc(1, state_size);
    uint64_t *given = calloc(1, state_size);
    if (!decoded || !given)
        abort();
    check_code(rest, precision, decoded);
    check_bitmaps(memcpy(given, rest.data, HC_MIN(rest.size, state_size)), precision, memset(decoded, 0, state_size));
    free(decoded);
    free(given);
    return 0;
}
