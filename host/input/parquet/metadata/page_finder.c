#include "input/parquet/metadata/page_finder.h"

#include <inttypes.h>

/* Enough for a header with statistics, and for a run of tiny pages. */
enum {
    FIRST_HEADER_READ = 2 << 10
};

/* Reads a DataPageHeader, DictionaryPageHeader or DataPageHeaderV2. */
static void read_inner_header(hc_thrift *thrift, hc_thrift_field outer, hc_pq_page_type type, hc_pq_page *page)
{
    int32_t *const numbers[][7] = {
        [HC_PQ_DATA_PAGE] = {NULL, &page->entries, &page->encoding, &page->definition_encoding,
                             &page->repetition_encoding},
        [HC_PQ_DICTIONARY_PAGE] = {NULL, &page->entries, &page->encoding},
        [HC_PQ_DATA_PAGE_V2] = {NULL, &page->entries, &page->nulls, NULL, &page->encoding, &page->definition_size,
                                &page->repetition_size},
    };
    for (hc_thrift_field field = hc_thrift_struct(thrift, outer); hc_thrift_next(thrift, &field);) {
        if ((uint64_t)field.id < HC_LENGTH(numbers[type]) && numbers[type][field.id])
            *numbers[type][field.id] = hc_thrift_i32(thrift, field);
        else if (type == HC_PQ_DATA_PAGE_V2 && field.id == 7)
            page->compressed = hc_thrift_bool(thrift, field);
        else
            hc_thrift_skip(thrift, field);
    }
}

static bool holds_values(const hc_pq_page *page)
{
    return page->type == HC_PQ_DATA_PAGE || page->type == HC_PQ_DICTIONARY_PAGE || page->type == HC_PQ_DATA_PAGE_V2;
}

static void check_header(hc_thrift *thrift, const hc_pq_page *page, int32_t inner_type)
{
    if (page->type < 0 || page->stored_size < 0 || page->size < 0)
        hc_thrift_fail(thrift, "its type or a size is missing or negative");
    else if (inner_type != (holds_values(page) ? page->type : HC_PQ_ABSENT))
        hc_thrift_fail(thrift, "its fields are those of another type of page");
    else if (holds_values(page) && (page->entries < 0 || page->encoding < 0))
        hc_thrift_fail(thrift, "its count or encoding is missing or negative");
    else if (page->repetition_size < 0 || page->definition_size < 0 ||
             (int64_t)page->repetition_size + page->definition_size > HC_MIN(page->stored_size, page->size))
        hc_thrift_fail(thrift, "its levels are larger than the page");
}

static hc_pq_page read_header(hc_thrift *thrift)
{
    hc_pq_page page = {.compressed = true};
    page.type = page.stored_size = page.size = page.entries = page.encoding = page.nulls = HC_PQ_ABSENT;
    page.repetition_encoding = page.definition_encoding = HC_PQ_RLE;
    int32_t *const numbers[] = {NULL, &page.type, &page.size, &page.stored_size};
    int32_t inner_type = HC_PQ_ABSENT;
    for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field);) {
        if (field.id >= 1 && field.id <= 3) {
            *numbers[field.id] = hc_thrift_i32(thrift, field);
        } else if (field.id == 4) {
            page.has_checksum = true;
            page.checksum = (uint32_t)hc_thrift_i64(thrift, field);
        } else if ((field.id == 5 || field.id == 7 || field.id == 8) && inner_type == HC_PQ_ABSENT) {
            inner_type = (int32_t)field.id - 5; /* these fields are in the order of the page types */
            read_inner_header(thrift, field, inner_type, &page);
        } else {
            hc_thrift_skip(thrift, field);
        }
    }
    check_header(thrift, &page, inner_type);
    return page;
}

