#include "engine/query/warnings.h"

enum {
    SHOWN_PER_TOPIC = 5
};

static void emit(void *context, const char *topic, const char *message)
{
    hc_warnings *warnings = context;
    pthread_mutex_lock(&warnings->mutex);
    size_t slot = 0;
    while (slot < HC_WARNING_TOPICS - 1 && warnings->topics[slot] && strcmp(warnings->topics[slot], topic) != 0)
        slot++;
    warnings->topics[slot] = topic;
    uint64_t earlier = warnings->counts[slot]++;
    if (earlier <= SHOWN_PER_TOPIC)
        warnings->callback(warnings->context,
                           earlier < SHOWN_PER_TOPIC ? message : "more warnings of that kind are left out");
    pthread_mutex_unlock(&warnings->mutex);
}

hc_warner hc_warnings_start(hc_warnings *warnings, const hc_options *options)
{
    *warnings = (hc_warnings){options->on_warning, options->warning_context, .mutex = PTHREAD_MUTEX_INITIALIZER};
    return (hc_warner){options->on_warning ? emit : NULL, warnings};
}

void hc_warn_once(const hc_options *options, const char *message)
{
    if (options->on_warning)
        options->on_warning(options->warning_context, message);
}
