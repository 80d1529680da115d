/* Counts arrays that lie on a GPU, as an Arrow device stream. _devices.py speaks the protocols that hand them over. */
#include "python/native/call.h"

#include "backend/cuda/cuda.h"
#include "input/arrow/device.h"

/* DLPack's tensor, and the same after the head that version 1 puts before it. */
typedef struct {
    void *data;
    int32_t device_type;
    int32_t device_id;
    int32_t dimensions;
    uint8_t type_code;
    uint8_t bits;
    uint16_t lanes;
    const int64_t *shape;
    const int64_t *strides; /* in elements; NULL if there are no gaps */
    uint64_t byte_offset;
} tensor;

typedef struct {
    uint32_t major;
    uint32_t minor;
    void *manager;
    void *deleter;
    uint64_t flags;
    tensor tensor;
} versioned_tensor;

/* Shallow copies. What they point to stays the caller's, so releasing them does nothing. */
typedef struct {
    struct ArrowSchema schema;
    struct ArrowArray array;
    const void *buffers[2];
    hc_cuda_readiness readiness;
} column;

typedef struct {
    struct ArrowSchema schema;
    struct ArrowDeviceArray batch;
    const void *no_validity;
    column *columns;
    struct ArrowSchema **schemas;
    struct ArrowArray **arrays;
} one_batch;

static void keep_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void keep_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void keep_stream(struct ArrowDeviceArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowDeviceArrayStream *stream, struct ArrowSchema *schema)
{
    *schema = ((one_batch *)stream->private_data)->schema;
    schema->release = keep_schema;
    return 0;
}

static int get_next(struct ArrowDeviceArrayStream *stream, struct ArrowDeviceArray *array)
{
    one_batch *source = stream->private_data;
    *array = source->batch;
    source->batch.array.release = NULL;
    return 0;
}

static const char *get_last_error(struct ArrowDeviceArrayStream *Py_UNUSED(stream))
{
    return NULL;
}

/* The capsule keeps its name, so it stays the tensor's owner. */
PyObject *read_tensor(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O", &capsule))
        return NULL;
    const versioned_tensor *versioned =
        PyCapsule_IsValid(capsule, "dltensor_versioned") ? PyCapsule_GetPointer(capsule, "dltensor_versioned") : NULL;
    if (versioned && versioned->major != 1)
        return PyErr_Format(PyExc_TypeError, "DLPack %u is not known", versioned->major);
    const tensor *given = versioned ? &versioned->tensor : PyCapsule_GetPointer(capsule, "dltensor");
    if (!given)
        return NULL;
    if (given->dimensions != 1)
        return PyErr_Format(PyExc_TypeError, "an array of IDs has one dimension, not %d", given->dimensions);
    uint64_t address = (uintptr_t)given->data + given->byte_offset;
    return Py_BuildValue("KLLiii", (unsigned long long)address, (long long)given->shape[0],
                         (long long)(given->strides ? given->strides[0] : 1), given->type_code, given->bits,
                         given->lanes);
}

static int parse_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return !PyErr_Occurred();
}

/* Either the two capsules of an Arrow device array, or a description of plain integers. */
static bool parse_column(PyObject *given, column *parsed, ArrowDeviceType *type)
{
    if (PyTuple_Size(given) == 2) {
        const struct ArrowSchema *schema = PyCapsule_GetPointer(PyTuple_GetItem(given, 0), "arrow_schema");
        const struct ArrowDeviceArray *array =
            schema ? PyCapsule_GetPointer(PyTuple_GetItem(given, 1), "arrow_device_array") : NULL;
        if (array && !(schema->release && array->array.release))
            PyErr_SetString(PyExc_ValueError, "the Arrow array has already been released");
        if (!array || PyErr_Occurred())
            return false;
        *parsed = (column){*schema, array->array, .readiness.event = array->sync_event};
        *type = array->device_type;
        return true;
    }
    long long length;
    unsigned long long stream;
    if (!PyArg_ParseTuple(given, "sLO&K", &parsed->schema.format, &length, parse_address, &parsed->buffers[1], &stream))
        return false;
    parsed->array = (struct ArrowArray){.length = length, .n_buffers = 2, .buffers = parsed->buffers};
    parsed->readiness.stream = (uintptr_t)stream;
    *type = ARROW_DEVICE_CUDA;
    return true;
}

