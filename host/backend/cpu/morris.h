/* Morris counters on the CPU. */
#ifndef HC_BACKEND_CPU_MORRIS_H
#define HC_BACKEND_CPU_MORRIS_H

#include "backend/backend.h"

/* As a channel's `increment`. Threads may share the array. */
void hc_cpu_morris_increment(const hc_morris_array *array, hc_isa isa, const uint64_t *indices, size_t count,
                             uint64_t first_event);

#endif
