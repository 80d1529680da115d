/* The sketch file's loader, behind forged checksums; then all that is done with what it lets in. */
#include "engine/store/recorded_flags.h"
#include "engine/store/update/new_files.h"
#include "fuzz/fuzzer.h"
#include "helpers/forgery.h"

static void require(bool condition)
{
    if (!condition)
        abort();
}

static hc_options *question(const char *name, const char *value)
{
    hc_error error;
    hc_options *options;
    require(hc_options_create(&options, &error) == HC_OK && hc_options_set(options, "memory", "1M", &error) == HC_OK &&
            hc_options_set(options, name, value, &error) == HC_OK);
    return options;
}

static void require_round_trip(const hc_sketches *sketches)
{
    hc_error error;
    void *bytes[2];
    size_t sizes[2];
    hc_sketches *again;
    if (hc_sketches_to_bytes(sketches, &bytes[0], &sizes[0], &error) != HC_OK)
        return;
    require(hc_sketches_from_bytes(bytes[0], sizes[0], NULL, &again, &error) == HC_OK);
    require(hc_sketches_to_bytes(again, &bytes[1], &sizes[1], &error) == HC_OK);
    require(hc_view_equals((hc_view){bytes[0], sizes[0]}, (hc_view){bytes[1], sizes[1]}));
    hc_sketches_destroy(again);
    free(bytes[0]);
    free(bytes[1]);
}

static void continue_ledger(hc_view old)
{
    hc_error error;
    hc_options *options = question("by", "day");
    hc_ledger parsed;
    hc_buffer ledger = {0};
    hc_buffer flags = {0};
    require(hc_record_flags(options, &flags, &error) == HC_OK);
    hc_ledger again = {0};
    hc_update_scope scope = {.old = &parsed, .flags = hc_buffer_view(&flags), .own_path = ""};
    if (hc_ledger_parse(old, &parsed, &error) == HC_OK && !hc_compare_flags(parsed.flags, scope.flags) &&
        hc_keep_new_files(&scope, &(hc_listing){0}, &ledger, &(hc_shown){0}, &error) == HC_OK)
        require(hc_ledger_parse(hc_buffer_view(&ledger), &again, &error) == HC_OK && again.count == parsed.count);
    free(again.entries);
    hc_buffer_free(&flags);
    free(parsed.entries);
    hc_buffer_free(&ledger);
    hc_options_destroy(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    hc_error error;
    hc_buffer file = {0};
    require(hc_buffer_append(&file, data, size, &error) == HC_OK);
    forge_checksums(file.data, file.size);
    hc_options *questions[] = {question("all-keys", NULL),          question("estimator", "classic"),
                               question("by", "ts:month,land:day"), question("window", "ts:day:3"),
                               question("window", "day:2"),         question("where", "land >= 1.5"),
                               question("window", "day:all"),       question("top", "2")};
    hc_source *source;
    hc_sketches *sketches;
    hc_buffer ledger = {0};
    require(hc_memory_source_create("file", hc_buffer_view(&file), &source, &error) == HC_OK);
    if (hc_sketch_file_read(source, questions[0], &sketches, &ledger, &error) == HC_OK) {
        require_round_trip(sketches);
        require(can_be_used(sketches, (const hc_options *const *)questions, HC_LENGTH(questions)));
        if (ledger.size)
            continue_ledger(hc_buffer_view(&ledger));
    }
    ledger.size = 0;
    (void)hc_ledger_read(source, &ledger, &error);
    for (size_t i = 0; i < HC_LENGTH(questions); i++)
        hc_options_destroy(questions[i]);
    hc_sketches_destroy(sketches);
    hc_source_destroy(source);
    hc_buffer_free(&ledger);
    hc_buffer_free(&file);
    return 0;
}
