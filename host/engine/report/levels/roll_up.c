#include "engine/report/report.h"

#include "engine/report/levels/question.h"

static hc_status create_sketches(const hc_question *question, const hc_options *options, hc_sketches **rolled,
                                 hc_error *error)
{
    hc_key_type types[HC_MOST_KEYS];
    for (size_t key = 0; key < question->keys.count; key++)
        types[key] = hc_question_key_type(question, key);
    hc_sketches_layout layout = hc_sketches_layout_of(question->sketches);
    layout.keys = &question->keys;
    layout.key_types = types;
    if (options->time_zone.count)
        layout.zone = options->time_zone.items[0];
    layout.memory = hc_options_memory(options);
    HC_SCOPED(hc_names) names = {0};
    layout.columns = &names;
    HC_TRY(hc_question_metric_names(question, &names, error));
    return hc_sketches_create(&layout, rolled, error);
}

static hc_status move_groups(hc_level *level, hc_sketches *into, hc_error *error)
{
    size_t columns = into->columns.count;
    HC_TRY(hc_sketches_reserve(into, level->group_count, error));
    for (size_t group = 0; group < level->group_count; group++) {
        /* Sketches without keys have their one group from the start. */
        if (group == into->group_count) {
            HC_TRY(hc_group_create(into, &into->arena, hc_level_key(level, group), &into->groups[group], error));
            into->group_count++;
        }
        memcpy(into->groups[group]->cells, level->cells + group * columns, columns * sizeof(hc_cell));
        memset(level->cells + group * columns, 0, columns * sizeof(hc_cell));
    }
    return HC_OK;
}

static hc_status roll_up(hc_question *question, const hc_names *keys, const hc_options *options, hc_level *level,
                         hc_sketches **rolled, hc_error *error)
{
    HC_TRY(hc_refuse_followed(question->sketches, error));
    HC_TRY(hc_question_ask_keys(question, keys, HC_NO_TIME, NULL, error));
    HC_TRY(create_sketches(question, options, rolled, error));
    question->source.shape = &(*rolled)->shape;
    question->source.always_copies = true;
    HC_TRY(hc_question_first_level(question, level, error));
    return move_groups(level, *rolled, error);
}

hc_status hc_roll_up(const hc_sketches *sketches, const hc_names *keys, const hc_options *options, bool picks,
                     hc_sketches **rolled, hc_error *error)
{
    hc_question question;
    hc_level level = {0};
    *rolled = NULL;
    hc_status status = hc_question_start(&question, sketches, options, false, error);
    if (status == HC_OK && picks)
        status = hc_question_pick_metrics(&question, options, error);
    if (status == HC_OK)
        status = roll_up(&question, keys, options, &level, rolled, error);
    hc_level_free(&level);
    hc_question_free(&question);
    if (status != HC_OK) {
        hc_sketches_destroy(*rolled);
        *rolled = NULL;
    }
    return status;
}
