/* hc_counter is one sketch that its caller feeds. This file makes, merges and asks it; intake.c takes the IDs. */
#include <stdlib.h>

#include "engine/aggregate/answer.h"
#include "engine/counter/intake.h"
#include "engine/store/merge.h"
#include "sketch/interchange/profile.h"

_Static_assert(sizeof(hc_counter) <= 24, "headcount.h promises it");

static hc_status take_settings(hc_counter *counter, const hc_options *options, hc_error *error)
{
    if (options->by.count || options->where.count || options->tuples.count)
        return hc_fail(error, HC_BAD_USAGE,
                       "a counter sees no rows, so it takes no --by, --where or --key\n"
                       "  Keep a counter for each group, and give it only the IDs that count");
    hc_shape shape;
    hc_identifier identity = hc_options_identifier(options);
    HC_TRY(hc_options_shape(options, &shape, error));
    HC_TRY(hc_profile_check(&shape, identity.rule, identity.text_as, false, error));
    *counter = (hc_counter){.seed = shape.seed,
                            .kind = (uint8_t)shape.kind,
                            .precision = (uint8_t)shape.precision,
                            .profile = (uint8_t)shape.profile,
                            .id_rule = (uint8_t)identity.rule,
                            .text_as = (uint8_t)identity.text_as,
                            .isa = (uint8_t)identity.isa,
                            .refuses_rounded = identity.refuses_rounded};
    return HC_OK;
}

hc_status hc_counter_create(const hc_options *options, hc_counter **counter, hc_error *error)
{
    hc_counter empty;
    *counter = NULL;
    HC_TRY(take_settings(&empty, hc_options_or_defaults(options), error));
    HC_TRY_ALLOC(*counter = malloc(sizeof empty), error);
    **counter = empty;
    return HC_OK;
}

void hc_counter_destroy(hc_counter *counter)
{
    if (counter && counter->body) {
        hc_shape shape = hc_counter_shape(counter);
        hc_cell_clear(&shape, &counter->body->cell);
        free(counter->body);
    }
    free(counter);
}

/* For the functions that ask sketches for no more than their settings. */
static hc_sketches settings_of(const hc_counter *counter)
{
    return (hc_sketches){.shape = hc_counter_shape(counter), .id_rule = counter->id_rule};
}

hc_status hc_counter_merge(hc_counter *into, const hc_counter *other, hc_error *error)
{
    if (into == other)
        return hc_fail(error, HC_BAD_USAGE, "a counter cannot be merged into itself");
    if (into->kind == other->kind && into->precision != other->precision)
        return hc_fail(error, HC_BAD_INPUT, "the counters differ in precision: %d and %d", into->precision,
                       other->precision);
    hc_sketches ours = settings_of(into);
    hc_sketches theirs = settings_of(other);
    HC_TRY(hc_sketches_check_alike(&ours, &theirs, false, error));
    if (!other->body)
        return HC_OK;
    HC_TRY(hc_counter_need_body(into, error));
    HC_TRY(hc_cell_merge(&ours.shape, &into->body->cell, &theirs.shape, &other->body->cell, error));
    return hc_counter_add_queue(into, other, error);
}

static hc_status whole_cell(hc_counter *counter, const hc_cell **cell, hc_error *error)
{
    static const hc_cell empty;
    HC_TRY(hc_counter_flush(counter, error));
    *cell = counter->body ? &counter->body->cell : &empty;
    return HC_OK;
}

hc_status hc_counter_estimate(hc_counter *counter, uint64_t *estimate, uint64_t *low, uint64_t *high, hc_error *error)
{
    const hc_cell *cell;
    hc_answer answer;
    hc_sketches settings = settings_of(counter);
    HC_TRY(whole_cell(counter, &cell, error));
    HC_TRY(hc_answer_of_cell(&settings, cell, HC_ESTIMATOR_DEFAULT, &answer, error));
    *estimate = answer.estimate;
    if (low)
        *low = answer.low;
    if (high)
        *high = answer.high;
    return HC_OK;
}

hc_status hc_counter_sketches(hc_counter *counter, const hc_options *options, hc_sketches **sketches, hc_error *error)
{
    options = hc_options_or_defaults(options);
    *sketches = NULL;
    if (options->columns.count > 1)
        return hc_fail(error, HC_BAD_USAGE, "a counter is one column, but the options name %zu",
                       options->columns.count);
    const hc_cell *cell;
    HC_TRY(whole_cell(counter, &cell, error));
    char *default_name[] = {"id"};
    hc_names unnamed = {.items = default_name, .count = 1};
    hc_names no_keys = {0};
    hc_sketches_layout layout = {.shape = hc_counter_shape(counter),
                                 .id_rule = counter->id_rule,
                                 .columns = options->columns.count ? &options->columns : &unnamed,
                                 .keys = &no_keys,
                                 .account = options->account,
                                 .memory = hc_options_memory(options),
                                 .zone = options->time_zone.count ? options->time_zone.items[0] : NULL};
    HC_TRY(hc_sketches_create(&layout, sketches, error));
    hc_status status = hc_cell_merge(&(*sketches)->shape, (*sketches)->groups[0]->cells, &layout.shape, cell, error);
    if (status != HC_OK) {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}
