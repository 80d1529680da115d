/* Short ways through the public interface. Each fails the test if its call does. */
#ifndef HC_TESTS_COUNTING_H
#define HC_TESTS_COUNTING_H

#include "base/buffer.h"
#include "helpers/check_main.h"

enum {
    KINDS = 9
};

/* Options for each kind, with sizes that a few hundred IDs fill. All but the last, `exact`, end in a precision. */
extern const char *const small_kinds[KINDS];

/* From words such as "column=id by=day,land all-keys". */
HC_PRINTF(1) hc_options *options_of(const char *format, ...);
/* These two take the options over. */
hc_sketches *count_text(hc_view text, hc_options *options);
hc_table *report_of(const hc_sketches *sketches, hc_options *options);

hc_buffer bytes_of(const hc_sketches *sketches);
hc_sketches *copy_of(const hc_sketches *sketches);
/* Destroys both. */
void assert_same_bytes(hc_sketches *a, hc_sketches *b);
uint64_t count_at(const hc_table *table, size_t row, const char *field);

#endif
