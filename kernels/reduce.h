/* From counters to registers: hash each, and raise the register that the hash chooses.
 *
 * The registers are in device memory, where all blocks change them by atomics. While they fit, a block tests its hashes
 * against a copy in local memory, which it takes again at growing intervals. Registers only grow, so an old copy lets
 * too many hashes through, never too few; and since it holds what every block has seen, it lets through very few. */
#ifndef HC_KERNELS_REDUCE_H
#define HC_KERNELS_REDUCE_H

#include "kernels/hash.h"
#include "kernels/jobs.h"
#include "kernels/threads.h"

enum {
    HC_LOADS_IN_FLIGHT = 3, /* pairs of counters that a thread loads before it hashes any, to hide memory's latency */
    HC_COPY_GROWTH = 4      /* a copy serves for this many times the work that went into it */
};

typedef struct {
    uint32_t word;
    uint32_t bit;
} hc_bit_place;

HC_FUNCTION uint64_t hc_hash_of(hc_reduce_job job, uint64_t counter)
{
    return job.flags & HC_JOB_HASHED ? counter : hc_philox(counter, job.seed);
}

HC_FUNCTION uint64_t hc_hash_at(hc_reduce_job job, HC_GLOBAL const uint64_t *counters, uint64_t position)
{
    return hc_hash_of(job, job.flags & HC_JOB_GENERATED ? position : counters[position]);
}

/* For the two reductions that set bits. */
HC_FUNCTION hc_bit_place hc_bit_of(hc_reduce_job job, uint64_t hash)
{
    uint32_t number = hc_register_of(hash, job.precision);
    hc_bit_place place = {number / 32, 1U << number % 32};
    if (job.reduction == HC_RAISE_RANK_BITS) {
        uint32_t zeros = hc_rank_of(hash, job.precision) - 1;
        place.word = 2 * number + zeros / 32;
        place.bit = 1U << zeros % 32;
    }
    return place;
}

/* Ranks are bytes, so that a thousand groups fit a GPU's cache. Devices have no atomics on bytes, so a register
 * rises by exchanging the word around it. */
HC_FUNCTION void hc_raise(hc_reduce_job job, HC_GLOBAL uint32_t *registers, uint64_t hash)
{
    if (job.reduction != HC_RAISE_MAX_RANK) {
        hc_bit_place place = hc_bit_of(job, hash);
        if (!(hc_peek(&registers[place.word]) & place.bit))
            hc_atomic_or(&registers[place.word], place.bit);
        return;
    }
    uint32_t number = hc_register_of(hash, job.precision);
    uint32_t shift = number % 4 * 8;
    uint32_t rank = hc_rank_of(hash, job.precision);
    for (uint32_t seen = hc_peek(&registers[number / 4]); (seen >> shift & 0xff) < rank;) {
        uint32_t raised = (seen & ~(0xffU << shift)) | rank << shift;
        uint32_t found = hc_atomic_exchange_if(&registers[number / 4], seen, raised);
        seen = found == seen ? raised : found;
    }
}

/* A rank above r starts with r zeros. Asking for r % 32 of them errs on the safe side. */
HC_FUNCTION bool hc_may_raise(hc_reduce_job job, HC_LOCAL const uint32_t *copy, uint64_t hash)
{
    if (job.reduction != HC_RAISE_MAX_RANK) {
        hc_bit_place place = hc_bit_of(job, hash);
        return !(copy[place.word] & place.bit);
    }
    uint32_t high = (uint32_t)(hash >> 32);
    uint32_t rank = ((HC_LOCAL const uint8_t *)copy)[high >> (32 - job.precision)];
    uint32_t rank_bits = hc_shift_left_into(high, (uint32_t)hash, job.precision);
    return hc_shift_left_into(0, rank_bits, rank % 32) == 0;
}

HC_FUNCTION void hc_copy_registers(HC_LOCAL uint32_t *copy, HC_GLOBAL uint32_t *registers, uint32_t words)
{
    hc_barrier();
    for (uint32_t word = hc_thread(); word < words; word += hc_threads())
        copy[word] = hc_peek_anew(&registers[word]);
    hc_barrier();
}

/* Tests HC_LOADS_IN_FLIGHT pairs, a block's width apart. The few that pass are read and hashed again, which keeps
 * the atomics, and the registers that they need, out of the unrolled code. */
