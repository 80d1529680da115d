/* Decompresses several members of one file at once: those of bgzip, pzstd, or a log that was appended to.
 *
 * Nothing says where members start. So a thread with nothing else to do looks for the magic bytes in a stretch ahead of
 * the reader, and decompresses from there: a part. The reader takes a part only if its own last member ended exactly
 * where the part starts. A part that fails is dropped; if the fault is real, the reader meets it itself. */
#include <pthread.h>
#include <stdlib.h>

#include "input/text/streams/stream.h"

enum {
    LONGEST_PART_TEXT = 8 << 20, /* the reader decompresses the rest */
    TEXT_STEP = 256 << 10,
    STRETCHES_AHEAD_PER_PART = 16,
    RELEASE_SIZE = 4 << 20
};

typedef enum {
    FREE,
    FILLING,
    READY,
    TAKEN
} part_state;

typedef struct {
    part_state state;
    uint64_t stretch;
    uint64_t start;
    hc_stream *rest; /* gives what comes after `text`, up to the first border of members past the stretch */
    hc_buffer text;
} part;

typedef struct {
    hc_stream base; /* its inner stream is the one being read, and changes */
    hc_source *source;
    const hc_codec *codec;
    uint64_t stretch_size;
    part *taken;
    uint64_t released;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t filled;
    uint64_t reader_stretch;
    uint64_t next_stretch; /* to search; 0 until the file has shown a second member */
    size_t part_count;
    part parts[];
} members_stream;

static hc_status open_members(const members_stream *members, uint64_t start, uint64_t stop, hc_stream **stream,
                              hc_error *error)
{
    HC_TRY(hc_file_stream_create(members->source, start, stream, error));
    HC_TRY(members->codec->wrap(stream, error));
    (*stream)->stop = stop;
    return HC_OK;
}

static hc_status fill_part(const members_stream *members, part *next, hc_error *error)
{
    hc_source *source = members->source;
    uint64_t start = next->stretch * members->stretch_size;
    uint64_t stop = HC_MIN(start + members->stretch_size, source->size);
    hc_view stretch;
    HC_TRY(source->view(source, start, stop - start, &next->text, &stretch, error));
    const uint8_t *magic = memmem(stretch.data, stretch.size, members->codec->magic, strlen(members->codec->magic));
    if (!magic)
        return HC_BAD_INPUT;
    next->start = start + (uint64_t)(magic - stretch.data);
    HC_TRY(open_members(members, next->start, stop, &next->rest, error));
    next->text.size = 0;
    for (size_t size = TEXT_STEP; size == TEXT_STEP && next->text.size < LONGEST_PART_TEXT; next->text.size += size) {
        HC_TRY(hc_buffer_reserve(&next->text, next->text.size + TEXT_STEP, error));
        HC_TRY(next->rest->read(next->rest, next->text.data + next->text.size, TEXT_STEP, &size, error));
    }
    return HC_OK;
}

static void drop_part(part *old)
{
    hc_stream_destroy(old->rest);
    *old = (part){.state = FREE, .text = old->text};
}

/* With the lock held, which it gives up meanwhile. False if there is nothing to do. */
static bool fill_next_part(members_stream *members)
{
    part *next = members->parts;
    part *end = next + members->part_count;
    while (next < end && next->state != FREE && (next->state != READY || next->stretch >= members->reader_stretch))
        next++;
    uint64_t stretch = HC_MAX(members->next_stretch, members->reader_stretch + 1);
    if (!members->next_stretch || next == end || stretch * members->stretch_size >= members->source->size ||
        stretch - members->reader_stretch > STRETCHES_AHEAD_PER_PART * members->part_count)
        return false;
    members->next_stretch = stretch + 1;
    drop_part(next);
    next->state = FILLING;
    next->stretch = stretch;
    pthread_mutex_unlock(&members->lock);
    hc_error ignored;
    hc_status status = fill_part(members, next, &ignored);
    if (status != HC_OK)
        hc_source_release(members->source, stretch * members->stretch_size, members->stretch_size);
    pthread_mutex_lock(&members->lock);
    next->state = READY;
    if (status != HC_OK)
        drop_part(next);
    pthread_cond_broadcast(&members->filled);
    return true;
}

