/* A file lists a zone's changes up to some year, and ends in a rule for all later ones. That rule is spelled out for
 * 400 years, after which the calendar repeats itself. */
#include "time/zone.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/text/text.h"
#include "base/text/text_cursor.h"
#include "id/calendar.h"

#define CYCLE ((int64_t)HC_DAYS_PER_400_YEARS * HC_SECONDS_PER_DAY)
/* Some files start with a change at the Big Bang. None has one beyond this. */
#define LATEST_CHANGE (INT64_C(1) << 37)
#define INDEX_START (-(INT64_C(1) << 32))

enum {
    HOUR = 3600,
    QUARTER_HOUR = 900,
    MOST_OFFSET = HC_SECONDS_PER_DAY - 1,
    MOST_RULE_HOURS = 167,
    MOST_FILE_SIZE = 1 << 18,
    HEADER_SIZE = 44,
    TYPE_SIZE = 6,
    RULE_YEARS = 404,
    INDEX_SHIFT = 23 /* 97 days, in which few zones change twice */
};

typedef struct {
    int64_t start;
    int32_t offset;
} period;

struct hc_zone {
    int64_t cycle_start; /* INT64_MAX without a rule */
    int64_t regular_since;
    size_t index_size;
    uint32_t *index; /* the period in which each step from INDEX_START on starts */
    size_t count;
    period periods[]; /* the first starts at INT64_MIN, and one after the last at INT64_MAX */
};

static bool take_number(hc_view *text, int least, int most, int *number)
{
    size_t digits = 0;
    for (*number = 0; digits < HC_MIN(text->size, 3) && hc_is_digit(text->data[digits]); digits++)
        *number = *number * 10 + text->data[digits] - '0';
    *text = (hc_view){text->data + digits, text->size - digits};
    return digits && *number >= least && *number <= most;
}

/* [+-]hh[:mm[:ss]] */
static bool take_duration(hc_view *text, int most_hours, int32_t *seconds)
{
    int sign = !hc_skip(text, "+") && hc_skip(text, "-") ? -1 : 1;
    int hours;
    int parts[2] = {0};
    bool is_sound = take_number(text, 0, most_hours, &hours);
    for (size_t i = 0; i < 2 && hc_skip(text, ":"); i++)
        is_sound &= take_number(text, 0, 59, &parts[i]);
    *seconds = sign * (hours * HOUR + parts[0] * 60 + parts[1]);
    return is_sound;
}

static bool skip_abbreviation(hc_view *text)
{
    bool bracketed = hc_skip(text, "<");
    size_t size = 0;
    while (size < text->size && (bracketed ? text->data[size] != '>' : hc_is_letter(text->data[size])))
        size++;
    *text = (hc_view){text->data + size, text->size - size};
    return size && (!bracketed || hc_skip(text, ">"));
}

/* Mm.w.d, or else a day of the year: from 0, or from 1 without the leap day if it is Julian. */
typedef struct {
    int month;
    int week;
    int day;
    bool is_julian;
    int32_t time; /* by the clock before the change */
} yearly_change;

typedef struct {
    bool has_summer;
    int32_t standard;
    int32_t summer;
    yearly_change changes[2]; /* to summer time, and back */
} rule;

static bool take_change(hc_view *text, yearly_change *change)
{
    *change = (yearly_change){.time = 2 * HOUR};
    if (!hc_skip(text, ","))
        return false;
    change->is_julian = hc_skip(text, "J");
    bool is_sound = change->is_julian || !hc_skip(text, "M")
                        ? take_number(text, change->is_julian, 365, &change->day)
                        : take_number(text, 1, 12, &change->month) && hc_skip(text, ".") &&
                              take_number(text, 1, 5, &change->week) && hc_skip(text, ".") &&
                              take_number(text, 0, 6, &change->day);
    return is_sound && (!hc_skip(text, "/") || take_duration(text, MOST_RULE_HOURS, &change->time));
}

