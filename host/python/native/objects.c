/* Texts out of an array of Python objects, as pandas and NumPy hold them. */
#include "python/native/call.h"

#include <math.h>

enum {
    OBJECTS_AHEAD = 16
};

/* False for any other object, and for a text with a lone surrogate. A null has no bytes. */
static bool read_text(PyObject *object, PyObject *nulls, const char **bytes, Py_ssize_t *size)
{
    *bytes = NULL;
    *size = 0;
    if (PyUnicode_CheckExact(object) || PyUnicode_Check(object))
        return (*bytes = PyUnicode_AsUTF8AndSize(object, size)) != NULL;
    if (PyBytes_Check(object))
        return PyBytes_AsStringAndSize(object, (char **)bytes, size) == 0;
    for (Py_ssize_t i = 0; i < PyTuple_Size(nulls); i++)
        if (object == PyTuple_GetItem(nulls, i))
            return true;
    return PyFloat_Check(object) && isnan(PyFloat_AsDouble(object));
}

/* Fills in the offsets and the validity bits, which start as zeros, and notes where each text is. */
static bool measure_texts(PyObject *const *objects, Py_ssize_t count, PyObject *nulls, const char **texts,
                          int64_t *offsets, uint8_t *valid)
{
    for (Py_ssize_t i = 0; i < count; i++) {
        /* The objects lie anywhere, and a short text follows its header. */
        const char *ahead = (const char *)objects[i + OBJECTS_AHEAD < count ? i + OBJECTS_AHEAD : i];
        __builtin_prefetch(ahead);
        __builtin_prefetch(ahead + 64);
        Py_ssize_t size;
        if (!objects[i] || !read_text(objects[i], nulls, &texts[i], &size))
            return false;
        offsets[i + 1] = offsets[i] + size;
        valid[i / 8] |= (uint8_t)((texts[i] != NULL) << i % 8);
    }
    return true;
}

static PyObject *zeroed_bytes(Py_ssize_t size)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, size);
    if (bytes)
        memset(PyBytes_AsString(bytes), 0, (size_t)size);
    return bytes;
}

static PyObject *join_texts(const char *const *texts, const int64_t *offsets, Py_ssize_t count)
{
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, offsets[count]);
    char *joined = bytes ? PyBytes_AsString(bytes) : NULL;
    for (Py_ssize_t i = 0; joined && i < count; i++)
        if (texts[i])
            memcpy(joined + offsets[i], texts[i], (size_t)(offsets[i + 1] - offsets[i]));
    return bytes;
}

/* The three buffers of Arrow's large strings, for a contiguous array of objects; or None unless all are texts or null.
 */
PyObject *texts_of_objects(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    unsigned long long address;
    Py_ssize_t count;
    PyObject *nulls;
    if (!PyArg_ParseTuple(arguments, "KnO!", &address, &count, &PyTuple_Type, &nulls))
        return NULL;
    PyObject *valid = zeroed_bytes((count + 7) / 8);
    PyObject *ends = valid ? zeroed_bytes((count + 1) * (Py_ssize_t)sizeof(int64_t)) : NULL;
    const char **texts = ends ? PyMem_Calloc((size_t)count + 1, sizeof *texts) : NULL;
    PyObject *buffers = NULL;
    int64_t *offsets = texts ? (int64_t *)PyBytes_AsString(ends) : NULL;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): NumPy gives its memory's address as a number
    PyObject *const *objects = (PyObject *const *)(uintptr_t)address;
    if (!texts) {
        PyErr_NoMemory();
    } else if (measure_texts(objects, count, nulls, texts, offsets, (uint8_t *)PyBytes_AsString(valid))) {
        buffers = Py_BuildValue("OON", valid, ends, join_texts(texts, offsets, count));
    } else {
        PyErr_Clear();
        buffers = Py_NewRef(Py_None);
    }
    PyMem_Free((void *)texts);
    Py_XDECREF(valid);
    Py_XDECREF(ends);
    return buffers;
}
