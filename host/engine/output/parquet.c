/* Tables as Parquet: flat, optional columns, each with one plain page to a row group, compressed with zstd.
 *
 * The headers and the footer are Thrift's compact protocol. The numbers that name their fields are those of
 * parquet.thrift in apache/parquet-format. */
#include <stdlib.h>
#include <zstd.h>

#include "base/isa.h"
#include "base/parallel.h"
#include "engine/output/formats.h"
#include "input/parquet/metadata/format.h"

enum {
    BYTES_PER_ROW_GROUP = 4 << 20, /* each thread holds one in memory */
    DECIMAL_DIGITS = 38
};

typedef enum {
    THRIFT_TRUE = 1,
    THRIFT_FALSE = 2,
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
    THRIFT_BYTE = 3
} thrift_type;

static void put_varint(hc_printer *out, uint64_t value)
{
    hc_error ignored;
    out->failed |= hc_buffer_append_varint(&out->text, value, &ignored) != HC_OK;
}

/* The long form of a field's header, which spells out its number, so that no state is needed. */
static void put_field(hc_printer *out, unsigned number, thrift_type type)
{
    hc_print_byte(out, type);
    put_varint(out, 2 * (uint64_t)number);
}

static void put_number(hc_printer *out, unsigned number, thrift_type type, uint64_t value)
{
    put_field(out, number, type);
    put_varint(out, 2 * value);
}

static void put_string(hc_printer *out, const char *text)
{
    put_varint(out, strlen(text));
    hc_print(out, text);
}

static void begin_list(hc_printer *out, unsigned number, thrift_type element, size_t count)
{
    put_field(out, number, THRIFT_LIST);
    hc_print_byte(out, (uint8_t)(HC_MIN(count, 15) << 4 | element));
    if (count >= 15)
        put_varint(out, count);
}

static void end_struct(hc_printer *out)
{
    hc_print_byte(out, 0);
}

enum {
    NO_ANNOTATION = -1
};

/* For each type of cell: how it is stored, its LogicalType, and the ConvertedType that older readers go by. */
static const struct {
    hc_pq_physical_type physical;
    int logical;
    int converted;
} types[] = {
    [HC_CELL_TEXT] = {HC_PQ_BYTE_ARRAY, 1, 0},
    [HC_CELL_BYTES] = {HC_PQ_BYTE_ARRAY, NO_ANNOTATION, NO_ANNOTATION},
    [HC_CELL_BOOLEAN] = {HC_PQ_BOOLEAN, NO_ANNOTATION, NO_ANNOTATION},
    [HC_CELL_INTEGER] = {HC_PQ_INT64, NO_ANNOTATION, NO_ANNOTATION},
    [HC_CELL_UNSIGNED] = {HC_PQ_INT64, 10, 14},
    [HC_CELL_REAL] = {HC_PQ_DOUBLE, NO_ANNOTATION, NO_ANNOTATION},
    [HC_CELL_DECIMAL] = {HC_PQ_FIXED_LEN_BYTE_ARRAY, 5, 5},
    [HC_CELL_DATE] = {HC_PQ_INT32, 6, 6},
    [HC_CELL_TIME] = {HC_PQ_INT64, 7, NO_ANNOTATION},
    [HC_CELL_INSTANT] = {HC_PQ_INT64, 8, NO_ANNOTATION},
    [HC_CELL_LOCAL_TIME] = {HC_PQ_INT64, 8, NO_ANNOTATION},
};

