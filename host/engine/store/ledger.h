/* What --update and a store's parts remember, in a sketch file's `file` section: the flags that decide what is
 * counted, and the files that have been. */
#ifndef HC_ENGINE_STORE_LEDGER_H
#define HC_ENGINE_STORE_LEDGER_H

#include "base/buffer.h"
#include "input/listing/listing.h"

typedef struct {
    hc_view name;
    uint64_t size;
    hc_view version;
    bool is_gone; /* a run of --update has seen that it is */
} hc_ledger_entry;

/* Its views are of the bytes that it was parsed from. */
typedef struct {
    hc_view part;             /* what a store says of its part; empty for --update */
    hc_view flags;            /* a record, as in recorded_flags.h */
    hc_ledger_entry *entries; /* ascending by name. Release them with free(). */
    size_t count;
} hc_ledger;

hc_status hc_ledger_encode(const hc_ledger *ledger, hc_buffer *bytes, hc_error *error);
/* The bytes of a file's ledger, or none, without reading its sketches. */
hc_status hc_ledger_read(hc_source *source, hc_buffer *bytes, hc_error *error);
hc_status hc_ledger_parse(hc_view bytes, hc_ledger *ledger, hc_error *error);
bool hc_ledger_is_of_part(hc_view bytes);

/* Fails for a pipe, or a URL without a date or a tag. */
hc_status hc_check_has_version(const hc_listed_file *file, hc_error *error);
int hc_ledger_by_name(const void *a, const void *b);
int hc_ledger_by_content(const hc_ledger_entry *a, const hc_ledger_entry *b);

/* A run's inputs as they were typed. */
typedef struct {
    const char *const *names;
    size_t count;
} hc_named_inputs;

/* Of a counted file that the run has not listed, whose inputs may name only some of what is there. A remote one is gone
 * only if they would have reached it. */
bool hc_counted_file_is_gone(const char *path, hc_named_inputs inputs);

/* Where the first key=value folder of a path starts; or else its last part. */
size_t hc_partition_start(hc_view path);

/* The folder that was resolved last, since the next file is likely below it too. All zeros at first. */
typedef struct {
    char *typed;
    char *real;
} hc_last_root;

void hc_last_root_free(hc_last_root *last);
/* The path with links followed only above its key=value folders, since those give the rows their values.
 * `root_size` gets the size of what is above them. Release it with free(). */
hc_status hc_partitioned_path(const hc_listed_file *file, hc_last_root *last, char **path, size_t *root_size,
                              hc_error *error);

#endif
