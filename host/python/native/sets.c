/* Questions about sets, each of which is a tuple of paths, a stream or sketches. */
#include "python/native/call.h"

#include "engine/report/sets/sets.h"

static bool parse_source(PyObject *object, hc_set_source *source)
{
    if (PyCapsule_IsValid(object, SKETCHES_CAPSULE))
        return (source->sketches = PyCapsule_GetPointer(object, SKETCHES_CAPSULE)) != NULL;
    if (!PyTuple_Check(object))
        return (source->stream = PyCapsule_GetPointer(object, STREAM_CAPSULE)) != NULL;
    Py_ssize_t count = PyTuple_Size(object);
    const char **names = PyMem_Calloc((size_t)count, sizeof *names);
    if (!names) {
        PyErr_NoMemory();
        return false;
    }
    *source = (hc_set_source){.names = names, .name_count = (size_t)count};
    for (Py_ssize_t i = 0; i < count; i++)
        if (!PyArg_Parse(PyTuple_GetItem(object, i), "y", &names[i]))
            return false;
    return true;
}

PyObject *overlap(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *objects;
    PyObject *settings;
    if (!PyArg_ParseTuple(arguments, "O!O", &PyTuple_Type, &objects, &settings))
        return NULL;
    size_t count = (size_t)PyTuple_Size(objects);
    hc_set_source *sources = PyMem_Calloc(count, sizeof *sources);
    if (!sources)
        return PyErr_NoMemory();
    bool parsed = true;
    for (size_t i = 0; parsed && i < count; i++)
        parsed = parse_source(PyTuple_GetItem(objects, (Py_ssize_t)i), &sources[i]);
    PyObject *result = NULL;
    library_call call;
    if (parsed && call_begin(&call, settings, NULL)) {
        hc_table *sets;
        hc_table *shared;
        hc_status status = hc_overlap_of(sources, count, call.options, &sets, &shared, NULL, &call.error);
        hc_table_destroy(sets);
        result = call_end_with_table(&call, status, shared);
    }
    for (size_t i = 0; i < count; i++)
        PyMem_Free((void *)sources[i].names);
    PyMem_Free(sources);
    return result;
}

typedef hc_status question(const hc_set_source *source, const hc_options *options, hc_table **answer, hc_table **stats,
                           hc_error *error);

static PyObject *ask(question *which, PyObject *arguments)
{
    PyObject *object;
    PyObject *settings;
    const char *plot;
    hc_set_source source = {0};
    PyObject *result = NULL;
    library_call call;
    if (PyArg_ParseTuple(arguments, "OOy", &object, &settings, &plot) && parse_source(object, &source) &&
        call_begin(&call, settings, NULL)) {
        hc_table *answer;
        hc_status status = which(&source, call.options, &answer, NULL, &call.error);
        result = call_end_with_plot(&call, status, answer, plot);
    }
    PyMem_Free((void *)source.names);
    return result;
}

PyObject *overlap_by(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return ask(hc_overlap_by_of, arguments);
}

PyObject *retention(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return ask(hc_retention_of, arguments);
}
