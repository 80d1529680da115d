/* Draws results: reports as lines or bars, retention and the overlap of pairs as heat maps. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/plot/chart.h"
#include "engine/plot/heat_map.h"
#include "time/times.h"

/* More cannot be told apart. */
enum {
    MOST_LINES = 14,
    MOST_BARS = 60
};

/* Neighbouring fields, such as a group's. */
typedef struct {
    size_t first;
    size_t count;
    size_t prefix_size;
} field_run;

typedef struct {
    const hc_table *table;
    size_t rows;
    hc_buffer text;
    hc_buffer title;
    hc_names names; /* of the lines or the bars */
    hc_heat_map map;
    double *numbers;
    const char **time_names;
} plotter;

static field_run fields_under(const hc_table *table, const char *prefix)
{
    field_run run = {.prefix_size = strlen(prefix)};
    for (size_t field = 0; field < hc_table_fields(table); field++)
        if (strncmp(hc_table_field_name(table, field), prefix, run.prefix_size) == 0 && !run.count++)
            run.first = field;
    return run;
}

static double count_at(const plotter *self, size_t row, const char *field)
{
    return (double)hc_table_count(self->table, row, hc_table_find(self->table, field));
}

static const char *text_at(const plotter *self, size_t row, size_t field)
{
    const char *text = hc_table_text(self->table, row, field, NULL);
    return text ? text : "(null)";
}

static hc_status start_text(plotter *self, hc_error *error)
{
    self->text.size = 0;
    return hc_buffer_print(&self->text, error, "%s", "");
}

static hc_status add_to_text(plotter *self, const char *part, hc_error *error)
{
    return hc_buffer_print(&self->text, error, "%s%s", self->text.size ? ", " : "", part);
}

static const char *text_of(const hc_buffer *buffer)
{
    return (const char *)buffer->data;
}

/* The text's place among the names, to which it is added if it is new. */
static hc_status place_text(plotter *self, hc_names *names, size_t *place, hc_error *error)
{
    *place = hc_names_find(names, text_of(&self->text));
    if (*place != SIZE_MAX)
        return HC_OK;
    *place = names->count;
    return hc_names_add(names, hc_buffer_view(&self->text), error);
}

static hc_status make_title(plotter *self, const char *start, field_run keys, hc_error *error)
{
    HC_TRY(hc_buffer_print(&self->title, error, "%s", start));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(hc_buffer_print(&self->title, error, "%s%s", i ? ", " : " by ",
                               hc_table_field_name(self->table, keys.first + i) + keys.prefix_size));
    return HC_OK;
}

static hc_status allocate_numbers(plotter *self, size_t count, hc_error *error)
{
    self->numbers = calloc(count + 1, sizeof *self->numbers);
    for (size_t i = 0; self->numbers && i < count; i++)
        self->numbers[i] = NAN;
    return self->numbers ? HC_OK : hc_fail_no_memory(error);
}

/* HC_BUCKET_NONE if it is no bucket's label. */
static hc_bucket bucket_of(const char *label, int64_t *number)
{
    for (hc_bucket bucket = HC_BUCKET_HOUR; bucket <= HC_BUCKET_YEAR; bucket++)
        if (hc_parse_bucket_label(bucket, hc_view_of(label), number))
            return bucket;
    return HC_BUCKET_NONE;
}

/* Four digits may be any number, so years get bars. */
static bool parse_time(const char *label, double *seconds)
{
    int64_t number;
    hc_bucket bucket = bucket_of(label, &number);
    if (bucket == HC_BUCKET_NONE || bucket == HC_BUCKET_YEAR)
        return false;
    *seconds = (double)hc_bucket_start(bucket, number);
    return true;
}

/* The first key whose labels are all buckets or null, and not all the same; or SIZE_MAX. */
static size_t find_time(const plotter *self, field_run keys)
{
    for (size_t field = keys.first; field < keys.first + keys.count; field++) {
        double least = INFINITY;
        double most = -INFINITY;
        size_t row = 0;
        for (double seconds; row < self->rows; row++) {
            if (hc_table_is_null(self->table, row, field))
                continue;
            if (!parse_time(text_at(self, row, field), &seconds))
                break;
            least = fmin(least, seconds);
            most = fmax(most, seconds);
        }
        if (row == self->rows && least < most)
            return field;
    }
    return SIZE_MAX;
}