static void put_logical_type(hc_printer *out, hc_cell_type type, unsigned scale)
{
    put_field(out, 10, THRIFT_STRUCT);
    put_field(out, (unsigned)types[type].logical, THRIFT_STRUCT);
    if (type == HC_CELL_UNSIGNED) {
        put_field(out, 1, THRIFT_BYTE); /* bitWidth */
        hc_print_byte(out, 64);
        put_field(out, 2, THRIFT_FALSE); /* isSigned */
    } else if (type == HC_CELL_DECIMAL) {
        put_number(out, 1, THRIFT_I32, scale);
        put_number(out, 2, THRIFT_I32, DECIMAL_DIGITS);
    } else if (type == HC_CELL_TIME || type == HC_CELL_INSTANT || type == HC_CELL_LOCAL_TIME) {
        put_field(out, 1, type == HC_CELL_INSTANT ? THRIFT_TRUE : THRIFT_FALSE); /* isAdjustedToUTC */
        put_field(out, 2, THRIFT_STRUCT);                                        /* unit */
        put_field(out, scale / 3, THRIFT_STRUCT);                                /* MILLIS, MICROS or NANOS */
        end_struct(out);
        end_struct(out);
    }
    end_struct(out);
    end_struct(out);
}

static void put_schema_element(hc_printer *out, const hc_table *table, size_t place)
{
    const hc_table_field *field = &table->fields[place];
    hc_cell_type type = hc_field_has_texts(field) && !hc_field_is_utf8(field) ? HC_CELL_BYTES : field->type;
    put_number(out, 1, THRIFT_I32, types[type].physical);
    if (type == HC_CELL_DECIMAL)
        put_number(out, 2, THRIFT_I32, field->width);
    put_number(out, 3, THRIFT_I32, HC_PQ_OPTIONAL);
    put_field(out, 4, THRIFT_BINARY);
    put_string(out, hc_table_heading(table, place));
    if (types[type].converted != NO_ANNOTATION)
        put_number(out, 6, THRIFT_I32, (uint64_t)types[type].converted);
    if (type == HC_CELL_DECIMAL) {
        put_number(out, 7, THRIFT_I32, field->scale);
        put_number(out, 8, THRIFT_I32, DECIMAL_DIGITS);
    }
    if (types[type].logical != NO_ANNOTATION)
        put_logical_type(out, type, field->scale);
    end_struct(out);
}

/* Definition levels of one bit are Arrow's validity bits, as one bit-packed run; without nulls, one repeated value. */
static void put_levels(hc_printer *out, const hc_table_field *field, size_t first, size_t end)
{
    size_t bytes = hc_task_count(end - first, 8);
    hc_print_bytes(out, (hc_view){(const uint8_t[sizeof(uint32_t)]){0}, sizeof(uint32_t)});
    put_varint(out, field->null_count ? 2 * bytes + 1 : 2 * (end - first));
    hc_print_bytes(out, field->null_count ? (hc_view){field->valid.data + first / 8, bytes} : hc_view_of("\1"));
    if (!out->failed)
        memcpy(out->text.data, &(uint32_t){(uint32_t)(out->text.size - sizeof(uint32_t))}, sizeof(uint32_t));
}

/* `place` counts the page's values that are not null. */
static void put_value(hc_printer *out, const hc_table_field *field, size_t row, size_t place)
{
    const uint8_t *cell = hc_field_cell(field, row);
    if (hc_field_has_texts(field)) {
        hc_view text = hc_field_text(field, row);
        hc_print_bytes(out, (hc_view){(const uint8_t *)&(uint32_t){(uint32_t)text.size}, sizeof(uint32_t)});
        hc_print_bytes(out, text);
    } else if (field->type == HC_CELL_DECIMAL) {
        for (size_t i = field->width; i--;)
            hc_print_byte(out, cell[i]);
    } else if (field->type != HC_CELL_BOOLEAN || place % 8 == 0) {
        hc_print_bytes(out, (hc_view){cell, field->width});
    } else if (!out->failed) {
        out->text.data[out->text.size - 1] |= (uint8_t)(*cell << place % 8);
    }
}

static void put_values(hc_printer *out, const hc_table_field *field, size_t first, size_t end)
{
    hc_pq_physical_type stored = types[field->type].physical;
    if (!field->null_count && (stored == HC_PQ_INT32 || stored == HC_PQ_INT64 || stored == HC_PQ_DOUBLE)) {
        hc_print_bytes(out, (hc_view){hc_field_cell(field, first), (end - first) * field->width});
        return;
    }
    for (size_t row = first, place = 0; row < end; row++)
        if (!hc_field_is_null(field, row))
            put_value(out, field, row, place++);
}

