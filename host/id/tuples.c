/* The counters of ordered tuples. XXH64 is compiled in here, so that the usual sizes cost no call and no loop. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "id/identity.h"

enum {
    TUPLE_SEED = 6 /* follows the tags, which are the seeds of other IDs */
};

HC_ALWAYS_INLINE void hash_rows(const uint64_t *parts, size_t stride, size_t part_count, size_t rows,
                                uint64_t *restrict counters)
{
    for (size_t row = 0; row < rows; row++) {
        uint64_t tuple[HC_MOST_TUPLE_PARTS];
#pragma GCC unroll 3
        for (size_t i = 0; i < part_count; i++)
            tuple[i] = parts[i * stride + row];
        counters[row] = XXH64(tuple, part_count * sizeof *tuple, TUPLE_SEED);
    }
}

__attribute__((flatten)) void hc_id_tuple_counters(const uint64_t *parts, size_t stride, size_t part_count, size_t rows,
                                                   uint64_t *counters)
{
    if (part_count == 1)
        memcpy(counters, parts, rows * sizeof *parts);
    else if (part_count == 2)
        hash_rows(parts, stride, 2, rows, counters);
    else if (part_count == 3)
        hash_rows(parts, stride, 3, rows, counters);
    else
        hash_rows(parts, stride, part_count, rows, counters);
}
