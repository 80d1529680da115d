/* Which of a Delta log's adds no later remove has undone.
 *
 * An action is about a file together with its deletion vector: a commit that deletes rows removes the file with its old
 * vector, and adds it with the new one. So the newest action of each such pair decides. */
#include "input/tables/delta/actions.h"

#include <stdlib.h>

#include "input/tables/snapshot.h"

static int compare_files_and_vectors(const hc_delta_file_action *a, const hc_delta_file_action *b)
{
    int order = hc_view_compare(a->identity, b->identity);
    if (!order)
        order = hc_view_compare(a->vector_place, b->vector_place);
    return order ? order : (a->vector_offset > b->vector_offset) - (a->vector_offset < b->vector_offset);
}

/* Of one file and vector the newest comes first, and within a commit the add. */
static int compare_actions(const void *first, const void *second)
{
    const hc_delta_file_action *a = first;
    const hc_delta_file_action *b = second;
    int order = compare_files_and_vectors(a, b);
    return order ? order : a->step != b->step ? (a->step < b->step) - (a->step > b->step) : b->is_add - a->is_add;
}

static hc_status fail_live_twice(const hc_delta_file_action *add, hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT,
                   "the log is damaged: it adds '%s' twice, in two spellings or with other deleted rows, and does not "
                   "remove it in between",
                   hc_show(add->path).text);
}

hc_status hc_delta_keep_live_files(hc_delta_actions *actions, const hc_snapshot *snapshot, hc_error *error)
{
    hc_delta_file_action *files = (hc_delta_file_action *)actions->files.data;
    size_t count = actions->files.size / sizeof *files;
    for (size_t i = 0; i < count; i++)
        HC_TRY(hc_logged_file_identity(snapshot, files[i].path, &actions->arena, &files[i].identity, error));
    if (count)
        qsort(files, count, sizeof *files, compare_actions);
    size_t live = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const hc_delta_file_action *newest = &files[first];
        bool is_unremoved = true;
        for (; end < count && compare_files_and_vectors(newest, &files[end]) == 0; end++) {
            is_unremoved &= files[end].is_add;
            if (is_unremoved && !hc_view_equals(files[end].path, newest->path))
                return fail_live_twice(newest, error);
        }
        if (newest->is_add && live && hc_view_equals(files[live - 1].identity, newest->identity))
            return fail_live_twice(newest, error);
        if (newest->is_add)
            files[live++] = *newest;
    }
    actions->files.size = live * sizeof *files;
    return HC_OK;
}
