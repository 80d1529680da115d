#include "input/listing/listing.h"

#include <dirent.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text/text.h"
#include "input/remote/remote.h"
#include "input/remote/url.h"
#include "input/search.h"
#include "input/tables/spark_output.h"
#include "input/tables/tables.h"

/* The folders that are being walked, innermost first, to notice a link that leads back up. */
typedef struct ancestor {
    const struct ancestor *parent;
    const struct stat *facts;
} ancestor;

typedef struct {
    hc_search search;
    const hc_listing_options *options;
    hc_buffer path; /* ends in a zero that its size leaves out */
    const ancestor *ancestors;
    hc_buffer named_folder; /* of the last file that was named */
    bool warned_of_table;
    bool has_live_files; /* some table has */
} lister;

static const char *path_of(const lister *walk)
{
    return walk->path.size ? (const char *)walk->path.data : ".";
}

static hc_status enter(lister *walk, hc_view name, hc_error *error)
{
    bool needs_slash = walk->path.size && walk->path.data[walk->path.size - 1] != '/';
    return hc_buffer_print(&walk->path, error, "%s%.*s", needs_slash ? "/" : "", (int)name.size, name.data);
}

static void leave(lister *walk, size_t size)
{
    walk->path.size = size;
    if (walk->path.data)
        walk->path.data[size] = '\0';
}

static hc_status add_file(hc_listing *listing, const char *path, const struct stat *facts, bool found, hc_error *error)
{
    bool is_regular = facts && S_ISREG(facts->st_mode);
    char modified[48];
    if (is_regular)
        snprintf(modified, sizeof modified, "%jd.%09ld", (intmax_t)facts->st_mtim.tv_sec, facts->st_mtim.tv_nsec);
    hc_listed_file *file;
    HC_TRY(hc_listing_add(listing, path, is_regular ? modified : NULL, &file, error));
    file->size = is_regular ? (uint64_t)facts->st_size : 0;
    file->found = found;
    return HC_OK;
}

static hc_status visit(lister *walk, const char *pattern, hc_error *error);

