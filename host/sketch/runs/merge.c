/* A tournament tree (Knuth, TAOCP 5.4.1): each run has a leaf with its next ID, and each node above the lesser of its
 * two. All hashes are merged first, and then all texts. Hashes seldom need the tree: see merge_by_sorting. */
#include "sketch/runs/merge.h"

#include <assert.h>
#include <stdlib.h>

#include "base/isa.h"
#include "base/key_order.h"

enum {
    ROOM_PER_BUFFERS = 8,
    LEAST_BUFFER = 256,
    LARGEST_BUFFER = 64 << 10,
    LONGEST_VARINT = 10,
    USUAL_SHARE = 64, /* hashes from each run, in a round of merge_by_sorting */
    LEAST_SHARE = 16,
    MOST_SORTED_RUNS = 1024 /* which keeps a round within a few megabytes */
};

/*   127            64 63             0
 *  |  hash, or text's  |  run's index  |    so that one comparison orders both
 *  |  first 8 bytes    |               |                                          */
__extension__ typedef unsigned __int128 node;
#define NO_ID (~(node)0)

typedef struct {
    hc_view ready;   /* bytes that have been read, but not yet taken */
    uint64_t offset; /* of the next ones in the spool */
    uint64_t unread;
    hc_view text; /* this and the next are of the ID at its leaf */
    uint64_t rows;
    hc_buffer buffer;
} run_reader;

typedef struct {
    const hc_shape *shape;
    const hc_sorted_run *runs;
    size_t count;
    size_t buffer_size;
    uint64_t ids_left;
    hc_id_visitor *visit;
    void *context;
    node *tree; /* the root is at 1, and the leaves from `count` on */
    run_reader *readers;
    hc_holder *holders;
    hc_buffer scratch;
} merger;

/* Makes at least `size` bytes ready, or all that are left. */
static hc_status refill(merger *self, size_t run, size_t size, hc_error *error)
{
    run_reader *reader = &self->readers[run];
    size_t kept = reader->ready.size;
    if (!reader->unread)
        return HC_OK;
    if (kept)
        memmove(reader->buffer.data, reader->ready.data, kept);
    size_t more = HC_MIN(reader->unread, HC_MAX(size, self->buffer_size) - kept);
    HC_TRY(hc_buffer_reserve(&reader->buffer, kept + more, error));
    HC_TRY(hc_spool_read(self->runs[run].spool, reader->offset, more, reader->buffer.data + kept, error));
    reader->ready = (hc_view){reader->buffer.data, kept + more};
    reader->offset += more;
    reader->unread -= more;
    return HC_OK;
}

HC_ALWAYS_INLINE hc_status have_ready(merger *self, size_t run, size_t size, hc_error *error)
{
    return __builtin_expect(self->readers[run].ready.size >= size, 1) ? HC_OK : refill(self, run, size, error);
}

static hc_status take_text(merger *self, size_t run, uint64_t *first_bytes, hc_error *error)
{
    run_reader *reader = &self->readers[run];
    hc_view peeked = reader->ready;
    size_t size = hc_key_take_part(&peeked).size;
    HC_TRY(have_ready(self, run, hc_varint_size(size) + size + hc_rows_size(self->shape), error));
    reader->text = hc_key_take_part(&reader->ready);
    *first_bytes = hc_load_be64(reader->text.data) & ~(size < sizeof(uint64_t) ? UINT64_MAX >> 8 * size : 0);
    return HC_OK;
}

HC_ALWAYS_INLINE hc_status take_id(merger *self, bool of_texts, size_t run, node *leaf, hc_error *error)
{
    run_reader *reader = &self->readers[run];
    HC_TRY(have_ready(self, run, of_texts ? LONGEST_VARINT : 2 * sizeof(uint64_t), error));
    *leaf = NO_ID;
    if (__builtin_expect(!reader->ready.size, 0))
        return HC_OK;
    uint64_t word;
    if (of_texts) {
        HC_TRY(take_text(self, run, &word, error));
    } else {
        word = hc_load_le64(reader->ready.data);
        reader->ready = hc_view_from(reader->ready, sizeof word);
    }
    if (self->shape->counts_rows) {
        reader->rows = hc_load_le64(reader->ready.data);
        reader->ready = hc_view_from(reader->ready, sizeof reader->rows);
    }
    *leaf = (node)word << 64 | run;
    return HC_OK;
}

