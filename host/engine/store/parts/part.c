#include "engine/store/parts/part.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "base/parallel.h"
#include "engine/store/parts/forgotten.h"
#include "input/remote/url.h"
#include "input/tables/snapshot.h"

enum {
    LONGEST_READABLE_NAME = 150,
    PARTS_PER_THREAD = 32, /* fewer ledgers are not worth starting one */
    ALL_FLAGS = HC_PART_IS_PARTITION | HC_PART_IN_TABLE | HC_PART_IS_GONE | HC_PART_PREDATES_FLAGS
};

static bool is_safe(uint8_t byte, bool is_first)
{
    bool is_letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    return is_letter || hc_is_digit(byte) || (!is_first && byte && strchr("=-_.", byte));
}

hc_part_name hc_name_of_part(const hc_part *part)
{
    hc_view shown = part->label;
    const uint8_t *slash = part->flags & HC_PART_IS_PARTITION ? NULL : memrchr(shown.data, '/', shown.size - 1);
    if (slash)
        shown = (hc_view){slash + 1, shown.size - (size_t)(slash + 1 - shown.data)};
    hc_part_name name;
    size_t size = 0;
    for (size_t i = 0; i < shown.size && size < LONGEST_READABLE_NAME; i++) {
        uint8_t byte = shown.data[i];
        if (is_safe(byte, !size) || (byte == '/' && size))
            name.text[size++] = (char)(byte == '/' ? ',' : byte);
        else
            size += (size_t)snprintf(name.text + size, sizeof name.text - size, "%%%02X", byte);
    }
    snprintf(name.text + size, sizeof name.text - size, ".%016" PRIx64 ".hcs",
             (uint64_t)XXH64(part->label.data, part->label.size, 0));
    return name;
}

hc_status hc_part_encode(const hc_part *part, hc_buffer *ledger, hc_error *error)
{
    HC_SCOPED(hc_buffer) about = {0};
    HC_TRY(hc_append_sized(&about, part->label, error));
    HC_TRY(hc_append_sized(&about, part->root, error));
    HC_TRY(hc_buffer_append_varint(&about, part->flags, error));
    HC_TRY(hc_buffer_append(&about, part->forgotten.data, part->forgotten.size, error));
    hc_ledger whole = part->ledger;
    whole.part = hc_buffer_view(&about);
    return hc_ledger_encode(&whole, ledger, error);
}

hc_status hc_part_parse(hc_part *part, hc_error *error)
{
    if (part->bytes.size)
        HC_TRY(hc_ledger_parse(hc_buffer_view(&part->bytes), &part->ledger, error));
    hc_view about = part->ledger.part;
    if (!about.size)
        return hc_fail(
            error, HC_BAD_INPUT,
            "it is no part of a store\n  A store needs a folder of its own: choose another, or move this away");
    HC_TRY(hc_take_sized(&about, &part->label, error));
    HC_TRY(hc_take_sized(&about, &part->root, error));
    HC_TRY(hc_take_shortest_varint(&about, &part->flags, error));
    part->forgotten = about;
    if (!hc_marks_are_valid(about) || part->flags > ALL_FLAGS || !part->label.size || !part->root.size ||
        !part->ledger.count)
        return hc_fail(error, HC_BAD_INPUT, "what it says of its partition is not understood\n  Use a newer headcount");
    return HC_OK;
}

/* Its `files` are set. */
static hc_status read_part(void *context, size_t index, hc_source *source, hc_error *error)
{
    hc_part *part = &((hc_parts *)context)->items[index];
    const hc_listed_file *file = part->files;
    HC_TRY(hc_ledger_read(source, &part->bytes, error));
    hc_status status = hc_part_parse(part, error);
    if (status == HC_OK && strcmp(basename(file->path), hc_name_of_part(part).text) != 0)
        status = hc_fail(error, HC_BAD_INPUT, "this part has been renamed or copied\n  Its name is %s",
                         hc_name_of_part(part).text);
    return hc_at_path(status, file->path, error);
}

static hc_status read_local_part(void *context, size_t index, size_t thread, hc_error *error)
{
    (void)thread;
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_listed_file_open(((hc_parts *)context)->items[index].files, false, &source, error));
    return read_part(context, index, source, error);
}

static int by_label(const void *a, const void *b)
{
    return hc_view_compare(((const hc_part *)a)->label, ((const hc_part *)b)->label);
}