static hc_status visit_child(lister *walk, hc_view name, const char *pattern, hc_error *error)
{
    size_t size = walk->path.size;
    HC_TRY(enter(walk, name, error));
    hc_status status = visit(walk, pattern, error);
    leave(walk, size);
    return status;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The names are read first, so that a deep tree holds no descriptors. */
static hc_status visit_children(lister *walk, const char *name_pattern, const char *pattern, hc_error *error)
{
    struct dirent **entries;
    int count = scandir(path_of(walk), &entries, is_child, NULL);
    if (count < 0)
        return hc_fail_errno(error, path_of(walk), "list the folder");
    hc_status status = HC_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == HC_OK && hc_name_matches(name_pattern, name))
            status = visit_child(walk, hc_view_of(name), pattern, error);
        else if (status == HC_OK)
            status = hc_search_meet_name(&walk->search, hc_buffer_view(&walk->path), hc_view_of(name),
                                         entries[i]->d_type != DT_REG && strchr(name, '='), name_pattern, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}

/* glob() has no ** and cannot pass over folders, so patterns are followed here, one part at a time. */
static hc_status visit_folder(lister *walk, const char *pattern, hc_error *error)
{
    if (!*pattern)
        return visit_children(walk, "*", "", error);
    size_t size = strcspn(pattern, "/");
    const char *rest = pattern + size + strspn(pattern + size, "/");
    if (strcspn(pattern, HC_GLOB_CHARACTERS) >= size)
        return visit_child(walk, (hc_view){(const uint8_t *)pattern, size}, rest, error);
    if (size == 2 && strncmp(pattern, "**", 2) == 0) {
        HC_TRY(visit_folder(walk, rest, error));
        return *rest ? visit_children(walk, "*", pattern, error) : HC_OK;
    }
    char *name_pattern = strndup(pattern, size);
    hc_status status = name_pattern ? visit_children(walk, name_pattern, rest, error) : hc_fail_no_memory(error);
    free(name_pattern);
    return status;
}

static hc_status visit_wanted_folder(lister *walk, const struct stat *facts, const char *pattern, hc_error *error)
{
    bool wanted = true;
    if (walk->search.filter)
        HC_TRY(walk->search.filter->wants(walk->search.filter->context, hc_buffer_view(&walk->path), &wanted, error));
    walk->search.filtered |= !wanted;
    for (const ancestor *above = walk->ancestors; above; above = above->parent)
        wanted &= above->facts->st_dev != facts->st_dev || above->facts->st_ino != facts->st_ino;
    if (!wanted)
        return HC_OK;
    bool is_table;
    HC_TRY(hc_search_look_for_log(&walk->search, path_of(walk), !*pattern || strcmp(pattern, "**") == 0, &is_table,
                                  error));
    if (is_table)
        return HC_OK;
    /* A pattern's fixed parts, such as .., may lead anywhere: only an endless walk needs the guard. */
    ancestor here = {walk->ancestors, facts};
    if (!*pattern || strncmp(pattern, "**", 2) == 0)
        walk->ancestors = &here;
    hc_status status = visit_folder(walk, pattern, error);
    walk->ancestors = here.parent;
    return status;
}

/* Lists what `pattern` matches below the current path; all of it, if the pattern is empty. */
static hc_status visit(lister *walk, const char *pattern, hc_error *error)
{
    struct stat facts;
    if (stat(path_of(walk), &facts) != 0) {
        hc_status status = hc_fail_errno(error, path_of(walk), "open");
        return hc_is_absent(path_of(walk)) ? HC_OK : status;
    }
    if (S_ISDIR(facts.st_mode))
        return visit_wanted_folder(walk, &facts, pattern, error);
    if (*pattern || (S_ISREG(facts.st_mode) && facts.st_size == 0))
        return HC_OK;
    if (!S_ISREG(facts.st_mode))
        return hc_fail(error, HC_BAD_INPUT, "%s: not a regular file\n  A pipe is read only when it is named itself",
                       hc_show_name(path_of(walk)).text);
    return add_file(walk->search.listing, path_of(walk), &facts, true, error);
}

static int compare_files(const void *a, const void *b)
{
    return strcmp(((const hc_listed_file *)a)->path, ((const hc_listed_file *)b)->path);
}

/* With **, a pattern can reach a file in several ways. */
static void drop_repeats(hc_listing *listing, size_t first)
{
    qsort(listing->files + first, listing->count - first, sizeof *listing->files, compare_files);
    size_t kept = first + 1;
    for (size_t i = kept; i < listing->count; i++) {
        if (compare_files(&listing->files[kept - 1], &listing->files[i]) == 0)
            hc_listed_file_free(&listing->files[i]);
        else
            listing->files[kept++] = listing->files[i];
    }
    listing->count = kept;
}

/* `fixed` bytes of the input name a folder, and the rest is a pattern. */
static hc_status search(lister *walk, const char *input, size_t fixed, hc_error *error)
{
    leave(walk, 0);
    HC_TRY(enter(walk, (hc_view){(const uint8_t *)input, fixed}, error));
    HC_TRY(hc_search_look_above(&walk->search, path_of(walk), error));
    return visit(walk, input + fixed, error);
}

static hc_status warn_of_table(lister *walk, const char *path, hc_error *error)
{
    hc_view folder =
        basename(path) == path ? hc_view_of(".") : (hc_view){(const uint8_t *)path, (size_t)(basename(path) - path)};
    if (!walk->options->warner.emit || walk->warned_of_table ||
        hc_view_equals(folder, hc_buffer_view(&walk->named_folder)))
        return HC_OK;
    walk->named_folder.size = 0;
    HC_TRY(hc_buffer_print(&walk->named_folder, error, "%.*s", (int)folder.size, folder.data));
    walk->warned_of_table = hc_is_within_table((const char *)walk->named_folder.data);
    if (walk->warned_of_table)
        hc_warn(&walk->options->warner, "file of a table",
                "%s: it lies in a table's folder, so it may have been replaced, or hold deleted rows\n"
                "  To count the table's current rows, name its folder",
                hc_show_name(path).text);
    return HC_OK;
}

/* The shell expands a glob into names, which should be read no more than if it had been quoted. */
static hc_status add_named_file(lister *walk, const char *path, const struct stat *facts, hc_error *error)
{
    const char *slash = strrchr(path, '/');
    bool wanted = true;
    if (walk->search.filter && slash)
        HC_TRY(walk->search.filter->wants(walk->search.filter->context,
                                          (hc_view){(const uint8_t *)path, (size_t)(slash - path)}, &wanted, error));
    walk->search.filtered |= !wanted;
    if (wanted && fnmatch("*.parq*", path, 0) == 0)
        HC_TRY(warn_of_table(walk, path, error));
    return wanted ? add_file(walk->search.listing, path, facts, false, error) : HC_OK;
}

static hc_status find_files(lister *walk, const char *input, hc_error *error)
{
    if (hc_is_iceberg_metadata(input))
        return hc_names_add(&walk->search.tables, hc_view_of(input), error);
    if (hc_is_url(input))
        return hc_remote_list(&walk->search, input, error);
    if (strcmp(input, "-") == 0)
        return add_file(walk->search.listing, input, NULL, false, error);
    struct stat facts;
    if (stat(input, &facts) == 0)
        return S_ISDIR(facts.st_mode) ? search(walk, input, strlen(input), error)
                                      : add_named_file(walk, input, &facts, error);
    size_t fixed = strcspn(input, HC_GLOB_CHARACTERS);
    if (!input[fixed])
        return hc_fail_errno(error, input, "open");
    while (fixed && input[fixed - 1] != '/')
        fixed--;
    return search(walk, input, fixed, error);
}

static bool is_excluded(const void *context, const hc_listed_file *file)
{
    const hc_names *globs = context;
    for (size_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->items[i], basename(file->path), 0) == 0)
            return true;
    return false;
}

