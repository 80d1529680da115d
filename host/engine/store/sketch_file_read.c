/* Everything is validated here, once: the rest of the library trusts the sketches that it is given. */
#include <stdlib.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "engine/store/sketch_file.h"
#include "sketch/exact/encoding.h"
#include "sketch/interchange/profile.h"
#include "sketch/sets/compact_set.h"

enum {
    PIPE_READ_SIZE = 1 << 16,
    MEMORY_PER_HELD_PIPE = 8,
    BYTES_PER_THREAD = 1 << 20
};

/* One thread's, for the section that it is reading. */
typedef struct {
    hc_section_space space;
    hc_view payload;
    hc_group_list groups;
    size_t groups_read; /* with those that are not kept */
    hc_view first_key;
    hc_view last_key;
    hc_buffer scratch;
} section_reader;

typedef struct {
    hc_frame frame;
    const hc_group_choice *choice;
    section_reader *readers;
    hc_buffer last_key;
    size_t groups_read;
    uint64_t memory;
    hc_account *account;
    hc_pool *pool;
    size_t threads;
    hc_names columns;
    hc_names keys;
    hc_bucket buckets[HC_MOST_KEYS];
    hc_sketches *sketches;
    hc_buffer *ledger;
} loader;

static hc_status take_names(hc_view *cursor, hc_names *names, hc_error *error)
{
    uint64_t count;
    HC_TRY(hc_take_shortest_varint(cursor, &count, error));
    for (uint64_t i = 0; i < count; i++) {
        hc_view name;
        HC_TRY(hc_take_sized(cursor, &name, error));
        if (memchr(name.data, 0, name.size))
            return hc_fail(error, HC_BAD_INPUT, "a name holds a zero byte");
        HC_TRY(hc_names_add(names, name, error));
    }
    return HC_OK;
}

static hc_status take_settings(hc_view *cursor, hc_sketches_layout *layout, hc_error *error)
{
    enum {
        KIND,
        PRECISION,
        PROFILE,
        ID_RULE,
        FLAGS,
        SEED,
        SIZE = SEED + 4
    };
    hc_view settings;
    HC_TRY(hc_take(cursor, SIZE, &settings, error));
    const uint8_t *at = settings.data;
    if (at[KIND] >= HC_KIND_COUNT || at[PROFILE] >= HC_HASH_COUNT || at[ID_RULE] > HC_ID_TEXT ||
        at[FLAGS] > HC_FLAG_VALUES_UNKNOWN)
        return hc_fail(error, HC_BAD_INPUT, "its kind, hash or identity rule is unknown\n  Use a newer headcount");
    layout->shape = (hc_shape){at[KIND], at[PRECISION], at[PROFILE], hc_load_le32(at + SEED), NULL, false};
    layout->id_rule = at[ID_RULE];
    layout->values_unknown = at[FLAGS] == HC_FLAG_VALUES_UNKNOWN;
    const hc_kind_facts *facts = hc_kind_facts_of(layout->shape.kind);
    if (at[PRECISION] < facts->least_precision || at[PRECISION] > facts->most_precision)
        return hc_fail(error, HC_BAD_INPUT, "%s has no precision %u", facts->name, at[PRECISION]);
    return hc_profile_check(&layout->shape, layout->id_rule, HC_TEXT_UNSAID, false, error) == HC_OK ? HC_OK
                                                                                                    : HC_BAD_INPUT;
}

static hc_status take_zone(hc_view *cursor, char zone[HC_ZONE_NAME_SIZE], hc_error *error)
{
    hc_view name;
    HC_TRY(hc_take_sized(cursor, &name, error));
    if (hc_is_zone_name(name))
        memcpy(zone, name.data, name.size);
    if (strlen(hc_zone_identity(zone)) != name.size)
        return hc_fail(error, HC_BAD_INPUT, "the name of its time zone is malformed");
    return HC_OK;
}

static hc_status read_head(loader *load, hc_view cursor, hc_error *error)
{
    hc_sketches_layout layout = {.columns = &load->columns,
                                 .keys = &load->keys,
                                 .memory = load->memory,
                                 .account = load->account,
                                 .pool = load->pool,
                                 .threads = load->threads};
    HC_TRY(take_settings(&cursor, &layout, error));
    if (load->frame.version < hc_first_version_with(&layout.shape))
        return hc_fail(error, HC_BAD_INPUT, "format %" PRIu32 " has no such kind or hash", load->frame.version);
    HC_TRY(take_names(&cursor, &load->columns, error));
    HC_TRY(take_names(&cursor, &load->keys, error));
    char zone[HC_ZONE_NAME_SIZE] = "";
    if (load->frame.version > HC_FILE_VERSION)
        HC_TRY(take_zone(&cursor, zone, error));
    layout.zone = zone;
    if (cursor.size || !load->columns.count || hc_check_keys(&load->keys, error) != HC_OK)
        return hc_fail(error, HC_BAD_INPUT, "its lists of columns and keys are malformed");
    for (size_t i = 1; i < load->columns.count; i++)
        if (strcmp(load->columns.items[i - 1], load->columns.items[i]) >= 0)
            return hc_fail(error, HC_BAD_INPUT, "its columns are out of order");
    for (size_t i = 0; i < load->keys.count; i++)
        load->buckets[i] = hc_parse_key(hc_view_of(load->keys.items[i])).bucket;
    return hc_sketches_create(&layout, &load->sketches, error);
}

