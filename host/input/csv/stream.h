/* Bytes in order, from the start: a source, perhaps decompressed, perhaps converted to UTF-8. */
#ifndef HC_INPUT_CSV_STREAM_H
#define HC_INPUT_CSV_STREAM_H

#include "input/source.h"

typedef struct hc_stream hc_stream;

/* For one thread at a time. Its errors name the file. */
struct hc_stream {
    /* Fills `into`, short only at the end. */
    hc_status (*read)(hc_stream *stream, uint8_t *into, size_t capacity, size_t *size, hc_error *error);
    /* Leaves `inner` alone. */
    void (*destroy)(hc_stream *stream);
    const char *name;
    uint64_t source_bytes; /* taken so far; only in the innermost stream */

    hc_stream *inner;
    hc_buffer input; /* what was last read from `inner` */
    hc_view unread;  /* its unused part */
    bool inner_ended;
};

/* `head` has been taken from a pipe already. */
hc_status hc_source_stream_create(hc_source *source, hc_view head, hc_stream **stream, hc_error *error);

/* Each of these wraps `*stream` and replaces it, or fails and leaves it. */
hc_status hc_gzip_stream_wrap(hc_stream **stream, hc_error *error);
hc_status hc_zstd_stream_wrap(hc_stream **stream, hc_error *error);
hc_status hc_encoding_stream_wrap(hc_stream **stream, const char *encoding, hc_error *error);

bool hc_starts_like_gzip(hc_view head);
bool hc_starts_like_zstd(hc_view head);

/* For a wrapper: adds to `unread`, unless the inner stream has ended. */
hc_status hc_stream_refill(hc_stream *stream, hc_error *error);
uint64_t hc_stream_source_bytes(const hc_stream *stream);
/* With the streams inside it. */
void hc_stream_destroy(hc_stream *stream);

#endif
