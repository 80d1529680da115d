/* A result's table: its columns lent to Arrow, or some of its cells as Python objects. */
#include "python/native/call.h"

#include "engine/output/formats.h"
#include "engine/output/keys.h"
#include "input/arrow/abi.h"

static int parse_table(PyObject *capsule, void *table)
{
    *(hc_table **)table = PyCapsule_GetPointer(capsule, TABLE_CAPSULE);
    return *(hc_table **)table != NULL;
}

/* Takes the item over. Without one, the list is given up. */
static void fill(PyObject **list, size_t place, PyObject *item)
{
    if (!item || PyList_SetItem(*list, (Py_ssize_t)place, item) != 0)
        Py_CLEAR(*list);
}

/* The number of rows; and for each field its name, its heading, and how _table.py is to read a typed cell's number. */
PyObject *table_fields(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    static const char *const readings[HC_CELL_LOCAL_TIME + 1] = {[HC_CELL_DECIMAL] = "decimal",
                                                                 [HC_CELL_DATE] = "date",
                                                                 [HC_CELL_TIME] = "time",
                                                                 [HC_CELL_INSTANT] = "instant",
                                                                 [HC_CELL_LOCAL_TIME] = "local time"};
    hc_table *table;
    if (!PyArg_ParseTuple(arguments, "O&", parse_table, &table))
        return NULL;
    PyObject *fields = PyList_New((Py_ssize_t)table->field_count);
    for (size_t i = 0; fields && i < table->field_count; i++) {
        const hc_table_field *field = &table->fields[i];
        fill(&fields, i,
             Py_BuildValue("yyzi", field->name, hc_table_heading(table, i), readings[field->type], (int)field->scale));
    }
    return Py_BuildValue("nN", (Py_ssize_t)hc_table_rows(table), fields);
}

static PyObject *python_cell(const hc_table_field *field, size_t row, bool typed, hc_buffer *scratch)
{
    if (hc_field_is_null(field, row))
        Py_RETURN_NONE;
    if (hc_field_has_texts(field) || (field->label && (!typed || field->type == HC_CELL_DECIMAL))) {
        hc_view text;
        hc_error ignored;
        if (hc_field_label(field, row, scratch, &text, &ignored) != HC_OK)
            return PyErr_NoMemory();
        return field->type == HC_CELL_BYTES
                   ? PyBytes_FromStringAndSize((const char *)text.data, (Py_ssize_t)text.size)
                   : PyUnicode_DecodeUTF8((const char *)text.data, (Py_ssize_t)text.size, "surrogateescape");
    }
    const uint8_t *cell = hc_field_cell(field, row);
    switch (field->type) {
    case HC_CELL_BOOLEAN:
        return PyBool_FromLong(*cell);
    case HC_CELL_UNSIGNED:
        return PyLong_FromUnsignedLongLong(hc_load_le64(cell));
    case HC_CELL_REAL:
        return PyFloat_FromDouble(hc_field_real(field, row));
    case HC_CELL_DATE:
        return PyLong_FromLong((int32_t)hc_load_le32(cell));
    default:
        return PyLong_FromLongLong((int64_t)hc_load_le64(cell));
    }
}

PyObject *table_cells(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_table *table;
    Py_ssize_t place;
    Py_ssize_t first;
    Py_ssize_t end;
    int typed;
    if (!PyArg_ParseTuple(arguments, "O&nnnp", parse_table, &table, &place, &first, &end, &typed))
        return NULL;
    if ((size_t)place >= table->field_count || first < 0 || first > end || (size_t)end > hc_table_rows(table))
        return PyErr_Format(PyExc_IndexError, "the table has no such cells");
    const hc_table_field *field = &table->fields[place];
    library_call call;
    if (typed && field->misfits.size &&
        !(call_begin(&call, NULL, NULL) && call_end(&call, hc_field_refuse_misfits(field, &call.error))))
        return NULL;
    hc_buffer scratch = {0};
    PyObject *cells = PyList_New(end - first);
    for (Py_ssize_t row = first; cells && row < end; row++)
        fill(&cells, (size_t)(row - first), python_cell(field, (size_t)row, typed, &scratch));
    hc_buffer_free(&scratch);
    return cells;
}

static void destroy_stream(struct ArrowArrayStream *stream)
{
    if (stream->release)
        stream->release(stream);
    free(stream);
}

static void destroy_capsule(PyObject *capsule)
{
    destroy_stream(PyCapsule_GetPointer(capsule, STREAM_CAPSULE));
}

