#include "backend/cpu/cpu.h"

#include "backend/cpu/philox.h"
#include "kernels/morris.h"

enum {
    BLOCK = 4 * HC_PHILOX_STEP /* events at a time: their counters are fetched while their draws are made */
};

/* `draws` has room for a whole number of steps. */
static void draw(hc_isa isa, uint64_t first_event, size_t count, uint32_t copy, uint32_t seed, uint64_t *draws)
{
#ifdef HC_X86
    if (isa >= HC_ISA_AVX2) {
        (isa == HC_ISA_AVX512 ? hc_morris_draws_avx512 : hc_morris_draws_avx2)(first_event, count, copy, seed, draws);
        return;
    }
#endif
    (void)isa;
    for (size_t i = 0; i < count; i++)
        draws[i] = hc_morris_draw(first_event + i, copy, seed);
}

static void step(uint8_t *counter, uint64_t drawn, const uint64_t *thresholds)
{
    uint8_t seen = __atomic_load_n(counter, __ATOMIC_RELAXED);
    while (hc_morris_steps(seen, drawn, thresholds[seen]))
        if (__atomic_compare_exchange_n(counter, &seen, seen + 1, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            return;
}

void hc_cpu_morris_increment(const hc_morris_array *array, hc_isa isa, const uint64_t *indices, size_t count,
                             uint64_t first_event)
{
    for (size_t done = 0; done < count; done += BLOCK) {
        size_t taken = HC_MIN(count - done, BLOCK);
        uint8_t *firsts[BLOCK];
        uint64_t draws[BLOCK];
        for (size_t i = 0; i < taken; i++) {
            firsts[i] = array->counters + indices[done + i] * array->copies;
            __builtin_prefetch(firsts[i], 1);
        }
        for (uint32_t copy = 0; copy < array->copies; copy++) {
            draw(isa, first_event + done, taken, copy, array->seed, draws);
            for (size_t i = 0; i < taken; i++)
                step(firsts[i] + copy, draws[i], array->thresholds);
        }
    }
}
