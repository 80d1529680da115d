/* Many sketch files into one collection, with no more than the sum and one file in memory. */
#include "engine/sketch_file.h"
#include "input/listing.h"

static hc_status add_to_sum(hc_sketches *sum, const hc_sketches *next, const hc_options *options, hc_error *error)
{
    size_t beside = next->budget.used;
    HC_TRY(hc_budget_take(&sum->budget, beside, error));
    hc_status status = hc_merge_unsorted(sum, next, options->allow_downgrade, error);
    hc_budget_give_back(&sum->budget, beside);
    return status;
}

static hc_status load_file(const hc_listing *listing, size_t index, const hc_options *options, hc_sketches **sum,
                           hc_error *error)
{
    hc_source *source;
    HC_TRY(hc_listed_file_open(&listing->files[index], false, &source, error));
    hc_sketches *next;
    hc_options beside = *options;
    beside.memory -= index ? HC_MIN((*sum)->budget.used, options->memory - 1) : 0;
    hc_status status = hc_sketch_file_read(source, &beside, index ? &next : sum, NULL, error);
    if (status == HC_OK && index) {
        status = add_to_sum(*sum, next, options, error);
        hc_sketches_destroy(next);
        if (status != HC_OK)
            hc_error_prepend(error, "%s and %s: ", hc_show_name(listing->files[0].path).text,
                             hc_show_name(source->name).text);
    }
    hc_source_destroy(source);
    return status;
}

hc_status hc_sketches_load(const char *const *paths, size_t path_count, const hc_options *options,
                           hc_sketches **sketches, hc_error *error)
{
    hc_listing listing;
    *sketches = NULL;
    HC_TRY(hc_listing_create(paths, path_count, NULL, &listing, error));
    /* Looking up the default takes several files' worth of system calls, so it is done once. */
    hc_options settled = *hc_options_or_defaults(options);
    settled.memory = hc_options_memory(&settled);
    hc_status status = HC_OK;
    for (size_t i = 0; i < listing.count && status == HC_OK; i++)
        status = load_file(&listing, i, &settled, sketches, error);
    hc_listing_destroy(&listing);
    if (status == HC_OK) {
        hc_sketches_sort(*sketches);
    } else {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}
