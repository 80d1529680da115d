/* Lends a table's arrays through Arrow's C stream interface, as one batch.
 *
 * Arrow lets a consumer keep any one column and release the rest, so each column and each schema owns a share of the
 * table. Nothing is copied but booleans, which Arrow packs into bits. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/text/utf8.h"
#include "engine/output/formats.h"
#include "input/arrow/abi.h"

enum {
    NULLABLE = 2,
    FORMAT_SPACE = 16
};

static bool is_all_ascii(hc_view bytes)
{
    uint64_t all_bits = 0;
    size_t at = 0;
    for (; at + sizeof all_bits <= bytes.size; at += sizeof all_bits)
        all_bits |= hc_load_le64(bytes.data + at);
    for (; at < bytes.size; at++)
        all_bits |= bytes.data[at];
    return !(all_bits & UINT64_C(0x8080808080808080));
}

bool hc_field_is_utf8(const hc_table_field *field)
{
    bool is_ascii = is_all_ascii(hc_buffer_view(&field->bytes));
    for (size_t row = 0; !is_ascii && row < field->length; row++)
        if (!hc_is_utf8(hc_field_text(field, row).data, hc_field_text(field, row).size))
            return false;
    return field->type == HC_CELL_TEXT;
}

typedef struct {
    const hc_table_field *field;
    const char *name;
    char format[FORMAT_SPACE];
} lent_field;

typedef struct {
    hc_table *table;
    bool was_sent;
    lent_field fields[];
} lender;

static void spell_format(const hc_table_field *field, char format[FORMAT_SPACE])
{
    static const char *const plain[] = {[HC_CELL_BOOLEAN] = "b",
                                        [HC_CELL_INTEGER] = "l",
                                        [HC_CELL_UNSIGNED] = "L",
                                        [HC_CELL_REAL] = "g",
                                        [HC_CELL_DATE] = "tdD"};
    if (hc_field_has_texts(field))
        snprintf(format, FORMAT_SPACE, hc_field_is_utf8(field) ? "U" : "Z");
    else if (field->type == HC_CELL_DECIMAL)
        snprintf(format, FORMAT_SPACE, "d:38,%u", field->scale);
    else if (field->type == HC_CELL_TIME)
        snprintf(format, FORMAT_SPACE, "tt%c", "smun"[field->scale / 3]);
    else if (field->type == HC_CELL_INSTANT || field->type == HC_CELL_LOCAL_TIME)
        snprintf(format, FORMAT_SPACE, "ts%c:%s", "smun"[field->scale / 3],
                 field -> type == HC_CELL_INSTANT ? "UTC" : "");
    else
        snprintf(format, FORMAT_SPACE, "%s", plain[field->type]);
}

/* What one schema or array owns. A parent's `space` has the pointers to its children, and then the children. */
typedef struct {
    hc_table *table;
    const void *buffers[3];
    _Alignas(void *) uint8_t space[];
} share;

static share *create_share(const hc_table *table, size_t space)
{
    share *made = calloc(1, sizeof *made + space);
    if (made)
        made->table = hc_table_share(table);
    return made;
}

static void destroy_share(share *owned)
{
    hc_table_destroy(owned->table);
    free(owned);
}

static void release_schema(struct ArrowSchema *schema)
{
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    destroy_share(schema->private_data);
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    destroy_share(array->private_data);
    array->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    const lender *self = stream->private_data;
    size_t count = self->table->field_count;
    share *parent = create_share(self->table, count * (sizeof(void *) + sizeof *schema));
    if (!parent)
        return ENOMEM;
    struct ArrowSchema **children = (struct ArrowSchema **)parent->space;
    *schema = (struct ArrowSchema){"+s", "", .children = children, .release = release_schema, .private_data = parent};
    for (size_t i = 0; i < count; i++, schema->n_children++) {
        share *child = create_share(self->table, FORMAT_SPACE);
        if (!child) {
            release_schema(schema);
            return ENOMEM;
        }
        children[i] = (struct ArrowSchema *)(children + count) + i;
        *children[i] =
            (struct ArrowSchema){memcpy(child->space, self->fields[i].format, FORMAT_SPACE), self->fields[i].name,
                                 .flags = NULLABLE, .release = release_schema, .private_data = child};
    }
    return 0;
}

static bool lend_column(const hc_table *table, const hc_table_field *field, struct ArrowArray *array)
{
    bool is_boolean = field->type == HC_CELL_BOOLEAN;
    share *owned = create_share(table, is_boolean ? hc_task_count(field->length, 8) : 0);
    if (!owned)
        return false;
    for (size_t row = 0; is_boolean && row < field->length; row++)
        owned->space[row / 8] |= (uint8_t)(field->cells.data[row] << row % 8);
    owned->buffers[0] = field->null_count ? field->valid.data : NULL;
    owned->buffers[1] = is_boolean ? owned->space : field->cells.data;
    owned->buffers[2] = field->bytes.data;
    *array = (struct ArrowArray){.length = (int64_t)field->length,
                                 .null_count = (int64_t)field->null_count,
                                 .n_buffers = hc_field_has_texts(field) ? 3 : 2,
                                 .buffers = owned->buffers,
                                 .release = release_array,
                                 .private_data = owned};
    return true;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *array)
{
    lender *self = stream->private_data;
    *array = (struct ArrowArray){0};
    if (self->was_sent)
        return 0;
    size_t count = self->table->field_count;
    share *parent = create_share(self->table, count * (sizeof(void *) + sizeof *array));
    if (!parent)
        return ENOMEM;
    struct ArrowArray **children = (struct ArrowArray **)parent->space;
    *array = (struct ArrowArray){.length = (int64_t)hc_table_rows(self->table),
                                 .n_buffers = 1,
                                 .buffers = parent->buffers,
                                 .children = children,
                                 .release = release_array,
                                 .private_data = parent};
    for (size_t i = 0; i < count; i++, array->n_children++) {
        children[i] = (struct ArrowArray *)(children + count) + i;
        if (!lend_column(self->table, self->fields[i].field, children[i])) {
            release_array(array);
            return ENOMEM;
        }
    }
    self->was_sent = true;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "out of memory";
}

static void release_stream(struct ArrowArrayStream *stream)
{
    lender *self = stream->private_data;
    hc_table_destroy(self->table);
    free(self);
    stream->release = NULL;
}

static hc_status describe_fields(const hc_table *table, bool typed, lent_field *fields, hc_error *error)
{
    for (size_t i = 0; i < table->field_count; i++) {
        fields[i] = (lent_field){&table->fields[i], typed ? hc_table_heading(table, i) : table->fields[i].name, ""};
        HC_TRY(typed ? hc_field_refuse_misfits(fields[i].field, error)
                     : hc_table_labels(table, i, &fields[i].field, error));
        spell_format(fields[i].field, fields[i].format);
    }
    return HC_OK;
}

hc_status hc_table_export(const hc_table *table, bool typed, struct ArrowArrayStream *stream, hc_error *error)
{
    *stream = (struct ArrowArrayStream){0};
    lender *self = calloc(1, sizeof *self + table->field_count * sizeof *self->fields);
    hc_status status = self ? describe_fields(table, typed, self->fields, error) : hc_fail_no_memory(error);
    if (status != HC_OK) {
        free(self);
        return status;
    }
    self->table = hc_table_share(table);
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
    return HC_OK;
}

hc_status hc_table_to_arrow(const hc_table *table, struct ArrowArrayStream *stream, hc_error *error)
{
    return hc_table_export(table, true, stream, error);
}
