#include "input/partitions.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text/text_cursor.h"

hc_view hc_percent_decode(hc_view encoded, hc_buffer *text)
{
    size_t start = text->size;
    for (size_t i = 0; i < encoded.size; i++) {
        uint8_t byte = encoded.data[i];
        if (byte == '%' && i + 2 < encoded.size && isxdigit(encoded.data[i + 1]) && isxdigit(encoded.data[i + 2])) {
            byte = (uint8_t)strtoul((char[]){(char)encoded.data[i + 1], (char)encoded.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        text->data[text->size++] = byte;
    }
    return (hc_view){text->data + start, text->size - start};
}

static hc_status add_part(hc_partitions *partitions, hc_view part, hc_error *error)
{
    const uint8_t *equals = memchr(part.data, '=', part.size);
    if (!equals || equals == part.data)
        return HC_OK;
    size_t name_size = (size_t)(equals - part.data);
    hc_view name = hc_percent_decode((hc_view){part.data, name_size}, &partitions->text);
    hc_view value = hc_percent_decode((hc_view){equals + 1, part.size - name_size - 1}, &partitions->text);
    if (hc_view_equals(value, hc_view_of("__HIVE_DEFAULT_PARTITION__")))
        value.size = 0;
    size_t at = 0;
    while (at < partitions->count && !hc_view_equals(partitions->names[at], name))
        at++;
    if (at == HC_MOST_PARTITIONS)
        return hc_fail(error, HC_BAD_INPUT, "the path has more than %d key=value folders", HC_MOST_PARTITIONS);
    partitions->names[at] = name;
    partitions->values[at] = value;
    partitions->count = HC_MAX(partitions->count, at + 1);
    return HC_OK;
}

hc_status hc_partitions_of_folder(hc_view folder, hc_partitions *partitions, hc_error *error)
{
    partitions->count = 0;
    partitions->text.size = 0;
    HC_TRY(hc_buffer_reserve(&partitions->text, folder.size, error));
    while (folder.size)
        HC_TRY(add_part(partitions, hc_take_until(&folder, '/'), error));
    return HC_OK;
}

hc_status hc_partitions_of_file(const char *path, hc_partitions *partitions, hc_error *error)
{
    const char *slash = strrchr(path, '/');
    return hc_partitions_of_folder((hc_view){(const uint8_t *)path, slash ? (size_t)(slash - path) : 0}, partitions,
                                   error);
}

void hc_partitions_free(hc_partitions *partitions)
{
    hc_buffer_free(&partitions->text);
}
