#include "engine/store/parts/index.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/cursor.h"
#include "engine/query/group_filter.h"
#include "engine/store/ledger.h"
#include "engine/store/load.h"
#include "engine/store/save.h"
#include "input/remote/storage.h"
#include "input/remote/url.h"
#include "sketch/sets/text_set.h"

enum {
    CHECKSUM_SEED = 1,
    /* A key with more values says little about a part, unless it is a time: a month has 744 hours. */
    MOST_VALUES = 64,
    MOST_BUCKETS = 744
};

typedef struct {
    hc_ledger_entry file;
    hc_view description;
} entry;

typedef struct {
    uint64_t layout;
    hc_view values[HC_MOST_KEYS]; /* as hc_group_filter_may_pass takes them */
} description;

static hc_bucket bucket_at(const hc_sketches *sketches, size_t index)
{
    return hc_parse_key(hc_view_of(sketches->keys.items[index])).bucket;
}

static hc_status parse_description(hc_view cursor, size_t key_count, description *parsed, hc_error *error)
{
    HC_TRY(hc_take_le(&cursor, sizeof parsed->layout, &parsed->layout, error));
    for (hc_view *values = parsed->values; values < parsed->values + key_count; values++) {
        HC_TRY(hc_take_sized(&cursor, values, error));
        *values = values->size ? (hc_view){values->data + 1, values->size - 1} : (hc_view){0};
    }
    return HC_OK;
}

static hc_status check_description(const hc_sketches *head, hc_view bytes, hc_error *error)
{
    description parsed;
    HC_TRY(parse_description(bytes, head->keys.count, &parsed, error));
    for (size_t i = 0; i < head->keys.count; i++) {
        hc_bucket bucket = bucket_at(head, i);
        for (hc_view form; parsed.values[i].size;)
            HC_TRY(hc_take_key_part(&parsed.values[i], bucket, &form, error));
    }
    return HC_OK;
}

static hc_status parse_index(hc_index *self, const hc_options *options, hc_error *error)
{
    if (self->bytes.size < HC_CHECKSUM_SIZE)
        return HC_BAD_INPUT;
    hc_view cursor = {self->bytes.data, self->bytes.size - HC_CHECKSUM_SIZE};
    if (XXH64(cursor.data, cursor.size, CHECKSUM_SEED) != hc_load_le64(cursor.data + cursor.size))
        return HC_BAD_INPUT;
    HC_TRY(hc_take_sized(&cursor, &self->head_bytes, error));
    HC_TRY(hc_sketches_from_bytes(self->head_bytes.data, self->head_bytes.size, options, &self->head, error));
    for (entry part = {0}; cursor.size;) {
        HC_TRY(hc_take_sized(&cursor, &part.file.name, error));
        HC_TRY(hc_take_varint(&cursor, &part.file.size, error));
        HC_TRY(hc_take_sized(&cursor, &part.file.version, error));
        HC_TRY(hc_take_sized(&cursor, &part.description, error));
        HC_TRY(check_description(self->head, part.description, error));
        HC_TRY(hc_buffer_append(&self->entries, &part, sizeof part, error));
    }
    return HC_OK;
}

static void drop_entries(hc_index *self)
{
    hc_sketches_destroy(self->head);
    self->head = NULL;
    self->entries.size = 0;
}

void hc_index_parse(hc_index *index, const hc_options *options)
{
    hc_error ignored;
    if (parse_index(index, options, &ignored) != HC_OK)
        drop_entries(index);
}

hc_index hc_index_read(const char *folder, const hc_options *options)
{
    hc_index self = {0};
    hc_buffer path = {0};
    hc_remote *remote = NULL;
    hc_error ignored;
    if ((hc_is_url(folder) && !hc_is_on_s3(folder)) || hc_path_join(folder, HC_INDEX_NAME, &path, &ignored) != HC_OK ||
        hc_storage_read(&remote, (const char *)path.data, &self.bytes, &ignored) != HC_OK)
        self.bytes.size = 0;
    hc_remote_destroy(remote);
    hc_buffer_free(&path);
    hc_index_parse(&self, options);
    return self;
}

void hc_index_free(hc_index *index)
{
    drop_entries(index);
    hc_buffer_free(&index->bytes);
    hc_buffer_free(&index->entries);
    hc_buffer_free(&index->learned);
}

