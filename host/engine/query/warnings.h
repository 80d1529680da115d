/* Passes warnings from any thread to the caller's callback, a few of each topic. */
#ifndef HC_ENGINE_QUERY_WARNINGS_H
#define HC_ENGINE_QUERY_WARNINGS_H

#include <pthread.h>

#include "engine/query/options.h"

enum {
    HC_WARNING_TOPICS = 32
};

typedef struct {
    hc_warning_callback *callback;
    void *context;
    pthread_mutex_t mutex;
    const char *topics[HC_WARNING_TOPICS];
    uint64_t counts[HC_WARNING_TOPICS];
} hc_warnings;

/* `warnings` must outlive the warner, and needs no clean-up. */
hc_warner hc_warnings_start(hc_warnings *warnings, const hc_options *options);
/* A lone warning, from the calling thread. */
void hc_warn_once(const hc_options *options, const char *message);

#endif
