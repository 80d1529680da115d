/* What is decided before a scan by a look at the columns of some files. A file that cannot be opened decides nothing
 * here, since the scan reports it; and a pipe is never looked into. */
#ifndef HC_ENGINE_SCAN_SURVEY_H
#define HC_ENGINE_SCAN_SURVEY_H

#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* NULL if the file cannot be looked into. It gives no warnings. */
hc_open_input *hc_look_into(const hc_listed_file *file, const hc_plan *plan);

/* Drops the files that accompany an export: manifests, checksums and READMEs that lack the wanted columns. */
hc_status hc_drop_companions(hc_listing *listing, const hc_plan *plan, hc_error *error);

/* A key that --where tests, and that is both a folder's and a column of the input, unless it is `known`; or NULL. */
const hc_view *hc_find_doubled_key(const hc_open_input *input, const hc_plan *plan, const hc_names *known);
/* Adds all such keys of a few files, from the listing's first to its last. */
hc_status hc_survey_doubled_keys(const hc_listing *listing, const hc_plan *plan, hc_names *keys, hc_error *error);

/* Adds the columns of the files from `first` on, which is not 0, that `columns` lacks. */
hc_status hc_survey_columns(const hc_listing *listing, size_t first, const hc_plan *plan, hc_names *columns,
                            hc_error *error);

/* bare_words.c: a value without quotes, as in `country != home`, may have been meant as a column. Only an input can
 * tell. */

/* Fails if one names a column of the input, or a path into a column of JSON. `file` is the input's, or NULL. */
hc_status hc_refuse_bare_words(const hc_open_input *input, const hc_listed_file *file, const hc_plan *plan,
                               hc_error *error);

#endif
