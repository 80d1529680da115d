#include "engine/store/parts/forgotten.h"

#include <stdlib.h>
#include <xxhash.h>

typedef struct {
    uint8_t bytes[HC_MARK_SIZE];
} mark;

static mark mark_of(uint32_t tested_keys, hc_view key)
{
    uint64_t hash = 0;
    for (size_t i = 0; key.size; i++) {
        hc_view form = hc_key_take_part(&key);
        if (tested_keys >> i & 1)
            hash = XXH64(form.data, form.size, hash);
    }
    mark made;
    memcpy(made.bytes, &tested_keys, sizeof tested_keys);
    memcpy(made.bytes + sizeof tested_keys, &hash, sizeof hash);
    return made;
}

static int compare_marks(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(mark));
}

hc_status hc_add_mark(hc_buffer *marks, uint32_t tested_keys, hc_view key, hc_error *error)
{
    mark added = mark_of(tested_keys, key);
    return hc_buffer_append(marks, &added, sizeof added, error);
}

void hc_sort_marks(hc_buffer *marks)
{
    mark *items = (mark *)marks->data;
    size_t count = marks->size / sizeof(mark);
    if (!count)
        return;
    qsort(items, count, sizeof(mark), compare_marks);
    size_t kept = 1;
    for (size_t i = 1; i < count; i++)
        if (compare_marks(&items[kept - 1], &items[i]) != 0)
            items[kept++] = items[i];
    marks->size = kept * sizeof(mark);
}

bool hc_marks_are_valid(hc_view marks)
{
    bool are_valid = marks.size % sizeof(mark) == 0;
    for (size_t at = sizeof(mark); are_valid && at < marks.size; at += sizeof(mark))
        are_valid = compare_marks(marks.data + at - sizeof(mark), marks.data + at) < 0;
    return are_valid;
}

/* How many marks from the first have its keys. The steps double, since there may be very many. */
static size_t count_alike(const mark *first, size_t count)
{
    size_t alike = 1;
    for (size_t step = 1; step;) {
        bool reaches = alike + step <= count && memcmp(first, first + alike + step - 1, sizeof(uint32_t)) == 0;
        alike += reaches ? step : 0;
        step = reaches ? 2 * step : step / 2;
    }
    return alike;
}

static bool is_forgotten(hc_view marks, hc_view key)
{
    const mark *first = (const mark *)marks.data;
    for (size_t left = marks.size / sizeof(mark), alike; left; first += alike, left -= alike) {
        alike = count_alike(first, left);
        mark wanted = mark_of(hc_load_le32(first->bytes), key);
        if (bsearch(&wanted, first, alike, sizeof(mark), compare_marks))
            return true;
    }
    return false;
}

const hc_group *hc_find_forgotten(hc_view marks, const hc_sketches *sketches)
{
    for (size_t i = 0; marks.size && i < sketches->group_count; i++)
        if (is_forgotten(marks, hc_group_key(sketches, sketches->groups[i])))
            return sketches->groups[i];
    return NULL;
}

void hc_drop_forgotten(hc_view marks, hc_sketches *sketches)
{
    if (!marks.size || !sketches->keys.count)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < sketches->group_count; i++) {
        hc_group *group = sketches->groups[i];
        if (is_forgotten(marks, hc_group_key(sketches, group)))
            hc_group_clear(sketches, group);
        else
            sketches->groups[kept++] = group;
    }
    sketches->group_count = kept;
}