HC_FUNCTION void hc_reduce_batch(hc_reduce_job job, HC_LOCAL const uint32_t *copy, HC_GLOBAL const uint64_t *counters,
                                 uint32_t first_pair, HC_GLOBAL uint32_t *registers)
{
    hc_pair loaded[HC_LOADS_IN_FLIGHT];
    HC_UNROLL
    for (uint32_t i = 0; i < HC_LOADS_IN_FLIGHT; i++) {
        uint32_t pair = first_pair + i * hc_threads();
        loaded[i].x = (uint64_t)pair * 2;
        loaded[i].y = (uint64_t)pair * 2 + 1;
        if (!(job.flags & HC_JOB_GENERATED))
            loaded[i] = ((HC_GLOBAL const hc_pair *)counters)[pair];
    }
    uint32_t passed = 0;
    HC_UNROLL
    for (uint32_t i = 0; i < HC_LOADS_IN_FLIGHT; i++) {
        if (hc_may_raise(job, copy, hc_hash_of(job, loaded[i].x)))
            passed |= 1U << 2 * i;
        if (hc_may_raise(job, copy, hc_hash_of(job, loaded[i].y)))
            passed |= 2U << 2 * i;
    }
    for (; passed; passed &= passed - 1) {
        uint32_t bit = hc_trailing_zeros(passed);
        uint32_t pair = first_pair + bit / 2 * hc_threads();
        hc_raise(job, registers, hc_hash_at(job, counters, (uint64_t)pair * 2 + bit % 2));
    }
}

HC_FUNCTION void hc_reduce_share(hc_reduce_job job, HC_LOCAL uint32_t *copy, HC_GLOBAL const uint64_t *counters,
                                 HC_GLOBAL uint32_t *registers)
{
    uint32_t odd = (uint32_t)job.first % 2; /* a first counter that is in no pair */
    uint32_t pairs_in_turn = HC_LOADS_IN_FLIGHT * hc_grid_threads();
    uint32_t turns = (job.count - odd) / 2 / pairs_in_turn;
    uint32_t pair = hc_block() * HC_LOADS_IN_FLIGHT * hc_threads() + hc_thread();
    uint32_t turn = 0;
    do {
        hc_copy_registers(copy, registers, job.words);
        for (uint32_t end = hc_least(turns, HC_COPY_GROWTH * turn + 1); turn < end; turn++, pair += pairs_in_turn)
            hc_reduce_batch(job, copy, counters + job.first + odd, pair, registers);
    } while (turn < turns);

    uint32_t rest = job.count - 2 * turns * pairs_in_turn;
    for (uint32_t i = hc_grid_thread(); i < rest; i += hc_grid_threads()) {
        uint64_t hash = hc_hash_at(job, counters, job.first + (i < odd ? 0 : job.count - rest + i));
        if (hc_may_raise(job, copy, hash))
            hc_raise(job, registers, hash);
    }
}

HC_FUNCTION hc_reduce_job hc_with_constants(hc_reduce_job job, uint32_t flags)
{
    job.reduction = HC_RAISE_MAX_RANK;
    job.flags = flags;
    return job;
}

/* One sketch, whose registers fit in local memory. Constants give the default count, and each benchmark of it, the
 * same loop with no test of the job inside. */
HC_KERNEL(hc_reduce_one, hc_reduce_job job, HC_GLOBAL const uint64_t *counters, HC_GLOBAL uint32_t *pool)
{
    HC_GLOBAL uint32_t *registers = pool + (uint64_t)(job.slot - 1) * job.words;
    if (job.reduction != HC_RAISE_MAX_RANK) {
        job.flags = 0;
        hc_reduce_share(job, hc_local, counters, registers);
    } else if (job.flags == HC_JOB_HASHED) {
        hc_reduce_share(hc_with_constants(job, HC_JOB_HASHED), hc_local, counters, registers);
    } else if (job.flags == HC_JOB_GENERATED) {
        hc_reduce_share(hc_with_constants(job, HC_JOB_GENERATED), hc_local, counters, registers);
    } else {
        hc_reduce_share(hc_with_constants(job, 0), hc_local, counters, registers);
    }
}

#endif
