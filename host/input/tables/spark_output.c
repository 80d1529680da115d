#include "input/tables/spark_output.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text/json.h"
#include "input/partitions.h"
#include "input/remote/storage.h"
#include "input/search.h"

typedef struct {
    hc_remote **remote;
    hc_names paths; /* that a log names */
    const char *searched;
    const char *between;
    const hc_names *markers;
    hc_buffer folder;
    hc_buffer path;
    hc_buffer bytes;
    hc_buffer text;
    hc_buffer decoded;
} log_reader;

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool holds(const hc_names *sorted, const char *text, int (*compare)(const void *, const void *))
{
    return sorted->count && bsearch(&text, sorted->items, sorted->count, sizeof(char *), compare);
}

/* From the last byte backwards, as far as the shorter goes. A sink's log has the paths from before any move. */
static int compare_endings(const void *a, const void *b)
{
    hc_view x = hc_view_of(*(char *const *)a);
    hc_view y = hc_view_of(*(char *const *)b);
    for (; x.size && y.size; x.size--, y.size--)
        if (x.data[x.size - 1] != y.data[y.size - 1])
            return x.data[x.size - 1] - y.data[y.size - 1];
    return 0;
}

static bool is_unlisted(const void *context, const hc_listed_file *file)
{
    const log_reader *log = context;
    size_t size = strlen(log->searched);
    bool is_within =
        strncmp(file->path, log->searched, size) == 0 && (log->searched[size - 1] == '/' || file->path[size] == '/');
    if (!is_within && strcmp(log->searched, ".") != 0)
        return false;
    const char *below = is_within ? file->path + size : file->path;
    char ending[2 * PATH_MAX];
    snprintf(ending, sizeof ending, "%s/%s", log->between, below + strspn(below, "/"));
    return !holds(&log->paths, ending, compare_endings);
}

static hc_status read_batch_line(log_reader *log, hc_view line, hc_error *error)
{
    hc_json entry;
    HC_TRY(hc_json_parse(line, &entry, error));
    hc_json path = hc_json_member(entry, "path");
    if (hc_json_kind_of(path) != HC_JSON_STRING)
        return hc_fail(error, HC_BAD_INPUT, "a line has no path");
    log->text.size = log->decoded.size = 0;
    HC_TRY(hc_json_append_text(path, &log->text, error));
    HC_TRY(hc_buffer_reserve(&log->decoded, log->text.size + strlen("/"), error));
    HC_TRY(hc_buffer_append(&log->decoded, "/", strlen("/"), error));
    hc_percent_decode(hc_buffer_view(&log->text), &log->decoded);
    if (hc_json_equals(hc_json_member(entry, "action"), "delete"))
        return hc_fail(error, HC_BAD_INPUT, "the action 'delete' is not understood");
    return hc_names_add(&log->paths, hc_buffer_view(&log->decoded), error);
}

static hc_status read_batch(log_reader *log, const char *name, hc_error *error)
{
    HC_TRY(hc_path_join((const char *)log->folder.data, name, &log->path, error));
    HC_TRY(hc_storage_read(log->remote, (const char *)log->path.data, &log->bytes, error));
    hc_view rest = hc_buffer_view(&log->bytes);
    hc_status status = hc_view_equals(hc_take_line(&rest), hc_view_of("v1"))
                           ? HC_OK
                           : hc_fail(error, HC_BAD_INPUT, "its first line is not v1");
    while (status == HC_OK && rest.size) {
        hc_view line = hc_take_line(&rest);
        status = line.size ? read_batch_line(log, line, error) : HC_OK;
    }
    return hc_at_path(status, (const char *)log->path.data, error);
}

/* Batches are named 0, 1, ...; one named N.compact holds all those up to N. */
static hc_status read_batches(log_reader *log, hc_error *error)
{
    HC_SCOPED(hc_names) names = {0};
    HC_TRY(hc_storage_list(log->remote, (const char *)log->folder.data, &names, error));
    uint64_t first = 0;
    uint64_t end = 0;
    bool starts_compact = false;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        size_t digits = strcspn(name, ".");
        bool is_compact = strcmp(name + digits, ".compact") == 0;
        uint64_t batch;
        if ((name[digits] && !is_compact) || !hc_parse_count((hc_view){(const uint8_t *)name, digits}, &batch))
            continue;
        end = HC_MAX(end, batch + 1);
        starts_compact |= is_compact;
        first = is_compact ? HC_MAX(first, batch) : first;
    }
    for (uint64_t batch = first; batch < end; batch++) {
        char name[sizeof "18446744073709551615.compact"];
        snprintf(name, sizeof name, "%" PRIu64 "%s", batch, batch == first && starts_compact ? ".compact" : "");
        HC_TRY(read_batch(log, name, error));
    }
    return HC_OK;
}

