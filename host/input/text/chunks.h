/* Deals out the text below the header in numbered chunks, cut at any byte, and gives them turns in that order. */
#ifndef HC_INPUT_TEXT_CHUNKS_H
#define HC_INPUT_TEXT_CHUNKS_H

#include <pthread.h>
#include <stdatomic.h>

#include "input/text/top.h"

typedef struct {
    uint64_t number;
    uint64_t offset;
    hc_view text;          /* padded */
    uint64_t source_bytes; /* this and the next: only from a stream */
    bool after_cr;
    bool last;
} hc_chunk;

typedef struct {
    hc_source *source;
    hc_stream *stream; /* NULL for a plain file, whose chunks are read at the same time */
    size_t chunk_size;
    _Atomic uint64_t release_lag; /* about what all threads have in hand */

    pthread_mutex_t supply_lock;
    uint64_t next_number;
    uint64_t next_offset;
    uint64_t end; /* of a plain file's range */
    bool ended;
    _Atomic uint64_t released;

    pthread_cond_t supply_changed;
    size_t waiting;  /* threads that want a chunk of the stream */
    hc_chunk handed; /* read for one of those, if its text is not empty */
    hc_buffer handed_space;
    bool reading;       /* the thread that set this owns the stream and what follows, without the lock */
    hc_view read_ahead; /* taken from the stream, and in no chunk yet */
    size_t kept_back; /* so many bytes stay there while the stream goes on, so that the last chunk has a whole footer */
    hc_buffer kept_space;
    uint64_t tallied; /* source bytes */
    bool after_cr;

    pthread_mutex_t turn_lock;
    pthread_cond_t turn_changed;
    _Atomic uint64_t turn; /* a chunk's number; UINT64_MAX after a failure */
} hc_chunks;

void hc_chunks_init(hc_chunks *chunks, hc_source *source, hc_stream *stream, const hc_read_options *options);
/* Until this is called, there are no chunks. `end` is for a plain file. */
void hc_chunks_start(hc_chunks *chunks, const hc_text_top *top, uint64_t start, uint64_t end);
void hc_chunks_free(hc_chunks *chunks);

/* Unless it sets `exhausted`, the caller has a chunk, and must await and end its turn, after a failure too. */
hc_status hc_claim_chunk(hc_chunks *chunks, hc_buffer *space, hc_tally *tally, hc_chunk *chunk, bool *exhausted,
                         hc_error *error);
/* False if an earlier chunk has failed; then there is no turn to end. */
bool hc_await_turn(hc_chunks *chunks, const hc_chunk *chunk);
void hc_end_turn(hc_chunks *chunks, const hc_chunk *chunk, bool failed);
/* When the chunk's text is no longer needed. */
void hc_release_chunk(hc_chunks *chunks, const hc_chunk *chunk);

#endif
