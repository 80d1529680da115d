/* One open input with the wanted and the tested columns found in it, among its own fields and its key=value folders. */
#ifndef HC_ENGINE_SCAN_OPEN_INPUT_H
#define HC_ENGINE_SCAN_OPEN_INPUT_H

#include <stdatomic.h>

#include "engine/query/call.h"
#include "engine/query/condition.h"
#include "input/listing/listing.h"
#include "input/partitions.h"

/* A sink gets these columns, in this order, of the rows that pass --where. One may be named twice. */
typedef struct {
    const hc_names *columns;
    bool aligned;
    bool elements_as_rows; /* for one column alone: it may be a list */
} hc_wanted;

/* What a run asks of each input. */
typedef struct {
    hc_wanted wanted;
    const hc_condition *condition;
    bool missing_as_null;
    const hc_names *first_fields; /* the first file's, if there are several; or NULL */
    atomic_bool *has_warned_of_uuid;
} hc_request;

typedef enum {
    HC_FROM_FIELD,
    HC_FROM_CONSTANT,
    HC_FROM_CALL
} hc_origin_kind;

/* Where a column's values come from in one input. */
typedef struct hc_origin {
    hc_origin_kind kind;
    size_t place;       /* of a field in the selection; of anything else among the columns that are made */
    hc_values constant; /* a count of 0 is null */
    size_t next_user;   /* the next wanted column that goes with the same field, or SIZE_MAX */
    hc_function function;
    struct hc_origin *arguments;
    size_t argument_count;
} hc_origin;

typedef struct {
    const char *name;
    hc_source *source; /* NULL for a reader that the caller made */
    hc_reader *reader;
    hc_partitions partitions;

    hc_selection selection;
    size_t *fields;
    size_t wanted_places; /* the first ones of the selection; the rest are only tested */
    hc_origin *origins;   /* of the wanted columns, then of the tested ones, then of the calls' arguments */
    size_t made_count;
    uint64_t bare_rows;       /* all its rows if no field can count them, and the place after the last then does */
    size_t *first_users;      /* by place: a wanted column that is that field, or a constant whose rows it counts */
    bool needs_relaying;      /* the selection is not simply the wanted columns */
    const char *doubled_test; /* a tested column that is both a field and a folder's key, or NULL */
    hc_names unseen;          /* columns that it lacks, or that only its later rows may have */
    size_t added_fields;      /* the reader's last ones, which are those */
} hc_open_input;

hc_status hc_open_input_create(const hc_listed_file *file, bool may_map, const hc_read_options *options,
                               hc_open_input **input, hc_error *error);
/* Takes the reader over, even if it fails. */
hc_status hc_open_input_adopt(const char *name, hc_reader *reader, hc_open_input **input, hc_error *error);
void hc_open_input_destroy(hc_open_input *input);

/* The reader's fields, then the partitions that no field hides. */
hc_status hc_open_input_names(const hc_open_input *input, hc_names *names, hc_error *error);
/* Appends those names to a message, which may be `error` itself. */
hc_status hc_open_input_append_names(const hc_open_input *input, hc_error *message, hc_error *error);

hc_status hc_open_input_select(hc_open_input *input, const hc_request *request, uint64_t ordinal, hc_error *error);

#endif