hc_status hc_parts_read(const hc_listing *store, size_t threads, hc_parts *parts, hc_error *error)
{
    *parts = (hc_parts){.items = calloc(store->count + 1, sizeof(hc_part))};
    if (!parts->items)
        return hc_fail_no_memory(error);
    for (size_t i = 0; i < store->count; i++)
        parts->items[parts->count++].files = &store->files[i];
    bool is_remote = store->count && store->files->remote;
    HC_TRY(is_remote ? hc_listing_open_each(store, read_part, parts, error)
                     : hc_parallel_for(HC_MIN(threads, store->count / PARTS_PER_THREAD), store->count, read_local_part,
                                       parts, error));
    qsort(parts->items, parts->count, sizeof(hc_part), by_label);
    for (size_t i = 1; i < parts->count; i++)
        if (by_label(&parts->items[i - 1], &parts->items[i]) == 0)
            return hc_fail(error, HC_BAD_INPUT, "%s and %s are the same part\n  A store has no folders within it",
                           hc_show_name(parts->items[i - 1].files->path).text,
                           hc_show_name(parts->items[i].files->path).text);
    return HC_OK;
}

/* An input, with the part that it belongs to. */
typedef struct {
    const hc_listed_file *file;
    hc_view label;
    hc_view root;
    hc_view name;
    uint64_t flags;
    char table_version[2 * sizeof "0123456789abcdef"]; /* the file's, and that of the columns */
    char *path;                                        /* this and the next hold what the views show */
    hc_buffer folders;
} placed_file;

hc_status hc_table_root(const char *table, char **root, hc_error *error)
{
    char *real = hc_is_url(table) ? strdup(table) : realpath(table, NULL);
    if (!real)
        return hc_fail_errno(error, table, "resolve the path");
    int size = asprintf(root, "%s%s", real, real[strlen(real) - 1] == '/' ? "" : "/");
    free(real);
    if (size < 0)
        *root = NULL;
    return *root ? HC_OK : hc_fail_no_memory(error);
}

