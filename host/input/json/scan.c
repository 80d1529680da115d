/* A row and each element of a wanted array is a scope: in it a key may come once, and each column at or below its node
 * gets a null unless it has got something else. Scopes are numbered as they open, so nothing is reset between them.
 *
 * The functions that take a value return where it ends, or NULL at a fault. */
#include "input/json/scan.h"

#include "base/text/json_tokens.h"
#include "input/json/path_walk.h"
#include "input/text/lines.h"
#include "input/text/words.h"

enum {
    PREFETCH_DISTANCE = 2048,
    KNOWN_KEYS = 256,
    TRUSTED_REPEATS = 16,
    /* A byte of the text may be part of a value at each depth of strings, and a walk needs its own room on top. */
    ROOM_FOR_WALKS = 2 * HC_JSON_WALK_ROOM + 1
};

typedef struct {
    uint64_t scope; /* the newest when it last got a cell */
    size_t cells;   /* this and the next: before this row */
    size_t present;
} column_notes;

/* Rows tend to have the same keys in the same order. Comparing with the last one's spares checking and looking up. */
typedef struct {
    hc_view written;   /* with its quotes, its colon and the spaces around them */
    uint64_t words[2]; /* its first bytes */
    uint64_t masks[2]; /* its part of those */
    const hc_json_node *from;
    const hc_json_node *to; /* NULL if it is not wanted */
    bool is_in_other_case;
    uint32_t size;    /* of the whole member, in the last row */
    uint32_t repeats; /* how many rows on end have had that size */
} known_key;

typedef struct {
    const hc_json_scanner *scanner;
    hc_staging *staging;
    const uint8_t *end;
    bool within_line;
    uint64_t newest_scope;
    uint64_t *scope_of_node; /* in which its key last came; or 0 */
    column_notes *notes;
    hc_json_fault *fault;
    hc_status status; /* of growing a column */
    hc_error *error;
    known_key *next_key;
    known_key known_keys[KNOWN_KEYS + 1]; /* the last stays empty, which ends a run of plain members */
} scan;

HC_ALWAYS_INLINE hc_json_cursor cursor_at(const scan *self, const uint8_t *at)
{
    return (hc_json_cursor){at, self->end, .within_line = self->within_line, .is_lenient = true};
}

static const uint8_t *fail(scan *self, hc_json_fault_kind kind, const uint8_t *at, const hc_json_node *node)
{
    *self->fault = (hc_json_fault){kind, at, node->path};
    return NULL;
}

/* A value without data is a null. */
HC_ALWAYS_INLINE void add_cell(scan *self, size_t selected, hc_view value)
{
    hc_staged_column *column = &self->staging->columns[selected];
    self->notes[selected].scope = self->newest_scope;
    if (__builtin_expect(column->cells >= column->valid.capacity ||
                             (column->present + 1) * sizeof value > column->values.capacity,
                         0) &&
        hc_staged_column_reserve(column, 1, self->error) != HC_OK) {
        self->status = HC_OUT_OF_MEMORY;
        return;
    }
    ((hc_view *)column->values.data)[column->present] = value;
    column->present += value.data != NULL;
    column->valid.data[column->cells++] = value.data != NULL;
}

static void close_column(scan *self, size_t column, uint64_t scope, bool with_null)
{
    if (column == HC_NOWHERE || self->notes[column].scope >= scope)
        return;
    self->notes[column].scope = scope;
    if (with_null)
        add_cell(self, column, (hc_view){0});
}

static void close_scope(scan *self, const hc_json_node *node, uint64_t scope, bool with_nulls)
{
    close_column(self, node->column, scope, with_nulls);
    for (size_t i = 0; i < node->edge_count; i++)
        close_column(self, node->edges[i].node->column, scope, with_nulls);
}

/* A string is a value, but "n/a" cannot be one where a number or a time is needed. */
HC_ALWAYS_INLINE bool stands_for_null(const hc_json_scanner *scanner, size_t column, hc_view value)
{
    const uint8_t *uses = scanner->selection->uses;
    return hc_is_null_text(scanner->options, value) ||
           (uses && uses[column] & HC_USE_AS_QUANTITY && value.size && !hc_is_digit(value.data[0]) &&
            !scanner->options->keep_null_words && hc_is_any_null_word(value));
}

