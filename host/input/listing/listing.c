#include "input/listing/listing.h"

#include <stdio.h>
#include <stdlib.h>

#include "input/archive/members.h"
#include "input/listing/steps.h"
#include "input/remote/remote.h"
#include "input/remote/url.h"
#include "input/tables/spark_output.h"

static hc_status find_files(hc_search *search, const char *input, hc_error *error)
{
    const char *glob = strpbrk(input, HC_GLOB_CHARACTERS);
    while (glob && glob > input && glob[-1] != '/')
        glob--;
    search->names_hidden_ones = glob && (*glob == '_' || strstr(glob, "/_"));
    if (hc_names_table_log(input, search->options))
        return hc_names_add(&search->tables, hc_view_of(input), error);
    return hc_is_url(input) ? hc_remote_list(search, input, error) : hc_disk_list(search, input, error);
}

/* A bucket's listing may have passed some of a table's files before it met the log. */
static bool lies_in_table(const void *context, const hc_listed_file *file)
{
    const hc_names *folders = context;
    for (size_t i = 0; i < folders->count && file->remote; i++)
        if (hc_starts_with(file->path, folders->items[i]))
            return true;
    return false;
}

static bool is_excluded(const void *search, const hc_listed_file *file)
{
    return hc_search_excludes(search, file->path);
}

static void drop_excluded(hc_search *search, size_t first)
{
    size_t count = search->listing->count;
    if (search->options->excluded.count)
        hc_listing_drop(search->listing, first, is_excluded, search);
    search->excluded |= search->listing->count < count;
}

static hc_status check_something_is_left(const hc_search *search, const char *input, size_t first, const char *cause,
                                         hc_error *error)
{
    if (search->listing->count > first || search->filtered || search->excluded || search->tables.count ||
        search->options->may_be_empty)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "%s: no file to read\n  %s", hc_show_name(input).text, cause);
}

static hc_status list_tables(hc_search *search, hc_error *error)
{
    hc_listing *listing = search->listing;
    hc_names_sort(&search->tables);
    for (size_t i = 0; i < search->tables.count; i++) {
        size_t first = listing->count;
        HC_TRY(hc_list_table(search, search->tables.items[i], error));
        size_t count = listing->count;
        hc_drop_repeated_paths(listing, first);
        if (listing->count < count)
            return hc_fail(error, HC_BAD_INPUT, "%s: the table lists a file twice",
                           hc_show_name(search->tables.items[i]).text);
        drop_excluded(search, first);
    }
    return HC_OK;
}

#define NONE_COMMITTED "Spark has committed none of those that are there"

static hc_status list_input(hc_search *search, const char *input, hc_error *error)
{
    hc_listing *listing = search->listing;
    size_t first = listing->count;
    HC_TRY(find_files(search, input, error));
    hc_listing_drop(listing, first, lies_in_table, &search->tables);
    hc_search_drop_unfinished_partitions(search, first);
    /* With **, a pattern can reach a file in several ways. */
    hc_drop_repeated_paths(listing, first);
    drop_excluded(search, first);
    HC_TRY(check_something_is_left(
        search, input, first,
        search->options->of_rows ? "Empty files, sketch files, and names that start with _ or a dot are passed over"
                                 : "Empty files, and names that start with _ or a dot, are passed over",
        error));
    HC_TRY(hc_check_folders_above(search, first, error));
    if (listing->count > first)
        HC_TRY(hc_drop_uncommitted_files(search, first, error));
    HC_TRY(check_something_is_left(search, input, first, NONE_COMMITTED, error));
    HC_TRY(hc_expand_archives(search, first, error));
    HC_TRY(check_something_is_left(search, input, first,
                                   "The archive has no such member, or only hidden and empty ones", error));
    return list_tables(search, error);
}

/* Of the deepest folder that all inputs lie in, with its slash. A sole input may be that folder itself. */
static size_t size_of_shared_folder(const char *const *inputs, size_t input_count)
{
    size_t size = strcspn(inputs[0], HC_GLOB_CHARACTERS);
    if (input_count == 1 && !inputs[0][size])
        return size + (size && inputs[0][size - 1] != '/');
    for (size_t i = 1; i < input_count; i++) {
        size_t same = 0;
        while (same < size && inputs[i][same] == inputs[0][same])
            same++;
        size = same;
    }
    while (size && inputs[0][size - 1] != '/')
        size--;
    return size;
}

