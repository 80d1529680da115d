/* Chooses a reader from an input's first bytes. */
#include "input/reader.h"

#include "input/archive/members.h"
#include "input/csv/reader.h"
#include "input/json/reader.h"

hc_status hc_text_reader_create(hc_source *source, hc_view head, const hc_read_options *options, hc_reader **reader,
                                hc_error *error)
{
    HC_SCOPED(hc_text_top) top = {0};
    HC_TRY(hc_text_top_open(source, head, options, &top, error));
    bool is_json;
    HC_TRY(hc_starts_json(&top, &is_json, error));
    return (is_json ? hc_json_reader_create : hc_csv_reader_create)(&top, reader, error);
}

static bool has_parquet_magic(hc_view head)
{
    return hc_view_starts_with(head, hc_view_of("PAR1")) || hc_view_starts_with(head, hc_view_of("PARE"));
}

/* Thrift follows the magic, and starts with small bytes. A header such as PARENT_ID has none. */
static bool goes_on_as_text(hc_view head)
{
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] < ' ' && head.data[i] != '\t' && head.data[i] != '\n' && head.data[i] != '\r')
            return false;
    return head.size > strlen("PAR1");
}

/* An encrypted file starts with noise, which may look like text, so its end is asked too. */
static hc_status is_parquet(hc_source *source, hc_view head, bool *parquet, hc_error *error)
{
    *parquet = has_parquet_magic(head) && !goes_on_as_text(head);
    if (*parquet || !has_parquet_magic(head) || !source->view)
        return HC_OK;
    HC_SCOPED(hc_buffer) scratch = {0};
    hc_view tail;
    HC_TRY(source->view(source, source->size - strlen("PAR1"), strlen("PAR1"), &scratch, &tail, error));
    *parquet = has_parquet_magic(tail);
    return HC_OK;
}

hc_status hc_reader_create(hc_source *source, const hc_read_options *options, hc_reader **reader, hc_error *error)
{
    uint8_t first_bytes[HC_HEAD_SIZE + HC_PADDING] = {0};
    hc_view head = {first_bytes, 0};
    for (size_t depth = 0;; depth++, source = source->unpacked) {
        HC_TRY(hc_source_take_head(source, first_bytes, HC_HEAD_SIZE, &head.size, error));
        if (!hc_starts_as_zip(head) && !hc_starts_as_xz_or_bzip2(head))
            break;
        HC_TRY(depth < HC_MOST_NESTED_ARCHIVES ? hc_unpack_sole_member(source, head, error)
                                               : hc_fail_too_deep(source->name, error));
    }
    bool parquet;
    HC_TRY(is_parquet(source, head, &parquet, error));
    if (!parquet) {
        HC_TRY(hc_text_reader_create(source, head, options, reader, error));
        (*reader)->is_text = true;
        return HC_OK;
    }
    if (!source->view)
        return hc_fail(error, HC_BAD_INPUT,
                       "%s: Parquet cannot be read through a pipe, because its index is at its end\n"
                       "  Name the file itself",
                       hc_show_name(source->name).text);
    return hc_parquet_reader_create(source, options, reader, error);
}
