/* Snappy (format_description.txt in google/snappy), a block of threads for each page.
 *
 * Tags can only be found one after another, so one thread reads a batch of them from local memory. All the threads
 * then make the batch's bytes at once. A byte may repeat another of the same batch, which is not written yet; but
 * each byte's source is noted, so a thread follows the sources back until it leaves the batch. A literal is just a copy
 * from the compressed bytes, which lie earlier in the same buffer. */
#ifndef HC_KERNELS_SNAPPY_H
#define HC_KERNELS_SNAPPY_H

#include "kernels/jobs.h"
#include "kernels/threads.h"

#define HC_LONGEST_TAG 5

typedef struct {
    uint32_t size;     /* of the tag itself */
    uint32_t more;     /* the bytes that it makes, less one */
    uint32_t distance; /* of a copy */
    bool is_literal;
} hc_snappy_tag;

/* Reads no more than `available` bytes; a tag that needs more says so by its size. */
HC_FUNCTION hc_snappy_tag hc_snappy_tag_at(HC_LOCAL const uint8_t *bytes, uint32_t available)
{
    uint32_t kind = bytes[0] & 3;
    uint32_t upper = bytes[0] >> 2;
    uint32_t extra = kind == 3 ? 4 : kind ? kind : upper >= 60 ? upper - 59 : 0;
    uint32_t number = 0;
    for (uint32_t i = 0; i < 4; i++)
        number |= i < extra && 1 + i < available ? (uint32_t)bytes[1 + i] << 8 * i : 0;
    hc_snappy_tag tag = {1 + extra, upper, number, kind == 0};
    if (kind == 0 && extra)
        tag.more = number;
    if (kind == 1) {
        tag.more = 3 + (upper & 7);
        tag.distance |= upper >> 3 << 8;
    }
    return tag;
}

/* For one thread: checks the tags from `in`, where the tile starts, and turns them into the pieces from `out`. */
HC_FUNCTION void hc_plan_batch(HC_LOCAL hc_snappy_space *space, hc_device_page page, uint32_t in, uint32_t out,
                               uint32_t literal_left)
{
    uint32_t tile_at = in;
    uint32_t in_end = page.snappy_at + page.snappy_size;
    uint32_t out_end = page.body_at + page.body_size;
    uint32_t last_start = out + HC_SNAPPY_BATCH - HC_SNAPPY_PIECE;
    uint32_t count = 0;
    bool is_sound = true;
    while (in < in_end && count < HC_SNAPPY_PIECES && out <= last_start) {
        uint32_t source = in;
        uint32_t length = hc_least(literal_left, HC_SNAPPY_PIECE);
        in += length;
        literal_left -= length;
        if (!length) {
            if (in - tile_at + HC_LONGEST_TAG > HC_SNAPPY_TILE)
                break;
            hc_snappy_tag tag = hc_snappy_tag_at(space->tile + (in - tile_at), in_end - in);
            is_sound = tag.size <= in_end - in && tag.more < out_end - out &&
                       (tag.is_literal ? tag.more < in_end - in - tag.size : tag.distance - 1 < out - page.body_at);
            if (!is_sound)
                break;
            in += tag.size;
            if (tag.is_literal) {
                literal_left = tag.more + 1;
                continue;
            }
            source = out - tag.distance;
            length = tag.more + 1;
        }
        space->piece_starts[count] = out;
        space->piece_sources[count++] = source;
        out += length;
    }
    space->piece_starts[count] = out;
    space->piece_count = count;
    space->in = in;
    space->literal_left = literal_left;
    space->is_sound = is_sound;
}

/* A copy may overlap its own output, and then repeats the bytes before it. */
HC_FUNCTION void hc_note_sources(HC_LOCAL hc_snappy_space *space, uint32_t out)
{
    for (uint32_t piece = hc_thread(); piece < space->piece_count; piece += hc_threads()) {
        uint32_t start = space->piece_starts[piece];
        uint32_t end = space->piece_starts[piece + 1];
        uint32_t first = space->piece_sources[piece];
        for (uint32_t at = start, source = first; at < end; at++) {
            space->sources[at - out] = source;
            source = source + 1 == start ? first : source + 1;
        }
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
    uint32_t in = hc_skip_preamble(bytes, page);
    uint32_t out = page.body_at;
    uint32_t literal_left = 0;
    bool is_sound = in != 0;
    while (is_sound && in < in_end) {
        hc_load_tile(space->tile, bytes + in, hc_least(in_end - in, HC_SNAPPY_TILE));
        hc_barrier();
        if (hc_thread() == 0)
            hc_plan_batch(space, page, in, out, literal_left);
        hc_barrier();
        hc_note_sources(space, out);
        uint32_t batch_end = space->piece_starts[space->piece_count];
        in = space->in;
        literal_left = space->literal_left;
        is_sound = space->is_sound;
        hc_barrier();
        for (uint32_t at = out + hc_thread(); at < batch_end; at += hc_threads()) {
            uint32_t source = at;
            while (source >= out)
                source = space->sources[source - out];
            bytes[at] = bytes[source];
        }
        out = batch_end;
    }
    if (hc_thread() == 0 && page.snappy_size && !(is_sound && out == page.body_at + page.body_size))
        hc_atomic_or(&parts[page.part].unusual, 1U);
}

#endif
