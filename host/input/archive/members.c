/* A compressed tar archive can only be read from its start. So a member that is done leaves its cursor in a pool, and
 * the next member takes the one that stands nearest before it. Members are listed in the archive's order, so each
 * thread goes through an archive at most once. */
#include "input/archive/members.h"

#include <stdlib.h>

#include "base/lock.h"
#include "base/machine.h"
#include "input/reader.h"
#include "input/remote/remote.h"
#include "input/search.h"

enum {
    MOST_IDLE_CURSORS = 8,
    /* A member up to this size is read at once, which frees its cursor for the next one. */
    SMALL_MEMBER_SIZE = 1 << 20
};

typedef struct adopted_file {
    hc_listed_file file;
    struct adopted_file *next;
} adopted_file;

struct hc_archives {
    adopted_file *files;
    uint64_t largest_in_memory;
    hc_lock lock; /* guards the rest */
    size_t idle_count;
    hc_archive_cursor idle[MOST_IDLE_CURSORS]; /* the oldest first */
};

typedef struct {
    hc_source base;
    hc_archives *pool; /* NULL for a sole member */
    hc_archive_cursor cursor;
    hc_buffer start; /* what has been read ahead; all of it, if the source has views */
    size_t taken;
    bool has_ended;
} member_source;

hc_status hc_archive_cursor_open(const hc_listed_file *archive, hc_archive_cursor *cursor, hc_error *error)
{
    *cursor = (hc_archive_cursor){.file = archive};
    hc_source *source;
    HC_TRY(archive->archive  ? hc_member_open(archive, &source, error)
           : archive->remote ? hc_remote_open(archive, &source, error)
                             : hc_file_source_create(archive->path, false, &source, error));
    cursor->source = source;
    uint8_t head[HC_HEAD_SIZE];
    size_t size;
    HC_TRY(hc_source_take_head(source, head, sizeof head, &size, error));
    return hc_unpacker_create(source, (hc_view){head, size}, &cursor->unpacker, error);
}

void hc_archive_cursor_close(hc_archive_cursor *cursor)
{
    hc_unpacker_destroy(cursor->unpacker);
    hc_source_destroy(cursor->source);
    *cursor = (hc_archive_cursor){0};
}

hc_status hc_archives_adopt(hc_listing *listing, const hc_listing_options *options, hc_listed_file *file,
                            hc_listed_file **archive, hc_error *error)
{
    if (!listing->archives && !(listing->archives = calloc(1, sizeof *listing->archives)))
        return hc_fail_no_memory(error);
    hc_archives *all = listing->archives;
    if (!all->files)
        all->largest_in_memory =
            (options->memory ? options->memory : hc_default_memory_limit()) / 2 / HC_MAX(options->threads, 1);
    adopted_file *adopted = HC_TRY_ALLOC(malloc(sizeof *adopted), error);
    *adopted = (adopted_file){*file, all->files};
    all->files = adopted;
    *file = (hc_listed_file){0};
    *archive = &adopted->file;
    return HC_OK;
}

/* With the lock held. */
static hc_archive_cursor take_idle(hc_archives *pool, size_t index)
{
    hc_archive_cursor taken = pool->idle[index];
    memmove(&pool->idle[index], &pool->idle[index + 1], (--pool->idle_count - index) * sizeof taken);
    return taken;
}

void hc_archives_destroy(hc_archives *archives)
{
    if (!archives)
        return;
    /* Closing the cursor of a nested archive gives back that of the outer one. */
    while (archives->idle_count) {
        hc_archive_cursor cursor = take_idle(archives, 0);
        hc_archive_cursor_close(&cursor);
    }
    for (adopted_file *next; archives->files; archives->files = next) {
        next = archives->files->next;
        hc_listed_file_free(&archives->files->file);
        free(archives->files);
    }
    free(archives);
}

static hc_status borrow_cursor(const hc_listed_file *member, hc_archive_cursor *cursor, hc_error *error)
{
    hc_archives *pool = member->archives;
    size_t nearest = SIZE_MAX;
    hc_lock_acquire(&pool->lock);
    for (size_t i = 0; i < pool->idle_count; i++)
        if (pool->idle[i].file == member->archive && pool->idle[i].next <= member->member &&
            (nearest == SIZE_MAX || pool->idle[i].next > pool->idle[nearest].next))
            nearest = i;
    if (nearest != SIZE_MAX)
        *cursor = take_idle(pool, nearest);
    hc_lock_release(&pool->lock);
    return nearest != SIZE_MAX ? HC_OK : hc_archive_cursor_open(member->archive, cursor, error);
}

static void give_back_cursor(hc_archives *pool, hc_archive_cursor *cursor)
{
    hc_lock_acquire(&pool->lock);
    hc_archive_cursor oldest = pool->idle_count == MOST_IDLE_CURSORS ? take_idle(pool, 0) : (hc_archive_cursor){0};
    pool->idle[pool->idle_count++] = *cursor;
    hc_lock_release(&pool->lock);
    *cursor = (hc_archive_cursor){0};
    hc_archive_cursor_close(&oldest);
}

static hc_status next_visible_file(hc_unpacker *unpacker, hc_archive_entry *entry, hc_error *error)
{
    do
        HC_TRY(hc_unpacker_next(unpacker, entry, error));
    while (entry->kind == HC_ENTRY_FOLDER || (entry->kind != HC_ENTRY_END && !hc_glob_reaches("", entry->path)));
    return HC_OK;
}

