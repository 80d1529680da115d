#include "python/native/call.h"

#include "engine/query/options.h"

/* Python runs its signal handlers only when asked, and this is how Ctrl-C reaches the library. */
static bool check_signals(void *context, uint64_t bytes_done, uint64_t bytes_total)
{
    (void)bytes_done;
    (void)bytes_total;
    PyObject **raised = ((library_call *)context)->interruption;
    PyGILState_STATE state = PyGILState_Ensure();
    if (!raised[0] && PyErr_CheckSignals() != 0)
        PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    PyGILState_Release(state);
    return !raised[0];
}

/* Issued later, on the caller's thread, where a filter may turn it into an exception. */
static void keep_warning(void *context, const char *message)
{
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *text = PyBytes_FromString(message);
    if (!text || PyList_Append(((library_call *)context)->warnings, text) != 0)
        PyErr_WriteUnraisable(NULL);
    Py_XDECREF(text);
    PyGILState_Release(state);
}

/* Hands the outcome to _errors.conclude, which warns and raises. */
static bool conclude(library_call *call, hc_status status)
{
    PyObject *result = NULL;
    if (call->interruption[0]) {
        PyErr_Restore(call->interruption[0], call->interruption[1], call->interruption[2]);
    } else if (!PyErr_Occurred()) {
        PyObject *errors = PyImport_ImportModule("headcount._errors");
        const char *message = status == HC_OK ? "" : call->error.message;
        result = errors ? PyObject_CallMethod(errors, "conclude", "iyO", (int)status, message, call->warnings) : NULL;
        Py_XDECREF(errors);
    }
    bool succeeded = result && status == HC_OK;
    Py_XDECREF(result);
    Py_XDECREF(call->warnings);
    PyMem_Free((void *)call->paths);
    hc_options_destroy(call->options);
    return succeeded;
}

static bool borrow_paths(library_call *call, PyObject *paths)
{
    Py_ssize_t count = paths ? PyTuple_Size(paths) : 0;
    if (count < 0)
        return false;
    call->paths = PyMem_Calloc((size_t)count, sizeof *call->paths);
    if (!call->paths) {
        PyErr_NoMemory();
        return false;
    }
    for (; call->path_count < (size_t)count; call->path_count++)
        if (!PyArg_Parse(PyTuple_GetItem(paths, (Py_ssize_t)call->path_count), "y", &call->paths[call->path_count]))
            return false;
    return true;
}

static hc_status set_options(library_call *call, PyObject *settings)
{
    hc_status status = hc_options_create(&call->options, &call->error);
    for (Py_ssize_t i = 0; status == HC_OK && settings && i < PyTuple_Size(settings); i++) {
        const char *name;
        PyObject *value;
        const char *text = NULL;
        if (!PyArg_ParseTuple(PyTuple_GetItem(settings, i), "sO", &name, &value) ||
            (value != Py_None && !PyArg_Parse(value, "y", &text)))
            break;
        /* No public option: a shard of a Spark job may lack columns that others have. */
        if (strcmp(name, "columns-exist") == 0)
            call->options->columns_exist = true;
        else
            status = hc_options_set(call->options, name, text, &call->error);
    }
    return status;
}

bool call_begin(library_call *call, PyObject *settings, PyObject *paths)
{
    *call = (library_call){.warnings = PyList_New(0)};
    hc_status status = call->warnings && borrow_paths(call, paths) ? set_options(call, settings) : HC_BAD_USAGE;
    if (status != HC_OK || PyErr_Occurred()) {
        conclude(call, status);
        return false;
    }
    hc_options_on_progress(call->options, check_signals, call);
    hc_options_on_warning(call->options, keep_warning, call);
    call->thread = PyEval_SaveThread();
    return true;
}

bool call_end(library_call *call, hc_status status)
{
    PyEval_RestoreThread(call->thread);
    return conclude(call, status);
}

static void destroy_table(PyObject *capsule)
{
    hc_table_destroy(PyCapsule_GetPointer(capsule, TABLE_CAPSULE));
}

PyObject *call_end_with_table(library_call *call, hc_status status, hc_table *table)
{
    PyObject *capsule = call_end(call, status) ? PyCapsule_New(table, TABLE_CAPSULE, destroy_table) : NULL;
    if (!capsule)
        hc_table_destroy(table);
    return capsule;
}

PyObject *call_end_with_plot(library_call *call, hc_status status, hc_table *table, const char *plot)
{
    return call_end_with_table(call, status == HC_OK && *plot ? hc_plot(table, plot, &call->error) : status, table);
}

static void destroy_capsule(PyObject *capsule)
{
    hc_sketches_destroy(PyCapsule_GetPointer(capsule, SKETCHES_CAPSULE));
}

PyObject *call_end_with_sketches(library_call *call, hc_status status, hc_sketches *sketches)
{
    PyObject *capsule = call_end(call, status) ? PyCapsule_New(sketches, SKETCHES_CAPSULE, destroy_capsule) : NULL;
    if (!capsule)
        hc_sketches_destroy(sketches);
    return capsule;
}

int parse_sketches(PyObject *capsule, void *sketches)
{
    *(hc_sketches **)sketches = PyCapsule_GetPointer(capsule, SKETCHES_CAPSULE);
    return *(hc_sketches **)sketches != NULL;
}
