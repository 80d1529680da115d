/* Leaves out the folders and files in which no row can pass --where, by their keys, their paths or a table's log. */
#include "engine/scan/scan.h"

#include <stdlib.h>

#include "engine/query/functions/constants.h"
#include "engine/scan/filter/row_test.h"
#include "engine/scan/survey.h"

typedef struct {
    const hc_plan *plan;
    hc_row_test *test;
    hc_names tested;   /* the columns that the filter reads, within calls too */
    hc_bounds *bounds; /* for each of the filter's expressions */
    hc_constants constants;
    const hc_expression *filename; /* if the filter reads it */
    hc_partitions partitions;
    hc_names doubled_keys; /* which are the files' columns too, so that a row may differ from its folder */
    hc_buffer path;
} pruner;

static bool is_one_value(const hc_bounds *bounds)
{
    hc_type type = bounds->least.type;
    return bounds->no_nulls && bounds->least.count && bounds->greatest.count && !hc_type_is_real(type) &&
           hc_view_equals(hc_bytes_at(&bounds->least, 0), hc_bytes_at(&bounds->greatest, 0));
}

/* What is known of some columns. */
typedef struct {
    const hc_view *names;
    const hc_bounds *bounds;
    size_t count;
} known_columns;

static hc_bounds bounds_of_column(const hc_expression *column, known_columns known)
{
    size_t at;
    return hc_match_name(column->value, known.names, known.count, &at) == 1 ? known.bounds[at] : (hc_bounds){0};
}

/* A value that cannot be compared rules nothing out: it is reported when its rows are read. `path` may be NULL. */
static hc_status can_pass(pruner *self, known_columns known, const hc_view *path, bool *wanted, hc_error *error)
{
    const hc_plan *plan = self->plan;
    HC_TRY(hc_constants_reset(&self->constants, error));
    hc_folded *folded = self->constants.folded;
    for (size_t i = 0; i < plan->expressions.count; i++) {
        const hc_expression *expression = plan->expressions.items[i];
        hc_bounds bounds = expression->kind == HC_COLUMN ? bounds_of_column(expression, known) : (hc_bounds){0};
        if (path && expression->function == &hc_filename_function)
            bounds = hc_bounds_of_constant((hc_values){HC_TYPE_TEXT, (const uint8_t *)path, 1});
        if (is_one_value(&bounds))
            folded[i].value = bounds.least;
        folded[i].is_known |= bounds.only_nulls || is_one_value(&bounds);
    }
    for (size_t i = 0; i < plan->filter.columns.count; i++) {
        const hc_expression *tested = plan->filter.expressions[i];
        HC_TRY(hc_constants_fold(&self->constants, tested, false, error));
        self->bounds[i] = tested->kind == HC_COLUMN         ? bounds_of_column(tested, known)
                          : folded[tested->number].is_known ? hc_bounds_of_constant(folded[tested->number].value)
                                                            : (hc_bounds){0};
    }
    hc_verdict verdict;
    HC_TRY(hc_row_test_judge(self->test, self->bounds, &verdict, error));
    *wanted = verdict != HC_FAILS;
    return HC_OK;
}

/* Under --null, a table's statistics say nothing of which rows are null. */
static hc_status wants_rows(void *context, const hc_view *names, const hc_bounds *bounds, size_t count, bool *wanted,
                            hc_error *error)
{
    pruner *self = context;
    return can_pass(self, (known_columns){names, bounds, self->plan->reading.null_text_count ? 0 : count}, NULL, wanted,
                    error);
}

static hc_status wants_keys(pruner *self, const hc_view *path, bool *wanted, hc_error *error)
{
    const hc_partitions *partitions = &self->partitions;
    hc_bounds bounds[HC_MOST_PARTITIONS];
    for (size_t i = 0; i < partitions->count; i++) {
        const hc_view *value = &partitions->values[i];
        HC_TRY(hc_refuse_bare_word(&self->plan->expressions, partitions->names[i], error));
        bounds[i] = hc_bounds_of_constant(
            (hc_values){HC_TYPE_TEXT, (const uint8_t *)value, !hc_folder_value_is_null(&self->plan->reading, *value)});
        if (hc_names_match(&self->doubled_keys, partitions->names[i], &(size_t){0}))
            bounds[i] = (hc_bounds){0};
    }
    return can_pass(self, (known_columns){partitions->names, bounds, partitions->count}, path, wanted, error);
}

static hc_status wants_folder(void *context, hc_view folder, bool *wanted, hc_error *error)
{
    pruner *self = context;
    HC_TRY(hc_partitions_of_folder(folder, &self->partitions, error));
    return wants_keys(self, NULL, wanted, error);
}

static hc_status wants_file(pruner *self, const hc_listed_file *file, bool *wanted, hc_error *error)
{
    self->path.size = 0;
    HC_TRY(hc_buffer_append(&self->path, file->path, strlen(file->path), error));
    hc_view padded[1 + HC_PADDING / sizeof(hc_view)] = {hc_buffer_view(&self->path)};
    HC_TRY(hc_partitions_of_file(file->table ? "" : file->path, &self->partitions, error));
    return wants_keys(self, padded, wanted, error);
}

/* After a failure the file stays, and the scan meets the same. Standard input has another name once it is open. */
static bool is_ruled_out(const void *context, const hc_listed_file *file)
{
    hc_error ignored;
    bool wanted;
    return strcmp(file->path, "-") != 0 && wants_file((pruner *)context, file, &wanted, &ignored) == HC_OK && !wanted;
}

