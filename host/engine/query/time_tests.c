#include "engine/query/time_tests.h"

#include "engine/query/functions/functions.h"
#include "engine/query/parser/parser.h"
#include "id/text.h"

hc_status hc_window_parse(const char *text, hc_window *window, hc_error *error)
{
    const char *colon = strrchr(text, ':');
    if (colon && colon != text) {
        *window = (hc_window){text, {(const uint8_t *)text, (size_t)(colon - text)}, colon + 1, HC_CUMULATIVE};
        if (strcmp(colon + 1, "all") == 0 || (hc_parse_count(hc_view_of(colon + 1), &window->length) && window->length))
            return HC_OK;
    }
    return hc_fail(error, HC_BAD_USAGE, "--window cannot be '%s': it takes KEY:N or KEY:all, such as ts:day:30",
                   hc_show_name(text).text);
}

typedef struct {
    const hc_key *keys;
    size_t key_count;
    const char *asker;
    hc_time_tests *tests;
    hc_expressions sources; /* all that the keys are made of */
} splitter;

enum {
    TESTS_TIME = 1,
    TESTS_OTHERS = 2,
    CUTS_HISTORY = 4 /* it reads what the time is made of, but not as the key does, so it cannot choose buckets */
};

static bool is_name_of(hc_view typed, hc_view name)
{
    return hc_names_are_alike(typed, name);
}

static const hc_key *find_key(const splitter *self, hc_view typed)
{
    for (const hc_key *key = self->keys; key < self->keys + self->key_count; key++)
        if (key->is_named && is_name_of(typed, key->name))
            return key;
    for (const hc_key *key = self->keys; key < self->keys + self->key_count; key++)
        if (is_name_of(typed, key->column))
            return key;
    return NULL;
}

static bool reads_time(const splitter *self, const hc_expression *expression)
{
    bool is_input = expression->kind != HC_LITERAL && !expression->argument_count;
    bool reads = is_input && find_key(self, expression->value);
    for (size_t i = 0; is_input && i < self->sources.count; i++)
        reads |=
            self->sources.items[i]->kind != HC_LITERAL && is_name_of(expression->value, self->sources.items[i]->value);
    for (size_t i = 0; i < expression->argument_count; i++)
        reads |= reads_time(self, expression->arguments[i]);
    return reads;
}

/* A test against a call, as in ts > column(signup), is about rows, and chooses no bucket. */
static unsigned subjects_of(const splitter *self, const hc_node *node)
{
    if (node->kind == HC_NODE_PREDICATE) {
        const hc_key *key = &node->predicate.key;
        bool has_constants = key->expression->kind != HC_CALL || key->expression->function->name;
        if (has_constants && find_key(self, key->column))
            return TESTS_TIME;
        return reads_time(self, key->expression) ? CUTS_HISTORY : TESTS_OTHERS;
    }
    unsigned subjects = 0;
    for (const hc_node *child = node->children; child; child = child->next)
        subjects |= subjects_of(self, child);
    return subjects;
}

static hc_status sort_terms(const splitter *self, const hc_node *node, hc_error *error)
{
    unsigned subjects = subjects_of(self, node);
    if (subjects & CUTS_HISTORY)
        return hc_fail(error, HC_BAD_USAGE,
                       "--where '%s': for %s, this test of the time would cut the history short\n"
                       "  To choose the rows that are printed, compare %s itself with a value. To bound their "
                       "history, use FILTER in -c",
                       hc_show(node->text).text, self->asker, hc_show(self->keys->column).text);
    if (subjects != (TESTS_TIME | TESTS_OTHERS))
        return hc_names_add(subjects == TESTS_TIME ? &self->tests->texts : &self->tests->others, node->text, error);
    for (const hc_node *child = node->children; child; child = child->next) {
        if (node->kind != HC_NODE_ALL || !child->text.size)
            return hc_fail(error, HC_BAD_USAGE,
                           "--where '%s': for %s, a test of the time must be joined to other tests by AND\n"
                           "  It chooses the rows that are printed. To bound their history, use FILTER in -c",
                           hc_show(node->text).text, self->asker);
        HC_TRY(sort_terms(self, child, error));
    }
    return HC_OK;
}

/* A stored key has only its text. One that does not parse is a column's name, which find_key knows. */
static hc_status find_sources(splitter *self, hc_error *error)
{
    for (size_t i = 0; i < self->key_count; i++) {
        const char *text;
        HC_TRY(hc_expressions_keep(&self->sources, self->keys[i].column, &text, error));
        if (hc_key_parse(text, &self->sources, &(hc_key){0}, error) == HC_OUT_OF_MEMORY)
            return HC_OUT_OF_MEMORY;
    }
    return HC_OK;
}

