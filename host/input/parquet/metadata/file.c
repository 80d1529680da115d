#include "input/parquet/metadata/file.h"

#include <inttypes.h>

void hc_pq_window_reset(hc_pq_window *window, uint64_t wanted_end)
{
    window->bytes = (hc_view){0};
    window->wanted_end = wanted_end;
}

static hc_view part_from(hc_view bytes, uint64_t start, uint64_t offset)
{
    if (offset < start || offset - start >= bytes.size)
        return (hc_view){0};
    return (hc_view){bytes.data + (offset - start), bytes.size - (offset - start)};
}

hc_view hc_pq_window_peek(const hc_pq_file *file, const hc_pq_window *window, uint64_t offset)
{
    hc_view tail = part_from(file->footer.tail, file->source->size - file->footer.tail.size, offset);
    return tail.size ? tail : part_from(window->bytes, window->offset, offset);
}

hc_status hc_pq_window_view(const hc_pq_file *file, hc_pq_window *window, uint64_t offset, size_t size, size_t least,
                            hc_view *view, hc_error *error)
{
    *view = hc_pq_window_peek(file, window, offset);
    if (!view->data || view->size < size) {
        uint64_t wanted = window->wanted_end > offset ? window->wanted_end - offset : 0;
        /* A short remainder is not worth a round trip of its own. */
        uint64_t ahead = HC_MAX(least, file->source->least_fetch);
        if (wanted <= ahead + ahead / 2)
            ahead = wanted;
        window->bytes = (hc_view){0};
        hc_source *source = file->source;
        HC_TRY((window->others_wait && source->copy ? source->copy : source->view)(source, offset, HC_MAX(size, ahead),
                                                                                   &window->memory, view, error));
        window->bytes = *view;
        window->offset = offset;
    }
    view->size = size;
    return HC_OK;
}

void hc_pq_release(const hc_pq_file *file, uint64_t start, uint64_t end)
{
    hc_source_release(file->source, start, end - start);
}

hc_status hc_pq_at_page(hc_status status, const hc_pq_file *file, const hc_pq_chunk *chunk, uint64_t offset,
                        hc_error *error)
{
    return hc_at(status, error, "%s: column %s, row group %zu, page at byte %" PRIu64 ": ",
                 hc_show_name(file->source->name).text, hc_show(file->footer.schema.fields[chunk->field].name).text,
                 chunk->row_group, offset);
}
