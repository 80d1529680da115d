#include <assert.h>
#include <stdlib.h>
#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include <xxhash.h>

#include "base/parallel.h"
#include "engine/store/sketch_file.h"
#include "sketch/exact/encoding.h"

/* A GRPS section ends with the group that brings it to this size, so that no reader or writer holds the whole file. */
enum {
    FULL_SECTION_SIZE = 1 << 20,
    USUAL_FRAME_SIZE = 256,       /* all but the sketch, in a file that has one */
    MOST_ENCODED_AHEAD = 64 << 20 /* of exact sets, by one thread */
};

typedef struct {
    hc_replacement *file; /* or NULL, to keep it all in `bytes` */
    hc_buffer bytes;
    size_t section_start;
    uint64_t checksum;
} writer;

static hc_status begin_section(writer *out, const char *tag, hc_error *error)
{
    out->section_start = out->bytes.size;
    HC_TRY(hc_buffer_append(&out->bytes, tag, HC_TAG_SIZE, error));
    return hc_buffer_append_le(&out->bytes, 0, HC_SECTION_START_SIZE - HC_TAG_SIZE, error);
}

static uint64_t payload_size(const writer *out)
{
    return out->bytes.size - out->section_start - HC_SECTION_START_SIZE;
}

static hc_status end_section(writer *out, hc_error *error)
{
    uint8_t *section = out->bytes.data + out->section_start;
    uint64_t size = payload_size(out);
    memcpy(section + HC_TAG_SIZE, &size, sizeof size);
    out->checksum = XXH64(section, HC_SECTION_START_SIZE + size, out->checksum);
    HC_TRY(hc_buffer_append_le(&out->bytes, out->checksum, HC_CHECKSUM_SIZE, error));
    if (out->file) {
        HC_TRY(hc_replacement_write(out->file, hc_buffer_view(&out->bytes), error));
        out->bytes.size = 0;
    }
    return HC_OK;
}

uint32_t hc_sketch_file_version(const hc_sketches *sketches)
{
    bool needs_more = *sketches->zone || hc_first_version_with(&sketches->shape) > HC_FILE_VERSION;
    bool may_be_short = sketches->shape.kind == HC_KIND_KMV && sketches->shape.profile == HC_HASH_DATASKETCHES;
    for (size_t i = 0; may_be_short && !needs_more && i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++)
            needs_more |= hc_sketch_is_short_sample(&sketches->shape, &sketches->groups[i]->cells[column].sketch);
    return needs_more ? HC_NEWEST_FILE_VERSION : HC_FILE_VERSION;
}

static hc_status write_head(writer *out, uint32_t version, const hc_sketches *sketches, const size_t *order,
                            hc_error *error)
{
    const hc_shape *shape = &sketches->shape;
    uint8_t settings[] = {(uint8_t)shape->kind, (uint8_t)shape->precision, (uint8_t)shape->profile,
                          (uint8_t)sketches->id_rule, sketches->values_unknown ? HC_FLAG_VALUES_UNKNOWN : 0};
    HC_TRY(begin_section(out, "HEAD", error));
    HC_TRY(hc_buffer_append(&out->bytes, settings, sizeof settings, error));
    HC_TRY(hc_buffer_append_le(&out->bytes, shape->seed, sizeof shape->seed, error));
    HC_TRY(hc_buffer_append_varint(&out->bytes, sketches->columns.count, error));
    for (size_t i = 0; i < sketches->columns.count; i++)
        HC_TRY(hc_append_sized(&out->bytes, hc_view_of(sketches->columns.items[order[i]]), error));
    HC_TRY(hc_buffer_append_varint(&out->bytes, sketches->keys.count, error));
    for (size_t i = 0; i < sketches->keys.count; i++)
        HC_TRY(hc_append_sized(&out->bytes, hc_view_of(sketches->keys.items[i]), error));
    if (version > HC_FILE_VERSION)
        HC_TRY(hc_append_sized(&out->bytes, hc_view_of(sketches->zone), error));
    return end_section(out, error);
}

static hc_status append_group(hc_buffer *bytes, const hc_sketches *sketches, const hc_group *group, const size_t *order,
                              const hc_drain *drain, hc_error *error)
{
    hc_view key = hc_group_key(sketches, group);
    HC_TRY(hc_buffer_append(bytes, key.data, key.size, error));
    for (size_t i = 0; i < sketches->columns.count; i++) {
        const hc_cell *cell = &group->cells[order[i]];
        if (!sketches->values_unknown) {
            HC_TRY(hc_buffer_append_varint(bytes, cell->values, error));
            HC_TRY(hc_buffer_append_varint(bytes, cell->nulls, error));
        }
        HC_TRY(drain ? hc_exact_encode_in_steps(&sketches->shape, &cell->sketch, bytes, drain, error)
                     : hc_sketch_encode(&sketches->shape, &cell->sketch, bytes, error));
    }
    return HC_OK;
}

