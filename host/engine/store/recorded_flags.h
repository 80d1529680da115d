/* The flags that decide what is counted, as a store and an --update file record them, and which of them may change.
 *
 * A record is a run of pairs of texts: a flag's name, and its value. */
#ifndef HC_ENGINE_STORE_RECORDED_FLAGS_H
#define HC_ENGINE_STORE_RECORDED_FLAGS_H

#include "engine/aggregate/sketches.h"
#include "input/listing/listing.h"

hc_status hc_record_flags(const hc_options *options, hc_buffer *record, hc_error *error);

/* How a run's flags differ from a record. The order of the metrics is no difference. */
typedef enum {
    HC_ADDS_METRIC = 1,
    HC_ADDS_READING = 2,   /* a flag that the table of options marks as one that may be added */
    HC_ADDS_DATA_ZONE = 4, /* other than UTC, in which the counted times were read */
    HC_CHANGES_FLAG = 8
} hc_flag_difference;

/* Gives hc_flag_differences. Both records have been validated. */
unsigned hc_compare_flags(hc_view before, hc_view now);

/* A run that is to go on from earlier ones. */
typedef struct {
    const hc_options *options;
    hc_view record; /* of those options */
    const hc_listing *inputs;
    unsigned allowed;            /* the hc_flag_differences that need no --replace, */
    unsigned allowed_by_replace; /* and the further ones that do. Any is, if the recorded flags no longer parse. */
} hc_later_run;

/* These fail, and show the difference, unless the run may go on. */
hc_status hc_check_recorded_flags(hc_view before, const hc_later_run *run, hc_error *error);
hc_status hc_check_same_shape(const hc_sketches *earlier, const hc_options *options, hc_error *error);

/* Gives sketches that were counted under the record `before` the names that the run has for their keys and columns. */
hc_status hc_take_new_names(hc_sketches *earlier, hc_view before, const hc_options *options, hc_error *error);
/* Columns that were taken from the first file stay the same, whichever file is first tonight. Release `names` with
 * hc_names_free() once the options are no longer used. */
hc_status hc_keep_columns(const hc_names *earlier, hc_options *options, hc_names *names, hc_error *error);

#endif
