/* What the parts of `headcount bench` share. docs/gpu.md says what each figure means. */
#ifndef HC_ENGINE_TOOLS_BENCH_BENCH_H
#define HC_ENGINE_TOOLS_BENCH_BENCH_H

#include "backend/reduce/probe.h"
#include "engine/query/options.h"

typedef enum {
    HC_CEILING_NONE,
    HC_CEILING_COPY,
    HC_CEILING_LINK,
    HC_CEILING_COUNT
} hc_ceiling;

typedef struct {
    hc_options options; /* a shallow copy, which names its back end */
    const char *const *inputs;
    size_t input_count;
    const hc_backend *backend;
    hc_device_facts facts;
    uint64_t *ids; /* all different */
    size_t id_count;
    hc_probe probe;                    /* on the CPU, it has no driver */
    double ceilings[HC_CEILING_COUNT]; /* in bytes a second */
    hc_table *table;
} hc_bench_run;

/* One point of a sweep. */
typedef struct {
    hc_shape shape;
    size_t chunk_size;
    hc_device_tuning tuning;
    bool skips_hash;
    size_t groups;      /* or 0 */
    const char *spread; /* of the IDs over them */
} hc_trial;

/* A row of the table. A zero, or a NULL, does not apply. */
typedef struct {
    const char *source;
    const char *stage;
    const hc_trial *trial;
    const char *other_device; /* the CPU's name, if it was measured beside the device */
    double seconds;
    uint64_t ids;
    uint64_t bytes;
    hc_ceiling ceiling;
    double estimate;
} hc_figure;

/* figures.c */

hc_table *hc_bench_table_create(void);
void hc_bench_put(hc_bench_run *run, const hc_figure *figure);
/* A row like `whole` for each stage that took any time. */
void hc_bench_put_stages(hc_bench_run *run, hc_figure whole, const hc_device_times *times);

/* The median of several calls, after one that warms up. Each says how long its own work took. */
typedef hc_status hc_timed_work(void *context, double *seconds, hc_error *error);
hc_status hc_bench_time(hc_timed_work *work, void *context, double *seconds, hc_error *error);
/* Frees the sketch either way. */
hc_status hc_bench_estimate(hc_status status, const hc_shape *shape, hc_sketch *sketch, double *estimate,
                            hc_error *error);

/* Each of these adds rows. */

/* resident.c */
hc_status hc_bench_device_ceilings(hc_bench_run *run, hc_error *error);
hc_status hc_bench_resident(hc_bench_run *run, const hc_trial *trial, bool generated, hc_error *error);
hc_status hc_bench_groups(hc_bench_run *run, const hc_trial *trial, hc_error *error);
/* streamed.c */
hc_status hc_bench_host_ceiling(hc_bench_run *run, hc_error *error);
hc_status hc_bench_streamed(hc_bench_run *run, const hc_trial *trial, bool with_stages, hc_error *error);
/* files.c */
hc_status hc_bench_files(hc_bench_run *run, const hc_trial *trial, bool with_stages, hc_error *error);

#endif
