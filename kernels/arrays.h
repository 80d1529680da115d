/* From an array that another library holds on the device, laid out as Arrow's are, to a page of counters. */
#ifndef HC_KERNELS_ARRAYS_H
#define HC_KERNELS_ARRAYS_H

#include "kernels/text.h"

/* An integer, or an offset, in 64 bits. */
HC_FUNCTION uint64_t hc_integer_at(hc_array_job job, HC_GLOBAL const uint8_t *values, uint32_t row)
{
    uint64_t at = job.first_value + row;
    if (job.width == 8)
        return ((HC_GLOBAL const uint64_t *)values)[at];
    uint64_t number = job.width == 4   ? ((HC_GLOBAL const uint32_t *)values)[at]
                      : job.width == 2 ? ((HC_GLOBAL const uint16_t *)values)[at]
                                       : values[at];
    uint64_t sign = job.holds == HC_HOLDS_UNSIGNED ? 0 : (uint64_t)1 << (8 * job.width - 1);
    return (number ^ sign) - sign;
}

HC_FUNCTION uint64_t hc_counter_of_row(hc_array_job job, HC_GLOBAL const uint8_t *values,
                                       HC_GLOBAL const uint8_t *bytes, uint32_t row, uint32_t *findings)
{
    uint64_t number = hc_integer_at(job, values, row);
    if (job.holds != HC_HOLDS_TEXTS)
        return job.holds == HC_HOLDS_UNSIGNED ? hc_unsigned_counter(number) : number;
    uint64_t size = hc_integer_at(job, values, row + 1) - number;
    if (number >> 63 || size >> 31 || (size && !bytes) || hc_is_rounded(bytes + number, (uint32_t)size)) {
        *findings |= HC_FOUND_UNUSUAL;
        return 0;
    }
    return hc_text_counter(bytes + number, (uint32_t)size, job.folds != 0);
}

/* A null keeps its position among the counters, so a value's place is its row. */
HC_LARGE_KERNEL(hc_read_array, hc_array_job job, HC_GLOBAL const uint8_t *values, HC_GLOBAL const uint8_t *validity,
                HC_GLOBAL const uint8_t *bytes, HC_GLOBAL uint64_t *counters, HC_GLOBAL uint32_t *places,
                HC_GLOBAL uint32_t *results)
{
    uint32_t findings = validity && hc_grid_thread() == 0 ? HC_FOUND_NULLS : 0;
    for (uint32_t row = hc_grid_thread(); row < job.entries; row += hc_grid_threads()) {
        uint64_t bit = job.first_value + row;
        bool is_present = !validity || validity[bit / 8] >> bit % 8 & 1;
        if (is_present)
            counters[job.first + row] = hc_counter_of_row(job, values, bytes, row, &findings);
        if (validity)
            places[job.first + row] = is_present ? row : HC_NONE;
    }
    hc_report_findings(results, job.page, findings);
}

#endif
