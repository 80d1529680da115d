#include "engine/report/rows.h"

void hc_report_add_fields(hc_table *table, const hc_names *keys)
{
    hc_table_add_field(table, HC_FIELD_TEXT, "column");
    for (size_t i = 0; i < keys->count; i++)
        hc_table_add_field(table, HC_FIELD_TEXT, "group.%s", keys->items[i]);
    hc_table_add_field(table, HC_FIELD_COUNT, "estimate");
    hc_table_add_field(table, HC_FIELD_COUNT, "low");
    hc_table_add_field(table, HC_FIELD_COUNT, "high");
    hc_table_add_field(table, HC_FIELD_TEXT, "method");
    hc_table_add_field(table, HC_FIELD_COUNT, "values");
    hc_table_add_field(table, HC_FIELD_COUNT, "nulls");
}

hc_status hc_report_put_row(hc_table *table, const hc_sketches *sketches, size_t column, hc_view key,
                            const hc_key *keys, const hc_answer *answer, hc_buffer *label, hc_error *error)
{
    hc_table_put_text(table, hc_view_of(sketches->columns.items[column]));
    for (size_t i = 0; key.size; i++) {
        hc_view form = hc_key_take_part(&key);
        label->size = 0;
        if (form.size && form.data[0] == 0xff) {
            hc_table_put_rolled_up(table);
        } else if (form.size) {
            HC_TRY(hc_key_append_label(keys[i], form, label, error));
            hc_table_put_text(table, hc_buffer_view(label));
        } else {
            hc_table_put_null(table);
        }
    }
    hc_table_put_count(table, answer->estimate);
    hc_table_put_count(table, answer->low);
    hc_table_put_count(table, answer->high);
    hc_table_put_text(table, hc_view_of(answer->method));
    if (sketches->values_unknown) {
        hc_table_put_null(table);
        hc_table_put_null(table);
    } else {
        hc_table_put_count(table, answer->values);
        hc_table_put_count(table, answer->nulls);
    }
    return HC_OK;
}

typedef struct {
    const hc_sketches *sketches;
    const hc_options *options;
    hc_key keys[HC_MOST_KEYS];
} group_rows;

static hc_status put_group(hc_table *table, const group_rows *self, const hc_group *group, hc_buffer *label,
                           hc_error *error)
{
    const hc_sketches *sketches = self->sketches;
    for (size_t column = 0; column < sketches->columns.count; column++) {
        hc_answer answer;
        HC_TRY(hc_answer_of_column(sketches, group, column, self->options, &answer, error));
        HC_TRY(hc_report_put_row(table, sketches, column, hc_group_key(sketches, group), self->keys, &answer, label,
                                 error));
    }
    return HC_OK;
}

static hc_status put_some_groups(void *context, hc_table *part, size_t first_row, size_t end_row, hc_error *error)
{
    const group_rows *self = context;
    size_t columns = self->sketches->columns.count;
    hc_buffer label = {0};
    hc_status status = HC_OK;
    for (size_t i = first_row / columns, end = end_row / columns; i < end && status == HC_OK; i++)
        status = put_group(part, self, hc_walk_to_group(self->sketches, i), &label, error);
    hc_buffer_free(&label);
    return status;
}

hc_status hc_report_put_groups(hc_table *table, const hc_sketches *sketches, const hc_options *options, hc_error *error)
{
    group_rows self = {.sketches = sketches, .options = options};
    for (size_t i = 0; i < sketches->keys.count; i++)
        self.keys[i] = hc_parse_key(hc_view_of(sketches->keys.items[i]));
    hc_report_add_fields(table, &sketches->keys);
    HC_TRY(hc_report_reserve(sketches, sketches->group_count, 0, options, error));
    size_t columns = sketches->columns.count;
    return hc_table_fill(table, sketches->group_count * columns, hc_groups_per_task(sketches) * columns,
                         sketches->threads, put_some_groups, &self, error);
}
