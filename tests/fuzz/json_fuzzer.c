/* JSON in any layout, chunks and shards against one piece; and the walks through a document. The
 * first bytes choose the options. */
#include <stdlib.h>

#include "base/text/json.h"
#include "fuzz/fuzzer.h"
#include "helpers/text_reading.h"
#include "input/json/path_walk.h"
#include "input/text/lines.h"

enum {
    OPTION_BYTES = 3
};

static void walk(hc_json value, hc_buffer *text)
{
    hc_error error;
    text->size = 0;
    if (hc_json_append_text(value, text, &error) != HC_OK)
        abort();
    bool is_c_string = hc_json_kind_of(value) == HC_JSON_STRING && !memchr(text->data, 0, text->size);
    if (is_c_string != hc_json_equals(value, (const char *)text->data))
        abort();
    hc_json_integer(value, &(int64_t){0});
    for (hc_json_item item = {0}; hc_json_next(value, &item);) {
        walk(item.key, text);
        walk(item.value, text);
    }
}

static void walk_lines(hc_view lines)
{
    static const char *const paths[] = {".a", ".b.c", ".b['k'].value.c", "['k']"};
    hc_buffer text = {0};
    while (lines.size) {
        hc_view line = {lines.data, hc_line_size(lines)};
        hc_error error;
        hc_json root;
        bool is_valid = hc_json_parse(line, &root, &error) == HC_OK;
        if (is_valid)
            walk(root, &text);
        uint8_t *room = malloc(HC_JSON_WALK_ROOM * line.size + 1);
        for (size_t i = 0; room && i < HC_LENGTH(paths); i++) {
            uint8_t *spare = room;
            hc_json_found found = hc_json_path_find(hc_view_of(paths[i]), line, &spare, &(hc_view){0});
            if (is_valid && i == 0 && hc_json_kind_of(hc_json_member(root, "a")) == HC_JSON_NUMBER &&
                found != HC_JSON_FOUND_VALUE)
                abort();
        }
        free(room);
        lines = hc_view_from(lines, hc_skip_line_ends(lines, line.size));
    }
    hc_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char first_line[] = "{\"a\":1,\"b\":{\"c\":\"\",\"d.e\":null},\"a rather long key\":2}\n";
    if (size < OPTION_BYTES)
        return 0;
    hc_view lines = {data + OPTION_BYTES, size - OPTION_BYTES};
    hc_error error;
    hc_buffer text = {0};
    if (hc_buffer_append(&text, "[", data[0] >> 7, &error) != HC_OK ||
        hc_buffer_append(&text, first_line, strlen(first_line), &error) != HC_OK ||
        hc_buffer_append(&text, lines.data, lines.size, &error) != HC_OK)
        abort();
    reading how = {.options.skip_bad_rows = data[0] & 1, .unaligned = data[0] & 2, .unwanted = data[1]};
    outcome whole = read_text(hc_buffer_view(&text), &how);
    walk_lines(lines);
    how.through_pipe = data[0] & 4;
    how.options.chunk_size = data[2];
    outcome pieces = read_in_shards(hc_buffer_view(&text), how, 1 + data[0] / 8 % 4);
    /* The advice may depend on the lines that follow in the same chunk. */
    whole.error.message[strcspn(whole.error.message, "\n")] = 0;
    if (!outcomes_agree(&whole, &pieces))
        abort();
    hc_buffer_free(&text);
    return 0;
}
