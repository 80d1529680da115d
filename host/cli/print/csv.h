/* Tables as CSV. */
#ifndef HC_CLI_PRINT_CSV_H
#define HC_CLI_PRINT_CSV_H

#include "cli/print/cells.h"

/* Unless it `keeps_formulas`, a text that looks like one gets an apostrophe in front. */
hc_status print_csv(FILE *out, const hc_table *table, bool keeps_formulas, hc_error *error);
/* Whether a spreadsheet would run the text. */
bool looks_like_formula(hc_view text);

#endif
