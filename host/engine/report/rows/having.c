#include "engine/report/rows/having.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory/states.h"
#include "engine/query/parser/parser.h"
#include "sketch/walk.h"

enum {
    VERDICT_BITS = 6
};

struct hc_having {
    hc_budget *budget;
    hc_metric counted; /* parsed again, if the count had the HAVING */
    const hc_metric *metric;
    const hc_sketches *sets;
    size_t column; /* of the sets */
    bool refuses_rounded;
    hc_shape shape;
    hc_sketch *sketches; /* of the sets; empty for those that fail the metric's FILTER */
    hc_id_walk walk;     /* over all sets; all zeros if each row opens its own */
    /* For each term and set: 0 if the term does not count the set's rows. Otherwise, under count(DISTINCT KEY), a
     * number that stands for the set's value of KEY. */
    uint32_t *values;
    size_t *first_sets; /* for each stored group, and one more; NULL if the sets are the stored groups */
};

static size_t values_size(const hc_having *self)
{
    return self->metric->term_count * self->sets->group_count * sizeof *self->values;
}

static uint32_t *values_of(const hc_having *self, size_t term)
{
    return self->values + term * self->sets->group_count;
}

static hc_status fail_metric(const hc_having *self, hc_status status, hc_error *error)
{
    return hc_name_flag((hc_flag_text){self->metric->flag, self->metric->text}, status, error);
}

/* The values of count(DISTINCT KEY) are IDs, and a count has not checked them, since they were only keys to it. */
static hc_status check_rounding(const hc_having *self, const hc_key_source *key, hc_view form, hc_error *error)
{
    hc_identifier strict = {.refuses_rounded = true};
    hc_view text = hc_view_from(form, 1);
    if (hc_key_source_type(key, self->sets->key_types).kind != HC_KEY_REAL)
        return form.data[0] == HC_TAG_TEXT ? hc_check_rounding(&strict, HC_TYPE_TEXT, (const uint8_t *)&text, error)
                                           : HC_OK;
    /* A float beyond the integers has the form of its digits. */
    double real = form.data[0] == HC_TAG_INTEGER ? (double)hc_id_form_integer(form)
                  : form.data[0] == HC_TAG_TEXT  ? 0x1p63
                                                 : 0;
    return hc_check_rounding(&strict, (hc_type){.storage = HC_STORED_DOUBLE}, (const uint8_t *)&real, error);
}

/* Numbers the sets that pass `filter` by their value of `key`, or all alike if that is NULL. A null is no value. */
static hc_status number_sets(const hc_having *self, size_t term, const hc_key_source *key,
                             const hc_group_filter *filter, size_t threads, hc_error *error)
{
    hc_level_source source = {self->sets, &self->shape, .threads = threads};
    hc_level root = hc_root_level(&source);
    HC_SCOPED(hc_level) by_value = {0};
    HC_TRY(hc_level_list(&root, key, key != NULL, filter, &by_value, error));
    for (size_t value = 0; value < by_value.group_count; value++) {
        hc_view parts = hc_level_key(&by_value, value);
        hc_view form = key ? hc_key_take_part(&parts) : parts;
        if (key && !form.size)
            continue;
        if (key && self->refuses_rounded && !key->key.bucket && check_rounding(self, key, form, error) != HC_OK)
            return fail_metric(self, HC_BAD_INPUT, error);
        for (size_t i = by_value.lists.starts[value]; i < by_value.lists.starts[value + 1]; i++)
            values_of(self, term)[by_value.lists.members[i]->group] = (uint32_t)value + 1;
    }
    return HC_OK;
}