/* With the page's header. */
typedef struct {
    size_t plain_size;
    size_t stored_size;
} chunk_sizes;

typedef struct {
    _Alignas(HC_CACHE_LINE) hc_printer page;
    hc_buffer compressed;
    hc_printer row_group;
    ZSTD_CCtx *compressor;
} writer_thread;

typedef struct {
    const hc_table *table;
    hc_replacement *file;
    size_t rows_per_group; /* a multiple of 8, so that a group's validity bits start a byte */
    size_t group_count;
    chunk_sizes *chunks; /* for each group and field */
    writer_thread *threads;
} writer;

static hc_status put_chunk(writer_thread *mine, const hc_table_field *field, size_t first, size_t end,
                           chunk_sizes *sizes, hc_error *error)
{
    hc_buffer *page = &mine->page.text;
    page->size = 0;
    put_levels(&mine->page, field, first, end);
    put_values(&mine->page, field, first, end);
    if (page->size > HC_PQ_MOST_PAGE_BYTES)
        return hc_fail(error, HC_BAD_INPUT, "the texts of '%s' are too long for Parquet",
                       hc_show_name(field->name).text);
    HC_TRY(hc_buffer_reserve(&mine->compressed, ZSTD_compressBound(page->size), error));
    size_t size = ZSTD_compressCCtx(mine->compressor, mine->compressed.data, mine->compressed.capacity, page->data,
                                    page->size, 1);
    if (mine->page.failed || ZSTD_isError(size))
        return hc_fail_no_memory(error);
    hc_printer *out = &mine->row_group;
    size_t start = out->text.size;
    put_number(out, 1, THRIFT_I32, HC_PQ_DATA_PAGE);
    put_number(out, 2, THRIFT_I32, page->size);
    put_number(out, 3, THRIFT_I32, size);
    put_field(out, 5, THRIFT_STRUCT); /* DataPageHeader */
    put_number(out, 1, THRIFT_I32, end - first);
    put_number(out, 2, THRIFT_I32, HC_PQ_PLAIN);
    put_number(out, 3, THRIFT_I32, HC_PQ_RLE);
    put_number(out, 4, THRIFT_I32, HC_PQ_RLE);
    end_struct(out);
    end_struct(out);
    *sizes = (chunk_sizes){out->text.size - start + page->size, out->text.size - start + size};
    hc_print_bytes(out, (hc_view){mine->compressed.data, size});
    return HC_OK;
}

static hc_status encode_row_group(void *context, size_t group, size_t thread, hc_error *error)
{
    const writer *self = context;
    const hc_table *table = self->table;
    writer_thread *mine = &self->threads[thread];
    if (!mine->compressor && !(mine->compressor = ZSTD_createCCtx()))
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < table->field_count; i++)
        HC_TRY(put_chunk(mine, &table->fields[i], group * self->rows_per_group,
                         hc_task_end(hc_table_rows(table), self->rows_per_group, group),
                         &self->chunks[group * table->field_count + i], error));
    return HC_OK;
}

static hc_status write_row_group(void *context, size_t group, size_t thread, hc_error *error)
{
    (void)group;
    const writer *self = context;
    return hc_printer_end(&self->threads[thread].row_group, self->file, error);
}

