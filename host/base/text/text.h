/* Small tools for names and options. Letter case means ASCII's, whatever the locale. */
#ifndef HC_BASE_TEXT_TEXT_H
#define HC_BASE_TEXT_TEXT_H

#include "base/error.h"

/* A list of strings that it owns. All zeros is an empty one. */
typedef struct {
    char **items;
    size_t count;
} hc_names;

hc_status hc_names_add(hc_names *names, hc_view name, hc_error *error);
hc_status hc_names_add_all(hc_names *names, const hc_names *more, hc_error *error);
/* Adds the parts between commas. */
hc_status hc_names_add_parts(hc_names *names, const char *list, hc_error *error);
/* SIZE_MAX if it is not there. */
size_t hc_names_find(const hc_names *names, const char *name);
bool hc_names_equal(const hc_names *a, const hc_names *b);
/* By their bytes. */
void hc_names_sort(hc_names *names);
/* Their indices, sorted by name, for the caller to free; NULL if there is no memory. */
size_t *hc_names_order(const hc_names *names);
/* A usage error if a name occurs twice. `what` is "column" or "key". */
hc_status hc_names_refuse_repeats(const hc_names *names, const char *what, hc_error *error);
void hc_names_free(hc_names *names);

/* Appends " 'a', 'b'", or " none", to a message. */
void hc_error_append_names(hc_error *error, const hc_names *names);

hc_view hc_trim_spaces(hc_view text);
/* Equal but for letter case and outer spaces. */
bool hc_loosely_equals(hc_view a, hc_view b);

/* Equal but for letter case, spaces, `-`, and any `_` that does not lead: "User Id" is like user_id, but not _id like
 * id. */
bool hc_names_are_alike(hc_view a, hc_view b);
/* The same for names that are alike. */
uint64_t hc_name_hash(hc_view name);

/* Which of `names` a user means: an exact match, else one that is alike. Returns how many match equally well. */
size_t hc_match_name(hc_view wanted, const hc_view *names, size_t count, size_t *index);
size_t hc_names_match(const hc_names *names, hc_view wanted, size_t *index);

static inline bool hc_is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

/* Whether all of `text` is a decimal number that fits. */
bool hc_parse_count(hc_view text, uint64_t *value);
bool hc_parse_real(hc_view text, double *value);

#endif
