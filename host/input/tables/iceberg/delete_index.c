#include "input/tables/iceberg/delete_index.h"

#include <stdlib.h>
#include <xxhash.h>

static int compare_places(const hc_delete_entry *a, const hc_delete_entry *b)
{
    if (a->scope != b->scope)
        return a->scope < b->scope ? -1 : 1;
    return a->spec_id != b->spec_id ? (a->spec_id < b->spec_id ? -1 : 1) : hc_view_compare(a->place, b->place);
}

static int compare_entries(const void *first, const void *second)
{
    const hc_delete_entry *a = first;
    const hc_delete_entry *b = second;
    int order = compare_places(a, b);
    return order ? order : hc_view_compare(a->columns, b->columns);
}

hc_status hc_delete_index_finish(hc_delete_index *index, hc_snapshot *snapshot, hc_error *error)
{
    hc_delete_entry *entries = (hc_delete_entry *)index->entries.data;
    size_t count = index->entries.size / sizeof *entries;
    if (count)
        qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++) {
        hc_delete_entry *entry = &entries[i];
        bool joins = i && entry->columns.size && compare_entries(entry - 1, entry) == 0;
        hc_delete_file *file = hc_arena_room(&snapshot->arena, sizeof *file);
        entry->set = joins ? entry[-1].set : hc_arena_room(&snapshot->arena, sizeof *entry->set);
        if (!file || !entry->set)
            return hc_fail_no_memory(error);
        if (!joins) {
            *entry->set = (hc_delete_set){.columns = (const hc_table_column *const *)entry->columns.data,
                                          .column_count = entry->columns.size / sizeof(hc_table_column *),
                                          .has_one_target = entry->scope == HC_DELETES_IN_FILE,
                                          .next = snapshot->delete_sets,
                                          .mutex = PTHREAD_MUTEX_INITIALIZER};
            snapshot->delete_sets = entry->set;
        }
        *file = (hc_delete_file){entry->file.path, entry->file.sequence, entry->set->files};
        entry->set->files = file;
    }
    return HC_OK;
}

static size_t first_at_place(const hc_delete_entry *entries, size_t count, const hc_delete_entry *place)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = (low + count) / 2;
        if (compare_places(&entries[middle], place) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Positions may be deleted in the commit that adds them, and values only in a later one. */
static bool applies(const hc_delete_entry *entry, const hc_snapshot_file *file)
{
    return entry->columns.size ? entry->file.sequence > file->sequence : entry->file.sequence >= file->sequence;
}

hc_status hc_delete_index_attach(hc_delete_index *index, hc_snapshot *snapshot, int64_t spec_id, hc_view partition,
                                 hc_snapshot_file *file, uint64_t *changes, hc_error *error)
{
    const hc_delete_entry *entries = (const hc_delete_entry *)index->entries.data;
    size_t count = index->entries.size / sizeof *entries;
    const hc_delete_entry places[] = {{.scope = HC_DELETES_IN_FILE, .place = file->logged_path},
                                      {.scope = HC_DELETES_IN_PARTITION, .place = partition, .spec_id = spec_id},
                                      {.scope = HC_DELETES_EVERYWHERE}};
    index->found.size = 0;
    const hc_delete_set *last = NULL;
    for (const hc_delete_entry *place = places; place < places + HC_LENGTH(places); place++) {
        for (size_t i = first_at_place(entries, count, place); i < count && compare_places(&entries[i], place) == 0;
             i++) {
            const hc_delete_entry *entry = &entries[i];
            if (!applies(entry, file))
                continue;
            if (entry->vector && file->vector)
                return hc_fail(error, HC_BAD_INPUT, "'%s' has two deletion vectors", hc_show(file->logged_path).text);
            const char *name = basename(entry->file.path);
            *changes += XXH64(name, strlen(name), entry->vector ? entry->vector->offset : 0);
            if (entry->vector)
                file->vector = entry->vector;
            else if (entry->set != last)
                HC_TRY(hc_buffer_append(&index->found, &entry->set, sizeof(hc_delete_set *), error));
            last = entry->set;
        }
    }
    /* A vector holds all the positions that were deleted before it. */
    hc_delete_set **sets = HC_TRY_ALLOC(hc_arena_room(&snapshot->arena, index->found.size), error);
    file->delete_sets = sets;
    for (size_t i = 0; i < index->found.size / sizeof(hc_delete_set *); i++) {
        hc_delete_set *set = ((hc_delete_set **)index->found.data)[i];
        if (set->column_count || !file->vector)
            sets[file->delete_set_count++] = set;
    }
    return HC_OK;
}

void hc_delete_index_free(hc_delete_index *index)
{
    hc_buffer_free(&index->entries);
    hc_buffer_free(&index->found);
}
