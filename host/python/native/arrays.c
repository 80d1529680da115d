#include "python/native/arrays.h"

#include <math.h>
#include <utf8proc.h>

#include "engine/counter/intake.h"
#include "input/arrow/schema.h"

enum {
    OBJECTS_AHEAD = 32,
    USUAL_TEXT_SIZE = 40 /* room that is not written costs nothing, but growing costs a copy */
};

/* What a slice owns. Numbers need only `buffers`. */
typedef struct {
    const void *buffers[3];
    hc_buffer bytes;
    uint8_t *valid; /* NULL until there is a null; it then lies after the offsets */
    int64_t offsets[];
} slice_memory;

bool read_numpy_array(PyObject *description, numpy_array *array)
{
    PyObject *owner;
    PyObject *address;
    if (!PyArg_ParseTuple(description, "zsOOnO!OO", &array->name, &array->format, &owner, &address, &array->width,
                          &PyTuple_Type, &array->nulls, &array->spell, &array->categories))
        return false;
    array->data = PyLong_AsVoidPtr(address);
    return !PyErr_Occurred();
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

struct ArrowSchema numpy_schema(const numpy_array *array)
{
    return (struct ArrowSchema){holds_texts(array) ? "U" : array->format, array->name,
                                .flags = HC_ARROW_FLAG_MARKS_NULLS, .release = release_schema};
}

static bool is_null(const numpy_array *array, PyObject *object)
{
    for (Py_ssize_t i = 0, count = PyTuple_Size(array->nulls); i < count; i++)
        if (object == PyTuple_GetItem(array->nulls, i))
            return true;
    return PyFloat_Check(object) && isnan(PyFloat_AsDouble(object));
}

/* Makes the exception that is set the error. Ctrl-C is raised again, once the library has returned. */
static hc_status fail_with_exception(const numpy_array *array, hc_error *error)
{
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt))
        PyErr_SetInterrupt();
    PyObject *raised[3];
    PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    PyObject *text = PyObject_Str(raised[1] ? raised[1] : raised[0]);
    const char *cause = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    PyErr_Clear();
    hc_status status = hc_fail(error, HC_BAD_INPUT, "column '%s' %s", array->name ? array->name : "id",
                               cause ? cause : "cannot be read");
    Py_XDECREF(text);
    for (size_t i = 0; i < HC_LENGTH(raised); i++)
        Py_XDECREF(raised[i]);
    return status;
}

/* For any object. `*text` has no data for a null, and may lie in `*spelled`, which is a new reference or NULL. */
static hc_status read_object(const numpy_array *array, PyObject *object, PyObject **spelled, hc_view *text,
                             hc_error *error)
{
    Py_ssize_t size = 0;
    const char *bytes = PyUnicode_Check(object) ? PyUnicode_AsUTF8AndSize(object, &size) : NULL;
    PyErr_Clear();
    if (PyBytes_Check(object))
        PyBytes_AsStringAndSize(object, (char **)&bytes, &size);
    *text = (hc_view){(const uint8_t *)bytes, bytes ? (size_t)size : 0};
    if (bytes || *spelled || is_null(array, object))
        return HC_OK;
    *spelled = PyObject_CallFunction(array->spell, "(O)", object);
    return *spelled ? read_object(array, *spelled, spelled, text, error) : fail_with_exception(array, error);
}

static hc_status copy_object(const numpy_array *array, PyObject *object, int64_t row, int64_t rows,
                             slice_memory *memory, hc_error *error)
{
    PyObject *spelled = NULL;
    hc_view text;
    memory->bytes.size = (size_t)memory->offsets[row];
    hc_status status = read_object(array, object, &spelled, &text, error);
    if (status == HC_OK)
        status = hc_buffer_append(&memory->bytes, text.data, text.size, error);
    Py_XDECREF(spelled);
    memory->offsets[row + 1] = (int64_t)memory->bytes.size;
    if (!text.data && !memory->valid)
        memory->valid = memset(memory->offsets + rows + 1, UINT8_MAX, (size_t)(rows + 7) / 8);
    if (!text.data)
        memory->valid[row / 8] ^= (uint8_t)(1 << row % 8);
    return status;
}

