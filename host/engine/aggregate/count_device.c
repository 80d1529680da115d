/* Counts Arrow data that lies in a GPU's memory, where it lies. */
#include <stdlib.h>

#include "backend/cuda/foreign.h"
#include "backend/resident/resident.h"
#include "engine/aggregate/count.h"
#include "input/arrow/device.h"
#include "input/arrow/reader.h"

#define COPY_ADVICE "\n  Do that with the GPU's own library first, or copy the data to the host"
#define CAST_ADVICE "\n  Cast it, or copy the data to the host"

typedef struct {
    const hc_options *options;
    struct ArrowDeviceArrayStream *stream;
    struct ArrowArrayStream plain;
    struct ArrowSchema root;
    hc_arrow_schema schema;
    hc_scan *scan;   /* it never runs, but chooses columns and warns as for any input */
    hc_names wanted; /* the counted columns, then the keys */
    size_t *fields;  /* of each */
    hc_resident_column *columns;
    uint32_t *findings;
    hc_sketches *sketches;
    hc_driver *driver; /* opened at the first row */
    hc_resident *resident;
    struct ArrowDeviceArray batch;
} device_count;

static hc_status check_options(const hc_options *options, const hc_shape *shape, hc_error *error)
{
    if (options->where.count || options->tuples.count)
        return hc_fail(error, HC_BAD_USAGE, "%s cannot be used on data in GPU memory" COPY_ADVICE,
                       options->where.count ? "--where" : "--key");
    if (options->shard_count)
        return hc_fail(error, HC_BAD_USAGE, "--shard is for files: a stream need not bring its rows in one order");
    if (shape->profile != HC_HASH_PHILOX)
        return hc_fail(error, HC_BAD_USAGE, "--hash %s runs only on --backend cpu, and the data is in GPU memory",
                       hc_profile_name(shape->profile));
    if (options->backend != HC_BACKEND_AUTO && options->backend != HC_BACKEND_CUDA)
        return hc_fail(error, HC_BAD_USAGE, "data in CUDA memory is counted only by --backend cuda");
    return hc_check_keys(&options->by, error);
}

static hc_status find_field(const device_count *run, const char *name, size_t *field, hc_error *error)
{
    hc_view *names = calloc(run->schema.count, sizeof *names);
    if (!names)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < run->schema.count; i++)
        names[i] = run->schema.fields[i].name;
    size_t matches = hc_match_name(hc_view_of(name), names, run->schema.count, field);
    free(names);
    if (matches == 1)
        return HC_OK;
    if (!matches && strpbrk(name, ":("))
        return hc_fail(error, HC_BAD_USAGE,
                       "time buckets and functions cannot be used on data in GPU memory" COPY_ADVICE);
    hc_error_set(error, "there is %s\n  Its columns:", matches ? "more than one" : "no such column");
    for (size_t i = 0; i < run->schema.count; i++)
        hc_error_append(error, "%s '%s'", i ? "," : "", hc_show(run->schema.fields[i].name).text);
    return HC_BAD_INPUT;
}

static hc_status plan_column(device_count *run, size_t number, hc_error *error)
{
    HC_TRY(find_field(run, run->wanted.items[number], &run->fields[number], error));
    const hc_arrow_leaf *leaf = &run->schema.leaves[run->fields[number]];
    const hc_arrow_level *level = hc_arrow_flat_level(leaf);
    const char *format = run->schema.fields[run->fields[number]].type_name;
    bool is_key = number >= run->sketches->columns.count;
    bool is_integer =
        level && strlen(format) == 1 && strchr("cCsSiIlL", *format) && leaf->type.storage != HC_STORED_BOOLEAN;
    bool is_text = level && level->layout == HC_ARROW_OFFSETS && !is_key;
    if (!is_integer && !is_text)
        return hc_fail(error, HC_BAD_USAGE, "in GPU memory %s, and this is %s of format '%s'" CAST_ADVICE,
                       is_key ? "a key must be an integer" : "IDs must be integers or strings",
                       level || leaf->fault ? "a column" : "a dictionary, a list or runs", hc_show_name(format).text);
    if (!is_key && run->sketches->shape.kind == HC_KIND_EXACT && (is_text || *format == 'L'))
        return hc_fail(error, HC_BAD_USAGE, "in GPU memory --sketch exact takes no strings and no uint64" CAST_ADVICE);
    run->columns[number] = (hc_resident_column){.holds = is_text              ? HC_HOLDS_TEXTS
                                                         : level->is_unsigned ? HC_HOLDS_UNSIGNED
                                                                              : HC_HOLDS_SIGNED,
                                                .width = level->width};
    return HC_OK;
}

