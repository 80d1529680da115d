/* Everything is validated here, once: the rest of the library trusts the sketches that it is given. */
#include <stdlib.h>
#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include <xxhash.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "engine/store/sketch_file.h"
#include "sketch/exact/encoding.h"
#include "sketch/interchange/profile.h"
#include "sketch/sets/compact_set.h"

enum {
    PIPE_READ_SIZE = 1 << 16,
    BYTES_PER_THREAD = 1 << 20,
    USUAL_SECTION = 2 << 20, /* only a huge group makes a longer one */
    SPOOLED_AT_ONCE = 1 << 20
};

typedef struct {
    uint64_t start;
    uint64_t size; /* of its payload */
} section_place;

/* One thread's, for the section that it is reading. */
typedef struct {
    hc_buffer memory;
    size_t charged; /* for that, once it is large */
    hc_view tag;
    hc_view payload;
    hc_group_list groups;
    size_t groups_read; /* with those that are not kept */
    hc_view first_key;
    hc_view last_key;
    hc_buffer scratch;
    hc_mapped_spool spooled; /* the section, if it is too large for the memory */
} section_reader;

typedef struct {
    hc_source *source;
    const hc_group_choice *choice;
    uint32_t version;
    uint64_t first_checksum;
    hc_buffer places;
    section_reader *readers;
    hc_buffer scratch;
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
    bool done;
} loader;

hc_status hc_take_sized(hc_view *cursor, hc_view *text, hc_error *error)
{
    uint64_t size;
    HC_TRY(hc_take_shortest_varint(cursor, &size, error));
    return hc_take(cursor, size, text, error);
}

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
    if (load->version < hc_first_version_with(&layout.shape))
        return hc_fail(error, HC_BAD_INPUT, "format %" PRIu32 " has no such kind or hash", load->version);
    HC_TRY(take_names(&cursor, &load->columns, error));
    HC_TRY(take_names(&cursor, &load->keys, error));
    char zone[HC_ZONE_NAME_SIZE] = "";
    if (load->version > HC_FILE_VERSION)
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
    if (reader->spooled.spool)
        return hc_exact_decode_in_place(&sketches->shape, cursor, &reader->spooled, &cell->sketch, error);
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

static uint64_t end_of(section_place place)
{
    return place.start + HC_SECTION_START_SIZE + place.size + HC_CHECKSUM_SIZE;
}

static hc_status use_section(loader *load, section_reader *reader, section_place place, hc_error *error)
{
    hc_view tag = reader->tag;
    hc_view payload = reader->payload;
    bool is_head = hc_view_equals(tag, hc_view_of("HEAD"));
    if (is_head != !load->sketches)
        return hc_fail(error, HC_BAD_INPUT, "the HEAD section must come first, and once");
    if (is_head)
        return read_head(load, payload, error);
    if (hc_view_equals(tag, hc_view_of("GRPS")))
        return add_groups(load, reader, error);
    if (hc_view_equals(tag, hc_view_of("DONE"))) {
        load->done = true;
        if (payload.size || end_of(place) < load->source->size)
            return hc_fail(error, HC_BAD_INPUT, "more bytes follow its end\n  Join sketch files with headcount merge");
        return load->groups_read || load->keys.count ? HC_OK : hc_fail(error, HC_BAD_INPUT, "its one group is missing");
    }
    if (hc_view_equals(tag, hc_view_of("type")))
        return read_types(load->sketches, payload, error);
    if (hc_view_equals(tag, hc_view_of("GAPS")))
        return HC_OK;
    if (hc_view_equals(tag, hc_view_of("part")))
        return read_shard(&load->sketches->shard, payload, error);
    if (load->ledger && hc_view_equals(tag, hc_view_of("file")))
        return hc_buffer_append(load->ledger, payload.data, payload.size, error);
    if (tag.data[0] >= 'a' && tag.data[0] <= 'z')
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT, "the section '%s' is unknown\n  Use a newer headcount", hc_show(tag).text);
}