HC_ALWAYS_INLINE node lesser(const merger *self, bool of_texts, node a, node b)
{
    if (of_texts && a >> 64 == b >> 64 && a != NO_ID && b != NO_ID) {
        int order = hc_view_compare(self->readers[(size_t)a].text, self->readers[(size_t)b].text);
        if (order)
            return order < 0 ? a : b;
    }
    /* By a mask, since a branch here could not be predicted. */
    uint64_t takes_a = 0 - (uint64_t)(a < b);
    return b ^ ((a ^ b) & ((node)takes_a << 64 | takes_a));
}

HC_ALWAYS_INLINE hc_status advance(merger *self, bool of_texts, size_t run, hc_error *error)
{
    node least;
    HC_TRY(take_id(self, of_texts, run, &least, error));
    node *tree = self->tree;
    size_t at = self->count + run;
    for (; at > 1; at /= 2) {
        tree[at] = least;
        least = lesser(self, of_texts, least, tree[at ^ 1]);
    }
    tree[1] = least;
    return HC_OK;
}

static void start_reader(merger *self, bool of_texts, size_t index)
{
    const hc_sorted_run *run = &self->runs[index];
    run_reader *reader = &self->readers[index];
    const uint8_t *memory = hc_spool_memory(run->spool);
    uint64_t size = of_texts ? run->counts.text_bytes : hc_run_size(self->shape, (hc_id_counts){run->counts.hashes});
    reader->offset = of_texts ? run->texts_at : run->hashes_at;
    reader->ready = memory ? (hc_view){memory + reader->offset, size} : (hc_view){0};
    reader->unread = size - reader->ready.size;
}

static hc_status plant_tree(merger *self, bool of_texts, hc_error *error)
{
    for (size_t i = 0; i < self->count; i++) {
        start_reader(self, of_texts, i);
        HC_TRY(take_id(self, of_texts, i, &self->tree[self->count + i], error));
    }
    for (size_t at = self->count - 1; at > 0; at--)
        self->tree[at] = lesser(self, of_texts, self->tree[2 * at], self->tree[2 * at + 1]);
    return HC_OK;
}

HC_ALWAYS_INLINE bool is_next(const merger *self, bool of_texts, const hc_walked_id *id)
{
    node next = self->tree[1];
    return next >> 64 == id->hash && next != NO_ID &&
           (!of_texts || hc_view_equals(self->readers[(size_t)next].text, id->text));
}

HC_ALWAYS_INLINE hc_status merge_all(merger *self, bool of_texts, hc_error *error)
{
    HC_TRY(plant_tree(self, of_texts, error));
    for (; self->ids_left && self->tree[1] != NO_ID; self->ids_left--) {
        hc_walked_id id = {(uint64_t)(self->tree[1] >> 64), .holders = self->holders};
        if (of_texts) {
            /* Its reader is about to move on. */
            hc_view text = self->readers[(size_t)self->tree[1]].text;
            self->scratch.size = 0;
            HC_TRY(hc_buffer_append(&self->scratch, text.data, text.size, error));
            id.text = hc_buffer_view(&self->scratch);
        }
        do {
            size_t run = (size_t)self->tree[1];
            if (!id.holder_count || self->holders[id.holder_count - 1].sketch != self->runs[run].owner)
                self->holders[id.holder_count++] = (hc_holder){self->runs[run].owner, 0};
            self->holders[id.holder_count - 1].rows += self->readers[run].rows;
            HC_TRY(advance(self, of_texts, run, error));
        } while (is_next(self, of_texts, &id));
        HC_TRY(self->visit(self->context, &id, error));
    }
    return HC_OK;
}

/* One or two runs in memory need no tree. Stops when one of two ends. */
static hc_status merge_pair(merger *self, size_t first, size_t second, hc_error *error)
{
    size_t step = sizeof(uint64_t) + hc_rows_size(self->shape);
    uint64_t rows_mask = self->shape->counts_rows ? UINT64_MAX : 0;
    hc_view a = self->readers[first].ready;
    hc_view b = self->readers[second].ready;
    size_t owners[] = {self->runs[first].owner, self->runs[second].owner};
    hc_holder holders[2] = {{owners[0]}, {owners[1]}};
    hc_walked_id id = {.holder_count = 1};
    uint64_t left = self->ids_left;
    for (; left && a.size && b.size; left--) {
        uint64_t hash_a = hc_load_le64(a.data);
        uint64_t hash_b = hc_load_le64(b.data);
        uint64_t in_a = 0 - (uint64_t)(hash_a <= hash_b);
        uint64_t in_b = 0 - (uint64_t)(hash_b <= hash_a);
        uint64_t rows_a = hc_load_le64(a.data + step - sizeof rows_a) & rows_mask & in_a;
        uint64_t rows_b = hc_load_le64(b.data + step - sizeof rows_b) & rows_mask & in_b;
        id.hash = HC_MIN(hash_a, hash_b);
        if (owners[0] == owners[1]) {
            holders->rows = rows_a + (first == second ? 0 : rows_b);
            id.holders = holders;
        } else {
            holders[0].rows = rows_a;
            holders[1].rows = rows_b;
            id.holders = holders + !in_a;
            id.holder_count = 1 + (in_a & in_b & 1);
        }
        a = hc_view_from(a, step & in_a);
        b = hc_view_from(b, step & in_b);
        HC_TRY(self->visit(self->context, &id, error));
    }
    self->ids_left = left;
    self->readers[first].ready = a;
    self->readers[second].ready = b;
    return HC_OK;
}

