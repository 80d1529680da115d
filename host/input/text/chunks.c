#include "input/text/chunks.h"

#include "base/clock.h"

enum {
    /* Staged values point into the chunk, so it should still be in the second-level cache when they are hashed. */
    FILE_CHUNK_SIZE = 512 << 10,
    /* More threads than this would queue for their turns, so their chunks are twice as large. */
    FEW_THREADS = 8,
    /* Each chunk of a stream wakes a thread. */
    STREAM_CHUNK_SIZE = 1 << 20,
    LARGEST_CHUNK_SIZE = 8 << 20,
    RELEASE_SIZE = 8 << 20
};

#define FAILED UINT64_MAX
/* A turn usually comes sooner than a sleeping thread could be woken. */
#define SPIN_SECONDS 50e-6

void hc_chunks_init(hc_chunks *chunks, hc_source *source, hc_stream *stream, const hc_read_options *options)
{
    size_t size = (size_t)FILE_CHUNK_SIZE << (options->threads > FEW_THREADS);
    size = stream ? STREAM_CHUNK_SIZE : HC_MAX(size, source->least_fetch);
    size = HC_MIN(options->chunk_size ? options->chunk_size : size, (size_t)LARGEST_CHUNK_SIZE);
    *chunks = (hc_chunks){.source = source,
                          .stream = stream,
                          .chunk_size = size,
                          .release_lag = (uint64_t)size * (options->threads + 1),
                          .supply_lock = PTHREAD_MUTEX_INITIALIZER,
                          .ended = true,
                          .supply_changed = PTHREAD_COND_INITIALIZER,
                          .turn_lock = PTHREAD_MUTEX_INITIALIZER,
                          .turn_changed = PTHREAD_COND_INITIALIZER};
}

void hc_chunks_start(hc_chunks *chunks, const hc_text_top *top, uint64_t start, uint64_t end)
{
    chunks->next_offset = start;
    chunks->end = end;
    chunks->released = start;
    chunks->read_ahead = top->rest;
    chunks->kept_back = top->ended ? 0 : HC_TEXT_TAIL_SIZE + 1;
    chunks->after_cr = top->place.after_cr;
    chunks->ended = false;
}

void hc_chunks_free(hc_chunks *chunks)
{
    pthread_mutex_destroy(&chunks->supply_lock);
    pthread_cond_destroy(&chunks->supply_changed);
    hc_buffer_free(&chunks->handed_space);
    hc_buffer_free(&chunks->kept_space);
    pthread_mutex_destroy(&chunks->turn_lock);
    pthread_cond_destroy(&chunks->turn_changed);
}

static hc_status read_from_stream(hc_chunks *chunks, size_t wanted, hc_buffer *space, hc_chunk *chunk, hc_error *error)
{
    size_t needed = wanted + chunks->kept_back;
    HC_TRY(hc_buffer_reserve(space, needed, error));
    bool reads_on = chunks->kept_back && chunks->read_ahead.size < needed;
    size_t size = HC_MIN(chunks->read_ahead.size, reads_on ? needed : wanted);
    memcpy(space->data, chunks->read_ahead.data, size);
    chunks->read_ahead = hc_view_from(chunks->read_ahead, size);

    size_t more = 0;
    if (reads_on)
        HC_TRY(chunks->stream->read(chunks->stream, space->data + size, needed - size, &more, error));
    chunk->last = size + more < (reads_on ? needed : wanted);
    chunk->text = (hc_view){space->data, chunk->last ? size + more : wanted};
    if (reads_on && !chunk->last) {
        chunks->kept_space.size = 0;
        HC_TRY(hc_buffer_append(&chunks->kept_space, space->data + wanted, chunks->kept_back, error));
        chunks->read_ahead = hc_buffer_view(&chunks->kept_space);
    }
    chunk->after_cr = chunks->after_cr;
    chunks->after_cr = !chunk->last && space->data[chunk->text.size - 1] == '\r';
    chunk->source_bytes = hc_stream_source_bytes(chunks->stream) - chunks->tallied;
    chunks->tallied += chunk->source_bytes;
    return HC_OK;
}

static hc_status read_from_file(hc_chunks *chunks, hc_buffer *space, hc_tally *tally, hc_chunk *chunk, hc_error *error)
{
    hc_tally_enter(tally, HC_STAGE_READ);
    tally->bytes_read += chunk->text.size;
    tally->bytes_passed += chunk->text.size + (chunk->number == 0 ? chunk->offset : 0) +
                           (chunk->last ? chunks->source->size - chunks->end : 0);
    return chunks->source->view(chunks->source, chunk->offset, chunk->text.size, space, &chunk->text, error);
}

static hc_status claim_from_file(hc_chunks *chunks, hc_buffer *space, hc_tally *tally, hc_chunk *chunk, bool *exhausted,
                                 hc_error *error)
{
    pthread_mutex_lock(&chunks->supply_lock);
    *exhausted = chunks->ended;
    if (!*exhausted) {
        *chunk = (hc_chunk){.number = chunks->next_number++, .offset = chunks->next_offset};
        chunk->text.size = HC_MIN(chunks->chunk_size - chunk->offset % chunks->chunk_size, chunks->end - chunk->offset);
        chunks->next_offset += chunk->text.size;
        chunks->ended = chunk->last = chunks->next_offset == chunks->end;
    }
    pthread_mutex_unlock(&chunks->supply_lock);
    return *exhausted ? HC_OK : read_from_file(chunks, space, tally, chunk, error);
}