static hc_status bind_stored_term(const hc_having *self, hc_question *question, size_t index, hc_error *error)
{
    const hc_term *term = &self->metric->terms[index];
    if (term->kind == HC_COUNT_ROWS)
        return fail_metric(self,
                           hc_fail(error, HC_BAD_USAGE,
                                   "sketches hold each ID once, so count(*) needs the inputs\n"
                                   "  Give this metric to count, or ask for count(DISTINCT KEY) of a stored key"),
                           error);
    hc_key_source key = {0};
    if (term->kind == HC_COUNT_DISTINCT)
        HC_TRY(hc_group_filter_find(question->filter, term->key_text, &key, error));
    hc_group_filter *filter = NULL;
    if (term->filter.root)
        HC_TRY(hc_group_filter_bind_metric(question->filter, (hc_flag_text){self->metric->flag, self->metric->text},
                                           term->filter.root->text, &filter, error));
    hc_status status = number_sets(self, index, term->kind == HC_COUNT_DISTINCT ? &key : NULL, filter,
                                   question->source.threads, error);
    hc_group_filter_destroy(filter);
    return status;
}

/* following.h has the layout of the sets' keys. */
static hc_status bind_followed_terms(const hc_having *self, const hc_question *question, hc_error *error)
{
    const hc_sketches *sets = self->sets;
    hc_key_source key = {.part = question->sketches->keys.count};
    for (size_t term = 0; term < self->metric->term_count; term++) {
        bool is_distinct = self->metric->terms[term].kind == HC_COUNT_DISTINCT;
        HC_TRY(number_sets(self, term, is_distinct ? &key : NULL, NULL, question->source.threads, error));
        key.part += is_distinct;
    }
    for (size_t set = 0; key.part < sets->keys.count && set < sets->group_count; set++) {
        hc_view parts[HC_MOST_KEYS];
        hc_key_split(hc_group_key(sets, hc_walk_to_group(sets, set)), sets->keys.count, parts);
        int64_t bits = hc_id_form_integer(parts[key.part]);
        for (size_t term = 0; term < self->metric->term_count; term++)
            values_of(self, term)[set] *= bits >> term & 1;
    }
    return HC_OK;
}

/* Both are in the order of their keys, and a set's key starts with its group's. */
static hc_status find_first_sets(hc_having *self, const hc_sketches *stored, hc_error *error)
{
    HC_TRY_ALLOC(self->first_sets = calloc(stored->group_count + 1, sizeof *self->first_sets), error);
    size_t set = 0;
    for (size_t group = 0; group < stored->group_count; group++) {
        hc_view key = hc_group_key(stored, hc_walk_to_group(stored, group));
        while (set < self->sets->group_count &&
               hc_view_starts_with(hc_group_key(self->sets, hc_walk_to_group(self->sets, set)), key))
            set++;
        self->first_sets[group + 1] = set;
    }
    assert(set == self->sets->group_count);
    return HC_OK;
}

static hc_status take_sketches(hc_having *self, const hc_stored_metric *metric, hc_error *error)
{
    const hc_sketches *sets = self->sets;
    HC_TRY_ALLOC(self->sketches = calloc(sets->group_count + 1, sizeof *self->sketches), error);
    for (size_t set = 0; set < sets->group_count; set++) {
        if (!self->first_sets && metric->passes && !metric->passes[set])
            continue;
        self->sketches[set] = hc_walk_to_group(sets, set)->cells[self->column].sketch;
        if (!hc_sketch_keeps_ids(&self->sketches[set]))
            return fail_metric(self,
                               hc_fail(error, HC_BAD_INPUT,
                                       "HAVING needs to tell IDs apart, and these %s sketches are too full for that\n"
                                       "  Count with --sketch kmv -p 16, or --sketch exact",
                                       hc_kind_facts_of(self->shape.kind)->name),
                               error);
    }
    return HC_OK;
}

static hc_status bind(hc_having *self, hc_question *question, const hc_stored_metric *metric, hc_error *error)
{
    self->shape = self->sets->shape;
    self->shape.budget = self->budget;
    void *values;
    HC_TRY(hc_state_alloc(self->budget, values_size(self), &values, error));
    self->values = values;
    if (self->sets == question->sketches) {
        self->refuses_rounded = question->refuses_rounded;
        for (size_t term = 0; term < self->metric->term_count; term++)
            HC_TRY(bind_stored_term(self, question, term, error));
    } else {
        HC_TRY(bind_followed_terms(self, question, error));
        HC_TRY(find_first_sets(self, question->sketches, error));
    }
    HC_TRY(take_sketches(self, metric, error));
    /* A set that is in one of many rows is sorted when that row needs it, so that few sorted copies are held at once.
     */
    if (question->keys.count && !question->windows && !question->subtotals && !question->cube)
        return HC_OK;
    return hc_id_walk_open(&self->walk, &self->shape, self->sketches, self->sets->group_count, question->source.threads,
                           error);
}

