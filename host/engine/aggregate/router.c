#include "engine/aggregate/router.h"

#include <stdlib.h>

#include "backend/cpu/philox.h"
#include "base/counting_sort.h"

/* Not HC_SPREAD: the tables within a piece go by that. */
#define PIECE_SPREAD UINT64_C(0xd6e8feb86659fd93)

enum {
    PIECES_PER_THREAD = 16 /* enough that threads seldom want the same */
};

hc_status hc_router_create(const hc_sketches *sketches, const hc_scatter *scatter, hc_channel *channel,
                           hc_device_groups *device, hc_router **router, hc_error *error)
{
    hc_router *made = HC_TRY_ALLOC(*router = calloc(1, sizeof *made), error);
    made->scatter = *scatter;
    made->channel = channel;
    made->device = device;
    if (!device && !sketches->keys.count && sketches->shape.kind == HC_KIND_EXACT)
        made->pieces = HC_MIN(PIECES_PER_THREAD * sketches->threads, HC_PARTITIONS);
    made->sort = hc_row_sort_start(sketches, &made->scatter);
    return HC_OK;
}

void hc_router_destroy(hc_router *router)
{
    if (!router)
        return;
    hc_scatter_free(&router->scatter);
    hc_row_sort_free(&router->sort);
    free(router);
}

/* The top 32 bits of a product are a fraction of 1, which is scaled to the number of pieces. */
static uint64_t piece_of(uint64_t id, uint64_t pieces)
{
    return (id * PIECE_SPREAD >> 32) * pieces >> 32;
}

/* A piece's number stands where a group's code would. */
static uint64_t piece_code(uint64_t id, uint64_t pieces, unsigned cell_bits)
{
    return piece_of(id, pieces) << cell_bits;
}

static hc_status add_on_device(hc_router *router, const uint64_t *codes, const uint8_t *values, size_t count,
                               hc_error *error)
{
    size_t kept = 0;
    for (size_t row = 0; row < count; row++, values += sizeof(uint64_t)) {
        if (hc_kind_of_code(codes[row]) == HC_RECORD_NULLS) {
            HC_TRY(hc_scatter_rows(&router->scatter, &codes[row], values, 1, error));
            continue;
        }
        router->codes[kept] = codes[row];
        router->counters[kept++] = hc_load_le64(values);
    }
    return kept ? hc_device_groups_add(router->device, router->scatter.thread, router->channel, router->codes,
                                       router->counters, kept, error)
                : HC_OK;
}

static hc_status split_into_pieces(hc_router *router, uint64_t code, const uint8_t *counters, size_t count,
                                   hc_error *error)
{
    uint32_t *pieces = (uint32_t *)router->codes;
    uint64_t piece_count = router->pieces;
    for (size_t row = 0; row < count; row++) {
        hc_prefetch_counters(counters + row * sizeof(uint64_t));
        pieces[row] = (uint32_t)piece_of(hc_load_le64(counters + row * sizeof(uint64_t)), piece_count);
    }
    size_t ends[HC_PARTITIONS] = {0};
    hc_count_buckets((hc_sort_key){pieces}, NULL, count, ends);
    hc_sizes_to_starts(ends, piece_count);
    hc_move_to_buckets((hc_sort_key){pieces}, counters, count, ends, router->counters);
    for (size_t piece = 0, start = 0; piece < piece_count; start = ends[piece++])
        HC_TRY(hc_scatter_run(&router->scatter, code | piece << router->scatter.cell_bits, router->counters + start,
                              ends[piece] - start, error));
    return HC_OK;
}

hc_status hc_router_add(hc_router *router, hc_row_codes cells, const void *values, size_t count, hc_error *error)
{
    if (router->device)
        return add_on_device(router, hc_spell_out(cells, count, router->codes), values, count, error);
    if (cells.is_constant)
        return router->pieces ? split_into_pieces(router, cells.codes[0], values, count, error)
                              : hc_scatter_run(&router->scatter, cells.codes[0], values, count, error);
    if (router->pieces || router->sort.rows_to_pass_by)
        cells = (hc_row_codes){hc_spell_out(cells, count, router->codes)};
    if (!router->pieces)
        return hc_row_sort_add(&router->sort, cells, values, count, error);
    unsigned cell_bits = router->scatter.cell_bits;
    uint64_t pieces = router->pieces;
    for (size_t row = 0; row < count; row++)
        router->codes[row] =
            cells.codes[row] |
            piece_code(hc_load_le64((const uint8_t *)values + row * sizeof(uint64_t)), pieces, cell_bits);
    return hc_row_sort_add(&router->sort, (hc_row_codes){router->codes}, values, count, error);
}

/* Its start, middle and end. Forms that differ only elsewhere share a piece, which is only slower. */
static uint64_t sample_of(hc_view form)
{
    if (form.size < sizeof(uint64_t))
        return hc_load_be64(form.data) >> 8 * (sizeof(uint64_t) - form.size);
    size_t last = form.size - sizeof(uint64_t);
    uint64_t sample = (hc_load_le64(form.data) * HC_SPREAD + hc_load_le64(form.data + last / 2)) * HC_SPREAD +
                      hc_load_le64(form.data + last);
    return sample ^ sample >> 32;
}

hc_status hc_router_add_forms(hc_router *router, hc_staged_forms *forms, hc_error *error)
{
    const hc_view *views = hc_staged_views(forms);
    for (size_t i = 0; i < forms->count; i++) {
        uint64_t code = hc_staged_place(forms, i);
        if (router->pieces)
            code |= piece_code(sample_of(views[i]), router->pieces, router->scatter.cell_bits);
        HC_TRY(hc_scatter_form(&router->scatter, code, views[i], error));
    }
    hc_staged_forms_clear(forms);
    return HC_OK;
}

hc_status hc_router_add_uuids(hc_router *router, uint64_t code, const hc_packed_uuid *uuids, size_t count,
                              hc_error *error)
{
    size_t ends[HC_PARTITIONS] = {0};
    uint32_t *places = (uint32_t *)router->codes;
    uint64_t piece_count = router->pieces;
    for (size_t i = 0; i < count; i++)
        places[i] = (uint32_t)piece_of(uuids[i].words[0] * HC_SPREAD + uuids[i].words[1], piece_count);
    hc_count_buckets((hc_sort_key){places}, NULL, count, ends);
    hc_sizes_to_starts(ends, piece_count);
    /* In two passes, for the reason that base/counting_sort.h gives. */
    for (size_t i = 0; i < count; i++)
        places[i] = (uint32_t)ends[places[i]]++;
    for (size_t i = 0; i < count; i++)
        router->uuids[places[i]] = uuids[i];
    for (size_t piece = 0, start = 0; piece < router->pieces; start = ends[piece++])
        HC_TRY(hc_scatter_uuids(&router->scatter, code | piece << router->scatter.cell_bits, router->uuids + start,
                                ends[piece] - start, error));
    return HC_OK;
}

hc_status hc_router_flush(hc_router *router, hc_error *error)
{
    HC_TRY(hc_row_sort_flush(&router->sort, error));
    hc_row_sort_free(&router->sort);
    return hc_scatter_flush(&router->scatter, error);
}
