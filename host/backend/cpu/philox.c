#include "backend/cpu/philox.h"

#include "kernels/hash.h"

enum {
    PORTABLE_STEP = 32,
    LEAST_FOR_STEP = 16 /* fewer counters are quicker one by one than in a whole step of vectors */
};

/* Round by round over many counters, so that a compiler can use the vectors that every CPU has. */
static void hash_portable_step(const uint8_t *counters, uint32_t seed, uint64_t *hashes)
{
    uint32_t word0[PORTABLE_STEP];
    uint32_t word1[PORTABLE_STEP];
    for (size_t i = 0; i < PORTABLE_STEP; i++) {
        word0[i] = hc_load_le32(counters + 8 * i);
        word1[i] = hc_load_le32(counters + 8 * i + 4);
    }
    for (int round = 0; round < HC_PHILOX_ROUNDS; round++, seed += HC_PHILOX_KEY_STEP)
        for (size_t i = 0; i < PORTABLE_STEP; i++) {
            uint64_t product = (uint64_t)word0[i] * HC_PHILOX_MULTIPLIER;
            word0[i] = (uint32_t)(product >> 32) ^ seed ^ word1[i];
            word1[i] = (uint32_t)product;
        }
    for (size_t i = 0; i < PORTABLE_STEP; i++)
        hashes[i] = (uint64_t)word1[i] << 32 | word0[i];
}

void hc_hash_counters(hc_isa isa, const void *counters, size_t count, uint32_t seed, uint64_t *hashes)
{
    size_t done = 0;
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2 && count >= LEAST_FOR_STEP) {
        void (*hash)(const uint8_t *, size_t, uint32_t, uint64_t *) =
            isa == HC_ISA_AVX512 ? hc_hash_counters_avx512 : hc_hash_counters_avx2;
        size_t rest = count % HC_PHILOX_STEP;
        done = count - rest;
        if (done)
            hash(counters, done, seed, hashes);
        if (rest >= LEAST_FOR_STEP) {
            uint64_t step[HC_PHILOX_STEP] = {0};
            memcpy(step, (const uint8_t *)counters + 8 * done, 8 * rest);
            hash((const uint8_t *)step, HC_PHILOX_STEP, seed, step);
            memcpy(hashes + done, step, 8 * rest);
            return;
        }
    }
#else
    (void)isa;
#endif
    for (; done + PORTABLE_STEP <= count; done += PORTABLE_STEP)
        hash_portable_step((const uint8_t *)counters + 8 * done, seed, hashes + done);
    for (; done < count; done++)
        hashes[done] = hc_philox(hc_load_le64((const uint8_t *)counters + 8 * done), seed);
}

#ifdef HC_X86
enum {
    STEPS_AT_A_TIME = 32,
    FEWEST_ZEROS_TO_SIFT = 5 /* with fewer, so many pass that hashing them again costs more than sifting saves */
};

/* The bits in the high half of a hash that must be zero if it is to pass. */
static uint32_t zeros_of(hc_filter filter)
{
    uint64_t may_be_set = filter.limit ? UINT64_MAX >> __builtin_clzll(filter.limit) : 0;
    return (uint32_t)((filter.mask & ~may_be_set) >> 32);
}

/* Copies the counters that passed. The first of a step is copied without a branch, which could not be predicted. */
static size_t gather(const uint8_t *counters, const uint64_t *passed, size_t steps, uint64_t *kept)
{
    size_t count = 0;
    for (size_t step = 0; step < steps; step++, counters += 8 * HC_PHILOX_STEP) {
        uint64_t bits = passed[step];
        do {
            kept[count] = hc_load_le64(counters + 8 * (size_t)__builtin_ctzll(bits | UINT64_C(1) << 63));
            count += bits != 0;
            bits &= bits - 1;
        } while (bits);
    }
    return count;
}

static size_t sift(hc_isa isa, const uint8_t *counters, size_t steps, uint32_t seed, uint32_t zeros, uint64_t *kept)
{
    size_t count = 0;
    for (size_t step = 0; step < steps; step += STEPS_AT_A_TIME) {
        uint64_t passed[STEPS_AT_A_TIME];
        size_t taken = HC_MIN(steps - step, STEPS_AT_A_TIME);
        const uint8_t *first = counters + 8 * HC_PHILOX_STEP * step;
        (isa == HC_ISA_AVX512 ? hc_sift_counters_avx512 : hc_sift_counters_avx2)(first, taken * HC_PHILOX_STEP, seed,
                                                                                 zeros, passed);
        count += gather(first, passed, taken, kept + count);
    }
    return count;
}
#endif

size_t hc_hash_and_filter(hc_isa isa, const void *counters, size_t count, uint32_t seed, hc_filter filter,
                          uint64_t *hashes)
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2 && __builtin_popcount(zeros_of(filter)) >= FEWEST_ZEROS_TO_SIFT) {
        size_t sifted = sift(isa, counters, count / HC_PHILOX_STEP, seed, zeros_of(filter), hashes);
        size_t rest = count % HC_PHILOX_STEP;
        memcpy(hashes + sifted, (const uint8_t *)counters + 8 * (count - rest), 8 * rest);
        /* A whole step costs less than a few counters alone, so stale ones fill it up if there is room. */
        size_t kept = sifted + rest;
        size_t filled = HC_MIN(count, (kept + HC_PHILOX_STEP - 1) / HC_PHILOX_STEP * HC_PHILOX_STEP);
        hc_hash_counters(isa, hashes, filled, seed, hashes);
        return kept;
    }
#endif
    hc_hash_counters(isa, counters, count, seed, hashes);
    /* Unless most are dropped, this pass would cost more than it spares the sketch. */
    if (filter.limit >= filter.mask >> 2)
        return count;
    size_t kept = 0;
    size_t i = 0;
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2)
        kept = hc_filter_hashes_avx2(hashes, i = count - count % HC_PHILOX_STEP, filter);
#endif
    for (; i < count; i++) {
        uint64_t hash = hashes[i];
        hashes[kept] = hash;
        kept += (hash & filter.mask) <= filter.limit;
    }
    return kept;
}
