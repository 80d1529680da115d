#include "engine/scan/columns/compaction.h"

#include "engine/scan/filter/selection.h"

hc_status hc_compact(hc_isa isa, hc_compaction *memory, const uint8_t *selected, size_t rows, size_t count,
                     hc_column *column, hc_error *error)
{
    uint8_t selected_values[HC_BATCH_ROWS + HC_PADDING];
    if (column->present < rows) {
        HC_TRY(hc_buffer_reserve(&memory->valid, count, error));
        hc_keep_selected(isa, column->valid, 1, selected, rows, memory->valid.data);
        hc_keep_selected(isa, selected, 1, column->valid, rows, selected_values);
        selected = selected_values;
    }
    size_t width = column->indices ? sizeof *column->indices : column->values.type.width;
    HC_TRY(hc_buffer_reserve(&memory->items, count * width, error));
    const void *items = column->indices ? (const void *)column->indices : column->values.data;
    column->present = hc_keep_selected(isa, items, width, selected, column->present, memory->items.data);
    column->valid = column->present < count ? memory->valid.data : NULL;
    column->faults = NULL;
    if (column->indices)
        column->indices = (const uint32_t *)memory->items.data;
    else
        column->values = (hc_values){column->values.type, memory->items.data, column->present};
    return HC_OK;
}

void hc_compaction_free(hc_compaction *memory)
{
    hc_buffer_free(&memory->items);
    hc_buffer_free(&memory->valid);
}

/* In whole blocks, which compilers turn into vector code. */
size_t hc_intersect(uint8_t *restrict selected, const uint8_t *restrict others, size_t rows)
{
    size_t count = 0;
    memset(selected + rows, 0, HC_PADDING);
    for (size_t block = 0; block < rows; block += HC_PADDING) {
        uint8_t in_block = 0;
        for (size_t i = 0; i < HC_PADDING; i++)
            in_block += selected[block + i] &= others[block + i];
        count += in_block;
    }
    return count;
}