HC_ALWAYS_INLINE void add_scalar(scan *self, size_t column, hc_view written, bool escaped)
{
    hc_view value = written;
    if (written.data[0] == '"')
        value = (hc_view){written.data + 1, written.size - 2};
    if (escaped) {
        value = hc_json_unescape(value, self->staging->spare);
        self->staging->spare += value.size;
    }
    bool is_null = hc_json_is_null(written.data) || stands_for_null(self->scanner, column, value);
    add_cell(self, column, is_null ? (hc_view){0} : value);
}

static void follow_key(const hc_json_node *node, hc_view key, known_key *known)
{
    if (!(node->key_sizes & hc_json_size_bit(key)))
        return;
    for (const hc_json_edge *edge = node->edges; edge < node->edges + node->edge_count; edge++) {
        if (edge->key.size != key.size || !hc_loosely_equals(edge->key, key))
            continue;
        known->to = edge->node;
        known->is_in_other_case = !hc_view_equals(edge->key, key);
        if (!known->is_in_other_case)
            return;
    }
}

/* `members` is just after the opening brace of the object at `from`. */
static bool has_exact_key(scan *self, const uint8_t *members, const hc_json_node *from, const hc_json_node *to)
{
    hc_view wanted = hc_view_from(to->path, from->number ? from->path.size + 1 : 0);
    hc_json_cursor cursor = cursor_at(self, members);
    hc_view key;
    for (bool escaped = false; hc_json_pass_key(&cursor, &key, &escaped); escaped = false) {
        if (hc_view_equals(escaped ? hc_json_unescape(key, self->staging->spare) : key, wanted))
            return true;
        if (!hc_json_pass_value(&cursor, 0) || !hc_json_take(&cursor, ','))
            break;
    }
    return false;
}

static bool is_in_coalesce(const scan *self, const hc_json_node *node)
{
    const uint8_t *uses = self->scanner->selection->uses;
    return uses && uses[node->column] & HC_USE_IN_COALESCE;
}

/* Follows the paths below `node` through a value that has been checked: a string, or what subscripts pick from. */
static const uint8_t *walk_into(scan *self, hc_view written, const hc_json_node *node, uint64_t scope)
{
    hc_staging *staging = self->staging;
    for (size_t i = 0; i < node->below_count; i++) {
        const hc_json_node *to = node->below[i];
        hc_view path = hc_view_from(to->path, node->path.size);
        if (written.data[0] != '"' && path.data[0] != '[')
            continue;
        /* Only a key that is wanted in many letter cases can use up the room. */
        if (HC_JSON_WALK_ROOM * written.size + staging->text.size >
            staging->rewritten.capacity - (size_t)(staging->spare - staging->rewritten.data))
            return fail(self, HC_JSON_DOUBLED_KEY, written.data, to);
        hc_view value;
        hc_json_found found = hc_json_path_find(path, written, &staging->spare, &value);
        if (found == HC_JSON_FOUND_NOTHING)
            continue;
        if (self->scope_of_node[to->number] == scope)
            return fail(self, HC_JSON_DOUBLED_KEY, written.data, to);
        self->scope_of_node[to->number] = scope;
        if (found == HC_JSON_FOUND_OBJECT && !is_in_coalesce(self, to))
            return fail(self, HC_JSON_OBJECT_AS_VALUE, written.data + written.size, to);
        if (found == HC_JSON_FOUND_LIST || found == HC_JSON_FOUND_DAMAGE)
            return fail(self, found == HC_JSON_FOUND_LIST ? HC_JSON_LIST_IN_WALK : HC_JSON_MALFORMED_IN_STRING,
                        written.data, to);
        if (found == HC_JSON_FOUND_VALUE && !stands_for_null(self->scanner, to->column, value))
            add_cell(self, to->column, value);
    }
    return written.data + written.size;
}

