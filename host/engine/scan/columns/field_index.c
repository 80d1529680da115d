#include "engine/scan/columns/field_index.h"

#include <stdlib.h>

typedef struct {
    uint64_t hash; /* first, since entries are sorted by it */
    size_t field;
} entry;

hc_status hc_field_index_build(hc_field_index *index, const hc_reader *reader, hc_error *error)
{
    size_t count = reader->field_count;
    HC_TRY(hc_buffer_reserve(&index->entries, count * sizeof(entry), error));
    HC_TRY(hc_buffer_reserve(&index->names, count * sizeof(hc_view), error));
    entry *entries = (entry *)index->entries.data;
    for (size_t i = 0; i < count; i++)
        entries[i] = (entry){hc_name_hash(reader->fields[i].name), i};
    qsort(entries, count, sizeof *entries, hc_order_of_uint64);
    for (size_t i = 0; i < count; i++)
        ((hc_view *)index->names.data)[i] = reader->fields[entries[i].field].name;
    index->count = count;
    return HC_OK;
}

void hc_field_index_free(hc_field_index *index)
{
    hc_buffer_free(&index->entries);
    hc_buffer_free(&index->names);
}

size_t hc_match_field(const hc_field_index *index, hc_view name, size_t *field)
{
    const entry *entries = (const entry *)index->entries.data;
    entry wanted = {hc_name_hash(name), 0};
    const entry *found = bsearch(&wanted, entries, index->count, sizeof wanted, hc_order_of_uint64);
    if (!found)
        return 0;
    size_t first = (size_t)(found - entries);
    size_t end = first;
    while (first && entries[first - 1].hash == wanted.hash)
        first--;
    while (end < index->count && entries[end].hash == wanted.hash)
        end++;
    size_t among = 0;
    size_t matches = hc_match_name(name, (const hc_view *)index->names.data + first, end - first, &among);
    *field = entries[first + among].field;
    return matches;
}
