#include "engine/query/options.h"

#include <stdlib.h>

#include "base/machine.h"
#include "engine/query/options/table.h"
#include "sketch/interchange/profile.h"

/* A thread's buffers take some megabytes, which must fit in the quarter that --memory allows on top. */
enum {
    THREADS_IN_ANY_MEMORY = 2,
    MEMORY_PER_THREAD = 48 << 20
};

static const hc_options defaults = {
    .kind = HC_UNSET,
    .precision = HC_UNSET,
    .seed = HC_UNSET,
    .profile = HC_UNSET,
    .id_rule = HC_UNSET,
    .top = HC_UNSET,
    .device = HC_UNSET,
    .threads = HC_UNSET,
    .memory = HC_UNSET,
    .isa = HC_UNSET,
    .snapshot = HC_UNSET,
};

const char *hc_version(void)
{
    return HC_VERSION;
}

hc_status hc_options_create(hc_options **options, hc_error *error)
{
    HC_TRY_ALLOC(*options = malloc(sizeof **options), error);
    **options = defaults;
    (*options)->cores = hc_default_threads();
    (*options)->account = hc_account_create();
    if ((*options)->account)
        return HC_OK;
    free(*options);
    *options = NULL;
    return hc_fail_no_memory(error);
}

hc_status hc_options_set(hc_options *options, const char *name, const char *value, hc_error *error)
{
    const hc_option *option = hc_find_option(name);
    if (!option)
        return hc_fail(error, HC_BAD_USAGE, "there is no option '%s'", hc_show_name(name).text);
    if (!option->type->parse != !value)
        return hc_fail(error, HC_BAD_USAGE, "--%s %s", name, value ? "takes no value" : "needs a value");
    void *field = (char *)options + option->offset;
    if (value)
        return option->type->parse(option, value, field, error);
    *(bool *)field = true;
    return HC_OK;
}

void hc_options_on_progress(hc_options *options, hc_progress_callback *callback, void *context)
{
    options->on_progress = callback;
    options->progress_context = context;
}

void hc_options_on_warning(hc_options *options, hc_warning_callback *callback, void *context)
{
    options->on_warning = callback;
    options->warning_context = context;
}

void hc_options_allow_mapping(hc_options *options)
{
    options->may_map = true;
}

