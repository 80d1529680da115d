#include "input/remote/url.h"

#include <stdio.h>
#include <strings.h>

#include "base/text/text_cursor.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ" HC_DIGITS

bool hc_is_url(const char *input)
{
    size_t scheme_size = strspn(input, LETTERS_AND_DIGITS "+-.");
    return scheme_size && strncmp(input + scheme_size, "://", strlen("://")) == 0;
}

bool hc_url_has_scheme(const char *url, const char *scheme)
{
    return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

bool hc_url_is_http(const char *url)
{
    return hc_url_has_scheme(url, "https://") || hc_url_has_scheme(url, "http://");
}

/* People paste passwords that hold / ? or # as they are. What then looks like a port is the password's start. */
static const char *find_host(const char *authority)
{
    size_t size = strcspn(authority, "/?#");
    const char *at = memrchr(authority, '@', size);
    if (at)
        return at + 1;
    const char *colon = *authority == '[' ? NULL : memchr(authority, ':', size);
    bool has_odd_port =
        colon && (colon + 1 == authority + size || colon + 1 + strspn(colon + 1, HC_DIGITS) < authority + size);
    at = has_odd_port ? strchr(colon, '@') : NULL;
    return at ? at + 1 : authority;
}

hc_status hc_url_name(const char *url, char **name, hc_error *error)
{
    const char *authority = url + strcspn(url, ":") + strlen("://");
    const char *host = find_host(authority);
    size_t size = strcspn(host, hc_url_has_scheme(url, "s3://") ? "" : "?#");
    if (asprintf(name, "%.*s%.*s", (int)(authority - url), url, (int)size, host) >= 0)
        return HC_OK;
    *name = NULL;
    return hc_fail_no_memory(error);
}

hc_status hc_url_append(hc_buffer *url, const char *text, const char *kept, hc_error *error)
{
    HC_TRY(hc_buffer_reserve(url, url->size + strlen("%FF") * strlen(text) + 1, error));
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        if (strchr(LETTERS_AND_DIGITS "-._~", *byte) || strchr(kept, *byte))
            url->data[url->size++] = *byte;
        else
            url->size += (size_t)snprintf((char *)url->data + url->size, sizeof "%FF", "%%%02X", *byte);
    }
    url->data[url->size] = '\0';
    return HC_OK;
}
