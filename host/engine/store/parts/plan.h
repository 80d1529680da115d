/* What a run does with each partition, as far as the names, sizes and dates of the files tell. docs/store.md has the
 * rules. The exports may be gone for good, so rows are never dropped on a guess. */
#ifndef HC_ENGINE_STORE_PARTS_PLAN_H
#define HC_ENGINE_STORE_PARTS_PLAN_H

#include "engine/store/parts/part.h"

typedef enum {
    HC_STEP_KEEP,
    HC_STEP_COUNT,
    HC_STEP_REWRITE,  /* the part keeps its rows, and gets the step's `state` */
    HC_STEP_VANISHED, /* a file in no partition is gone since the last run: a new file may have taken its place */
    HC_STEP_DROP      /* a table no longer has the partition */
} hc_action;

/* There is one for each stored part, and one for each new partition. */
typedef struct {
    hc_action action;
    const hc_part *stored; /* NULL for a new partition */
    const hc_part *found;  /* NULL for one that is not among the inputs */
    uint64_t state;        /* the hc_part_flags of a part that is written without being counted */
    bool takes_flags;      /* such a part records the run's flags in place of its own */
    bool only_gained_files;
} hc_step;

typedef struct {
    hc_named_inputs inputs;
    const hc_names *tables;
    const hc_options *options;
    hc_view flags; /* the record of those options */
} hc_run_scope;

/* Appends hc_steps, and warns. Fails if a partition needs the user's word. */
hc_status hc_plan_run(const hc_parts *stored, const hc_parts *found, const hc_run_scope *scope, hc_buffer *steps,
                      hc_error *error);

/* For messages: a partition's folder, or the file that is in none. */
hc_shown hc_show_part(const hc_part *part);

#endif
