/* From repeated measurements to the rows of the table. */
#include <math.h>
#include <stdlib.h>

#include "base/table.h"
#include "engine/tools/bench/bench.h"

enum {
    REPEATS = 5
};

hc_table *hc_bench_table_create(void)
{
    static const struct {
        const char *name;
        hc_field_type type;
    } fields[] = {
        {"source", HC_FIELD_TEXT},
        {"stage", HC_FIELD_TEXT},
        {"precision", HC_FIELD_COUNT},
        {"chunk_size", HC_FIELD_COUNT},
        {"hash", HC_FIELD_TEXT},
        {"block_size", HC_FIELD_COUNT},
        {"atomics", HC_FIELD_TEXT},
        {"seconds", HC_FIELD_REAL},
        {"ids_per_second", HC_FIELD_COUNT},
        {"bytes_per_second", HC_FIELD_COUNT},
        {"percent", HC_FIELD_REAL},
        {"ceiling", HC_FIELD_TEXT},
        {"distinct", HC_FIELD_COUNT},
        {"device", HC_FIELD_TEXT},
        {"groups", HC_FIELD_COUNT},
        {"spread", HC_FIELD_TEXT},
    };
    hc_table *table = hc_table_create();
    for (size_t i = 0; i < HC_LENGTH(fields); i++)
        hc_table_add_field(table, fields[i].type, "%s", fields[i].name);
    return table;
}

static void put_text(hc_table *table, const char *text)
{
    if (text)
        hc_table_put_text(table, hc_view_of(text));
    else
        hc_table_put_null(table);
}

/* A device's clock may show no time at all for very little work. */
static void put_count(hc_table *table, double count)
{
    if (count > 0 && count < 0x1p63)
        hc_table_put_count(table, (uint64_t)llround(count));
    else
        hc_table_put_null(table);
}

static void put_settings(hc_bench_run *run, const hc_figure *figure)
{
    const hc_trial *trial = figure->trial;
    bool has_kernel = trial && run->probe.driver && !figure->other_device;
    bool is_local = false;
    put_count(run->table, trial ? trial->shape.precision : 0);
    put_count(run->table, trial ? (double)trial->chunk_size : 0);
    put_text(run->table, !trial ? NULL : trial->skips_hash ? "none" : "philox");
    put_count(run->table, has_kernel ? hc_probe_plan(&run->probe, &trial->shape, &trial->tuning, &is_local) : 0);
    put_text(run->table, !has_kernel ? NULL : is_local ? "shared" : "global");
}

void hc_bench_put(hc_bench_run *run, const hc_figure *figure)
{
    static const char *const ceilings[HC_CEILING_COUNT] = {NULL, "copy", "link"};
    hc_table *table = run->table;
    double rate = (double)figure->bytes / figure->seconds;
    put_text(table, figure->source);
    put_text(table, figure->stage);
    put_settings(run, figure);
    hc_table_put_real(table, figure->seconds);
    put_count(table, (double)figure->ids / figure->seconds);
    put_count(table, rate);
    hc_table_put_real(table, figure->ceiling ? round(1000 * rate / run->ceilings[figure->ceiling]) / 10 : NAN);
    put_text(table, ceilings[figure->ceiling]);
    put_count(table, figure->estimate);
    put_text(table, figure->other_device ? figure->other_device : run->facts.name);
    put_count(table, figure->trial ? (double)figure->trial->groups : 0);
    put_text(table, figure->trial ? figure->trial->spread : NULL);
}

void hc_bench_put_stages(hc_bench_run *run, hc_figure whole, const hc_device_times *times)
{
    static const char *const names[HC_DEVICE_STAGE_COUNT] = {"upload", "decompress", "decode", "reduce"};
    whole.estimate = 0;
    for (hc_device_stage stage = 0; stage < HC_DEVICE_STAGE_COUNT; stage++) {
        whole.stage = names[stage];
        whole.seconds = times->seconds[stage];
        whole.bytes = stage == HC_DEVICE_REDUCE ? whole.ids * sizeof(uint64_t) : times->uploaded_bytes;
        whole.ceiling = stage == HC_DEVICE_UPLOAD ? HC_CEILING_LINK : HC_CEILING_COPY;
        if (whole.seconds > 0)
            hc_bench_put(run, &whole);
    }
}

hc_status hc_bench_time(hc_timed_work *work, void *context, double *seconds, hc_error *error)
{
    double taken[1 + REPEATS];
    for (size_t i = 0; i < HC_LENGTH(taken); i++)
        HC_TRY(work(context, &taken[i], error));
    qsort(taken + 1, REPEATS, sizeof *taken, hc_order_of_double);
    *seconds = taken[1 + REPEATS / 2];
    return HC_OK;
}

hc_status hc_bench_estimate(hc_status status, const hc_shape *shape, hc_sketch *sketch, double *estimate,
                            hc_error *error)
{
    hc_estimate found = {0};
    if (status == HC_OK)
        status = hc_sketch_estimate(shape, sketch, HC_ESTIMATOR_DEFAULT, 0, &found, error);
    hc_sketch_free(shape, sketch);
    *estimate = found.value;
    return status;
}
