/* A report as lines over time, or as bars. A point is an estimate with its bounds: a row has one, or under --wide one
 * for each metric and window. */
#include <math.h>
#include <stdlib.h>

#include "engine/plot/chart.h"
#include "engine/plot/plotter.h"

/* More cannot be told apart. */
enum {
    MOST_LINES = 14,
    MOST_BARS = 60
};

/* A point's fields are neighbours, in this order. */
enum {
    ESTIMATE,
    LOW,
    HIGH,
    FIELDS_PER_POINT
};

typedef struct {
    hc_plotter *plotter;
    const hc_table *table;
    hc_field_run keys;
    bool is_wide;
    size_t first_estimate;
    size_t points_per_row;
    size_t points;
    bool has_several_metrics;
} report;

static bool is_wide_estimate(const hc_table *table, size_t field)
{
    if (field + HIGH >= table->field_count)
        return false;
    const char *name = table->fields[field].name;
    const char *low = table->fields[field + LOW].name;
    return strncmp(low, name, strlen(name)) == 0 && strcmp(low + strlen(name), "_low") == 0;
}

bool hc_is_report(const hc_table *table)
{
    return is_wide_estimate(table, hc_fields_under(table, "group.").count) ||
           (hc_table_find(table, "column") == 0 && hc_table_find(table, "estimate") != SIZE_MAX);
}

static size_t estimate_field(const report *self, size_t point)
{
    return self->first_estimate + FIELDS_PER_POINT * (point % self->points_per_row);
}

/* NAN for a null. `which` is ESTIMATE, LOW or HIGH. */
static double number_of(const report *self, size_t point, size_t which)
{
    size_t row = point / self->points_per_row;
    size_t field = estimate_field(self, point) + which;
    return hc_table_is_null(self->table, row, field) ? NAN : (double)hc_table_count(self->table, row, field);
}

static const char *metric_of(const report *self, size_t point)
{
    return self->is_wide ? self->table->fields[estimate_field(self, point)].name
                         : hc_plot_text(self->plotter, point, 0);
}

static bool is_partial(const report *self, size_t point)
{
    size_t complete = self->table->field_count - 1;
    return hc_table_field_type(self->table, complete) == HC_FIELD_BOOLEAN &&
           !hc_table_boolean(self->table, point / self->points_per_row, complete);
}

/* Four digits may be any number, so years get bars. */
static bool time_of(const report *self, size_t row, size_t field, double *seconds)
{
    int64_t number;
    hc_bucket bucket = hc_bucket_of_label(hc_plot_text(self->plotter, row, field), &number);
    if (bucket == HC_BUCKET_NONE || bucket == HC_BUCKET_YEAR)
        return false;
    *seconds = (double)hc_bucket_start(bucket, number);
    return true;
}

/* The first key whose labels are all buckets or null, and not all the same; or SIZE_MAX. */
static size_t find_time(const report *self)
{
    size_t rows = self->plotter->rows;
    for (size_t field = self->keys.first; field < self->keys.first + self->keys.count; field++) {
        double least = INFINITY;
        double most = -INFINITY;
        size_t row = 0;
        for (double seconds; row < rows; row++) {
            if (hc_table_is_null(self->table, row, field))
                continue;
            if (!time_of(self, row, field, &seconds))
                break;
            least = fmin(least, seconds);
            most = fmax(most, seconds);
        }
        if (row == rows && least < most)
            return field;
    }
    return SIZE_MAX;
}

/* Rows that --top has chosen make no lines. It leaves them largest first, and so at some point out of their order. */
static bool is_ranked(const report *self, size_t time)
{
    bool goes_back = false;
    for (size_t row = 1; row < self->plotter->rows; row++) {
        double estimate = number_of(self, row * self->points_per_row, ESTIMATE);
        double before = number_of(self, (row - 1) * self->points_per_row, ESTIMATE);
        if (estimate > before)
            return false;
        goes_back |= estimate < before &&
                     strcmp(hc_plot_text(self->plotter, row, time), hc_plot_text(self->plotter, row - 1, time)) < 0;
    }
    return goes_back && self->points <= MOST_BARS;
}

