#include "engine/query/options/types.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "engine/query/options.h"
#include "engine/query/parser/parser.h"
#include "time/time_format.h"
#include "time/zone.h"

static hc_status fail_value(const hc_option *option, const char *value, const char *expected, hc_error *error)
{
    return hc_fail(error, HC_BAD_USAGE, "--%s cannot be '%s': it takes %s", option->name, hc_show_name(value).text,
                   expected);
}

static hc_status check_range(const hc_option *option, const char *value, uint64_t number, hc_error *error)
{
    if (number >= option->least && number <= option->most)
        return HC_OK;
    hc_status status = fail_value(option, value, "from", error);
    hc_error_append(error, " %" PRIu64 " to %" PRIu64, option->least, option->most);
    return status;
}

static hc_status parse_number(const hc_option *option, const char *value, void *field, hc_error *error)
{
    uint64_t number;
    if (!hc_parse_count(hc_view_of(value), &number))
        return fail_value(option, value, "a whole number", error);
    HC_TRY(check_range(option, value, number, error));
    *(uint64_t *)field = number;
    return HC_OK;
}

static hc_status parse_size(const hc_option *option, const char *value, void *field, hc_error *error)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"KB", 1e3},
                 {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30},
                 {"GB", 1e9},   {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12}};
    size_t digits = strspn(value, "0123456789.");
    double number;
    if (hc_parse_real((hc_view){(const uint8_t *)value, digits}, &number))
        for (size_t i = 0; i < HC_LENGTH(units); i++)
            if (hc_loosely_equals(hc_view_of(value + digits), hc_view_of(units[i].name))) {
                uint64_t bytes = (uint64_t)HC_MIN(number * units[i].bytes, 0x1p63);
                HC_TRY(check_range(option, value, bytes, error));
                *(uint64_t *)field = bytes;
                return HC_OK;
            }
    return fail_value(option, value, "a number of bytes, such as 65536, 512M or 4GB", error);
}

static hc_status parse_choice(const hc_option *option, const char *value, void *field, hc_error *error)
{
    for (size_t i = option->least; option->choices[i]; i++)
        if (strcmp(value, option->choices[i]) == 0) {
            *(uint64_t *)field = i;
            return HC_OK;
        }
    hc_status status = fail_value(option, value, option->choices[option->least], error);
    for (size_t i = option->least + 1; option->choices[i]; i++)
        hc_error_append(error, "%s%s", option->choices[i + 1] ? ", " : " or ", option->choices[i]);
    return status;
}

static hc_status parse_kind(const hc_option *option, const char *value, void *field, hc_error *error)
{
    const char *names[HC_KIND_COUNT + 1] = {0};
    for (hc_kind kind = 0; kind < HC_KIND_COUNT; kind++)
        names[kind] = hc_kind_facts_of(kind)->name;
    return parse_choice(&(hc_option){.name = option->name, .choices = names}, value, field, error);
}

static hc_status parse_isa(const hc_option *option, const char *value, void *field, hc_error *error)
{
    const char *names[] = {hc_isa_name(HC_ISA_PORTABLE), hc_isa_name(HC_ISA_AVX2), hc_isa_name(HC_ISA_AVX512), NULL};
    uint64_t isa;
    HC_TRY(parse_choice(&(hc_option){.name = option->name, .choices = names}, value, &isa, error));
    if (isa > hc_best_isa())
        return hc_fail(error, HC_DEVICE_FAILED, "--isa %s: this CPU has no more than %s", value,
                       hc_isa_name(hc_best_isa()));
    *(uint64_t *)field = isa;
    return HC_OK;
}

