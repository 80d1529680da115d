/* Each thread merges into a subtotal of its own, so that threads seldom wait. Subtotals may all hold the same groups,
 * so one that grows large goes into the total at once. */
#include "engine/store/sum.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <xxhash.h>

#include "engine/store/merge.h"

enum {
    MEMORY_PER_SUBTOTALS = 8 /* together they take at most about this fraction of --memory */
};

/* What the last checks need to know of each addend. */
typedef struct {
    hc_shard shard;
    uint64_t store; /* a hash of its folder; 0 if it is no part */
    size_t column_count;
} addend_facts;

struct hc_sum {
    hc_options options;
    hc_sketches **subtotals; /* for each thread; NULL while empty */

    pthread_mutex_t total_mutex;
    hc_sketches *total;

    pthread_mutex_t mutex; /* guards the rest */
    hc_sketches *first;    /* the first addend, without its groups */
    hc_shown first_name;
    hc_buffer addends;
    bool columns_differ;
    hc_error column_difference;
};

hc_status hc_sum_create(const hc_options *options, hc_sum **sum, hc_error *error)
{
    hc_sum *self = HC_TRY_ALLOC(*sum = malloc(sizeof *self), error);
    *self = (hc_sum){.options = *options, .total_mutex = PTHREAD_MUTEX_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    /* Looking up the defaults takes several files' worth of system calls, so it is done once. */
    self->options.memory = hc_options_memory(options);
    self->options.threads = hc_options_threads(options);
    self->options.account = options->account ? hc_account_retain(options->account) : hc_account_create();
    self->options.pool = hc_pool_create();
    self->subtotals = calloc(self->options.threads, sizeof(hc_sketches *));
    if (self->options.account && self->options.pool && self->subtotals)
        return HC_OK;
    hc_sum_destroy(self);
    *sum = NULL;
    return hc_fail_no_memory(error);
}

void hc_sum_destroy(hc_sum *sum)
{
    if (!sum)
        return;
    for (size_t i = 0; sum->subtotals && i < sum->options.threads; i++)
        hc_sketches_destroy(sum->subtotals[i]);
    free(sum->subtotals);
    hc_sketches_destroy(sum->total);
    hc_sketches_destroy(sum->first);
    hc_buffer_free(&sum->addends);
    hc_pool_destroy(sum->options.pool);
    hc_account_release(sum->options.account);
    free(sum);
}

const hc_options *hc_sum_options(const hc_sum *sum)
{
    return &sum->options;
}

static hc_status create_like(const hc_sum *self, const hc_sketches *like, const hc_names *columns,
                             hc_sketches **sketches, hc_error *error)
{
    hc_sketches_layout layout = hc_sketches_layout_of(like);
    layout.columns = columns;
    layout.memory = self->options.memory;
    layout.account = self->options.account;
    layout.pool = self->options.pool;
    return hc_sketches_create(&layout, sketches, error);
}

static hc_status name_both(const hc_sum *self, const char *name, hc_status status, hc_error *error)
{
    if (status != HC_OK && name)
        hc_error_prepend(error, "%s and %s: ", self->first_name.text, hc_show_name(name).text);
    return status;
}

/* With the mutex held. */
static hc_status check_head(hc_sum *self, const hc_sketches *head, const char *name, hc_error *error)
{
    if (!self->first) {
        self->first_name = hc_show_name(name ? name : "");
        HC_TRY(create_like(self, head, &head->columns, &self->first, error));
    }
    return name_both(self, name, hc_check_same_grouping(self->first, head, self->options.allow_downgrade, error),
                     error);
}

hc_status hc_sum_check(hc_sum *sum, const hc_sketches *head, const char *name, hc_error *error)
{
    pthread_mutex_lock(&sum->mutex);
    hc_status status = check_head(sum, head, name, error);
    pthread_mutex_unlock(&sum->mutex);
    return status;
}

/* With the mutex held. Whether a store's parts may differ in their columns is known only once all have come. */
static hc_status note_addend(hc_sum *self, const hc_sketches *next, hc_addend from, hc_error *error)
{
    HC_TRY(check_head(self, next, from.name, error));
    addend_facts facts = {next->shard, from.store.size ? XXH64(from.store.data, from.store.size, 0) | 1 : 0,
                          next->columns.count};
    HC_TRY(hc_buffer_append(&self->addends, &facts, sizeof facts, error));
    hc_status status =
        name_both(self, from.name, hc_check_same_columns(self->first, next, &self->options, error), error);
    bool has_part = facts.store || ((const addend_facts *)self->addends.data)->store;
    if (status != HC_BAD_INPUT || !has_part || self->options.join_as.count)
        return status;
    self->columns_differ = true;
    self->column_difference = *error;
    return HC_OK;
}

static hc_status admit(hc_sum *self, const hc_sketches *next, hc_addend from, hc_error *error)
{
    pthread_mutex_lock(&self->mutex);
    hc_status status = note_addend(self, next, from, error);
    pthread_mutex_unlock(&self->mutex);
    return status;
}

static hc_column_match match_of(const hc_sum *self)
{
    return self->options.join_as.count ? HC_MATCH_THE_ONE : HC_MATCH_BY_NAME;
}

/* Replaces `*sketches` with a copy that also has the other's columns. */
static hc_status widen(const hc_sum *self, hc_sketches **sketches, const hc_sketches *other, hc_error *error)
{
    hc_names columns = {0};
    hc_status status = hc_names_add_all(&columns, &(*sketches)->columns, error);
    for (size_t i = 0; status == HC_OK && i < other->columns.count; i++)
        if (hc_names_find(&columns, other->columns.items[i]) == SIZE_MAX)
            status = hc_names_add(&columns, hc_view_of(other->columns.items[i]), error);
    hc_sketches *wide = NULL;
    if (status == HC_OK && columns.count > (*sketches)->columns.count)
        status = create_like(self, *sketches, &columns, &wide, error);
    hc_names_free(&columns);
    if (!wide)
        return status;
    status = hc_sort_columns(wide, error);
    if (status == HC_OK)
        status = hc_merge_copy(wide, *sketches, HC_MATCH_BY_NAME, error);
    hc_sketches_destroy(*sketches);
    *sketches = wide;
    return status;
}

/* Destroys `next`, or makes it the sum. */
static hc_status move_into(const hc_sum *self, hc_sketches **sum, hc_sketches *next, size_t threads, hc_error *error)
{
    hc_status status = HC_OK;
    if (!*sum) {
        *sum = next;
        next = NULL;
    }
    (*sum)->threads = threads;
    if (next && match_of(self) == HC_MATCH_BY_NAME && !hc_names_equal(&(*sum)->columns, &next->columns))
        status = widen(self, sum, next, error);
    if (next && status == HC_OK)
        status = hc_merge_move(*sum, next, match_of(self), error);
    hc_sketches_destroy(next);
    return status;
}

static hc_status hand_in(hc_sum *self, size_t thread, hc_error *error)
{
    pthread_mutex_lock(&self->total_mutex);
    hc_status status = move_into(self, &self->total, self->subtotals[thread], self->options.threads, error);
    pthread_mutex_unlock(&self->total_mutex);
    self->subtotals[thread] = NULL;
    return status;
}

hc_status hc_sum_add(hc_sum *sum, size_t thread, hc_sketches *next, hc_addend from, hc_error *error)
{
    hc_status status = hc_sort_columns(next, error);
    if (status == HC_OK)
        status = admit(sum, next, from, error);
    if (status != HC_OK) {
        hc_sketches_destroy(next);
        return status;
    }
    HC_TRY(move_into(sum, &sum->subtotals[thread], next, next->threads, error));
    bool is_large =
        sum->subtotals[thread]->budget.used > sum->options.memory / MEMORY_PER_SUBTOTALS / sum->options.threads;
    return is_large ? hand_in(sum, thread, error) : HC_OK;
}

hc_status hc_sum_add_copy(hc_sum *sum, const hc_sketches *next, hc_error *error)
{
    HC_TRY(hc_refuse_followed(next, error));
    HC_TRY(admit(sum, next, (hc_addend){0}, error));
    bool is_first = !sum->total;
    if (is_first) {
        HC_TRY(create_like(sum, next, &next->columns, &sum->total, error));
        HC_TRY(hc_sort_columns(sum->total, error));
    }
    HC_TRY(hc_merge_copy(sum->total, next, match_of(sum), error));
    if (is_first)
        sum->total->shard = next->shard;
    return HC_OK;
}

static int by_shard(const void *a, const void *b)
{
    hc_shard left = ((const addend_facts *)a)->shard;
    hc_shard right = ((const addend_facts *)b)->shard;
    if (left.count != right.count)
        return left.count < right.count ? -1 : 1;
    return (left.index > right.index) - (left.index < right.index);
}

/* For sorted shards of one count. Several inputs may have been split alike, so each may come several times. */
static hc_status check_split(const addend_facts *first, const addend_facts *end, hc_error *error)
{
    uint64_t count = first->shard.count;
    uint64_t rarest = 0;
    size_t least = SIZE_MAX;
    size_t most = 0;
    for (uint64_t index = 0; index < count && least; index++) {
        size_t copies = 0;
        for (; first < end && first->shard.index == index; first++)
            copies++;
        rarest = copies < least ? index : rarest;
        least = HC_MIN(least, copies);
        most = HC_MAX(most, copies);
    }
    if (least && least >= most)
        return HC_OK;
    return hc_fail(error, HC_BAD_INPUT,
                   "shard %" PRIu64 "/%" PRIu64 " %s, so the counts would be low\n"
                   "  Count that shard too. To go on with those that are there: --allow-partial",
                   rarest, count, least ? "is in fewer of the files than another shard" : "is not among the files");
}

static hc_status check_shards(addend_facts *addends, size_t count, hc_error *error)
{
    qsort(addends, count, sizeof *addends, by_shard);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && addends[end].shard.count == addends[first].shard.count)
            end++;
        HC_TRY(check_split(addends + first, addends + end, error));
    }
    return HC_OK;
}

