/* Another system's sketches as ours. */
#include "base/parallel.h"
#include "engine/aggregate/count.h"
#include "engine/interchange/export.h"
#include "engine/interchange/importer.h"
#include "engine/query/warnings.h"
#include "engine/store/merge.h"
#include "input/listing/listing.h"
#include "sketch/interchange/profile.h"

enum {
    PIPE_READ_SIZE = 1 << 16,
    TELLING_SIZE = 1 << 16,    /* a file whose start is no sketch is a table */
    USUAL_THETA_PRECISION = 12 /* DataSketches' default */
};

/* A Theta sketch does not say its k. The largest sample shows it, unless that is so small that it must be the result of
 * an intersection or a difference, beside which the exact sketches should stay exact. */
static unsigned suited_precision(const hc_importer *importer)
{
    unsigned shown = importer->sample_precision;
    bool is_k = shown >= USUAL_THETA_PRECISION || (shown && !(importer->most_exact_hashes >> shown));
    return is_k ? shown : importer->best_precision;
}

static hc_status choose_shape(const hc_importer *importer, hc_shape *shape, hc_error *error)
{
    uint64_t wanted = importer->options->precision;
    unsigned most = HC_MIN(importer->most_precision, hc_kind_facts_of(importer->kind)->most_precision);
    if (wanted != HC_UNSET && wanted > most)
        return hc_fail(error, HC_BAD_INPUT, "-p cannot be %" PRIu64 ": these sketches allow no more than %u", wanted,
                       most);
    hc_options chosen = {.kind = importer->kind,
                         .precision = wanted != HC_UNSET ? wanted : HC_MIN(suited_precision(importer), most),
                         .profile = importer->profile};
    HC_TRY(hc_options_shape(&chosen, shape, error));
    if (wanted == HC_UNSET && shape->kind == HC_KIND_HLL && shape->precision < importer->best_precision)
        hc_warn(&importer->warner, "import precision", "sketches of precision %u were lowered to %u, which suits all",
                importer->best_precision, shape->precision);
    return hc_profile_check(shape, HC_ID_AUTO, HC_TEXT_UNSAID, false, error);
}

typedef struct {
    hc_sketch *into;
    hc_view bytes;
} placed_sketch;

typedef struct {
    hc_importer *importer;
    hc_sketches *sketches;
    hc_buffer placed;
} merger;

static hc_status place_waiting(merger *self, const hc_import_thread *thread, hc_error *error)
{
    const hc_waiting_sketch *waiting = (const hc_waiting_sketch *)thread->waiting.data;
    for (size_t i = 0; i < thread->waiting.size / sizeof *waiting; i++) {
        hc_group *group;
        HC_TRY(hc_sketches_group(self->sketches, waiting[i].key, &group, error));
        placed_sketch placed = {&group->cells[waiting[i].column].sketch, waiting[i].bytes};
        HC_TRY(hc_buffer_append(&self->placed, &placed, sizeof placed, error));
    }
    return HC_OK;
}

/* Several may go into one sketch, so its address says which task they belong to. */
static hc_status merge_share(void *context, size_t task, size_t thread, hc_error *error)
{
    const merger *self = context;
    hc_importer *importer = self->importer;
    hc_foreign_sketch *foreign = &importer->threads[thread].foreign;
    const placed_sketch *placed = (const placed_sketch *)self->placed.data;
    for (size_t i = 0; i < self->placed.size / sizeof *placed; i++) {
        if (((uintptr_t)placed[i].into * HC_SPREAD >> 32) % importer->thread_count != task)
            continue;
        HC_TRY(hc_foreign_decode(importer->profile, placed[i].bytes, foreign, error));
        HC_TRY(hc_foreign_merge(&self->sketches->shape, placed[i].into, foreign, error));
    }
    return HC_OK;
}