/* POSIX's TZ, whose offsets are west of UTC, between two line ends. */
static bool parse_rule(hc_view text, rule *later)
{
    *later = (rule){0};
    if (!hc_skip(&text, "\n"))
        return false;
    if (hc_skip(&text, "\n"))
        return true;
    int32_t west;
    if (!skip_abbreviation(&text) || !take_duration(&text, 23, &west))
        return false;
    later->standard = -west;
    if (hc_skip(&text, "\n"))
        return true;
    later->has_summer = true;
    west -= HOUR;
    if (!skip_abbreviation(&text) || (text.size && text.data[0] != ',' && !take_duration(&text, 23, &west)))
        return false;
    later->summer = -west;
    return later->summer <= MOST_OFFSET && take_change(&text, &later->changes[0]) &&
           take_change(&text, &later->changes[1]) && hc_skip(&text, "\n");
}

static int64_t day_of_change(const yearly_change *change, int64_t year)
{
    const int days_before_march = 59;
    if (change->is_julian && change->day > days_before_march)
        return hc_days_from_date((hc_date){year, 3, 1}) + change->day - days_before_march - 1;
    if (!change->month)
        return hc_days_from_date((hc_date){year, 1, 1}) + change->day - change->is_julian;
    const int weekday_of_1970 = 4;
    int64_t first = hc_days_from_date((hc_date){year, change->month, 1});
    int64_t ahead = change->day - (first + weekday_of_1970);
    int64_t day = first + ahead - 7 * hc_floor_divide(ahead, 7) + (int64_t)7 * (change->week - 1);
    return hc_date_from_days(day).month == change->month ? day : day - 7;
}

/* Summer time all year round ends in the very second in which it starts again. */
static void add_period(hc_zone *zone, period next)
{
    if (next.start >= zone->periods[zone->count - 1].start)
        zone->periods[zone->count++] = next;
}

static void spell_out(hc_zone *zone, const rule *later)
{
    int64_t last = zone->periods[zone->count - 1].start;
    int64_t first_year = hc_date_from_days(hc_floor_divide(HC_MAX(last, INDEX_START), HC_SECONDS_PER_DAY)).year;
    for (int64_t year = first_year; year < first_year + RULE_YEARS; year++) {
        period both[2];
        for (size_t back = 0; back < 2; back++) {
            const yearly_change *change = &later->changes[back];
            int64_t local = day_of_change(change, year) * HC_SECONDS_PER_DAY + change->time;
            both[back] = back ? (period){local - later->summer, later->standard}
                              : (period){local - later->standard, later->summer};
        }
        size_t earlier = both[1].start < both[0].start;
        for (size_t i = 0; i < 2; i++)
            if (both[i ^ earlier].start > last)
                add_period(zone, both[i ^ earlier]);
    }
    zone->cycle_start = hc_days_from_date((hc_date){first_year + 2, 1, 1}) * HC_SECONDS_PER_DAY;
}

static hc_status create(size_t most_changes, int32_t first_offset, hc_zone **zone, hc_error *error)
{
    HC_TRY_ALLOC(*zone = calloc(1, sizeof **zone + (most_changes + 2) * sizeof(period)), error);
    (*zone)->cycle_start = INT64_MAX;
    (*zone)->periods[(*zone)->count++] = (period){INT64_MIN, first_offset};
    return HC_OK;
}

static hc_status finish(hc_zone *zone, hc_error *error)
{
    const period *periods = zone->periods;
    zone->periods[zone->count].start = INT64_MAX;
    zone->regular_since = INT64_MIN;
    for (size_t i = 0; i < zone->count; i++)
        if (periods[i].offset % QUARTER_HOUR || (i + 1 < zone->count && periods[i + 1].start % QUARTER_HOUR))
            zone->regular_since = periods[i + 1].start;
    if (zone->regular_since > zone->cycle_start)
        zone->regular_since = INT64_MAX;
    zone->index_size = 1 + (size_t)((HC_MAX(periods[zone->count - 1].start, INDEX_START) - INDEX_START) >> INDEX_SHIFT);
    HC_TRY_ALLOC(zone->index = calloc(zone->index_size, sizeof *zone->index), error);
    for (size_t step = 0, at = 0; step < zone->index_size; zone->index[step++] = (uint32_t)at)
        while (periods[at + 1].start <= INDEX_START + ((int64_t)step << INDEX_SHIFT))
            at++;
    return HC_OK;
}

