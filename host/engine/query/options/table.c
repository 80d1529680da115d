#include "engine/query/options/table.h"

#include "engine/query/options.h"
#include "engine/query/options/types.h"

/* Commands that count with a sketch of the user's choice, and all that read exports. */
#define SKETCHING "count overlap retention"
#define READING SKETCHING " frequency compare inspect bench"

#define SETS(field, kind) .type = &hc_##kind##_option, .offset = offsetof(hc_options, field)
#define CHOOSES(field, ...) SETS(field, choice), .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define RECORDED .recorded = HC_RECORDED
#define MAY_BE_ADDED .recorded = HC_MAY_BE_ADDED

static const char *const profiles[] = {"philox", "datasketches", "postgres", "redis", "bigquery", NULL};
static const char *const id_rules[] = {"auto", "text", NULL};
static const char *const text_meanings[] = {"unsaid", "text", "int32", "int64", NULL};

// clang-format off
const hc_option hc_option_table[] = {
    {"column", "METRIC", "a column, path or function [FILTER (WHERE TEST)] [HAVING ...] [AS NAME]; repeatable",
     HC_ABOUT_QUESTION, SKETCHING " frequency compare bench", SETS(columns, texts), .letter = 'c', RECORDED},
    {"column", "COLUMN", "only the sketches of this column",
     HC_ABOUT_QUESTION, "export", .letter = 'c'},
    {"column", "METRIC", "only this stored metric [FILTER (WHERE TEST)] [HAVING ...] [AS NAME]; repeatable",
     HC_ABOUT_QUESTION, "report", .letter = 'c'},
    {"column", "NAME", "what the sketches counted",
     HC_ABOUT_QUESTION, "import", .letter = 'c'},
    {"key", "A,B", "count the combinations of these columns; FILTER and AS as for -c",
     HC_ABOUT_QUESTION, SKETCHING, SETS(tuples, tuples), RECORDED},
    {"all-columns", NULL, "count every column",
     HC_ABOUT_QUESTION, "count", SETS(all_columns, switch), RECORDED},
    {"by", "KEY,...", "a count for each group: a column, or ts:hour, :day, :week, :month, :quarter, :year",
     HC_ABOUT_QUESTION, SKETCHING " report bench", SETS(by, keys), RECORDED},
    {"all-keys", NULL, "group by every key that the sketches have",
     HC_ABOUT_QUESTION, "report", SETS(all_keys, switch)},
    {"where", "TEST", "only where it holds: = != < <= > >= ~ IN BETWEEN LIKE ILIKE, IS NULL, AND OR NOT",
     HC_ABOUT_QUESTION, SKETCHING " frequency report bench", SETS(where, texts), RECORDED},
    {"where", "TEST", "the groups to drop, such as 'day < 2026-01-01'",
     HC_ABOUT_QUESTION, "forget"},
    {"window", "KEY:N", "each bucket with the N-1 before it: ts:day:30, or ts:day:all; repeatable",
     HC_ABOUT_QUESTION, "report", SETS(window, texts)},
    {"sweep", "SETTING", "precision, block-size, chunk-size, hash, atomics or groups",
     HC_ABOUT_QUESTION, "bench",
     CHOOSES(sweep, "none", "precision", "block-size", "chunk-size", "hash", "atomics", "groups")},
    {"ids", "N", "how many IDs to make (default: 2^27 on a GPU, else 2^24)",
     HC_ABOUT_QUESTION, "bench", SETS(bench_ids, number), 40000, UINT64_C(1) << 31},

    {"top", "N", "only the N largest estimates, largest first",
     HC_ABOUT_RESULT, "count report frequency", SETS(top, number), 1, INT64_MAX},
    {"subtotals", NULL, "also a row for each shorter prefix of the keys, down to the total",
     HC_ABOUT_RESULT, "count report", SETS(subtotals, switch)},
    {"cube", NULL, "also a row for each subset of the keys",
     HC_ABOUT_RESULT, "count report", SETS(cube, switch)},
    {"wide", NULL, "one row for each group, with fields for each metric",
     HC_ABOUT_RESULT, "count report", SETS(wide, switch)},
    {"estimator", "NAME", "classic: the 2007 rule for hll",
     HC_ABOUT_RESULT, "count report merge import compare", CHOOSES(estimator, "default", "classic")},
    {"as", "SYSTEM", "datasketches, postgres, redis or bigquery, as --hash was",
     HC_ABOUT_RESULT, "export"},
    {"postgres-type", "TYPE", "of the column that they go into, such as hll or hll(14,5)",
     HC_ABOUT_RESULT, "export", SETS(postgres_type, text)},
    {"keep-formulas", NULL, "in CSV, write keys such as @name or =a, which a spreadsheet would run",
     HC_ABOUT_RESULT, "export"},
    {"sketch-as", "SPELLING", "bytes or hex",
     HC_ABOUT_RESULT, "", CHOOSES(sketch_as_hex, "bytes", "hex")},
    {"plot", "FILE.svg", "draw the result",
     HC_ABOUT_RESULT, SKETCHING " report"},
    {"plot", "FILE.svg", "draw each kind's error against the rows read",
     HC_ABOUT_RESULT, "compare"},
    {"plot", "FILE.svg", "draw the sweep; with none, that of the precision",
     HC_ABOUT_RESULT, "bench"},
    {"format", "FORMAT", "table (the default), csv, json, jsonl, parquet, plain or none",
     HC_ABOUT_RESULT},

    {"sketch", "KIND", "hll, ull, packed, kmv, linear, pcsa, loglog, superloglog or exact",
     HC_ABOUT_SKETCHES, SKETCHING, SETS(kind, kind)},
    {"precision", "BITS", "the size, as a power of two; 14 gives hll an error of 0.81%",
     HC_ABOUT_SKETCHES, SKETCHING " bench", SETS(precision, number), 0, 32, .letter = 'p'},
    {"precision", "BITS", "lower the sketches to this size",
     HC_ABOUT_SKETCHES, "import", .letter = 'p'},
    {"precision", "BITS", "each kind gets 2^BITS bytes: 7 to 18 (default 14)",
     HC_ABOUT_SKETCHES, "compare", .letter = 'p'},
    {"error", "PERCENT", "choose the size for this standard error, such as 0.5%",
     HC_ABOUT_SKETCHES, SKETCHING, SETS(wanted_error, percentage)},
    {"seed", "N", "the hash's key (default 0)",
     HC_ABOUT_SKETCHES, SKETCHING " frequency compare", SETS(seed, number), 0, UINT32_MAX},
    {"hash", "PROFILE", "philox, or for export: datasketches, postgres, redis or bigquery",
     HC_ABOUT_SKETCHES, SKETCHING, SETS(profile, choice), .choices = profiles},
    {"text-as", "TYPE", "what text stands for under such a hash: text, int32 or int64",
     HC_ABOUT_SKETCHES, SKETCHING, SETS(text_as, choice), HC_TEXT_AS_TEXT, .choices = text_meanings, RECORDED},
    {"allow-downgrade", NULL, "join sketches of different precisions at the lowest",
     HC_ABOUT_SKETCHES, "merge report overlap retention", SETS(allow_downgrade, switch)},
    {"allow-partial", NULL, "go on although some of a job's shards are missing",
     HC_ABOUT_SKETCHES, "merge report overlap retention export", SETS(allow_partial, switch)},
    {"join-as", "NAME", "join sketches of columns that have different names, under this one",
     HC_ABOUT_SKETCHES, "merge report overlap retention export", SETS(join_as, text)},
    {"from", "SYSTEM", "datasketches, postgres, redis or bigquery",
     HC_ABOUT_SKETCHES, "import"},
    {"base", "B", "estimate with Morris counters: 1 to 16 (default 1.125); lower is more exact, and saturates sooner",
     HC_ABOUT_SKETCHES, "frequency", SETS(morris_base, base)},
    {"counters", "K", "estimate with so many Morris counters for each ID; four times as many halve the error",
     HC_ABOUT_SKETCHES, "frequency", SETS(morris_copies, number), 1, 1024},
    {"average", "RULE", "of an ID's counters: mean (the default) or median",
     HC_ABOUT_SKETCHES, "frequency", CHOOSES(takes_median, "mean", "median")},

    {"output", "FILE", "save the sketches (.hcs), or the result (.parquet, .csv, .json, .jsonl); repeatable",
     HC_ABOUT_SAVING, "count merge import", .letter = 'o'},
    {"output", "FILE", "save the result, as .parquet, .csv, .json or .jsonl; repeatable",
     HC_ABOUT_SAVING, "report overlap retention frequency", .letter = 'o'},
    {"update", NULL, "add to -o only the files that it does not hold yet",
     HC_ABOUT_SAVING, "count"},
    {"store", "FOLDER", "keep a sketch file for each partition there, and count only what changed",
     HC_ABOUT_SAVING, "count"},
    {"replace", NULL, "drop the stored rows that the exports among the inputs no longer have",
     HC_ABOUT_SAVING, "count", SETS(replace, switch)},
    {"keep-gone", NULL, "keep the rows of files that vanish while others appear",
     HC_ABOUT_SAVING, "count", SETS(keep_gone, switch)},

    {"exclude", "GLOB", "pass over files and folders whose name matches; may be repeated",
     HC_ABOUT_FILES, READING, SETS(excluded, texts)},
    {"as-files", NULL, "read files of a table or a Spark sink as they are, with replaced and deleted rows",
     HC_ABOUT_FILES, READING, SETS(as_files, switch), MAY_BE_ADDED},
    {"snapshot", "N", "read this Delta version or Iceberg snapshot ID, not the latest",
     HC_ABOUT_FILES, READING, SETS(snapshot, number), 0, INT64_MAX},
    {"missing-column", "WHAT", "a column that only some files have: fail (default), or null",
     HC_ABOUT_FILES, READING, CHOOSES(missing_as_null, "fail", "null"), MAY_BE_ADDED},
    {"shard", "I/N", "read only part I (from 0) of N of the input",
     HC_ABOUT_FILES, "count", &hc_shard_option},

    {"delimiter", "C", "the separator in text, if the header does not show it; 'tab' for a tab",
     HC_ABOUT_TEXT_FILES, READING, SETS(delimiter, character), MAY_BE_ADDED},
    {"escape", "C", "the character that escapes a quote, such as '\\'",
     HC_ABOUT_TEXT_FILES, READING, SETS(escape, character), MAY_BE_ADDED},
    {"quote", "C", "the quote character in text, or 'none' if quotes are plain text",
     HC_ABOUT_TEXT_FILES, READING, &hc_quote_option, MAY_BE_ADDED},
    {"comment", "C", "lines that start with C are no rows",
     HC_ABOUT_TEXT_FILES, READING, SETS(comment, character), RECORDED},
    {"names", "A,B,...", "the columns' names, for files without a header",
     HC_ABOUT_TEXT_FILES, READING, SETS(names, list), MAY_BE_ADDED},
    {"no-header", NULL, "the first line is data; columns are named 1, 2, ...",
     HC_ABOUT_TEXT_FILES, READING, SETS(no_header, switch), MAY_BE_ADDED},
    {"skip-rows", "N", "pass over N lines before the header",
     HC_ABOUT_TEXT_FILES, READING, SETS(skip_rows, number), 0, INT64_MAX, RECORDED},
    {"skip-footer", "N", "pass over the last N lines that are not blank",
     HC_ABOUT_TEXT_FILES, READING, SETS(skip_footer, number), 0, INT64_MAX, RECORDED},
    {"keep-rows", NULL, "totals, notes and rows of empty fields are rows too",
     HC_ABOUT_TEXT_FILES, READING, SETS(keep_rows, switch), MAY_BE_ADDED},
    {"encoding", "NAME", "convert text from this encoding, such as utf-16",
     HC_ABOUT_TEXT_FILES, READING, SETS(encoding, text), MAY_BE_ADDED},
    {"on-bad-row", "ACTION", "fail (the default) or skip",
     HC_ABOUT_TEXT_FILES, READING, CHOOSES(skip_bad_rows, "fail", "skip"), RECORDED},

    {"id", "RULE", "auto: 42.0 is 42, and a UUID's case is ignored; text: bytes only",
     HC_ABOUT_VALUES, READING, SETS(id_rule, choice), .choices = id_rules},
    {"null", "TEXT", "one more spelling of null",
     HC_ABOUT_VALUES, READING, SETS(null_texts, texts), RECORDED},
    {"keep-null-words", NULL, "NULL, N/A, NA and their kin in text files are values",
     HC_ABOUT_VALUES, READING, SETS(keep_null_words, switch), MAY_BE_ADDED},
    {"time-zone", "ZONE", "of buckets, and of times in --where: Europe/Oslo or +05:30 (default UTC)",
     HC_ABOUT_VALUES, SKETCHING " frequency report forget", SETS(time_zone, zone), RECORDED},
    {"data-zone", "ZONE", "of times in the data that have no offset",
     HC_ABOUT_VALUES, SKETCHING " frequency report forget", SETS(data_zone, zone), MAY_BE_ADDED},
    {"time-format", "[COLUMN=]FORMAT", "how times are written: days, s, ms, us, ns, or a pattern such as %m/%d/%Y",
     HC_ABOUT_VALUES, SKETCHING " frequency report forget", SETS(time_formats, time_format), MAY_BE_ADDED},
    {"decimal", "C", "the decimal mark of numbers in text, where 1,200 or 1.200 is unclear: . or ,",
     HC_ABOUT_VALUES, SKETCHING " frequency report forget", SETS(decimal_mark, decimal_mark), MAY_BE_ADDED},
    {"allow-rounded", NULL, "count IDs that were rounded on their way, such as 1.23457E+11",
     HC_ABOUT_VALUES, READING " report", SETS(allow_rounded, switch), MAY_BE_ADDED},

    {"backend", "NAME", "auto (the default), cuda, opencl or cpu",
     HC_ABOUT_RUNNING, NULL, CHOOSES(backend, "auto", "cpu", "cuda", "opencl")},
    {"device", "N", "the back end's device, as `headcount devices` numbers them",
     HC_ABOUT_RUNNING, NULL, SETS(device, number), 0, UINT16_MAX},
    {"isa", "NAME", "use no more of the CPU than avx512, avx2 or portable",
     HC_ABOUT_RUNNING, NULL, SETS(isa, isa)},
    {"threads", "N", "default: one for each core",
     HC_ABOUT_RUNNING, NULL, SETS(threads, number), 1, 1024},
    {"chunk-size", "BYTES", "how much is read, or sent to a device, at once",
     HC_ABOUT_RUNNING, NULL, SETS(chunk_size, size), 64, 1 << 30},
    {"memory", "BYTES", "the most memory to use, such as 4G (default: 3/4 of all)",
     HC_ABOUT_RUNNING, NULL, SETS(memory, size), 1, INT64_MAX},
    {"temp-dir", "DIR", "where exact counts go that do not fit in --memory (default: TMPDIR)",
     HC_ABOUT_RUNNING, NULL, SETS(account, temp_dir)},
    {"stats", NULL, "print who hashed, and where the time went, to standard error",
     HC_ABOUT_RUNNING},
    {"quiet", NULL, "no progress bar and no warnings",
     HC_ABOUT_RUNNING, .letter = 'q'},
    {"help", NULL, "show this",
     HC_ABOUT_RUNNING, .letter = 'h'},
};
// clang-format on

const size_t hc_option_count = HC_LENGTH(hc_option_table);

_Static_assert(HC_LENGTH(hc_option_table) <= HC_MOST_OPTIONS, "arrays with a place for each option are too short");

const hc_option *hc_find_option(const char *name)
{
    for (const hc_option *each = hc_option_table; each < hc_option_table + hc_option_count; each++)
        if (each->type && strcmp(name, each->name) == 0)
            return each;
    return NULL;
}

bool hc_command_takes(const char *command, const hc_option *option)
{
    /* No command's name is part of another's. */
    return !option->commands || (*command && strstr(option->commands, command));
}

const char *hc_profile_name(hc_hash_profile profile)
{
    return profiles[profile];
}

const char *hc_id_rule_name(hc_id_rule rule)
{
    return id_rules[rule];
}
