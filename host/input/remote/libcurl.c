#include "input/remote/libcurl.h"

#include <dlfcn.h>

static hc_status fail_to_open(hc_error *error)
{
    return hc_fail(error, HC_IO_FAILED, "reading a URL needs libcurl: %s\n  On Debian: apt-get install libcurl4",
                   dlerror());
}

hc_status hc_libcurl_open(hc_libcurl *curl, hc_error *error)
{
    /* It stays loaded, since TLS libraries leave handlers behind that run when a thread or the process ends. */
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_NODELETE);
    if (!library)
        return fail_to_open(error);
    bool complete = true;
#define HC_FIND(name) complete &= (curl->name = dlsym(library, "curl_" #name)) != NULL;
    HC_LIBCURL_FUNCTIONS(HC_FIND)
#undef HC_FIND
    if (!complete)
        return fail_to_open(error);
    CURLcode result = curl->global_init(CURL_GLOBAL_DEFAULT);
    if (result != CURLE_OK)
        return hc_fail(error, HC_IO_FAILED, "libcurl does not start: %s", curl->easy_strerror(result));
    return HC_OK;
}

hc_status hc_libcurl_decode(const hc_libcurl *curl, const char *encoded, char **text, hc_error *error)
{
    char *decoded = curl->easy_unescape(NULL, encoded, 0, NULL);
    *text = decoded ? strdup(decoded) : NULL;
    curl->free(decoded);
    return *text ? HC_OK : hc_fail_no_memory(error);
}
