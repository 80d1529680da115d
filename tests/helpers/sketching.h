/* What the suites of sketch/ share. */
#ifndef HC_TESTS_SKETCHING_H
#define HC_TESTS_SKETCHING_H

#include "helpers/check_main.h"
#include "kernels/hash.h"
#include "sketch/sketch.h"

/* The integer IDs from `first` up to `end`, hashed with the shape's seed. */
static inline void add_range(const hc_shape *shape, hc_sketch *sketch, uint64_t first, uint64_t end)
{
    hc_error error;
    uint64_t hashes[700];
    while (first < end) {
        size_t count = HC_MIN(HC_LENGTH(hashes), end - first);
        for (size_t i = 0; i < count; i++)
            hashes[i] = hc_philox(first++, shape->seed);
        /* Check writes to a file for each assertion that passes, which is slow. */
        if (hc_sketch_add(shape, sketch, hashes, count, &error) != HC_OK)
            ck_abort_msg("%s", error.message);
    }
}

static inline hc_sketch sketch_of_range(const hc_shape *shape, uint64_t first, uint64_t end)
{
    hc_sketch sketch = {0};
    add_range(shape, &sketch, first, end);
    return sketch;
}

static inline hc_estimate estimate_of(const hc_shape *shape, const hc_sketch *sketch, hc_estimator estimator)
{
    hc_error error;
    hc_estimate estimate;
    if (hc_sketch_estimate(shape, sketch, estimator, 0, &estimate, &error) != HC_OK)
        ck_abort_msg("%s", error.message);
    return estimate;
}

#endif
