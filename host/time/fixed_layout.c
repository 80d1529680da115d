#include "time/fixed_layout.h"

#include "id/canonical.h"
#include "time/time_cursor.h"

static size_t count_digits(hc_view text, size_t at)
{
    hc_view rest = hc_view_from(text, at);
    return hc_take_run(&rest, HC_DIGITS).size;
}

static void let_digits_vary(hc_fixed_layout *layout, size_t at, size_t count)
{
    memset((uint8_t *)layout->bytes + at, '0', count);
    memset((uint8_t *)layout->slack + at, INT8_MAX - 9, count);
}

/* The seconds and their fraction follow after one mark at most. Later digits are those of an offset. */
static bool find_places(hc_view sample, const char *order, hc_fixed_layout *layout)
{
    static const char letters[] = "YmdHMSf";
    uint8_t *const places[] = {&layout->year,   &layout->month,  &layout->day,     &layout->hour,
                               &layout->minute, &layout->second, &layout->fraction};
    size_t at = 0;
    for (; *order; order++) {
        bool is_optional = *order == 'S' || *order == 'f';
        if (is_optional)
            at += at < sample.size && strchr(*order == 'S' ? ":" : ".,", sample.data[at]);
        while (!is_optional && at < sample.size && !hc_is_digit(sample.data[at]))
            at++;
        size_t digits = count_digits(sample, at);
        size_t width = *order == 'Y' ? 4 : *order == 'f' ? digits : 2;
        bool may_be_offset = *order == 'M' && at && strchr("+-", sample.data[at - 1]);
        if (!digits || digits < width || may_be_offset || width > HC_NANOSECOND_DIGITS)
            return is_optional && !digits && !strpbrk(order, "YmdHM");
        *places[strchr(letters, *order) - letters] = (uint8_t)at;
        layout->has_seconds |= *order == 'S';
        if (*order == 'f') {
            layout->fraction_digits = (uint8_t)width;
            layout->fraction_unit = (uint32_t)hc_power_of_ten(HC_NANOSECOND_DIGITS - (int32_t)width);
        }
        let_digits_vary(layout, at, width);
        at += width;
    }
    return true;
}

void hc_learn_layout(hc_view sample, const char *order, hc_instant instant, hc_fixed_layout *layout)
{
    *layout = (hc_fixed_layout){.has_offset = instant.has_offset};
    if (!*order || !instant.has_clock || sample.size > sizeof layout->bytes)
        return;
    /* AM and PM shift some hours, and not others. */
    for (size_t i = 0; i < sample.size; i++)
        if ((sample.data[i] | 0x20) == 'm')
            return;
    memcpy(layout->bytes, sample.data, sample.size);
    memset(layout->slack, INT8_MAX, sample.size);
    memset(layout->tops, 0x80, sample.size);
    layout->size = find_places(sample, order, layout) ? sample.size : 0;
    hc_instant plain;
    if (hc_read_by_layout(layout, sample, &plain) && plain.nanoseconds == instant.nanoseconds &&
        (instant.has_offset || plain.seconds == instant.seconds))
        layout->shift = instant.seconds - plain.seconds;
    else
        layout->size = 0;
}
