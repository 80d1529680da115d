/* Counts Arrow data that lies in a GPU's memory: an ordinary count, on the device and in the context that own it. */
#include "backend/cuda/cuda.h"
#include "engine/aggregate/count.h"
#include "input/arrow/reader.h"

enum {
    LEAST_MEMORY_PER_THREAD = 256 << 20 /* on the device, of which the data's library may have left little */
};

typedef struct {
    hc_arrow_device device;
    struct ArrowDeviceArrayStream *stream;
    struct ArrowArrayStream plain;
    struct ArrowArray first; /* the batch that has told where the data is, until the reader takes it */
    hc_driver *driver;
} cuda_stream;

static hc_status pull(cuda_stream *self, struct ArrowArray *batch, hc_error *error)
{
    struct ArrowDeviceArray next = {0};
    int code = self->stream->get_next(self->stream, &next);
    if (code)
        return hc_arrow_fail_producer(&self->plain, code, error);
    uint64_t address = next.array.release ? hc_arrow_any_buffer(&next.array) : 0;
    hc_status status = address && next.sync_event && next.array.length
                           ? hc_cuda_await(address, (hc_cuda_readiness){.event = next.sync_event}, error)
                           : HC_OK;
    if (status == HC_OK)
        *batch = next.array;
    else
        next.array.release(&next.array);
    return status;
}

static hc_status next_batch(hc_arrow_device *device, struct ArrowArray *batch, hc_error *error)
{
    cuda_stream *self = (cuda_stream *)device;
    *batch = self->first;
    self->first.release = NULL;
    return batch->release || !self->driver ? HC_OK : pull(self, batch, error);
}

static hc_status check_reach(hc_arrow_device *device, uint64_t address, hc_error *error)
{
    return hc_cuda_check_reach(((cuda_stream *)device)->driver, address, error);
}

static hc_status download(hc_arrow_device *device, void *to, uint64_t address, size_t size, hc_error *error)
{
    return hc_cuda_download(((cuda_stream *)device)->driver, to, address, size, error);
}

/* Leaves the driver NULL if the stream has no rows. */
static hc_status open_device(cuda_stream *self, const hc_options *options, hc_error *error)
{
    do {
        if (self->first.release)
            self->first.release(&self->first);
        HC_TRY(pull(self, &self->first, error));
    } while (self->first.release && !self->first.length);
    if (!self->first.release)
        return HC_OK;
    size_t index;
    hc_status status = hc_cuda_open_at(hc_arrow_any_buffer(&self->first), &index, &self->driver, error);
    if (status == HC_OK && options->device != HC_UNSET && options->device != index)
        status = hc_fail(error, HC_BAD_USAGE, "it lies on CUDA device %zu, and --device names another", index);
    return hc_at(status, error, HC_ARROW_INPUT_NAME ": ");
}

static hc_status check_usage(ArrowDeviceType type, const hc_options *options, hc_error *error)
{
    if (type != ARROW_DEVICE_CUDA && type != ARROW_DEVICE_CUDA_HOST && type != ARROW_DEVICE_CUDA_MANAGED)
        return hc_fail(error, HC_BAD_USAGE,
                       HC_ARROW_INPUT_NAME ": it is on a device of type %d, and only the CPU's and CUDA's "
                                           "memory can be read\n  Copy the data to the host",
                       type);
    if (options->backend != HC_BACKEND_AUTO && options->backend != HC_BACKEND_CUDA)
        return hc_fail(error, HC_BAD_USAGE, "data in CUDA memory is counted only by --backend cuda");
    return HC_OK;
}

static hc_status count_on_cuda(cuda_stream *self, const hc_options *given, hc_sketches **sketches, hc_table **stats,
                               hc_error *error)
{
    HC_TRY(check_usage(self->stream->device_type, given, error));
    HC_TRY(open_device(self, given, error));
    hc_options options = *given;
    options.backend = self->driver ? HC_BACKEND_CUDA : HC_BACKEND_CPU;
    options.device = HC_UNSET;
    if (self->driver)
        options.threads = HC_MIN(hc_options_threads(given), 1 + self->driver->free_bytes / LEAST_MEMORY_PER_THREAD);
    options.tuning = &(hc_device_tuning){.driver = self->driver};
    hc_stats figures = hc_stats_start(hc_options_threads(&options));
    hc_status status = hc_count_stream(&self->plain, &self->device, &options, NULL, sketches, &figures, error);
    return hc_count_conclude(status, &figures, sketches, stats, error);
}

hc_status hc_count_arrow_device(struct ArrowDeviceArrayStream *stream, const hc_options *options,
                                hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    *sketches = NULL;
    if (stats)
        *stats = NULL;
    if (!stream->release)
        return hc_fail(error, HC_BAD_USAGE, "the Arrow stream has already been released");
    cuda_stream self = {
        .device = {next_batch, check_reach, download}, .stream = stream, .plain = hc_arrow_plain_stream(stream)};
    hc_status status = stream->device_type == ARROW_DEVICE_CPU
                           ? hc_count_arrow(&self.plain, options, sketches, stats, error)
                           : count_on_cuda(&self, hc_options_or_defaults(options), sketches, stats, error);
    if (self.driver)
        self.driver->destroy(self.driver);
    if (self.first.release)
        self.first.release(&self.first);
    stream->release(stream);
    return status;
}
