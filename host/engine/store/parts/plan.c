#include "engine/store/parts/plan.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/query/warnings.h"
#include "engine/store/recorded_flags.h"

typedef struct {
    const hc_run_scope *scope;
    hc_warner warner;
    hc_names table_roots;
    hc_buffer *steps;
    hc_buffer places; /* of the partitions that the store will have */
} planner;

typedef struct {
    char text[2 * PATH_MAX];
} path;

static path path_of(const hc_part *part, hc_view name)
{
    path joined;
    snprintf(joined.text, sizeof joined.text, "%.*s%.*s", (int)part->root.size, part->root.data, (int)name.size,
             name.data);
    return joined;
}

/* A partition's innermost key=value folder, below its root. */
static hc_view folder_of(const hc_part *part)
{
    hc_view name = part->ledger.entries[0].name;
    const uint8_t *slash = memrchr(name.data, '/', name.size);
    const uint8_t *equals = slash ? memrchr(name.data, '=', (size_t)(slash - name.data)) : NULL;
    if (!equals || part->flags & HC_PART_IN_TABLE)
        return part->flags & HC_PART_IS_PARTITION ? part->label : name;
    return (hc_view){name.data,
                     (size_t)((const uint8_t *)memchr(equals, '/', (size_t)(slash + 1 - equals)) - name.data)};
}

hc_shown hc_show_part(const hc_part *part)
{
    return hc_show_name(path_of(part, folder_of(part)).text);
}

static bool is_gone(const planner *self, const hc_part *part, const hc_ledger_entry *file)
{
    return hc_counted_file_is_gone(path_of(part, file->name).text, self->scope->inputs);
}

/* A stored part's files against those that are found now. */
typedef struct {
    size_t same;
    size_t changed;
    size_t added;
    size_t lost;
    size_t unlisted; /* but still there */
} difference;

static difference compare_files(const planner *self, const hc_part *stored, const hc_part *found)
{
    difference files = {0};
    for (const hc_ledger_entry *old = stored->ledger.entries; old < stored->ledger.entries + stored->ledger.count;
         old++) {
        const hc_ledger_entry *now =
            found ? bsearch(old, found->ledger.entries, found->ledger.count, sizeof *old, hc_ledger_by_name) : NULL;
        if (now)
            ++*(hc_ledger_by_content(old, now) == 0 ? &files.same : &files.changed);
        else
            ++*(stored->flags & HC_PART_IN_TABLE || is_gone(self, stored, old) ? &files.lost : &files.unlisted);
    }
    files.added = found ? found->ledger.count - files.same - files.changed : 0;
    return files;
}

static hc_status add_step(planner *self, hc_step step, hc_error *error)
{
    return hc_buffer_append(self->steps, &step, sizeof step, error);
}

static unsigned flag_differences(const planner *self, const hc_part *stored)
{
    return hc_compare_flags(stored->ledger.flags, self->scope->flags);
}

static void make_take_flags(hc_step *step)
{
    step->takes_flags = true;
    step->state |= HC_PART_PREDATES_FLAGS;
    step->action = step->action == HC_STEP_KEEP ? HC_STEP_REWRITE : step->action;
}

/* For a part that is not counted again. If --replace has let the run's flags pass, the part must record them, or the
 * next run would stop again. */
static hc_status add_uncounted(planner *self, hc_action action, const hc_part *stored, bool is_gone, hc_error *error)
{
    hc_step step = {action, stored,
                    .state = (stored->flags & ~(uint64_t)HC_PART_IS_GONE) | (is_gone ? HC_PART_IS_GONE : 0)};
    if (action == HC_STEP_KEEP && step.state != stored->flags)
        step.action = HC_STEP_REWRITE;
    if (flag_differences(self, stored) & (HC_CHANGES_FLAG | HC_ADDS_DATA_ZONE))
        make_take_flags(&step);
    return add_step(self, step, error);
}

static bool has_root(const hc_part *stored, hc_view root)
{
    char real[PATH_MAX];
    return hc_view_equals(stored->root, root) ||
           (realpath(path_of(stored, hc_view_of("")).text, real) &&
            hc_view_equals(hc_view_of(real), (hc_view){root.data, root.size - 1}));
}

static hc_status fail_two_roots(const hc_part *first, const hc_part *second, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "%s and %s are one partition under two roots, and one would replace the other\n"
                   "  Give each root a store of its own. If the exports have moved, leave a link at their old place",
                   hc_show_part(first).text, hc_show_part(second).text);
}

static hc_status plan_both(planner *self, const hc_part *stored, const hc_part *found, hc_error *error)
{
    if (!has_root(stored, found->root))
        return fail_two_roots(stored, found, error);
    difference files = compare_files(self, stored, found);
    bool replaces = self->scope->options->replace;
    bool is_table = found->flags & HC_PART_IN_TABLE;
    bool has_news = files.added || files.changed || (is_table && stored->flags & HC_PART_IS_GONE);
    unsigned flags = flag_differences(self, stored);
    bool is_outdated = flags & HC_ADDS_METRIC || (replaces && (flags || stored->flags & HC_PART_PREDATES_FLAGS));
    if (has_news && files.unlisted && !replaces)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s has new or changed files, but the inputs leave out %zu that were counted\n"
                       "  Name the whole partition. To drop the rows of those files, run once with --replace",
                       hc_show_part(found).text, files.unlisted);
    bool may_drop_lost = replaces || is_table;
    if (has_news || (files.lost ? may_drop_lost : is_outdated && !files.unlisted))
        return add_step(
            self, (hc_step){HC_STEP_COUNT, stored, found, .only_gained_files = !files.lost && !files.changed}, error);
    if (files.lost)
        hc_warn(&self->warner, "lost files",
                "%s has lost %zu of its %zu files, and may be half deleted: their rows stay in the store\n"
                "  To count only what is left, run once with --replace",
                hc_show_part(found).text, files.lost, stored->ledger.count);
    return add_uncounted(self, HC_STEP_KEEP, stored, false, error);
}

