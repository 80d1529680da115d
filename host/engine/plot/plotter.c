#include "engine/plot/plotter.h"

#include <math.h>
#include <stdlib.h>

hc_field_run hc_fields_under(const hc_table *table, const char *prefix)
{
    hc_field_run run = {.prefix_size = strlen(prefix)};
    for (size_t field = 0; field < hc_table_fields(table); field++)
        if (strncmp(hc_table_field_name(table, field), prefix, run.prefix_size) == 0 && !run.count++)
            run.first = field;
    return run;
}

double hc_plot_count(const hc_plotter *self, size_t row, const char *field)
{
    return (double)hc_table_count(self->table, row, hc_table_find(self->table, field));
}

const char *hc_plot_text(const hc_plotter *self, size_t row, size_t field)
{
    const char *text = hc_table_text(self->table, row, field, NULL);
    return text ? text : "(null)";
}

hc_status hc_plot_start_text(hc_plotter *self, hc_error *error)
{
    self->text.size = 0;
    return hc_buffer_print(&self->text, error, "%s", "");
}

hc_status hc_plot_add_text(hc_plotter *self, const char *part, hc_error *error)
{
    return hc_buffer_print(&self->text, error, "%s%s", self->text.size ? ", " : "", part);
}

const char *hc_text_of(const hc_buffer *buffer)
{
    return (const char *)buffer->data;
}

hc_status hc_plot_title(hc_plotter *self, const char *start, hc_field_run keys, hc_error *error)
{
    HC_TRY(hc_buffer_print(&self->title, error, "%s", start));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(hc_buffer_print(&self->title, error, "%s%s", i ? ", " : " by ",
                               hc_table_field_name(self->table, keys.first + i) + keys.prefix_size));
    return HC_OK;
}

hc_status hc_plot_allocate(hc_plotter *self, size_t count, hc_error *error)
{
    self->numbers = calloc(count + 1, sizeof *self->numbers);
    for (size_t i = 0; self->numbers && i < count; i++)
        self->numbers[i] = NAN;
    return self->numbers ? HC_OK : hc_fail_no_memory(error);
}

/* HC_BUCKET_NONE if it is no bucket's label. */
hc_bucket hc_bucket_of_label(const char *label, int64_t *number)
{
    for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= HC_BUCKET_YEAR; bucket++)
        if (hc_parse_bucket_label(bucket, hc_view_of(label), number))
            return bucket;
    return HC_BUCKET_NONE;
}
