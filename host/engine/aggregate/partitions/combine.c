#include "engine/aggregate/partitions/combine.h"

#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "base/counting_sort.h"
#include "engine/aggregate/codes/group_numbers.h"
#include "id/foreign/foreign.h"
#include "id/packed_uuid.h"
#include "sketch/runs/run.h"
#include "sketch/sets/compact_set.h"

enum {
    GROUPS_AHEAD = 8,
    MOST_CACHED_BYTES = 512 << 10 /* a larger sketch misses the cache however many IDs come at once */
};

struct hc_combiner {
    hc_sketches *sketches;
    const hc_group_codes *codes;
    hc_isa isa;
    uint64_t hashed;

    hc_group_numbers numbers; /* a group's number is its place in the partition */
    hc_buffer ends;           /* for each cell: its number of items, then where they start, then where they end */
    hc_buffer counters;       /* those that have come in a record each */
    hc_buffer cells;          /* of those */
    hc_buffer others;         /* the other records, each with its cell's number in place of the code */
    hc_buffer hashes;
    hc_buffer forms;
    hc_buffer keys; /* of the groups, in the last combining */
    hc_buffer key_ends;
    hc_set_builder builder;
};

#define BUFFERS_OF(combiner)                                                                                    \
    {                                                                                                           \
        &(combiner)->ends, &(combiner)->counters, &(combiner)->cells, &(combiner)->hashes, &(combiner)->others, \
            &(combiner)->forms, &(combiner)->keys, &(combiner)->key_ends                                        \
    }

hc_status hc_combiner_create(hc_sketches *sketches, const hc_group_codes *codes, hc_isa isa, hc_combiner **combiner,
                             hc_error *error)
{
    hc_combiner *made = HC_TRY_ALLOC(*combiner = calloc(1, sizeof *made), error);
    made->sketches = sketches;
    made->codes = codes;
    made->isa = isa;
    made->numbers.pool = sketches->budget.pool;
    hc_buffer *const buffers[] = BUFFERS_OF(made);
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        buffers[i]->pool = sketches->budget.pool;
    hc_set_builder_init(&made->builder, &sketches->shape);
    return HC_OK;
}

void hc_combiner_destroy(hc_combiner *combiner)
{
    if (!combiner)
        return;
    hc_buffer *const buffers[] = BUFFERS_OF(combiner);
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        hc_buffer_free(buffers[i]);
    hc_group_numbers_free(&combiner->numbers);
    free(combiner);
}

uint64_t hc_combiner_hashed(const hc_combiner *combiner)
{
    return combiner->hashed;
}

void hc_partition_groups_free(hc_sketches *sketches, hc_partition_groups *partition)
{
    hc_group_list_free(sketches, &partition->groups);
    hc_budget_give_back(&sketches->budget, partition->charged);
    hc_buffer_free(&partition->codes);
    hc_buffer_free(&partition->rows);
    *partition = (hc_partition_groups){0};
}

static hc_status number_known_groups(hc_combiner *self, const hc_partition_groups *partition, hc_error *error)
{
    hc_group_numbers_clear(&self->numbers);
    self->ends.size = self->counters.size = self->cells.size = self->others.size = 0;
    HC_TRY(hc_buffer_reserve(&self->cells, partition->count * sizeof(uint32_t), error));
    return hc_number_groups(&self->numbers, hc_partition_codes(partition), partition->count,
                            (uint32_t *)self->cells.data, error);
}

typedef struct {
    size_t count;
    uint64_t codes[HC_MOST_IN_BLOCK];
    uint32_t groups[HC_MOST_IN_BLOCK];
} numbered_block;

static hc_status number_block(hc_combiner *self, hc_block *block, numbered_block *numbered, hc_error *error)
{
    for (size_t at = 0; block->next && at < HC_MOST_IN_BLOCK * sizeof(hc_record); at += HC_CACHE_LINE)
        __builtin_prefetch((const uint8_t *)block->next + at);
    uint64_t group_mask = UINT64_MAX << self->codes->cell_bits;
    size_t count = 0;
    for (hc_record *record = block->records; hc_block_holds(block, record); record = hc_next_record(record))
        numbered->codes[count++] = record->code & group_mask;
    numbered->count = count;
    return hc_number_groups(&self->numbers, numbered->codes, count, numbered->groups, error);
}

/* Of one of the other records. */
static size_t cell_number(const hc_record *record)
{
    return record->code >> HC_KIND_BITS;
}

