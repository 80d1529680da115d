/* Retention and the overlap of pairs, as heat maps. */
#include <math.h>

#include "engine/plot/plotter.h"

static bool is_exact(const hc_plotter *self, const char *low, const char *high)
{
    for (size_t row = 0; row < self->rows; row++)
        if (hc_plot_count(self, row, low) != hc_plot_count(self, row, high))
            return false;
    return true;
}

static hc_status add_cohort(hc_plotter *self, size_t row, size_t cohort_field, hc_error *error)
{
    hc_field_run keys = hc_fields_under(self->table, "group.");
    HC_TRY(hc_plot_start_text(self, error));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(hc_plot_add_text(self, hc_plot_text(self, row, keys.first + i), error));
    HC_TRY(hc_plot_add_text(self, hc_plot_text(self, row, cohort_field), error));
    return hc_names_add(&self->map.rows, hc_buffer_view(&self->text), error);
}

hc_status hc_draw_retention(hc_plotter *self, hc_replacement *file, hc_error *error)
{
    hc_heat_map *map = &self->map;
    size_t cohort_field = hc_table_find(self->table, "cohort");
    for (size_t row = 0; row < self->rows; row++) {
        double period = hc_plot_count(self, row, "period");
        HC_TRY(hc_plot_start_text(self, error));
        HC_TRY(hc_buffer_print(&self->text, error, "%zu", (size_t)period));
        if (period == 0)
            HC_TRY(add_cohort(self, row, cohort_field, error));
        else if (period > (double)map->columns.count)
            HC_TRY(hc_names_add(&map->columns, hc_buffer_view(&self->text), error));
    }
    HC_TRY(hc_plot_allocate(self, map->rows.count * (map->columns.count + 1), error));
    map->sizes = self->numbers;
    map->shares = self->numbers + map->rows.count;
    for (size_t row = 0, cohorts = 0; row < self->rows; row++) {
        size_t period = (size_t)hc_plot_count(self, row, "period");
        double estimate = hc_plot_count(self, row, "estimate");
        if (!period)
            map->sizes[cohorts++] = estimate;
        else if (cohorts && map->sizes[cohorts - 1] > 0)
            map->shares[(cohorts - 1) * map->columns.count + period - 1] = fmin(1, estimate / map->sizes[cohorts - 1]);
    }
    map->title = "Retention by cohort";
    map->note = is_exact(self, "low", "high") ? "The share of each cohort's new IDs that is seen again"
                                              : "The estimated share of each cohort's new IDs that is seen again";
    hc_bucket step =
        map->rows.count ? hc_bucket_of_label(hc_plot_text(self, 0, cohort_field), &(int64_t){0}) : HC_BUCKET_NONE;
    HC_TRY(hc_buffer_print(&self->title, error, "%ss later", step == HC_BUCKET_NONE ? "period" : hc_bucket_name(step)));
    map->column_label = hc_text_of(&self->title);
    map->size_label = "new IDs";
    return hc_heat_map_write(map, file, error);
}

static hc_status add_group(hc_plotter *self, size_t row, hc_field_run keys, hc_error *error)
{
    HC_TRY(hc_plot_start_text(self, error));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(hc_plot_add_text(self, hc_plot_text(self, row, keys.first + i), error));
    HC_TRY(hc_names_add(&self->map.rows, hc_buffer_view(&self->text), error));
    return hc_names_add(&self->map.columns, hc_buffer_view(&self->text), error);
}

static double share_of(const hc_plotter *self, size_t row, const char *only)
{
    double shared = hc_plot_count(self, row, "intersection.estimate");
    return shared > 0 ? shared / (shared + hc_plot_count(self, row, only)) : 0;
}

/* The first group is paired with each of the others, then the second with those after it, and so on. */
hc_status hc_draw_pairs(hc_plotter *self, hc_replacement *file, hc_error *error)
{
    hc_heat_map *map = &self->map;
    hc_field_run first = hc_fields_under(self->table, "first.");
    size_t groups = self->rows ? (size_t)ceil(sqrt(2 * (double)self->rows)) : 0;
    for (size_t i = 0; i < groups; i++)
        HC_TRY(i ? add_group(self, i - 1, hc_fields_under(self->table, "second."), error)
                 : add_group(self, 0, first, error));
    HC_TRY(hc_plot_allocate(self, groups * groups, error));
    map->shares = self->numbers;
    for (size_t a = 0, row = 0; a < groups; a++)
        for (size_t b = a + 1; b < groups; b++, row++) {
            map->shares[a * groups + b] = share_of(self, row, "only_first.estimate");
            map->shares[b * groups + a] = share_of(self, row, "only_second.estimate");
        }
    HC_TRY(hc_plot_title(self, "Overlap", first, error));
    map->title = hc_text_of(&self->title);
    map->note = is_exact(self, "union.low", "union.high")
                    ? "The share of the row's IDs that is also in the column"
                    : "The estimated share of the row's IDs that is also in the column";
    map->column_label = "also in";
    return hc_heat_map_write(map, file, error);
}
