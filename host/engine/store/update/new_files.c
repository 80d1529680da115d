#include "engine/store/update/new_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* A counted file or a listed one. */
typedef struct {
    hc_ledger_entry file;
    bool is_counted;
    bool is_listed;
    bool is_new;   /* it is to be counted now */
    bool is_gone;  /* it is counted, and no longer there */
    bool has_left; /* it goes by another name now, and drops out of the ledger */
    size_t index;  /* in the listing */
    char *name;    /* this and the next are owned by a listed one */
    char *target;  /* in a partition, its real path */
} known_file;

typedef struct {
    const hc_update_scope *scope;
    hc_listing *listing;
    known_file *files;
    size_t count;
    hc_last_root last_root;
} comparison;

typedef int file_order(const void *a, const void *b);

/* A path from its first key=value folder on, or else its last part: what stays when a data set is moved. */
static hc_view tail_of(hc_view path)
{
    size_t start = hc_partition_start(path);
    return (hc_view){path.data + start, path.size - start};
}

static hc_view partition_of(hc_view path)
{
    hc_view tail = tail_of(path);
    const uint8_t *slash = memrchr(tail.data, '/', tail.size);
    return (hc_view){tail.data, slash ? (size_t)(slash - tail.data) : 0};
}

static hc_view name_of(const void *file)
{
    return ((const known_file *)file)->file.name;
}

static int by_partition(const void *a, const void *b)
{
    return hc_view_compare(partition_of(name_of(a)), partition_of(name_of(b)));
}

static int by_likeness(const void *a, const void *b)
{
    int order = by_partition(a, b);
    order = order ? order : hc_view_compare(tail_of(name_of(a)), tail_of(name_of(b)));
    return order ? order : hc_ledger_by_content(a, b);
}

/* The end of the sorted files that are equal to `first`. */
static known_file *end_of_equals(const comparison *self, known_file *first, file_order *order)
{
    known_file *end = first + 1;
    while (end < self->files + self->count && order(first, end) == 0)
        end++;
    return end;
}

static hc_status identify(const hc_listed_file *listed, hc_last_root *last, known_file *input, hc_error *error)
{
    HC_TRY(hc_check_has_version(listed, error));
    HC_TRY(hc_listed_file_identity(listed, &input->name, error));
    hc_view partition = partition_of(hc_view_of(listed->path));
    if (partition.size) {
        input->target = input->name;
        input->name = NULL;
        HC_TRY(hc_partitioned_path(listed, last, &input->name, &(size_t){0}, error));
    }
    input->file = (hc_ledger_entry){hc_view_of(input->name), listed->size, hc_view_of(listed->version), false};
    return HC_OK;
}

/* Two partitions of one layout, such as day=1 and day=2. */
static bool are_siblings(hc_view a, hc_view b)
{
    const uint8_t *equals = memchr(a.data, '=', a.size);
    return equals && !hc_view_equals(a, b) && hc_view_starts_with(b, (hc_view){a.data, (size_t)(equals + 1 - a.data)});
}

/* The oldest ledgers name a link by its target, and hold only the first of several links to one. */
static known_file *find_counted(const comparison *self, size_t counted, const known_file *input)
{
    known_file *same = bsearch(input, self->files, counted, sizeof *input, hc_ledger_by_name);
    if (same || !input->target)
        return same;
    hc_ledger_entry target = {.name = hc_view_of(input->target)};
    same = bsearch(&target, self->files, counted, sizeof *input, hc_ledger_by_name);
    if (!same || same->is_listed || are_siblings(partition_of(target.name), partition_of(name_of(input))))
        return NULL;
    same->has_left = true;
    return same;
}

static bool is_local(const known_file *file)
{
    return file->file.name.data[0] == '/';
}

static bool is_gone(const comparison *self, const known_file *counted)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)HC_MIN(counted->file.name.size, sizeof path), counted->file.name.data);
    return !counted->is_listed && hc_counted_file_is_gone(path, self->scope->inputs);
}

/* The first `counted` files are the ledger's. */
static hc_status mark_new(comparison *self, size_t counted, hc_error *error)
{
    known_file *inputs = self->files + counted;
    qsort(inputs, self->count - counted, sizeof *inputs, hc_ledger_by_name);
    for (known_file *at = inputs; at < self->files + self->count; at = end_of_equals(self, at, hc_ledger_by_name)) {
        if (strcmp(at->name, self->scope->own_path) == 0)
            continue;
        known_file *before = find_counted(self, counted, at);
        if (before && hc_ledger_by_content(&before->file, &at->file) != 0)
            return hc_fail(error, HC_BAD_INPUT,
                           "%s has changed since it was counted, and a sketch cannot forget rows\n"
                           "  Remove the sketch file to count everything again. With --store FOLDER in place of -o and "
                           "--update, only a partition that has changed is counted again",
                           hc_show_name(at->name).text);
        at->is_new = !before;
        at->is_counted = before && before->has_left;
        if (before)
            before->is_listed = true;
    }
    for (known_file *at = self->files; at < inputs; at++)
        at->is_gone = is_gone(self, at);
    return HC_OK;
}

/* A file with the name, the key=value folders, the size and the date of a counted one that is gone is that file, unless
 * another could be too. */
