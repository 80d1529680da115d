/* The pattern of LIKE, ILIKE or ~. */
#ifndef HC_ENGINE_QUERY_PREDICATE_PATTERN_H
#define HC_ENGINE_QUERY_PREDICATE_PATTERN_H

#include "base/buffer.h"
#include "base/text/regex.h"

enum {
    HC_MOST_LITERALS = 12,
    HC_LONGEST_LITERAL = 32
};

typedef enum {
    HC_ANYWHERE,
    HC_AT_START,
    HC_AT_END
} hc_anchor;

/* Bytes that a matching text must have, which are far quicker to look for than a match. */
typedef struct {
    uint8_t bytes[HC_LONGEST_LITERAL];
    size_t size;
    hc_anchor anchor;
} hc_literal;

/* It never changes once it is compiled, so threads may share it. All zeros holds nothing. */
typedef struct {
    hc_regex *regex; /* or NULL, for LIKE */
    hc_buffer like;
    bool ignores_case; /* then the literals are ASCII and have no anchor, and say nothing of a text beyond ASCII */
    hc_literal literals[HC_MOST_LITERALS];
    size_t literal_count;
    bool needs_any_literal; /* one for each branch of a regex such as bot|crawl; otherwise it needs them all */
    bool literals_decide;   /* a text that has them matches */
} hc_pattern;

/* One thread's. All zeros at first. */
typedef struct {
    hc_matcher matcher;
    hc_buffer lowered;
} hc_pattern_memory;

hc_status hc_pattern_of_like(hc_view text, bool ignores_case, hc_pattern *pattern, hc_error *error);
hc_status hc_pattern_of_regex(hc_view text, hc_pattern *pattern, hc_error *error);
void hc_pattern_free(hc_pattern *pattern);

/* The text has padding. */
hc_status hc_pattern_match(const hc_pattern *pattern, hc_view text, hc_pattern_memory *memory, bool *matches,
                           hc_error *error);
void hc_pattern_memory_free(hc_pattern_memory *memory);

#endif
