/* A value without quotes, as in `country != home`, may have been meant as a column. Only an input can tell. */
#ifndef HC_ENGINE_SCAN_BARE_WORDS_H
#define HC_ENGINE_SCAN_BARE_WORDS_H

#include "engine/query/plan.h"
#include "engine/scan/open_input.h"

/* Fails if one names a column of the input, or a path into a column of JSON. `file` is the input's, or NULL. */
hc_status hc_refuse_bare_words(const hc_open_input *input, const hc_listed_file *file, const hc_plan *plan,
                               hc_error *error);

#endif