static const uint8_t *learn_key(scan *self, const uint8_t *at, const hc_json_node *node, known_key *known)
{
    hc_json_cursor cursor = cursor_at(self, at);
    hc_view key;
    bool escaped = false;
    if (!hc_json_pass_key(&cursor, &key, &escaped))
        return fail(self, HC_JSON_MALFORMED, cursor.at, node);
    hc_json_next_token(&cursor);
    *known = (known_key){{at, (size_t)(cursor.at - at)}, {hc_load_le64(at), hc_load_le64(at + 8)}, .from = node};
    follow_key(node, escaped ? hc_json_unescape(key, self->staging->spare) : key, known);
    for (size_t i = 0; i < HC_LENGTH(known->masks) && 8 * i < known->written.size; i++)
        known->masks[i] = UINT64_MAX >> 8 * (8 - HC_MIN(known->written.size - 8 * i, 8));
    return cursor.at;
}

HC_ALWAYS_INLINE bool comes_again(const known_key *known, const hc_json_cursor *cursor)
{
    size_t size = known->written.size;
    uint64_t differences = ((known->words[0] ^ hc_load_le64(cursor->at)) & known->masks[0]) |
                           ((known->words[1] ^ hc_load_le64(cursor->at + 8)) & known->masks[1]);
    return !differences && size <= (size_t)(cursor->end - cursor->at) &&
           (size <= sizeof known->masks || memcmp(known->written.data, cursor->at, size) == 0);
}

/* Returns `end`. Finding it takes some twenty cycles, which the next key would have to wait for. Where a key's values
 * keep one size, as times and UUIDs do, the end comes from that size behind a branch, so the processor runs on. */
HC_ALWAYS_INLINE const uint8_t *predict_end(known_key *known, const uint8_t *start, const uint8_t *end)
{
    uint32_t size = (uint32_t)(end - start);
    size_t predicted = known->size;
    __asm__("" : "+r"(predicted)); /* or the compiler would see that both are the same */
    if (known->repeats >= TRUSTED_REPEATS && size == known->size)
        return start + predicted;
    known->repeats = (known->repeats + 1) * (size == known->size);
    known->size = size;
    return end;
}

/* Most members are not wanted, have the key of the last row, and are a string without escapes and then a comma. This
 * passes those in a third of the instructions, and returns what is known of the next member. */
HC_ALWAYS_INLINE known_key *pass_plain_members(hc_json_cursor *cursor, known_key *known, const hc_json_node *node)
{
    for (;; known++) {
        __builtin_prefetch(cursor->at + PREFETCH_DISTANCE);
        if (known->to || known->from != node || !comes_again(known, cursor))
            return known;
        hc_json_cursor value = {cursor->at + known->written.size + 1, cursor->end};
        if (value.at >= value.end || value.at[-1] != '"')
            return known;
        hc_json_pass_plain_text(&value);
        if (value.end - value.at < 2 || memcmp(value.at, "\",", 2) != 0)
            return known;
        cursor->at = predict_end(known, cursor->at, value.at + 2);
    }
}

static const uint8_t *take_container(scan *self, const uint8_t *at, const hc_json_node *node, uint64_t scope,
                                     unsigned depth);

/* `node` is NULL for a value that is only checked. */
HC_ALWAYS_INLINE const uint8_t *take_value(scan *self, const uint8_t *at, const hc_json_node *node, uint64_t scope,
                                           unsigned depth)
{
    const hc_json_node *root = self->scanner->paths.nodes;
    hc_json_cursor cursor = cursor_at(self, at);
    uint8_t first = hc_json_next_token(&cursor);
    if (__builtin_expect(first == '{' || first == '[', 0)) {
        if (node)
            return take_container(self, cursor.at, node, scope, depth);
        hc_json_cursor lent = cursor;
        return hc_json_pass_value(&lent, depth) ? lent.at : fail(self, HC_JSON_MALFORMED, lent.at, root);
    }
    const uint8_t *start = cursor.at;
    bool escaped = false;
    if (!hc_json_pass_scalar(&cursor, &escaped))
        return fail(self, HC_JSON_MALFORMED, cursor.at, root);
    if (!node)
        return cursor.at;
    hc_view written = {start, (size_t)(cursor.at - start)};
    if (node->column != HC_NOWHERE)
        add_scalar(self, node->column, written, escaped);
    return __builtin_expect(node->below_count && first == '"', 0) ? walk_into(self, written, node, scope) : cursor.at;
}