/* Inputs that have only the root, or a URL's scheme, in common were not expanded from one glob. */
static size_t size_outside_exclusion(const char *const *input, size_t shared_size)
{
    bool starts_at_root = **input == '/' || hc_is_url(*input);
    size_t root_size = hc_is_url(*input) ? (size_t)(strstr(*input, "://") - *input) + strlen("://") : strlen("/");
    return starts_at_root && shared_size <= root_size ? size_of_shared_folder(input, 1) : shared_size;
}

/* `whole` gathers what the inputs' own searches have left out. */
static hc_status list_inputs(hc_search *whole, const char *const *inputs, size_t input_count, hc_error *error)
{
    size_t shared_size = size_of_shared_folder(inputs, input_count);
    for (size_t i = 0; i < input_count; i++) {
        hc_search search = {whole->listing, whole->options, whole->filter,
                            .shared_size = size_outside_exclusion(&inputs[i], shared_size)};
        hc_status status = list_input(&search, inputs[i], error);
        whole->filtered |= search.filtered;
        whole->excluded |= search.excluded;
        hc_search_free(&search);
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status list_all(hc_search *whole, const char *const *inputs, size_t input_count, hc_error *error)
{
    hc_listing *listing = whole->listing;
    const hc_listing_options *options = whole->options;
    if (!input_count)
        return hc_fail(error, HC_BAD_USAGE, "no input is named");
    HC_TRY(list_inputs(whole, inputs, input_count, error));
    if (options->has_snapshot && listing->tables.count != 1)
        return hc_fail(error, HC_BAD_USAGE,
                       "--snapshot needs one Delta or Iceberg table among the inputs, and there are %zu",
                       listing->tables.count);
    hc_sort_files(listing, 0);
    if (options->of_rows)
        HC_TRY(hc_check_named_files(whole, error));
    HC_TRY(hc_drop_uncommitted_files(whole, 0, error));
    if (options->of_rows)
        HC_TRY(hc_drop_repeated_files(listing, error));
    listing->filtered = whole->filtered;
    bool has_only_empty_tables = listing->tables.count && !whole->excluded;
    if (!listing->count && !listing->filtered && !has_only_empty_tables && !options->may_be_empty)
        return hc_fail(error, HC_BAD_INPUT, "no file to read: %s",
                       whole->excluded ? "--exclude passes over them all" : NONE_COMMITTED);
    return HC_OK;
}

hc_status hc_listing_search(const char *const *inputs, size_t input_count, const hc_listing_options *options,
                            hc_listing *listing, hc_error *error)
{
    *listing = (hc_listing){0};
    hc_search whole = {.listing = listing, .options = options, .filter = options->filter};
    hc_status status = list_all(&whole, inputs, input_count, error);
    hc_search_free(&whole);
    if (status != HC_OK)
        hc_listing_free(listing);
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

void hc_listing_free(hc_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        hc_listed_file_free(&listing->files[i]);
    free(listing->files);
    for (size_t i = 0; i < listing->tables.count; i++)
        hc_snapshot_destroy(listing->snapshots[i]);
    free(listing->snapshots);
    hc_names_free(&listing->tables);
    hc_names_free(&listing->doubled_keys);
    hc_archives_destroy(listing->archives);
    hc_remote_destroy(listing->remote);
    *listing = (hc_listing){0};
}

hc_status hc_listed_file_identity(const hc_listed_file *file, char **identity, hc_error *error)
{
    if (file->archive) {
        char *outer;
        HC_TRY(hc_listed_file_identity(file->archive, &outer, error));
        int size = asprintf(identity, "%s%s", outer, file->path + strlen(file->archive->path));
        free(outer);
        *identity = size < 0 ? NULL : *identity;
        return size < 0 ? hc_fail_no_memory(error) : HC_OK;
    }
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
