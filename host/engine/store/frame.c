#include "engine/store/frame.h"

#include <inttypes.h>
#define XXH_STATIC_LINKING_ONLY /* for a state on the stack */
#include <xxhash.h>

#include "sketch/exact/encoding.h"

enum {
    USUAL_SECTION = 2 << 20, /* only a huge group makes a longer one */
    SPOOLED_AT_ONCE = 1 << 20
};

hc_status hc_is_sketch_file(hc_source *source, bool *is_sketch_file, hc_error *error)
{
    *is_sketch_file = false;
    if (!source->view || source->size < HC_MAGIC_SIZE)
        return HC_OK;
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view magic;
    HC_TRY(source->view(source, 0, HC_MAGIC_SIZE, &scratch, &magic, error));
    *is_sketch_file = hc_view_equals(magic, hc_view_of(HC_FILE_MAGIC));
    return HC_OK;
}

hc_status hc_frame_fail_at(const hc_frame *frame, uint64_t offset, hc_status status, hc_error *error)
{
    return hc_at(status, error, "%s: at byte %" PRIu64 ": ", hc_show_name(frame->source->name).text, offset);
}

static hc_status fail_cut_short(const hc_frame *frame, hc_error *error)
{
    hc_error_set(error, "the sketch file is cut short");
    (void)hc_frame_fail_at(frame, frame->end, HC_BAD_INPUT, error);
    return HC_BAD_INPUT;
}

static hc_status read_start(hc_frame *frame, hc_buffer *scratch, hc_error *error)
{
    hc_source *source = frame->source;
    if (!source->size)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: it is empty, so not a sketch file, or a damaged one\n  Restore it from a copy. If it is a "
                       "store's part and the exports are still there, remove it and count again",
                       hc_show_name(source->name).text);
    hc_view start;
    HC_TRY(source->view(source, 0, HC_MIN(source->size, HC_FILE_START_SIZE), scratch, &start, error));
    if (!hc_view_starts_with(start, hc_view_of(HC_FILE_MAGIC)))
        return hc_fail(error, HC_BAD_INPUT, "%s: not a sketch file\n  Make one with: headcount count INPUT -o FILE.hcs",
                       hc_show_name(source->name).text);
    if (start.size < HC_FILE_START_SIZE)
        return fail_cut_short(frame, error);
    frame->version = hc_load_le32(start.data + HC_MAGIC_SIZE);
    if (frame->version < HC_FILE_VERSION || frame->version > HC_NEWEST_FILE_VERSION)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: its format version is %" PRIu32 ", and this headcount reads up to %d\n  Use a newer one",
                       hc_show_name(source->name).text, frame->version, HC_NEWEST_FILE_VERSION);
    frame->first_seed = XXH64(start.data, start.size, 0);
    frame->end = start.size;
    return HC_OK;
}

static uint64_t checksum_place(const hc_section *section)
{
    return section->start + HC_SECTION_START_SIZE + section->size;
}

static hc_status find_sections(hc_frame *frame, hc_buffer *sections, hc_buffer *scratch, hc_error *error)
{
    hc_source *source = frame->source;
    while (source->size - frame->end >= HC_SECTION_START_SIZE) {
        hc_view start;
        HC_TRY(source->view(source, frame->end, HC_SECTION_START_SIZE, scratch, &start, error));
        hc_section section = {frame->end, HC_MIN(hc_load_le64(start.data + HC_TAG_SIZE), source->size), {0}};
        memcpy(section.tag, start.data, HC_TAG_SIZE);
        if (checksum_place(&section) + HC_CHECKSUM_SIZE > source->size)
            break;
        HC_TRY(hc_buffer_append(sections, &section, sizeof section, error));
        frame->end = checksum_place(&section) + HC_CHECKSUM_SIZE;
        /* No tag starts with a zero, so a zeroed stretch is not walked to its end. */
        if (hc_section_is(&section, "DONE") || !section.tag[0])
            break;
    }
    return sections->size ? HC_OK : fail_cut_short(frame, error);
}

hc_status hc_frame_read(hc_source *source, hc_frame *frame, hc_error *error)
{
    *frame = (hc_frame){.source = source};
    hc_buffer scratch = {0};
    hc_buffer sections = {0};
    hc_status status = read_start(frame, &scratch, error);
    if (status == HC_OK)
        status = find_sections(frame, &sections, &scratch, error);
    hc_buffer_free(&scratch);
    frame->sections = (hc_section *)sections.data;
    frame->count = sections.size / sizeof(hc_section);
    return status;
}

const hc_section *hc_frame_find(const hc_frame *frame, const char *tag)
{
    for (size_t i = 0; i < frame->count; i++)
        if (hc_section_is(&frame->sections[i], tag))
            return &frame->sections[i];
    return NULL;
}

