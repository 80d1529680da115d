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

/* One of the listed files that have the same content. */
typedef struct {
    hc_listed_file **place;
    hc_buffer partition; /* its keys and their values, each after its size */
} copy;

static hc_status spell_partition(copy *of, hc_partitions *keys, hc_error *error)
{
    const hc_listed_file *file = *of->place;
    if (file->table)
        return hc_buffer_append(&of->partition, file->partition, strlen(file->partition), error);
    HC_TRY(hc_partitions_of_file(file->path, keys, error));
    for (size_t i = 0; i < 2 * keys->count; i++)
        HC_TRY(hc_append_sized(&of->partition, (i % 2 ? keys->values : keys->names)[i / 2], error));
    return HC_OK;
}

static int compare_copies(const void *first, const void *second)
{
    const copy *a = first;
    const copy *b = second;
    int order = hc_view_compare(hc_buffer_view(&a->partition), hc_buffer_view(&b->partition));
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

/* Keeps the first in each partition. It frees the others, and leaves them without a path. */
static hc_status clear_copies(hc_listed_file **files, size_t count, hc_error *error)
{
    copy *copies = HC_TRY_ALLOC(calloc(count, sizeof *copies), error);
    hc_partitions keys = {0};
    hc_status status = HC_OK;
    for (size_t i = 0; i < count && status == HC_OK; i++) {
        copies[i].place = &files[i];
        status = spell_partition(&copies[i], &keys, error);
    }
    if (status == HC_OK)
        qsort(copies, count, sizeof *copies, compare_copies);
    for (size_t i = 1, kept = 0; i < count && status == HC_OK; i++) {
        if (!hc_view_equals(hc_buffer_view(&copies[kept].partition), hc_buffer_view(&copies[i].partition))) {
            kept = i;
            continue;
        }
        hc_listed_file *repeat = *copies[i].place;
        (*copies[kept].place)->found &= repeat->found;
        hc_listed_file_free(repeat);
        *repeat = (hc_listed_file){0};
    }
    for (size_t i = 0; i < count; i++)
        hc_buffer_free(&copies[i].partition);
    hc_partitions_free(&keys);
    free(copies);
    return status;
}

static hc_status clear_repeats(hc_listed_file **files, size_t count, hc_error *error)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_contents(files[first], files[end]) == 0)
            end++;
        if (end - first > 1)
            HC_TRY(clear_copies(files + first, end - first, error));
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
    hc_listed_file **files = HC_TRY_ALLOC(calloc(listing->count, sizeof(hc_listed_file *)), error);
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
    hc_status status = clear_repeats(files, listing->count, error);
    free((void *)files);
    hc_listing_drop_cleared(listing);
    return status;
}
