/* Results that are saved as files, in the format that their names say. */
#ifndef HC_ENGINE_OUTPUT_RESULT_FILE_H
#define HC_ENGINE_OUTPUT_RESULT_FILE_H

#include "headcount.h"

/* Fails where hc_table_save would refuse to replace the file, so that a long scan need not come first. */
hc_status hc_check_result_file(const char *path, hc_error *error);

#endif
