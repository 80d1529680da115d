/* A frame as one Arrow stream. Its columns come from three places:
 *   - the streams of its pieces, one after the other. A column of codes gets the dictionary that they stand for.
 *   - NumPy arrays. One that has no name is the whole stream.
 *   - nowhere: those that are not needed are nulls, so that messages and tests know their names.
 *
 * Only the library's own reader takes such a stream, and it releases nothing but whole schemas and whole batches. */
#include "python/native/arrays.h"

#include <errno.h>

#include "base/error.h"

enum {
    TEXTS_AT_ONCE = 1 << 15 /* are copied, while the library's other threads count those before them */
};

typedef struct {
    const char *name;  /* of a column of nulls */
    numpy_array numpy; /* without a `format` for none */
    struct ArrowSchema dictionary_schema;
    struct ArrowArray dictionary; /* without a `release` for none */
} column;

typedef struct {
    struct ArrowArrayStream stream;
    PyObject *arguments; /* which own the pieces, the arrays and the names */
    struct ArrowArrayStream **pieces;
    struct ArrowArrayStream **piece; /* the one being read, or NULL if there are none; a NULL follows the last */
    int64_t next_row;
    int64_t rows; /* of the NumPy arrays */
    bool has_texts;
    const void *no_nulls[1];
    hc_error error; /* empty, unless a NumPy array has failed */
    Py_ssize_t column_count;
    column columns[];
} frame_stream;

static bool is_one_array(const frame_stream *self)
{
    return self->column_count == 1 && self->columns->numpy.format && !self->columns->numpy.name;
}

/* What a frame's schema or batch owns: that of the piece, and then the pointers to its own children, and those. Only
 * the children that NumPy arrays give have a `release`. */
static void *allocate_family(const frame_stream *self, size_t node_size)
{
    return calloc((size_t)(1 + self->column_count), node_size + sizeof(void *));
}

static void release_schema(struct ArrowSchema *schema)
{
    struct ArrowSchema *inner = schema->private_data;
    if (inner->release)
        inner->release(inner);
    free(inner);
    schema->release = NULL;
}

static void release_batch(struct ArrowArray *batch)
{
    struct ArrowArray *inner = batch->private_data;
    for (int64_t i = 0; i < batch->n_children; i++)
        if (batch->children[i]->release)
            batch->children[i]->release(batch->children[i]);
    if (inner->release)
        inner->release(inner);
    free(inner);
    batch->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    frame_stream *self = stream->private_data;
    if (is_one_array(self)) {
        *schema = numpy_schema(&self->columns->numpy);
        schema->dictionary = self->columns->dictionary.release ? &self->columns->dictionary_schema : NULL;
        return 0;
    }
    struct ArrowSchema *inner = allocate_family(self, sizeof *inner);
    int code = !inner ? ENOMEM : *self->piece ? (*self->piece)->get_schema(*self->piece, inner) : 0;
    if (code) {
        free(inner);
        return code;
    }
    *schema =
        (struct ArrowSchema){"+s", .n_children = self->column_count, .children = (struct ArrowSchema **)(inner + 1),
                             .release = release_schema, .private_data = inner};
    for (Py_ssize_t i = 0, next = 0; i < schema->n_children; i++) {
        column *from = &self->columns[i];
        struct ArrowSchema *child = (struct ArrowSchema *)(schema->children + schema->n_children) + i;
        schema->children[i] = child;
        if (from->numpy.format)
            *child = numpy_schema(&from->numpy);
        else if (from->name)
            *child = (struct ArrowSchema){"n", .name = from->name};
        else if (next < inner->n_children)
            *child = *inner->children[next++];
        if (from->dictionary.release)
            child->dictionary = &from->dictionary_schema;
    }
    return 0;
}

/* Gives the next batch of the pieces; or if there are none, only a length. That is -1 at the end. */
static int next_rows(frame_stream *self, struct ArrowArray *batch)
{
    int code = 0;
    if (!*self->piece) {
        int64_t left = self->rows - self->next_row;
        batch->length = !left ? -1 : self->has_texts ? HC_MIN(left, TEXTS_AT_ONCE) : left;
        return 0;
    }
    while (!(code = (*self->piece)->get_next(*self->piece, batch)) && !batch->release && self->piece[1])
        self->piece++;
    batch->length = code || !batch->release ? -1 : batch->length;
    return code;
}