static hc_status take_block(hc_combiner *self, hc_block *block, hc_error *error)
{
    numbered_block numbered;
    HC_TRY(number_block(self, block, &numbered, error));
    size_t columns = self->sketches->columns.count;
    if (self->numbers.count * columns > UINT32_MAX)
        return hc_fail(error, HC_OUT_OF_MEMORY, "there are too many groups for so many columns");
    HC_TRY(hc_buffer_reserve(&self->counters, self->counters.size + numbered.count * sizeof(uint64_t), error));
    HC_TRY(hc_buffer_reserve(&self->cells, self->cells.size + numbered.count * sizeof(uint32_t), error));
    uint64_t *counters = (uint64_t *)(self->counters.data + self->counters.size);
    uint32_t *cells = (uint32_t *)(self->cells.data + self->cells.size);
    uint64_t cell_mask = (UINT64_C(1) << self->codes->cell_bits) - 1;
    size_t taken = 0;
    hc_record *record = block->records;
    for (size_t i = 0; i < numbered.count; i++, record = hc_next_record(record)) {
        size_t cell = numbered.groups[i] * columns + ((record->code & cell_mask) >> HC_KIND_BITS);
        if (__builtin_expect(hc_kind_of_code(record->code) == HC_RECORD_COUNTER, 1)) {
            cells[taken] = (uint32_t)cell;
            counters[taken++] = record->value;
            continue;
        }
        record->code = cell << HC_KIND_BITS | hc_kind_of_code(record->code);
        HC_TRY(hc_buffer_append(&self->others, &record, sizeof(hc_record *), error));
    }
    self->counters.size += taken * sizeof *counters;
    self->cells.size += taken * sizeof *cells;
    return HC_OK;
}

/* Each group has its code, and a pointer or a sum. */
static hc_status keep_codes(hc_combiner *self, hc_partition_groups *partition, hc_error *error)
{
    size_t added = self->numbers.count - partition->count;
    if (!added)
        return HC_OK;
    HC_TRY(hc_budget_take(&self->sketches->budget, 2 * added * sizeof(uint64_t), error));
    partition->charged += 2 * added * sizeof(uint64_t);
    partition->codes.pool = partition->rows.pool = self->sketches->budget.pool;
    HC_TRY(
        hc_buffer_append(&partition->codes, self->numbers.codes + partition->count, added * sizeof(uint64_t), error));
    partition->count += added;
    return HC_OK;
}

static hc_status sum_rows(hc_combiner *self, hc_partition_groups *partition, hc_block *blocks, hc_error *error)
{
    HC_TRY(hc_buffer_append(&self->ends, partition->rows.data, partition->rows.size, error));
    for (hc_block *block = blocks; block; block = block->next) {
        numbered_block numbered;
        HC_TRY(number_block(self, block, &numbered, error));
        HC_TRY(hc_buffer_extend_with_zeros(&self->ends, self->numbers.count * sizeof(uint64_t), error));
        uint64_t *sums = (uint64_t *)self->ends.data;
        for (size_t i = 0; i < numbered.count; i++)
            sums[numbered.groups[i]] += block->records[i].value;
    }
    HC_TRY(keep_codes(self, partition, error));
    partition->size = partition->charged;
    partition->rows.size = 0;
    return hc_buffer_append(&partition->rows, self->ends.data, self->ends.size, error);
}

static hc_status sort_and_hash(hc_combiner *self, size_t cells, hc_error *error)
{
    HC_TRY(hc_buffer_extend_with_zeros(&self->ends, cells * sizeof(size_t), error));
    size_t *next = (size_t *)self->ends.data;
    hc_sort_key by_cell = {(const uint32_t *)self->cells.data};
    size_t count = self->counters.size / sizeof(uint64_t);
    hc_record *const *others = (hc_record *const *)self->others.data;
    size_t other_count = self->others.size / sizeof(hc_record *);
    hc_count_buckets(by_cell, NULL, count, next);
    for (size_t i = 0; i < other_count; i++)
        if (hc_record_holds(others[i], HC_CONTENT_COUNTERS))
            next[cell_number(others[i])] += hc_record_bytes(others[i]).size / sizeof(uint64_t);
    size_t total = hc_sizes_to_starts(next, cells);
    HC_TRY(hc_buffer_reserve(&self->hashes, total * sizeof(uint64_t), error));
    uint64_t *sorted = (uint64_t *)self->hashes.data;
    hc_move_to_buckets(by_cell, self->counters.data, count, next, sorted);
    for (size_t i = 0; total > count && i < other_count; i++)
        if (hc_record_holds(others[i], HC_CONTENT_COUNTERS)) {
            hc_view run = hc_record_bytes(others[i]);
            memcpy(sorted + next[cell_number(others[i])], run.data, run.size);
            next[cell_number(others[i])] += run.size / sizeof *sorted;
        }
    /* Under another system's profile, the counter is the finished hash. */
    if (self->sketches->shape.profile == HC_HASH_PHILOX)
        hc_hash_counters(self->isa, sorted, total, self->sketches->shape.seed, sorted);
    self->hashed += total;
    return HC_OK;
}