static hc_ledger_entry facts_of(const hc_listed_file *file)
{
    return (hc_ledger_entry){.name = hc_view_of(basename(file->path)),
                             .size = file->size,
                             .version = hc_view_of(file->version ? file->version : "")};
}

static const entry *find_entry(const hc_buffer *entries, const hc_ledger_entry *file)
{
    size_t count = entries->size / sizeof(entry);
    return count ? bsearch(file, entries->data, count, sizeof(entry), hc_ledger_by_name) : NULL;
}

static const entry *find_current(const hc_index *self, const hc_listed_file *file)
{
    hc_ledger_entry wanted = facts_of(file);
    const entry *found = find_entry(&self->entries, &wanted);
    return found && hc_ledger_by_content(&found->file, &wanted) == 0 ? found : NULL;
}

static hc_status collect_values(const hc_sketches *part, size_t key, hc_text_set *seen, hc_buffer *values,
                                hc_error *error)
{
    size_t most = bucket_at(part, key) == HC_BUCKET_NONE ? MOST_VALUES : MOST_BUCKETS;
    HC_TRY(hc_buffer_append_le(values, 1, 1, error));
    for (size_t i = 0; i < part->group_count && seen->count <= most; i++) {
        hc_view forms[HC_MOST_KEYS];
        hc_key_split(hc_group_key(part, hc_walk_to_group(part, i)), key + 1, forms);
        size_t before = seen->count;
        HC_TRY(hc_text_set_add(NULL, seen, &forms[key], 1, NULL, error));
        if (seen->count > before)
            HC_TRY(hc_append_sized(values, forms[key], error));
    }
    values->size = seen->count <= most ? values->size : 0;
    return HC_OK;
}

hc_status hc_describe_part(const hc_sketches *part, hc_buffer *bytes, hc_error *error)
{
    /* A sum, since the columns may be in any order. */
    uint64_t layout = XXH64(part->key_types, part->keys.count * sizeof *part->key_types, 1);
    for (size_t i = 0; i < part->columns.count; i++)
        layout += XXH64(part->columns.items[i], strlen(part->columns.items[i]), 0);
    hc_status status = hc_buffer_append_le(bytes, layout, sizeof layout, error);
    for (size_t key = 0; status == HC_OK && key < part->keys.count; key++) {
        hc_text_set seen = {0};
        hc_buffer values = {0};
        status = collect_values(part, key, &seen, &values, error);
        if (status == HC_OK)
            status = hc_append_sized(bytes, hc_buffer_view(&values), error);
        hc_text_set_free(NULL, &seen);
        hc_buffer_free(&values);
    }
    return status;
}

hc_status hc_index_learn(hc_index *index, const char *name, const char *etag, hc_view bytes, hc_error *error)
{
    return hc_buffer_append(&index->learned, &(entry){{.name = hc_view_of(name), .version = hc_view_of(etag)}, bytes},
                            sizeof(entry), error);
}

static hc_status read_description(const hc_listed_file *file, const hc_options *options, hc_buffer *bytes,
                                  hc_error *error)
{
    HC_OWNED(hc_sketches) part = NULL;
    HC_SCOPED(hc_buffer) made = {0};
    HC_TRY(hc_read_listed_sketches(file, options, &part, NULL, error));
    HC_TRY(hc_describe_part(part, &made, error));
    return hc_append_sized(bytes, hc_buffer_view(&made), error);
}

static hc_status append_entry(const hc_index *self, const hc_listed_file *file, const hc_options *options,
                              hc_buffer *bytes, hc_error *error)
{
    hc_ledger_entry facts = facts_of(file);
    HC_TRY(hc_append_sized(bytes, facts.name, error));
    HC_TRY(hc_buffer_append_varint(bytes, facts.size, error));
    HC_TRY(hc_append_sized(bytes, facts.version, error));
    const entry *known = find_entry(&self->learned, &facts);
    /* On S3 there is no lock, so another run may have replaced the part again. */
    if (!known || (file->remote && !hc_view_equals(known->file.version, facts.version)))
        known = find_current(self, file);
    return known ? hc_append_sized(bytes, known->description, error) : read_description(file, options, bytes, error);
}

