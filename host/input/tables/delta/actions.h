/* The actions of a Delta log that a reader needs, gathered from JSON and from Parquet checkpoints. */
#ifndef HC_INPUT_TABLES_DELTA_ACTIONS_H
#define HC_INPUT_TABLES_DELTA_ACTIONS_H

#include "base/text/text.h"
#include "input/tables/delta/segment.h"
#include "input/tables/snapshot.h"

/* Texts have a zero byte after them. One without data is null. */
typedef struct {
    hc_view *items;
    size_t count;
} hc_delta_texts;

typedef struct {
    hc_view path;     /* decoded */
    hc_view identity; /* the same for each spelling of the path; set after the replay */
    bool is_add;
    size_t step; /* the place of its commit in the replay */
    int64_t size;
    int64_t modified;
    hc_view statistics; /* JSON; or else, from a checkpoint that has them as columns, such as "minValues.id": */
    hc_delta_texts statistic_names;
    hc_delta_texts statistic_values;
    hc_delta_texts partition_names; /* without items if the action has no partitionValues */
    hc_delta_texts partition_values;

    hc_view vector_kind; /* empty without a deletion vector */
    hc_view vector_place;
    int64_t vector_offset;
    int64_t vector_size;
    int64_t vector_rows;
} hc_delta_file_action;

/* Set `wants_statistics`, and leave the rest zero. */
typedef struct {
    bool wants_statistics;
    size_t step;
    hc_buffer files; /* hc_delta_file_action */
    hc_names sidecars;

    /* Of the latest protocol and metadata. */
    int64_t reader_version;
    hc_delta_texts reader_features;
    hc_view provider;
    hc_view schema;
    hc_delta_texts partition_columns;
    hc_delta_texts setting_names;
    hc_delta_texts setting_values;

    hc_arena arena;
    hc_buffer text;
} hc_delta_actions;

/* A checkpoint's removes are only tombstones, and are passed over. Errors name the file. */
hc_status hc_delta_read_json(hc_delta_actions *actions, const char *path, hc_view lines, hc_delta_role role,
                             hc_error *error);
hc_status hc_delta_read_parquet(hc_delta_actions *actions, hc_source *source, hc_error *error);
/* Of the latest metadata; empty if it is not set. */
hc_view hc_delta_setting(const hc_delta_actions *actions, const char *name);
void hc_delta_actions_free(hc_delta_actions *actions);

/* add_file.c */

hc_status hc_delta_add_file(hc_planner *planner, const hc_table_column *const *partition_columns,
                            size_t partition_count, const hc_delta_file_action *add, hc_error *error);

/* live_files.c */

/* Leaves only the live adds among the actions' files. A file that is live twice is an error. */
hc_status hc_delta_keep_live_files(hc_delta_actions *actions, const hc_snapshot *snapshot, hc_error *error);

#endif