/* From after the opening brace. */
HC_ALWAYS_INLINE const uint8_t *take_members(scan *self, const uint8_t *at, const hc_json_node *node, uint64_t scope,
                                             unsigned depth)
{
    hc_json_cursor cursor = cursor_at(self, at);
    if (hc_json_take(&cursor, '}'))
        return cursor.at;
    if (node->column != HC_NOWHERE && !is_in_coalesce(self, node))
        return fail(self, HC_JSON_OBJECT_AS_VALUE, cursor.at, node);
    do {
        known_key *known = pass_plain_members(&cursor, self->next_key, node);
        known = known < self->known_keys + KNOWN_KEYS ? known : self->known_keys;
        self->next_key = known + 1;
        if (__builtin_expect(known->from == node && comes_again(known, &cursor), 1))
            cursor.at += known->written.size;
        else if (hc_json_next_token(&(hc_json_cursor){cursor.at, cursor.end, cursor.within_line}) == '}')
            break; /* after a comma too many */
        else if (!(cursor.at = learn_key(self, cursor.at, node, known)))
            return NULL;
        const hc_json_node *wanted = known->to;
        if (wanted && __builtin_expect(known->is_in_other_case, 0) && has_exact_key(self, at, node, wanted))
            wanted = NULL;
        if (wanted) {
            if (self->scope_of_node[wanted->number] == scope)
                return fail(self, HC_JSON_DOUBLED_KEY, cursor.at, wanted);
            self->scope_of_node[wanted->number] = scope;
        }
        if (!(cursor.at = take_value(self, cursor.at, wanted, scope, depth)))
            return NULL;
    } while (hc_json_take(&cursor, ','));
    return hc_json_take(&cursor, '}') ? cursor.at : fail(self, HC_JSON_MALFORMED, cursor.at, node);
}

/* From after the opening bracket. An empty array is nothing, or a null where each row needs a cell. */
static const uint8_t *take_elements(scan *self, const uint8_t *at, const hc_json_node *node, unsigned depth)
{
    const hc_selection *selection = self->scanner->selection;
    hc_json_cursor cursor = cursor_at(self, at);
    if (hc_json_take(&cursor, ']')) {
        if (!selection->aligned)
            close_scope(self, node, ++self->newest_scope, false);
        return cursor.at;
    }
    if (selection->aligned && !selection->elements_as_rows)
        return fail(self, HC_JSON_LIST_IN_ROW, cursor.at, node);
    do {
        uint64_t scope = ++self->newest_scope;
        if (!(cursor.at = take_value(self, cursor.at, node, scope, depth)))
            return NULL;
        close_scope(self, node, scope, true);
    } while (hc_json_take(&cursor, ',') && hc_json_next_token(&cursor) != ']');
    return hc_json_take(&cursor, ']') ? cursor.at : fail(self, HC_JSON_MALFORMED, cursor.at, node);
}

static const uint8_t *take_container(scan *self, const uint8_t *at, const hc_json_node *node, uint64_t scope,
                                     unsigned depth)
{
    if (depth == HC_JSON_MOST_DEPTH)
        return fail(self, HC_JSON_MALFORMED, at, node);
    if (node->has_subscripts) {
        hc_json_cursor cursor = cursor_at(self, at);
        if (!hc_json_pass_value(&cursor, depth))
            return fail(self, HC_JSON_MALFORMED, cursor.at, node);
        const uint8_t *end = walk_into(self, (hc_view){at, (size_t)(cursor.at - at)}, node, scope);
        if (!end || (node->column == HC_NOWHERE && !node->edge_count))
            return end;
    }
    return *at == '{' ? take_members(self, at + 1, node, scope, depth + 1)
                      : take_elements(self, at + 1, node, depth + 1);
}

/* From after the opening brace. */
HC_ALWAYS_INLINE const uint8_t *take_row(scan *self, const uint8_t *at)
{
    uint64_t scope = ++self->newest_scope;
    self->next_key = self->known_keys;
    const uint8_t *end = take_members(self, at, self->scanner->paths.nodes, scope, 1);
    for (size_t i = 0; end && i < self->staging->column_count; i++)
        if (self->notes[i].scope < scope)
            add_cell(self, i, (hc_view){0});
    return end;
}