/* Rows that --top has chosen make no lines. It leaves them largest first, and so at some point out of their order. */
static bool is_ranked(const plotter *self, size_t time)
{
    bool goes_back = false;
    for (size_t row = 1; row < self->rows; row++) {
        if (count_at(self, row, "estimate") > count_at(self, row - 1, "estimate"))
            return false;
        goes_back |= count_at(self, row, "estimate") < count_at(self, row - 1, "estimate") &&
                     strcmp(text_at(self, row, time), text_at(self, row - 1, time)) < 0;
    }
    return goes_back && self->rows <= MOST_BARS;
}

static bool is_exact(const plotter *self, const char *low, const char *high)
{
    for (size_t row = 0; row < self->rows; row++)
        if (count_at(self, row, low) != count_at(self, row, high))
            return false;
    return true;
}

static bool has_several_columns(const plotter *self)
{
    for (size_t row = 1; row < self->rows; row++)
        if (strcmp(text_at(self, row, 0), text_at(self, 0, 0)) != 0)
            return true;
    return false;
}

/* All that tells a row from the others, but for the field `time`. */
static hc_status name_row(plotter *self, size_t row, field_run keys, size_t time, bool with_column, hc_error *error)
{
    size_t window = hc_table_find(self->table, "window");
    size_t level = hc_table_find(self->table, "level");
    size_t own_keys = level == SIZE_MAX ? keys.count : hc_table_count(self->table, row, level);
    HC_TRY(start_text(self, error));
    if (with_column)
        HC_TRY(add_to_text(self, text_at(self, row, 0), error));
    for (size_t i = 0; i < keys.count; i++)
        if (keys.first + i != time)
            HC_TRY(add_to_text(self, i < own_keys ? text_at(self, row, keys.first + i) : "(all)", error));
    if (window != SIZE_MAX)
        HC_TRY(add_to_text(self, text_at(self, row, window), error));
    return self->text.size || with_column ? HC_OK : add_to_text(self, text_at(self, row, 0), error);
}

static hc_status draw_bars(plotter *self, field_run keys, bool with_column, hc_chart *picture, hc_replacement *file,
                           hc_error *error)
{
    size_t rows = self->rows;
    if (rows > MOST_BARS)
        return hc_fail(error, HC_BAD_INPUT, "--plot draws at most %d bars, and there are %zu rows\n  Add --top 20",
                       MOST_BARS, rows);
    HC_TRY(allocate_numbers(self, 3 * rows, error));
    for (size_t row = 0; row < rows; row++) {
        HC_TRY(name_row(self, row, keys, SIZE_MAX, with_column, error));
        HC_TRY(hc_names_add(&self->names, hc_buffer_view(&self->text), error));
        self->numbers[row] = count_at(self, row, "estimate");
        self->numbers[rows + row] = count_at(self, row, "low");
        self->numbers[2 * rows + row] = count_at(self, row, "high");
    }
    picture->x.names = (const char *const *)self->names.items;
    picture->lines = &(hc_chart_line){
        .y = self->numbers, .count = rows, .low = self->numbers + rows, .high = self->numbers + 2 * rows};
    hc_status status = hc_bars_write(picture, file, error);
    picture->lines = NULL;
    return status;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Puts the different times first among the numbers, in order. */
static size_t list_times(plotter *self, size_t time)
{
    size_t count = 0;
    for (size_t row = 0; row < self->rows; row++)
        count += parse_time(text_at(self, row, time), &self->numbers[count]);
    qsort(self->numbers, count, sizeof *self->numbers, compare_numbers);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!kept || self->numbers[kept - 1] != self->numbers[i])
            self->numbers[kept++] = self->numbers[i];
    for (size_t i = kept; i < count; i++)
        self->numbers[i] = NAN;
    return kept;
}

