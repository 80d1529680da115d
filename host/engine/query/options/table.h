/* The one table of options. It gives the library's settings, the command's flags, its help, manual and completions,
 * Python's keywords, and what a store records. */
#ifndef HC_ENGINE_QUERY_OPTIONS_TABLE_H
#define HC_ENGINE_QUERY_OPTIONS_TABLE_H

#include "base/text/text.h"

/* The headings of --help, in their order. */
typedef enum {
    HC_ABOUT_QUESTION,
    HC_ABOUT_RESULT,
    HC_ABOUT_SKETCHES,
    HC_ABOUT_SAVING,
    HC_ABOUT_FILES,
    HC_ABOUT_TEXT_FILES,
    HC_ABOUT_VALUES,
    HC_ABOUT_RUNNING,
    HC_SUBJECT_COUNT
} hc_option_subject;

/* Whether a store and an --update file remember an option, since it decides what is counted. */
typedef enum {
    HC_NOT_RECORDED,
    HC_RECORDED,
    HC_MAY_BE_ADDED /* a later run may bring it in, since it only says how to read what is otherwise in doubt */
} hc_option_record;

typedef struct hc_option hc_option;

typedef struct {
    /* Sets the option's field of hc_options. NULL for a switch, whose field is a bool. */
    hc_status (*parse)(const hc_option *option, const char *value, void *field, hc_error *error);
    /* Adds the texts that would set the field to what it holds, and none for its default. Only recorded options need
     * it. */
    hc_status (*spell)(const hc_option *option, const void *field, hc_names *values, hc_error *error);
    const char *in_python; /* the keyword's annotation; NULL for a choice among the words in its help */
    bool holds_names;      /* the field is an hc_names */
    bool repeats;          /* setting it again adds a value */
} hc_option_type;

struct hc_option {
    const char *name;
    const char *value; /* what --help calls it; NULL for a switch */
    const char *help;
    hc_option_subject subject;
    const char *commands; /* those that take it, with spaces between; NULL for all */

    /* NULL in a flag that only the command knows, and in a row that words an earlier row's help for other commands. */
    const hc_option_type *type;
    size_t offset; /* of the field */
    uint64_t least;
    uint64_t most;
    const char *const *choices; /* ends in NULL. The field gets the index, and those below `least` cannot be chosen. */
    hc_option_record recorded;
    char letter;
};

enum {
    HC_MOST_OPTIONS = 128
};

extern const hc_option hc_option_table[];
extern const size_t hc_option_count;

/* The row that sets the library's option of this name, or NULL. */
const hc_option *hc_find_option(const char *name);
bool hc_command_takes(const char *command, const hc_option *option);

#endif
