/* headcount: count distinct IDs in Parquet, CSV and JSON files, in Delta and Iceberg tables, and in Arrow data.
 *
 * A function that can fail returns an hc_status and explains a failure in the caller's hc_error. The library
 * never prints or exits. Objects may move between threads; several threads may share one in calls that take it as
 * const. A pointer may be NULL only where that is said, and in every _destroy. */
#ifndef HEADCOUNT_H
#define HEADCOUNT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HC_API __attribute__((visibility("default")))

/* Later releases may add codes: treat any but HC_OK as a failure. */
typedef enum {
    HC_OK = 0,
    HC_BAD_USAGE = 1,     /* an option or argument is wrong, whatever the input holds */
    HC_BAD_INPUT = 2,     /* the data is damaged, ambiguous, or does not fit the request */
    HC_IO_FAILED = 3,     /* a read or a write failed */
    HC_DEVICE_FAILED = 4, /* a CUDA or OpenCL device is missing, full or lost */
    HC_OUT_OF_MEMORY = 5, /* the "memory" option, or the machine's memory, is used up */
    HC_CANCELLED = 6      /* the progress callback asked to stop */
} hc_status;

/* The place and the cause, then perhaps a second line of advice. Control codes from the data are escaped. */
typedef struct {
    char message[2048];
} hc_error;

HC_API const char *hc_version(void);

/* Options
 *
 * They have the names and the values of the command's long flags: ("column", "user_id"), ("precision", "16").
 * Setting a repeatable one adds to it; a switch takes the value NULL. Every function below accepts NULL for the
 * defaults, and ignores the options that do not concern it. */

typedef struct hc_options hc_options;

/* Called on the caller's thread about ten times a second; the total is 0 when unknown. Return false to cancel. */
typedef bool hc_progress_callback(void *context, uint64_t bytes_done, uint64_t bytes_total);
/* Called on any thread, one call at a time. */
typedef void hc_warning_callback(void *context, const char *message);

HC_API hc_status hc_options_create(hc_options **options, hc_error *error);
HC_API hc_status hc_options_set(hc_options *options, const char *name, const char *value, hc_error *error);
HC_API void hc_options_on_progress(hc_options *options, hc_progress_callback *callback, void *context);
HC_API void hc_options_on_warning(hc_options *options, hc_warning_callback *callback, void *context);
HC_API void hc_options_destroy(hc_options *options);

/* Mapping files is faster than reading them, but raises SIGBUS if one shrinks. Only for a program that handles
 * that signal; its handler may call hc_mapped_file() for the name of the file that its thread was reading. */
HC_API void hc_options_allow_mapping(hc_options *options);
HC_API const char *hc_mapped_file(void);

/* Tables
 *
 * Every result is a table. Its fields have the names of the command's JSON output, with a dot for nesting
 * ("group.country"). Later releases may add fields, so find them by name. A key reads as text, its label, except
 * through Arrow and in Parquet. */

typedef struct hc_table hc_table;

/* Later releases may add types, for new fields. */
typedef enum {
    HC_FIELD_TEXT = 0,
    HC_FIELD_COUNT = 1,
    HC_FIELD_REAL = 2,
    HC_FIELD_BOOLEAN = 3
} hc_field_type;

HC_API size_t hc_table_rows(const hc_table *table);
HC_API size_t hc_table_fields(const hc_table *table);
HC_API const char *hc_table_field_name(const hc_table *table, size_t field);
HC_API hc_field_type hc_table_field_type(const hc_table *table, size_t field);
/* SIZE_MAX if there is no such field. A cell outside the table is null. */
HC_API size_t hc_table_find(const hc_table *table, const char *name);
HC_API bool hc_table_is_null(const hc_table *table, size_t row, size_t field);
/* A null, or a cell of another type, reads as 0 or NULL. A text ends in a zero byte that `size` (which may be NULL)
 * leaves out, and may hold any bytes. */