static hc_status size_of_exact_group(const hc_sketches *sketches, const hc_group *group, uint64_t *size,
                                     hc_error *error)
{
    *size = group->key_size;
    for (const hc_cell *cell = group->cells; cell < group->cells + sketches->columns.count; cell++) {
        uint64_t of_set;
        HC_TRY(hc_exact_encoded_size(&sketches->shape, &cell->sketch, &of_set, error));
        *size += of_set + (sketches->values_unknown ? 0 : hc_varint_size(cell->values) + hc_varint_size(cell->nulls));
    }
    return HC_OK;
}

/* A section that is written out before it is complete. */
typedef struct {
    writer *out;
    XXH64_state_t sum;
} long_section;

static hc_status write_so_far(void *context, hc_error *error)
{
    long_section *self = context;
    hc_view bytes = hc_buffer_view(&self->out->bytes);
    XXH64_update(&self->sum, bytes.data, bytes.size);
    self->out->bytes.size = 0;
    return hc_replacement_write(self->out->file, bytes, error);
}

/* Ends the open section with a group of `size` bytes, without holding them. */
static hc_status end_with_long_group(writer *out, const hc_sketches *sketches, const hc_group *group, uint64_t size,
                                     const size_t *order, hc_error *error)
{
    assert(out->file && !out->section_start);
    size += payload_size(out);
    memcpy(out->bytes.data + HC_TAG_SIZE, &size, sizeof size);
    long_section section = {out};
    XXH64_reset(&section.sum, out->checksum);
    HC_TRY(append_group(&out->bytes, sketches, group, order, &(hc_drain){write_so_far, &section}, error));
    HC_TRY(write_so_far(&section, error));
    out->checksum = XXH64_digest(&section.sum);
    return hc_replacement_write(out->file, (hc_view){(const uint8_t *)&out->checksum, HC_CHECKSUM_SIZE}, error);
}

/* The groups of one thread's task. */
typedef struct {
    hc_buffer bytes;
    hc_buffer ends;    /* of each group, in `bytes` */
    size_t first_left; /* the groups from here on are too large to be encoded ahead of their turn */
} encoded_groups;

typedef struct {
    writer *out;
    const hc_sketches *sketches;
    const size_t *order;
    size_t groups_per_task;
    encoded_groups *encoded; /* for each thread */
    bool section_is_open;
} group_writer;

static bool fits_ahead(const group_writer *self, const hc_group *group, uint64_t size)
{
    const hc_sketches *sketches = self->sketches;
    if (sketches->shape.kind != HC_KIND_EXACT || !self->out->file)
        return true;
    for (size_t column = 0; column < sketches->columns.count; column++)
        size += hc_exact_size_bound(&sketches->shape, &group->cells[column].sketch);
    /* The bytes are copied once more, into their section. */
    return size <= FULL_SECTION_SIZE ||
           (size <= MOST_ENCODED_AHEAD && !hc_should_spill(&sketches->shape, size * sketches->threads));
}

static hc_status encode_groups(void *context, size_t task, size_t thread, hc_error *error)
{
    const group_writer *self = context;
    encoded_groups encoded = self->encoded[thread];
    encoded.bytes.size = encoded.ends.size = 0;
    size_t end = hc_task_end(self->sketches->group_count, self->groups_per_task, task);
    hc_status status = HC_OK;
    for (encoded.first_left = task * self->groups_per_task; encoded.first_left < end && status == HC_OK;
         encoded.first_left++) {
        const hc_group *group = hc_walk_to_sets(self->sketches, encoded.first_left);
        if (!fits_ahead(self, group, encoded.bytes.size))
            break;
        status = append_group(&encoded.bytes, self->sketches, group, self->order, NULL, error);
        if (status == HC_OK)
            status = hc_buffer_append(&encoded.ends, &encoded.bytes.size, sizeof(size_t), error);
    }
    self->encoded[thread] = encoded;
    return status;
}

static hc_status write_exact_group(group_writer *self, const hc_group *group, hc_error *error)
{
    uint64_t size;
    HC_TRY(size_of_exact_group(self->sketches, group, &size, error));
    if (!self->section_is_open)
        HC_TRY(begin_section(self->out, "GRPS", error));
    self->section_is_open = payload_size(self->out) + size < FULL_SECTION_SIZE;
    return self->section_is_open ? append_group(&self->out->bytes, self->sketches, group, self->order, NULL, error)
                                 : end_with_long_group(self->out, self->sketches, group, size, self->order, error);
}

