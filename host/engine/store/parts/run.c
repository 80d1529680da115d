/* --store: brings a store up to date with its inputs. Each part is replaced whole and describes itself, so a run may be
 * killed at any point, and the next one takes the steps that are left. */
#include <stdlib.h>

#include "engine/aggregate/answer.h"
#include "engine/aggregate/count.h"
#include "engine/query/warnings.h"
#include "engine/store/load.h"
#include "engine/store/parts/steps.h"
#include "engine/store/recorded_flags.h"
#include "engine/store/save.h"

typedef struct {
    hc_options options;
    hc_buffer flags; /* the record of the options */
    hc_store_folder folder;
    char *real_folder;
    hc_parts stored;
    hc_listing inputs;
    hc_parts found;
    hc_buffer steps;
    hc_store_work work;
    hc_last_step last_step;
} store_run;

static hc_status check_stored(store_run *self, hc_error *error)
{
    hc_later_run run = {&self->options, hc_buffer_view(&self->flags), &self->inputs, HC_ADDS_METRIC | HC_ADDS_READING,
                        HC_ADDS_DATA_ZONE};
    HC_TRY(hc_check_same_shape(self->work.sample, &self->options, error));
    const hc_part *parts = self->stored.items;
    for (size_t i = 0; i < self->stored.count; i++)
        if (!i || !hc_view_equals(parts[i].ledger.flags, parts[i - 1].ledger.flags))
            HC_TRY(hc_check_recorded_flags(parts[i].ledger.flags, &run, error));
    bool has_other_names = hc_compare_flags(parts->ledger.flags, run.record) & HC_CHANGES_FLAG;
    return has_other_names ? hc_take_new_names(self->work.sample, parts->ledger.flags, &self->options, error) : HC_OK;
}

static hc_status take_sample(store_run *self, hc_error *error)
{
    hc_sketches *first;
    HC_TRY(hc_read_listed_sketches(self->stored.items->files, &self->options, &first, NULL, error));
    hc_sketches_layout layout = hc_sketches_layout_of(first);
    hc_status status = hc_sketches_create(&layout, &self->work.sample, error);
    hc_sketches_destroy(first);
    if (status == HC_OK)
        status =
            hc_at(check_stored(self, error), error, "%s: cannot be updated: ", hc_show_name(self->folder.name).text);
    return status;
}

static hc_status keep_filled_inputs(const store_run *self, const char *const *inputs, size_t input_count,
                                    hc_names *filled, hc_error *error)
{
    hc_listing_options how = hc_options_for_listing(&self->options);
    how.may_be_empty = true;
    how.has_snapshot = false;
    hc_warnings warnings;
    hc_warner warner = hc_warnings_start(&warnings, &self->options);
    for (size_t i = 0; i < input_count; i++) {
        hc_listing listing;
        HC_TRY(hc_listing_search(&inputs[i], 1, &how, &listing, error));
        bool is_empty = !listing.count && !listing.tables.count;
        hc_listing_free(&listing);
        char *name;
        HC_TRY(hc_input_name(inputs[i], &name, error));
        if (is_empty)
            hc_warn(&warner, "empty input", "%s: no file to read", hc_show_name(name).text);
        free(name);
        if (!is_empty)
            HC_TRY(hc_names_add(filled, hc_view_of(inputs[i]), error));
    }
    return HC_OK;
}

/* Once there is a store, an input's exports may all have expired. That is rare, so only a failure has them looked at
 * one by one. */
static hc_status list_inputs(store_run *self, const char *const *inputs, size_t input_count, hc_error *error)
{
    hc_status status = hc_list_inputs(inputs, input_count, &self->options, &self->inputs, error);
    if (status != HC_BAD_INPUT || !self->stored.count)
        return status;
    hc_names filled = {0};
    status = keep_filled_inputs(self, inputs, input_count, &filled, error);
    if (status == HC_OK && filled.count)
        status = hc_list_inputs((const char *const *)filled.items, filled.count, &self->options, &self->inputs, error);
    hc_names_free(&filled);
    return status;
}

/* A store is its parts, so without any there would be nothing for a report to open. */
static hc_status fail_to_start(store_run *self, const char *folder, hc_error *error)
{
    /* A table knows its columns even so, and a mistyped one is the first thing to mend. */
    hc_sketches *nothing = NULL;
    HC_TRY(hc_count_listing(&self->inputs, &self->options, NULL, &nothing, NULL, error));
    hc_sketches_destroy(nothing);
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: no file passes --where, so there is nothing to start a store with\n  Check the test, or "
                   "run again when there is such a file",
                   hc_show_name(folder).text);
}