HC_API uint64_t hc_table_count(const hc_table *table, size_t row, size_t field);
HC_API double hc_table_real(const hc_table *table, size_t row, size_t field);
HC_API bool hc_table_boolean(const hc_table *table, size_t row, size_t field);
HC_API const char *hc_table_text(const hc_table *table, size_t row, size_t field, size_t *size);
/* Lends the columns to a stream of Arrow's C stream interface, under CSV's headings, and with the keys in their types.
 * The stream and its arrays may outlive the table. */
struct ArrowArrayStream;
HC_API hc_status hc_table_to_arrow(const hc_table *table, struct ArrowArrayStream *stream, hc_error *error);
/* Writes to an open file. `format` is a value of the command's --format, such as "csv" or "parquet". */
HC_API hc_status hc_table_write(const hc_table *table, const char *format, int descriptor, hc_error *error);
/* In the format that the name ends in: .parquet, .csv, .json or .jsonl. Replaces the file whole or not at all, and only
 * if it is empty or has a result's fields. */
HC_API hc_status hc_table_save(const hc_table *table, const char *path, hc_error *error);
HC_API void hc_table_destroy(hc_table *table);

/* Sketches: one for each counted column and group. This is what a .hcs file holds. */

typedef struct hc_sketches hc_sketches;

/* Reads files, folders, globs and URLs. `stats` may be NULL; otherwise it gets a table of one row. */
HC_API hc_status hc_count(const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_sketches **sketches, hc_table **stats, hc_error *error);
/* Like hc_count, for a stream of Arrow's C stream interface. The stream is released, also after a failure; until then
 * any of the library's threads may call it, one at a time. */
HC_API hc_status hc_count_arrow(struct ArrowArrayStream *stream, const hc_options *options, hc_sketches **sketches,
                                hc_table **stats, hc_error *error);
/* The same for Arrow's C device stream interface. Data in CUDA memory is counted where it lies, after each batch's
 * event. Columns whose values are needed, such as keys, are copied to the host. Lists, runs and views are refused. */
struct ArrowDeviceArrayStream;
HC_API hc_status hc_count_arrow_device(struct ArrowDeviceArrayStream *stream, const hc_options *options,
                                       hc_sketches **sketches, hc_table **stats, hc_error *error);
/* Like hc_count, but reads only the files that the sketch file at `path` does not hold yet, and saves it again. */
HC_API hc_status hc_update(const char *path, const char *const *inputs, size_t input_count, const hc_options *options,
                           hc_sketches **sketches, hc_table **stats, hc_error *error);
/* Brings the store in `folder` up to date with the inputs, and gives all that it holds. `sketches` may be NULL, which
 * spares reading the parts that stay. Takes the options "replace" and "keep-gone". */
HC_API hc_status hc_store(const char *folder, const char *const *inputs, size_t input_count, const hc_options *options,
                          hc_sketches **sketches, hc_table **stats, hc_error *error);
/* Drops the store's groups that pass the option "where". `dropped` gets one row: how many, and from how many parts. */
HC_API hc_status hc_forget(const char *folder, const hc_options *options, hc_table **dropped, hc_error *error);
/* Estimates and bounds, after the options "where", "by", "window", "subtotals" and "top". */
HC_API hc_status hc_report(const hc_sketches *sketches, const hc_options *options, hc_table **report, hc_error *error);
/* Takes the options "allow-downgrade" and "join-as". Sketches that cannot be merged leave `into` as it was; after
 * HC_OUT_OF_MEMORY it can only be destroyed. */
HC_API hc_status hc_merge(hc_sketches *into, const hc_sketches *other, const hc_options *options, hc_error *error);
/* Each set is a sketch file, an input, or INPUT:COLUMN. `sets` gets a report row for each, `shared` one row. */
HC_API hc_status hc_overlap(const char *const *names, size_t set_count, const hc_options *options, hc_table **sets,
                            hc_table **shared, hc_table **stats, hc_error *error);
