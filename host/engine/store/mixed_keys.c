#include "engine/store/merge.h"

#include "engine/query/predicate/constant.h"
#include "time/time_text.h"

/* The recorded type `text` also stands for older files and for mixed types, so the values have the last word. */
typedef bool form_test(hc_view form);

static bool is_float(hc_view form)
{
    return form.data[0] == HC_TAG_FLOAT;
}

static bool is_instant(hc_view form)
{
    return form.data[0] == HC_TAG_INSTANT;
}

static bool is_clock(hc_view form)
{
    return form.data[0] == HC_TAG_TIME;
}

static bool is_text(hc_view form)
{
    return form.data[0] == HC_TAG_TEXT;
}

static bool spells_fraction(hc_view form)
{
    hc_number number;
    __int128 whole;
    return is_text(form) && hc_parse_number(hc_view_from(form, 1), 0, 0, &number) != HC_NO_NUMBER &&
           !hc_number_to_scaled(&number, 0, &whole);
}

/* Otherwise than a decimal does. */
static bool spells_odd_fraction(hc_view form)
{
    return spells_fraction(form) &&
           (form.data[form.size - 1] == '0' || form.data[1] == '.' || memchr(form.data, ',', form.size));
}

static bool spells_instant(hc_view form)
{
    return !is_instant(form) && hc_parse_time(form, &(hc_reading){0}, &(hc_instant){0}) != HC_NO_TIME;
}

static bool spells_clock(hc_view form)
{
    return is_text(form) && hc_parse_clock(hc_view_from(form, 1), &(hc_instant){0});
}

static bool spells_odd_boolean(hc_view form)
{
    if (form.data[0] == HC_TAG_INTEGER)
        return hc_id_form_integer(form) == 0 || hc_id_form_integer(form) == 1;
    bool truth;
    hc_view text = hc_view_from(form, 1);
    return is_text(form) && hc_parse_boolean(text, &truth) &&
           !hc_view_equals(text, hc_view_of(truth ? "true" : "false"));
}

static const struct {
    hc_key_kind kind;
    const char *name;
    form_test *is_typed;
    form_test *is_spelled_otherwise;
} clashes[] = {{HC_KEY_REAL, "floats with fractions", is_float, spells_fraction},
               {HC_KEY_DECIMAL, "decimals", is_text, spells_odd_fraction},
               {HC_KEY_DECIMAL, "decimals", is_text, is_float},
               {HC_KEY_BOOLEAN, "booleans", is_text, spells_odd_boolean},
               {HC_KEY_TIMESTAMP, "timestamps", is_instant, spells_instant},
               {HC_KEY_DATE, "dates", is_text, is_instant},
               {HC_KEY_TIME, "times of day", is_clock, spells_clock}};

/* Empty if no group has such a value. */
static hc_view find_form(const hc_sketches *sketches, size_t key, form_test *passes)
{
    for (size_t i = 0; i < sketches->group_count; i++) {
        hc_view parts[HC_MOST_KEYS];
        hc_key_split(hc_group_key(sketches, hc_walk_to_group(sketches, i)), key + 1, parts);
        if (parts[key].size && passes(parts[key]))
            return parts[key];
    }
    return (hc_view){0};
}

static hc_status check_key(const hc_sketches *typed, const hc_sketches *other, size_t key, hc_error *error)
{
    for (size_t i = 0; i < HC_LENGTH(clashes); i++) {
        if (typed->key_types[key].kind != clashes[i].kind || !find_form(typed, key, clashes[i].is_typed).size)
            continue;
        hc_view form = find_form(other, key, clashes[i].is_spelled_otherwise);
        if (!form.size)
            continue;
        hc_status status = hc_fail_form(form, "in another type, so one value would make two groups", error);
        hc_error_prepend(error, "the key '%s' holds %s in some sketches, but others have ",
                         hc_show_name(hc_key_heading(typed->keys.items[key])).text, clashes[i].name);
        hc_error_append(error, "\n  Export both alike, and count them again; in a store, with --replace");
        return status;
    }
    return HC_OK;
}

hc_status hc_check_key_types(const hc_sketches *a, const hc_sketches *b, hc_error *error)
{
    for (size_t key = 0; key < a->keys.count; key++)
        if (a->key_types[key].kind != b->key_types[key].kind) {
            HC_TRY(check_key(a, b, key, error));
            HC_TRY(check_key(b, a, key, error));
        }
    return HC_OK;
}