hc_status hc_having_bind(hc_question *question, hc_stored_metric *metric, hc_error *error)
{
    const hc_sketches *stored = question->sketches;
    const hc_followed *followed =
        stored->followed && stored->followed[metric->column].ids ? &stored->followed[metric->column] : NULL;
    bool is_asked = metric->parsed && metric->parsed->having;
    if (!followed && !is_asked)
        return HC_OK;
    hc_having *self = HC_TRY_ALLOC(metric->having = calloc(1, sizeof *self), error);
    *self = (hc_having){&question->budget, .metric = metric->parsed, .sets = stored, .column = metric->column};
    if (followed && is_asked)
        return fail_metric(self, hc_fail(error, HC_BAD_USAGE, "this metric has a HAVING already"), error);
    if (followed) {
        *self = (hc_having){&question->budget, .metric = &self->counted, .sets = followed->ids};
        HC_TRY(hc_metric_parse(followed->metric, followed->is_tuple, stored->id_rule, &question->expressions,
                               &self->counted, error));
    }
    return bind(self, question, metric, error);
}

void hc_having_destroy(hc_having *having)
{
    if (!having)
        return;
    hc_id_walk_close(&having->walk);
    if (having->values)
        hc_state_free(having->budget, having->values, values_size(having));
    hc_metric_free(&having->counted);
    free(having->first_sets);
    free(having->sketches);
    free(having);
}

/* One row of the result. */
typedef struct {
    const hc_having *having;
    const uint8_t *passes; /* the metric's FILTER, for each stored group; or NULL */
    hc_buffer sets;        /* of size_t */
    hc_cell sum;           /* only its values and nulls */
    uint32_t *scratch;     /* a place for each set */
    uint64_t threshold;
    uint64_t ids_left; /* until the one whose hash becomes the threshold */
    uint64_t passed;
    /* Most IDs are in one set, and then only that and their number of rows decide. So recent verdicts are kept. */
    struct verdict {
        size_t set_plus_one;
        uint64_t rows;
        bool passes;
    } verdicts[1 << VERDICT_BITS];
} row_walk;

static hc_status add_sets(row_walk *row, const hc_level *level, size_t group, hc_error *error)
{
    const hc_having *having = row->having;
    if (level->parent) {
        for (size_t i = level->lists.starts[group]; i < level->lists.starts[group + 1]; i++)
            HC_TRY(add_sets(row, level->parent, level->lists.members[i]->group, error));
        return HC_OK;
    }
    if (row->passes && !row->passes[group])
        return HC_OK;
    size_t end = having->first_sets ? having->first_sets[group + 1] : group + 1;
    for (size_t set = having->first_sets ? having->first_sets[group] : group; set < end; set++) {
        HC_TRY(hc_cell_add_counts(&row->sum, &having->sets->groups[set]->cells[having->column], error));
        HC_TRY(hc_buffer_append(&row->sets, &set, sizeof set, error));
    }
    return HC_OK;
}

static uint64_t count_distinct(uint32_t *values, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (values[i] < values[i - 1]) {
            qsort(values, count, sizeof *values, hc_order_of_uint32);
            break;
        }
    uint64_t distinct = count > 0;
    for (size_t i = 1; i < count; i++)
        distinct += values[i] != values[i - 1];
    return distinct;
}

static bool passes_term(const row_walk *row, size_t index, const hc_walked_id *id)
{
    const hc_term *term = &row->having->metric->terms[index];
    const uint32_t *values = values_of(row->having, index);
    const size_t *sets = (const size_t *)row->sets.data;
    uint64_t rows = 0;
    size_t counted = 0;
    for (const hc_holder *holder = id->holders; holder < id->holders + id->holder_count; holder++) {
        uint32_t value = row->scratch[counted] = values[sets[holder->sketch]];
        counted += value != 0;
        rows += value ? holder->rows : 0;
    }
    double count = (double)(term->kind == HC_COUNT_ROWS ? rows
                            : term->kind == HC_ANY_ROW  ? counted
                                                        : count_distinct(row->scratch, counted));
    return term->outcomes & HC_OUTCOME(count, term->number);
}

