/* One open input, and where the plan's columns are found in it: among its own fields and its key=value folders. */
#ifndef HC_ENGINE_SCAN_OPEN_INPUT_H
#define HC_ENGINE_SCAN_OPEN_INPUT_H

#include "engine/query/functions/functions.h"
#include "input/listing/listing.h"
#include "input/partitions.h"

typedef enum {
    HC_UNBOUND,
    HC_FROM_FIELD,
    HC_FROM_CONSTANT,
    HC_FROM_CALL
} hc_origin_kind;

/* Where an expression's values come from in one input. */
typedef struct hc_origin {
    hc_origin_kind kind;
    size_t place;        /* of a field among the selected ones; of anything else among the columns that are made */
    hc_values constant;  /* a count of 0 is null */
    bool is_always_null; /* so its type says nothing */

    const hc_expression *expression;
    const hc_function *function; /* a column has one too, if it is a path into JSON or if --null applies */
    const struct hc_origin **arguments;
    size_t argument_count;
    void *context;
    hc_json_path json;
} hc_origin;

typedef struct {
    const char *name;
    hc_source *source; /* NULL for a reader that the caller made */
    hc_reader *reader;
    hc_partitions partitions;

    /* Binding sets the rest. */
    hc_selection selection;
    size_t *fields;
    uint8_t *uses;
    hc_lookup *lookups;
    hc_expressions lookup_keys; /* only lends their memory */
    size_t wanted_places; /* the first selected fields, which the sink's columns draw on; the rest are only tested */
    hc_origin *origins;   /* by the expressions' numbers, and then those that binding adds */
    size_t origin_count;
    const hc_origin **arguments; /* of all calls */
    size_t made_count;
    hc_buffer path; /* the value of filename(): a view, and after its padding the bytes */

    /* A constant is in every row, so something has to count the rows: a selected field, or else the file's footer. */
    uint64_t bare_rows; /* the footer's count in that case; the place after the last field then stands for them */
    /* For a reader that gives its fields one by one: lists of the sink's columns that each field feeds or counts. */
    size_t *first_users; /* by place; SIZE_MAX ends a list */
    size_t *next_users;  /* by column */

    bool is_direct;      /* the selected fields are the sink's columns, in their order */
    hc_names unseen;     /* columns that it lacks, or that only its later rows may have */
    size_t added_fields; /* the reader's last ones, which are those */
} hc_open_input;

hc_status hc_open_input_create(const hc_listed_file *file, bool may_map, const hc_read_options *options,
                               hc_open_input **input, hc_error *error);
/* Takes the reader over, even if it fails. */
hc_status hc_open_input_adopt(const char *name, hc_reader *reader, hc_open_input **input, hc_error *error);
void hc_open_input_destroy(hc_open_input *input);
HC_DEFINE_OWNED(hc_open_input)

/* The reader's fields, then the partitions that no field hides. */
hc_status hc_open_input_names(const hc_open_input *input, hc_names *names, hc_error *error);
/* Appends those names to a message, which may be `error` itself. */
hc_status hc_open_input_append_names(const hc_open_input *input, hc_error *message, hc_error *error);

bool hc_folder_value_is_null(const hc_read_options *options, hc_view value);

static inline const hc_origin *hc_origin_of(const hc_open_input *input, const hc_expression *expression)
{
    return &input->origins[expression->number];
}

#endif
