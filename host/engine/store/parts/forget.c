/* Drops groups from a store. A part keeps its ledger, and gains marks of what it has forgotten. */

#include "base/parallel.h"
#include "base/table.h"
#include "engine/query/group_filter.h"
#include "engine/store/load.h"
#include "engine/store/parts/folder.h"
#include "engine/store/parts/forgotten.h"

typedef struct {
    hc_options options;
    hc_store_folder folder;
    hc_parts parts;
    hc_sketches *first;
    hc_group_filter *filter;
    _Atomic uint64_t dropped_groups;
    _Atomic uint64_t changed_parts;
} forgetter;

static hc_status mark_passing(const forgetter *self, const hc_sketches *sketches, hc_buffer *marks, hc_error *error)
{
    HC_SCOPED(hc_buffer) scratch = {0};
    uint32_t tested_keys = hc_group_filter_tested_keys(self->filter);
    for (size_t i = 0; i < sketches->group_count; i++) {
        hc_view key = hc_group_key(sketches, hc_walk_to_group(sketches, i));
        bool passes;
        HC_TRY(hc_group_filter_test(self->filter, key, &scratch, &passes, error));
        if (passes)
            HC_TRY(hc_add_mark(marks, tested_keys, key, error));
    }
    return HC_OK;
}

static hc_status draft_rest(forgetter *self, const hc_part *part, hc_sketches *sketches, hc_error *error)
{
    HC_SCOPED(hc_buffer) marks = {0};
    if (!hc_names_equal(&sketches->keys, &self->first->keys))
        return hc_fail(error, HC_BAD_INPUT, "%s: its keys are not those of the other parts",
                       hc_show_name(part->files->path).text);
    HC_TRY(mark_passing(self, sketches, &marks, error));
    if (!marks.size)
        return HC_OK;
    HC_TRY(hc_buffer_append(&marks, part->forgotten.data, part->forgotten.size, error));
    hc_sort_marks(&marks);
    hc_part rest = *part;
    rest.forgotten = hc_buffer_view(&marks);
    size_t groups_before = sketches->group_count;
    hc_drop_forgotten(rest.forgotten, sketches);
    self->dropped_groups += groups_before - sketches->group_count;
    self->changed_parts++;
    return hc_draft_part(&self->folder, &rest, part, sketches, error);
}

static hc_status sift_part(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    forgetter *self = context;
    const hc_part *part = &self->parts.items[index];
    hc_options options = self->options;
    options.threads = HC_MAX(options.threads / self->parts.count, 1);
    HC_OWNED(hc_sketches) sketches = NULL;
    HC_TRY(hc_read_listed_sketches(part->files, &options, &sketches, NULL, error));
    return draft_rest(self, part, sketches, error);
}

static hc_status run(forgetter *self, const char *folder, hc_error *error)
{
    if (!self->options.where.count)
        return hc_fail(error, HC_BAD_USAGE, "forget needs --where, such as --where 'day < 2026-01-01'");
    HC_TRY(hc_store_folder_open(folder, false, &self->options, &self->folder, error));
    HC_TRY(hc_parts_read(&self->folder.listing, self->options.threads, &self->parts, error));
    if (!self->parts.count)
        return hc_fail(error, HC_BAD_INPUT, "%s: it holds no part of a store", hc_show_name(folder).text);
    HC_TRY(hc_read_listed_sketches(self->parts.items->files, &self->options, &self->first, NULL, error));
    HC_TRY(hc_group_filter_bind(&self->options, hc_keys_of(self->first), &self->filter, error));
    HC_TRY(hc_parallel_for(self->options.threads, self->parts.count, sift_part, self, error));
    return hc_store_commit(&self->folder, self->first, self->changed_parts > 0, &self->options, error);
}

hc_status hc_forget(const char *folder, const hc_options *options, hc_table **dropped, hc_error *error)
{
    forgetter self = {.options = *hc_options_or_defaults(options)};
    self.options.memory = hc_options_memory(&self.options);
    self.options.threads = hc_options_threads(&self.options);
    hc_status status = run(&self, folder, error);
    hc_group_filter_destroy(self.filter);
    hc_sketches_destroy(self.first);
    hc_store_folder_close(&self.folder);
    hc_parts_free(&self.parts);
    hc_table *table = hc_table_create();
    hc_table_add_count(table, "groups_dropped", self.dropped_groups);
    hc_table_add_count(table, "parts_changed", self.changed_parts);
    return hc_table_finish(table, status, dropped, error);
}
