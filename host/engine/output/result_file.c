/* Results that are saved as files, in the format that their names say. */
#include <sys/stat.h>

#include "engine/output/formats.h"
#include "engine/query/options.h"
#include "engine/store/save.h"
#include "input/remote/storage.h"

static bool take_ending(hc_view *name, const char *ending)
{
    size_t size = strlen(ending);
    if (name->size < size || memcmp(name->data + name->size - size, ending, size) != 0)
        return false;
    name->size -= size;
    return true;
}

static bool has_field(const hc_reader *reader, hc_view start, const char *ending)
{
    for (size_t i = 0; i < reader->field_count; i++) {
        hc_view name = reader->fields[i].name;
        if (take_ending(&name, ending) && hc_view_equals(name, start))
            return true;
    }
    return false;
}

/* Every result has an estimate with its bounds: "estimate", "low" and "high", perhaps each after "union."; or under
 * --wide, "users", "users_low" and "users_high". */
static bool has_bounds(const hc_reader *reader)
{
    for (size_t i = 0; i < reader->field_count; i++) {
        hc_view start = reader->fields[i].name;
        if (!take_ending(&start, "low") || !has_field(reader, start, "high"))
            continue;
        if (has_field(reader, start, "estimate") || (take_ending(&start, "_") && has_field(reader, start, "")))
            return true;
    }
    return false;
}

static hc_status holds_result(hc_source *source, bool *holds, hc_error *error)
{
    hc_read_options reading = hc_options_for_reading(hc_options_or_defaults(NULL), (hc_warner){0});
    hc_reader *reader;
    hc_status status = hc_reader_create(source, &reading, &reader, error);
    *holds = status == HC_OK && has_bounds(reader);
    if (status == HC_OK)
        reader->destroy(reader);
    return status == HC_BAD_INPUT ? HC_OK : status;
}

/* `-o visits.csv` is a slip that would destroy an export. */
static hc_status refuse_to_replace_data(hc_remote **remote, const char *path, hc_error *error)
{
    static const char no_rows[] = "[]\n";
    hc_source *source;
    HC_TRY(hc_storage_open(remote, path, false, &source, error));
    bool may_go = !source->size;
    hc_buffer bytes = {0};
    hc_status status = HC_OK;
    if (source->size == strlen(no_rows)) {
        status = hc_storage_read(remote, path, &bytes, error);
        may_go = hc_view_equals(hc_buffer_view(&bytes), hc_view_of(no_rows));
    } else if (!may_go) {
        status = holds_result(source, &may_go, error);
    }
    hc_buffer_free(&bytes);
    hc_source_destroy(source);
    if (status != HC_OK || may_go)
        return status;
    return hc_fail(error, HC_IO_FAILED,
                   "%s: it lacks the fields of a result, so it is not replaced\n  Choose another name",
                   hc_show_name(path).text);
}

/* On S3, it also learns which version may be replaced. */
static hc_status check_destination(hc_destination *to, hc_error *error)
{
    struct stat old;
    bool is_remote = hc_is_on_s3(to->path);
    if (is_remote)
        HC_TRY(hc_remote_get(to->remote, to->path, NULL, &to->version, error));
    bool exists = is_remote ? *to->version.etag : stat(to->path, &old) == 0 && S_ISREG(old.st_mode);
    return exists ? refuse_to_replace_data(to->remote, to->path, error) : HC_OK;
}

hc_status hc_check_result_file(const char *path, hc_error *error)
{
    HC_OWNED(hc_remote) remote = NULL;
    return check_destination(&(hc_destination){.path = path, .remote = &remote}, error);
}

static hc_status save(const hc_table *table, const hc_output_format *format, hc_destination *to, hc_error *error)
{
    HC_TRY(check_destination(to, error));
    bool is_remote = hc_is_on_s3(to->path);
    hc_replacement file;
    hc_status status =
        is_remote ? hc_begin_upload(&file, to->path, error)
                  : hc_replacement_begin_for(&file, to->path, hc_audience_at(&table->privacy, to->path), error);
    if (status == HC_OK)
        status = format->write(table, &file, error);
    if (status == HC_OK && is_remote)
        status = hc_finish_upload(&file, to, error);
    return hc_replacement_end(&file, status, error);
}

hc_status hc_table_save(const hc_table *table, const char *path, hc_error *error)
{
    const hc_output_format *format = hc_output_format_of_path(path);
    if (!format)
        return hc_fail(error, HC_BAD_USAGE, "%s: a result's name ends in .parquet, .csv, .json or .jsonl",
                       hc_show_name(path).text);
    HC_OWNED(hc_remote) remote = NULL;
    return save(table, format, &(hc_destination){.path = path, .remote = &remote}, error);
}