static hc_status merge_waiting(hc_importer *importer, hc_sketches *sketches, hc_error *error)
{
    merger self = {.importer = importer, .sketches = sketches};
    hc_status status = HC_OK;
    for (size_t i = 0; status == HC_OK && i < importer->thread_count; i++)
        status = place_waiting(&self, &importer->threads[i], error);
    if (status == HC_OK)
        status = hc_parallel_for(HC_MIN(importer->thread_count, sketches->group_count), importer->thread_count,
                                 merge_share, &self, error);
    hc_buffer_free(&self.placed);
    HC_TRY(status);
    hc_sketches_sort(sketches);
    /* Which thread met a column first must not show. */
    return hc_sort_columns(sketches, error);
}

static bool is_one_sketch(hc_view bytes)
{
    static const char *const table_marks[] = {"PAR1", "\x1f\x8b", "\x28\xb5\x2f\xfd"}; /* Parquet, gzip, zstd */
    for (size_t i = 0; i < HC_LENGTH(table_marks); i++)
        if (hc_view_starts_with(bytes, hc_view_of(table_marks[i])))
            return false;
    return hc_is_binary_sketch(bytes) || hc_hex_digits_of(bytes).size || hc_is_base64_sketch(bytes);
}

static hc_status fail_no_sketch(const char *name, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "%s: there is no sketch in it\n"
                   "  import takes a sketch as bytes or in hexadecimal, or a table with sketches in its last column",
                   hc_show_name(name).text);
}

static hc_status gather_one_sketch(hc_importer *importer, hc_view bytes, hc_error *error)
{
    if (importer->folders.count)
        return hc_fail(error, HC_BAD_INPUT,
                       "a sketch alone cannot take keys from its folders\n"
                       "  Import one folder at a time, or a table of the sketches");
    size_t column;
    HC_TRY(hc_importer_set_keys(importer, &(hc_names){0}, error));
    HC_TRY(hc_importer_default_column(importer, hc_view_of("sketch"), &column, error));
    return hc_importer_add(importer, 0, column, (hc_view){0}, bytes, error);
}

static hc_status gather_bytes(hc_importer *importer, const char *name, hc_view bytes, hc_error *error)
{
    if (is_one_sketch(bytes)) {
        hc_status status = gather_one_sketch(importer, bytes, error);
        if (status == HC_BAD_INPUT)
            hc_error_prepend(error, "%s: ", hc_show_name(name).text);
        return status;
    }
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_memory_source_create(name, bytes, &source, error));
    return hc_importer_read_table(importer, source, error);
}

static hc_status read_whole(hc_source *source, hc_buffer *space, hc_view *bytes, hc_error *error)
{
    if (source->view)
        return source->view(source, 0, source->size, space, bytes, error);
    for (size_t got = PIPE_READ_SIZE; got == PIPE_READ_SIZE; space->size += got) {
        HC_TRY(hc_buffer_reserve(space, space->size + PIPE_READ_SIZE, error));
        HC_TRY(source->read(source, space->data + space->size, PIPE_READ_SIZE, &got, error));
    }
    *bytes = hc_buffer_view(space);
    return HC_OK;
}

static hc_status gather_source(hc_importer *importer, hc_source *source, hc_error *error)
{
    HC_SCOPED(hc_buffer) space = {0};
    hc_view bytes;
    if (source->view && source->size > TELLING_SIZE) {
        HC_TRY(source->view(source, 0, TELLING_SIZE, &space, &bytes, error));
        if (!is_one_sketch(bytes))
            return hc_importer_read_table(importer, source, error);
    }
    HC_TRY(read_whole(source, &space, &bytes, error));
    return gather_bytes(importer, source->name, bytes, error);
}

static hc_status gather_file(hc_importer *importer, const hc_listed_file *file, hc_error *error)
{
    HC_OWNED(hc_source) source = NULL;
    HC_TRY(hc_listed_file_open(file, importer->options->may_map, &source, error));
    return gather_source(importer, source, error);
}

