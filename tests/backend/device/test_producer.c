/* hc_count_arrow_device, fed by a producer that uses the CUDA driver itself. Its IDs are written by a stream that is
 * still at work when the batch is handed over, which on the stand-in driver makes a read before the event abort. */
#include <stdlib.h>

#include "backend/cuda/api.h"
#include "helpers/device_fixture.h"
#include "input/arrow/abi.h"

#ifdef TEST_STAND_IN
#include "backend/stand_in/stand_in.h"
#endif

#define CUDA(name, ...) ck_assert_int_eq(self->api.name(__VA_ARGS__), CUDA_SUCCESS)

enum {
    SKIPPED = 1 /* so that the IDs are not aligned to 16 */
};

typedef struct {
    hc_cuda_api api;
    CUdevice device;
    CUcontext context;
    CUstream stream;
    CUevent event;
    CUdeviceptr address;
    int64_t *ids; /* pinned */
    int64_t rows;
    const void *buffers[2][2]; /* of each batch */
    int batches_left;
    int released;
} producer;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_batch(struct ArrowArray *array)
{
    ((producer *)array->private_data)->released++;
    array->release = NULL;
}

static void release_stream(struct ArrowDeviceArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowDeviceArrayStream *stream, struct ArrowSchema *schema)
{
    (void)stream;
    *schema = (struct ArrowSchema){.format = "l", .name = "id", .release = release_schema};
    return 0;
}

/* Each batch is half of the rows. */
static int get_next(struct ArrowDeviceArrayStream *stream, struct ArrowDeviceArray *batch)
{
    producer *self = stream->private_data;
    *batch = (struct ArrowDeviceArray){.device_type = stream->device_type};
    if (!self->batches_left--)
        return 0;
    const void **buffers = self->buffers[self->batches_left];
    int64_t *half = self->ids + self->batches_left * self->rows / 2;
    batch->array = (struct ArrowArray){
        .length = self->rows / 2, .n_buffers = 2, .buffers = buffers, .release = release_batch, .private_data = self};
    buffers[1] = half;
    if (stream->device_type == ARROW_DEVICE_CPU)
        return 0;
    CUDA(cuCtxPushCurrent, self->context);
    CUDA(cuMemcpyHtoDAsync, self->address + 8 * SKIPPED, half, (size_t)self->rows / 2 * 8, self->stream);
    CUDA(cuEventRecord, self->event, self->stream);
    CUDA(cuCtxPopCurrent, &(CUcontext){0});
    memcpy(&buffers[1], &self->address, sizeof self->address);
    batch->array.offset = SKIPPED;
    batch->sync_event = &self->event;
    return 0;
}

static void start_producer(producer *self, int64_t distinct, bool has_own_context)
{
    hc_error error;
    self->rows = (int64_t)sized(1000000, 100000);
    ASSERT_OK(hc_cuda_api_load(&self->api, &(size_t){0}, &error));
    CUDA(cuDeviceGet, &self->device, 0);
    CUDA(cuDevicePrimaryCtxRetain, &self->context, self->device);
#ifdef TEST_STAND_IN
    self->context = has_own_context ? stand_in_other_context() : self->context;
#endif
    (void)has_own_context;
    CUDA(cuCtxPushCurrent, self->context);
    CUDA(cuStreamCreate, &self->stream, CU_STREAM_NON_BLOCKING);
    CUDA(cuEventCreate, &self->event, CU_EVENT_DEFAULT);
    CUDA(cuMemAlloc, &self->address, (size_t)(SKIPPED + self->rows / 2) * 8);
    CUDA(cuMemHostAlloc, (void **)&self->ids, (size_t)self->rows * 8 + HC_PADDING, 0);
    CUDA(cuCtxPopCurrent, &(CUcontext){0});
    for (int64_t i = 0; i < self->rows; i++)
        self->ids[i] = i % distinct * 7919;
}

static void stop_producer(producer *self)
{
    CUDA(cuCtxPushCurrent, self->context);
    CUDA(cuStreamSynchronize, self->stream);
    CUDA(cuMemFree, self->address);
    CUDA(cuMemFreeHost, self->ids);
    CUDA(cuEventDestroy, self->event);
    CUDA(cuStreamDestroy, self->stream);
    CUDA(cuCtxPopCurrent, &(CUcontext){0});
    CUDA(cuDevicePrimaryCtxRelease, self->device);
}

static hc_view sketch_file_of(producer *self, ArrowDeviceType type)
{
    hc_error error;
    hc_options *options;
    hc_sketches *sketches;
    void *bytes;
    size_t size;
    struct ArrowDeviceArrayStream stream = {type, get_schema, get_next, NULL, release_stream, self};
    self->batches_left = 2;
    self->released = 0;
    ASSERT_OK(hc_options_create(&options, &error));
    ASSERT_OK(hc_options_set(options, "chunk-size", "32K", &error));
    ASSERT_OK(hc_count_arrow_device(&stream, options, &sketches, NULL, &error));
    ck_assert(!stream.release && self->released == 2);
    ASSERT_OK(hc_sketches_to_bytes(sketches, &bytes, &size, &error));
    hc_sketches_destroy(sketches);
    hc_options_destroy(options);
    return (hc_view){bytes, size};
}

/* Of a set that stays small, and of one that does not. */
START_TEST(a_producers_ids_are_counted_where_they_lie_after_its_event)
{
    producer self = {0};
    start_producer(&self, _i ? INT32_MAX : 1000, _i);
    hc_view found = sketch_file_of(&self, ARROW_DEVICE_CUDA);
    hc_view wanted = sketch_file_of(&self, ARROW_DEVICE_CPU);
    ck_assert(hc_view_equals(found, wanted));
#ifdef TEST_STAND_IN
    ck_assert_uint_lt(stand_in_downloaded_bytes(), 80000);
#endif
    stop_producer(&self);
    free((void *)found.data);
    free((void *)wanted.data);
}
END_TEST

void add_producer_tests(TCase *tests)
{
    add_loop(tests, a_producers_ids_are_counted_where_they_lie_after_its_event, 2);
}
