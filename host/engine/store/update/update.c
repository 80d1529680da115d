/* --update: adds the new input files to a sketch file. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/replace_file.h"
#include "engine/aggregate/answer.h"
#include "engine/aggregate/count.h"
#include "engine/query/warnings.h"
#include "engine/store/file_lock.h"
#include "engine/store/groups.h"
#include "engine/store/recorded_flags.h"
#include "engine/store/save.h"
#include "engine/store/sketch_file.h"
#include "engine/store/update/new_files.h"

typedef struct {
    const char *name;
    char *path; /* with links followed */
    hc_file_lock lock;
    hc_remote *remote;
    hc_destination destination;
    hc_buffer object; /* the old file, if it is on S3 */
    hc_options options;
    hc_sketches *sketches;
    hc_buffer old_bytes;
    hc_ledger old;
    hc_buffer flags; /* the record of the options */
    hc_shown vanished;
    hc_buffer ledger;
    hc_listing listing;
    hc_mixed_types *types; /* so that even a lone file's are noted */
} update;

static hc_status name_file(const update *self, hc_status status, hc_error *error)
{
    return hc_at(status, error, "%s: cannot be updated: ", hc_show_name(self->name).text);
}

static hc_status check_old(update *self, hc_error *error)
{
    if (!self->old_bytes.size)
        return hc_fail(error, HC_BAD_INPUT,
                       "it was not written by --update, so it does not say which files it holds\n"
                       "  Remove it, or choose another name");
    HC_TRY(hc_ledger_parse(hc_buffer_view(&self->old_bytes), &self->old, error));
    if (self->old.part.size)
        return hc_fail(error, HC_BAD_INPUT, "it is a part of a store\n  Name its folder with --store");
    HC_TRY(hc_check_same_shape(self->sketches, &self->options, error));
    hc_later_run run = {&self->options, hc_buffer_view(&self->flags), &self->listing, HC_ADDS_READING, 0};
    HC_TRY(hc_check_recorded_flags(self->old.flags, &run, error));
    bool has_other_names = hc_compare_flags(self->old.flags, run.record) & HC_CHANGES_FLAG;
    return has_other_names ? hc_take_new_names(self->sketches, self->old.flags, &self->options, error) : HC_OK;
}

static hc_status load_old(update *self, hc_error *error)
{
    bool is_remote = hc_is_on_s3(self->name);
    if (is_remote)
        HC_TRY(hc_remote_get(&self->remote, self->name, &self->object, &self->destination.version, error));
    if (is_remote ? !*self->destination.version.etag : access(self->name, F_OK) != 0 && errno == ENOENT)
        return HC_OK;
    hc_source *source;
    HC_TRY(is_remote ? hc_memory_source_create(self->name, hc_buffer_view(&self->object), &source, error)
                     : hc_file_source_create(self->name, false, &source, error));
    hc_status status = hc_sketch_file_read(source, &self->options, &self->sketches, &self->old_bytes, error);
    hc_source_destroy(source);
    HC_TRY(status);
    return name_file(self, check_old(self, error), error);
}

static hc_status add_new_rows(update *self, const hc_sketches *added, hc_error *error)
{
    hc_group_set new_groups = {0};
    hc_status status = *self->vanished.text ? hc_group_set_add(&new_groups, added, error) : HC_OK;
    const hc_group *shared = status == HC_OK ? hc_group_set_find_any(&new_groups, self->sketches) : NULL;
    hc_buffer_free(&new_groups.hashes);
    if (!shared)
        return status == HC_OK ? hc_merge(self->sketches, added, NULL, error) : status;
    hc_error_set(error, "%s is gone while a new file adds to the rows%s", self->vanished.text,
                 hc_show_group(self->sketches, shared).text);
    return hc_fail_rewritten(error);
}

static hc_status count_new_files(update *self, hc_stats *stats, hc_error *error)
{
    HC_TRY(hc_mixed_types_create(&self->types, error));
    hc_options options = self->options;
    hc_names kept_columns = {0};
    hc_sketches *added = NULL;
    hc_status status =
        self->sketches ? hc_keep_columns(&self->sketches->columns, &options, &kept_columns, error) : HC_OK;
    if (status == HC_OK)
        status = hc_count_listing(&self->listing, &options, self->types, &added, stats, error);
    hc_names_free(&kept_columns);
    HC_TRY(status);
    if (!self->sketches) {
        self->sketches = added;
        return HC_OK;
    }
    status = name_file(self, add_new_rows(self, added, error), error);
    hc_sketches_destroy(added);
    return status;
}

