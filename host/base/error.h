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
/* The pointer that `allocation` gives. If that is NULL, the function returns, as it does after a failed HC_TRY. */
#define HC_TRY_ALLOC(allocation, error)                \
    __extension__({                                    \
        void *hc_tried_pointer = (void *)(allocation); \
        if (!hc_tried_pointer)                         \
            return hc_fail_no_memory(error);           \
        hc_tried_pointer;                              \
    })
/* "PATH: cannot ACTION: " and the text of errno. */
#define hc_fail_errno(error, path, action) (hc_error_set_errno(error, path, action), HC_IO_FAILED)
void hc_error_set_errno(hc_error *error, const char *path, const char *action);

/* For a local variable of a type that has TYPE_free, which is called however its block is left. */
#define HC_SCOPED(type) __attribute__((cleanup(type##_free))) type
/* Likewise for a local pointer, which must start as NULL if it is not set at once. It calls TYPE_destroy, and
 * needs HC_DEFINE_OWNED in the type's header. */
#define HC_OWNED(type) __attribute__((cleanup(type##_destroy_owned))) __typeof__(type) *
#define HC_DEFINE_OWNED(type)                                         \
    static inline void type##_destroy_owned(__typeof__(type) **owned) \
    {                                                                 \
        type##_destroy(*owned);                                       \
    }

/* Users' text made safe for a message: control codes and broken UTF-8 are escaped, and a long text is cut.
 * Use it inside the call: hc_fail(error, status, "%s", hc_show(value).text). */
typedef struct {
    char text[512];
} hc_shown;

hc_shown hc_show(hc_view value);
hc_shown hc_show_name(const char *name);

/* The status of `call`. If that is a failure, a place is put before the message, and only then worked out. */
#define hc_at(call, error, ...)                   \
    __extension__({                               \
        hc_status hc_placed_status = (call);      \
        if (hc_placed_status != HC_OK)            \
            hc_error_prepend(error, __VA_ARGS__); \
        hc_placed_status;                         \
    })
#define hc_at_path(call, path, error) hc_at(call, error, "%s: ", hc_show_name(path).text)

/* Where warnings go. `topic` is a string literal: a run of many files reports only the first few of each topic. */
typedef struct {
    void (*emit)(void *context, const char *topic, const char *message);
    void *context;
} hc_warner;

HC_PRINTF(3) void hc_warn(const hc_warner *warner, const char *topic, const char *format, ...);

#endif
