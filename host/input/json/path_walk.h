/* Follows a path through one JSON text. A path is a row of steps:
 *
 *   .name    the member of an object; a name may itself hold dots
 *   ['key']  the member of an object, or the first element of a list whose "key" is that text. A quote within it is
 *            doubled. A path that ends at such an element means its "value".
 *
 * A path goes on into a string that holds JSON, up to two strings deep. */
#ifndef HC_INPUT_JSON_PATH_WALK_H
#define HC_INPUT_JSON_PATH_WALK_H

#include "base/view.h"

typedef enum {
    HC_JSON_FOUND_NOTHING, /* the key is missing, or the text is no JSON object or list */
    HC_JSON_FOUND_NULL,    /* also {} and [] */
    HC_JSON_FOUND_VALUE,
    HC_JSON_FOUND_OBJECT,
    HC_JSON_FOUND_LIST,  /* at the end of the path, or where a name is asked of it */
    HC_JSON_FOUND_DAMAGE /* the text starts as JSON, and is malformed or cut short before the key */
} hc_json_found;

enum {
    HC_JSON_WALK_ROOM = 3
};

/* `*spare` has room for HC_JSON_WALK_ROOM times the text's size. A value lies in `text`; or, if escapes had to be
 * undone, at `*spare`, which then moves past it. */
hc_json_found hc_json_path_find(hc_view path, hc_view text, uint8_t **spare, hc_view *value);

#endif
