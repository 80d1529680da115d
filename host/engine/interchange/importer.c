#include "engine/interchange/importer.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/text/base64.h"
#include "base/text/hex.h"

enum {
    TELLING_BYTES = 5
};

hc_status hc_importer_start(hc_importer *importer, const hc_options *options, hc_error *error)
{
    *importer = (hc_importer){.options = options,
                              .thread_count = hc_options_threads(options),
                              .mutex = PTHREAD_MUTEX_INITIALIZER,
                              .most_precision = UINT8_MAX};
    HC_TRY(hc_budget_open(&importer->budget, hc_options_memory(options), options->account, error));
    importer->budget.pool = hc_pool_create();
    importer->threads = hc_calloc_lines(importer->thread_count, sizeof *importer->threads);
    return importer->budget.pool && importer->threads ? HC_OK : hc_fail_no_memory(error);
}

void hc_importer_free(hc_importer *importer)
{
    for (size_t i = 0; importer->threads && i < importer->thread_count; i++) {
        hc_import_thread *thread = &importer->threads[i];
        hc_arena_free(&importer->budget, &thread->arena);
        hc_buffer_free(&thread->waiting);
        hc_buffer_free(&thread->decoded);
        hc_foreign_sketch_free(&thread->foreign);
    }
    free(importer->threads);
    hc_budget_close(&importer->budget);
    hc_names_free(&importer->columns);
    hc_names_free(&importer->keys);
    hc_partitions_free(&importer->folders);
}

/* Every system has a control code among its first bytes; hexadecimal and CSV have none. */
bool hc_is_binary_sketch(hc_view bytes)
{
    for (size_t i = 0; i < HC_MIN(bytes.size, TELLING_BYTES); i++)
        if (bytes.data[i] < ' ' && bytes.data[i] != '\t' && bytes.data[i] != '\n' && bytes.data[i] != '\r')
            return true;
    return false;
}

static bool is_blank(uint8_t byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static hc_view without_blanks(hc_view text)
{
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    size_t start = hc_view_starts_with(text, hc_view_of("\xef\xbb\xbf")) ? 3 : 0;
    while (start < text.size && is_blank(text.data[start]))
        start++;
    return (hc_view){text.data + start, text.size - start};
}

bool hc_is_base64_sketch(hc_view text)
{
    text = without_blanks(text);
    if (!hc_view_starts_with(text, hc_view_of("CHAQ")))
        return false;
    while (text.data[text.size - 1] == '=')
        text.size--;
    for (size_t i = 0; i < text.size; i++)
        if (hc_base64_value(text.data[i]) < 0)
            return false;
    return true;
}

hc_view hc_hex_digits_of(hc_view text)
{
    text = without_blanks(text);
    /* COPY's text format doubles the backslash. */
    size_t start = 0;
    size_t mark = 0;
    while (mark < text.size && text.data[mark] == '\\')
        mark++;
    if (mark && mark < text.size && text.data[mark] == 'x')
        start = mark + 1;
    text = hc_view_from(text, start);
    return hc_is_hex(text) ? text : (hc_view){0};
}

static hc_status decode_text(hc_view text, hc_buffer *bytes, hc_error *error)
{
    bytes->size = 0;
    if (hc_is_base64_sketch(text))
        return hc_base64_decode(without_blanks(text), bytes, error);
    hc_view digits = hc_hex_digits_of(text);
    if (!digits.size || digits.size % 2)
        return hc_fail(error, HC_BAD_INPUT, "'%s' is neither the bytes of a sketch nor whole bytes in hexadecimal",
                       hc_show((hc_view){text.data, HC_MIN(text.size, 40)}).text);
    HC_TRY(hc_buffer_reserve(bytes, digits.size / 2, error));
    hc_hex_decode(digits, bytes->data);
    bytes->size = digits.size / 2;
    return HC_OK;
}

/* With the mutex held. */
static hc_status note_shape(hc_importer *importer, const hc_foreign_sketch *foreign, hc_error *error)
{
    if (importer->count++ && foreign->kind != importer->kind)
        return hc_fail(error, HC_BAD_INPUT, "HLL and Theta sketches cannot go into one sketch file");
    importer->kind = foreign->kind;
    importer->best_precision = HC_MAX(importer->best_precision, foreign->precision);
    importer->most_precision = HC_MIN(importer->most_precision, foreign->most_precision);
    if (foreign->is_sample)
        importer->sample_precision = HC_MAX(importer->sample_precision, foreign->precision);
    else
        importer->most_exact_hashes = HC_MAX(importer->most_exact_hashes, hc_foreign_hash_count(foreign));
    return HC_OK;
}

/* Points the view at a copy in the thread's arena. */
static hc_status keep(hc_importer *importer, hc_import_thread *thread, hc_view *bytes, hc_error *error)
{
    void *copy;
    if (!bytes->size)
        return HC_OK;
    HC_TRY(hc_arena_take(&importer->budget, &thread->arena, bytes->size, &copy, error));
    bytes->data = memcpy(copy, bytes->data, bytes->size);
    return HC_OK;
}

hc_status hc_importer_add(hc_importer *importer, size_t thread, size_t column, hc_view key, hc_view value,
                          hc_error *error)
{
    hc_import_thread *mine = &importer->threads[thread];
    if (!hc_is_binary_sketch(value)) {
        HC_TRY(decode_text(value, &mine->decoded, error));
        value = hc_buffer_view(&mine->decoded);
    }
    HC_TRY(hc_foreign_decode(importer->profile, value, &mine->foreign, error));
    pthread_mutex_lock(&importer->mutex);
    hc_status status = note_shape(importer, &mine->foreign, error);
    pthread_mutex_unlock(&importer->mutex);
    HC_TRY(status);
    HC_TRY(keep(importer, mine, &key, error));
    HC_TRY(keep(importer, mine, &value, error));
    return hc_buffer_append(&mine->waiting, &(hc_waiting_sketch){column, key, value}, sizeof(hc_waiting_sketch), error);
}

hc_status hc_importer_column(hc_importer *importer, hc_view name, size_t *column, hc_error *error)
{
    if (!name.size || memchr(name.data, '\0', name.size))
        return hc_fail(error, HC_BAD_INPUT, "a column of sketches has no name");
    hc_names *columns = &importer->columns;
    pthread_mutex_lock(&importer->mutex);
    *column = 0;
    while (*column < columns->count && !hc_view_equals(hc_view_of(columns->items[*column]), name))
        ++*column;
    hc_status status = *column < columns->count ? HC_OK : hc_names_add(columns, name, error);
    pthread_mutex_unlock(&importer->mutex);
    return status;
}

hc_status hc_importer_default_column(hc_importer *importer, hc_view fallback, size_t *column, hc_error *error)
{
    const hc_names *given = &importer->options->columns;
    if (given->count > 1)
        return hc_fail(error, HC_BAD_USAGE, "import takes one -c: the name of what was counted");
    return hc_importer_column(importer, given->count ? hc_view_of(given->items[0]) : fallback, column, error);
}

hc_status hc_importer_set_keys(hc_importer *importer, const hc_names *keys, hc_error *error)
{
    if (!importer->file_count++)
        return hc_names_add_all(&importer->keys, keys, error);
    if (!hc_names_equal(&importer->keys, keys))
        return hc_fail(error, HC_BAD_INPUT, "its columns differ from those of the files before it");
    return HC_OK;
}