static hc_status cut_into_sections(void *context, size_t task, size_t thread, hc_error *error)
{
    group_writer *self = context;
    const encoded_groups *encoded = &self->encoded[thread];
    const size_t *end = (const size_t *)encoded->ends.data;
    for (size_t start = 0; start < encoded->bytes.size; start = *end++) {
        if (!self->section_is_open)
            HC_TRY(begin_section(self->out, "GRPS", error));
        while (*end < encoded->bytes.size && payload_size(self->out) + *end - start < FULL_SECTION_SIZE)
            end++;
        HC_TRY(hc_buffer_append(&self->out->bytes, encoded->bytes.data + start, *end - start, error));
        self->section_is_open = payload_size(self->out) < FULL_SECTION_SIZE;
        if (!self->section_is_open)
            HC_TRY(end_section(self->out, error));
    }
    for (size_t i = encoded->first_left; i < hc_task_end(self->sketches->group_count, self->groups_per_task, task); i++)
        HC_TRY(write_exact_group(self, self->sketches->groups[i], error));
    return HC_OK;
}

/* Each thread holds an encoded group, and so does the open section. That matters only for huge sketches. Exact sets
 * that are too large for it are written in steps. */
static size_t memory_for_encoding(const hc_sketches *sketches)
{
    const hc_shape *shape = &sketches->shape;
    size_t largest = 0;
    for (size_t i = 0;
         hc_kind_full_size(shape->kind, shape->precision) > FULL_SECTION_SIZE && i < sketches->group_count; i++) {
        size_t size = 0;
        for (size_t column = 0; column < sketches->columns.count; column++)
            size += hc_sketch_size(shape, &sketches->groups[i]->cells[column].sketch);
        largest = HC_MAX(largest, size);
    }
    return largest * (HC_MIN(sketches->threads, sketches->group_count) + 1);
}

static hc_status write_groups(writer *out, const hc_sketches *sketches, const size_t *order, hc_error *error)
{
    /* A database asks for a sketch's bytes in each of its rows. That needs no threads, and none of their buffers. */
    if (sketches->group_count == 1 && !out->file) {
        HC_TRY(begin_section(out, "GRPS", error));
        HC_TRY(append_group(&out->bytes, sketches, sketches->groups[0], order, NULL, error));
        return end_section(out, error);
    }
    group_writer self = {
        out, sketches, order, hc_groups_per_task(sketches), calloc(sketches->threads, sizeof *self.encoded), false};
    if (!self.encoded)
        return hc_fail_no_memory(error);
    size_t memory = memory_for_encoding(sketches);
    hc_status status = hc_budget_take(sketches->shape.budget, memory, error);
    if (status == HC_OK) {
        status = hc_parallel_in_order(sketches->threads, hc_task_count(sketches->group_count, self.groups_per_task),
                                      encode_groups, cut_into_sections, &self, error);
        hc_budget_give_back(sketches->shape.budget, memory);
    }
    for (size_t thread = 0; thread < sketches->threads; thread++) {
        hc_buffer_free(&self.encoded[thread].bytes);
        hc_buffer_free(&self.encoded[thread].ends);
    }
    free(self.encoded);
    return status == HC_OK && self.section_is_open ? end_section(out, error) : status;
}

static hc_status write_section(writer *out, const char *tag, hc_view payload, hc_error *error)
{
    HC_TRY(begin_section(out, tag, error));
    HC_TRY(hc_buffer_append(&out->bytes, payload.data, payload.size, error));
    return end_section(out, error);
}

static hc_status write_shard(writer *out, hc_shard shard, hc_error *error)
{
    HC_TRY(begin_section(out, "part", error));
    HC_TRY(hc_buffer_append_varint(&out->bytes, shard.index, error));
    HC_TRY(hc_buffer_append_varint(&out->bytes, shard.count, error));
    return end_section(out, error);
}

/* Without the section all keys are text, so a count of text files has none. */
static hc_status write_types(writer *out, const hc_sketches *sketches, hc_error *error)
{
    _Static_assert(sizeof(hc_key_type) == 2, "a type is stored as its kind and its scale");
    bool has_other_than_text = false;
    for (size_t i = 0; i < sketches->keys.count; i++)
        has_other_than_text |= sketches->key_types[i].kind != HC_KEY_TEXT;
    hc_view types = {(const uint8_t *)sketches->key_types, sketches->keys.count * sizeof(hc_key_type)};
    return has_other_than_text ? write_section(out, "type", types, error) : HC_OK;
}

