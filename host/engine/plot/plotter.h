/* plot/ draws results as SVG: reports as lines or bars, retention and the overlap of pairs as heat maps.
 *
 * What the drawings of a table share. */
#ifndef HC_ENGINE_PLOT_PLOTTER_H
#define HC_ENGINE_PLOT_PLOTTER_H

#include "base/table.h"
#include "engine/plot/heat_map.h"
#include "time/buckets.h"

/* Neighbouring fields, such as a group's. */
typedef struct {
    size_t first;
    size_t count;
    size_t prefix_size;
} hc_field_run;

typedef struct {
    const hc_table *table;
    size_t rows;
    hc_buffer text;
    hc_buffer title;
    hc_names names; /* of the lines or the bars */
    hc_heat_map map;
    double *numbers;
    const char **time_names;
    bool *partial;
} hc_plotter;

hc_field_run hc_fields_under(const hc_table *table, const char *prefix);
double hc_plot_count(const hc_plotter *self, size_t row, const char *field);
const char *hc_plot_text(const hc_plotter *self, size_t row, size_t field);
hc_status hc_plot_start_text(hc_plotter *self, hc_error *error);
hc_status hc_plot_add_text(hc_plotter *self, const char *part, hc_error *error);
const char *hc_text_of(const hc_buffer *buffer);
hc_status hc_plot_title(hc_plotter *self, const char *start, hc_field_run keys, hc_error *error);
hc_status hc_plot_allocate(hc_plotter *self, size_t count, hc_error *error);
/* HC_BUCKET_NONE if it is no bucket's label. */
hc_bucket hc_bucket_of_label(const char *label, int64_t *number);

/* Long or wide. */
bool hc_is_report(const hc_table *table);
hc_status hc_draw_report(hc_plotter *self, hc_replacement *file, hc_error *error);
hc_status hc_draw_retention(hc_plotter *self, hc_replacement *file, hc_error *error);
hc_status hc_draw_pairs(hc_plotter *self, hc_replacement *file, hc_error *error);

#endif
