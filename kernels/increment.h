/* Morris counters on a device. */
#ifndef HC_KERNELS_INCREMENT_H
#define HC_KERNELS_INCREMENT_H

#include "kernels/jobs.h"
#include "kernels/morris.h"
#include "kernels/threads.h"

/* Devices have no atomics on bytes, so a counter steps by exchanging the word around it. */
HC_FUNCTION void hc_step_counter(HC_GLOBAL uint32_t *word, uint32_t shift, uint64_t draw,
                                 HC_GLOBAL const uint64_t *thresholds)
{
    for (uint32_t seen = hc_peek(word);;) {
        uint32_t counter = seen >> shift & 0xff;
        if (!hc_morris_steps(counter, draw, thresholds[counter]))
            return;
        uint32_t found = hc_atomic_exchange_if(word, seen, seen + (1U << shift));
        if (found == seen)
            return;
        seen = found;
    }
}

HC_KERNEL(hc_step_counters, hc_morris_job job, HC_GLOBAL const hc_pair *events, HC_GLOBAL const uint64_t *thresholds,
          HC_GLOBAL uint32_t *counters)
{
    for (uint32_t at = hc_grid_thread(); at < job.count; at += hc_grid_threads()) {
        hc_pair event = events[at];
        for (uint32_t copy = 0; copy < job.copies; copy++) {
            uint64_t byte = event.x * job.copies + copy;
            hc_step_counter(&counters[byte / 4], (uint32_t)(byte % 4) * 8, hc_morris_draw(event.y, copy, job.seed),
                            thresholds);
        }
    }
}

#endif
