/* How the threads of a kernel find their place, share memory and meet, in CUDA and in OpenCL C.
 *
 * A block has one area of local memory, `hc_local`, whose size is chosen at launch. hc_peek is a plain read of a word
 * that only ever grows: a stale value costs an atomic operation, and never a result. Race checkers cannot know that,
 * so HC_CHECKING makes the read atomic. */
#ifndef HC_KERNELS_THREADS_H
#define HC_KERNELS_THREADS_H

#include "kernels/jobs.h"

#if defined(__OPENCL_VERSION__)
#define HC_LOCAL __local
#define HC_KERNEL(name, ...) __kernel void name(__VA_ARGS__, __local uint32_t *hc_local)
#define HC_LARGE_KERNEL HC_KERNEL
#define hc_thread() ((uint32_t)get_local_id(0))
#define hc_threads() ((uint32_t)get_local_size(0))
#define hc_block() ((uint32_t)get_group_id(0))
#define hc_blocks() ((uint32_t)get_num_groups(0))
#define hc_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define hc_atomic_add atomic_add
#define hc_atomic_or atomic_or
#define hc_atomic_exchange_if atomic_cmpxchg
#define hc_count_ones(bits) ((uint32_t)popcount(bits))
#ifdef cl_khr_int64_base_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define hc_atomic_fill_wide(word, value) atom_cmpxchg(word, 0UL, value)
#else
#define hc_atomic_fill_wide(word, value) (~(value)) /* as if another held it */
#endif
typedef ulong2 hc_pair;
#elif defined(__CUDACC__)
#define HC_LOCAL
#define HC_KERNEL(name, ...) extern "C" __global__ void __launch_bounds__(1024) name(__VA_ARGS__)
/* For one whose registers ptxas would spill, to fit two blocks on a multiprocessor. */
#define HC_LARGE_KERNEL(name, ...) extern "C" __global__ void __launch_bounds__(1024, 1) name(__VA_ARGS__)
extern __shared__ uint32_t hc_local[];
#define hc_thread() threadIdx.x
#define hc_threads() blockDim.x
#define hc_block() blockIdx.x
#define hc_blocks() gridDim.x
#define hc_barrier() __syncthreads()
#define hc_atomic_add atomicAdd
#define hc_atomic_or atomicOr
#define hc_atomic_exchange_if atomicCAS
#define hc_count_ones(bits) ((uint32_t)__popc(bits))
#define hc_atomic_fill_wide(word, value) atomicCAS((unsigned long long *)(word), 0, value)
typedef ulonglong2 hc_pair;
#endif

#ifdef HC_CHECKING
#define hc_peek(word) hc_atomic_or(word, 0U)
#define hc_peek_anew hc_peek
#define hc_peek_wide(word) 0
#else
#define hc_peek(word) (*(word))
#define hc_peek_anew(word) (*(HC_GLOBAL volatile uint32_t *)(word)) /* past the multiprocessor's own cache */
#define hc_peek_wide hc_peek
#endif

#define hc_grid_thread() (hc_block() * hc_threads() + hc_thread())
#define hc_grid_threads() (hc_blocks() * hc_threads())

HC_FUNCTION uint32_t hc_least(uint32_t a, uint32_t b)
{
    return a < b ? a : b;
}

/* There must be a 1. */
HC_FUNCTION uint32_t hc_trailing_zeros(uint32_t bits)
{
    return hc_count_ones(~bits & (bits - 1));
}

/* The high word after both are shifted as one, by less than 32. */
HC_FUNCTION uint32_t hc_shift_left_into(uint32_t high, uint32_t low, uint32_t by)
{
#ifdef __CUDACC__
    return __funnelshift_l(low, high, by);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << by >> 32);
#endif
}

/* The low word after the same to the right. */
HC_FUNCTION uint32_t hc_shift_right_into(uint32_t high, uint32_t low, uint32_t by)
{
#ifdef __CUDACC__
    return __funnelshift_r(low, high, by);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) >> by);
#endif
}

HC_FUNCTION void hc_report_findings(HC_GLOBAL uint32_t *results, uint32_t page, uint32_t findings)
{
    if (findings) {
        hc_atomic_or(&results[HC_RESULT_PAGES + page], findings);
        hc_atomic_or(&results[HC_RESULT_FINDINGS], findings);
    }
}

/* Puts the value into a word that is still 0, and returns what the word held. */
HC_FUNCTION uint64_t hc_claim_wide(HC_GLOBAL uint64_t *word, uint64_t value)
{
    uint64_t held = hc_peek_wide(word);
    return held ? held : hc_atomic_fill_wide(word, value);
}

/* The block copies the words that hold `size` bytes from `at` into local memory, where those then start at at % 4.
 * They are all there after the next barrier. */
HC_FUNCTION void hc_load_tile(HC_LOCAL uint32_t *tile, HC_GLOBAL const uint8_t *bytes, uint32_t at, uint32_t size)
{
    for (uint32_t i = hc_thread(); 4 * i < at % 4 + size; i += hc_threads())
        tile[i] = ((HC_GLOBAL const uint32_t *)bytes)[at / 4 + i];
}

/* The four bytes from `at`. The tile has room for a word after them. */
HC_FUNCTION uint32_t hc_tile_number(HC_LOCAL const uint32_t *tile, uint32_t at)
{
    return hc_shift_right_into(tile[at / 4 + 1], tile[at / 4], at % 4 * 8);
}

#endif
