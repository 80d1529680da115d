/* Lends a NumPy array of numbers where it lies, as an Arrow stream of one batch. */
#include "python/native/call.h"

#include "input/arrow/abi.h"

typedef struct {
    struct ArrowArrayStream stream;
    PyObject *arguments; /* which own the array, its format and its bitmap of values that are not null */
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
                                 .null_count = source->buffers[0] ? -1 : 0,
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

static void destroy_capsule(PyObject *capsule)
{
    numbers *source = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    Py_DECREF(source->arguments);
    PyMem_Free(source);
}

PyObject *stream_numbers(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    numbers draft = {.arguments = arguments};
    PyObject *array;
    PyObject *address;
    PyObject *validity = NULL;
    if (!PyArg_ParseTuple(arguments, "OOns|S", &array, &address, &draft.length, &draft.format, &validity))
        return NULL;
    draft.buffers[0] = validity ? PyBytes_AsString(validity) : NULL;
    draft.buffers[1] = PyLong_AsVoidPtr(address);
    if (PyErr_Occurred())
        return NULL;
    numbers *source = PyMem_Malloc(sizeof *source);
    if (!source)
        return PyErr_NoMemory();
    *source = draft;
    source->stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, source};
    PyObject *capsule = PyCapsule_New(source, STREAM_CAPSULE, destroy_capsule);
    if (capsule)
        Py_INCREF(arguments);
    else
        PyMem_Free(source);
    return capsule;
}
