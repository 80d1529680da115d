/* Reads finished tables: a cell at a time for the public functions, and keys as their labels. */
#include <stdlib.h>

#include "base/table.h"

enum {
    LABELS_PER_TASK = 1 << 13
};

static int compare_to_misfit(const void *row, const void *misfit)
{
    size_t other = ((const hc_misfit *)misfit)->row;
    return (*(const size_t *)row > other) - (*(const size_t *)row < other);
}

static hc_view label_of(const hc_table_field *field, const hc_misfit *misfit)
{
    return (hc_view){field->bytes.data + misfit->offset, misfit->size};
}

/* False if the cell needs its labeller. */
static inline bool has_text(const hc_table_field *field, size_t row, hc_view *text)
{
    size_t misfits = field->misfits.size / sizeof(hc_misfit);
    const hc_misfit *misfit =
        misfits ? bsearch(&row, field->misfits.data, misfits, sizeof *misfit, compare_to_misfit) : NULL;
    if (!misfit && field->label)
        return false;
    *text = misfit ? label_of(field, misfit) : hc_field_text(field, row);
    return true;
}

hc_status hc_field_label(const hc_table_field *field, size_t row, hc_buffer *scratch, hc_view *label, hc_error *error)
{
    if (has_text(field, row, label))
        return HC_OK;
    scratch->size = 0;
    HC_TRY(field->label(field, hc_field_cell(field, row), scratch, error));
    *label = hc_buffer_view(scratch);
    return HC_OK;
}

hc_status hc_field_refuse_misfits(const hc_table_field *field, hc_error *error)
{
    if (!field->misfits.size)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "'%s' has the value '%s', which its type in Parquet and Arrow cannot hold\n"
                   "  Leave that group out with --where, or ask for CSV or JSON",
                   hc_show_name(field->name).text,
                   hc_show(label_of(field, (const hc_misfit *)field->misfits.data)).text);
}

typedef struct {
    const hc_table_field *field;
    bool ends_in_zero;
} labelling;

static hc_status put_labels(void *context, hc_table *part, size_t first, size_t end, hc_error *error)
{
    const labelling *self = context;
    const hc_table_field *field = self->field;
    hc_buffer *bytes = &part->fields->bytes;
    uint64_t *ends = hc_table_put_cells(part, end - first);
    for (size_t row = first; ends && row < end; row++) {
        hc_view text;
        if (hc_field_is_null(field, row))
            hc_table_mark_null(part, part->fields, row - first);
        else if (has_text(field, row, &text))
            HC_TRY(hc_buffer_append(bytes, text.data, text.size, error));
        else
            HC_TRY(field->label(field, hc_field_cell(field, row), bytes, error));
        if (self->ends_in_zero)
            HC_TRY(hc_buffer_append(bytes, "", 1, error));
        ends[row - first] = bytes->size;
    }
    return HC_OK;
}

static hc_status make_labels(const hc_table *table, hc_table_field *field, bool ends_in_zero, hc_error *error)
{
    hc_table *labels = hc_table_create();
    hc_table_add_field(labels, HC_FIELD_TEXT, "%s", field->name);
    hc_status status = hc_table_fill(labels, field->length, LABELS_PER_TASK, table->threads, put_labels,
                                     &(labelling){field, ends_in_zero}, error);
    HC_TRY(hc_table_finish(labels, status, &labels, error));
    field->as_labels[ends_in_zero] = labels;
    return HC_OK;
}

/* Threads may share a table that is const, so the first one here makes the labels for all. */
static hc_status find_labels(const hc_table *table, size_t place, bool ends_in_zero, const hc_table_field **labels,
                             hc_error *error)
{
    hc_table_field *field = &table->fields[place];
    if (!field->as_labels[ends_in_zero]) {
        pthread_mutex_t *lock = (pthread_mutex_t *)&table->labelling;
        pthread_mutex_lock(lock);
        hc_status status = field->as_labels[ends_in_zero] ? HC_OK : make_labels(table, field, ends_in_zero, error);
        pthread_mutex_unlock(lock);
        HC_TRY(status);
    }
    *labels = field->as_labels[ends_in_zero]->fields;
    return HC_OK;
}

hc_status hc_table_labels(const hc_table *table, size_t field, const hc_table_field **labels, hc_error *error)
{
    *labels = &table->fields[field];
    return (*labels)->label ? find_labels(table, field, false, labels, error) : HC_OK;
}

size_t hc_table_rows(const hc_table *table)
{
    return table->field_count ? table->fields->length : 0;
}

size_t hc_table_fields(const hc_table *table)
{
    return table->field_count;
}

const char *hc_table_field_name(const hc_table *table, size_t field)
{
    return field < table->field_count ? table->fields[field].name : NULL;
}

hc_field_type hc_table_field_type(const hc_table *table, size_t field)
{
    if (field >= table->field_count || hc_field_shows_text(&table->fields[field]))
        return HC_FIELD_TEXT;
    hc_cell_type type = table->fields[field].type;
    return type == HC_CELL_REAL ? HC_FIELD_REAL : type == HC_CELL_BOOLEAN ? HC_FIELD_BOOLEAN : HC_FIELD_COUNT;
}

size_t hc_table_find(const hc_table *table, const char *name)
{
    for (size_t field = 0; field < table->field_count; field++)
        if (strcmp(table->fields[field].name, name) == 0)
            return field;
    return SIZE_MAX;
}

bool hc_table_is_null(const hc_table *table, size_t row, size_t field)
{
    return field >= table->field_count || row >= hc_table_rows(table) || hc_field_is_null(&table->fields[field], row);
}

static bool has_cell(const hc_table *table, size_t row, size_t field, hc_field_type type)
{
    return !hc_table_is_null(table, row, field) && hc_table_field_type(table, field) == type;
}

uint64_t hc_table_count(const hc_table *table, size_t row, size_t field)
{
    return has_cell(table, row, field, HC_FIELD_COUNT) ? hc_load_le64(hc_field_cell(&table->fields[field], row)) : 0;
}

double hc_table_real(const hc_table *table, size_t row, size_t field)
{
    return has_cell(table, row, field, HC_FIELD_REAL) ? hc_field_real(&table->fields[field], row) : 0;
}

bool hc_table_boolean(const hc_table *table, size_t row, size_t field)
{
    return has_cell(table, row, field, HC_FIELD_BOOLEAN) && *hc_field_cell(&table->fields[field], row);
}

const char *hc_table_text(const hc_table *table, size_t row, size_t field, size_t *size)
{
    const hc_table_field *labels;
    hc_error ignored;
    bool is_text =
        has_cell(table, row, field, HC_FIELD_TEXT) && find_labels(table, field, true, &labels, &ignored) == HC_OK;
    hc_view text = is_text ? hc_field_text(labels, row) : (hc_view){NULL, 1};
    if (size)
        *size = text.size - 1;
    return (const char *)text.data;
}

size_t hc_table_row_size(const hc_table *table)
{
    size_t size = 1;
    for (const hc_table_field *field = table->fields; field < table->fields + table->field_count; field++)
        size += field->width + field->bytes.size / HC_MAX(field->length, 1);
    return size;
}
