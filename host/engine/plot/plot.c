/* Chooses the drawing by the table's fields. */
#include <stdlib.h>

#include "engine/plot/plotter.h"

static hc_status draw(const hc_table *table, hc_replacement *file, hc_error *error)
{
    hc_plotter self = {.table = table, .rows = hc_table_rows(table)};
    hc_status status;
    if (hc_table_find(table, "cohort") == 0 && hc_table_find(table, "period") != SIZE_MAX)
        status = hc_draw_retention(&self, file, error);
    else if (hc_fields_under(table, "first.").count)
        status = hc_draw_pairs(&self, file, error);
    else if (hc_is_report(table))
        status = hc_draw_report(&self, file, error);
    else
        status = hc_fail(error, HC_BAD_USAGE, "only a report, retention or the overlap of groups can be drawn");
    hc_buffer_free(&self.text);
    hc_buffer_free(&self.title);
    hc_names_free(&self.names);
    hc_names_free(&self.map.rows);
    hc_names_free(&self.map.columns);
    free(self.numbers);
    free(self.partial);
    free((void *)self.time_names);
    return status;
}

hc_status hc_plot(const hc_table *table, const char *path, hc_error *error)
{
    hc_replacement file;
    hc_status status = hc_replacement_begin_for(&file, path, hc_audience_at(&table->privacy, path), error);
    return hc_replacement_end(&file, status == HC_OK ? draw(table, &file, error) : status, error);
}
