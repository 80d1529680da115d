#include "input/parquet/metadata/footer.h"

#include <inttypes.h>
#include <stdlib.h>

#include "input/parquet/metadata/schema.h"

enum {
    MAGIC_SIZE = 4,
    TRAILER_SIZE = 8, /* the footer's length, and the magic again */
    FIRST_TAIL_SIZE = 64 << 10,
    /* parquet-mr before 1.2.9 left the dictionary page's header out of a chunk's size. */
    CHUNK_SIZE_SLACK = 100
};

#define ENCRYPTION_ADVICE "\n  headcount holds no keys: export the column without Parquet encryption"

/* A ColumnChunk and its ColumnMetaData. */
typedef struct {
    int64_t physical_type;
    int64_t codec;
    int64_t entries;
    int64_t size;
    int64_t expanded_size;
    int64_t data_offset;
    int64_t dictionary_offset;
    hc_view statistics;
    hc_pq_extent offset_index;
    hc_pq_extent column_index;
    bool in_other_file;
    bool encrypted;
} stated_chunk;

typedef struct {
    uint64_t first_row;
    int64_t rows;
    size_t chunk_count;
    unsigned codecs;
} stated_row_group;

/* Where to keep the chunks of the wanted fields. */
typedef struct {
    size_t field_count;
    stated_chunk **by_field;
} chunk_keeper;

static void read_chunk_metadata(hc_thrift *thrift, hc_thrift_field outer, stated_chunk *chunk)
{
    int64_t *const numbers[] = {[1] = &chunk->physical_type,     [4] = &chunk->codec, [5] = &chunk->entries,
                                [6] = &chunk->expanded_size,     [7] = &chunk->size,  [9] = &chunk->data_offset,
                                [11] = &chunk->dictionary_offset};
    for (hc_thrift_field field = hc_thrift_struct(thrift, outer); hc_thrift_next(thrift, &field);) {
        if (field.id == 12 && field.type == HC_THRIFT_STRUCT)
            chunk->statistics = thrift->rest;
        if ((uint64_t)field.id < HC_LENGTH(numbers) && numbers[field.id])
            *numbers[field.id] = hc_thrift_i64(thrift, field);
        else
            hc_thrift_skip(thrift, field);
    }
}

static stated_chunk read_chunk(hc_thrift *thrift)
{
    stated_chunk chunk = {.physical_type = HC_PQ_ABSENT, .codec = HC_PQ_ABSENT, .entries = HC_PQ_ABSENT};
    int64_t *const numbers[] = {[4] = &chunk.offset_index.offset,
                                [5] = &chunk.offset_index.size,
                                [6] = &chunk.column_index.offset,
                                [7] = &chunk.column_index.size};
    for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field);) {
        chunk.encrypted |= field.id == 8 || field.id == 9;
        if (field.id == 1)
            chunk.in_other_file = hc_thrift_binary(thrift, field).size > 0;
        else if (field.id == 3)
            read_chunk_metadata(thrift, field, &chunk);
        else if ((uint64_t)field.id < HC_LENGTH(numbers) && numbers[field.id])
            *numbers[field.id] = hc_thrift_i64(thrift, field);
        else
            hc_thrift_skip(thrift, field);
    }
    return chunk;
}

static void read_chunks(hc_thrift *thrift, hc_thrift_field field, chunk_keeper keeper, stated_row_group *group)
{
    group->chunk_count = hc_thrift_struct_list(thrift, field);
    for (size_t i = 0; i < group->chunk_count && !thrift->fault; i++) {
        stated_chunk chunk = read_chunk(thrift);
        if (chunk.codec >= 0)
            group->codecs |= 1U << HC_MIN(chunk.codec, HC_PQ_CODEC_COUNT);
        if (i < keeper.field_count && keeper.by_field[i])
            *keeper.by_field[i] = chunk;
    }
}

static stated_row_group read_row_group(hc_thrift *thrift, chunk_keeper keeper)
{
    stated_row_group group = {.rows = HC_PQ_ABSENT};
    for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field);) {
        if (field.id == 1)
            read_chunks(thrift, field, keeper, &group);
        else if (field.id == 3)
            group.rows = hc_thrift_i64(thrift, field);
        else
            hc_thrift_skip(thrift, field);
    }
    if (group.rows < 0)
        hc_thrift_fail(thrift, "a row group has no valid count of rows");
    return group;
}

