/* From Parquet pages to counters, a block of threads for each page. A page is untrusted: whatever does not add up
 * marks it as unusual, and the host's decoder then says what is wrong. */
#ifndef HC_KERNELS_PAGES_H
#define HC_KERNELS_PAGES_H

#include "kernels/hybrid.h"
#include "kernels/jobs.h"

/* One thread's view of its block's page. Only `is_sound` may differ between the threads. */
typedef struct {
    HC_GLOBAL const uint8_t *bytes;
    hc_range body;
    bool folds;
    bool is_sound;
} hc_open_page;

HC_FUNCTION hc_range hc_take_levels(hc_open_page *open, hc_device_page page)
{
    hc_range levels = {page.levels_at, page.levels_at + page.levels_size};
    uint32_t left = open->body.end - open->body.at;
    if (page.flags & HC_PAGE_LEVELS_APART || left < 4)
        return levels;
    uint32_t size = (uint32_t)hc_number_at(open->bytes + open->body.at, 4);
    if (size <= left - 4) {
        levels.at = open->body.at + 4;
        levels.end = levels.at + size;
        open->body.at = levels.end;
    }
    return levels;
}

/* Sets each row's place to 1 for a value and 0 for a null, and returns this thread's share of the values. All threads
 * agree on `*rows_read`, which falls short if the runs are damaged. */
HC_FUNCTION uint32_t hc_read_levels(hc_open_page *open, hc_device_page page, HC_GLOBAL uint32_t *places,
                                    uint32_t *rows_read)
{
    uint32_t top = page.value_level;
    *rows_read = page.entries;
    if (!top || page.flags & HC_PAGE_DICTIONARY)
        return hc_thread() == 0 ? page.entries : 0;
    uint32_t width = 64 - hc_leading_zeros64((uint64_t)top);
    hc_range levels = hc_take_levels(open, page);
    uint32_t values = 0;
    uint32_t done = 0;
    for (uint32_t count = 1; count && done < page.entries; done += count) {
        hc_hybrid_run run = hc_next_run(open->bytes, &levels, width, page.entries - done);
        count = run.count;
        for (uint32_t i = hc_thread(); i < count; i += hc_threads()) {
            uint32_t level = hc_run_number(open->bytes, run, width, i);
            open->is_sound &= level <= top;
            places[done + i] = level == top;
            values += level == top;
        }
    }
    *rows_read = done;
    return values;
}

/* Turns those ones and zeros into places, by a prefix sum in which each thread has a stretch of the rows. */
HC_FUNCTION void hc_number_values(HC_LOCAL hc_page_space *space, HC_GLOBAL uint32_t *places, uint32_t rows)
{
    uint32_t share = (rows + hc_threads() - 1) / hc_threads();
    uint32_t first = hc_least(rows, hc_thread() * share);
    uint32_t end = hc_least(rows, first + share);
    uint32_t values = 0;
    for (uint32_t row = first; row < end; row++)
        values += places[row];
    space->starts[hc_thread()] = values;
    hc_barrier();
    uint32_t place = 0;
    for (uint32_t thread = 0; first < end && thread < hc_thread(); thread++)
        place += space->starts[thread];
    for (uint32_t row = first; row < end; row++)
        places[row] = places[row] ? place++ : HC_NONE;
}

HC_FUNCTION void hc_read_indices(hc_open_page *open, uint32_t count, uint32_t entry_count, HC_GLOBAL uint64_t *indices)
{
    uint32_t width = open->body.at < open->body.end ? open->bytes[open->body.at++] : 0;
    for (uint32_t done = 0; done < count && open->is_sound;) {
        hc_hybrid_run run = hc_next_run(open->bytes, &open->body, width, count - done);
        open->is_sound = run.count != 0 && width <= 32;
        for (uint32_t i = hc_thread(); i < run.count && open->is_sound; i += hc_threads()) {
            uint32_t index = hc_run_number(open->bytes, run, width, i);
            open->is_sound = index < entry_count;
            indices[done + i] = index;
        }
        done += run.count;
    }
}

HC_FUNCTION uint64_t hc_checked_text_counter(hc_open_page *open, uint32_t at, uint32_t size)
{
    if (hc_is_rounded(open->bytes + at, size))
        open->is_sound = false;
    return hc_text_counter(open->bytes + at, size, open->folds);
}

HC_FUNCTION void hc_decode_fixed(hc_open_page *open, hc_device_page page, uint32_t count, HC_GLOBAL uint64_t *counters)
{
    uint32_t stored_as = page.stored_as;
    uint32_t width = page.width;
    for (uint32_t i = hc_thread(); i < count; i += hc_threads()) {
        uint32_t at = open->body.at + i * width;
        if (stored_as == HC_AS_INT64)
            counters[i] = hc_number_at(open->bytes + at, 8);
        else if (stored_as == HC_AS_UINT32)
            counters[i] = hc_number_at(open->bytes + at, 4);
        else if (stored_as == HC_AS_INT32)
            counters[i] = (hc_number_at(open->bytes + at, 4) ^ 0x80000000U) - 0x80000000U;
        else if (stored_as == HC_AS_UUID)
            counters[i] = hc_uuid_counter(open->bytes + at);
        else
            counters[i] = hc_checked_text_counter(open, at, width);
    }
}