static size_t drop_no_ids(uint64_t *hashes, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        hashes[kept] = hashes[i];
        kept += hashes[i] != HC_DATASKETCHES_NO_ID;
    }
    return kept;
}

static size_t cached_size(const hc_shape *shape, const hc_sketch *sketch)
{
    size_t size = hc_is_compact(sketch) ? 0 : hc_sketch_size(shape, sketch);
    return HC_MIN(size, MOST_CACHED_BYTES);
}

static hc_status add_hashes(hc_combiner *self, hc_partition_groups *partition, hc_group *group, size_t first_cell,
                            bool spills, hc_error *error)
{
    const hc_shape *shape = &self->sketches->shape;
    const size_t *ends = (const size_t *)self->ends.data + first_cell;
    size_t start = first_cell ? ends[-1] : 0;
    for (size_t column = 0; column < self->sketches->columns.count; start = ends[column++]) {
        hc_sketch *sketch = &group->cells[column].sketch;
        uint64_t *hashes = (uint64_t *)self->hashes.data + start;
        size_t count = ends[column] - start;
        group->cells[column].values += count;
        if (shape->profile == HC_HASH_DATASKETCHES)
            count = drop_no_ids(hashes, count);
        /* A list that is about to be spilled would leave a gap in the arena. */
        if (spills && hc_sketch_size(shape, sketch) + count * sizeof *hashes >= HC_LEAST_SPILLED) {
            HC_TRY(hc_sketch_spill(shape, sketch, error));
            HC_TRY(hc_hash_set_own(shape->budget, sketch, error));
            HC_TRY(hc_sketch_add(shape, sketch, hashes, count, error));
        } else {
            HC_TRY(
                hc_sketch_add_compactly(shape, sketch, hashes, count, &self->builder, &partition->groups.arena, error));
        }
        partition->size += cached_size(shape, sketch);
    }
    return HC_OK;
}

/* All before any is copied: a read of bytes that were just written in parts would wait for them to reach the cache. */
static hc_status spell_keys(hc_combiner *self, const hc_partition_groups *partition, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&self->key_ends, (partition->count + 1) * sizeof(size_t), error));
    size_t *ends = (size_t *)self->key_ends.data;
    ends[0] = self->keys.size = 0;
    HC_TRY(hc_buffer_reserve(&self->keys, 0, error));
    for (size_t i = 0; i < partition->count; i++) {
        hc_prefetch_keys_of_codes(self->codes, hc_partition_codes(partition) + i, partition->count - i);
        HC_TRY(hc_append_key_of_code(self->codes, hc_partition_codes(partition)[i], &self->keys, error));
        ends[i + 1] = self->keys.size;
    }
    return HC_OK;
}

static hc_status rewrite_groups(hc_combiner *self, hc_partition_groups *partition, hc_combining how, hc_error *error)
{
    hc_group_list *list = &partition->groups;
    size_t columns = self->sketches->columns.count;
    size_t old_count = hc_group_list_count(list);
    HC_TRY(hc_buffer_reserve(&list->pointers, partition->count * sizeof(hc_group *), error));
    if (how.is_last)
        HC_TRY(spell_keys(self, partition, error));
    const size_t *ends = (const size_t *)self->key_ends.data;
    hc_group **groups = hc_group_list_items(list);
    for (size_t i = 0; i < partition->count; i++) {
        if (i + GROUPS_AHEAD < old_count)
            hc_group_prefetch(self->sketches, groups[i + GROUPS_AHEAD]);
        hc_view key = how.is_last ? (hc_view){self->keys.data + ends[i], ends[i + 1] - ends[i]} : (hc_view){0};
        hc_group *group;
        HC_TRY(hc_group_create(self->sketches, &list->arena, key, &group, error));
        for (size_t column = 0; i < old_count && column < columns; column++)
            group->cells[column] = groups[i]->cells[column];
        groups[i] = group;
        list->pointers.size += i < old_count ? 0 : sizeof(hc_group *);
        HC_TRY(add_hashes(self, partition, group, i * columns, how.spills, error));
    }
    return HC_OK;
}

