/* A one-byte lock for short holds, where there are too many objects for a mutex each. All zeros is unlocked. */
#ifndef HC_BASE_LOCK_H
#define HC_BASE_LOCK_H

#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef atomic_bool hc_lock;

enum {
    HC_SPINS_BEFORE_YIELD = 2000
};

static inline void hc_lock_acquire(hc_lock *lock)
{
    while (atomic_exchange_explicit(lock, true, memory_order_acquire))
        for (unsigned spins = 0; atomic_load_explicit(lock, memory_order_relaxed); spins++)
            if (spins >= HC_SPINS_BEFORE_YIELD)
                sched_yield();
}

static inline void hc_lock_release(hc_lock *lock)
{
    atomic_store_explicit(lock, false, memory_order_release);
}

#endif
