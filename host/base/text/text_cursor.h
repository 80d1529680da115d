/* Steps through a text by shortening its view from the front. */
#ifndef HC_BASE_TEXT_TEXT_CURSOR_H
#define HC_BASE_TEXT_TEXT_CURSOR_H

#include "base/view.h"

#define HC_DIGITS "0123456789"

static inline bool hc_is_letter(uint8_t byte)
{
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

/* Passes one byte, if it is any of those. */
static inline bool hc_skip(hc_view *text, const char *any_of)
{
    for (; text->size && *any_of; any_of++)
        if (text->data[0] == (uint8_t)*any_of) {
            *text = hc_view_from(*text, 1);
            return true;
        }
    return false;
}

/* Passes as many as there are, and gives them. */
static inline hc_view hc_take_run(hc_view *text, const char *any_of)
{
    hc_view run = {text->data, 0};
    while (hc_skip(text, any_of))
        run.size++;
    return run;
}

/* Passes the text up to the separator, or to its end, and gives that. The separator is passed too. */
static inline hc_view hc_take_until(hc_view *text, char separator)
{
    const uint8_t *found = text->size ? memchr(text->data, separator, text->size) : NULL;
    hc_view front = {text->data, found ? (size_t)(found - text->data) : text->size};
    if (text->size)
        *text = hc_view_from(*text, front.size + (found != NULL));
    return front;
}

#endif