/* A bare 0.5 could mean a half or half a percent, so only small fractions may go without the sign. */
static hc_status parse_percentage(const hc_option *option, const char *value, void *field, hc_error *error)
{
    hc_view text = hc_view_of(value);
    bool percent = text.size && value[text.size - 1] == '%';
    text.size -= percent;
    double number;
    if (!hc_parse_real(text, &number) || number <= 0 || number >= (percent ? 100 : 0.1))
        return fail_value(option, value, "a percentage with its sign, such as 0.5%", error);
    *(double *)field = percent ? number / 100 : number;
    return HC_OK;
}

static hc_status parse_base(const hc_option *option, const char *value, void *field, hc_error *error)
{
    double base;
    if (!hc_parse_real(hc_view_of(value), &base) || !(base >= 1 && base <= 16))
        return fail_value(option, value, "a number from 1 to 16, such as 1.125", error);
    *(double *)field = base;
    return HC_OK;
}

static hc_status parse_shard(const hc_option *option, const char *value, void *field, hc_error *error)
{
    hc_options *options = field;
    size_t slash = strcspn(value, "/");
    uint64_t index;
    uint64_t count;
    if (!value[slash] || !hc_parse_count((hc_view){(const uint8_t *)value, slash}, &index) ||
        !hc_parse_count(hc_view_of(value + slash + 1), &count) || index >= count || count > UINT32_MAX)
        return fail_value(option, value, "I/N with I from 0 to N-1, such as 0/8", error);
    options->shard_index = index;
    options->shard_count = count;
    return HC_OK;
}

static hc_status parse_character(const hc_option *option, const char *value, void *field, hc_error *error)
{
    const char *character = strcmp(value, "\\t") == 0 || strcmp(value, "tab") == 0 ? "\t" : value;
    char coded[2] = "";
    if (strncmp(value, "\\x", 2) == 0 && strlen(value) == 4 && strspn(value + 2, "0123456789abcdefABCDEF") == 2) {
        coded[0] = (char)strtoul(value + 2, NULL, 16);
        character = coded;
    }
    if (strlen(character) != 1 || *character == '\n' || *character == '\r')
        return fail_value(option, value, "one ASCII character other than a line end, 'tab', or a code such as '\\x01'",
                          error);
    *(char *)field = *character;
    return HC_OK;
}

static hc_status parse_quote(const hc_option *option, const char *value, void *field, hc_error *error)
{
    hc_options *options = field;
    options->quote = 0;
    options->no_quote = strcmp(value, "none") == 0;
    if (options->no_quote || parse_character(option, value, &options->quote, error) == HC_OK)
        return HC_OK;
    return fail_value(option, value, "one ASCII character, or 'none'", error);
}

static hc_status parse_decimal_mark(const hc_option *option, const char *value, void *field, hc_error *error)
{
    bool is_mark = strcmp(value, ".") == 0 || strcmp(value, ",") == 0;
    return is_mark ? parse_character(option, value, field, error) : fail_value(option, value, "'.' or ','", error);
}

static hc_status add_text(const hc_option *option, const char *value, void *field, hc_error *error)
{
    (void)option;
    return hc_names_add(field, hc_view_of(value), error);
}

static hc_status replace_text(const hc_option *option, const char *value, void *field, hc_error *error)
{
    hc_names_free(field);
    return add_text(option, value, field, error);
}

static hc_status set_zone(const hc_option *option, const char *value, void *field, hc_error *error)
{
    hc_zone *zone;
    if (!*value)
        return fail_value(option, value, "a name such as Europe/Oslo, or an offset such as +05:30", error);
    hc_status status = hc_zone_load(value, &zone, error);
    hc_zone_destroy(zone);
    if (status != HC_OK)
        return status == HC_BAD_INPUT ? HC_BAD_USAGE : status;
    return replace_text(option, hc_zone_identity(value), field, error);
}

/* A wrong name is reported now, and not an hour into the count. */
static hc_status set_temp_dir(const hc_option *option, const char *value, void *field, hc_error *error)
{
    struct stat facts;
    if (stat(value, &facts) != 0 || !S_ISDIR(facts.st_mode))
        return fail_value(option, value, "a folder that exists", error);
    return hc_account_set_folder(*(hc_account **)field, value, error);
}

