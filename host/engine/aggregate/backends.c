#include "engine/aggregate/backends.h"

static const hc_backend *const all_backends[] = {
    [HC_BACKEND_AUTO] = &hc_cpu_backend,
    [HC_BACKEND_CPU] = &hc_cpu_backend,
    [HC_BACKEND_CUDA] = &hc_cuda_backend,
    [HC_BACKEND_OPENCL] = &hc_opencl_backend,
};

const hc_backend *hc_backend_of(hc_backend_choice choice)
{
    return all_backends[choice];
}

static hc_backend_request request_of(const hc_resources *resources)
{
    /* A device's runtime takes memory that --memory does not bound. */
    if (hc_backend_of(resources->backend) != &hc_cpu_backend)
        hc_account_watch_process(resources->account, false);
    return (hc_backend_request){.named =
                                    resources->backend == HC_BACKEND_AUTO ? NULL : all_backends[resources->backend],
                                .names_device = resources->device != HC_UNSET,
                                .device = {.id_rule = resources->id_rule,
                                           .device_index = resources->device == HC_UNSET ? 0 : resources->device,
                                           .chunk_size = resources->chunk_size,
                                           .channels = resources->threads,
                                           .isa = resources->isa,
                                           .tuning = resources->tuning ? *resources->tuning : (hc_device_tuning){0}}};
}

hc_status hc_backends_create(const hc_resources *resources, const hc_shape *shape, hc_workload workload,
                             hc_backends **backends, hc_error *error)
{
    if (shape->profile != HC_HASH_PHILOX && all_backends[resources->backend] != &hc_cpu_backend)
        return hc_fail(error, HC_BAD_USAGE, "--hash %s runs only on --backend cpu", hc_profile_name(shape->profile));
    hc_backend_request request = request_of(resources);
    request.input_bytes = workload.input_bytes;
    request.device.metrics = workload.metrics;
    request.device.most_targets = workload.most_targets;
    request.device.shape = *shape;
    return hc_backends_open(&request, backends, error);
}

hc_status hc_backends_create_for_morris(const hc_resources *resources, const hc_morris_array *array,
                                        hc_backends **backends, hc_error *error)
{
    hc_backend_request request = request_of(resources);
    request.device.morris = array;
    return hc_backends_open(&request, backends, error);
}

void hc_backends_add_stats(const hc_backends *backends, hc_stats *stats)
{
    for (hc_backend_choice choice = HC_BACKEND_CPU; choice < HC_LENGTH(all_backends); choice++) {
        hc_work_done done = hc_backends_work_of(backends, all_backends[choice]);
        hc_stats_count(stats, "hashed", all_backends[choice]->name, done.hashed);
        stats->decoded_on_device += done.decoded;
    }
}
