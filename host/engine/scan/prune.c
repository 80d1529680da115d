/* Leaves out the key=value folders in which no row can pass --where. */
#include "engine/scan/prune.h"

#include <stdlib.h>

#include "engine/query/warnings.h"
#include "engine/scan/filter/row_test.h"
#include "input/partitions.h"

typedef struct {
    const hc_options *options;
    bool has_warned_of_null;
    hc_condition condition;
    hc_row_test *test;
    hc_bounds *bounds; /* for each tested column */
    hc_partitions partitions;
} pruner;

/* A value that cannot be compared, or raises a doubt, rules nothing out: it is reported when its rows are read. */
static hc_status wants_rows(void *context, const hc_view *names, const hc_bounds *bounds, size_t count, bool *wanted,
                            hc_error *error)
{
    pruner *self = context;
    const hc_names *tested = &self->condition.columns;
    for (size_t i = 0; i < tested->count; i++) {
        size_t at;
        bool known = hc_match_name(hc_view_of(tested->items[i]), names, count, &at) == 1;
        self->bounds[i] = known ? bounds[at] : (hc_bounds){0};
    }
    hc_verdict verdict = HC_PASSES;
    if (self->test)
        HC_TRY(hc_row_test_judge(self->test, self->bounds, &verdict, error));
    *wanted = verdict != HC_FAILS;
    return HC_OK;
}

static void warn_of_null(pruner *self, hc_view name, hc_view value)
{
    const hc_names *nulls = &self->options->null_texts;
    for (size_t i = 0; i < nulls->count && value.size && !self->has_warned_of_null; i++) {
        if (!hc_view_equals(value, hc_view_of(nulls->items[i])))
            continue;
        hc_error warning;
        hc_shown key = hc_show(name);
        hc_shown text = hc_show(value);
        hc_error_set(&warning,
                     "--null applies only to the fields of text files, so the folder %s=%s is not null\n"
                     "  To leave it out: --where \"%s != '%s'\"",
                     key.text, text.text, key.text, text.text);
        hc_warn_once(self->options, warning.message);
        self->has_warned_of_null = true;
    }
}

static hc_status wants_folder(void *context, hc_view folder, bool *wanted, hc_error *error)
{
    pruner *self = context;
    hc_partitions *partitions = &self->partitions;
    HC_TRY(hc_partitions_of_folder(folder, partitions, error));
    hc_bounds bounds[HC_MOST_PARTITIONS];
    for (size_t i = 0; i < partitions->count; i++) {
        const hc_view *value = &partitions->values[i];
        warn_of_null(self, partitions->names[i], *value);
        bounds[i] = hc_bounds_of_constant((hc_values){HC_TYPE_TEXT, (const uint8_t *)value, value->size > 0});
    }
    return wants_rows(context, partitions->names, bounds, partitions->count, wanted, error);
}

static hc_status start(pruner *self, const hc_options *options, hc_error *error)
{
    HC_TRY(hc_condition_parse(&options->where, NULL, hc_options_identifier(options).rule, &self->condition, error));
    if (!self->condition.root)
        return HC_OK;
    /* A column may really be named as a quarter or a year is. If it is not, the scan will give this error again. */
    hc_status status = hc_condition_prepare(&self->condition, options, NULL, error);
    if (status != HC_OK)
        return status == HC_BAD_USAGE ? HC_OK : status;
    self->bounds = calloc(self->condition.columns.count, sizeof *self->bounds);
    if (!self->bounds)
        return hc_fail_no_memory(error);
    return hc_row_test_create(&self->condition, hc_options_isa(options), &self->test, error);
}

static hc_status list(pruner *self, const char *const *inputs, size_t input_count, const hc_options *options,
                      hc_listing *listing, hc_error *error)
{
    hc_folder_filter filter = {wants_folder, self, wants_rows, &self->condition.columns};
    hc_listing_options how = hc_options_for_listing(options);
    how.of_rows = true;
    how.filter = self->test || options->null_texts.count ? &filter : NULL;
    HC_TRY(hc_listing_search(inputs, input_count, &how, listing, error));
    /* A broken condition may rule out all folders, and it takes a file's columns to tell that it is broken. */
    if (!listing->count && self->condition.needs_names) {
        hc_listing_destroy(listing);
        how.filter = NULL;
        HC_TRY(hc_listing_search(inputs, input_count, &how, listing, error));
    }
    listing->found_no_file = !listing->count;
    if (!listing->count && listing->filtered)
        hc_warn_once(options, listing->tables.count ? "no folder or file of a table passes --where"
                                                    : "no key=value folder passes --where");
    return HC_OK;
}

hc_status hc_list_inputs(const char *const *inputs, size_t input_count, const hc_options *options, hc_listing *listing,
                         hc_error *error)
{
    pruner self = {.options = options};
    hc_status status = start(&self, options, error);
    if (status == HC_OK)
        status = list(&self, inputs, input_count, options, listing, error);
    hc_row_test_destroy(self.test);
    hc_condition_free(&self.condition);
    free(self.bounds);
    hc_partitions_free(&self.partitions);
    return status;
}