/* IDs mostly have one length, and then each thread knows where its own are. It checks their lengths as it goes, and
 * if one differs, the counters are worthless. */
HC_FUNCTION void hc_decode_even_texts(hc_open_page *open, HC_LOCAL hc_page_space *space, uint32_t count,
                                      HC_GLOBAL uint64_t *counters)
{
    uint32_t size = open->body.end - open->body.at;
    uint32_t stride = count ? size / count : 0;
    bool is_even = stride * count == size;
    for (uint32_t i = hc_thread(); i < count && is_even; i += hc_threads()) {
        uint32_t at = open->body.at + i * stride;
        is_even = hc_number_at(open->bytes + at, 4) == stride - 4;
        if (is_even)
            counters[i] = hc_checked_text_counter(open, at + 4, stride - 4);
    }
    if (!is_even)
        hc_atomic_or(&space->lengths_differ, 1U);
}

/* For one thread: each length says where the next one is. It finds none if the first does not fit the page. */
HC_FUNCTION void hc_find_texts(HC_LOCAL hc_page_space *space, hc_range body, uint32_t most)
{
    uint32_t tile_size = hc_least(body.end - body.at, HC_TEXTS_TILE);
    uint32_t found = 0;
    uint32_t at = 0;
    while (found < most && at + 4 <= tile_size) {
        uint32_t size = hc_tile_number(space->tile, body.at % 4 + at);
        if (size > body.end - body.at - at - 4)
            break;
        space->starts[found++] = body.at + at;
        at += 4 + size;
    }
    space->starts[found] = body.at + at;
    space->found = found;
}

HC_FUNCTION void hc_decode_texts(hc_open_page *open, HC_LOCAL hc_page_space *space, uint32_t count,
                                 HC_GLOBAL uint64_t *counters)
{
    uint32_t done = 0;
    for (uint32_t found = 1; found && done < count; done += found) {
        hc_load_tile(space->tile, open->bytes, open->body.at, hc_least(open->body.end - open->body.at, HC_TEXTS_TILE));
        hc_barrier();
        if (hc_thread() == 0)
            hc_find_texts(space, open->body, count - done);
        hc_barrier();
        found = space->found;
        for (uint32_t i = hc_thread(); i < found; i += hc_threads()) {
            uint32_t at = space->starts[i] + 4;
            counters[done + i] = hc_checked_text_counter(open, at, space->starts[i + 1] - at);
        }
        open->body.at = space->starts[found];
    }
    if (done < count)
        open->is_sound = false;
}

/* Each function that has a barrier is called by every block, with a count of 0 where it has nothing to do. */
HC_LARGE_KERNEL(hc_decode_pages, hc_page_job job, HC_GLOBAL const uint8_t *bytes, HC_GLOBAL const hc_device_page *pages,
                HC_GLOBAL uint64_t *counters, HC_GLOBAL uint32_t *places, HC_GLOBAL uint32_t *results)
{
    HC_LOCAL hc_page_space *space = (HC_LOCAL hc_page_space *)hc_local;
    hc_device_page page = pages[hc_block()];
    hc_open_page open = {bytes, {page.body_at, page.body_at + page.body_size}, job.folds != 0, true};
    if (hc_thread() == 0)
        space->values = space->lengths_differ = 0;
    hc_barrier();
    uint32_t rows_read;
    hc_atomic_add(&space->values, hc_read_levels(&open, page, places + page.first, &rows_read));
    hc_barrier();

    uint32_t values = space->values;
    bool has_nulls = values < page.entries;
    bool has_indices = (page.flags & HC_PAGE_INDICES) != 0;
    bool fits = has_indices || values <= (open.body.end - open.body.at) / page.width;
    if (!fits || rows_read < page.entries || (page.nulls && page.nulls != page.entries - values))
        open.is_sound = false;
    hc_number_values(space, places + page.first, has_nulls ? rows_read : 0);

    uint32_t plain = has_indices || !fits ? 0 : values;
    bool is_text = page.stored_as == HC_AS_TEXT;
    HC_GLOBAL uint64_t *room = counters + page.first;
    if (has_indices)
        hc_read_indices(&open, values, pages[page.dictionary].entries, room);
    hc_decode_fixed(&open, page, is_text ? 0 : plain, room);
    hc_decode_even_texts(&open, space, is_text ? plain : 0, room);
    hc_barrier();
    hc_decode_texts(&open, space, is_text && space->lengths_differ ? plain : 0, room);
    hc_report_findings(results, hc_block(),
                       (open.is_sound ? 0 : HC_FOUND_UNUSUAL) | (has_nulls && hc_thread() == 0 ? HC_FOUND_NULLS : 0));
}

#endif
