#include "input/text/top.h"

#include <inttypes.h>

#include "base/text/text.h"
#include "input/text/footer.h"
#include "input/text/foreign.h"

enum {
    LOOKAHEAD = 16 << 10,
    STRETCH_SIZE = 512 << 10
};

hc_status hc_top_look_ahead(hc_text_top *top, size_t size, hc_error *error)
{
    if (top->ended || top->rest.size >= size)
        return HC_OK;
    hc_buffer *text = &top->text;
    size_t kept = top->rest.size;
    if (kept)
        memmove(text->data, top->rest.data, kept);
    size_t wanted = size - kept + LOOKAHEAD;
    HC_TRY(hc_buffer_reserve(text, kept + wanted, error));
    size_t got;
    HC_TRY(top->stream->read(top->stream, text->data + kept, wanted, &got, error));
    uint64_t left = top->end - top->place.offset;
    top->ended = got < wanted || kept + got >= left;
    top->rest = (hc_view){text->data, HC_MIN(kept + got, left)};
    return HC_OK;
}

hc_status hc_top_read_head(hc_text_top *top, size_t offset, hc_error *error)
{
    /* Lines below a header may be passed over without reading on, so there is room to spare. */
    return hc_top_look_ahead(top, offset + HC_TEXT_HEAD_SIZE + (size_t)2 * HC_TEXT_TAIL_SIZE, error);
}

uint64_t hc_top_line_at(const hc_text_top *top, size_t offset)
{
    return top->place.line + hc_count_lines(top->options->isa, (hc_view){top->rest.data, offset}, top->place.after_cr);
}

void hc_top_pass(hc_text_top *top, size_t size)
{
    assert(size <= top->rest.size);
    if (!size)
        return;
    top->place = (hc_text_place){top->place.offset + size, hc_top_line_at(top, size), top->rest.data[size - 1] == '\r'};
    top->rest = hc_view_from(top->rest, size);
}

void hc_top_pass_non_rows(hc_text_top *top, size_t size, const char *where)
{
    size_t start = hc_skip_line_ends((hc_view){top->rest.data, size}, 0);
    hc_view line = hc_view_from(top->rest, start);
    line.size = hc_line_size(line);
    if (start < size)
        hc_warn(&top->options->warner, "no rows", "%s:%" PRIu64 ": passed over what stands %s: %.100s",
                hc_show_name(top->source->name).text, hc_top_line_at(top, start), where, hc_show(line).text);
    hc_top_pass(top, size);
}

static bool is_taken(const hc_read_options *options, char character)
{
    return character == hc_quote_of(options) || character == options->escape || character == options->comment;
}

/* Excel's way to name the separator: a line such as sep=; which may stand in quotes. */
static size_t obey_separator_line(hc_text_top *top)
{
    hc_view line = {top->rest.data, hc_line_size((hc_view){top->rest.data, HC_MIN(top->rest.size, LOOKAHEAD)})};
    hc_view words = line;
    if (words.size >= 2 && words.data[0] == '"' && words.data[words.size - 1] == '"')
        words = (hc_view){words.data + 1, words.size - 2};
    const size_t prefix = strlen("sep=");
    if (words.size <= prefix || strncasecmp((const char *)words.data, "sep=", prefix) != 0)
        return 0;
    uint8_t delimiter = words.data[prefix];
    for (size_t i = prefix + 1; i < words.size; i++)
        if (words.data[i] != delimiter && words.data[i] != ' ')
            return 0;
    if (!delimiter || is_taken(top->options, (char)delimiter))
        return 0;
    if (!top->named_delimiter)
        top->named_delimiter = delimiter;
    return line.size;
}

/* Passes the lines of --skip-rows, whatever quotes they hold, then comments and blank lines; and sep= among them. */
static hc_status pass_preamble(hc_text_top *top, hc_error *error)
{
    const hc_read_options *options = top->options;
    for (bool at_line_start = true, is_comment = false;;) {
        HC_TRY(hc_top_look_ahead(top, LOOKAHEAD, error));
        if (!top->rest.size)
            return HC_OK;
        if (at_line_start)
            is_comment = options->comment && top->rest.data[0] == (uint8_t)options->comment;
        size_t size = at_line_start ? obey_separator_line(top) : 0;
        if (!size) {
            size = hc_line_size(top->rest);
            bool skipped = is_comment || top->place.line <= options->skip_rows;
            if (!skipped && hc_trim_spaces((hc_view){top->rest.data, size}).size)
                return HC_OK;
        }
        at_line_start = size < top->rest.size;
        hc_top_pass(top, size + at_line_start);
    }
}

