/* The whole text reader against the state machine alone. The first bytes choose the options. */
#include <stdio.h>
#include <stdlib.h>

#include "fuzz/fuzzer.h"
#include "helpers/text_reading.h"
#include "input/text/streams/stream.h"

enum {
    OPTION_BYTES = 6
};

static reading choose_reading(const uint8_t *bytes)
{
    static const char *const null_texts[] = {"NA", " ", "\""};
    static const char delimiters[] = {0, ',', ' ', 'N'};
    static const char escapes[] = {0, 0, '\\', '|'};
    static const char *const names[] = {"id", "b", "c"};
    return (reading){.options = {.delimiter = delimiters[bytes[0] % 4],
                                 .escape = escapes[bytes[0] / 4 % 4],
                                 .quote = bytes[4] & 1 ? '\'' : 0,
                                 .no_quote = bytes[4] & 2,
                                 .comment = bytes[4] & 4 ? '#' : 0,
                                 .skip_footer = bytes[4] / 8 % 4,
                                 .names = names,
                                 .name_count = bytes[4] / 32 % 4,
                                 .no_header = bytes[0] & 16,
                                 .skip_bad_rows = bytes[0] & 32,
                                 .skip_rows = bytes[0] >> 7,
                                 .keep_rows = bytes[5] & 1,
                                 .keep_null_words = bytes[5] & 2,
                                 .null_texts = null_texts,
                                 .null_text_count = bytes[0] & 64 ? HC_LENGTH(null_texts) : 0,
                                 .isa = bytes[1] % 4 % (hc_best_isa() + 1),
                                 .encoding = bytes[1] == UINT8_MAX ? "utf-16le" : NULL,
                                 .chunk_size = bytes[2]},
                     .through_pipe = bytes[1] & 4,
                     .unaligned = bytes[1] & 8,
                     .names_no_column = bytes[5] & 4,
                     .unwanted = bytes[3]};
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < OPTION_BYTES)
        return 0;
    hc_view text = {data + OPTION_BYTES, size - OPTION_BYTES};
    reading how = choose_reading(data);
    outcome got = read_in_shards(text, how, 1 + data[1] / 16 % 4);
    bool is_converted = how.options.encoding || memchr(text.data, 0xff, HC_MIN(text.size, 4));
    bool may_be_json = memchr(text.data, '{', text.size) || memchr(text.data, '[', text.size);
    if (is_converted || may_be_json || hc_gzip_codec.starts(text) || hc_zstd_codec.starts(text) ||
        got.status == HC_BAD_USAGE)
        return 0;
    /* A stream shows zeros in its footer only after the faults above them. */
    if (how.through_pipe && how.options.skip_footer && memchr(text.data, 0, text.size))
        return 0;
    outcome plain = read_plainly(text, &how);
    if (!outcomes_agree(&plain, &got)) {
        fprintf(stderr, "%ju rows, not %ju; \"%s\", not \"%s\"\n", (uintmax_t)got.rows, (uintmax_t)plain.rows,
                got.error.message, plain.error.message);
        abort();
    }
    return 0;
}