static bool is_in_read_table(const planner *self, const hc_part *stored)
{
    for (size_t i = 0; stored->flags & HC_PART_IN_TABLE && i < self->table_roots.count; i++)
        if (has_root(stored, hc_view_of(self->table_roots.items[i])))
            return true;
    return false;
}

static hc_status plan_stored(planner *self, const hc_part *stored, hc_error *error)
{
    bool was_gone = stored->flags & HC_PART_IS_GONE;
    if (!was_gone && is_in_read_table(self, stored))
        return add_uncounted(self, HC_STEP_DROP, stored, true, error);
    bool is_lone_file = !(stored->flags & (HC_PART_IS_PARTITION | HC_PART_IN_TABLE));
    if (!was_gone && is_lone_file && is_gone(self, stored, stored->ledger.entries))
        return add_uncounted(self, HC_STEP_VANISHED, stored, true, error);
    return add_uncounted(self, HC_STEP_KEEP, stored, was_gone, error);
}

/* A flag that has been added is recorded from now on, even by a run that has nothing to count. */
static void record_added_flags(planner *self)
{
    hc_step *steps = (hc_step *)self->steps->data;
    hc_step *chosen = NULL;
    for (size_t i = 0; i < self->steps->size / sizeof *steps; i++) {
        unsigned differences = steps[i].action == HC_STEP_COUNT ? 0 : flag_differences(self, steps[i].stored);
        if (!(differences & HC_ADDS_READING))
            return;
        chosen = differences == HC_ADDS_READING && steps[i].action != HC_STEP_DROP ? &steps[i] : chosen;
    }
    if (chosen)
        make_take_flags(chosen);
}

/* A partition goes by two names: its key=value folders, and their place on the disk. */
typedef struct {
    const hc_part *part;
    char *name; /* with a slash at its end, so that it sorts just before those within it */
} place;

static hc_status note_place(planner *self, const hc_part *part, const char *name, hc_error *error)
{
    place added = {.part = part};
    if (asprintf(&added.name, "%s/", name) < 0)
        return hc_fail_no_memory(error);
    hc_status status = hc_buffer_append(&self->places, &added, sizeof added, error);
    if (status != HC_OK)
        free(added.name);
    return status;
}

static hc_status note_places(planner *self, const hc_part *part, hc_error *error)
{
    if ((part->flags & (HC_PART_IS_PARTITION | HC_PART_IN_TABLE)) != HC_PART_IS_PARTITION)
        return HC_OK;
    HC_TRY(note_place(self, part, path_of(&(hc_part){.root = hc_view_of("")}, part->label).text, error));
    return note_place(self, part, path_of(part, folder_of(part)).text, error);
}

static int compare_places(const void *a, const void *b)
{
    return strcmp(((const place *)a)->name, ((const place *)b)->name);
}

static hc_status refuse_nesting(planner *self, hc_error *error)
{
    place *places = (place *)self->places.data;
    size_t count = self->places.size / sizeof *places;
    if (count)
        qsort(places, count, sizeof *places, compare_places);
    for (size_t i = 1; i < count; i++)
        if (hc_starts_with(places[i].name, places[i - 1].name))
            return hc_fail(error, HC_BAD_INPUT,
                           "%s (partition %s) lies within %s (partition %s), so rows could be in both\n"
                           "  A store takes one layout of folders, reached by one path. To drop a stored partition, "
                           "remove the part that is named after it",
                           hc_show_part(places[i].part).text, hc_show(places[i].part->label).text,
                           hc_show_part(places[i - 1].part).text, hc_show(places[i - 1].part->label).text);
    return HC_OK;
}

static hc_status plan_all(planner *self, const hc_parts *stored, const hc_parts *found, hc_error *error)
{
    for (size_t i = 0; i < self->scope->tables->count; i++) {
        char *root;
        HC_TRY(hc_table_root(self->scope->tables->items[i], &root, error));
        hc_status status = hc_names_add(&self->table_roots, hc_view_of(root), error);
        free(root);
        HC_TRY(status);
    }
    for (size_t i = 1; i < found->count; i++)
        if (hc_view_equals(found->items[i - 1].label, found->items[i].label))
            return fail_two_roots(&found->items[i - 1], &found->items[i], error);
    const hc_part *old = stored->items;
    const hc_part *now = found->items;
    while (old < stored->items + stored->count || now < found->items + found->count) {
        int order = old == stored->items + stored->count ? 1
                    : now == found->items + found->count ? -1
                                                         : hc_view_compare(old->label, now->label);
        HC_TRY(order < 0   ? plan_stored(self, old, error)
               : order > 0 ? add_step(self, (hc_step){.action = HC_STEP_COUNT, .found = now}, error)
                           : plan_both(self, old, now, error));
        HC_TRY(note_places(self, order < 0 ? old : now, error));
        old += order <= 0;
        now += order >= 0;
    }
    record_added_flags(self);
    return refuse_nesting(self, error);
}

hc_status hc_plan_run(const hc_parts *stored, const hc_parts *found, const hc_run_scope *scope, hc_buffer *steps,
                      hc_error *error)
{
    hc_warnings warnings;
    planner self = {.scope = scope, .warner = hc_warnings_start(&warnings, scope->options), .steps = steps};
    hc_status status = plan_all(&self, stored, found, error);
    for (size_t i = 0; i < self.places.size / sizeof(place); i++)
        free(((place *)self.places.data)[i].name);
    hc_buffer_free(&self.places);
    hc_names_free(&self.table_roots);
    return status;
}