static hc_status find_new_files(update *self, hc_named_inputs inputs, hc_error *error)
{
    if (self->listing.tables.count)
        return hc_fail(error, HC_BAD_USAGE,
                       "%s: a table can lose rows, which --update cannot forget\n  Use --store FOLDER in its place",
                       hc_show_name(self->listing.tables.items[0]).text);
    HC_TRY(load_old(self, error));
    hc_warnings warnings;
    hc_update_scope scope = {&self->old, hc_buffer_view(&self->flags), self->path,
                             inputs,     self->options.keep_gone,      hc_warnings_start(&warnings, &self->options)};
    return name_file(self, hc_keep_new_files(&scope, &self->listing, &self->ledger, &self->vanished, error), error);
}

static hc_status run(update *self, const char *const *inputs, size_t input_count, hc_stats *stats, hc_error *error)
{
    if (self->options.shard_count)
        return hc_fail(error, HC_BAD_USAGE, "--update cannot go with --shard, whose split moves when files are added");
    HC_TRY_ALLOC(self->path = hc_follow_links(self->name), error);
    /* On S3, the later of two runs fails, since the object is no longer the one that it read. */
    if (!hc_is_on_s3(self->name))
        HC_TRY(hc_file_lock_take(self->path, self->name, &self->options, &self->lock, error));
    /* Again, since the run that was waited for may have made the file. */
    free(self->path);
    HC_TRY_ALLOC(self->path = hc_follow_links(self->name), error);

    HC_TRY(hc_record_flags(&self->options, &self->flags, error));
    HC_TRY(hc_list_inputs(inputs, input_count, &self->options, &self->listing, error));
    hc_privacy privacy = hc_listing_privacy(&self->listing);
    HC_TRY(find_new_files(self, (hc_named_inputs){inputs, input_count}, error));
    HC_TRY(count_new_files(self, stats, error));
    if (self->old_bytes.size && !hc_is_on_s3(self->name))
        hc_privacy_add_file(&privacy, self->name, NULL);
    self->sketches->privacy = privacy;
    if (self->old_bytes.size && !hc_is_on_s3(self->name) &&
        !hc_restrict_file(self->name, hc_audience_at(&privacy, self->name)))
        return hc_fail_not_private(self->name, error);
    hc_last_step step = self->destination.last_step;
    if (hc_view_equals(hc_buffer_view(&self->old_bytes), hc_buffer_view(&self->ledger)))
        return step.run ? step.run(step.context, self->sketches, error) : HC_OK;
    HC_TRY(hc_report_check(self->sketches, &self->options, error));
    return hc_save(self->sketches, hc_buffer_view(&self->ledger), &self->destination, error);
}

hc_status hc_update_after(const char *path, const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_last_step step, hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    update self = {.name = path, .options = *hc_options_or_defaults(options)};
    self.destination = (hc_destination){.path = path, .remote = &self.remote, .last_step = step};
    self.options.memory = hc_options_memory(&self.options);
    hc_stats figures = hc_stats_start(hc_options_threads(&self.options));
    hc_status status = run(&self, inputs, input_count, stats ? &figures : NULL, error);
    hc_file_lock_release(&self.lock);
    hc_remote_destroy(self.remote);
    hc_buffer_free(&self.object);
    free(self.path);
    free(self.old.entries);
    hc_buffer_free(&self.old_bytes);
    hc_buffer_free(&self.flags);
    hc_buffer_free(&self.ledger);
    hc_listing_free(&self.listing);
    hc_mixed_types_destroy(self.types);
    *sketches = self.sketches;
    return hc_count_conclude(status, &figures, sketches, stats, error);
}

hc_status hc_update(const char *path, const char *const *inputs, size_t input_count, const hc_options *options,
                    hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    return hc_update_after(path, inputs, input_count, options, (hc_last_step){0}, sketches, stats, error);
}