hc_status hc_take_key_part(hc_view *cursor, hc_bucket bucket, hc_view *form, hc_error *error)
{
    HC_TRY(hc_take_sized(cursor, form, error));
    if (!form->size || (hc_id_form_is_valid(*form) &&
                        (bucket == HC_BUCKET_NONE ||
                         (form->data[0] == HC_TAG_INTEGER && hc_bucket_exists(bucket, hc_id_form_integer(*form))))))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "a group's key is malformed");
}

static hc_status take_key(const loader *load, hc_view *cursor, hc_view *key, hc_error *error)
{
    const uint8_t *start = cursor->data;
    hc_view form;
    for (size_t i = 0; i < load->keys.count; i++)
        HC_TRY(hc_take_key_part(cursor, load->buckets[i], &form, error));
    *key = (hc_view){start, (size_t)(cursor->data - start)};
    return HC_OK;
}

/* Without an arena, the cell is only to be checked. */
static hc_status take_cell(const hc_sketches *sketches, section_reader *reader, hc_view *cursor, hc_cell *cell,
                           hc_arena *arena, hc_error *error)
{
    if (!sketches->values_unknown) {
        HC_TRY(hc_take_shortest_varint(cursor, &cell->values, error));
        HC_TRY(hc_take_shortest_varint(cursor, &cell->nulls, error));
    }
    if (reader->space.spooled.spool)
        return hc_exact_decode_in_place(&sketches->shape, cursor, &reader->space.spooled, &cell->sketch, error);
    return hc_sketch_decode_compactly(&sketches->shape, cursor, &cell->sketch, arena, error);
}

static hc_status pass_over_cells(const hc_sketches *sketches, section_reader *reader, hc_view *cursor, hc_error *error)
{
    for (size_t column = 0; column < sketches->columns.count; column++) {
        hc_cell cell = {0};
        hc_status status = take_cell(sketches, reader, cursor, &cell, NULL, error);
        hc_cell_clear(&sketches->shape, &cell);
        HC_TRY(status);
    }
    return HC_OK;
}

static hc_status fail_out_of_order(hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "its groups are out of order");
}

static hc_status read_groups(const loader *load, section_reader *reader, hc_error *error)
{
    hc_sketches *sketches = load->sketches;
    for (hc_view cursor = reader->payload; cursor.size; reader->groups_read++) {
        hc_view key;
        HC_TRY(take_key(load, &cursor, &key, error));
        if (!reader->groups_read)
            reader->first_key = key;
        else if (hc_key_compare(reader->last_key, key) >= 0)
            return fail_out_of_order(error);
        reader->last_key = key;
        bool kept = true;
        if (load->choice && key.size)
            HC_TRY(load->choice->keeps(load->choice->context, key, &reader->scratch, &kept, error));
        if (!kept) {
            HC_TRY(pass_over_cells(sketches, reader, &cursor, error));
            continue;
        }
        hc_group *group;
        HC_TRY(hc_group_list_add(sketches, &reader->groups, key, &group, error));
        for (size_t column = 0; column < sketches->columns.count; column++)
            HC_TRY(take_cell(sketches, reader, &cursor, &group->cells[column], &reader->groups.arena, error));
    }
    return HC_OK;
}

static hc_status add_groups(loader *load, section_reader *reader, hc_error *error)
{
    hc_sketches *sketches = load->sketches;
    if (!reader->groups_read)
        return HC_OK;
    if (load->groups_read && hc_key_compare(hc_buffer_view(&load->last_key), reader->first_key) >= 0)
        return fail_out_of_order(error);
    load->last_key.size = 0;
    HC_TRY(hc_buffer_append(&load->last_key, reader->last_key.data, reader->last_key.size, error));
    /* Without keys, this takes the place of the one empty group. */
    if (!load->groups_read)
        sketches->group_count = 0;
    load->groups_read += reader->groups_read;
    return hc_sketches_take(sketches, &(hc_group_list *){&reader->groups}, 1, error);
}

