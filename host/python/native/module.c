/* headcount._native: the library's functions, one for one. _native.pyi gives their arguments. */
#include "python/native/call.h"

#include "engine/store/save.h"
#include "engine/store/sum.h"
#include "input/arrow/abi.h"

static PyObject *version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments))
{
    return PyUnicode_FromString(hc_version());
}

static bool begin_on_paths(library_call *call, PyObject *arguments)
{
    PyObject *paths;
    PyObject *settings;
    return PyArg_ParseTuple(arguments, "OO", &paths, &settings) && call_begin(call, settings, paths);
}

/* For a tuple of paths, or else a stream. */
static bool begin_on_data(library_call *call, PyObject *arguments, struct ArrowArrayStream **stream)
{
    PyObject *data;
    PyObject *settings;
    *stream = NULL;
    if (!PyArg_ParseTuple(arguments, "OO", &data, &settings))
        return false;
    if (PyTuple_Check(data))
        return call_begin(call, settings, data);
    *stream = PyCapsule_GetPointer(data, STREAM_CAPSULE);
    return *stream && call_begin(call, settings, NULL);
}

static PyObject *count(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    library_call call;
    struct ArrowArrayStream *stream;
    if (!begin_on_data(&call, arguments, &stream))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = stream ? hc_count_arrow(stream, call.options, &sketches, NULL, &call.error)
                              : hc_count(call.paths, call.path_count, call.options, &sketches, NULL, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

typedef hc_status updater(const char *path, const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_sketches **sketches, hc_table **stats, hc_error *error);

static PyObject *update_with(updater *run, PyObject *arguments)
{
    const char *path;
    PyObject *inputs;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "yOO", &path, &inputs, &settings) || !call_begin(&call, settings, inputs))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = run(path, call.paths, call.path_count, call.options, &sketches, NULL, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

static PyObject *update(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return update_with(hc_update, arguments);
}

static PyObject *store(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    return update_with(hc_store, arguments);
}

static PyObject *forget(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *folder;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "yO", &folder, &settings) || !call_begin(&call, settings, NULL))
        return NULL;
    hc_table *table = NULL;
    hc_status status = hc_forget(folder, call.options, &table, &call.error);
    return call_end_with_table(&call, status, table);
}

static PyObject *frequency(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    library_call call;
    struct ArrowArrayStream *stream;
    if (!begin_on_data(&call, arguments, &stream))
        return NULL;
    hc_table *table = NULL;
    hc_status status = stream ? hc_frequency_arrow(stream, call.options, &table, NULL, &call.error)
                              : hc_frequency(call.paths, call.path_count, call.options, &table, NULL, &call.error);
    return call_end_with_table(&call, status, table);
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_sketches *sketches;
    PyObject *settings;
    const char *plot;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&Oy", parse_sketches, &sketches, &settings, &plot) ||
        !call_begin(&call, settings, NULL))
        return NULL;
    hc_table *table = NULL;
    hc_status status = hc_report(sketches, call.options, &table, &call.error);
    return call_end_with_plot(&call, status, table, plot);
}

/* The iterator is asked for one handle at a time, with the GIL. If it raises, that exception stands. */
static hc_status add_each(library_call *call, PyObject *handles, hc_sum *sum)
{
    hc_status status = HC_OK;
    PyEval_RestoreThread(call->thread);
    for (PyObject *handle; status == HC_OK && (handle = PyIter_Next(handles));) {
        hc_sketches *next;
        status = parse_sketches(handle, (void *)&next) ? HC_OK : HC_BAD_USAGE;
        call->thread = PyEval_SaveThread();
        if (status == HC_OK)
            status = hc_sum_add_copy(sum, next, &call->error);
        PyEval_RestoreThread(call->thread);
        Py_DECREF(handle);
    }
    status = PyErr_Occurred() ? HC_BAD_USAGE : status;
    call->thread = PyEval_SaveThread();
    return status;
}

static PyObject *merge(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    PyObject *handles;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "OO", &handles, &settings) || !call_begin(&call, settings, NULL))
        return NULL;
    hc_sum *sum;
    hc_sketches *total = NULL;
    hc_status status = hc_sum_create(call.options, &sum, &call.error);
    if (status == HC_OK)
        status = add_each(&call, handles, sum);
    if (status == HC_OK)
        status = hc_sum_finish(sum, &total, &call.error);
    if (status == HC_OK && !total)
        status = hc_fail(&call.error, HC_BAD_USAGE, "there are no sketches to merge");
    hc_sum_destroy(sum);
    return call_end_with_sketches(&call, status, total);
}

