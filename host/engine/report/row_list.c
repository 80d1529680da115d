#include "engine/report/row_list.h"

#include <stdlib.h>

/* Under --top, the list is cut back whenever it has this many rows more than twice those wanted. */
enum {
    SPARE_ROWS = 4096
};

typedef struct {
    size_t key_offset;
    size_t key_size;
    size_t window;
    size_t column;
    hc_answer answer;
} row;

_Static_assert(sizeof(row) <= HC_LISTED_ROW_SIZE, "reports reserve this much for a row");

static row *rows_of(const hc_row_list *list)
{
    return (row *)list->rows.data;
}

static size_t row_count(const hc_row_list *list)
{
    return list->rows.size / sizeof(row);
}

static hc_view key_of(const hc_row_list *list, const row *which)
{
    return (hc_view){list->key_bytes.data + which->key_offset, which->key_size};
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

/* As in SQL's ROLLUP, a subtotal follows its groups. */
static int compare_keys(hc_view a, hc_view b)
{
    if (a.size != b.size && (hc_view_starts_with(a, b) || hc_view_starts_with(b, a)))
        return compare_numbers(b.size, a.size);
    return hc_key_compare(a, b);
}

static int compare_rows(const void *first, const void *second, void *context)
{
    const hc_row_list *list = context;
    const row *a = first;
    const row *b = second;
    int order = list->options->top == HC_UNSET ? 0 : compare_numbers(b->answer.estimate, a->answer.estimate);
    order = order ? order : compare_keys(key_of(list, a), key_of(list, b));
    order = order ? order : compare_numbers(a->window, b->window);
    return order ? order : compare_numbers(a->column, b->column);
}

static void sort_and_cut(hc_row_list *list)
{
    if (row_count(list))
        qsort_r(rows_of(list), row_count(list), sizeof(row), compare_rows, list);
    if (row_count(list) > list->options->top) {
        list->rows.size = list->options->top * sizeof(row);
        list->least_estimate = rows_of(list)[list->options->top - 1].answer.estimate;
    }
}

hc_status hc_row_list_add(hc_row_list *list, hc_view key, size_t window, size_t column, const hc_answer *answer,
                          hc_error *error)
{
    if (answer->estimate < list->least_estimate)
        return HC_OK;
    row added = {list->key_bytes.size, key.size, window, column, *answer};
    HC_TRY(hc_buffer_append(&list->key_bytes, key.data, key.size, error));
    HC_TRY(hc_buffer_append(&list->rows, &added, sizeof added, error));
    if (row_count(list) > SPARE_ROWS && (row_count(list) - SPARE_ROWS) / 2 >= list->options->top)
        sort_and_cut(list);
    return HC_OK;
}

/* Fills a key up with nulls. `level` gets the number of its own parts. */
static hc_status pad_key(hc_view key, size_t parts, hc_buffer *padded, size_t *level, hc_error *error)
{
    padded->size = 0;
    HC_TRY(hc_buffer_append(padded, key.data, key.size, error));
    for (*level = 0; key.size; ++*level)
        hc_key_take_part(&key);
    for (size_t i = *level; i < parts; i++)
        HC_TRY(hc_key_append_part(padded, hc_view_of("\xff"), error));
    return HC_OK;
}

hc_status hc_row_list_put(hc_row_list *list, const hc_sketches *sketches, const hc_names *names, const hc_key *keys,
                          hc_table *table, hc_error *error)
{
    hc_report_add_fields(table, names);
    if (list->windows)
        hc_table_add_field(table, HC_FIELD_TEXT, "window");
    if (list->has_levels)
        hc_table_add_field(table, HC_FIELD_COUNT, "level");
    sort_and_cut(list);
    hc_buffer key = {0};
    hc_buffer label = {0};
    hc_status status = HC_OK;
    for (size_t i = 0; i < row_count(list) && status == HC_OK; i++) {
        const row *next = &rows_of(list)[i];
        size_t level = 0;
        status = pad_key(key_of(list, next), names->count, &key, &level, error);
        if (status == HC_OK)
            status = hc_report_put_row(table, sketches, next->column, hc_buffer_view(&key), keys, &next->answer, &label,
                                       error);
        if (list->windows)
            hc_table_put_text(table, hc_view_of(list->windows->items[next->window]));
        if (list->has_levels)
            hc_table_put_count(table, level);
    }
    hc_buffer_free(&key);
    hc_buffer_free(&label);
    return status;
}

void hc_row_list_free(hc_row_list *list)
{
    hc_buffer_free(&list->rows);
    hc_buffer_free(&list->key_bytes);
}
