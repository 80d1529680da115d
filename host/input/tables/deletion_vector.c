/* A vector is a magic number, a count of 32-bit Roaring bitmaps, and each with the high half of its rows before it. */
#include "input/tables/deletion_vector.h"

#include <libdeflate.h>
#include <roaring/roaring.h>

#include "base/cursor.h"
#include "base/shared_library.h"
#include "input/remote/storage.h"

enum {
    MAGIC = 1681511377
};

#define ROARING_FUNCTIONS(X)                    \
    X(roaring_bitmap_portable_deserialize_size) \
    X(roaring_bitmap_portable_deserialize_safe) X(roaring_iterate) X(roaring_bitmap_free)

typedef struct {
    ROARING_FUNCTIONS(HC_FUNCTION_POINTER)
} libroaring;

typedef struct {
    hc_deleted_rows deleted;
    uint64_t high_half;
    uint64_t count;
} marker;

hc_status hc_fail_deleted_row(const hc_deleted_rows *deleted, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "it deletes a row beyond the %" PRIu64 " of its data file", deleted->rows);
}

static bool mark(uint32_t low_half, void *context)
{
    marker *self = context;
    self->count++;
    return hc_delete_row(&self->deleted, self->high_half << 32 | low_half);
}

/* A dense container is already a bit for each of its 65,536 rows, so it needs no call for each. */
static bool mark_containers(const libroaring *library, const roaring_bitmap_t *bitmap, marker *marks)
{
    const roaring_array_t *all = &bitmap->high_low_container;
    for (int32_t i = 0; i < all->size; i++) {
        uint64_t first_word = (marks->high_half << 16 | all->keys[i]) * BITSET_CONTAINER_SIZE_IN_WORDS;
        if (all->typecodes[i] == BITSET_CONTAINER_TYPE_CODE &&
            first_word + BITSET_CONTAINER_SIZE_IN_WORDS <= marks->deleted.rows / 64) {
            const uint64_t *words = ((const bitset_container_t *)all->containers[i])->array;
            for (size_t word = 0; word < BITSET_CONTAINER_SIZE_IN_WORDS; word++) {
                marks->deleted.bits[first_word + word] |= words[word];
                marks->count += (uint64_t)__builtin_popcountll(words[word]);
            }
            continue;
        }
        roaring_bitmap_t one = {
            {.size = 1, .containers = all->containers + i, .keys = all->keys + i, .typecodes = all->typecodes + i}};
        if (!library->roaring_iterate(&one, mark, marks))
            return false;
    }
    return true;
}

static hc_status take_bitmap(const libroaring *library, hc_view *bytes, marker *marks, hc_error *error)
{
    HC_TRY(hc_take_le(bytes, sizeof(uint32_t), &marks->high_half, error));
    hc_view stored;
    size_t size = library->roaring_bitmap_portable_deserialize_size((const char *)bytes->data, bytes->size);
    HC_TRY(hc_take(bytes, size, &stored, error));
    roaring_bitmap_t *bitmap =
        size ? library->roaring_bitmap_portable_deserialize_safe((const char *)stored.data, size) : NULL;
    if (!bitmap)
        return hc_fail(error, HC_BAD_INPUT, "it is no Roaring bitmap");
    bool fits = mark_containers(library, bitmap, marks);
    library->roaring_bitmap_free(bitmap);
    return fits ? HC_OK : hc_fail_deleted_row(&marks->deleted, error);
}

static hc_status apply_bytes(hc_view bytes, uint64_t cardinality, hc_deleted_rows *deleted, hc_error *error)
{
    static const char *const names[] = {ROARING_FUNCTIONS(HC_FUNCTION_NAME) NULL};
    libroaring library;
    HC_TRY(hc_shared_library_open((hc_shared_library){HC_SONAME_roaring, "reading it", "libroaring0"}, names, &library,
                                  error));
    uint64_t magic;
    uint64_t bitmaps;
    HC_TRY(hc_take_le(&bytes, sizeof(uint32_t), &magic, error));
    if (magic != MAGIC)
        return hc_fail(error, HC_BAD_INPUT, "its format, number %" PRIu64 ", is not understood", magic);
    HC_TRY(hc_take_le(&bytes, sizeof(uint64_t), &bitmaps, error));
    marker marks = {.deleted = *deleted};
    for (; bitmaps; bitmaps--)
        HC_TRY(take_bitmap(&library, &bytes, &marks, error));
    if (marks.count != cardinality)
        return hc_fail(error, HC_BAD_INPUT, "it has %" PRIu64 " rows, but the log says %" PRIu64, marks.count,
                       cardinality);
    return HC_OK;
}

static hc_status apply_framed(const hc_deletion_vector *vector, hc_view frame, hc_deleted_rows *deleted,
                              hc_error *error)
{
    hc_view bytes = {frame.data + sizeof(uint32_t), vector->size};
    if (hc_load_be32(frame.data) != bytes.size)
        return hc_fail(error, HC_BAD_INPUT, "its size is not the one in the log");
    if (hc_load_be32(bytes.data + bytes.size) != libdeflate_crc32(0, bytes.data, bytes.size))
        return hc_fail(error, HC_BAD_INPUT, "its checksum does not match\n  The file is damaged: copy it again");
    return apply_bytes(bytes, vector->cardinality, deleted, error);
}

hc_status hc_deletion_vector_apply(const hc_deletion_vector *vector, hc_remote *remote, hc_deleted_rows *deleted,
                                   hc_error *error)
{
    if (!vector->path)
        return hc_at_path(
            apply_bytes((hc_view){vector->inline_bytes, vector->size}, vector->cardinality, deleted, error),
            "its deletion vector in the log", error);
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_storage_open(&remote, vector->path, false, &source, error));
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view frame;
    HC_TRY(source->view(source, vector->offset, vector->size + 2 * sizeof(uint32_t), &scratch, &frame, error));
    return hc_at(apply_framed(vector, frame, deleted, error), error, "%s: the deletion vector at byte %" PRIu64 ": ",
                 hc_show_name(vector->path).text, vector->offset);
}