/* With the lock held, here and below. While another thread reads the stream, this one works ahead of it, if the stream
 * has such work. */
static void await_stream(hc_chunks *chunks, hc_tally *tally)
{
    hc_stream *stream = chunks->stream;
    for (bool may_work = true; chunks->reading && !chunks->handed.text.size;) {
        if (may_work && stream->work_ahead) {
            pthread_mutex_unlock(&chunks->supply_lock);
            hc_tally_enter(tally, HC_STAGE_DECOMPRESS);
            may_work = stream->work_ahead(stream);
            hc_tally_enter(tally, HC_STAGE_WAIT);
            pthread_mutex_lock(&chunks->supply_lock);
        } else {
            chunks->waiting++;
            pthread_cond_wait(&chunks->supply_changed, &chunks->supply_lock);
            chunks->waiting--;
            may_work = true;
        }
    }
}

static void swap_with_handed(hc_chunks *chunks, hc_chunk *chunk, hc_buffer *space)
{
    hc_chunk other = chunks->handed;
    hc_buffer other_space = chunks->handed_space;
    chunks->handed = *chunk;
    chunks->handed_space = *space;
    *chunk = other;
    *space = other_space;
}

/* A stream is often the slowest stage, and would stand still while a thread wakes up to take it over. So as long as
 * some thread waits, this one hands it the chunk and keeps the stream. */
static hc_status keep_reading(hc_chunks *chunks, hc_buffer *space, hc_chunk *chunk, hc_error *error)
{
    for (;;) {
        *chunk = (hc_chunk){.number = chunks->next_number++, .offset = chunks->next_offset};
        size_t wanted = chunks->chunk_size;
        pthread_mutex_unlock(&chunks->supply_lock);
        hc_status status = read_from_stream(chunks, wanted, space, chunk, error);
        pthread_mutex_lock(&chunks->supply_lock);
        chunks->next_offset += chunk->text.size;
        chunks->ended = chunk->last || status != HC_OK;
        if (chunks->ended || !chunks->waiting || chunks->handed.text.size)
            return status;
        swap_with_handed(chunks, chunk, space);
        pthread_cond_signal(&chunks->supply_changed);
    }
}

hc_status hc_claim_chunk(hc_chunks *chunks, hc_buffer *space, hc_tally *tally, hc_chunk *chunk, bool *exhausted,
                         hc_error *error)
{
    hc_tally_enter(tally, HC_STAGE_WAIT);
    if (!chunks->stream)
        return claim_from_file(chunks, space, tally, chunk, exhausted, error);
    hc_status status = HC_OK;
    *chunk = (hc_chunk){0};
    pthread_mutex_lock(&chunks->supply_lock);
    await_stream(chunks, tally);
    *exhausted = chunks->ended && !chunks->handed.text.size;
    if (chunks->handed.text.size) {
        swap_with_handed(chunks, chunk, space);
    } else if (!*exhausted) {
        hc_tally_enter(tally, chunks->stream->inner ? HC_STAGE_DECOMPRESS : HC_STAGE_READ);
        chunks->reading = true;
        status = keep_reading(chunks, space, chunk, error);
        chunks->reading = false;
        pthread_cond_broadcast(&chunks->supply_changed);
    }
    pthread_mutex_unlock(&chunks->supply_lock);
    tally->bytes_read += chunk->source_bytes;
    tally->bytes_passed += chunk->source_bytes;
    return status;
}

bool hc_await_turn(hc_chunks *chunks, const hc_chunk *chunk)
{
    if (chunks->turn < chunk->number) {
        double deadline = hc_now() + SPIN_SECONDS;
        while (chunks->turn < chunk->number && hc_now() < deadline)
            continue;
    }
    if (chunks->turn < chunk->number) {
        pthread_mutex_lock(&chunks->turn_lock);
        while (chunks->turn < chunk->number)
            pthread_cond_wait(&chunks->turn_changed, &chunks->turn_lock);
        pthread_mutex_unlock(&chunks->turn_lock);
    }
    return chunks->turn != FAILED;
}

void hc_end_turn(hc_chunks *chunks, const hc_chunk *chunk, bool failed)
{
    assert(chunks->turn == chunk->number);
    pthread_mutex_lock(&chunks->turn_lock);
    chunks->turn = failed ? FAILED : chunk->number + 1;
    pthread_mutex_unlock(&chunks->turn_lock);
    pthread_cond_broadcast(&chunks->turn_changed);
}

/* Mapped pages go back in large ranges, well behind the front. A thread that was slower than that has mapped its chunk
 * again, and gives it back itself. */
void hc_release_chunk(hc_chunks *chunks, const hc_chunk *chunk)
{
    if (chunks->stream)
        return;
    uint64_t released = chunks->released;
    uint64_t lag = chunks->release_lag;
    if (chunk->offset < released) {
        hc_source_release(chunks->source, chunk->offset, chunk->text.size);
    } else if (chunk->offset - released >= lag + RELEASE_SIZE) {
        uint64_t end = chunk->offset - lag;
        if (atomic_compare_exchange_strong(&chunks->released, &released, end))
            hc_source_release(chunks->source, released, end - released);
    }
}
