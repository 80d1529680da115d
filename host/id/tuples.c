/* The counters of ordered tuples: XXH64 of their parts' counters. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "id/blocks/xxh64_primes.h"
#include "id/identity.h"

enum {
    TUPLE_SEED = 6,     /* follows the tags, which are the seeds of other IDs */
    PARTS_IN_STRIPE = 4 /* from which on XXH64 takes other steps */
};

#ifdef HC_X86

typedef uint64_t lanes __attribute__((vector_size(32), aligned(8), may_alias));

enum {
    LANES = sizeof(lanes) / sizeof(uint64_t),
    VECTORS = 4 /* side by side, since each step waits for the one before */
};

#define FOR_VECTORS _Pragma("GCC unroll 4") for (size_t v = 0; v < VECTORS; v++)
#define ROTATE(words, bits) ((words) << (bits) | (words) >> (64 - (bits)))

/* Returns how many rows it has hashed. */
HC_TARGET_AVX2 static size_t hash_rows_avx2(const uint64_t *parts, size_t stride, size_t part_count, size_t rows,
                                            uint64_t *counters)
{
    lanes primes[] = {(lanes){0} + PRIME1, (lanes){0} + PRIME2, (lanes){0} + PRIME3};
    __asm__("" : "+m"(primes)); /* or GCC multiplies by dozens of shifts */
    const size_t step = (size_t)LANES * VECTORS;
    for (size_t row = 0; row + step <= rows; row += step) {
        lanes hashes[VECTORS];
        lanes words[VECTORS];
        FOR_VECTORS hashes[v] = (lanes){0} + (TUPLE_SEED + PRIME5 + part_count * sizeof *parts);
        for (size_t i = 0; i < part_count; i++) {
            FOR_VECTORS words[v] = ((const lanes *)(parts + i * stride + row))[v] * primes[1];
            FOR_VECTORS hashes[v] ^= ROTATE(words[v], 31) * primes[0];
            FOR_VECTORS hashes[v] = ROTATE(hashes[v], 27) * primes[0] + PRIME4;
        }
        FOR_VECTORS hashes[v] = (hashes[v] ^ hashes[v] >> 33) * primes[1];
        FOR_VECTORS hashes[v] = (hashes[v] ^ hashes[v] >> 29) * primes[2];
        FOR_VECTORS((lanes *)(counters + row))[v] = hashes[v] ^ hashes[v] >> 32;
    }
    return rows - rows % step;
}

#endif

void hc_id_tuple_counters(hc_isa isa, const uint64_t *parts, size_t stride, size_t part_count, size_t rows,
                          uint64_t *counters)
{
    if (part_count == 1) {
        memcpy(counters, parts, rows * sizeof *parts);
        return;
    }
    size_t row = 0;
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2 && part_count < PARTS_IN_STRIPE)
        row = hash_rows_avx2(parts, stride, part_count, rows, counters);
#endif
    (void)isa;
    for (; row < rows; row++) {
        uint64_t tuple[HC_MOST_TUPLE_PARTS];
        for (size_t i = 0; i < part_count; i++)
            tuple[i] = parts[i * stride + row];
        counters[row] = XXH64(tuple, part_count * sizeof *tuple, TUPLE_SEED);
    }
}
