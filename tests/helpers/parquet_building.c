#include "helpers/parquet_building.h"

#include <brotli/encode.h>
#include <libdeflate.h>
#include <lz4.h>
#include <lz4frame.h>
#include <snappy-c.h>
#include <zstd.h>

#include "helpers/check_main.h"
#include "input/parquet/metadata/thrift.h"

enum {
    MOST_PACKED = 4096
};

void put_bytes(hc_buffer *out, hc_view bytes)
{
    hc_error error;
    if (hc_buffer_append(out, bytes.data, bytes.size, &error) != HC_OK)
        ck_abort_msg("%s", error.message);
}

static void put_le(hc_buffer *out, uint64_t number, size_t size)
{
    put_bytes(out, (hc_view){(const uint8_t *)&number, size});
}

static void put_varint(hc_buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put_le(out, number | 0x80, 1);
    put_le(out, number, 1);
}

static void put_field(hc_buffer *out, int id, hc_thrift_type type)
{
    put_le(out, type, 1);
    put_varint(out, 2 * (uint64_t)id);
}

static void end_struct(hc_buffer *out, hc_view more_fields)
{
    put_bytes(out, more_fields);
    put_le(out, HC_THRIFT_STOP, 1);
}

void put_number(hc_buffer *out, int id, int64_t number)
{
    put_field(out, id, HC_THRIFT_I64);
    put_varint(out, (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0));
}

void put_struct_list(hc_buffer *out, int id, size_t count)
{
    put_field(out, id, HC_THRIFT_LIST);
    put_le(out, 0xf0 | HC_THRIFT_STRUCT, 1);
    put_varint(out, count);
}

void put_node(hc_buffer *out, node_plan node)
{
    put_number(out, node.children ? 5 : 1, node.children ? node.children : (int)node.type);
    put_number(out, 3, node.repetition);
    put_field(out, 4, HC_THRIFT_BINARY);
    put_varint(out, strlen(node.name));
    put_bytes(out, hc_view_of(node.name));
    end_struct(out, node.more_fields);
}

void put_trailer(hc_buffer *out, size_t footer_start)
{
    end_struct(out, (hc_view){0});
    put_le(out, out->size - footer_start, sizeof(uint32_t));
    put_bytes(out, hc_view_of("PAR1"));
}

static void put_compressed(hc_buffer *out, hc_pq_codec codec, hc_view plain)
{
    uint8_t packed[MOST_PACKED];
    size_t size = sizeof packed;
    if (codec == HC_PQ_SNAPPY) {
        snappy_compress((const char *)plain.data, plain.size, (char *)packed, &size);
    } else if (codec == HC_PQ_GZIP) {
        struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
        size = libdeflate_gzip_compress(compressor, plain.data, plain.size, packed, size);
        libdeflate_free_compressor(compressor);
    } else if (codec == HC_PQ_BROTLI) {
        BrotliEncoderCompress(1, BROTLI_MIN_WINDOW_BITS, BROTLI_MODE_GENERIC, plain.size, plain.data, &size, packed);
    } else if (codec == HC_PQ_ZSTD) {
        size = ZSTD_compress(packed, size, plain.data, plain.size, 1);
    } else if (codec == HC_PQ_LZ4 || codec == HC_PQ_LZ4_RAW) {
        size = (size_t)LZ4_compress_default((const char *)plain.data, (char *)packed, (int)plain.size, (int)size);
    } else {
        put_bytes(out, plain);
        return;
    }
    put_bytes(out, (hc_view){packed, size});
}

static void put_hadoop_part(hc_buffer *out, hc_view plain)
{
    hc_buffer part = {0};
    put_compressed(&part, HC_PQ_LZ4_RAW, plain);
    put_le(out, __builtin_bswap32((uint32_t)part.size), sizeof(uint32_t));
    put_bytes(out, hc_buffer_view(&part));
    hc_buffer_free(&part);
}

static void put_packed(hc_buffer *out, hc_pq_codec codec, packing how, hc_view plain)
{
    hc_view first = {plain.data, plain.size / 2};
    hc_view second = {plain.data + first.size, plain.size - first.size};
    if (how == AS_TWO_GZIP_MEMBERS) {
        put_compressed(out, HC_PQ_GZIP, first);
        put_compressed(out, HC_PQ_GZIP, second);
    } else if (how == AS_HADOOP_LZ4) {
        put_le(out, __builtin_bswap32((uint32_t)plain.size), sizeof(uint32_t));
        put_hadoop_part(out, first);
        put_hadoop_part(out, second);
    } else if (how == AS_LZ4_FRAME) {
        uint8_t frame[MOST_PACKED];
        put_bytes(out, (hc_view){frame, LZ4F_compressFrame(frame, sizeof frame, plain.data, plain.size, NULL)});
    } else {
        put_compressed(out, how == AS_IT_IS ? HC_PQ_UNCOMPRESSED : codec, plain);
    }
}

static void put_levels(hc_buffer *out, const page_plan *page, hc_view levels)
{
    if (levels.size && page->type == HC_PQ_DATA_PAGE && !page->bit_packed_levels)
        put_le(out, levels.size, sizeof(uint32_t));
    put_bytes(out, levels);
}