static hc_status at_column(const device_count *run, size_t number, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        hc_error_prepend(error, HC_ARROW_INPUT_NAME ": column '%s': ", hc_show_name(run->wanted.items[number]).text);
    return status;
}

static hc_status read_schema(device_count *run, hc_error *error)
{
    const char *fallback_name = run->options->columns.count ? run->options->columns.items[0] : "id";
    hc_reader *reader;
    HC_TRY(hc_arrow_reader_create(&run->plain, fallback_name, &reader, error));
    HC_TRY(hc_scan_create_for_reader(HC_ARROW_INPUT_NAME, reader, run->options, &run->scan, error));
    int code = run->plain.get_schema(&run->plain, &run->root);
    if (code)
        return hc_arrow_fail_producer(&run->plain, code, error);
    return hc_arrow_schema_read(&run->root, fallback_name, &run->schema, error);
}

static hc_status prepare(device_count *run, hc_error *error)
{
    const hc_options *options = run->options;
    hc_sketches_layout layout = {.id_rule = hc_options_identifier(options).rule,
                                 .columns = &run->wanted,
                                 .keys = &options->by,
                                 .account = options->account,
                                 .memory = hc_options_memory(options)};
    HC_TRY(hc_options_shape(options, &layout.shape, error));
    HC_TRY(check_options(options, &layout.shape, error));
    HC_TRY(read_schema(run, error));
    HC_TRY(hc_scan_columns(run->scan, &run->wanted, error));
    HC_TRY(hc_names_refuse_repeats(&run->wanted, "column", error));
    HC_TRY(hc_sketches_create(&layout, &run->sketches, error));
    HC_TRY(hc_names_add_all(&run->wanted, &options->by, error));
    run->fields = calloc(run->wanted.count, sizeof *run->fields);
    run->columns = calloc(run->wanted.count, sizeof *run->columns);
    run->findings = calloc(run->wanted.count, sizeof *run->findings);
    if (!run->fields || !run->columns || !run->findings)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < run->wanted.count; i++)
        HC_TRY(at_column(run, i, plan_column(run, i, error), error));
    return HC_OK;
}

static hc_status open_device(device_count *run, uint64_t address, hc_error *error)
{
    const hc_sketches *sketches = run->sketches;
    size_t index;
    HC_TRY(hc_cuda_open_at(address, &index, &run->driver, error));
    if (run->options->device != HC_UNSET && run->options->device != index)
        return hc_fail(error, HC_BAD_USAGE, "it lies on CUDA device %zu, and --device names another", index);
    hc_device_options options = {
        .shape = sketches->shape, .id_rule = sketches->id_rule, .chunk_size = run->options->chunk_size, .channels = 1};
    return hc_resident_create(run->driver, &options, sketches->columns.count, sketches->keys.count, &run->resident,
                              error);
}

static hc_status borrow(const device_count *run, uint64_t address, hc_memory *memory, hc_error *error)
{
    *memory = (hc_memory){.address = address, .size = address != 0};
    return address ? hc_cuda_check_reach(run->driver, address, error) : HC_OK;
}