/* Nothing states a header's size, so the bytes at hand are tried first, and then ever more. */
static hc_status fetch_header(const hc_pq_file *file, const hc_pq_page_finder *finder, hc_pq_window *window,
                              hc_pq_page *page, hc_error *error)
{
    uint64_t most = HC_MIN(finder->chunk->end - finder->offset, HC_PQ_MOST_HEADER_BYTES);
    hc_view bytes = hc_pq_window_peek(file, window, finder->offset);
    for (;;) {
        bytes.size = HC_MIN(bytes.size, most);
        hc_thrift thrift = {.rest = bytes, .fault = bytes.size ? NULL : "", .ended_early = !bytes.size};
        if (bytes.size)
            *page = read_header(&thrift);
        if (!thrift.fault) {
            page->compressed |= finder->chunk->always_compressed;
            page->offset = finder->offset;
            page->body_offset = finder->offset + (bytes.size - thrift.rest.size);
            return HC_OK;
        }
        if (!thrift.ended_early || bytes.size == most) {
            if (thrift.ended_early && most == HC_PQ_MOST_HEADER_BYTES)
                hc_error_set(error, "its header is over the limit of %d MiB", HC_PQ_MOST_HEADER_BYTES >> 20);
            else
                hc_error_set(error, "its header is damaged: %s", thrift.fault);
            return hc_pq_at_page(HC_BAD_INPUT, file, finder->chunk, finder->offset, error);
        }
        size_t size = HC_MAX(bytes.size * 8, FIRST_HEADER_READ);
        HC_TRY(hc_pq_window_view(file, window, finder->offset, HC_MIN(size, most), 0, &bytes, error));
    }
}

static hc_status pass_page(hc_pq_page_finder *finder, const hc_pq_page *page, hc_error *error)
{
    if (hc_pq_page_end(page) > finder->chunk->end)
        return hc_fail(error, HC_BAD_INPUT, "its %d bytes reach past the end of the column", page->stored_size);
    if (HC_MAX(page->size, page->stored_size) > HC_PQ_MOST_PAGE_BYTES)
        return hc_fail(error, HC_BAD_INPUT, "it has %d bytes, over the limit of %d MiB",
                       HC_MAX(page->size, page->stored_size), HC_PQ_MOST_PAGE_BYTES >> 20);
    if (page->type == HC_PQ_DICTIONARY_PAGE) {
        if (finder->dictionary.offset)
            return hc_fail(error, HC_BAD_INPUT, "it is the column's second dictionary");
        finder->dictionary = *page;
    } else if (holds_values(page)) {
        if ((uint64_t)page->entries > finder->entries_left)
            return hc_fail(error, HC_BAD_INPUT, "it holds %d values, but its column has %" PRIu64 " left",
                           page->entries, finder->entries_left);
        finder->entries_left -= (uint64_t)page->entries;
    }
    finder->offset = hc_pq_page_end(page);
    return HC_OK;
}

/* The format lets a reader pass over other types of page. One that held values would show in the count. */
hc_status hc_pq_next_page(const hc_pq_file *file, hc_pq_page_finder *finder, hc_pq_window *window, hc_pq_page *page,
                          hc_error *error)
{
    do {
        if (finder->offset >= finder->chunk->end) {
            hc_error_set(error, "the column ends here, %" PRIu64 " values short of the footer's count",
                         finder->entries_left);
            return hc_pq_at_page(HC_BAD_INPUT, file, finder->chunk, finder->offset, error);
        }
        HC_TRY(fetch_header(file, finder, window, page, error));
        HC_TRY(hc_pq_at_page(pass_page(finder, page, error), file, finder->chunk, page->offset, error));
    } while (!holds_values(page));
    return HC_OK;
}

bool hc_pq_next_page_is_at_hand(const hc_pq_file *file, const hc_pq_page_finder *finder, const hc_pq_window *window)
{
    hc_thrift thrift = {.rest = hc_pq_window_peek(file, window, finder->offset)};
    if (!thrift.rest.size)
        return false;
    hc_pq_page page = read_header(&thrift);
    return !thrift.fault && (size_t)page.stored_size <= thrift.rest.size;
}
