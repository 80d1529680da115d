/* The top of a text file: its stream is opened, and what comes before the first row is passed over. The rows from
 * there on are its body, whose first 64 KiB are its head. */
#ifndef HC_INPUT_TEXT_TOP_H
#define HC_INPUT_TEXT_TOP_H

#include <assert.h>

#include "input/reader.h"
#include "input/text/lines.h"
#include "input/text/streams/stream.h"

enum {
    HC_TEXT_HEAD_SIZE = 64 << 10, /* the first rows, which decide how all are read */
    HC_TEXT_TAIL_SIZE = 4 << 10   /* the last lines, in which a footer is looked for */
};

typedef struct {
    hc_source *source;
    const hc_read_options *options;
    hc_stream *stream;
    const char *compression;
    bool is_plain_file;
    uint64_t end;            /* of a plain file's rows, before its footer; else UINT64_MAX */
    uint8_t named_delimiter; /* by the user or by a sep= line; or 0 */

    hc_text_place place;
    hc_view rest; /* read from the stream, and not yet passed; it starts at `place` */
    bool ended;   /* nothing follows `rest` */
    hc_buffer text;
} hc_text_top;

/* `head` is as for hc_text_reader_create. `top` is to be freed after a failure too. */
hc_status hc_text_top_open(hc_source *source, hc_view head, const hc_read_options *options, hc_text_top *top,
                           hc_error *error);
void hc_text_top_free(hc_text_top *top);

/* Makes `rest` that long at least, unless the text ends. It may move. */
hc_status hc_top_look_ahead(hc_text_top *top, size_t size, hc_error *error);
/* Reads so far that the head from `offset` on is there, and no footer lies within it unless the text has ended. */
hc_status hc_top_read_head(hc_text_top *top, size_t offset, hc_error *error);
void hc_top_pass(hc_text_top *top, size_t size);
/* The same, and tells the user of those lines. `where` is such as "above the table". */
void hc_top_pass_non_rows(hc_text_top *top, size_t size, const char *where);
/* The line of the byte at that offset in `rest`. */
uint64_t hc_top_line_at(const hc_text_top *top, size_t offset);

/* The first 64 KiB from that offset in `rest`. */
static inline hc_view hc_top_head(const hc_text_top *top, size_t offset)
{
    assert(offset <= top->rest.size);
    return (hc_view){top->rest.data + offset, HC_MIN(top->rest.size - offset, (size_t)HC_TEXT_HEAD_SIZE)};
}

/* 0 if there is none. */
static inline char hc_quote_of(const hc_read_options *options)
{
    return (char)(options->no_quote ? 0 : options->quote ? options->quote : '"');
}

/* Puts the place before the message. */
static inline hc_status hc_top_fail(const hc_text_top *top, hc_status status, hc_error *error)
{
    hc_name_place(top->source->name, top->place.line, error);
    return status;
}

#endif
