#include "input/arrow/device.h"

#include <inttypes.h>
#include <stdlib.h>

static int get_schema(struct ArrowArrayStream *plain, struct ArrowSchema *schema)
{
    struct ArrowDeviceArrayStream *stream = plain->private_data;
    return stream->get_schema(stream, schema);
}

static int get_next(struct ArrowArrayStream *plain, struct ArrowArray *array)
{
    struct ArrowDeviceArrayStream *stream = plain->private_data;
    struct ArrowDeviceArray next = {0};
    int code = stream->get_next(stream, &next);
    *array = next.array;
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *plain)
{
    struct ArrowDeviceArrayStream *stream = plain->private_data;
    return stream->get_last_error(stream);
}

static void release(struct ArrowArrayStream *plain)
{
    plain->release = NULL;
}

struct ArrowArrayStream hc_arrow_plain_stream(struct ArrowDeviceArrayStream *stream)
{
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, stream};
}

uint64_t hc_arrow_any_buffer(const struct ArrowArray *array)
{
    uint64_t address = 0;
    for (int64_t i = 0; !address && i < array->n_buffers; i++)
        address = (uintptr_t)array->buffers[i];
    for (int64_t i = 0; !address && i < array->n_children; i++)
        address = hc_arrow_any_buffer(array->children[i]);
    return address;
}

static const hc_arrow_level *last_level(const hc_arrow_leaf *leaf, bool through_dictionaries)
{
    const hc_arrow_level *level = leaf->levels;
    while (level->layout == HC_ARROW_STRUCT || (through_dictionaries && level->layout == HC_ARROW_DICTIONARY))
        level++;
    return level;
}

const char *hc_arrow_device_fault(const hc_arrow_leaf *leaf)
{
    hc_arrow_layout layout = last_level(leaf, true)->layout;
    return layout >= HC_ARROW_NULLS && layout != HC_ARROW_VIEWS
               ? NULL
               : "lists, runs and views are not read in GPU memory\n  Cast it, or copy the data to the host";
}

static uint64_t address_of(const struct ArrowArray *array, int64_t buffer)
{
    bool is_idle = buffer >= array->n_buffers || (buffer == 0 && !array->null_count);
    return is_idle ? 0 : (uintptr_t)array->buffers[buffer];
}

static hc_status check_array(const struct ArrowArray *array, const hc_arrow_level *level, uint64_t end, hc_error *error)
{
    if (!hc_arrow_fits(array, level) || (array->null_count > 0 && array->n_buffers && !array->buffers[0]))
        return hc_arrow_fail_damaged("it does not fit its schema", error);
    return (uint64_t)array->length < end ? hc_arrow_fail_damaged("a field is shorter than its struct", error) : HC_OK;
}

typedef struct hc_arrow_copied_level copied_level;

static hc_status copy_buffer(hc_arrow_device *device, const struct ArrowArray *from, int64_t buffer, uint64_t offset,
                             size_t size, copied_level *to, hc_error *error)
{
    uint64_t address = address_of(from, buffer);
    HC_TRY(hc_buffer_reserve(&to->memory[buffer], address ? size : 0, error));
    to->buffers[buffer] = address ? to->memory[buffer].data : NULL;
    return address && size ? device->download(device, to->memory[buffer].data, address + offset, size, error) : HC_OK;
}

/* The offsets have been copied. They come to count from the first text's start. */
static hc_status copy_texts(hc_arrow_device *device, const struct ArrowArray *from, uint32_t width, uint64_t slots,
                            copied_level *to, hc_error *error)
{
    uint8_t *offsets = to->memory[1].data;
    int64_t start = hc_arrow_integer(offsets, 0, width, false);
    int64_t end = hc_arrow_integer(offsets, (int64_t)slots, width, false);
    if (start < 0 || end < start)
        return hc_arrow_fail_damaged("its offsets are out of order", error);
    for (uint64_t slot = 0; slot <= slots; slot++) {
        uint64_t offset = (uint64_t)hc_arrow_integer(offsets, (int64_t)slot, width, false) - (uint64_t)start;
        memcpy(offsets + slot * width, &offset, width);
    }
    return copy_buffer(device, from, 2, (uint64_t)start, (size_t)(end - start), to, error);
}

/* The copy starts at a whole byte of the bitmaps, so it may have up to seven slots before its first row. */
static hc_status copy_level(hc_arrow_device *device, const struct ArrowArray *from, const hc_arrow_level *level,
                            uint64_t first, uint64_t count, copied_level *to, hc_error *error)
{
    HC_TRY(check_array(from, level, first + count, error));
    uint64_t skew = ((uint64_t)from->offset + first) % 8;
    uint64_t start = (uint64_t)from->offset + first - skew;
    uint64_t slots = count ? skew + count : 0;
    to->array = (struct ArrowArray){.length = (int64_t)count,
                                    .null_count = from->null_count ? -1 : 0,
                                    .offset = count ? (int64_t)skew : 0,
                                    .n_buffers = HC_MIN(from->n_buffers, 3),
                                    .buffers = to->buffers};
    to->buffers[1] = to->buffers[2] = NULL;
    HC_TRY(copy_buffer(device, from, 0, start / 8, (slots + 7) / 8, to, error));
    if (level->layout == HC_ARROW_STRUCT) {
        to->children.size = 0;
        for (; to->array.n_children <= level->child; to->array.n_children++)
            HC_TRY(hc_buffer_append(&to->children, &(struct ArrowArray *){&to[1].array}, sizeof(void *), error));
        to->array.children = (struct ArrowArray **)to->children.data;
        return copy_level(device, from->children[level->child], level + 1, start, slots, to + 1, error);
    }
    if (level->layout == HC_ARROW_BITS)
        return copy_buffer(device, from, 1, start / 8, (slots + 7) / 8, to, error);
    bool has_texts = level->layout == HC_ARROW_OFFSETS && slots;
    HC_TRY(copy_buffer(device, from, 1, start * level->width, (slots + has_texts) * level->width, to, error));
    if (level->layout != HC_ARROW_DICTIONARY)
        return has_texts ? copy_texts(device, from, level->width, slots, to, error) : HC_OK;
    to->array.dictionary = &to[1].array;
    return copy_level(device, from->dictionary, level + 1, 0, (uint64_t)from->dictionary->length, to + 1, error);
}

