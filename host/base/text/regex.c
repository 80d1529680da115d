#include "base/text/regex.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/shared_library.h"

enum {
    /* Of backtracking for one text. docs/groups.md states both limits. */
    MOST_STEPS = 10000000,
    MOST_STACK_BYTES = 8 << 20,
    FIRST_STACK_BYTES = 32 << 10
};

// clang-format off
#define FUNCTIONS(X)                                                                                                 \
    X(pcre2_compile_8) X(pcre2_code_free_8) X(pcre2_pattern_info_8) X(pcre2_get_error_message_8)                     \
    X(pcre2_jit_compile_8) X(pcre2_jit_match_8) X(pcre2_match_8)                                                     \
    X(pcre2_match_data_create_8) X(pcre2_match_data_free_8) X(pcre2_get_ovector_pointer_8)                           \
    X(pcre2_match_context_create_8) X(pcre2_match_context_free_8) X(pcre2_set_match_limit_8)                         \
    X(pcre2_set_heap_limit_8) X(pcre2_jit_stack_create_8) X(pcre2_jit_stack_assign_8) X(pcre2_jit_stack_free_8)
// clang-format on

typedef struct {
    FUNCTIONS(HC_FUNCTION_POINTER)
} library;

struct hc_regex {
    library pcre;
    pcre2_code *code;
    __typeof__(pcre2_match_8) *match; /* the interpreter where the system allows no generated code */
    uint32_t group_count;
    hc_shown shown;
};

struct hc_match_memory {
    library pcre;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
    pcre2_match_data *data;
    const PCRE2_SIZE *offsets; /* the start and the end of each group */
    uint32_t group_count;
};

static hc_status compile(hc_regex *regex, hc_view pattern, hc_error *error)
{
    static const char *const names[] = {FUNCTIONS(HC_FUNCTION_NAME) NULL};
    const library *pcre = &regex->pcre;
    HC_TRY(hc_shared_library_open((hc_shared_library){HC_SONAME_pcre2_8, "a regular expression", "libpcre2-8-0"}, names,
                                  &regex->pcre, error));
    int fault;
    PCRE2_SIZE place;
    regex->shown = hc_show(pattern);
    regex->code = pcre->pcre2_compile_8(pattern.size ? pattern.data : (PCRE2_SPTR) "", pattern.size,
                                        PCRE2_MATCH_INVALID_UTF | PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C,
                                        &fault, &place, NULL);
    if (!regex->code) {
        PCRE2_UCHAR reason[256];
        pcre->pcre2_get_error_message_8(fault, reason, sizeof reason);
        return hc_fail(error, HC_BAD_USAGE, "'%s' is no regular expression: %s, after %zu of its bytes",
                       regex->shown.text, (const char *)reason, place);
    }
    size_t generated = 0;
    pcre->pcre2_jit_compile_8(regex->code, PCRE2_JIT_COMPLETE);
    pcre->pcre2_pattern_info_8(regex->code, PCRE2_INFO_JITSIZE, &generated);
    pcre->pcre2_pattern_info_8(regex->code, PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    regex->match = generated ? pcre->pcre2_jit_match_8 : pcre->pcre2_match_8;
    return HC_OK;
}

hc_status hc_regex_compile(hc_view pattern, hc_regex **regex, hc_error *error)
{
    *regex = calloc(1, sizeof **regex);
    hc_status status = *regex ? compile(*regex, pattern, error) : hc_fail_no_memory(error);
    if (status != HC_OK) {
        free(*regex);
        *regex = NULL;
    }
    return status;
}

void hc_regex_destroy(hc_regex *regex)
{
    if (regex)
        regex->pcre.pcre2_code_free_8(regex->code);
    free(regex);
}

size_t hc_regex_group_count(const hc_regex *regex)
{
    return regex->group_count;
}

void hc_matcher_free(hc_matcher *matcher)
{
    struct hc_match_memory *memory = matcher->memory;
    if (!memory)
        return;
    memory->pcre.pcre2_match_data_free_8(memory->data);
    memory->pcre.pcre2_match_context_free_8(memory->context);
    memory->pcre.pcre2_jit_stack_free_8(memory->stack);
    free(memory);
    matcher->memory = NULL;
}

static hc_status make_room(hc_matcher *matcher, const hc_regex *regex, hc_error *error)
{
    const library *pcre = &regex->pcre;
    hc_matcher_free(matcher);
    struct hc_match_memory *memory = HC_TRY_ALLOC(matcher->memory = malloc(sizeof *memory), error);
    *memory = (struct hc_match_memory){.pcre = *pcre,
                                       .context = pcre->pcre2_match_context_create_8(NULL),
                                       .data = pcre->pcre2_match_data_create_8(regex->group_count + 1, NULL),
                                       .group_count = regex->group_count};
    if (!memory->context || !memory->data) {
        hc_matcher_free(matcher);
        return hc_fail_no_memory(error);
    }
    memory->offsets = pcre->pcre2_get_ovector_pointer_8(memory->data);
    pcre->pcre2_set_match_limit_8(memory->context, MOST_STEPS);
    pcre->pcre2_set_heap_limit_8(memory->context, MOST_STACK_BYTES >> 10);
    return HC_OK;
}

hc_status hc_regex_match(const hc_regex *regex, hc_matcher *matcher, hc_view text, size_t group, hc_view *found,
                         hc_error *error)
{
    if (!matcher->memory || matcher->memory->group_count < regex->group_count)
        HC_TRY(make_room(matcher, regex, error));
    struct hc_match_memory *memory = matcher->memory;
    const uint8_t *bytes = text.data ? text.data : (const uint8_t *)"";
    int groups_set = regex->match(regex->code, bytes, text.size, 0, 0, memory->data, memory->context);
    /* Few matches outgrow the thread's own stack, and a larger one is slow to map. */
    if (groups_set == PCRE2_ERROR_JIT_STACKLIMIT && !memory->stack &&
        (memory->stack = regex->pcre.pcre2_jit_stack_create_8(FIRST_STACK_BYTES, MOST_STACK_BYTES, NULL))) {
        regex->pcre.pcre2_jit_stack_assign_8(memory->context, NULL, memory->stack);
        return hc_regex_match(regex, matcher, text, group, found, error);
    }
    *found = (hc_view){0};
    if (groups_set < PCRE2_ERROR_NOMATCH)
        return hc_fail(error, HC_BAD_USAGE,
                       "the regular expression '%s' passes the limit on backtracking, for the text '%s'\n"
                       "  Avoid a repeat within a repeat, such as (a+)+, or make it possessive: (a++)+",
                       regex->shown.text, hc_show(text).text);
    if (groups_set > 0 && group < (size_t)groups_set && memory->offsets[2 * group] != PCRE2_UNSET)
        *found =
            (hc_view){bytes + memory->offsets[2 * group], memory->offsets[2 * group + 1] - memory->offsets[2 * group]};
    return HC_OK;
}
