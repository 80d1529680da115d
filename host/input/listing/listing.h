/* listing/ goes from the inputs that a user names to the files that they mean, and opens those. It is the top of
 * input/: it uses the readers, tables/, archive/ and remote/, and none of them uses it. */
#ifndef HC_INPUT_LISTING_LISTING_H
#define HC_INPUT_LISTING_LISTING_H

#include "input/listed_file.h"
#include "input/reader.h"

/* An input that holds no file is an error, unless the filter left something out or it is an empty table. */
hc_status hc_listing_search(const char *const *inputs, size_t input_count, const hc_listing_options *options,
                            hc_listing *listing, hc_error *error);
/* 0 if there is a pipe. */
uint64_t hc_listing_size(const hc_listing *listing);
void hc_listing_free(hc_listing *listing);

/* The listing must outlive the source. */
hc_status hc_listed_file_open(const hc_listed_file *file, bool may_map, hc_source **source, hc_error *error);
/* The source is lent for the call, which may be on another thread. */
typedef hc_status hc_source_visitor(void *context, size_t index, hc_source *source, hc_error *error);
/* Visits the files in order, one at a time. Remote ones are opened several at a time. */
hc_status hc_listing_open_each(const hc_listing *listing, hc_source_visitor *visit, void *context, hc_error *error);
/* For a listed file's source. A table's file has the table's columns, and its folders give it none. */
hc_status hc_listed_file_reader(const hc_listed_file *file, hc_source *source, const hc_read_options *options,
                                hc_reader **reader, hc_error *error);
/* A name that is the same however the file was reached. Release it with free(). */
hc_status hc_listed_file_identity(const hc_listed_file *file, char **identity, hc_error *error);

/* Whether an input names something that exists, or is a glob or a URL that may. */
bool hc_input_may_exist(const char *input);
/* An input as it may be shown or stored: a URL loses its password and its query. Release it with free(). */
hc_status hc_input_name(const char *input, char **name, hc_error *error);

#endif
