/* What the host and the kernels agree on. Every struct has the same layout in all three dialects: fixed-width
 * fields, the wide ones first, and no padding. */
#ifndef HC_KERNELS_JOBS_H
#define HC_KERNELS_JOBS_H

#include "kernels/dialect.h"

/* X(name, its job, how many buffers follow the job) */
#define HC_KERNELS(X)                  \
    X(reduce_blocks, hc_reduce_job, 2) \
    X(reduce_runs, hc_reduce_job, 5)

/* The numbers of hc_reduction. */
enum {
    HC_SINK_EMIT,
    HC_SINK_MAX_RANK,
    HC_SINK_RANK_BITS,
    HC_SINK_SLOT_BITS
};

/* For benchmarks. */
enum {
    HC_JOB_HASHED = 1,   /* the counters are finished hashes */
    HC_JOB_GENERATED = 2 /* nothing is read, and a counter is its own position */
};

typedef struct {
    uint64_t first; /* the position of the first counter in its buffer; even */
    uint32_t count; /* at most 2^31 */
    uint32_t flags;
    uint32_t seed;
    uint32_t precision;
    uint32_t sink;  /* for the runs that have registers */
    uint32_t words; /* in the registers of one sketch */
    uint32_t run_count;
    uint32_t unused;
} hc_reduce_job;

/* The counters from the end of the run before to `end` belong to one sketch. */
typedef struct {
    uint64_t mask; /* with `limit`, the hc_filter */
    uint64_t limit;
    uint32_t end;
    uint32_t slot; /* where its registers are in the pool, from 1; 0: it has none, and its hashes are emitted */
} hc_device_run;

#endif
