/* Snappy (format_description.txt in google/snappy), a block of threads for each page, a tile of it at a time.
 *
 * Each tag says where the next one is, and a GPU's thread is far too slow to follow them all. So the tile is cut into
 * segments, and a thread for each works out where the tags would lead from every one of its bytes. The true path then
 * takes one step for each segment, after which the threads read their own tags side by side.
 *
 * A literal is just a copy from the compressed bytes, which lie earlier in the same buffer. */
#ifndef HC_KERNELS_SNAPPY_H
#define HC_KERNELS_SNAPPY_H

#include "kernels/jobs.h"
#include "kernels/threads.h"

/* Places count from the start of the tile, from where the page has `left` bytes. */
typedef struct {
    uint32_t next;     /* left + 1 if the tag, or its literal, reaches past them */
    uint32_t length;   /* of what it makes */
    uint32_t distance; /* of a copy */
    bool is_literal;
} hc_snappy_tag;

HC_FUNCTION hc_snappy_tag hc_snappy_tag_at(HC_LOCAL const uint8_t *tile, uint32_t at, uint32_t left)
{
    uint32_t kind = tile[at] & 3;
    uint32_t upper = tile[at++] >> 2;
    uint32_t extra = kind == 3 ? 4 : kind ? kind : upper >= 60 ? upper - 59 : 0;
    uint32_t number = 0;
    for (uint32_t i = 0; i < 4; i++)
        number |= i < extra && at + i < left ? (uint32_t)tile[at + i] << 8 * i : 0;
    hc_snappy_tag tag = {at + extra, upper + 1, number, kind == 0};
    if (kind == 0 && extra)
        tag.length = hc_least(number, left) + 1;
    if (kind == 1) {
        tag.length = 4 + (upper & 7);
        tag.distance |= upper >> 3 << 8;
    }
    tag.next = hc_least(tag.next + (tag.is_literal ? tag.length : 0), left + 1);
    return tag;
}

HC_FUNCTION uint32_t hc_segment_count(uint32_t left)
{
    return hc_least((left + HC_SNAPPY_SEGMENT - 1) / HC_SNAPPY_SEGMENT, HC_SNAPPY_SEGMENTS);
}

HC_FUNCTION uint32_t hc_segment_end(uint32_t segment, uint32_t left)
{
    return hc_least((segment + 1) * HC_SNAPPY_SEGMENT, left);
}

HC_FUNCTION void hc_find_exits(HC_LOCAL hc_snappy_space *space, uint32_t left)
{
    for (uint32_t segment = hc_thread(); segment < hc_segment_count(left); segment += hc_threads()) {
        uint32_t end = hc_segment_end(segment, left);
        for (uint32_t at = end; at-- > segment * HC_SNAPPY_SEGMENT;) {
            uint32_t next = hc_snappy_tag_at(space->tile, at, left).next;
            space->by_turns.exits[at] = next < end ? space->by_turns.exits[next] : hc_least(next, HC_SNAPPY_TILE);
        }
    }
}

/* For one thread. */
HC_FUNCTION void hc_follow_exits(HC_LOCAL hc_snappy_space *space, uint32_t left)
{
    for (uint32_t segment = 0, at = 0; segment < hc_segment_count(left); segment++) {
        uint32_t end = hc_segment_end(segment, left);
        space->entries[segment] = at;
        at = at < end ? space->by_turns.exits[at] : at;
    }
    space->is_damaged = 0;
}

HC_FUNCTION void hc_measure_segments(HC_LOCAL hc_snappy_space *space, uint32_t left)
{
    for (uint32_t segment = hc_thread(); segment < hc_segment_count(left); segment += hc_threads()) {
        uint32_t tags = 0;
        uint32_t made = 0;
        uint32_t at = space->entries[segment];
        for (; at < hc_segment_end(segment, left); tags++) {
            hc_snappy_tag tag = hc_snappy_tag_at(space->tile, at, left);
            made += tag.length;
            at = tag.next;
        }
        space->tags_in[segment] = tags;
        space->made_in[segment] = made;
        if (tags && at >= hc_least(left, HC_SNAPPY_TILE))
            space->used = at;
    }
}