static bool is_cuda(ArrowDeviceType type)
{
    return type == ARROW_DEVICE_CUDA || type == ARROW_DEVICE_CUDA_HOST || type == ARROW_DEVICE_CUDA_MANAGED;
}

/* Without names, the one column is the whole batch. */
static bool parse_batch(PyObject *columns, PyObject *names, Py_ssize_t count, one_batch *source)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        column *each = &source->columns[i];
        ArrowDeviceType type;
        if (!parse_column(PyTuple_GetItem(columns, i), each, &type))
            return false;
        if (names != Py_None && !(each->schema.name = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(names, i), NULL)))
            return false;
        type = is_cuda(type) ? ARROW_DEVICE_CUDA : type;
        if (i && (each->array.length != source->arrays[0]->length || type != source->batch.device_type)) {
            PyErr_SetString(PyExc_ValueError, "the columns must have one length, and lie on one device");
            return false;
        }
        source->batch.device_type = type;
        source->schemas[i] = &each->schema;
        source->arrays[i] = &each->array;
    }
    source->schema = *source->schemas[0];
    source->batch.array = *source->arrays[0];
    if (names != Py_None) {
        source->schema = (struct ArrowSchema){.format = "+s", .n_children = count, .children = source->schemas};
        source->batch.array = (struct ArrowArray){.length = source->arrays[0]->length,
                                                  .n_buffers = 1,
                                                  .n_children = count,
                                                  .buffers = &source->no_validity,
                                                  .children = source->arrays};
    }
    source->batch.array.release = keep_array;
    return true;
}

static hc_status await_columns(const one_batch *source, Py_ssize_t count, hc_error *error)
{
    for (const column *each = source->columns; each < source->columns + count; each++) {
        uint64_t address = each->array.length ? hc_arrow_any_buffer(&each->array) : 0;
        if (address && source->batch.device_type == ARROW_DEVICE_CUDA &&
            (each->readiness.event || each->readiness.stream))
            HC_TRY(hc_cuda_await(address, each->readiness, error));
    }
    return HC_OK;
}

static PyObject *count_batch(one_batch *source, Py_ssize_t count, PyObject *settings)
{
    library_call call;
    if (!call_begin(&call, settings, NULL))
        return NULL;
    struct ArrowDeviceArrayStream stream = {
        source->batch.device_type, get_schema, get_next, get_last_error, keep_stream, source};
    hc_sketches *sketches = NULL;
    hc_status status = await_columns(source, count, &call.error);
    if (status == HC_OK)
        status = hc_count_arrow_device(&stream, call.options, &sketches, NULL, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

PyObject *count_device_arrays(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *columns;
    PyObject *names;
    PyObject *settings;
    if (!PyArg_ParseTuple(arguments, "O!OO", &PyTuple_Type, &columns, &names, &settings))
        return NULL;
    Py_ssize_t count = PyTuple_Size(columns);
    if (count < 1)
        return PyErr_Format(PyExc_ValueError, "there are no columns");
    one_batch source = {.columns = calloc((size_t)count, sizeof(column)),
                        .schemas = calloc((size_t)count, sizeof(struct ArrowSchema *)),
                        .arrays = calloc((size_t)count, sizeof(struct ArrowArray *))};
    PyObject *result = NULL;
    if (!source.columns || !source.schemas || !source.arrays)
        PyErr_NoMemory();
    else if (parse_batch(columns, names, count, &source))
        result = count_batch(&source, count, settings);
    free(source.columns);
    free(source.schemas);
    free(source.arrays);
    return result;
}

PyObject *count_device_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *capsule;
    PyObject *settings;
    if (!PyArg_ParseTuple(arguments, "OO", &capsule, &settings))
        return NULL;
    struct ArrowDeviceArrayStream *stream = PyCapsule_GetPointer(capsule, "arrow_device_array_stream");
    library_call call;
    if (!stream || !call_begin(&call, settings, NULL))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = hc_count_arrow_device(stream, call.options, &sketches, NULL, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}
