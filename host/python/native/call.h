/* One call of the library from Python: options go in, the GIL is given up, and warnings and errors come out. */
#ifndef HC_PYTHON_CALL_H
#define HC_PYTHON_CALL_H

#include <Python.h>

#include "headcount.h"

#define STREAM_CAPSULE "arrow_array_stream"
#define SKETCHES_CAPSULE "headcount.sketches"
#define TABLE_CAPSULE "headcount.table"

typedef struct {
    hc_options *options;
    const char **paths;
    size_t path_count;
    hc_error error;

    PyThreadState *thread;
    PyObject *warnings;
    PyObject *interruption[3]; /* what a signal's handler raised, as PyErr_Fetch gives it */
} library_call;

/* `settings` is a tuple of (name, value or None), and `paths` a tuple of bytes; either may be NULL. If this succeeds,
 * the GIL is given up until call_end. False means, for both, that an exception is set. */
bool call_begin(library_call *call, PyObject *settings, PyObject *paths);
bool call_end(library_call *call, hc_status status);

/* These end the call, and take the result over, which must be NULL after a failure. It becomes a capsule. */
PyObject *call_end_with_table(library_call *call, hc_status status, hc_table *table);
/* Draws the table first, unless `plot` is empty. */
PyObject *call_end_with_plot(library_call *call, hc_status status, hc_table *table, const char *plot);
PyObject *call_end_with_sketches(library_call *call, hc_status status, hc_sketches *sketches);

/* A converter for PyArg_ParseTuple's "O&". */
int parse_sketches(PyObject *capsule, void *sketches);

/* The module's functions that have files of their own. */
PyObject *overlap(PyObject *module, PyObject *arguments);
PyObject *overlap_by(PyObject *module, PyObject *arguments);
PyObject *retention(PyObject *module, PyObject *arguments);
PyObject *count_device_arrays(PyObject *module, PyObject *arguments);
PyObject *count_device_stream(PyObject *module, PyObject *arguments);
PyObject *read_tensor(PyObject *module, PyObject *arguments);
PyObject *list_files(PyObject *module, PyObject *arguments);
PyObject *stream_frame(PyObject *module, PyObject *arguments);
PyObject *table_fields(PyObject *module, PyObject *arguments);
PyObject *table_cells(PyObject *module, PyObject *arguments);
PyObject *table_stream(PyObject *module, PyObject *arguments);
PyObject *table_state(PyObject *module, PyObject *arguments);
PyObject *table_of_state(PyObject *module, PyObject *arguments);
PyObject *save_table(PyObject *module, PyObject *arguments);

#endif
