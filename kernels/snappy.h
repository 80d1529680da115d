/* Snappy (format_description.txt in google/snappy), a block of threads for each page, a tile of it at a time.
 *
 * Each tag says where the next one is, and a GPU's thread is far too slow to follow them all. So the tile is cut into
 * stretches, and a thread for each works out where the tags would lead from every one of its bytes. The true path then
 * takes one step for each stretch, after which the threads read their own tags side by side.
 *
 * A bitmap of where their pieces start then tells each byte of the output which piece it is in.
 *
 * A literal is just a copy from the compressed bytes, which lie earlier in the same buffer. */
#ifndef HC_KERNELS_SNAPPY_H
#define HC_KERNELS_SNAPPY_H

#include "kernels/jobs.h"
#include "kernels/threads.h"

enum {
    HC_LONG_LITERAL = 62 /* a tag whose first byte gives this size, or more, has its length in the next ones */
};

/* Offsets count from the tile's first word. The page has `left` bytes from there on. */
typedef struct {
    HC_LOCAL const uint32_t *words;
    uint32_t left;
} hc_snappy_tile;

typedef struct {
    uint32_t next;     /* beyond `left` if the tag, or its literal, reaches past the page */
    uint32_t length;   /* of what it makes */
    uint32_t distance; /* of a copy */
    bool is_literal;
} hc_snappy_tag;

HC_FUNCTION hc_snappy_tag hc_snappy_tag_at(hc_snappy_tile tile, uint32_t at)
{
    HC_LOCAL const uint8_t *bytes = (HC_LOCAL const uint8_t *)tile.words + at;
    uint32_t first = bytes[0];
    uint32_t kind = first & 3;
    uint32_t length = first / 4 + 1;
    hc_snappy_tag tag = {at + 1 + (kind ? kind : length), kind == 1 ? 4 + (first >> 2 & 7) : length,
                         bytes[1] | (kind == 1 ? first >> 5 : bytes[2]) << 8, kind == 0};
    if (kind == 3) {
        tag.next = at + 5;
        tag.distance = hc_tile_number(tile.words, at + 1);
    } else if ((first & 0xf3) == 0xf0) {
        uint32_t extra = length - 60;
        tag.length = hc_least(hc_tile_number(tile.words, at + 1) & 0xffffffffU >> (32 - 8 * extra), tile.left) + 1;
        tag.next = at + 1 + extra + tag.length;
    }
    return tag;
}

/* For each of four bytes, the size of a tag that starts with it, literal and all. */
HC_FUNCTION uint32_t hc_tag_sizes(uint32_t four)
{
    uint32_t ones = 0x01010101U;
    uint32_t literals = (~(four | four >> 1) & ones) * 0xff;
    return ones + (four & 3 * ones) + (four & four >> 1 & ones) + (literals & ((four >> 2 & 0x3f * ones) + ones));
}

HC_FUNCTION uint32_t hc_stretch_count(uint32_t left)
{
    return hc_least((left + HC_SNAPPY_STRETCH - 1) / HC_SNAPPY_STRETCH, HC_SNAPPY_STRETCHES);
}

HC_FUNCTION uint32_t hc_stretch_end(uint32_t stretch, uint32_t left)
{
    return hc_least((stretch + 1) * HC_SNAPPY_STRETCH, left);
}

HC_FUNCTION void hc_find_exits(HC_LOCAL hc_snappy_space *space, hc_snappy_tile tile)
{
    for (uint32_t stretch = hc_thread(); stretch < hc_stretch_count(tile.left); stretch += hc_threads()) {
        HC_LOCAL uint32_t *exits = space->by_turns.exits + stretch * HC_SNAPPY_STRETCH;
        uint32_t sizes = 0;
        HC_UNROLLED
        for (int at = HC_SNAPPY_STRETCH - 1; at >= 0; at--) {
            if (at % 4 == 3)
                sizes = hc_tag_sizes(tile.words[stretch * (HC_SNAPPY_STRETCH / 4) + (uint32_t)at / 4]);
            uint32_t size = sizes >> at % 4 * 8 & 0xff;
            uint32_t exit = size < hc_least(HC_SNAPPY_STRETCH - (uint32_t)at, HC_LONG_LITERAL)
                                ? (exits + at)[size]
                                : (size << 16) + size + (uint32_t)at;
            exits[at] = exit;
        }
    }
}