/* Takes one row; or, of JSON Lines, all rows of a line, for files that were joined may share one. */
HC_ALWAYS_INLINE const uint8_t *take_rows(scan *self, const uint8_t *at)
{
    const hc_json_node *root = self->scanner->paths.nodes;
    hc_json_cursor cursor = cursor_at(self, at);
    hc_json_fault_kind kind = HC_JSON_NO_OBJECT;
    while (hc_json_take(&cursor, '{') ||
           (self->within_line && hc_json_pass_word(&cursor, HC_BYTE_ORDER_MARK) && hc_json_take(&cursor, '{'))) {
        if (!(cursor.at = take_row(self, cursor.at)) || !self->within_line || hc_is_line_end(hc_json_peek(&cursor)))
            return cursor.at;
        hc_json_take(&cursor, ',');
        kind = HC_JSON_MALFORMED;
    }
    return hc_is_line_end(hc_json_peek(&cursor)) ? cursor.at : fail(self, kind, cursor.at, root);
}

static void keep_rows(scan *self)
{
    for (size_t i = 0; i < self->staging->column_count; i++) {
        self->notes[i].cells = self->staging->columns[i].cells;
        self->notes[i].present = self->staging->columns[i].present;
    }
}

/* Takes back what the faulty row at the staging's end has given. Returns its end if it is passed over; or NULL. */
static const uint8_t *drop_row(scan *self)
{
    hc_staging *staging = self->staging;
    const hc_read_options *options = self->scanner->options;
    for (size_t i = 0; i < staging->column_count; i++) {
        staging->columns[i].cells = self->notes[i].cells;
        staging->columns[i].present = self->notes[i].present;
    }
    hc_view row = hc_view_from(staging->text, staging->end);
    hc_view line = {row.data, hc_line_size(row)};
    hc_row_state state = HC_AT_ROW_START;
    row.size = hc_json_finish_row(self->scanner->layout, &state, row);
    if (state != HC_AT_ROW_START)
        return NULL;
    bool is_comment = options->comment && line.data[0] == (uint8_t)options->comment;
    bool is_remark = self->fault->kind == HC_JSON_NO_OBJECT && !options->keep_rows && hc_json_is_remark(line);
    if (is_remark && !is_comment)
        hc_staging_note(staging, HC_PASSED_REMARK, staging->end);
    if (is_remark || is_comment)
        return row.data + row.size;
    /* Without line ends to go by, nothing tells where a malformed row ends. */
    staging->met_bad_row = !options->skip_bad_rows || self->fault->kind >= HC_JSON_OBJECT_AS_VALUE ||
                           (!self->within_line && self->fault->kind < HC_JSON_DOUBLED_KEY);
    if (staging->met_bad_row)
        return NULL;
    staging->skipped_rows++;
    if (hc_find_zero_run(row) < row.size)
        hc_staging_note(staging, HC_PASSED_ZEROS, staging->end);
    return row.data + row.size;
}

hc_status hc_json_scan(const hc_json_scanner *scanner, hc_staging *staging, hc_json_fault *fault, hc_error *error)
{
    const hc_json_paths *paths = &scanner->paths;
    size_t size = paths->node_count * sizeof(uint64_t) + staging->column_count * sizeof(column_notes);
    HC_TRY(hc_buffer_reserve(&staging->row_notes, size, error));
    uint64_t *scopes = memset(staging->row_notes.data, 0, size);
    hc_view text = staging->text;
    HC_TRY(hc_buffer_reserve(&staging->rewritten, (paths->are_nested ? ROOM_FOR_WALKS : 1) * text.size, error));
    staging->spare = staging->rewritten.data;
    scan self = {scanner,
                 staging,
                 text.data + text.size,
                 scanner->layout == HC_JSON_LINES,
                 .scope_of_node = scopes,
                 .notes = (column_notes *)(scopes + paths->node_count),
                 .fault = fault,
                 .error = error};
    while (self.status == HC_OK) {
        staging->end = self.within_line ? hc_skip_line_ends(text, staging->end)
                                        : hc_json_skip_gap(scanner->layout, text, staging->end);
        if (staging->end == text.size)
            break;
        const uint8_t *end = take_rows(&self, text.data + staging->end);
        if (!end && !(end = drop_row(&self)))
            break;
        keep_rows(&self);
        staging->end = (size_t)(end - text.data);
    }
    for (size_t i = 0; i < paths->node_count; i++)
        if (scopes[i] && paths->nodes[i].column != HC_NOWHERE)
            scanner->has_met[paths->nodes[i].column] = true;
    return self.status;
}
