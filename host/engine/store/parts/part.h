/* A part of a store: what its ledger says of it, or would say of the files that a run has found. */
#ifndef HC_ENGINE_STORE_PARTS_PART_H
#define HC_ENGINE_STORE_PARTS_PART_H

#include "engine/query/options.h"
#include "engine/store/ledger.h"

/* Parts store these numbers. */
typedef enum {
    HC_PART_IS_PARTITION = 1, /* otherwise it is one file, or a whole table */
    HC_PART_IN_TABLE = 2,
    HC_PART_IS_GONE = 4,       /* a run has seen that its file, or its table's partition, is no longer there */
    HC_PART_PREDATES_FLAGS = 8 /* it records flags that were given only after it was counted */
} hc_part_flag;

typedef struct {
    hc_view label; /* "day=1/hour=3"; or, if it is no partition, its real path */
    hc_view root;  /* the real folder above the key=value ones, with a slash. The entries' names start there. */
    uint64_t flags;
    hc_view forgotten; /* marks, as in forgotten.h */
    hc_ledger ledger;
    hc_buffer bytes;       /* that the views are of */
    hc_listed_file *files; /* borrowed: a stored part's own, or a found one's inputs */
} hc_part;

/* Sorted by label. All zeros is none. */
typedef struct {
    hc_part *items;
    size_t count;
    hc_listed_file *inputs; /* shallow copies */
} hc_parts;

/* Reads no more of each file than its ledger. Fails if one is no part. */
hc_status hc_parts_read(const hc_listing *store, size_t threads, hc_parts *parts, hc_error *error);
/* Passes over the files below `own_folder`, a real path. `flags` is the record of the options. */
hc_status hc_parts_find(const hc_listing *inputs, const char *own_folder, const hc_options *options, hc_view flags,
                        hc_parts *parts, hc_error *error);
void hc_parts_free(hc_parts *parts);

/* The table's real folder, with a slash. Release it with free(). */
hc_status hc_table_root(const char *table, char **root, hc_error *error);

/* From its `bytes`. */
hc_status hc_part_parse(hc_part *part, hc_error *error);
hc_status hc_part_encode(const hc_part *part, hc_buffer *ledger, hc_error *error);

typedef struct {
    char text[192];
} hc_part_name;

/* The label in letters that are safe in any file name, and its hash. */
hc_part_name hc_name_of_part(const hc_part *part);

#endif
