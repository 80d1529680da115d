/* The order of a listing's files, and those that it has more than once. */
#include "input/listing/steps.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "input/partitions.h"
#include "input/remote/object.h"

static size_t depth_of(const hc_listed_file *file)
{
    size_t depth = 0;
    while ((file = file->archive))
        depth++;
    return depth;
}

/* Members go by their archives, and then by their places in them. */
static int compare_members(const hc_listed_file *a, const hc_listed_file *b,
                           int (*compare)(const hc_listed_file *a, const hc_listed_file *b))
{
    int deeper = (int)depth_of(a) - (int)depth_of(b);
    int order = compare(deeper >= 0 && a->archive ? a->archive : a, deeper <= 0 && b->archive ? b->archive : b);
    return order ? order : deeper ? deeper : (a->member > b->member) - (a->member < b->member);
}

static int compare_files(const hc_listed_file *a, const hc_listed_file *b)
{
    return a->archive || b->archive ? compare_members(a, b, compare_files) : strcmp(a->path, b->path);
}

static int compare_paths(const void *a, const void *b)
{
    return compare_files(a, b);
}

void hc_sort_files(hc_listing *listing, size_t first)
{
    const hc_listed_file *files = listing->files;
    size_t sorted = first + 1;
    while (sorted < listing->count && compare_paths(&files[sorted - 1], &files[sorted]) <= 0)
        sorted++;
    if (sorted < listing->count)
        qsort(listing->files + first, listing->count - first, sizeof *files, compare_paths);
}

void hc_drop_repeated_paths(hc_listing *listing, size_t first)
{
    hc_sort_files(listing, first);
    size_t kept = HC_MIN(first + 1, listing->count);
    for (size_t i = kept; i < listing->count; i++) {
        if (compare_paths(&listing->files[kept - 1], &listing->files[i]) == 0)
            hc_listed_file_free(&listing->files[i]);
        else
            listing->files[kept++] = listing->files[i];
    }
    listing->count = kept;
}

/* A file on a disk is known by its inode, and another by its address. Two snapshots of a table may delete other rows of
 * one file, and then it has two versions. */
static int compare_contents(const hc_listed_file *a, const hc_listed_file *b)
{
    if (a->archive || b->archive)
        return compare_members(a, b, compare_contents);
    if (a->inode != b->inode || a->device != b->device)
        return a->inode != b->inode ? (a->inode < b->inode ? -1 : 1) : (a->device < b->device ? -1 : 1);
    int order = a->inode ? 0 : strcmp(a->remote ? a->remote->url : a->path, b->remote ? b->remote->url : b->path);
    if (order || !a->table != !b->table)
        return order ? order : a->table ? 1 : -1;
    return a->table ? strcmp(a->version, b->version) : 0;
}

/* Of equal ones, the file itself comes before a link to it. */
static int compare_places(const void *first, const void *second)
{
    const hc_listed_file *a = *(hc_listed_file *const *)first;
    const hc_listed_file *b = *(hc_listed_file *const *)second;
    int order = compare_contents(a, b);
    if (!order)
        order = (a->is_link || a->is_below_link) - (b->is_link || b->is_below_link);
    return order ? order : (a > b) - (a < b);
}

static hc_status share_partition(const hc_listed_file *a, const hc_listed_file *b, hc_partitions keys[2], bool *same,
                                 hc_error *error)
{
    *same = a->table && strcmp(a->partition, b->partition) == 0;
    if (a->table)
        return HC_OK;
    HC_TRY(hc_partitions_of_file(a->path, &keys[0], error));
    HC_TRY(hc_partitions_of_file(b->path, &keys[1], error));
    *same = keys[0].count == keys[1].count;
    for (size_t i = 0; i < keys[0].count && *same; i++)
        *same =
            hc_view_equals(keys[0].names[i], keys[1].names[i]) && hc_view_equals(keys[0].values[i], keys[1].values[i]);
    return HC_OK;
}

/* Frees each repeat, and leaves it without a path. */
static hc_status clear_repeats(hc_listed_file **files, size_t count, hc_partitions keys[2], hc_error *error)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_contents(files[first], files[end]) == 0)
            end++;
        for (size_t later = first + 1; later < end; later++) {
            bool same = false;
            for (size_t i = first; i < later && !same; i++)
                if (files[i]->path) {
                    HC_TRY(share_partition(files[i], files[later], keys, &same, error));
                    files[i]->found &= !same || files[later]->found;
                }
            if (same) {
                hc_listed_file_free(files[later]);
                *files[later] = (hc_listed_file){0};
            }
        }
    }
    return HC_OK;
}

/* The usual case, in one pass. A member, a remote file and a table's file have the inode 0. */
static bool inodes_differ(const hc_listing *listing)
{
    size_t size = 4 * listing->count;
    ino_t *slots = calloc(size, sizeof *slots);
    bool differ = slots != NULL;
    for (size_t i = 0; i < listing->count && differ; i++) {
        ino_t inode = listing->files[i].inode;
        size_t slot = (inode * HC_SPREAD >> 32) % size;
        while (slots[slot] && slots[slot] != inode)
            slot = (slot + 1) % size;
        differ = slots[slot] != inode;
        slots[slot] = inode;
    }
    free(slots);
    return differ;
}

hc_status hc_drop_repeated_files(hc_listing *listing, hc_error *error)
{
    if (listing->count < 2 || inodes_differ(listing))
        return HC_OK;
    hc_listed_file **files = calloc(listing->count, sizeof(hc_listed_file *));
    if (!files)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < listing->count; i++) {
        files[i] = &listing->files[i];
        /* A log gives no inodes, and only a second table can repeat a table's file. */
        struct stat facts;
        if (files[i]->table && listing->tables.count > 1 && stat(files[i]->path, &facts) == 0) {
            files[i]->device = facts.st_dev;
            files[i]->inode = facts.st_ino;
        }
    }
    qsort((void *)files, listing->count, sizeof(hc_listed_file *), compare_places);
    hc_partitions keys[2] = {0};
    hc_status status = clear_repeats(files, listing->count, keys, error);
    hc_partitions_free(&keys[0]);
    hc_partitions_free(&keys[1]);
    free((void *)files);
    hc_listing_drop_cleared(listing);
    return status;
}
