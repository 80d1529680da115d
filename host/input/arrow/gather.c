#include "input/arrow/gather.h"

#include <stdlib.h>

#include "base/isa.h"
#include "id/calendar.h"

enum {
    MILLISECONDS_PER_DAY = 1000 * HC_SECONDS_PER_DAY,
    /* A view is a size and then the text; or the size, a prefix, a buffer's number and an offset. */
    MOST_INLINE_BYTES = 12,
    VIEW_TEXT_AT = 4,
    VIEW_BUFFER_AT = 8,
    VIEW_OFFSET_AT = 12,
    VIEW_SIZE = 16,
    COPIED_BYTES_PER_TEXT = 8,
    FIRST_TEXT_BUFFER = 2,
    BLOCK = 32 /* texts that are lent without a branch, and checked together */
};

typedef struct {
    hc_view *text;
    uintptr_t buffer_end;
} unpadded_text;

HC_ALWAYS_INLINE hc_status lend_text(hc_arrow_gatherer *gatherer, hc_view *text, const uint8_t *start, size_t size,
                                     const uint8_t *buffer_end, hc_error *error)
{
    static const uint8_t nothing[HC_PADDING];
    *text = (hc_view){size ? start : nothing, size};
    if (!size || (size_t)(buffer_end - start) >= size + HC_PADDING)
        return HC_OK;
    return hc_buffer_append(&gatherer->unpadded, &(unpadded_text){text, (uintptr_t)buffer_end}, sizeof(unpadded_text),
                            error);
}

static int by_buffer_and_start(const void *first, const void *second)
{
    const unpadded_text *a = first;
    const unpadded_text *b = second;
    if (a->buffer_end != b->buffer_end)
        return a->buffer_end < b->buffer_end ? -1 : 1;
    return (a->text->data > b->text->data) - (a->text->data < b->text->data);
}

/* Each buffer's tail is copied once, since thousands of picks may share one long text. */
static hc_status pad_texts(hc_arrow_gatherer *gatherer, hc_error *error)
{
    unpadded_text *texts = (unpadded_text *)gatherer->unpadded.data;
    size_t count = gatherer->unpadded.size / sizeof *texts;
    if (!count)
        return HC_OK;
    qsort(texts, count, sizeof *texts, by_buffer_and_start);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || texts[i].buffer_end != texts[i - 1].buffer_end)
            size += texts[i].buffer_end - (uintptr_t)texts[i].text->data;
    HC_TRY(hc_buffer_reserve(&gatherer->tails, size, error));
    uint8_t *tail_end = gatherer->tails.data;
    for (size_t i = 0; i < count; i++) {
        size_t reach = texts[i].buffer_end - (uintptr_t)texts[i].text->data;
        if (!i || texts[i].buffer_end != texts[i - 1].buffer_end)
            tail_end = mempcpy(tail_end, texts[i].text->data, reach);
        texts[i].text->data = tail_end - reach;
    }
    return HC_OK;
}

/* The routines for a block of texts return false unless all are sound, and have their padding. Then those texts are
 * lent again, one by one. `list` has their slots; without it, they stand in a row. */
HC_ALWAYS_INLINE bool lend_offsets(const uint8_t *offsets, uint32_t width, const int64_t *list, hc_view bytes,
                                   hc_view *restrict texts)
{
    uint64_t last_end = bytes.size - HC_PADDING;
    uint64_t signs = last_end;
#pragma GCC unroll 32
    for (int64_t i = 0; i < BLOCK; i++) {
        uint64_t start = (uint64_t)hc_arrow_integer(offsets, list ? list[i] : i, width, false);
        uint64_t end = (uint64_t)hc_arrow_integer(offsets, (list ? list[i] : i) + 1, width, false);
        texts[i] = (hc_view){bytes.data + start, end - start};
        /* In a row, each text ends where the next one starts. */
        signs |= (end - start) | (list || !i || width > 4 ? start : 0) |
                 (list || i == BLOCK - 1 ? end | (last_end - end) : 0);
    }
    return !(signs >> 63);
}

