#include "helpers/indexed_file.h"

#include "helpers/check_main.h"
#include "input/parquet/metadata/format.h"
#include "input/parquet/metadata/thrift.h"

enum {
    ROW_GROUPS = 3,
    GROUP_ROWS = ROWS / ROW_GROUPS,
    MOST_PAGES = 32
};

typedef struct {
    int64_t least;
    int64_t greatest;
    int64_t nulls;
    int64_t rows;
} summary;

typedef struct {
    size_t page_count;
    int64_t offsets[MOST_PAGES + 1];
    summary pages[MOST_PAGES];
    summary whole;
    int64_t index_offsets[3]; /* of the offset index, the column index, and their end */
} chunk;

static void put(hc_buffer *out, const void *bytes, size_t size)
{
    hc_error error;
    if (hc_buffer_append(out, bytes, size, &error) != HC_OK)
        ck_abort();
}

static void put_varint(hc_buffer *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        put(out, &(uint8_t){(uint8_t)(number | 0x80)}, 1);
    put(out, &number, 1);
}

static void put_signed(hc_buffer *out, int64_t number)
{
    put_varint(out, (uint64_t)number << 1 ^ (uint64_t)(number >> 63));
}

static void put_field(hc_buffer *out, int id, hc_thrift_type type)
{
    put_varint(out, type);
    put_signed(out, id);
}

static void put_number(hc_buffer *out, int id, int64_t number)
{
    put_field(out, id, HC_THRIFT_I64);
    put_signed(out, number);
}

static void put_binary(hc_buffer *out, const void *bytes, size_t size)
{
    put_varint(out, size);
    put(out, bytes, size);
}

static void put_list(hc_buffer *out, int id, hc_thrift_type element, size_t count)
{
    put_field(out, id, HC_THRIFT_LIST);
    put(out, &(uint8_t){(uint8_t)(0xf0 | element)}, 1);
    put_varint(out, count);
}

static void end_struct(hc_buffer *out)
{
    put_varint(out, HC_THRIFT_STOP);
}

static summary summarize(const int64_t *cells, size_t rows)
{
    summary sum = {INT64_MAX, INT64_MIN, 0, (int64_t)rows};
    for (size_t i = 0; i < rows; i++) {
        sum.nulls += cells[i] == NULL_CELL;
        sum.least = cells[i] == NULL_CELL ? sum.least : HC_MIN(sum.least, cells[i]);
        sum.greatest = HC_MAX(sum.greatest, cells[i]);
    }
    return sum;
}

static void put_bound(hc_buffer *out, const summary *sum, bool greatest)
{
    put_binary(out, greatest ? &sum->greatest : &sum->least, sum->nulls < sum->rows ? sizeof(int64_t) : 0);
}

static void put_page(hc_buffer *out, const int64_t *cells, summary sum)
{
    int64_t size = (int64_t)sizeof(uint32_t) + 2 * sum.rows + (int64_t)sizeof(int64_t) * (sum.rows - sum.nulls);
    put_number(out, 1, HC_PQ_DATA_PAGE);
    put_number(out, 2, size);
    put_number(out, 3, size);
    put_field(out, 5, HC_THRIFT_STRUCT);
    put_number(out, 1, sum.rows);
    put_number(out, 2, HC_PQ_PLAIN);
    end_struct(out);
    end_struct(out);
    put(out, &(uint32_t){2 * (uint32_t)sum.rows}, sizeof(uint32_t));
    for (int64_t i = 0; i < sum.rows; i++)
        put(out, (uint8_t[]){2, cells[i] != NULL_CELL}, 2);
    for (int64_t i = 0; i < sum.rows; i++)
        put(out, &cells[i], cells[i] == NULL_CELL ? 0 : sizeof *cells);
}

static void put_chunk(hc_buffer *out, const int64_t *cells, size_t page_rows, chunk *into)
{
    *into = (chunk){.whole = summarize(cells, GROUP_ROWS)};
    for (size_t row = 0; row < GROUP_ROWS; row += page_rows, into->page_count++) {
        into->offsets[into->page_count] = (int64_t)out->size;
        into->pages[into->page_count] = summarize(cells + row, HC_MIN(page_rows, GROUP_ROWS - row));
        put_page(out, cells + row, into->pages[into->page_count]);
    }
    into->offsets[into->page_count] = (int64_t)out->size;
}

