/* Lines and bars, with their bounds. */
#ifndef HC_ENGINE_PLOT_CHART_H
#define HC_ENGINE_PLOT_CHART_H

#include "base/replace_file.h"

/* Points that are not finite, or not positive on a logarithmic axis, are left out. */
typedef struct {
    const char *name;
    const double *x;
    const double *y;
    size_t count;
    const double *low; /* this and the next may be NULL */
    const double *high;
    const bool *is_partial; /* may be NULL; such points are drawn apart, as dotted lines or pale bars */
} hc_chart_line;

typedef struct {
    const char *label;
    bool is_logarithmic;      /* a linear axis always includes 0 */
    const char *const *names; /* if not NULL, shown in place of the `name_count` ascending values of `named` */
    const double *named;
    size_t name_count;
} hc_chart_axis;

typedef struct {
    const char *title;
    hc_chart_axis x;
    hc_chart_axis y;
    const hc_chart_line *lines;
    size_t line_count;
    const char *note; /* may be NULL */
} hc_chart;

hc_status hc_chart_write(const hc_chart *picture, hc_replacement *file, hc_error *error);
/* Replaces the file whole or not at all. */
hc_status hc_chart_save(const hc_chart *picture, const char *path, hc_error *error);
/* A bar for each of the x axis's names, from the values and bounds of the first line. */
hc_status hc_bars_write(const hc_chart *picture, hc_replacement *file, hc_error *error);

#endif