HC_ALWAYS_INLINE hc_status gather_offsets(hc_arrow_gatherer *gatherer, hc_arrow_picks picks, uint32_t width,
                                          hc_error *error)
{
    static const uint8_t no_bytes[1];
    const struct ArrowArray *array = picks.array;
    const uint8_t *offsets = (const uint8_t *)array->buffers[1] + array->offset * width;
    int64_t size = array->buffers[2] ? hc_arrow_integer(offsets, array->length, width, false) : 0;
    hc_view bytes = {array->buffers[2] ? array->buffers[2] : no_bytes, (size_t)HC_MAX(size, 0)};
    hc_view *texts = (hc_view *)gatherer->values.data;
    for (size_t first = 0; first < picks.count; first += BLOCK) {
        if (picks.count - first >= BLOCK &&
            (picks.listed ? lend_offsets(offsets, width, picks.list + first, bytes, texts + first)
                          : lend_offsets(offsets + (picks.first + first) * width, width, NULL, bytes, texts + first)))
            continue;
        for (size_t i = first; i < HC_MIN(first + BLOCK, picks.count); i++) {
            int64_t start = hc_arrow_integer(array->buffers[1], hc_arrow_slot(&picks, i), width, false);
            int64_t end = hc_arrow_integer(array->buffers[1], hc_arrow_slot(&picks, i) + 1, width, false);
            if (start < 0 || end < start || end > size)
                return hc_arrow_fail_damaged("its offsets are out of order", error);
            HC_TRY(lend_text(gatherer, &texts[i], bytes.data + start, (size_t)(end - start), bytes.data + size, error));
        }
    }
    return pad_texts(gatherer, error);
}

/* An array of views, with the buffers that its longer texts lie in. */
typedef struct {
    const struct ArrowArray *whole;
    const hc_view *buffers; /* without the bytes that have no padding */
    size_t buffer_count;
} view_array;

/* Has no bytes if there is no such buffer. */
static hc_view text_buffer(const view_array *array, size_t number)
{
    const void *const *buffers = array->whole->buffers;
    if (number >= array->buffer_count || !buffers[FIRST_TEXT_BUFFER + number])
        return (hc_view){buffers[1], 0};
    int64_t size = hc_arrow_integer(buffers[array->whole->n_buffers - 1], (int64_t)number, sizeof size, false);
    return (hc_view){buffers[FIRST_TEXT_BUFFER + number], (size_t)HC_MAX(size, 0)};
}

/* After a join or a gather, many rows share the few texts of a small buffer, and would be near its end again and again.
 * So small buffers are copied, which gives all their texts padding. */
static hc_status list_buffers(hc_arrow_gatherer *gatherer, const hc_arrow_picks *picks, view_array *array,
                              hc_error *error)
{
    const struct ArrowArray *whole = picks->array;
    size_t count = whole->buffers[whole->n_buffers - 1] ? (size_t)whole->n_buffers - FIRST_TEXT_BUFFER - 1 : 0;
    size_t room = count ? COPIED_BYTES_PER_TEXT * picks->count : 0;
    HC_TRY(hc_buffer_reserve(&gatherer->text_buffers, (count + 1) * sizeof(hc_view), error));
    HC_TRY(hc_buffer_reserve(&gatherer->copies, room, error));
    hc_view *buffers = (hc_view *)gatherer->text_buffers.data;
    *array = (view_array){whole, buffers, count};
    for (size_t number = 0, used = 0; number <= count; number++) {
        hc_view buffer = text_buffer(array, number);
        if (buffer.size <= (room - used) / 2) {
            buffers[number] = (hc_view){memcpy(gatherer->copies.data + used, buffer.data, buffer.size), buffer.size};
            used += buffer.size;
        } else {
            buffers[number] = (hc_view){buffer.data, buffer.size - HC_MIN(buffer.size, HC_PADDING)};
        }
    }
    return HC_OK;
}

HC_ALWAYS_INLINE bool lend_short_views(const uint8_t *views, const int64_t *list, hc_view *restrict texts)
{
    uint64_t signs = 0;
#pragma GCC unroll 32
    for (int64_t i = 0; i < BLOCK; i++) {
        const uint8_t *view = views + (list ? list[i] : i) * VIEW_SIZE;
        texts[i] = (hc_view){view + VIEW_TEXT_AT, hc_load_le32(view)};
        signs |= MOST_INLINE_BYTES - texts[i].size;
    }
    return !(signs >> 63);
}

