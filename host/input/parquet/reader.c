/* A Parquet file as an hc_reader. docs/parquet.md describes what is read, and how. */
#include <stdlib.h>

#include "input/parquet/lookup.h"
#include "input/parquet/metadata/footer.h"
#include "input/parquet/offload.h"
#include "input/parquet/row_scan.h"
#include "input/parquet/value_scan.h"
#include "time/epoch.h"

enum {
    MOST_FACTS = 5
};

typedef struct {
    hc_reader base;
    hc_pq_file file;
    hc_buffer chunks;
    hc_buffer lookup_chunks;
    hc_pq_value_scan *value_scan;
    hc_pq_row_scan *row_scan;
    hc_fact facts[MOST_FACTS];
    hc_buffer codec_names;
    hc_buffer created_by;
} parquet_reader;

typedef struct {
    hc_pq_codecs codecs;
    hc_pq_page_reader values;
    hc_pq_row_memory rows;
} thread_memory;

static void destroy_thread_memory(void *state)
{
    thread_memory *memory = state;
    hc_pq_codecs_free(&memory->codecs);
    hc_pq_page_reader_free(&memory->values);
    hc_pq_row_memory_free(&memory->rows);
    free(memory);
}

static hc_status take_step(hc_reader *base, hc_read_thread *thread, bool *exhausted, hc_error *error)
{
    parquet_reader *reader = (parquet_reader *)base;
    hc_scratch *scratch = &thread->scratch[HC_FORMAT_PARQUET];
    if (!scratch->state) {
        HC_TRY_ALLOC(scratch->state = calloc(1, sizeof(thread_memory)), error);
        scratch->destroy = destroy_thread_memory;
    }
    thread_memory *memory = scratch->state;
    memory->codecs.isa = reader->file.options->isa;
    hc_pq_step step = {&reader->file, thread->sink, &thread->tally, &memory->codecs, NULL};
    hc_stage before = hc_tally_enter(&thread->tally, HC_STAGE_READ);
    hc_status status = reader->row_scan
                           ? hc_pq_row_scan_step(reader->row_scan, &step, &memory->rows, exhausted, error)
                           : hc_pq_value_scan_step(reader->value_scan, &step, &memory->values, exhausted, error);
    hc_tally_enter(&thread->tally, before);
    return status;
}

/* The first row group stands for a text file's head. */
static void learn_traits(hc_pq_file *file)
{
    for (const hc_pq_chunk *chunk = file->chunks; chunk < file->chunks + file->chunk_count && !chunk->row_group;
         chunk++) {
        hc_pq_leaf *leaf = (hc_pq_leaf *)file->footer.schema.leaf_memory.data + chunk->field;
        if (chunk->leaf != leaf || leaf->type.width > sizeof(int64_t) ||
            !(file->selection->uses && file->selection->uses[chunk->column] & HC_USE_AS_QUANTITY))
            continue;
        hc_pq_statistics statistics = hc_pq_chunk_statistics(chunk);
        hc_bounds bounds = hc_pq_bounds(&file->footer, leaf, &statistics, &(hc_pq_bound_views){0});
        if (!bounds.least.count || !bounds.greatest.count)
            continue;
        uint8_t both[2 * sizeof(int64_t)];
        memcpy(both, bounds.least.data, leaf->type.width);
        memcpy(both + leaf->type.width, bounds.greatest.data, leaf->type.width);
        leaf->type.traits |= hc_traits_of_numbers(&(hc_values){leaf->type, both, 2});
    }
}

