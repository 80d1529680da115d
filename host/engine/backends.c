#include "engine/backends.h"

#include <stdlib.h>

#include "engine/table.h"

static const hc_backend *const all_backends[] = {
    [HC_BACKEND_AUTO] = &hc_cpu_backend,
    [HC_BACKEND_CPU] = &hc_cpu_backend,
    [HC_BACKEND_CUDA] = &hc_cuda_backend,
    [HC_BACKEND_OPENCL] = &hc_opencl_backend,
};

struct hc_backends {
    const hc_backend *backend;
    hc_device *device;
    size_t threads;
    hc_lane *lanes[];
};

static hc_status open_device(const hc_options *options, hc_device_options device_options, hc_backends **backends,
                             hc_error *error)
{
    const hc_backend *backend = all_backends[options->backend];
    size_t threads = hc_options_threads(options);
    device_options.device_index = options->device == HC_UNSET ? 0 : options->device;
    device_options.chunk_size = options->chunk_size;
    device_options.lanes = threads;
    device_options.isa = hc_options_isa(options);
    hc_device *device;
    HC_TRY(backend->create_device(&device_options, &device, error));
    *backends = calloc(1, sizeof **backends + threads * sizeof(hc_lane *));
    if (!*backends) {
        device->destroy(device);
        return hc_fail_no_memory(error);
    }
    **backends = (hc_backends){backend, device, threads};
    return HC_OK;
}

hc_status hc_backends_create(const hc_options *options, const hc_shape *shape, uint64_t input_bytes,
                             hc_backends **backends, hc_error *error)
{
    (void)input_bytes;
    if (shape->profile != HC_HASH_PHILOX && all_backends[options->backend] != &hc_cpu_backend)
        return hc_fail(error, HC_BAD_USAGE, "--hash %s runs only on --backend cpu", hc_profile_name(shape->profile));
    return open_device(options, (hc_device_options){.shape = *shape}, backends, error);
}

hc_status hc_backends_create_for_morris(const hc_options *options, const hc_morris_array *array, hc_backends **backends,
                                        hc_error *error)
{
    return open_device(options, (hc_device_options){.morris = array}, backends, error);
}

hc_status hc_backends_lane(hc_backends *backends, size_t thread, hc_lane **lane, hc_error *error)
{
    HC_TRY(backends->device->create_lane(backends->device, lane, error));
    backends->lanes[thread] = *lane;
    return HC_OK;
}

hc_status hc_backends_finish(hc_backends *backends, hc_error *error)
{
    return backends->device->finish(backends->device, error);
}

void hc_backends_add_stats(const hc_backends *backends, hc_stats *stats)
{
    uint64_t hashed = 0;
    for (size_t i = 0; i < backends->threads; i++)
        hashed += backends->lanes[i] ? backends->lanes[i]->hashed : 0;
    for (hc_backend_choice choice = HC_BACKEND_CPU; choice < HC_LENGTH(all_backends); choice++)
        hc_stats_count(stats, "hashed", all_backends[choice]->name,
                       all_backends[choice] == backends->backend ? hashed : 0);
}

void hc_backends_destroy(hc_backends *backends)
{
    if (!backends)
        return;
    for (size_t i = 0; i < backends->threads; i++)
        if (backends->lanes[i])
            backends->lanes[i]->destroy(backends->lanes[i]);
    backends->device->destroy(backends->device);
    free(backends);
}

static void put_devices(hc_table *table, const hc_backend *backend)
{
    hc_buffer list = {0};
    hc_error reason;
    if (backend->list_devices(&list, &reason) != HC_OK) {
        hc_table_put_text(table, hc_view_of(backend->name));
        for (size_t field = 2; field < hc_table_fields(table); field++)
            hc_table_put_null(table);
        hc_table_put_text(table, (hc_view){(const uint8_t *)reason.message, strcspn(reason.message, "\n")});
        list.size = 0;
    }
    for (size_t i = 0; i < list.size / sizeof(hc_device_facts); i++) {
        const hc_device_facts *facts = (const hc_device_facts *)list.data + i;
        hc_table_put_text(table, hc_view_of(backend->name));
        hc_table_put_count(table, i);
        hc_table_put_text(table, hc_view_of(facts->name));
        hc_table_put_text(table, hc_view_of(facts->is_gpu ? "gpu" : "cpu"));
        hc_table_put_count(table, facts->compute_units);
        hc_table_put_count(table, facts->memory_bytes);
        hc_table_put_null(table);
    }
    hc_buffer_free(&list);
}

hc_status hc_devices(hc_table **devices, hc_error *error)
{
    hc_table *table = hc_table_create();
    if (!table)
        return hc_fail_no_memory(error);
    hc_table_add_field(table, HC_FIELD_TEXT, "backend");
    hc_table_add_field(table, HC_FIELD_COUNT, "device");
    hc_table_add_field(table, HC_FIELD_TEXT, "name");
    hc_table_add_field(table, HC_FIELD_TEXT, "type");
    hc_table_add_field(table, HC_FIELD_COUNT, "compute_units");
    hc_table_add_field(table, HC_FIELD_COUNT, "memory_bytes");
    hc_table_add_field(table, HC_FIELD_TEXT, "unavailable");
    for (hc_backend_choice choice = HC_BACKEND_CPU; choice < HC_LENGTH(all_backends); choice++)
        put_devices(table, all_backends[choice]);
    return hc_table_finish(table, HC_OK, devices, error);
}