static void put_inner_header(hc_buffer *out, const page_plan *page)
{
    put_field(out, 5 + (int)page->type, HC_THRIFT_STRUCT);
    put_number(out, 1, page->entries);
    if (page->type == HC_PQ_DATA_PAGE_V2) {
        put_number(out, 2, page->nulls);
        put_number(out, 4, page->encoding);
        put_number(out, 5, (int64_t)page->definitions.size);
        put_number(out, 6, (int64_t)page->repetitions.size);
        put_field(out, 7, page->marked_uncompressed ? HC_THRIFT_FALSE : HC_THRIFT_TRUE);
    } else {
        put_number(out, 2, page->encoding);
    }
    for (int id = 3; id <= 4 && page->type == HC_PQ_DATA_PAGE; id++)
        put_number(out, id, page->bit_packed_levels ? HC_PQ_BIT_PACKED : HC_PQ_RLE);
    end_struct(out, (hc_view){0});
}

/* Returns the size of the header. */
static size_t put_page(hc_buffer *out, const file_plan *plan, const page_plan *page)
{
    hc_buffer plain = {0};
    hc_buffer stored = {0};
    put_bytes(&stored, (hc_view){0});
    hc_buffer *levels = page->type == HC_PQ_DATA_PAGE_V2 ? &stored : &plain;
    put_levels(levels, page, page->repetitions);
    put_levels(levels, page, page->definitions);
    put_bytes(&plain, page->values);
    size_t size = stored.size + plain.size;
    put_packed(&stored, plan->codec, page->packing, hc_buffer_view(&plain));

    size_t start = out->size;
    put_number(out, 1, page->type);
    put_number(out, 2, page->stated_size ? page->stated_size : (int64_t)size);
    put_number(out, 3, (int64_t)stored.size);
    if (plan->checksums)
        put_number(out, 4, (int32_t)libdeflate_crc32(0, stored.data, stored.size));
    put_inner_header(out, page);
    end_struct(out, page->more_fields);
    size_t header_size = out->size - start;
    put_bytes(out, hc_buffer_view(&stored));
    hc_buffer_free(&plain);
    hc_buffer_free(&stored);
    return header_size;
}

typedef struct {
    int64_t entries;
    int64_t size;
    int64_t data_offset;
    int64_t dictionary_offset;
} chunk_facts;

static chunk_facts put_pages(hc_buffer *out, const file_plan *plan)
{
    int64_t start = (int64_t)out->size;
    chunk_facts chunk = {.data_offset = start};
    for (const page_plan *page = plan->pages; page < plan->pages + HC_LENGTH(plan->pages); page++) {
        if (!page->entries && !page->values.data)
            break;
        size_t header_size = put_page(out, plan, page);
        for (int i = 0; i < page->more_copies; i++)
            put_page(out, plan, page);
        if (page->type == HC_PQ_DICTIONARY_PAGE && page == plan->pages) {
            chunk.dictionary_offset = start;
            chunk.data_offset = (int64_t)out->size;
            chunk.size -= plan->offsets == SIZE_WITHOUT_DICTIONARY_HEADER ? (int64_t)header_size : 0;
        } else if (page->type == HC_PQ_DATA_PAGE || page->type == HC_PQ_DATA_PAGE_V2) {
            chunk.entries += (int64_t)page->entries * (1 + page->more_copies);
        }
    }
    chunk.size += (int64_t)out->size - start;
    chunk.entries = plan->entries ? plan->entries : chunk.entries;
    if (plan->offsets == NO_DICTIONARY_OFFSET || plan->offsets == ZERO_DICTIONARY_OFFSET)
        chunk = (chunk_facts){chunk.entries, chunk.size, start, 0};
    if (plan->offsets == DATA_OFFSET_IN_DICTIONARY)
        chunk.data_offset = start + 5;
    return chunk;
}

static void put_chunk(hc_buffer *out, const file_plan *plan, hc_pq_physical_type type, chunk_facts chunk)
{
    put_field(out, 3, HC_THRIFT_STRUCT);
    put_number(out, 1, type);
    put_number(out, 4, plan->codec);
    put_number(out, 5, chunk.entries);
    put_number(out, 7, chunk.size);
    put_number(out, 9, chunk.data_offset);
    if (chunk.dictionary_offset || plan->offsets == ZERO_DICTIONARY_OFFSET)
        put_number(out, 11, chunk.dictionary_offset);
    end_struct(out, (hc_view){0});
    end_struct(out, plan->more_chunk_fields);
}

hc_buffer build_file(const file_plan *plan)
{
    hc_buffer file = {0};
    put_bytes(&file, hc_view_of("PAR1"));
    chunk_facts chunk = put_pages(&file, plan);
    int64_t rows = plan->rows ? plan->rows : chunk.entries;

    size_t footer_start = file.size;
    size_t node_count = 1;
    while (node_count < HC_LENGTH(plan->nodes) && plan->nodes[node_count].name)
        node_count++;
    put_struct_list(&file, 2, 1 + node_count);
    put_node(&file, (node_plan){.name = "root", .children = 1});
    for (size_t i = 0; i < node_count; i++)
        put_node(&file, plan->nodes[i]);
    put_number(&file, 3, rows);
    put_struct_list(&file, 4, 1);
    put_struct_list(&file, 1, 1);
    put_chunk(&file, plan, plan->nodes[node_count - 1].type, chunk);
    put_number(&file, 3, rows);
    end_struct(&file, (hc_view){0});
    put_bytes(&file, plan->more_footer_fields);
    put_trailer(&file, footer_start);
    return file;
}
