#include "time/epoch.h"

#include <assert.h>
#include <math.h>

#include "base/isa.h"
#include "id/calendar.h"
#include "id/canonical.h"

#define SECOND_OF_0000 INT64_C(-62167219200)
#define SECOND_OF_1980 INT64_C(315532800)
#define SECOND_OF_2000 INT64_C(946684800)
#define SECOND_OF_2100 INT64_C(4102444800)
#define SECOND_OF_10000 INT64_C(253402300800)

enum {
    DAYS_OF_JANUARY = 31,
    FIRST_HOUR_IN_DIGITS = 1980000000,
    LAST_HOUR_IN_DIGITS = 2100000000
};

static const int64_t ticks_per_second[] = {
    [HC_UNIT_S] = 1, [HC_UNIT_MS] = 1000, [HC_UNIT_US] = 1000000, [HC_UNIT_NS] = 1000000000};

hc_time_unit hc_infer_unit(int64_t count)
{
    for (hc_time_unit unit = HC_UNIT_S; unit <= HC_UNIT_NS; unit++)
        if (count < SECOND_OF_2100 * ticks_per_second[unit])
            return count >= SECOND_OF_1980 * ticks_per_second[unit] ? unit : HC_UNIT_NONE;
    return HC_UNIT_NONE;
}

bool hc_reads_as_an_hour(int64_t count)
{
    hc_instant day;
    return count >= FIRST_HOUR_IN_DIGITS && count < LAST_HOUR_IN_DIGITS && count % 100 < 24 &&
           hc_instant_of_digits(count / 100, &day);
}

bool hc_is_of_coarser_unit(int64_t count, hc_time_unit unit)
{
    hc_time_unit likely = hc_infer_unit(count);
    return likely != HC_UNIT_NONE && likely < unit && count >= SECOND_OF_2000 * ticks_per_second[likely];
}

/* Zero is a common mark for no time, and says nothing about the unit. */
bool hc_is_in_january_1970(int64_t count, hc_time_unit unit)
{
    return count > 0 &&
           count <= DAYS_OF_JANUARY * (unit == HC_UNIT_DAYS ? 1 : HC_SECONDS_PER_DAY * ticks_per_second[unit]);
}

hc_sure_counts hc_find_sure_counts(int64_t count, const hc_time_format *declared)
{
    hc_time_unit unit = declared ? declared->unit : hc_infer_unit(count);
    if (unit < HC_UNIT_S)
        return (hc_sure_counts){1, 0};
    int64_t ticks = ticks_per_second[unit];
    int64_t end = unit == HC_UNIT_S && !declared ? FIRST_HOUR_IN_DIGITS : SECOND_OF_2100 * ticks;
    return (hc_sure_counts){SECOND_OF_1980 * ticks, end - 1, HC_NANOSECONDS_PER_SECOND / ticks};
}

uint32_t hc_traits_of_counts(int64_t least, int64_t greatest)
{
    uint32_t traits = 0;
    for (hc_time_unit unit = HC_UNIT_DAYS; unit <= HC_UNIT_NS; unit++)
        traits |= least >= 0 && hc_is_in_january_1970(greatest, unit) ? hc_trait_of_1970(unit) : 0;
    return traits;
}

uint32_t hc_traits_of_numbers(const hc_values *values)
{
    hc_type type = values->type;
    bool is_real = type.storage == HC_STORED_FLOAT || type.storage == HC_STORED_DOUBLE;
    bool is_whole = hc_type_is_integer(type) || type.meaning == HC_MEANS_UNSIGNED;
    double least = 0, greatest = 0;
    for (size_t i = 0; (is_real || is_whole) && i < values->count; i++) {
        const uint8_t *value = values->data + i * type.width;
        double count = is_real ? hc_real_of_value(type, value) : (double)hc_signed_of_value(type, value);
        least = fmin(least, count);
        greatest = fmax(greatest, count);
    }
    return least < 0 || greatest >= 0x1p63 ? 0 : hc_traits_of_counts(0, (int64_t)greatest);
}

/* Inlined, since dividing by a constant is many times as fast. */
HC_ALWAYS_INLINE hc_instant split_count(int64_t count, int64_t per_second)
{
    int64_t seconds = hc_floor_divide(count, per_second);
    uint64_t rest = (uint64_t)count - (uint64_t)seconds * (uint64_t)per_second;
    return (hc_instant){seconds, (uint32_t)(rest * (uint64_t)(HC_NANOSECONDS_PER_SECOND / per_second)), true, true};
}

bool hc_instant_of_count(int64_t count, double fraction, hc_time_unit unit, hc_instant *instant)
{
    assert(unit != HC_UNIT_NONE && fraction >= 0 && fraction <= 1);
    if (unit == HC_UNIT_DAYS) {
        *instant = (hc_instant){0};
        if (fraction != 0 || __builtin_mul_overflow(count, HC_SECONDS_PER_DAY, &instant->seconds))
            return false;
    } else {
        *instant = unit == HC_UNIT_S    ? split_count(count, 1)
                   : unit == HC_UNIT_MS ? split_count(count, 1000)
                   : unit == HC_UNIT_US ? split_count(count, 1000000)
                                        : split_count(count, 1000000000);
    }
    if (fraction != 0) {
        /* A double holds a time of these years to a quarter of a microsecond, so no finer part of it is believed. */
        assert(ticks_per_second[unit] > 0);
        int64_t tick = HC_NANOSECONDS_PER_SECOND / ticks_per_second[unit];
        instant->nanoseconds += (uint32_t)HC_MIN(llround(fraction * (double)tick / 1000) * 1000, tick - 1);
    }
    return instant->seconds >= SECOND_OF_0000 && instant->seconds < SECOND_OF_10000;
}