/* For one thread. */
HC_FUNCTION void hc_follow_exits(HC_LOCAL hc_snappy_space *space, hc_snappy_tile tile, uint32_t at)
{
    uint32_t end = hc_stretch_count(tile.left) * HC_SNAPPY_STRETCH;
    HC_LOCAL uint32_t *entry = space->entries;
    HC_ROLLED
    for (uint32_t start = 0; start < end; start += HC_SNAPPY_STRETCH) {
        *entry++ = at;
        while (at < start + HC_SNAPPY_STRETCH) {
            uint32_t exit = space->by_turns.exits[at];
            at = start + (exit & 0xffff);
            if (exit < HC_LONG_LITERAL << 16)
                break;
            /* The literal may be short after all, and end within the stretch. */
            at = hc_snappy_tag_at(tile, at - (exit >> 16)).next;
        }
    }
    space->is_damaged = 0;
}

/* A total has 20 bits for its bytes. Only the tile's last tag can make more, and its stretch's total is never used. */
HC_FUNCTION void hc_measure_stretches(HC_LOCAL hc_snappy_space *space, hc_snappy_tile tile)
{
    for (uint32_t stretch = hc_thread(); stretch < hc_stretch_count(tile.left); stretch += hc_threads()) {
        uint32_t total = 0;
        for (uint32_t at = space->entries[stretch]; at < hc_stretch_end(stretch, tile.left);) {
            hc_snappy_tag tag = hc_snappy_tag_at(tile, at);
            total += HC_SNAPPY_ONE_TAG + tag.length;
            at = tag.next;
        }
        space->totals[stretch] = total;
    }
}

/* Turns the tags of the tile at `in` into the pieces of the output from `out`. */
HC_FUNCTION void hc_place_pieces(HC_LOCAL hc_snappy_space *space, hc_snappy_tile tile, uint32_t body_at, uint32_t in,
                                 uint32_t out)
{
    for (uint32_t stretch = hc_thread(); stretch < hc_stretch_count(tile.left); stretch += hc_threads()) {
        uint32_t total = 0;
        for (uint32_t before = 0; before < stretch; before++)
            total += space->totals[before];
        uint32_t count = total / HC_SNAPPY_ONE_TAG;
        uint32_t start = out + total % HC_SNAPPY_ONE_TAG;
        uint32_t at = space->entries[stretch];
        if (at >= hc_stretch_end(stretch, tile.left))
            continue;
        bool is_damaged = false;
        for (; at < hc_stretch_end(stretch, tile.left); count++) {
            hc_snappy_tag tag = hc_snappy_tag_at(tile, at);
            is_damaged |= !tag.is_literal && tag.distance - 1 >= start - body_at;
            hc_snappy_piece piece = {start, tag.is_literal ? start + tag.length - in - tag.next : tag.distance};
            space->by_turns.pieces[count] = piece;
            start += tag.length;
            at = tag.next;
        }
        if (is_damaged)
            hc_atomic_or(&space->is_damaged, 1U);
        if (at >= hc_least(tile.left, HC_SNAPPY_TILE)) {
            space->used = at;
            space->piece_count = count;
            space->end = start;
        }
    }
}

HC_FUNCTION void hc_map_pieces(HC_LOCAL hc_snappy_space *space, uint32_t out, uint32_t size)
{
    HC_LOCAL const hc_snappy_piece *pieces = space->by_turns.pieces;
    uint32_t piece_count = space->piece_count;
    for (uint32_t word = hc_thread(); word * 32 < size; word += hc_threads()) {
        uint32_t at = out + word * 32;
        hc_snappy_map map = {0, 0};
        for (uint32_t count = piece_count; count > 1; count -= count / 2)
            map.first += pieces[map.first + count / 2].start <= at ? count / 2 : 0;
        for (uint32_t next = map.first + 1; next < piece_count && pieces[next].start - at < 32; next++)
            map.starts |= 1U << (pieces[next].start - at);
        space->maps[word] = map;
    }
}

/* How far back the byte lies that this one repeats. A copy may overlap its own output, and then repeats the bytes
 * before. `starts` has the bits up to the byte's own at its top. */
HC_FUNCTION uint32_t hc_distance_of(HC_LOCAL const hc_snappy_piece *first, uint32_t starts, uint32_t at)
{
    hc_snappy_piece piece = first[hc_count_ones(starts)];
    uint32_t offset = at - piece.start;
    return offset < piece.distance ? piece.distance : piece.distance + offset - offset % piece.distance;
}

/* A byte may repeat another of the same window, which is not written yet; so a thread follows the sources back until
 * they leave the window. */