/* For sketches that no user holds yet, and that other processes have counted from these files. */
static PyObject *keep_private(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_sketches *sketches;
    PyObject *paths;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&O", parse_sketches, &sketches, &paths) || !call_begin(&call, NULL, paths))
        return NULL;
    for (size_t i = 0; i < call.path_count; i++)
        hc_privacy_add_file(&sketches->privacy, call.paths[i], i ? call.paths[i - 1] : NULL);
    if (!call_end(&call, HC_OK))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    library_call call;
    if (!begin_on_paths(&call, arguments))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = hc_sketches_load_where(call.paths, call.path_count, call.options, &sketches, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_sketches *sketches;
    const char *path;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&y", parse_sketches, &sketches, &path) || !call_begin(&call, NULL, NULL) ||
        !call_end(&call, hc_save_after(sketches, path, (hc_last_step){0}, &call.error)))
        return NULL;
    Py_RETURN_NONE;
}

static PyObject *from_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *bytes;
    Py_ssize_t size;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "y#O", &bytes, &size, &settings) || !call_begin(&call, settings, NULL))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = hc_sketches_from_bytes(bytes, (size_t)size, call.options, &sketches, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

static PyObject *to_bytes(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_sketches *sketches;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&", parse_sketches, &sketches) || !call_begin(&call, NULL, NULL))
        return NULL;
    void *bytes = NULL;
    size_t size = 0;
    bool succeeded = call_end(&call, hc_sketches_to_bytes(sketches, &bytes, &size, &call.error));
    PyObject *result = succeeded ? PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size) : NULL;
    free(bytes);
    return result;
}

static PyObject *export_sketches(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    hc_sketches *sketches;
    const char *system;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "O&sO", parse_sketches, &sketches, &system, &settings) ||
        !call_begin(&call, settings, NULL))
        return NULL;
    hc_table *table = NULL;
    hc_status status = hc_export(sketches, system, call.options, &table, &call.error);
    return call_end_with_table(&call, status, table);
}

static PyObject *import_sketches(PyObject *Py_UNUSED(module), PyObject *arguments)
{
    const char *source;
    Py_ssize_t size;
    int is_path;
    const char *system;
    PyObject *settings;
    library_call call;
    if (!PyArg_ParseTuple(arguments, "y#psO", &source, &size, &is_path, &system, &settings) ||
        !call_begin(&call, settings, NULL))
        return NULL;
    hc_sketches *sketches = NULL;
    hc_status status = is_path ? hc_import(&source, 1, system, call.options, &sketches, &call.error)
                               : hc_import_bytes(source, (size_t)size, system, call.options, &sketches, &call.error);
    return call_end_with_sketches(&call, status, sketches);
}

#define FUNCTION(name)                  \
    {                                   \
#name, name, METH_VARARGS, NULL \
    }

static PyMethodDef functions[] = {
    FUNCTION(version),
    FUNCTION(count),
    FUNCTION(count_device_arrays),
    FUNCTION(count_device_stream),
    FUNCTION(read_tensor),
    FUNCTION(update),
    FUNCTION(store),
    FUNCTION(forget),
    FUNCTION(frequency),
    FUNCTION(overlap),
    FUNCTION(overlap_by),
    FUNCTION(retention),
    FUNCTION(report),
    FUNCTION(merge),
    FUNCTION(keep_private),
    FUNCTION(load),
    FUNCTION(save),
    FUNCTION(from_bytes),
    FUNCTION(to_bytes),
    FUNCTION(export_sketches),
    FUNCTION(import_sketches),
    FUNCTION(list_files),
    FUNCTION(stream_frame),
    FUNCTION(table_fields),
    FUNCTION(table_cells),
    FUNCTION(table_stream),
    FUNCTION(table_state),
    FUNCTION(table_of_state),
    FUNCTION(save_table),
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void)
{
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "headcount._native", .m_methods = functions};
    return PyModuleDef_Init(&module);
}