/* Short and long texts may take turns at random, so masks choose between the two. */
HC_ALWAYS_INLINE bool lend_any_views(const view_array *array, const uint8_t *views, const int64_t *list,
                                     hc_view *restrict texts)
{
    uint64_t signs = 0;
#pragma GCC unroll 2
    for (int64_t i = 0; i < BLOCK; i++) {
        const uint8_t *view = views + (list ? list[i] : i) * VIEW_SIZE;
        uint64_t size = hc_load_le32(view);
        uint64_t if_long = 0 - ((MOST_INLINE_BYTES - size) >> 63);
        uint64_t offset = hc_load_le32(view + VIEW_OFFSET_AT);
        hc_view buffer = array->buffers[HC_MIN(hc_load_le32(view + VIEW_BUFFER_AT), array->buffer_count)];
        uintptr_t distance = (uintptr_t)buffer.data + offset - (uintptr_t)(view + VIEW_TEXT_AT);
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a compiler would branch on a choice between two pointers
        texts[i] = (hc_view){(const uint8_t *)((uintptr_t)(view + VIEW_TEXT_AT) + (distance & if_long)), size};
        signs |= (buffer.size - offset - size) & if_long;
    }
    return !(signs >> 63);
}

/* `*has_long` says that an earlier block of the batch had a long text. */
HC_ALWAYS_INLINE bool lend_views(const view_array *array, const uint8_t *views, const int64_t *list, bool *has_long,
                                 hc_view *restrict texts)
{
    *has_long = *has_long || !lend_short_views(views, list, texts);
    return !*has_long || lend_any_views(array, views, list, texts);
}

static hc_status lend_view(hc_arrow_gatherer *gatherer, const view_array *array, const uint8_t *view, hc_view *text,
                           hc_error *error)
{
    size_t size = hc_load_le32(view);
    const struct ArrowArray *whole = array->whole;
    const uint8_t *views_end = (const uint8_t *)whole->buffers[1] + (whole->offset + whole->length) * VIEW_SIZE;
    if (size <= MOST_INLINE_BYTES)
        return lend_text(gatherer, text, view + VIEW_TEXT_AT, size, views_end, error);
    hc_view buffer = text_buffer(array, hc_load_le32(view + VIEW_BUFFER_AT));
    size_t offset = hc_load_le32(view + VIEW_OFFSET_AT);
    if (offset + size > buffer.size)
        return hc_arrow_fail_damaged("a view lies outside its buffers", error);
    return lend_text(gatherer, text, buffer.data + offset, size, buffer.data + buffer.size, error);
}

static hc_status gather_views(hc_arrow_gatherer *gatherer, hc_arrow_picks picks, hc_error *error)
{
    const struct ArrowArray *from = picks.array;
    const uint8_t *views = (const uint8_t *)from->buffers[1] + from->offset * VIEW_SIZE;
    view_array listed;
    HC_TRY(list_buffers(gatherer, &picks, &listed, error));
    const view_array array = listed; /* which the stores below cannot change */
    /* A short text in one of the array's last views lacks its padding. */
    int64_t padded_views = from->length - HC_PADDING / VIEW_SIZE;
    bool has_long = false;
    hc_view *texts = (hc_view *)gatherer->values.data;
    for (size_t first = 0; first < picks.count; first += BLOCK) {
        size_t end = HC_MIN(first + BLOCK, picks.count);
        bool is_lent = end - first == BLOCK && (picks.listed || picks.first + (int64_t)end <= padded_views);
        for (size_t i = first; picks.listed && i < end; i++)
            is_lent &= picks.list[i] < padded_views;
        if (is_lent && (picks.listed ? lend_views(&array, views, picks.list + first, &has_long, texts + first)
                                     : lend_views(&array, views + (picks.first + first) * VIEW_SIZE, NULL, &has_long,
                                                  texts + first)))
            continue;
        for (size_t i = first; i < end; i++)
            HC_TRY(lend_view(gatherer, &array, (const uint8_t *)from->buffers[1] + hc_arrow_slot(&picks, i) * VIEW_SIZE,
                             &texts[i], error));
    }
    return pad_texts(gatherer, error);
}

HC_ALWAYS_INLINE void copy_listed(const uint8_t *from, const int64_t *list, size_t count, size_t width, uint8_t *into)
{
    for (size_t i = 0; i < count; i++)
        memcpy(into + i * width, from + list[i] * width, width);
}

