#include "engine/store/load.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/query/group_filter.h"
#include "engine/query/warnings.h"

static int compare_shards(const void *a, const void *b)
{
    const hc_shard *left = a;
    const hc_shard *right = b;
    if (left->count != right->count)
        return left->count < right->count ? -1 : 1;
    return (left->index > right->index) - (left->index < right->index);
}

/* `shards` are sorted, and of one count. Several inputs may have been split alike, so each may come several times. */
static void warn_of_uneven_split(const hc_shard *shards, size_t files, const hc_warner *warner)
{
    uint64_t rarest = 0;
    size_t least = SIZE_MAX;
    size_t most = 0;
    for (uint64_t index = 0, at = 0; index < shards->count && least; index++) {
        size_t copies = 0;
        for (; at < files && shards[at].index == index; at++)
            copies++;
        rarest = copies < least ? index : rarest;
        least = HC_MIN(least, copies);
        most = HC_MAX(most, copies);
    }
    if (!least || least < most)
        hc_warn(warner, "missing shard", "shard %" PRIu64 "/%" PRIu64 " %s, so the counts may be low", rarest,
                shards->count, least ? "is in fewer of the files than another shard" : "is not among the files");
}

static void warn_of_missing_shards(hc_shard *shards, size_t files, const hc_options *options)
{
    hc_warnings warnings;
    hc_warner warner = hc_warnings_start(&warnings, options);
    qsort(shards, files, sizeof *shards, compare_shards);
    for (size_t first = 0, end = 0; first < files; first = end) {
        while (end < files && shards[end].count == shards[first].count)
            end++;
        if (shards[first].count)
            warn_of_uneven_split(shards + first, end - first, &warner);
    }
}

typedef struct {
    const hc_listing *listing;
    hc_options options;
    const hc_group_choice *choice;
    hc_sketches *sum;
    hc_shard *shards; /* of each file */
} loader;

static hc_status load_file(void *context, size_t index, hc_source *source, hc_error *error)
{
    loader *self = context;
    hc_sketches *next;
    HC_TRY(hc_sketch_file_read_some(source, &self->options, self->choice, &next, NULL, error));
    self->shards[index] = next->shard;
    if (!self->sum) {
        self->sum = next;
        return HC_OK;
    }
    hc_status status = hc_merge(self->sum, next, &self->options, error);
    hc_sketches_destroy(next);
    if (status != HC_OK)
        hc_error_prepend(error, "%s and %s: ", hc_show_name(self->listing->files[0].path).text,
                         hc_show_name(source->name).text);
    return status;
}

/* `choice` may be NULL, for all groups. */
static hc_status load_listing(const hc_listing *listing, const hc_options *options, const hc_group_choice *choice,
                              hc_sketches **sketches, hc_error *error)
{
    loader self = {listing, *options, choice, NULL, calloc(listing->count, sizeof(hc_shard))};
    /* Looking up the defaults takes several files' worth of system calls, so it is done once. */
    self.options.memory = hc_options_memory(options);
    self.options.threads = hc_options_threads(options);
    hc_status status = self.shards ? hc_listing_open_each(listing, load_file, &self, error) : hc_fail_no_memory(error);
    if (status == HC_OK)
        warn_of_missing_shards(self.shards, listing->count, &self.options);
    else
        hc_sketches_destroy(self.sum);
    free(self.shards);
    *sketches = status == HC_OK ? self.sum : NULL;
    return status;
}

typedef struct {
    const hc_options *options;
    hc_names keys; /* of the first file, to which the filter is bound */
    hc_group_filter *filter;
    bool has_other_keys;
    atomic_bool dropped_a_group;
} passing_groups;

static hc_status bind_filter(void *context, const hc_sketches *head, hc_error *error)
{
    passing_groups *self = context;
    if (!self->filter) {
        HC_TRY(hc_names_add_all(&self->keys, &head->keys, error));
        HC_TRY(hc_group_filter_bind(self->options, hc_keys_of(head), &self->filter, error));
    }
    /* Merging will refuse such a file. */
    self->has_other_keys = !hc_names_equal(&self->keys, &head->keys);
    return HC_OK;
}

static hc_status passes(void *context, hc_view key, hc_buffer *scratch, bool *kept, hc_error *error)
{
    passing_groups *self = context;
    *kept = false;
    if (!self->has_other_keys)
        HC_TRY(hc_group_filter_test(self->filter, key, scratch, kept, error));
    if (!*kept && !self->dropped_a_group)
        self->dropped_a_group = true;
    return HC_OK;
}

hc_status hc_load_passing(const hc_listing *listing, const hc_options *options, hc_sketches **sketches, hc_error *error)
{
    passing_groups self = {.options = options};
    hc_group_choice choice = {bind_filter, passes, &self};
    hc_status status = load_listing(listing, options, options->where.count ? &choice : NULL, sketches, error);
    if (status == HC_OK && self.filter)
        hc_group_filter_warn(self.filter, options);
    if (status == HC_OK && self.dropped_a_group && !(*sketches)->group_count)
        hc_warn_once(options, "no group passes --where");
    hc_group_filter_destroy(self.filter);
    hc_names_free(&self.keys);
    return status;
}

hc_status hc_sketches_load(const char *const *paths, size_t path_count, const hc_options *options,
                           hc_sketches **sketches, hc_error *error)
{
    hc_listing listing;
    *sketches = NULL;
    options = hc_options_or_defaults(options);
    hc_listing_options how = hc_options_for_listing(options);
    HC_TRY(hc_listing_search(paths, path_count, &how, &listing, error));
    hc_status status = load_listing(&listing, options, NULL, sketches, error);
    hc_listing_destroy(&listing);
    return status;
}
