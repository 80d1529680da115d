/* Bytes in order, from the start: a source, perhaps decompressed, perhaps converted to UTF-8. */
#ifndef HC_INPUT_TEXT_STREAMS_STREAM_H
#define HC_INPUT_TEXT_STREAMS_STREAM_H

#include "input/source.h"

typedef struct hc_stream hc_stream;

/* For one thread at a time. Its errors name the file. */
struct hc_stream {
    /* Fills `into`, short only at the end. */
    hc_status (*read)(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error);
    /* For any thread, while another reads: does some of the work of later reads. False if there is none. May be NULL.
     */
    bool (*work_ahead)(hc_stream *stream);
    /* Frees what it holds, but neither itself nor `inner`. May be NULL. */
    void (*destroy)(hc_stream *stream);
    const char *name;
    uint64_t source_bytes; /* the offset after those taken so far; only in the innermost stream */
    uint64_t stop;         /* unless 0, a codec's stream ends with the first member that reaches this offset */

    hc_stream *inner;
    hc_buffer input; /* what was last read from `inner` */
    hc_view unread;  /* its unused part */
    bool inner_ended;
};

typedef struct {
    const char *name;
    const char *magic; /* of a member */
    bool (*starts)(hc_view head);
    /* Like the other functions that wrap `*stream`, it replaces it, or fails and leaves it. */
    hc_status (*wrap)(hc_stream **stream, hc_error *error);
} hc_codec;

extern const hc_codec hc_gzip_codec;
extern const hc_codec hc_zstd_codec;

/* `head` has been taken from a pipe already. */
hc_status hc_source_stream_create(hc_source *source, hc_view head, hc_stream **stream, hc_error *error);
/* For a source that has views. */
hc_status hc_file_stream_create(hc_source *source, uint64_t start, hc_stream **stream, hc_error *error);

/* `taken` is what has been read from the stream, and comes again. */
hc_status hc_encoding_stream_wrap(hc_stream **stream, hc_view taken, const char *encoding, hc_error *error);
/* `*stream` is the codec's, over the whole source. Each thread works ahead on `stretch_size` bytes of it at a time. */
hc_status hc_members_stream_wrap(hc_stream **stream, hc_source *source, const hc_codec *codec, size_t stretch_size,
                                 size_t threads, hc_error *error);

size_t hc_stream_take_unread(hc_stream *stream, uint8_t *into, size_t capacity);
/* For a wrapper: adds to `unread`, unless the inner stream has ended. */
hc_status hc_stream_refill(hc_stream *stream, hc_error *error);
uint64_t hc_stream_source_bytes(const hc_stream *stream);
/* For a codec's stream: how far into the source it has decoded. */
uint64_t hc_stream_position(const hc_stream *stream);
/* For a codec's stream, between two members. */
bool hc_stream_has_stopped(const hc_stream *stream);
/* With the streams inside it. */
void hc_stream_destroy(hc_stream *stream);

#endif
