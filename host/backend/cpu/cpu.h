/* The CPU back end. It hashes on the caller's thread, and holds a target's lock only to add what can still matter. */
#ifndef HC_BACKEND_CPU_CPU_H
#define HC_BACKEND_CPU_CPU_H

#include "backend/backend.h"

extern const hc_backend hc_cpu_backend;

#endif
