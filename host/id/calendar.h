/* The proleptic Gregorian calendar, as days since 1970-01-01. */
#ifndef HC_ID_CALENDAR_H
#define HC_ID_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HC_SECONDS_PER_DAY = 86400,
    HC_NANOSECONDS_PER_SECOND = 1000000000
};

/* Years are counted from March here, which puts the leap day last. */
enum {
    HC_DAYS_PER_400_YEARS = 146097,
    HC_JULIAN_DAY_OF_1970 = 2440588,
    HC_DAYS_FROM_MARCH_0000_TO_1970 = 719468
};

typedef struct {
    int64_t year;
    int month; /* from 1 */
    int day;   /* from 1 */
} hc_date;

static inline int64_t hc_floor_divide(int64_t number, int64_t positive)
{
    return number / positive - (number % positive < 0);
}

static inline int64_t hc_days_before_march_year(int64_t year)
{
    return 365 * year + hc_floor_divide(year, 4) - hc_floor_divide(year, 100) + hc_floor_divide(year, 400);
}

static inline int64_t hc_days_from_date(hc_date date)
{
    int month_from_march = (date.month + 9) % 12;
    return hc_days_before_march_year(date.year - (date.month < 3)) + (153 * month_from_march + 2) / 5 + date.day - 1 -
           HC_DAYS_FROM_MARCH_0000_TO_1970;
}

/* For any day that int64 seconds can reach. */
/* Neri and Schneider, "Euclidean affine functions and their application to calendar algorithms" (2022). Years start in
 * March, so that a leap day comes last. */
static inline hc_date hc_date_from_days(int64_t days)
{
    int64_t quarter_days = 4 * (days + HC_DAYS_FROM_MARCH_0000_TO_1970) + 3;
    int64_t century = hc_floor_divide(quarter_days, HC_DAYS_PER_400_YEARS);
    uint32_t in_century = (uint32_t)(quarter_days - century * HC_DAYS_PER_400_YEARS) | 3;
    const uint32_t days_per_4_years = 1461;
    uint32_t day_of_year = in_century % days_per_4_years / 4;
    uint32_t month_from_march = (5 * day_of_year + 2) / 153;
    bool is_next_year = month_from_march >= 10;
    return (hc_date){100 * century + in_century / days_per_4_years + is_next_year,
                     (int)month_from_march + 3 - 12 * is_next_year,
                     (int)(day_of_year - (153 * month_from_march + 2) / 5 + 1)};
}

#endif
