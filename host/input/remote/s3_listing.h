/* From an s3:// URL to its objects, by the rules that hold for local files, folders and globs. */
#ifndef HC_INPUT_REMOTE_S3_LISTING_H
#define HC_INPUT_REMOTE_S3_LISTING_H

#include "input/remote/s3_object.h"
#include "input/search.h"

hc_status hc_s3_list(hc_s3_object *input, hc_search *search, hc_error *error);
/* The names of the objects right in a folder, whatever they are, in order. */
hc_status hc_s3_list_names(hc_s3_object *folder, hc_names *names, hc_error *error);
hc_status hc_s3_find_log(const hc_s3_object *folder, hc_log_kind *kind, bool *is_known, hc_error *error);

#endif
