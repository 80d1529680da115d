/* Joins the streams of a frame's pieces, which have only its needed columns, and adds two things. The frame's other
 * columns come back as nulls, so that messages and tests know their names. And a column of codes gets the dictionary
 * that they stand for.
 *
 * Only the library's own reader takes such a stream, and it releases nothing but whole schemas and whole batches. */
#include "python/native/call.h"

#include <errno.h>

#include "base/view.h"
#include "input/arrow/abi.h"

typedef struct {
    const char *name; /* of a column of nulls; NULL for a piece's next column */
    struct ArrowSchema dictionary_schema;
    struct ArrowArray dictionary; /* without a `release` for none */
} column;

typedef struct {
    struct ArrowArrayStream stream;
    PyObject *arguments; /* which own the pieces and the names */
    struct ArrowArrayStream **pieces;
    struct ArrowArrayStream **piece; /* the one being read; a NULL follows the last */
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
    int code = inner ? (*self->piece)->get_schema(*self->piece, inner) : ENOMEM;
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

static int next_of_pieces(extended_stream *self, struct ArrowArray *batch)
{
    int code;
    while (!(code = (*self->piece)->get_next(*self->piece, batch)) && !batch->release && self->piece[1])
        self->piece++;
    return code;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    extended_stream *self = stream->private_data;
    struct ArrowArray *inner = allocate_family(self, sizeof *inner);
    int code = inner ? next_of_pieces(self, inner) : ENOMEM;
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
    struct ArrowArrayStream *piece = *((extended_stream *)stream->private_data)->piece;
    return piece->get_last_error(piece);
}

static void release_stream(struct ArrowArrayStream *stream)
{
    for (struct ArrowArrayStream **piece = ((extended_stream *)stream->private_data)->pieces; *piece; piece++)
        (*piece)->release(*piece);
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
    PyMem_Free(self->pieces);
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

static bool read_arguments(extended_stream *self, PyObject *pieces, PyObject *columns)
{
    self->piece = self->pieces = PyMem_Calloc((size_t)PyTuple_Size(pieces) + 1, sizeof(void *));
    bool is_read = self->pieces != NULL;
    if (!is_read)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; is_read && i < HC_MAX(PyTuple_Size(pieces), 1); i++)
        is_read = (self->pieces[i] = PyCapsule_GetPointer(PyTuple_GetItem(pieces, i), STREAM_CAPSULE)) != NULL;
    for (Py_ssize_t i = 0; is_read && i < self->column_count; i++)
        is_read = read_column(PyTuple_GetItem(columns, i), &self->columns[i]);
    return is_read;
}

PyObject *extend_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pieces;
    PyObject *columns;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyTuple_Type, &pieces, &PyTuple_Type, &columns))
        return NULL;
    Py_ssize_t count = PyTuple_Size(columns);
    extended_stream *self = PyMem_Calloc(1, sizeof *self + (size_t)count * sizeof(column));
    if (!self)
        return PyErr_NoMemory();
    *self = (extended_stream){
        {get_schema, get_next, get_last_error, release_stream, self}, arguments, .column_count = count};
    PyObject *capsule = PyCapsule_New(self, STREAM_CAPSULE, destroy_capsule);
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    Py_INCREF(arguments);
    if (!read_arguments(self, pieces, columns))
        Py_CLEAR(capsule);
    return capsule;
}
