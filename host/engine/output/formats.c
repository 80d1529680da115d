#include "engine/output/formats.h"

#include <strings.h>
#include <unistd.h>

static hc_status write_nothing(const hc_table *table, hc_replacement *file, hc_error *error)
{
    (void)table;
    (void)file;
    (void)error;
    return HC_OK;
}

static const hc_output_format formats[] = {
    {"table", NULL, false, hc_write_aligned},        {"csv", ".csv", false, hc_write_csv, true},
    {"json", ".json", false, hc_write_json, true},   {"jsonl", ".jsonl", false, hc_write_json_lines, true},
    {"parquet", ".parquet", true, hc_write_parquet}, {"plain", NULL, false, hc_write_plain, true},
    {"none", NULL, false, write_nothing, true},
};

hc_status hc_find_output_format(const char *name, const hc_output_format **format, hc_error *error)
{
    for (*format = formats; *format < formats + HC_LENGTH(formats); ++*format)
        if (strcmp(name, (*format)->name) == 0)
            return HC_OK;
    hc_error_set(error, "--format cannot be '%s': it takes ", hc_show_name(name).text);
    for (size_t i = 0; i < HC_LENGTH(formats); i++)
        hc_error_append(error, "%s%s", !i ? "" : i + 1 < HC_LENGTH(formats) ? ", " : " or ", formats[i].name);
    return HC_BAD_USAGE;
}

const hc_output_format *hc_output_format_of_path(const char *path)
{
    const char *extension = strrchr(path, '.');
    for (const hc_output_format *format = formats; extension && format < formats + HC_LENGTH(formats); format++)
        if (format->extension && strcasecmp(extension, format->extension) == 0)
            return format;
    return NULL;
}

hc_status hc_output_format_check(const hc_output_format *format, int descriptor, hc_error *error)
{
    if (!format->is_binary || !isatty(descriptor))
        return HC_OK;
    return hc_fail(error, HC_BAD_USAGE, "--format %s is not written to a terminal\n  Name a file: -o FILE%s",
                   format->name, format->extension);
}

hc_status hc_table_write(const hc_table *table, const char *format, int descriptor, hc_error *error)
{
    const hc_output_format *found;
    HC_TRY(hc_find_output_format(format, &found, error));
    HC_TRY(hc_output_format_check(found, descriptor, error));
    hc_replacement file = {.name = descriptor == STDOUT_FILENO ? "standard output" : "the output",
                           .descriptor = descriptor};
    return found->write(table, &file, error);
}