static int by_store_widest_first(const void *a, const void *b)
{
    const addend_facts *left = a;
    const addend_facts *right = b;
    if (left->store != right->store)
        return left->store < right->store ? -1 : 1;
    return (left->column_count < right->column_count) - (left->column_count > right->column_count);
}

/* Only a part may lack some of the total's columns, and only if its own store has them. */
static hc_status check_columns(const hc_sum *self, addend_facts *addends, size_t count, hc_error *error)
{
    qsort(addends, count, sizeof *addends, by_store_widest_first);
    bool is_one_store = addends->store && addends->store == addends[count - 1].store;
    for (size_t i = 0; i < count && !is_one_store; i++) {
        bool follows_wider_part = i && addends[i].store && addends[i].store == addends[i - 1].store;
        if (!follows_wider_part && addends[i].column_count < self->total->columns.count) {
            *error = self->column_difference;
            return HC_BAD_INPUT;
        }
    }
    return HC_OK;
}

hc_status hc_sum_finish(hc_sum *sum, hc_sketches **total, hc_error *error)
{
    addend_facts *addends = (addend_facts *)sum->addends.data;
    size_t count = sum->addends.size / sizeof *addends;
    *total = NULL;
    if (!count)
        return HC_OK;
    if (!sum->options.allow_partial)
        HC_TRY(check_shards(addends, count, error));
    for (size_t thread = 0; thread < sum->options.threads; thread++)
        if (sum->subtotals[thread])
            HC_TRY(hand_in(sum, thread, error));
    if (sum->columns_differ)
        HC_TRY(check_columns(sum, addends, count, error));
    if (sum->options.join_as.count)
        HC_TRY(hc_rename(&sum->total->columns, 0, sum->options.join_as.items[0], error));
    *total = sum->total;
    sum->total = NULL;
    return HC_OK;
}
