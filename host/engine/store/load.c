#include "engine/store/load.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/parallel.h"
#include "engine/aggregate/count.h"
#include "engine/query/group_filter.h"
#include "engine/query/warnings.h"
#include "engine/store/ledger.h"

enum {
    LARGE_FILE_SIZE = 8 << 20, /* such a file has sections enough for all threads, and is read by itself */
    MOST_ATTEMPTS = 20
};

typedef struct {
    hc_sum *sum;
    const hc_listing *files;
    const char *store;  /* NULL if each part's own folder is its store */
    hc_options options; /* for reading one file */
    bool filters;
    hc_group_filter *filter; /* bound to the first file, before any other is opened */
    atomic_bool dropped_a_group;
} loader;

/* One file on its way into the sum. */
typedef struct {
    loader *load;
    const char *name;
} file_in_hand;

static hc_view folder_of(const char *path)
{
    const char *name = basename(path);
    return name == path ? hc_view_of("./") : (hc_view){(const uint8_t *)path, (size_t)(name - path)};
}

static hc_status check_head(void *context, const hc_sketches *head, hc_error *error)
{
    const file_in_hand *file = context;
    loader *self = file->load;
    HC_TRY(hc_sum_check(self->sum, head, file->name, error));
    if (!self->filters || self->filter)
        return HC_OK;
    return hc_group_filter_bind(hc_sum_options(self->sum), hc_keys_of(head), &self->filter, error);
}

static hc_status passes(void *context, hc_view key, hc_buffer *scratch, bool *kept, hc_error *error)
{
    loader *self = ((const file_in_hand *)context)->load;
    *kept = true;
    if (self->filter)
        HC_TRY(hc_group_filter_test(self->filter, key, scratch, kept, error));
    if (!*kept && !self->dropped_a_group)
        self->dropped_a_group = true;
    return HC_OK;
}

static hc_status add_source(loader *self, size_t index, size_t thread, hc_source *source, hc_error *error)
{
    const char *path = self->files->files[index].path;
    hc_group_choice choice = {check_head, passes, &(file_in_hand){self, path}};
    hc_sketches *next;
    hc_buffer ledger = {0};
    hc_status status = hc_sketch_file_read_some(source, &self->options, &choice, &next, &ledger, error);
    hc_addend from = {.name = path};
    if (hc_ledger_is_of_part(hc_buffer_view(&ledger)))
        from.store = self->store ? hc_view_of(self->store) : folder_of(path);
    hc_buffer_free(&ledger);
    return status == HC_OK ? hc_sum_add(self->sum, thread, next, from, error) : status;
}

static hc_status add_fetched(void *context, size_t index, hc_source *source, hc_error *error)
{
    return add_source(context, index, 0, source, error);
}

static hc_status add_local(loader *self, size_t index, size_t thread, hc_error *error)
{
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_listed_file_open(&self->files->files[index], false, &source, error));
    return add_source(self, index, thread, source, error);
}

/* The first goes ahead, so that errors compare every other with it. */
static bool goes_alone(const loader *self, size_t index)
{
    return !index || self->files->files[index].size >= LARGE_FILE_SIZE;
}

static hc_status add_if_small(void *context, size_t index, size_t thread, hc_error *error)
{
    return goes_alone(context, index) ? HC_OK : add_local(context, index, thread, error);
}

static hc_status add_files(loader *self, hc_error *error)
{
    self->options = *hc_sum_options(self->sum);
    for (size_t i = 0; i < self->files->count; i++)
        if (self->files->files[i].remote)
            return hc_listing_open_each(self->files, add_fetched, self, error);
    for (size_t i = 0; i < self->files->count; i++)
        if (goes_alone(self, i))
            HC_TRY(add_local(self, i, 0, error));
    size_t threads = self->options.threads;
    self->options.threads = 1;
    return hc_parallel_for(self->files->count > 2 ? threads : 1, self->files->count, add_if_small, self, error);
}

hc_status hc_sum_add_files(hc_sum *sum, const hc_listing *files, const char *store, hc_error *error)
{
    return add_files(&(loader){.sum = sum, .files = files, .store = store}, error);
}

hc_status hc_read_listed_sketches(const hc_listed_file *file, const hc_options *options, hc_sketches **sketches,
                                  hc_buffer *ledger, hc_error *error)
{
    HC_OWNED(hc_source) source = NULL;
    *sketches = NULL;
    HC_TRY(hc_listed_file_open(file, false, &source, error));
    return hc_sketch_file_read(source, options, sketches, ledger, error);
}

static hc_status load_listing(const hc_listing *files, const hc_options *options, bool filters, hc_sketches **sketches,
                              hc_error *error)
{
    if (files->tables.count)
        return hc_fail(error, HC_BAD_INPUT, "%s: it is a table, and holds no sketch files",
                       hc_show_name(files->tables.items[0]).text);
    hc_privacy privacy = hc_listing_privacy(files);
    loader self = {.files = files, .filters = filters};
    HC_TRY(hc_sum_create(options, &self.sum, error));
    hc_status status = add_files(&self, error);
    if (status == HC_OK)
        status = hc_sum_finish(self.sum, sketches, error);
    if (status == HC_OK) {
        (*sketches)->privacy = privacy;
        if (self.dropped_a_group && !(*sketches)->group_count)
            hc_warn_once(options, "no group passes --where");
    }
    hc_group_filter_destroy(self.filter);
    hc_sum_destroy(self.sum);
    return status;
}

/* 0 if some file cannot be read twice. */
static uint64_t fingerprint_of(const hc_listing *listing)
{
    uint64_t hash = 1;
    for (const hc_listed_file *file = listing->files; file < listing->files + listing->count; file++) {
        if (!file->version)
            return 0;
        hash = XXH64(file->version, strlen(file->version), XXH64(file->path, strlen(file->path), hash));
    }
    return hash;
}

/* A store's run may drop or replace a part between the listing and the reading. So a failure stands only if a new
 * listing shows the same files. */
hc_status hc_load(const char *const *paths, size_t path_count, const hc_options *options, hc_file_pruner *prune,
                  hc_sketches **sketches, hc_error *error)
{
    *sketches = NULL;
    options = hc_options_or_defaults(options);
    hc_listing_options how = hc_options_for_listing(options);
    bool filters = prune && options->where.count;
    hc_status status = HC_OK;
    for (uint64_t attempt = 0, before = 0; attempt < MOST_ATTEMPTS; attempt++) {
        hc_listing listing;
        HC_TRY(hc_listing_search(paths, path_count, &how, &listing, error));
        uint64_t now = fingerprint_of(&listing);
        if (!attempt || now != before) {
            status = HC_OK;
            /* With no more files than paths, there is no folder worth the look. */
            for (size_t i = 0; status == HC_OK && filters && listing.count > path_count && i < path_count; i++)
                status = prune(paths[i], options, &listing, error);
            if (status == HC_OK)
                status = load_listing(&listing, options, filters, sketches, error);
        }
        hc_listing_free(&listing);
        if (!now || now == before || (status != HC_IO_FAILED && status != HC_BAD_INPUT))
            break;
        before = now;
    }
    return status;
}

hc_status hc_sketches_load(const char *const *paths, size_t path_count, const hc_options *options,
                           hc_sketches **sketches, hc_error *error)
{
    return hc_load(paths, path_count, options, NULL, sketches, error);
}
