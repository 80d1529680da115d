/* The SETs of overlap and retention: inputs, which are counted, or sketches, which are loaded. */
#ifndef HC_ENGINE_REPORT_SETS_SETS_H
#define HC_ENGINE_REPORT_SETS_SETS_H

#include "base/table.h"
#include "engine/aggregate/sketches.h"
#include "engine/scan/stats.h"

/* One of: names, of which a lone one may be INPUT:COLUMN; sketches; or a stream, which is released if it is read. */
typedef struct {
    const char *const *names;
    size_t name_count;
    const hc_sketches *sketches;
    struct ArrowArrayStream *stream;
} hc_set_source;

typedef struct {
    hc_set_source source;
    char *input;             /* a lone name, without its column */
    const char *column_name; /* after the colon, or NULL */
    char *shown_name;
    bool has_filter;       /* its metric has a FILTER, which saved sketches must answer from their keys */
    hc_sketches *sketches; /* after the options "where" and "by" */
    size_t column;
} hc_set;

/* Inputs are sketched like the first saved set, or else as `kmv`. `options` gets those settings, and the memory that
 * is left. `stats` may be NULL. The sets start as zeros, and hc_set_free must follow, even after a failure. */
hc_status hc_sets_read(const hc_set_source *sources, size_t count, hc_options *options, hc_set *sets, hc_stats *stats,
                       hc_error *error);
void hc_set_free(hc_set *set);

/* The most IDs that the set's cell in a group can hold. */
uint64_t hc_set_most_ids(const hc_set *set, const hc_group *group);

/* Reads a set, and has `answer` fill a table from its groups, with options that no longer have "where". */
typedef hc_status hc_set_question(const hc_set *set, const hc_options *options, hc_table *table, hc_error *error);
hc_status hc_ask_set(const hc_set_source *source, const hc_options *options, hc_set_question *answer, hc_table **table,
                     hc_table **stats, hc_error *error);

/* hc_overlap, hc_overlap_by and hc_retention, for any sources. */
hc_status hc_overlap_of(const hc_set_source *sources, size_t count, const hc_options *options, hc_table **sets,
                        hc_table **shared, hc_table **stats, hc_error *error);
hc_status hc_overlap_by_of(const hc_set_source *source, const hc_options *options, hc_table **pairs, hc_table **stats,
                           hc_error *error);
hc_status hc_retention_of(const hc_set_source *source, const hc_options *options, hc_table **cohorts, hc_table **stats,
                          hc_error *error);

#endif
