/* Failures and warnings, as messages for people. */
#ifndef HC_BASE_ERROR_H
#define HC_BASE_ERROR_H

#include "headcount.h"

#include "base/view.h"

#define HC_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

#define HC_TRY(call)                        \
    do {                                    \
        hc_status hc_tried_status = (call); \
        if (hc_tried_status != HC_OK)       \
            return hc_tried_status;         \
    } while (0)

HC_PRINTF(2) void hc_error_set(hc_error *error, const char *format, ...);
/* Puts a place, such as "visits.csv:12: ", before the message. */
HC_PRINTF(2) void hc_error_prepend(hc_error *error, const char *format, ...);
HC_PRINTF(2) void hc_error_append(hc_error *error, const char *format, ...);

/* Macros, so that the compiler and the analyser see which status comes back. Advice follows "\n  ". */
#define hc_fail(error, status, ...) (hc_error_set(error, __VA_ARGS__), (status))
#define hc_fail_no_memory(error)                                                                                      \
    hc_fail(error, HC_OUT_OF_MEMORY,                                                                                  \
            "out of memory: the system refuses more\n  Raise the process's limit, or ask for less: fewer --threads, " \
            "fewer groups, a lower -p")
/* "PATH: cannot ACTION: " and the text of errno. */
#define hc_fail_errno(error, path, action) (hc_error_set_errno(error, path, action), HC_IO_FAILED)
void hc_error_set_errno(hc_error *error, const char *path, const char *action);

/* Users' text made safe for a message: control codes and broken UTF-8 are escaped, and a long text is cut.
 * Use it inside the call: hc_fail(error, status, "%s", hc_show(value).text). */
typedef struct {
    char text[512];
} hc_shown;

hc_shown hc_show(hc_view value);
hc_shown hc_show_name(const char *name);

/* Where warnings go. `topic` is a string literal: a run of many files reports only the first few of each topic. */
typedef struct {
    void (*emit)(void *context, const char *topic, const char *message);
    void *context;
} hc_warner;

HC_PRINTF(3) void hc_warn(const hc_warner *warner, const char *topic, const char *format, ...);

#endif