typedef struct {
    size_t count;
    hc_view times;
    hc_view type_numbers;
    hc_view types;
} data_block;

static hc_status fail_file(hc_error *error)
{
    return hc_fail(error, HC_BAD_INPUT, "its file is no TZif of version 2 or later, or counts leap seconds");
}

static hc_status take_block(hc_view *rest, uint64_t time_size, data_block *block, hc_error *error)
{
    hc_view header;
    HC_TRY(hc_take(rest, HEADER_SIZE, &header, error));
    /* Universal and standard indicators, leap seconds, changes, types, and the letters of abbreviations. */
    uint64_t counts[6];
    for (size_t i = 0; i < HC_LENGTH(counts); i++)
        counts[i] = hc_load_be32(header.data + HEADER_SIZE - 4 * (HC_LENGTH(counts) - i));
    if (!hc_view_starts_with(header, hc_view_of("TZif")) || header.data[4] < '2' || counts[2] || !counts[4])
        return fail_file(error);
    block->count = counts[3];
    HC_TRY(hc_take(rest, counts[3] * time_size, &block->times, error));
    HC_TRY(hc_take(rest, counts[3], &block->type_numbers, error));
    HC_TRY(hc_take(rest, counts[4] * TYPE_SIZE, &block->types, error));
    return hc_take(rest, counts[5] + counts[1] + counts[0], &header, error);
}

static bool offset_of_type(const data_block *block, size_t type, int32_t *offset)
{
    if (type >= block->types.size / TYPE_SIZE)
        return false;
    *offset = (int32_t)hc_load_be32(block->types.data + type * TYPE_SIZE);
    return *offset >= -MOST_OFFSET && *offset <= MOST_OFFSET;
}

static hc_status read_periods(hc_view rest, hc_zone **zone, hc_error *error)
{
    data_block block;
    HC_TRY(take_block(&rest, sizeof(int32_t), &block, error));
    HC_TRY(take_block(&rest, sizeof(int64_t), &block, error));
    rule later;
    period next;
    if (!parse_rule(rest, &later) || !offset_of_type(&block, 0, &next.offset))
        return fail_file(error);
    HC_TRY(create(block.count + (size_t)2 * RULE_YEARS, next.offset, zone, error));
    for (size_t i = 0; i < block.count; i++) {
        next.start = (int64_t)hc_load_be64(block.times.data + i * sizeof(int64_t));
        if (!offset_of_type(&block, block.type_numbers.data[i], &next.offset) || next.start > LATEST_CHANGE)
            return fail_file(error);
        add_period(*zone, next);
    }
    if (later.has_summer)
        spell_out(*zone, &later);
    return finish(*zone, error);
}

static hc_status conclude(hc_status status, hc_zone **zone)
{
    if (status != HC_OK) {
        hc_zone_destroy(*zone);
        *zone = NULL;
    }
    return status;
}

hc_status hc_zone_parse(hc_view tzif, hc_zone **zone, hc_error *error)
{
    *zone = NULL;
    return conclude(read_periods(tzif, zone, error), zone);
}

static bool parse_offset(hc_view name, int32_t *offset)
{
    bool has_form =
        name.size == strlen("+05:30") && (name.data[0] == '+' || name.data[0] == '-') && name.data[3] == ':';
    return has_form && take_duration(&name, 23, offset) && !name.size;
}

bool hc_is_zone_name(hc_view name)
{
    int32_t offset;
    bool is_name = name.size && name.size < HC_ZONE_NAME_SIZE && name.data[0] >= 'A' && name.data[0] <= 'Z';
    for (size_t i = 0; i < name.size && is_name; i++)
        is_name =
            hc_is_letter(name.data[i]) || hc_is_digit(name.data[i]) || (name.data[i] && strchr("/_+-", name.data[i]));
    return is_name || parse_offset(name, &offset);
}

