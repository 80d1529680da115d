#include "engine/plot/chart.h"

#include <math.h>

#include "engine/plot/svg.h"

/* In pixels. The legend is to the right of the plot. */
enum {
    WIDTH = 880,
    HEIGHT = 480,
    LEFT = 84,
    TOP = HC_SVG_HEADING_HEIGHT,
    BOTTOM = 420,
    LEGEND_KEY_WIDTH = 46,
    LEGEND_PITCH = 20,
    BAR_PITCH = 26,
    BAR_VALUE_WIDTH = 50,
    MOST_TICKS = 10,
    MOST_MARKED_POINTS = 24
};

/* Okabe and Ito's colours, which colour-blind readers can tell apart. */
static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"};

/* A logarithmic axis is a linear one over the powers of ten. Its ticks are the multiples of `step`. */
typedef struct {
    bool is_logarithmic;
    double least;
    double most;
    double step;
    double first_pixel;
    double last_pixel;
} scale;

static double position_of(const scale *axis, double value)
{
    return axis->is_logarithmic ? log10(value) : value;
}

static double pixel_at(const scale *axis, double position)
{
    double share = (position - axis->least) / (axis->most - axis->least);
    return axis->first_pixel + share * (axis->last_pixel - axis->first_pixel);
}

static scale empty_scale(hc_chart_axis axis, double first_pixel, double last_pixel)
{
    double origin = axis.is_logarithmic ? NAN : 0;
    return (scale){axis.is_logarithmic, origin, origin, 1, first_pixel, last_pixel};
}

static void widen(scale *axis, double position)
{
    axis->least = fmin(axis->least, position);
    axis->most = fmax(axis->most, position);
}

static void round_to_ticks(scale *axis)
{
    if (isnan(axis->least))
        widen(axis, 0);
    if (axis->most == axis->least)
        axis->most += 1;
    double least_step = (axis->most - axis->least) / MOST_TICKS;
    double unit = pow(10, floor(log10(least_step)));
    axis->step = unit * (least_step <= unit ? 1 : least_step <= 2 * unit ? 2 : least_step <= 5 * unit ? 5 : 10);
    if (axis->is_logarithmic)
        axis->step = ceil(axis->step);
    axis->least = floor(axis->least / axis->step) * axis->step;
    axis->most = ceil(axis->most / axis->step) * axis->step;
}

static bool is_drawn(const hc_chart_line *line, size_t i, const scale *x, const scale *y)
{
    return isfinite(position_of(x, line->x[i])) && isfinite(position_of(y, line->y[i]));
}

static void fit(const hc_chart *picture, scale *x, scale *y)
{
    for (const hc_chart_line *line = picture->lines; line < picture->lines + picture->line_count; line++)
        for (size_t i = 0; i < line->count; i++)
            if (is_drawn(line, i, x, y)) {
                widen(x, position_of(x, line->x[i]));
                widen(y, position_of(y, line->high ? line->high[i] : line->y[i]));
            }
    if (!picture->x.names || x->most == x->least)
        round_to_ticks(x);
    round_to_ticks(y);
}

/* `start` and `end` are the pixels between which the grid lines run. */
static void print_axis(FILE *out, const scale *axis, bool is_vertical, double start, double end)
{
    for (long tick = lround(axis->least / axis->step); tick <= lround(axis->most / axis->step); tick++) {
        double position = (double)tick * axis->step;
        double pixel = pixel_at(axis, position);
        double value = axis->is_logarithmic ? pow(10, position) : position;
        fprintf(out, "<path stroke='%s' ", value == 0 ? "#59636e" : "#e4e8ec");
        if (is_vertical) {
            fprintf(out, "d='M%.1f %.1fH%.1f'/>\n", start, pixel, end);
            hc_svg_text(out, start - 8, pixel + 4, "text-anchor='end'", hc_shorten(value).text);
        } else {
            fprintf(out, "d='M%.1f %.1fV%.1f'/>\n", pixel, start, end);
            hc_svg_text(out, pixel, end + 18, "text-anchor='middle'", hc_shorten(value).text);
        }
    }
}

