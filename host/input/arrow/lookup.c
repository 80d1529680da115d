#include "input/arrow/lookup.h"

#include <stdlib.h>

/* Elements whose keys are compared together. */
typedef struct hc_arrow_key_block {
    size_t count;
    int64_t elements[HC_BATCH_ROWS];
    int64_t list[HC_BATCH_ROWS]; /* the same, on their way down to the keys' leaf */
    uint32_t rows[HC_BATCH_ROWS];
    uint8_t valid[HC_BATCH_ROWS + HC_PADDING];
    uint8_t matches[HC_BATCH_ROWS];
    int64_t found[HC_BATCH_ROWS]; /* for each row */
    uint8_t has_list[HC_BATCH_ROWS + HC_PADDING];
} key_block;

/* The level of its one list; or SIZE_MAX. */
static size_t list_level(const hc_arrow_leaf *leaf)
{
    size_t found = SIZE_MAX;
    for (size_t i = 0; leaf->levels[i].layout < HC_ARROW_NULLS; i++) {
        if (leaf->levels[i].layout >= HC_ARROW_LIST && found != SIZE_MAX)
            return SIZE_MAX;
        found = leaf->levels[i].layout >= HC_ARROW_LIST ? i : found;
    }
    return found;
}

const char *hc_arrow_lookup_fault(const hc_arrow_leaf *keys, const hc_arrow_leaf *values)
{
    if (keys->fault)
        return keys->fault;
    size_t level = list_level(keys);
    bool is_one_list = level != SIZE_MAX && level == list_level(values);
    for (size_t i = 0; is_one_list && i < level; i++)
        is_one_list = keys->levels[i].child == values->levels[i].child;
    return is_one_list ? hc_lookup_fault(keys->type) : HC_NESTED_LOOKUP;
}

static hc_status match_block(hc_arrow_lookup *lookup, hc_arrow_picks keys, hc_error *error)
{
    key_block *block = lookup->block;
    size_t count = keys.count = block->count;
    keys.list = memcpy(block->list, block->elements, count * sizeof *block->list);
    block->count = 0;
    HC_TRY(hc_arrow_descend(&keys, error));
    hc_arrow_drop_nulls(&keys, block->valid);
    hc_values values;
    HC_TRY(hc_arrow_gather(&lookup->gatherer, &keys, lookup->keys->type, &values, error));
    hc_match_keys(&values, lookup->wanted, block->matches);
    for (size_t i = 0, place = 0; i < count; place += block->valid[i++])
        if (block->valid[i] && block->matches[place] && block->found[block->rows[i]] == HC_ARROW_NULL)
            block->found[block->rows[i]] = block->elements[i];
    return HC_OK;
}

/* `lists` are those of the rows that have one. */
static hc_status find_elements(hc_arrow_lookup *lookup, const hc_arrow_picks *lists, size_t rows, hc_arrow_picks keys,
                               hc_error *error)
{
    key_block *block = lookup->block;
    block->count = 0;
    for (size_t row = 0, list = 0; row < rows; row++) {
        int64_t next = 0;
        int64_t end = 0;
        block->found[row] = HC_ARROW_NULL;
        if (lists->count == rows || block->has_list[row])
            HC_TRY(hc_arrow_list_range(lists, list++, &next, &end, error));
        for (; next < end; next++) {
            block->elements[block->count] = next;
            block->rows[block->count++] = (uint32_t)row;
            if (block->count == HC_BATCH_ROWS)
                HC_TRY(match_block(lookup, keys, error));
        }
    }
    return block->count ? match_block(lookup, keys, error) : HC_OK;
}

hc_status hc_arrow_look_up(hc_arrow_lookup *lookup, const hc_arrow_leaf *values, hc_arrow_picks *picks, hc_error *error)
{
    if (!lookup->block && !(lookup->block = malloc(sizeof *lookup->block)))
        return hc_fail_no_memory(error);
    size_t rows = picks->count;
    HC_TRY(hc_arrow_descend(picks, error));
    hc_arrow_drop_nulls(picks, lookup->block->has_list);
    const struct ArrowArray *elements = picks->array->children[0];
    size_t level = (size_t)(picks->level - values->levels) + 1;
    hc_arrow_picks keys = {.array = elements, .level = &lookup->keys->levels[level], .listed = true};
    HC_TRY(find_elements(lookup, picks, rows, keys, error));
    *picks = (hc_arrow_picks){.array = elements,
                              .level = &values->levels[level],
                              .count = rows,
                              .listed = true,
                              .list = memcpy(picks->list, lookup->block->found, rows * sizeof *picks->list)};
    return HC_OK;
}

void hc_arrow_lookup_free(hc_arrow_lookup *lookup)
{
    hc_arrow_gatherer_free(&lookup->gatherer);
    free(lookup->block);
}