static int slice_column(frame_stream *self, column *from, int64_t rows, struct ArrowArray *slice)
{
    hc_status status = rows > self->rows - self->next_row
                           ? hc_fail(&self->error, HC_BAD_INPUT, "the frame's columns differ in length")
                           : slice_numpy_array(&from->numpy, self->next_row, rows, slice, &self->error);
    if (from->dictionary.release)
        slice->dictionary = &from->dictionary;
    return status == HC_OK ? 0 : status == HC_OUT_OF_MEMORY ? ENOMEM : EINVAL;
}

static int add_children(frame_stream *self, struct ArrowArray *inner, struct ArrowArray *batch)
{
    *batch = (struct ArrowArray){inner->length,
                                 .offset = inner->offset,
                                 .n_buffers = 1,
                                 .buffers = self->no_nulls,
                                 .children = (struct ArrowArray **)(inner + 1),
                                 .release = release_batch,
                                 .private_data = inner};
    int code = 0;
    for (int64_t next = 0; !code && batch->n_children < self->column_count; batch->n_children++) {
        column *from = &self->columns[batch->n_children];
        struct ArrowArray *child = (struct ArrowArray *)(batch->children + self->column_count) + batch->n_children;
        batch->children[batch->n_children] = child;
        if (from->numpy.format) {
            code = slice_column(self, from, batch->length, child);
            continue;
        }
        if (from->name)
            *child = (struct ArrowArray){batch->offset + batch->length, .null_count = -1};
        else if (next < inner->n_children)
            *child = *inner->children[next++];
        child->release = NULL;
        if (from->dictionary.release)
            child->dictionary = &from->dictionary;
    }
    if (code)
        release_batch(batch);
    return code;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    frame_stream *self = stream->private_data;
    struct ArrowArray *inner = allocate_family(self, sizeof *inner);
    int code = inner ? next_rows(self, inner) : ENOMEM;
    int64_t rows = code ? -1 : inner->length;
    batch->release = NULL;
    if (rows >= 0 && !is_one_array(self)) {
        code = add_children(self, inner, batch);
    } else {
        free(inner);
        code = rows < 0 ? code : slice_column(self, self->columns, rows, batch);
    }
    self->next_row += HC_MAX(rows, 0);
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    frame_stream *self = stream->private_data;
    return *self->error.message || !*self->piece ? self->error.message : (*self->piece)->get_last_error(*self->piece);
}

static void release_stream(struct ArrowArrayStream *stream)
{
    for (struct ArrowArrayStream **piece = ((frame_stream *)stream->private_data)->pieces; *piece; piece++)
        (*piece)->release(*piece);
    stream->release = NULL;
}

static void destroy_capsule(PyObject *capsule)
{
    frame_stream *self = PyCapsule_GetPointer(capsule, STREAM_CAPSULE);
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

/* From the name of a column of nulls, or the description of a NumPy array. A piece's column is None, or a stream whose
 * one array is its dictionary. */
static bool read_column(PyObject *object, column *into)
{
    if (PyTuple_Check(object))
        return read_numpy_array(object, &into->numpy) && read_column(into->numpy.categories, into);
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

static bool read_arguments(frame_stream *self, PyObject *pieces, PyObject *columns)
{
    self->piece = self->pieces = PyMem_Calloc((size_t)PyTuple_Size(pieces) + 1, sizeof(void *));
    bool is_read = self->pieces != NULL;
    if (!is_read)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; is_read && i < PyTuple_Size(pieces); i++)
        is_read = (self->pieces[i] = PyCapsule_GetPointer(PyTuple_GetItem(pieces, i), STREAM_CAPSULE)) != NULL;
    for (Py_ssize_t i = 0; is_read && i < self->column_count; i++) {
        is_read = read_column(PyTuple_GetItem(columns, i), &self->columns[i]);
        self->has_texts |= holds_texts(&self->columns[i].numpy);
    }
    return is_read;
}

PyObject *stream_frame(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *pieces;
    PyObject *columns;
    long long rows;
    if (!PyArg_ParseTuple(arguments, "O!O!L", &PyTuple_Type, &pieces, &PyTuple_Type, &columns, &rows))
        return NULL;
    Py_ssize_t count = PyTuple_Size(columns);
    frame_stream *self = PyMem_Calloc(1, sizeof *self + (size_t)count * sizeof(column));
    if (!self)
        return PyErr_NoMemory();
    *self = (frame_stream){
        {get_schema, get_next, get_last_error, release_stream, self}, arguments, .rows = rows, .column_count = count};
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