static void follow_move(const comparison *self, known_file *alike, const known_file *end)
{
    known_file *gone = NULL;
    known_file *arrived = NULL;
    size_t suspects = 0;
    for (known_file *at = alike; at < end; at++) {
        bool has_gone = at->is_gone && is_local(at);
        gone = has_gone ? at : gone;
        arrived = at->is_new ? at : arrived;
        suspects += has_gone || at->is_new;
    }
    if (!gone || !arrived)
        return;
    if (suspects > 2) {
        hc_warn(&self->scope->warner, "unclear move",
                "%s may be %s, moved; but several files are just like them, so it is counted as new\n"
                "  That adds no ID twice, but it may add to 'values'",
                hc_show(name_of(arrived)).text, hc_show(name_of(gone)).text);
        return;
    }
    gone->has_left = arrived->is_counted = true;
    arrived->is_new = false;
}

hc_status hc_fail_rewritten(hc_error *error)
{
    hc_error_append(error,
                    ", and a sketch cannot forget rows\n"
                    "  If the old rows should stay: --keep-gone. If the files were written again, count everything "
                    "again with --store FOLDER, which can replace them");
    return HC_BAD_INPUT;
}

/* Spark gives files new names when it writes a partition again, so no counted file has changed. */
static hc_status refuse_rewrite(const comparison *self, const known_file *partition, const known_file *end,
                                hc_shown *vanished_outside, hc_error *error)
{
    const known_file *vanished = NULL;
    bool has_new = false;
    for (const known_file *at = partition; at < end; at++) {
        has_new |= at->is_new;
        vanished = at->is_gone && !at->file.is_gone && !at->has_left ? at : vanished;
    }
    if (!has_new || !vanished || self->scope->keeps_gone)
        return HC_OK;
    hc_view name = name_of(vanished);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s", (int)HC_MIN(name.size, sizeof path), name.data);
    if (!partition_of(name).size) {
        *vanished_outside = hc_show_name(path);
        return HC_OK;
    }
    hc_error_set(error, "%s is gone while its partition has a new file", hc_show_name(path).text);
    return hc_fail_rewritten(error);
}

/* A file that is gone stays listed. */
static hc_status encode(const comparison *self, hc_buffer *bytes, hc_error *error)
{
    hc_ledger ledger = {.flags = self->scope->flags, .entries = calloc(self->count + 1, sizeof(hc_ledger_entry))};
    if (!ledger.entries)
        return hc_fail_no_memory(error);
    for (const known_file *at = self->files; at < self->files + self->count; at++)
        if ((at->is_counted || at->is_new) && !at->has_left) {
            ledger.entries[ledger.count] = at->file;
            ledger.entries[ledger.count++].is_gone = at->is_gone || (at->file.is_gone && !at->is_listed);
        }
    qsort(ledger.entries, ledger.count, sizeof *ledger.entries, hc_ledger_by_name);
    hc_status status = hc_ledger_encode(&ledger, bytes, error);
    free(ledger.entries);
    return status;
}

static void drop_counted_files(const comparison *self)
{
    hc_listing *listing = self->listing;
    for (const known_file *at = self->files; at < self->files + self->count; at++)
        if (at->name && !at->is_new) {
            hc_listed_file_free(&listing->files[at->index]);
            listing->files[at->index].path = NULL;
        }
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (listing->files[i].path)
            listing->files[kept++] = listing->files[i];
    listing->count = kept;
}

static hc_status compare(comparison *self, hc_buffer *ledger, hc_shown *vanished, hc_error *error)
{
    const hc_ledger *old = self->scope->old;
    for (size_t i = 0; i < old->count; i++)
        self->files[i] = (known_file){.file = old->entries[i], .is_counted = true};
    for (size_t i = 0; i < self->listing->count; i++) {
        self->files[old->count + i].index = i;
        HC_TRY(identify(&self->listing->files[i], &self->last_root, &self->files[old->count + i], error));
    }
    HC_TRY(mark_new(self, old->count, error));
    qsort(self->files, self->count, sizeof *self->files, by_likeness);
    for (known_file *at = self->files, *end; at < self->files + self->count; at = end)
        follow_move(self, at, end = end_of_equals(self, at, by_likeness));
    for (known_file *at = self->files, *end; at < self->files + self->count; at = end)
        HC_TRY(refuse_rewrite(self, at, end = end_of_equals(self, at, by_partition), vanished, error));
    HC_TRY(encode(self, ledger, error));
    drop_counted_files(self);
    return HC_OK;
}

hc_status hc_keep_new_files(const hc_update_scope *scope, hc_listing *listing, hc_buffer *ledger, hc_shown *vanished,
                            hc_error *error)
{
    size_t count = scope->old->count + listing->count;
    comparison self = {scope, listing, calloc(count + 1, sizeof(known_file)), count, {0}};
    *vanished = (hc_shown){""};
    if (!self.files)
        return hc_fail_no_memory(error);
    hc_status status = compare(&self, ledger, vanished, error);
    for (size_t i = 0; i < count; i++) {
        free(self.files[i].name);
        free(self.files[i].target);
    }
    free(self.files);
    hc_last_root_free(&self.last_root);
    return status;
}