static void print_names(FILE *out, const hc_chart_axis *names, const scale *axis)
{
    double room = hc_svg_widest_label(names->names, names->name_count) + 2 * HC_SVG_CHARACTER_WIDTH;
    double last = -INFINITY;
    for (size_t i = 0; i < names->name_count; i++) {
        double pixel = pixel_at(axis, names->named[i]);
        if (pixel - last < room)
            continue;
        fprintf(out, "<path stroke='#59636e' d='M%.1f %dv5'/>\n", pixel, BOTTOM);
        hc_svg_label(out, pixel, BOTTOM + 20, "text-anchor='middle'", names->names[i]);
        last = pixel;
    }
}

static void print_point(FILE *out, char command, const scale *x, double across, const scale *y, double up)
{
    fprintf(out, "%c%.1f %.1f", command, pixel_at(x, position_of(x, across)), pixel_at(y, position_of(y, up)));
}

/* A shape for each stretch of points: along the high bounds, and back along the low ones. */
static void print_bounds(FILE *out, const hc_chart_line *line, const char *colour, const scale *x, const scale *y)
{
    fprintf(out, "<path class='bounds' fill='%s' fill-opacity='0.22' d='", colour);
    for (size_t start = 0, end = 0; start < line->count; start = ++end) {
        for (; end < line->count && is_drawn(line, end, x, y); end++)
            print_point(out, end == start ? 'M' : 'L', x, line->x[end], y, line->high[end]);
        for (size_t i = end; i-- > start;)
            print_point(out, 'L', x, line->x[i], y, line->low[i]);
    }
    fputs("'/>\n", out);
}

static bool is_partial(const hc_chart_line *line, size_t i)
{
    return line->is_partial && line->is_partial[i];
}

/* Either the stretches that touch a partial point, or all others. */
static void print_stretches(FILE *out, const hc_chart_line *line, bool partial, const scale *x, const scale *y)
{
    for (size_t i = 0; i < line->count; i++) {
        bool joins = i && is_drawn(line, i - 1, x, y) && (is_partial(line, i - 1) || is_partial(line, i)) == partial;
        if (is_drawn(line, i, x, y) && (joins || is_partial(line, i) == partial))
            print_point(out, joins ? 'L' : 'M', x, line->x[i], y, line->y[i]);
    }
}

static void print_line(FILE *out, const hc_chart_line *line, size_t place, const scale *x, const scale *y)
{
    const char *colour = colours[place % HC_LENGTH(colours)];
    double legend_y = TOP + 6 + LEGEND_PITCH * (double)place;
    if (line->low)
        print_bounds(out, line, colour, x, y);
    for (size_t i = 0; i < line->count; i++) {
        bool is_alone = !(i && is_drawn(line, i - 1, x, y)) && !(i + 1 < line->count && is_drawn(line, i + 1, x, y));
        if (is_drawn(line, i, x, y) && (is_alone || line->count <= MOST_MARKED_POINTS))
            fprintf(out, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'%s/>\n", pixel_at(x, position_of(x, line->x[i])),
                    pixel_at(y, position_of(y, line->y[i])), colour, is_partial(line, i) ? " fill-opacity='0.35'" : "");
    }
    fprintf(out, "<path fill='none' stroke='%s' stroke-width='1.75' stroke-linejoin='round'%s d='M%.1f %.1fh22", colour,
            place < HC_LENGTH(colours) ? "" : " stroke-dasharray='5 3'", x->last_pixel + 18, legend_y);
    print_stretches(out, line, false, x, y);
    fputs("'/>\n", out);
    if (line->is_partial && memchr(line->is_partial, true, line->count)) {
        fprintf(out, "<path class='partial' fill='none' stroke='%s' stroke-width='1.5' stroke-dasharray='1.5 3' d='",
                colour);
        print_stretches(out, line, true, x, y);
        fputs("'/>\n", out);
    }
    hc_svg_label(out, x->last_pixel + LEGEND_KEY_WIDTH, legend_y + 4, "class='legend'", line->name);
}