static hc_status fail_at(const loader *load, uint64_t offset, hc_status status, hc_error *error)
{
    if (status != HC_OK)
        hc_error_prepend(error, "%s: at byte %" PRIu64 ": ", hc_show_name(load->source->name).text, offset);
    return status;
}

static hc_status fail_cut_short(const loader *load, uint64_t offset, hc_error *error)
{
    return fail_at(load, offset, hc_fail(error, HC_BAD_INPUT, "the sketch file is cut short"), error);
}

/* Lists the whole sections, up to DONE. `*end` is where they stop. */
static hc_status find_sections(loader *load, uint64_t *end, hc_error *error)
{
    hc_source *source = load->source;
    for (*end = HC_FILE_START_SIZE; source->size - *end >= HC_SECTION_START_SIZE;) {
        hc_view start;
        HC_TRY(source->view(source, *end, HC_SECTION_START_SIZE, &load->scratch, &start, error));
        section_place place = {*end, HC_MIN(hc_load_le64(start.data + HC_TAG_SIZE), source->size)};
        if (end_of(place) > source->size)
            break;
        HC_TRY(hc_buffer_append(&load->places, &place, sizeof place, error));
        *end = end_of(place);
        /* No tag starts with a zero, so a zeroed stretch is not walked to its end. */
        if (hc_view_starts_with(start, hc_view_of("DONE")) || !start.data[0])
            break;
    }
    return HC_OK;
}

static section_place place_of(const loader *load, size_t section)
{
    return ((const section_place *)load->places.data)[section];
}

static void drop_spool(section_reader *reader)
{
    hc_spool *spool = reader->spooled.spool;
    hc_spool_unmap(&reader->spooled);
    hc_spool_release(spool);
}

/* Copies the bytes of view_section, and sums them on the way. */
static hc_status copy_section(const loader *load, section_place place, section_reader *reader, hc_spool *spool,
                              uint64_t *checksum, hc_error *error)
{
    XXH64_state_t sum;
    hc_view bytes;
    uint64_t end = end_of(place) - HC_CHECKSUM_SIZE;
    HC_TRY(load->source->view(load->source, place.start - HC_CHECKSUM_SIZE, HC_CHECKSUM_SIZE, &reader->memory, &bytes,
                              error));
    XXH64_reset(&sum, hc_load_le64(bytes.data));
    HC_TRY(hc_spool_append(spool, bytes, error));
    for (uint64_t at = place.start; at < end; at += bytes.size) {
        HC_TRY(load->source->view(load->source, at, HC_MIN(end - at, SPOOLED_AT_ONCE), &reader->memory, &bytes, error));
        XXH64_update(&sum, bytes.data, bytes.size);
        HC_TRY(hc_spool_append(spool, bytes, error));
    }
    *checksum = XXH64_digest(&sum);
    HC_TRY(load->source->view(load->source, end, HC_CHECKSUM_SIZE, &reader->memory, &bytes, error));
    return hc_spool_append(spool, bytes, error);
}

/* The section, after the checksum of the one before it, which seeds its own. An exact set that is too large for the
 * memory goes through the temporary file, and stays there. */
static hc_status view_section(const loader *load, size_t section, section_reader *reader, hc_view *bytes,
                              uint64_t *checksum, hc_error *error)
{
    section_place place = place_of(load, section);
    size_t size = end_of(place) - place.start + HC_CHECKSUM_SIZE;
    const hc_shape *shape = section && size > USUAL_SECTION ? &load->sketches->shape : NULL;
    if (shape && shape->kind == HC_KIND_EXACT && hc_should_spill(shape, size * load->threads)) {
        hc_spool *spool;
        HC_TRY(hc_spool_create(shape->budget, size + HC_PADDING, true, &spool, error));
        hc_status status = copy_section(load, place, reader, spool, checksum, error);
        if (status == HC_OK)
            status = hc_spool_map(spool, &reader->spooled, error);
        if (status != HC_OK)
            hc_spool_release(spool);
        *bytes = reader->spooled.bytes;
        return status;
    }
    if (shape && size > reader->charged) {
        HC_TRY(hc_budget_take(shape->budget, size - reader->charged, error));
        reader->charged = size;
    }
    HC_TRY(load->source->view(load->source, place.start - HC_CHECKSUM_SIZE, size, &reader->memory, bytes, error));
    *checksum = XXH64(bytes->data + HC_CHECKSUM_SIZE, HC_SECTION_START_SIZE + place.size,
                      section ? hc_load_le64(bytes->data) : load->first_checksum);
    return HC_OK;
}