/* Makes the plotter's text all that tells a point from the others, but for the field `time`. */
static hc_status name_point(const report *self, size_t point, size_t time, hc_error *error)
{
    hc_plotter *plotter = self->plotter;
    size_t row = point / self->points_per_row;
    size_t window = self->is_wide ? SIZE_MAX : hc_table_find(self->table, "window");
    HC_TRY(hc_plot_start_text(plotter, error));
    if (self->has_several_metrics)
        HC_TRY(hc_plot_add_text(plotter, metric_of(self, point), error));
    for (size_t field = self->keys.first; field < self->keys.first + self->keys.count; field++) {
        bool is_total = hc_field_is_rolled_up(&self->table->fields[field], row);
        if (field != time)
            HC_TRY(hc_plot_add_text(plotter, is_total ? "(all)" : hc_plot_text(plotter, row, field), error));
    }
    if (window != SIZE_MAX)
        HC_TRY(hc_plot_add_text(plotter, hc_plot_text(plotter, row, window), error));
    return plotter->text.size ? HC_OK : hc_plot_add_text(plotter, metric_of(self, point), error);
}

static hc_status draw_bars(const report *self, hc_chart picture, hc_replacement *file, hc_error *error)
{
    hc_plotter *plotter = self->plotter;
    size_t bars = self->points;
    if (bars > MOST_BARS)
        return hc_fail(error, HC_BAD_INPUT, "--plot draws at most %d bars, and there are %zu counts\n  Add --top %zu",
                       MOST_BARS, bars, HC_MAX(20 / self->points_per_row, 1));
    double numbers[FIELDS_PER_POINT][MOST_BARS];
    bool partial[MOST_BARS];
    for (size_t point = 0; point < bars; point++) {
        HC_TRY(name_point(self, point, SIZE_MAX, error));
        HC_TRY(hc_names_add(&plotter->names, hc_buffer_view(&plotter->text), error));
        for (size_t which = 0; which < FIELDS_PER_POINT; which++)
            numbers[which][point] = number_of(self, point, which);
        partial[point] = is_partial(self, point);
    }
    picture.x.names = (const char *const *)plotter->names.items;
    picture.lines = &(hc_chart_line){NULL, NULL, numbers[ESTIMATE], bars, numbers[LOW], numbers[HIGH], partial};
    return hc_bars_write(&picture, file, error);
}

/* Leaves the different times in order, first among the plotter's numbers, and room for the lines after them. */
static hc_status list_times(const report *self, size_t time, size_t *times, hc_error *error)
{
    hc_plotter *plotter = self->plotter;
    HC_TRY(hc_plot_allocate(plotter, plotter->rows, error));
    double *x = plotter->numbers;
    size_t count = 0;
    for (size_t row = 0; row < plotter->rows; row++)
        count += time_of(self, row, time, &x[count]);
    qsort(x, count, sizeof *x, hc_order_of_double);
    *times = 0;
    for (size_t i = 0; i < count; i++)
        if (!*times || x[*times - 1] != x[i])
            x[(*times)++] = x[i];
    x = reallocarray(x, *times + 1, (1 + FIELDS_PER_POINT * MOST_LINES) * sizeof *x);
    plotter->numbers = x ? x : plotter->numbers;
    plotter->time_names = calloc(*times + 1, sizeof *plotter->time_names);
    plotter->partial = calloc(*times + 1, MOST_LINES * sizeof *plotter->partial);
    if (!x || !plotter->time_names || !plotter->partial)
        return hc_fail_no_memory(error);
    for (size_t i = *times; i < *times * (1 + FIELDS_PER_POINT * MOST_LINES); i++)
        x[i] = NAN;
    return HC_OK;
}

