/* The three encodings of values that differ in length. */
#include "base/cursor.h"
#include "input/batch.h"
#include "input/parquet/encodings/decoder.h"

enum {
    LENGTH_SIZE = 4,
    START_SIZE = 16,
    /* Shared prefixes let a small page stand for gigabytes, so long values come a few at a time. */
    MOST_TEXT_AT_ONCE = 1 << 20
};

static hc_status fail_overrun(hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "a value reaches past the end of the page");
}

/* Each length says where the next one is, which would make every value wait for a load. But IDs mostly have the
 * length of the one before, and a branch on that lets the CPU run ahead. */
static hc_status read_plain(hc_pq_decoder *decoder, size_t count, const uint8_t **data, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&decoder->values, count * sizeof(hc_view), error));
    hc_view *views = (hc_view *)decoder->values.data;
    const uint8_t *at = decoder->rest.data;
    size_t left = decoder->rest.size;
    size_t done = 0;
    size_t usual = hc_load_le32(at);
    size_t fitting = HC_MIN(count, left / (LENGTH_SIZE + usual));
    for (; done < fitting && hc_load_le32(at) == usual; at += LENGTH_SIZE + usual)
        views[done++] = (hc_view){at + LENGTH_SIZE, usual};
    left -= done * (LENGTH_SIZE + usual);
    for (; done < count; done++) {
        size_t size = hc_load_le32(at);
        if (LENGTH_SIZE + size > left)
            return fail_overrun(error);
        views[done] = (hc_view){at + LENGTH_SIZE, size};
        at += LENGTH_SIZE + size;
        left -= LENGTH_SIZE + size;
    }
    decoder->rest = (hc_view){at, left};
    *data = decoder->values.data;
    return HC_OK;
}

hc_status hc_pq_open_plain_byte_arrays(hc_pq_decoder *decoder, hc_error *error)
{
    decoder->read = read_plain;
    if (decoder->count > decoder->rest.size / LENGTH_SIZE)
        return hc_fail(error, HC_BAD_INPUT, "its %zu values do not fit its %zu bytes", decoder->count,
                       decoder->rest.size);
    return HC_OK;
}

static hc_status read_by_lengths(hc_pq_decoder *decoder, size_t count, const uint8_t **data, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&decoder->numbers, count * sizeof(uint64_t), error));
    HC_TRY(hc_buffer_reserve(&decoder->values, count * sizeof(hc_view), error));
    uint64_t *lengths = (uint64_t *)decoder->numbers.data;
    hc_view *views = (hc_view *)decoder->values.data;
    HC_TRY(hc_pq_deltas_read(&decoder->deltas, count, lengths, error));
    hc_view rest = decoder->rest;
    for (size_t i = 0; i < count; i++)
        if (hc_take(&rest, (uint32_t)lengths[i], &views[i], error) != HC_OK)
            return fail_overrun(error);
    decoder->rest = rest;
    *data = decoder->values.data;
    return HC_OK;
}

hc_status hc_pq_open_delta_lengths(hc_pq_decoder *decoder, hc_error *error)
{
    decoder->read = read_by_lengths;
    return hc_pq_deltas_open(&decoder->deltas, decoder->rest, decoder->count, decoder->isa, &decoder->rest, error);
}

/* Checks each prefix against the value before it, and adds up the values' sizes. */
static hc_status measure_joined(const hc_pq_decoder *decoder, const uint64_t *prefixes, const hc_view *suffixes,
                                size_t count, size_t *total, hc_error *error)
{
    size_t size = decoder->previous.size;
    for (size_t i = 0; i < count; i++) {
        if ((uint32_t)prefixes[i] > size)
            return hc_fail(error, HC_BAD_INPUT, "a value shares %" PRIu32 " bytes with one of %zu",
                           (uint32_t)prefixes[i], size);
        size = (uint32_t)prefixes[i] + suffixes[i].size;
        if (decoder->type.storage == HC_STORED_FIXED && size != decoder->type.width)
            return hc_fail(error, HC_BAD_INPUT, "a value has %zu bytes, but its type has %" PRIu32, size,
                           decoder->type.width);
        *total += size;
    }
    return HC_OK;
}