/* The parser has pushed each NOT down into the terms. */
static bool passes(const row_walk *row, const hc_node *node, const hc_walked_id *id)
{
    if (node->kind == HC_NODE_PREDICATE)
        return passes_term(row, node->number, id);
    bool decisive = node->kind == HC_NODE_ANY;
    for (const hc_node *child = node->children; child; child = child->next)
        if (passes(row, child, id) == decisive)
            return decisive;
    return !decisive;
}

static bool recall_verdict(row_walk *row, const hc_walked_id *id)
{
    hc_holder only = *id->holders;
    struct verdict *known =
        &row->verdicts[(only.sketch * HC_SPREAD >> (64 - VERDICT_BITS) ^ only.rows) % (1 << VERDICT_BITS)];
    if (known->set_plus_one != only.sketch + 1 || known->rows != only.rows)
        *known = (struct verdict){only.sketch + 1, only.rows, passes(row, row->having->metric->having, id)};
    return known->passes;
}

static hc_status judge_id(void *context, const hc_walked_id *id, hc_error *error)
{
    (void)error;
    row_walk *row = context;
    if (--row->ids_left)
        row->passed += id->holder_count == 1 ? recall_verdict(row, id) : passes(row, row->having->metric->having, id);
    else
        row->threshold = id->hash;
    return HC_OK;
}

/* `places` are those of the row's sets in the walk, or NULL if it has no others. */
static hc_status walk_sets(row_walk *row, const hc_id_walk *walk, const size_t *places, size_t count, hc_error *error)
{
    for (size_t i = 0; i < count; i++)
        row->threshold = HC_MIN(row->threshold, walk->sketches[places ? places[i] : i].threshold);
    hc_walk_share share = {places, count, .last_hash = row->threshold - (row->threshold != HC_NO_THRESHOLD),
                           .most_ids = row->ids_left};
    return row->threshold ? hc_walk_some(walk, share, judge_id, row, error) : HC_OK;
}

static hc_status walk_row(row_walk *row, hc_error *error)
{
    const hc_having *having = row->having;
    const size_t *sets = (const size_t *)row->sets.data;
    size_t count = row->sets.size / sizeof *sets;
    if (!count)
        return HC_OK;
    HC_TRY_ALLOC(row->scratch = malloc(count * sizeof *row->scratch), error);
    if (having->walk.sketches)
        return walk_sets(row, &having->walk, sets, count, error);
    hc_sketch *sketches = HC_TRY_ALLOC(malloc(count * sizeof *sketches), error);
    for (size_t i = 0; i < count; i++)
        sketches[i] = having->sketches[sets[i]];
    hc_id_walk own;
    hc_status status = hc_id_walk_open(&own, &having->shape, sketches, count, 1, error);
    if (status == HC_OK)
        status = walk_sets(row, &own, NULL, count, error);
    hc_id_walk_close(&own);
    free(sketches);
    return status;
}

hc_status hc_having_answer(const hc_stored_metric *metric, const hc_level *level, size_t first, size_t end,
                           hc_answer *answer, hc_error *error)
{
    const hc_having *self = metric->having;
    row_walk row = {self, metric->passes, .threshold = HC_NO_THRESHOLD,
                    .ids_left = self->shape.kind == HC_KIND_KMV ? UINT64_C(1) << self->shape.precision : UINT64_MAX};
    hc_status status = HC_OK;
    for (size_t group = first; group < end && status == HC_OK; group++)
        status = add_sets(&row, level, group, error);
    if (status == HC_OK)
        status = walk_row(&row, error);
    hc_buffer_free(&row.sets);
    free(row.scratch);
    hc_estimate estimate = hc_estimate_below((double)row.passed, row.threshold);
    *answer = hc_answer_of_estimate(&estimate, self->sets->values_unknown ? UINT64_MAX : row.sum.values);
    answer->values = row.sum.values;
    answer->nulls = row.sum.nulls;
    return status;
}
