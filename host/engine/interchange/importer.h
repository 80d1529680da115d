/* Gathers other systems' sketches. They wait as bytes, because the precision that suits all is known only at the end.
 */
#ifndef HC_ENGINE_INTERCHANGE_IMPORTER_H
#define HC_ENGINE_INTERCHANGE_IMPORTER_H

#include <pthread.h>

#include "base/memory/arena.h"
#include "base/privacy.h"
#include "engine/query/options.h"
#include "input/partitions.h"
#include "sketch/interchange/interchange.h"

/* A sketch that has been checked. Its views are of an arena. */
typedef struct {
    size_t column;
    hc_view key;
    hc_view bytes;
} hc_waiting_sketch;

/* What one thread has gathered, and its memory for decoding. */
typedef struct {
    _Alignas(HC_CACHE_LINE) hc_arena arena;
    hc_buffer waiting; /* hc_waiting_sketches */
    hc_buffer decoded;
    hc_foreign_sketch foreign;
} hc_import_thread;

typedef struct {
    const hc_options *options;
    hc_warner warner;
    hc_hash_profile profile;
    hc_names keys;
    size_t file_count;
    hc_partitions folders; /* of the file that is being read */

    hc_privacy privacy;
    hc_budget budget; /* of the arenas */
    hc_import_thread *threads;
    size_t thread_count;

    pthread_mutex_t mutex; /* guards the rest */
    hc_names columns;
    size_t count;
    hc_kind kind;
    unsigned best_precision;   /* the highest that any sketch would like */
    unsigned most_precision;   /* the highest that all allow */
    unsigned sample_precision; /* the highest of the Theta sketches that are samples; or 0 */
    size_t most_exact_hashes;  /* of the others */
} hc_importer;

/* hc_importer_free must follow, even after a failure. */
hc_status hc_importer_start(hc_importer *importer, const hc_options *options, hc_error *error);
void hc_importer_free(hc_importer *importer);

bool hc_is_binary_sketch(hc_view bytes);
/* The digits of a text that is hexadecimal, perhaps with \x before it and blanks around it; otherwise empty. */
hc_view hc_hex_digits_of(hc_view text);
/* Whether the text is all base64, and starts as BigQuery's sketches do. That is how BigQuery exports BYTES. */
bool hc_is_base64_sketch(hc_view text);

/* `value` is a sketch as bytes, in hexadecimal or in such base64. This and the next are safe on any thread. */
hc_status hc_importer_add(hc_importer *importer, size_t thread, size_t column, hc_view key, hc_view value,
                          hc_error *error);
/* Finds the column of this name, or adds it. */
hc_status hc_importer_column(hc_importer *importer, hc_view name, size_t *column, hc_error *error);
/* The same for sketches that come without a name: it is -c, or else `fallback`. */
hc_status hc_importer_default_column(hc_importer *importer, hc_view fallback, size_t *column, hc_error *error);
/* Once for each file. They must be the same in all. */
hc_status hc_importer_set_keys(hc_importer *importer, const hc_names *keys, hc_error *error);

/* import_table.c: a table of other systems' sketches. */

/* Adds each row of a CSV or Parquet file. */
hc_status hc_importer_read_table(hc_importer *importer, hc_source *source, hc_error *error);

#endif