static hc_status read_section(loader *load, size_t section, section_reader *reader, hc_error *error)
{
    section_place place = place_of(load, section);
    hc_view bytes;
    uint64_t checksum;
    drop_spool(reader);
    HC_TRY(view_section(load, section, reader, &bytes, &checksum, error));
    reader->tag = (hc_view){bytes.data + HC_CHECKSUM_SIZE, HC_TAG_SIZE};
    reader->payload = (hc_view){reader->tag.data + HC_SECTION_START_SIZE, place.size};
    reader->groups_read = 0;
    hc_status status = HC_OK;
    if (checksum != hc_load_le64(reader->payload.data + place.size))
        status = hc_fail(error, HC_BAD_INPUT, "the checksum is wrong: the sketch file is damaged");
    else if (section && hc_view_equals(reader->tag, hc_view_of("GRPS")))
        status = read_groups(load, reader, error);
    return fail_at(load, place.start, status, error);
}

static hc_status read_later_section(void *context, size_t index, size_t thread, hc_error *error)
{
    loader *load = context;
    return read_section(load, 1 + index, &load->readers[thread], error);
}

static hc_status use_later_section(void *context, size_t index, size_t thread, hc_error *error)
{
    loader *load = context;
    section_place place = place_of(load, 1 + index);
    return fail_at(load, place.start, use_section(load, &load->readers[thread], place, error), error);
}

hc_status hc_is_sketch_file(hc_source *source, bool *is_sketch_file, hc_error *error)
{
    *is_sketch_file = false;
    if (!source->view || source->size < HC_MAGIC_SIZE)
        return HC_OK;
    hc_buffer scratch = {0};
    hc_view magic;
    hc_status status = source->view(source, 0, HC_MAGIC_SIZE, &scratch, &magic, error);
    *is_sketch_file = status == HC_OK && hc_view_equals(magic, hc_view_of(HC_FILE_MAGIC));
    hc_buffer_free(&scratch);
    return status;
}

hc_status hc_sketch_file_has_ledger(hc_source *source, bool *has_ledger, hc_error *error)
{
    *has_ledger = false;
    bool is_sketch_file;
    hc_status status = hc_is_sketch_file(source, &is_sketch_file, error);
    hc_buffer scratch = {0};
    uint64_t at = HC_FILE_START_SIZE;
    while (status == HC_OK && is_sketch_file && !*has_ledger && at + HC_SECTION_START_SIZE <= source->size) {
        hc_view start;
        if ((status = source->view(source, at, HC_SECTION_START_SIZE, &scratch, &start, error)) != HC_OK)
            break;
        *has_ledger = hc_view_starts_with(start, hc_view_of("file"));
        at += HC_SECTION_START_SIZE + HC_MIN(hc_load_le64(start.data + HC_TAG_SIZE), source->size) + HC_CHECKSUM_SIZE;
    }
    hc_buffer_free(&scratch);
    return status;
}

hc_status hc_fail_empty_sketch_file(const char *name, hc_error *error)
{
    return hc_fail(
        error, HC_BAD_INPUT,
        "%s: it is empty, so not a sketch file, or a damaged one\n"
        "  Restore it from a copy. If it is a store's part and the exports are still there, remove it and count "
        "again",
        hc_show_name(name).text);
}

