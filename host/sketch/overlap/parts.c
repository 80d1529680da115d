/* The parts of an overlap from a tally of IDs, and their agreement with each other. */
#include "sketch/estimators.h"
#include "sketch/family.h"
#include "sketch/overlap/methods.h"
#include "sketch/walk.h"

/* Wilson's interval, narrowed because the sample is `share` of all there is. */
static hc_estimate proportion(double hits, double trials, double share)
{
    if (trials == 0)
        return (hc_estimate){0, 0, 1, NULL};
    double spread = HC_DEVIATIONS_95 * HC_DEVIATIONS_95 * (1 - share);
    double middle = (hits + spread / 2) / (trials + spread);
    double reach = sqrt(spread * hits * (1 - hits / trials) + spread * spread / 4) / (trials + spread);
    return (hc_estimate){hits / trials, hits > 0 ? middle - reach : 0, hits < trials ? middle + reach : 1, NULL};
}

/* What is left of a known whole without a part, and a known part with another. */
static hc_estimate rest_of(double whole, hc_estimate part)
{
    return (hc_estimate){whole - part.value, whole - part.high, whole - part.low, part.method};
}

static hc_estimate plus(double known, hc_estimate part)
{
    return (hc_estimate){known + part.value, known + part.low, known + part.high, part.method};
}

/* A set of a known size is sampled too, and the share of its sample that the other set holds says more than their
 * number does. */
static void use_known_size(double size, double sampled, double sampled_in_both, hc_estimate only_other,
                           hc_overlap_estimate *overlap)
{
    hc_estimate share = proportion(sampled_in_both, sampled, size > 0 ? sampled / size : 1);
    overlap->in_all = (hc_estimate){size * share.value, size * share.low, size * share.high, NULL};
    overlap->in_any = plus(size, only_other);
}

hc_overlap_estimate hc_overlap_of_ids(const hc_shape *shape, hc_id_tally found, uint64_t threshold,
                                      hc_known_sizes known)
{
    hc_overlap_estimate overlap = {hc_estimate_below(found.in_any, threshold),
                                   hc_estimate_below(found.in_all, threshold),
                                   hc_exactly(found.in_any > 0 ? found.in_all / found.in_any : 0),
                                   hc_estimate_below(found.in_first - found.in_all, threshold),
                                   hc_estimate_below(found.in_any - found.in_first, threshold)};
    if (threshold == HC_NO_THRESHOLD)
        return overlap;
    overlap.jaccard = proportion(found.in_all, found.in_any, hc_share_up_to(threshold));
    if (known.set_count == 2 && isfinite(known.of[0]))
        use_known_size(known.of[0], found.in_first, found.in_all, overlap.only_second, &overlap);
    if (known.set_count == 2 && isfinite(known.of[1]))
        use_known_size(known.of[1], found.in_any - found.in_first + found.in_all, found.in_all, overlap.only_first,
                       &overlap);
    /* A sketch of one hash has only its threshold, and no ID below it. */
    if (!shape->precision)
        overlap.in_any = hc_kmv_estimate(1, threshold);
    hc_overlap_reconcile(shape, known, &overlap);
    return overlap;
}

static void move_to(hc_estimate *estimate, double value)
{
    *estimate = (hc_estimate){value, fmin(estimate->low, value), fmax(estimate->high, value), estimate->method};
}

static void limit(hc_estimate *estimate, double most, const char *method)
{
    *estimate = (hc_estimate){estimate->value, fmax(estimate->low, 0), fmin(estimate->high, most), method};
    move_to(estimate, fmin(fmax(estimate->value, 0), most));
}

/* The values become whole numbers, so that they still add up when they are printed. */
static void add_up(hc_known_sizes known, hc_overlap_estimate *overlap)
{
    hc_estimate *only[] = {&overlap->only_first, &overlap->only_second};
    size_t smaller = known.of[1] < known.of[0];
    move_to(&overlap->in_any, round(fmax(overlap->in_any.value, isfinite(known.smallest) ? known.smallest : 0)));
    double in_any = overlap->in_any.value;
    if (isfinite(known.smallest)) {
        move_to(&overlap->in_all, round(overlap->in_all.value));
        *only[smaller] = rest_of(known.smallest, overlap->in_all);
    } else {
        double sum = overlap->in_all.value + only[0]->value + only[1]->value;
        double scale = sum > 0 ? in_any / sum : 0;
        move_to(only[0],
                round((overlap->in_all.value + only[0]->value) * scale) - round(overlap->in_all.value * scale));
        move_to(&overlap->in_all, round(overlap->in_all.value * scale));
    }
    move_to(only[!smaller], in_any - overlap->in_all.value - only[smaller]->value);
    move_to(&overlap->jaccard, in_any > 0 ? overlap->in_all.value / in_any : 0);
}

void hc_overlap_reconcile(const hc_shape *shape, hc_known_sizes known, hc_overlap_estimate *overlap)
{
    const char *method = hc_kind_facts_of(shape->kind)->name;
    double most = overlap->in_any.high;
    limit(&overlap->in_all, fmin(most, known.smallest), method);
    limit(&overlap->jaccard, fmin(1, known.smallest / overlap->in_any.low), method);
    limit(&overlap->only_first, fmin(most, known.of[0]), method);
    limit(&overlap->only_second, fmin(most, known.of[1]), method);
    move_to(&overlap->in_all, fmin(overlap->in_all.value, overlap->in_any.value));
    if (known.set_count == 2)
        add_up(known, overlap);
}