static hc_status check_characters(const hc_read_options *options, hc_error *error)
{
    char quote = hc_quote_of(options);
    if (options->delimiter && (options->delimiter == quote || hc_is_line_end((uint8_t)options->delimiter)))
        return hc_fail(error, HC_BAD_USAGE, "--delimiter cannot be a quote or a line end");
    const struct {
        const char *flag;
        char character;
    } marks[] = {{"escape", options->escape}, {"quote", quote}, {"comment", options->comment}};
    for (size_t i = 0; i < HC_LENGTH(marks); i++) {
        if (marks[i].character == ' ' || hc_is_line_end((uint8_t)marks[i].character))
            return hc_fail(error, HC_BAD_USAGE, "--%s cannot be a space or a line end", marks[i].flag);
        if (marks[i].character && marks[i].character == options->delimiter)
            return hc_fail(error, HC_BAD_USAGE, "--%s and --delimiter must differ", marks[i].flag);
    }
    if (options->comment && (options->comment == quote || options->comment == options->escape))
        return hc_fail(error, HC_BAD_USAGE, "--comment cannot be the quote or the escape");
    return HC_OK;
}

static hc_status decompress(hc_text_top *top, const hc_codec *codec, hc_error *error)
{
    HC_TRY(codec->wrap(&top->stream, error));
    const hc_read_options *options = top->options;
    size_t stretch = options->chunk_size ? HC_MIN(options->chunk_size, STRETCH_SIZE) : STRETCH_SIZE;
    /* Looking ahead in a remote file would fetch it twice. */
    if (options->threads < 2 || top->source->size <= stretch || top->source->least_fetch)
        return HC_OK;
    return hc_members_stream_wrap(&top->stream, top->source, codec, stretch, options->threads, error);
}

static hc_status open_stream(hc_text_top *top, hc_view head, hc_error *error)
{
    const hc_codec *codec = hc_gzip_codec.starts(head)   ? &hc_gzip_codec
                            : hc_zstd_codec.starts(head) ? &hc_zstd_codec
                                                         : NULL;
    top->compression = codec ? codec->name : "none";
    HC_TRY(hc_source_stream_create(top->source, head, &top->stream, error));
    if (codec)
        HC_TRY(decompress(top, codec, error));
    if (top->options->encoding)
        HC_TRY(hc_encoding_stream_wrap(&top->stream, (hc_view){0}, top->options->encoding, error));
    top->is_plain_file = top->source->view && !top->stream->inner;
    top->end = top->is_plain_file ? top->source->size : UINT64_MAX;
    return hc_top_read_head(top, 0, error);
}

/* The bytes that have been read by now are read again through the converter. */
static hc_status obey_byte_order_mark(hc_text_top *top, hc_error *error)
{
    static const struct {
        hc_view mark;
        const char *encoding;
    } marks[] = {{{(const uint8_t *)"\xff\xfe\0\0", 4}, "UTF-32"},
                 {{(const uint8_t *)"\0\0\xfe\xff", 4}, "UTF-32"},
                 {{(const uint8_t *)"\xff\xfe", 2}, "UTF-16"},
                 {{(const uint8_t *)"\xfe\xff", 2}, "UTF-16"}};
    size_t i = 0;
    while (i < HC_LENGTH(marks) && !hc_view_starts_with(top->rest, marks[i].mark))
        i++;
    if (i == HC_LENGTH(marks) || top->options->encoding)
        return HC_OK;
    HC_TRY(hc_encoding_stream_wrap(&top->stream, top->rest, marks[i].encoding, error));
    top->is_plain_file = top->ended = false;
    top->end = UINT64_MAX;
    top->rest.size = 0;
    return hc_top_read_head(top, 0, error);
}

/* A stream's first bytes have been read by now, and are read again through the wrapper. */
static hc_status leave_out_footer(hc_text_top *top, hc_error *error)
{
    uint64_t lines = top->options->skip_footer;
    if (top->is_plain_file) {
        HC_TRY(hc_find_footer(top->source, lines, &top->end, error));
        top->ended = top->rest.size >= top->end;
        top->rest.size = HC_MIN(top->rest.size, top->end);
        return HC_OK;
    }
    HC_TRY(hc_footer_stream_wrap(&top->stream, top->rest, lines, error));
    top->rest.size = 0;
    top->ended = false;
    return hc_top_look_ahead(top, LOOKAHEAD, error);
}

hc_status hc_text_top_open(hc_source *source, hc_view head, const hc_read_options *options, hc_text_top *top,
                           hc_error *error)
{
    *top = (hc_text_top){source, options, .named_delimiter = (uint8_t)options->delimiter, .place.line = 1};
    HC_TRY(check_characters(options, error));
    HC_TRY(open_stream(top, head, error));
    HC_TRY(obey_byte_order_mark(top, error));
    HC_TRY(hc_at_path(hc_refuse_other_formats(top->rest, error), source->name, error));
    if (options->skip_footer && top->rest.size)
        HC_TRY(leave_out_footer(top, error));
    hc_view mark = hc_view_of(HC_BYTE_ORDER_MARK);
    while (hc_view_starts_with(top->rest, mark))
        hc_top_pass(top, mark.size);
    return pass_preamble(top, error);
}

void hc_text_top_free(hc_text_top *top)
{
    hc_stream_destroy(top->stream);
    hc_buffer_free(&top->text);
}