static hc_status read_sections(loader *load, hc_error *error)
{
    if (!load->source->size)
        return hc_fail_empty_sketch_file(load->source->name, error);
    bool is_sketch_file;
    HC_TRY(hc_is_sketch_file(load->source, &is_sketch_file, error));
    if (!is_sketch_file)
        return hc_fail(error, HC_BAD_INPUT, "%s: not a sketch file\n  Make one with: headcount count INPUT -o FILE.hcs",
                       hc_show_name(load->source->name).text);
    hc_view start;
    if (load->source->size < HC_FILE_START_SIZE)
        return fail_cut_short(load, 0, error);
    HC_TRY(load->source->view(load->source, 0, HC_FILE_START_SIZE, &load->scratch, &start, error));
    uint32_t version = load->version = hc_load_le32(start.data + HC_MAGIC_SIZE);
    if (version < HC_FILE_VERSION || version > HC_NEWEST_FILE_VERSION)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: its format version is %" PRIu32 ", and this headcount reads up to %d\n  Use a newer one",
                       hc_show_name(load->source->name).text, version, HC_NEWEST_FILE_VERSION);
    load->first_checksum = XXH64(start.data, start.size, 0);
    uint64_t end;
    HC_TRY(find_sections(load, &end, error));
    size_t sections = load->places.size / sizeof(section_place);
    if (!sections)
        return fail_cut_short(load, end, error);
    HC_TRY(read_section(load, 0, load->readers, error));
    HC_TRY(fail_at(load, HC_FILE_START_SIZE, use_section(load, load->readers, place_of(load, 0), error), error));
    if (load->choice)
        HC_TRY(load->choice->begin(load->choice->context, load->sketches, error));
    HC_TRY(hc_parallel_in_order(HC_MIN(load->threads, end / BYTES_PER_THREAD), sections - 1, read_later_section,
                                use_later_section, load, error));
    return load->done ? HC_OK : fail_cut_short(load, end, error);
}

static void free_readers(loader *load)
{
    for (section_reader *reader = load->readers; reader && reader < load->readers + load->threads; reader++) {
        hc_buffer_free(&reader->memory);
        hc_buffer_free(&reader->scratch);
        drop_spool(reader);
        if (!load->sketches)
            continue;
        hc_budget_give_back(&load->sketches->budget, reader->charged);
        hc_group_list_free(load->sketches, &reader->groups);
    }
    free(load->readers);
}

static hc_status drain(hc_source *pipe, hc_buffer *bytes, hc_error *error)
{
    for (size_t got = PIPE_READ_SIZE; got == PIPE_READ_SIZE; bytes->size += got) {
        HC_TRY(hc_buffer_reserve(bytes, bytes->size + PIPE_READ_SIZE, error));
        HC_TRY(pipe->read(pipe, bytes->data + bytes->size, PIPE_READ_SIZE, &got, error));
        if (!bytes->size && !hc_view_starts_with((hc_view){bytes->data, got}, hc_view_of(HC_FILE_MAGIC)))
            break;
    }
    return HC_OK;
}

hc_status hc_sketch_file_read_some(hc_source *source, const hc_options *options, const hc_group_choice *choice,
                                   hc_sketches **sketches, hc_buffer *ledger, hc_error *error)
{
    loader load = {.source = source,
                   .choice = choice,
                   .memory = hc_options_memory(options),
                   .account = options->account,
                   .pool = options->pool,
                   .threads = hc_options_threads(options),
                   .ledger = ledger};
    hc_buffer piped = {0};
    load.readers = calloc(load.threads, sizeof *load.readers);
    hc_status status = load.readers ? HC_OK : hc_fail_no_memory(error);
    if (status == HC_OK && !source->view)
        status = drain(source, &piped, error);
    if (status == HC_OK && !source->view)
        status = hc_memory_source_create(source->name, hc_buffer_view(&piped), &load.source, error);
    if (status == HC_OK)
        status = read_sections(&load, error);
    if (load.source != source)
        hc_source_destroy(load.source);
    free_readers(&load);
    hc_buffer_free(&piped);
    hc_buffer_free(&load.places);
    hc_buffer_free(&load.last_key);
    hc_buffer_free(&load.scratch);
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
    hc_source *source;
    *sketches = NULL;
    HC_TRY(hc_memory_source_create("sketch bytes", (hc_view){bytes, size}, &source, error));
    hc_status status = hc_sketch_file_read(source, hc_options_or_defaults(options), sketches, NULL, error);
    hc_source_destroy(source);
    return status;
}
