#include "backend/cpu/philox.h"

#include "kernels/hash.h"

static size_t hash_portably(const uint8_t *counters, size_t count, uint32_t key, hc_filter filter, uint64_t *hashes)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = hc_philox(hc_load_le64(counters + 8 * i), key);
        hashes[kept] = hash;
        kept += (hash & filter.mask) <= filter.limit;
    }
    return kept;
}

size_t hc_hash_counters(hc_isa isa, const uint8_t *counters, size_t count, uint32_t key, hc_filter filter,
                        uint64_t *hashes)
{
    size_t done = 0;
    size_t kept = 0;
#ifdef HC_X86
    if (isa >= HC_ISA_AVX512 && count >= HC_PHILOX_AVX512_STEP) {
        done = count - count % HC_PHILOX_AVX512_STEP;
        kept = hc_hash_counters_avx512(counters, done, key, filter, hashes);
    }
    if (isa >= HC_ISA_AVX2 && count - done >= HC_PHILOX_AVX2_STEP) {
        size_t more = count - done - (count - done) % HC_PHILOX_AVX2_STEP;
        kept += hc_hash_counters_avx2(counters + 8 * done, more, key, filter, hashes + kept);
        done += more;
    }
#else
    (void)isa;
#endif
    return kept + hash_portably(counters + 8 * done, count - done, key, filter, hashes + kept);
}
