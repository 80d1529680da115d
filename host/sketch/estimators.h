/* From a state to a count with 95% bounds. docs/sketches.md has the formulas.
 *
 * `size` is the number of registers or bits, and `load` the IDs for each. An _error function gives the relative
 * standard error in theory. */
#ifndef HC_SKETCH_ESTIMATORS_H
#define HC_SKETCH_ESTIMATORS_H

#include <math.h>

#include "sketch/sketch.h"

/* 95% of a normal distribution lies within this many standard deviations. */
#define HC_DEVIATIONS_95 1.959964

/* The errors of these estimators are close to normal on a logarithmic scale. */
static inline hc_estimate hc_with_bounds(double value, double relative_error)
{
    double factor = exp(HC_DEVIATIONS_95 * relative_error);
    return (hc_estimate){value, value / factor, value * factor, NULL};
}

/* Theory treats registers as independent, as if the count were a Poisson variable. A real count is fixed, so that
 * variable's own variance comes off. `variance` is the relative one for a single register. */
static inline double hc_error_of_fixed_count(double variance, double size, double count)
{
    return sqrt(fmax(variance / size - 1 / count, 0));
}

double hc_linear_count(double size, double empty);
/* Its value is INFINITY if nothing is empty. */
hc_estimate hc_linear_counting(double size, double empty);
double hc_linear_error(double size, double count);
/* Whether a bitmap of this size is all but sure not to fill up. */
bool hc_linear_can_hold(double size, double count);
hc_estimate hc_linear_estimate(const void *state, unsigned precision, hc_estimator estimator);

hc_estimate hc_hll_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_hll_error(double size, double count);

hc_estimate hc_ull_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_ull_error(double size, double count);

hc_estimate hc_packed_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_packed_error(double size, double count);

hc_estimate hc_loglog_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_loglog_error(double size, double count);
hc_estimate hc_superloglog_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_superloglog_error(double size, double count);
hc_estimate hc_pcsa_estimate(const void *state, unsigned precision, hc_estimator estimator);
double hc_pcsa_error(double size, double count);

/* Of all hashes. */
static inline double hc_share_up_to(uint64_t hash)
{
    return ldexp((double)hash + 1, -64);
}

/* For IDs that were each sampled with the chance `share`. */
hc_estimate hc_estimate_from_sample(double sampled, double share);
/* `last` is the k-th smallest hash. */
hc_estimate hc_kmv_estimate(double k, uint64_t last);

#endif