/* The makes of value stay with the list of counted files. Without one, the bytes do not depend on the inputs' types. */
static hc_status write_lineages(writer *out, const hc_sketches *sketches, const size_t *order, bool with_makes,
                                hc_error *error)
{
    bool is_open = false;
    for (size_t i = 0; i < sketches->columns.count; i++) {
        const hc_lineage *lineage = hc_lineage_of(&sketches->lineages, sketches->columns.items[order[i]]);
        size_t parts = lineage && with_makes ? HC_MOST_KEYS : 0;
        while (parts && !lineage->makes[parts - 1])
            parts--;
        if (!lineage || (!lineage->filter && !parts))
            continue;
        if (!is_open)
            HC_TRY(begin_section(out, "from", error));
        is_open = true;
        HC_TRY(hc_append_sized(&out->bytes, hc_view_of(lineage->metric), error));
        HC_TRY(hc_buffer_append_le(&out->bytes, lineage->filter, sizeof lineage->filter, error));
        HC_TRY(
            hc_append_sized(&out->bytes, (hc_view){(const uint8_t *)lineage->makes, parts * sizeof(uint16_t)}, error));
    }
    return is_open ? end_section(out, error) : HC_OK;
}

/* The section is empty. It keeps a reader that knows nothing of such cells from giving their counts, which are low. */
static hc_status write_gaps(writer *out, const hc_sketches *sketches, hc_error *error)
{
    bool has_gaps = false;
    /* Only a column that was gained beside others has any, or one cell that was taken from such a column. */
    bool may_have_gaps = sketches->columns.count > 1 || sketches->group_count == 1;
    for (size_t i = 0; may_have_gaps && !has_gaps && i < sketches->group_count; i++)
        for (size_t column = 0; column < sketches->columns.count; column++)
            has_gaps |= hc_walk_to_group(sketches, i)->cells[column].nulls == HC_UNCOUNTED;
    if (has_gaps && sketches->values_unknown)
        return hc_fail(error, HC_BAD_INPUT, "imported sketches cannot be saved together with a metric that lacks rows");
    return has_gaps ? write_section(out, "GAPS", (hc_view){0}, error) : HC_OK;
}

static hc_status write_in_order(writer *out, const hc_sketches *sketches, const size_t *order, hc_view ledger,
                                hc_error *error)
{
    HC_TRY(hc_buffer_append(&out->bytes, HC_FILE_MAGIC, HC_MAGIC_SIZE, error));
    uint32_t version = hc_sketch_file_version(sketches);
    HC_TRY(hc_buffer_append_le(&out->bytes, version, HC_FILE_START_SIZE - HC_MAGIC_SIZE, error));
    out->checksum = XXH64(out->bytes.data, out->bytes.size, 0);
    HC_TRY(write_head(out, version, sketches, order, error));
    HC_TRY(write_types(out, sketches, error));
    HC_TRY(write_lineages(out, sketches, order, ledger.size && sketches->group_count, error));
    HC_TRY(write_groups(out, sketches, order, error));
    HC_TRY(write_gaps(out, sketches, error));
    if (ledger.size)
        HC_TRY(write_section(out, "file", ledger, error));
    if (sketches->shard.count)
        HC_TRY(write_shard(out, sketches->shard, error));
    return write_section(out, "DONE", (hc_view){0}, error);
}

/* Columns are stored sorted by name, so that the order of a merge changes no byte. */
static hc_status write_file(writer *out, const hc_sketches *sketches, hc_view ledger, hc_error *error)
{
    HC_TRY(hc_refuse_followed(sketches, error));
    size_t *order = HC_TRY_ALLOC(hc_names_order(&sketches->columns), error);
    hc_status status = write_in_order(out, sketches, order, ledger, error);
    free(order);
    return status;
}

hc_status hc_sketch_file_write(const hc_sketches *sketches, hc_view ledger, hc_replacement *file, hc_error *error)
{
    writer out = {.file = file};
    hc_status status = write_file(&out, sketches, ledger, error);
    hc_buffer_free(&out.bytes);
    return status;
}

hc_status hc_sketches_to_bytes(const hc_sketches *sketches, void **bytes, size_t *size, hc_error *error)
{
    writer out = {0};
    size_t first_size =
        sketches->group_count ? hc_sketch_size(&sketches->shape, &sketches->groups[0]->cells->sketch) : 0;
    hc_status status = hc_buffer_reserve(&out.bytes, USUAL_FRAME_SIZE + HC_MIN(first_size, FULL_SECTION_SIZE), error);
    if (status == HC_OK)
        status = write_file(&out, sketches, (hc_view){0}, error);
    if (status != HC_OK)
        hc_buffer_free(&out.bytes);
    *bytes = out.bytes.data;
    *size = out.bytes.size;
    return status;
}