/* Goes on from `row` while the objects are plain texts that there is room for. Returns where it stopped. */
__attribute__((noinline)) static int64_t copy_plain_texts(PyObject *const *objects, int64_t row, int64_t rows,
                                                          slice_memory *memory)
{
    const hc_buffer bytes = memory->bytes;
    for (size_t end = (size_t)memory->offsets[row]; row < rows; memory->offsets[++row] = (int64_t)end) {
        /* The objects lie anywhere, and a short text follows its header. */
        const char *ahead = (const char *)objects[HC_MIN(row + OBJECTS_AHEAD, rows - 1)];
        __builtin_prefetch(ahead + sizeof(void *));
        __builtin_prefetch(ahead + sizeof(void *) + HC_CACHE_LINE);
        PyObject *object = objects[row];
        Py_ssize_t size;
        const char *text = object && PyUnicode_CheckExact(object) ? PyUnicode_AsUTF8AndSize(object, &size) : NULL;
        if (!text || (size_t)size > bytes.capacity - end)
            break;
        size_t start = end;
        end += (size_t)size;
        hc_copy_text(bytes.data + start, (const uint8_t *)text, end - start);
    }
    return row;
}

static hc_status copy_objects(const numpy_array *array, PyObject *const *objects, int64_t rows, slice_memory *memory,
                              hc_error *error)
{
    for (int64_t row = 0; (row = copy_plain_texts(objects, row, rows, memory)) < rows; row++)
        HC_TRY(copy_object(array, objects[row] ? objects[row] : Py_None, row, rows, memory, error));
    return HC_OK;
}

/* NumPy fills texts of a fixed width up with zeros. Their `unit` is a byte, or a character of UTF-32. */
HC_ALWAYS_INLINE hc_status copy_fixed(const numpy_array *array, const uint8_t *from, size_t unit, int64_t rows,
                                      slice_memory *memory, hc_error *error)
{
    size_t width = (size_t)array->width;
    for (int64_t row = 0; row < rows; row++, from += width) {
        HC_TRY(hc_buffer_reserve(&memory->bytes, memory->bytes.size + width, error));
        uint8_t *start = memory->bytes.data + memory->bytes.size;
        uint8_t *next = start;
        uint8_t *end = start;
        for (size_t at = 0; at < width; at += unit) {
            uint32_t character = unit == 1 ? from[at] : hc_load_le32(from + at);
            if (unit == 1 || __builtin_expect(character < 0x80, 1))
                *next++ = (uint8_t)character;
            else if (utf8proc_codepoint_valid((int32_t)character))
                next += utf8proc_encode_char((int32_t)character, next);
            else
                return hc_fail(error, HC_BAD_INPUT, "column '%s': a text holds U+%04X, which is no character",
                               array->name ? array->name : "id", character);
            end = character ? next : end;
        }
        memory->offsets[row + 1] = (int64_t)(memory->bytes.size += (size_t)(end - start));
    }
    return HC_OK;
}

static hc_status copy_texts(const numpy_array *array, const uint8_t *from, int64_t rows, slice_memory *memory,
                            hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&memory->bytes, (size_t)rows * USUAL_TEXT_SIZE, error));
    memory->offsets[0] = 0;
    if (array->format[1] == 'S')
        return copy_fixed(array, from, 1, rows, memory, error);
    if (array->format[1] == 'U')
        return copy_fixed(array, from, sizeof(uint32_t), rows, memory, error);
    PyGILState_STATE state = PyGILState_Ensure();
    hc_status status = copy_objects(array, (PyObject *const *)(const void *)from, rows, memory, error);
    PyGILState_Release(state);
    return status;
}

static void release_slice(struct ArrowArray *slice)
{
    slice_memory *memory = slice->private_data;
    hc_buffer_free(&memory->bytes);
    free(memory);
    slice->release = NULL;
}

hc_status slice_numpy_array(const numpy_array *array, int64_t first, int64_t rows, struct ArrowArray *slice,
                            hc_error *error)
{
    size_t text_rows = holds_texts(array) ? (size_t)rows + 1 : 0;
    slice_memory *memory =
        HC_TRY_ALLOC(malloc(sizeof *memory + text_rows * (sizeof *memory->offsets + sizeof *memory->valid)), error);
    const uint8_t *from = array->data + first * array->width;
    *memory = (slice_memory){{NULL, from}};
    hc_status status = text_rows ? copy_texts(array, from, rows, memory, error) : HC_OK;
    if (text_rows)
        memcpy(memory->buffers, (const void *[]){memory->valid, memory->offsets, memory->bytes.data},
               sizeof memory->buffers);
    *slice = (struct ArrowArray){rows,
                                 .null_count = -1,
                                 .n_buffers = text_rows ? 3 : 2,
                                 .buffers = memory->buffers,
                                 .release = release_slice,
                                 .private_data = memory};
    if (status != HC_OK)
        release_slice(slice);
    return status;
}