static void survey_row_groups(hc_thrift *thrift, hc_thrift_field field, hc_pq_footer *footer)
{
    footer->row_group_count = hc_thrift_struct_list(thrift, field);
    footer->row_groups = thrift->rest;
    for (size_t i = 0; i < footer->row_group_count && !thrift->fault; i++) {
        stated_row_group group = read_row_group(thrift, (chunk_keeper){0});
        footer->codecs |= group.codecs;
        footer->rows += (uint64_t)group.rows;
        if (footer->rows > INT64_MAX)
            hc_thrift_fail(thrift, "its rows add up to more than 2^63");
    }
}

/* The major version of Arrow's C++ writer, which called itself 1 until 4.0; or INT32_MAX for any other writer. */
static int32_t arrow_version(hc_view created_by)
{
    hc_view name = hc_view_of("parquet-cpp-arrow version ");
    if (!hc_view_starts_with(created_by, name))
        return hc_view_starts_with(created_by, hc_view_of("parquet-cpp version ")) ? 1 : INT32_MAX;
    bool has_one_digit = created_by.size > name.size + 1 && created_by.data[name.size + 1] == '.';
    return has_one_digit ? created_by.data[name.size] - '0' : INT32_MAX;
}

/* Whether the next ColumnOrder is that of the type, or IEEE 754's for a float. */
static bool read_column_order(hc_thrift *thrift, const hc_pq_leaf *leaf)
{
    bool is_known = false;
    for (hc_thrift_field field = {0}; hc_thrift_next(thrift, &field); hc_thrift_skip(thrift, field))
        is_known = field.id == 1 ||
                   (field.id == 2 && (leaf->physical_type == HC_PQ_FLOAT || leaf->physical_type == HC_PQ_DOUBLE));
    return is_known && !thrift->fault;
}

/* Writers that state no order compared everything as signed. Arrow misordered decimals in bytes before 4.0
 * (PARQUET-1655), and miscounted nulls before 6.0 (ARROW-12513). */
static void weigh_statistics(hc_pq_footer *footer, hc_thrift orders)
{
    int32_t arrow = arrow_version(footer->created_by);
    footer->has_null_counts = arrow >= 6;
    bool has_orders = orders.rest.size &&
                      hc_thrift_struct_list(&orders, (hc_thrift_field){0, HC_THRIFT_LIST}) == footer->schema.count;
    hc_pq_leaf *leaves = (hc_pq_leaf *)footer->schema.leaf_memory.data;
    for (hc_pq_leaf *leaf = leaves; leaf && leaf < leaves + footer->schema.count; leaf++) {
        leaf->has_bounds &= has_orders ? read_column_order(&orders, leaf) : hc_pq_sorts_as_signed(leaf);
        if (leaf->type.meaning == HC_MEANS_DECIMAL && !hc_pq_sorts_as_signed(leaf))
            leaf->has_bounds &= arrow >= 4 && leaf->physical_type == HC_PQ_FIXED_LEN_BYTE_ARRAY;
    }
}

static hc_status parse_footer(hc_view bytes, hc_pq_footer *footer, int64_t *stated_rows, hc_error *error)
{
    hc_thrift thrift = {.rest = bytes};
    hc_thrift orders = {0};
    hc_thrift metadata = {0};
    bool has_schema = false;
    for (hc_thrift_field field = {0}; hc_thrift_next(&thrift, &field);) {
        if (field.id == 2 && !has_schema) {
            has_schema = true;
            HC_TRY(hc_pq_schema_read(&thrift, field, &footer->schema, error));
        } else if (field.id == 3) {
            *stated_rows = hc_thrift_i64(&thrift, field);
        } else if (field.id == 4 && !footer->row_groups.data) {
            survey_row_groups(&thrift, field, footer);
        } else if (field.id == 6) {
            footer->created_by = hc_thrift_binary(&thrift, field);
        } else {
            if ((field.id == 5 || field.id == 7) && field.type == HC_THRIFT_LIST)
                *(field.id == 5 ? &metadata : &orders) = thrift;
            hc_thrift_skip(&thrift, field);
        }
    }
    if (!has_schema || !footer->row_groups.data || *stated_rows < 0)
        hc_thrift_fail(&thrift, "it lacks the schema, the count of rows or the row groups");
    if (thrift.fault)
        return hc_fail(error, HC_BAD_INPUT, "the footer is damaged: %s", thrift.fault);
    /* Early versions of parquet-rs left the total at zero. */
    if (*stated_rows && (uint64_t)*stated_rows != footer->rows)
        return hc_fail(error, HC_BAD_INPUT,
                       "the footer is damaged: it states %" PRId64 " rows, but its row groups have %" PRIu64,
                       *stated_rows, footer->rows);
    weigh_statistics(footer, orders);
    return hc_pq_find_wide_integers(metadata, &footer->schema, error);
}

