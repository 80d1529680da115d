/* Counts a NumPy array of numbers where it lies, as an Arrow stream of one batch. */
#include "python/native/call.h"

#include "input/arrow/abi.h"

typedef struct {
    const char *format;
    const void *buffers[2];
    Py_ssize_t length;
    bool sent;
} numbers;

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    *schema = (struct ArrowSchema){.format = ((numbers *)stream->private_data)->format, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    numbers *source = stream->private_data;
    *array = (struct ArrowArray){.length = source->length,
                                 .n_buffers = 2,
                                 .buffers = source->buffers,
                                 .release = source->sent ? NULL : release_array};
    source->sent = true;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

PyObject *count_numbers(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    numbers source = {0};
    PyObject *address;
    PyObject *settings;
    if (!PyArg_ParseTuple(arguments, "OnsO", &address, &source.length, &source.format, &settings))
        return NULL;
    source.buffers[1] = PyLong_AsVoidPtr(address);
    library_call call;
    if (PyErr_Occurred() || !call_begin(&call, settings, NULL))
        return NULL;
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, &source};
    hc_sketches *sketches = NULL;
    hc_status status = hc_count_arrow(&stream, call.options, &sketches, NULL, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}