static hc_status filter_sink(log_reader *log, const hc_spark_sink *sink, hc_listing *listing, size_t first,
                             hc_error *error)
{
    log->searched = sink->searched;
    log->between = sink->between;
    HC_TRY(hc_path_join(sink->folder, hc_table_formats[HC_LOG_SPARK_SINK].log_name, &log->folder, error));
    HC_TRY(read_batches(log, error));
    if (log->paths.count)
        qsort(log->paths.items, log->paths.count, sizeof(char *), compare_endings);
    hc_listing_drop(listing, first, is_unlisted, log);
    hc_names_free(&log->paths);
    return HC_OK;
}

static hc_status add_removed(log_reader *log, const char *marker, hc_error *error)
{
    HC_TRY(hc_storage_read(log->remote, marker, &log->bytes, error));
    hc_json root = {0};
    if (log->bytes.size)
        HC_TRY(hc_at_path(hc_json_parse(hc_buffer_view(&log->bytes), &root, error), marker, error));
    hc_json removed = hc_json_member(root, "removed");
    for (hc_json_item item = {0}; hc_json_next(removed, &item);) {
        log->path.size = 0;
        HC_TRY(hc_buffer_append(&log->path, marker, (size_t)(basename(marker) - marker), error));
        HC_TRY(hc_json_append_text(item.value, &log->path, error));
        HC_TRY(hc_names_add(&log->paths, hc_buffer_view(&log->path), error));
    }
    return HC_OK;
}

/* A file's name holds its write's number, as in part-00000-tid-123-...; so do the markers beside it. */
static bool has_marker(const log_reader *log, const char *path, const char *kind)
{
    const char *name = basename(path);
    const char *mark = strstr(name, "-tid-");
    if (!mark)
        return false;
    const char *number = mark + strlen("-tid-");
    char marker[PATH_MAX];
    snprintf(marker, sizeof marker, "%.*s%s%.*s", (int)(name - path), path, kind, (int)strspn(number, "0123456789"),
             number);
    return holds(log->markers, marker, compare_texts);
}

static bool is_uncommitted(const void *context, const hc_listed_file *file)
{
    const log_reader *log = context;
    return holds(&log->paths, file->path, compare_texts) ||
           (has_marker(log, file->path, HC_STARTED_MARKER) && !has_marker(log, file->path, HC_COMMITTED_MARKER));
}

static hc_status drop_files(log_reader *log, hc_search *search, size_t first, hc_error *error)
{
    const hc_spark_sink *sinks = (const hc_spark_sink *)search->sinks.data;
    for (size_t i = 0; i < search->sinks.size / sizeof *sinks; i++)
        HC_TRY(filter_sink(log, &sinks[i], search->listing, first, error));
    for (size_t i = 0; i < search->markers.count; i++)
        if (hc_starts_with(basename(search->markers.items[i]), HC_COMMITTED_MARKER))
            HC_TRY(add_removed(log, search->markers.items[i], error));
    if (!search->markers.count)
        return HC_OK;
    hc_names_sort(&search->markers);
    hc_names_sort(&log->paths);
    hc_listing_drop(search->listing, first, is_uncommitted, log);
    return HC_OK;
}

hc_status hc_drop_uncommitted_files(hc_search *search, size_t first, hc_error *error)
{
    log_reader log = {.remote = &search->listing->remote, .markers = &search->markers};
    hc_status status = drop_files(&log, search, first, error);
    hc_names_free(&log.paths);
    hc_buffer *buffers[] = {&log.folder, &log.path, &log.bytes, &log.text, &log.decoded};
    for (size_t i = 0; i < HC_LENGTH(buffers); i++)
        hc_buffer_free(buffers[i]);
    return status;
}
