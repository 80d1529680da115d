/* Changed sketch files whose checksums are right, so that the loader's other checks are reached. */
#ifndef HC_TESTS_FORGERY_H
#define HC_TESTS_FORGERY_H

#include <stdlib.h>
#include <xxhash.h>

#include "engine/store/sketch_file.h"

/* Seals each section that lies wholly in the file. */
static inline void forge_checksums(uint8_t *file, size_t size)
{
    uint64_t checksum = XXH64(file, HC_MIN(size, HC_FILE_START_SIZE), 0);
    for (size_t at = HC_FILE_START_SIZE; at + HC_SECTION_START_SIZE + HC_CHECKSUM_SIZE <= size;) {
        uint64_t payload = hc_load_le64(file + at + HC_TAG_SIZE);
        if (payload > size - at - HC_SECTION_START_SIZE - HC_CHECKSUM_SIZE)
            return;
        checksum = XXH64(file + at, HC_SECTION_START_SIZE + payload, checksum);
        at += HC_SECTION_START_SIZE + payload;
        memcpy(file + at, &checksum, sizeof checksum);
        at += HC_CHECKSUM_SIZE;
    }
}

/* Whether reports and a merge of sketches that the loader took end in an answer or an orderly refusal. */
static inline bool can_be_used(hc_sketches *sketches, const hc_options *const *questions, size_t question_count)
{
    hc_error error;
    for (size_t i = 0; i < question_count; i++) {
        hc_table *report;
        if (hc_report(sketches, questions[i], &report, &error) != HC_OK)
            continue;
        size_t estimate = hc_table_find(report, "estimate");
        bool in_order = true;
        for (size_t row = 0; row < hc_table_rows(report); row++)
            in_order &=
                hc_table_count(report, row, hc_table_find(report, "low")) <= hc_table_count(report, row, estimate) &&
                hc_table_count(report, row, estimate) <= hc_table_count(report, row, hc_table_find(report, "high"));
        hc_table_destroy(report);
        if (!in_order)
            return false;
    }
    hc_status status = hc_merge(sketches, sketches, NULL, &error);
    return status == HC_OK || strstr(error.message, "64 bits");
}

#endif