const char *hc_zone_identity(const char *name)
{
    static const char *const names_of_utc[] = {"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00", "-00:00"};
    for (size_t i = 0; i < HC_LENGTH(names_of_utc); i++)
        if (hc_loosely_equals(hc_view_of(name), hc_view_of(names_of_utc[i])))
            return "";
    return name;
}

static hc_status read_file(const char *name, hc_buffer *path, hc_buffer *bytes, hc_error *error)
{
    const char *folder = secure_getenv("TZDIR");
    folder = folder && *folder ? folder : "/usr/share/zoneinfo";
    HC_TRY(hc_buffer_print(path, error, "%s/%s", folder, name));
    HC_TRY(hc_buffer_reserve(bytes, MOST_FILE_SIZE, error));
    FILE *file = hc_is_zone_name(hc_view_of(name)) ? fopen((const char *)path->data, "rbe") : NULL;
    if (file) {
        bytes->size = fread(bytes->data, 1, MOST_FILE_SIZE, file);
        fclose(file);
    }
    if (bytes->size)
        return HC_OK;
    return hc_fail(
        error, HC_BAD_INPUT,
        "%s has no such zone\n  A zone is a name from tzdata, such as Europe/Oslo, or an offset such as +05:30",
        hc_show_name(folder).text);
}

hc_status hc_zone_load(const char *name, hc_zone **zone, hc_error *error)
{
    *zone = NULL;
    int32_t offset;
    if (!*hc_zone_identity(name))
        return HC_OK;
    if (parse_offset(hc_view_of(name), &offset)) {
        HC_TRY(create(0, offset, zone, error));
        return conclude(finish(*zone, error), zone);
    }
    HC_SCOPED(hc_buffer) path = {0};
    HC_SCOPED(hc_buffer) bytes = {0};
    hc_status status = read_file(name, &path, &bytes, error);
    if (status == HC_OK)
        status = hc_zone_parse(hc_buffer_view(&bytes), zone, error);
    return hc_at(status, error, "the time zone '%s': ", hc_show_name(name).text);
}

void hc_zone_destroy(hc_zone *zone)
{
    if (zone)
        free(zone->index);
    free(zone);
}

int32_t hc_zone_offset(const hc_zone *zone, int64_t seconds)
{
    if (!zone)
        return 0;
    if (seconds > zone->cycle_start && seconds - CYCLE >= zone->cycle_start)
        seconds = zone->cycle_start + (seconds - zone->cycle_start) % CYCLE;
    const period *found = zone->periods;
    if (seconds >= INDEX_START)
        found += zone->index[HC_MIN((size_t)(seconds - INDEX_START) >> INDEX_SHIFT, zone->index_size - 1)];
    found += found[1].start <= seconds;
    while (found[1].start <= seconds)
        found++;
    return found->offset;
}

/* No offset reaches a day, and no zone has changed twice within two. */
int64_t hc_zone_instant(const hc_zone *zone, int64_t local)
{
    int32_t before = hc_zone_offset(zone, local - HC_SECONDS_PER_DAY);
    int32_t after = hc_zone_offset(zone, local + HC_SECONDS_PER_DAY);
    if (before == after)
        return local - before;
    bool is_after = hc_zone_offset(zone, local - before) != before && hc_zone_offset(zone, local - after) == after;
    return local - (is_after ? after : before);
}

bool hc_zone_falls_back_over(const hc_zone *zone, int64_t local)
{
    int32_t before = hc_zone_offset(zone, local - HC_SECONDS_PER_DAY);
    int32_t after = hc_zone_offset(zone, local + HC_SECONDS_PER_DAY);
    return after < before && hc_zone_offset(zone, local - before) == before &&
           hc_zone_offset(zone, local - 1 - after) == after;
}

int64_t hc_zone_regular_since(const hc_zone *zone)
{
    return zone ? zone->regular_since : INT64_MIN;
}