/* Returns where the values are. */
static const uint8_t *gather_plain(const hc_arrow_picks *picks, uint8_t *space)
{
    size_t width = picks->level->width;
    const uint8_t *from = (const uint8_t *)picks->array->buffers[1] + picks->array->offset * width;
    if (!picks->listed) {
        from += picks->first * width;
        size_t after = (size_t)(picks->array->length - picks->first) - picks->count;
        return after * width >= HC_PADDING ? from : memcpy(space, from, picks->count * width);
    }
    if (width == sizeof(int64_t))
        copy_listed(from, picks->list, picks->count, sizeof(int64_t), space);
    else if (width == sizeof(int32_t))
        copy_listed(from, picks->list, picks->count, sizeof(int32_t), space);
    else
        copy_listed(from, picks->list, picks->count, width, space);
    return space;
}

static void gather_bits(hc_arrow_picks picks, uint8_t *booleans)
{
    for (size_t i = 0; picks.listed && i < picks.count; i++)
        booleans[i] = hc_arrow_bit(picks.array->buffers[1], hc_arrow_slot(&picks, i));
    for (size_t i = 0; !picks.listed && i < picks.count; i += 64)
        hc_arrow_spread_bits(
            hc_arrow_read_bits(picks.array->buffers[1], hc_arrow_slot(&picks, i), HC_MIN(picks.count - i, 64)),
            booleans + i);
}

/* To big-endian, after a zero if `width` has room for one. */
static void gather_wide(hc_arrow_picks picks, size_t width, uint8_t *into)
{
    size_t stored = picks.level->width;
    for (size_t i = 0; i < picks.count; i++, into += width) {
        const uint8_t *value = (const uint8_t *)picks.array->buffers[1] + hc_arrow_slot(&picks, i) * stored;
        *into = 0;
        for (size_t done = 0; done < stored; done += sizeof(uint64_t)) {
            uint64_t word = hc_load_be64(value + done);
            memcpy(into + width - done - sizeof word, &word, sizeof word);
        }
    }
}

static hc_status gather_days(const hc_arrow_picks *picks, int32_t *days, hc_error *error)
{
    for (size_t i = 0; i < picks->count; i++) {
        int64_t ticks = hc_arrow_integer(picks->array->buffers[1], hc_arrow_slot(picks, i), sizeof ticks, false);
        int64_t day = hc_floor_divide(ticks, MILLISECONDS_PER_DAY);
        if (day < INT32_MIN || day > INT32_MAX)
            return hc_arrow_fail_damaged("a date is millions of years away", error);
        days[i] = (int32_t)day;
    }
    return HC_OK;
}

hc_status hc_arrow_gather(hc_arrow_gatherer *gatherer, const hc_arrow_picks *picks, hc_type type, hc_values *values,
                          hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&gatherer->values, picks->count * type.width, error));
    uint8_t *space = gatherer->values.data;
    *values = (hc_values){type, space, picks->count};
    gatherer->unpadded.size = 0;
    switch (picks->count ? picks->level->layout : HC_ARROW_NULLS) {
    case HC_ARROW_BITS:
        gather_bits(*picks, space);
        return HC_OK;
    case HC_ARROW_PLAIN:
        values->data = gather_plain(picks, space);
        return HC_OK;
    case HC_ARROW_NARROW:
        hc_arrow_widen(picks, (uint32_t *)space);
        return HC_OK;
    case HC_ARROW_WIDE:
        gather_wide(*picks, type.width, space);
        return HC_OK;
    case HC_ARROW_MILLISECONDS:
        return gather_days(picks, (int32_t *)space, error);
    case HC_ARROW_OFFSETS:
        return picks->level->width == sizeof(int32_t) ? gather_offsets(gatherer, *picks, sizeof(int32_t), error)
                                                      : gather_offsets(gatherer, *picks, sizeof(int64_t), error);
    case HC_ARROW_VIEWS:
        return gather_views(gatherer, *picks, error);
    default:
        return HC_OK;
    }
}

void hc_arrow_gatherer_free(hc_arrow_gatherer *gatherer)
{
    hc_buffer_free(&gatherer->values);
    hc_buffer_free(&gatherer->unpadded);
    hc_buffer_free(&gatherer->tails);
    hc_buffer_free(&gatherer->text_buffers);
    hc_buffer_free(&gatherer->copies);
}