static hc_status locate_column(device_count *run, size_t number, hc_error *error)
{
    hc_resident_column *column = &run->columns[number];
    hc_arrow_buffers buffers;
    HC_TRY(hc_arrow_find_buffers(&run->batch.array, &run->schema.leaves[run->fields[number]], &buffers, error));
    if (!run->resident)
        HC_TRY(open_device(run, buffers.values, error));
    HC_TRY(borrow(run, buffers.values, &column->values, error));
    HC_TRY(borrow(run, buffers.validity, &column->validity, error));
    HC_TRY(borrow(run, buffers.bytes, &column->bytes, error));
    column->values.address -= buffers.values % sizeof(uint64_t[2]);
    column->first_value = buffers.offset + buffers.values % sizeof(uint64_t[2]) / column->width;
    column->first_bit = buffers.offset;
    return HC_OK;
}

static hc_status count_batch(device_count *run, hc_error *error)
{
    for (size_t i = 0; i < run->wanted.count; i++)
        HC_TRY(at_column(run, i, locate_column(run, i, error), error));
    if (run->batch.sync_event)
        HC_TRY(hc_cuda_await(hc_arrow_any_buffer(&run->batch.array),
                             (hc_cuda_readiness){.event = run->batch.sync_event}, error));
    HC_TRY(hc_resident_add(run->resident, run->columns, (uint64_t)run->batch.array.length, run->findings, error));
    for (size_t i = 0; i < run->sketches->columns.count; i++)
        if (run->findings[i] & HC_FOUND_BAD_OFFSET)
            return at_column(run, i, hc_fail(error, HC_BAD_INPUT, "a string's offsets are not valid"), error);
    return HC_OK;
}

static hc_status count_batches(device_count *run, hc_error *error)
{
    const hc_options *options = run->options;
    for (;;) {
        struct ArrowDeviceArray next = {0};
        int code = run->stream->get_next(run->stream, &next);
        if (code || !next.array.release)
            return code ? hc_arrow_fail_producer(&run->plain, code, error) : HC_OK;
        run->batch = next;
        if (next.array.length > 0)
            HC_TRY(count_batch(run, error));
        run->batch.array.release(&run->batch.array);
        run->batch.array.release = NULL;
        if (options->on_progress && !options->on_progress(options->progress_context, 0, 0))
            return hc_fail(error, HC_CANCELLED, "cancelled");
    }
}

typedef struct {
    hc_identifier identifier;
    hc_buffer form;
    hc_buffer key;
} key_maker;

static hc_status make_key(const device_count *run, size_t group, key_maker *maker, hc_error *error)
{
    hc_resident_key keys[HC_MOST_KEYS];
    hc_resident_keys(run->resident, group, keys);
    maker->key.size = 0;
    for (size_t i = 0; i < run->sketches->keys.count; i++) {
        bool is_unsigned = run->columns[run->sketches->columns.count + i].holds == HC_HOLDS_UNSIGNED;
        hc_type type = {HC_STORED_INT64, is_unsigned ? HC_MEANS_UNSIGNED : HC_MEANS_ITSELF, sizeof(uint64_t), 0};
        hc_values value = {type, (const uint8_t *)&keys[i].value, 1};
        maker->form.size = 0;
        if (!keys[i].is_null)
            HC_TRY(hc_id_append_form(&maker->identifier, &value, 0, &maker->form, error));
        HC_TRY(hc_key_append_part(&maker->key, hc_buffer_view(&maker->form), error));
    }
    return HC_OK;
}

static hc_status take_group(device_count *run, size_t number, key_maker *maker, hc_error *error)
{
    hc_sketches *sketches = run->sketches;
    hc_group *group = sketches->keys.count ? NULL : sketches->groups[0];
    HC_TRY(make_key(run, number, maker, error));
    if (!group)
        HC_TRY(hc_sketches_group(sketches, hc_buffer_view(&maker->key), &group, error));
    hc_resident_cell *cells = hc_resident_cells(run->resident, number);
    for (size_t i = 0; i < sketches->columns.count; i++) {
        group->cells[i].sketch = cells[i].target.sketch;
        group->cells[i].values = cells[i].values;
        group->cells[i].nulls = cells[i].nulls;
        cells[i].target.sketch = (hc_sketch){0};
    }
    return HC_OK;
}

