#include "cli/progress.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"

#define ERASE_LINE "\r\033[K"

enum {
    BAR_WIDTH = 24,
    USUAL_COLUMNS = 80
};

progress_bar progress_start(void)
{
    return (progress_bar){.start = hc_now()};
}

typedef struct {
    char text[24];
} short_text;

static short_text format_bytes(double bytes)
{
    const char *unit = "kMGTP";
    for (bytes /= 1e3; bytes >= 1e3 && unit[1]; unit++)
        bytes /= 1e3;
    short_text size;
    snprintf(size.text, sizeof size.text, "%.1f %cB", bytes, *unit);
    return size;
}

static void describe(char *line, size_t size, double done, double total, double seconds)
{
    if (total <= 0 || done <= 0) {
        snprintf(line, size, "%s read, %s/s", format_bytes(done).text, format_bytes(done / seconds).text);
        return;
    }
    int filled = (int)(BAR_WIDTH * done / total);
    long left = (long)((total - done) / done * seconds + 0.5);
    snprintf(line, size, "[%.*s%*s] %3.0f%% of %s, %s/s, %ld:%02ld left", filled, "########################",
             BAR_WIDTH - filled, "", 100 * done / total, format_bytes(total).text, format_bytes(done / seconds).text,
             left / 60, left % 60);
}

bool progress_update(void *context, uint64_t done, uint64_t total)
{
    progress_bar *bar = context;
    /* A command may scan several inputs, one after the other. */
    if (done < bar->last_done)
        bar->start = hc_now() - 0.1;
    bar->last_done = done;
    char line[160];
    describe(line, sizeof line, (double)done, (double)total, hc_now() - bar->start);
    struct winsize window;
    int columns = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : USUAL_COLUMNS;
    flockfile(stderr);
    fprintf(stderr, ERASE_LINE "%.*s", columns - 1, line);
    bar->visible = true;
    funlockfile(stderr);
    return true;
}

void progress_clear(progress_bar *bar)
{
    flockfile(stderr);
    if (bar->visible)
        fputs(ERASE_LINE, stderr);
    bar->visible = false;
    funlockfile(stderr);
}

void progress_print_above(progress_bar *bar, const char *prefix, const char *message)
{
    flockfile(stderr);
    progress_clear(bar);
    fprintf(stderr, "%s%s\n", prefix, message);
    funlockfile(stderr);
}
