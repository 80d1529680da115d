/* A stream of a frame's needed columns gains two things. The frame's other columns come back as nulls, so that messages
 * and tests know their names. And a column of codes gets the dictionary that they stand for.
 *
 * Only the library's own reader takes such a stream, and it releases nothing but whole schemas and whole batches. */
#include "python/native/call.h"

#include <errno.h>

#include "input/arrow/abi.h"

typedef struct {
    const char *name; /* of a column of nulls; NULL for the inner stream's next column */
    struct ArrowSchema dictionary_schema;
    struct ArrowArray dictionary; /* without a `release` for none */
} column;

typedef struct {
    struct ArrowArrayStream stream;
    struct ArrowArrayStream *inner;
    PyObject *arguments; /* which own the inner stream and the names */
    Py_ssize_t column_count;
    column columns[];
} extended_stream;

/* What an extended schema or batch owns: the inner one, and then the pointers to its own children, and those. */
static void *allocate_family(const extended_stream *self, size_t node_size)
{
    return malloc((size_t)(1 + self->column_count) * (node_size + sizeof(void *)));
}

static void release_schema(struct ArrowSchema *schema)
{
    struct ArrowSchema *inner = schema->private_data;
    inner->release(inner);
    free(inner);
    schema->release = NULL;
}

static void release_batch(struct ArrowArray *batch)
{
    struct ArrowArray *inner = batch->private_data;
    inner->release(inner);
    free(inner);
    batch->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    extended_stream *self = stream->private_data;
    struct ArrowSchema *inner = allocate_family(self, sizeof *inner);
    int code = inner ? self->inner->get_schema(self->inner, inner) : ENOMEM;
    if (code) {
        free(inner);
        return code;
    }
    *schema = *inner;
    schema->n_children = self->column_count;
    schema->children = (struct ArrowSchema **)(inner + 1);
    schema->release = release_schema;
    schema->private_data = inner;
    for (Py_ssize_t i = 0, next = 0; i < schema->n_children; i++) {
        column *from = &self->columns[i];
        struct ArrowSchema *child = (struct ArrowSchema *)(schema->children + schema->n_children) + i;
        schema->children[i] = child;
        *child = from->name ? (struct ArrowSchema){"n", .name = from->name} : *inner->children[next++];
        if (from->dictionary.release)
            child->dictionary = &from->dictionary_schema;
    }
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    extended_stream *self = stream->private_data;
    struct ArrowArray *inner = allocate_family(self, sizeof *inner);
    int code = inner ? self->inner->get_next(self->inner, inner) : ENOMEM;
    if (code || !inner->release) {
        free(inner);
        batch->release = NULL;
        return code;
    }
    *batch = *inner;
    batch->n_children = self->column_count;
    batch->children = (struct ArrowArray **)(inner + 1);
    batch->release = release_batch;
    batch->private_data = inner;
    for (Py_ssize_t i = 0, next = 0; i < batch->n_children; i++) {
        column *from = &self->columns[i];
        struct ArrowArray *child = (struct ArrowArray *)(batch->children + batch->n_children) + i;
        batch->children[i] = child;
        *child = from->name ? (struct ArrowArray){batch->offset + batch->length, .null_count = -1}
                            : *inner->children[next++];
        if (from->dictionary.release)
            child->dictionary = &from->dictionary;
    }
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    struct ArrowArrayStream *inner = ((extended_stream *)stream->private_data)->inner;
    return inner->get_last_error(inner);
}

static void release_stream(struct ArrowArrayStream *stream)
{
    struct ArrowArrayStream *inner = ((extended_stream *)stream->private_data)->inner;
    inner->release(inner);
    stream->release = NULL;
}

static void destroy_capsule(PyObject *capsule)
{
    extended_stream *self = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
    for (column *each = self->columns; each < self->columns + self->column_count; each++) {
        if (each->dictionary_schema.release)
            each->dictionary_schema.release(&each->dictionary_schema);
        if (each->dictionary.release)
            each->dictionary.release(&each->dictionary);
    }
    Py_DECREF(self->arguments);
    PyMem_Free(self);
}

/* From the name of a column of nulls; from a stream whose one array is a dictionary; or from None. */
static bool read_column(PyObject *object, column *into)
{
    if (object == Py_None)
        return true;
    if (PyBytes_Check(object))
        return (into->name = PyBytes_AsString(object)) != NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(object, STREAM_CAPSULE);
    if (stream && (stream->get_schema(stream, &into->dictionary_schema) ||
                   stream->get_next(stream, &into->dictionary) || !into->dictionary.release))
        PyErr_SetString(PyExc_RuntimeError, "a column's categories cannot be read");
    return !PyErr_Occurred();
}

PyObject *extend_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *inner;
    PyObject *columns;
    if (!PyArg_ParseTuple(arguments, "OO!", &inner, &PyTuple_Type, &columns) ||
        !PyCapsule_GetPointer(inner, STREAM_CAPSULE))
        return NULL;
    Py_ssize_t count = PyTuple_Size(columns);
    extended_stream *self = PyMem_Calloc(1, sizeof *self + (size_t)count * sizeof(column));
    if (!self)
        return PyErr_NoMemory();
    *self = (extended_stream){{get_schema, get_next, get_last_error, release_stream, self},
                              PyCapsule_GetPointer(inner, STREAM_CAPSULE),
                              arguments,
                              count};
    PyObject *capsule = PyCapsule_New(self, STREAM_CAPSULE, destroy_capsule);
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    Py_INCREF(arguments);
    for (Py_ssize_t i = 0; capsule && i < count; i++)
        if (!read_column(PyTuple_GetItem(columns, i), &self->columns[i]))
            Py_CLEAR(capsule);
    return capsule;
}