static hc_status draw_lines(plotter *self, field_run keys, size_t time, bool with_column, hc_chart picture,
                            hc_replacement *file, hc_error *error)
{
    HC_TRY(allocate_numbers(self, self->rows, error));
    size_t times = list_times(self, time);
    double *x = reallocarray(self->numbers, times + 1, (1 + 3 * MOST_LINES) * sizeof *x);
    self->numbers = x ? x : self->numbers;
    self->time_names = calloc(times + 1, sizeof *self->time_names);
    if (!x || !self->time_names)
        return hc_fail_no_memory(error);
    for (size_t i = times; i < times * (1 + 3 * MOST_LINES); i++)
        x[i] = NAN;
    hc_chart_line lines[MOST_LINES];
    for (size_t row = 0, line; row < self->rows; row++) {
        double seconds;
        if (!parse_time(text_at(self, row, time), &seconds))
            continue;
        HC_TRY(name_row(self, row, keys, time, with_column, error));
        HC_TRY(place_text(self, &self->names, &line, error));
        if (line == MOST_LINES)
            return hc_fail(error, HC_BAD_INPUT,
                           "--plot draws at most %d lines\n  Choose some groups with --where, or give fewer keys",
                           MOST_LINES);
        size_t at = (size_t)((double *)bsearch(&seconds, x, times, sizeof *x, compare_numbers) - x);
        double *y = x + times * (1 + 3 * line);
        lines[line] = (hc_chart_line){self->names.items[line], x, y, times, y + times, y + 2 * times};
        y[at] = count_at(self, row, "estimate");
        y[times + at] = count_at(self, row, "low");
        y[2 * times + at] = count_at(self, row, "high");
        self->time_names[at] = text_at(self, row, time);
    }
    /* A linear axis starts at 0. */
    for (size_t i = times; i--;)
        x[i] -= x[0];
    picture.x =
        (hc_chart_axis){hc_table_field_name(self->table, time) + keys.prefix_size, false, self->time_names, x, times};
    picture.lines = lines;
    picture.line_count = self->names.count;
    return hc_chart_write(&picture, file, error);
}

static hc_status draw_report(plotter *self, hc_replacement *file, hc_error *error)
{
    field_run keys = fields_under(self->table, "group.");
    bool with_column = has_several_columns(self);
    HC_TRY(start_text(self, error));
    HC_TRY(
        hc_buffer_print(&self->text, error, "Distinct %s", with_column || !self->rows ? "IDs" : text_at(self, 0, 0)));
    HC_TRY(make_title(self, text_of(&self->text), keys, error));
    hc_chart picture = {.title = text_of(&self->title),
                        .y.label = "distinct IDs",
                        .note = is_exact(self, "low", "high") ? "Exact counts" : "Estimates, with their 95% bounds"};
    size_t time = find_time(self, keys);
    return time == SIZE_MAX || is_ranked(self, time) ? draw_bars(self, keys, with_column, &picture, file, error)
                                                     : draw_lines(self, keys, time, with_column, picture, file, error);
}

static hc_status add_cohort(plotter *self, size_t row, size_t cohort_field, hc_error *error)
{
    field_run keys = fields_under(self->table, "group.");
    HC_TRY(start_text(self, error));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(add_to_text(self, text_at(self, row, keys.first + i), error));
    HC_TRY(add_to_text(self, text_at(self, row, cohort_field), error));
    return hc_names_add(&self->map.rows, hc_buffer_view(&self->text), error);
}

