#include "engine/store/parts/steps.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "engine/aggregate/answer.h"
#include "engine/aggregate/count.h"
#include "engine/query/warnings.h"
#include "engine/store/groups.h"
#include "engine/store/load.h"
#include "engine/store/merge.h"
#include "engine/store/parts/forgotten.h"
#include "engine/store/recorded_flags.h"

enum {
    MOST_WARNINGS = 20,
    /* A partition is counted by itself, on all threads, if it is large enough to keep them busy, or would keep one busy
     * after the others have ended. The rest are counted side by side, each on one thread. */
    LARGE_PARTITION_SIZE = 64 << 20,
    PARTITIONS_PER_THREAD = 2,
    MEMORY_OF_SMALL_COUNT = 4 << 20
};

typedef struct {
    hc_store_work *work;
    hc_options options;
    hc_names kept_columns;
    hc_mixed_types *mixed_types;
    pthread_t caller;
    bool *is_done; /* for each step */
    uint64_t bytes_total;
    _Atomic uint64_t bytes_done;
    atomic_bool is_cancelled;
    bool watches_new_files;   /* some file in no partition has vanished, and a new one may have taken its place */
    hc_buffer vanished_marks; /* of what those files' parts have forgotten */

    pthread_mutex_t mutex; /* guards the rest, and the work's stats */
    hc_names warnings;
    hc_group_set new_groups; /* of the new files in no partition */
} walker;

/* A thousand partitions would each give the same warning. */
static void warn_once(void *context, const char *message)
{
    walker *self = context;
    hc_error ignored;
    pthread_mutex_lock(&self->mutex);
    if (self->warnings.count <= MOST_WARNINGS && hc_names_find(&self->warnings, message) == SIZE_MAX) {
        hc_warn_once(hc_sum_options(self->work->sum),
                     self->warnings.count < MOST_WARNINGS ? message : "there are more warnings, which are not shown");
        (void)hc_names_add(&self->warnings, hc_view_of(message), &ignored);
    }
    pthread_mutex_unlock(&self->mutex);
}

/* The user's callback may run only on the caller's thread. */
static bool show_progress(void *context, uint64_t done, uint64_t total)
{
    (void)total;
    walker *self = context;
    const hc_options *asked = hc_sum_options(self->work->sum);
    if (asked->on_progress && pthread_equal(pthread_self(), self->caller) &&
        !asked->on_progress(asked->progress_context, self->bytes_done + done, self->bytes_total))
        self->is_cancelled = true;
    return !self->is_cancelled;
}

static hc_listing inputs_of(const walker *self, const hc_step *step)
{
    hc_listing listing = *self->work->inputs;
    listing.files = step->action == HC_STEP_COUNT ? step->found->files : NULL;
    listing.count = step->action == HC_STEP_COUNT ? step->found->ledger.count : 0;
    return listing;
}

static uint64_t size_of(const walker *self, const hc_step *step)
{
    hc_listing listing = inputs_of(self, step);
    return hc_listing_size(&listing);
}

/* Destroys the sketches, even after a failure. */
static hc_status add_to_sum(const walker *self, size_t thread, hc_sketches *part, hc_status status, hc_error *error)
{
    const hc_store_work *work = self->work;
    if (status == HC_OK && work->sums_all)
        return hc_sum_add(work->sum, thread, part, (hc_addend){work->folder->name, hc_view_of(work->folder->name)},
                          error);
    hc_sketches_destroy(part);
    return status;
}

static hc_status fail_would_lose(const hc_step *step, hc_shown where, hc_error *error)
{
    hc_error_set(error, "%s has changed, and counting it again would lose stored IDs%s\n  ",
                 hc_show_part(step->found).text, where.text);
    if (step->only_gained_files)
        hc_error_append(error,
                        "Its counted files are all there, but are now read in another way. To take the new reading, "
                        "run once with --replace");
    else
        hc_error_append(error,
                        "If those rows should go, run once with --replace. If these are only late files, bring back "
                        "the counted ones, or move the late ones away");
    return HC_BAD_INPUT;
}

