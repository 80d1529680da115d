/* URLs as text. */
#ifndef HC_INPUT_REMOTE_URL_H
#define HC_INPUT_REMOTE_URL_H

#include "base/buffer.h"

/* Whether it starts with any scheme and "://". */
bool hc_is_url(const char *input);
/* In any letter case. `scheme` includes the "://". */
bool hc_url_has_scheme(const char *url, const char *scheme);
bool hc_url_is_http(const char *url);

/* The URL without what may be secret: the user, the password, the query and the fragment. An s3:// URL has no query:
 * its ? is part of a glob. Release the name with free(). */
hc_status hc_url_name(const char *url, char **name, hc_error *error);

/* Bytes that stay as they are in an encoded text, beside letters, digits and -._~ */
#define HC_KEEP_IN_QUERY ""
#define HC_KEEP_IN_PATH "/"
#define HC_KEEP_IN_WHOLE_URL "!\"#$%&'()*+,/:;<=>?@[\\]^`{|}"

/* Appends `text`, percent-encoded as S3's signatures want it, and a zero byte that the size leaves out. */
hc_status hc_url_append(hc_buffer *url, const char *text, const char *kept, hc_error *error);

#endif
