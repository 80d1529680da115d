/* A contiguous NumPy array as Arrow arrays. Numbers are lent where they lie, and texts are copied, a slice at a time.
 */
#ifndef HC_PYTHON_ARRAYS_H
#define HC_PYTHON_ARRAYS_H

#include "python/native/call.h"

#include "input/arrow/abi.h"

/* All of it is borrowed from the tuple that it was read from. */
typedef struct {
    const char *name;   /* or NULL */
    const char *format; /* Arrow's for numbers; for texts "*" and NumPy's kind, which is O, S or U */
    const uint8_t *data;
    Py_ssize_t width;
    PyObject *nulls;      /* a tuple of the objects that stand for null, beside NaN */
    PyObject *spell;      /* gives the text of any other object, or None, or raises an exception that says why not */
    PyObject *categories; /* None, or a stream whose one array the numbers are indices of */
} numpy_array;

/* False if an exception is set. */
bool read_numpy_array(PyObject *description, numpy_array *array);
struct ArrowSchema numpy_schema(const numpy_array *array);
/* For any thread, without the GIL. */
hc_status slice_numpy_array(const numpy_array *array, int64_t first, int64_t rows, struct ArrowArray *slice,
                            hc_error *error);

static inline bool holds_texts(const numpy_array *array)
{
    return array->format && *array->format == '*';
}

#endif