static hc_status gather(device_count *run, hc_error *error)
{
    HC_TRY(hc_resident_finish(run->resident, error));
    key_maker maker = {.identifier = hc_options_identifier(run->options)};
    hc_status status = HC_OK;
    for (size_t group = 0; status == HC_OK && group < hc_resident_group_count(run->resident); group++)
        status = take_group(run, group, &maker, error);
    hc_identifier_free(&maker.identifier);
    hc_buffer_free(&maker.form);
    hc_buffer_free(&maker.key);
    return status;
}

static hc_status count_on_cuda(device_count *run, hc_stats *stats, hc_error *error)
{
    HC_TRY(prepare(run, error));
    HC_TRY(count_batches(run, error));
    if (run->resident)
        HC_TRY(gather(run, error));
    hc_sketches *sketches = run->sketches;
    hc_sketches_sort(sketches);
    for (size_t i = 0; i < sketches->columns.count; i++) {
        if (run->findings[i] & HC_FOUND_ROUNDED_ID)
            hc_scan_warn_of_damage(run->scan, run->wanted.items[i], HC_DAMAGE_SPREADSHEET);
        for (size_t group = 0; group < sketches->group_count; group++)
            stats->ids += sketches->groups[group]->cells[i].values;
    }
    stats->decoded_on_device = stats->ids;
    for (hc_backend_choice choice = HC_BACKEND_CPU; choice <= HC_BACKEND_OPENCL; choice++)
        hc_stats_count(stats, "hashed", hc_backend_of(choice)->name, choice == HC_BACKEND_CUDA ? stats->ids : 0);
    return HC_OK;
}

static void clean_up(device_count *run)
{
    hc_resident_destroy(run->resident); /* first, since a kernel may still read the batch */
    if (run->driver)
        run->driver->destroy(run->driver);
    if (run->batch.array.release)
        run->batch.array.release(&run->batch.array);
    hc_scan_destroy(run->scan);
    hc_arrow_schema_free(&run->schema);
    if (run->root.release)
        run->root.release(&run->root);
    hc_names_free(&run->wanted);
    free(run->fields);
    free(run->columns);
    free(run->findings);
}

static hc_status count_stream(struct ArrowDeviceArrayStream *stream, const hc_options *options, hc_sketches **sketches,
                              hc_table **stats, hc_error *error)
{
    device_count run = {.options = options, .stream = stream, .plain = hc_arrow_plain_stream(stream)};
    ArrowDeviceType type = stream->device_type;
    if (type == ARROW_DEVICE_CPU)
        return hc_count_arrow(&run.plain, options, sketches, stats, error);
    hc_stats figures = hc_stats_start(1);
    hc_status status =
        type == ARROW_DEVICE_CUDA || type == ARROW_DEVICE_CUDA_HOST || type == ARROW_DEVICE_CUDA_MANAGED
            ? count_on_cuda(&run, &figures, error)
            : hc_fail(error, HC_BAD_USAGE,
                      HC_ARROW_INPUT_NAME ": it is on a device of type %d, and only the CPU's and CUDA's "
                                          "memory can be read\n  Copy the data to the host",
                      type);
    clean_up(&run);
    *sketches = run.sketches;
    return hc_count_conclude(status, &figures, sketches, stats, error);
}

hc_status hc_count_arrow_device(struct ArrowDeviceArrayStream *stream, const hc_options *options,
                                hc_sketches **sketches, hc_table **stats, hc_error *error)
{
    *sketches = NULL;
    if (!stream->release)
        return hc_count_conclude(hc_fail(error, HC_BAD_USAGE, "the Arrow stream has already been released"), NULL,
                                 sketches, stats, error);
    hc_status status = count_stream(stream, hc_options_or_defaults(options), sketches, stats, error);
    stream->release(stream);
    return status;
}
