/* Under `auto` the CPU does the hashing, which it does as fast as a GPU's link could carry the IDs. A GPU joins it only
 * to decode, and is started by the first thread that has enough such work, while the other threads go on. */
#include "backend/choice/backends.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* A GPU can take a second to start, and the run cannot end before it has. */
#define LEAST_SECONDS_SAVED 1.5

typedef struct {
    hc_channel *channel;
    hc_channel *gpu_channel;
} thread_state;

struct hc_backends {
    hc_device_options options;
    const hc_backend *backend;
    hc_device *device;

    /* Only under `auto`. */
    atomic_bool may_start_gpu;
    bool names_device;
    uint64_t input_bytes;
    const hc_backend *gpu_backend;
    hc_device *_Atomic gpu;
    hc_error gpu_failure; /* empty unless there is one and it did not start */

    thread_state threads[];
};

static bool has_gpu(const hc_backend *backend, size_t index, hc_error *fault)
{
    hc_buffer list = {0};
    hc_error reason;
    hc_status status = backend->list_devices(&list, &reason);
    if (status != HC_OK && backend->has_driver && backend->has_driver())
        *fault = reason;
    bool is_listed = status == HC_OK && index < list.size / sizeof(hc_device_facts);
    const hc_device_facts *facts = is_listed ? (const hc_device_facts *)list.data + index : NULL;
    bool found = facts && facts->is_gpu && !facts->shares_host_memory;
    hc_buffer_free(&list);
    return found;
}

const hc_backend *hc_find_gpu(size_t device_index, hc_error *fault)
{
    if (has_gpu(&hc_cuda_backend, device_index, fault))
        return &hc_cuda_backend;
    /* Listing loads every OpenCL driver, and one for the CPU brings a whole compiler into memory. */
    bool may_have_a_card = access("/dev/dri", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0;
    return may_have_a_card && has_gpu(&hc_opencl_backend, device_index, fault) ? &hc_opencl_backend : NULL;
}

hc_status hc_backends_open(const hc_backend_request *request, hc_backends **backends, hc_error *error)
{
    hc_device_options options = request->device;
    hc_backends *made = HC_TRY_ALLOC(calloc(1, sizeof *made + options.channels * sizeof(thread_state)), error);
    made->options = options;
    made->options.is_optional = true;
    made->backend = request->named ? request->named : &hc_cpu_backend;
    made->may_start_gpu = !request->named && !options.morris && options.shape.profile == HC_HASH_PHILOX;
    made->names_device = request->names_device;
    made->input_bytes = request->input_bytes;
    if (!request->named && options.device_index && hc_find_gpu(options.device_index, &(hc_error){0}))
        options.device_index = 0;
    hc_status status = made->backend->create_device(&options, &made->device, error);
    if (status == HC_OK)
        *backends = made;
    else
        hc_backends_destroy(made);
    return status;
}

static hc_status channel_of(hc_device *device, hc_channel **kept, hc_channel **channel, hc_error *error)
{
    if (!*kept)
        HC_TRY(device->create_channel(device, kept, error));
    *channel = *kept;
    return HC_OK;
}

hc_status hc_backends_channel(hc_backends *backends, size_t thread, hc_channel **channel, hc_error *error)
{
    return channel_of(backends->device, &backends->threads[thread].channel, channel, error);
}

/* A runtime's memory is not ours to bound. */
static void start_gpu(hc_backends *backends)
{
    hc_device *gpu;
    if (backends->options.shape.budget)
        hc_account_watch_process(backends->options.shape.budget->account, false);
    backends->gpu_backend = hc_find_gpu(backends->options.device_index, &backends->gpu_failure);
    if (!backends->gpu_backend ||
        backends->gpu_backend->create_device(&backends->options, &gpu, &backends->gpu_failure) != HC_OK)
        return;
    backends->gpu_failure.message[0] = 0;
    backends->gpu = gpu;
}

bool hc_backends_may_decode(const hc_backends *backends)
{
    return backends->backend != &hc_cpu_backend || backends->may_start_gpu;
}

hc_status hc_backends_decoding_channel(hc_backends *backends, size_t thread, double saved_per_byte,
                                       hc_channel **channel, hc_error *error)
{
    thread_state *self = &backends->threads[thread];
    *channel = NULL;
    if (backends->backend != &hc_cpu_backend)
        return channel_of(backends->device, &self->channel, channel, error);
    if (saved_per_byte <= 0)
        return HC_OK;
    double saved = saved_per_byte * (double)backends->input_bytes / (double)backends->options.channels;
    if (backends->may_start_gpu && (backends->names_device || saved >= LEAST_SECONDS_SAVED) &&
        atomic_exchange(&backends->may_start_gpu, false))
        start_gpu(backends);
    hc_device *gpu = backends->gpu;
    return gpu ? channel_of(gpu, &self->gpu_channel, channel, error) : HC_OK;
}

hc_status hc_backends_finish(hc_backends *backends, hc_error *error)
{
    hc_device *gpu = backends->gpu;
    if (gpu)
        HC_TRY(gpu->finish(gpu, error));
    return backends->device->finish(backends->device, error);
}

void hc_backends_warn(const hc_backends *backends, const hc_warner *warner)
{
    if (backends->gpu_failure.message[0])
        hc_warn(warner, "unused GPU", "the CPU did all the work, because the GPU did not start: %s",
                backends->gpu_failure.message);
}

static void add_work(hc_work_done *sum, const hc_channel *channel)
{
    sum->hashed += channel ? channel->hashed : 0;
    sum->decoded += channel ? channel->decoded : 0;
}

hc_work_done hc_backends_work_of(const hc_backends *backends, const hc_backend *backend)
{
    hc_work_done sum = {0};
    for (size_t i = 0; i < backends->options.channels; i++) {
        if (backend == backends->backend)
            add_work(&sum, backends->threads[i].channel);
        if (backend == backends->gpu_backend)
            add_work(&sum, backends->threads[i].gpu_channel);
    }
    return sum;
}

void hc_backends_destroy(hc_backends *backends)
{
    if (!backends)
        return;
    for (thread_state *each = backends->threads; each < backends->threads + backends->options.channels; each++) {
        if (each->channel)
            each->channel->destroy(each->channel);
        if (each->gpu_channel)
            each->gpu_channel->destroy(each->gpu_channel);
    }
    hc_device *gpu = backends->gpu;
    if (gpu)
        gpu->destroy(gpu);
    if (backends->device)
        backends->device->destroy(backends->device);
    free(backends);
}