HC_FUNCTION int hc_written_source(HC_LOCAL const hc_snappy_space *space, uint32_t at)
{
    uint32_t source = space->sources[at];
    while (source < HC_SNAPPY_WINDOW) /* one before the window has wrapped around */
        source = space->sources[source];
    return (int)source;
}

HC_FUNCTION void hc_make_window(HC_LOCAL hc_snappy_space *space, HC_GLOBAL uint8_t *bytes, uint32_t mapped_from,
                                uint32_t first, uint32_t size)
{
    uint32_t out = mapped_from + first;
    HC_GLOBAL uint8_t *window = bytes + out;
    hc_barrier();
    HC_ROLLED
    for (uint32_t i = 4 * hc_thread(); i < size; i += 4 * hc_threads()) {
        hc_snappy_map map = space->maps[(first + i) / 32];
        uint32_t starts = map.starts << (28 - i % 32);
        for (uint32_t j = 0; j < 4; j++)
            space->sources[i + j] =
                i + j - hc_distance_of(space->by_turns.pieces + map.first, starts << (3 - j), out + i + j);
    }
    hc_barrier();
    /* Two bytes at a time, so that a thread waits once for both loads. */
    uint32_t i = hc_thread();
    HC_ROLLED
    for (; i + hc_threads() < size; i += 2 * hc_threads()) {
        uint8_t byte = window[hc_written_source(space, i)];
        uint8_t later = window[hc_written_source(space, i + hc_threads())];
        window[i] = byte;
        window[i + hc_threads()] = later;
    }
    if (i < size)
        window[i] = window[hc_written_source(space, i)];
}

HC_FUNCTION void hc_make_bytes(HC_LOCAL hc_snappy_space *space, HC_GLOBAL uint8_t *bytes, uint32_t out, uint32_t end)
{
    for (; out < end; out += HC_SNAPPY_MAPPED) {
        uint32_t size = hc_least(end - out, HC_SNAPPY_MAPPED);
        hc_map_pieces(space, out, size);
        for (uint32_t first = 0; first < size; first += HC_SNAPPY_WINDOW)
            hc_make_window(space, bytes, out, first, hc_least(size - first, HC_SNAPPY_WINDOW));
    }
}

/* Where the tags start, after the stream's statement of its size; 0 unless that is the page's size. */
HC_FUNCTION uint32_t hc_skip_preamble(HC_GLOBAL const uint8_t *bytes, hc_device_page page)
{
    uint64_t stated = 0;
    for (uint32_t i = 0; i < hc_least(5, page.snappy_size); i++) {
        stated |= (uint64_t)(bytes[page.snappy_at + i] & 0x7f) << 7 * i;
        if (bytes[page.snappy_at + i] < 0x80)
            return stated == page.body_size ? page.snappy_at + i + 1 : 0;
    }
    return 0;
}

HC_KERNEL(hc_expand_snappy, hc_page_job job, HC_GLOBAL uint8_t *bytes, HC_GLOBAL const hc_device_page *pages,
          HC_GLOBAL uint32_t *results)
{
    (void)job;
    HC_LOCAL hc_snappy_space *space = (HC_LOCAL hc_snappy_space *)hc_local;
    hc_device_page page = pages[hc_block()];
    uint32_t in_end = page.snappy_at + page.snappy_size;
    uint32_t out_end = page.body_at + page.body_size;
    uint32_t in = hc_skip_preamble(bytes, page);
    uint32_t out = page.body_at;
    bool is_sound = in != 0;
    while (is_sound && in < in_end) {
        uint32_t skew = in % 4;
        in -= skew;
        hc_snappy_tile tile = {space->tile, in_end - in};
        hc_load_tile(space->tile, bytes, in, hc_least(tile.left, HC_SNAPPY_TILE + 4));
        hc_barrier();
        hc_find_exits(space, tile);
        hc_barrier();
        if (hc_thread() == 0)
            hc_follow_exits(space, tile, skew);
        hc_barrier();
        hc_measure_stretches(space, tile);
        hc_barrier();
        hc_place_pieces(space, tile, page.body_at, in, out);
        hc_barrier();
        in += space->used;
        is_sound = !space->is_damaged && in <= in_end && space->end <= out_end;
        uint32_t end = is_sound ? space->end : out;
        hc_make_bytes(space, bytes, out, end);
        out = end;
    }
    if (hc_thread() == 0 && page.snappy_size && !(is_sound && out == out_end))
        hc_report_findings(results, hc_block(), HC_FOUND_UNUSUAL);
}

#endif
