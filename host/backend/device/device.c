#include "backend/device/device.h"

#include <assert.h>
#include <stdlib.h>

#include "backend/device/channel.h"

enum {
    DEFAULT_CHUNK_SIZE = 2 << 20,
    LEAST_CHUNK_SIZE = 1 << 10,
    MOST_CHUNK_SIZE = 1 << 28,
    FIRST_BATCHES_ALLOWED = 2
};

static hc_status finish(hc_device *device, hc_error *error)
{
    hc_pipeline *pipeline = (hc_pipeline *)device;
    const hc_morris_array *morris = pipeline->options.morris;
    if (!morris || !morris->size)
        return hc_register_pool_collect(&pipeline->pool, error);
    HC_TRY(pipeline->queue->download(pipeline->queue, morris->counters, pipeline->morris_counters, 0, morris->size,
                                     error));
    return pipeline->queue->wait(pipeline->queue, error);
}

static void destroy(hc_device *device)
{
    hc_pipeline *pipeline = (hc_pipeline *)device;
    if (pipeline->queue)
        pipeline->queue->destroy(pipeline->queue);
    hc_register_pool_free(&pipeline->pool);
    hc_memory_free(pipeline->driver, &pipeline->morris_counters);
    hc_memory_free(pipeline->driver, &pipeline->thresholds);
    if (pipeline->owns_driver)
        pipeline->driver->destroy(pipeline->driver);
    free(pipeline);
}

/* The kernel changes a byte through the word around it, so the array is rounded up to whole words. */
static hc_status upload_morris(hc_pipeline *pipeline, hc_error *error)
{
    const hc_morris_array *morris = pipeline->options.morris;
    hc_queue *queue = pipeline->queue;
    size_t size = (morris->size + 3) / 4 * 4;
    size_t table_size = 256 * sizeof(uint64_t);
    HC_TRY(hc_memory_reserve(pipeline->driver, &pipeline->morris_counters, size, error));
    HC_TRY(hc_memory_reserve(pipeline->driver, &pipeline->thresholds, table_size, error));
    HC_TRY(queue->clear(queue, pipeline->morris_counters, size - 4, 4, error));
    HC_TRY(queue->upload(queue, pipeline->morris_counters, 0, morris->counters, morris->size, error));
    HC_TRY(queue->upload(queue, pipeline->thresholds, 0, morris->thresholds, table_size, error));
    return queue->wait(queue, error);
}

static hc_device_options with_defaults(hc_device_options options)
{
    size_t chunk_size = options.chunk_size ? options.chunk_size : DEFAULT_CHUNK_SIZE;
    options.chunk_size = HC_MAX(LEAST_CHUNK_SIZE, HC_MIN(chunk_size, MOST_CHUNK_SIZE)) / 16 * 16;
    options.channels = HC_MAX(options.channels, 1);
    options.metrics = HC_MAX(options.metrics, 1);
    return options;
}

hc_status hc_device_create_on(hc_driver *driver, const hc_device_options *options, hc_device **device, hc_error *error)
{
    assert(options->shape.profile == HC_HASH_PHILOX);
    hc_pipeline *pipeline = HC_TRY_ALLOC(malloc(sizeof *pipeline), error);
    *pipeline = (hc_pipeline){.device = {hc_device_channel_create, finish, destroy},
                              .driver = driver,
                              .options = with_defaults(*options),
                              .batches_allowed = FIRST_BATCHES_ALLOWED};
    hc_status status = driver->create_queue(driver, &pipeline->queue, error);
    hc_register_pool_init(&pipeline->pool, driver, pipeline->queue, options);
    if (status == HC_OK && options->morris && options->morris->size)
        status = upload_morris(pipeline, error);
    if (status == HC_OK)
        *device = &pipeline->device;
    else
        destroy(&pipeline->device);
    return status;
}

hc_status hc_device_create(const hc_backend *backend, const hc_device_options *options, hc_device **device,
                           hc_error *error)
{
    hc_driver *driver = options->tuning.driver;
    if (driver)
        return hc_device_create_on(driver, options, device, error);
    HC_TRY(backend->open_driver(options->device_index, &driver, error));
    hc_status status = hc_device_create_on(driver, options, device, error);
    if (status == HC_OK)
        ((hc_pipeline *)*device)->owns_driver = true;
    else
        driver->destroy(driver);
    return status;
}
