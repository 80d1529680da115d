/* The CPU back end. It hashes on the caller's thread, and holds a target's lock only to add what can still matter. */
#ifndef HC_BACKEND_CPU_CPU_H
#define HC_BACKEND_CPU_CPU_H

#include "backend/backend.h"

extern const hc_backend hc_cpu_backend;

/* morris.c: Morris counters on the CPU. */

/* As a channel's `increment`. Threads may share the array. */
void hc_cpu_morris_increment(const hc_morris_array *array, hc_isa isa, const uint64_t *indices, size_t count,
                             uint64_t first_event);

#endif