/* It may say yes too often, which only costs a count. */
static bool may_be_read(const hc_table_column *column, const hc_options *options)
{
    const char *name = (const char *)column->field.name.data;
    if ((!options->columns.count && !options->tuples.count) || options->all_columns || strpbrk(name, "\"' "))
        return true;
    const hc_names *lists[] = {&options->columns, &options->tuples, &options->by, &options->where};
    for (size_t i = 0; i < HC_LENGTH(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (strcasestr(lists[i]->items[j], name))
                return true;
    return false;
}

/* The same files hold other values once a column is dropped, renamed or widened. Other columns may come and go. */
static uint64_t version_of_columns(const hc_table_schema *schema, const hc_options *options)
{
    uint64_t sum = 0;
    for (const hc_table_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        if (!may_be_read(column, options))
            continue;
        uint64_t hash = XXH64(column->field.name.data, column->field.name.size, (uint64_t)column->field.id);
        for (size_t i = 0; i < column->file_name_count; i++)
            hash = XXH64(column->file_names[i].data, column->file_names[i].size, hash);
        sum += XXH64(column->field.type_name, strlen(column->field.type_name), hash);
    }
    return sum;
}

/* What the last file has left that the next may use again: its root, or its table. */
typedef struct {
    const hc_options *options;
    const hc_snapshot *snapshot;
    uint64_t columns_version;
    hc_last_root root;
} last_file;

static hc_status place_in_table(placed_file *into, last_file *last, hc_error *error)
{
    const hc_listed_file *file = into->file;
    if (last->snapshot != file->in_snapshot->snapshot) {
        last->snapshot = file->in_snapshot->snapshot;
        last->columns_version = version_of_columns(&last->snapshot->schema, last->options);
    }
    snprintf(into->table_version, sizeof into->table_version, "%s%016" PRIx64, file->version, last->columns_version);
    HC_TRY(hc_table_root(file->table, &into->path, error));
    into->root = hc_view_of(into->path);
    into->label = *file->partition ? hc_view_of(file->partition) : into->root;
    into->flags = HC_PART_IN_TABLE | (*file->partition ? HC_PART_IS_PARTITION : 0);
    const char *name = file->path;
    if (hc_starts_with(name, file->table))
        name += strlen(file->table);
    into->name = hc_view_of(name + strspn(name, "/"));
    return HC_OK;
}

static hc_status place_file(placed_file *into, last_file *last, hc_error *error)
{
    HC_TRY(hc_check_has_version(into->file, error));
    if (into->file->table)
        return place_in_table(into, last, error);
    size_t root_size;
    HC_TRY(hc_partitioned_path(into->file, &last->root, &into->path, &root_size, error));
    into->root = (hc_view){(const uint8_t *)into->path, root_size};
    into->name = hc_view_of(into->path + root_size);
    for (const char *rest = into->path + root_size, *slash; (slash = strchr(rest, '/')); rest = slash + 1)
        if (*rest != '=' && memchr(rest, '=', (size_t)(slash - rest)))
            HC_TRY(hc_buffer_print(&into->folders, error, "%s%.*s", into->folders.size ? "/" : "", (int)(slash - rest),
                                   rest));
    into->flags = into->folders.size ? HC_PART_IS_PARTITION : 0;
    into->label = into->folders.size ? hc_buffer_view(&into->folders) : hc_view_of(into->path);
    return HC_OK;
}

static int by_part(const placed_file *a, const placed_file *b)
{
    int order = hc_view_compare(a->label, b->label);
    return order ? order : hc_view_compare(a->root, b->root);
}

static int by_place(const void *a, const void *b)
{
    int order = by_part(a, b);
    return order ? order : hc_view_compare(((const placed_file *)a)->name, ((const placed_file *)b)->name);
}

/* `entries` has room for all files. */
static hc_status gather_parts(const placed_file *files, size_t count, hc_view flags, hc_ledger_entry *entries,
                              hc_parts *parts, hc_error *error)
{
    hc_listed_file *inputs = parts->inputs;
    for (const placed_file *at = files, *first = at; first < files + count; first = at) {
        hc_part draft = {first->label, first->root, first->flags, .ledger = {.flags = flags, .entries = entries}};
        hc_part *part = &parts->items[parts->count++];
        part->files = inputs;
        for (; at < files + count && by_part(first, at) == 0; at++)
            if (at == first || by_place(at - 1, at) != 0) {
                const char *version = at->file->table ? at->table_version : at->file->version;
                entries[draft.ledger.count++] = (hc_ledger_entry){at->name, at->file->size, hc_view_of(version), false};
                *inputs++ = *at->file;
            }
        HC_TRY(hc_part_encode(&draft, &part->bytes, error));
        HC_TRY(hc_part_parse(part, error));
    }
    return HC_OK;
}

static bool lies_in(const char *path, const char *folder)
{
    return hc_starts_with(path, folder) && path[strlen(folder)] == '/';
}

static void free_placed(placed_file *file)
{
    free(file->path);
    hc_buffer_free(&file->folders);
    *file = (placed_file){0};
}

hc_status hc_parts_find(const hc_listing *inputs, const char *own_folder, const hc_options *options, hc_view flags,
                        hc_parts *parts, hc_error *error)
{
    *parts = (hc_parts){.items = calloc(inputs->count + 1, sizeof(hc_part)),
                        .inputs = calloc(inputs->count + 1, sizeof(hc_listed_file))};
    placed_file *files = calloc(inputs->count + 1, sizeof *files);
    hc_ledger_entry *entries = calloc(inputs->count + 1, sizeof *entries);
    hc_status status = parts->items && parts->inputs && files && entries ? HC_OK : hc_fail_no_memory(error);
    size_t count = 0;
    last_file last = {.options = options};
    for (size_t i = 0; status == HC_OK && i < inputs->count; i++) {
        files[count].file = &inputs->files[i];
        status = place_file(&files[count], &last, error);
        if (status == HC_OK && !lies_in(files[count].path, own_folder))
            count++;
        else
            free_placed(&files[count]);
    }
    if (status == HC_OK) {
        qsort(files, count, sizeof *files, by_place);
        status = gather_parts(files, count, flags, entries, parts, error);
    }
    for (size_t i = 0; i < count; i++)
        free_placed(&files[i]);
    free(files);
    free(entries);
    hc_last_root_free(&last.root);
    return status;
}

void hc_parts_free(hc_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++) {
        free(parts->items[i].ledger.entries);
        hc_buffer_free(&parts->items[i].bytes);
    }
    free(parts->items);
    free(parts->inputs);
    *parts = (hc_parts){0};
}
