/* Opens listed files, wherever they lie: on a disk, on a server, or in a table. */
#include "base/parallel.h"
#include "input/archive/members.h"
#include "input/listing/listing.h"
#include "input/remote/remote.h"
#include "input/tables/table_reader.h"

hc_status hc_listed_file_open(const hc_listed_file *file, bool may_map, hc_source **source, hc_error *error)
{
    if (file->in_snapshot)
        return hc_table_file_open(file, may_map, source, error);
    if (file->archive)
        return hc_member_open(file, source, error);
    return file->remote ? hc_remote_open(file, source, error)
                        : hc_file_source_create(file->path, may_map, source, error);
}

typedef struct {
    const hc_listing *listing;
    hc_source_visitor *visit;
    void *context;
    hc_source *sources[HC_FETCHED_AT_ONCE];
} opener;

static hc_status open_ahead(void *context, size_t index, size_t thread, hc_error *error)
{
    opener *self = context;
    hc_source *source;
    HC_TRY(hc_listed_file_open(&self->listing->files[index], false, &source, error));
    self->sources[thread] = source;
    return HC_OK;
}

static hc_status visit_opened(void *context, size_t index, size_t thread, hc_error *error)
{
    opener *self = context;
    hc_status status = self->visit(self->context, index, self->sources[thread], error);
    hc_source_destroy(self->sources[thread]);
    self->sources[thread] = NULL;
    return status;
}

hc_status hc_listing_open_each(const hc_listing *listing, hc_source_visitor *visit, void *context, hc_error *error)
{
    opener self = {.listing = listing, .visit = visit, .context = context};
    size_t threads = HC_FETCHED_AT_ONCE;
    for (size_t i = 0; i < listing->count; i++)
        if (!listing->files[i].remote || !listing->files[i].version)
            threads = 1;
    hc_status status = hc_parallel_in_order(threads, listing->count, open_ahead, visit_opened, &self, error);
    for (size_t i = 0; i < threads; i++)
        hc_source_destroy(self.sources[i]);
    return status;
}

hc_status hc_listed_file_reader(const hc_listed_file *file, hc_source *source, const hc_read_options *options,
                                hc_reader **reader, hc_error *error)
{
    return file->in_snapshot ? hc_table_reader_create(file->in_snapshot, source, options, reader, error)
                             : hc_reader_create(source, options, reader, error);
}