static hc_status read_shard(hc_shard *shard, hc_view cursor, hc_error *error)
{
    HC_TRY(hc_take_shortest_varint(&cursor, &shard->index, error));
    HC_TRY(hc_take_shortest_varint(&cursor, &shard->count, error));
    if (cursor.size || shard->count < 2 || shard->index >= shard->count)
        return hc_fail(error, HC_BAD_INPUT, "its shard's number is malformed");
    return HC_OK;
}

/* A kind that a later release adds reads as text, which any value can be shown as. */
static hc_status read_types(hc_sketches *sketches, hc_view payload, hc_error *error)
{
    if (payload.size != sketches->keys.count * sizeof(hc_key_type))
        return hc_fail(error, HC_BAD_INPUT, "its keys' types are malformed");
    for (size_t i = 0; i < sketches->keys.count; i++) {
        hc_key_type type = {payload.data[2 * i], payload.data[2 * i + 1]};
        sketches->key_types[i] =
            type.kind < HC_KEY_KIND_COUNT && type.scale <= HC_MOST_KEY_SCALE ? type : (hc_key_type){0};
    }
    return HC_OK;
}

static hc_status read_lineages(hc_sketches *sketches, hc_view cursor, hc_error *error)
{
    while (cursor.size) {
        hc_view metric, filter, makes;
        HC_TRY(hc_take_sized(&cursor, &metric, error));
        HC_TRY(hc_take(&cursor, sizeof(uint64_t), &filter, error));
        HC_TRY(hc_take_sized(&cursor, &makes, error));
        hc_lineage lineage = {.filter = hc_load_le64(filter.data)};
        memcpy(lineage.makes, makes.data, HC_MIN(makes.size, sizeof lineage.makes));
        HC_TRY(hc_lineages_add(&sketches->lineages, metric, &lineage, error));
    }
    return HC_OK;
}

static hc_status use_section(loader *load, section_reader *reader, const hc_section *section, hc_error *error)
{
    hc_view payload = reader->payload;
    bool is_head = hc_section_is(section, "HEAD");
    if (is_head != !load->sketches)
        return hc_fail(error, HC_BAD_INPUT, "the HEAD section must come first, and once");
    if (is_head)
        return read_head(load, payload, error);
    if (hc_section_is(section, "GRPS"))
        return add_groups(load, reader, error);
    if (hc_section_is(section, "DONE")) {
        if (payload.size || load->frame.end < load->frame.source->size)
            return hc_fail(error, HC_BAD_INPUT, "more bytes follow its end\n  Join sketch files with headcount merge");
        return load->groups_read || load->keys.count ? HC_OK : hc_fail(error, HC_BAD_INPUT, "its one group is missing");
    }
    if (hc_section_is(section, "type"))
        return read_types(load->sketches, payload, error);
    if (hc_section_is(section, "from"))
        return read_lineages(load->sketches, payload, error);
    if (hc_section_is(section, "part"))
        return read_shard(&load->sketches->shard, payload, error);
    if (load->ledger && hc_section_is(section, "file"))
        return hc_buffer_append(load->ledger, payload.data, payload.size, error);
    if (hc_section_is(section, "GAPS") || (section->tag[0] >= 'a' && section->tag[0] <= 'z'))
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "the section '%s' is unknown\n  Use a newer headcount",
                   hc_show((hc_view){(const uint8_t *)section->tag, HC_TAG_SIZE}).text);
}

static hc_status read_section(loader *load, const hc_section *section, section_reader *reader, hc_error *error)
{
    const hc_shape *shape = load->sketches ? &load->sketches->shape : NULL;
    HC_TRY(hc_frame_view(&load->frame, section, shape, load->threads, &reader->space, &reader->payload, error));
    reader->groups_read = 0;
    if (!shape || !hc_section_is(section, "GRPS"))
        return HC_OK;
    return hc_frame_fail_at(&load->frame, section->start, read_groups(load, reader, error), error);
}

static hc_status read_later_section(void *context, size_t index, size_t thread, hc_error *error)
{
    loader *load = context;
    return read_section(load, &load->frame.sections[1 + index], &load->readers[thread], error);
}

static hc_status use_later_section(void *context, size_t index, size_t thread, hc_error *error)
{
    loader *load = context;
    const hc_section *section = &load->frame.sections[1 + index];
    return hc_frame_fail_at(&load->frame, section->start, use_section(load, &load->readers[thread], section, error),
                            error);
}