/* These two split one such set by the option "by". A row for each pair of groups; one for each cohort and period. */
HC_API hc_status hc_overlap_by(const char *set, const hc_options *options, hc_table **pairs, hc_table **stats,
                               hc_error *error);
HC_API hc_status hc_retention(const char *set, const hc_options *options, hc_table **cohorts, hc_table **stats,
                              hc_error *error);
/* Draws a table of hc_report, hc_overlap_by or hc_retention as SVG. Replaces the file whole or not at all. */
HC_API hc_status hc_plot(const hc_table *table, const char *path, hc_error *error);

/* Merges all the sketch files that the paths, folders, globs and URLs name. A missing shard fails it, without the
 * option "allow-partial". */
HC_API hc_status hc_sketches_load(const char *const *paths, size_t path_count, const hc_options *options,
                                  hc_sketches **sketches, hc_error *error);
/* The same, for the groups that pass the option "where". Of a store, it opens only the parts that can hold some. */
HC_API hc_status hc_sketches_load_where(const char *const *paths, size_t path_count, const hc_options *options,
                                        hc_sketches **sketches, hc_error *error);
/* Replaces the file whole or not at all; but never one that hc_update wrote. It is no more readable than the files
 * that were counted or loaded. */
HC_API hc_status hc_sketches_save(const hc_sketches *sketches, const char *path, hc_error *error);
HC_API hc_status hc_sketches_from_bytes(const void *bytes, size_t size, const hc_options *options,
                                        hc_sketches **sketches, hc_error *error);
/* The bytes of a .hcs file. Release them with free(). */
HC_API hc_status hc_sketches_to_bytes(const hc_sketches *sketches, void **bytes, size_t *size, hc_error *error);
HC_API void hc_sketches_destroy(hc_sketches *sketches);

/* Counters: one sketch, which the caller feeds. It is the one that a file of the same IDs would give.
 *
 * A counter starts no thread and takes no lock: give each of your threads its own, and merge them. An empty one takes
 * 24 bytes. Nothing past an ID or an array is read, and none is kept. After a failure, some of a call's IDs may have
 * been counted; after HC_OUT_OF_MEMORY the counter can only be destroyed. */

typedef struct hc_counter hc_counter;

/* Takes the options "sketch", "precision", "error", "seed", "id", "hash", "text-as" and "isa". */
HC_API hc_status hc_counter_create(const hc_options *options, hc_counter **counter, hc_error *error);
HC_API hc_status hc_counter_add_integer(hc_counter *counter, int64_t id, hc_error *error);
HC_API hc_status hc_counter_add_integers(hc_counter *counter, const int64_t *ids, size_t count, hc_error *error);
/* From 2^63 up, these are other IDs than the negative numbers that a cast would make of them. */
HC_API hc_status hc_counter_add_unsigned(hc_counter *counter, const uint64_t *ids, size_t count, hc_error *error);
/* A text is any bytes. An empty one is an ID, and its pointer may be NULL. */
HC_API hc_status hc_counter_add_text(hc_counter *counter, const char *id, size_t size, hc_error *error);
HC_API hc_status hc_counter_add_texts(hc_counter *counter, const char *const *ids, const size_t *sizes, size_t count,
                                      hc_error *error);
/* Nulls are no IDs: they only show in a report's field "nulls". */
HC_API hc_status hc_counter_add_nulls(hc_counter *counter, uint64_t count, hc_error *error);
/* Adds the IDs of `other`, which keeps them. Counters of different settings are refused, and stay as they were. */
HC_API hc_status hc_counter_merge(hc_counter *into, const hc_counter *other, hc_error *error);
/* `low` and `high` may be NULL, or get 95% bounds. */
HC_API hc_status hc_counter_estimate(hc_counter *counter, uint64_t *estimate, uint64_t *low, uint64_t *high,
                                     hc_error *error);
/* A copy of what has been counted so far. Its one column is named by the option "column", or else "id". */
HC_API hc_status hc_counter_sketches(hc_counter *counter, const hc_options *options, hc_sketches **sketches,
                                     hc_error *error);