static hc_status end_member(member_source *self, hc_error *error)
{
    self->has_ended = true;
    if (self->pool) {
        hc_source *archive = self->cursor.source;
        HC_TRY(archive->check_unchanged ? archive->check_unchanged(archive, error) : HC_OK);
        give_back_cursor(self->pool, &self->cursor);
        return HC_OK;
    }
    hc_archive_entry entry;
    HC_TRY(next_visible_file(self->cursor.unpacker, &entry, error));
    if (entry.kind != HC_ENTRY_END)
        return hc_fail(
            error, HC_BAD_INPUT,
            "%s: this archive holds several files\n  Save it under a name that ends in .zip or .tar, and name that",
            hc_show_name(self->base.name).text);
    return HC_OK;
}

static hc_status read_member(hc_source *source, void *into, size_t capacity, size_t *size, hc_error *error)
{
    member_source *self = (member_source *)source;
    *size = HC_MIN(capacity, self->start.size - self->taken);
    if (*size)
        memcpy(into, self->start.data + self->taken, *size);
    self->taken += *size;
    if (self->has_ended || *size == capacity)
        return HC_OK;
    size_t more;
    HC_TRY(hc_unpacker_read(self->cursor.unpacker, (uint8_t *)into + *size, capacity - *size, &more, error));
    *size += more;
    return *size < capacity ? end_member(self, error) : HC_OK;
}

static hc_status view_member(hc_source *source, uint64_t offset, size_t size, hc_buffer *scratch, hc_view *view,
                             hc_error *error)
{
    (void)scratch;
    *view = (hc_view){((member_source *)source)->start.data + HC_MIN(offset, source->size), size};
    return hc_source_check_range(source, offset, size, error);
}

static void destroy_member(hc_source *source)
{
    member_source *self = (member_source *)source;
    hc_archive_cursor_close(&self->cursor);
    hc_buffer_free(&self->start);
    free(self);
}

static hc_status read_ahead(member_source *self, size_t size, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(&self->start, size, error));
    size_t more;
    HC_TRY(hc_unpacker_read(self->cursor.unpacker, self->start.data + self->start.size, size - self->start.size, &more,
                            error));
    self->start.size += more;
    return self->start.size < size ? end_member(self, error) : HC_OK;
}

/* Parquet's index is at its end, so such a member is held whole. */
static hc_status start_member(member_source *self, uint64_t stated_size, uint64_t largest, hc_error *error)
{
    HC_TRY(read_ahead(self, HC_MIN(stated_size, SMALL_MEMBER_SIZE) + 1, error));
    bool is_parquet = hc_view_starts_with(hc_buffer_view(&self->start), hc_view_of("PAR1\x15"));
    while (is_parquet && !self->has_ended) {
        if (self->start.size > largest || (stated_size > largest && stated_size != UINT64_MAX))
            return hc_fail(
                error, HC_BAD_INPUT,
                "%s: a packed Parquet file is read from memory, and this one is over the limit of %ju bytes\n"
                "  Unpack it first",
                hc_show_name(self->base.name).text, (uintmax_t)largest);
        bool is_stated = stated_size != UINT64_MAX && stated_size >= self->start.size;
        HC_TRY(read_ahead(self, HC_MIN(is_stated ? stated_size : 2 * self->start.size, largest) + 1, error));
    }
    if (self->has_ended)
        self->base = (hc_source){self->base.name, self->start.size, .view = view_member, .destroy = destroy_member};
    return HC_OK;
}

static hc_status create_source(const char *name, hc_archives *pool, member_source **made, hc_error *error)
{
    HC_TRY_ALLOC(*made = malloc(sizeof **made), error);
    **made = (member_source){.base = {.name = name, .read = read_member, .destroy = destroy_member}, .pool = pool};
    return HC_OK;
}

static hc_status reach_member(member_source *self, const hc_listed_file *member, hc_error *error)
{
    HC_TRY(borrow_cursor(member, &self->cursor, error));
    hc_archive_entry entry = {.kind = HC_ENTRY_FILE, .path = ""};
    for (; self->cursor.next <= member->member && entry.kind != HC_ENTRY_END; self->cursor.next++)
        HC_TRY(hc_unpacker_next(self->cursor.unpacker, &entry, error));
    if (strcmp(entry.path, member->path + strlen(member->archive->path) + strlen("/")) != 0)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: the file changed while it was read\n  Wait until its writer has finished",
                       hc_show_name(member->archive->path).text);
    return start_member(self, entry.size, self->pool->largest_in_memory, error);
}

hc_status hc_member_open(const hc_listed_file *member, hc_source **source, hc_error *error)
{
    member_source *self;
    HC_TRY(create_source(member->path, member->archives, &self, error));
    hc_status status = reach_member(self, member, error);
    *source = status == HC_OK ? &self->base : NULL;
    if (status != HC_OK)
        destroy_member(&self->base);
    return status;
}

hc_status hc_unpack_sole_member(hc_source *packed, hc_view head, hc_error *error)
{
    member_source *self;
    HC_TRY(create_source(packed->name, NULL, &self, error));
    hc_source_destroy(packed->unpacked);
    packed->unpacked = &self->base;
    HC_TRY(hc_unpacker_create(packed, head, &self->cursor.unpacker, error));
    hc_archive_entry entry;
    HC_TRY(next_visible_file(self->cursor.unpacker, &entry, error));
    self->has_ended = entry.kind == HC_ENTRY_END;
    return self->has_ended ? HC_OK : start_member(self, entry.size, SMALL_MEMBER_SIZE, error);
}