/* May read and write up to HC_PADDING more, and `to` may start within those. */
static void copy_loosely(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size <= HC_PADDING) {
        uint8_t block[HC_PADDING];
        memcpy(block, from, sizeof block);
        memcpy(to, block, sizeof block);
    } else {
        memcpy(to, from, size);
    }
}

typedef uint64_t value_start __attribute__((vector_size(START_SIZE)));

static value_start load_start(const uint8_t *bytes)
{
    value_start start;
    memcpy(&start, bytes, sizeof start);
    return start;
}

/* Turns the suffixes into whole values, and returns the last. To load a prefix that two stores have just written makes
 * a CPU wait, so each value's start is also kept in a register, which serves the usual short prefixes. */
static hc_view join_values(hc_view previous, const uint64_t *prefixes, hc_view *views, size_t count, uint8_t *at)
{
    static const uint64_t ones_then_zeros[] = {UINT64_MAX, UINT64_MAX, 0, 0};
    const uint8_t *first_suffix = count ? views[0].data : NULL;
    value_start start = {0};
    for (size_t i = 0; i < count; i++, at += previous.size) {
        size_t shared = (uint32_t)prefixes[i];
        hc_view suffix = views[i];
        if (shared <= START_SIZE && suffix.data - first_suffix >= START_SIZE) {
            value_start is_shared = load_start((const uint8_t *)ones_then_zeros + START_SIZE - shared);
            start = (start & is_shared) | (load_start(suffix.data - shared) & ~is_shared);
            memcpy(at, &start, sizeof start);
            copy_loosely(at + shared, suffix.data, suffix.size);
        } else {
            if (shared)
                copy_loosely(at, previous.data, shared);
            copy_loosely(at + shared, suffix.data, suffix.size);
            if (!i || shared < START_SIZE)
                start = load_start(at);
        }
        previous = views[i] = (hc_view){at, shared + suffix.size};
    }
    return previous;
}

static hc_status read_by_prefixes(hc_pq_decoder *decoder, size_t count, const uint8_t **data, hc_error *error)
{
    HC_TRY(read_by_lengths(decoder, count, data, error));
    hc_view *views = (hc_view *)decoder->values.data;
    uint64_t *prefixes = (uint64_t *)decoder->numbers.data;
    HC_TRY(hc_pq_deltas_read(&decoder->prefixes, count, prefixes, error));
    size_t total = 0;
    HC_TRY(measure_joined(decoder, prefixes, views, count, &total, error));
    HC_TRY(hc_buffer_reserve(&decoder->text, total, error));

    hc_view previous = join_values(hc_buffer_view(&decoder->previous), prefixes, views, count, decoder->text.data);
    if (decoder->type.storage == HC_STORED_FIXED)
        *data = decoder->text.data;
    decoder->previous.size = 0;
    return hc_buffer_append(&decoder->previous, previous.data, previous.size, error);
}

static hc_status find_longest_prefix(hc_pq_decoder *decoder, size_t *longest, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&decoder->numbers, HC_BATCH_ROWS * sizeof(uint64_t), error));
    uint64_t *lengths = (uint64_t *)decoder->numbers.data;
    for (hc_pq_deltas prefixes = decoder->prefixes; prefixes.left;) {
        size_t count = HC_MIN(prefixes.left, HC_BATCH_ROWS);
        HC_TRY(hc_pq_deltas_read(&prefixes, count, lengths, error));
        for (size_t i = 0; i < count; i++)
            *longest = HC_MAX(*longest, (uint32_t)lengths[i]);
    }
    return HC_OK;
}

hc_status hc_pq_open_delta_prefixes(hc_pq_decoder *decoder, hc_error *error)
{
    HC_TRY(hc_pq_deltas_open(&decoder->prefixes, decoder->rest, decoder->count, decoder->isa, &decoder->rest, error));
    HC_TRY(hc_pq_open_delta_lengths(decoder, error));
    size_t longest = 1;
    HC_TRY(find_longest_prefix(decoder, &longest, error));
    decoder->most_at_once = HC_MIN(1 + MOST_TEXT_AT_ONCE / longest, HC_BATCH_ROWS);
    decoder->previous.size = 0;
    decoder->read = read_by_prefixes;
    return HC_OK;
}
