#include "engine/scan/stats.h"

#include <assert.h>

#include "base/table.h"

hc_stats hc_stats_start(size_t threads)
{
    return (hc_stats){.start = hc_now(), .threads = threads};
}

void hc_stats_count(hc_stats *stats, const char *section, const char *name, uint64_t count)
{
    for (hc_stat *stat = stats->others; stat < stats->others + stats->other_count; stat++)
        if (strcmp(stat->section, section) == 0 && strcmp(stat->name, name) == 0) {
            stat->count += count;
            return;
        }
    assert(stats->other_count < HC_MOST_STATS);
    stats->others[stats->other_count++] = (hc_stat){section, name, count};
}

void hc_stats_add(hc_stats *stats, const hc_stats *more)
{
    stats->files += more->files;
    stats->ids += more->ids;
    stats->decoded_on_device += more->decoded_on_device;
    hc_tally_add(&stats->tally, &more->tally);
    for (const hc_stat *stat = more->others; stat < more->others + more->other_count; stat++)
        hc_stats_count(stats, stat->section, stat->name, stat->count);
}

hc_status hc_stats_table(const hc_stats *stats, hc_table **table, hc_error *error)
{
    static const char *const stages[HC_STAGE_COUNT] = {"wait",     "read",  "decompress", "decode",
                                                       "identify", "group", "hash",       "merge"};
    double seconds = hc_now() - stats->start;
    hc_table *built = hc_table_create();
    hc_table_add_count(built, "files", stats->files);
    hc_table_add_count(built, "bytes", stats->tally.bytes_read);
    hc_table_add_count(built, "ids", stats->ids);
    hc_table_add_count(built, "skipped_rows", stats->tally.skipped_rows);
    hc_table_add_count(built, "threads", stats->threads);
    hc_table_add_real(built, "seconds", seconds);
    hc_table_add_count(built, "ids_per_second", (uint64_t)((double)stats->ids / seconds));
    hc_table_add_count(built, "bytes_per_second", (uint64_t)((double)stats->tally.bytes_read / seconds));
    hc_table_add_count(built, "decoded.host", stats->ids - stats->decoded_on_device);
    hc_table_add_count(built, "decoded.device", stats->decoded_on_device);
    for (const hc_stat *stat = stats->others; stat < stats->others + stats->other_count; stat++) {
        hc_table_add_field(built, HC_FIELD_COUNT, "%s.%s", stat->section, stat->name);
        hc_table_put_count(built, stat->count);
    }
    for (hc_stage stage = 0; stage < HC_STAGE_COUNT; stage++) {
        hc_table_add_field(built, HC_FIELD_REAL, "thread_seconds.%s", stages[stage]);
        hc_table_put_real(built, stats->tally.seconds[stage]);
    }
    return hc_table_finish(built, HC_OK, table, error);
}

hc_status hc_stats_conclude(hc_status status, const hc_stats *stats, hc_table **result, hc_table **table,
                            hc_error *error)
{
    if (table)
        *table = NULL;
    if (status == HC_OK && table)
        status = hc_stats_table(stats, table, error);
    return hc_table_finish(*result, status, result, error);
}
