#include "input/remote/aws/profile.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Reads one section, such as [profile NAME]. */
typedef struct {
    const char *kind; /* "profile" or "services"; NULL in the credentials file, whose sections have only a name */
    const char *name;
    hc_names *settings;
    bool found;

    bool is_inside;
    size_t indent; /* of the last setting; deeper lines belong to it */
    bool is_under_s3;
} section_reader;

const char *hc_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

hc_status hc_aws_check_word(const char *name, const char *value, hc_error *error)
{
    for (const uint8_t *byte = (const uint8_t *)value; byte && *byte; byte++)
        if (*byte <= ' ')
            return hc_fail(error, HC_BAD_USAGE, "%s holds a space, a line break or another control code", name);
    return HC_OK;
}

static hc_view trimmed(const char *text, size_t size, const char *unwanted)
{
    for (; size && strchr(unwanted, *text); size--)
        text++;
    while (size && strchr(unwanted, text[size - 1]))
        size--;
    return (hc_view){(const uint8_t *)text, size};
}

static bool is_wanted_section(const section_reader *reader, const char *title)
{
    title += strspn(title, " \t");
    size_t first_word = strcspn(title, " \t]");
    bool has_kind = reader->kind && hc_view_equals(trimmed(title, first_word, ""), hc_view_of(reader->kind));
    if (reader->kind && !has_kind && (strcmp(reader->kind, "profile") != 0 || strcmp(reader->name, "default") != 0))
        return false;
    title += has_kind ? first_word : 0;
    return hc_view_equals(trimmed(title, strcspn(title, "]"), " \t\"'"), hc_view_of(reader->name));
}

static hc_status read_line(section_reader *reader, const char *line, hc_error *error)
{
    size_t indent = strspn(line, " \t");
    line += indent;
    if (*line == '[') {
        reader->found |= reader->is_inside = is_wanted_section(reader, line + 1);
        reader->indent = SIZE_MAX;
    }
    size_t name_size = strcspn(line, "=:");
    if (!reader->is_inside || strchr("[#;", *line) || !line[name_size])
        return HC_OK;
    hc_view name = trimmed(line, name_size, " \t");
    bool is_nested = indent > reader->indent;
    if (!is_nested) {
        reader->indent = indent;
        reader->is_under_s3 = hc_loosely_equals(name, hc_view_of("s3"));
    } else if (!reader->is_under_s3) {
        return HC_OK;
    }
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%.*s", is_nested ? "s3." : "", (int)name.size, name.data);
    const char *value = line + name_size + 1;
    HC_TRY(hc_names_add(reader->settings, hc_view_of(full_name), error));
    return hc_names_add(reader->settings, trimmed(value, strlen(value), " \t\r\n"), error);
}

static hc_status read_section(const char *variable, const char *usual_name, section_reader *reader, hc_error *error)
{
    const char *named = hc_variable(variable);
    const char *home = hc_variable("HOME");
    bool is_in_home = !named || strncmp(named, "~/", 2) == 0;
    if (is_in_home && !home)
        return HC_OK;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s%s", is_in_home ? home : "", named ? named + is_in_home : usual_name);
    FILE *file = fopen(path, "re");
    /* A service often runs with the HOME of another user. */
    if (!file)
        return errno == ENOENT || !named ? HC_OK : hc_fail_errno(error, path, "open");
    char *line = NULL;
    size_t capacity = 0;
    hc_status status = HC_OK;
    while (status == HC_OK && getline(&line, &capacity, file) > 0) {
        bool is_marked = hc_starts_with(line, BYTE_ORDER_MARK);
        status = read_line(reader, line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0), error);
    }
    if (status == HC_OK && ferror(file))
        status = hc_fail_errno(error, path, "read");
    free(line);
    fclose(file);
    return status;
}

hc_status hc_aws_profile_read(hc_aws_profile *profile, hc_error *error)
{
    const char *named = hc_variable(hc_variable("AWS_PROFILE") ? "AWS_PROFILE" : "AWS_DEFAULT_PROFILE");
    *profile = (hc_aws_profile){.name = named ? named : "default"};
    section_reader keys = {.name = profile->name, .settings = &profile->settings};
    section_reader config = {.kind = "profile", .name = profile->name, .settings = &profile->settings};
    HC_TRY(read_section("AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials", &keys, error));
    profile->config_start = profile->settings.count;
    HC_TRY(read_section("AWS_CONFIG_FILE", "/.aws/config", &config, error));
    profile->is_missing = named && !keys.found && !config.found;
    section_reader services = {
        .kind = "services", .name = hc_aws_profile_setting(profile, "services"), .settings = &profile->settings};
    return services.name ? read_section("AWS_CONFIG_FILE", "/.aws/config", &services, error) : HC_OK;
}

static const char *find_setting(const hc_aws_profile *profile, size_t first, size_t end, const char *name)
{
    char *const *items = profile->settings.items;
    for (size_t i = first; i + 1 < end; i += 2)
        if (hc_loosely_equals(hc_view_of(items[i]), hc_view_of(name)))
            return *items[i + 1] ? items[i + 1] : NULL;
    return NULL;
}

const char *hc_aws_profile_setting(const hc_aws_profile *profile, const char *name)
{
    return find_setting(profile, 0, profile->settings.count, name);
}

const char *hc_aws_file_setting(const hc_aws_profile *profile, bool in_config, const char *name)
{
    return in_config ? find_setting(profile, profile->config_start, profile->settings.count, name)
                     : find_setting(profile, 0, profile->config_start, name);
}

void hc_aws_profile_free(hc_aws_profile *profile)
{
    hc_names_free(&profile->settings);
}