/* Entries for other keys, from before the store was emptied, are of no use. */
static hc_status append_head(hc_index *self, const hc_sketches *sample, hc_buffer *bytes, hc_error *error)
{
    hc_sketches head = {.shape = {HC_KIND_HLL, hc_kind_facts_of(HC_KIND_HLL)->least_precision},
                        .id_rule = sample->id_rule,
                        .columns = {(char *[]){(char[]){""}}, 1},
                        .keys = sample->keys,
                        .threads = 1};
    memcpy(head.zone, sample->zone, sizeof head.zone);
    void *encoded;
    size_t size;
    HC_TRY(hc_sketches_to_bytes(&head, &encoded, &size, error));
    if (!hc_view_equals(self->head_bytes, (hc_view){encoded, size}))
        drop_entries(self);
    hc_status status = hc_append_sized(bytes, (hc_view){encoded, size}, error);
    free(encoded);
    return status;
}

hc_status hc_index_encode(hc_index *index, const hc_listing *parts, const hc_sketches *sample,
                          const hc_options *options, hc_buffer *bytes, hc_error *error)
{
    if (!sample || !sample->keys.count)
        return HC_OK;
    if (index->learned.size)
        qsort(index->learned.data, index->learned.size / sizeof(entry), sizeof(entry), hc_ledger_by_name);
    HC_TRY(append_head(index, sample, bytes, error));
    for (size_t i = 0; i < parts->count; i++)
        HC_TRY(append_entry(index, &parts->files[i], options, bytes, error));
    return hc_buffer_append_le(bytes, XXH64(bytes->data, bytes->size, CHECKSUM_SEED), HC_CHECKSUM_SIZE, error);
}

typedef struct {
    hc_index index;
    const char *folder;
    hc_group_filter *filter;
    hc_buffer scratch;
    hc_buffer layouts; /* of the parts that stay */
} pruner;

static bool lies_in(const hc_listed_file *file, const char *folder)
{
    size_t size = strlen(folder);
    return strncmp(file->path, folder, size) == 0 &&
           file->path + size + strspn(file->path + size, "/") == basename(file->path);
}

/* The parts that can pass are chosen first. Then one more stays for each layout that none of those has, so that the
 * report has the columns and the types of the whole store. */
static hc_status judge_part(pruner *self, const hc_listed_file *file, bool is_first_pass, bool *stays, hc_error *error)
{
    const entry *known = lies_in(file, self->folder) ? find_current(&self->index, file) : NULL;
    *stays = !known;
    if (!known)
        return HC_OK;
    description part;
    HC_TRY(parse_description(known->description, self->index.head->keys.count, &part, error));
    bool has_new_layout =
        !self->layouts.size || !memmem(self->layouts.data, self->layouts.size, &part.layout, sizeof part.layout);
    *stays = has_new_layout;
    if (is_first_pass)
        HC_TRY(hc_group_filter_may_pass(self->filter, part.values, &self->scratch, stays, error));
    return *stays && has_new_layout ? hc_buffer_append_le(&self->layouts, part.layout, sizeof part.layout, error)
                                    : HC_OK;
}

static hc_status prune(pruner *self, hc_listing *listing, hc_error *error)
{
    bool *stays = calloc(listing->count, sizeof *stays);
    hc_status status = stays ? HC_OK : hc_fail_no_memory(error);
    for (size_t pass = 0; pass < 2; pass++)
        for (size_t i = 0; status == HC_OK && i < listing->count; i++)
            if (!stays[i])
                status = judge_part(self, &listing->files[i], !pass, &stays[i], error);
    size_t kept = 0;
    for (size_t i = 0; i < listing->count; i++) {
        if (status != HC_OK || stays[i])
            listing->files[kept++] = listing->files[i];
        else
            hc_listed_file_free(&listing->files[i]);
    }
    listing->count = kept;
    free(stays);
    return status;
}

static hc_status prune_store(const char *folder, const hc_options *options, hc_listing *listing, hc_error *error)
{
    pruner self = {.index = hc_index_read(folder, options), .folder = folder};
    hc_error ignored; /* the parts will give it again, and may have other keys */
    hc_status status = HC_OK;
    if (self.index.head && hc_group_filter_bind(options, hc_keys_of(self.index.head), &self.filter, &ignored) == HC_OK)
        status = prune(&self, listing, error);
    hc_group_filter_destroy(self.filter);
    hc_buffer_free(&self.scratch);
    hc_buffer_free(&self.layouts);
    hc_index_free(&self.index);
    return status;
}

hc_status hc_sketches_load_where(const char *const *paths, size_t path_count, const hc_options *options,
                                 hc_sketches **sketches, hc_error *error)
{
    return hc_load(paths, path_count, options, prune_store, sketches, error);
}
