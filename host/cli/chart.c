#include "cli/chart.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/replace_file.h"
#include "base/utf8.h"

/* In pixels. The legend is to the right of the plot. */
enum {
    WIDTH = 880,
    HEIGHT = 460,
    LEFT = 76,
    RIGHT = 690,
    TOP = 48,
    BOTTOM = 404,
    LEGEND_PITCH = 20,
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

static scale empty_scale(chart_axis axis, double first_pixel, double last_pixel)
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

static bool is_drawn(const chart_line *line, size_t i, const scale *x, const scale *y)
{
    return isfinite(position_of(x, line->x[i])) && isfinite(position_of(y, line->y[i]));
}

static void fit(const chart *picture, scale *x, scale *y)
{
    *x = empty_scale(picture->x, LEFT, RIGHT);
    *y = empty_scale(picture->y, BOTTOM, TOP);
    for (const chart_line *line = picture->lines; line < picture->lines + picture->line_count; line++)
        for (size_t i = 0; i < line->count; i++)
            if (is_drawn(line, i, x, y)) {
                widen(x, position_of(x, line->x[i]));
                widen(y, position_of(y, line->y[i]));
            }
    round_to_ticks(x);
    round_to_ticks(y);
}

/* XML cannot hold control codes, broken UTF-8, U+FFFE or U+FFFF, so their bytes are spelled out. */
static void print_escaped(FILE *out, const char *text)
{
    for (size_t left = strlen(text), length; left; text += length, left -= length) {
        length = hc_printable_length((const uint8_t *)text, left);
        if (length == 0 || strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            fprintf(out, "\\x%02x", (uint8_t)*text);
            length = 1;
        } else if (strchr("<>&", *text)) {
            fprintf(out, "&#%d;", *text);
        } else {
            fwrite(text, 1, length, out);
        }
    }
}

static void print_text(FILE *out, double x, double y, const char *attributes, const char *text)
{
    fprintf(out, "<text x='%.1f' y='%.1f' %s>", x, y, attributes);
    print_escaped(out, text);
    fputs("</text>\n", out);
}

static void print_axis(FILE *out, const scale *axis, bool is_vertical)
{
    static const char *const suffixes[] = {"", "k", "M", "G", "T"};
    for (long tick = lround(axis->least / axis->step); tick <= lround(axis->most / axis->step); tick++) {
        double position = (double)tick * axis->step;
        double pixel = pixel_at(axis, position);
        double value = axis->is_logarithmic ? pow(10, position) : position;
        size_t thousands = 0;
        for (; fabs(value) >= 1000 && thousands + 1 < HC_LENGTH(suffixes); thousands++)
            value /= 1000;
        char label[32];
        snprintf(label, sizeof label, "%g%s", value, suffixes[thousands]);
        fprintf(out, "<path stroke='%s' ", value == 0 ? "#59636e" : "#e4e8ec");
        if (is_vertical) {
            fprintf(out, "d='M%d %.1fH%d'/>\n", LEFT, pixel, RIGHT);
            print_text(out, LEFT - 8, pixel + 4, "text-anchor='end'", label);
        } else {
            fprintf(out, "d='M%.1f %dV%d'/>\n", pixel, TOP, BOTTOM);
            print_text(out, pixel, BOTTOM + 18, "text-anchor='middle'", label);
        }
    }
}

static void print_line(FILE *out, const chart_line *line, size_t place, const scale *x, const scale *y)
{
    const char *colour = colours[place % HC_LENGTH(colours)];
    double legend_y = TOP + 6 + LEGEND_PITCH * (double)place;
    if (line->count <= MOST_MARKED_POINTS)
        for (size_t i = 0; i < line->count; i++)
            if (is_drawn(line, i, x, y))
                fprintf(out, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>\n",
                        pixel_at(x, position_of(x, line->x[i])), pixel_at(y, position_of(y, line->y[i])), colour);
    fprintf(out, "<path fill='none' stroke='%s' stroke-width='1.5' stroke-linejoin='round'%s d='M%d %.1fh22", colour,
            place < HC_LENGTH(colours) ? "" : " stroke-dasharray='5 3'", RIGHT + 18, legend_y);
    for (size_t i = 0; i < line->count; i++)
        if (is_drawn(line, i, x, y))
            fprintf(out, "%c%.1f %.1f", i && is_drawn(line, i - 1, x, y) ? 'L' : 'M',
                    pixel_at(x, position_of(x, line->x[i])), pixel_at(y, position_of(y, line->y[i])));
    fputs("'/>\n", out);
    print_text(out, RIGHT + 46, legend_y + 4, "class='legend'", line->name);
}

static void print_chart(FILE *out, const chart *picture)
{
    scale x;
    scale y;
    fit(picture, &x, &y);
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%d' role='img' fill='#1f2328'"
            " font-family='Helvetica, Arial, sans-serif' font-size='12'>\n<title>",
            WIDTH, HEIGHT, WIDTH);
    print_escaped(out, picture->title);
    /* Its own background keeps it readable on a dark page. */
    fputs("</title>\n<rect width='100%' height='100%' fill='white'/>\n", out);
    print_text(out, LEFT, TOP - 20, "font-size='15' font-weight='bold'", picture->title);
    print_text(out, (LEFT + RIGHT) / 2.0, BOTTOM + 42, "text-anchor='middle'", picture->x.label);
    print_text(out, -(TOP + BOTTOM) / 2.0, 22, "text-anchor='middle' transform='rotate(-90)'", picture->y.label);
    print_axis(out, &x, false);
    print_axis(out, &y, true);
    for (size_t place = 0; place < picture->line_count; place++)
        print_line(out, &picture->lines[place], place, &x, &y);
    fputs("</svg>\n", out);
}

hc_status chart_save(const chart *picture, const char *path, hc_error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return hc_fail_no_memory(error);
    print_chart(out, picture);
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed) {
        free(text);
        return hc_fail_no_memory(error);
    }
    hc_replacement file;
    hc_status status = hc_replacement_begin(&file, path, error);
    if (status == HC_OK)
        status = hc_replacement_write(&file, (hc_view){(const uint8_t *)text, size}, error);
    free(text);
    return hc_replacement_end(&file, status, error);
}
