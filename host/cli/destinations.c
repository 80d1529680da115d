/* The places that -o and --plot name are checked before any work, so that a long scan does not end in a refusal. */
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "engine/store/save.h"
#include "input/listing/listing.h"

typedef enum {
    FOR_SKETCHES,
    FOR_RESULT,
    FOR_PLOT
} purpose;

static bool has_extension(const char *path, const char *wanted)
{
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, wanted) == 0;
}

static hc_status fail_to_replace(const char *path, const char *reason, hc_error *error)
{
    return hc_fail(error, HC_IO_FAILED, "%s: %s, so it is not replaced\n  Choose another name", hc_show_name(path).text,
                   reason);
}

/* `-o visits.tsv` is a slip that would destroy an export. */
static hc_status refuse_all_but_sketches(const char *path, hc_error *error)
{
    if (has_extension(path, ".hcs"))
        return HC_OK;
    hc_sketches *old;
    hc_options any_shard = *hc_options_or_defaults(NULL);
    any_shard.allow_partial = true;
    hc_status status = hc_sketches_load(&path, 1, &any_shard, &old, error);
    hc_sketches_destroy(old);
    return status == HC_BAD_INPUT ? fail_to_replace(path, "it is not a sketch file", error) : status;
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* An input that cannot be listed is reported later, when it is read. */
static bool holds_file(const char *input, const hc_options *options, const struct stat *wanted)
{
    struct stat found;
    if (strcmp(input, "-") == 0)
        return fstat(STDIN_FILENO, &found) == 0 && is_same_file(&found, wanted);
    if (stat(input, &found) == 0 && !S_ISDIR(found.st_mode))
        return is_same_file(&found, wanted);
    hc_listing_options how = hc_options_for_listing(options);
    hc_listing listing;
    hc_error ignored;
    if (strstr(input, "://") || hc_listing_search(&input, 1, &how, &listing, &ignored) != HC_OK)
        return false;
    bool holds = false;
    for (size_t i = 0; i < listing.count && !holds; i++)
        holds = stat(listing.files[i].path, &found) == 0 && is_same_file(&found, wanted);
    hc_listing_free(&listing);
    return holds;
}

static hc_status refuse_inputs(const invocation *call, const char *path, const struct stat *old, hc_error *error)
{
    hc_options quiet = *call->options;
    quiet.on_warning = NULL;
    for (size_t i = 0; i < call->operand_count; i++) {
        /* A set may be named as INPUT:COLUMN. */
        const char *colon = hc_input_may_exist(call->operands[i]) ? NULL : strrchr(call->operands[i], ':');
        char *input =
            HC_TRY_ALLOC(strndup(call->operands[i], colon ? (size_t)(colon - call->operands[i]) : SIZE_MAX), error);
        bool is_input = holds_file(input, &quiet, old);
        free(input);
        if (is_input)
            return fail_to_replace(path, "it is one of the inputs", error);
    }
    return HC_OK;
}

static hc_status check_folder_of(const char *path, hc_error *error)
{
    char *real = HC_TRY_ALLOC(hc_follow_links(path), error);
    hc_status status = access(dirname(real), W_OK) == 0 ? HC_OK : hc_fail_errno(error, path, "write");
    free(real);
    return status;
}

static hc_status check_place(const invocation *call, const char *path, purpose use, hc_error *error)
{
    if (use != FOR_PLOT && hc_is_on_s3(path))
        return use == FOR_RESULT ? hc_check_result_file(path, error) : HC_OK;
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (!*path || strcmp(path, "-") == 0 || strstr(path, "://") || (exists && S_ISDIR(old.st_mode)))
        return hc_fail(error, HC_BAD_USAGE,
                       use == FOR_PLOT ? "--plot takes the name of a local file"
                                       : "-o takes the name of a local file, or an s3:// URL");
    /* A rename would replace even a file that its owner has made read-only. */
    if (exists && access(path, W_OK) != 0)
        return hc_fail_errno(error, path, "write");
    if (exists && !S_ISREG(old.st_mode))
        return HC_OK;
    HC_TRY(check_folder_of(path, error));
    if (exists && use == FOR_RESULT) {
        HC_TRY(refuse_inputs(call, path, &old, error));
        return hc_check_result_file(path, error);
    }
    if (!exists || !old.st_size)
        return HC_OK;
    if (use == FOR_SKETCHES)
        return refuse_all_but_sketches(path, error);
    return has_extension(path, ".svg") ? HC_OK : fail_to_replace(path, "it is not named .svg", error);
}

static void warn_of_misleading_name(invocation *call, const char *path)
{
    static const char *const extensions[] = {".tsv",  ".txt", ".ndjson", ".pq",  ".xlsx", ".xls",
                                             ".html", ".svg", ".gz",     ".zst", ".arrow"};
    for (size_t i = 0; i < HC_LENGTH(extensions) && !flag_value(call, "quiet"); i++)
        if (has_extension(path, extensions[i])) {
            hc_error warning;
            hc_error_set(&warning,
                         "%s: -o saves a sketch file under this name\n"
                         "  For the result, end the name in .parquet, .csv, .json or .jsonl",
                         hc_show_name(path).text);
            progress_print_above(&call->progress, "headcount: warning: ", warning.message);
        }
}

hc_status add_destination(const command *chosen, const char *path, invocation *call, hc_error *error)
{
    if (hc_output_format_of_path(path)) {
        if (call->result_path_count == MOST_RESULT_FILES)
            return hc_fail(error, HC_BAD_USAGE, "-o takes at most %d results", MOST_RESULT_FILES);
        call->result_paths[call->result_path_count++] = path;
        return HC_OK;
    }
    if (!chosen->saves_sketches)
        return hc_fail(error, HC_BAD_USAGE,
                       "%s: %s saves no sketches, so the name must end in .parquet, .csv, .json or .jsonl",
                       hc_show_name(path).text, chosen->name);
    if (call->sketch_path)
        return hc_fail(error, HC_BAD_USAGE, "-o names two sketch files, %s and %s, and takes only one",
                       hc_show_name(call->sketch_path).text, hc_show_name(path).text);
    call->sketch_path = path;
    return HC_OK;
}

hc_status check_output(invocation *call, hc_error *error)
{
    /* The next file that is opened would take its place. */
    if (fcntl(STDOUT_FILENO, F_GETFD) < 0)
        return hc_fail_errno(error, "standard output", "write");
    if (!call->result_path_count)
        HC_TRY(hc_output_format_check(call->format, STDOUT_FILENO, error));
    const char *plot = flag_value(call, "plot");
    bool clashes = plot && call->sketch_path && strcmp(plot, call->sketch_path) == 0;
    for (size_t i = 0; plot && i < call->result_path_count; i++)
        clashes |= strcmp(plot, call->result_paths[i]) == 0;
    if (clashes)
        return hc_fail(error, HC_BAD_USAGE, "-o and --plot name the same file");
    if (plot)
        HC_TRY(check_place(call, plot, FOR_PLOT, error));
    for (size_t i = 0; i < call->result_path_count; i++)
        HC_TRY(check_place(call, call->result_paths[i], FOR_RESULT, error));
    if (call->sketch_path) {
        HC_TRY(check_place(call, call->sketch_path, FOR_SKETCHES, error));
        warn_of_misleading_name(call, call->sketch_path);
    }
    return HC_OK;
}