static hc_cell *cell_of(const hc_combiner *self, const hc_partition_groups *partition, size_t number)
{
    size_t columns = self->sketches->columns.count;
    return &hc_group_list_items(&partition->groups)[number / columns]->cells[number % columns];
}

/* Sorted by cell like the counters, since a table of texts is fast only on many at once. */
static hc_status add_forms(hc_combiner *self, hc_partition_groups *partition, hc_record *const *records, size_t count,
                           hc_error *error)
{
    const hc_shape *shape = &self->sketches->shape;
    size_t cells = partition->count * self->sketches->columns.count;
    size_t *next = memset(self->ends.data, 0, cells * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[cell_number(records[i])]++;
    hc_sizes_to_starts(next, cells);
    HC_TRY(hc_buffer_reserve(&self->forms, count * sizeof(hc_view), error));
    hc_view *forms = (hc_view *)self->forms.data;
    for (size_t i = 0; i < count; i++)
        forms[next[cell_number(records[i])]++] = hc_record_bytes(records[i]);
    for (size_t number = 0, start = 0; number < cells; start = next[number++]) {
        if (next[number] == start)
            continue;
        hc_cell *cell = cell_of(self, partition, number);
        cell->values += next[number] - start;
        partition->size -= cached_size(shape, &cell->sketch);
        HC_TRY(hc_sketch_add_forms(shape, &cell->sketch, forms + start, next[number] - start, error));
        partition->size += cached_size(shape, &cell->sketch);
    }
    return HC_OK;
}

static hc_status add_other_records(hc_combiner *self, hc_partition_groups *partition, hc_error *error)
{
    const hc_shape *shape = &self->sketches->shape;
    hc_record **records = (hc_record **)self->others.data;
    size_t form_count = 0;
    for (size_t i = 0; i < self->others.size / sizeof(hc_record *); i++) {
        hc_record *record = records[i];
        if (hc_record_holds(record, HC_CONTENT_COUNTERS))
            continue;
        if (hc_record_holds(record, HC_CONTENT_FORM)) {
            records[form_count++] = record;
            continue;
        }
        hc_cell *cell = cell_of(self, partition, cell_number(record));
        if (hc_kind_of_code(record->code) == HC_RECORD_NULLS) {
            cell->nulls += record->value;
            continue;
        }
        partition->size -= cached_size(shape, &cell->sketch);
        if (hc_record_holds(record, HC_CONTENT_UUIDS)) {
            cell->values += hc_record_bytes(record).size / sizeof(hc_packed_uuid);
            HC_TRY(hc_piece_add_uuids(shape, &cell->sketch, hc_record_bytes(record), error));
        } else {
            HC_TRY(hc_cell_absorb(shape, cell, (hc_cell *)(record + 1), error));
        }
        partition->size += cached_size(shape, &cell->sketch);
    }
    return form_count ? add_forms(self, partition, records, form_count, error) : HC_OK;
}

static hc_status spill_cells(hc_combiner *self, hc_partition_groups *partition, hc_error *error)
{
    for (size_t number = 0; number < partition->count * self->sketches->columns.count; number++)
        HC_TRY(hc_sketch_spill(&self->sketches->shape, &cell_of(self, partition, number)->sketch, error));
    partition->size = partition->groups.arena.size;
    return HC_OK;
}

hc_status hc_combine(hc_combiner *combiner, hc_partition_groups *partition, hc_block *blocks, hc_combining how,
                     hc_error *error)
{
    HC_TRY(number_known_groups(combiner, partition, error));
    if (!combiner->sketches->columns.count)
        return sum_rows(combiner, partition, blocks, error);
    for (hc_block *block = blocks; block; block = block->next)
        HC_TRY(take_block(combiner, block, error));
    HC_TRY(keep_codes(combiner, partition, error));
    HC_TRY(sort_and_hash(combiner, partition->count * combiner->sketches->columns.count, error));
    hc_arena old = partition->groups.arena;
    partition->groups.arena = (hc_arena){0};
    partition->size = 0;
    hc_status status = rewrite_groups(combiner, partition, how, error);
    if (status != HC_OK) {
        /* Some groups still lie in it. */
        hc_arena_adopt(&partition->groups.arena, &old);
        return status;
    }
    hc_arena_free(&combiner->sketches->budget, &old);
    partition->size += partition->groups.arena.size;
    HC_TRY(add_other_records(combiner, partition, error));
    return how.spills ? spill_cells(combiner, partition, error) : HC_OK;
}