/* Turns the tags of the tile at `in` into the pieces of the output from `out`. */
HC_FUNCTION void hc_place_pieces(HC_LOCAL hc_snappy_space *space, hc_device_page page, uint32_t in, uint32_t out)
{
    uint32_t left = page.snappy_at + page.snappy_size - in;
    for (uint32_t segment = hc_thread(); segment < hc_segment_count(left); segment += hc_threads()) {
        uint32_t count = 0;
        uint32_t start = out;
        for (uint32_t before = 0; before < segment; before++) {
            count += space->tags_in[before];
            start += space->made_in[before];
        }
        for (uint32_t at = space->entries[segment]; at < hc_segment_end(segment, left); count++) {
            hc_snappy_tag tag = hc_snappy_tag_at(space->tile, at, left);
            if (!tag.is_literal && tag.distance - 1 >= start - page.body_at)
                hc_atomic_or(&space->is_damaged, 1U);
            space->by_turns.pieces[count].start = start;
            space->by_turns.pieces[count].source = tag.is_literal ? in + tag.next - tag.length : start - tag.distance;
            start += tag.length;
            at = tag.next;
        }
        if (segment + 1 == hc_segment_count(left)) {
            space->piece_count = count;
            space->end = start;
        }
    }
}

/* The place of the byte that this one repeats. A copy may overlap its own output, and then repeats the bytes before. */
HC_FUNCTION uint32_t hc_source_of(HC_LOCAL const hc_snappy_space *space, uint32_t at)
{
    uint32_t first = 0;
    for (uint32_t count = space->piece_count; count > 1; count -= count / 2)
        first += space->by_turns.pieces[first + count / 2].start <= at ? count / 2 : 0;
    hc_snappy_piece piece = space->by_turns.pieces[first];
    uint32_t offset = at - piece.start;
    uint32_t distance = piece.start - piece.source;
    return piece.source + (offset < distance ? offset : offset % distance);
}

/* A byte may repeat another of the same window, which is not written yet; so a thread follows the sources back until
 * they leave the window. */
HC_FUNCTION void hc_make_bytes(HC_LOCAL hc_snappy_space *space, HC_GLOBAL uint8_t *bytes, uint32_t out, uint32_t end)
{
    for (; out < end; out += HC_SNAPPY_WINDOW) {
        uint32_t size = hc_least(end - out, HC_SNAPPY_WINDOW);
        for (uint32_t i = hc_thread(); i < size; i += hc_threads())
            space->sources[i] = hc_source_of(space, out + i);
        hc_barrier();
        for (uint32_t i = hc_thread(); i < size; i += hc_threads()) {
            uint32_t source = space->sources[i];
            while (source >= out)
                source = space->sources[source - out];
            bytes[out + i] = bytes[source];
        }
        hc_barrier();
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
          HC_GLOBAL hc_device_part *parts)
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
        uint32_t left = in_end - in;
        hc_load_tile(space->tile, bytes + in, hc_least(left, sizeof space->tile));
        hc_barrier();
        hc_find_exits(space, left);
        hc_barrier();
        if (hc_thread() == 0)
            hc_follow_exits(space, left);
        hc_barrier();
        hc_measure_segments(space, left);
        hc_barrier();
        hc_place_pieces(space, page, in, out);
        hc_barrier();
        in += space->used;
        is_sound = !space->is_damaged && in <= in_end && space->end <= out_end;
        uint32_t end = is_sound ? space->end : out;
        hc_make_bytes(space, bytes, out, end);
        out = end;
    }
    if (hc_thread() == 0 && page.snappy_size && !(is_sound && out == out_end))
        hc_atomic_or(&parts[page.part].unusual, 1U);
}

#endif