/* A run that is paired with itself gives its own IDs. */
static hc_status merge_few(merger *self, hc_error *error)
{
    size_t last = self->count - 1;
    start_reader(self, false, 0);
    start_reader(self, false, last);
    HC_TRY(merge_pair(self, 0, last, error));
    size_t longer = self->readers->ready.size ? 0 : last;
    return merge_pair(self, longer, longer, error);
}

/* How far every run can go, if each gives no more than its share of a round. */
static hc_status find_bound(merger *self, uint64_t total, uint64_t *bound, size_t *most, hc_error *error)
{
    size_t step = sizeof *bound + hc_rows_size(self->shape);
    *bound = UINT64_MAX;
    *most = 0;
    for (size_t i = 0; i < self->count; i++) {
        const run_reader *reader = &self->readers[i];
        size_t share = LEAST_SHARE + self->runs[i].counts.hashes / (1 + total / (USUAL_SHARE * self->count));
        HC_TRY(have_ready(self, i, HC_MIN(share * step, self->buffer_size), error));
        share = HC_MIN(share, reader->ready.size / step);
        *most += share;
        if (share * step < reader->ready.size + reader->unread) {
            assert(share && reader->ready.data);
            *bound = HC_MIN(*bound, hc_load_le64(reader->ready.data + (share - 1) * step));
        }
    }
    return HC_OK;
}

/* The hashes up to a bound, run after run. */
typedef struct {
    size_t count;
    uint64_t *hashes;
    uint64_t *words;    /* room for twice as many, to sort in */
    hc_holder *holders; /* of each hash; NULL if all have the same */
} merge_round;

static void take_up_to(merger *self, size_t run, uint64_t bound, merge_round *round)
{
    size_t step = sizeof bound + hc_rows_size(self->shape);
    hc_view ready = self->readers[run].ready;
    merge_round taken = *round;
    size_t owner = self->runs[run].owner;
    for (; ready.size >= step && hc_load_le64(ready.data) <= bound; ready = hc_view_from(ready, step), taken.count++) {
        taken.hashes[taken.count] = hc_load_le64(ready.data);
        if (taken.holders)
            taken.holders[taken.count] =
                (hc_holder){owner, step > sizeof bound ? hc_load_le64(ready.data + sizeof bound) : 0};
    }
    self->readers[run].ready = ready;
    round->count = taken.count;
}

static hc_status visit_without_holders(merger *self, merge_round round, hc_error *error)
{
    hc_walked_id id = {.holders = &(hc_holder){self->runs->owner, 0}, .holder_count = 1};
    hc_sort_hashes(round.hashes, round.words, round.count);
    size_t count = hc_drop_repeats(round.hashes, round.count);
    for (size_t i = 0; i < count && self->ids_left; i++, self->ids_left--) {
        id.hash = round.hashes[i];
        HC_TRY(self->visit(self->context, &id, error));
    }
    return HC_OK;
}

/* Leaves the places of the hashes in `words`, ordered by hash and then by place. What is sorted is
 *
 *     | the hash less the least, without the low bits that do not fit | place |
 *
 * so a last pass of insertion sort mends the order of hashes that differ only in those bits. */