static hc_status read_sections(loader *load, hc_source *source, hc_error *error)
{
    hc_frame *frame = &load->frame;
    HC_TRY(hc_frame_read(source, frame, error));
    HC_TRY(read_section(load, frame->sections, load->readers, error));
    HC_TRY(
        hc_frame_fail_at(frame, HC_FILE_START_SIZE, use_section(load, load->readers, frame->sections, error), error));
    if (load->choice)
        HC_TRY(load->choice->begin(load->choice->context, load->sketches, error));
    HC_TRY(hc_parallel_in_order(HC_MIN(load->threads, frame->end / BYTES_PER_THREAD), frame->count - 1,
                                read_later_section, use_later_section, load, error));
    return hc_frame_check_complete(frame, error);
}

static void free_readers(loader *load)
{
    for (section_reader *reader = load->readers; reader && reader < load->readers + load->threads; reader++) {
        hc_section_space_free(&reader->space, load->sketches ? &load->sketches->budget : NULL);
        hc_buffer_free(&reader->scratch);
        if (load->sketches)
            hc_group_list_free(load->sketches, &reader->groups);
    }
    free(load->readers);
}

/* A pipe's bytes, which can be viewed: in memory if they are few, and otherwise in a temporary file. */
typedef struct {
    hc_source source;
    hc_buffer bytes;
    hc_spool *spool;
} held_pipe;

static hc_status view_held_pipe(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                                hc_error *error)
{
    const held_pipe *held = (const held_pipe *)source;
    HC_TRY(hc_source_check_range(source, offset, size, error));
    if (held->spool)
        HC_TRY(hc_buffer_reserve(scratch, size, error));
    *view = (hc_view){held->spool ? scratch->data : held->bytes.data + offset, size};
    return held->spool ? hc_spool_read(held->spool, offset, size, scratch->data, error) : HC_OK;
}

static hc_status drain(const loader *load, hc_source *pipe, held_pipe *held, hc_error *error)
{
    hc_buffer *bytes = &held->bytes;
    held->source = (hc_source){.name = pipe->name, .view = view_held_pipe};
    for (size_t got = PIPE_READ_SIZE; got == PIPE_READ_SIZE; held->source.size += got) {
        HC_TRY(hc_buffer_reserve(bytes, bytes->size + PIPE_READ_SIZE, error));
        HC_TRY(pipe->read(pipe, bytes->data + bytes->size, PIPE_READ_SIZE, &got, error));
        if (!held->source.size && !hc_view_starts_with((hc_view){bytes->data, got}, hc_view_of(HC_FILE_MAGIC)))
            got = HC_MIN(got, HC_MAGIC_SIZE);
        bytes->size += got;
        if (!held->spool && bytes->size > load->memory / MEMORY_PER_HELD_PIPE)
            HC_TRY(hc_spool_create_endless(load->account, &held->spool, error));
        if (held->spool) {
            HC_TRY(hc_spool_append(held->spool, hc_buffer_view(bytes), error));
            bytes->size = 0;
        }
    }
    return HC_OK;
}

hc_status hc_sketch_file_read_some(hc_source *source, const hc_options *options, const hc_group_choice *choice,
                                   hc_sketches **sketches, hc_buffer *ledger, hc_error *error)
{
    loader load = {.choice = choice,
                   .memory = hc_options_memory(options),
                   .account = options->account,
                   .pool = options->pool,
                   .threads = hc_options_threads(options),
                   .ledger = ledger};
    held_pipe held = {0};
    load.readers = calloc(load.threads, sizeof *load.readers);
    hc_status status = load.readers ? HC_OK : hc_fail_no_memory(error);
    if (status == HC_OK && !source->view)
        status = drain(&load, source, &held, error);
    if (status == HC_OK)
        status = read_sections(&load, source->view ? source : &held.source, error);
    free_readers(&load);
    hc_buffer_free(&held.bytes);
    hc_spool_release(held.spool);
    free(load.frame.sections);
    hc_buffer_free(&load.last_key);
    hc_names_free(&load.columns);
    hc_names_free(&load.keys);
    if (status != HC_OK)
        hc_sketches_destroy(load.sketches);
    *sketches = status == HC_OK ? load.sketches : NULL;
    return status;
}

hc_status hc_sketch_file_read(hc_source *source, const hc_options *options, hc_sketches **sketches, hc_buffer *ledger,
                              hc_error *error)
{
    return hc_sketch_file_read_some(source, options, NULL, sketches, ledger, error);
}

hc_status hc_sketches_from_bytes(const void *bytes, size_t size, const hc_options *options, hc_sketches **sketches,
                                 hc_error *error)
{
    HC_OWNED(hc_source) source = NULL;
    *sketches = NULL;
    HC_TRY(hc_memory_source_create("sketch bytes", (hc_view){bytes, size}, &source, error));
    return hc_sketch_file_read(source, hc_options_or_defaults(options), sketches, NULL, error);
}