/* The folders that the user spelled out in an input are no part of the table, unless the inputs differ in them. */
static const char *path_below(const char *const *inputs, size_t input_count, const hc_listed_file *file)
{
    size_t least = strlen(file->path);
    for (const char *const *input = inputs; input < inputs + input_count; input++) {
        size_t shared = 0;
        while ((*input)[shared] && (*input)[shared] == file->path[shared])
            shared++;
        bool is_whole_name = !(*input)[shared] && (!file->path[shared] || file->path[shared] == '/');
        while (!is_whole_name && shared && file->path[shared - 1] != '/')
            shared--;
        least = HC_MIN(least, shared);
    }
    return file->found || input_count > 1 ? file->path + least : "";
}

static hc_status gather_files(hc_importer *importer, const char *const *inputs, size_t input_count, hc_error *error)
{
    HC_SCOPED(hc_listing) listing = {0};
    hc_listing_options how = hc_options_for_listing(importer->options);
    HC_TRY(hc_listing_search(inputs, input_count, &how, &listing, error));
    importer->privacy = hc_listing_privacy(&listing);
    for (size_t i = 0; i < listing.count; i++) {
        const hc_listed_file *file = &listing.files[i];
        HC_TRY(hc_partitions_of_file(path_below(inputs, input_count, file), &importer->folders, error));
        HC_TRY(gather_file(importer, file, error));
    }
    if (!importer->count)
        return fail_no_sketch(listing.files[0].path, error);
    return HC_OK;
}

/* Files, or else bytes. */
typedef struct {
    const char *const *inputs;
    size_t input_count;
    hc_view bytes;
} import_request;

static hc_status import_with(hc_importer *importer, import_request request, hc_sketches **sketches, hc_error *error)
{
    static const char bytes_name[] = "sketch bytes";
    HC_TRY(request.input_count ? gather_files(importer, request.inputs, request.input_count, error)
                               : gather_bytes(importer, bytes_name, request.bytes, error));
    if (!importer->count)
        return fail_no_sketch(bytes_name, error);
    hc_sketches_layout layout = {.values_unknown = true,
                                 .privacy = importer->privacy,
                                 .columns = &importer->columns,
                                 .keys = &importer->keys,
                                 .account = importer->options->account,
                                 .threads = importer->thread_count,
                                 .memory = hc_options_memory(importer->options)};
    HC_TRY(choose_shape(importer, &layout.shape, error));
    HC_TRY(hc_sketches_create(&layout, sketches, error));
    return merge_waiting(importer, *sketches, error);
}

static hc_status import(import_request request, const char *system, const hc_options *options, hc_sketches **sketches,
                        hc_error *error)
{
    *sketches = NULL;
    hc_importer importer;
    hc_status status = hc_importer_start(&importer, hc_options_or_defaults(options), error);
    hc_warnings warnings;
    importer.warner = hc_warnings_start(&warnings, importer.options);
    if (status == HC_OK)
        status = hc_parse_system(system, &importer.profile, error);
    if (status == HC_OK)
        status = import_with(&importer, request, sketches, error);
    hc_importer_free(&importer);
    if (status != HC_OK) {
        hc_sketches_destroy(*sketches);
        *sketches = NULL;
    }
    return status;
}

hc_status hc_import(const char *const *inputs, size_t input_count, const char *system, const hc_options *options,
                    hc_sketches **sketches, hc_error *error)
{
    *sketches = NULL;
    if (!input_count)
        return hc_fail(error, HC_BAD_USAGE, "no input is named");
    return import((import_request){.inputs = inputs, .input_count = input_count}, system, options, sketches, error);
}

hc_status hc_import_bytes(const void *bytes, size_t size, const char *system, const hc_options *options,
                          hc_sketches **sketches, hc_error *error)
{
    return import((import_request){.bytes = {bytes, size}}, system, options, sketches, error);
}
