/* The progress bar, on a terminal's standard error. */
#ifndef HC_CLI_PROGRESS_H
#define HC_CLI_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double start;
    uint64_t last_done;
    bool visible; /* guarded by standard error's lock */
} progress_bar;

progress_bar progress_start(void);
/* An hc_progress_callback. */
bool progress_update(void *bar, uint64_t done, uint64_t total);
void progress_clear(progress_bar *bar);
/* Prints a line where the bar was. Safe on any thread. */
void progress_print_above(progress_bar *bar, const char *prefix, const char *message);

#endif
