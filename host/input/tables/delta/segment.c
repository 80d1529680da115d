#include "input/tables/delta/segment.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    VERSION_DIGITS = 20,
    PART_DIGITS = 10
};

typedef enum {
    OTHER,
    COMMIT,
    COMPACTED,
    CHECKPOINT
} file_kind;

typedef struct {
    file_kind kind;
    int64_t first;
    int64_t last;
    int64_t parts;
} log_file;

static bool take_number(const char **text, size_t digits, int64_t *number)
{
    uint64_t value;
    if (strspn(*text, "0123456789") != digits || (*text)[digits] != '.' ||
        !hc_parse_count((hc_view){(const uint8_t *)*text, digits}, &value) || value >= INT64_MAX)
        return false;
    *text += digits + strlen(".");
    *number = (int64_t)value;
    return true;
}

static log_file parse_name(const char *name)
{
    log_file file = {.parts = 1};
    if (!take_number(&name, VERSION_DIGITS, &file.first))
        return file;
    file.last = file.first;
    if (strcmp(name, "json") == 0)
        file.kind = COMMIT;
    else if (take_number(&name, VERSION_DIGITS, &file.last) && strcmp(name, "compacted.json") == 0 &&
             file.last >= file.first)
        file.kind = COMPACTED;
    if (!hc_starts_with(name, "checkpoint."))
        return file;
    name += strlen("checkpoint.");
    int64_t part;
    if (take_number(&name, PART_DIGITS, &part) &&
        (!take_number(&name, PART_DIGITS, &file.parts) || !part || part > file.parts))
        return file;
    if (strcmp(name, "parquet") == 0 || fnmatch("*-*-*-*-*.parquet", name, 0) == 0 ||
        fnmatch("*-*-*-*-*.json", name, 0) == 0)
        file.kind = CHECKPOINT;
    return file;
}

int64_t hc_delta_latest_version(const hc_names *names)
{
    int64_t latest = -1;
    for (size_t i = 0; i < names->count; i++) {
        log_file file = parse_name(names->items[i]);
        latest = file.kind == OTHER ? latest : HC_MAX(latest, file.last);
    }
    return latest;
}

int64_t hc_delta_commit_version(const char *name)
{
    log_file file = parse_name(name);
    return file.kind == COMMIT ? file.first : -1;
}

static hc_status add_file(hc_delta_segment *segment, const char *name, hc_delta_role role, hc_error *error)
{
    hc_delta_log_file file = {name, role, parse_name(name).last};
    return hc_buffer_append(&segment->files, &file, sizeof file, error);
}

/* Adds the checkpoint whose last file is at `end`, if it has all its parts. */
static hc_status add_checkpoint(const hc_names *names, size_t end, const hc_names *unusable, hc_delta_segment *segment,
                                hc_error *error)
{
    log_file last = parse_name(names->items[end]);
    int64_t parts = 0;
    for (size_t i = end + 1; i-- && parts < last.parts;) {
        log_file file = parse_name(names->items[i]);
        if (file.kind != OTHER && file.first != last.first)
            break;
        if (file.kind != CHECKPOINT || file.parts != last.parts || hc_names_find(unusable, names->items[i]) != SIZE_MAX)
            continue;
        HC_TRY(add_file(segment, names->items[i], HC_DELTA_CHECKPOINT, error));
        parts++;
    }
    if (parts < last.parts)
        segment->files.size = 0;
    segment->checkpoint_parts = segment->files.size / sizeof(hc_delta_log_file);
    return HC_OK;
}

/* The shortest compacted log that holds the commit and ends by `version`, or NULL. */
static const char *find_bridge(const hc_names *names, int64_t commit, int64_t version)
{
    const char *shortest = NULL;
    int64_t least_span = INT64_MAX;
    for (size_t i = 0; i < names->count; i++) {
        log_file file = parse_name(names->items[i]);
        if (file.kind == COMPACTED && file.first <= commit && commit <= file.last && file.last <= version &&
            file.last - file.first < least_span) {
            shortest = names->items[i];
            least_span = file.last - file.first;
        }
    }
    return shortest;
}

/* Stands in for the commit `*next`, which is missing, and moves `*next` past the range that it has bridged. */
static hc_status bridge_gap(const hc_names *names, int64_t *next, hc_delta_segment *segment, hc_error *error)
{
    const char *bridge = find_bridge(names, *next, segment->version);
    if (!bridge)
        return hc_fail(error, HC_BAD_INPUT,
                       "the log has a gap: version %" PRId64 " needs commit %" PRId64 ", which is missing\n"
                       "  The log is incomplete, or that part of it has been cleaned up",
                       segment->version, *next);
    log_file range = parse_name(bridge);
    hc_delta_log_file *files = (hc_delta_log_file *)segment->files.data;
    for (size_t i = 0; i < segment->files.size / sizeof *files; i++)
        if (files[i].role == HC_DELTA_COMMIT && files[i].version >= range.first)
            files[i].role = HC_DELTA_REMOVES;
    for (size_t i = 0; i < names->count; i++) {
        int64_t version = hc_delta_commit_version(names->items[i]);
        if (version > *next && version <= range.last)
            HC_TRY(add_file(segment, names->items[i], HC_DELTA_REMOVES, error));
    }
    *next = range.last + 1;
    return add_file(segment, bridge, HC_DELTA_COMPACTED, error);
}

static hc_status add_commits(const hc_names *names, int64_t next, hc_delta_segment *segment, hc_error *error)
{
    for (size_t i = 0; next <= segment->version;) {
        while (i < names->count && hc_delta_commit_version(names->items[i]) < next)
            i++;
        if (i < names->count && hc_delta_commit_version(names->items[i]) == next) {
            HC_TRY(add_file(segment, names->items[i], HC_DELTA_COMMIT, error));
            next++;
        } else {
            HC_TRY(bridge_gap(names, &next, segment, error));
        }
    }
    return HC_OK;
}

hc_status hc_delta_segment_choose(const hc_names *names, const hc_names *unusable, hc_delta_segment *segment,
                                  hc_error *error)
{
    segment->files.size = segment->checkpoint_parts = 0;
    for (size_t i = names->count; i--;) {
        log_file file = parse_name(names->items[i]);
        if (file.kind == CHECKPOINT && file.first <= segment->version)
            HC_TRY(add_checkpoint(names, i, unusable, segment, error));
        if (segment->checkpoint_parts)
            return add_commits(names, file.first + 1, segment, error);
    }
    return add_commits(names, 0, segment, error);
}