static hc_status start(pruner *self, hc_error *error)
{
    const hc_plan *plan = self->plan;
    for (size_t i = 0; i < plan->expressions.count; i++) {
        const hc_expression *expression = plan->expressions.items[i];
        if (expression->kind == HC_COLUMN && hc_condition_reads(&plan->filter, expression))
            HC_TRY(hc_names_add(&self->tested, expression->value, error));
        if (expression->function == &hc_filename_function && hc_condition_reads(&plan->filter, expression))
            self->filename = expression;
    }
    HC_TRY_ALLOC(self->bounds = calloc(plan->filter.columns.count, sizeof *self->bounds), error);
    return hc_row_test_create(&plan->filter, plan->reading.isa, &self->test, error);
}

/* Wants one folder at each depth, which is enough to come upon a file. */
static hc_status wants_first_folder(void *context, hc_view folder, bool *wanted, hc_error *error)
{
    hc_buffer *deepest = context;
    *wanted = hc_view_starts_with(folder, hc_buffer_view(deepest));
    if (!*wanted)
        return HC_OK;
    deepest->size = 0;
    return hc_buffer_append(deepest, folder.data, folder.size, error);
}

/* When every folder is ruled out, only a file can tell that a key is a column too, or that home is one in
 * `country = home`. */
static hc_status look_at_any_file(pruner *self, const char *const *inputs, size_t input_count, hc_listing_options how,
                                  hc_error *error)
{
    HC_SCOPED(hc_buffer) deepest = {0};
    HC_SCOPED(hc_listing) sample = {0};
    hc_error ignored;
    how.filter = &(hc_folder_filter){.wants = wants_first_folder, .context = &deepest};
    bool has_file = hc_listing_search(inputs, input_count, &how, &sample, &ignored) == HC_OK &&
                    hc_drop_companions(&sample, self->plan, &ignored) == HC_OK && sample.count;
    HC_OWNED(hc_open_input) input = has_file ? hc_look_into(sample.files, self->plan) : NULL;
    if (input)
        HC_TRY(hc_refuse_bare_words(input, sample.files, self->plan, error));
    return hc_survey_doubled_keys(&sample, self->plan, &self->doubled_keys, error);
}

/* `*listed` is the number of files before those are dropped that their own paths rule out. */
static hc_status list_once(pruner *self, const char *const *inputs, size_t input_count, hc_listing *listing,
                           size_t *listed, hc_error *error)
{
    hc_folder_filter filter = {wants_folder, self, wants_rows, &self->tested};
    hc_listing_options how = self->plan->listing;
    how.of_rows = true;
    how.filter = self->test ? &filter : NULL;
    HC_TRY(hc_listing_search(inputs, input_count, &how, listing, error));
    HC_TRY(hc_drop_companions(listing, self->plan, error));
    *listed = listing->count;
    if (self->filename)
        hc_listing_drop(listing, 0, is_ruled_out, self);
    listing->filtered |= listing->count < *listed;
    if (!listing->filtered)
        return HC_OK;
    return listing->count || listing->tables.count
               ? hc_survey_doubled_keys(listing, self->plan, &self->doubled_keys, error)
               : look_at_any_file(self, inputs, input_count, how, error);
}

static hc_status list(pruner *self, const char *const *inputs, size_t input_count, hc_listing *listing, hc_error *error)
{
    const hc_plan *plan = self->plan;
    size_t listed;
    size_t doubled;
    do {
        doubled = self->doubled_keys.count;
        hc_listing_free(listing);
        HC_TRY(list_once(self, inputs, input_count, listing, &listed, error));
    } while (self->doubled_keys.count > doubled);
    HC_TRY(hc_names_add_all(&listing->doubled_keys, &self->doubled_keys, error));
    listing->found_no_file = !listing->count;
    if (listing->count || !listing->filtered)
        return HC_OK;
    hc_warn(&plan->reading.warner, "nothing passes", "no %s passes --where",
            listing->tables.count ? "folder or file of a table"
            : listed              ? "file's name"
                                  : "key=value folder");
    return HC_OK;
}

hc_status hc_list_planned_inputs(const char *const *inputs, size_t input_count, const hc_plan *plan,
                                 hc_listing *listing, hc_error *error)
{
    pruner self = {.plan = plan, .constants = {.expressions = &plan->expressions, .identifier = plan->identifier}};
    *listing = (hc_listing){0};
    hc_status status = plan->filter.root ? start(&self, error) : HC_OK;
    if (status == HC_OK)
        status = list(&self, inputs, input_count, listing, error);
    if (status != HC_OK)
        hc_listing_free(listing);
    hc_row_test_destroy(self.test);
    hc_names_free(&self.tested);
    hc_names_free(&self.doubled_keys);
    free(self.bounds);
    hc_constants_free(&self.constants);
    hc_partitions_free(&self.partitions);
    hc_buffer_free(&self.path);
    return status;
}

hc_status hc_list_inputs(const char *const *inputs, size_t input_count, const hc_options *options, hc_listing *listing,
                         hc_error *error)
{
    HC_OWNED(hc_plan) plan = NULL;
    HC_TRY(hc_plan_create(options, &plan, error));
    return hc_list_planned_inputs(inputs, input_count, plan, listing, error);
}