static hc_status refuse_loss(const hc_step *step, const hc_sketches *fresh, const hc_options *options, hc_error *error)
{
    HC_OWNED(hc_sketches) old = NULL;
    HC_TRY(hc_read_listed_sketches(step->stored->files, options, &old, NULL, error));
    const hc_group *lost = NULL;
    HC_TRY(hc_check_same_grouping(old, fresh, false, error));
    HC_TRY(hc_find_lost_group(old, fresh, &lost, error));
    if (lost)
        return fail_would_lose(step, hc_show_group(old, lost), error);
    return HC_OK;
}

static hc_status fail_two_meanings(hc_error *error)
{
    hc_error_append(error,
                    "\n  If the new files are the old ones written again, run once with --replace, which drops the "
                    "old rows. To keep the rows of both: --keep-gone");
    return HC_BAD_INPUT;
}

/* Under --replace, a new file takes over what the vanished ones had forgotten. */
static hc_status watch_new_file(walker *self, hc_part *part, const hc_sketches *sketches, hc_error *error)
{
    hc_view marks = hc_buffer_view(&self->vanished_marks);
    bool has_forgotten = hc_find_forgotten(marks, sketches) != NULL;
    if (has_forgotten && !self->options.replace) {
        hc_error_set(error, "%s is new, and has a group that was forgotten in a file that is gone now",
                     hc_show_part(part).text);
        return fail_two_meanings(error);
    }
    part->forgotten = has_forgotten ? marks : (hc_view){0};
    pthread_mutex_lock(&self->mutex);
    hc_status status = hc_group_set_add(&self->new_groups, sketches, error);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

/* The step is done once its draft is begun: a failure from then on is the run's. */
static hc_status draft_counted(walker *self, size_t index, hc_sketches *sketches, const hc_options *options,
                               hc_error *error)
{
    const hc_step *step = &self->work->steps[index];
    hc_part part = *step->found;
    if (step->stored)
        part.forgotten = step->stored->forgotten;
    else if (self->watches_new_files && !(part.flags & (HC_PART_IS_PARTITION | HC_PART_IN_TABLE)))
        HC_TRY(watch_new_file(self, &part, sketches, error));
    hc_drop_forgotten(part.forgotten, sketches);
    HC_TRY(hc_report_check(sketches, options, error));
    if (step->stored && !options->replace && !(part.flags & HC_PART_IN_TABLE))
        HC_TRY(refuse_loss(step, sketches, options, error));
    self->is_done[index] = true;
    return hc_draft_part(self->work->folder, &part, step->stored, sketches, error);
}

static hc_status take_sample(walker *self, const hc_sketches *first, hc_error *error)
{
    hc_sketches_layout layout = hc_sketches_layout_of(first);
    HC_TRY(hc_sketches_create(&layout, &self->work->sample, error));
    return hc_keep_columns(&first->columns, &self->options, &self->kept_columns, error);
}

static bool goes_alone(const walker *self, size_t index)
{
    uint64_t size = size_of(self, &self->work->steps[index]);
    bool uses_device = self->options.backend != HC_BACKEND_AUTO && self->options.backend != HC_BACKEND_CPU;
    return uses_device || size >= LARGE_PARTITION_SIZE ||
           size > self->bytes_total / self->options.threads / PARTITIONS_PER_THREAD;
}

static hc_status count_part(walker *self, size_t index, size_t thread, size_t threads, hc_error *error)
{
    const hc_step *step = &self->work->steps[index];
    hc_options options = self->options;
    options.threads = threads;
    /* Watching a count takes a thread, and a small one is over soon. */
    if (!goes_alone(self, index))
        options.on_progress = NULL;
    if (!show_progress(self, 0, 0))
        return hc_fail(error, HC_CANCELLED, "cancelled");
    hc_listing listing = inputs_of(self, step);
    hc_stats stats = {0};
    hc_sketches *sketches = NULL;
    hc_status status =
        hc_count_listing(&listing, &options, self->mixed_types, &sketches, self->work->stats ? &stats : NULL, error);
    if (status == HC_OK && !self->work->sample)
        status = take_sample(self, sketches, error);
    if (status == HC_OK)
        status = draft_counted(self, index, sketches, &options, error);
    if (status == HC_OK && self->work->stats) {
        pthread_mutex_lock(&self->mutex);
        hc_stats_add(self->work->stats, &stats);
        pthread_mutex_unlock(&self->mutex);
    }
    self->bytes_done += status == HC_OK ? hc_listing_size(&listing) : 0;
    return add_to_sum(self, thread, sketches, status, error);
}

static bool is_to_count(const walker *self, size_t index)
{
    return self->work->steps[index].action == HC_STEP_COUNT && !self->is_done[index];
}

static bool has_new_metric(const hc_store_work *work)
{
    for (const hc_step *step = work->steps; step < work->steps + work->step_count; step++)
        if (step->stored && !(hc_compare_flags(step->stored->ledger.flags, work->flags) & ~HC_ADDS_READING))
            return false;
    return true;
}

/* A column that no file has is an error, and one that only some partitions have may not be. So a new store, or a new
 * metric, starts with the first partition that can be counted by itself. */
static hc_status count_first_part(walker *self, hc_error *error)
{
    hc_status status = HC_OK;
    for (size_t i = 0; i < self->work->step_count; i++) {
        if (!is_to_count(self, i))
            continue;
        hc_error latest;
        hc_status outcome = count_part(self, i, 0, self->options.threads, &latest);
        if (outcome != HC_OK && (status == HC_OK || outcome != HC_BAD_INPUT || self->is_done[i]))
            *error = latest;
        if ((status = outcome) != HC_BAD_INPUT || self->is_done[i])
            break;
    }
    return status;
}

/* A partition for which there is no room beside the others is left for later. */
static hc_status count_beside_others(void *context, size_t index, size_t thread, hc_error *error)
{
    walker *self = context;
    if (!is_to_count(self, index) || goes_alone(self, index))
        return HC_OK;
    hc_status status = count_part(self, index, thread, 1, error);
    return status == HC_OUT_OF_MEMORY && !self->is_done[index] ? HC_OK : status;
}

/* Those of every input, of which each partition sees only its own. */
static hc_status take_all_columns(walker *self, hc_error *error)
{
    hc_options asked = self->options;
    HC_OWNED(hc_plan) plan = NULL;
    HC_OWNED(hc_scan) scan = NULL;
    HC_TRY(hc_plan_create(&asked, &plan, error));
    HC_TRY(hc_scan_create(self->work->inputs, plan, &scan, error));
    return hc_keep_columns(&plan->metric_names, &self->options, &self->kept_columns, error);
}

/* glibc's malloc hands free memory back to the system at once, until it has seen a block as large freed (see
 * mallopt(3)). Each small count would then fault all its buffers in again, which takes a quarter of a first run's time.
 */
static void have_malloc_keep_buffers(void)
{
    void *volatile block = malloc(MEMORY_OF_SMALL_COUNT);
    free(block);
}

static hc_status count_parts(walker *self, hc_error *error)
{
    hc_store_work *work = self->work;
    if (work->sample)
        HC_TRY(hc_keep_columns(&work->sample->columns, &self->options, &self->kept_columns, error));
    else if (self->options.all_columns && !self->options.tuples.count && work->step_count)
        HC_TRY(take_all_columns(self, error));
    if (has_new_metric(work))
        HC_TRY(count_first_part(self, error));
    self->options.columns_exist = true;
    have_malloc_keep_buffers();
    HC_TRY(hc_parallel_for(self->options.threads, work->step_count, count_beside_others, self, error));
    for (size_t i = 0; i < work->step_count; i++)
        if (is_to_count(self, i))
            HC_TRY(count_part(self, i, 0, self->options.threads, error));
    return HC_OK;
}

/* Drafts a stored part anew, or its removal. */
static hc_status draft_uncounted(walker *self, const hc_step *step, hc_sketches *sketches, bool *stays, hc_error *error)
{
    hc_store_work *work = self->work;
    hc_part part = *step->stored;
    const hc_group *shared =
        step->action == HC_STEP_VANISHED ? hc_group_set_find_any(&self->new_groups, sketches) : NULL;
    if (shared && !self->options.replace) {
        hc_error_set(error, "%s is gone, and a new file has rows%s too", hc_show_part(&part).text,
                     hc_show_group(sketches, shared).text);
        return fail_two_meanings(error);
    }
    *stays = !shared;
    if (shared)
        return hc_draft_removal(work->folder, step->stored, error);
    /* A dropped part stays, without groups, only for what it has forgotten. */
    while (step->action == HC_STEP_DROP && sketches->group_count)
        hc_group_clear(sketches, sketches->groups[--sketches->group_count]);
    part.flags = step->state;
    if (step->takes_flags) {
        HC_TRY(hc_take_new_names(sketches, part.ledger.flags, hc_sum_options(work->sum), error));
        part.ledger.flags = work->flags;
    }
    return hc_draft_part(work->folder, &part, step->stored, sketches, error);
}

static hc_status rewrite_part(walker *self, const hc_step *step, hc_error *error)
{
    if (step->action == HC_STEP_DROP && !step->stored->forgotten.size)
        return hc_draft_removal(self->work->folder, step->stored, error);
    hc_sketches *sketches;
    HC_TRY(hc_read_listed_sketches(step->stored->files, &self->options, &sketches, NULL, error));
    bool stays = false;
    hc_status status = draft_uncounted(self, step, sketches, &stays, error);
    if (stays)
        return add_to_sum(self, 0, sketches, status, error);
    hc_sketches_destroy(sketches);
    return status;
}

static hc_status sum_kept_parts(const hc_store_work *work, hc_error *error)
{
    hc_listing kept = work->folder->listing;
    kept.count = 0;
    HC_TRY_ALLOC(kept.files = calloc(work->step_count + 1, sizeof *kept.files), error);
    for (const hc_step *step = work->steps; step < work->steps + work->step_count; step++)
        if (step->action == HC_STEP_KEEP)
            kept.files[kept.count++] = *step->stored->files;
    hc_status status = hc_sum_add_files(work->sum, &kept, work->folder->name, error);
    free(kept.files);
    return status;
}

static hc_status take_steps(walker *self, hc_error *error)
{
    hc_store_work *work = self->work;
    const hc_step *end = work->steps + work->step_count;
    for (const hc_step *step = work->steps; step < end; step++) {
        self->bytes_total += size_of(self, step);
        work->has_counted |= step->action == HC_STEP_COUNT;
        if (step->action != HC_STEP_VANISHED || self->options.keep_gone)
            continue;
        self->watches_new_files = true;
        HC_TRY(
            hc_buffer_append(&self->vanished_marks, step->stored->forgotten.data, step->stored->forgotten.size, error));
    }
    hc_sort_marks(&self->vanished_marks);
    HC_TRY(count_parts(self, error));
    for (const hc_step *step = work->steps; step < end; step++)
        if (step->action != HC_STEP_KEEP && step->action != HC_STEP_COUNT)
            HC_TRY(rewrite_part(self, step, error));
    return work->sums_all ? sum_kept_parts(work, error) : HC_OK;
}

hc_status hc_take_steps(hc_store_work *work, hc_error *error)
{
    walker self = {.work = work,
                   .options = *hc_sum_options(work->sum),
                   .caller = pthread_self(),
                   .is_done = calloc(work->step_count + 1, sizeof(bool)),
                   .mutex = PTHREAD_MUTEX_INITIALIZER};
    hc_options_on_warning(&self.options, warn_once, &self);
    hc_options_on_progress(&self.options, show_progress, &self);
    /* Like a shard, a partition is only some of the input: that no row of it passes --where is no surprise. */
    self.options.shard_count = 1;
    self.options.saves_nothing = false;
    hc_status status = self.is_done ? hc_mixed_types_create(&self.mixed_types, error) : hc_fail_no_memory(error);
    if (status == HC_OK)
        status = take_steps(&self, error);
    hc_mixed_types_destroy(self.mixed_types);
    free(self.is_done);
    hc_names_free(&self.kept_columns);
    hc_names_free(&self.warnings);
    hc_buffer_free(&self.vanished_marks);
    hc_buffer_free(&self.new_groups.hashes);
    return status;
}
