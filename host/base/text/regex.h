/* Regular expressions, from PCRE2. The library is opened when the first one is compiled. */
#ifndef HC_BASE_TEXT_REGEX_H
#define HC_BASE_TEXT_REGEX_H

#include "base/error.h"

/* It never changes once it is compiled, so threads may share it. */
typedef struct hc_regex hc_regex;

/* One thread's memory for matching, which serves any regex. All zeros at first. */
typedef struct {
    struct hc_match_memory *memory;
} hc_matcher;

/* The pattern and the texts are UTF-8. Bytes that are not match nothing. A faulty pattern is a usage error. */
hc_status hc_regex_compile(hc_view pattern, hc_regex **regex, hc_error *error);
void hc_regex_destroy(hc_regex *regex);
size_t hc_regex_group_count(const hc_regex *regex);

/* Finds the first match, and gives a group of it, where 0 is the whole. Without one, `found->data` is NULL.
 * A match that passes the limit on backtracking is a usage error. */
hc_status hc_regex_match(const hc_regex *regex, hc_matcher *matcher, hc_view text, size_t group, hc_view *found,
                         hc_error *error);
void hc_matcher_free(hc_matcher *matcher);

#endif