hc_status hc_frame_check_complete(const hc_frame *frame, hc_error *error)
{
    return hc_section_is(&frame->sections[frame->count - 1], "DONE") ? HC_OK : fail_cut_short(frame, error);
}

static void drop_spool(hc_section_space *space)
{
    hc_spool *spool = space->spooled.spool;
    hc_spool_unmap(&space->spooled);
    hc_spool_release(spool);
}

void hc_section_space_free(hc_section_space *space, hc_budget *budget)
{
    hc_buffer_free(&space->memory);
    drop_spool(space);
    hc_budget_give_back(budget, space->charged);
}

/* A section as it is read: with the checksum before it, which seeds its own. */
typedef struct {
    hc_view bytes;
    uint64_t checksum; /* as computed */
} framed_section;

static hc_status copy_to_spool(hc_source *source, const hc_section *section, hc_buffer *memory, hc_spool *spool,
                               uint64_t *checksum, hc_error *error)
{
    XXH64_state_t sum;
    hc_view bytes;
    uint64_t end = checksum_place(section);
    HC_TRY(source->view(source, section->start - HC_CHECKSUM_SIZE, HC_CHECKSUM_SIZE, memory, &bytes, error));
    XXH64_reset(&sum, hc_load_le64(bytes.data));
    HC_TRY(hc_spool_append(spool, bytes, error));
    for (uint64_t at = section->start; at < end; at += bytes.size) {
        HC_TRY(source->view(source, at, HC_MIN(end - at, SPOOLED_AT_ONCE), memory, &bytes, error));
        XXH64_update(&sum, bytes.data, bytes.size);
        HC_TRY(hc_spool_append(spool, bytes, error));
    }
    *checksum = XXH64_digest(&sum);
    HC_TRY(source->view(source, end, HC_CHECKSUM_SIZE, memory, &bytes, error));
    return hc_spool_append(spool, bytes, error);
}

static size_t framed_size(const hc_section *section)
{
    return HC_CHECKSUM_SIZE + HC_SECTION_START_SIZE + section->size + HC_CHECKSUM_SIZE;
}

/* The section goes to the temporary file, and its set stays there. */
static hc_status view_spooled(const hc_frame *frame, const hc_section *section, hc_budget *budget,
                              hc_section_space *space, framed_section *framed, hc_error *error)
{
    hc_spool *spool;
    HC_TRY(hc_spool_create(budget, framed_size(section) + HC_PADDING, true, &spool, error));
    hc_status status = copy_to_spool(frame->source, section, &space->memory, spool, &framed->checksum, error);
    if (status == HC_OK)
        status = hc_spool_map(spool, &space->spooled, error);
    if (status != HC_OK)
        hc_spool_release(spool);
    framed->bytes = space->spooled.bytes;
    return status;
}

static hc_status view_in_memory(const hc_frame *frame, const hc_section *section, hc_budget *budget,
                                hc_section_space *space, framed_section *framed, hc_error *error)
{
    size_t size = framed_size(section);
    if (budget && size > space->charged) {
        HC_TRY(hc_budget_take(budget, size - space->charged, error));
        space->charged = size;
    }
    HC_TRY(frame->source->view(frame->source, section->start - HC_CHECKSUM_SIZE, size, &space->memory, &framed->bytes,
                               error));
    uint64_t seed = section == frame->sections ? frame->first_seed : hc_load_le64(framed->bytes.data);
    framed->checksum = XXH64(framed->bytes.data + HC_CHECKSUM_SIZE, HC_SECTION_START_SIZE + section->size, seed);
    return HC_OK;
}

hc_status hc_frame_view(const hc_frame *frame, const hc_section *section, const hc_shape *shape, size_t threads,
                        hc_section_space *space, hc_view *payload, hc_error *error)
{
    drop_spool(space);
    hc_budget *budget = shape && framed_size(section) > USUAL_SECTION ? shape->budget : NULL;
    bool spills = budget && shape->kind == HC_KIND_EXACT && hc_should_spill(shape, framed_size(section) * threads);
    framed_section framed;
    HC_TRY((spills ? view_spooled : view_in_memory)(frame, section, budget, space, &framed, error));
    *payload = (hc_view){framed.bytes.data + HC_CHECKSUM_SIZE + HC_SECTION_START_SIZE, section->size};
    if (framed.checksum == hc_load_le64(payload->data + payload->size))
        return HC_OK;
    hc_error_set(error, "the checksum is wrong: the sketch file is damaged");
    return hc_frame_fail_at(frame, section->start, HC_BAD_INPUT, error);
}
