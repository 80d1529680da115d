#include "engine/aggregate/device_groups.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "engine/aggregate/codes/group_numbers.h"
#include "input/batch.h"

_Static_assert(HC_NO_GROUP == UINT32_MAX, "a decoder passes over the rows that are in no group");

enum {
    MOST_FEW_TARGETS = 1 << 16, /* about what a GPU's pool holds; the host adds the hashes of any more */
    MEMORY_SHARE = 8,           /* the host may keep a sketch of its own for each target too */
    CHANNEL_BYTES_PER_TARGET = 64
};

typedef struct {
    hc_group_numbers table;
    size_t charged; /* for the channel's own lists */
    uint64_t codes[HC_BATCH_ROWS];
    uint32_t numbers[HC_BATCH_ROWS];
    uint32_t numbers_of_pairs[HC_BATCH_ROWS];
} thread_groups;

struct hc_device_groups {
    hc_sketches *sketches;
    thread_groups **threads; /* each made on first use */
    atomic_size_t target_count;
    size_t most_few;

    hc_lock lock; /* guards the rest */
    hc_group_numbers table;
    hc_buffer targets; /* by those numbers: a pointer to the group's, one for each metric */
    hc_arena arena;
};

hc_status hc_device_groups_create(hc_sketches *sketches, hc_device_groups **groups, hc_error *error)
{
    hc_device_groups *made = HC_TRY_ALLOC(*groups = calloc(1, sizeof *made), error);
    uint64_t full_size = hc_kind_full_size(sketches->shape.kind, sketches->shape.precision);
    made->sketches = sketches;
    made->most_few = HC_MIN(MOST_FEW_TARGETS, sketches->budget.limit / MEMORY_SHARE / HC_MAX(full_size, 1));
    made->table.budget = &sketches->budget;
    made->threads = calloc(sketches->threads, sizeof(thread_groups *));
    return made->threads ? HC_OK : hc_fail_no_memory(error);
}

static size_t group_count(const hc_device_groups *groups)
{
    return groups->targets.size / sizeof(hc_target *);
}

static hc_target *targets_of(const hc_device_groups *groups, size_t number)
{
    return ((hc_target **)groups->targets.data)[number];
}

void hc_device_groups_destroy(hc_device_groups *groups)
{
    if (!groups)
        return;
    hc_sketches *sketches = groups->sketches;
    for (size_t number = 0; number < group_count(groups); number++)
        for (size_t metric = 0; metric < sketches->columns.count; metric++)
            hc_sketch_free(&sketches->shape, &targets_of(groups, number)[metric].sketch);
    for (size_t i = 0; groups->threads && i < sketches->threads; i++) {
        thread_groups *own = groups->threads[i];
        if (own) {
            hc_group_numbers_free(&own->table);
            hc_budget_give_back(&sketches->budget, own->charged);
        }
        free(own);
    }
    hc_group_numbers_free(&groups->table);
    hc_buffer_free(&groups->targets);
    hc_arena_free(&sketches->budget, &groups->arena);
    free(groups->threads);
    free(groups);
}

/* With the lock held. */
static hc_status give_targets(hc_device_groups *groups, hc_channel *channel, uint64_t code, hc_error *error)
{
    size_t metrics = groups->sketches->columns.count;
    uint32_t number;
    HC_TRY(hc_number_groups(&groups->table, &code, 1, &number, error));
    while (group_count(groups) <= number) {
        void *made;
        HC_TRY(hc_arena_alloc(&groups->sketches->budget, &groups->arena, metrics * sizeof(hc_target), &made, error));
        HC_TRY(hc_buffer_append(&groups->targets, &made, sizeof made, error));
    }
    for (size_t metric = 0; metric < metrics; metric++)
        HC_TRY(channel->add_target(channel, &targets_of(groups, number)[metric], error));
    return HC_OK;
}

static hc_status introduce_groups(hc_device_groups *groups, thread_groups *own, hc_channel *channel, size_t first,
                                  hc_error *error)
{
    size_t metrics = groups->sketches->columns.count;
    size_t size = (own->table.count - first) * metrics * CHANNEL_BYTES_PER_TARGET;
    HC_TRY(hc_budget_take(&groups->sketches->budget, size, error));
    own->charged += size;
    hc_status status = HC_OK;
    hc_lock_acquire(&groups->lock);
    for (size_t number = first; status == HC_OK && number < own->table.count; number++)
        status = give_targets(groups, channel, own->table.codes[number], error);
    groups->target_count = group_count(groups) * metrics;
    hc_lock_release(&groups->lock);
    return status;
}

static hc_status find_own(hc_device_groups *groups, size_t thread, thread_groups **own, hc_error *error)
{
    *own = groups->threads[thread];
    if (*own)
        return HC_OK;
    groups->threads[thread] = *own = calloc(1, sizeof **own);
    if (!*own)
        return hc_fail_no_memory(error);
    (*own)->table.budget = &groups->sketches->budget;
    return HC_OK;
}

static hc_status number_codes(hc_device_groups *groups, thread_groups *own, hc_channel *channel, const uint64_t *codes,
                              size_t count, uint32_t *numbers, hc_error *error)
{
    size_t known = own->table.count;
    HC_TRY(hc_number_groups(&own->table, codes, count, numbers, error));
    return own->table.count > known ? introduce_groups(groups, own, channel, known, error) : HC_OK;
}

hc_status hc_device_groups_number(hc_device_groups *groups, size_t thread, hc_channel *channel, const uint64_t *codes,
                                  size_t count, const uint32_t **numbers, hc_error *error)
{
    thread_groups *own;
    HC_TRY(find_own(groups, thread, &own, error));
    *numbers = own->numbers;
    return number_codes(groups, own, channel, codes, count, own->numbers, error);
}

hc_status hc_device_groups_add(hc_device_groups *groups, size_t thread, hc_channel *channel, const uint64_t *codes,
                               const void *counters, size_t count, hc_error *error)
{
    thread_groups *own;
    HC_TRY(find_own(groups, thread, &own, error));
    uint64_t cell_mask = (UINT64_C(1) << hc_cell_bits(groups->sketches->columns.count)) - 1;
    for (size_t i = 0; i < count; i++)
        own->codes[i] = codes[i] & ~cell_mask;
    hc_row_groups rows = {.metric = (uint32_t)((codes[0] & cell_mask) >> HC_KIND_BITS),
                          .groups = own->numbers_of_pairs};
    HC_TRY(number_codes(groups, own, channel, own->codes, count, own->numbers_of_pairs, error));
    return channel->add_pairs(channel, rows, counters, count, error);
}

bool hc_device_groups_are_few(const hc_device_groups *groups)
{
    return groups->target_count <= groups->most_few;
}

hc_status hc_device_groups_hand_in(hc_device_groups *groups, hc_scatter *scatter, hc_error *error)
{
    for (size_t number = 0; number < group_count(groups); number++)
        for (size_t metric = 0; metric < groups->sketches->columns.count; metric++) {
            hc_target *target = &targets_of(groups, number)[metric];
            uint64_t code = hc_cell_code(groups->table.codes[number], metric);
            HC_TRY(hc_scatter_sketch(scatter, code, &target->sketch, target->values, error));
            if (target->nulls)
                HC_TRY(hc_scatter_rows(scatter, &(uint64_t){code | HC_RECORD_NULLS}, &target->nulls, 1, error));
        }
    return hc_scatter_flush(scatter, error);
}
