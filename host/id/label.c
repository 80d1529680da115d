/* IDs as people read them. */
#include <float.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "id/calendar.h"
#include "id/identity.h"
#include "id/text.h"

static hc_status append_integer(int64_t number, hc_buffer *text, hc_error *error)
{
    uint8_t space[32];
    uint8_t *end = space + sizeof space;
    uint8_t *start = hc_spell_unsigned(number < 0 ? 0 - (uint64_t)number : (uint64_t)number, end);
    if (number < 0)
        *--start = '-';
    return hc_buffer_append(text, start, (size_t)(end - start), error);
}

static hc_status append_real(double number, hc_buffer *text, hc_error *error)
{
    if (isnan(number))
        return hc_buffer_print(text, error, "NaN");
    if (isinf(number))
        return hc_buffer_print(text, error, "%sInfinity", number < 0 ? "-" : "");
    /* The program around the library may have chosen a decimal comma. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!plain)
        return hc_fail_no_memory(error);
    locale_t before = uselocale(plain);
    char spelled[32];
    /* A fraction that fewer digits would do for comes out the same with DBL_DIG, since zeros at the end are dropped. */
    for (int digits = isnormal(number) && number != trunc(number) ? DBL_DIG : 1; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(spelled, sizeof spelled, "%.*g", digits, number);
        if (digits == DBL_DECIMAL_DIG || strtod(spelled, NULL) == number)
            break;
    }
    uselocale(before);
    freelocale(plain);
    return hc_buffer_append(text, spelled, strlen(spelled), error);
}

static hc_status append_clock(uint64_t seconds, uint32_t nanoseconds, hc_buffer *text, hc_error *error)
{
    uint64_t hours = seconds / 3600;
    if (hours >= 100)
        HC_TRY(append_integer((int64_t)(hours / 100), text, error));
    /* The zeros keep places for the colons. */
    uint64_t clock = hc_spell_eight_digits(hours % 100 * 1000000 + seconds / 60 % 60 * 1000 + seconds % 60);
    HC_TRY(hc_buffer_append_le(text, clock | hc_load_le64("00:00:00"), sizeof clock, error));
    if (!nanoseconds)
        return HC_OK;
    int places = 9;
    for (; nanoseconds % 1000 == 0; nanoseconds /= 1000)
        places -= 3;
    return hc_buffer_print(text, error, ".%0*" PRIu32, places, nanoseconds);
}

static hc_status append_instant(int64_t seconds, uint32_t nanoseconds, hc_buffer *text, hc_error *error)
{
    int64_t days = hc_floor_divide(seconds, HC_SECONDS_PER_DAY);
    HC_TRY(hc_append_date(days, text, error));
    HC_TRY(hc_buffer_append(text, "T", 1, error));
    HC_TRY(append_clock((uint64_t)seconds - (uint64_t)days * HC_SECONDS_PER_DAY, nanoseconds, text, error));
    return hc_buffer_append(text, "Z", 1, error);
}

static hc_status append_time(int64_t seconds, uint32_t nanoseconds, hc_buffer *text, hc_error *error)
{
    if (seconds >= 0)
        return append_clock((uint64_t)seconds, nanoseconds, text, error);
    HC_TRY(hc_buffer_append(text, "-", 1, error));
    return append_clock(0 - (uint64_t)seconds - (nanoseconds > 0),
                        (HC_NANOSECONDS_PER_SECOND - nanoseconds) % HC_NANOSECONDS_PER_SECOND, text, error);
}

hc_status hc_id_append_label(hc_view form, hc_buffer *text, hc_error *error)
{
    switch (form.data[0]) {
    case HC_TAG_INTEGER:
        return append_integer(hc_id_form_integer(form), text, error);
    case HC_TAG_FLOAT:
        return append_real(hc_id_form_float(form), text, error);
    case HC_TAG_INSTANT:
        return append_instant(hc_id_form_integer(form), hc_load_be32(form.data + 9), text, error);
    case HC_TAG_TIME:
        return append_time(hc_id_form_integer(form), hc_load_be32(form.data + 9), text, error);
    default:
        return hc_buffer_append(text, form.data + 1, form.size - 1, error);
    }
}