static hc_status draw_retention(plotter *self, hc_replacement *file, hc_error *error)
{
    hc_heat_map *map = &self->map;
    size_t cohort_field = hc_table_find(self->table, "cohort");
    for (size_t row = 0; row < self->rows; row++) {
        double period = count_at(self, row, "period");
        HC_TRY(start_text(self, error));
        HC_TRY(hc_buffer_print(&self->text, error, "%zu", (size_t)period));
        if (period == 0)
            HC_TRY(add_cohort(self, row, cohort_field, error));
        else if (period > (double)map->columns.count)
            HC_TRY(hc_names_add(&map->columns, hc_buffer_view(&self->text), error));
    }
    HC_TRY(allocate_numbers(self, map->rows.count * (map->columns.count + 1), error));
    map->sizes = self->numbers;
    map->shares = self->numbers + map->rows.count;
    for (size_t row = 0, cohorts = 0; row < self->rows; row++) {
        size_t period = (size_t)count_at(self, row, "period");
        double estimate = count_at(self, row, "estimate");
        if (!period)
            map->sizes[cohorts++] = estimate;
        else if (cohorts && map->sizes[cohorts - 1] > 0)
            map->shares[(cohorts - 1) * map->columns.count + period - 1] = fmin(1, estimate / map->sizes[cohorts - 1]);
    }
    map->title = "Retention by cohort";
    map->note = is_exact(self, "low", "high") ? "The share of each cohort's new IDs that is seen again"
                                              : "The estimated share of each cohort's new IDs that is seen again";
    hc_bucket step = map->rows.count ? bucket_of(text_at(self, 0, cohort_field), &(int64_t){0}) : HC_BUCKET_NONE;
    HC_TRY(hc_buffer_print(&self->title, error, "%ss later", step == HC_BUCKET_NONE ? "period" : hc_bucket_name(step)));
    map->column_label = text_of(&self->title);
    map->size_label = "new IDs";
    return hc_heat_map_write(map, file, error);
}

static hc_status add_group(plotter *self, size_t row, field_run keys, hc_error *error)
{
    HC_TRY(start_text(self, error));
    for (size_t i = 0; i < keys.count; i++)
        HC_TRY(add_to_text(self, text_at(self, row, keys.first + i), error));
    HC_TRY(hc_names_add(&self->map.rows, hc_buffer_view(&self->text), error));
    return hc_names_add(&self->map.columns, hc_buffer_view(&self->text), error);
}

static double share_of(const plotter *self, size_t row, const char *only)
{
    double shared = count_at(self, row, "intersection.estimate");
    return shared > 0 ? shared / (shared + count_at(self, row, only)) : 0;
}

/* The first group is paired with each of the others, then the second with those after it, and so on. */
static hc_status draw_pairs(plotter *self, hc_replacement *file, hc_error *error)
{
    hc_heat_map *map = &self->map;
    field_run first = fields_under(self->table, "first.");
    size_t groups = self->rows ? (size_t)ceil(sqrt(2 * (double)self->rows)) : 0;
    for (size_t i = 0; i < groups; i++)
        HC_TRY(i ? add_group(self, i - 1, fields_under(self->table, "second."), error)
                 : add_group(self, 0, first, error));
    HC_TRY(allocate_numbers(self, groups * groups, error));
    map->shares = self->numbers;
    for (size_t a = 0, row = 0; a < groups; a++)
        for (size_t b = a + 1; b < groups; b++, row++) {
            map->shares[a * groups + b] = share_of(self, row, "only_first.estimate");
            map->shares[b * groups + a] = share_of(self, row, "only_second.estimate");
        }
    HC_TRY(make_title(self, "Overlap", first, error));
    map->title = text_of(&self->title);
    map->note = is_exact(self, "union.low", "union.high")
                    ? "The share of the row's IDs that is also in the column"
                    : "The estimated share of the row's IDs that is also in the column";
    map->column_label = "also in";
    return hc_heat_map_write(map, file, error);
}

static hc_status draw(const hc_table *table, hc_replacement *file, hc_error *error)
{
    plotter self = {.table = table, .rows = hc_table_rows(table)};
    hc_status status;
    if (hc_table_find(table, "cohort") == 0)
        status = draw_retention(&self, file, error);
    else if (fields_under(table, "first.").count)
        status = draw_pairs(&self, file, error);
    else if (hc_table_find(table, "column") == 0 && hc_table_find(table, "estimate") != SIZE_MAX)
        status = draw_report(&self, file, error);
    else
        status = hc_fail(error, HC_BAD_USAGE, "only a report, retention or the overlap of groups can be drawn");
    hc_buffer_free(&self.text);
    hc_buffer_free(&self.title);
    hc_names_free(&self.names);
    hc_names_free(&self.map.rows);
    hc_names_free(&self.map.columns);
    free(self.numbers);
    free((void *)self.time_names);
    return status;
}

hc_status hc_plot(const hc_table *table, const char *path, hc_error *error)
{
    hc_replacement file;
    hc_status status = hc_replacement_begin(&file, path, error);
    return hc_replacement_end(&file, status == HC_OK ? draw(table, &file, error) : status, error);
}
