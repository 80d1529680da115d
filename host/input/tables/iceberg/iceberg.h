/* Reads an Iceberg table's metadata, by versions 1 to 3 of the Iceberg Table Spec. */
#ifndef HC_INPUT_TABLES_ICEBERG_ICEBERG_H
#define HC_INPUT_TABLES_ICEBERG_ICEBERG_H

#include "input/tables/snapshot.h"

/* `names` are those in the metadata's `folder`, in order. */
hc_status hc_iceberg_plan(hc_planner *planner, const char *folder, const hc_names *names, hc_error *error);
/* From one metadata file. */
hc_status hc_iceberg_plan_version(hc_planner *planner, const char *path, hc_error *error);

/* manifests.c */

/* `metadata` is the table's, and `snapshot` one of those in it. The planner has been started. */
hc_status hc_iceberg_read_manifests(hc_planner *planner, hc_json metadata, hc_json name_mapping, hc_json snapshot,
                                    hc_error *error);

/* metadata.c */

/* Plain or gzip. `root` lies in `bytes`. */
hc_status hc_iceberg_metadata_read(hc_remote **remote, const char *path, hc_buffer *bytes, hc_json *root,
                                   hc_error *error);
/* Of the `names` in `folder`, the highest version, unless there is a sign that another may be current. */
hc_status hc_iceberg_metadata_choose(hc_remote **remote, const char *folder, const hc_names *names, const char **chosen,
                                     hc_error *error);

#endif