static hc_status split(splitter *self, const hc_names *where, hc_condition *whole, hc_error *error)
{
    hc_time_tests *tests = self->tests;
    HC_TRY(find_sources(self, error));
    HC_TRY(hc_condition_parse(where, HC_ID_AUTO, &tests->expressions, whole, error));
    for (const hc_node *node = whole->root ? whole->root->children : NULL; node; node = node->next)
        HC_TRY(sort_terms(self, node, error));
    HC_TRY(hc_condition_parse(&tests->texts, HC_ID_AUTO, &tests->expressions, &tests->condition, error));
    /* The heading of a named bucket stands for that bucket. */
    for (size_t i = 0; i < tests->condition.predicate_count; i++) {
        hc_key *tested = &tests->condition.predicates[i]->key;
        const hc_key *key = find_key(self, tested->column);
        if (key->is_named && tested->bucket == HC_BUCKET_NONE && is_name_of(tested->column, key->name))
            tested->bucket = key->bucket;
    }
    return HC_OK;
}

hc_status hc_time_tests_split(const hc_names *where, const hc_key *keys, size_t key_count, const char *asker,
                              hc_time_tests *tests, hc_error *error)
{
    *tests = (hc_time_tests){0};
    hc_condition whole = {0};
    splitter self = {.keys = keys, .key_count = key_count, .asker = asker, .tests = tests};
    hc_status status = split(&self, where, &whole, error);
    hc_expressions_free(&self.sources);
    hc_condition_free(&whole);
    return status;
}

hc_status hc_time_tests_prepare(hc_time_tests *tests, const hc_options *options, const char *zone, hc_error *error)
{
    tests->condition.holds_times = true;
    return tests->texts.count ? hc_condition_prepare(&tests->condition, options, zone, error) : HC_OK;
}

/* One day or hour: as its number, for tests of a bucket, and as a date or an instant for the others. */
typedef struct {
    hc_subject numbered;
    hc_subject plain;
} moment;

static const hc_subject *find_subject(const void *context, const hc_node *node)
{
    const moment *tested = context;
    return node->predicate.key.bucket == HC_BUCKET_NONE ? &tested->plain : &tested->numbered;
}

static hc_status spell_moment(hc_bucket step, int64_t number, const hc_zone *zone, hc_buffer *form, hc_error *error)
{
    form->size = 0;
    if (step == HC_BUCKET_DAY) {
        HC_TRY(hc_buffer_append_le(form, HC_TAG_TEXT, 1, error));
        return hc_append_date(number, form, error);
    }
    int64_t seconds = hc_bucket_start(step, number);
    if (zone)
        seconds -= hc_zone_offset(zone, seconds - hc_zone_offset(zone, seconds));
    hc_bucket_form space;
    hc_view whole = hc_form_of_bucket(seconds, &space);
    space.bytes[0] = HC_TAG_INSTANT;
    HC_TRY(hc_buffer_append(form, whole.data, whole.size, error));
    return hc_buffer_append_le(form, 0, sizeof(uint32_t), error);
}

hc_status hc_time_tests_choose(const hc_time_tests *tests, hc_bucket bucket, int64_t number, hc_buffer scratch[2],
                               bool *is_chosen, hc_error *error)
{
    const hc_condition *condition = &tests->condition;
    hc_bucket step = HC_MIN(bucket, HC_BUCKET_DAY);
    for (size_t i = 0; i < condition->predicate_count; i++)
        step = condition->predicates[i]->key.bucket == HC_BUCKET_HOUR ? HC_BUCKET_HOUR : step;
    int64_t end = hc_bucket_of(step, hc_bucket_start(bucket, number + 1));
    hc_verdict verdict = HC_FAILS;
    for (int64_t at = hc_bucket_of(step, hc_bucket_start(bucket, number)); at < end && verdict != HC_PASSES; at++) {
        HC_TRY(spell_moment(step, at, condition->predicates[0]->key.reading.zone, &scratch[0], error));
        hc_bucket_form space;
        moment tested = {{hc_form_of_bucket(at, &space), HC_TYPE_TEXT, .stored = {step, false}},
                         {hc_buffer_view(&scratch[0]), HC_TYPE_TEXT}};
        HC_TRY(hc_node_evaluate(condition->root, (hc_evaluation){HC_TO_INSIST, find_subject, &tested, &scratch[1]},
                                &verdict, error));
    }
    *is_chosen = verdict == HC_PASSES;
    return HC_OK;
}

void hc_time_tests_free(hc_time_tests *tests)
{
    hc_condition_free(&tests->condition);
    hc_expressions_free(&tests->expressions);
    hc_names_free(&tests->others);
    hc_names_free(&tests->texts);
}
