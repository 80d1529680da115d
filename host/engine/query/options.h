/* query/ parses options, keys, conditions and times once, to be bound to each file's types later.
 *
 * The settings of a run, parsed from the names and values that the command and the bindings pass on. */
#ifndef HC_ENGINE_QUERY_OPTIONS_H
#define HC_ENGINE_QUERY_OPTIONS_H

#include "base/text/text.h"
#include "input/listed_file.h"
#include "input/reader.h"
#include "sketch/sketch.h"

/* A number that the user has not given. */
#define HC_UNSET UINT64_MAX

typedef enum {
    HC_BACKEND_AUTO,
    HC_BACKEND_CPU,
    HC_BACKEND_CUDA,
    HC_BACKEND_OPENCL
} hc_backend_choice;

typedef enum {
    HC_SWEEP_NONE,
    HC_SWEEP_PRECISION,
    HC_SWEEP_BLOCK_SIZE,
    HC_SWEEP_CHUNK_SIZE,
    HC_SWEEP_HASH,
    HC_SWEEP_ATOMICS,
    HC_SWEEP_GROUPS
} hc_sweep;

/* Numbers and choices are all uint64_t, and texts are lists, so that one table can set them. */
struct hc_options {
    hc_names columns;
    hc_names tuples; /* each as typed: "a,b" */
    bool all_columns;
    hc_names by;
    bool all_keys;
    hc_names where;
    hc_names window;
    hc_names time_zone; /* one, or none */
    hc_names data_zone; /* the same */
    hc_names time_formats;
    char decimal_mark; /* or 0 */
    bool allow_rounded;
    uint64_t missing_as_null;
    bool subtotals;
    bool cube;
    bool wide;
    bool replace;
    bool keep_gone;

    uint64_t kind; /* this and the next four may be HC_UNSET */
    uint64_t precision;
    uint64_t seed;
    uint64_t profile;
    uint64_t id_rule;
    double wanted_error; /* or 0 */
    uint64_t text_as;
    uint64_t estimator;
    bool allow_downgrade;
    bool allow_partial;
    hc_names join_as; /* one, or none */
    uint64_t sketch_as_hex;
    hc_names postgres_type;

    double morris_base;
    uint64_t morris_copies;
    uint64_t takes_median;
    uint64_t top; /* or HC_UNSET */

    uint64_t sweep;
    uint64_t bench_ids;                    /* or 0 */
    const struct hc_device_tuning *tuning; /* only hc_bench sets it */

    uint64_t backend;
    uint64_t device;  /* or HC_UNSET */
    uint64_t threads; /* or HC_UNSET */
    uint64_t chunk_size;
    uint64_t memory; /* or HC_UNSET */
    uint64_t isa;    /* or HC_UNSET */
    uint64_t shard_index;
    uint64_t shard_count;
    hc_account *account; /* of all that is made with these options or a copy; NULL in the defaults */
    hc_pool *pool;       /* only a sum sets it, so that it can take over groups; borrowed */
    bool saves_nothing;  /* only the command sets it, to spare the look at who may read the inputs */
    size_t cores;        /* the default for `threads`, which takes many system calls to look up; or 0 */
    bool may_map;
    const char *cohort_key; /* only hc_retention sets these two: its key of time, and the tests of it, which */
    hc_names cohort_tests;  /* it has taken out of `where` */
    bool columns_exist;     /* only hc_store sets it: other partitions have had them, so this one may lack some */

    hc_names excluded;
    bool as_files;
    uint64_t snapshot; /* or HC_UNSET */

    char delimiter;
    char escape;
    char quote;
    bool no_quote;
    char comment;
    bool no_header;
    bool keep_rows;
    bool keep_null_words;
    uint64_t skip_bad_rows;
    uint64_t skip_rows;
    uint64_t skip_footer;
    hc_names names;
    hc_names null_texts;
    hc_names encoding;

    hc_progress_callback *on_progress;
    void *progress_context;
    hc_warning_callback *on_warning;
    void *warning_context;
};

/* Who does the work, and in how much memory. It borrows what it points to. */
typedef struct {
    hc_backend_choice backend;
    uint64_t device; /* or HC_UNSET */
    const struct hc_device_tuning *tuning;
    hc_isa isa;
    hc_id_rule id_rule;
    size_t threads;
    size_t chunk_size;
    uint64_t memory;
    hc_account *account;
    hc_pool *pool;
} hc_resources;

/* For a public function, whose options may be NULL. */
const hc_options *hc_options_or_defaults(const hc_options *options);

const char *hc_profile_name(hc_hash_profile profile);
const char *hc_id_rule_name(hc_id_rule rule);

/* The settings with their defaults filled in. The shape has no budget yet. */
hc_status hc_options_shape(const hc_options *options, hc_shape *shape, hc_error *error);
hc_identifier hc_options_identifier(const hc_options *options);
hc_read_options hc_options_for_reading(const hc_options *options, hc_warner warner);
/* It has no filter, and its warnings go straight to the callback. */
hc_listing_options hc_options_for_listing(const hc_options *options);
hc_resources hc_options_resources(const hc_options *options);
hc_isa hc_options_isa(const hc_options *options);
size_t hc_options_threads(const hc_options *options);
uint64_t hc_options_memory(const hc_options *options);

#endif