static hc_status plan_steps(store_run *self, const char *folder, hc_named_inputs inputs, hc_error *error)
{
    if (self->options.shard_count)
        return hc_fail(error, HC_BAD_USAGE, "--store cannot go with --shard, whose split moves when files are added");
    HC_TRY(hc_options_shape(&self->options, &(hc_shape){0}, error));
    HC_TRY(hc_record_flags(&self->options, &self->flags, error));
    HC_TRY(hc_store_folder_open(folder, true, &self->options, &self->folder, error));
    HC_TRY_ALLOC(self->real_folder = hc_follow_links(folder), error);
    HC_TRY(hc_parts_read(&self->folder.listing, hc_options_threads(&self->options), &self->stored, error));
    HC_TRY(list_inputs(self, inputs.names, inputs.count, error));
    if (!self->stored.count && !self->inputs.count && self->inputs.filtered)
        return fail_to_start(self, folder, error);
    if (self->stored.count)
        HC_TRY(take_sample(self, error));
    hc_run_scope scope = {inputs, &self->inputs.tables, &self->options, hc_buffer_view(&self->flags)};
    HC_TRY(hc_parts_find(&self->inputs, self->real_folder, &self->options, scope.flags, &self->found, error));
    return hc_plan_run(&self->stored, &self->found, &scope, &self->steps, error);
}

static hc_status finish_sum(store_run *self, hc_sketches **sketches, hc_error *error)
{
    HC_TRY(hc_sum_finish(self->work.sum, sketches, error));
    if (!*sketches) {
        hc_listing nothing = self->inputs;
        nothing.count = 0;
        return hc_count_listing(&nothing, &self->options, NULL, sketches, NULL, error);
    }
    const hc_sketches *all = *sketches;
    bool is_empty = !all->group_count || (!all->keys.count && !all->groups[0]->cells->values);
    if (is_empty && self->options.where.count && self->work.has_counted)
        hc_warn_once(&self->options, "no row passes --where");
    return hc_report_check(all, &self->options, error);
}

/* All that can fail for a reason of the inputs comes before the commit. */
static hc_status take_steps(store_run *self, hc_sketches **sketches, hc_error *error)
{
    hc_store_work *work = &self->work;
    work->folder = &self->folder;
    work->inputs = &self->inputs;
    work->steps = (const hc_step *)self->steps.data;
    work->step_count = self->steps.size / sizeof(hc_step);
    work->flags = hc_buffer_view(&self->flags);
    work->sums_all = sketches != NULL;
    hc_privacy privacy = hc_listing_privacy(&self->inputs);
    self->folder.audience = hc_audience_at(&privacy, self->folder.name);
    HC_TRY(hc_sum_create(&self->options, &work->sum, error));
    HC_TRY(hc_take_steps(work, error));
    if (sketches) {
        HC_TRY(finish_sum(self, sketches, error));
        (*sketches)->privacy = hc_listing_privacy(&self->folder.listing);
        hc_privacy_join(&(*sketches)->privacy, &privacy);
        if (self->last_step.run)
            HC_TRY(self->last_step.run(self->last_step.context, *sketches, error));
    }
    return hc_store_commit(&self->folder, work->sample, false, &self->options, error);
}

hc_status hc_store_after(const char *folder, const char *const *inputs, size_t input_count, const hc_options *options,
                         hc_last_step step, hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    store_run self = {.options = *hc_options_or_defaults(options), .last_step = step};
    self.options.memory = hc_options_memory(&self.options);
    hc_stats figures = hc_stats_start(hc_options_threads(&self.options));
    self.work.stats = stats ? &figures : NULL;
    hc_sketches *all = NULL;
    hc_status status = plan_steps(&self, folder, (hc_named_inputs){inputs, input_count}, error);
    if (status == HC_OK)
        status = take_steps(&self, sketches ? &all : NULL, error);
    if (status == HC_OUT_OF_MEMORY && sketches && self.steps.size > sizeof(hc_step))
        hc_error_append(error, "\n  With --format none, a run does not hold the whole store at once");
    hc_store_folder_close(&self.folder);
    hc_sum_destroy(self.work.sum);
    hc_sketches_destroy(self.work.sample);
    hc_buffer_free(&self.steps);
    hc_buffer_free(&self.flags);
    hc_parts_free(&self.found);
    hc_listing_free(&self.inputs);
    hc_parts_free(&self.stored);
    free(self.real_folder);
    status = hc_count_conclude(status, &figures, &all, stats, error);
    if (sketches)
        *sketches = all;
    return status;
}

hc_status hc_store(const char *folder, const char *const *inputs, size_t input_count, const hc_options *options,
                   hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    return hc_store_after(folder, inputs, input_count, options, (hc_last_step){0}, sketches, stats, error);
}