static void print_chart(FILE *out, const void *context)
{
    const hc_chart *picture = context;
    double legend_width = 0;
    for (size_t place = 0; place < picture->line_count; place++)
        legend_width = fmax(legend_width, hc_svg_widest_label(&picture->lines[place].name, 1));
    double right = WIDTH - HC_SVG_MARGIN - LEGEND_KEY_WIDTH - legend_width;
    scale x = empty_scale(picture->x, LEFT, right);
    scale y = empty_scale(picture->y, BOTTOM, TOP);
    fit(picture, &x, &y);
    hc_svg_begin(out, WIDTH, HEIGHT, picture->title, picture->note);
    hc_svg_text(out, (LEFT + right) / 2, BOTTOM + 44, "text-anchor='middle' " HC_SVG_GREY, picture->x.label);
    hc_svg_text(out, -(TOP + BOTTOM) / 2.0, 32, "text-anchor='middle' transform='rotate(-90)' " HC_SVG_GREY,
                picture->y.label);
    if (picture->x.names)
        print_names(out, &picture->x, &x);
    else
        print_axis(out, &x, false, TOP, BOTTOM);
    print_axis(out, &y, true, LEFT, right);
    for (size_t place = 0; place < picture->line_count; place++)
        print_line(out, &picture->lines[place], place, &x, &y);
}

static void print_bars(FILE *out, const void *context)
{
    const hc_chart *picture = context;
    const hc_chart_line *bars = picture->lines;
    double left = HC_SVG_MARGIN + hc_svg_widest_label(picture->x.names, bars->count) + 8;
    double bottom = TOP + BAR_PITCH * (double)bars->count;
    scale length = empty_scale(picture->y, left, WIDTH - HC_SVG_MARGIN - BAR_VALUE_WIDTH);
    for (size_t i = 0; i < bars->count; i++)
        widen(&length, bars->high[i]);
    round_to_ticks(&length);
    hc_svg_begin(out, WIDTH, bottom + HEIGHT - BOTTOM, picture->title, picture->note);
    print_axis(out, &length, false, TOP, bottom);
    hc_svg_text(out, (left + length.last_pixel) / 2, bottom + 44, "text-anchor='middle' " HC_SVG_GREY,
                picture->y.label);
    for (size_t i = 0; i < bars->count; i++) {
        double middle = TOP + BAR_PITCH * ((double)i + 0.5);
        double high = pixel_at(&length, bars->high[i]);
        hc_svg_label(out, left - 8, middle + 4, "text-anchor='end'", picture->x.names[i]);
        if (isnan(bars->y[i]))
            continue;
        fprintf(out, "<path stroke='#56b4e9' stroke-width='18'%s d='M%.1f %.1fH%.1f'/>\n",
                is_partial(bars, i) ? " class='partial' stroke-opacity='0.35'" : "", left, middle,
                pixel_at(&length, bars->y[i]));
        if (bars->low[i] < bars->high[i])
            fprintf(out, "<path class='bounds' stroke='#1f2328' fill='none' d='M%.1f %.1fv8m0 -4H%.1fm0 -4v8'/>\n",
                    pixel_at(&length, bars->low[i]), middle - 4, high);
        hc_svg_text(out, high + 6, middle + 4, "", hc_shorten(bars->y[i]).text);
    }
}

hc_status hc_bars_write(const hc_chart *picture, hc_replacement *file, hc_error *error)
{
    return hc_svg_write(print_bars, picture, file, error);
}

hc_status hc_chart_write(const hc_chart *picture, hc_replacement *file, hc_error *error)
{
    return hc_svg_write(print_chart, picture, file, error);
}

hc_status hc_chart_save(const hc_chart *picture, const char *path, hc_error *error)
{
    hc_replacement file;
    hc_status status = hc_replacement_begin(&file, path, error);
    return hc_replacement_end(&file, status == HC_OK ? hc_chart_write(picture, &file, error) : status, error);
}