static void put_indexes(hc_buffer *out, chunk *of)
{
    of->index_offsets[0] = (int64_t)out->size;
    put_list(out, 1, HC_THRIFT_STRUCT, of->page_count);
    for (size_t i = 0; i < of->page_count; i++) {
        put_number(out, 1, of->offsets[i]);
        put_number(out, 2, of->offsets[i + 1] - of->offsets[i]);
        put_number(out, 3, (int64_t)i * of->pages->rows);
        end_struct(out);
    }
    end_struct(out);
    of->index_offsets[1] = (int64_t)out->size;
    put_list(out, 1, HC_THRIFT_TRUE, of->page_count);
    for (size_t i = 0; i < of->page_count; i++)
        put_varint(out, of->pages[i].nulls == of->pages[i].rows ? HC_THRIFT_TRUE : HC_THRIFT_FALSE);
    for (int id = 2; id <= 3; id++) {
        put_list(out, id, HC_THRIFT_BINARY, of->page_count);
        for (size_t i = 0; i < of->page_count; i++)
            put_bound(out, &of->pages[i], id == 3);
    }
    put_list(out, 5, HC_THRIFT_I64, of->page_count);
    for (size_t i = 0; i < of->page_count; i++)
        put_signed(out, of->pages[i].nulls);
    end_struct(out);
    of->index_offsets[2] = (int64_t)out->size;
}

static void put_chunk_metadata(hc_buffer *out, const chunk *of)
{
    put_field(out, 3, HC_THRIFT_STRUCT);
    put_number(out, 1, HC_PQ_INT64);
    put_number(out, 4, HC_PQ_UNCOMPRESSED);
    put_number(out, 5, GROUP_ROWS);
    put_number(out, 7, of->offsets[of->page_count] - of->offsets[0]);
    put_number(out, 9, of->offsets[0]);
    put_field(out, 12, HC_THRIFT_STRUCT);
    put_number(out, 3, of->whole.nulls);
    for (int id = 5; id <= 6; id++) {
        put_field(out, id, HC_THRIFT_BINARY);
        put_bound(out, &of->whole, id == 5);
    }
    end_struct(out);
    end_struct(out);
    for (int index = 0; index < 2; index++) {
        put_number(out, 4 + 2 * index, of->index_offsets[index]);
        put_number(out, 5 + 2 * index, of->index_offsets[index + 1] - of->index_offsets[index]);
    }
    end_struct(out);
}

static void put_schema(hc_buffer *out)
{
    put_list(out, 2, HC_THRIFT_STRUCT, 1 + COLUMNS);
    for (size_t node = 0; node <= COLUMNS; node++) {
        put_field(out, 4, HC_THRIFT_BINARY);
        put_binary(out, &"_abcd"[node], 1);
        put_number(out, node ? 1 : 5, node ? HC_PQ_INT64 : COLUMNS);
        put_number(out, 3, HC_PQ_OPTIONAL);
        end_struct(out);
    }
}

hc_buffer write_indexed_file(const table *rows, size_t *index_start)
{
    static const size_t page_rows[COLUMNS] = {50, 64, 333, 90};
    chunk chunks[ROW_GROUPS * COLUMNS];
    hc_buffer out = {0};
    put(&out, "PAR1", 4);
    for (size_t i = 0; i < HC_LENGTH(chunks); i++)
        put_chunk(&out, rows->cells[i % COLUMNS] + i / COLUMNS * GROUP_ROWS, page_rows[i % COLUMNS], &chunks[i]);
    *index_start = out.size;
    for (size_t i = 0; i < HC_LENGTH(chunks); i++)
        put_indexes(&out, &chunks[i]);
    size_t footer_start = out.size;
    put_schema(&out);
    put_number(&out, 3, ROWS);
    put_list(&out, 4, HC_THRIFT_STRUCT, ROW_GROUPS);
    for (size_t group = 0; group < ROW_GROUPS; group++) {
        put_list(&out, 1, HC_THRIFT_STRUCT, COLUMNS);
        for (size_t column = 0; column < COLUMNS; column++)
            put_chunk_metadata(&out, &chunks[group * COLUMNS + column]);
        put_number(&out, 3, GROUP_ROWS);
        end_struct(&out);
    }
    end_struct(&out);
    put(&out, &(uint32_t){(uint32_t)(out.size - footer_start)}, sizeof(uint32_t));
    put(&out, "PAR1", 4);
    return out;
}