HC_API void hc_counter_destroy(hc_counter *counter);

/* Other systems' sketches. `system` is "datasketches", "postgres", "redis" or "bigquery". */

/* For sketches that were counted with the same name as the option "hash". A row for each column and group, whose text
 * field "sketch" holds the system's bytes; or, if the option "sketch-as" is "hex", their hexadecimal digits, which for
 * Postgres come after \x. */
HC_API hc_status hc_export(const hc_sketches *sketches, const char *system, const hc_options *options,
                           hc_table **exported, hc_error *error);
/* Reads files, folders, globs and URLs. Each file is one sketch, as bytes or in hexadecimal; or a CSV or Parquet
 * table of keys, with the sketches in its last column. */
HC_API hc_status hc_import(const char *const *inputs, size_t input_count, const char *system, const hc_options *options,
                           hc_sketches **sketches, hc_error *error);
HC_API hc_status hc_import_bytes(const void *bytes, size_t size, const char *system, const hc_options *options,
                                 hc_sketches **sketches, hc_error *error);

/* Morris counters: how often each index occurred, in a byte for each counter. They count events, not distinct IDs. */

typedef struct hc_morris hc_morris;

/* For the indices below `size`. Takes the options "base", "counters", "average", "seed", "backend" and "memory". */
HC_API hc_status hc_morris_create(uint64_t size, const hc_options *options, hc_morris **morris, hc_error *error);
/* One event for each of `indices`. If one is out of range, none is counted. */
HC_API hc_status hc_morris_increment(hc_morris *morris, const uint64_t *indices, size_t count, hc_error *error);
/* For `count` indices from `first`. `lows` and `highs` may be NULL, or get 95% bounds. A high bound of INFINITY
 * means that a counter is saturated: it stopped at its last value, and the estimate may be far too low. */
HC_API hc_status hc_morris_estimate(hc_morris *morris, uint64_t first, size_t count, double *estimates, double *lows,
                                    double *highs, hc_error *error);
/* Adds the events of `other`, which keeps them. Both need the same size, base and counters, and different seeds. */
HC_API hc_status hc_morris_merge(hc_morris *into, hc_morris *other, hc_error *error);
HC_API void hc_morris_destroy(hc_morris *morris);

/* Counts how often each ID of one column occurs, and gives a row for each, the most frequent first. The option "top"
 * limits the rows. The counts are exact, unless "base" or "counters" asks for such counters. `stats` may be NULL. */
HC_API hc_status hc_frequency(const char *const *inputs, size_t input_count, const hc_options *options,
                              hc_table **frequencies, hc_table **stats, hc_error *error);
/* The same for a stream, which is taken as by hc_count_arrow. */
HC_API hc_status hc_frequency_arrow(struct ArrowArrayStream *stream, const hc_options *options, hc_table **frequencies,
                                    hc_table **stats, hc_error *error);

/* Looking around */

/* `facts` gets one row about an input or a sketch file, `columns` a row for each of its columns. */
HC_API hc_status hc_inspect(const char *path, const hc_options *options, hc_table **facts, hc_table **columns,
                            hc_error *error);
/* Counts one column with every kind of sketch in 2^"precision" bytes, and exactly: `kinds` gets a row for each.
 * `history` gets their errors as the values were read. It and `stats` may be NULL. */
HC_API hc_status hc_compare(const char *const *inputs, size_t input_count, const hc_options *options, hc_table **kinds,
                            hc_table **history, hc_table **stats, hc_error *error);
/* Measures a back end, on IDs of its own making or else on the inputs: a row for each figure. */
HC_API hc_status hc_bench(const char *const *inputs, size_t input_count, const hc_options *options, hc_table **figures,
                          hc_error *error);
/* A row for each device, and for each back end that has none, with the reason. */
HC_API hc_status hc_devices(hc_table **devices, hc_error *error);

#ifdef __cplusplus
}
#endif

#endif
