/* interchange/ exports and imports other systems' sketches.
 *
 * What export and import share. */
#ifndef HC_ENGINE_INTERCHANGE_EXPORT_H
#define HC_ENGINE_INTERCHANGE_EXPORT_H

#include "base/table.h"
#include "id/identity.h"

/* The profile of "datasketches", "postgres", "redis" or "bigquery". */
hc_status hc_parse_system(const char *name, hc_hash_profile *profile, hc_error *error);

typedef enum {
    HC_EXPORT_BYTES,
    HC_EXPORT_HEX,
    HC_EXPORT_NO_SKETCHES /* only the fields before them. It fails wherever the others would. */
} hc_export_form;

/* hc_export, perhaps into a stream. */
hc_status hc_export_as(const hc_sketches *sketches, const char *system, const hc_options *options, hc_export_form form,
                       hc_table_stream stream, hc_table **exported, hc_error *error);

#endif