static void sort_places(merge_round round)
{
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < round.count; i++) {
        least = HC_MIN(least, round.hashes[i]);
        greatest = HC_MAX(greatest, round.hashes[i]);
    }
    unsigned unused_bits = (unsigned)__builtin_clzll((greatest - least) | 1);
    uint64_t place_mask = UINT64_MAX >> __builtin_clzll(round.count | 1);
    for (size_t i = 0; i < round.count; i++)
        round.words[i] = ((round.hashes[i] - least) << unused_bits & ~place_mask) | i;
    hc_sort_hashes(round.words, round.words + round.count, round.count);
    greatest = 0;
    for (size_t i = 0; i < round.count; i++) {
        size_t place = round.words[i] &= place_mask;
        uint64_t hash = round.hashes[place];
        for (size_t at = i; hash < greatest && at && round.hashes[round.words[at - 1]] > hash; at--) {
            round.words[at] = round.words[at - 1];
            round.words[at - 1] = place;
        }
        greatest = HC_MAX(greatest, hash);
    }
}

static hc_status visit_with_holders(merger *self, merge_round round, hc_error *error)
{
    sort_places(round);
    hc_holder *holders = self->holders;
    for (size_t i = 0; i < round.count && self->ids_left; self->ids_left--) {
        uint64_t hash = round.hashes[round.words[i]];
        hc_holder *last = holders;
        for (*last = round.holders[round.words[i++]]; i < round.count && round.hashes[round.words[i]] == hash; i++) {
            hc_holder next = round.holders[round.words[i]];
            if (next.sketch == last->sketch)
                last->rows += next.rows;
            else
                *++last = next;
        }
        HC_TRY(self->visit(self->context, &(hc_walked_id){hash, {0}, holders, (size_t)(last - holders) + 1}, error));
    }
    return HC_OK;
}

/* A radix sort of the next few thousand hashes is several times quicker than the tree. */
static hc_status merge_by_sorting(merger *self, uint64_t total, hc_error *error)
{
    bool needs_holders = self->shape->counts_rows || self->runs->owner != self->runs[self->count - 1].owner;
    for (size_t i = 0; i < self->count; i++)
        start_reader(self, false, i);
    for (uint64_t bound = 0; bound != UINT64_MAX && self->ids_left;) {
        size_t most;
        HC_TRY(find_bound(self, total, &bound, &most, error));
        HC_TRY(hc_buffer_reserve(&self->scratch, most * (3 * sizeof bound + needs_holders * sizeof(hc_holder)), error));
        uint64_t *words = (uint64_t *)self->scratch.data;
        merge_round round = {0, words, words + most, needs_holders ? (hc_holder *)(words + 3 * most) : NULL};
        for (size_t i = 0; i < self->count; i++)
            take_up_to(self, i, bound, &round);
        HC_TRY((needs_holders ? visit_with_holders : visit_without_holders)(self, round, error));
    }
    return HC_OK;
}

static hc_status merge_hashes_and_texts(merger *self, hc_error *error)
{
    hc_id_counts counts = hc_run_list_counts(self->runs, self->count);
    bool are_few =
        self->count <= 2 && hc_spool_memory(self->runs->spool) && hc_spool_memory(self->runs[self->count - 1].spool);
    if (counts.hashes)
        HC_TRY(are_few                           ? merge_few(self, error)
               : self->count <= MOST_SORTED_RUNS ? merge_by_sorting(self, counts.hashes, error)
                                                 : merge_all(self, false, error));
    return counts.texts ? merge_all(self, true, error) : HC_OK;
}

hc_status hc_walk_runs(const hc_shape *shape, const hc_sorted_run *runs, size_t count, uint64_t most,
                       hc_id_visitor *visit, void *context, hc_error *error)
{
    if (!count)
        return HC_OK;
    uint64_t share = hc_budget_room(shape->budget) / ROOM_PER_BUFFERS / count;
    merger self = {shape, runs, count, HC_MIN(HC_MAX(share, LEAST_BUFFER), LARGEST_BUFFER), most, visit, context};
    size_t size = count * (2 * sizeof(node) + sizeof(run_reader) + sizeof(hc_holder));
    HC_TRY_ALLOC(self.tree = calloc(1, size), error);
    self.readers = (run_reader *)(self.tree + 2 * count);
    self.holders = (hc_holder *)(self.readers + count);
    for (size_t i = 0; i < count; i++)
        size += hc_spool_memory(runs[i].spool) ? 0 : HC_MIN(self.buffer_size, hc_run_size(shape, runs[i].counts));
    hc_budget_overdraw(shape->budget, size);
    hc_status status = merge_hashes_and_texts(&self, error);
    hc_budget_give_back(shape->budget, size);
    for (size_t i = 0; i < count; i++)
        hc_buffer_free(&self.readers[i].buffer);
    hc_buffer_free(&self.scratch);
    free(self.tree);
    return status;
}