static hc_status find_footer_size(hc_view tail, uint64_t file_size, size_t *size, hc_error *error)
{
    bool has_trailer = file_size >= MAGIC_SIZE + TRAILER_SIZE;
    if (has_trailer && memcmp(tail.data + tail.size - MAGIC_SIZE, "PARE", MAGIC_SIZE) == 0)
        return hc_fail(error, HC_BAD_INPUT, "the file is encrypted" ENCRYPTION_ADVICE);
    if (!has_trailer || memcmp(tail.data + tail.size - MAGIC_SIZE, "PAR1", MAGIC_SIZE) != 0)
        return hc_fail(error, HC_BAD_INPUT,
                       "it starts like Parquet but has no footer at its end\n"
                       "  The file was cut short, or its writer has not finished");
    *size = hc_load_le32(tail.data + tail.size - TRAILER_SIZE);
    if (*size > file_size - MAGIC_SIZE - TRAILER_SIZE)
        return hc_fail(error, HC_BAD_INPUT, "the footer is damaged: it claims %zu bytes, in a file of %" PRIu64, *size,
                       file_size);
    if (*size > HC_PQ_MOST_FOOTER_BYTES)
        return hc_fail(error, HC_BAD_INPUT, "the footer has %zu bytes, over the limit of %d MiB", *size,
                       HC_PQ_MOST_FOOTER_BYTES >> 20);
    return HC_OK;
}

static hc_status view_tail(hc_source *source, size_t size, hc_pq_footer *footer, hc_error *error)
{
    return source->view(source, source->size - size, size, &footer->tail_memory, &footer->tail, error);
}

hc_status hc_pq_footer_read(hc_source *source, hc_pq_footer *footer, hc_error *error)
{
    HC_TRY(view_tail(source, HC_MIN(source->size, FIRST_TAIL_SIZE), footer, error));
    size_t size = 0;
    HC_TRY(hc_at_path(find_footer_size(footer->tail, source->size, &size, error), source->name, error));
    if (size + TRAILER_SIZE > footer->tail.size)
        HC_TRY(view_tail(source, size + TRAILER_SIZE, footer, error));
    footer->start = source->size - TRAILER_SIZE - size;
    hc_view bytes = {footer->tail.data + footer->tail.size - TRAILER_SIZE - size, size};
    int64_t stated_rows = HC_PQ_ABSENT;
    return hc_at_path(parse_footer(bytes, footer, &stated_rows, error), source->name, error);
}

void hc_pq_footer_free(hc_pq_footer *footer)
{
    hc_pq_schema_free(&footer->schema);
    hc_buffer_free(&footer->tail_memory);
}

/* Writers leave the dictionary's offset out or set it to 0, and point the data's offset at or into the dictionary
 * page. So only the lower of the two is believed, and the pages' own headers say the rest. */
static hc_status locate_chunk(const stated_chunk *stated, uint64_t pages_end, hc_pq_chunk *chunk, hc_error *error)
{
    int64_t start = stated->data_offset;
    if (stated->dictionary_offset >= MAGIC_SIZE && (stated->dictionary_offset < start || start < MAGIC_SIZE))
        start = stated->dictionary_offset;
    if (start < MAGIC_SIZE || (uint64_t)start >= pages_end || stated->size <= 0 ||
        (uint64_t)stated->size > pages_end - (uint64_t)start)
        return hc_fail(error, HC_BAD_INPUT,
                       "the footer puts %" PRId64 " bytes at byte %" PRId64 ", but the pages end at byte %" PRIu64,
                       stated->size, start, pages_end);
    chunk->start = (uint64_t)start;
    chunk->expanded_size = (uint64_t)HC_MAX(stated->expanded_size, 0);
    chunk->end = HC_MIN(chunk->start + (uint64_t)stated->size + CHUNK_SIZE_SLACK, pages_end);
    return HC_OK;
}

