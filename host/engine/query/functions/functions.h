/* The functions that may stand in place of a column.
 *
 * A function is one hc_function, and a line in table.c. It sees arrays of values, and neither nulls nor dictionaries:
 * scan/columns/calls.c takes those away, and calls it once for a dictionary or else once for a batch. */
#ifndef HC_ENGINE_QUERY_FUNCTIONS_FUNCTIONS_H
#define HC_ENGINE_QUERY_FUNCTIONS_FUNCTIONS_H

#include "engine/query/expression.h"
#include "id/canonical.h"
#include "input/reader.h"

/* What backs a result until the function's next call. All zeros at first, but for the identifier's settings. */
typedef struct {
    hc_buffer values;
    hc_buffer text;
    hc_buffer forms[2];
    hc_buffer scratch;
    hc_identifier identifier;
    hc_matcher matcher;
} hc_function_memory;

void hc_function_memory_free(hc_function_memory *memory);

typedef enum {
    HC_IS_NULL_RESULT = 0,
    HC_IS_VALUE = 1,
    HC_IS_FAULT = 2 /* an error, but only if a row's outcome hangs on it */
} hc_result_state;

typedef struct {
    const hc_expression *expression;
    void *context;              /* of a call that binding has added */
    const hc_column *arguments; /* but for the parameters that must be literals */
    size_t argument_count;
    size_t count; /* of each argument's values */
    hc_function_memory *memory;
    bool explains; /* a fault is to be returned as an error */

    hc_values result; /* `count` values. Its type follows from the arguments' types, and never from their values */
    uint8_t *states;  /* an hc_result_state for each, which starts as HC_IS_VALUE */
    size_t odd_value; /* the first that earns the function's warning; it starts as SIZE_MAX */
} hc_call;

typedef struct hc_function hc_function;

typedef struct {
    const hc_function *through; /* the argument first goes through this, unless it is a literal */
    bool is_literal;            /* it must be one */
    bool may_be_number;         /* digits are a number here, and not the name of a column */
    uint8_t use;                /* bits of hc_field_use */
} hc_parameter;

enum {
    HC_MOST_PARAMETERS = 3 /* further arguments are like the last */
};

struct hc_function {
    const char *name;
    const char *usage; /* its arguments, for people */
    size_t least_arguments;
    size_t most_arguments;
    hc_parameter parameters[HC_MOST_PARAMETERS];
    bool passes_values;  /* a result is one of its arguments */
    bool takes_nulls;    /* it gets whole columns of `count` rows, and a null does not make its result null */
    const char *warning; /* said once of an odd value */
    /* Checks the literals, and keeps in the call what it makes of them. May be NULL. */
    hc_status (*prepare)(hc_expression *call, hc_error *error);
    hc_status (*apply)(hc_call *call, hc_error *error);
};

static inline hc_parameter hc_parameter_at(const hc_function *function, size_t place)
{
    return function->parameters[HC_MIN(place, HC_MOST_PARAMETERS - 1)];
}

/* In any letter case; NULL if there is none. */
const hc_function *hc_function_named(hc_view name);
/* Adds a line that lists them. */
void hc_error_append_functions(hc_error *error);

/* texts.c */
extern const hc_function hc_lower_function, hc_uuid_function, hc_concat_function, hc_split_part_function,
    hc_regexp_extract_function;
/* nulls.c */
extern const hc_function hc_coalesce_function, hc_nullif_function;
/* quantities.c */
extern const hc_function hc_make_date_function, hc_timestamp_function, hc_number_function;
/* table.c. The value of filename() is known when a file is opened, so it has nothing to apply. */
extern const hc_function hc_column_function, hc_filename_function;

/* These have no name that a user can type. */
extern const hc_function hc_label_function;       /* any value as the text that --by prints */
extern const hc_function hc_bucket_function;      /* the number of a time's bucket */
extern const hc_function hc_equality_function;    /* 0 if two values are equal */
extern const hc_function hc_order_function;       /* -1, 0 or 1; NaN if they have no order */
extern const hc_function hc_nullif_zero_function; /* the first argument, or null where the second is 0 */
extern const hc_function hc_null_text_function;   /* --null; the context is the hc_read_options */
extern const hc_function hc_json_function;        /* a path into JSON; the context is an hc_json_path */

typedef struct {
    const char *steps; /* as input/json/path_walk.h has them */
    bool objects_as_null;
    const hc_read_options *reading; /* for --null; or NULL */
    _Atomic bool was_sought;        /* in some text, */
    _Atomic bool was_found;         /* and that had it */
} hc_json_path;

/* The call has all fields before `result`, and room for its states. */
hc_status hc_call_apply(const hc_function *function, hc_call *call, hc_error *error);

/* For the functions themselves. */

#define HC_TYPE_INTEGER ((hc_type){.storage = HC_STORED_INT64, .width = sizeof(int64_t)})

static inline bool hc_is_bytes(hc_type type)
{
    return type.meaning == HC_MEANS_ITSELF && (type.storage == HC_STORED_VIEW || type.storage == HC_STORED_FIXED);
}

static inline hc_view hc_bytes_at(const hc_values *values, size_t index)
{
    return hc_bytes_of_value(values->type, values->data + index * values->type.width);
}

static inline int64_t hc_integer_at(const hc_values *values, size_t index)
{
    return hc_signed_of_value(values->type, values->data + index * values->type.width);
}

/* Makes room for the result's values, which are then written to `call->memory->values`. */
hc_status hc_call_start(hc_call *call, hc_type type, hc_error *error);
/* For texts of unknown size: append each to `memory->text`, and end it. The views are made at last, when that buffer
 * has stopped moving. */
hc_status hc_call_start_texts(hc_call *call, hc_error *error);
static inline void hc_call_end_text(hc_call *call, size_t index)
{
    ((hc_view *)call->memory->values.data)[index].size = call->memory->text.size;
}
void hc_call_finish_texts(hc_call *call);

/* The form of one of the first or the second argument's values, until the next is asked of that argument. */
hc_status hc_call_form(hc_call *call, size_t argument, size_t index, hc_view *form, hc_error *error);
/* Takes the status of the work on one value. Bad input makes that value a fault, and lets the others go on. */
static inline hc_status hc_call_note(hc_call *call, size_t index, hc_status status)
{
    if (status != HC_BAD_INPUT || call->explains)
        return status;
    call->states[index] = HC_IS_FAULT;
    return HC_OK;
}

/* How one value of each of two arrays stand to each other: HC_LESS and its kin. */
hc_status hc_call_compare(hc_call *call, const hc_values *a, size_t in_a, const hc_values *b, size_t in_b, bool ordered,
                          unsigned *outcome, hc_error *error);

#endif