static hc_status add_time_format(const hc_option *option, const char *value, void *field, hc_error *error)
{
    HC_TRY(hc_check_time_format(value, field, error));
    return add_text(option, value, field, error);
}

static hc_status add_keys(const hc_option *option, const char *value, void *field, hc_error *error)
{
    (void)option;
    return hc_add_key_texts(field, value, error);
}

static hc_status add_list(const hc_option *option, const char *value, void *field, hc_error *error)
{
    (void)option;
    return hc_names_add_parts(field, value, error);
}

static hc_status spell_switch(const hc_option *option, const void *field, hc_names *values, hc_error *error)
{
    (void)option;
    return *(const bool *)field ? hc_names_add(values, hc_view_of(""), error) : HC_OK;
}

/* A recorded number or choice has the default 0. */
static hc_status spell_number(const hc_option *option, const void *field, hc_names *values, hc_error *error)
{
    uint64_t number = *(const uint64_t *)field;
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRIu64, number);
    return number ? hc_names_add(values, hc_view_of(option->choices ? option->choices[number] : digits), error) : HC_OK;
}

static hc_status spell_character(const hc_option *option, const void *field, hc_names *values, hc_error *error)
{
    (void)option;
    return *(const char *)field ? hc_names_add(values, (hc_view){field, 1}, error) : HC_OK;
}

static hc_status spell_quote(const hc_option *option, const void *field, hc_names *values, hc_error *error)
{
    const hc_options *options = field;
    return options->no_quote ? hc_names_add(values, hc_view_of("none"), error)
                             : spell_character(option, &options->quote, values, error);
}

static hc_status spell_texts(const hc_option *option, const void *field, hc_names *values, hc_error *error)
{
    (void)option;
    return hc_names_add_all(values, field, error);
}

#define NAMES .spell = spell_texts, .holds_names = true

const hc_option_type hc_switch_option = {.spell = spell_switch, .in_python = "bool"};
const hc_option_type hc_number_option = {parse_number, spell_number, .in_python = "int"};
const hc_option_type hc_size_option = {parse_size, .in_python = "int | str"};
const hc_option_type hc_choice_option = {parse_choice, .spell = spell_number};
const hc_option_type hc_kind_option = {.parse = parse_kind};
const hc_option_type hc_isa_option = {.parse = parse_isa};
const hc_option_type hc_percentage_option = {parse_percentage, .in_python = "float | str"};
const hc_option_type hc_base_option = {parse_base, .in_python = "float"};
const hc_option_type hc_character_option = {parse_character, spell_character, .in_python = "str"};
const hc_option_type hc_decimal_mark_option = {parse_decimal_mark, spell_character, .in_python = "str"};
const hc_option_type hc_text_option = {replace_text, NAMES, .in_python = "str"};
const hc_option_type hc_zone_option = {set_zone, NAMES, .in_python = "str"};
const hc_option_type hc_temp_dir_option = {set_temp_dir, .in_python = "str"};
const hc_option_type hc_texts_option = {add_text, NAMES, .in_python = "Sequence[str]", .repeats = true};
const hc_option_type hc_tuples_option = {add_text, NAMES, .in_python = "Sequence[str] | Sequence[Sequence[str]]",
                                         .repeats = true};
const hc_option_type hc_time_format_option = {add_time_format, NAMES, .in_python = "Sequence[str] | Mapping[str, str]",
                                              .repeats = true};
const hc_option_type hc_keys_option = {add_keys, NAMES, .in_python = "Sequence[str]"};
const hc_option_type hc_list_option = {add_list, NAMES, .in_python = "Sequence[str]"};
const hc_option_type hc_shard_option = {parse_shard, .in_python = "str"};
const hc_option_type hc_quote_option = {parse_quote, spell_quote, .in_python = "str"};