/* The line's name is added to the plotter's if it is new. */
static hc_status find_line(const report *self, size_t point, size_t time, size_t *line, hc_error *error)
{
    hc_plotter *plotter = self->plotter;
    HC_TRY(name_point(self, point, time, error));
    *line = hc_names_find(&plotter->names, hc_text_of(&plotter->text));
    if (*line != SIZE_MAX)
        return HC_OK;
    *line = plotter->names.count;
    if (*line == MOST_LINES)
        return hc_fail(error, HC_BAD_INPUT,
                       "--plot draws at most %d lines\n  Choose some groups with --where, or give fewer keys",
                       MOST_LINES);
    return hc_names_add(&plotter->names, hc_buffer_view(&plotter->text), error);
}

static hc_status draw_lines(const report *self, size_t time, hc_chart picture, hc_replacement *file, hc_error *error)
{
    hc_plotter *plotter = self->plotter;
    size_t times;
    HC_TRY(list_times(self, time, &times, error));
    double *x = plotter->numbers;
    hc_chart_line lines[MOST_LINES];
    for (size_t point = 0, line; point < self->points; point++) {
        size_t row = point / self->points_per_row;
        double seconds;
        if (!time_of(self, row, time, &seconds))
            continue;
        HC_TRY(find_line(self, point, time, &line, error));
        size_t at = (size_t)((double *)bsearch(&seconds, x, times, sizeof *x, hc_order_of_double) - x);
        double *y = x + times * (1 + FIELDS_PER_POINT * line);
        bool *partial = plotter->partial + times * line;
        lines[line] =
            (hc_chart_line){plotter->names.items[line], x, y, times, y + LOW * times, y + HIGH * times, partial};
        for (size_t which = 0; which < FIELDS_PER_POINT; which++)
            y[which * times + at] = number_of(self, point, which);
        partial[at] = is_partial(self, point);
        plotter->time_names[at] = hc_plot_text(plotter, row, time);
    }
    /* A linear axis starts at 0. */
    for (size_t i = times; i--;)
        x[i] -= x[0];
    picture.x =
        (hc_chart_axis){self->table->fields[time].name + self->keys.prefix_size, false, plotter->time_names, x, times};
    picture.lines = lines;
    picture.line_count = plotter->names.count;
    return hc_chart_write(&picture, file, error);
}

static const char *note_on(const report *self)
{
    bool is_exact = true;
    bool has_partial = false;
    for (size_t point = 0; point < self->points; point++) {
        is_exact &= !(number_of(self, point, LOW) < number_of(self, point, HIGH));
        has_partial |= is_partial(self, point);
    }
    if (has_partial)
        return is_exact ? "Exact counts; faint where a window reaches back before the data"
                        : "Estimates, with their 95% bounds; faint where a window reaches back before the data";
    return is_exact ? "Exact counts" : "Estimates, with their 95% bounds";
}

hc_status hc_draw_report(hc_plotter *self, hc_replacement *file, hc_error *error)
{
    report drawn = {self, self->table, hc_fields_under(self->table, "group."), .points_per_row = 1};
    drawn.is_wide = is_wide_estimate(self->table, drawn.keys.count);
    drawn.first_estimate = drawn.is_wide ? drawn.keys.count : hc_table_find(self->table, "estimate");
    while (drawn.is_wide &&
           is_wide_estimate(self->table, drawn.first_estimate + FIELDS_PER_POINT * drawn.points_per_row))
        drawn.points_per_row++;
    drawn.points = self->rows * drawn.points_per_row;
    for (size_t point = 1; point < drawn.points; point++)
        drawn.has_several_metrics |= strcmp(metric_of(&drawn, point), metric_of(&drawn, 0)) != 0;
    HC_TRY(hc_plot_start_text(self, error));
    HC_TRY(hc_buffer_print(&self->text, error, "Distinct %s",
                           drawn.has_several_metrics || !self->rows ? "IDs" : metric_of(&drawn, 0)));
    HC_TRY(hc_plot_title(self, hc_text_of(&self->text), drawn.keys, error));
    hc_chart picture = {.title = hc_text_of(&self->title), .y.label = "distinct IDs", .note = note_on(&drawn)};
    size_t time = find_time(&drawn);
    return time == SIZE_MAX || is_ranked(&drawn, time) ? draw_bars(&drawn, picture, file, error)
                                                       : draw_lines(&drawn, time, picture, file, error);
}