/* Whether the glob matches some of the path's names in a row. */
static bool matches_within(const char *glob, const char *path)
{
    for (; path; path = strchr(path, '/') ? strchr(path, '/') + 1 : NULL)
        if (fnmatch(glob, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    return false;
}

static void warn_of_excluded_folder(const lister *walk, const hc_listing *listing)
{
    const hc_names *globs = &walk->options->excluded;
    for (size_t glob = 0; glob < globs->count; glob++)
        for (size_t i = 0; i < listing->count; i++)
            if (matches_within(globs->items[glob], listing->files[i].path)) {
                hc_warn(&walk->options->warner, "excluded folder",
                        "%s: it is read, since --exclude '%s' is matched against a file's own name only\n"
                        "  To leave out a folder, name the other inputs, or test its key with --where",
                        hc_show_name(listing->files[i].path).text, hc_show_name(globs->items[glob]).text);
                break;
            }
}

static void warn_of_hidden_partition(const lister *walk)
{
    if (!walk->search.hidden_partitions.count)
        return;
    const char *folder = walk->search.hidden_partitions.items[0];
    hc_view up_to_key = {(const uint8_t *)folder, (size_t)(strchr(basename(folder), '=') + 1 - folder)};
    hc_warn(&walk->options->warner, "hidden partition",
            "%s: passed over, since a folder whose name starts with _ may be half written\n"
            "  If it is a partition, add the input '%s*'",
            hc_show_name(folder).text, hc_show(up_to_key).text);
}

/* Redshift, Athena and S3's inventories put a list of an export's files beside them. */
static void warn_of_manifest(const lister *walk, size_t first)
{
    const hc_listing *listing = walk->search.listing;
    const char *manifest = NULL;
    bool has_others = false;
    for (size_t i = first; i < listing->count; i++) {
        if (strcasestr(basename(listing->files[i].path), "manifest"))
            manifest = listing->files[i].path;
        else
            has_others = true;
    }
    if (manifest && has_others)
        hc_warn(&walk->options->warner, "manifest",
                "%s: it is read as data, but is named like a list of files\n  To pass over it: --exclude '%s'",
                hc_show_name(manifest).text, hc_show_name(basename(manifest)).text);
}

/* A bucket's listing may have passed some of a table's files before it met the log. */
static bool lies_in_table(const void *context, const hc_listed_file *file)
{
    const hc_names *folders = context;
    for (size_t i = 0; i < folders->count && file->remote; i++)
        if (hc_view_starts_with(hc_view_of(file->path), hc_view_of(folders->items[i])))
            return true;
    return false;
}

static hc_status check_something_is_left(const lister *walk, const char *input, size_t first, const char *cause,
                                         hc_error *error)
{
    const hc_search *search = &walk->search;
    if (search->listing->count > first || search->filtered || search->tables.count || search->may_be_empty)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "%s: no file to read\n  %s", hc_show_name(input).text, cause);
}

static hc_status list_tables(lister *walk, hc_error *error)
{
    hc_search *search = &walk->search;
    hc_listing *listing = search->listing;
    for (size_t i = 0; i < search->tables.count; i++) {
        size_t first = listing->count;
        HC_TRY(hc_list_table(search, search->tables.items[i], walk->options, error));
        size_t count = listing->count;
        if (count > first)
            drop_repeats(listing, first);
        if (listing->count < count)
            return hc_fail(error, HC_BAD_INPUT, "%s: the table lists a file twice",
                           hc_show_name(search->tables.items[i]).text);
    }
    return HC_OK;
}

static hc_status list_input(lister *walk, const char *input, hc_error *error)
{
    hc_search *search = &walk->search;
    hc_listing *listing = search->listing;
    size_t first = listing->count;
    HC_TRY(find_files(walk, input, error));
    warn_of_hidden_partition(walk);
    hc_listing_drop(listing, first, lies_in_table, &search->tables);
    HC_TRY(check_something_is_left(walk, input, first,
                                   "Empty files, and names that start with _ or a dot, are passed over", error));
    if (listing->count > first) {
        drop_repeats(listing, first);
        HC_TRY(hc_drop_uncommitted_files(search, first, error));
    }
    HC_TRY(check_something_is_left(walk, input, first, "Spark has committed none of those that are there", error));
    hc_listing_drop(listing, first, is_excluded, &walk->options->excluded);
    warn_of_manifest(walk, first);
    first = listing->count;
    HC_TRY(list_tables(walk, error));
    walk->has_live_files |= listing->count > first;
    hc_listing_drop(listing, first, is_excluded, &walk->options->excluded);
    return HC_OK;
}

static hc_status list_inputs(lister *walk, const char *const *inputs, size_t input_count, hc_listing *listing,
                             hc_error *error)
{
    if (!input_count)
        return hc_fail(error, HC_BAD_USAGE, "no input is named");
    hc_search *search = &walk->search;
    for (size_t i = 0; i < input_count; i++) {
        *search = (hc_search){
            .listing = listing, .filter = walk->options->filter, .may_be_empty = walk->options->may_be_empty};
        hc_status status = list_input(walk, inputs[i], error);
        listing->filtered |= search->filtered;
        hc_names *notes[] = {&search->tables, &search->sinks, &search->markers, &search->hidden_partitions};
        for (size_t note = 0; note < HC_LENGTH(notes); note++)
            hc_names_free(notes[note]);
        HC_TRY(status);
    }
    if (walk->options->has_snapshot && listing->tables.count != 1)
        return hc_fail(error, HC_BAD_USAGE,
                       "--snapshot needs one Delta or Iceberg table among the inputs, and there are %zu",
                       listing->tables.count);
    bool has_only_empty_tables = listing->tables.count && !walk->has_live_files;
    if (!listing->count && !listing->filtered && !has_only_empty_tables && !walk->options->may_be_empty)
        return hc_fail(error, HC_BAD_INPUT, "no file to read: --exclude passes over them all");
    warn_of_excluded_folder(walk, listing);
    return HC_OK;
}

hc_status hc_listing_search(const char *const *inputs, size_t input_count, const hc_listing_options *options,
                            hc_listing *listing, hc_error *error)
{
    *listing = (hc_listing){0};
    lister walk = {.options = options};
    hc_status status = list_inputs(&walk, inputs, input_count, listing, error);
    hc_buffer_free(&walk.path);
    hc_buffer_free(&walk.named_folder);
    if (status != HC_OK)
        hc_listing_destroy(listing);
    else if (listing->count)
        qsort(listing->files, listing->count, sizeof *listing->files, compare_files);
    return status;
}

uint64_t hc_listing_size(const hc_listing *listing)
{
    uint64_t size = 0;
    for (size_t i = 0; i < listing->count; i++) {
        if (!listing->files[i].version)
            return 0;
        size += listing->files[i].size;
    }
    return size;
}

void hc_listing_destroy(hc_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        hc_listed_file_free(&listing->files[i]);
    free(listing->files);
    for (size_t i = 0; i < listing->tables.count; i++)
        hc_snapshot_destroy(listing->snapshots[i]);
    free(listing->snapshots);
    hc_names_free(&listing->tables);
    hc_remote_destroy(listing->remote);
    *listing = (hc_listing){0};
}

hc_status hc_listed_file_identity(const hc_listed_file *file, char **identity, hc_error *error)
{
    if (file->remote)
        return hc_remote_identity(file, identity, error);
    *identity = hc_is_url(file->path) ? strdup(file->path) : realpath(file->path, NULL);
    return *identity ? HC_OK : hc_fail_errno(error, file->path, "resolve the path");
}

bool hc_input_may_exist(const char *input)
{
    return strcmp(input, "-") == 0 || hc_is_url(input) || !hc_is_absent(input) || strpbrk(input, HC_GLOB_CHARACTERS);
}

hc_status hc_input_name(const char *input, char **name, hc_error *error)
{
    if (hc_is_url(input))
        return hc_url_name(input, name, error);
    *name = strdup(input);
    return *name ? HC_OK : hc_fail_no_memory(error);
}
