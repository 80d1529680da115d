/* Times that are a count of some unit since 1970. */
#ifndef HC_TIME_EPOCH_H
#define HC_TIME_EPOCH_H

#include "id/values.h"
#include "time/time_format.h"

/* The unit that puts a count between 1980 and 2100; or none. Days are never inferred. */
hc_time_unit hc_infer_unit(int64_t count);
/* Whether a count of seconds also reads as YYYYMMDDHH in those years. */
bool hc_reads_as_an_hour(int64_t count);
/* Whether `unit` puts the count into the first weeks of 1970, and a coarser one puts it into this century. */
bool hc_is_of_coarser_unit(int64_t count, hc_time_unit unit);
bool hc_is_in_january_1970(int64_t count, hc_time_unit unit);

/* False outside the years 0 to 9999. `fraction` is a part of one unit, from 0 up to 1. */
bool hc_instant_of_count(int64_t count, double fraction, hc_time_unit unit, hc_instant *instant);

/* Counts that are all times of one unit, without any doubt. */
typedef struct {
    int64_t least;
    int64_t greatest;
    int64_t nanoseconds; /* in the unit */
} hc_sure_counts;

/* For a declared unit, or else for the one that `count` has. There may be none. */
hc_sure_counts hc_find_sure_counts(int64_t count, const hc_time_format *declared);

static inline uint32_t hc_trait_of_1970(hc_time_unit unit)
{
    return (uint32_t)HC_TRAIT_1970_IN_DAYS << (unit - HC_UNIT_DAYS);
}

/* The traits of a column whose first values lie between these two. */
uint32_t hc_traits_of_counts(int64_t least, int64_t greatest);
/* The same for the first values themselves. Only integers and floats have any. */
uint32_t hc_traits_of_numbers(const hc_values *values);

#endif