static hc_status choose_chunks(parquet_reader *reader, const hc_selection *selection, hc_error *error)
{
    hc_pq_file *file = &reader->file;
    for (size_t i = 0; i < selection->count; i++) {
        const hc_pq_leaf *leaf = &file->footer.schema.leaves[selection->fields[i]];
        const hc_field *field = &file->footer.schema.fields[selection->fields[i]];
        const char *fault =
            selection->aligned && field->is_list && !selection->elements_as_rows && !hc_is_lookup(selection, i)
                ? "a list has no one value for a row"
                : leaf->fault;
        if (fault)
            return hc_fail(error, HC_BAD_INPUT, "column %s, of type %s, cannot be read: %s", hc_show(field->name).text,
                           field->type_name, fault);
        HC_TRY(hc_pq_check_variant(&file->footer, selection->fields[i], error));
    }
    HC_TRY(selection->lookups ? hc_pq_lookup_chunks(file, selection, &reader->lookup_chunks, &reader->chunks, error)
                              : hc_pq_footer_chunks(&file->footer, file->options, selection, &reader->chunks, error));
    file->chunks = (const hc_pq_chunk *)reader->chunks.data;
    file->chunk_count = reader->chunks.size / sizeof(hc_pq_chunk);
    file->column_count = selection->count;
    file->selection = selection;
    learn_traits(file);
    double entries = 0;
    for (size_t i = 0; i < file->chunk_count; i++) {
        entries += (double)file->chunks[i].entries;
        file->device_saving += hc_pq_device_saving(file, &file->chunks[i]);
    }
    file->bytes_per_entry = (double)file->source->size / HC_MAX(entries, 1);
    return HC_OK;
}

static hc_status select_columns(hc_reader *base, const hc_selection *selection, hc_error *error)
{
    parquet_reader *reader = (parquet_reader *)base;
    hc_pq_file *file = &reader->file;
    HC_TRY(hc_at_path(choose_chunks(reader, selection, error), file->source->name, error));
    hc_pq_release(file, file->footer.start, file->source->size);
    return selection->aligned ? hc_pq_row_scan_create(file, &reader->row_scan, error)
                              : hc_pq_value_scan_create(file, &reader->value_scan, error);
}

static hc_status gather_facts(parquet_reader *reader, hc_error *error)
{
    const hc_pq_footer *footer = &reader->file.footer;
    hc_fact *fact = reader->facts;
    *fact++ = (hc_fact){"format", "parquet", 0};
    *fact++ = (hc_fact){"rows", NULL, footer->rows};
    *fact++ = (hc_fact){"row_groups", NULL, footer->row_group_count};
    hc_buffer *names = &reader->codec_names;
    for (unsigned codec = 0; codec <= HC_PQ_CODEC_COUNT; codec++)
        if (footer->codecs & 1U << codec)
            HC_TRY(hc_buffer_print(names, error, "%s%s", names->size ? ", " : "", hc_pq_codec_name(codec)));
    *fact++ = (hc_fact){"codec", names->size ? (const char *)names->data : hc_pq_codec_name(HC_PQ_UNCOMPRESSED), 0};
    if (footer->created_by.size) {
        HC_TRY(hc_buffer_append(&reader->created_by, footer->created_by.data, footer->created_by.size, error));
        HC_TRY(hc_buffer_append_le(&reader->created_by, 0, 1, error));
        *fact++ = (hc_fact){"created_by", (const char *)reader->created_by.data, 0};
    }
    reader->base.facts = reader->facts;
    reader->base.fact_count = (size_t)(fact - reader->facts);
    reader->base.fields = footer->schema.fields;
    reader->base.field_count = footer->schema.count;
    return HC_OK;
}

static void destroy_reader(hc_reader *base)
{
    parquet_reader *reader = (parquet_reader *)base;
    hc_pq_value_scan_destroy(reader->value_scan);
    hc_pq_row_scan_destroy(reader->row_scan);
    hc_pq_footer_free(&reader->file.footer);
    hc_buffer_free(&reader->chunks);
    hc_buffer_free(&reader->lookup_chunks);
    hc_buffer_free(&reader->codec_names);
    hc_buffer_free(&reader->created_by);
    free(reader);
}

hc_status hc_parquet_reader_create(hc_source *source, const hc_read_options *options, hc_reader **reader,
                                   hc_error *error)
{
    parquet_reader *made = HC_TRY_ALLOC(calloc(1, sizeof *made), error);
    made->base = (hc_reader){.select = select_columns, .step = take_step, .destroy = destroy_reader};
    made->file.source = source;
    made->file.options = options;
    hc_status status = hc_pq_footer_read(source, &made->file.footer, error);
    if (status == HC_OK)
        status = gather_facts(made, error);
    if (status != HC_OK) {
        destroy_reader(&made->base);
        return status;
    }
    *reader = &made->base;
    return HC_OK;
}
