#include "input/tables/snapshot.h"

#include <inttypes.h>
#include <stdio.h>

hc_status hc_planner_start(hc_planner *planner, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    const hc_folder_filter *filter = planner->search->filter;
    if (!filter || !filter->wants_rows)
        return HC_OK;
    size_t count = snapshot->schema.count;
    planner->tested = hc_arena_room(&snapshot->arena, count * sizeof(hc_table_column *));
    planner->tested_names = hc_arena_room(&snapshot->arena, count * sizeof *planner->tested_names);
    planner->bounds = hc_arena_room(&snapshot->arena, count * sizeof *planner->bounds);
    if (!planner->tested || !planner->tested_names || !planner->bounds)
        return hc_fail_no_memory(error);
    for (const hc_table_column *column = snapshot->schema.columns; count--; column++) {
        bool is_tested = false;
        for (size_t i = 0; i < filter->tested->count; i++)
            is_tested |= hc_loosely_equals(column->field.name, hc_view_of(filter->tested->items[i]));
        if (is_tested && !column->field.is_list) {
            planner->tested_names[planner->tested_count] = column->field.name;
            planner->tested[planner->tested_count++] = column;
        }
    }
    return HC_OK;
}

hc_status hc_planner_wants(hc_planner *planner, const hc_snapshot_file *file, bool *wanted, hc_error *error)
{
    *wanted = true;
    if (!planner->tested_count)
        return HC_OK;
    for (size_t i = 0; i < planner->tested_count; i++)
        for (size_t j = 0; j < file->constant_count; j++)
            if (file->constants[j].column == planner->tested[i])
                planner->bounds[i] = hc_bounds_of_constant(file->constants[j].value);
    const hc_folder_filter *filter = planner->search->filter;
    HC_TRY(filter->wants_rows(filter->context, planner->tested_names, planner->bounds, planner->tested_count, wanted,
                              error));
    planner->search->filtered |= !*wanted;
    memset(planner->bounds, 0, planner->tested_count * sizeof *planner->bounds);
    hc_arena_free(NULL, &planner->passing);
    return HC_OK;
}

static hc_status append_escaped(hc_buffer *text, hc_view part, hc_error *error)
{
    for (const uint8_t *byte = part.data; part.size--; byte++)
        HC_TRY(*byte < ' ' || strchr("%/=", *byte) ? hc_buffer_print(text, error, "%%%02X", *byte)
                                                   : hc_buffer_append(text, byte, 1, error));
    return HC_OK;
}

hc_status hc_planner_add_partition(hc_planner *planner, hc_view name, hc_view value, hc_error *error)
{
    hc_buffer *text = &planner->partition;
    HC_TRY(hc_buffer_append(text, "/", text->size > 0, error));
    HC_TRY(append_escaped(text, name, error));
    HC_TRY(hc_buffer_append(text, "=", 1, error));
    return append_escaped(text, value.data ? value : hc_view_of("__HIVE_DEFAULT_PARTITION__"), error);
}

hc_status hc_planner_add_file(hc_planner *planner, const char *path, uint64_t size, uint64_t changes,
                              const hc_snapshot_file *file, hc_error *error)
{
    hc_snapshot *snapshot = planner->snapshot;
    hc_snapshot_file *kept = HC_TRY_ALLOC(hc_arena_room(&snapshot->arena, sizeof *kept), error);
    *kept = *file;
    kept->snapshot = snapshot;
    char version[2 * sizeof changes + 1];
    snprintf(version, sizeof version, "%016" PRIx64, changes);
    hc_listed_file *listed;
    HC_TRY(hc_listing_add(planner->search->listing, path, version, &listed, error));
    listed->size = size;
    listed->found = true;
    listed->table = snapshot->folder;
    listed->in_snapshot = kept;
    return hc_arena_text(&snapshot->arena, hc_buffer_view(&planner->partition), &listed->partition, error);
}

void hc_planner_free(hc_planner *planner)
{
    hc_arena_free(NULL, &planner->passing);
    hc_buffer_free(&planner->partition);
    hc_buffer_free(&planner->text);
}
