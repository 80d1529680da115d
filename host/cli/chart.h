/* Line charts, as SVG. */
#ifndef HC_CLI_CHART_H
#define HC_CLI_CHART_H

#include <stdbool.h>
#include <stddef.h>

#include "headcount.h"

/* Points that are not finite, or not positive on a logarithmic axis, are left out. */
typedef struct {
    const char *name;
    const double *x;
    const double *y;
    size_t count;
} chart_line;

typedef struct {
    const char *label;
    bool is_logarithmic; /* a linear axis always includes 0 */
} chart_axis;

/* Its texts may hold any bytes. */
typedef struct {
    const char *title;
    chart_axis x;
    chart_axis y;
    const chart_line *lines;
    size_t line_count;
} chart;

/* Replaces the file whole or not at all. */
hc_status chart_save(const chart *picture, const char *path, hc_error *error);

#endif
