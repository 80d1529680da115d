/* One thread's account of its work, for progress and --stats. */
#ifndef HC_INPUT_TALLY_H
#define HC_INPUT_TALLY_H

#include <stdbool.h>
#include <stdint.h>

#include "base/clock.h"

typedef enum {
    HC_STAGE_WAIT,
    HC_STAGE_READ,
    HC_STAGE_DECOMPRESS,
    HC_STAGE_DECODE,
    HC_STAGE_IDENTIFY,
    HC_STAGE_GROUP,
    HC_STAGE_HASH,
    HC_STAGE_MERGE,
    HC_STAGE_COUNT
} hc_stage;

typedef struct {
    uint64_t bytes_read;   /* from sources */
    uint64_t bytes_passed; /* progress: over all threads and steps, this adds up to about each source's size */
    uint64_t skipped_rows; /* under --on-bad-row skip */
    bool timed;
    hc_stage stage;
    double stage_start;
    double seconds[HC_STAGE_COUNT];
} hc_tally;

/* Charges the time from now on to `stage`, and returns the stage to go back to. */
static inline hc_stage hc_tally_enter(hc_tally *tally, hc_stage stage)
{
    hc_stage before = tally->stage;
    if (tally->timed) {
        double now = hc_now();
        tally->seconds[before] += now - tally->stage_start;
        tally->stage_start = now;
    }
    tally->stage = stage;
    return before;
}

static inline void hc_tally_add(hc_tally *sum, const hc_tally *part)
{
    sum->bytes_read += part->bytes_read;
    sum->bytes_passed += part->bytes_passed;
    sum->skipped_rows += part->skipped_rows;
    for (hc_stage stage = 0; stage < HC_STAGE_COUNT; stage++)
        sum->seconds[stage] += part->seconds[stage];
}

#endif
