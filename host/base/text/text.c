#include "base/text/text.h"

#include <locale.h>
#include <stdlib.h>

enum {
    NAMES_IN_A_MESSAGE = 40,
    LONGEST_REAL = 400
};

hc_status hc_names_add(hc_names *names, hc_view name, hc_error *error)
{
    char **items = HC_TRY_ALLOC(reallocarray(names->items, names->count + 1, sizeof *items), error);
    names->items = items;
    HC_TRY_ALLOC(items[names->count] = strndup(name.size ? (const char *)name.data : "", name.size), error);
    names->count++;
    return HC_OK;
}

hc_status hc_names_add_all(hc_names *names, const hc_names *more, hc_error *error)
{
    for (size_t i = 0; i < more->count; i++)
        HC_TRY(hc_names_add(names, hc_view_of(more->items[i]), error));
    return HC_OK;
}

/* The name before the first of `ends`, to which `*text` moves. In double quotes, it may hold those. */
static hc_view take_name(const char **text, const char *ends)
{
    const char *start = *text + strspn(*text, " ");
    const char *closing = *start == '"' ? strchr(start + 1, '"') : NULL;
    const char *after = closing ? closing + 1 + strspn(closing + 1, " ") : NULL;
    if (after && (!*after || strchr(ends, *after))) {
        *text = after;
        return (hc_view){(const uint8_t *)start + 1, (size_t)(closing - start) - 1};
    }
    *text = start + strcspn(start, ends);
    return hc_trim_spaces((hc_view){(const uint8_t *)start, (size_t)(*text - start)});
}

hc_status hc_names_add_parts(hc_names *names, const char *list, hc_error *error)
{
    do
        HC_TRY(hc_names_add(names, take_name(&list, ","), error));
    while (*list++);
    return HC_OK;
}

size_t hc_names_find(const hc_names *names, const char *name)
{
    for (size_t i = 0; i < names->count; i++)
        if (strcmp(names->items[i], name) == 0)
            return i;
    return SIZE_MAX;
}

bool hc_names_equal(const hc_names *a, const hc_names *b)
{
    bool same = a->count == b->count;
    for (size_t i = 0; same && i < a->count; i++)
        same = strcmp(a->items[i], b->items[i]) == 0;
    return same;
}

static int compare_names(const void *a, const void *b, void *items)
{
    return strcmp(((char **)items)[*(const size_t *)a], ((char **)items)[*(const size_t *)b]);
}

size_t *hc_names_order(const hc_names *names)
{
    size_t *order = calloc(names->count + 1, sizeof *order);
    for (size_t i = 0; order && i < names->count; i++)
        order[i] = i;
    if (order)
        qsort_r(order, names->count, sizeof *order, compare_names, names->items);
    return order;
}

hc_status hc_names_refuse_repeats(const hc_names *names, const char *what, hc_error *error)
{
    size_t *order = hc_names_order(names);
    hc_status status = order ? HC_OK : hc_fail_no_memory(error);
    for (size_t i = 1; i < names->count && status == HC_OK; i++)
        if (strcmp(names->items[order[i - 1]], names->items[order[i]]) == 0)
            status = hc_fail(error, HC_BAD_USAGE, "the %s '%s' is named twice", what,
                             hc_show_name(names->items[order[i]]).text);
    free(order);
    return status;
}

static int compare_bytes(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void hc_names_sort(hc_names *names)
{
    if (names->count)
        qsort(names->items, names->count, sizeof *names->items, compare_bytes);
}

void hc_names_free(hc_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free(names->items);
    *names = (hc_names){0};
}

void hc_error_append_names(hc_error *error, const hc_names *names)
{
    size_t shown = 0;
    /* Half of the message is kept for the advice that follows. */
    for (; shown < HC_MIN(names->count, NAMES_IN_A_MESSAGE) && strlen(error->message) < sizeof *error / 2; shown++)
        hc_error_append(error, "%s '%s'", shown ? "," : "", hc_show(hc_view_of(names->items[shown])).text);
    if (shown < names->count)
        hc_error_append(error, " and %zu more", names->count - shown);
    if (!names->count)
        hc_error_append(error, " none");
}

hc_view hc_trim_spaces(hc_view text)
{
    while (text.size && text.data[0] == ' ')
        text = (hc_view){text.data + 1, text.size - 1};
    while (text.size && text.data[text.size - 1] == ' ')
        text.size--;
    return text;
}

static int lower_case(int byte)
{
    return byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte;
}

bool hc_loosely_equals(hc_view a, hc_view b)
{
    a = hc_trim_spaces(a);
    b = hc_trim_spaces(b);
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (lower_case(a.data[i]) != lower_case(b.data[i]))
            return false;
    return true;
}

/* Takes the next byte that tells names apart, in lower case; -1 at the end. */
static int take_name_byte(hc_view name, size_t *at, bool *leads)
{
    while (*at < name.size) {
        uint8_t byte = name.data[(*at)++];
        if (byte == ' ' || ((byte == '-' || byte == '_') && !*leads))
            continue;
        *leads = byte == '.' || byte == '_';
        return lower_case(byte);
    }
    return -1;
}

bool hc_names_are_alike(hc_view a, hc_view b)
{
    size_t in_a = 0, in_b = 0;
    bool a_leads = true, b_leads = true;
    for (int byte; (byte = take_name_byte(a, &in_a, &a_leads)) == take_name_byte(b, &in_b, &b_leads);)
        if (byte < 0)
            return true;
    return false;
}

uint64_t hc_name_hash(hc_view name)
{
    uint64_t hash = 0;
    size_t at = 0;
    bool leads = true;
    for (int byte; (byte = take_name_byte(name, &at, &leads)) >= 0;)
        hash = (hash + (uint64_t)byte) * HC_SPREAD;
    return hash;
}

static size_t count_matches(bool (*matches)(hc_view, hc_view), hc_view wanted, const hc_view *names, size_t count,
                            size_t *index)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (matches(wanted, names[i]) && found++ == 0)
            *index = i;
    return found;
}

size_t hc_match_name(hc_view wanted, const hc_view *names, size_t count, size_t *index)
{
    size_t exact = count_matches(hc_view_equals, wanted, names, count, index);
    return exact ? exact : count_matches(hc_names_are_alike, wanted, names, count, index);
}

size_t hc_names_match(const hc_names *names, hc_view wanted, size_t *index)
{
    size_t found = 0;
    for (size_t i = names->count; i--;) {
        hc_view name = hc_view_of(names->items[i]);
        if (!hc_names_are_alike(wanted, name))
            continue;
        *index = i;
        if (hc_view_equals(wanted, name))
            return 1;
        found++;
    }
    return found;
}

bool hc_parse_count(hc_view text, uint64_t *value)
{
    *value = 0;
    for (size_t i = 0; i < text.size; i++)
        if (!hc_is_digit(text.data[i]) || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, text.data[i] - '0', value))
            return false;
    return text.size > 0;
}

bool hc_parse_real(hc_view text, double *value)
{
    char digits[LONGEST_REAL + 1] = "";
    if (!text.size || text.size > LONGEST_REAL)
        return false;
    memcpy(digits, text.data, text.size);
    if (strspn(digits, "0123456789+-.eE") != text.size)
        return false;
    /* The program around the library may have set a locale with a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    char *end;
    *value = strtod_l(digits, &end, plain);
    freelocale(plain);
    return *end == '\0';
}