static hc_status accept_chunk(const stated_chunk *stated, uint64_t pages_end, hc_pq_chunk *chunk, hc_error *error)
{
    if (stated->encrypted)
        return hc_fail(error, HC_BAD_INPUT, "the column is encrypted" ENCRYPTION_ADVICE);
    if (stated->in_other_file)
        return hc_fail(error, HC_BAD_INPUT,
                       "its pages are in another file\n  This is a summary, like _metadata: name the data files");
    if (stated->physical_type != chunk->leaf->physical_type)
        return hc_fail(error, HC_BAD_INPUT, "the footer gives the column another type here than in the schema");
    bool may_have_more = chunk->leaf->list_depth && chunk->rows;
    if (stated->entries < (int64_t)chunk->rows || (!may_have_more && stated->entries > (int64_t)chunk->rows))
        return hc_fail(error, HC_BAD_INPUT, "the footer states %" PRId64 " values for %" PRIu64 " rows",
                       stated->entries, chunk->rows);
    if (!chunk->rows)
        return HC_OK;
    if (stated->codec < 0 || stated->codec >= HC_PQ_CODEC_COUNT)
        return hc_fail(error, HC_BAD_INPUT, "its codec, number %" PRId64 ", is unknown", stated->codec);
    chunk->codec = (hc_pq_codec)stated->codec;
    chunk->entries = (uint64_t)stated->entries;
    chunk->statistics = stated->statistics;
    chunk->offset_index = stated->offset_index;
    chunk->column_index = stated->column_index;
    return locate_chunk(stated, pages_end, chunk, error);
}

static hc_status add_row_group(const hc_pq_footer *footer, const hc_selection *selection, size_t index,
                               stated_row_group group, const stated_chunk *stated, hc_buffer *chunks, hc_error *error)
{
    if (!group.rows && !group.chunk_count)
        return HC_OK;
    if (group.chunk_count != footer->schema.count)
        return hc_fail(error, HC_BAD_INPUT,
                       "the footer is damaged: row group %zu has %zu columns, but the schema has %zu", index,
                       group.chunk_count, footer->schema.count);
    for (size_t column = 0; column < selection->count; column++) {
        size_t field = selection->fields[column];
        hc_pq_chunk chunk = {&footer->schema.leaves[field], field, column, index, .first_row = group.first_row,
                             .rows = (uint64_t)group.rows};
        /* Arrow before 3.0 compressed version 2 pages, and marked them as not compressed (ARROW-10353). */
        chunk.always_compressed = hc_view_starts_with(footer->created_by, hc_view_of("parquet-cpp version 1."));
        HC_TRY(hc_at(accept_chunk(&stated[column], footer->start, &chunk, error), error,
                     "column %s, row group %zu: ", hc_show(footer->schema.fields[field].name).text, index));
        if (group.rows)
            HC_TRY(hc_buffer_append(chunks, &chunk, sizeof chunk, error));
    }
    return HC_OK;
}

hc_status hc_pq_footer_chunks(const hc_pq_footer *footer, const hc_read_options *options, const hc_selection *selection,
                              hc_buffer *chunks, hc_error *error)
{
    stated_chunk *stated = calloc(selection->count, sizeof *stated);
    chunk_keeper keeper = {footer->schema.count, calloc(footer->schema.count, sizeof(stated_chunk *))};
    hc_status status = stated && keeper.by_field ? HC_OK : hc_fail_no_memory(error);
    for (size_t column = 0; column < selection->count && status == HC_OK; column++)
        keeper.by_field[selection->fields[column]] = &stated[column];

    hc_thrift thrift = {.rest = footer->row_groups};
    uint64_t first_row = 0;
    for (size_t i = 0; i < footer->row_group_count && status == HC_OK; i++) {
        stated_row_group group = read_row_group(&thrift, keeper);
        group.first_row = first_row;
        first_row += (uint64_t)group.rows;
        if (thrift.fault)
            status = hc_fail(error, HC_BAD_INPUT, "the footer changed while it was read");
        else if (hc_shard_owns(options, selection, i))
            status = add_row_group(footer, selection, i, group, stated, chunks, error);
    }
    free(keeper.by_field);
    free(stated);
    return status;
}
