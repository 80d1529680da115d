#include "sketch/morris.h"

#include "sketch/estimators.h"

enum {
    BOUND_ROUNDS = 4
};

hc_morris_rule hc_morris_rule_of(double base, uint32_t copies, bool takes_median, uint32_t seed)
{
    /* The median of one or two is their mean. */
    hc_morris_rule rule = {.base = base, .copies = copies, .takes_median = takes_median && copies > 2, .seed = seed};
    double events = 0;
    double wait = 1; /* the events that a step takes, on average */
    for (unsigned value = 0; value <= HC_MORRIS_TOP; value++) {
        rule.events[value] = events;
        rule.thresholds[value] = wait > 1 ? (uint64_t)(0x1p64 / wait) : UINT64_MAX;
        events += wait;
        wait *= base;
    }
    return rule;
}

static unsigned highest_of(const hc_morris_rule *rule, const uint8_t *counters)
{
    unsigned highest = 0;
    for (uint32_t copy = 0; copy < rule->copies; copy++)
        highest = HC_MAX(highest, counters[copy]);
    return highest;
}

/* The value at `place`, from 0, if the counters were sorted. */
static unsigned value_in_order(const hc_morris_rule *rule, const uint8_t *counters, uint32_t place)
{
    unsigned value = 0;
    for (unsigned bit = 128; bit; bit >>= 1) {
        uint32_t below = 0;
        for (uint32_t copy = 0; copy < rule->copies; copy++)
            below += counters[copy] < (value | bit);
        value |= below <= place ? bit : 0;
    }
    return value;
}

double hc_morris_events(const hc_morris_rule *rule, const uint8_t *counters)
{
    if (rule->takes_median)
        return (rule->events[value_in_order(rule, counters, (rule->copies - 1) / 2)] +
                rule->events[value_in_order(rule, counters, rule->copies / 2)]) /
               2;
    double sum = 0;
    for (uint32_t copy = 0; copy < rule->copies; copy++)
        sum += rule->events[counters[copy]];
    return sum / rule->copies;
}

bool hc_morris_is_saturated(const hc_morris_rule *rule, const uint8_t *counters)
{
    return highest_of(rule, counters) == HC_MORRIS_TOP;
}

/* The count for which `estimate` lies so many deviations low. An estimate is close to log-normal, with a variance
 * that depends on the count, so this starts from that of a very large count and refines it. */
static double count_beyond(const hc_morris_rule *rule, double estimate, double deviations)
{
    double count = INFINITY;
    for (int round = 0; round < BOUND_ROUNDS; round++) {
        double one_counter = (rule->base - 1) / 2 * (1 - 1 / count);
        double log_variance = log1p(rule->takes_median ? one_counter : one_counter / rule->copies);
        double spread = sqrt(rule->takes_median ? log_variance * M_PI_2 / rule->copies : log_variance);
        count = fmax(estimate * exp(log_variance / 2 + deviations * spread), 1);
    }
    return count;
}

hc_estimate hc_morris_bounds(const hc_morris_rule *rule, const uint8_t *counters)
{
    double steps = highest_of(rule, counters);
    double value = hc_morris_events(rule, counters);
    hc_estimate found = {value, 0, 0, "morris"};
    if (steps == 0)
        return found;
    /* An estimate moves in steps, so it stands for everything up to halfway to its neighbours. */
    double half_step = (1 + (rule->base - 1) * value) / (rule->takes_median ? 2 : 2 * rule->copies);
    double low = ceil(count_beyond(rule, value - half_step / rule->base, -HC_DEVIATIONS_95));
    double high = floor(count_beyond(rule, value + half_step, HC_DEVIATIONS_95));
    /* Each step took an event. */
    found.low = fmin(fmax(low, steps), floor(value));
    found.high = steps == HC_MORRIS_TOP ? INFINITY : fmax(high, ceil(value));
    return found;
}

/* Each step of the lower counter was an event that passed with the chance b^-step. It passes the higher counter's
 * harder test too with the chance b^(step - higher). */
void hc_morris_merge_counters(const hc_morris_rule *rule, uint8_t *counters, const uint8_t *others, size_t count,
                              uint64_t first_place, uint32_t merge_number)
{
    for (size_t at = 0; at < count; at++) {
        uint64_t place = first_place + at;
        uint32_t lower = HC_MIN(counters[at], others[at]);
        uint32_t higher = HC_MAX(counters[at], others[at]);
        for (uint32_t step = 0; step < lower; step++) {
            hc_philox_block block = {(uint32_t)place, (uint32_t)(place >> 32), step, 1};
            block = hc_philox4(block, rule->seed, merge_number);
            higher += (uint32_t)hc_morris_steps(higher, (uint64_t)block.word1 << 32 | block.word0,
                                                rule->thresholds[higher - step]);
        }
        if (higher != counters[at])
            counters[at] = (uint8_t)higher;
    }
}