static bool work_ahead(hc_stream *stream)
{
    members_stream *members = (members_stream *)stream;
    pthread_mutex_lock(&members->lock);
    bool worked = fill_next_part(members);
    pthread_mutex_unlock(&members->lock);
    return worked;
}

/* With the lock held. The part from the reader's stretch, if there is one. */
static part *await_part(members_stream *members)
{
    for (part *each = members->parts; each < members->parts + members->part_count; each++) {
        while (each->state == FILLING && each->stretch == members->reader_stretch)
            if (!fill_next_part(members))
                pthread_cond_wait(&members->filled, &members->lock);
        if (each->state == READY && each->stretch == members->reader_stretch)
            return each;
    }
    return NULL;
}

/* A member starts at `at`. */
static hc_status go_on_at(members_stream *members, uint64_t at, hc_error *error)
{
    hc_stream *next = NULL;
    uint64_t stop = (at / members->stretch_size + 1) * members->stretch_size;
    pthread_mutex_lock(&members->lock);
    if (members->taken)
        drop_part(members->taken);
    members->taken = NULL;
    members->reader_stretch = at / members->stretch_size;
    members->next_stretch += !members->next_stretch;
    part *found = await_part(members);
    if (found && found->start == at) {
        members->taken = found;
        members->base.unread = hc_buffer_view(&found->text);
        found->state = TAKEN;
        next = found->rest;
        found->rest = NULL;
    } else if (found && found->start > at) {
        stop = found->start; /* padding or a skippable frame comes first */
    }
    pthread_mutex_unlock(&members->lock);

    hc_status status = next ? HC_OK : open_members(members, at, stop, &next, error);
    hc_stream_destroy(members->base.inner);
    members->base.inner = next;
    if (at - members->released >= RELEASE_SIZE) {
        hc_source_release(members->source, members->released, at - members->released);
        members->released = at;
    }
    return status;
}

static hc_status read_members(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error)
{
    members_stream *members = (members_stream *)stream;
    for (*size = 0;;) {
        *size += hc_stream_take_unread(stream, into + *size, capacity - *size);
        size_t more = 0;
        if (*size < capacity)
            HC_TRY(stream->inner->read(stream->inner, into + *size, capacity - *size, &more, error));
        *size += more;
        uint64_t at = hc_stream_position(stream->inner);
        if (*size == capacity || at == members->source->size)
            return HC_OK;
        HC_TRY(go_on_at(members, at, error));
    }
}

static void destroy_members(hc_stream *stream)
{
    members_stream *members = (members_stream *)stream;
    for (size_t i = 0; i < members->part_count; i++) {
        hc_stream_destroy(members->parts[i].rest);
        hc_buffer_free(&members->parts[i].text);
    }
    pthread_mutex_destroy(&members->lock);
    pthread_cond_destroy(&members->filled);
}

hc_status hc_members_stream_wrap(hc_stream **stream, hc_source *source, const hc_codec *codec, size_t stretch_size,
                                 size_t threads, hc_error *error)
{
    size_t part_count = threads + 2;
    members_stream *members = HC_TRY_ALLOC(calloc(1, sizeof *members + part_count * sizeof(part)), error);
    members->base = (hc_stream){.read = read_members,
                                .work_ahead = work_ahead,
                                .destroy = destroy_members,
                                .name = (*stream)->name,
                                .inner = *stream};
    members->source = source;
    members->codec = codec;
    members->stretch_size = stretch_size;
    members->part_count = part_count;
    pthread_mutex_init(&members->lock, NULL);
    pthread_cond_init(&members->filled, NULL);
    (*stream)->stop = stretch_size;
    *stream = &members->base;
    return HC_OK;
}