hc_status hc_arrow_download(const hc_arrow_device_rows *rows, hc_arrow_copy *copy, hc_error *error)
{
    return copy_level(rows->device, rows->batch, rows->leaf->levels, rows->first, rows->count, copy->levels, error);
}

void hc_arrow_copy_free(hc_arrow_copy *copy)
{
    for (copied_level *level = copy->levels; level < copy->levels + HC_LENGTH(copy->levels); level++) {
        for (size_t i = 0; i < HC_LENGTH(level->memory); i++)
            hc_buffer_free(&level->memory[i]);
        hc_buffer_free(&level->children);
    }
}

typedef struct {
    hc_arrow_copy copy;
    hc_arrow_column column;
} returned_rows;

static hc_status read_returned(returned_rows *self, hc_returned_page *page, hc_error *error)
{
    const hc_arrow_device_rows *rows = page->note;
    HC_TRY(hc_arrow_download(rows, &self->copy, error));
    self->column.leaf = rows->leaf;
    hc_arrow_column_start(&self->column, &self->copy.levels->array, rows->count);
    for (size_t first = 0; first < rows->count; first += HC_BATCH_ROWS) {
        size_t count = HC_MIN(rows->count - first, HC_BATCH_ROWS);
        size_t failed_row = SIZE_MAX;
        hc_column column;
        HC_TRY(hc_arrow_column_align(&self->column, (int64_t)first, count, &column, error));
        hc_returned_rows decoded = {first, count, column.values, column.indices, column.valid};
        hc_status status = page->take(page, &decoded, &failed_row, error);
        if (status != HC_OK && failed_row != SIZE_MAX)
            hc_error_prepend(error, "row %" PRIu64 ": ", rows->rows_before + rows->first + failed_row + 1);
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status decode_returned(hc_returned_page *page, hc_error *error)
{
    returned_rows *self = HC_TRY_ALLOC(calloc(1, sizeof *self), error);
    hc_status status = hc_at(read_returned(self, page, error), error,
                             "column '%s': ", hc_show(((const hc_arrow_device_rows *)page->note)->name).text);
    hc_arrow_column_free(&self->column);
    hc_arrow_copy_free(&self->copy);
    free(self);
    return status;
}

bool hc_arrow_suits_a_decoder(const hc_arrow_leaf *leaf)
{
    hc_arrow_layout layout = last_level(leaf, false)->layout;
    bool is_integer = (leaf->type.storage == HC_STORED_INT32 || leaf->type.storage == HC_STORED_INT64) &&
                      (leaf->type.meaning == HC_MEANS_ITSELF || leaf->type.meaning == HC_MEANS_UNSIGNED);
    return layout == HC_ARROW_OFFSETS ? hc_type_is_text(leaf->type)
                                      : is_integer && (layout == HC_ARROW_PLAIN || layout == HC_ARROW_NARROW);
}

hc_status hc_arrow_describe(const hc_arrow_device_rows *rows, hc_device_array *array, hc_error *error)
{
    const struct ArrowArray *leaf = rows->batch;
    const hc_arrow_level *level = rows->leaf->levels;
    uint64_t offset = 0; /* a struct's holds for its children too */
    bool is_readable = hc_arrow_suits_a_decoder(rows->leaf);
    for (;; leaf = leaf->children[level++->child]) {
        HC_TRY(check_array(leaf, level, offset + rows->first + rows->count, error));
        offset += (uint64_t)leaf->offset;
        if (level->layout != HC_ARROW_STRUCT)
            break;
        is_readable &= !address_of(leaf, 0);
    }
    *array = (hc_device_array){.holds_texts = level->layout == HC_ARROW_OFFSETS,
                               .is_unsigned = level->is_unsigned,
                               .width = level->width,
                               .values = address_of(leaf, 1),
                               .validity = address_of(leaf, 0),
                               .bytes = address_of(leaf, 2),
                               .offset = offset,
                               .first_row = rows->first,
                               .rows = is_readable && address_of(leaf, 1) % level->width == 0 ? rows->count : 0,
                               .fallback = {decode_returned, {(const uint8_t *)rows, sizeof *rows}}};
    for (int64_t buffer = 0; buffer < 3; buffer++)
        if (address_of(leaf, buffer))
            HC_TRY(rows->device->check_reach(rows->device, address_of(leaf, buffer), error));
    return HC_OK;
}