/* `offset` is where the group starts in the file, and moves to its end. */
static void describe_row_group(hc_printer *out, const writer *self, size_t group, size_t *offset)
{
    const hc_table *table = self->table;
    size_t rows = hc_task_end(hc_table_rows(table), self->rows_per_group, group) - group * self->rows_per_group;
    size_t plain_size = 0;
    begin_list(out, 1, THRIFT_STRUCT, table->field_count);
    for (size_t i = 0; i < table->field_count; i++) {
        chunk_sizes sizes = self->chunks[group * table->field_count + i];
        put_number(out, 2, THRIFT_I64, 0); /* file_offset, which is required but no longer used */
        put_field(out, 3, THRIFT_STRUCT);  /* ColumnMetaData */
        put_number(out, 1, THRIFT_I32, types[table->fields[i].type].physical);
        begin_list(out, 2, THRIFT_I32, 2); /* encodings */
        put_varint(out, UINT64_C(2) * HC_PQ_PLAIN);
        put_varint(out, UINT64_C(2) * HC_PQ_RLE);
        begin_list(out, 3, THRIFT_BINARY, 1); /* path_in_schema */
        put_string(out, hc_table_heading(table, i));
        put_number(out, 4, THRIFT_I32, HC_PQ_ZSTD);
        put_number(out, 5, THRIFT_I64, rows);
        put_number(out, 6, THRIFT_I64, sizes.plain_size);
        put_number(out, 7, THRIFT_I64, sizes.stored_size);
        put_number(out, 9, THRIFT_I64, *offset);
        end_struct(out);
        end_struct(out);
        plain_size += sizes.plain_size;
        *offset += sizes.stored_size;
    }
    put_number(out, 2, THRIFT_I64, plain_size);
    put_number(out, 3, THRIFT_I64, rows);
    end_struct(out);
}

static hc_status write_footer(const writer *self, hc_error *error)
{
    const hc_table *table = self->table;
    hc_printer out = {0};
    put_number(&out, 1, THRIFT_I32, 1); /* version */
    begin_list(&out, 2, THRIFT_STRUCT, table->field_count + 1);
    put_field(&out, 4, THRIFT_BINARY); /* the root's name */
    put_string(&out, "schema");
    put_number(&out, 5, THRIFT_I32, table->field_count);
    end_struct(&out);
    for (size_t i = 0; i < table->field_count; i++)
        put_schema_element(&out, table, i);
    put_number(&out, 3, THRIFT_I64, hc_table_rows(table));
    begin_list(&out, 4, THRIFT_STRUCT, self->group_count);
    for (size_t group = 0, offset = strlen("PAR1"); group < self->group_count; group++)
        describe_row_group(&out, self, group, &offset);
    put_field(&out, 6, THRIFT_BINARY); /* created_by */
    put_string(&out, "headcount version " HC_VERSION);
    end_struct(&out);
    hc_print_bytes(&out, (hc_view){(const uint8_t *)&(uint32_t){(uint32_t)out.text.size}, sizeof(uint32_t)});
    hc_print(&out, "PAR1");
    return hc_printer_end(&out, self->file, error);
}

static hc_status write_file(writer *self, size_t threads, hc_error *error)
{
    HC_TRY(hc_replacement_write(self->file, hc_view_of("PAR1"), error));
    HC_TRY(hc_parallel_in_order(threads, self->group_count, encode_row_group, write_row_group, self, error));
    return write_footer(self, error);
}

hc_status hc_write_parquet(const hc_table *table, hc_replacement *file, hc_error *error)
{
    for (size_t i = 0; i < table->field_count; i++)
        HC_TRY(hc_field_refuse_misfits(&table->fields[i], error));
    writer self = {table, file, .rows_per_group = 8 * (1 + BYTES_PER_ROW_GROUP / 8 / hc_table_row_size(table))};
    self.group_count = hc_task_count(hc_table_rows(table), self.rows_per_group);
    size_t threads = HC_MIN(table->threads, self.group_count + 1);
    self.chunks = calloc(self.group_count * table->field_count + 1, sizeof *self.chunks);
    self.threads = hc_calloc_lines(threads, sizeof *self.threads);
    hc_status status = self.chunks && self.threads ? write_file(&self, threads, error) : hc_fail_no_memory(error);
    for (size_t thread = 0; self.threads && thread < threads; thread++) {
        hc_buffer_free(&self.threads[thread].page.text);
        hc_buffer_free(&self.threads[thread].compressed);
        hc_buffer_free(&self.threads[thread].row_group.text);
        ZSTD_freeCCtx(self.threads[thread].compressor);
    }
    free(self.threads);
    free(self.chunks);
    return status;
}
