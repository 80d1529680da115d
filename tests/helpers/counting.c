#include "helpers/counting.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const char *const small_kinds[KINDS] = {
    "sketch=hll precision=6",         "sketch=ull precision=6",    "sketch=kmv precision=4",
    "sketch=linear precision=10",     "sketch=pcsa precision=4",   "sketch=loglog precision=6",
    "sketch=superloglog precision=6", "sketch=packed precision=6", "sketch=exact"};

hc_options *options_of(const char *format, ...)
{
    char words[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    hc_error error;
    hc_options *options;
    ASSERT_OK(hc_options_create(&options, &error));
    for (char *rest = words, *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        if (*name)
            ASSERT_OK(hc_options_set(options, name, value, &error));
    }
    return options;
}

hc_sketches *count_text(hc_view text, hc_options *options)
{
    int file = memfd_create("rows", 0);
    ck_assert_int_eq(write(file, text.data, text.size), text.size);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    hc_error error;
    hc_sketches *sketches;
    ASSERT_OK(hc_count(&(const char *){path}, 1, options, &sketches, NULL, &error));
    hc_options_destroy(options);
    close(file);
    return sketches;
}

hc_table *report_of(const hc_sketches *sketches, hc_options *options)
{
    hc_error error;
    hc_table *report;
    ASSERT_OK(hc_report(sketches, options, &report, &error));
    hc_options_destroy(options);
    return report;
}

hc_buffer bytes_of(const hc_sketches *sketches)
{
    hc_error error;
    void *bytes;
    size_t size;
    ASSERT_OK(hc_sketches_to_bytes(sketches, &bytes, &size, &error));
    hc_buffer copy = {0};
    ASSERT_OK(hc_buffer_append(&copy, bytes, size, &error));
    free(bytes);
    return copy;
}

hc_sketches *copy_of(const hc_sketches *sketches)
{
    hc_error error;
    hc_buffer bytes = bytes_of(sketches);
    hc_sketches *copy;
    ASSERT_OK(hc_sketches_from_bytes(bytes.data, bytes.size, NULL, &copy, &error));
    hc_buffer_free(&bytes);
    return copy;
}

void assert_same_bytes(hc_sketches *a, hc_sketches *b)
{
    hc_buffer bytes[] = {bytes_of(a), bytes_of(b)};
    ck_assert(hc_view_equals(hc_buffer_view(&bytes[0]), hc_buffer_view(&bytes[1])));
    hc_buffer_free(&bytes[0]);
    hc_buffer_free(&bytes[1]);
    hc_sketches_destroy(a);
    hc_sketches_destroy(b);
}

uint64_t count_at(const hc_table *table, size_t row, const char *field)
{
    ck_assert(!hc_table_is_null(table, row, hc_table_find(table, field)));
    return hc_table_count(table, row, hc_table_find(table, field));
}