PyObject *table_stream(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_table *table;
    int typed;
    if (!PyArg_ParseTuple(arguments, "O&p", parse_table, &table, &typed))
        return NULL;
    struct ArrowArrayStream *stream = calloc(1, sizeof *stream);
    if (!stream)
        return PyErr_NoMemory();
    library_call call;
    bool is_lent = call_begin(&call, NULL, NULL) && call_end(&call, hc_table_export(table, typed, stream, &call.error));
    PyObject *capsule = is_lent ? PyCapsule_New(stream, STREAM_CAPSULE, destroy_capsule) : NULL;
    if (!capsule)
        destroy_stream(stream);
    return capsule;
}

enum {
    FIELD_BUFFERS = 5
};

static PyObject *bytes_of(const hc_buffer *buffer)
{
    return PyBytes_FromStringAndSize((const char *)buffer->data, (Py_ssize_t)buffer->size);
}

/* For pickles: each field as it lies in memory. */
PyObject *table_state(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_table *table;
    if (!PyArg_ParseTuple(arguments, "O&", parse_table, &table))
        return NULL;
    PyObject *state = PyList_New((Py_ssize_t)table->field_count);
    for (size_t i = 0; state && i < table->field_count; i++) {
        const hc_table_field *field = &table->fields[i];
        fill(&state, i,
             Py_BuildValue("yiibbnnn(NNNNN)", field->name, (int)field->type, field->label != NULL, field->scale,
                           field->bucket, field->section_size, field->length, field->null_count,
                           bytes_of(&field->cells), bytes_of(&field->bytes), bytes_of(&field->valid),
                           bytes_of(&field->kept), bytes_of(&field->misfits)));
    }
    return state;
}

static bool restore_field(hc_table *table, PyObject *state)
{
    hc_table_field saved;
    int type;
    int is_key;
    PyObject *contents;
    if (!PyArg_ParseTuple(state, "yiibbnnnO", &saved.name, &type, &is_key, &saved.scale, &saved.bucket,
                          &saved.section_size, &saved.length, &saved.null_count, &contents))
        return false;
    static const uint8_t key_kinds[HC_CELL_LOCAL_TIME + 1] = {
        [HC_CELL_BOOLEAN] = HC_KEY_BOOLEAN, [HC_CELL_INTEGER] = HC_KEY_INTEGER,  [HC_CELL_UNSIGNED] = HC_KEY_UNSIGNED,
        [HC_CELL_REAL] = HC_KEY_REAL,       [HC_CELL_DECIMAL] = HC_KEY_DECIMAL,  [HC_CELL_DATE] = HC_KEY_DATE,
        [HC_CELL_TIME] = HC_KEY_TIME,       [HC_CELL_INSTANT] = HC_KEY_TIMESTAMP};
    if (is_key)
        hc_table_add_key(table, "", saved.name, saved.bucket, (hc_key_type){key_kinds[type], saved.scale});
    else
        hc_table_add_typed_field(table, (hc_cell_type)type, "%s", saved.name);
    if (!table || table->failed)
        return PyErr_NoMemory();
    hc_table_field *field = &table->fields[table->field_count - 1];
    field->section_size = saved.section_size;
    field->length = saved.length;
    field->null_count = saved.null_count;
    hc_buffer *buffers[FIELD_BUFFERS] = {&field->cells, &field->bytes, &field->valid, &field->kept, &field->misfits};
    for (Py_ssize_t i = 0; i < FIELD_BUFFERS; i++) {
        PyObject *content = PyTuple_GetItem(contents, i);
        char *bytes;
        Py_ssize_t size;
        hc_error ignored;
        buffers[i]->size = 0;
        if (!content || PyBytes_AsStringAndSize(content, &bytes, &size) != 0)
            return false;
        table->failed |= hc_buffer_append(buffers[i], bytes, (size_t)size, &ignored) != HC_OK;
    }
    return true;
}

PyObject *table_of_state(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *state;
    if (!PyArg_ParseTuple(arguments, "O!", &PyList_Type, &state))
        return NULL;
    hc_table *table = hc_table_create();
    bool is_sound = true;
    for (Py_ssize_t i = 0; is_sound && i < PyList_Size(state); i++)
        is_sound = restore_field(table, PyList_GetItem(state, i));
    library_call call;
    if (!is_sound || !call_begin(&call, NULL, NULL)) {
        hc_table_destroy(table);
        return NULL;
    }
    hc_status status = hc_table_finish(table, HC_OK, &table, &call.error);
    return call_end_with_table(&call, status, table);
}

PyObject *save_table(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_table *table;
    const char *path;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&y", parse_table, &table, &path) || !call_begin(&call, NULL, NULL) ||
        !call_end(&call, hc_table_save(table, path, &call.error)))
        return NULL;
    Py_RETURN_NONE;
}