void hc_options_destroy(hc_options *options)
{
    if (!options)
        return;
    for (const hc_option *each = hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (each->type && each->type->holds_names)
            hc_names_free((hc_names *)((char *)options + each->offset));
    hc_account_release(options->account);
    free(options);
}

const hc_options *hc_options_or_defaults(const hc_options *options)
{
    return options ? options : &defaults;
}

static uint64_t given_or(uint64_t value, uint64_t fallback)
{
    return value == HC_UNSET ? fallback : value;
}

hc_status hc_options_shape(const hc_options *options, hc_shape *shape, hc_error *error)
{
    hc_kind kind = (hc_kind)given_or(options->kind, HC_KIND_HLL);
    const hc_kind_facts *facts = hc_kind_facts_of(kind);
    *shape = (hc_shape){.kind = kind,
                        .precision = (unsigned)given_or(options->precision, facts->default_precision),
                        .profile = (hc_hash_profile)given_or(options->profile, HC_HASH_PHILOX),
                        .seed = (uint32_t)given_or(options->seed, 0)};
    if (shape->profile == HC_HASH_BIGQUERY && kind == HC_KIND_HLL)
        shape->precision = (unsigned)given_or(options->precision, HC_BIGQUERY_DEFAULT_PRECISION);
    if (kind == HC_KIND_EXACT && options->precision != HC_UNSET)
        return hc_fail(error, HC_BAD_USAGE, "--sketch exact has no precision: leave out -p");
    if (options->wanted_error > 0 && options->precision != HC_UNSET)
        return hc_fail(error, HC_BAD_USAGE, "-p and --error both set the size: give one of them");
    if (options->wanted_error > 0)
        HC_TRY(hc_precision_for_error(kind, options->wanted_error, &shape->precision, error));
    if (options->wanted_error > 0 && shape->profile == HC_HASH_BIGQUERY)
        shape->precision = HC_MAX(shape->precision, HC_BIGQUERY_LEAST_PRECISION);
    if (shape->precision < facts->least_precision || shape->precision > facts->most_precision)
        return hc_fail(error, HC_BAD_USAGE, "-p cannot be %u: %s takes from %u to %u", shape->precision, facts->name,
                       facts->least_precision, facts->most_precision);
    return HC_OK;
}

hc_identifier hc_options_identifier(const hc_options *options)
{
    return (hc_identifier){.rule = (hc_id_rule)given_or(options->id_rule, HC_ID_AUTO),
                           .profile = (hc_hash_profile)given_or(options->profile, HC_HASH_PHILOX),
                           .text_as = (hc_text_as)options->text_as,
                           .isa = hc_options_isa(options),
                           .refuses_rounded = !options->allow_rounded && !options->all_columns};
}

hc_read_options hc_options_for_reading(const hc_options *options, hc_warner warner)
{
    return (hc_read_options){.isa = hc_options_isa(options),
                             .threads = hc_options_threads(options),
                             .chunk_size = options->chunk_size,
                             .shard_index = options->shard_index,
                             .shard_count = options->shard_count,
                             .warner = warner,
                             .lender = {options->memory == HC_UNSET ? NULL : options->account, options->memory},
                             .wanted = &options->columns,
                             .delimiter = options->delimiter,
                             .escape = options->escape,
                             .quote = options->quote,
                             .no_quote = options->no_quote,
                             .comment = options->comment,
                             .no_header = options->no_header,
                             .keep_rows = options->keep_rows,
                             .keep_null_words = options->keep_null_words,
                             .skip_bad_rows = options->skip_bad_rows != 0,
                             .skip_rows = options->skip_rows,
                             .skip_footer = options->skip_footer,
                             .names = (const char *const *)options->names.items,
                             .name_count = options->names.count,
                             .null_texts = (const char *const *)options->null_texts.items,
                             .null_text_count = options->null_texts.count,
                             .encoding = options->encoding.count ? options->encoding.items[0] : NULL};
}

hc_listing_options hc_options_for_listing(const hc_options *options)
{
    return (hc_listing_options){.excluded = options->excluded,
                                .as_files = options->as_files,
                                .threads = hc_options_threads(options),
                                .memory = given_or(options->memory, 0),
                                .has_snapshot = options->snapshot != HC_UNSET,
                                .snapshot = (int64_t)options->snapshot};
}

hc_resources hc_options_resources(const hc_options *options)
{
    return (hc_resources){(hc_backend_choice)options->backend,
                          options->device,
                          options->tuning,
                          hc_options_isa(options),
                          hc_options_identifier(options).rule,
                          hc_options_threads(options),
                          options->chunk_size,
                          hc_options_memory(options),
                          options->account,
                          options->pool};
}

hc_isa hc_options_isa(const hc_options *options)
{
    return (hc_isa)given_or(options->isa, hc_best_isa());
}

size_t hc_options_threads(const hc_options *options)
{
    size_t wanted = options->threads != HC_UNSET ? options->threads
                    : options->cores             ? options->cores
                                                 : hc_default_threads();
    /* The default limit takes system calls to look up, and no machine has so little memory for a few threads. */
    if (wanted <= THREADS_IN_ANY_MEMORY)
        return wanted;
    return HC_MIN(wanted, THREADS_IN_ANY_MEMORY + hc_options_memory(options) / MEMORY_PER_THREAD);
}

uint64_t hc_options_memory(const hc_options *options)
{
    return options->memory == HC_UNSET ? hc_default_memory_limit() : options->memory;
}
